<?php

declare(strict_types=1);

use Sonde\Tests\Recording;

// 10 ms in all. `walk` is recursive, and is on the stack for 7 ms.
$recording = function (): string {
    $main = '/app/index.php /app/index.php:3';
    $walk = 'App\Tree::walk /app/Tree.php:7';
    return (new Recording())
        ->cpu([$main, $walk, 'md5'], 1000, request: 1)
        ->cpu([$main, $walk, $walk, 'md5'], 2000, request: 1, time: 2500)
        ->sleep([$main, $walk, $walk], 4000, request: 1)
        ->cpu([$main], 3000, request: 2, time: 50_000)
        ->alloc([$main, $walk], 4096, 2)
        ->request(1, '/tree', duration: 7000)->request(2, '/', start: 47_000, duration: 3000)
        ->event(Recording::GC, 100, 50, 1, 'engine')->event(Recording::FATAL, 49_000, text: 'time limit')
        ->save(scratch('a.sonde'));
};

test('speedscope has the stacks of folded', function () use ($recording) {
    foreach (['wall' => 'nanoseconds', 'alloc' => 'bytes', 'alloc-count' => 'none'] as $type => $unit) {
        $file = sonde('export', '-f', 'speedscope', '-t', $type, $recording())->json();
        $profile = $file['profiles'][0];
        $stacks = [];
        foreach ($profile['samples'] as $i => $frames) {
            $names = array_map(fn ($frame) => $file['shared']['frames'][$frame]['name'], $frames);
            $stacks[implode(';', $names)] = $profile['weights'][$i];
        }
        same(folded(sonde('export', '-f', 'folded', '-t', $type, 'a.sonde')->ok()->stdout), $stacks);
        same([$unit, array_sum($stacks)], [$profile['unit'], $profile['endValue']]);
    }
});

test('the slices of a trace nest, and have the stacks of folded', function () use ($recording) {
    $events = sonde('export', '-f', 'trace', $recording())->json()['traceEvents'];
    $open = $stacks = [];
    foreach (array_filter($events, fn ($event) => $event['ph'] === 'X') as $slice) {
        $open = array_filter($open, fn ($outer) => $outer['ts'] + $outer['dur'] > $slice['ts']);
        if ($open) {
            check($slice['ts'] + $slice['dur'] <= end($open)['ts'] + end($open)['dur'], 'a slice ends in its parent');
            $stacks[implode(';', array_column($open, 'name'))] -= $slice['dur'] * 1000;
        }
        $open[] = $slice;
        $key = implode(';', array_column($open, 'name'));
        $stacks[$key] = ($stacks[$key] ?? 0) + $slice['dur'] * 1000;
    }
    check(folded(sonde('export', '-f', 'folded', 'a.sonde')->ok()->stdout) == array_filter($stacks), 'the same stacks');
    $named = fn (string $phase) => array_column(array_filter($events, fn ($event) => $event['ph'] === $phase), 'name');
    same(['/tree', '/', 'garbage collection'], $named('b'));
    same($named('b'), $named('e'));
    same(['fatal error'], $named('i'));
    contains('wall, cpu or wait', sonde('export', '-f', 'trace', '-t', 'alloc', 'a.sonde')->exits(2)->stderr);
});

