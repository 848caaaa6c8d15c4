<?php

declare(strict_types=1);

use Sonde\Tests\Recording;

// Twenty snapshots, a hundred jobs apart. $heapAfter gives the entries after so many jobs.
$worker = function (callable $heapAfter, int $kind = Recording::JOB): string {
    $recording = new Recording();
    for ($jobs = 0; $jobs < 2000; $jobs += 100) {
        $recording->request($jobs + 1, 'job', $jobs * 1000, 500, kind: $kind)
            ->heap($heapAfter($jobs), $jobs * 1000, request: $jobs + 1, limit: 128 << 20, requestsFinished: $jobs);
    }
    return $recording->save(scratch('worker.sonde'));
};
$growth = fn (string $file) => sonde('report', '--json', $file)->json()['heap_growth'];

test('a leak shows both the line that allocates and the array that keeps', function () use ($worker, $growth) {
    $file = $worker(fn (int $jobs) => [
        [['warm_up /w/a.php:3'], $jobs ? 9 << 20 : 0],
        [['handle /w/a.php:10', 'json_decode'], 4096 * $jobs, 30 * $jobs],
        [['handle /w/a.php:11'], 16 << (int) ceil(log($jobs + 1, 2))],
        [['strings /w/a.php:20', 'str_repeat'], 1000 * $jobs, intdiv($jobs, 100)],
        ...array_map(fn ($line) => [["other /w/a.php:$line"], 100 * $jobs, $jobs], range(30, 39)),
    ]);
    $trend = $growth($file)['per_request'];
    within(4096 + 1000 + 1000 + 16, $trend['rate'], 16, 'bytes per job');
    same([11], array_keys(array_filter(array_column($trend['sites'], 'growing_array', 'line'))));

    $report = sonde('report', $file)->ok()->stdout;
    matches('~4.00 KiB .* handle  /w/a.php:10 +values from json_decode\n~', $report);
    matches('~handle  /w/a.php:11 +a growing array~', $report);
    contains('where memory was allocated, not who keeps it', $report);
    lacks('warm_up', $report);
});

test('an array that grew only during start-up is not named as the keeper', function () use ($worker, $growth) {
    $trend = $growth($worker(fn (int $jobs) => [
        [['load /a.php:1'], $jobs ? 64 << 10 : 16 << 10],
        [['leak /a.php:2'], 1000 * $jobs, $jobs],
    ]))['per_request'];
    same(['leak'], array_column($trend['sites'], 'function'));
});

test('a cache that has filled, a sawtooth and web requests are no leaks', function () use ($worker, $growth) {
    $heap = fn (callable $kilobytes) => fn (int $jobs) => [[['f /a.php:1'], (int) $kilobytes($jobs) << 10]];
    $nothing = ['heaps' => 1, 'per_request' => null, 'per_second' => null];
    same($nothing, $growth($worker($heap(fn ($jobs) => 10 * min($jobs, 900)))));
    same($nothing, $growth($worker($heap(fn ($jobs) => 1000 + 10 * ($jobs % 400)))));
    contains('none after the warm-up', sonde('report', '-t', 'heap', scratch('worker.sonde'))->ok()->stdout);
    same(['heaps' => 0] + $nothing, $growth($worker($heap(fn ($jobs) => 10 * $jobs), Recording::WEB)));
});

test('what a job only borrows does not hide a leak', function () use ($worker, $growth) {
    $trend = $growth($worker(fn (int $jobs) => [
        [['leak /a.php:1'], 1000 * $jobs, $jobs],
        [['borrow /a.php:2'], $jobs % 300 === 100 ? 20 << 20 : 0],
    ]))['per_request'];
    same(1000.0, $trend['rate']);
    same(['leak'], array_column($trend['sites'], 'function'));
});

test('a script without jobs grows per second', function () use ($growth) {
    $recording = (new Recording())->request(1, 'a.php', kind: Recording::SCRIPT);
    foreach (range(0, 9) as $second) {
        $recording->heap([[['/a.php'], $second << 20]], $second * 1_000_000, request: 1);
    }
    same((float) (1 << 20), $growth($recording->save(scratch('a.sonde')))['per_second']['rate']);
});

test('a leak has not stood still between two last snapshots that are a job apart', function () {
    $recording = new Recording();
    foreach ([1, 200, 400, 600, 800, 999, 1000] as $jobs) {
        $recording->request($jobs, 'job', $jobs * 100, 50, kind: Recording::JOB)
            ->heap([[['leak /a.php:2'], 5000 * $jobs, $jobs]], $jobs * 100, request: $jobs, requestsFinished: $jobs);
    }
    $report = sonde('report', '--json', $recording->save(scratch('short.sonde')))->json();
    same(['leak'], array_column($report['findings'], 'code'));
});
