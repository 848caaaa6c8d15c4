<?php

declare(strict_types=1);

use Sonde\Tests\Recording;
use Sonde\Tests\Server;

require_once __DIR__ . '/support/agent.php';

test('a late spool, late and short-lived processes, rotation and a half-written chunk lose nothing', function () {
    $server = new Server('otlp');
    $agent = follow($server);
    await_message($agent, 'waiting for');
    spool($worker = serve_request(worker(1)));
    await_totals($server);

    $whole = serve_request($worker)->bytes();
    file_put_contents($path = scratch('spool/0/1-0.sonde'), substr($whole, filesize($path), -7), FILE_APPEND);
    spool(serve_request(worker(2, age: 900))->end());
    await_totals($server);
    spool($worker);
    for ($rotations = 0; $rotations < 3; $rotations++) {
        spool(serve_request($worker)->end(false));
        spool($worker = serve_request($worker->next(1_000)->meta('service', 'shop')));
        serve_request(worker(10 + $rotations))->end()->save(scratch("spool/33/$rotations.sonde"));
        usleep(60_000);
    }
    await_totals($server);
    lacks('evicted', $agent->stop()->ok()->stderr);
    same_totals($server);
});

test('two agents on one spool double nothing, and another back end gets all of it too', function () {
    [$shared, $other] = [new Server('pyroscope'), new Server('otlp')];
    spool($worker = serve_request(worker(1)));
    $agents = [follow($shared), follow($shared), follow($other)];
    for ($round = 0; $round < 6; $round++) {
        spool(serve_request($worker));
        spool(serve_request(worker(10 + $round))->end());
        $round % 2 ? ship($shared)->ok() : usleep(50_000);
    }
    array_shift($agents)->stop()->ok();
    spool(serve_request($worker));
    await_totals($shared);
    array_map(fn ($agent) => $agent->stop()->ok(), $agents);
    same_totals($shared);
    same_totals($other);
});

test('a copied or renamed recording is not sent again', function () {
    $server = new Server('otlp');
    $path = spool(serve_request(worker(1))->end());
    ship($server)->ok();
    rename($path, scratch('away.sonde'));
    ship($server)->ok();
    copy(scratch('away.sonde'), scratch('spool/0/one.sonde'));
    copy(scratch('away.sonde'), scratch('spool/0/two.sonde'));
    ship($server)->ok();
    same_totals($server);
});

test('eviction is reported once when it cost data, and not when all had been sent', function () {
    $server = new Server('otlp');
    $sent = spool(serve_request(worker(1))->end());
    touch($growing = spool(serve_request(worker(2))), time() + 3600); // just written, however late the scan is
    spool($rotating = serve_request(worker(3))->end(false));
    ship($server)->ok();

    unlink($sent);
    lacks('evicted', ship($server)->ok()->stderr);
    unlink($growing);
    contains('data may be lost: 1 unfinished recording was evicted', ship($server)->ok()->stderr);
    spool(serve_request($rotating->next()->next()->next()));
    contains('data is lost: 2 recordings were evicted', ship($server)->ok()->stderr);
    lacks('evicted', ship($server)->ok()->stderr);
});

test('in an outage the requests that wait are bounded, and eviction of the rest is reported', function () {
    $server = (new Server('pyroscope'))->plan(otherwise: 503, decode: false);
    $paths = array_map(fn ($pid) => spool(serve_request(worker($pid, "service$pid"))->end()), range(1, 50));
    ship($server, ['--retry-for', '0'])->exits(1);
    $late = spool(serve_request(worker(99))->end());
    $size = filesize($late);
    ship($server, ['--retry-for', '0'])->exits(1);
    same(200, count(glob(state_directory() . '/*.request')));

    unlink($late);
    unlink($paths[0]);
    $said = ship($server->plan(decode: false))->ok()->stderr;
    contains("data is lost: $size B in 1 recording was evicted from the spool before it was sent", $said);
    contains('1 recording was evicted from the spool before being sent, but the data is in requests', $said);
    same(200, count($server->taken()));
});

test('a backlog lands at its own times', function () {
    $server = new Server('pyroscope');
    $worker = worker(1, age: 1800);
    foreach ([0, 600, 1200, 1790] as $second) {
        $worker->cpu(["at$second"], 10_000, time: $second * 1_000_000 + 10_000);
    }
    spool($worker);
    ship($server)->ok();
    $seconds = array_map(fn ($profile) => ($profile['time'] - $worker->start) / 10 ** 9, $server->profiles('cpu'));
    same([0, 600, 1200, 1790], $seconds);
});

test('a sample gets the endpoint that its request was given in a later file', function () {
    $server = new Server('pyroscope');
    $worker = worker(1)->cpu(['md5'], 1_000, request: 1)->request(1, 'early', finished: false)->end(false);
    spool($worker);
    spool($worker->next()->request(1, 'final', duration: 5_000));
    ship($server)->ok();
    same(['final' => 1_000_000], $server->totals('cpu', 'endpoint'));
});

