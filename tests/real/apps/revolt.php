<?php

// Usage: revolt.php PORT. A server on an event loop with fibers, which the loop uses again for later callbacks.

declare(strict_types=1);

use Revolt\EventLoop;

require getenv('SHOP_AUTOLOADER');
require __DIR__ . '/shop.php';

Shop::$sleep = function (int $microseconds): void {
    $suspension = EventLoop::getSuspension();
    EventLoop::delay($microseconds / 1e6, fn () => $suspension->resume());
    $suspension->suspend();
};

function serve(string $watcher, mixed $client): void
{
    EventLoop::cancel($watcher);
    if (preg_match('/^(\w+) (\S+)(?:.*traceparent: (\S+))?/s', (string) fread($client, 8192), $head)) {
        Sonde\begin_http_request($head[1], $head[2], $head[3] ?? null);
        [$status, $body] = Shop::answer(strtok($head[2], '?'));
        fwrite($client, "HTTP/1.0 $status\r\n\r\n$body");
        Sonde\set_status($status);
        Sonde\end_request();
    }
    fclose($client);
}

Sonde\end_request();
$listener = stream_socket_server("tcp://127.0.0.1:$argv[1]");
EventLoop::onReadable($listener, function () use ($listener): void {
    EventLoop::onReadable(stream_socket_accept($listener), serve(...));
});
EventLoop::onSignal(SIGTERM, fn () => EventLoop::getDriver()->stop());
EventLoop::run();
