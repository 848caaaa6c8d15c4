<?php

declare(strict_types=1);

use Sonde\Tests\Recording;

// Samples a program that spends $costs milliseconds in each of its functions, as a sampler would: which function a
// tick finds is chance, but the ticks add up to the true time. $speed stretches the whole run, as a busy machine does.
$sampled = function (string $name, array $costs, float $speed = 1, int $ticks = 1500): string {
    $recording = new Recording();
    $whole = array_sum($costs);
    for ($i = 0; $i < $ticks; $i++) {
        $point = mt_rand() / (mt_getrandmax() + 1) * $whole;
        foreach ($costs as $function => $cost) {
            if (($point -= $cost) < 0) {
                break;
            }
        }
        $stack = ['/app/index.php', 'main /app/a.php:1', "$function /app/a.php:2", 'md5'];
        $recording->cpu($stack, (int) ($whole * 1000 * $speed / $ticks), request: 1);
    }
    return $recording->request(1, 'index.php', kind: Recording::SCRIPT)->save(scratch("$name.sonde"));
};
$program = ['parse' => 4000, 'render' => 3000, 'price' => 2000, 'log' => 1000];

// Each stack gets 200 samples of so many microseconds.
$exact = function (Recording $recording, array $stacks, mixed ...$more): Recording {
    foreach ($stacks as [$stack, $duration]) {
        for ($i = 0; $i < 200; $i++) {
            $recording->cpu($stack, $duration, ...$more);
        }
    }
    return $recording;
};
$realRows = fn (string $output) => preg_grep('/^ +[-+]\d/', explode("\n", $output));

test('the same code passes the gate, although the machine changes speed', function () use ($sampled, $program) {
    mt_srand(1);
    foreach ([1, 1.03, 0.9, 1.08, 1.13, 1.1, 1.12, 0.95] as $speed) {
        $result = sonde('diff', '--fail-above', '2', $sampled('a', $program), $sampled('b', $program, $speed));
        contains('which noise could explain', $result->ok()->stdout);
        same(0, preg_match('/^ +[-+]\d/m', $result->stdout), "unmarked changes in\n$result->stdout\ntheir number");
    }
});

test('a planted 20% slowdown fails the gate and is named', function () use ($sampled, $program) {
    mt_srand(2);
    foreach (array_keys($program) as $function) {
        foreach ([0.96, 1, 1.1] as $speed) {
            $slower = [$function => $program[$function] + 2000] + $program;
            $result = sonde('diff', '--fail-above=10%', $sampled('a', $program), $sampled('b', $slower, $speed));
            matches("/failed: wall grew by .* $function went from/", $result->exits(3)->stderr);
            matches("/^ +\\+\\d.* $function\$/m", $result->stdout, 'a row without the mark of noise');
        }
    }
    sonde('diff', '--fail-above', '40', scratch('a.sonde'), scratch('b.sonde'))->ok();
    sonde('diff', '--fail-above', '1', scratch('b.sonde'), scratch('a.sonde'))->ok();
    sonde('diff', scratch('a.sonde'), scratch('b.sonde'))->ok();
});

test('a slow machine is told from slow code, and trade-offs pass', function () use ($sampled, $program) {
    mt_srand(3);
    $gate = fn (string $after) => sonde('diff', '--fail-above=10', $sampled('a', $program), $after);
    contains('100% more CPU time', $gate($sampled('b', $program, 2.001))->ok()->stdout);
    contains('log went from', $gate($sampled('b', ['log' => 3000] + $program, 1.5))->exits(3)->stderr);
    $gate($sampled('b', $program, 3))->exits(3);
    $gate($sampled('b', ['parse' => 1000] + $program))->ok();
    $gate($sampled('b', ['renamed' => 4000] + array_slice($program, 1)))->ok();
    $gate($sampled('b', ['parse' => 1000, 'log' => 3500] + $program))->ok();
});

