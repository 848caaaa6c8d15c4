<?php

declare(strict_types=1);

use Sonde\Tests\Server;

require_once __DIR__ . '/support/agent.php';

foreach (BACKENDS as $backend) {
    test("$backend gets all workers merged, once, and the recordings stay", function () use ($backend) {
        $server = new Server($backend);
        foreach (range(1, 30) as $pid) {
            spool(serve_request(worker($pid, $pid % 2 ? 'shop' : 'admin'))->end());
        }
        $before = array_map('md5_file', glob(scratch('spool/0/*')));
        $requests = $backend === 'pyroscope' ? 8 : 2;
        contains("sent $requests requests", only_message(ship($server)->ok()));
        contains('sent 0 requests', only_message(ship($server)->ok()));
        same($requests, count($server->requests()));
        same_totals($server);
        same($before, array_map('md5_file', glob(scratch('spool/0/*'))));
    });

    test("$backend gets everything through refusals, time-outs, resets and 5xx", function () use ($backend) {
        $port = free_port();
        $worker = serve_request(worker(1));
        spool($worker);
        $url = "http://127.0.0.1:$port";
        $agent = start_agent(['--to', $backend, '--url', $url, '--interval', '0.1', '--timeout', '600', 'spool']);
        await_message($agent, "cannot send to $url");
        $server = new Server($backend, "tcp://127.0.0.1:$port");
        foreach ([[502], ['drop', 503], [504, $backend === 'otlp' ? 429 : 500]] as $answers) {
            await_totals($server);
            $server->plan(answers: $answers);
            spool(serve_request($worker));
        }
        await_totals($server);
        contains('takes data again', $agent->stop()->ok()->stderr);
        same_totals($server);

        spool(serve_request($worker));
        $hung = ship($server->plan(otherwise: 'hang'), ['--timeout', '0.2', '--retry-for', '0']);
        matches('/timed out|timeout/i', only_message($hung->exits(1)));
        ship($server->plan())->ok();
        // A busy server may get to the abandoned request only now, which is the one duplicate allowed.
        same_totals($server, requests: array_column(array_reverse($server->taken()), null, 'body'));
    });
}

test('Retry-After is honoured, in seconds or as a date, and by the next run too', function () {
    $server = (new Server('otlp'))->plan(answers: [['status' => 429, 'headers' => ['Retry-After: 1']]]);
    spool($worker = serve_request(worker(1)));
    ship($server)->ok();
    [$refused, $taken] = $server->requests();
    check($taken['at'] - $refused['at'] >= 1, 'the agent waited a second');
    same_totals($server);

    spool(serve_request($worker));
    $server->plan(answers: [['status' => 503, 'headers' => ['Retry-After: ' . gmdate(DATE_RFC7231, time() + 600)]]]);
    contains('answered 503', only_message(ship($server)->exits(1)));
    contains('asked for a pause', only_message(ship($server)->exits(1)));
    same(3, count($server->requests()));
});

test('only the request whose answer was lost comes twice, and Pyroscope counts it once', function () {
    $server = (new Server('pyroscope'))->plan(answers: [200, 'lose']);
    spool(serve_request(worker(1)));
    ship($server)->ok();
    $taken = $server->taken();
    same(5, count($taken));
    same(4, count(array_unique(array_column($taken, 'body'))));
    same_totals($server);
});

test('a batch is on disk with its ranges before it is sent, and a kill then loses nothing', function () {
    $server = (new Server('pyroscope'))->plan(answers: [200, 'hang']);
    $worker = serve_request(worker(1));
    $size = filesize(spool($worker));
    $agent = follow($server);
    eventually(fn () => count($server->requests()) === 2, 'the second request is under way');
    $agent->stop(SIGKILL);
    $state = json_decode(file(state_directory() . '/state.jsonl')[0], true);
    same(1, $state['version']);
    same([1 => [bin2hex($worker->id) => [0, $size]]], $state['ranges']);
    spool(serve_request($worker));
    ship($server)->ok();
    same_totals($server);
    same(['lock', 'state.jsonl'], array_map('basename', glob(state_directory() . '/*')));
});

test('SIGKILL at every step of storing and sending loses nothing, and repeats at most one request', function () {
    $strace = program('strace');
    run([$strace, '-o', '/dev/null', 'true'])->status === 0 || skip('strace cannot trace here');
    $server = new Server('otlp');
    $workers = [worker(1, 'shop'), worker(2, 'admin')];
    $kills = 0;
    foreach (['fsync', 'renameat,renameat2', 'connect', 'unlinkat'] as $call) {
        for ($nth = 1, $killed = true; $killed; $nth++) {
            array_map(fn ($worker) => spool(serve_request($worker)), $workers);
            $before = count($server->taken());
            $result = run([
                $strace, '-o', '/dev/null', '-e', "inject=$call:signal=KILL:when=$nth",
                built('sonde'), 'agent', '--to', 'otlp', '--url', $server->url, '--once', scratch('spool'),
            ], agent_environment(['ASAN_OPTIONS' => 'detect_leaks=0']));
            $killed = $result->signal === SIGKILL;
            $killed || $result->ok();
            $kills += (int) $killed;
            ship($server)->ok();
            same($killed && $call === 'unlinkat' ? 3 : 2, count($server->taken()) - $before, "requests at $call $nth");
        }
    }
    check($kills >= 12, "the agent was killed at each step ($kills)");
    same_totals($server, requests: array_column($server->taken(), null, 'body'));
});

