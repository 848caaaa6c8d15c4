<?php

declare(strict_types=1);

use Sonde\Bench\Setup;

require_once __DIR__ . '/measure.php';

test("CPU of the profiler's own threads on the command line", function (): void {
    $setups = contenders(new Setup('none'));
    heading('Milliseconds a second', ...array_column($setups, 'profiler'));
    foreach (['busy' => 3, 'waiting' => 3, 'stuck' => 60] as $manner => $seconds) {
        $workload = bench_workload('threads', $manner, $seconds);
        $start = fn (Setup $one) => start([...$one->command(fresh_path()), ...$workload]);
        $figure = fn ($process): float => round((float) $process->wait(90)->ok()->stdout, 2);
        // Those that only wait do not disturb each other.
        row($manner, ...$manner === 'busy'
            ? array_map(fn (Setup $one): float => $figure($start($one)), $setups)
            : array_map($figure, array_map($start, $setups)));
    }
});

test('wall time of an empty script', function (): void {
    $plain = new Setup('none');
    $time = function (Setup $setup): Closure {
        $command = [...$setup->command(fresh_path()), scratch('empty.php', '')];
        return fn (): float => seconds($command);
    };
    heading('An empty script', 'Added', 'Milliseconds');
    foreach ([$plain, $plain->with('off'), ...contenders($plain)] as $setup) {
        $milliseconds = array_map(fn (): float => 1000 * $time($setup)(), range(1, 21));
        $added = interleaved(101, $time($setup), $time($plain));
        row($setup->profiler, $added, median_with_interval($milliseconds, '%.1f'));
    }
});

test('wall time of Twig at fixed rates', function (): void {
    $plain = new Setup('none');
    $time = fn (Setup $setup): Closure =>
        fn (): float => seconds([...$setup->command(fresh_path()), ...bench_workload('twig', 8 * ROUNDS['twig'])]);
    heading('Hz', 'Added');
    foreach ([100, 1000, 10000] as $hz) {
        row($hz, interleaved(21, $time($plain->with('defaults', ['hz' => $hz])), $time($plain)));
    }
});
