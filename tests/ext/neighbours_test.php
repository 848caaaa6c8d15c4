<?php

// Beside Xdebug, pcov and Excimer, loaded before Sonde or after it.

declare(strict_types=1);

require_once __DIR__ . '/support/parity.php';

const COVERED = '
    function branch($n) {
        if ($n > 5) {
            return "never";
        }
        try { throw new Exception(); } catch (Exception) { return str_pad("", 1 << 20); }
    }';

$neighbours = [
    'xdebug' => [
        ['xdebug.mode=develop,coverage'],
        'xdebug_start_code_coverage(); branch(1); $lines = xdebug_get_code_coverage(); xdebug_stop_code_coverage();
        burn(40); echo json_encode([array_keys($lines[__FILE__]), xdebug_get_stack_depth()]);',
    ],
    'pcov' => [
        ['pcov.enabled=1', 'pcov.directory=/'],
        'pcov\start(); branch(1); pcov\stop(); burn(40); echo json_encode(pcov\collect()[__FILE__]);',
    ],
    'excimer' => [
        [],
        // Its threads must not run in step with the kernel's tick, where a busy machine would show only them.
        '$profiler = new ExcimerProfiler(); $profiler->setPeriod(0.00113); $profiler->start();
        $timer = new ExcimerTimer(); $timer->setInterval(0.01);
        $timer->setCallback(function () use (&$fired) { $fired = true; }); $timer->start();
        branch(1);
        do { burn(150); } while (!$fired || !str_contains($profiler->getLog()->formatCollapsed(), "burn"));
        // Excimer 1.0 aborts by itself if one of its timer threads meets the exit.
        $profiler->stop(); $timer->stop(); usleep(100000);
        echo json_encode([$fired]);',
    ],
];

foreach ($neighbours as $name => [$ini, $code]) {
    test("$name works the same in either load order, and so does Sonde", function () use ($name, $ini, $code) {
        $options = [...php_extensions($name), ...array_merge(...array_map(fn ($line) => ['-d', $line], $ini))];
        $script = busy_script(COVERED . $code);
        $env = ['XDEBUG_MODE' => null];
        $expected = run([...php_command(null), ...$options, $script], $env)->json();
        check(count($expected) > 0, "$name has a result");
        foreach ([true, false] as $before) {
            $profiles = array_map(fn ($settings) => beside($options, $before, $script, $settings, $env), AGGRESSIVE);
            foreach ($profiles as $profile) {
                same($expected, $profile->json());
                saw($profile, 'burn');
                saw($profile, 'branch', 'alloc');
                same(1, folded_total($profile->stacks('exceptions'), 'branch'), 'exceptions');
            }
        }
    });
}
