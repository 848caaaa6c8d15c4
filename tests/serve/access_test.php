<?php

declare(strict_types=1);

use Sonde\Tests\LiveServer;

require_once __DIR__ . '/support/shop.php';

const PATHS = ['/api/report', '/api/diff', '/api/view', '/api/outline', '/api/running', '/api/deploy', '/metrics',
    '/nothing'];

test('every URL needs the token, and only the link takes it from the address', function () {
    $server = new LiveServer(['--no-archive', add_shop('1.4', 0, 5)]);
    matches('/^[0-9a-f]{48}$/', $token = $server->token);
    check($token !== (new LiveServer(['--no-archive', 'spool']))->token, 'each start has its own token');
    $wrong = [null, 'Bearer', 'Bearer ' . substr($token, 0, -1), "Bearer {$token}0", "Basic $token", $token];
    foreach (PATHS as $path) {
        foreach ($wrong as $header) {
            contains('token', $server->refusal(401, $path, ['Authorization' => $header]));
        }
        $server->refusal(401, "$path?token=$token", ['Authorization' => null, 'Cookie' => "token=$token"]);
    }
    same(200, $server->request('/api/outline', ['Authorization' => "bearer  $token"])[0]);
    foreach (['/' => 401, '/?token=guess' => 401, '/?token' => 401, "/?token=$token" => 200] as $target => $status) {
        [$actual, $page, $headers] = $server->request($target, ['Authorization' => null]);
        same([$status, false], [$actual, isset($headers['set-cookie'])], $target);
        contains('id="payload">{"mode":"live"}</script>', $page);
        lacks($token, $page);
    }
    same('', $server->process->stop()->ok()->stderr);
});

test('every answer forbids storing and framing, and the policy lets only the viewer run', function () {
    $server = new LiveServer(['--no-archive', add_shop('1.4', 0, 5)]);
    foreach (['/api/outline', '/api/view?format=html', '/nothing', '/'] as $target) {
        [, $body, $headers] = $server->request($target);
        $expected = ['x-content-type-options' => 'nosniff', 'referrer-policy' => 'no-referrer',
            'cache-control' => 'no-store'];
        same($expected, array_intersect_key($headers, $expected), $target);
        matches("/^default-src 'none';.* frame-ancestors 'none'/", $headers['content-security-policy']);
        [, $none, $ofHead] = $server->request($target, method: 'HEAD');
        same(['', $headers['content-type']], [$none, $ofHead['content-type']]);
    }
    [, $nonce] = matches("/script-src 'nonce-(\w+)';.* connect-src 'self'/", $headers['content-security-policy']);
    contains("<script nonce=\"$nonce\">", $body);
    lacks($nonce, $ofHead['content-security-policy']);
});

test('it answers only to its own names', function () {
    $server = new LiveServer(['--no-archive', '--host=Sonde.example.com', '--host=proxy:8443', add_shop('1.4', 0, 5)]);
    foreach (['localhost', 'LOCALHOST:9000', '127.0.0.1', '[::1]:80', 'sonde.example.com.:443', 'proxy'] as $host) {
        same(200, $server->request('/', ['Host' => $host])[0], $host);
    }
    $others = ['example.com', 'localhost.example.com', '127.0.0.1.example.com', '127.example.com', '192.0.2.1',
        'localhost:80@example.com', '[::1].example.com', "\xFF\x1B", '', null];
    foreach ($others as $host) {
        contains('--host NAME', $server->refusal(403, "/?token=$server->token", ['Host' => $host]));
    }
});

