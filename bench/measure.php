<?php

// What the benchmarks share. They run under tests/run.php, which cleans up after them.

declare(strict_types=1);

use Sonde\Bench\Setup;

require_once __DIR__ . '/Setup.php';

/** Rounds that give each workload some hundred million instructions. */
const ROUNDS = [
    'allocation' => 300000,
    'builtins' => 1000000,
    'deep' => 2000,
    'exceptions' => 200000,
    'includes' => 30000,
    'twig' => 100,
];

/**
 * The values that an environment variable lists, or all of them.
 *
 * @param list<string> $all
 * @return list<string>
 */
function chosen(string $variable, array $all): array
{
    return getenv($variable) ? array_values(array_intersect($all, explode(',', getenv($variable)))) : $all;
}

/** @return list<Setup> With no profiler: PHP 8.2, and 8.5 with the JIT. */
function platforms(): array
{
    $plain = fn (string $version): Setup => new Setup('none', $version, $version === '8.5');
    return array_map($plain, chosen('VERSIONS', ['8.2', '8.5']));
}

/** @return list<Setup> Sonde with its defaults, and the peers that are at hand. */
function contenders(Setup $platform): array
{
    return array_map($platform->with(...), chosen('PROFILERS', ['defaults', ...$platform->peers()]));
}

function fresh_path(): string
{
    return scratch(bin2hex(random_bytes(4)));
}

/** @return list<string> */
function bench_workload(string $name, string|int ...$arguments): array
{
    return [__DIR__ . "/workloads/$name.php", ...array_map('strval', $arguments)];
}

/**
 * Instructions in user space, of all threads.
 *
 * @param list<string> $command
 * @param array<string, string> $environment
 * @param list<string> $options Callgrind's.
 */
function callgrind(array $command, array $environment = [], ?string $profile = null, array $options = []): int
{
    $profile ??= fresh_path();
    $tool = [program('valgrind'), '--tool=callgrind', "--callgrind-out-file=$profile", ...$options];
    $result = run([...$tool, '--smc-check=all-non-file', ...$command], $environment, timeout: 1800)->ok();
    return (int) matches('/Collected : (\d+)/', $result->stderr, "callgrind's total")[1];
}

/** Of a loop alone, or of Twig as a whole command. */
function instructions(Setup $setup, string $name): int
{
    static $known = [];
    $count = fn (string $name, int $rounds): int =>
        callgrind([...$setup->slowed()->command(fresh_path()), ...bench_workload($name, $rounds)]);
    $key = serialize($setup);
    $known[$key][$name] ??= $count($name, ROUNDS[$name]);
    return $known[$key][$name] - ($name === 'twig' ? 0 : $known[$key]['start-up'] ??= $count('builtins', 0));
}

/** Of one of callgrind's profiles. */
function total_of(string $profile): int
{
    return (int) matches('/^totals: (\d+)/m', file_get_contents($profile))[1];
}

function overhead(float $with, float $without, int $decimals = 2): string
{
    return sprintf("%+.{$decimals}f%%", ($with / $without - 1) * 100);
}

/**
 * The median, and its 95% interval from the order statistics.
 *
 * @param list<float> $values
 */
function median_with_interval(array $values, string $format): string
{
    sort($values);
    $count = count($values);
    $low = max(0, (int) floor($count / 2 - 0.98 * sqrt($count)));
    $median = ($values[intdiv($count - 1, 2)] + $values[intdiv($count, 2)]) / 2;
    return sprintf("$format ($format to $format)", $median, $values[$low], $values[$count - 1 - $low]);
}

/**
 * The mean, and its 95% interval from Student's t.
 *
 * @param list<float> $values At least three.
 */
function mean_with_interval(array $values): string
{
    $mean = array_sum($values) / $count = count($values);
    $variance = array_sum(array_map(fn (float $value): float => ($value - $mean) ** 2, $values)) / ($count - 1);
    $t = 1.96 + 2.37 / ($count - 1) + 4.6 / ($count - 1) ** 2;
    return sprintf('%+.2f%% ± %.2f', $mean, $t * sqrt($variance / $count));
}

/** Measures both in pairs, alternating which goes first, and describes the ratio. */
function interleaved(int $pairs, callable $with, callable $without): string
{
    $percents = [];
    for ($pair = 0; $pair < $pairs; $pair++) {
        [$a, $b] = $pair % 2 ? [$with(), $without()] : array_reverse([$without(), $with()]);
        $percents[] = ($a / $b - 1) * 100;
    }
    return median_with_interval($percents, '%+.1f%%');
}

/**
 * Wall time in seconds, with less around it than the test harness has.
 *
 * @param list<string> $command
 */
function seconds(array $command): float
{
    $start = hrtime(true);
    $process = proc_open($command, [1 => ['file', '/dev/null', 'w']], $pipes, null, []);
    same(0, proc_close($process), implode(' ', $command));
    return (hrtime(true) - $start) / 1e9;
}

function row(string|int|float ...$cells): void
{
    echo '| ', implode(' | ', $cells), " |\n";
}

function heading(string ...$cells): void
{
    echo "\n";
    row(...$cells);
    echo str_repeat('|---', count($cells)), "|\n";
}

/** The address of a stand-in for Datadog's agent, which keeps the last profile in scratch('upload'). */
function upload_sink(): string
{
    static $ports = [];
    if (!isset($ports[scratch()])) {
        $ports[scratch()] = free_port();
        $server = [PHP_BINARY, '-n', '-S', "127.0.0.1:{$ports[scratch()]}", ...bench_workload('sink')];
        start($server, ['UPLOAD' => scratch('upload')]);
        wait_for_port($ports[scratch()]);
    }
    return "http://127.0.0.1:{$ports[scratch()]}";
}

/** On the PHP thread, for a time sample 50 frames deep. */
function instructions_of_a_sample(Setup $platform): int
{
    $command = $platform->with('time', ['hz' => 100])->command($spool = fresh_path());
    callgrind([...$command, ...bench_workload('deep', $platform->jit ? 50000 : 10000)], [], $profile = fresh_path());
    $costs = run(['callgrind_annotate', '--inclusive=yes', '--auto=no', '--threshold=100', $profile])->ok()->stdout;
    $total = (int) strtr(matches('/^ *([\d,]+) .*:on_signal\b/m', $costs, "the handler's cost")[1], [',' => '']);
    return intdiv($total, sonde('report', '--json', '-t', 'cpu', $spool)->json()['samples']['cpu']);
}
