<?php

declare(strict_types=1);

use Sonde\Bench\Setup;
use Sonde\Tests\Site;

require_once __DIR__ . '/pages.php';

const BUSY_SHARE = 0.08;
const PAGES_A_TURN = 5;

/** The mean of the fourth to the ninth page of one php-cgi, by when opcache is warm. */
function instructions_per_page(Setup $setup): float
{
    $pages = array_map(total_of(...), array_slice(profile_pages(wiki_page(), $setup, 100 / Setup::SLOWDOWN, 9), 3));
    return array_sum($pages) / count($pages);
}

/** @return array<string, float> The seconds of CPU that the worker's threads have used, by their names. */
function thread_cpu(Site $site): array
{
    $seconds = [];
    foreach (glob('/proc/' . $site->workers()[0] . '/task/*') as $task) {
        $name = trim(file_get_contents("$task/comm"));
        $seconds[str_starts_with($name, 'sonde') ? $name : 'php'] = (int) file_get_contents("$task/schedstat") / 1e9;
    }
    return $seconds;
}

function worker_cpu(Site $site): float
{
    return array_sum(thread_cpu($site));
}

function private_megabytes(Site $site): float
{
    return matches('/^Anonymous: +(\d+)/m', file_get_contents("/proc/{$site->workers()[0]}/smaps_rollup"))[1] / 1000;
}

/**
 * Asks each site for a few pages in turn, so that both meet the same noise and neither competes with the other.
 *
 * @param list<Site> $sites
 * @return list<float> The CPU time that each used.
 */
function load_in_turn(array $sites, int $turns): array
{
    $before = array_map(worker_cpu(...), $sites);
    for ($turn = 0; $turn < $turns; $turn++) {
        foreach ($sites as $site) {
            array_map($site->get(...), array_fill(0, PAGES_A_TURN, ARTICLE));
        }
    }
    return array_map(fn (Site $site, float $cpu): float => worker_cpu($site) - $cpu, $sites, $before);
}

// Under callgrind there are too few pages for a random share to settle, so both kinds of page are counted and mixed.
// Operations need a slower clock, so operations_bench.php counts them.
test('instructions of a MediaWiki page', function (): void {
    $others = array_diff(chosen('PROFILERS', Setup::profilers('8.2')), ['defaults', 'operations', 'Excimer']);
    foreach (platforms() as $plain) {
        heading("PHP $plain->version, JIT " . ($plain->jit ? 'on' : 'off'), 'MediaWiki page');
        row('none, millions', round(($base = instructions_per_page($plain)) / 1e6));
        // A busy worker has budget enough to sample its few hooked pages at the least interval.
        $page = fn (string $profiler, int $share): float => instructions_per_page(
            new Setup($profiler, $plain->version, $plain->jit, [
                'alloc_share' => $share,
                'alloc_interval' => '128K',
                'probes' => str_replace(',operations', '', Setup::PROBES[$profiler] ?? ''),
            ]),
        );
        row('defaults, not hooked', overhead($unhooked = $page('defaults', 0), $base));
        row('defaults, hooked', overhead($hooked = $page('defaults', 1), $base));
        row('defaults, 8% hooked', overhead((1 - BUSY_SHARE) * $unhooked + BUSY_SHARE * $hooked, $base));
        foreach ($others as $profiler) {
            row($profiler, overhead($page($profiler, 1), $base));
        }
    }
});

test('CPU of a MediaWiki worker, all threads', function (): void {
    heading('Rate', 'CPU per page');
    // Taking turns, a worker is only half busy, so it is told the share that an always busy one chooses.
    $at = fn (int $hz): array => ['hz' => $hz, 'alloc_share' => BUSY_SHARE];
    $runs = ['no Sonde in either' => [null, 15], '100 Hz' => [$at(100), 41], '1,000 Hz' => [$at(1000), 9]];
    foreach ($runs + ['10,000 Hz' => [$at(10000), 9]] as $name => [$settings, $rounds]) {
        // New workers each round: where a process's memory lies can cost more than Sonde does.
        for ($percents = [], $round = 0; $round < $rounds; $round++) {
            $order = fn (array $pair): array => $round % 2 ? array_reverse($pair) : $pair;
            $sites = array_map(mediawiki(...), $order([$settings, null]));
            load_in_turn($sites, 2);
            [$with, $without] = $order(load_in_turn($sites, 10));
            $percents[] = ($with / $without - 1) * 100;
            array_map(fn (Site $site) => $site->stop(), $sites);
        }
        row($name, median_with_interval($percents, '%+.1f%%'));
    }
});

// Shares of one process at one time are far less noisy than a comparison of two.
$sites = [
    'MediaWiki' => fn (array $settings): array => [mediawiki($settings), ARTICLE],
    'WordPress' => fn (array $settings): array => [wordpress(mariadb(), settings: $settings), '/?p=10'],
];
foreach ($sites as $application => $start) {
    foreach (['auto', 100] as $hz) {
        test("parts of the cost in a busy $application worker, at hz=$hz", function () use ($start, $hz): void {
            [$site, $path] = $start(['hz' => $hz]);
            $site->load($path, 20);
            [$before, $bytes] = [thread_cpu($site), $site->spool->bytes()];
            $pages = $site->load($path, $seconds = 45);
            [$after, $bytes] = [thread_cpu($site), $site->spool->bytes() - $bytes];
            $own = $site->spool->report('wall', '--since', "{$seconds}s")['overhead'];
            $site->stop();
            $used = fn (string $thread): float => $after[$thread] - $before[$thread];
            $shares = [$used('sonde-sampler') / $used('php'), $used('sonde-writer') / $used('php')];
            $shares = [...$shares, $own['signal'] / $own['base'], $own['hooks'] / $own['base'], $own['share']];
            heading('Sampler', 'Writer', 'Signal', 'Hooks', 'All, as reported', 'Pages a second', 'Spool, kB a second');
            $percents = array_map(fn (float $share): string => sprintf('%.2f%%', 100 * $share), $shares);
            row(...$percents, ...[round($pages / $seconds), round($bytes / $seconds / 1000, 1)]);
        });
    }
}

test('memory and spool of a MediaWiki worker over ten minutes', function (): void {
    $plain = mediawiki(null);
    $plain->load(ARTICLE, 10, 1);
    $base = private_megabytes($plain);
    $plain->stop();

    $site = mediawiki();
    heading('Minute', 'Private memory added, MB');
    for ($minute = 2; $minute <= 10; $minute += 2) {
        $site->load(ARTICLE, 120, 1);
        row($minute, sprintf('%.2f', private_megabytes($site) - $base));
    }
    $site->stop();
    ['samples' => $samples] = $site->spool->report();
    $requests = $site->spool->requests('--since', '1m');
    heading('Spool, bytes', 'Time samples', 'Other samples', 'Bytes a sample', 'Pages hooked in the last minute');
    row(
        $bytes = $site->spool->bytes(),
        $samples['wall'],
        $other = $samples['alloc'] + $samples['exceptions'],
        round($bytes / ($samples['wall'] + $other), 1),
        sprintf('%.1f%%', 100 * count(array_filter(array_column($requests, 'hooked'))) / count($requests)),
    );
});
