<?php

// Samples of unequal weights, as sonde.hz=auto gives, and long waits that fillers extend.

declare(strict_types=1);

use Sonde\Tests\Recording;

require_once __DIR__ . '/../history/support.php';

const LIGHT = 10_000;
const HEAVY = 53_000;

$said = fn (string ...$words) => sonde('report', ...$words)->ok()->stdout;
$margin = fn (string ...$words) => (float) matches('/by up to ([\d.]+) points/', $said(...$words))[1];

/** Adds so many samples of each weight to a new worker. */
function weighed(array $counts): Recording
{
    $segment = shop_worker();
    foreach ($counts as $weight => $count) {
        while ($count--) {
            $segment->cpu(['/app/index.php', 'f' . $count % 7], $weight);
        }
    }
    return $segment;
}

/** A second of samples, and then so many fillers. */
function long_wait(Recording $to, int $fillers, int $request = 0): Recording
{
    for ($i = -50; $i < $fillers; $i++) {
        $to->sleep(['/app/index.php', 'sleep'], $i < 0 ? 20_000 : 750_000, request: $request, filler: $i >= 0);
    }
    return $to;
}

test('the margin covers the truth 19 times in 20, where the count of samples would not', function () use ($said) {
    mt_srand(18);
    $runs = 400;
    $covered = $coveredByCount = 0;
    for ($run = 0; $run < $runs; $run++) {
        $segment = new Recording();
        for ($i = 0; $i < 300; $i++) {
            $period = $i % 5 ? LIGHT : HEAVY;
            $segment->cpu([mt_rand(0, 1) ? 'half' : 'rest'], mt_rand(intdiv($period, 2), intdiv(3 * $period, 2)));
        }
        $text = $said($segment->save(scratch('a.sonde')));
        $error = abs((float) matches('/([\d.]+)% +half$/m', $text)[1] - 50);
        $covered += $error <= (float) matches('/by up to ([\d.]+) points/', $text)[1];
        $coveredByCount += $error <= 98 / sqrt(300);
    }
    within(0.95, $covered / $runs, 0.03, 'the coverage');
    check($coveredByCount / $runs < 0.9, "a margin from the count covers only $coveredByCount of $runs");
});

test('equal weights count as their number, and other fillers than a wait\'s not at all', function () use ($said) {
    $segment = weighed([HEAVY => 400]);
    contains('400, so chance moves a share by up to 4.9 points', $said(to_spool($segment)));
    $segment->cpu(['a'], 9_000_000, filler: true)->sleep(['[unsampled]'], 9_000_000, filler: true);
    contains('400, so chance moves a share by up to 4.9 points', $said(to_spool($segment)));
});

test('a few heavy samples among many light ones are too few', function () use ($said) {
    $file = to_spool(weighed([LIGHT => 100, HEAVY => 20]));
    contains('120, worth 64 of equal weight, so chance moves a share by up to 12.2 points', $said($file));
    contains('120 of wall, whose unequal weights make them count as 64.', warnings(report())['few_samples']);
    contains('too little data to judge', $said($file));
    contains('64 before and 64 after, allowing', sonde('diff', '--fail-above', '5', $file, $file)->ok()->stderr);
});

test('an extended wait counts as if it had been sampled', function () use ($margin) {
    $file = to_spool(long_wait(shop_worker(), 28));
    same(3.0, $margin($file), 'the margin of 22 s in samples of 20 ms');
    same([], warnings(report()));
    $inside = sonde('report', '--since', at(5_000_000), $file)->ok()->stdout;
    lacks('too few', $inside);
    lacks('not sampled', $inside);
    contains('passed', sonde('diff', '--fail-above', '5', $file, $file)->ok()->stderr);
});

test('top shows where a request is stuck, long after its last sample', function () {
    $segment = new Recording(start: (int) (microtime(true) * 1e9) - 61_000_000_000);
    to_spool(long_wait($segment, 80, 1)->request(1, '/pay', 0, 61_000_000, finished: false));
    matches('~asleep  /pay\n +sleep\n~', sonde('top', 'spool')->ok()->stdout);
});

test('history keeps the weights', function () use ($said) {
    to_spool(long_wait(weighed([LIGHT => 1000, HEAVY => 200])->cpu(['f1'], 2_000_000, filler: true), 20)->end());
    $lines = fn () => array_map(
        fn ($options) => matches('/^Samples .*/m', $said(...$options, ...['spool']))[0],
        [['-t', 'cpu'], ['-t', 'wall'], ['--focus', 'sleep']],
    );
    $truth = $lines();
    contains('1,200, worth 641 ', $truth[0]);
    archive();
    evict();
    same($truth, $lines());
});

/** Requests that sleep in `load` and `save`, with so many samples in each; and many light ones of another endpoint. */
function two_endpoints(string $name, int $weight, int $load, int $save): string
{
    $segment = new Recording();
    foreach ([[1, 'load', $weight, $load], [1, 'save', $weight, $save], [2, 'batch', LIGHT, 20_000]] as $part) {
        for ([$id, $function, $each, $count] = $part; $count--;) {
            $segment->sleep(["$function /a.php:1"], $each, request: $id);
        }
    }
    return $segment->request(1, 'short', kind: Recording::JOB)->request(2, 'long', kind: Recording::JOB)
        ->save(scratch("$name.sonde"));
}

test('diff judges an endpoint by the weights of its own samples', function () {
    $gate = fn (string ...$files) => sonde('diff', '--each', '--fail-above', '5', ...$files);
    // The same times: 2.1 s become 3.2 s.
    $gate(two_endpoints('a', LIGHT, 106, 106), two_endpoints('b', LIGHT, 212, 106))->exits(3);
    $heavy = $gate(two_endpoints('a', HEAVY, 20, 20), two_endpoints('b', HEAVY, 40, 20))->ok();
    contains('1 had too few samples to judge', $heavy->stdout);
});

test('the rate is shown as a range only where it could fall', function () use ($said) {
    $worker = fn () => weighed([LIGHT => 1])->meta('hz_asked', '100')->meta('hz_least', '19');
    contains('(set to 19 to 100 Hz)', $said(to_spool($worker())));
    contains('(set to 100 Hz)', $said(to_spool($worker()->meta('hz_least', '100'))));
    to_spool(weighed([LIGHT => 1])->meta('hz_asked', '100'));
    $rates = array_column(report()['triggers'], 'cpu_samples', 'hz_least');
    ksort($rates);
    same([19 => 1, 100 => 2], $rates);
});

test('a call goes on in a trace where the rate rises', function () {
    $file = (new Recording())->cpu(['f'], HEAVY, time: 110_000)->cpu(['f'], LIGHT, time: 160_000);
    $events = sonde('export', '-f', 'trace', to_spool($file))->json()['traceEvents'];
    same([HEAVY + LIGHT], array_column($events, 'dur'));
});
