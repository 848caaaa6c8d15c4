<?php

declare(strict_types=1);

require_once __DIR__ . '/support/app_servers.php';

test('FrankenPHP in classic mode', function () {
    check_shop(fn ($server) => start_frankenphp($server, 'frankenphp.php', isWorker: false), keepsMemory: false);
});

test('FrankenPHP in worker mode, with the extension alone', function () {
    check_shop(fn ($server) => start_frankenphp($server, 'frankenphp.php', isWorker: true));
});
