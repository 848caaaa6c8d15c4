<?php

// Faults planted in real applications, under FPM with opcache. One report must name each, and nothing without them.

declare(strict_types=1);

use Sonde\Tests\Site;
use Sonde\Tests\Spool;

require_once __DIR__ . '/../frameworks/support.php';
require_once __DIR__ . '/support/applications.php';
require_once __DIR__ . '/support/services.php';

// A database that waits for a CPU is slow, and a report would be right to say so.
alone();

/** Of a tall terminal. */
const SCREEN_LINES = 40;

const TITLES = [
    'repeated_operation' => 'Repeated operation',
    'slow_operation' => 'Slow operation',
    'lock' => 'Waiting for a lock',
    'tail' => 'Slow tail',
    'exceptions' => 'Flood of exceptions',
    'memory_limit' => 'Out of memory',
    'leak' => 'Leak',
];

/** The finding that each plugin in plugins/faulty must raise. */
const PLUGIN_FAULTS = [
    'related-posts' => 'repeated_operation',
    'search-stats' => 'slow_operation',
    'currency-rates' => 'slow_operation',
    'weather' => 'slow_operation',
    'mini-cart' => 'lock',
    'licence-check' => 'tail',
    'redirects' => 'exceptions',
    'full-feed' => 'memory_limit',
];

/** The finding that each part of workloads/store must raise, and its file. */
const STORE_FAULTS = [
    'orders' => ['repeated_operation', 'app/Pages.php'],
    'invoices' => ['repeated_operation', 'views/invoices.blade.php'],
    'sales' => ['slow_operation', 'app/Pages.php'],
    'rates' => ['slow_operation', 'app/Pages.php'],
    'weather' => ['slow_operation', 'app/Pages.php'],
    'cart' => ['lock', 'app/Pages.php'],
    'status' => ['tail', 'app/Pages.php'],
    'coupons' => ['exceptions', 'app/Pages.php'],
    'export' => ['memory_limit', 'app/Pages.php'],
    'the worker' => ['leak', 'app/SendReceipt.php'],
];

function pool_with(array $variables): array
{
    $service = web_service();
    $pool = ['pm.max_children' => 4, 'php_admin_value[memory_limit]' => '64M'];
    foreach ($variables + ['RATES_HOST' => $service->first, 'WEATHER_HOST' => $service->second] as $name => $value) {
        $pool["env[$name]"] = $value;
    }
    return $pool;
}

/**
 * Asks for each path so many times, and then for $shared four at a time from one visitor. Returns how many it sent.
 *
 * @param array<string, array{int, int}> $paths How often, and with which status. %d in a path is the visit's number.
 */
function browse(Site $site, array $paths, string $shared): int
{
    foreach ($paths as $path => [$times, $status]) {
        for ($visit = 0; $visit < $times; $visit++) {
            $answer = $site->receive($site->send(sprintf($path, $visit)));
            same($status, $answer[0], "the status of $path ({$site->log()})");
        }
    }
    for ($round = 0; $round < 3; $round++) {
        $sockets = array_map(fn () => $site->send($shared, ['Cookie: PHPSESSID=onevisitor']), range(1, 4));
        same([200, 200, 200, 200], array_column(array_map($site->receive(...), $sockets), 0));
    }
    return array_sum(array_column($paths, 0)) + 12;
}

