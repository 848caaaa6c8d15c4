<?php

declare(strict_types=1);

use Sonde\Bench\Setup;

require_once __DIR__ . '/measure.php';

const PAUSES = [25 => 5, 250 => null, 300 => 20];

test('the pause for a snapshot of who keeps the memory, and its walk', function (): void {
    heading('Milliseconds', 'Pause', 'First writes afterwards', 'Walk', 'Walk, for each MiB');
    $medians = [];
    foreach (['orders', 'chain'] as $shape) {
        foreach (array_keys(PAUSES) as $size) {
            $figures = [];
            for ($round = 0; $round < 11; $round++) {
                $php = [...(new Setup('defaults'))->command($spool = fresh_path()), '-d', 'memory_limit=-1'];
                $own = run([...$php, ...bench_workload('retained', $shape, $size)])->json();
                $report = sonde('report', '--json', $spool)->json();
                within($own['orders'], $report['retainers'][0]['count'], 1, 'the orders in the first row');
                $walk = $report['retained_snapshots']['longest_walk'] / 1e6;
                $figures[] = [$own['pause'], $own['writes'], $walk, $walk / $size];
            }
            $columns = array_map(null, ...$figures);
            row("$shape, $size MiB", ...array_map(fn (array $all) => median_with_interval($all, '%.2f'), $columns));
            $medians[$shape][$size] = array_map(fn (array $all) => sort($all) ? $all[5] : 0, $columns);
        }
    }
    foreach ($medians as $shape => $bySize) {
        foreach (array_filter(PAUSES) as $size => $most) {
            check($bySize[$size][0] <= $most, "$shape of $size MiB pause for at most $most ms");
        }
        check($bySize[250][3] < 1.5 * $bySize[25][3], "the walk of $shape is linear");
    }
});
