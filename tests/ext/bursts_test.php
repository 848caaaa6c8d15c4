<?php

// How CPU samples are weighted when work comes in pieces no longer than the gap between two samples.

declare(strict_types=1);

require_once __DIR__ . '/support/accuracy.php';

$halves = function (array $settings, float $seconds, int ...$rhythm): void {
    [$profile, $runs] = profile_pair(workload('bursts'), [$seconds / 2, ...$rhythm], $settings);
    [$early, $late] = [array_sum(array_column($runs, 'early')), array_sum(array_column($runs, 'late'))];
    $stacks = $profile->stacks('cpu', '--focus', '^(early|late)$');
    $samples = $profile->report('cpu', '--focus', '^(early|late)$')['samples']['cpu'];

    [$expected, $share] = [percent($early, $early + $late), percent(folded_total($stacks, 'early'), array_sum($stacks))];
    figure('truth %.1f, early half %.1f, %d samples', $expected, $share, $samples);
    within($expected, $share, tolerance($expected, $samples), "the early half's share");
};

test('the start of a burst counts as much as its end, by signal', function () use ($halves) {
    $halves(TRIGGERS['signal'], seconds_for(long_form() ? 2500 : 300, 'signal'), intdiv(750000, signal_hz()));
});

test('the start of a burst counts as much as its end, by interrupt', function () use ($halves) {
    $halves(['trigger' => 'interrupt', 'hz' => 1000], long_form() ? 8 : 1, 1000);
});

test('bursts almost in step with the tick are sampled evenly', function () use ($halves) {
    $tick = intdiv(1000000, signal_hz());
    $halves([], long_form() ? 10 : 1.2, intdiv($tick, 4), $tick + intdiv($tick, 40));
});

test('short requests get their share where each is written out alone, as on a quiet server', function () {
    $code = 'require $argv[1];
        function work($ms) { for ($end = hrtime(true) + $ms * 1e6; hrtime(true) < $end;) { md5("x"); } }
        for ($truth = ["short" => 0, "long" => 0], $i = 0; array_sum($truth) < $argv[2] * 1e9; $i++) {
            Sonde\begin_request($name = $i % 6 ? "short" : "long");
            $truth[$name] += cpu_time_of("work", $i % 6 ? 1 : 15);
            Sonde\end_request();
            Sonde\flush();
        }
        echo json_encode($truth);';
    [$profile, $runs] = profile_pair(php_script($code), [workload('clock'), long_form() ? 10 : 1.5], []);
    $report = $profile->report('cpu');

    $expected = percent(array_sum(array_column($runs, 'short')), array_sum(array_map('array_sum', $runs)));
    $share = percent($profile->report('cpu', '--label', 'endpoint=short')['totals']['cpu'], $report['totals']['cpu']);
    figure('truth %.1f, short requests %.1f, %d samples', $expected, $share, $report['samples']['cpu']);
    within($expected, $share, tolerance($expected, $report['samples']['cpu']), 'their share of CPU time');
});

test('a system call of many periods weighs them all', function () {
    $code = 'require $argv[1];
        function kernel() { random_bytes(32 << 20); }
        function user($ns) { for ($end = cpu_clock() + $ns; cpu_clock() < $end;) { for ($i = 0; $i < 99999; $i++); } }
        for ($kernel = $user = 0; $kernel < 5e8;) {
            $kernel += $took = cpu_time_of("kernel");
            $user += cpu_time_of("user", $took);
        }
        echo json_encode(compact("kernel", "user"));';
    $profile = profile(php_script($code), [workload('clock')], TRIGGERS['signal']);
    [$truth, $stacks] = [$profile->json(), $profile->stacks('cpu', '--focus', '^(kernel|user)$')];

    $expected = percent($truth['kernel'], array_sum($truth));
    $share = percent(folded_total($stacks, 'kernel'), array_sum($stacks));
    figure('truth %.1f, system call %.1f', $expected, $share);
    within($expected, $share, 10, 'its share of CPU time');
});
