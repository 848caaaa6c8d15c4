<?php

declare(strict_types=1);

use Sonde\Tests\Recording;

// The paths of a worker after $n jobs of each of two kinds, which keep an order each.
$paths = fn (int $n) => [
    'App\Prices::$seen' => [56, 1],
    'App\Prices::$seen;[]' => [32 * $n, $n],
    'App\Prices::$seen;[];@App\Order' => [56 * $n, $n],
    'App\Prices::$seen;[];@App\Order;->lines' => [56 * $n, $n],
    'App\Prices::$seen;[];@App\Order;->lines;[]' => [3856 * $n, 10 * $n],
    '$events' => [0, 1],
    '$events;@Events' => [56, 1],
    '$events;@Events;->listeners' => [376, 1],
    '$events;@Events;->listeners;[\'sent\']' => [56, 1],
    '$events;@Events;->listeners;[\'sent\'];[]' => [16 * $n, $n],
    '$events;@Events;->listeners;[\'sent\'];[];@Closure' => [984 * $n, $n],
    '$events;@Events;->listeners;[\'sent\'];[];@Closure;closure $order' => [0, $n],
    '$events;@Events;->listeners;[\'sent\'];[];@Closure;closure $order;@App\Order' => [5000 * $n, $n],
    '[code]' => [300_000, 0],
];
$origins = fn (string $path, string $job) =>
    array_fill(0, 5, [$path, ['/app/jobs.php', 'load /app/jobs.php:9', 'json_decode'], $job, 100_000]);
$worker = function (int $pid = 1000) use ($paths, $origins): Recording {
    $recording = (new Recording($pid))->retention($paths(100), 200_000 - 400, outside: 50_000);
    for ($job = 0; $job < 600; $job++) {
        $recording->request($job + 1, ['Resize', 'Invoice'][$job % 2], $job * 1000, 500, kind: Recording::JOB);
    }
    return $recording->retention($paths(300), 600_000, outside: 80_000, origins: [
        ...$origins('App\Prices::$seen;[];@App\Order;->lines;[]', 'Resize'),
        ...$origins('$events;@Events;->listeners;[\'sent\'];[];@Closure', 'Invoice'),
    ]);
};
$rows = function (Recording ...$recordings): array {
    $files = array_map(fn ($each) => $each->save(scratch("$each->pid.sonde")), $recordings);
    return array_column(sonde('report', '--json', ...$files)->json()['retainers'], null, 'path');
};

test('a keeper has all that its elements hold, with their line, job and growth', function () use ($worker, $rows) {
    $found = $rows($worker());
    $closures = "\$events->listeners['sent'][] › closure \$order";
    same([$closures, 'App\Prices::$seen[]', '[code]', '[outside the heap]', '[other paths]'], array_keys($found));
    same([
        'path' => 'App\Prices::$seen[]', 'bytes' => 1_200_000, 'count' => 300, 'growth' => 800_000, 'rate' => 4000.0,
        'remainder' => false, 'classes' => ['App\Order'], 'shared_with' => null,
        'site' => ['function' => 'load', 'file' => '/app/jobs.php', 'line' => 9], 'endpoint' => 'Resize',
    ], $found['App\Prices::$seen[]']);
    same([1_800_000, ['Closure', 'App\Order']], [$found[$closures]['bytes'], $found[$closures]['classes']]);
    same([80_000, 30_000], [$found['[outside the heap]']['bytes'], $found['[outside the heap]']['growth']]);
});

test('workers add up, and one with a single snapshot adds no growth', function () use ($worker, $rows, $paths) {
    $single = (new Recording(3000))->retention($paths(50));
    $row = $rows($worker(1000), $worker(2000), $single)['App\Prices::$seen[]'];
    same([2_600_000, 650, 1_600_000, 4000.0], [$row['bytes'], $row['count'], $row['growth'], $row['rate']]);
    same(null, $rows($single)['App\Prices::$seen[]']['growth']);
});

