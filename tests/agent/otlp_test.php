<?php

declare(strict_types=1);

use Sonde\Tests\Recording;
use Sonde\Tests\Server;
use Sonde\Tests\Wire;

require_once __DIR__ . '/support/agent.php';

test('OTLP gets conventional attributes, lines and trace links', function () {
    $server = new Server('otlp');
    [$trace, $span] = ['0123456789abcdef0123456789abcdef', '00000000000000ff'];
    spool($worker = worker(1)->meta('env', 'prod')->meta('version', '2')->meta('host', 'web1')->meta('sapi', 'cli')
        ->meta('php_version', '8.2.1')->meta('label.team', 'a')
        ->cpu(['main /app/a.php:7', 'md5'], 10, request: 1, labels: ['k' => 'v'], trace: $trace, span: $span)
        ->exception(['main /app/a.php:8'], 'LogicException')
        ->request(1, '/cart'));
    ship($server)->ok();
    [$cpu] = $server->profiles('cpu');
    ksort($cpu['labels']);
    same([
        'deployment.environment.name' => 'prod', 'host.name' => 'web1', 'process.runtime.name' => 'cli',
        'process.runtime.version' => '8.2.1', 'service.name' => 'shop', 'service.version' => '2', 'team' => 'a',
    ], $cpu['labels']);
    same([$worker->start, 'cpu:nanoseconds', 10_000_000], [$cpu['time'], $cpu['period_type'], $cpu['period']]);
    [$sample] = $cpu['samples'];
    ksort($sample['labels']);
    same(['http.route' => '/cart', 'k' => 'v'], $sample['labels']);
    same(['/app/a.php:7', ':0'], $sample['places']);
    same("$trace/$span", $sample['link']);
    same(['LogicException' => 1], $server->totals('exceptions', 'exception.type'));
    same(null, $server->samples('exceptions')[0]['link']);
    same('gzip', $server->requests()[0]['headers']['content-encoding']);
});

test('http.route is the path template of a web request, and no endpoint is lost', function () {
    $cases = [
        ['GET /cart/{id}', Recording::WEB, [], '/cart/{id}', 'GET'],
        ['POST /index.php?action=edit&page=a/b', Recording::WEB, [], '/index.php', 'POST'],
        ['PROPFIND /dav', Recording::WEB, [], '/dav', '_OTHER'],
        ['GET /users/{id?}/:tab?', Recording::WEB, [], '/users/{id?}/:tab?', 'GET'],
        ['GET /p/one', Recording::WEB, ['http.route' => '/p/{slug}'], '/p/{slug}', 'GET'],
        ['CartController::show', Recording::WEB, [], null, null],
        ['artisan queue:work', Recording::SCRIPT, [], null, null],
        ['App\SendMail', Recording::JOB, [], null, null],
        ['GET /cart/{id}', Recording::JOB, [], null, null],
    ];
    $worker = worker(1);
    $expected = [];
    foreach ($cases as $i => [$endpoint, $kind, $labels, $route, $method]) {
        $worker->cpu(["f$i"], 1, request: $i + 1, labels: $labels)->request($i + 1, $endpoint, kind: $kind);
        $attributes = ['endpoint' => $endpoint, 'http.request.method' => $method, 'http.route' => $route];
        $expected["f$i"] = array_filter($attributes);
    }
    spool($worker);
    ship($server = new Server('otlp'))->ok();
    $file = sonde('export', '-f', 'otlp', '-t', 'cpu', 'spool')->ok()->stdout;
    foreach ([$server->profiles('cpu'), Wire::otlp(['content-type' => 'application/x-protobuf'], $file)] as [$cpu]) {
        $found = [];
        foreach ($cpu['samples'] as $sample) {
            ksort($sample['labels']);
            $found[$sample['stack'][0]] = $sample['labels'];
        }
        ksort($found);
        same($expected, $found);
    }
});

