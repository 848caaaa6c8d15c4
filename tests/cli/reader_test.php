<?php

declare(strict_types=1);

use Sonde\Tests\Recording;

$stacks = fn (string ...$arguments) => folded(sonde('export', '-f', 'folded', ...$arguments)->ok()->stdout);
$saved = function (string $name, string $bytes): string {
    touch(scratch($name, $bytes), time() - 60);
    return scratch($name);
};

test('each type adds up its own samples', function () use ($stacks) {
    $file = (new Recording())->cpu(['a'], 1)->sleep(['a'], 20)->queue(['a'], 300)->cpu(['a'], 4000, filler: true)
        ->alloc(['b'], 512, 8)->exception(['c'], 'Error', 3)->cpu([], 7)->save(scratch('a.sonde'));
    same(['a' => 4_321_000, '[php]' => 7000], $stacks($file));
    same(['a' => 4_001_000, '[php]' => 7000], $stacks('-t', 'cpu', $file));
    same(['a' => 320_000], $stacks('-t', 'wait', $file));
    same(['b' => 512], $stacks('-t', 'alloc', $file));
    same(['b' => 8], $stacks('-t', 'alloc-count', $file));
    same(['c' => 3], $stacks('-t', 'exceptions', $file));
});

test("heap is each thread's last snapshot, and heap-peak its largest", function () use ($stacks) {
    $first = (new Recording())->heap([[['old'], 900]], 10)->heap([[['other'], 7]], 5, thread: 2)
        ->heap([[['top'], 5000]], 8, Recording::HEAP_PEAK);
    $first->save(scratch('spool/z.sonde'));
    $first->next(100)->heap([[['new'], 30], [['new', 'deep'], 4]], 1)
        ->heap([[['lower'], 4000]], 2, Recording::HEAP_PEAK)->save(scratch('spool/a.sonde'));
    check(['new' => 30, 'new;deep' => 4, 'other' => 7] == $stacks('-t', 'heap', 'spool'), 'the last snapshots');
    same(['top' => 5000], $stacks('-t', 'heap-peak', 'spool'));
});

test('a segment counts once, in its longest copy', function () use ($stacks) {
    $recording = (new Recording())->cpu(['a'], 1);
    $recording->save(scratch('spool/1/early.sonde'));
    $recording->cpu(['a'], 2)->save(scratch('spool/2/deep/late.sonde'));
    scratch('spool/boost', 'not a recording');
    scratch('both.sonde', $recording->bytes() . (new Recording())->cpu(['b'], 5)->bytes() . $recording->bytes());
    $result = sonde('export', '-f', 'folded', 'spool', 'both.sonde', 'spool/')->ok();
    check(['a' => 3000, 'b' => 5000] == folded($result->stdout), 'no sample is doubled');
    same('', $result->stderr);
});

test('a recording can come through a pipe', function () {
    $file = (new Recording())->cpu(['a'], 1)->save(scratch('a.sonde'));
    same("a 1000\n", run(['sh', '-c', 'cat "$1" | "$0" export -f folded -', built('sonde'), $file])->ok()->stdout);
});

test('unknown records, events, snapshots and trailing fields are skipped', function () {
    (new Recording())->cpu(['a'], 1)->record(99, 'anything')->record(10, Recording::numbers(77) . 'x')
        ->record(11, Recording::numbers(77))->record(13, Recording::numbers(0, 1, 2))->cpu(['a'], 1)
        ->save(scratch('a.sonde'));
    $result = sonde('export', '-f', 'folded', 'a.sonde')->ok();
    same(["a 2000\n", ''], [$result->stdout, $result->stderr]);
});

test('a file that cannot be read gets one message that names the cause', function () use ($saved) {
    $good = (new Recording())->cpu(['a'], 1)->bytes();
    $cases = [
        'is empty' => '',
        'is not a Sonde recording' => "<?php echo 'hello';",
        'gzip' => "\x1f\x8b\x08\0\0\0\0\0",
        'line endings' => str_replace("\r\n", "\n", $good),
        'newer format (version 3)' => (new Recording(version: 3))->bytes(),
        'is cut off' => substr($good, 0, 30),
        'is damaged at its start' => substr_replace($good, '!', 0, 1),
        'is damaged' => substr_replace($good, '!!', -2),
    ];
    foreach ($cases as $cause => $bytes) {
        $result = sonde('export', '-f', 'folded', $saved('bad.sonde', $bytes))->exits(1);
        matches('/^sonde: \'.*bad\.sonde\' .*' . preg_quote($cause) . '.*\n$/D', $result->stderr);
        same('', $result->stdout);
    }
    matches('/^[^\n]*No such file[^\n]*\n$/D', sonde('export', '-f', 'folded', 'missing')->exits(1)->stderr);
    mkdir(scratch('nothing'));
    contains('no recordings', sonde('export', '-f', 'folded', 'nothing')->exits(1)->stderr);
});

