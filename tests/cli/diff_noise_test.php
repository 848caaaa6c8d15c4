<?php

// What `diff` takes for noise among requests, and what it does not.

declare(strict_types=1);

use Sonde\Tests\Recording;
use Sonde\Tests\Traffic;

require_once __DIR__ . '/../support/Traffic.php';

// Each request is [endpoint, [function => samples of 10 ms]]. A function sleeps unless its name ends in "!".
$save = function (string $name, array $requests, int $kind = Recording::WEB): string {
    $recording = new Recording();
    foreach ($requests as $index => [$endpoint, $functions]) {
        foreach ($functions as $function => $samples) {
            $stack = ['/app/index.php', rtrim($function, '!') . ' /app/a.php:3'];
            while ($samples--) {
                $recording->sample(str_ends_with($function, '!') ? 0 : 1, $stack, [10_000], request: $index + 1);
            }
        }
        $recording->request($index + 1, $endpoint, 1000 * $index, kind: $kind);
    }
    return $recording->save(scratch("$name.sonde"));
};
$times = fn (int $count, string $endpoint, array $functions) => array_fill(0, $count, [$endpoint, $functions]);
// Spreads one list evenly through another.
$among = function (array $many, array $few): array {
    foreach ($few as $index => $request) {
        array_splice($many, intdiv($index * count($many), count($few)), 0, [$request]);
    }
    return $many;
};
$realRows = fn (string $output) => array_values(preg_grep('/^ +[-+][\d<]/', explode("\n", $output)));
$squeezed = fn (string $text) => preg_replace('/\s+/', ' ', $text);

test('a few more stalled requests make no row real', function () use ($save, $times, $among, $realRows) {
    $stalls = fn (int $count) =>
        $among($times(100 - $count, '/', ['work' => 1]), $times($count, '/', ['work' => 1, 'remote' => 25]));
    $files = [$save('before', $stalls(3)), $save('after', $stalls(8))];
    $output = sonde('diff', '--fail-above=0', ...$files)->ok()->stdout;
    matches('/~ \+12.5 ms +\+166.7% .* remote$/m', $output);
    same([], $realRows($output));
    matches('/\+\d.* remote$/', $realRows(sonde('diff', $files[0], $save('often', $stalls(40)))->ok()->stdout)[0]);
});

test('real jobs that meet a slow call by chance differ by noise alone', function () use ($realRows) {
    alone();
    $script = scratch('jobs.php', <<<'PHP'
        <?php
        function lookup() { usleep(60_000); }
        function serve(bool $unlucky) { usleep(3000); $unlucky && lookup(); }
        foreach (range(1, 80) as $job) {
            Sonde\begin_request('job');
            serve($job % $argv[1] === 0);
        }
        PHP);
    sonde('run', '-o', 'a.sonde', php_binary(), $script, 40)->ok();
    sonde('run', '-o', 'b.sonde', php_binary(), $script, 13)->ok();
    $output = sonde('diff', '--fail-above=10', 'a.sonde', 'b.sonde')->ok()->stdout;
    matches('/~ \+.* lookup$/m', $output);
    same([], preg_grep('/lookup$/', $realRows($output)));
});

test('a spell in which all requests are slow is one event', function () use ($save, $times, $among) {
    [$usual, $slow] = [$times(380, '/', ['query' => 1]), $times(20, '/', ['query' => 10])];
    $before = $save('before', $times(400, '/', ['query' => 1]));
    sonde('diff', '--fail-above=10', $before, $save('spell', [...$usual, ...$slow]))->ok();
    sonde('diff', '--fail-above=10', $before, $save('throughout', $among($usual, $slow)))->exits(3);
});

test('a changed mix is no regression, and hides none', function () use ($save, $times, $realRows, $squeezed) {
    $mix = fn (string $name, int $cheap, int $dear, int $cost) => $save(
        $name,
        [...$times($cheap, '/cheap', ['page!' => 2]), ...$times($dear, '/dear', ['page!' => 2, 'report' => $cost])],
    );
    $even = $mix('even', 100, 100, 10);
    $output = sonde('diff', '--fail-above=0', $even, $mix('dearer', 20, 180, 10))->ok()->stdout;
    same([], $realRows($output));
    contains('With the same mix on both sides: 99.4 ms → 99.4 ms. Change +0.0%', $squeezed($output));
    $result = sonde('diff', '--fail-above=10', $even, $mix('cheaper', 180, 20, 20))->exits(3);
    contains('40.0 ms for each of 200 requests', $squeezed($result->stdout));
    contains('report went from 20.6 ms to 41.2 ms', $result->stderr);

    $new = $save('new', [...$times(100, '/cheap', ['page!' => 2]), ...$times(50, '/new', ['import' => 30])]);
    $output = sonde('diff', '--fail-above=0', $even, $new)->ok()->stdout;
    contains('Left out Only before: /dear. Only after: /new.', $squeezed($output));
});

