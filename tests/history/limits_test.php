<?php

// How long a history keeps what, by its limits and by a clock that may be wrong.

declare(strict_types=1);

require_once __DIR__ . '/support.php';

$archive_at = function (string $offset, string ...$options): string {
    $library = glob('/usr/lib/*/faketime/libfaketime.so.1')[0] ?? skip('libfaketime is not installed');
    $env = [
        'LD_PRELOAD' => $library, 'FAKETIME' => $offset, 'NO_FAKE_STAT' => 1, 'FAKETIME_DONT_FAKE_MONOTONIC' => 1,
        'ASAN_OPTIONS' => getenv('ASAN_OPTIONS') . ':verify_asan_link_order=0',
    ];
    return run([built('sonde'), 'archive', '--once', ...$options, 'spool'], $env, cwd: scratch())->ok()->stderr;
};

/** 40 requests whose stacks do not compress, and take 3 KB each. */
$bulky = function (int $start, int $period = MINUTE): string {
    $segment = shop_worker($start);
    for ($id = 1; $id <= 40; $id++) {
        $segment->cpu(str_split(bin2hex(random_bytes(1500)), 1000), 1000, time: $id * $period, request: $id)
            ->request($id, '/cart', $id * $period - 1000, 1000, 1000);
    }
    return to_spool($segment->end());
};

foreach (['+365d' => -365, '-365d' => 365] as $offset => $age) {
    foreach (['with' => true, 'without' => false] as $with => $records) {
        $sentence = "a clock at $offset and back, $with recordings made meanwhile, erases and coarsens nothing";
        test($sentence, function () use ($archive_at, $offset, $age, $records) {
            mt_srand(10);
            array_map(fn ($days) => finished(days_ago($days)), [20, 2]);
            archive();
            shelve();
            finished(days_ago(1));
            $records && $age < 0 && finished(days_ago($age));
            $archive_at($offset);
            $archive_at($offset);
            same(truth(), exact(report()), 'while the clock is wrong');
            finished(days_ago(1) + HOUR);
            archive();
            shelve();
            same(truth(), exact(report()), 'after it was set right');
            $yesterday = warnings(report('--since', at(days_ago(1)), '--until', at(days_ago(1) + 2 * HOUR)));
            contains('steps of a minute', $yesterday['history']);
        });
        if ($age > 0) {
            break;
        }
    }
}

test('what is recorded under a clock that is behind is kept as old as it seems', function () use ($archive_at) {
    mt_srand(11);
    finished(days_ago(1));
    archive();
    finished(days_ago(11));
    $archive_at('-10d');
    archive();
    shelve();
    same(truth(), exact(report()));
});

test('days beyond the age are forgotten, which a report says, and the limits are remembered', function () {
    mt_srand(12);
    array_map(fn ($day) => finished($day * DAY), [0, 5, 40]);
    archive('--max-age', '1080h', '--max-size', '0.5GiB');
    archive();
    evict();
    same(60, report()['requests']['web']);
    finished(DAY);
    finished(49 * DAY);
    archive();
    same(80, report()['requests']['web'], 'with an old recording that is still in the spool');
    evict();
    $found = report('--since', at(0));
    same(60, $found['requests']['web']);
    contains('forgotten what was before', warnings($found)['history_forgotten']);
    archive('--max-age', '7d');
    same(20, report()['requests']['web']);
});

test('past its size it coarsens with exact totals, and only then forgets whole days', function () use ($bulky) {
    $forgot = $coarsened = false;
    for ($day = 0; $day < 13; $day++) {
        $bulky($day * DAY);
        archive(...$day ? [] : ['--max-size', '1M']);
        shelve();
        check(history_size() <= 1 << 20, "on day $day the files take " . history_size());
        $found = report('--since', at(0));
        if (isset(warnings($found)['history_forgotten'])) {
            $forgot = true;
            $first = $day + 1 - intdiv($found['requests']['web'], 40);
            check($coarsened && $first > 0 && $first < $day - 3, "it keeps from day $first to day $day");
            same($found['totals'], report('--since', at($first * DAY))['totals']);
            same(0, $found['requests']['web'] % 40);
        } else {
            same(40 * ($day + 1), $found['requests']['web']);
            same(40_000_000 * ($day + 1), $found['totals']['cpu']);
            $coarsened = str_contains(warnings(report('--until', at(HOUR)))['history'], 'steps of a day');
        }
    }
    check($forgot, 'it has had to forget');
});

test('it keeps to its size while it doubts the clock', function () use ($bulky, $archive_at) {
    $bulky(days_ago(9));
    $archive_at('-8d', '--max-size', '1M');
    array_map(fn ($days) => $bulky(days_ago($days)), range(7, 1));
    archive();
    shelve();
    check(history_size() <= 1 << 20, 'the files take ' . history_size());
    same(320, report()['requests']['web']);
});

test('limits that make no sense are refused', function () {
    mkdir(scratch('spool'));
    $wrong = [
        '--max-size' => ['', '0', '-1G', '100K', '2 gigs', '1e30'],
        '--max-age' => ['', '0', '23h', '-7d', 'month', '999999999d'],
    ];
    foreach ($wrong as $option => $values) {
        foreach ($values as $value) {
            contains($option, sonde('archive', '--once', $option, $value, 'spool')->exits(2)->stderr, "for '$value'");
        }
    }
    same([], glob(scratch('spool/*')));
    finished(0);
    foreach (['500M', '500m', '2GB', '1.5G', '1048576', '99999999999G'] as $size) {
        archive('--max-size', $size, '--max-age', '36500d');
    }
    evict();
    same(20, report()['requests']['web']);
});
