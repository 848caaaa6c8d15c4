<?php

// For tests that compare samples with what a workload has measured. docs/accuracy.md has the method.

declare(strict_types=1);

use Sonde\Tests\Profile;

require_once __DIR__ . '/extension.php';

/** Each trigger at its highest rate. */
const TRIGGERS = [
    'signal' => ['trigger' => 'signal', 'hz' => 1000],
    'interrupt' => ['trigger' => 'interrupt', 'hz' => 10000],
];

/** The pairs of trigger and JIT mode that can occur. The interrupt goes without opcache, to cover that too. */
const CONFIGURATIONS = [
    'by signal with JIT off' => ['signal', 'off'],
    'by signal with the tracing JIT' => ['signal', 'tracing'],
    'by signal with the function JIT' => ['signal', 'function'],
    'by interrupt' => ['interrupt', null],
];

function workload(string $name): string
{
    return root("tests/ext/workloads/$name.php");
}

/** The kernel's tick. */
function signal_hz(): int
{
    static $hz = null;
    return $hz ??= (int) profile(php_script(''), settings: TRIGGERS['signal'])->report()['meta']['hz'];
}

/** The CPU time that gives at least so many samples. On a busy machine the interrupt falls well short of its rate. */
function seconds_for(int $samples, string $trigger): float
{
    return $samples / ($trigger === 'signal' ? signal_hz() : 2500);
}

/** Runs a workload twice at once into one spool. Returns the profile, and what each run printed. */
function profile_pair(string $script, array $arguments, array $settings, mixed ...$options): array
{
    static $count = 0;
    $settings['dir'] = scratch('pair' . ++$count);
    $runs = array_map(fn () => profile($script, $arguments, $settings, ...$options), [1, 2]);
    return [$runs[0], array_map(fn (Profile $run) => $run->json(), $runs)];
}

/** How far a share may be from the truth, in points: 5, and in the short form four standard errors more. */
function tolerance(float $truth, int $samples): float
{
    $share = min(max($truth / 100, 0.05), 0.95);
    return 5 + (long_form() ? 0 : 400 * sqrt($share * (1 - $share) / max($samples, 1)));
}

function percent(int|float $part, int|float $whole): float
{
    check($whole > 0, 'there is something to take a share of');
    return 100 * $part / $whole;
}

/** The stacks without the script's own frame, which is their root. */
function below_script(array $stacks): array
{
    $below = [];
    foreach ($stacks as $stack => $value) {
        $rest = explode(';', "$stack", 2)[1] ?? '';
        $below[$rest] = ($below[$rest] ?? 0) + $value;
    }
    return $below;
}

/** Shows a measurement in the long form, which is where the figures in the docs come from. */
function figure(string $format, mixed ...$values): void
{
    if (long_form() || getenv('TEST_FIGURES')) {
        printf("                   $format\n", ...$values);
    }
}
