<?php

// Pyroscope 2, with its default storage and with that of version 1.

declare(strict_types=1);

use Sonde\Tests\Pyroscope;
use Sonde\Tests\Recording;
use Sonde\Tests\Result;
use Sonde\Tests\Server;

require_once __DIR__ . '/support/fleet.php';
require_once __DIR__ . '/support/Pyroscope.php';

const PYROSCOPE_V1 = ['architecture.storage' => 'v1', 'write-path' => 'ingester'];
const PYROSCOPE_V2 = ['architecture.storage' => 'v2'];

function pyroscope_ship(Pyroscope $to, string $spool = 'spool', string ...$options): Result
{
    return start_agent(['--to', 'pyroscope', '--url', $to->url, '--once', ...$options, $spool])->wait(120);
}

/** The fleet ships, and one host goes on recording while the server is down. */
function pyroscope_ship_fleet(Pyroscope $server, int $signal): void
{
    fleet_record();
    $agents = fleet_agents('pyroscope', $server->url, '--details');
    eventually('fleet_is_shipped', 'the spools are shipped', 120);

    $server->stop($signal);
    fleet_worker('web2');
    await_message($agents['web2'], 'cannot send');
    $server->start();
    eventually('fleet_is_shipped', 'the rest is shipped', 120);
    $said = implode(array_map(fn ($agent) => $agent->stop()->ok()->stderr, $agents));
    same([], preg_grep('/reject|lost|series/', explode("\n", $said)));
}

function pyroscope_has_fleet(Pyroscope $server, string $when): void
{
    fleet_same_totals($server->totals(...), $when);
    foreach ([...FLEET_SUMMED, ...FLEET_GAUGES] as $type) {
        $stacks = [];
        foreach (spool_totals($type, 'fleet', '--details') as $stack => $value) {
            $frames = explode(';', $stack);
            if (count($frames) > 1_000) {
                array_splice($frames, 250, -749, '[truncated]');
            }
            $stacks[implode(';', $frames)] = $value;
        }
        ksort($stacks);
        same($stacks, $server->flames($type), "the flame graph of $type $when");
    }
    contains(';PDO::query;[sql] ' . FLEET_STATEMENT, implode("\n", array_keys($server->flames('wall'))));
    $ofSpan = sonde('report', '--json', '--request', FLEET_TRACE, 'fleet')->json()['totals']['wall'];
    same($ofSpan, array_sum($server->flames('wall', FLEET_SPAN)), "the time of a span $when");
    foreach ([1, 17_000] as $number) {
        same(['md5' => 1_000], $server->flames('cpu', sprintf('1%015x', $number)), "a span of a split profile $when");
    }
    $labels = preg_grep('/^__/', $server->query('LabelNames')['names'], PREG_GREP_INVERT);
    same('endpoint env exception host io_kind operation_kind pyroscope_spy service_name team', implode(' ', $labels));
}

/** Segments are compacted when they are 36 seconds old and another comes, so this adds an exception to $spool. */
function pyroscope_compact(Pyroscope $server, string $spool): void
{
    $segments = fn () => $server->metric('\w*compaction_global_queue_blocks_current\{level="0"');
    $jobs = fn () => $server->metric('\w*compaction_scheduler_queue_jobs\{');
    // If none waited, the first that is added has to wait for the second.
    for ($pid = 77_777, $waited = false; !$waited; $pid++) {
        check($pid < 77_779, 'segments wait to be compacted');
        sleep(37);
        $waited = $segments() > 0;
        $last = worker($pid)->meta('host', 'web2')->exception(['last'], 'Error', request: 1)->request(1, 'POST /pay');
        spool($last, $spool);
        pyroscope_ship($server, $spool)->ok();
    }
    eventually(fn () => !$segments() && !$jobs(), 'all is compacted', 90);
    check($server->metric('\w*compaction_worker_jobs_completed_total\{.*status="success"') > 0, 'a job has run');
}

/** Sends the allocations of one request twice, and others that are a microsecond later, from another state. */
function pyroscope_send_doubles(Pyroscope $server): void
{
    $start = (time() - 20) * 10 ** 9;
    spool((new Recording(1, $start))->meta('service', 'shop')->alloc(['repeated'], 100));
    ship($standIn = new Server('pyroscope'))->ok();
    [$request] = $standIn->requests();
    foreach ([1, 2] as $try) {
        same(200, $server->http($request['path'], $request['body'], $request['headers']['content-type'])[0]);
    }
    spool((new Recording(2, $start + 1_000))->meta('service', 'shop')->alloc(['beside'], 7), 'other');
    pyroscope_ship($server, 'other')->ok();
}

test("with its defaults, Pyroscope has the report's totals after a crash, before and after compaction", function () {
    $server = new Pyroscope();
    pyroscope_ship_fleet($server, 9);
    // By default it shows nothing that is older than all it has compacted.
    $server->stop();
    $server->start(PYROSCOPE_V2);
    pyroscope_has_fleet($server, 'in segments');
    $server->stop();
    $server->start();
    pyroscope_compact($server, 'fleet/web2');
    pyroscope_has_fleet($server, 'after compaction');
});

