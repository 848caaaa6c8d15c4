<?php

declare(strict_types=1);

use Sonde\Bench\Setup;
use Sonde\Tests\Site;

require_once __DIR__ . '/measure.php';
require_once __DIR__ . '/../tests/servers/support/servers.php';

const ARTICLE = '/index.php?title=Sample';

/** The mean of the fourth to the ninth page of one php-cgi, by when opcache is warm. */
function instructions_per_page(Setup $setup): float
{
    is_dir(scratch('wiki')) || run([root('scripts/make-wiki'), scratch('wiki')], timeout: 180)->ok();
    $extensions = str_replace('extension=', '', file(scratch('wiki/php.ini'), FILE_IGNORE_NEW_LINES));
    $hz = 100 / Setup::SLOWDOWN;
    $command = $setup->command(fresh_path(), $hz, 'php-cgi', $extensions);
    $environment = $setup->environment($hz) + [
        'MW_CONFIG_FILE' => scratch('wiki/LocalSettings.php'),
        'REDIRECT_STATUS' => '200',
        'REMOTE_ADDR' => '127.0.0.1',
        'REQUEST_METHOD' => 'GET',
        'REQUEST_URI' => ARTICLE,
        'QUERY_STRING' => parse_url(ARTICLE, PHP_URL_QUERY),
        'SCRIPT_NAME' => '/index.php',
        'SCRIPT_FILENAME' => MEDIAWIKI . '/index.php',
        'SERVER_PROTOCOL' => 'HTTP/1.1',
    ];
    // This fills the wiki's own caches.
    contains('Section 12', run([...$command, '-T', '2'], $environment)->ok()->stdout, 'the page');
    callgrind([...$command, '-T', '9'], $environment, $profile = fresh_path(), ['--dump-after=php_request_shutdown']);
    $pages = array_map(
        fn (int $page): int => (int) matches('/^totals: (\d+)/m', file_get_contents("$profile.$page"))[1],
        range(4, 9),
    );
    return array_sum($pages) / count($pages);
}

/** Seconds of CPU that the worker's threads have used. */
function worker_cpu(Site $site): float
{
    $tasks = glob('/proc/' . $site->workers()[0] . '/task/*/schedstat');
    return array_sum(array_map(fn (string $file): int => (int) file_get_contents($file), $tasks)) / 1e9;
}

function private_megabytes(Site $site): float
{
    return matches('/^Anonymous: +(\d+)/m', file_get_contents("/proc/{$site->workers()[0]}/smaps_rollup"))[1] / 1000;
}

/**
 * Loads the sites at the same time, so that they meet the same noise.
 *
 * @param list<Site> $sites
 * @return list<float> CPU time per page.
 */
function load_together(array $sites, int $seconds): array
{
    $before = array_map(worker_cpu(...), $sites);
    $wrk = [program('wrk'), '-t1', '-c1', "-d$seconds"];
    $loads = array_map(fn (Site $site) => start([...$wrk, $site->url(ARTICLE)]), $sites);
    $pages = array_map(fn ($load) => matches('/(\d+) requests in/', $load->wait()->ok()->stdout)[1], $loads);
    return array_map(fn (int $i): float => (worker_cpu($sites[$i]) - $before[$i]) / $pages[$i], array_keys($sites));
}

// Under callgrind there are too few pages for a random share to settle, so both kinds of page are counted and mixed.
test('instructions of a MediaWiki page', function (): void {
    $others = array_diff(chosen('PROFILERS', Setup::profilers('8.2')), ['defaults', 'Excimer']);
    foreach (platforms() as $plain) {
        heading("PHP $plain->version, JIT " . ($plain->jit ? 'on' : 'off'), 'MediaWiki page');
        row('none, millions', round(($base = instructions_per_page($plain)) / 1e6));
        // A busy worker has budget enough to sample its few hooked pages at the least interval.
        $page = fn (string $profiler, int $share): float => instructions_per_page(
            new Setup($profiler, $plain->version, $plain->jit, ['alloc_share' => $share, 'alloc_interval' => '128K']),
        );
        row('defaults, not hooked', overhead($unhooked = $page('defaults', 0), $base));
        row('defaults, hooked', overhead($hooked = $page('defaults', 1), $base));
        row('defaults, 8% hooked', overhead(0.92 * $unhooked + 0.08 * $hooked, $base));
        foreach ($others as $profiler) {
            row($profiler, overhead($page($profiler, 1), $base));
        }
    }
});

test('CPU of a MediaWiki worker, all threads', function (): void {
    heading('Rate', 'CPU per page');
    foreach ([100 => 9, 1000 => 3, 10000 => 3] as $hz => $rounds) {
        // New workers each round: where a process's memory lies can cost more than Sonde does.
        for ($percents = [], $round = 0; $round < $rounds; $round++) {
            $sites = [mediawiki(['hz' => $hz]), mediawiki(null)];
            load_together($sites, 5);
            [$with, $without] = load_together($sites, 5);
            $percents[] = ($with / $without - 1) * 100;
            array_map(fn (Site $site) => $site->stop(), $sites);
        }
        row("$hz Hz", median_with_interval($percents, '%+.1f%%'));
    }
});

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