test('a cut at any byte keeps the chunks before it, and the segments after it', function () use ($saved) {
    $recording = (new Recording())->cpu(['a'], 1);
    $whole = strlen($recording->bytes());
    $bytes = $recording->cpu(['b'], 2)->bytes();
    $next = (new Recording())->cpu(['c'], 3)->bytes();
    for ($length = 1; $length < strlen($bytes); $length++) {
        $before = $length >= $whole ? ['a' => 1000] : [];
        $result = sonde('export', '-f', 'folded', $saved('cut', substr($bytes, 0, $length)))->exits($before ? 0 : 1);
        same($before, folded($result->stdout), "cut at $length");
        same($length === $whole ? 0 : 1, preg_match_all('/cut off.*\n/', $result->stderr), "messages at $length");
        $result = sonde('export', '-f', 'folded', $saved('cut', substr($bytes, 0, $length) . $next))->ok();
        check($before + ['c' => 3000] == folded($result->stdout), "the next segment is read, after $length");
    }
});

test('damage to any byte of a segment costs that segment alone, with one warning', function () use ($saved) {
    $segments = array_map(fn ($name) => (new Recording())->cpu([$name], 1)->bytes(), ['a', 'b', 'c']);
    $size = strlen($segments[0]);
    foreach (['a', 'b', 'c'] as $which => $name) {
        $others = array_diff_key(['a' => 1000, 'b' => 1000, 'c' => 1000], [$name => 0]);
        foreach ([...range(0, 23), $size - 1] as $at) {
            $bytes = implode('', $segments);
            $bytes[$which * $size + $at] = $bytes[$which * $size + $at] ^ "\x07";
            $result = sonde('export', '-f', 'folded', $saved('bad', $bytes))->ok();
            check($others == folded($result->stdout), "the others are read, after damage to byte $at of $name");
            matches('/^sonde: warning: \S+ is (damaged|cut off) at .*\n$/D', $result->stderr);
        }
    }
});

test('junk in front of a recording is skipped, in a file and in a pipe', function () use ($saved) {
    $good = (new Recording())->cpu(['a'], 1)->bytes();
    foreach (["\n", "\x1f\x8b", "Last login: today\n", str_repeat("\0", 16380), str_repeat('x', 9 << 20)] as $junk) {
        $file = $saved('bad', $junk . $good);
        $piped = run(['sh', '-c', 'cat "$1" | "$0" export -f folded -', built('sonde'), $file]);
        foreach ([sonde('export', '-f', 'folded', $file), $piped] as $result) {
            same("a 1000\n", $result->ok()->stdout);
            contains('the first ' . strlen($junk) . ' bytes are lost', $result->stderr);
        }
    }
});

test('a foreign file is refused without reading all of it, even if it holds the magic', function () use ($saved) {
    ftruncate(fopen(scratch('huge'), 'w'), 1 << 40);
    foreach (['huge', $saved('program', 'a program with ' . Recording::MAGIC . ' in it')] as $file) {
        matches('/^[^\n]* is not a Sonde recording\n$/D', sonde('report', $file)->exits(1)->stderr);
    }
});

test('damaged files in a spool are named and skipped', function () use ($saved) {
    (new Recording())->cpu(['a'], 1)->save(scratch('spool/good.sonde'));
    $saved("spool/foreign\e[2J.sonde", 'text');
    $saved('spool/newer.sonde', (new Recording(version: 9))->cpu(['b'], 1)->bytes());
    (new Recording())->cpu(['c'], 1)->record(8, Recording::numbers(1, 0, 0, 99, 1))->cpu(['d'], 1)
        ->save(scratch('spool/malformed.sonde'));
    $result = sonde('export', '-f', 'folded', 'spool')->ok();
    check(['a' => 1000, 'c' => 1000] == folded($result->stdout), 'the rest is read');
    same(3, substr_count($result->stderr, "\n"));
    foreach (['foreign\x1B[2J.sonde', 'newer.sonde', 'malformed.sonde'] as $name) {
        contains($name, $result->stderr);
    }
});

