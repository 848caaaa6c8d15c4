<?php

declare(strict_types=1);

require_once __DIR__ . '/support/accuracy.php';

alone();

$sum = 'function sum($n) {
        for ($i = 0, $a = 1, $b = 0.5; $i < $n; $i++) {
            $a = ($a * 31 + $i) % 1000003;
            $b = $a & 1 ? $b + $a / 7 : $b - $i;
        }
        return "$a $b";
    }';

// The only thing that makes PHP run a pending pcntl handler by itself is the flag. So a signal
// that was queued while asynchronous handling was off stays queued until somebody raises it.
$canary = '$raised = false;
    pcntl_signal(SIGUSR1, function () use (&$raised) { $raised = true; });
    posix_kill(getmypid(), SIGUSR1);
    pcntl_async_signals(true);';

$watch = function (string $first, ?string $jit, array $settings, array $ini = []) use ($sum, $canary): array {
    $code = "$sum $canary $first
        for (\$sums = [], \$end = hrtime(true) + 2e8; hrtime(true) < \$end;) { \$sums[sum(100000)] = 1; }
        \$on = opcache_get_status()['jit']['on'];
        echo json_encode(['raised' => \$raised, 'on' => \$on, 'sums' => count(\$sums)]);";
    $profile = profile(php_script($code), [], $settings, $jit, $ini, ['pcntl', 'posix']);
    return [$profile->json(), $profile->report()['triggers']];
};

test('above the tick the flag is raised where there is no JIT buffer', function () use ($watch) {
    [$seen, [$trigger]] = $watch('', 'off', ['hz' => 10000]);
    same(['raised' => true, 'on' => false, 'sums' => 1], $seen);
    same(['interrupt', 10000], [$trigger['trigger'], $trigger['hz']]);
});

test('at the usual rate the flag is never raised', function () use ($watch) {
    [$seen, [$trigger]] = $watch('', 'off', []);
    same(['raised' => false, 'on' => false, 'sums' => 1], $seen);
    same(['signal', 100], [$trigger['trigger'], $trigger['hz']]);
});

$jits = [
    'the tracing JIT' => ['', 'tracing', []],
    'the function JIT' => ['', 'function', []],
    'a JIT that ini_set() switches on' => [
        'ini_set("opcache.jit", "tracing");',
        'off',
        ['opcache.jit_buffer_size' => '32M'],
    ],
];
foreach ($jits as $name => [$first, $jit, $ini]) {
    test("the flag is never raised with $name, even if asked for", function () use ($watch, $first, $jit, $ini) {
        [$seen, $triggers] = $watch($first, $jit, TRIGGERS['interrupt'], $ini);
        same(['raised' => false, 'on' => true, 'sums' => 1], $seen);
        same(['signal'], array_column($triggers, 'trigger'));
        same([signal_hz(), 10000], [$triggers[0]['hz'], $triggers[0]['hz_asked']], 'the rate, and the one asked for');
        contains('the JIT can run unless opcache.jit=disable', $triggers[0]['reason']);
    });
}

foreach ([100, 1000, 10000] as $hz) {
    test("the real rate is near $hz Hz", function () use ($hz) {
        $code = 'require $argv[1];
            function work() { for ($i = $x = 0; $i < 200000; $i++) { $x = ($x * 31 + 7) % 1000003; } return $x; }
            [$cpu, $wall] = [cpu_clock(), hrtime(true)];
            while (cpu_clock() - $cpu < 6e8) { work(); }
            $result = ["cpu" => cpu_clock() - $cpu, "wall" => hrtime(true) - $wall];
            usleep(300000);
            $threads = glob("/proc/self/task/*/schedstat");
            $result["queue"] = array_sum(array_map(fn ($file) => explode(" ", file_get_contents($file))[1], $threads));
            echo json_encode($result);';
        $profile = profile(php_script($code), [workload('clock')], ['hz' => $hz]);
        $truth = $profile->json();
        $rate = $profile->report('cpu', '--focus', '^work$')['samples']['cpu'] / $truth['cpu'] * 1e9;
        $busy = $truth['queue'] / $truth['wall'];
        figure('%.0f samples a CPU second; threads waited for a CPU %.0f%% of the time', $rate, 100 * $busy);

        // A sampler that has to wait for a CPU misses ticks.
        $least = $busy < 0.25 ? 0.8 : 0.15;
        check($rate >= $least * $hz && $rate <= 1.5 * $hz, "$rate samples a second are near the rate");
        within($rate, $profile->report()['triggers'][0]['cpu_hz'], 0.1 * $rate, 'the rate that the report states');
    });
}
