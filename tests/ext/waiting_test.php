<?php

declare(strict_types=1);

require_once __DIR__ . '/support/accuracy.php';
require_once __DIR__ . '/support/recorded.php';

alone();

// On a busy machine the sampler waits for a CPU too, and so sees only roughly where the program did. This is in points,
// and is 0 on an idle machine.
$blur = fn (int $queue, int $wall) => percent($queue, $wall) / 4;

$naps = function (string $trigger, int $work, int $sleep, array $wrapper = []) use ($blur): void {
    // The sleep's small share of CPU needs few samples, and the sampler sees its wall time far more often.
    $seconds = seconds_for(long_form() || $trigger === 'interrupt' ? 1600 : 100, $trigger);
    $settings = TRIGGERS[$trigger];
    $profile = profile(workload('naps'), [$seconds, $work, $sleep], $settings, wrapper: $wrapper);
    $truth = $profile->json();
    $report = $profile->report('wall', '--focus', '^loop$');

    figure('waiting for a CPU: %.1f%%', percent($truth['queue'], $truth['wall']));
    foreach (['cpu' => 'sleepCpu', 'wall' => 'sleepWall'] as $type => $part) {
        $stacks = $profile->stacks($type);
        [$total, $samples] = [folded_total($stacks, 'loop'), $report['samples'][$type]];
        [$expected, $share] = [percent($truth[$part], $truth[$type]), percent(folded_total($stacks, 'nap'), $total)];
        $whole = percent(array_sum($stacks), $truth[$type]);
        figure('%-4s truth %4.1f, nap %4.1f, total %5.1f%%, %d samples', $type, $expected, $share, $whole, $samples);
        $tolerance = tolerance($expected, $samples) + $blur($truth['queue'], $truth['wall']);
        within($expected, $share, $tolerance, "the sleep's share of $type time");
        within(100, $whole, 3, "the total of $type time as a percentage of the clock");
    }
};

foreach (array_keys(TRIGGERS) as $trigger) {
    test("short naps between work get their shares by $trigger", fn () => $naps($trigger, 300, 700));
    test("short naps get their shares on one CPU by $trigger", fn () => $naps($trigger, 300, 700, on_one_cpu()));
    test("long naps are not charged the work before them by $trigger", fn () => $naps($trigger, 5000, 5000));

    test("no sleep, select or read is cut short by $trigger", function () use ($trigger) {
        [$profile, $counts] = profile_pair(workload('blocking'), [long_form() ? 5 : 0.7], TRIGGERS[$trigger]);
        same([[], []], array_column($counts, 'early'), 'the calls that ended early');
        $samples = $profile->report()['samples']['cpu'];
        figure('%d calls, %d CPU samples', array_sum(array_column($counts, 'calls')), $samples);
        check($samples > 10, "the trigger ran, with $samples samples");
    });

    test("a long wait goes to the built-in that waited, not to what follows, by $trigger", function () use ($trigger) {
        $code = 'function cheap() { return ord("a"); }
            $start = hrtime(true);
            Closure::fromCallable("usleep")->__invoke(300000); cheap();
            echo hrtime(true) - $start;';
        $profile = profile(php_script($code), settings: TRIGGERS[$trigger]);
        $stacks = below_script($profile->stacks());
        within(100, percent($stacks['Closure::__invoke;usleep'] ?? 0, $profile->json()), 10, 'its percentage');
    });
}

test('requests far shorter than the period get their true totals and shares', function () use ($blur) {
    $code = 'require $argv[1];
        function work($in) { for ($i = 0; $i < 8; $i++) { md5($in); } }
        for ($cpu = $wall = $asleep = 0; $cpu < $argv[2] * 1e9;) {
            Sonde\begin_request("job");
            [$firstCpu, $firstWall] = [cpu_clock(), hrtime(true)];
            work(str_repeat("x", 100000));
            $start = hrtime(true);
            usleep(500);
            $asleep += hrtime(true) - $start;
            $cpu += cpu_clock() - $firstCpu;
            $wall += hrtime(true) - $firstWall;
            Sonde\end_request();
        }
        echo json_encode(compact("cpu", "wall", "asleep") + ["queue" => queue_clock()]);';
    $arguments = [workload('clock'), long_form() ? 7 : 0.8];
    [$profile, $runs] = profile_pair(php_script($code), $arguments, ['hz' => 100]);
    $truth = fn (string $name) => array_sum(array_column($runs, $name));
    $report = $profile->report('wall', '--label', 'endpoint=job');
    $stacks = $profile->stacks('wall', '--label', 'endpoint=job');

    within(100, percent($report['totals']['cpu'], $truth('cpu')), 3, 'CPU time as a percentage of the clock');
    within(100, percent($report['totals']['wall'], $truth('wall')), 3, 'wall time as a percentage of the clock');
    $expected = percent($truth('asleep'), $truth('wall'));
    $share = percent(folded_self($stacks, 'usleep'), array_sum($stacks));
    figure('wall truth %.1f, usleep %.1f, %d samples', $expected, $share, $report['samples']['wall']);
    $tolerance = tolerance($expected, $report['samples']['wall']) + $blur($truth('queue'), $truth('wall'));
    within($expected, $share, $tolerance, "the sleep's share of wall time");
});

test('waits under a costly stack get fewer samples, and keep their share', function () {
    // Opcache's memory takes checked reads.
    $run = working('
        function nap($name) {
            $start = hrtime(true);
            usleep(mt_rand(10000, 30000));
            $GLOBALS["took"][$name] = ($GLOBALS["took"][$name] ?? 0) + hrtime(true) - $start;
        }
        function often() { nap("often"); }
        function seldom() { nap("seldom"); }
        function down($n) {
            if ($n) return down($n - 1) + 1;
            for ($end = hrtime(true) + 12e9; hrtime(true) < $end;) mt_rand(0, 3) ? often() : seldom();
            return 0;
        }
        down(1000);
        echo json_encode($took);', settings: ['max_depth' => 2000], jit: 'off');
    $took = $run->json();
    $samples = spool_of($run)->report()['samples']['wall'];
    figure('%d samples', $samples);
    check($samples > 150 && $samples < 900, "there are $samples samples, where 100 Hz gives 1,200");
    within(array_sum($took), spool_of($run)->total('nap'), 0.1 * array_sum($took), 'all naps');
    $share = spool_of($run)->total('seldom') / spool_of($run)->total('nap');
    within($took['seldom'] / array_sum($took), $share, 0.12, "the rarer one's share");
});

test('the sampler asks for a short time slice, unless a seccomp filter might kill it for that', function () {
    $strace = [program('strace'), '-f', '-o', scratch('calls'), '-e', 'trace=sched_setattr'];
    run([...$strace, 'true'])->status === 0 || skip('strace cannot trace here');
    profile(php_script('usleep(300000);'), wrapper: $strace)->ok();
    $isFiltered = preg_match('/^Seccomp:\s+2$/m', file_get_contents('/proc/self/status'));
    same($isFiltered ? 0 : 1, substr_count(file_get_contents(scratch('calls')), 'sched_runtime=100000,'));
});
