<?php

declare(strict_types=1);

use Sonde\Tests\Recording;

$paths = fn (int $prices, int $listeners = 100) => array_filter([
    'App\Prices::$seen' => [1024, 1],
    'App\Prices::$seen;[]' => [0, $prices],
    'App\Prices::$seen;[];@App\Order' => [1024 * $prices, $prices],
    '$events' => [0, 1],
    '$events;[\'sent\']' => [0, 1],
    '$events;[\'sent\'];[]' => [0, $listeners],
    '$events;[\'sent\'];[];@Closure' => [2048 * $listeners, $listeners],
    '[code]' => [10_240, 1],
], fn ($path) => $path[1] > 0);
$file = fn (string $name, array $kept) => (new Recording())->cpu(['/a.php', 'md5'], 1000, request: 1)
    ->request(1, 'Resize', 0, 1000, kind: Recording::JOB)->heap([[['/a.php'], 5000]], 10)
    ->retention($kept, 20, outside: 4096, request: 1)->save(scratch($name));

test('a report of paths speaks of no calls, functions or requests', function () use ($file, $paths) {
    $file('a.sonde', $paths(300));
    $report = fn (string ...$options) => sonde('report', '-t', 'retained', ...[...$options, 'a.sonde']);
    $texts = array_map(fn ($more) => $report(...$more)->ok()->stdout, [[], ['--by', 'function'], ['--function', '[]']]);
    foreach ($texts as $text) {
        same(0, preg_match('/per request|call|function|categor|owner|sample|\blines?\b/i', $text), $text);
    }
    matches('/Who keeps the memory: 511 KiB.*\nPaths: .* \$events\[\'sent\'\]\[\] › Closure\n/s', $texts[0]);
    matches('/step or class\n +300 KiB .* App\\\\Order\n/', $texts[1]);
    matches('/What leads to it\n.*\n +300 KiB .*\$seen\n +200 KiB .*\[\'sent\'\]\n\nWhat it leads to\n/', $texts[2]);
    matches('/511 KiB .* Resize\n.*what was running at its snapshot/', $report('--by', 'endpoint')->ok()->stdout);
    foreach (['line', 'file', 'owner'] as $group) {
        contains("-t heap --by $group", $report('--by', $group)->exits(2)->stderr);
    }
    same([], $report('--json')->json()['categories']);
});

test('a step is a pattern as it is written', function () use ($file, $paths) {
    $file('a.sonde', $paths(300));
    $report = fn (string ...$filter) => sonde('report', '--json', ...[...$filter, 'a.sonde'])->json();
    $kibibytes = ['App\Prices::$seen' => 301, 'Prices::$seen[]' => 301, "['sent']" => 200, '[]' => 500, '[code]' => 10,
        '$events|[code]' => 210, 'Order$' => 300];
    foreach ($kibibytes as $pattern => $size) {
        $found = $report('--focus', $pattern);
        same(1024 * $size, $found['totals']['retained'], $pattern);
        same(1024 * $size, array_sum(array_column($found['retainers'], 'bytes')), "the rows of $pattern");
    }
    contains('No path matches', sonde('report', '-t', 'retained', '--focus', '$absent', 'a.sonde')->ok()->stdout);
});

test('without a snapshot, retained memory is unknown and not 0', function () use ($file, $paths) {
    (new Recording())->cpu(['md5'], 1000)->save(scratch('none.sonde'));
    same(null, sonde('report', '--json', 'none.sonde')->json()['totals']['retained']);
    contains("'sonde heap' asks", sonde('report', '-t', 'retained', 'none.sonde')->ok()->stdout);
    (new Recording())->meta('probes', 'time')->cpu(['md5'], 1000)->save(scratch('off.sonde'));
    contains("The probe 'retained' was off", sonde('report', '-t', 'retained', 'off.sonde')->ok()->stdout);
    $diff = sonde('diff', '-t', 'retained', '--fail-above', 0, $file('a.sonde', $paths(1)), 'none.sonde');
    contains('none.sonde has no snapshot', $diff->exits(1)->stderr);
});

test('diff compares keepers, also those of one side, and takes no change for noise', function () use ($file, $paths) {
    [$before, $after] = [$file('a.sonde', $paths(0)), $file('b.sonde', $paths(300, 0))];
    $diff = fn (string ...$more) => sonde('diff', '-t', 'retained', ...$more);
    $text = $diff($before, $after)->ok()->stdout;
    contains('211 KiB of retained memory in 1 heap', $text);
    contains('App\Prices::$seen[] went from 0 B to 300 KiB.', $text);
    matches('/\+300 KiB +new .* Prices::\$seen\[\]\n +-200 KiB +gone .* \$events\[\'sent\'\]\[\]\n$/D', $text);
    $rows = array_column($diff('--json', $before, $after)->json()['retainers'], 'bytes', 'path');
    $gone = $rows["\$events['sent'][]"];
    same([204_800.0, 0.0, 'less'], [$gone['before'], $gone['after'], $gone['verdict']]);

    $slightly = $file('c.sonde', $paths(310, 0));
    contains('grew by 3.2%', $diff('--fail-above', '3', $after, $slightly)->exits(3)->stderr);
    $diff('--fail-above', '4', $after, $slightly)->ok();
    contains('keeps the memory: none', $diff('--fail-above', '0', $after, $after)->ok()->stdout);
    file_put_contents(scratch('two.sonde'), file_get_contents($after) . file_get_contents($slightly));
    contains('different numbers of heaps', $diff($after, 'two.sonde')->ok()->stdout);
});

test('top shows the last snapshot of each process at work, from however old a segment', function () use ($paths) {
    $hour = fn (int $pid) => new Recording($pid, (int) ((microtime(true) - 3600) * 1e9));
    $old = $hour(1)->retention($paths(300, 0))->end(false);
    touch($old->save(scratch('spool/1/old.sonde')), time() - 3000);
    $old->next(3_590_000_000)->cpu(['md5'], 1000)->save(scratch('spool/1/new.sonde'));
    touch($hour(2)->retention($paths(0))->save(scratch('spool/1/killed.sonde')), time() - 3000);
    $picture = sonde('top', '-t', 'retained', '--window', '5m', 'spool')->ok()->stdout;
    matches('/311 KiB in 1 heap\n.*\n +Prices::\$seen\[\] +300 KiB /', $picture);
    lacks('$events', $picture);
});

test('speedscope and callgrind have the paths, and a trace has none', function () use ($file, $paths) {
    $file('a.sonde', $paths(300));
    $export = fn (string ...$more) => sonde('export', '-f', ...[...$more, 'a.sonde']);
    $scope = $export('speedscope', '-t', 'retained')->json();
    $spell = fn (array $stack) => implode(';', array_map(fn ($at) => $scope['shared']['frames'][$at]['name'], $stack));
    same(
        folded($export('folded', '-t', 'retained')->ok()->stdout),
        array_combine(array_map($spell, $scope['profiles'][0]['samples']), $scope['profiles'][0]['weights']),
    );
    $export('callgrind', '-t', 'retained', '-o', 'out')->ok();
    $annotated = run([program('callgrind_annotate'), '--inclusive=yes', scratch('out')])->ok()->stdout;
    matches('/^523,264 .*PROGRAM TOTALS.*^308,224 [^\n]*App\\\\Prices::\$seen$/ms', $annotated);

    $counters = array_filter($export('trace')->json()['traceEvents'], fn ($event) => $event['ph'] === 'C');
    same([['bytes' => 5000]], array_column($counters, 'args'));
    $export('trace', '-t', 'retained')->exits(2);
});
