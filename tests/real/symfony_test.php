<?php

declare(strict_types=1);

require_once __DIR__ . '/support/app_servers.php';

test("Symfony under RoadRunner's runtime", function () {
    check_shop(function ($server) {
        use_packages($server, 'symfony/framework-bundle', 'runtime/roadrunner-symfony-nyholm');
        $server->env['APP_RUNTIME'] = 'Runtime\RoadRunnerSymfonyNyholm\Runtime';
        start_roadrunner($server, 'symfony.php');
    }, routed: true);
});

test("Symfony under FrankenPHP's runtime", function () {
    check_shop(function ($server) {
        use_packages($server, 'symfony/framework-bundle', 'runtime/frankenphp-symfony');
        $server->env['APP_RUNTIME'] = 'Runtime\FrankenPhpSymfony\Runtime';
        start_frankenphp($server, 'symfony.php', isWorker: true);
    }, routed: true);
});

test("Symfony under Swoole's runtime", function () {
    check_shop(function ($server) {
        use_packages($server, 'symfony/framework-bundle', 'runtime/swoole');
        $server->env += ['APP_RUNTIME' => 'Runtime\Swoole\Runtime', 'SWOOLE_PORT' => $server->port];
        start_swoole($server, 'symfony.php');
    }, routed: true);
});
