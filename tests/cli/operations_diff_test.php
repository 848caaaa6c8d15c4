<?php

// Operations and bytes in `diff`.

declare(strict_types=1);

use Sonde\Tests\Recording;

$stack = fn (string $function) => ['/app/index.php', "$function /app/a.php:3", 'PDO::query'];
// Each request is [endpoint, [table => calls or [calls, microseconds]]]. A call takes 100 µs unless said.
$save = function (string $name, array $requests, int $kind = Recording::WEB, string $target = 'db:1') use ($stack) {
    $recording = new Recording();
    foreach ($requests as $index => [$endpoint, $tables]) {
        foreach ($tables as $table => $use) {
            [$calls, $time] = is_array($use) ? $use : [$use, 100 * $use];
            $operation = ['sql', "SELECT * FROM $table", $target];
            $recording->calls($stack("load_$table"), $operation, $calls, $time, request: $index + 1);
        }
        $recording->sleep(['/app/index.php'], 100_000, request: $index + 1)
            ->request($index + 1, $endpoint, kind: $kind);
    }
    return $recording->save(scratch("$name.sonde"));
};
$script = fn (string $name, array $tables, string $target = 'db:1') =>
    $save($name, [['job.php', $tables]], Recording::SCRIPT, $target);
$gate = fn (string ...$arguments) => sonde('diff', '-t', 'operations', '--fail-above', '0', ...$arguments);
$changes = fn (string $output) => preg_replace(
    ['/^ +/', '/  +/', '~\|load_\w+\|/app/a.php:3$~'],
    ['', '|', ''],
    array_slice(explode("\n", matches('/^Changes in operations.+?(?=\n\n)/ms', $output)[0]), 2),
);

test('diff lists the operations that changed, whatever their port', function () use ($script, $changes) {
    $before = $script('before', ['meta' => 3, 'same' => 5, 'slow' => [1, 10_000], 'old' => 2, 'jitter' => [1, 50_000]]);
    $tables = ['meta' => 300, 'same' => 5, 'slow' => [1, 90_000], 'new' => 1, 'jitter' => [1, 55_000]];
    $after = $script('after', $tables, 'db:2');
    same(
        [
            '1|10.0 ms → 90.0 ms|SELECT * FROM slow', '3 → 300|300 µs → 30.0 ms|SELECT * FROM meta',
            '2 → 0|~ 200 µs → 0 ms|SELECT * FROM old', '0 → 1|~ 0 ms → 100 µs|SELECT * FROM new',
        ],
        $changes(sonde('diff', $before, $after)->ok()->stdout),
    );
    contains('FROM meta', $changes(sonde('diff', '-t', 'operations', $before, $after)->ok()->stdout)[0]);
    contains('Changes in operations: in all, none beyond noise', sonde('diff', $before, $before)->ok()->stdout);
    $narrow = run([built('sonde'), 'diff', $before, $after], ['COLUMNS' => '60'])->ok()->stdout;
    matches('~SELECT \* FROM meta\n +load_meta  /app/a.php:3\n~', $narrow);
});

test('one statement on two databases is two operations', function () use ($script, $changes) {
    $both = fn (string $name, int $first, int $second) => scratch("$name.sonde", file_get_contents(
        $script("$name-1", ['a' => $first], 'primary:1'),
    ) . file_get_contents($script("$name-2", ['a' => $second], 'replica:1')));
    $rows = $changes(sonde('diff', $both('before', 2, 200), $both('after', 200, 2))->ok()->stdout);
    sort($rows);
    matches('/^1 → 100\|.*\(primary:1\)\n100 → 1\|.*\(replica:1\)$/', implode("\n", $rows));
});

test('one more query fails the gate of a script, by name', function () use ($script, $gate) {
    $before = $script('before', ['users' => 5000, 'orders' => 300]);
    $gate($before, $script('same', ['users' => [5000, 9], 'orders' => 300]))->ok();
    $failed = $gate($before, $script('more', ['users' => 5000, 'orders' => 301]))->exits(3);
    contains('load_orders went from 300 to 301', $failed->stderr);
    contains(': 5,301 operations', $failed->stdout);
    matches('/^ +\+1 +\+0.3% +300 +301 +load_orders$/m', $failed->stdout);
    lacks('samples', $failed->stdout);
    contains('grew from nothing', $gate($script('none', []), $before)->exits(3)->stderr);
});

