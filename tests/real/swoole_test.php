<?php

declare(strict_types=1);

require_once __DIR__ . '/../ext/support/accuracy.php';
require_once __DIR__ . '/support/app_servers.php';

/** The extensions that a build of Swoole may refer to. */
const SWOOLE_NEEDS = ['pdo', 'curl', 'sockets'];

function swoole_profile(string $code, array $settings = []): Sonde\Tests\Profile
{
    return profile(php_script($code), [], $settings, null, ['extension ' => swoole_extension()], SWOOLE_NEEDS);
}

test('Swoole with coroutines and forked workers, with the extension alone', function () {
    check_shop(fn ($server) => start_swoole($server, 'swoole.php', 'process'));
});

test('Swoole in base mode', function () {
    check_shop(fn ($server) => start_swoole($server, 'swoole.php', 'base'));
});

test('Swoole without coroutines', function () {
    check_shop(fn ($server) => start_swoole($server, 'swoole.php', 'plain'));
});

test("each way to answer gives its status, and the server's other callbacks are jobs", function () {
    start_swoole($server = new Sonde\Tests\AppServer(true), 'swoole_events.php');
    $server->fetch(['/moved', '/file', '/parts', '/later', '/marked', '/child', '/handed']);
    contains('worked', $server->fetch(['/task'])[0]);
    run([php_binary(), '-d', 'extension=' . swoole_extension(), '-r', "Co\\run(function () {
        \$client = new Co\\Http\\Client('127.0.0.1', $server->port);
        \$client->upgrade('/') && \$client->push('hello') && \$client->recv() || exit(1);
    });"])->ok();
    $server->spool->await(11);
    $server->stop();

    $slowest = array_column($server->spool->report('wall', '-n', '20')['slowest'], null, 'endpoint');
    $expected = ['GET /child' => 200, 'GET /file' => 200, 'GET /handed' => 200, 'GET /later' => 200,
        'GET /moved' => 301, 'GET /parts' => 206, 'GET /task' => 200, 'on message' => null, 'on task' => null,
        'own name' => 200];
    ksort($slowest);
    same($expected, array_map(fn ($request) => $request['status'] ?: null, $slowest));
    $later = $slowest['GET /later'];
    check($later['duration'] - $later['response_duration'] > 0.19e9, 'work after the response is not waited for');
    check($server->spool->total('usleep', 'wall', '--label', 'endpoint=GET /child') > 0.09e9, "a child's wait counts");
});

test('calls through the clients that Swoole replaces are operations', function () {
    start_swoole($server = new Sonde\Tests\AppServer(true), 'swoole_events.php');
    contains('innerinnerinner', $server->fetch(['/clients'])[0]);
    $server->stop();
    $operations = $server->spool->report('wall', '--label', 'endpoint=GET /clients')['operations'];
    $counts = array_column($operations, 'count', 'text');
    ksort($counts);
    $peer = "127.0.0.1:$server->port";
    same(["GET $peer/inner" => 4, "connect $peer" => 1, "exchange $peer" => 1], $counts);
    same(0, array_sum(array_column($operations, 'errors')), 'the failures');
});

test('a request that dies has its name, and has failed', function () {
    start_swoole($server = new Sonde\Tests\AppServer(true), 'swoole_events.php');
    fwrite($socket = stream_socket_client("tcp://127.0.0.1:$server->port"), "GET /dies HTTP/1.0\r\n\r\n");
    same(500, array_column($server->spool->await(2), 'status', 'name')['GET /dies']);
});

test('without coroutines, a request that gets no answer ends with its callback, however they are off', function () {
    $port = free_port();
    $profile = swoole_profile("swoole_async_set(['enable_coroutine' => false]);
        \$server = new Swoole\\Http\\Server('127.0.0.1', $port, SWOOLE_BASE);
        \$server->set(['log_level' => SWOOLE_LOG_ERROR]);
        \$server->on('request', fn (\$request, \$response) => \$request->get || \$response->end('answer'));
        \$server->start();");
    wait_for_port($port);
    foreach (['GET /first HTTP/1.0', 'GET /second HTTP/1.0', 'GET /silent?a=1 HTTP/1.0'] as $line) {
        fwrite($socket = stream_socket_client("tcp://127.0.0.1:$port"), "$line\r\n\r\n");
        stream_get_contents($socket);
    }
    // It is the first answer that shows that they are off.
    $requests = (new Sonde\Tests\Spool($profile->spool))->await(3);
    same(['GET /second', 'on request'], array_slice(array_column($requests, 'name'), 1));
});

test('labels outlast a coroutine that runs a built-in, and a fiber inside a coroutine', function () {
    $stacks = swoole_profile('function outside() { usleep(100000); } function inside() { usleep(100000); }
        Sonde\set_label("in", "main");
        go("usleep", 1);
        go(function () { Sonde\set_label("in", "coroutine"); (new Fiber(fn () => 1))->start(); inside(); });
        outside();
        Swoole\Event::wait();')->ok()->stacks(...);
    foreach (['main' => 'outside', 'coroutine' => 'inside'] as $label => $function) {
        check(folded_total($stacks('wall', '--label', "in=$label"), $function) > 0.05e9, "$function() has its label");
    }
});

test('no sample switches coroutines, at any rate', function () {
    $profile = swoole_profile('Co\run(function () {
        go(function () use (&$other) { for ($end = hrtime(true) + 3e8; hrtime(true) < $end;); echo $other ?? 0; });
        $other = 1;
    });', ['hz' => 5000]);
    same(0, $profile->json(), 'whether the other coroutine ran meanwhile');
    same('signal', $profile->report()['meta']['trigger']);
});

foreach (['announced' => [], 'unannounced' => ['swoole.enable_fiber_mock' => 0]] as $how => $ini) {
    foreach (['off', 'tracing'] as $jit) {
        test("the walker can be stopped anywhere in $how switches, with JIT $jit", function () use ($ini, $jit) {
            $ini += ['extension ' => swoole_extension()];
            $script = root('tests/real/apps/coroutines.php');
            $expected = run([...php_command([], $jit, $ini, SWOOLE_NEEDS), $script, 0])->json();
            $profile = profile($script, [5], TRIGGERS['signal'], $jit, $ini, SWOOLE_NEEDS, 'stress');
            same($expected, $profile->json(), "the program's result");

            $report = $profile->report('cpu');
            figure('%d samples, %d doubts', $report['samples']['cpu'], $report['counters']['doubts'] ?? 0);
            check($report['samples']['cpu'] > 10000, 'the walker was fired often');
            $real = '~^(\[[a-z]+\]|\{closure:\w+\.php:\d+\}|[/@].*\.php|descend|numbers|round_of|'
                . 'swoole_\w+|(Swoole|Sonde)\\\\[\w\\\\:]+)$~D';
            $others = preg_grep($real, array_column($report['functions'], 'name'), PREG_GREP_INVERT);
            same([], array_values(array_filter($others, fn ($name) => !function_exists($name))), 'the garbage names');
        });
    }
}
