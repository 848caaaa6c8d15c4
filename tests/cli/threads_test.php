<?php

declare(strict_types=1);

use Sonde\Tests\Recording;

// Twelve processes with every kind of data, and many ties.

$spool = function (int $seed): void {
    mt_srand($seed);
    foreach (range(1, 12) as $pid) {
        $recording = (new Recording(pid: $pid, start: Recording::START + 1000 * $pid))->meta('host', 'web' . $pid % 3)
            ->meta('hz', (string) (100 + $pid % 2))->meta('service', 'shop' . $pid % 2)
            ->meta("problem.$pid", 'trouble ' . $pid % 4);
        $root = '/srv/releases/' . intdiv($pid, 7);
        $frame = fn () => sprintf('f%d %s/%s/lib.php:%d', mt_rand(0, 9), $root, chr(mt_rand(97, 98)), mt_rand(1, 2));
        $stack = fn () => [
            "$root/index.php",
            ...array_map($frame, range(0, mt_rand(0, 3))),
            ['md5', 'PDO::query', '[compile]'][mt_rand(0, 2)],
        ];
        foreach (range(1, 40) as $id) {
            [$start, $labels] = [$id * 100_000, ['user' => 'u' . mt_rand(0, 5)]];
            $span = mt_rand(0, 3) ? null : sprintf('%016x', mt_rand(1, 9));
            $more = ['request' => $id, 'labels' => $labels, 'span' => $span];
            $heap = [[$stack(), $id * ($pid % 3 << 16) + 1]];
            foreach (range(1, 3) as $i) {
                $recording->sample(mt_rand(0, 2), $stack(), [1000 * mt_rand(1, 3)], $start + 3000 * $i, ...$more);
            }
            $recording->alloc($stack(), 1 << mt_rand(10, 20), mt_rand(1, 9), ...$more, time: $start)
                ->exception($stack(), 'E' . mt_rand(0, 3), ...$more, time: $start)
                ->calls($stack(), ['sql', 'q' . mt_rand(0, 40), 'db' . $pid % 2], 2, 500, ...$more, time: $start + 900)
                ->calls($stack(), ['http', "GET /$pid/$id"], 1, 500, $id % 2, ...$more, time: $start + 900)
                ->event(mt_rand(Recording::GC, Recording::FATAL), $start, 10, $id, 'memory limit', 7, stack: $stack())
                ->heap($heap, $start, $id % 8 ? 0 : mt_rand(1, 2), request: $id, requestsFinished: $id)
                ->counter('dropped.' . chr(mt_rand(97, 100)), 1)
                ->request($id, '/' . mt_rand(0, 7), $start, 9000 * mt_rand(1, 3), kind: $id % 3, labels: $labels);
        }
        foreach (range(1, $pid % 4) as $round) {
            $root = '$cache' . mt_rand(0, 3);
            $recording->retention(
                [$root => [56, 1], "$root;[]" => [0, 50], "$root;[];@C" . $pid % 3 => [$round << 20, 50]],
                $round * 1_000_000,
                shared: ["$root;[]" => ['$alias' . $pid % 2, 50, 50]],
                origins: array_fill(0, 3, ["$root;[]", $stack(), '/' . mt_rand(0, 1), 4096]),
                outside: $round << 12,
                failure: $pid % 6 ? '' : "trouble $pid",
            );
        }
        $pid % 5 || $recording->record(8, Recording::numbers(1, 0, 0, 99999, 1));
        $recording->save(scratch("spool/$pid.sonde"));
    }
};

test('every verb gives the same bytes with one thread as with many', function () use ($spool) {
    $spool(1);
    $formats = ['pprof', 'folded', 'speedscope', 'trace', 'callgrind', 'otlp'];
    $verbs = [
        ['report'], ['report', '--json', '-n', '50'], ['report', '--json', '-t', 'heap', '--by', 'label:host'],
        ['report', '--json', '--hide', 'f[0-3]', '--label', 'host=web1'], ['report', '--label', 'user=nobody'],
        ['report', '--focus', 'absent', '--focus', 'f1'], ['report', '--html', '-'],
        ...array_map(fn ($format) => ['export', '-f', $format], $formats),
        ['report', '-t', 'retained'], ['diff', '-t', 'retained', '--before', 'host=web1', '--after', 'host=web2'],
        ['diff', '--before', 'service=shop0', '--after', 'service=shop1'],
        ['diff', '--html', '-', '--before', 'host=web0', '--after', 'host=web1'],
        ['diff', '-t', 'alloc', '--html', '-', '--before', 'host=web0', '--after', 'host=web1'],
    ];
    foreach ($verbs as $verb) {
        $one = sonde(...[...$verb, '--threads', 1, 'spool'])->ok();
        contains('is damaged', $one->stderr);
        foreach ([2, 3, 7, 64] as $threads) {
            $many = sonde(...[...$verb, '--threads', $threads, 'spool'])->ok();
            check($one->stdout === $many->stdout, implode(' ', $verb) . " is the same with $threads threads");
            same($one->stderr, $many->stderr);
        }
    }
});

