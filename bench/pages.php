<?php

// Pages of real applications, under callgrind.

declare(strict_types=1);

use Sonde\Bench\Setup;
use Sonde\Tests\Database;

require_once __DIR__ . '/measure.php';
require_once __DIR__ . '/../tests/clients/support/applications.php';

const ARTICLE = '/index.php?title=Sample';

/**
 * On SQLite unless a database is given.
 *
 * @return array{directory: string, script: string, uri: string, text: string}
 */
function wiki_page(?Database $database = null): array
{
    $directory = scratch($database ? 'wiki-on-mariadb' : 'wiki');
    $command = [root('scripts/make-wiki'), ...$database ? ['--mariadb'] : [], $directory];
    is_dir($directory) || run($command, $database?->env() ?? [], timeout: 180)->ok();
    return ['directory' => $directory, 'script' => MEDIAWIKI . '/index.php', 'uri' => ARTICLE, 'text' => 'Section 12'];
}

/** @return array{directory: string, script: string, uri: string, text: string} */
function wordpress_page(Database $database): array
{
    $directory = make_wordpress($database);
    return ['directory' => $directory, 'script' => "$directory/www/index.php", 'uri' => '/?p=10', 'text' => 'Thanks.'];
}

/**
 * Has one php-cgi serve a page so many times. Only the build with callgrind.c can $warmUp, which comes on top.
 *
 * @param array{directory: string, script: string, uri: string, text: string} $page
 * @return list<string> The paths of the pages' profiles.
 */
function profile_pages(array $page, Setup $setup, int $times, int $warmUp = 0): array
{
    $command = $setup->command(fresh_path(), 'php-cgi', extensions_in($page['directory']));
    $request = [
        'MW_CONFIG_FILE' => "$page[directory]/LocalSettings.php",
        'REDIRECT_STATUS' => '200',
        'REMOTE_ADDR' => '127.0.0.1',
        'REQUEST_METHOD' => 'GET',
        'REQUEST_URI' => $page['uri'],
        'QUERY_STRING' => parse_url($page['uri'], PHP_URL_QUERY),
        'SCRIPT_NAME' => '/index.php',
        'SCRIPT_FILENAME' => $page['script'],
        'SERVER_PROTOCOL' => 'HTTP/1.1',
        'HTTP_HOST' => '127.0.0.1',
    ];
    // This fills the application's own caches.
    contains($page['text'], run([...$command, '-T', '2'], $request)->ok()->stdout, 'the page');
    $options = ['--dump-after=php_request_shutdown'];
    if ($warmUp) {
        $options[] = '--instr-atstart=no';
        $request['WARM_UP_REQUESTS'] = (string) $warmUp;
        array_push($command, '-d', 'auto_prepend_file=' . __DIR__ . '/workloads/flush.php');
    }
    callgrind([...$command, '-T', $warmUp + $times], $request, $profile = fresh_path(), $options);
    return array_map(fn (int $number): string => "$profile.$number", range(1, $times));
}