test('it is read-only, serves no file, and refuses what is too large', function () {
    $server = new LiveServer(['--no-archive', add_shop('1.4', 0, 5)]);
    foreach (['POST', 'PUT', 'DELETE', 'OPTIONS'] as $method) {
        $server->refusal(405, '/api/report', method: $method);
    }
    $file = glob(scratch('spool/*'))[0];
    foreach ([$file, '/spool/' . basename($file), "/api/../..$file", '/api/', '/api/report/'] as $path) {
        $server->refusal(404, $path);
    }
    // No body follows, so these would wait if the server did.
    contains('body', $server->refusal(400, '/api/report', ['Content-Length' => 1 << 30]));
    contains('body', $server->refusal(400, '/api/report', ['Transfer-Encoding' => 'chunked']));
    $server->refusal(414, '/api/report?focus=' . str_repeat('a', 9000));
    same(414, $server->request('/' . str_repeat('a', 40_000))[0]);
    same(431, $server->request('/', ['X-Padding' => str_repeat('a', 40_000)])[0]);
    $server->get('/api/outline');
});

test('a token file is read as people save it, or else made', function () {
    mkdir(scratch('spool'));
    $token = 'c2VjcmV0+/&#%=';
    foreach (["$token", "$token\n", "\xEF\xBB\xBF$token\r\n", "\n  $token \t\n\n"] as $content) {
        chmod(scratch('token', $content), 0600);
        $server = new LiveServer(['--no-archive', '--token-file', 'token', 'spool']);
        same([$token, ''], [$server->token, $server->process->stderr()]);
        same(200, $server->request(strstr($server->link, '/?'), ['Authorization' => null])[0]);
        $server->get('/');
    }
    chmod(scratch('token'), 0644);
    $server = new LiveServer(['--no-archive', '--token-file', 'token', 'spool']);
    contains('every user can read', $server->process->stderr());
    chmod(scratch('token'), 0602);
    symlink('token', scratch('link'));
    $isForeign = @chown(scratch('token'), 12345) && is_readable(scratch('token'));
    $said = (new LiveServer(['--no-archive', '--token-file', 'link', 'spool']))->process->stderr();
    contains('every user can change', $said);
    same($isForeign, str_contains($said, 'belongs to user 12345'));
    unlink(scratch('token'));
    contains('cannot create', sonde('serve', '--listen', ':0', '--token-file', 'link', 'spool')->exits(1)->stderr);
    check(!file_exists(scratch('token')), 'nothing is made where a link leads');

    $faults = ["\n" => 'it is empty', 'hunter2' => 'at least 8', "hunter2 and\nmore" => 'one word',
        "\xFF\xFEh\0u\0" => 'not UTF-8'];
    foreach ($faults as $content => $fault) {
        $result = sonde('serve', '--listen', '127.0.0.1:0', '--token-file', scratch('token', $content), 'spool');
        contains($fault, $result->exits(1)->stderr);
        lacks('hunter2', $result->stderr . $result->stdout);
    }
    contains('cannot create', sonde('serve', '--listen', ':0', '--token-file', 'no/token', 'spool')->exits(1)->stderr);

    $made = (new LiveServer(['--no-archive', '--token-file', 'new', 'spool']))->token;
    same([0600, "$made\n"], [fileperms(scratch('new')) & 0777, file_get_contents(scratch('new'))]);
    same($made, (new LiveServer(['--no-archive', '--token-file', 'new', 'spool']))->token);
});

test('--listen takes addresses as people write them, and a port is free again at once', function () {
    mkdir(scratch('spool'));
    $port = free_port();
    $forms = ["$port", ":$port", "localhost:$port", "127.0.0.2:$port"];
    foreach (@stream_socket_server('tcp://[::1]:0') ? [...$forms, "[::1]:$port"] : $forms as $listen) {
        $server = new LiveServer(['--no-archive', '--listen', $listen, 'spool']);
        matches("/^(127\.0\.0\.[12]|\[::1]):$port$/", $server->address);
        $server->get('/');
        contains('another port', sonde('serve', '--listen', $listen, 'spool')->exits(1)->stderr);
        same('', $server->process->stop()->ok()->stderr);
    }
    foreach (['127.0.0.1:http', '127.0.0.1:65536', '127.0.0.1:', 'http://127.0.0.1:80', ''] as $listen) {
        contains('--listen takes', sonde('serve', '--listen', $listen, 'spool')->exits(2)->stderr);
    }
});