test('labels of equal weight are merged alike in a page with any number of threads', function () {
    foreach (range(0, 7) as $pid) {
        $recording = new Recording(pid: $pid, start: Recording::START + $pid);
        foreach (range(1, 700) as $user) {
            $user % 8 === $pid || $recording->cpu(['f'], 1000, time: 1000, labels: ['user' => "u$user"]);
        }
        $recording->save(scratch("spool/$pid.sonde"));
    }
    $page = fn (int $threads) => md5(sonde('report', '--html', '-', '--threads', $threads, 'spool')->ok()->stdout);
    same([$page(1), $page(1)], [$page(3), $page(8)]);
});

test('threads do not use up a limited address space', function () use ($spool) {
    $spool(4);
    $command = [program('prlimit'), '--as=125000000', built('sonde'), 'report', '--threads', '64', scratch('spool')];
    same(sonde('report', scratch('spool'))->ok()->stdout, run($command)->ok()->stdout);
});

test('sums that would overflow end at the same record with any number of threads', function () {
    foreach (range(1, 8) as $pid) {
        (new Recording(pid: $pid, start: Recording::START + $pid))->alloc(["f$pid"], 1 << 59)
            ->save(scratch("spool/$pid.sonde"));
    }
    $one = sonde('report', '--json', '--threads', 1, 'spool');
    same(3 << 59, $one->json()['totals']['alloc']);
    $many = sonde('report', '--json', '--threads', 4, 'spool');
    same([$one->stdout, $one->stderr], [$many->stdout, $many->stderr]);
});

test('a read uses a thread for each CPU that it may run on, or as many as it is told', function () use ($spool) {
    $spool(2);
    $started = function (array $prefix, string ...$options): int {
        $trace = [program('strace'), '-f', '-e', 'trace=openat', '-o', scratch('calls')];
        run([...$prefix, ...$trace, built('sonde'), 'export', '-f', 'folded', ...$options, scratch('spool')])->ok();
        return preg_match_all('/ exited with /', file_get_contents(scratch('calls')));
    };
    $pinned = on_one_cpu();
    same(1, $started($pinned));
    same(1, $started([], '--threads', '1'));
    check($started($pinned, '--threads', '4') >= 4, 'four threads are used');
    same((int) run(['nproc'])->stdout > 1, $started([]) > 1, 'whether there are threads by default');
    contains('--threads', sonde('report', '--threads', 0, 'spool')->exits(2)->stderr);
});

test('a narrow range of time decodes only the segments that reach into it', function () {
    // A segment that is decoded gives itself away by its malformed record.
    $recording = new Recording();
    foreach (range(0, 5) as $part) {
        $recording->cpu(["part$part"], 1000, time: 60_000_000)->chunk()->record(6, Recording::numbers(99, 1))
            ->save(scratch("spool/$part.sonde"));
        $recording = $recording->next(600_000_000);
    }
    $at = fn (int $seconds) => '@' . (intdiv(Recording::START, 1_000_000_000) + $seconds);
    $result = sonde('export', '-f', 'folded', '--since', $at(1850), '--until', $at(1870), 'spool')->ok();
    same("part3 1000000\n", $result->stdout);
    matches('~^sonde: warning: \'spool/3.sonde\' is damaged[^\n]*\n$~D', $result->stderr);
    $late = run([built('sonde'), 'report', '--since', $at(9000), scratch('spool')], ['TZ' => 'UTC'])->ok();
    contains('the data is from 2024-01-02 03:04:05 to 2024-01-02 03:55:05', $late->stderr);
});

test('a request keeps its endpoint if its only record is in the segment before the range', function () {
    $first = (new Recording())->request(1, '/job', 0, 1000, finished: false);
    scratch('a.sonde', $first->bytes() . $first->next(60_000_000)->cpu(['late'], 1000, request: 1)->bytes());
    $result = sonde('export', '-f', 'folded', '--since', '2024-01-02T03:05:00Z', '--label', 'endpoint=/job', 'a.sonde');
    same("late 1000000\n", $result->ok()->stdout);
});

test('a long read shows its progress on a terminal, and nowhere else', function () use ($spool) {
    $spool(3);
    // Each of the reads of a file is held up, so that the whole takes over a second on any machine.
    $slow = [program('strace'), '-f', '-o', '/dev/null', '-e', 'inject=pread64:delay_enter=40000', built('sonde')];
    $command = [...$slow, 'export', '-f', 'folded', '--threads', '1', '-o', scratch('out'), scratch('spool')];
    $line = implode(' ', array_map('escapeshellarg', $command));
    $shown = run([program('script'), '-qec', $line, '/dev/null'])->ok()->stdout;
    matches("/\rReading +[1-9]\d%.*\r\e\[Ksonde: warning/s", $shown);
    lacks('Reading', run($command)->ok()->stderr);
});
