<?php

// Every verb reads a spool and its history as one. The truth is what it said of the recordings themselves.

declare(strict_types=1);

use Sonde\Tests\Recording;

require_once __DIR__ . '/support.php';

/** Three workers over three minutes, of which one is on another host. Gives their files. */
$three = function (): array {
    mt_srand(17);
    return [
        to_spool(serve(shop_worker(), 300)->end()),
        to_spool(serve(shop_worker(20_000_000), 300)->end()),
        to_spool(serve(shop_worker(70_000_000, host: 'web2'), 200)->end()),
    ];
};

test('while the spool has everything, an archive changes no answer', function () use ($three) {
    $three();
    $before = sonde('report', '--json', 'spool')->ok();
    contains('archived ', archive()->stderr);
    $after = sonde('report', '--json', 'spool')->ok();
    same([$before->stdout, ''], [$after->stdout, $after->stderr]);
});

test('history keeps every total, count and stack, and percentiles within 1%', function () use ($three) {
    $three();
    $types = ['wall', 'cpu', 'wait', 'alloc', 'alloc-count', 'exceptions', 'operations', 'io-read'];
    $exports = fn () => array_map(fn ($type) => stacks('-t', $type, '--details'), $types);
    [$truth, $true_stacks] = [report(), $exports()];
    archive();
    evict();
    $found = report();
    same(exact($truth), exact($found));
    same(800, $found['requests']['web']);
    same($true_stacks, $exports());
    foreach ($truth['endpoints'] as $i => $endpoint) {
        foreach (['p50', 'p95', 'p99'] as $name) {
            within($endpoint[$name], $found['endpoints'][$i][$name], 0.01 * $endpoint[$name], $name);
        }
    }
    same(array_slice($truth['slowest'], 0, 20), array_slice($found['slowest'], 0, 20));
    matches('/rests on history.*steps of a minute.*exact/', warnings($found)['history']);
    matches('/^ *History +From /m', sonde('report', 'spool')->ok()->stdout);
    contains('rests on history', sonde('export', '-f', 'pprof', '-o', 'out.pb', 'spool')->ok()->stderr);
});

test('nothing counts twice, whichever recordings are left', function () use ($three) {
    $files = $three();
    $truth = exact(report());
    archive();
    $saved = array_map('file_get_contents', $files);
    for ($left = 0; $left < 8; $left++) {
        evict();
        foreach ($files as $i => $path) {
            $left >> $i & 1 && file_put_contents($path, $saved[$i]);
        }
        same($truth, exact(report()), "with the files $left");
        same($truth, exact(report('--threads', '1')));
        archive();
    }
});

test('a copy of an archived recording beside the spool counts once', function () use ($three) {
    copy($three()[1], scratch('copy.sonde'));
    $truth = exact(report());
    archive();
    evict();
    same($truth, exact(report('copy.sonde')));
    same($truth, exact(report('spool', scratch('spool/history'))));
    run(['cp', '-a', scratch('spool'), scratch('backup')])->ok();
    same($truth, exact(report('backup')));
});

test('the spools of two hosts are read together, each with its history', function () {
    mt_srand(2);
    to_spool(serve(shop_worker(), 50)->end(), 'spool/a');
    to_spool(serve(shop_worker(host: 'web2'), 70)->end(), 'spool/b');
    $truth = exact(report());
    sonde('archive', '--once', 'spool/a')->ok();
    archive();
    evict('spool/a');
    evict('spool/b');
    same($truth, exact(report()));
});

test('filters of labels, stacks and whole minutes give what they gave', function () use ($three) {
    $three();
    $filters = [
        ['--label', 'endpoint=/cart'], ['--label', 'host=web2'], ['--label', 'tenant=blue', '--label', 'version=1.4'],
        ['--label', 'operation.kind=sql'], ['--focus', 'step1$'], ['--ignore', 'PDO'], ['--hide', 'Shop::'],
        ['--since', at(MINUTE), '--until', at(2 * MINUTE)],
    ];
    $answers = fn () => array_map(
        fn ($filter) => [report(...$filter)['totals'], report(...$filter)['requests'], stacks(...$filter)],
        $filters,
    );
    $truth = $answers();
    archive();
    evict();
    same($truth, $answers());
    contains("'version' has values such as '1.4'", sonde('report', '--label', 'version=9', 'spool')->ok()->stderr);
    contains('the data is from', sonde('report', '--since', '1h', 'spool')->ok()->stderr);
});

