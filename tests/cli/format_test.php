<?php

// The extension wrote these recordings. Every later release must read the same from them, so neither the files nor
// these figures may change.

declare(strict_types=1);

$stacks = function (string $file, string $type, string ...$options): array {
    $values = folded(sonde('export', '-f', 'folded', '-t', $type, $file, ...$options)->ok()->stdout);
    ksort($values);
    return $values;
};

// A worker with three jobs, and a script that dies at its memory limit.
$fixture = root('tests/fixtures/format-1.sonde');

test('a recording of format version 1 keeps its totals, requests and events', function () use ($fixture) {
    $result = sonde('report', '--json', '--by', 'label:tenant', $fixture);
    $report = $result->json();
    same(['', 0, 2], [$result->stderr, $report['damaged_files'], $report['processes']]);
    $totals = [
        'wall' => 797_437_000, 'cpu' => 66_770_000, 'wait' => 730_667_000, 'alloc' => 12_135_874,
        'alloc-count' => 9389, 'heap' => 11_690_150, 'heap-peak' => 11_690_150, 'exceptions' => 3,
    ];
    same($totals, array_intersect_key($report['totals'], $totals));
    same([66_770_000, 118_692_000, 611_975_000], array_values($report['time']));
    same(66, $report['samples']['wall']);
    same(
        ['checkout' => 520_572_000, 'invoice' => 256_671_000, 'export.php' => 19_918_000, 'worker.php' => 516_000],
        array_column($report['endpoints'], 'duration', 'name'),
    );
    same(
        ['idle' => 3, 'gc' => 3, 'compile' => 5, 'eval' => 3, 'fatal' => 1],
        array_filter(array_map(fn ($sums) => $sums['count'], $report['events'])),
    );
    same(
        ['blue' => 512_855_000, 'green' => 264_890_000, '' => 19_692_000],
        array_column($report['groups'], 'total', 'name'),
    );
    same([null, '0af7651916cd43dd8448eb211c80319c', null], array_column($report['slowest'], 'trace_id'));
    same(['web1', 'north'], [$report['meta']['host'], $report['slowest'][0]['labels']['region']]);
    same(['RuntimeException' => 13], array_column($report['exceptions'], 'line', 'class'));
    same(['memory limit' => 2_097_152], array_column($report['fatal_errors'], 'asked', 'cause'));
    same([7_827_088, 8_388_608], [$report['heap_at_limit']['used'], $report['heap_at_limit']['limit']]);
});

test('a recording of format version 1 keeps its stacks', function () use ($fixture, $stacks) {
    same([
        '/srv/app/export.php;fill;str_repeat' => 4_173_000,
        '/srv/app/worker.php;App\Cart::keep;str_repeat' => 60_879_000,
        '/srv/app/worker.php;App\Cart::pay;usleep' => 118_692_000,
        '/srv/app/worker.php;{closure:worker.php:21};App\Cart::total;md5' => 598_174_000,
        '[php]' => 9_791_000,
        '[unsampled]' => 5_728_000,
    ], $stacks($fixture, 'wall'));
    same([
        '/srv/app/export.php;fill;str_repeat' => 7_768_255,
        '/srv/app/worker.php;App\Cart::keep;str_repeat' => 3_067_383,
        '[php]' => 176_272,
        '[untracked]' => 678_240,
    ], $stacks($fixture, 'heap'));
});

// A worker with three jobs, which make operations of every kind, and read and write a file and a socket.
$fixture = root('tests/fixtures/format-2.sonde');