function record_blog(bool $faulty): Spool
{
    $database = mariadb();
    $plugins = ['shop.php' => file_get_contents(__DIR__ . '/plugins/shop.php')] + endpoint_plugin();
    $directory = make_wordpress($database, $plugins);
    if ($faulty) {
        run(['cp', '-r', ...glob(__DIR__ . '/plugins/faulty/*'), "$directory/www/wp-content/plugins"])->ok();
        $active = serialize(array_map(fn (string $name) => "$name/$name.php", array_keys(PLUGIN_FAULTS)));
        $database->query("UPDATE wp_options SET option_value = '$active' WHERE option_name = 'active_plugins'");
    }
    $site = wordpress($database, pool: pool_with([]));
    $site->spool->await(browse($site, [
        '/?p=1%d' => [6, 200],
        '/?s=text' => [4, 200],
        '/?tag=news' => [4, 200],
        '/' => [4, 200],
        '/?rest_route=/wp/v2/posts&per_page=1' => [60, 200],
        '/?p=404' => [5, 404],
        '/?feed=rss2' => [3, 200],
    ], '/wp-admin/admin-ajax.php?action=shop_pack'));
    $site->stop();
    return $site->spool;
}

/** Recorded once for all the tests. */
function faulty_blog(): Spool
{
    static $spool = null;
    return $spool ??= outlasting_the_test(fn () => record_blog(faulty: true));
}

function record_store(bool $faulty): Spool
{
    is_dir('/usr/share/php/Illuminate') || skip('Laravel is not installed');
    $database = mariadb();
    run(['cp', '-rT', __DIR__ . '/workloads/store', scratch()])->ok();
    installIntegrations();
    run(['install', '-d', '-m', '777', scratch('storage'), scratch('bootstrap/cache')])->ok();
    $database->query(file_get_contents(scratch('schema.sql')));
    $variables = $database->env() + ['FAULTY' => (int) $faulty];
    $ini = [
        'extension' => ['ctype', 'curl', 'mbstring', 'mysqlnd', 'pdo', 'pdo_mysql', 'tokenizer'],
        'error_reporting' => E_ALL & ~E_DEPRECATED,
    ];
    $site = fpm([], $ini, ['www' => pool_with($variables)], scratch('public'));
    $sent = browse($site, [
        '/orders' => [6, 200],
        '/invoices' => [6, 200],
        '/sales' => [4, 200],
        '/rates' => [4, 200],
        '/weather' => [4, 200],
        '/status?visit=%d' => [60, 200],
        '/coupons' => [5, 200],
        '/export' => [3, $faulty ? 500 : 200],
    ], '/cart');
    $worker = [php_binary(), '-n', '-c', "$site->directory/php.ini", '-d', 'memory_limit=256M', scratch('worker.php')];
    run($worker, $variables)->ok();
    $site->spool->await($sent + 300);
    $site->stop();
    return $site->spool;
}

function line_of(string $comment, string $file): int
{
    return 1 + array_key_first(array_filter(file($file), fn (string $line) => str_contains($line, $comment)));
}

/** The report's findings. That the machine was full is no fault of the application's. */
function findings_of(Spool $spool): array
{
    $report = $spool->report();
    same([true, null], [$report['enough_data'], $report['findings_doubt']], 'whether all could be judged');
    return array_values(array_filter($report['findings'], fn (array $finding) => $finding['code'] !== 'overloaded'));
}

/**
 * Checks that the first screen names these faults and no others, and that each one's command shows its line.
 *
 * @param list<array{string, string}> $faults Each has a code, and what follows its title, less the function.
 */
function check_first_screen(Spool $spool, array $faults): void
{
    $report = run([built('sonde'), 'report', $spool->path], ['COLUMNS' => 80])->ok()->stdout;
    $lines = array_slice(explode("\n", preg_split('/^See 1 /m', $report)[0]), 0, SCREEN_LINES);
    same([], array_filter($lines, fn (string $line) => mb_strwidth($line) > 80), 'the list of lines that are too long');
    $heading = '/^.{10}(\d+)\. ([\w ]+?(?: in plugin \S+)?):\s+(?:\S+\s+)??(\S+:\d+)$/m';
    preg_match_all($heading, implode("\n", $lines), $shown, PREG_SET_ORDER);
    same(
        in_order(array_map(fn (array $fault) => TITLES[$fault[0]] . $fault[1], $faults)),
        in_order(array_map(fn (array $finding) => "$finding[2]: $finding[3]", $shown)),
        "the list of findings in\n" . implode("\n", $lines) . "\n"
    );
    same(in_order(array_column($faults, 0)), in_order(array_column(findings_of($spool), 'code')), 'the list of codes');

    foreach ($shown as [, $number, , $place]) {
        $command = matches("/^See $number +((?:.*\\\\\\n)*.*)/m", $report)[1];
        $more = run(['sh', '-c', $command], ['PATH' => built('') . ':' . getenv('PATH'), 'COLUMNS' => 200]);
        contains(basename($place), $more->ok()->stdout, "the output of $command");
    }
}