foreach (BACKENDS as $backend) {
    test("$backend gets each thread's last live heap, summed over workers", function () use ($backend) {
        $server = new Server($backend);
        $cache = ['Cache::put /app/Cache.php:9'];
        $first = worker(1)->heap([[$cache, 100]], 1_000)->heap([[$cache, 999_999]], 1_500, Recording::HEAP_PEAK);
        spool($first->end(false));
        spool($first = $first->next(2_000)->meta('service', 'shop')->heap([[$cache, 300]], 10));
        spool(worker(2)->heap([[$cache, 5_000]], 10, thread: 7)->heap([[$cache, 40_000]], 10, request: 1, thread: 8)
            ->request(1, '/cart', labels: ['tenant' => 'a'], thread: 8));
        ship($server)->ok();
        same(1, count($server->profiles('heap')));
        same(['Cache::put' => 45_300], $server->totals('heap'));
        same(['' => 45_300], $server->totals('heap', 'tenant'));
    });
}

test('a heap that does not change stays in the gauge for as long as its process records', function () {
    $server = new Server('pyroscope');
    [$steady, $growing] = [worker(1)->heap([[['steady'], 100]]), worker(2)];
    $gauges = [];
    foreach ([1, 2, 3, 4] as $round) {
        $round < 4 ? $steady->cpu(['md5'], 1) : $steady->end();
        array_map('spool', [$steady, $growing->heap([[['growing'], $round]], $round)]);
        $before = count($server->taken());
        ship($server)->ok();
        $gauges[] = array_sum($server->totals('heap', null, array_slice($server->taken(), $before)));
    }
    same([101, 102, 103, 4], $gauges);
    same(4, count($server->profiles('heap')));
});

test('a long backlog of one process is sent whole, over several batches', function () {
    $server = new Server('otlp');
    for ($worker = worker(1); $worker->sequence < 8; $worker = $worker->next(1_000)) {
        spool(serve_request($worker)->end(false));
    }
    ship($server)->ok();
    same_totals($server);
});

test('a damaged or foreign file is named, and the rest is sent', function () {
    $server = new Server('otlp');
    spool(worker(1)->cpu(['md5'], 1_000));
    scratch('spool/0/foreign.sonde', str_repeat('not a recording ', 10));
    contains('foreign.sonde', ship($server)->ok()->stderr);
    same(['md5' => 1_000_000], $server->totals('cpu'));
});

test('a state that is damaged, newer or of another back end is refused, and nothing is sent', function () {
    $server = new Server('otlp');
    spool(serve_request(worker(1)));
    ship($server, ['--state', 'state'])->ok();
    $good = file_get_contents(scratch('state/state.jsonl'));
    $cases = [
        ['is damaged', ''],
        ['is damaged', strstr($good, "\n", true) . "\n"],
        ['is damaged', substr($good, 0, -20)],
        ['newer version', '{"version":2}'],
        ['another back end', str_replace('"otlp"', '"datadog"', $good)],
    ];
    foreach ($cases as [$cause, $content]) {
        scratch('state/state.jsonl', $content);
        contains($cause, only_message(ship($server, ['--state', 'state'])->exits(1)));
    }
    same(1, count($server->requests()));
    same([], glob(scratch('spool/.agent-*')));
});

test('the state is private, and a link in its place is not followed', function () {
    $server = (new Server('otlp'))->plan(otherwise: 503);
    spool(serve_request(worker(1)));
    ship($server, ['--retry-for', '0'])->exits(1);
    same([0600, 0600, 0600], array_map(fn ($file) => fileperms($file) & 0777, glob(state_directory() . '/*')));
    rename($state = state_directory(), scratch('elsewhere'));
    symlink(scratch('elsewhere'), $state);
    contains("cannot keep the agent's state", only_message(ship($server)->exits(1)));
});

test('a single recording can be shipped, and filters apply', function () {
    $server = new Server('otlp');
    worker(1)->cpu(['main', 'md5'], 1_000)->cpu(['main', 'secret'], 5_000)->save(scratch('job.sonde'));
    $arguments = ['--to', 'otlp', '--url', $server->url, '--once', '--ignore', 'secret', 'job.sonde'];
    start_agent($arguments)->wait()->ok();
    start_agent($arguments)->wait()->ok();
    same(['main;md5' => 1_000_000], $server->totals('cpu'));
});

test('the state of the first release opens whole: what waited is sent, and what was taken is not', function () {
    $server = (new Server('pyroscope'))->plan(otherwise: 503);
    $size = filesize(spool($worker = worker(1)->alloc(['waited'], 7)));
    ship($server, ['--retry-for', '0'])->exits(1);
    [$id, $process, $now] = [bin2hex($worker->id), bin2hex($worker->processId), time() * 10 ** 9];
    $length = filesize(state_directory() . '/1-1.request');
    file_put_contents(state_directory() . '/state.jsonl', implode("\n", [
        '{"version":1,"to":"pyroscope","batches":1,"delivered":0,"scanned":' . $now . ',"not_before":0,"requests":['
            . '{"batch":1,"number":1,"content_type":"application/proto","about":"it","gzipped":false,"start":' . $now
            . ',"size":' . $length . ',"failures":1,"strikes":0,"delivered_then":0}],'
            . "\"ranges\":{\"1\":{\"$id\":[0,$size]}}}",
        "[\"$id\",\"$process\",0,$size,$size,0,0,false,true,0]",
        "{\"cursors\":1}\n",
    ]));
    spool($worker->alloc(['new'], 9, time: 1_000_000));
    ship($server->plan())->ok();
    same(['new' => 9, 'waited' => 7], $server->totals('alloc'));
});
