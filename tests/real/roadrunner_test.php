<?php

declare(strict_types=1);

require_once __DIR__ . '/support/app_servers.php';

test('RoadRunner, with a worker that marks its requests', function () {
    check_shop(function ($server) {
        use_packages($server, 'spiral/roadrunner-http');
        start_roadrunner($server, 'roadrunner.php');
    });
});
