<?php

declare(strict_types=1);

use Sonde\Tests\Recording;
use Sonde\Tests\Server;

require_once __DIR__ . '/support/agent.php';

test('Pyroscope gets the profile ids that Grafana knows, with the labels of the service', function () {
    $server = new Server('pyroscope');
    $worker = worker(1)->meta('env', 'prod')->meta('version', '1.2')->meta('host', 'web1')->meta('hz', '250');
    spool(serve_request($worker->meta('label.cloud.region', 'eu'))->heap([[['md5'], 64]]));
    ship($server)->ok();
    same([
        ['process_cpu:cpu:nanoseconds:cpu:nanoseconds'],
        ['wall:wall:nanoseconds:wall:nanoseconds'],
        ['memory:alloc_objects:count:space:bytes', 'memory:alloc_space:bytes:space:bytes'],
        ['memory:inuse_objects:count:space:bytes', 'memory:inuse_space:bytes:space:bytes'],
        ['process_cpu:exception:count:cpu:nanoseconds'],
    ], array_column($server->profiles(), 'ids'));
    $cpu = $server->profiles('cpu')[0];
    ksort($cpu['labels']);
    same([
        '__delta__' => 'false', '__name__' => 'process_cpu', 'cloud_region' => 'eu', 'env' => 'prod', 'host' => 'web1',
        'pyroscope_spy' => 'sonde', 'service_name' => 'shop', 'version' => '1.2',
    ], $cpu['labels']);
    same(4_000_000, $cpu['period']);
    same(['endpoint' => '/cart/{id}'], $cpu['samples'][0]['labels']);
    same(['RuntimeException' => 2], $server->totals('exceptions', 'exception'));
});

test('workers whose own labels differ still merge, and a label set in code wins', function () {
    $server = new Server('pyroscope');
    spool(worker(1)->meta('label.pool', 'a')->meta('label.tier', 'web')->cpu(['md5'], 1));
    spool(worker(2)->meta('label.pool', 'b')->meta('label.tier', 'web')->cpu(['md5'], 2, labels: ['tier' => 'job']));
    spool(worker(3, null)->cpu(['md5'], 4));
    ship($server)->ok();
    same(['php' => 4_000, 'shop' => 3_000], $server->totals('cpu', 'service_name'));
    same(['' => 4_000, 'a' => 1_000, 'b' => 2_000], $server->totals('cpu', 'pool'));
    same(['' => 4_000, 'job' => 2_000, 'web' => 1_000], $server->totals('cpu', 'tier'));
    same(2, count($server->profiles('cpu')));
});

test('hosts that share a spool keep their names, and share requests to Pyroscope', function () {
    foreach ([1 => 'web1', 2 => 'web2', 4 => 'web3'] as $n => $host) {
        spool(worker($n)->meta('host', $host)->cpu(['md5'], $n)->cpu(['md5'], 8, labels: ['host' => 'own'])
            ->heap([[['md5'], $n]])->io(['fread'], 'read', 'file', $n));
    }
    ship($server = new Server('pyroscope'))->ok();
    same(['own' => 24_000, 'web1' => 1_000, 'web2' => 2_000, 'web3' => 4_000], $server->totals('cpu', 'host'));
    same(4, count($server->requests()));
    ship($collector = new Server('otlp'))->ok();
    foreach (['heap', 'io-read'] as $type) {
        same(['web1' => 1, 'web2' => 2, 'web3' => 4], $server->totals($type, 'host'));
        same(['web1' => 1, 'web2' => 2, 'web3' => 4], $collector->totals($type, 'host.name'));
    }

    contains('more than 2 hosts', ship($capped = new Server('pyroscope'), ['--max-label-values', '2'])->ok()->stderr);
    $totals = $capped->totals('heap', 'host');
    same([3, '', 7], [count($totals), array_key_first($totals), array_sum($totals)]);
});

test('label values are capped across intervals, and totals stay whole', function () {
    $server = new Server('pyroscope');
    $worker = worker(1);
    $agent = follow($server, ['--max-label-values', '20']);
    foreach ([0, 1000] as $first) {
        foreach (range($first + 1, $first + 300) as $id) {
            serve_request($worker)->cpu(['md5'], 1, request: 9000 + $id)->request(9000 + $id, "/user/$id");
        }
        spool($worker);
        await_totals($server);
    }
    same(1, substr_count($agent->stop()->ok()->stderr, "the label 'endpoint' has more than 20 values"));
    $endpoints = $server->totals('cpu', 'endpoint');
    same(21, count($endpoints));
    same((600 - 19) * 1_000, $endpoints['[overflow]']);
    same_totals($server);
});

