<?php

// Pyroscope 2 answers only twice a second, so the agent sends it several requests at once.

declare(strict_types=1);

use Sonde\Tests\Server;

require_once __DIR__ . '/support/agent.php';

/** Each makes four requests to Pyroscope. */
function spool_services(int $count): void
{
    array_map(fn ($pid) => spool(serve_request(worker($pid, "service$pid"))), range(1, $count));
}

function wave_sizes(Server $server): array
{
    return array_values(array_count_values(array_column($server->requests(), 'segment')));
}

test('a slow Pyroscope gets requests side by side, and everything once', function () {
    $server = (new Server('pyroscope'))->plan(segments: 0.5);
    spool_services(9);
    contains('sent 36 requests', only_message(ship($server)->ok()));
    same([1, 1, 16, 16, 2], wave_sizes($server));
    same_totals($server);
});

test('after a failure in a wave the agent pauses, sends singly, and repeats only what failed', function () {
    $pause = ['status' => 429, 'headers' => ['Retry-After: 1']];
    $answers = [200, 200, 200, 503, $pause, ['status' => 400, 'body' => 'odd'], 'drop', 200];
    $server = (new Server('pyroscope'))->plan(segments: 0.3, answers: $answers);
    spool_services(2);
    matches('/^[^\n]* was rejected, and is dropped: .*odd\n$/', ship($server)->exits(1)->stderr);
    same([1, 1, 6, 1, 1, 1], wave_sizes($server));
    $requests = $server->requests();
    check($requests[8]['at'] - $requests[7]['at'] >= 1, 'the pause is kept');
    same(7, count(array_unique(array_column($server->taken(), 'body'))));
});

test('large requests go singly, since together they would pass the limit on bursts', function () {
    $server = (new Server('pyroscope'))->plan(segments: 0.3, decode: false);
    foreach (range(1, 4) as $pid) {
        $worker = worker($pid, "service$pid");
        array_map(fn () => $worker->alloc([bin2hex(random_bytes(500))], 8), range(1, 300));
        spool($worker);
    }
    ship($server)->ok();
    same([1, 1, 1, 1], wave_sizes($server));
});

test('the other back ends would count a repeated request twice, and get one at a time', function () {
    spool_services(4);
    foreach (['datadog', 'otlp'] as $backend) {
        ship($server = (new Server($backend))->plan(segments: 0.3))->ok();
        same([1, 1, 1, 1], wave_sizes($server), $backend);
    }
});
