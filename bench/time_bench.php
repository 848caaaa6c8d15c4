<?php

declare(strict_types=1);

use Sonde\Bench\Setup;

require_once __DIR__ . '/measure.php';

test("CPU of the profiler's own threads at 100 Hz", function (): void {
    heading('Milliseconds a second', 'Sonde', 'Excimer');
    foreach (['busy', 'waiting', 'mixed'] as $manner) {
        $figures = ['defaults' => [], 'Excimer' => []];
        for ($round = 0; $round < 5; $round++) {
            foreach (array_keys($figures) as $profiler) {
                $setup = new Setup($profiler);
                $command = [...$setup->command(fresh_path()), ...workload('threads', $manner, 2)];
                $figures[$profiler][] = (float) run($command, $setup->environment())->ok()->stdout;
            }
        }
        row($manner, ...array_map(fn (array $all) => median_with_interval($all, '%.1f'), array_values($figures)));
    }
});

test("CPU of Sonde's threads in a wait of a minute", function (): void {
    heading('hz', 'Milliseconds a second');
    foreach (['auto', 100] as $hz) {
        $setup = new Setup('defaults', settings: ['hz' => $hz]);
        $command = [...$setup->command(fresh_path()), ...workload('threads', 'stuck', 60)];
        row($hz, round((float) run($command, timeout: 90)->ok()->stdout, 2));
    }
});

test("wall time of php -r ''", function (): void {
    $spool = fresh_path();
    $load = ['-d', 'extension=' . built('bench-8.2/sonde.so')];
    $record = [...$load, '-d', "sonde.dir=$spool"];
    $php = (new Setup('none'))->command($spool)[0];
    heading("php -r ''", 'Loaded but off', 'Recording');
    foreach (["the system's php.ini" => [$php], 'no php.ini' => [$php, '-n']] as $name => $plain) {
        $without = fn (): float => seconds([...$plain, '-r', '']);
        row(
            $name,
            interleaved(300, fn (): float => seconds([...$plain, ...$load, '-r', '']), $without),
            interleaved(300, fn (): float => seconds([...$plain, ...$record, '-r', '']), $without),
        );
    }
});

test('wall time of each workload', function (): void {
    $runs = ['100 Hz' => ['defaults', 100], '1,000 Hz' => ['defaults', 1000], '10,000 Hz' => ['defaults', 10000]];
    heading('PHP 8.2', ...array_keys($runs += ['Excimer, 100 Hz' => ['Excimer', 100]]));
    foreach (chosen('WORKLOADS', array_keys(ROUNDS)) as $name) {
        $time = fn (Setup $setup, int $hz): callable => fn (): float => seconds(
            [...$setup->command(fresh_path(), $hz), ...workload($name, 8 * ROUNDS[$name])],
            $setup->environment($hz),
        );
        row($name, ...array_map(
            fn (array $run): string => interleaved(21, $time(new Setup($run[0]), $run[1]), $time(new Setup('none'), 0)),
            array_values($runs),
        ));
    }
});