test('requests and events are slices of named threads too, which is all that DevTools draws', function () {
    $file = (new Recording(7))->cpu(['md5'], 100)
        ->request(2, '/b', 100, 50)->request(1, '/a', 0, 100, status: 404)->request(3, '/c', 10, 20, thread: 8)
        ->event(Recording::COMPILE, 10, 30, text: '/app/a.php')->event(Recording::GC, 20, 40)
        ->event(Recording::EVAL, 40, 5)->event(Recording::FATAL, 149)->event(Recording::IDLE, 150, 9)
        ->save(scratch('a.sonde'));
    $other = (new Recording(9))->request(1, '/d', 0, 5)->save(scratch('b.sonde'));
    $events = sonde('export', '-f', 'trace', $file, $other)->json()['traceEvents'];
    $tracks = $arguments = [];
    foreach ($events as $i => $event) {
        if ($event['name'] === 'thread_name') {
            check(!isset($tracks[$event['tid']]) && $event['tid'] > 9, 'a track has an id of its own');
            $tracks[$event['tid']] = "{$event['args']['name']} in {$event['pid']}:";
        } elseif ($event['ph'] === 'B') {
            // DevTools keeps one stack of open slices for all threads.
            $end = $events[$i + 1];
            same(['E', $event['name'], $event['tid']], [$end['ph'], $end['name'], $end['tid']]);
            $times = array_map(fn ($edge) => $edge['ts'] - intdiv(Recording::START, 1000), [$event, $end]);
            $tracks[$event['tid']] .= " {$event['name']} " . implode('-', $times);
            $arguments[$event['name']] = $event['args'];
        }
    }
    sort($tracks);
    same([
        'engine of thread 7 in 7: compile 10-40 compile eval 40-45 fatal error 149-150',
        'engine of thread 7 in 7: garbage collection 20-60',
        'requests of thread 7 in 7: /a 0-100 /b 100-150',
        'requests of thread 8 in 7: /c 10-30',
        'requests of thread 9 in 9: /d 0-5',
    ], $tracks);
    same([404, '/app/a.php'], [$arguments['/a']['status'], $arguments['compile']['text']]);
});

test('a trace says which requests had their heap hooked', function () {
    (new Recording())->request(1, '/a', 0, 5)->request(2, '/b', 10, 5, hooked: false)->save(scratch('a.sonde'));
    $events = sonde('export', '-f', 'trace', 'a.sonde')->json()['traceEvents'];
    $requests = array_column(array_filter($events, fn ($event) => $event['ph'] === 'b'), 'args', 'name');
    same(['/a' => true, '/b' => false], array_map(fn ($arguments) => $arguments['hooked'], $requests));
});

test('callgrind_annotate finds the right self and inclusive costs', function () use ($recording) {
    sonde('export', '-f', 'callgrind', '-o', 'callgrind.out', $recording())->ok();
    $expected = [
        'no' => ['PROGRAM TOTALS' => 10, 'index.php' => 3, 'walk' => 4, 'md5' => 3],
        'yes' => ['PROGRAM TOTALS' => 10, 'index.php' => 10, 'walk' => 7, 'md5' => 3],
    ];
    foreach ($expected as $inclusive => $costs) {
        $options = ["--inclusive=$inclusive", '--auto=no', '--threshold=100'];
        $result = run([program('callgrind_annotate'), ...$options, scratch('callgrind.out')])->ok();
        same('', $result->stderr);
        foreach ($costs as $name => $milliseconds) {
            matches("/^ *$milliseconds,000,000 .*$name\$/m", $result->stdout);
        }
    }
});

test('hostile names stay text in every format', function () {
    $names = ["a;b\nfn=c", "\e[2J\0", "caf\xE9", "caf\xE8", '</script>"\\', 'żółw', '#1'];
    $recording = (new Recording())->request(1, "/\xFF\"", labels: ["\0" => "\n"]);
    foreach ($names as $name) {
        $recording->cpu([['name' => $name, 'file' => $name]], 1);
    }
    $file = $recording->save(scratch('a.sonde'));
    $lines = array_keys(folded(sonde('export', '-f', 'folded', $file)->ok()->stdout));
    sort($lines);
    same(['</script>"\\', '\x1B[2J\x00', '\x231', 'a:b\x0Afn=c', 'caf\xE8', 'caf\xE9', 'żółw'], $lines);

    $repaired = ["a;b\nfn=c", "\e[2J\\x00", 'caf\xE9', 'caf\xE8', '</script>"\\', 'żółw', '#1'];
    same($repaired, array_column(sonde('export', '-f', 'speedscope', $file)->json()['shared']['frames'], 'name'));
    $events = sonde('export', '-f', 'trace', $file)->json()['traceEvents'];
    same($repaired, array_column(array_filter($events, fn ($event) => $event['ph'] === 'X'), 'name'));
    $callgrind = sonde('export', '-f', 'callgrind', $file)->ok()->stdout;
    same(count($names), preg_match_all('/^fn=/mu', $callgrind));
    lacks("\e", $callgrind);
});