test('changes in both directions are not put down to the machine', function () use ($realRows) {
    $run = function (string $name, array $samples): string {
        $recording = new Recording();
        foreach ($samples as $function => $count) {
            array_map(fn () => $recording->cpu(["$function /a.php:1", 'md5'], 10_000), range(1, $count));
        }
        return $recording->save(scratch("$name.sonde"));
    };
    $before = $run('a', ['slower' => 1000, 'steady' => 2000, 'faster' => 1000]);
    foreach ([['faster' => 100], ['added' => 500]] as $more) {
        $output = sonde('diff', $before, $run('b', ['slower' => 3000, 'steady' => 2010] + $more))->ok()->stdout;
        lacks('put down to the machine', $output);
        same([], preg_grep('/steady$/', $realRows($output)));
        check((bool) preg_grep('/slower$/', $realRows($output)), 'the slowdown is shown as real');
    }
});

test('a slowdown of everything is real if it is asleep, or allocates more too', function () use ($exact) {
    $run = function (string $name, int $cpu, int $sleep, int $allocations) use ($exact): string {
        $recording = $exact(new Recording(), array_map(fn ($f) => [["$f /a.php:1"], $cpu], ['a', 'b', 'c', 'd']));
        for (; $sleep > 0; $sleep -= 1000) {
            $recording->sleep(['e /a.php:1', 'usleep'], 1000);
        }
        while ($allocations--) {
            $recording->alloc(['a /a.php:1'], 1 << 19, 1000);
        }
        return $recording->save(scratch("$name.sonde"));
    };
    $gate = fn (string $after) => sonde('diff', '--fail-above=10', $run('a', 1000, 800_000, 2000), $after);
    $gate($run('b', 1400, 800_000, 2000))->ok();
    $gate($run('b', 1400, 800_000, 2800))->exits(3);
    $gate($run('b', 1000, 1_120_000, 2000))->exits(3);
});

test('a slowdown of a lone function fails once it is more than --noise', function () use ($sampled) {
    $files = [$sampled('a', ['only' => 1500]), $sampled('b', ['only' => 1800])];
    $verdict = sonde('diff', '--fail-above=10', ...$files)->exits(3)->stderr;
    contains('grew by 20.0%, which is above 10%. only went', $verdict);
    sonde('diff', '--fail-above=10', '--noise=25', ...$files)->ok();
});

test('time spent waiting for a CPU is no regression', function () use ($exact) {
    $run = fn () => $exact(new Recording(), [[['/a.php'], 5000]]);
    $busy = $run()->queue(['/a.php'], 2_000_000)->save(scratch('b.sonde'));
    $result = sonde('diff', '--fail-above=1', $run()->save(scratch('a.sonde')), $busy)->ok();
    contains('not counting 2.00 s of waiting for a CPU', preg_replace('/\s+/', ' ', $result->stdout));
});

test('functions match across a deploy that moved files and lines', function () use ($exact, $realRows) {
    $release = function (string $directory, int $shift, int $cost, array $rare) use ($exact): string {
        $closure = fn (int $line) => '{closure:Cart.php:' . ($line + $shift) . "} $directory/src/Cart.php:1";
        $anonymous = 'class@Cart.php:' . (30 + $shift) . "::run $directory/src/Cart.php:1";
        $eval = "$directory/src/Cart.php(" . (40 + $shift) . ") : eval()'d code";
        $main = "$directory/public/index.php";
        $recording = $exact(new Recording(), [
            [[$main], 1000], [[$main, "$directory/admin/index.php"], 3000], [[$main, $eval], 2000],
            [[$main, $anonymous], 2500], [[$main, $closure(11)], 500], [[$main, $closure(12)], 4000],
            [[$main, $closure(13)], $cost],
        ]);
        foreach ($rare as $line) {
            $recording->cpu([$main, $closure($line)], 100);
        }
        return $recording->save(scratch("$shift.sonde"));
    };
    // Each closure lands on its neighbour's line, and each side has seen one that the other has not.
    $output = sonde('diff', $release('/srv/r/1', 0, 1500, [3]), $release('/srv/r/2', 1, 6000, [60]))->ok()->stdout;
    $rows = array_values($realRows(strstr($output, 'Changes in total', true)));
    same(1, count($rows), "the number of real changes in\n$output");
    matches('/\+900 ms +\+300\.0% +300 ms +1\.20 s +\{closure:Cart.php:14\}/', $rows[0]);
});