test('a range that cuts a step is widened, and says so', function () use ($three) {
    $three();
    $whole = report('--since', at(MINUTE), '--until', at(2 * MINUTE))['totals'];
    archive();
    evict();
    $found = report('--since', at(MINUTE + 10_000_000), '--until', at(MINUTE + 20_000_000));
    same($whole, $found['totals']);
    matches('/wider than asked: it begins at .*:01:00 and ends at .*:01:59/', warnings($found)['history_range']);
    check(!isset(warnings(report('--since', at(MINUTE)))['history_range']), 'a whole minute is not widened');
});

test('a slow or failed request is kept whole, and a filter of requests says what it could not search', function () {
    mt_srand(3);
    $trace = str_repeat('5a', 16);
    $slow = ['request' => 901, 'trace' => $trace];
    $first = serve(shop_worker(), 900, 100_000)
        ->sleep(['/app/index.php', 'Mail::send /app/Mail.php:9', 'fgets'], 2_000_000, ...$slow, time: 102_000_000)
        ->request(901, '/cart', 100_000_000, 2_000_000, finished: false, trace: $trace)->end(false);
    to_spool($first);
    archive();
    to_spool(describe($first->next(102_000_000))
        ->cpu(['/app/index.php', 'render /app/view.php:3'], 500_000, ...$slow, time: 500_000)
        ->exception(['/app/index.php'], 'MailError', ...$slow, time: 500_000)
        ->request(901, '/cart', -2_000_000, 2_500_000, 500_000, trace: $trace)->end());
    $ask = fn () => [
        stacks('--request', $trace), stacks('--request', $trace, '-t', 'exceptions'),
        report('--slower-than', '1s')['slowest'],
    ];
    [$truth, $failures] = [$ask(), report('--status', '5xx')];
    same(2_500_000_000, array_sum($truth[0]));
    archive();
    evict();
    same($truth, $ask());
    $found = report('--status', '5xx');
    same([36, $failures['totals']], [count($found['slowest']), $found['totals']]);
    matches('/^--status 5xx cannot apply to the sums.* only 36 requests/', warnings($found)['history_filter']);
    contains('fgets', sonde('report', '--request', $trace, 'spool')->ok()->stdout);
    $trace = sonde('export', '-f', 'trace', 'spool')->ok();
    contains('Mail::send', $trace->stdout);
    contains('A timeline cannot apply', $trace->stderr);
});

test('a request that never finishes counts once, and one that finishes later does too', function () {
    $segment = shop_worker()->cpu(['/app/import.php', 'load'], 900_000, request: 1)
        ->request(1, 'import.php', 0, 900_000, finished: false, kind: Recording::SCRIPT)->chunk();
    $killed = shop_worker()->sleep(['/app/index.php', 'flock'], 800_000, request: 1)
        ->request(1, '/stuck', 0, 800_000, finished: false);
    to_spool($killed);
    to_spool($segment);
    $truth = exact(report());
    archive();
    archive();
    evict();
    same($truth, exact(report()));
    same([['/stuck', 'flock']], array_map(fn ($each) => [$each['endpoint'], $each['hottest']], report()['slowest']));

    to_spool($killed);
    to_spool($segment->cpu(['/app/import.php', 'save'], 100_000, request: 1)
        ->request(1, 'import.php', 0, 1_000_000, kind: Recording::SCRIPT)->end());
    $truth = exact(sonde('report', '--json', ...glob(scratch('spool/33/*')))->json());
    same([1, 1], [$truth['endpoints']['import.php']['count'], $truth['endpoints']['import.php']['finished']]);
    unlink(to_spool($killed));
    same($truth, exact(report()));
    archive();
    evict();
    same($truth, exact(report()));
});