test("version 1's storage has the report's totals after an outage, in memory and after a flush", function () {
    $server = new Pyroscope(PYROSCOPE_V1);
    pyroscope_ship_fleet($server, 15);
    pyroscope_has_fleet($server, 'with some in memory');
    $server->stop();
    $server->start();
    pyroscope_has_fleet($server, 'after a flush');
});

test('a new server shows nothing before its first compaction, unless it has only the new storage', function () {
    $server = new Pyroscope();
    spool(serve_request(worker(1)));
    pyroscope_ship($server)->ok();
    same([], $server->flames('wall'));
    $server->stop();
    $server->start(PYROSCOPE_V2);
    same(spool_totals('wall'), $server->flames('wall'));
});

test('a repeated request counts twice until it is compacted, and then once', function () {
    $server = new Pyroscope(PYROSCOPE_V2);
    pyroscope_send_doubles($server);
    same(['beside' => 7, 'repeated' => 200], $server->flames('alloc'));
    pyroscope_compact($server, 'other');
    same(['beside' => 7, 'repeated' => 100], $server->flames('alloc'));
});

test("version 1's storage keeps one profile for a series and millisecond", function () {
    $server = new Pyroscope(PYROSCOPE_V1);
    pyroscope_send_doubles($server);
    same(['repeated' => 100], $server->flames('alloc'));
});

test('twenty services are shipped in a few segments, and with trace ids that make no series', function () {
    $server = new Pyroscope(PYROSCOPE_V2);
    foreach (range(1, 20) as $pid) {
        spool(serve_request(worker($pid, "service$pid"))->cpu(['traced'], 1, trace: FLEET_TRACE, span: FLEET_SPAN));
    }
    $began = microtime(true);
    contains('sent 80 requests', pyroscope_ship($server, 'spool', '--trace-ids')->ok()->stderr);
    check(microtime(true) - $began < 20, 'it takes under half the time of 80 segments');
    same(spool_totals('wall'), $server->flames('wall'));
    same([], array_intersect(['trace_id', 'span_id'], $server->query('LabelNames')['names']));
});

test("at version 1's limit on series part of a request is kept, and the rest comes later and once", function () {
    $server = new Pyroscope(PYROSCOPE_V1 + ['ingester.max-global-series-per-tenant' => 30]);
    $worker = worker(1);
    foreach (range(1, 50) as $id) {
        $worker->alloc(['md5'], 1, request: $id)->request($id, "/page$id");
    }
    spool($worker);
    matches('~limit on series is reached.*\(30/30\)~', pyroscope_ship($server)->exits(1)->stderr);
    // An endpoint takes one series for the bytes and one for the blocks.
    same(['md5' => 15], $server->flames('alloc'));
    $server->stop();
    $server->start(['ingester.max-global-series-per-tenant' => 100]);
    pyroscope_ship($server)->ok();
    same(['md5' => 50], $server->flames('alloc'));
});

test('Pyroscope takes what is 54 minutes old, refuses what is an hour old, and asks for its tenant', function () {
    $server = new Pyroscope(PYROSCOPE_V2 + ['auth.multitenancy-enabled' => 'true']);
    spool(worker(1, age: 54 * 60)->alloc(['md5'], 1));
    matches('/answered 401 .*the data is kept/', pyroscope_ship($server)->exits(1)->stderr);
    contains('sent 1 request', pyroscope_ship($server, 'spool', '--tenant', 'a')->ok()->stderr);
    spool(worker(2, age: 61 * 60)->alloc(['md5'], 1));
    $said = pyroscope_ship($server, 'spool', '--tenant', 'a', '--max-age', '0')->exits(1)->stderr;
    matches('/is dropped: .* answered 400: .*outside of ingestion window/', $said);
});

test('labels that the agent has made to fit are taken', function () {
    $server = new Pyroscope(PYROSCOPE_V2);
    $worker = worker(1, "caf\xe9")->meta('host', 'web1')->meta('env', 'prod')->meta('version', '1');
    array_map(fn ($i) => $worker->meta("label.static$i", 'x'), range(1, 10));
    $odd = ['thread id' => 'a', '__name__' => 'b', '1st' => 'c', 'span_id' => 'd', 'é' => str_repeat("\xff", 1000)];
    $in = ['labels' => $odd + ['more' => 'e'], 'request' => 1, 'trace' => FLEET_TRACE, 'span' => FLEET_SPAN];
    spool($worker->cpu(["f\xff"], 1, ...$in)->io(['fread'], 'read', 'file', 5, ...$in)->request(1, '/cart'));
    contains('labels fit', pyroscope_ship($server, 'spool', '--trace-ids')->ok()->stderr);
    same(['caf\xE9' => 1_000], $server->totals('cpu', 'service_name'));
    same(['/cart' => 5], $server->totals('io-read', 'endpoint'));
    same(['f\xFF' => 1_000], $server->flames('cpu'));
});

test('through OTLP, Pyroscope files profiles under other ids', function () {
    $server = new Pyroscope(PYROSCOPE_V2);
    spool(serve_request(worker(1)));
    start_agent(['--to', 'otlp', '--url', $server->url, '--once', 'spool'])->wait()->ok();
    $ids = array_column($server->query('ProfileTypes')['profileTypes'], 'ID');
    same(5, count($ids));
    same(['wall' => Pyroscope::IDS['wall']], array_intersect(Pyroscope::IDS, $ids));
});