test('two labels or two ranges of time are compared per request', function () {
    $recording = new Recording();
    $request = 0;
    foreach ([['1', 300, 10_000, 0], ['2', 100, 15_000, 3600_000_000]] as [$version, $count, $cost, $time]) {
        for ($i = 0; $i < $count; $i++, $time += 100_000) {
            $context = ['request' => ++$request, 'labels' => ['version' => $version], 'time' => $time + 30_000];
            $recording->cpu(['same /a.php:1'], 10_000, ...$context)->cpu(['slower /a.php:2'], $cost, ...$context)
                ->request($request, '/', $time, 30_000, labels: $context['labels']);
        }
    }
    $file = $recording->save(scratch('spool/1/a.sonde'));
    $choices = [
        ['version=1', 'version=2'],
        ['..2024-01-02T03:30:00Z', '2024-01-02T04:00:00Z..2024-01-02T05:00:00Z'],
    ];
    foreach ($choices as [$before, $after]) {
        $output = sonde('diff', '--before', $before, '--after', $after, scratch('spool'))->ok()->stdout;
        contains('+25.0% (+5.0 ms per request)', $output);
        contains('slower went from 10.0 ms to 15.0 ms', $output);
    }
    $result = sonde('diff', '--fail-above=5', '--before', 'version=1', '--after', 'version=3', $file)->exits(1);
    contains('version=3 has no samples', $result->stderr);
});

test('one stalled request among many is no regression', function () {
    foreach (['a' => 0, 'b' => 400] as $name => $stall) {
        $recording = new Recording();
        for ($id = 1; $id <= 500; $id++) {
            $recording->cpu(['work /a.php:1'], 10_000, request: $id)->request($id, '/');
        }
        while ($stall--) {
            $recording->sleep(['work /a.php:1', 'curl_exec'], 10_000, request: 7);
        }
        $recording->save(scratch("$name.sonde"));
    }
    contains('+80.0%', sonde('diff', '--fail-above=5', 'a.sonde', 'b.sonde')->ok()->stdout);
});

test('allocations and exceptions are gated by their own sampling noise', function () {
    $run = function (string $name, int $samples, int $exceptions): string {
        $recording = (new Recording())->exception(['thrower /a.php:1'], 'E', $exceptions ? 1 : 0);
        for ($i = 0; $i < $samples; $i++) {
            $recording->alloc(['hog /a.php:1'], 1 << 19, 1000);
        }
        return $recording->save(scratch("$name.sonde"));
    };
    sonde('diff', '-t', 'alloc', '--fail-above=5', $run('a', 50, 0), $run('b', 55, 1))->ok();
    sonde('diff', '-t', 'alloc', '--fail-above=5', $run('a', 5000, 0), $run('b', 5500, 1))->exits(3);
    contains('thrower', sonde('diff', '-t', 'exceptions', '--fail-above=5', 'a.sonde', 'b.sonde')->exits(3)->stderr);
});

test('diff --html writes a page, and still gates', function () use ($sampled) {
    $files = [$sampled('a', ['only' => 1500]), $sampled('b', ['only' => 3000])];
    same('', sonde('diff', '--html', 'diff.html', '--fail-above=10', ...$files)->exits(3)->stdout);
    contains('</html>', file_get_contents(scratch('diff.html')));
});

test('diff refuses wrong usage by name', function () {
    contains('two inputs', sonde('diff', 'a')->exits(2)->stderr);
    contains('percentage', sonde('diff', '--fail-above', 'much', 'a', 'b')->exits(2)->stderr);
    contains('range of time', sonde('diff', '--before', 'x', '--after', 'y', 'a')->exits(2)->stderr);
    foreach (['--before=a=1', '--after=a=1', '--each', '--html=a.html', '--fail-above=1'] as $option) {
        contains('--tail does not go with', sonde('diff', '--tail', $option, 'a')->exits(2)->stderr);
    }
    contains('not cpu', sonde('diff', '--tail', '-t', 'cpu', 'a')->exits(2)->stderr);
    contains('one input', sonde('diff', '--tail', 'a', 'b')->exits(2)->stderr);
    sonde('diff', 'a', 'b')->exits(1);
});
