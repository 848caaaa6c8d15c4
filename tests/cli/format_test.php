<?php

// The extension of version 0.1.0 wrote this recording: a worker with three jobs, and a script that dies at its memory
// limit. Every later release must read the same from it, so neither the file nor these figures may change.

declare(strict_types=1);

$fixture = root('tests/fixtures/format-1.sonde');

test('a recording of format version 1 keeps its totals, requests and events', function () use ($fixture) {
    $result = sonde('report', '--json', '--by', 'label:tenant', $fixture);
    $report = $result->json();
    same(['', 0, 2], [$result->stderr, $report['damaged_files'], $report['processes']]);
    $totals = [
        'wall' => 797_437_000, 'cpu' => 66_770_000, 'wait' => 730_667_000, 'alloc' => 12_135_874,
        'alloc-count' => 9389, 'heap' => 11_690_150, 'heap-peak' => 11_690_150, 'exceptions' => 3,
    ];
    same($totals, array_intersect_key($report['totals'], $totals));
    same([66_770_000, 118_692_000, 611_975_000], array_values($report['time']));
    same(66, $report['samples']['wall']);
    same(
        ['checkout' => 520_572_000, 'invoice' => 256_671_000, 'export.php' => 19_918_000, 'worker.php' => 516_000],
        array_column($report['endpoints'], 'duration', 'name'),
    );
    same(
        ['idle' => 3, 'gc' => 3, 'compile' => 5, 'eval' => 3, 'fatal' => 1],
        array_filter(array_map(fn ($sums) => $sums['count'], $report['events'])),
    );
    same(
        ['blue' => 512_855_000, 'green' => 264_890_000, '' => 19_692_000],
        array_column($report['groups'], 'total', 'name'),
    );
    same([null, '0af7651916cd43dd8448eb211c80319c', null], array_column($report['slowest'], 'trace_id'));
    same(['web1', 'north'], [$report['meta']['host'], $report['slowest'][0]['labels']['region']]);
    same(['RuntimeException' => 13], array_column($report['exceptions'], 'line', 'class'));
    same(['memory limit' => 2_097_152], array_column($report['fatal_errors'], 'asked', 'cause'));
    same([7_827_088, 8_388_608], [$report['heap_at_limit']['used'], $report['heap_at_limit']['limit']]);
});

test('a recording of format version 1 keeps its stacks', function () use ($fixture) {
    $stacks = function (string $type) use ($fixture): array {
        $values = folded(sonde('export', '-f', 'folded', '-t', $type, $fixture)->ok()->stdout);
        ksort($values);
        return $values;
    };
    same([
        '/srv/app/export.php;fill;str_repeat' => 4_173_000,
        '/srv/app/worker.php;App\Cart::keep;str_repeat' => 60_879_000,
        '/srv/app/worker.php;App\Cart::pay;usleep' => 118_692_000,
        '/srv/app/worker.php;{closure:worker.php:21};App\Cart::total;md5' => 598_174_000,
        '[php]' => 9_791_000,
        '[unsampled]' => 5_728_000,
    ], $stacks('wall'));
    same([
        '/srv/app/export.php;fill;str_repeat' => 7_768_255,
        '/srv/app/worker.php;App\Cart::keep;str_repeat' => 3_067_383,
        '[php]' => 176_272,
        '[untracked]' => 678_240,
    ], $stacks('heap'));
});