test('an export without samples is still well formed', function () {
    $file = (new Recording())->save(scratch('a.sonde'));
    same([], sonde('export', '-f', 'speedscope', $file)->json()['profiles'][0]['samples']);
    same(['M'], array_column(sonde('export', '-f', 'trace', $file)->json()['traceEvents'], 'ph'));
    contains("summary: 0\n", sonde('export', '-f', 'callgrind', $file)->ok()->stdout);
});

test('an output file is private, and replaced only by a complete one', function () use ($recording) {
    $recording();
    chmod(scratch('out', 'before'), 0666);
    sonde('export', '-f', 'folded', '-o', 'out', scratch('bad.sonde', 'text'))->exits(1);
    $limited = ['sh', '-c', 'ulimit -f 0; exec "$@"', 'sh', built('sonde')];
    $result = run([...$limited, 'export', '-f', 'folded', '-o', 'out', 'a.sonde'], cwd: scratch());
    check($result->status !== 0, 'it fails');
    same('before', file_get_contents(scratch('out')));

    symlink('out', scratch('link'));
    sonde('export', '-f', 'folded', '-o', 'link', 'a.sonde')->ok();
    contains('md5 1000000', file_get_contents(scratch('out')));
    same(0, fileperms(scratch('out')) & 0137);
    same(['.', '..', 'a.sonde', 'bad.sonde', 'link', 'out'], scandir(scratch()));
});

test('an output that cannot be written is named', function () use ($recording) {
    $file = $recording();
    contains("'no/out': No such file", sonde('export', '-f', 'folded', '-o', 'no/out', $file)->exits(1)->stderr);
    contains('Is a directory', sonde('export', '-f', 'folded', '-o', '.', $file)->exits(1)->stderr);
    contains('No space left', sonde('export', '-f', 'folded', '-o', '/dev/full', $file)->exits(1)->stderr);
    contains('also an input', sonde('export', '-f', 'folded', '-o', 'a.sonde', $file)->exits(2)->stderr);
});

test('wrong usage exits with 2 and says what is right', function () {
    $cases = [
        'Usage: sonde VERB' => [],
        "unknown verb 'exprot'" => ['exprot'],
        'sonde run -- php' => ['script.php'],
        'give -f with one of' => ['export', 'a'],
        'speedscope' => ['export', '-f', 'svg', 'a'],
        'heap-peak' => ['export', '-f', 'folded', '-t', 'memory', 'a'],
        'no input' => ['export', '-f', 'folded'],
        "unknown option '--colour'" => ['export', '--colour'],
        '--since needs a value' => ['export', '--since'],
    ];
    foreach ($cases as $message => $arguments) {
        $result = sonde(...$arguments)->exits(2);
        contains($message, $result->stderr);
        same('', $result->stdout);
    }
});

test('every verb has help, and the command a version', function () {
    matches('/^sonde \d+\.\d+\.\d+\n$/D', sonde('--version')->ok()->stdout);
    preg_match_all('/^  (\w+)  /m', sonde('--help')->ok()->stdout, $verbs);
    check(in_array('export', $verbs[1], true), 'the verbs are listed');
    foreach ($verbs[1] as $verb) {
        $help = sonde('help', $verb)->ok()->stdout;
        contains("Usage: sonde $verb", $help);
        same($help, sonde($verb, '--help')->ok()->stdout);
        same($help, sonde($verb, '-h')->ok()->stdout);
    }
});

test("the stacks of requests that overlap stay at their request's time in a trace", function () {
    $events = sonde('export', '-f', 'trace', root('tests/fixtures/format-2-worker.sonde'))->json()['traceEvents'];
    $starts = fn (string $phase, string $pattern) => array_column(
        array_filter($events, fn ($event) => $event['ph'] === $phase && preg_match($pattern, $event['name'])),
        'ts',
    );
    [$requests, $stacks] = [$starts('b', '~/products~'), $starts('X', '/product$/')];
    sort($requests);
    sort($stacks);
    same(2, count($stacks), 'the calls of product()');
    within($requests[0], $stacks[0], 1000, 'the start of the first');
    within($requests[1], $stacks[1], 1000, 'the start of the second');
});