test('two web requests that died are two heaps, and give no growth', function () use ($rows, $paths) {
    $recording = (new Recording())->request(1, '/a', 0, 500)->request(2, '/a', 1000, 500)
        ->retention($paths(50), 400, Recording::CAUSE_LIMIT, request: 1)
        ->retention($paths(90), 1400, Recording::CAUSE_LIMIT, request: 2);
    $row = $rows($recording)['App\Prices::$seen[]'];
    same([90, null], [$row['count'], $row['growth']]);
});

test('the table, the findings and the type retained tell the same', function () use ($worker) {
    $file = $worker()->save(scratch('worker.sonde'));
    $wide = run([built('sonde'), 'report', '-t', 'retained', $file], ['COLUMNS' => '160'])->ok()->stdout;
    matches('~Prices::\$seen\[\] +1.14 MiB +3.91 KiB +300 Order +load  /app/jobs.php:9 +Resize\n~', $wide);
    $narrow = run([built('sonde'), 'report', '-t', 'heap', $file], ['COLUMNS' => '80'])->ok()->stdout;
    matches('~Prices::\$seen\[\]\n +300 Order from load  /app/jobs.php:9 in Resize\n~', $narrow);

    $report = sonde('report', '--json', $file)->json();
    same(['leak', 'leak'], array_column($report['findings'], 'code'));
    contains('App\Prices::$seen[] keeps 1.14 MiB (300 Order), and grows by 3.91 KiB', $report['findings'][1]['text']);
    same([9, 'Resize'], [$report['findings'][1]['line'], $report['findings'][1]['endpoint']]);

    $stacks = folded(sonde('export', '-f', 'folded', '-t', 'retained', $file)->ok()->stdout);
    same(3856 * 300, $stacks['App\Prices::$seen;[];App\Order;->lines;[]']);
    same($report['totals']['retained'], array_sum($stacks));
    same($report['totals']['retained'] + 80_000, array_sum(array_column($report['retainers'], 'bytes')));
});

test('one service among many gets a row of its own, and a table of tables one for all', function () use ($rows) {
    $found = $rows((new Recording())->retention([
        '$services' => [56, 1],
        '$services;[]' => [4000, 100],
        '$services;[];@Service' => [99_000, 99],
        '$services;[];@Logger' => [56, 1],
        '$services;[];@Logger;->records' => [56, 1],
        '$services;[];@Logger;->records;[]' => [900_000, 5000],
        '$map' => [56, 1],
        '$map;[]' => [1000, 10],
        '$map;[];[]' => [100_000, 3000],
        '$map;[];[];@Order' => [300_000, 2000],
        '$map;[];[];@Line' => [100_000, 1000],
    ]));
    same(
        ['$services[] › Logger->records[]' => 900_000, '$map[][]' => 501_000, '$services[]' => 103_112],
        array_slice(array_column($found, 'bytes', 'path'), 0, 3),
    );
    same([3000, ['Order', 'Line']], [$found['$map[][]']['count'], $found['$map[][]']['classes']]);
});

test('a row is shared if its values are, and not for the service that it hangs on', function () use ($rows, $paths) {
    $orders = 'App\Prices::$seen;[];@App\Order';
    $sharers = fn (array $shared) => array_values(array_filter(
        array_column($rows((new Recording())->retention($paths(100), shared: $shared)), 'shared_with'),
    ));
    same(['$list[]'], $sharers([$orders => ['$list;[]', 100, 100]]));
    same(['$alias'], $sharers(['App\Prices::$seen' => ['$alias', 1, 1]]));
    same([], $sharers([$orders => ['$last', 1, 1]]));
    same([], $sharers(['$events;@Events' => ['$app', 1, 30]]));
    same([], $sharers(["$orders;->lines" => ["$orders;->copy", 100, 100]]));
});

