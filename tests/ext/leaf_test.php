<?php

declare(strict_types=1);

require_once __DIR__ . '/support/leaves.php';

alone();

foreach (CONFIGURATIONS as $how => [$trigger, $jit]) {
    test("the leaf has its true share $how", function () use ($trigger, $jit) {
        [$script, $lines] = leaf_script();
        $arguments = [$script];
        foreach (leaf_cases() as $name => $case) {
            $samples = long_form() || $trigger === 'interrupt' ? 400 : 50;
            $arguments[] = "$name=" . seconds_for($samples * (isset($case['mixed']) ? 5 : 1), $trigger) / 2;
        }
        $options = ['jit' => $jit, 'extensions' => ['pdo', 'pdo_sqlite']];
        [$profile, $times] = profile_pair(workload('leaves'), $arguments, TRIGGERS[$trigger], ...$options);
        $stacks = $profile->stacks('cpu');

        $wrong = [];
        foreach (array_keys(leaf_cases()) as $name) {
            $measured = fn (string $kind) => array_sum(array_column(array_column($times, $name), $kind));
            $truth = 100 - percent($measured('twin'), $measured('loop'));
            $share = leaf_share($stacks, $name);

            $report = $profile->report('cpu', '--focus', "^loop_$name$", '--by', 'line');
            same($trigger, $report['meta']['trigger']);
            $line = $lines[$name];
            $sites = array_filter($report['groups'], fn ($at) => $at['file'] === $script && $at['line'] === $line);
            $onLine = percent(array_sum(array_column($sites, 'total')), $report['totals']['cpu']);
            // The interrupt cannot see the register that holds the line of running PHP code.
            $lineIsKnown = $jit === 'off' || !in_array($name, ['no_safepoint', 'concatenation', 'after_min'], true);

            $samples = $report['samples']['cpu'];
            $row = sprintf('%-22s truth %5.1f, leaf %5.1f, line %5.1f', $name, $truth, $share, $onLine);
            figure('%s, %d samples', $row, $samples);
            $error = max(abs($share - $truth), $lineIsKnown ? $truth - $onLine : 0);
            if ($error > tolerance($truth, $samples) || $samples < 10) {
                $wrong[] = "$row, $samples samples";
            }
        }
        same([], $wrong, 'the list of cases that are off');
    });
}

test('the interrupt finds a built-in that takes a tenth of a microsecond', function () {
    $code = 'require $argv[1];
        function loop($in) { for ($i = 0; $i < 50000; $i++) { $t = md5($in); } return $t; }
        while (cpu_clock() < 4e8) { loop("12345678"); }';
    $stacks = profile(php_script($code), [workload('clock')], TRIGGERS['interrupt'])->ok()->stacks('cpu');
    $share = percent(folded_self($stacks, 'md5'), folded_total($stacks, 'loop'));
    figure('md5 of 8 bytes: %.1f%% of its loop', $share);
    check($share > 75, "md5 is the leaf in most samples, with $share%");
});

foreach (CONFIGURATIONS as $how => [$trigger, $jit]) {
    test("stacks of small nested functions are possible ones $how", function () use ($trigger, $jit) {
        // The stress build has the same handler, and gathers in a moment what the kernel's tick would take minutes for.
        $variant = $trigger === 'signal' ? 'stress' : '';
        $profile = profile(workload('nested'), [long_form() ? 2 : 0.6], TRIGGERS[$trigger], $jit, variant: $variant);
        $possible = $profile->json();
        $stacks = below_script($profile->stacks('cpu', '--focus', '^(loop|[a-z]\d)$'));
        $impossible = array_diff_key($stacks, array_flip($possible));
        $share = percent(array_sum($impossible), array_sum($stacks));
        $samples = $profile->report('cpu')['samples']['cpu'];
        figure('impossible: %.3f%% of %d samples', $share, $samples);

        check($samples > 1000 && count($stacks) > count($possible) / 2, "$samples samples are enough");
        $limit = $trigger === 'signal' ? 0.2 : 0.5;
        $chance = long_form() ? 0 : 4 * sqrt($limit * 100 / $samples);
        check($share <= $limit + $chance, "few stacks are impossible, with $share%: " . shown($impossible));
    });
}
