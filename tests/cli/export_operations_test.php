<?php

// Operations and I/O in the exports that are text. pprof has a file of its own, and OTLP is tested with the agent.

declare(strict_types=1);

use Sonde\Tests\Recording;

$recording = function (): string {
    $load = ['/app/index.php', 'load /app/load.php:4', 'PDO::query'];
    $fetch = ['/app/index.php', 'fetch /app/fetch.php:8', 'curl_multi_exec'];
    $query = ['sql', 'SELECT total FROM invoices WHERE id = ?', 'ledger.test:3306'];
    return (new Recording(7))
        ->cpu($load, 1000, request: 1)->sleep($load, 4000, request: 1, operation: $query)
        ->calls($load, $query, 300, 4000, errors: 2, length: 4500, time: 5000, request: 1)
        ->calls($load, $query, 0, 100, time: 5100, request: 1)
        ->calls($fetch, ['http', 'GET rates.test:443/{id}'], 3, 9000, length: 3000, time: 7000, request: 1)
        ->io($load, 'read', 'socket', 8192, 50, time: 5000, request: 1, operation: $query)
        ->io(['fread'], 'read', 'file', 100, time: 6000)->io(['fread'], 'read', 'file', 11, time: 5000)
        ->io(['fwrite'], 'write', 'file', 20, time: 6500, operation: ['file', '/var/invoices'])
        ->request(1, '/', duration: 7000)
        ->save(scratch('a.sonde'));
};

/** Of a trace, with times from the recording's start. */
$events = function (string $category, string ...$arguments): array {
    $found = [];
    foreach (sonde('export', '-f', 'trace', ...$arguments)->json()['traceEvents'] as $event) {
        if ($event['cat'] === $category) {
            $found[] = ['ts' => $event['ts'] - intdiv(Recording::START, 1000)] + $event;
        }
    }
    return $found;
};

test('--details adds an operation as a leaf to what happened in it', function () use ($recording) {
    $stacks = function (string $type, string ...$options) use ($recording): array {
        $values = folded(sonde('export', '-f', 'folded', '-t', $type, $recording(), ...$options)->ok()->stdout);
        ksort($values);
        return $values;
    };
    [$load, $fetch] = ['/app/index.php;load;PDO::query', '/app/index.php;fetch;curl_multi_exec'];
    $query = "$load;[sql] SELECT total FROM invoices WHERE id = ?";
    same([$load => 5_000_000], $stacks('wall'));
    same([$load => 1_000_000, $query => 4_000_000], $stacks('wall', '--details'));
    same([$fetch => 3, $load => 300], $stacks('operations'));
    same(["$fetch;[http] GET rates.test:443/{id}" => 3, $query => 300], $stacks('operations', '--details'));
    same([$query => 8192, 'fread' => 111], $stacks('io-read', '--details'));
    same(['fwrite;[file] /var/invoices' => 20], $stacks('io-write', '--details'));
    same([$load => 300], $stacks('operations', '--label', 'operation.kind=sql'));
    same(['fread' => 111], $stacks('io-read', '--label', 'io.kind=file'));
});

test("every format has the report's totals, with --details and without", function () use ($recording) {
    $totals = sonde('report', '--json', $recording())->json()['totals'];
    foreach (['wall' => 5_000_000, 'operations' => 303, 'io-read' => 8303, 'io-write' => 20] as $type => $total) {
        same($total, $totals[$type], "$type in the report");
        foreach ([[], ['--details']] as $options) {
            $export = fn (string $format) => sonde('export', '-f', $format, '-t', $type, 'a.sonde', ...$options)->ok();
            same($total, array_sum(folded($export('folded')->stdout)), "$type in folded");
            same($total, array_sum($export('speedscope')->json()['profiles'][0]['weights']), "$type in speedscope");
            preg_match_all('/^(?!calls=).*\n\d+ (\d+)$/m', $export('callgrind')->stdout, $own);
            same($total, array_sum(array_map('intval', $own[1])), "$type in callgrind");
        }
    }
});

test('no format has a text or a target without --details', function () use ($recording) {
    foreach (['pprof', 'folded', 'speedscope', 'trace', 'callgrind', 'otlp'] as $format) {
        foreach ($format === 'trace' ? ['wall'] : ['wall', 'operations', 'io-read'] as $type) {
            $export = function (string ...$options) use ($format, $type, $recording): string {
                $bytes = sonde('export', '-f', $format, '-t', $type, $recording(), ...$options)->ok()->stdout;
                return $format === 'pprof' ? gzdecode($bytes) : $bytes;
            };
            same(0, preg_match('/invoices|\.test/', $export()), "matches in $type as $format");
            contains('[sql] SELECT total FROM invoices', $export('--details'), "$type as $format");
        }
    }
});

