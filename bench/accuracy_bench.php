<?php

// The cases of docs/accuracy.md, under each profiler with its defaults.

declare(strict_types=1);

use Sonde\Bench\Setup;
use Sonde\Tests\Wire;

require_once __DIR__ . '/measure.php';
require_once __DIR__ . '/../tests/ext/support/leaves.php';
require_once __DIR__ . '/../tests/agent/support/Wire.php';

const DATADOG_TYPES = [
    'wall' => 'wall-time',
    'cpu' => 'cpu-time',
    'alloc' => 'alloc-size',
    'exceptions' => 'exception-samples',
];

/**
 * Of the last upload, with built-ins named as Sonde names them.
 *
 * @return array<string, int>
 */
function uploaded_stacks(string $type): array
{
    $stacks = [];
    $pprof = run(['zstd', '-dc', scratch('upload')])->ok()->stdout;
    foreach (Wire::pprof((string) gzencode($pprof))['samples'] as ['stack' => $frames, 'values' => $values]) {
        $stack = implode(';', preg_replace('/^\w+\|/', '', $frames));
        $stacks[$stack] = ($stacks[$stack] ?? 0) + $values[DATADOG_TYPES[$type]];
    }
    return array_filter($stacks);
}

/**
 * What a program printed, and a function from a type to its folded stacks, or to null if the profiler lacks the type.
 *
 * @param list<string|int|float> $program
 * @return array{mixed, Closure(string): ?array<string, int>}
 */
function run_profiled(Setup $setup, array $program): array
{
    $command = $setup->command($output = fresh_path(), extensions: ['pdo', 'pdo_sqlite']);
    $printed = run([...$command, ...$program], timeout: 120)->json();
    return [$printed, fn (string $type): ?array => match ($setup->profiler) {
        'Datadog' => uploaded_stacks($type),
        'Excimer' => $type === 'wall' ? folded(file_get_contents($output)) : null,
        default => folded(sonde('export', '-f', 'folded', '-t', $type, $output)->ok()->stdout),
    }];
}

/** @return Generator<string, array{float, ?float}> By case, the truth and the profiler's answer, in percent. */
function answers(Setup $setup): Generator
{
    $seconds = array_map(fn (array $case): int => isset($case['mixed']) ? 3 : 1, leaf_cases());
    $arguments = array_map(fn (string $name, int $each): string => "$name=$each", array_keys($seconds), $seconds);
    [$times, $stacks] = run_profiled($setup, [workload('leaves'), leaf_script()[0], ...$arguments]);
    $wall = $stacks('wall');
    foreach ($times as $name => ['loop' => $loop, 'twin' => $twin]) {
        yield "The leaf $name" => [100 - percent($twin, $loop), leaf_share($wall, $name)];
    }

    [$truth, $stacks] = run_profiled($setup, [workload('naps'), 3, 300, 700]);
    $share = fn (?array $all): ?float => $all ? percent(folded_total($all, 'nap'), folded_total($all, 'loop')) : null;
    yield 'Short sleeps, of wall time' => [percent($truth['sleepWall'], $truth['wall']), $share($stacks('wall'))];
    yield 'Short sleeps, of CPU time' => [percent($truth['sleepCpu'], $truth['cpu']), $share($stacks('cpu'))];

    [$truth, $stacks] = run_profiled($setup, bench_workload('totals'));
    foreach ($truth as $type => $total) {
        $all = $stacks($type);
        yield "The total of $type" => [100, $all ? percent(folded_total($all, $type), $total) : null];
    }
}

test('the truth, and what each profiler says', function (): void {
    $rows = [];
    foreach ($setups = contenders(new Setup('none')) as $setup) {
        foreach (answers($setup) as $case => [$truth, $answer]) {
            $rows[$case][] = $answer === null ? 'none' : sprintf('%.0f, %.0f', $truth, $answer);
        }
    }
    heading('Percent', ...array_column($setups, 'profiler'));
    foreach ($rows as $case => $cells) {
        row($case, ...$cells);
    }
});
