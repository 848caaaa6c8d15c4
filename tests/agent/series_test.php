<?php

// Pyroscope's limit on series, which all the hosts of a tenant share.

declare(strict_types=1);

use Sonde\Tests\Recording;
use Sonde\Tests\Server;

require_once __DIR__ . '/support/agent.php';

function visit_endpoints(Recording $worker, int $count): Recording
{
    static $id = 0;
    foreach (range(1, $count) as $page) {
        $worker->cpu(['md5'], 10, request: ++$id)->alloc(['md5'], 8, request: $id)->request($id, "/page$page");
    }
    return $worker;
}

function statuses(Server $server, int $from = 0): array
{
    return array_column(array_slice($server->requests(), $from), 'status');
}

test('the seventh host with 200 endpoints names the limit, sends fewer series, and later the rest once', function () {
    $server = new Server('pyroscope');
    $arguments = ['--to', 'pyroscope', '--url', $server->url, '--once'];
    foreach (range(1, 6) as $host) {
        spool(visit_endpoints(worker($host)->meta('host', "web$host"), 200), "spool$host");
        start_agent([...$arguments, "spool$host"])->wait()->ok();
    }
    spool($worker = visit_endpoints(worker(7)->meta('host', 'web7'), 200));
    $said = ship($server)->exits(1)->stderr;
    matches('~limit on series is reached.* only 50 values.*--max-label-values.*\(5000/5000\)~', $said);
    matches('/keeps out 2 requests.*the data is kept/', $said);
    same([200, 429, 429], statuses($server, 18));

    spool(visit_endpoints($worker, 200));
    ship($server->plan(series: 6_000))->ok();
    same(51, count($server->totals('wall', 'endpoint', array_slice($server->requests(), 21, 3))));
    foreach (['cpu', 'wall', 'alloc'] as $type) {
        same(array_sum(spool_totals($type)), $server->totals($type, 'host')['web7'], $type);
    }
});

test('a request with too many series holds up no other, and is not sent again while its series count', function () {
    $server = (new Server('pyroscope'))->plan(series: 4);
    spool($small = worker(1, 'small', 30)->alloc(['md5'], 1));
    spool(worker(2, 'large')->alloc(['md5'], 1, labels: ['k' => 'a'])->alloc(['md5'], 1, labels: ['k' => 'b']));
    $agent = follow($server);
    await_message($agent, 'limit on series');
    foreach (range(2, 4) as $total) {
        spool($small->alloc(['md5'], 1));
        eventually(fn () => $server->totals('alloc', 'service_name')['small'] === $total, 'the other service arrives');
    }
    lacks('will be tried again', $agent->stop()->ok()->stderr);
    same([200, 429, 200, 200, 200], statuses($server));
});

test('labels are cut further for as long as new batches are refused, and come back after a day', function () {
    $server = (new Server('pyroscope'))->plan(series: 0);
    $worker = worker(1);
    $cuts = [];
    foreach (range(1, 4) as $round) {
        spool($worker->alloc(['md5'], 1, labels: ['k' => "v$round"]));
        $said = ship($server, ['--max-label-values', '16'])->exits(1)->stderr;
        preg_match_all('/keeps only (\d+) values/', $said, $found);
        $cuts[] = implode(',', $found[1]);
    }
    same(['4', '1', '0', ''], $cuts);

    $state = state_directory() . '/state.jsonl';
    $yesterday = (time() - 86_401) * 10 ** 9;
    file_put_contents($state, preg_replace('/"time":\d+/', "\"time\":$yesterday", file_get_contents($state)));
    spool($worker->alloc(['md5'], 1, labels: ['k' => 'v5']));
    ship($server->plan(), ['--max-label-values', '16'])->ok();
    same(['' => 1, 'v1' => 1, 'v2' => 1, 'v3' => 1, 'v5' => 1], $server->totals('alloc', 'k'));
});

test('refused requests make way when they would keep new data in the spool', function () {
    $refusal = ['status' => 429, 'body' => '{"message":"Maximum active series limit exceeded (5000/5000)"}'];
    $server = (new Server('pyroscope'))->plan(otherwise: $refusal, decode: false);
    array_map(fn ($pid) => spool(serve_request(worker($pid, "service$pid"))), range(1, 51));
    contains('data is lost: 5 requests that the limit on series', ship($server)->exits(1)->stderr);
    spool(worker(99)->alloc(['md5'], 7));
    ship($server->plan(answers: [200], otherwise: 503), ['--retry-for', '0'])->exits(1);
    same(['shop' => 7], $server->totals('alloc', 'service_name'));
});

test('a 429 about the rate is an outage, and costs no labels', function () {
    $refusal = ['status' => 429, 'body' => '{"code":"resource_exhausted","message":"push rate limit exceeded"}'];
    $server = (new Server('pyroscope'))->plan(answers: [$refusal]);
    spool(serve_request(worker(1)));
    contains('sent 4 requests', only_message(ship($server)->ok()));
    same_totals($server);
});