test('paths that never come twice are compared as a group', function () use ($save, $times) {
    $site = fn (string $name, int $home, array $ids, int $cost) => $save(
        $name,
        [...$times($home, '/', ['page' => 3]), ...array_map(fn ($id) => ["/post/p-$id", ['post' => $cost]], $ids)],
    );
    $before = $site('before', 50, range(1, 80), 3);
    // Only the longer side has enough of them to be folded, and JSON folds none.
    foreach ([[], ['--json']] as $options) {
        sonde('diff', '--fail-above=10', ...[...$options, $before, $site('same', 40, range(201, 211), 3)])->ok();
        sonde('diff', '--fail-above=10', ...[...$options, $before, $site('slow', 40, range(201, 211), 9)])->exits(3);
    }
});

test('one endpoint that got slower throughout is not put down to the machine', function () use ($save, $times) {
    $work = fn (int $size) => ['parse!' => $size, 'render!' => $size, 'send!' => $size];
    $site = fn (string $name, int $a, int $b) =>
        $save($name, [...$times(100, '/a', $work($a)), ...$times(100, '/b', $work($b))]);
    sonde('diff', '--fail-above=10', $site('before', 2, 2), $site('one', 2, 4))->exits(3);
    $output = sonde('diff', '--fail-above=10', 'before.sonde', $site('both', 3, 3))->ok()->stdout;
    contains('put down to the machine', $output);
});

test('a tripled loop is the cause although stalls drown it', function () use ($save, $times, $among, $squeezed) {
    $site = fn (string $name, array $functions, int $stall) =>
        $save($name, $among($times(196, '/', $functions), $times(4, '/', $functions + ['remote' => $stall])));
    $before = $site('before', ['page' => 5, 'prices' => 1], 300);
    $after = $site('after', ['page' => 5, 'prices' => 3], 150);
    $result = sonde('diff', '--fail-above=10', $before, $after)->exits(3);
    contains(
        '-8.3% (-10.0 ms per request), which noise could explain; but a part that really grew adds 16.7% Cause prices',
        $squeezed($result->stdout),
    );
    contains('grew by 16.7% beneath the noise of its total', $result->stderr);
    contains('prices went from', sonde('diff', '--fail-above=20', $before, $after)->ok()->stdout);
    contains('prices went from', sonde('diff', '--each', '--fail-above=10', $before, $after)->exits(3)->stdout);
    // Work that only moved is no growth.
    $moved = $site('moved', ['page' => 3, 'prices' => 3], 150);
    lacks('Cause', sonde('diff', '--fail-above=0', $before, $moved)->ok()->stdout);
});

test('calls are the cause even where the stalls are in the same statement', function () use ($squeezed) {
    $site = function (string $name, int $calls): string {
        $recording = new Recording();
        $stack = ['/app/index.php', 'prices /app/a.php:3', 'PDO::query'];
        for ($id = 1; $id <= 200; $id++) {
            $time = 1000 * $calls + ($id % 50 ? 0 : 6_000_000);
            $recording->calls($stack, ['sql', 'SELECT price'], $calls, $time, request: $id);
            for (; $time > 0; $time -= 20_000) {
                $recording->sleep($stack, 20_000, request: $id);
            }
            $recording->request($id, '/');
        }
        return $recording->save(scratch("$name.sonde"));
    };
    $output = sonde('diff', '--fail-above=10', $site('before', 20), $site('after', 60))->exits(3)->stdout;
    contains('Cause 20 → 60 calls of SELECT price, asked for at prices /app/a.php:3.', $squeezed($output));
});

test('on a busy machine, CPU time must double to count beneath the noise', function () use ($save, $times, $among) {
    $site = function (string $name, int $cost, bool $busy) use ($save, $times, $among): string {
        $usual = ['parse!' => 20, 'render!' => 20, 'query!' => $cost];
        $file = $save($name, $among($times(98, '/', $usual), $times(2, '/', $usual + ['remote' => 2000])));
        $queue = (new Recording())->queue(['/app/index.php'], $busy ? 30_000_000 : 0);
        return scratch("$name-all.sonde", file_get_contents($file) . $queue->bytes());
    };
    $gate = fn (string $after) => sonde('diff', '--fail-above=2', $site('before', 10, false), $after);
    $gate($site('quiet', 16, false))->exits(3);
    matches('/~ \+60.0 ms .* query$/m', $gate($site('busy', 16, true))->ok()->stdout);
    sonde('diff', '--fail-above=2', '--noise=10', 'before-all.sonde', 'busy-all.sonde')->exits(3);
    $gate($site('tripled', 30, true))->exits(3);
});