test('the same requests are compared exactly, however unlike they are', function () use ($save, $gate, $changes) {
    $suite = fn (int $extra) =>
        array_map(fn ($n) => ["test$n", ['a' => 20 * $n + ($n === 7 ? $extra : 0)]], range(1, 40));
    $failed = $gate($save('before', $suite(0)), $save('after', $suite(40)))->exits(3);
    same(['410 → 411|~ 41.0 ms → 41.1 ms|SELECT * FROM a'], $changes($failed->stdout));
});

test('chance among requests is noise, and a doubled loop is not', function () use ($save, $gate, $changes) {
    mt_srand(14);
    $traffic = fn (int $loop) => array_map(
        fn () => mt_rand(0, 3) ? ['/', ['posts' => 2]] : ['/list', ['posts' => 2, 'meta' => $loop * mt_rand(10, 90)]],
        range(1, 600),
    );
    $before = $save('before', $traffic(1));
    $alarms = 0;
    for ($pair = 0; $pair < 10; $pair++) {
        $output = sonde('diff', '-t', 'operations', $before, $save("same$pair", $traffic(1)))->ok()->stdout;
        contains('per request, none beyond noise', $output);
        same(0, preg_match('/^ +[+-].* load_meta$/m', $output), 'real changes of a function');
        $alarms += !str_contains($output, 'which noise could explain');
    }
    check($alarms <= 2, "$alarms of 10 totals differ, where one in twenty may");
    $rows = $changes($gate($before, $save('doubled', $traffic(2)))->exits(3)->stdout);
    matches('/^[\d.]+ → [\d.]+\|[^|]+\|SELECT \* FROM meta$/D', implode("\n", $rows));
});

test('one stalled call is no change of time', function () use ($save) {
    $calm = array_fill(0, 50, ['/', ['a' => [1, 1000]]]);
    $stalled = [['/', ['a' => [1, 3_000_000]]], ...array_slice($calm, 1)];
    contains('none beyond noise', sonde('diff', $save('before', $calm), $save('after', $stalled))->ok()->stdout);
});

test('a filter of kinds keeps counts and bytes per request', function () use ($stack, $gate) {
    $save = function (string $name, int $requests, int $others) use ($stack): string {
        $recording = new Recording();
        for ($id = 1; $id <= $requests; $id++) {
            $recording->calls($stack('query'), ['sql', 'SELECT ?'], 5, request: $id)
                ->calls($stack('get'), ['cache', 'GET'], $others, request: $id)
                ->io($stack('query'), 'write', 'socket', 1000, request: $id)
                ->io($stack('save'), 'write', 'file', 100 * $others, request: $id)->request($id, '/');
        }
        return $recording->save(scratch("$name.sonde"));
    };
    $sides = [$save('before', 20, 1), $save('after', 40, 2)];
    $gate(...$sides)->exits(3);
    contains('5 for each of 40 requests', $gate('--label', 'operation.kind=sql', ...$sides)->ok()->stdout);
    $bytes = fn (string ...$filter) => sonde('diff', '-t', 'io-write', '--fail-above', '5', ...$filter, ...$sides);
    contains('save went from 100 B to 200 B', $bytes()->exits(3)->stderr);
    $bytes('--label', 'io.kind=socket')->ok();
});

test('a side without the probe is not taken for one without operations', function () use ($save, $script, $gate) {
    [$old, $new] = [root('tests/fixtures/format-1.sonde'), $script('new', ['a' => 1])];
    contains('Changes in operations: not measured before', sonde('diff', $old, $new)->ok()->stdout);
    contains('Changes in operations: not measured after', sonde('diff', $new, $old)->ok()->stdout);
    lacks('operations', sonde('diff', $old, $old)->ok()->stdout);
    contains('did not measure operations', $gate($new, $old)->exits(1)->stderr);
    contains('did not measure bytes read', sonde('diff', '-t', 'io-read', $old, $new)->exits(1)->stderr);

    $served = $save('served', array_fill(0, 3, ['/', ['a' => 7]]));
    $partly = scratch('partly.sonde', file_get_contents($old) . file_get_contents($served));
    contains('per request, none beyond noise', $gate($partly, $served)->ok()->stdout);
});
