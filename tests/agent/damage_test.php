<?php

declare(strict_types=1);

use Sonde\Tests\Server;

require_once __DIR__ . '/support/agent.php';

test('the segments after a damaged first byte are sent, once', function () {
    $server = new Server('otlp');
    $bytes = worker(1)->cpu(['lost'], 5_000)->bytes() . worker(2)->cpu(['md5'], 1_000)->bytes();
    scratch('spool/0/many.sonde', substr_replace($bytes, '!', 0, 1));
    contains("many.sonde' is damaged", ship($server)->ok()->stderr);
    ship($server)->ok();
    same(['md5' => 1_000_000], $server->totals('cpu'));
});