test('SIGKILL at random moments, while workers write, loses nothing', function () {
    mt_srand(7);
    $server = new Server('datadog');
    $workers = [worker(1), worker(2), worker(3, 'admin')];
    for ($kills = 0; $kills < 20; $kills++) {
        spool(serve_request($workers[$kills % 3]));
        $agent = follow($server, $kills % 2 ? ['--once'] : []);
        usleep(mt_rand(5_000, 60_000));
        $agent->stop(SIGKILL);
    }
    ship($server)->ok();
    $distinct = array_column($server->taken(), null, 'body');
    check(count($server->taken()) - count($distinct) <= $kills, 'a kill repeats at most one request');
    same_totals($server, requests: $distinct);
});

test('what is rejected for good is reported with the reason, and blocks nothing', function () {
    $refusal = ['status' => 400, 'body' => '{"code":"invalid_argument","message":"too many \u001b[31m labels"}'];
    $server = (new Server('pyroscope'))->plan(services: ['bad' => $refusal]);
    spool(worker(1, 'bad', 30)->cpu(['md5'], 1_000));
    spool(worker(2, 'good')->cpu(['md5'], 2_000));
    $said = ship($server)->exits(1)->stderr;
    matches('/CPU profile of bad from .* was rejected, and is dropped: .* answered 400: too many .*labels/', $said);
    lacks("\e", $said);
    same(['good' => 2_000_000], $server->totals('cpu', 'service_name'));
    ship($server)->ok();
    same(4, count($server->requests()));
});

test('requests that always get 500 hold up no other, and are given up before they pile up', function () {
    $server = (new Server('pyroscope'))->plan(services: ['bad' => 500]);
    [$bad, $good] = [worker(1, 'bad', 30), worker(2, 'good')];
    $drops = [];
    foreach (range(1, 10) as $round) {
        array_map('spool', [$bad->alloc(['md5'], 1_000), $good->alloc(['md5'], 10)]);
        $said = ship($server, ['--retry-for', '0'])->exits(1)->stderr;
        $drops[] = preg_match_all('/allocation profile of bad .* is dropped/', $said);
        same(['good' => 10 * $round], $server->totals('alloc', 'service_name'));
    }
    same([0, 0, 0, 0, 0, 0, 0, 0, 1, 1], $drops);
});

test('a server that answers 500 to everything costs no data, however long', function () {
    $server = (new Server('datadog'))->plan(otherwise: 500);
    spool(serve_request(worker(1)));
    for ($runs = 0; $runs < 12; $runs++) {
        matches('/answered 500; the data is kept/', only_message(ship($server, ['--retry-for', '0'])->exits(1)));
    }
    ship($server->plan())->ok();
    same_totals($server);
});

test('data that has aged out is reported, in the spool or waiting to be sent, and blocks nothing', function () {
    $server = new Server('pyroscope');
    touch(spool(worker(1, 'untouched', 7200)->cpu(['md5'], 1_000)), time() - 7000);
    spool(worker(2, 'shop', 4000)->cpu(['old'], 1_000)->cpu(['recent'], 2_000, time: 3_990_000_000));
    $said = ship($server)->ok()->stderr;
    matches('/in 1 recording is older than 55m.*aged out/', $said);
    matches('/1 sample older than 55m.* aged out/', $said);
    same(['recent' => 2_000_000], $server->totals('cpu'));

    spool(worker(3, 'shop', 600)->cpu(['waited'], 1_000));
    ship($server->plan(otherwise: 503), ['--retry-for', '0'])->exits(1);
    spool(worker(4)->cpu(['new'], 1_000));
    contains('2 requests older than', ship($server->plan(), ['--max-age', '5m'])->ok()->stderr);
    same(['new' => 1_000_000, 'recent' => 2_000_000], $server->totals('cpu'));
});

test('SIGTERM sends what came since the last interval', function () {
    $server = new Server('otlp');
    spool($worker = serve_request(worker(1)));
    $agent = follow($server, ['--interval', '600']);
    await_totals($server);
    spool(serve_request($worker));
    $agent->stop()->ok();
    same_totals($server);
});

test('a second signal ends an agent whose server hangs, and the data is kept', function () {
    $server = (new Server('otlp'))->plan(otherwise: 'hang');
    spool(serve_request(worker(1)));
    $agent = follow($server, ['--timeout', '600']);
    eventually($server->requests(...), 'a request is under way');
    eventually(function () use ($agent) {
        $agent->signal(SIGTERM);
        return !$agent->running();
    }, 'the agent ends');
    matches('/stopping at once.*the data is kept/s', $agent->wait()->ok()->stderr);
    ship($server->plan())->ok();
    same_totals($server);
});