test('a handful of samples is too few to judge, unless the gap is vast', function () use ($save) {
    $suite = fn (string $name, int $samples) =>
        $save($name, [['a', ['testA' => $samples]], ['b', ['testB' => 500]]], Recording::JOB);
    $gate = fn (int $before, int $after, string ...$filter) =>
        sonde('diff', '--fail-above=10', ...[...$filter, $suite('before', $before), $suite('after', $after)]);
    foreach (['--focus=testA', '--ignore=testB', '--label=endpoint=a'] as $filter) {
        $result = $gate(6, 13, $filter)->ok();
        contains('Too few samples to judge wall: 6 before and 13 after', $result->stderr);
        lacks('passed', $result->stderr);
        $gate(6, 60, $filter)->exits(3);
    }
    same('too_few_samples', $gate(2, 25, '--focus=testA', '--json')->ok()->json()['gate']['result']);
    // The clocks measure a whole run, but a part of its stacks is only sampled.
    contains('passed', $gate(120, 140, '--focus=testA')->ok()->stderr);
    $gate(120, 140, '--label=endpoint=a')->exits(3);
});

test('simulated traffic raises few false alarms, and its regressions are found', function () {
    $record = fn (int $seed, mixed ...$change) =>
        (new Traffic(300, 0.03, 0.05, 3, ...$change))->save(scratch("$seed.sonde"), $seed);
    $same = array_map($record, range(1, 16));
    $alarms = [];
    foreach ($same as $index => $before) {
        foreach ([[], ['--each'], ['-t', 'operations'], ['-t', 'operations', '--each']] as $step => $options) {
            $files = [$before, $same[($index + $step + 1) % count($same)]];
            $result = sonde('diff', '--json', '--fail-above=0', ...$options, ...$files);
            if ($result->status || preg_match('/"verdict": "(more|less)"/', $result->stdout)) {
                $alarms[] = $result->command;
            }
        }
    }
    check(count($alarms) <= 1, 'of 64 comparisons, these raised an alarm: ' . implode("\n", $alarms));
    foreach (range(0, 2) as $index) {
        $gate = fn (string $after) => sonde('diff', '--fail-above=5', $same[$index], $after)->exits(3)->stderr;
        contains(Traffic::N_PLUS_ONE, $gate($record(100 + $index, loops: 3)));
        contains('Tax::apply', $gate($record(200 + $index, slower: 0.3)));
    }
});

test('every form is the same with any number of threads', function () {
    foreach (range(1, 12) as $seed) {
        [$side, $loops] = $seed > 6 ? ['b', 3] : ['a', 1];
        (new Traffic(60, 0.03, loops: $loops))->save(scratch("$side/$seed.sonde"), $seed);
    }
    foreach ([['--json'], ['--each'], ['--each', '--json', '-t', 'operations'], ['--html', '-']] as $options) {
        $output = fn (int $threads) => sonde('diff', "--threads=$threads", 'a', 'b', ...$options)->ok()->stdout;
        contains('FROM prices', $one = $output(1));
        same([$one, $one], [$output(2), $output(5)]);
    }
});

test('a busy machine excuses the time of a query that runs on its CPU, and not of one that waits', function () {
    $site = function (string $name, int $stretch): string {
        $recording = new Recording();
        [$local, $remote] = [['sql', 'SELECT local'], ['sql', 'SELECT remote']];
        for ($id = 1; $id <= 100; $id++) {
            $recording->calls(['/a.php'], $local, 1, 10_000 * $stretch, request: $id)
                ->cpu(['/a.php'], 10_000, request: $id, operation: $local)
                ->queue(['/a.php'], 10_000 * ($stretch - 1), request: $id, operation: $local)
                ->calls(['/a.php'], $remote, 1, 10_000 * $stretch, request: $id)
                ->sleep(['/a.php'], 10_000 * $stretch, request: $id, operation: $remote)
                ->sleep(['/a.php'], $id % 50 ? 0 : 4_000_000, request: $id)->request($id, '/');
        }
        return $recording->save(scratch("$name.sonde"));
    };
    $operations = sonde('diff', '--json', $site('before', 1), $site('after', 4))->ok()->json()['operations'];
    same(['SELECT remote'], array_column($operations, 'text'));
});
