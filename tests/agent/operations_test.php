<?php

// Operations and I/O at the back ends.

declare(strict_types=1);

use Sonde\Tests\Recording;
use Sonde\Tests\Server;
use Sonde\Tests\Wire;

require_once __DIR__ . '/support/agent.php';

const CALL_TYPES = ['operations', 'io-read', 'io-write'];
const INVOICE_QUERY = ['sql', 'SELECT total FROM invoices WHERE id = ?', 'ledger.test:3306'];

/** One request that calls clients, and reads and writes both media. */
function call_clients(Recording $worker, int $id = 1, string $endpoint = '/cart'): Recording
{
    $query = ['main /app/index.php:3', 'PDO::query'];
    return $worker->cpu($query, 1_000, request: $id)->sleep($query, 4_000, request: $id, operation: INVOICE_QUERY)
        ->calls($query, INVOICE_QUERY, 300, 4_000, request: $id)->calls($query, INVOICE_QUERY, 0, 50, request: $id)
        ->calls(['curl_exec'], ['http', 'GET rates.test:443/{id}'], 2, 900, request: $id)
        ->io($query, 'read', 'socket', 8_000, 70, 7, request: $id, operation: INVOICE_QUERY)
        ->io($query, 'write', 'socket', 600, 50, 5, request: $id, operation: INVOICE_QUERY)
        ->io(['fread'], 'read', 'file', 40, 30, 3, request: $id)
        ->io(['fread'], 'read', 'file', 0, 100, 10, request: $id)
        ->io(['fwrite'], 'write', 'file', 2, 10, 1, request: $id, operation: ['file', '/var/invoices'])
        ->request($id, $endpoint, duration: 5_000);
}

/** All that a server was sent, unpacked. */
function sent_bytes(Server $server): string
{
    $bytes = '';
    foreach ($server->requests() as $request) {
        $packed = substr($request['body'], strpos($request['body'], "\x1f\x8b\x08"));
        $bytes .= serialize($request['headers']) . $request['body'];
        $bytes .= inflate_add(inflate_init(ZLIB_ENCODING_GZIP), $packed);
    }
    return $bytes;
}

test('Pyroscope and OTLP get operations and I/O by stack and kind, with the totals of the report', function () {
    spool(call_clients(worker(1)));
    spool(call_clients(worker(2)));
    $reported = sonde('report', '--json', 'spool')->json()['totals'];
    foreach (['pyroscope' => '_', 'otlp' => '.'] as $backend => $dot) {
        foreach ([[], ['--details']] as $options) {
            ship($server = new Server($backend), $options)->ok();
            foreach (['wall', ...CALL_TYPES] as $type) {
                same(spool_totals($type, 'spool', ...$options), $server->totals($type), "$type at $backend");
                same($reported[$type], array_sum($server->totals($type)), "all $type at $backend");
            }
            same(['http' => 4, 'sql' => 600], $server->totals('operations', "operation{$dot}kind"));
            same(['file' => 80, 'socket' => 16_000], $server->totals('io-read', "io{$dot}kind"));
            same(['file' => 4, 'socket' => 1_200], $server->totals('io-write', "io{$dot}kind"));
            same(['' => 10_000_000], $server->totals('wall', "operation{$dot}kind"));
        }
    }
});

test("Pyroscope's ids for them come after the others, with the labels of the request", function () {
    spool(call_clients(worker(1)->meta('host', 'web1')));
    ship($server = new Server('pyroscope'))->ok();
    same([
        ['process_cpu:cpu:nanoseconds:cpu:nanoseconds'],
        ['wall:wall:nanoseconds:wall:nanoseconds'],
        ['operations:operations:count:operations:count'],
        ['io:io_read:bytes:space:bytes'],
        ['io:io_write:bytes:space:bytes'],
    ], array_column($server->profiles(), 'ids'));
    foreach (['service_name' => 'shop', 'host' => 'web1', 'endpoint' => '/cart'] as $label => $value) {
        same([$value => 302], $server->totals('operations', $label));
    }
});

test('export -f otlp has them too', function () {
    program('protoc');
    spool(call_clients(worker(1)));
    foreach ([[], ['--details']] as $options) {
        $file = sonde('export', '-f', 'otlp', 'spool', ...$options)->ok()->stdout;
        $totals = [];
        foreach (Wire::otlp(['content-type' => 'application/x-protobuf'], $file) as $profile) {
            foreach ($profile['samples'] as $sample) {
                $totals[key($profile['types'])][implode(';', $sample['stack'])] ??= 0;
                $totals[key($profile['types'])][implode(';', $sample['stack'])] += current($sample['values']);
            }
        }
        foreach (['wall', ...CALL_TYPES] as $type) {
            $name = strtr($type, '-', '_');
            ksort($totals[$name]);
            same(spool_totals($type, 'spool', ...$options), $totals[$name], $type);
        }
    }
});

