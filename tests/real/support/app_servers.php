<?php

// Starts each application server, and says what must hold on all of them.

declare(strict_types=1);

use Sonde\Tests\AppServer;

require_once __DIR__ . '/../../ext/support/Spool.php';
require_once __DIR__ . '/../../frameworks/support.php';
require_once __DIR__ . '/AppServer.php';
require_once __DIR__ . '/programs.php';

const SHOP_STATUSES = ['slow' => 200, 'fast' => 200, 'orders' => 200, 'leak' => 200, 'missing' => 404, 'broken' => 503];
const SHOP_TRACE = '0af7651916cd43dd8448eb211c80319c';

function frankenphp_program(): string
{
    $program = real_path('FrankenPHP', 'SONDE_TEST_FRANKENPHP', 'frankenphp');
    real_path("FrankenPHP's php-config", 'SONDE_TEST_FRANKENPHP_CONFIG');
    real_ran('FrankenPHP', matches('/v[\d.]+ PHP [\d.]+/', run([$program, 'version'])->ok()->stdout)[0]);
    return $program;
}

function roadrunner_program(): string
{
    $program = real_path('RoadRunner', 'SONDE_TEST_ROADRUNNER', 'rr');
    real_ran('RoadRunner', matches('/version (\S+)/', run([$program, '--version'])->ok()->stdout)[1]);
    return $program;
}

function swoole_extension(): string
{
    $file = real_path('Swoole', 'SONDE_TEST_SWOOLE');
    real_ran('Swoole', run([php_binary(), '-d', "extension=$file", '-r', 'echo SWOOLE_VERSION;'])->ok()->stdout);
    return $file;
}

