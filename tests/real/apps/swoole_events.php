<?php

// Usage: swoole_events.php PORT. One worker, with each way to answer and each kind of client that Swoole replaces.

declare(strict_types=1);

use Swoole\Http\Request;
use Swoole\Http\Response;

$port = (int) $argv[1];
$server = new Swoole\WebSocket\Server('127.0.0.1', $port, SWOOLE_PROCESS);
$server->set(['worker_num' => 1, 'task_worker_num' => 1, 'task_enable_coroutine' => true,
    'hook_flags' => SWOOLE_HOOK_ALL, 'log_level' => SWOOLE_LOG_ERROR]);

function call_clients(int $port): string
{
    $curl = curl_init("http://127.0.0.1:$port/inner");
    curl_setopt($curl, CURLOPT_RETURNTRANSFER, true);
    $multi = curl_multi_init();
    curl_multi_add_handle($multi, $first = curl_copy_handle($curl));
    curl_multi_add_handle($multi, $second = clone $curl);
    while (curl_multi_exec($multi, $active) === CURLM_OK && $active) {
        curl_multi_select($multi);
    }
    array_map(fn ($handle) => curl_multi_remove_handle($multi, $handle), [$first, $second]);
    $socket = stream_socket_client("tcp://127.0.0.1:$port");
    fwrite($socket, "GET /inner HTTP/1.0\r\n\r\n");
    return curl_exec($curl) . file_get_contents("http://127.0.0.1:$port/inner")
        . substr(stream_get_contents($socket), -5) . strlen(file_get_contents(__FILE__));
}

$server->on('request', function (Request $request, Response $response) use ($server, $port): void {
    match ($request->server['request_uri']) {
        '/moved' => $response->redirect('/inner', 301),
        '/file' => $response->sendfile(__FILE__),
        '/parts' => $response->setStatusCode(206) && $response->write('a') && $response->end(),
        '/later' => $response->end('done') && usleep(200000),
        '/marked' => Sonde\begin_request('own name') ?? $response->end('done'),
        '/task' => $response->end($server->taskwait('work')),
        '/clients' => $response->end(call_clients($port)),
        '/child' => Swoole\Coroutine\batch([fn () => usleep(100000), fn () => $response->end('child')]),
        '/handed' => go(fn () => usleep(100000) ?? $response->end('later')) && usleep(1000),
        '/dies' => ini_set('memory_limit', '16M') && str_repeat('x', 20 << 20),
        '/inner' => $response->end('inner'),
    };
});
$server->on('task', fn ($server, $task) => $task->finish('worked'));
$server->on('message', fn ($server, $frame) => $server->push($frame->fd, $frame->data));
$server->start();