test('a recording of format version 2 keeps its totals and operations', function () use ($fixture) {
    $result = sonde('report', '--json', $fixture);
    $report = $result->json();
    same(['', 0, 1], [$result->stderr, $report['damaged_files'], $report['processes']]);
    $totals = [
        'wall' => 308_037_000, 'cpu' => 13_642_000, 'wait' => 294_395_000, 'alloc' => 5_232_137, 'alloc-count' => 912,
        'heap' => 339_120, 'heap-peak' => 2_426_980, 'exceptions' => 1, 'operations' => 3053, 'io-read' => 3_000_163,
        'io-write' => 2_000_066,
    ];
    same($totals, array_intersect_key($report['totals'], $totals));
    $operations = [];
    foreach ($report['operations'] as $item) {
        $figures = [$item['target'], $item['count'], $item['time'], $item['errors'], $item['max_per_request']];
        $operations["$item[kind]: $item[text]"] = $figures;
    }
    ksort($operations);
    same([
        'cache: FETCH cart' => [null, 2, 45_203_000, 0, 1],
        'file: stat /srv/app/var' => [null, 3000, 35_985_000, 0, 3000],
        'http: GET 127.0.0.1:8080/catalog' => ['127.0.0.1:8080', 1, 73_982_000, 0, 1],
        'http: GET 127.0.0.1:8080/rates/{id}' => ['127.0.0.1:8080', 2, 76_779_000, 0, 1],
        'lock: flock /srv/app/var' => [null, 1, 5000, 0, 1],
        'network: lookup localhost' => ['localhost', 1, 171_000, 0, 1],
        'process: sleep' => [null, 1, 35_112_000, 0, 1],
        'sql: CREATE TABLE products (id INTEGER PRIMARY KEY, price INTEGER)' => [null, 1, 272_000, 0, 1],
        'sql: SELECT * FROM missing WHERE name = ?' => [null, 1, 140_000, 1, 1],
        'sql: SELECT price FROM products WHERE id = ?' => [null, 42, 193_000, 0, 30],
        'sql: connect' => [null, 1, 201_000, 0, 1],
    ], $operations);
    $checkout = array_column($report['endpoints'], 'operations', 'name')['checkout'];
    same(['sql' => 42, 'http' => 2, 'cache' => 2], array_filter($checkout));
});

test('a recording of format version 2 keeps its stacks, media and runs', function () use ($fixture, $stacks) {
    [$archive, $download] = ['/srv/app/worker.php;App\archive', '/srv/app/worker.php;App\download;file_get_contents'];
    same([
        "$archive;is_file" => 49_553_000,
        "$archive;stream_get_contents" => 32_305_000,
        $download => 5_095_000,
        "$download;[http] GET 127.0.0.1:8080/catalog" => 72_947_000,
        '/srv/app/worker.php;App\rates;curl_exec;[http] GET 127.0.0.1:8080/rates/{id}' => 67_040_000,
        '/srv/app/worker.php;Sonde\with_operation;{closure:worker.php:44};usleep;[cache] FETCH cart' => 45_425_000,
        '/srv/app/worker.php;exec;[process] sleep' => 35_672_000,
    ], $stacks($fixture, 'wall', '--details'));
    same(42, $stacks($fixture, 'operations')['/srv/app/worker.php;App\prices;PDOStatement::execute']);
    same(["$archive;stream_get_contents" => 2_000_000], $stacks($fixture, 'io-read', '--label', 'io.kind=file'));
    same([$download => 1_000_163], $stacks($fixture, 'io-read', '--label', 'io.kind=socket'));
    same(["$archive;fwrite" => 2_000_000, $download => 66], $stacks($fixture, 'io-write'));

    $events = sonde('export', '-f', 'trace', $fixture)->json()['traceEvents'];
    $run = array_filter($events, fn ($event) => [$event['cat'], $event['name']] === ['operation', 'file']);
    [$start, $end] = array_column($run, 'ts');
    same(36_623, $end - $start, 'the length of a run, with its pauses');
});

// Three web requests that overlap in fibers, with a pattern's name and a snapshot of who keeps the memory.
$fixture = root('tests/fixtures/format-2-worker.sonde');

test("a recording of format version 2 keeps a worker's requests and retainers", function () use ($fixture, $stacks) {
    $report = sonde('report', '--json', $fixture)->json();
    same(['count' => 4, 'web' => 3, 'jobs' => 0, 'scripts' => 1, 'unfinished' => 0], $report['requests']);
    same([503, 200, 200], array_column($report['slowest'], 'status'));
    same([17_090_000, 684_000, 588_000], array_column($report['slowest'], 'cpu'));
    same([201_885_000, 2_563_024], [$report['totals']['wall'], $report['totals']['retained']]);
    ['path' => $path, 'bytes' => $bytes, 'site' => $site] = $report['retainers'][0];
    same(['App\Prices::$seen[]', 2_105_504, 17], [$path, $bytes, $site['line']]);

    $search = $stacks($fixture, 'wall', '--details', '--label', 'endpoint=GET /search');
    same([11_606_000, 30_099_000], [folded_self($search, 'preg_match(/(a|b)+c/)'), folded_total($search, 'App\wait')]);
});
