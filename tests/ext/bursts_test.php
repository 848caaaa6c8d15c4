<?php

// How CPU samples are weighted when work comes in pieces no longer than the gap between two samples.

declare(strict_types=1);

require_once __DIR__ . '/support/accuracy.php';

alone();

$halves = function (array $settings, float $seconds, int ...$rhythm): void {
    [$profile, $runs] = profile_pair(workload('bursts'), [$seconds / 2, ...$rhythm], $settings);
    [$early, $late] = [array_sum(array_column($runs, 'early')), array_sum(array_column($runs, 'late'))];
    $stacks = $profile->stacks('cpu', '--focus', '^(early|late)$');
    $samples = $profile->report('cpu', '--focus', '^(early|late)$')['samples']['cpu'];

    $expected = percent($early, $early + $late);
    $share = percent(folded_total($stacks, 'early'), array_sum($stacks));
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

// Jobs of the given lengths in milliseconds, in turn. Each is written out alone, as on a quiet server.
$jobs = function (array $lengths, float $seconds, array $settings): array {
    $code = 'require $argv[1];
        function work($ms) { for ($end = hrtime(true) + $ms * 1e6; hrtime(true) < $end;) { md5("x"); } }
        for ($truth = ["short" => 0, "long" => 0]; array_sum($truth) < $argv[2] * 1e9;) {
            foreach (array_slice($argv, 3) as $ms) {
                Sonde\begin_request($name = $ms > 1 ? "long" : "short");
                $truth[$name] += cpu_time_of("work", $ms);
                Sonde\end_request();
                Sonde\flush();
                usleep(mt_rand(0, 1000));
            }
        }
        echo json_encode($truth);';
    return profile_pair(php_script($code), [workload('clock'), $seconds / 2, ...$lengths], $settings);
};

test('short requests get their share on a quiet server', function () use ($jobs) {
    [$profile, $runs] = $jobs([15, 1, 1, 1, 1, 1], long_form() ? 20 : 3, ['hz' => 100]);
    $report = $profile->report('cpu');

    $expected = percent(array_sum(array_column($runs, 'short')), array_sum(array_map('array_sum', $runs)));
    $share = percent($profile->report('cpu', '--label', 'endpoint=short')['totals']['cpu'], $report['totals']['cpu']);
    figure('truth %.1f, short requests %.1f, %d samples', $expected, $share, $report['samples']['cpu']);
    within($expected, $share, tolerance($expected, $report['samples']['cpu']), 'their share of CPU time');
});

test("a short request's sample keeps its weight between long requests", function () use ($jobs) {
    $tick = 1000 / signal_hz();
    [$profile] = $jobs([20 * $tick, 1, 1], 2000 * $tick / 1000, TRIGGERS['signal']);
    $short = $profile->report('cpu', '--label', 'endpoint=short');

    $weight = percent($short['totals']['cpu'] / 1e6, $short['samples']['cpu'] * $tick);
    figure('%d samples weigh %.0f%% of a period', $short['samples']['cpu'], $weight);
    within(100, $weight, 35, 'the mean weight as a percentage of the period');
});

test('a long system call gets all its time, though the writer flushes in the middle of it', function () {
    $code = 'require $argv[1];
        function kernel($file, $bytes) { fread($file, $bytes); }
        function user($until) { while (hrtime(true) < $until) { for ($i = 0; $i < 9999; $i++); } }
        $start = hrtime(true);
        stream_set_read_buffer($file = fopen("/dev/urandom", "r"), 0);
        $bytes = intdiv(200000000 << 22, cpu_time_of("fread", $file, 1 << 22));
        user($start + 4e8);
        echo cpu_time_of("kernel", $file, $bytes);
        user(hrtime(true) + 5e7);';
    $profile = profile(php_script($code), [workload('clock')], TRIGGERS['signal'], ini: ['memory_limit' => -1]);

    $share = percent(folded_total($profile->stacks('cpu'), 'kernel'), $profile->json());
    figure('%.1f%% of %.0f ms', $share, $profile->json() / 1e6);
    within(100, $share, 15, "its CPU time as a percentage of the clock's");
});