function in_order(array $list): array
{
    sort($list);
    return $list;
}

test("WordPress: the first screen names each plugin's fault, the plugin and the line", function () {
    $faults = [];
    foreach (PLUGIN_FAULTS as $plugin => $code) {
        $line = line_of('// The fault.', __DIR__ . "/plugins/faulty/$plugin/$plugin.php");
        $faults[] = [$code, " in plugin $plugin: $plugin/$plugin.php:$line"];
    }
    check_first_screen(faulty_blog(), $faults);
});

test('WordPress: owners are ranked by what they cause, and none is a marker', function () {
    $table = sonde('report', '--by', 'owner', faulty_blog()->path)->ok()->stdout;
    preg_match_all('/^ +[\d.]+ \S+ +[\d.]+% .*  (\S.*)$/m', strstr($table, 'By owner'), $rows);
    same([], preg_grep('/^\[/', $rows[1]), 'the list of markers');
    // These sleep for seconds, so that the order does not depend on the machine's speed.
    $sleepers = ['plugin licence-check', 'plugin currency-rates', 'plugin weather', 'plugin search-stats'];
    same($sleepers, array_values(array_intersect($rows[1], $sleepers)), 'their order');
    $last = array_search(end($sleepers), $rows[1], true);
    same([], array_intersect(array_slice($rows[1], 0, $last), ['application', 'PHP', 'theme twentytwentythree']));

    // WordPress is below every frame of the plugins', but must not be charged with what they cause.
    $report = faulty_blog()->report();
    $times = array_column($report['owners'], 'time', 'name');
    within($report['totals']['wall'], array_sum($times), 0.01 * $report['totals']['wall'], 'the sum of the owners');
    check($times['plugin licence-check'] > 0.9 * 4.5e9, 'the plugin has the 4.5 s that it slept');
});

test('WordPress: HTTP is charged to the plugin that asks, through wp_remote_get() or not', function () {
    $splits = array_column(faulty_blog()->report()['owners'], 'split', 'name');
    $http = array_map(fn (array $split) => $split['http'], $splits);
    check($http['plugin currency-rates'] > 0.9 * 2.8e9, 'currency-rates has the 2.8 s that it waited');
    check($http['plugin weather'] > 0.9 * 2e9, 'weather has the 2 s that it waited');
    same(0, $http['WordPress'], "WordPress's time in HTTP");
});

test("WordPress: the call tree has the plugin's function that calls file_get_contents()", function () {
    foreach ([[], ['--slower-than', '400ms'], ['--label', 'endpoint=front page']] as $filter) {
        $report = sonde('report', ...$filter, ...[faulty_blog()->path])->ok()->stdout;
        contains('weather_fetch', matches('/^Call tree.*?\n\n/ms', $report)[0], 'the call tree');
    }
});

test('WordPress: the same site without those plugins has no findings', function () {
    same([], findings_of(record_blog(faulty: false)));
});

test('Laravel: the first screen names each fault and its line', function () {
    $faults = [];
    foreach (STORE_FAULTS as $part => [$code, $file]) {
        $line = line_of("The fault of $part.", __DIR__ . "/workloads/store/$file");
        $faults[] = [$code, ": $file:$line"];
    }
    check_first_screen(record_store(faulty: true), $faults);
});

test('Laravel: the same application, mended, has no findings', function () {
    same([], findings_of(record_store(faulty: false)));
});