test('Datadog gets bytes, times and calls under its own sample types', function () {
    spool(call_clients(worker(1)->meta('probes', 'time,operations')));
    ship($server = new Server('datadog'))->ok();
    $types = ['sample' => 'count', 'wall-time' => 'nanoseconds', 'cpu-time' => 'nanoseconds'];
    $expected = [
        'socket-read-time' => ['nanoseconds', 'main;PDO::query', 70_000, 7],
        'socket-write-time' => ['nanoseconds', 'main;PDO::query', 50_000, 5],
        'file-io-read-time' => ['nanoseconds', 'fread', 130_000, 13],
        'file-io-write-time' => ['nanoseconds', 'fwrite', 10_000, 1],
        'socket-read-size' => ['bytes', 'main;PDO::query', 8_000, 7],
        'socket-write-size' => ['bytes', 'main;PDO::query', 600, 5],
        'file-io-read-size' => ['bytes', 'fread', 40, 13],
        'file-io-write-size' => ['bytes', 'fwrite', 2, 1],
    ];
    foreach ($expected as $type => [$unit, $stack, $value, $calls]) {
        $types += [$type => $unit, "$type-samples" => 'count'];
        same([$stack => $value], $server->totals($type), $type);
        same([$stack => $calls], $server->totals("$type-samples"), "$type-samples");
        same(['/cart' => $value], $server->totals($type, 'trace endpoint'), $type);
    }
    same($types, $server->profiles()[0]['types']);
    same(['main;PDO::query' => 2], $server->totals('sample'));
    $reported = sonde('report', '--json', 'spool')->json()['totals'];
    foreach (['read', 'write'] as $way) {
        $sizes = $server->totals("socket-$way-size") + $server->totals("file-io-$way-size");
        same($reported["io-$way"], array_sum($sizes), "io-$way");
    }
});

test('a recording of format version 2 keeps the times and calls of its I/O', function () {
    scratch('spool/0/a.sonde', file_get_contents(root('tests/fixtures/format-2.sonde')));
    ship($server = new Server('datadog'))->ok();
    $expected = [
        'socket-read' => [73_671_000, 127], 'socket-write' => [21_000, 1],
        'file-io-read' => [615_000, 247], 'file-io-write' => [1_087_000, 8],
    ];
    foreach ($expected as $name => $figures) {
        same($figures, [array_sum($server->totals("$name-time")), array_sum($server->totals("$name-time-samples"))]);
    }
});

test("Datadog's I/O types come all together or not at all, and its variable turns them off", function () {
    $types = function (Recording $worker, array $env = []): int {
        $server = new Server('datadog');
        $arguments = ['--to', 'datadog', '--url', $server->url, '--once', spool($worker, "spool$worker->pid")];
        start_agent($arguments, $env)->wait()->ok();
        return count(preg_grep('/^(socket|file-io)-/', array_keys($server->profiles()[0]['types'])));
    };
    same(16, $types(worker(1)->io(['fread'], 'read', 'file', 1)));
    same(0, $types(worker(2)->meta('probes', 'time,operations')->cpu(['md5'], 1)->calls(['q'], INVOICE_QUERY)));
    same(0, $types(call_clients(worker(3)), ['DD_PROFILING_EXPERIMENTAL_IO_ENABLED' => 'false']));
});

test('no text or target leaves the machine without --details, or its variable', function () {
    spool(call_clients(worker(1)));
    foreach (BACKENDS as $backend) {
        ship($plain = new Server($backend))->ok();
        contains('PDO::query', sent_bytes($plain), "what $backend got");
        same(0, preg_match('/invoices|\.test/', sent_bytes($plain)), "matches at $backend");
        ship($detailed = new Server($backend), env: ['SONDE_AGENT_DETAILS' => '1'])->ok();
        $stacks = ['main;PDO::query' => 1_000_000, 'main;PDO::query;[sql] ' . INVOICE_QUERY[1] => 4_000_000];
        same($stacks, $detailed->totals('wall'), "wall at $backend");
    }
    $shown = fn (string ...$options) => follow($plain, ['--show', ...$options])->wait()->ok()->stdout;
    matches('/^details +off$/m', $shown());
    matches('/^details +on$/m', $shown('--details'));
});

