<?php

declare(strict_types=1);

use Sonde\Tests\CgiWorker;

require_once __DIR__ . '/support/recorded.php';

/** A block so large that it is always sampled, so the samples count the hooked requests. */
const BLOCK = 'function block() { return str_repeat("x", 1500000); } $block = block(); ';
const CERTAIN = ['alloc_interval' => '64K'];

function hooked_requests(CgiWorker $worker, string $path): int
{
    return $worker->spool->report('alloc', '--focus', '^block$', '--label', "endpoint=GET $path")['samples']['alloc'];
}

test('hooking a share of requests leaves estimates unbiased, and the peak unweighted', function () {
    alone();
    $worker = new CgiWorker(BLOCK, ['alloc_share' => '25%'] + CERTAIN);
    for ($i = 0; $i < 1600; $i++) {
        $worker->get($i % 2 ? '/odd' : '/even');
    }
    $worker->spool->await(1600);
    foreach (['/odd', '/even'] as $path) {
        // Five standard deviations.
        within(200, hooked_requests($worker, $path), 62, 'hooked requests');
        within(800, $worker->spool->total('block', 'alloc', '--label', "endpoint=GET $path") / 1.5e6, 250, 'blocks');
    }
    within(1.5e6, $worker->spool->total('block', 'heap-peak'), 1e4);
});

test('a quiet worker hooks every request', function () {
    alone();
    $worker = new CgiWorker(BLOCK, CERTAIN);
    for ($i = 0; $i < 50; $i++) {
        $worker->get('/');
    }
    $worker->spool->await(50);
    same(50, hooked_requests($worker, '/'));
    within(50, $worker->spool->total('block', 'alloc') / 1.5e6, 0.1, 'blocks');
});

test('an endpoint that came near its limit is always hooked from then on, and no other is', function () {
    $worker = new CgiWorker(BLOCK . '
        function hoard($count) { for ($all = []; $count--;) { $all[] = str_repeat("x", 100000); } return $all; }
        $all = hoard($_GET["count"] ?? 0);', ['alloc_share' => 0] + CERTAIN, ['memory_limit' => '32M']);
    $worker->get('/dies?count=1000');
    $worker->spool->await(1);
    same('[untracked]', $worker->spool->report()['heap_at_limit']['sites'][0]['function']);

    for ($i = 0; $i < 6; $i++) {
        $worker->get('/near?count=270');
    }
    // PHP keeps the chunks of those requests, and counts them in the real usage of these.
    foreach (['/small', '/small', '/near', '/dies?count=1000'] as $url) {
        $worker->get($url);
    }
    $worker->spool->await(11);
    same([6, 1, 0], array_map(fn ($path) => hooked_requests($worker, $path), ['/near', '/dies', '/small']));
    same('hoard', $worker->spool->report()['heap_at_limit']['sites'][0]['function']);
});
