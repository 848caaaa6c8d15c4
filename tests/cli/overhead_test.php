<?php

// Sonde's own cost, in the report, in history and for the doctor. tests/serve/metrics_test.php has /metrics.

declare(strict_types=1);

use Sonde\Tests\Recording;

require_once __DIR__ . '/../history/support.php';
require_once __DIR__ . '/support/warnings.php';

/** Adds a request, and costs in milliseconds. */
function costing(Recording $to, array $costs, int $time = 0, string $endpoint = '/cart'): Recording
{
    $id = $time + 1;
    $to->cpu(['f'], 10_000, time: $time + 10_000, request: $id)->request($id, $endpoint, $time, 10_000);
    foreach ($costs as $part => $cost) {
        $to->counter("cost.$part", 1000 * $cost);
    }
    return $to->chunk();
}

const USUAL = ['threads' => 100, 'signal' => 60, 'hooks' => 200, 'base' => 40_000];

$worker = fn (string $trigger = 'signal', string $host = 'web1') => shop_worker(host: $host)->meta('trigger', $trigger);
$line = function (string ...$options): ?string {
    $text = sonde('report', ...$options, ...['spool'])->ok()->stdout;
    return preg_match('/^Overhead +(.*)/m', $text, $found) ? $found[1] : null;
};

test('the report gives the share and its parts, and neither as a counter or a loss', function () use ($worker, $line) {
    to_spool(costing($worker(), USUAL)->counter('doubts', 2));
    to_spool(shop_worker()->cpu(['unmeasured'], 900_000_000));
    same("0.90% of the processes' CPU time: threads 0.25%, signal 0.15%, hooks 0.50%", $line());
    $report = report();
    within(0.009, $report['overhead']['share'], 1e-9);
    $times = array_map(fn ($cost) => $cost * 1_000_000, USUAL);
    same(['complete' => true] + $times, array_diff_key($report['overhead'], ['share' => 0]));
    same([['doubts' => 2], ['few_samples']], [$report['counters'], array_keys(warnings($report))]);
});

test('what was not measured, or is noise, is not given as zero', function () use ($worker, $line) {
    to_spool(costing($worker(), []));
    same([null, null], [$line(), report()['overhead']]);

    to_spool(costing($worker('interrupt'), ['threads' => 290, 'base' => 29_000]));
    same([null, null, 290_000_000], [$line(), report()['overhead']['share'], report()['overhead']['threads']]);

    to_spool(costing($worker('interrupt'), ['threads' => 110, 'base' => 11_000]));
    same("at least 1.00% of the processes' CPU time: threads 1.00%, signal 0.00%, hooks not measured", $line());
    same([null, false], [report()['overhead']['hooks'], report()['overhead']['complete']]);

    to_spool(costing($worker(), USUAL));
    matches('/^at least 0.95% .* hooks 0.25% \(partly measured\)$/', $line());
});

test('it follows time and chooses processes, in the spool and in history alike', function () use ($worker, $line) {
    to_spool(costing(costing($worker(), USUAL), ['threads' => 800, 'base' => 40_000], 5 * MINUTE, '/pay')->end());
    to_spool(costing($worker(host: 'web2'), ['signal' => 2000, 'base' => 40_000])->end());
    to_spool($worker(host: 'idle')->counter('cost.threads', 440_000)->end());
    $check = function () use ($line): void {
        matches('/^3.00% .*%$/', $line());
        matches('/^2.00% .*%$/', $line('--since', at(5 * MINUTE)));
        matches('/^5.00% .*; for all their work$/', $line('--label', 'host=web2'));
        same([2, []], [report()['processes'], report()['counters']]);
    };
    $check();
    archive();
    $check();
    evict();
    $check();
});

test('a process that only cost something is not counted from history', function () use ($worker) {
    to_spool(costing($worker(), USUAL)->end());
    to_spool($worker()->counter('cost.threads', 5)->end());
    $truth = exact(report());
    archive();
    evict();
    same($truth, exact(report()));
});

test('doctor gives the cost, with advice for its largest part if it is high', function () use ($worker) {
    $said = function (array $costs) use ($worker): string {
        evict();
        to_spool(costing($worker(), $costs));
        return doctor_on('spool');
    };
    lacks('lately took', $said([]));
    matches('/ok +Sonde lately took 0.90% /', $said(USUAL));
    matches('/note +Sonde\'s overhead is high.* 10.40% .*\n.*sonde.alloc_share/', $said(['hooks' => 4000] + USUAL));
    matches('/note +Sonde\'s overhead is high.*\n.*sonde.hz/', $said(['threads' => 4000] + USUAL));
});
