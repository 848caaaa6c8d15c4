<?php

// A history of the two fixture recordings, and of a worker that still ran. The figures are what the recordings gave.
// Every later release must read the same, so neither the file nor they may change.

declare(strict_types=1);

require_once __DIR__ . '/support.php';

$check = function (): void {
    $report = report('--details');
    same(
        [
            'wall' => 1_369_971_000, 'cpu' => 344_909_000, 'wait' => 1_025_062_000, 'alloc' => 17_368_011,
            'alloc-count' => 10_301, 'heap' => 12_029_270, 'heap-peak' => 14_117_130, 'exceptions' => 4,
            'operations' => 3053, 'io-read' => 3_000_163, 'io-write' => 2_000_066, 'retained' => 6_291_456,
        ],
        $report['totals'],
    );
    same(['count' => 12, 'web' => 0, 'jobs' => 8, 'scripts' => 4, 'unfinished' => 1], $report['requests']);
    same([4, ['dropped.samples' => 4]], [$report['processes'], $report['counters']]);
    same(643_118_000, array_column($report['endpoints'], 'duration', 'name')['checkout']);
    within(268_366_000, array_column($report['endpoints'], 'p99', 'name')['checkout'], 2_683_660, 'a percentile');
    same(['e8e5c8c2-2', 'e8e5c8c2-3', 'e8e5c8c2-4'], array_slice(array_column($report['slowest'], 'id'), 0, 3));
    same(42, array_column($report['operations'], 'count', 'text')['SELECT price FROM products WHERE id = ?']);
    same(['Prices::$seen[]', 4_194_304], [$report['retainers'][0]['path'], $report['retainers'][0]['growth']]);
    same(7_827_088, $report['heap_at_limit']['used']);
    same(7_000_000, stacks('--details', '--label', 'host=web2')['do_action(init);cart.twig']);
    same(78_042_000, report('--request', '5fad1604-4')['slowest'][0]['hottest_time']);
    same([], preg_grep('/^history_|^damaged/', array_keys(warnings($report))));
};

test('a history of format version 1 keeps its figures, also when its recordings come back', function () use ($check) {
    scratch('spool/history/history.db', file_get_contents(root('tests/fixtures/history-1.db')));
    chmod(scratch('spool/history'), 0750);
    chmod(scratch('spool/history/history.db'), 0640);
    $check();
    foreach (['format-1.sonde', 'format-2.sonde'] as $name) {
        scratch("spool/33/$name", file_get_contents(root("tests/fixtures/$name")));
    }
    contains('archived 0 B', archive()->stderr);
    evict();
    $check();
});

test("a history of format version 1 keeps a worker's web requests, as its recording gave them", function () {
    scratch('spool/history/history.db', file_get_contents(root('tests/fixtures/history-1-worker.db')));
    chmod(scratch('spool/history'), 0750);
    chmod(scratch('spool/history/history.db'), 0640);
    $recording = root('tests/fixtures/format-2-worker.sonde');
    $parts = array_flip(['requests', 'totals', 'retainers', 'slowest']);

    $recorded = sonde('report', '--json', '--details', $recording)->json();
    same(array_intersect_key($recorded, $parts), array_intersect_key(report('--details'), $parts));
    $stacks = folded(sonde('export', '-f', 'folded', '--details', $recording)->stdout);
    ksort($stacks);
    same($stacks, stacks('--details'));
});