test('a trace has each run of calls as a slice, also on a track', function () use ($recording, $events) {
    $slices = function (string $category, string ...$options) use ($recording, $events): array {
        $edges = array_filter($events($category, $recording(), ...$options), fn ($event) => $event['name'] !== '/');
        return array_map(
            fn ($pair) => [$pair[0]['name'], $pair[0]['ts'], $pair[1]['ts'], $pair[0]['args']],
            array_chunk($edges, 2),
        );
    };
    $query = ['kind' => 'sql', 'count' => 300, 'time_us' => 4000, 'errors' => 2];
    $rows = ['kind' => 'sql', 'count' => 0, 'time_us' => 100, 'errors' => 0];
    $calls = ['kind' => 'http', 'count' => 3, 'time_us' => 9000, 'errors' => 0];
    $plain = [['sql', 500, 5000, $query], ['sql', 5000, 5100, $rows], ['http', 4000, 7000, $calls]];
    same($plain, $slices('operation'));
    same([$plain[0], $plain[2], $plain[1]], $slices('track'));
    $tracks = array_column($events('track', 'a.sonde'), 'tid', 'name');
    $titles = array_column($events('__metadata', 'a.sonde'), 'args', 'tid');
    check($tracks['sql'] !== $tracks['http'], 'runs that overlap are on different tracks');
    same([['name' => 'operations of thread 7']], array_unique([$titles[$tracks['sql']], $titles[$tracks['http']]], 0));

    [$first, , $last] = $slices('operation', '--details');
    $text = '[sql] SELECT total FROM invoices WHERE id = ?';
    same([$text, 500, 5000, $query + ['target' => 'ledger.test:3306']], $first);
    same(['[http] GET rates.test:443/{id}', 4000, 7000, $calls], $last);
    $stack = ['/app/index.php' => 5000, 'load' => 5000, 'PDO::query' => 5000];
    same($stack, array_column($events('php', 'a.sonde'), 'dur', 'name'));
    same($stack + [$text => 4000], array_column($events('php', 'a.sonde', '--details'), 'dur', 'name'));
});

test("a trace has each process's bytes as running totals", function () use ($recording, $events) {
    $other = (new Recording(8))->io(['fread'], 'read', 'file', 5, time: 9000)->save(scratch('b.sonde'));
    $points = array_map(
        fn ($event) => "$event[pid] $event[ph] $event[name] at $event[ts]: " . json_encode($event['args']),
        $events('io', $recording(), $other),
    );
    sort($points);
    same([
        '7 C bytes read at 5000: {"file":11,"socket":8192}',
        '7 C bytes read at 6000: {"file":111,"socket":8192}',
        '7 C bytes written at 6500: {"file":20,"socket":0}',
        '8 C bytes read at 9000: {"file":5,"socket":0}',
    ], $points);
});

test("an operation's hostile text stays text in every format", function () use ($events) {
    $texts = ["a; b 7\nfn=c 9", "\e[2J\0", "caf\xE9", '</script>"\\'];
    $recording = new Recording();
    foreach ($texts as $text) {
        $recording->sleep(['q'], 1, operation: ['sql', $text, $text])->calls(['q'], ['sql', $text, $text], 1, 1);
    }
    $file = $recording->save(scratch('a.sonde'));
    $export = fn (string $format) => sonde('export', '-f', $format, '-t', 'operations', '--details', $file)->ok();
    $lines = explode("\n", rtrim($export('folded')->stdout));
    sort($lines);
    $escaped = ['</script>"\\', '\x1B[2J\x00', 'a: b 7\x0Afn=c 9', 'caf\xE9'];
    same(array_map(fn ($text) => "q;[sql] $text 1", $escaped), $lines);

    $repaired = ["a; b 7\nfn=c 9", "\e[2J\\x00", 'caf\xE9', '</script>"\\'];
    $frames = ['q', ...array_map(fn ($text) => "[sql] $text", $repaired)];
    same($frames, array_column($export('speedscope')->json()['shared']['frames'], 'name'));
    same($frames, array_column($events('php', '--details', $file), 'name'));
    same($repaired, array_column(array_column($events('operation', '--details', $file), 'args'), 'target'));
    $callgrind = $export('callgrind')->stdout;
    same(count($frames), preg_match_all('/^fn=/mu', $callgrind));
    lacks("\e", $callgrind);
});

test('the deepest stack has no room for a leaf, and keeps its value', function () {
    $deep = array_map(fn ($line) => "r /app/r.php:$line", range(1, 4096));
    (new Recording())->calls($deep, ['sql', 'COMMIT'], 2)->calls(array_slice($deep, 1), ['sql', 'COMMIT'], 3)
        ->save(scratch('a.sonde'));
    $stacks = folded(sonde('export', '-f', 'folded', '-t', 'operations', '--details', 'a.sonde')->ok()->stdout);
    same([2, 3], [folded_self($stacks, 'r'), folded_self($stacks, '[sql] COMMIT')]);
});
