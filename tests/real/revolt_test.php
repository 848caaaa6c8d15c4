<?php

declare(strict_types=1);

require_once __DIR__ . '/support/app_servers.php';

test("Revolt's event loop, where requests overlap in fibers", function () {
    check_shop(function ($server) {
        use_packages($server, 'revolt/event-loop');
        $server->configurePhp();
        $server->start([php_binary(), root('tests/real/apps/revolt.php'), $server->port]);
    });
});
