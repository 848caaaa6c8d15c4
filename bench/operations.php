<?php

// What the operations probe adds. Much of that depends on how long calls take, so callgrind.c sets the time.

declare(strict_types=1);

use Sonde\Bench\Setup;

require_once __DIR__ . '/measure.php';

const CALLGRIND_BUILD = 'sonde-callgrind.so';

/** The probes that sample by the clock are off in both, since they would only add noise. */
function with_operations(bool $on, Setup $platform): Setup
{
    $probes = 'exceptions,timeline' . ($on ? ',operations' : '');
    $settings = ['probes' => $probes, 'hz' => 100];
    return new Setup('defaults', $platform->version, $platform->jit, $settings, CALLGRIND_BUILD);
}

/** @return array{float, float} The instructions of one round of a workload, with the probe and without. */
function round_with_and_without(Setup $platform, string $name, int $rounds, int ...$arguments): array
{
    $count = fn (Setup $setup, int $rounds): int => callgrind(
        [
            ...$setup->command(fresh_path(), extensions: ['pdo', 'pdo_sqlite']),
            ...bench_workload($name, $rounds, ...$arguments),
        ],
    );
    return array_map(
        fn (Setup $setup): float => ($count($setup, $rounds) - $count($setup, 0)) / $rounds,
        [with_operations(true, $platform), with_operations(false, $platform)],
    );
}

/** Up to 1,024 in a request, each is traced to its stack. */
function added_to_an_execution(Setup $platform, int $executions, int $depth, bool $inHook = false): float
{
    $arguments = $inHook ? [$depth, 1] : [$depth];
    [$with, $without] = round_with_and_without($platform, 'statements', $executions, ...$arguments);
    return $with - $without;
}

function percent_added(Setup $platform, string $name, int $rounds): float
{
    [$with, $without] = round_with_and_without($platform, $name, $rounds);
    return ($with / $without - 1) * 100;
}

/** The instructions in Sonde's code, on any thread, and in what that calls in the C library. */
function sondes_part(string $profile): int
{
    [$total, $names, $object, $callee, $isCall] = [0, [], '', null, false];
    foreach (file($profile, FILE_IGNORE_NEW_LINES) as $line) {
        if (preg_match('/^(c?)ob=\((\d+)\) ?(.*)/', $line, $parts)) {
            $name = $names[$parts[2]] ??= basename($parts[3]);
            $parts[1] ? $callee = $name : $object = $name;
        } elseif (str_starts_with($line, 'calls=')) {
            $isCall = true;
        } elseif (preg_match('/^[-+*\d]\S* ?(\d*)/', $line, $parts)) {
            $counts = $object === CALLGRIND_BUILD && (!$isCall || preg_match('/^(libc\.|ld-)/', $callee ?? ''));
            $total += $counts ? (int) $parts[1] : 0;
            [$callee, $isCall] = [null, false];
        }
    }
    return $total;
}