/** Gives the server a vendor directory with Sonde's package and those of SONDE_TEST_VENDOR, which must have these. */
function use_packages(AppServer $server, string ...$packages): void
{
    $vendor = real_path('Composer packages', 'SONDE_TEST_VENDOR');
    $versions = (require "$vendor/composer/installed.php")['versions'];
    foreach ($packages as $package) {
        if (!isset($versions[$package])) {
            real_roll($package, 'missing from SONDE_TEST_VENDOR');
            skip("$package is missing");
        }
        real_ran($package, $versions[$package]['pretty_version']);
    }
    $own = is_dir(scratch('vendor')) ? scratch('vendor/autoload.php') : installIntegrations();
    $server->env['SHOP_AUTOLOADER'] = $server->write('vendor/autoload.php', "<?php
        require_once '$vendor/autoload.php';
        require_once '$own';");
    $server->write('vendor/composer/installed.json', file_get_contents(scratch('vendor/composer/installed.json')));
    symlink("$vendor/laravel", "$server->directory/vendor/laravel");
}

/** Everything goes to $script. The port of the admin API is the result's second part. */
function caddyfile(AppServer $server, string $script, bool $isWorker): array
{
    $ini = $server->ini(built('frankenphp/sonde.so'));
    $settings = implode("\n", array_map(fn ($name, $value) => "php_ini $name $value", array_keys($ini), $ini));
    [$admin, $root, $name] = [free_port(), dirname($script), basename($script)];
    $threads = $isWorker ? "num_threads 3\nworker $script 2" : "num_threads 2\nmax_requests " . $server::MAX_REQUESTS;
    return [$server->write('Caddyfile', "{
            admin 127.0.0.1:$admin
            auto_https off
            frankenphp {
                $threads
                $settings
            }
        }
        http://:$server->port {
            bind 127.0.0.1
            root * $root
            php_server {
                try_files $name
            }
        }\n"), $admin];
}

function start_frankenphp(AppServer $server, string $script, bool $isWorker): void
{
    $program = frankenphp_program();
    [$file] = caddyfile($server, root("tests/real/apps/$script"), $isWorker);
    $server->reload = fn () => $server->run($program, 'reload', '--force', '-c', $file);
    $server->start([$program, 'run', '-c', $file]);
}

function start_roadrunner(AppServer $server, string $script): void
{
    $program = roadrunner_program();
    $server->configurePhp();
    $server->write('.rr.yaml', json_encode([
        'version' => '3',
        'rpc' => ['listen' => 'tcp://127.0.0.1:' . free_port()],
        'server' => ['command' => [php_binary(), root("tests/real/apps/$script")]],
        'http' => ['address' => "127.0.0.1:$server->port",
            'pool' => ['num_workers' => 2, 'max_jobs' => $server::MAX_REQUESTS]],
        'logs' => ['level' => 'warn'],
    ], JSON_UNESCAPED_SLASHES));
    $server->reload = fn () => $server->run($program, 'reset');
    $server->start([$program, 'serve']);
}

function start_swoole(AppServer $server, string $script, string ...$arguments): void
{
    $server->configurePhp(swoole_extension());
    $server->reload = fn () => $server->process->signal(SIGUSR1);
    $server->start([php_binary(), root("tests/real/apps/$script"), $server->port, ...$arguments]);
}

/** Keeps the server busy with up to 16 requests at a time, reloads it halfway, and checks every answer. */
function load_shop(AppServer $server, array $expected): void
{
    $pages = ['slow', 'orders', 'slow', 'leak', 'orders', 'leak', 'missing', 'broken', ...array_fill(0, 8, 'fast')];
    $rounds = long_form() ? 1500 : 100;
    for ($round = 1; $round <= $rounds; $round++) {
        $answers = $server->fetch(array_map(fn ($page) => "/$page/$round?token=hunter2", $pages));
        foreach ($pages as $place => $page) {
            // A server may cut a connection when it replaces a worker.
            $answers[$place] === '' || same($expected[$page], $answers[$place], "an answer of /$page");
        }
        if ($round === intdiv($rounds, 2) && $server->reload) {
            ($server->reload)();
        }
    }
}

function check_shop_requests(AppServer $server, array $report, array $names): void
{
    $truth = $server->truth();
    $endpoints = array_column($report['endpoints'], null, 'name');
    check(count($truth['slow']) >= 190, 'nearly all requests were served');
    foreach (SHOP_STATUSES as $page => $status) {
        $endpoint = $endpoints[$names[$page]] ?? fail("no $names[$page] among " . shown(array_keys($endpoints)));
        same([count($truth[$page]), count($truth[$page])], [$endpoint['count'], $endpoint['finished']], "/$page");
        $operations = $server->spool->report('wall', '--label', "endpoint=$names[$page]")['operations'];
        $queries = array_filter($operations, fn ($operation) => str_starts_with($operation['text'], 'WITH'));
        same(
            $page === 'orders' ? [[60 * $endpoint['count'], 60]] : [],
            array_map(fn ($query) => [$query['count'], $query['max_per_request']], array_values($queries)),
            "the queries of /$page, in all and in one request",
        );
        check($endpoint['duration'] >= array_sum($truth[$page]), "/$page lasts as long as its page");
        $requests = $server->spool->requests('--label', "endpoint=$names[$page]");
        same([$status], array_values(array_unique(array_column($requests, 'status'))), "the status of /$page");
    }
    same(array_sum(array_map('count', $truth)), $report['requests']['web'], 'the web requests');
    same([$names['orders']], array_column($server->spool->requests('--request', SHOP_TRACE), 'name'), 'the traced one');
    same(0, array_sum(array_intersect_key($report['counters'], ['dropped.samples' => 0, 'dropped.requests' => 0])));
}

function check_shop_shares(AppServer $server, array $report, array $names): void
{
    $truth = $server->truth();
    $true = [
        'wall' => array_sum($truth['slow']) / array_sum([...$truth['slow'], ...$truth['fast']]),
        // Both run the same loop, the slow one eight times as far.
        'cpu' => 8 * count($truth['slow']) / (8 * count($truth['slow']) + count($truth['fast'])),
    ];
    foreach (['wall', 'cpu'] as $type) {
        $slow = $server->spool->total('Shop::slow', $type, '--label', "endpoint=$names[slow]");
        $fast = $server->spool->total('Shop::fast', $type, '--label', "endpoint=$names[fast]");
        within($true[$type], $share = $slow / ($slow + $fast), 0.05, "the slow route's share of $type time");
        getenv('TEST_FIGURES') && printf("        %s: %.1f%% for %.1f%%\n", $type, 100 * $share, 100 * $true[$type]);
    }
    foreach (['slow', 'fast', 'orders'] as $page) {
        $own = $server->spool->total("Shop::$page", 'wall', '--label', "endpoint=$names[$page]");
        same($server->spool->total("Shop::$page"), $own, "the time of Shop::$page() in its own endpoint");
    }
    $allocated = $server->spool->total('Shop::leak', 'alloc', '--label', "endpoint=$names[leak]");
    within(1, $allocated / (400000 * count($truth['leak'])), 0.5, 'the part of its bytes that /leak has');
    $durations = array_sum(array_column($report['endpoints'], 'duration'));
    within(1, $report['totals']['wall'] / $durations, 0.05, 'all time, in that of all requests');
}

/** The server has been idle for 2 s before its first request, and again after its last. */
function check_shop_idle_time(AppServer $server, array $names): void
{
    foreach ($server->spool->requests() as $request) {
        $limit = in_array($request['name'], $names, true) ? 1.9e6 : 1.5e6;
        check($request['dur'] < $limit, "$request[name] does not include a wait for requests");
    }
}

function check_shop_findings(array $report, array $names, bool $keepsMemory): void
{
    $findings = array_column(array_reverse($report['findings']), null, 'code');
    $repeated = $findings['repeated_operation'] ?? fail('no repeated operation among ' . shown($report['findings']));
    same(['Shop::orders', $names['orders']], [$repeated['function'], $repeated['endpoint']], 'the repeated query');
    contains('runs 60 times', $repeated['text']);
    same($keepsMemory, isset($findings['leak']), 'whether a leak is found');
    if ($keepsMemory) {
        contains('Shop::$seen[]', $findings['leak']['text']);
        same(['Shop::leak', $names['leak']], [$findings['leak']['function'], $findings['leak']['endpoint']]);
    }
}

/** $start gets an AppServer, once without Sonde and once with it. $routed says that a framework names the routes. */
function check_shop(callable $start, bool $routed = false, bool $keepsMemory = true): void
{
    $pages = array_keys(SHOP_STATUSES);
    $names = array_combine($pages, $routed ? $pages : preg_filter('/.+/', 'GET /$0/{id}', $pages));

    $start($plain = new AppServer(false));
    $expected = array_combine($pages, $plain->fetch(preg_filter('/.+/', '/$0/1', $pages)));
    $plain->stop();
    run(['rm', '-r', $plain->directory])->ok();
    same(SHOP_STATUSES, array_map(fn ($answer) => (int) substr($answer, 9, 3), $expected), shown($expected));

    $start($server = new AppServer(true));
    sleep(2);
    $server->fetch(['/orders/1'], 'traceparent: 00-' . SHOP_TRACE . '-b7ad6b7169203331-01');
    load_shop($server, $expected);
    sleep(2);
    $server->stop();

    $report = $server->spool->report();
    check_shop_requests($server, $report, $names);
    check_shop_shares($server, $report, $names);
    check_shop_idle_time($server, $names);
    check_shop_findings($report, $names, $keepsMemory);
    lacks('hunter2', $server->spool->contents(), 'the recordings');
}
