<?php

declare(strict_types=1);

use Sonde\Tests\AppServer;

require_once __DIR__ . '/support/app_servers.php';

/** Octane finds a server's program in the application's directory, and would otherwise offer to download it. */
function start_octane(AppServer $server, string $name, array $options = []): void
{
    run(['cp', '-r', root('tests/real/apps/laravel/.'), $server->directory])->ok();
    foreach (['bootstrap/cache', 'storage/logs', 'public', 'vendor/bin'] as $directory) {
        is_dir("$server->directory/$directory") || mkdir("$server->directory/$directory", 0755, true);
    }
    symlink('../laravel/octane/bin/roadrunner-worker', "$server->directory/vendor/bin/roadrunner-worker");
    $server->reload = fn () => $server->run(php_binary(), '-dsonde.dir=', 'artisan', 'octane:reload', "--server=$name");
    $server->start([php_binary(), 'artisan', 'octane:start', "--server=$name", '--host=127.0.0.1',
        "--port=$server->port", '--workers=2', '--max-requests=' . $server::MAX_REQUESTS, ...$options]);
}

test('Octane on Swoole', function () {
    check_shop(function ($server) {
        use_packages($server, 'laravel/framework', 'laravel/octane');
        $server->configurePhp(swoole_extension());
        start_octane($server, 'swoole', ['--task-workers=1']);
    }, routed: true);
});

test('Octane on RoadRunner', function () {
    check_shop(function ($server) {
        use_packages($server, 'laravel/framework', 'laravel/octane', 'spiral/roadrunner-http');
        symlink(roadrunner_program(), "$server->directory/rr");
        $server->configurePhp();
        $port = free_port();
        $server->write('.rr.yaml', "version: '3'\nrpc: {listen: 'tcp://127.0.0.1:$port'}\n");
        start_octane($server, 'roadrunner', ['--rpc-host=127.0.0.1', "--rpc-port=$port"]);
    }, routed: true);
});

test('Octane on FrankenPHP', function () {
    check_shop(function ($server) {
        use_packages($server, 'laravel/framework', 'laravel/octane', 'guzzlehttp/guzzle');
        symlink(frankenphp_program(), "$server->directory/frankenphp");
        // Octane's own Caddyfile listens on every address.
        [$file, $admin] = caddyfile($server, "$server->directory/public/frankenphp-worker.php", isWorker: true);
        start_octane($server, 'frankenphp', ["--caddyfile=$file", "--admin-port=$admin"]);
    }, routed: true);
});
