<?php

declare(strict_types=1);

use Sonde\Bench\Setup;

require_once __DIR__ . '/measure.php';

test('instructions of each workload under each profiler', function (): void {
    foreach (platforms() as $plain) {
        $names = chosen('WORKLOADS', array_keys(ROUNDS));
        heading("PHP $plain->version, JIT " . ($plain->jit ? 'on' : 'off'), ...$names);
        $without = array_map(fn (string $name): int => instructions($plain, $name), $names);
        row('none, millions', ...array_map(fn (int $count): float => round($count / 1e6), $without));
        foreach (chosen('PROFILERS', Setup::profilers($plain->version)) as $profiler) {
            row($profiler, ...array_map(
                fn (string $name, int $base): string => overhead(instructions($plain->with($profiler), $name), $base),
                $names,
                $without,
            ));
        }
    }
});

test('instructions on the PHP thread for one time sample, 50 frames deep', function (): void {
    heading('PHP', 'Samples', 'Instructions each');
    foreach (chosen('VERSIONS', ['8.2', '8.5']) as $version) {
        $spool = fresh_path();
        $command = [...(new Setup('time', $version))->command($spool), ...workload('deep', 5000)];
        callgrind($command, [], $profile = fresh_path());
        $costs = run(['callgrind_annotate', '--inclusive=yes', '--auto=no', '--threshold=100', $profile])->ok()->stdout;
        $total = (int) strtr(matches('/^ *([\d,]+) .*:on_signal\b/m', $costs, "the handler's cost")[1], [',' => '']);
        $samples = sonde('report', '--json', '-t', 'cpu', $spool)->json()['samples']['cpu'];
        row($version, $samples, intdiv($total, $samples));
    }
});