test('the OTEL_ variables give the address, headers, compression and resource', function () {
    $server = new Server('otlp');
    $server->plan(path: '/base/v1development/profiles', require: ['x-key' => 'a b,c=', 'y' => '2']);
    spool($worker = worker(1, null)->meta('version', 'own')->cpu(['md5'], 1));
    $env = [
        'OTEL_EXPORTER_OTLP_ENDPOINT' => "$server->url/base/",
        'OTEL_EXPORTER_OTLP_HEADERS' => 'x-key=a%20b%2Cc=, y = 2',
        'OTEL_EXPORTER_OTLP_COMPRESSION' => 'none', 'OTEL_SERVICE_NAME' => 'shop', 'DD_SERVICE' => 'no',
        'OTEL_RESOURCE_ATTRIBUTES' => 'service.name=no,service.version=no,host.name=h,'
            . 'deployment.environment.name=a%2Cb',
    ];
    start_agent(['--to', 'otlp', '--once', 'spool'], $env)->wait()->ok();
    $expected = ['service.name' => 'shop', 'service.version' => 'own', 'deployment.environment.name' => 'a,b'];
    foreach ($expected + ['host.name' => 'h'] as $attribute => $value) {
        same([$value => 1_000], $server->totals('cpu', $attribute));
    }
    same(null, $server->requests()[0]['headers']['content-encoding'] ?? null);

    $server->plan(path: '/exact', answers: ['hang']);
    $env += ['OTEL_EXPORTER_OTLP_PROFILES_ENDPOINT' => "$server->url/exact", 'OTEL_EXPORTER_OTLP_TIMEOUT' => '200'];
    $said = start_agent(['--to', 'otlp', '--once', '--retry-for', '0', 'spool'], $env)->wait()->exits(1);
    matches('~/exact: .*(timed out|timeout)~i', only_message($said));
    matches('/^timeout +200 ms$/m', start_agent(['--to', 'otlp', '--show', 'spool'], $env)->wait()->ok()->stdout);
});

test('a partial success and a 500 are reported in the words of the server, and not retried', function () {
    $server = (new Server('otlp'))->plan(answers: [
        ['status' => 200, 'body' => "\x0a\x0b\x08\x02\x12\x07too odd"],
        ['status' => 500, 'body' => "\x08\x0d\x12\x06broken", 'headers' => ['Content-Type: application/x-protobuf']],
        ['status' => 200, 'body' => "\x0a\x06\x12\x04hint"],
        ['status' => 200, 'body' => "\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"],
    ]);
    $worker = worker(1);
    $cases = ['/rejected part of .*: too odd/' => 1, '/500: broken/' => 1, '/remarked: hint/' => 0, '/^\S+ sent/' => 0];
    foreach ($cases as $pattern => $status) {
        spool(serve_request($worker));
        matches($pattern, ship($server)->exits($status)->stderr);
    }
    same(4, count($server->requests()));
});

test('a large interval is split into requests of under 4 MiB', function () {
    $server = new Server('otlp');
    $worker = worker(1);
    foreach (range(1, 4_500) as $i) {
        $worker->alloc([str_pad("f$i", 1000, 'x')], 16)->chunk();
    }
    spool($worker);
    ship($server)->ok();
    same(2, count($server->requests()));
    same(spool_totals('alloc'), $server->totals('alloc'));
});

test('export -f otlp writes a valid request with a resource for each service and every type', function () {
    program('protoc');
    foreach (['shop', 'shop', null] as $pid => $service) {
        spool(serve_request(worker($pid + 1, $service))->heap([[['md5'], 64]])->heap([[['sha1'], 99]], kind: 1));
    }
    $decode = fn (string ...$options) => Wire::otlp(
        ['content-type' => 'application/x-protobuf'],
        sonde('export', '-f', 'otlp', 'spool', ...$options)->ok()->stdout,
    );
    $totals = $services = [];
    foreach ($decode() as $profile) {
        $services[$profile['labels']['service.name']] = true;
        foreach ($profile['samples'] as $sample) {
            $total = &$totals[key($sample['values'])][implode(';', $sample['stack'])];
            $total += current($sample['values']);
            unset($total);
        }
    }
    same(['shop', 'unknown_service:php'], array_keys($services));
    $names = [
        'alloc' => 'alloc_space', 'alloc-count' => 'alloc_objects',
        'heap' => 'inuse_space', 'heap-peak' => 'peak_space',
    ];
    foreach ([...SUMMED_TYPES, 'wait', 'heap', 'heap-peak'] as $type) {
        ksort($totals[$names[$type] ?? $type]);
        same(spool_totals($type), $totals[$names[$type] ?? $type], $type);
    }
    same([['cpu' => 'nanoseconds'], ['cpu' => 'nanoseconds']], array_column($decode('-t', 'cpu'), 'types'));
    same([], $decode('--focus', 'absent'));
});
