<?php

// A strict stand-in for a back end: serve.php BACKEND ADDRESS DIRECTORY [TLS OPTIONS AS JSON]
// It takes its orders from DIRECTORY/plan, and leaves a file there for each request. Server.php drives it.

declare(strict_types=1);

require_once __DIR__ . '/Tenant.php';
require_once __DIR__ . '/Wire.php';

const API_PATHS = [
    'pyroscope' => '/push.v1.PusherService/Push',
    'datadog' => '/profiling/v1/input',
    'otlp' => '/v1development/profiles',
];

/** Null if the client went away first. */
function read_request($client): ?array
{
    $start = explode(' ', (string) @fgets($client));
    $headers = [];
    while (($line = @fgets($client)) && $line !== "\r\n") {
        [$name, $value] = explode(':', $line, 2) + [1 => ''];
        $headers[strtolower($name)] = trim($value);
    }
    $length = (int) ($headers['content-length'] ?? 0);
    $body = $length ? (string) @stream_get_contents($client, $length) : '';
    if (!$length || strlen($body) < $length) {
        return null;
    }
    [$method, $path] = $start;
    return ['method' => $method, 'path' => $path, 'headers' => $headers, 'body' => $body, 'at' => microtime(true)];
}

function judge(string $backend, array $request, array $plan): array
{
    try {
        if ($request['method'] !== 'POST' || $request['path'] !== ($plan['path'] ?? API_PATHS[$backend])) {
            throw new UnexpectedValueException("no such API: {$request['path']}");
        }
        $decodes = $plan['decode'] ?? true;
        return ['profiles' => $decodes ? Sonde\Tests\Wire::$backend($request['headers'], $request['body']) : []];
    } catch (Throwable $error) {
        return ['profiles' => [], 'violation' => $error->getMessage() . " (line {$error->getLine()})"];
    }
}

function choose_answer(array $request, array $plan, int $number): array
{
    foreach ($plan['require'] ?? [] as $name => $value) {
        if (($request['headers'][$name] ?? null) !== $value) {
            return ['status' => 401, 'body' => json_encode($request['headers'])];
        }
    }
    $answer = $plan['services'][$request['profiles'][0]['labels']['service_name'] ?? '']
        ?? $plan['answers'][$number - $plan['from']] ?? $plan['otherwise'] ?? 200;
    return isset($request['violation']) ? ['status' => 400] : (is_array($answer) ? $answer : ['status' => $answer]);
}

function send_answer($client, array $answer): void
{
    $body = $answer['body'] ?? '';
    $head = ["HTTP/1.1 {$answer['status']} Answer", 'Connection: close', 'Content-Length: ' . strlen($body)];
    @fwrite($client, implode("\r\n", [...$head, ...$answer['headers'] ?? [], '', $body]));
}

[, $backend, $address, $directory] = $argv;
ini_set('memory_limit', '-1');
set_error_handler(fn ($level, $text) => error_reporting() & $level ? throw new ErrorException($text) : false);
$context = stream_context_create(['ssl' => json_decode($argv[4] ?? '[]', true)]);
$listener = stream_socket_server($address, $code, $text, STREAM_SERVER_BIND | STREAM_SERVER_LISTEN, $context);
echo stream_socket_get_name($listener, false), "\n";

$tenant = new Sonde\Tests\Tenant();
$unanswered = $held = [];
for ($number = $segment = $flush = 0;;) {
    $client = @stream_socket_accept($listener, $held ? max(0, $flush - microtime(true)) : 3600);
    if (!$client && $held) {
        array_map(fn ($pair) => send_answer(...$pair), $held);
        $held = [];
        $segment++;
    }
    if (!$client || !($request = read_request($client))) {
        continue;
    }
    $plan = unserialize(file_get_contents("$directory/plan"));
    $request += judge($backend, $request, $plan);
    $answer = choose_answer($request, $plan, $number);
    $request['taken'] = in_array($answer['status'], [200, 202, 'lose'], true);
    if ($request['taken'] && $backend === 'pyroscope' && $request['profiles']) {
        $answer = $tenant->ingest($request['profiles'][0], $plan['series'] ?? 5_000) ?? $answer;
    }
    $request['status'] = $status = $answer['status'];
    $request['segment'] = $segment;
    file_put_contents("$directory/new", serialize($request));
    rename("$directory/new", "$directory/" . $number++);
    if ($status === 'hang') {
        $unanswered[] = $client;
    } elseif (is_int($status) && isset($plan['segments'])) {
        $flush = $held ? $flush : microtime(true) + $plan['segments'];
        $held[] = [$client, $answer];
    } elseif (is_int($status)) {
        send_answer($client, $answer);
    }
    unset($client);
}
