<?php

// Usage: php bench/diff_rates.php RECORDINGS [FIRST_SEED]
// Prints how often `sonde diff` raises a false alarm and how often it misses a regression: the tables of docs/diff.md.
// With HISTORY=1 each recording is archived and deleted first.

declare(strict_types=1);

use Sonde\Tests\Traffic;

require __DIR__ . '/../tests/support/Recording.php';
require __DIR__ . '/../tests/support/Traffic.php';

// Making a recording costs far more than comparing two, so each is compared with so many others.
const PARTNERS = 5;

function sonde(string ...$arguments): string
{
    $command = [(getenv('BUILD') ?: 'build') . '/sonde', ...$arguments];
    $process = proc_open($command, [1 => ['pipe', 'w'], 2 => ['pipe', 'w']], $pipes);
    [$output, $errors] = [stream_get_contents($pipes[1]), stream_get_contents($pipes[2])];
    if (!in_array(proc_close($process), [0, 3], true)) {
        throw new RuntimeException(implode(' ', $command) . " failed: $errors");
    }
    return $output;
}

/** Records with `$record($path, $seed)`, and returns a directory for each. */
function recordings(int $count, callable $record): array
{
    global $directory, $seed;
    for ($paths = []; $count--; $seed++) {
        mkdir($paths[] = $spool = "$directory/$seed");
        $record("$spool/recording.sonde", $seed);
        if (getenv('HISTORY')) {
            sonde('archive', '--once', $spool);
            unlink("$spool/recording.sonde");
        }
    }
    return $paths;
}

/** The share of pairs for which each question is true. A question gets the comparison as JSON. */
function rates(array $befores, array $afters, array $options, callable ...$questions): array
{
    $counts = array_fill(0, count($questions), 0);
    foreach ($befores as $index => $before) {
        for ($step = 1; $step <= PARTNERS; $step++) {
            $after = $afters[($index + $step) % count($afters)];
            $diff = json_decode(sonde('diff', '--json', ...[...$options, $before, $after]), true);
            foreach ($questions as $which => $question) {
                $counts[$which] += (int) $question($diff);
            }
        }
    }
    return array_map(fn ($count) => $count / (count($befores) * PARTNERS), $counts);
}

function row(string $title, array $rates): void
{
    $cells = array_map(fn (?float $rate) => $rate === null ? '' : sprintf('%.1f%%', 100 * $rate), $rates);
    echo "| $title | ", implode(' | ', $cells), " |\n";
}

function false_alarms(array $befores, array $afters): array
{
    $fails = fn (array $diff) => $diff['gate']['result'] === 'failed';
    $anyReal = fn (array $diff) => preg_match('/"verdict":"(more|less)"/', json_encode($diff));
    $rates = [];
    foreach (['wall', 'operations'] as $type) {
        $options = ['-t', $type, '--fail-above=0'];
        array_push($rates, ...rates($befores, $afters, $options, $fails, $anyReal));
        array_push($rates, ...rates($befores, $afters, [...$options, '--each'], $fails));
    }
    return $rates;
}

/** A regression is missed unless the gate fails and the cause is right. */
function misses(array $befores, array $afters, string $function, string $statement, string ...$options): float
{
    $missed = function (array $diff) use ($function, $statement): bool {
        $cause = ($diff['endpoints'][0] ?? $diff)['cause'];
        $named = ($cause['function']['name'] ?? '') === $function || ($cause['operation']['text'] ?? 0) === $statement;
        return $diff['gate']['result'] !== 'failed' || !$named;
    };
    return rates($befores, $afters, ['--fail-above=5', ...$options], $missed)[0];
}

$count = max((int) ($argv[1] ?? 100), 4 * PARTNERS);
$seed = (int) ($argv[2] ?? 1000);
$directory = sys_get_temp_dir() . '/sonde-diff-rates-' . getmypid();
mkdir($directory);
$simulate = fn (int $count, mixed ...$shop) => recordings($count, (new Traffic(...$shop))->save(...));
$run = fn (int $count, string $loops) => recordings($count, fn (string $path, int $seed) =>
    sonde('run', '-o', $path, PHP_BINARY, __DIR__ . '/workloads/jobs.php', (string) $seed, $loops));

try {
    // Regressions, large recordings and real runs get fewer.
    $fewer = max(intdiv($count, 5), 2 * PARTNERS + 1);
    $rough = ['stalls' => 0.03, 'incident' => 0.05, 'shift' => 3];
    $servers = [
        '300 requests, calm' => [$count, ['requests' => 300]],
        '300, rough' => [$count, ['requests' => 300, ...$rough]],
        '30, rough' => [$count, ['requests' => 30, ...$rough]],
        '3,000, rough' => [$fewer, ['requests' => 3000, ...$rough]],
    ];
    echo "| False alarms | Gate | Any row | `--each` | Counts: gate | Any row | `--each` |\n";
    echo "|---|---|---|---|---|---|---|\n";
    $same = [];
    foreach ($servers as $title => [$many, $shop]) {
        $same[$title] = $simulate($many, ...$shop);
        row($title, false_alarms($same[$title], $same[$title]));
    }
    row('30 against 300, rough', false_alarms($same['30, rough'], $same['300, rough']));
    $real = $run(2 * $fewer, '1');
    row('Real runs', false_alarms($real, $real));

    echo "\n| Misses | A slower function | A tripled N+1 | The same, by counts | In one endpoint, by counts |\n";
    echo "|---|---|---|---|---|\n";
    $nPlusOne = ['Prices::load', Traffic::N_PLUS_ONE];
    foreach ($servers as $title => [$many, $shop]) {
        $befores = array_slice($same[$title], 0, $fewer);
        $changed = fn (mixed ...$change) => $simulate(max(intdiv($many, 5), PARTNERS), ...$shop, ...$change);
        $tripled = $changed(loops: 3);
        row($title, [
            misses($befores, $changed(slower: 0.2), 'Tax::apply', ''),
            misses($befores, $tripled, ...$nPlusOne),
            misses($befores, $tripled, ...[...$nPlusOne, '-t', 'operations']),
            misses($befores, $changed(loops: 3, only: '/cart'), ...[...$nPlusOne, '-t', 'operations', '--each']),
        ]);
    }
    $tripled = $run(2 * PARTNERS, '3');
    $nPlusOne = ['load_prices', 'SELECT sum(price) FROM prices WHERE product = ?'];
    row('Real runs', [null, ...array_map(
        fn (array $options) => misses($real, $tripled, ...$nPlusOne, ...$options),
        [[], ['-t', 'operations'], ['-t', 'operations', '--each']],
    )]);
} finally {
    exec('rm -rf ' . escapeshellarg($directory));
}