test('both names of templates and hooks, heaps and their keepers outlive the recordings', function () {
    $types = ['wall', 'heap', 'heap-peak', 'retained'];
    $parts = array_flip(['retainers', 'heap_at_limit', 'heap_growth', 'fatal_errors', 'meta']);
    $ask = fn () => [
        array_map(fn ($type) => [stacks('-t', $type), stacks('-t', $type, '--details')], $types),
        array_intersect_key(report('--details'), $parts),
        array_column(report('--details', '--by', 'line')['groups'], 'self', 'name'),
    ];
    $view = ['name' => 'doDisplay', 'class' => '__TwigTemplate_1f', 'file' => '/1f.php', 'template' => 'cart.twig'];
    $hook = ['name' => 'do_action', 'file' => '/app/plugin.php', 'line' => 5, 'argument' => 'init'];
    $leak = ['/app/worker.php', 'remember /app/Prices.php:8'];
    $segment = shop_worker()->cpu([$hook, $view + ['line' => 40, 'template_line' => 3]], 7000)
        ->cpu([$hook, $view + ['line' => 40, 'template_line' => 4]], 3000)
        ->cpu([$hook, $view + ['line' => 55, 'template_line' => 4]], 2000);
    for ($job = 1; $job <= 10; $job++) {
        $segment->request($job, 'price', $job * 20_000_000 - 9000, 8000, kind: Recording::JOB)
            ->heap([[$leak, $job << 20, 100 * $job, 'price']], $job * 20_000_000, requestsFinished: $job);
        if ($job % 4 === 2) {
            $paths = ['Prices::$seen;[];@Order' => [$job << 20, 100 * $job]];
            $segment->retention($paths, $job * 20_000_000, outside: 4096, requestsFinished: $job);
        }
    }
    to_spool($segment->heap([[$leak, 16 << 20]], 201_000_000, Recording::HEAP_LIMIT, limit: 16 << 20)
        ->event(Recording::FATAL, 201_000_000, text: 'memory limit', value: 4096, stack: $leak)->end());
    $truth = $ask();
    check($truth[0][0][0] !== $truth[0][0][1] && $truth[1]['retainers'] && $truth[1]['heap_at_limit'], 'all exist');
    archive();
    evict();
    $found = $ask();
    ksort($truth[2]);
    ksort($found[2]);
    same($truth, $found);
});

test('a week is read in few steps, and its page has none finer than they are', function () {
    mt_srand(4);
    for ($hour = 0; $hour < 7 * 24; $hour += 5) {
        to_spool(serve(shop_worker($hour * HOUR), 30, 2 * MINUTE)->end());
    }
    $ranges = [
        [], ['--since', at(3 * DAY + HOUR)],
        ['--since', at(6 * DAY + 7 * MINUTE), '--until', at(6 * DAY + 21 * HOUR + 33 * MINUTE)],
    ];
    $answers = fn () => array_map(fn ($range) => report(...$range)['totals'], $ranges);
    $truth = $answers();
    archive();
    evict();
    same($truth, $answers());
    contains('steps of an hour', warnings(report())['history']);
    contains('steps of ten minutes', warnings(report('--until', at(2 * HOUR)))['history']);
    contains('steps of a minute', warnings(report('--since', at(6 * DAY + 20 * HOUR)))['history']);
    sonde('report', '--html', 'page.html', 'spool')->ok();
    matches('/"bucketWidth": ?3600000000000\b/', file_get_contents(scratch('page.html')));
});

test('the agent ships the spool alone, and says nothing of history', function () use ($three) {
    $three();
    archive();
    evict();
    $nobody = 'http://127.0.0.1:' . free_port();
    $result = sonde('agent', '--once', '--to', 'pyroscope', '--url', $nobody, '--state', 'state', 'spool');
    same([0, false], [$result->status, str_contains($result->stderr, 'history')]);
});