test("an operation's hostile text is a frame's name, and reaches no header, label or event", function () {
    $text = "x\r\nX-Injected: 1\r\n\r\n--\"},\0caf\xE9";
    spool(worker(1)->sleep(['q'], 1, operation: ['sql', $text, $text])->calls(['q'], ['sql', $text, $text]));
    foreach (BACKENDS as $backend) {
        ship($server = new Server($backend), ['--details'])->ok();
        same(["q;[sql] x\r\nX-Injected: 1\r\n\r\n--\"},\\x00caf\\xE9" => 1_000], $server->totals('wall'), $backend);
        foreach ($server->requests() as $request) {
            [$profile] = $request['profiles'];
            $labels = $profile['labels'] + $profile['samples'][0]['labels'];
            $around = [$request['headers'], $labels, $profile['event'] ?? []];
            lacks('injected', strtolower(serialize($around)), "what $backend got around the stacks");
        }
    }
});

test('many shapes make no more series, and many endpoints take none from other types', function () {
    $worker = worker(1);
    foreach (range(1, 3_000) as $shape) {
        $worker->calls(['q'], ['sql', "SELECT c$shape", "db$shape:3306"], request: 1);
    }
    $worker->request(1, '/page1');
    foreach (range(1, 30) as $page) {
        call_clients($worker, $page + 1, "/page$page");
    }
    spool($worker);
    // For CPU and wall time 20 endpoints and the overflow. For calls 20 combinations, which are five endpoints' four
    // kinds, and each kind's overflow; those of I/O serve two types.
    $server = (new Server('pyroscope'))->plan(series: 2 * 21 + (10 + 2) + 2 * (10 + 2));
    $said = ship($server, ['--details', '--max-label-values', '20'])->ok()->stderr;
    same(1, substr_count($said, 'operations and I/O come in more than 20 combinations'));
    same(21, count($server->totals('wall', 'endpoint')));
    same(['' => 3_000 + 5 * 302, '[overflow]' => 25 * 302], $server->totals('operations', 'labels'));
    same(['http' => 60, 'sql' => 12_000], $server->totals('operations', 'operation_kind'));
    same(['shop' => 12_060], $server->totals('operations', 'service_name'));
    foreach (CALL_TYPES as $type) {
        same(spool_totals($type, 'spool', '--details'), $server->totals($type), $type);
    }
});

test('a call keeps its kind among too many labels, and against a label of that name', function () {
    $labels = ['operation_kind' => 'own'] + array_fill_keys(array_map(fn ($i) => "own$i", range(1, 15)), 'y');
    $worker = worker(1)->meta('env', 'prod')->meta('version', '2')->request(1, '/cart');
    spool($worker->calls(['q'], INVOICE_QUERY, 3, request: 1, labels: $labels));
    ship($server = new Server('pyroscope'))->ok();
    same(['sql' => 3], $server->totals('operations', 'operation_kind'));
    same(['/cart' => 3], $server->totals('operations', 'endpoint'));
});

test('calls with spans leave time samples their room under --max-detail', function () {
    $worker = worker(1);
    foreach (range(1, 10) as $span) {
        $worker->calls(['q'], INVOICE_QUERY, span: sprintf('%016x', $span));
    }
    spool($worker->cpu(['md5'], 1, span: '00000000000000ff'));
    ship($server = new Server('pyroscope'), ['--max-detail', '4'])->ok();
    same(['00000000000000ff' => 1_000], $server->totals('cpu', 'span_id'));
    same([6, 1, 1, 1, 1], array_values($server->totals('operations', 'span_id')));
});

test('a flood of long statements is sent in parts, once each and in bounded memory', function () {
    if (str_contains(file_get_contents(built('sonde')), '__asan_init')) {
        skip('the sanitizer has costs of its own');
    }
    // 120 MB of texts, in segments as full as the extension makes them.
    foreach (range(1, 24) as $pid) {
        $worker = worker($pid);
        foreach (range(1, 5_000) as $shape) {
            $worker->calls(["process$pid"], ['sql', str_pad("SELECT a{$pid}_$shape", 1_000, ', b')], $pid);
        }
        spool($worker);
    }
    $plain = new Server('otlp');
    within(0, peak_memory_of_shipping($plain), 100e6, 'the peak memory');
    same(spool_totals('operations'), $plain->totals('operations'));
    $detailed = (new Server('otlp'))->plan(decode: false);
    within(0, peak_memory_of_shipping($detailed, '--details'), 100e6, 'the peak memory with --details');
    $count = fn (array $request) => substr_count(gzdecode($request['body']), '[sql] SELECT');
    same(120_000, array_sum(array_map($count, $detailed->requests())));
});