test('combinations of labels are capped too', function () {
    $server = new Server('pyroscope');
    $worker = worker(1)->request(1, '/cart');
    foreach (range(0, 999) as $i) {
        $worker->cpu(['md5'], 1, request: 1, labels: array_combine(['a', 'b', 'c'], str_split(sprintf('%03d', $i))));
    }
    spool($worker);
    contains('more than 30 combinations', ship($server, ['--max-label-values', '10'])->ok()->stderr);
    same(31, count($server->samples('cpu')));
    same(['/cart' => 1_000_000], $server->totals('cpu', 'endpoint'));
});

test('odd label names, long or broken values, too many labels and deep stacks are made to fit', function () {
    $server = new Server('pyroscope');
    $worker = worker(1, "caf\xe9");
    foreach (range(1, 16) as $i) {
        $worker->meta("label.static$i", 'x');
    }
    $many = array_fill_keys(array_map(fn ($i) => "own$i", range(1, 16)), 'y');
    $deep = ['root', ...array_fill(0, 3000, 'recurse /app/r.php:2'), 'leaf'];
    spool($worker->cpu($deep, 1, labels: $many, request: 1)->request(1, '/cart'));
    $odd = ['thread id' => 'a', '__name__' => 'b', '1st' => 'c', 'span_id' => 'd', 'é' => str_repeat("\xff", 1000)];
    spool(worker(2)->cpu(['md5'], 2, labels: $odd + ['a.b' => 'e', 'a-b' => 'e']));
    contains('only 18 labels fit', ship($server)->ok()->stderr);
    [$cut, $renamed] = $server->samples('cpu');
    same(['root', 'leaf', 1000], [$cut['stack'][0], end($cut['stack']), count($cut['stack'])]);
    check(in_array('[truncated]', $cut['stack'], true), 'the cut is marked');
    same(['/cart', 'caf\xE9'], [$cut['all']['endpoint'], $cut['all']['service_name']]);
    ksort($renamed['labels']);
    $names = ['a_b', 'label_1st', 'label___', 'label___name__', 'label_span_id', 'thread_id'];
    same($names, array_keys($renamed['labels']));
});

test('span ids go with their samples, and trace ids only when asked for', function () {
    spool(worker(1)->cpu(['md5'], 1, trace: str_repeat('ab', 16), span: '00000000000000ff'));
    ship($plain = new Server('pyroscope'))->ok();
    same(['span_id' => '00000000000000ff'], $plain->samples('cpu')[0]['labels']);
    ship($traced = new Server('pyroscope'), ['--trace-ids'])->ok();
    same([str_repeat('ab', 16) => 1_000], $traced->totals('cpu', 'trace_id'));
});

test('a profile is split below the limits on samples and on size', function () {
    $server = new Server('pyroscope');
    [$spans, $names] = [worker(1, 'spans'), worker(2, 'names')];
    foreach (range(1, 17_000) as $i) {
        $spans->alloc(['md5'], 8, span: sprintf('%016x', $i))->chunk();
    }
    foreach (range(1, 2_500) as $i) {
        $names->alloc([str_pad("f$i", 1000, 'x')], 16)->chunk();
    }
    array_map('spool', [$spans, $names]);
    ship($server)->ok();
    same(['names' => 40_000, 'spans' => 136_000], $server->totals('alloc', 'service_name'));
    same(17_001, count($server->totals('alloc', 'span_id')));
    same(4, count($server->requests()));
});

test('batches that begin in one millisecond are all kept, across restarts and under one default name', function () {
    $server = new Server('pyroscope');
    $start = (time() - 20) * 10 ** 9;
    foreach (range(1, 4) as $run) {
        spool(serve_request(new Recording($run, $start + $run * 1_000)));
        spool(serve_request((new Recording(10 + $run, $start))->meta('service', 'php')));
        ship($server)->ok();
    }
    same_totals($server);
    foreach ($server->profiles() as $profile) {
        within(0, $profile['time'] - $start, 10_000_000, 'how far a profile has moved');
    }
});

test('the spools of one host are dated apart, each at a steady place in its intervals', function () {
    $server = new Server('pyroscope');
    $start = (time() - 85) * 10 ** 9;
    foreach (range(1, 5) as $pid) {
        $worker = (new Recording($pid, $start))->meta('host', 'web1');
        foreach ([0, 40_000_000] as $from) {
            $worker->alloc(["from$from"], 1, time: $from)->alloc(["from$from"], 1, time: $from + 39_000_000);
            spool($worker, "spool$pid");
            start_agent(['--to', 'pyroscope', '--url', $server->url, '--interval', '600', '--once', "spool$pid"])
                ->wait()->ok();
        }
        [$first, $second] = array_column(array_slice($server->profiles(), -2), 'time');
        within(19.5e9, $first - $start, 19.5e9, 'the place in the interval');
        same(40 * 10 ** 9, $second - $first);
    }
    // Two spools meet once in 39,000 times, so one loss is allowed.
    within(10, $server->totals('alloc')['from0'], 2, 'the bytes that were kept');
});
