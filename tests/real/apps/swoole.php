<?php

// Usage: swoole.php PORT process|base|plain

declare(strict_types=1);

require __DIR__ . '/shop.php';

[, $port, $mode] = $argv;
$server = new Swoole\Http\Server('127.0.0.1', (int) $port, $mode === 'base' ? SWOOLE_BASE : SWOOLE_PROCESS);
$server->set([
    'worker_num' => 2,
    'dispatch_mode' => 1,
    'max_request' => (int) getenv('SHOP_MAX_REQUESTS'),
    'log_level' => SWOOLE_LOG_WARNING,
    ...$mode === 'plain' ? ['enable_coroutine' => false] : ['hook_flags' => SWOOLE_HOOK_ALL],
]);
$server->on('request', function (Swoole\Http\Request $request, Swoole\Http\Response $response): void {
    [$status, $body] = Shop::answer($request->server['request_uri']);
    $status === 200 || $response->status($status);
    $response->end($body);
});
$server->start();
