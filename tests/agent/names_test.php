<?php

declare(strict_types=1);

use Sonde\Tests\Server;

require_once __DIR__ . '/support/agent.php';

test('back ends get the names of hooks and templates only with --details', function () {
    spool(worker(1)->cpu([
        ['name' => 'do_action', 'file' => '/app/plugin.php', 'line' => 5, 'argument' => 'init'],
        ['class' => '__TwigTemplate_1', 'name' => 'doDisplay', 'file' => '/app/1.php', 'template' => 'a.twig'],
    ], 1_000));
    $expected = ['do_action;__TwigTemplate_1::doDisplay' => [], 'do_action(init);a.twig' => ['--details']];
    foreach (['pyroscope', 'otlp', 'datadog'] as $backend) {
        foreach ($expected as $stack => $options) {
            ship($server = new Server($backend), $options)->ok();
            same([$stack => 1_000_000], $server->totals('cpu'), $backend);
        }
    }
});