test('a snapshot that failed says why, and leaves the one before it', function () use ($paths) {
    $file = (new Recording())->retention($paths(10))->retention([], 100, failure: 'the copy was killed')
        ->save(scratch('failed.sonde'));
    $report = sonde('report', '--json', $file)->json();
    same(10, array_column($report['retainers'], 'count', 'path')['App\Prices::$seen[]']);
    contains('failed: the copy was killed.', array_column($report['warnings'], 'text', 'code')['snapshot_failed']);
});

test('live blocks have the endpoint that allocated them, to group and to filter by', function () {
    $file = (new Recording())->request(1, 'Ping', 0, 500, kind: Recording::JOB)->heap([
        [['load /a.php:1'], 7000, 1, 'Resize'],
        [['load /a.php:1'], 300, 1],
        [['boot /a.php:2'], 20, 1, ''],
    ], 100, request: 1)->save(scratch('live.sonde'));
    $groups = sonde('report', '--json', '-t', 'heap', '--by', 'endpoint', $file)->json()['groups'];
    same([['Resize', 7000], ['Ping', 300], [null, 20]], array_map(fn ($row) => [$row['name'], $row['self']], $groups));
    same(7000, sonde('report', '--json', '--label', 'endpoint=Resize', $file)->json()['totals']['heap']);
});

test('under sonde run, a script that grows is copied unasked', function () {
    $script = scratch('grow.php', '<?php for ($i = 0; $i < 6000; $i++) { $lines[] = str_repeat("x", 1000); }');
    sonde('run', '-o', scratch('grow.sonde'), '--', php_binary(), $script)->ok();
    $row = sonde('report', '--json', scratch('grow.sonde'))->json()['retainers'][0];
    same(['$lines[]', 6000], [$row['path'], $row['count']]);
});

test("an endpoint whose blocks have all been freed has no live heap", function () {
    $recording = (new Recording())->heap([[['load /a.php:1'], 7000, 1, 'Resize']], 100);
    foreach ([200, 300] as $time) {
        $recording->heap([[['load /a.php:1'], 300, 1, 'Ping']], $time);
    }
    $file = $recording->save(scratch('freed.sonde'));
    same(0, sonde('report', '--json', '--label', 'endpoint=Resize', $file)->json()['totals']['heap']);
    same(7000, sonde('report', '--json', '--label', 'endpoint=Resize', '--until', '@1704164645.00015', $file)
        ->json()['totals']['heap']);
});

test("a worker's start-up is no job, and a class is not the function of its name", function () use ($rows, $origins) {
    $row = $rows((new Recording())->request(1, 'worker.php', 0, 50, kind: Recording::SCRIPT)
        ->request(2, 'Ping', 100, 50, kind: Recording::JOB)->cpu(['Logger /app/lib.php:3'], 10)
        ->retention(
            ['$all' => [56, 1], '$all;[]' => [1000, 100], '$all;[];@Logger' => [99_000, 100]],
            origins: $origins('$all;[];@Logger', 'worker.php'),
        ))['$all[]'];
    same([null, ['Logger']], [$row['endpoint'], $row['classes']]);
});

test('a leak that is let go at the end is a finding, and growth that stopped early is none', function () use ($paths) {
    $findings = function (int $until, callable $used) use ($paths): array {
        $recording = (new Recording())->retention($paths(100), 99_900)->retention($paths($until), $until * 1000 - 100);
        for ($job = 1; $job <= 1000; $job++) {
            $recording->request($job, 'job', $job * 1000, 500, kind: Recording::JOB);
            $heap = [[['load /a.php:1'], $used($job)]];
            $job % 50 || $recording->heap($heap, $job * 1000 + 600, requestsFinished: $job);
        }
        $report = sonde('report', '--json', $recording->save(scratch("$until.sonde")))->json();
        return array_column($report['findings'], 'code');
    };
    same(['leak', 'leak'], $findings(990, fn (int $job) => $job < 1000 ? 10_000 * $job : 1));
    same([], $findings(300, fn (int $job) => 10_000 * min($job, 300)));
    same([], $findings(700, fn (int $job) => 10_000 * min($job, 700)));
});
