<?php

// Only Datadog is sent the time of reading and writing, so the extension's is checked here.

declare(strict_types=1);

use Sonde\Tests\Server;

require_once __DIR__ . '/support/agent.php';
require_once __DIR__ . '/../ext/support/streams.php';

test('reads reach Datadog with their exact calls and bytes, and the time that the workload measures', function () {
    alone();
    $profile = in_scratch('$socket = stream_socket_client($argv[1]); fgets($socket);
        function short($socket) { fwrite($socket, "sleep 2\n"); return waited($socket); }
        function long($socket) { fwrite($socket, "sleep 40\n"); return waited($socket); }
        function waited($socket) { $start = hrtime(true); fgets($socket); return hrtime(true) - $start; }
        for ($i = $times["short"] = $times["long"] = 0; $i < 105; $i++)
            $times[$f = $i % 21 ? "short" : "long"] += $f($socket);
        echo json_encode($times);', arguments: [line_server()], settings: ['dir' => scratch('spool')])->ok();
    ship($server = new Server('datadog'))->ok();
    foreach (['short' => [100, 800], 'long' => [5, 45]] as $function => [$calls, $bytes]) {
        $total = fn (string $type) => folded_total($server->totals("socket-$type"), $function);
        same([$calls, $calls], [$total('read-time-samples'), $total('write-size-samples')], "the calls of $function");
        same([$bytes, $bytes], [$total('read-size'), $total('write-size')], "the bytes of $function");
        within($time = $profile->json()[$function], $total('read-time'), 0.05 * $time, "the time of $function");
    }
});
