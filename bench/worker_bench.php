<?php

// What a profiler costs a busy worker. docs/performance.md has the method.

declare(strict_types=1);

use Sonde\Bench\Setup;
use Sonde\Bench\Worker;

require_once __DIR__ . '/pages.php';
require_once __DIR__ . '/Worker.php';

/** Seconds. By then Sonde has learned that the worker is busy. */
const WARM_UP = 9;
/** Seconds, in which every profiler writes or uploads at least once. */
const PERF_RUN = 68;
const ROUND = 12;
const SYMBOLS_SHOWN = 12;

/**
 * Two warm workers: the first with the profiler, the second without.
 *
 * @param array{directory: string, script: string, uri: string, text: string} $page
 * @return list<Worker>
 */
function warm_pair(Setup $setup, array $page, bool $reversed = false): array
{
    // The worker that fills the application's caches grows larger than any later one.
    (new Worker($setup->with('none'), $page))->site->stop();
    $order = fn (array $pair): array => $reversed ? array_reverse($pair) : $pair;
    $workers = array_map(fn (Setup $one): Worker => new Worker($one, $page), $order([$setup, $setup->with('none')]));
    Worker::load($workers, WARM_UP);
    return $order($workers);
}

/**
 * Each part's samples, in percent of those in the code that no profiler runs: PHP, its extensions and their libraries.
 * That takes the machine's speed out.
 *
 * @return array<string, array<string, float>> By part, then by symbol.
 */
function parts_of(string $perf, Worker $worker): array
{
    $report = ['perf', 'report', '-i', $perf, '--stdio', '-q', '-t', '|', '-F', 'sample,pid,dso,sym'];
    $parts = array_fill_keys(['Its threads', 'Its code', 'C library', 'Kernel', 'rest'], []);
    foreach (array_filter(explode("\n", run($report, timeout: 300)->ok()->stdout)) as $line) {
        [$samples, $thread, $object, $symbol] = array_map('trim', explode('|', $line, 4));
        $part = match (true) {
            (int) $thread !== $worker->pid => 'Its threads',
            (bool) preg_match('/sonde|datadog|excimer/', $object) => 'Its code',
            (bool) preg_match('/^(libc\.|ld-|\[vdso)/', $object) => 'C library',
            str_starts_with($symbol, '[k]') => 'Kernel',
            default => 'rest',
        };
        $symbol = str_starts_with(substr($symbol, 4), '0x') ? $object : substr($symbol, 4);
        $parts[$part][$symbol] = ($parts[$part][$symbol] ?? 0) + (int) $samples;
    }
    $rest = array_sum($parts['rest']);
    return array_map(fn (array $part): array => array_map(fn (int $n): float => 100 * $n / $rest, $part), $parts);
}

/** @param array{directory: string, script: string, uri: string, text: string} $page */
function print_parts(Setup $setup, array $page): void
{
    [$worker, $plain] = $workers = warm_pair($setup, $page);
    $perfs = array_map(fn (Worker $one) => $one->startPerf("{$one->site->directory}/perf"), $workers);
    $bytes = $worker->site->spool->bytes();
    Worker::load($workers, PERF_RUN);
    array_map(fn ($perf) => $perf->stop(2), $perfs);
    $memory = $worker->privateMegabytes() - $plain->privateMegabytes();
    $own = ['', ''];
    if ($setup->profiler === 'defaults') {
        $share = $worker->site->spool->report('wall', '--since', PERF_RUN . 's')['overhead']['share'];
        $own = [sprintf('%.2f%%', 100 * $share), round(($worker->site->spool->bytes() - $bytes) / PERF_RUN / 1000, 1)];
    }
    array_map(fn (Worker $one) => $one->site->stop(), $workers);

    [$with, $without] = array_map(fn (Worker $one): array => parts_of("{$one->site->directory}/perf", $one), $workers);
    $whole = array_sum(array_map('array_sum', $without)) / 100;
    $sums = $symbols = [];
    foreach (array_diff(array_keys($with), ['rest']) as $part) {
        $sums[$part] = (array_sum($with[$part]) - array_sum($without[$part])) / $whole;
        foreach ($with[$part] as $symbol => $share) {
            $symbols["$part: $symbol"] = ($share - ($without[$part][$symbol] ?? 0)) / $whole;
        }
    }
    $sums['All'] = array_sum($sums);
    heading(...array_keys($sums), ...['As reported', 'Spool, kB a second', 'Pages a second', 'Private MB']);
    $percents = array_map(fn (float $sum): string => sprintf('%+.2f%%', $sum), array_values($sums));
    row(...$percents, ...$own, ...[round(count($worker->latencies) / PERF_RUN), round($memory, 2)]);
    arsort($symbols);
    foreach (array_slice($symbols, 0, (int) getenv('SYMBOLS') ?: SYMBOLS_SHOWN) as $symbol => $share) {
        printf("%6.3f%% %s\n", $share, $symbol);
    }
}

/**
 * New workers for each round, since where a process's memory lies can cost more than Sonde does.
 *
 * @param array{directory: string, script: string, uri: string, text: string} $page
 */
function print_end_to_end(Setup $setup, array $page, int $rounds): void
{
    $percents = [];
    $latencies = [[], []];
    for ($round = 0; $round < $rounds; $round++) {
        $workers = warm_pair($setup, $page, $round % 2 === 1);
        $before = array_map(fn (Worker $one): float => $one->cpu(), $workers);
        Worker::load($round % 2 ? array_reverse($workers) : $workers, ROUND);
        $each = [];
        foreach ($workers as $index => $worker) {
            $each[] = ($worker->cpu() - $before[$index]) / count($worker->latencies);
            array_push($latencies[$index], ...$worker->latencies);
            $worker->site->stop();
        }
        $percents[] = ($each[0] / $each[1] - 1) * 100;
    }
    $at = function (float $rank) use ($latencies): string {
        $value = fn (array $all): float => sort($all) ? $all[(int) ($rank * count($all))] : 0;
        return vsprintf('%.1f against %.1f', array_map($value, $latencies));
    };
    heading('CPU for a page', 'Median, ms', 'p99, ms', 'Pages');
    row(mean_with_interval($percents), $at(0.5), $at(0.99), count($latencies[0]));
}

$pages = ['MediaWiki' => wiki_page(...), 'WordPress' => fn (): array => wordpress_page(mariadb())];
foreach (platforms() as $plain) {
    // That build of 8.5 has no driver for WordPress's database.
    foreach ($plain->jit ? array_slice($pages, 0, 1) : $pages as $application => $page) {
        $control = $application === 'MediaWiki' && !$plain->jit && chosen('PROFILERS', ['none']) ? [$plain] : [];
        foreach ([...$control, ...contenders($plain)] as $setup) {
            $what = "$application on {$plain->platform()}, $setup->profiler";
            $rounds = in_array($setup->profiler, $plain->peers(), true) ? 4 : 8;
            // MediaWiki finds Excimer and sets its own time limits with it, which costs more than profiling.
            if ($application !== 'MediaWiki' || $setup->profiler !== 'Excimer') {
                test("parts of a busy worker: $what", fn () => print_parts($setup, $page()));
                test("a busy worker, end to end: $what", fn () => print_end_to_end($setup, $page(), $rounds));
            }
        }
    }
}
