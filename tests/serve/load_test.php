<?php

declare(strict_types=1);

use Sonde\Tests\Recording;
use Sonde\Tests\LiveServer;

require_once __DIR__ . '/support/shop.php';

/** A server whose function names take the expression of costly() minutes. */
function server_of_long_names(array $wrapper = []): LiveServer
{
    $recording = new Recording();
    for ($i = 0; $i < 5000; $i++) {
        $recording->cpu([str_repeat('a', 40) . "_$i"], 1000);
    }
    return new LiveServer(['--no-archive', into_spool($recording)], $wrapper);
}

function costly(LiveServer $server, int $variant): mixed
{
    return $server->send('/api/report' . LiveServer::query(['focus' => '^(a|aa)+$', 'rows' => $variant]));
}

/** Waits for so many costly children, and stops them, since the test needs their time and not their work. */
function held_children(LiveServer $server, int $count): array
{
    eventually(fn () => count($server->children('--focus')) === $count, "$count children run");
    $pids = array_keys($server->children('--focus'));
    exec('kill -s STOP ' . implode(' ', $pids));
    return $pids;
}

test('a costly request holds up no other, shares its child with its equals, and ends with its clients', function () {
    $server = server_of_long_names();
    $clients = [costly($server, 1), costly($server, 1), costly($server, 1)];
    $server->get('/api/report');
    [$child] = held_children($server, 1);
    fclose($clients[0]);
    fclose($clients[1]);
    $server->get('/api/view');
    check(is_alive($child), 'it works for the client that is left');
    fclose($clients[2]);
    eventually(fn () => !file_exists("/proc/$child"), 'the child has gone', 10);
});

test('equal requests each get the whole answer, also over a connection that is kept', function () {
    $server = new LiveServer(['--no-archive', add_shop('1.4', 0, 100)]);
    $answers = array_map(LiveServer::receive(...), array_map(fn () => $server->send('/api/report'), range(1, 20)));
    same([$expected = sonde('report', '--json', scratch('spool'))->stdout], array_unique(array_column($answers, 1)));
    $socket = $server->send('/api/report', ['Connection' => null]);
    fwrite($socket, "GET /api/report HTTP/1.1\r\nHost: localhost\r\n\r\n");
    matches('~^HTTP/1.1 401 ~', substr(LiveServer::receive($socket)[1], strlen($expected)), 'the second answer');
});

test('the queue is bounded, the cheap URLs pass it, and long requests give way', function () {
    $server = server_of_long_names();
    $running = array_map(fn ($variant) => costly($server, $variant), range(1, 4));
    held_children($server, 4);
    $queued = array_map(fn ($rows) => $server->send("/api/report?rows=$rows"), range(1, 32));
    $server->get('/');
    [$status, $body, $headers] = $server->request('/api/report?rows=33');
    same([503, '2'], [$status, $headers['retry-after']]);
    contains('busy', $body);
    $server->refusal(401, '/api/report', ['Authorization' => null]);
    $server->get('/api/outline');
    $server->get('/api/running');

    same(200, LiveServer::receive($queued[0])[0]);
    [$status, $body, $headers] = LiveServer::receive($running[3]);
    same([503, false], [$status, isset($headers['retry-after'])]);
    contains('takes the server too long', $body);
});

test('a child has neither the token nor any descriptor, and its death is an answer', function () {
    $server = server_of_long_names(['sh', '-c', 'exec "$@" 7</dev/zero', 'sh']);
    $client = costly($server, 1);
    eventually(fn () => $server->children('--focus'), 'a child runs');
    [$child] = held_children($server, 1);
    $descriptors = implode(' ', array_map(fn ($link) => @readlink($link), glob("/proc/$child/fd/*")));
    contains('/dev/null', $descriptors);
    array_map(fn ($kind) => lacks($kind, $descriptors), ['socket:', 'anon_inode:', '/dev/zero']);
    lacks($server->token, file_get_contents("/proc/$child/environ") . file_get_contents("/proc/$child/cmdline"));
    exec("kill -s KILL $child");
    same(503, LiveServer::receive($client)[0]);
    $server->get('/api/report');
});

test('the child that counts for metrics gives way to the application', function () {
    $server = new LiveServer(['--no-archive', add_shop('1.4', 0, 5)]);
    $server->get('/metrics');
    $niceness = fn (int $pid) => (int) explode(' ', strrchr(file_get_contents("/proc/$pid/stat"), ')'))[17];
    same(min($niceness($server->process->pid) + 5, 19), $niceness(array_key_first($server->children('metrics'))));
});

test('a signal ends the server with its children, and tells those who wait', function () {
    foreach ([15, 2, 9] as $signal) {
        $server = server_of_long_names();
        $client = costly($server, 1);
        $idle = $server->connect();
        [$child] = held_children($server, 1);
        same($signal === 9 ? 137 : 0, $server->process->stop($signal, 4)->status);
        eventually(fn () => !is_alive($child), 'the child has gone', 4);
        same($signal === 9 ? 0 : 503, LiveServer::receive($client)[0]);
        fclose($idle);
    }
});

test('idle connections give way to new ones, and a trickle is cut off', function () {
    $server = server_of_long_names();
    $served = costly($server, 1);
    [$child] = held_children($server, 1);
    $idle = array_map(fn () => $server->connect(), range(1, 600));
    $server->get('/api/outline');
    stream_set_blocking($idle[0], false);
    check(fread($idle[0], 1) === '' && feof($idle[0]), 'the oldest was closed');

    fwrite($slow = $server->connect(), "GET / HTTP/1.1\r\nHost: localhost\r\nX-Slow: ");
    eventually(fn () => !@fwrite($slow, 'a'), 'the trickle is cut off', 15);
    check(is_alive($child), 'a request with the token may take longer');
    fclose($served);
});