test('a file with several faults counts as one damaged file', function () use ($saved) {
    $malformed = fn () => (new Recording())->cpu(['a'], 1)->record(8, Recording::numbers(1, 0, 0, 99, 1))->bytes();
    $saved('spool/twice.sonde', $malformed() . $malformed());
    $saved('spool/also-cut.sonde', $malformed() . Recording::MAGIC);
    same(2, sonde('report', '--json', 'spool')->json()['damaged_files']);
});

test('the limits of depth, text and chunk size hold, and are refused beyond', function () use ($stacks, $saved) {
    $deepest = array_fill(0, 4096, 'f');
    $longest = str_repeat('n', 1024);
    (new Recording())->cpu($deepest, 1)->cpu([$longest], 1)->save(scratch('a.sonde'));
    same([implode(';', $deepest) => 1000, $longest => 1000], $stacks('a.sonde'));
    foreach ([[...$deepest, 'f'], ["$longest!"]] as $stack) {
        (new Recording())->cpu(['a'], 1)->cpu($stack, 1)->save(scratch('b.sonde'));
        $result = sonde('export', '-f', 'folded', 'b.sonde')->ok();
        same("a 1000\n", $result->stdout);
        contains("format's limits", $result->stderr);
    }
    $saved('c.sonde', (new Recording())->cpu(['a'], 1)->bytes() . pack('VV', (16 << 20) + 1, 0));
    contains('is damaged', sonde('export', '-f', 'folded', 'c.sonde')->ok()->stderr);
    contains('not a Sonde recording', sonde('export', '-f', 'folded', '/dev/zero')->exits(1)->stderr);
});

test('random recordings read back as they were written', function () use ($stacks) {
    foreach (range(1, 12) as $seed) {
        mt_srand($seed);
        $expected = ['wall' => [], 'cpu' => [], 'alloc' => [], 'slow' => [], 'labelled' => []];
        $segments = [];
        foreach (range(0, mt_rand(0, 3)) as $process) {
            $recording = new Recording(pid: 7);
            $durations = array_map(fn () => mt_rand(1, 2000), range(0, 5));
            for ($left = mt_rand(1, 300); $left; $left--) {
                $names = array_map(fn () => 'C::f' . mt_rand(0, 3), range(0, mt_rand(0, 6)));
                $stack = array_map(fn ($name) => "$name /f.php:" . mt_rand(0, 2), $names);
                [$kind, $value, $request] = [mt_rand(0, 3), mt_rand(1, 1 << mt_rand(0, 30)), mt_rand(0, 5)];
                $labels = mt_rand(0, 2) ? ['k' => 'v' . mt_rand(0, 1)] : [];
                $values = $kind === 3 ? [$value, 1] : [$value];
                $recording->sample($kind, $stack, $values, mt_rand(-9999, 1 << 30), $request, $labels, mt_rand(1, 2));
                $counts = [
                    'wall' => $kind < 3, 'cpu' => $kind === 0, 'alloc' => $kind === 3,
                    'slow' => $kind < 3 && $request && $durations[$request] > 1000,
                    'labelled' => $kind < 3 && $request === 2 && $labels === ['k' => 'v1'],
                ];
                foreach (array_keys(array_filter($counts)) as $view) {
                    $key = implode(';', $names);
                    $expected[$view][$key] = ($expected[$view][$key] ?? 0) + $value * ($kind < 3 ? 1000 : 1);
                }
                if (!mt_rand(0, 60)) {
                    $segments[] = $recording->request(2, '/early', duration: 1, finished: false)->end(false)->bytes();
                    $recording = $recording->next(mt_rand(0, 1000));
                } elseif (!mt_rand(0, 20)) {
                    $recording->chunk();
                }
            }
            foreach (range(1, 5) as $request) {
                $recording->request($request, "/$request", duration: $durations[$request]);
            }
            $segments[] = $recording->end()->bytes();
        }
        shuffle($segments);
        $file = scratch('random.sonde', implode('', $segments));
        $views = [
            'wall' => [], 'cpu' => ['-t', 'cpu'], 'alloc' => ['-t', 'alloc'], 'slow' => ['--slower-than', '1ms'],
            'labelled' => ['--label', 'k=v1', '--label', 'endpoint=/2'],
        ];
        foreach ($views as $view => $options) {
            $actual = $stacks($file, ...$options);
            ksort($actual);
            ksort($expected[$view]);
            same($expected[$view], $actual, "$view with seed $seed");
        }
    }
});
