<?php

// Sonde's share of all CPU in programs that are as bad for it as we can make them.

declare(strict_types=1);

use Sonde\Bench\Setup;
use Sonde\Tests\Process;

require_once __DIR__ . '/measure.php';

const ACTIONS = ['compute', 'allocate', 'grow', 'throw', 'stat', 'read', 'query-long', 'query-new', 'execute'];
const STACKS = ['calls 1', 'calls 100000', 'hooks 400', 'generators 400', 'fibers 2000'];

/** Runs with Sonde and without on one CPU, where the two take turns by the millisecond and meet the same noise. */
function share_of_cpu(Setup $setup, string $action, string $stack): string
{
    $workload = bench_workload('extremes', $action, ...explode(' ', $stack));
    $start = function (Setup $one) use ($workload): Process {
        $php = [...$one->command(fresh_path(), extensions: ['pdo', 'pdo_sqlite']), '-d', 'memory_limit=-1'];
        return start(['taskset', '-c', '0', ...$php, ...$workload, '2', '2']);
    };
    $lines = fn (Process $one): array => array_map('floatval', explode("\n", $one->wait()->ok()->stdout));
    [$with, $without] = array_map($lines, [$start($setup), $start($setup->with('none'))]);
    $share = fn (int $span): float => 100 * (1 - $without[$span] / $with[$span]);
    return sprintf('%.0f%% (%.0f%% at first; %.0f ns)', $share(1), $share(0), $with[1] - $without[1]);
}

foreach (platforms() as $plain) {
    test("share of the CPU in extreme programs on {$plain->platform()}", function () use ($plain): void {
        // The stack matters to Sonde's code alone, which is the same on each platform.
        heading('Only', ...$stacks = chosen('STACKS', $plain->jit ? array_slice(STACKS, 0, 1) : STACKS));
        foreach (chosen('WORKLOADS', ACTIONS) as $action) {
            row($action, ...array_map(
                fn (string $stack): string => share_of_cpu($plain->with('defaults'), $action, $stack),
                $stacks,
            ));
        }
    });
}
