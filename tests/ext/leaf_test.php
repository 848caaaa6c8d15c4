<?php

declare(strict_types=1);

require_once __DIR__ . '/support/accuracy.php';

alone();

$arithmetic = fn (int $steps) => str_repeat('$x = ($x * 31 + 7) % 1000003; ', $steps);
// Slow for its size, so that a loop and its twin run it at the same speed whatever else is in the processor's caches.
$powers = fn (int $steps) => str_repeat('$x = ($x + 1.5) ** 0.7; ', $steps);

// A case is a loop of `before`, `work` and `after`. Its twin has `instead` for `work`, so the difference between their
// CPU times is the truth about `leaf`, which is the loop itself unless named. A share far from 100% needs more samples.
$cases = [
    'md5' => ['leaf' => 'md5', 'input' => 'str_repeat("a", 16000)', 'work' => '$t = md5($in);'],
    'query' => [
        'leaf' => 'PDO::query',
        'input' => 'new PDO("sqlite::memory:")',
        'work' => '$in->query("WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 900) SELECT sum(i) FROM n");',
    ],
    'throwing' => [
        'leaf' => 'json_decode',
        'input' => '"[" . str_repeat("1.5,", 1000)',
        'work' => 'try { json_decode($in, true, 9, JSON_THROW_ON_ERROR); } catch (JsonException) { }',
    ],
    'str_replace' => [
        'leaf' => 'str_replace',
        'input' => 'str_repeat("one two ", 2000)',
        'work' => '$t = str_replace("two", "three", $in);',
    ],
    'preg_match' => [
        'leaf' => 'preg_match',
        'input' => 'str_repeat("one two ", 2000)',
        'work' => '$x += preg_match("/[a-z]+\\\\s\\\\d/", $in);',
    ],
    'preg_replace_callback' => [
        'leaf' => 'preg_replace_callback',
        'input' => 'str_repeat("one two ", 2000) . "1"',
        'work' => '$t = preg_replace_callback("/[a-z]+\\\\s\\\\d/", "callback", $in);',
        'instead' => 'callback([]);',
        'mixed' => true,
    ],
    'no_safepoint' => [
        'leaf' => 'straight',
        'work' => '$x = straight($x);',
        'after' => '$x = shorter($x);',
        'mixed' => true,
    ],
    'concatenation' => [
        'input' => '[str_repeat("a", 900000), str_repeat("b", 3000)]',
        'before' => '[$big, $small] = $in;',
        'work' => '$t = $big . $small;',
        'instead' => '$t = $big;',
        'after' => '$x += ord($t[0]); $t = md5($small);',
        'mixed' => true,
    ],
    'after_min' => ['before' => '$x = min($x, $i + 500000);', 'work' => $arithmetic(150), 'mixed' => true],
];

// Returns the script, and for each case the line that its leaf is on, or is called from.
$write = function () use ($cases, $arithmetic, $powers): array {
    $code = ['function callback($m) { for ($i = $x = 0; $i < 20; $i++) { ' . $arithmetic(20) . '} return $x; }'];
    array_push($code, 'function straight($x) {', $powers(40), 'return $x; }');
    $code[] = 'function shorter($x) { ' . $powers(10) . 'return $x; }';
    $lines = ['no_safepoint' => 3];
    foreach ($cases as $name => $case) {
        $code[] = "function input_$name() { return " . ($case['input'] ?? 0) . '; }';
        foreach (['loop' => $case['work'], 'twin' => $case['instead'] ?? ''] as $kind => $work) {
            $code[] = "function {$kind}_$name(\$n, \$in) { for (\$i = \$x = \$t = 0; \$i < \$n; \$i++) {";
            array_push($code, $case['before'] ?? '', $work);
            $lines[$name] ??= count($code);
            array_push($code, $case['after'] ?? '', '} return [$x, $t]; }');
        }
    }
    return [php_script(implode("\n", $code)), $lines];
};

foreach (CONFIGURATIONS as $how => [$trigger, $jit]) {
    test("the leaf has its true share $how", function () use ($cases, $write, $trigger, $jit) {
        [$script, $lines] = $write();
        $arguments = [$script];
        foreach ($cases as $name => $case) {
            $samples = long_form() || $trigger === 'interrupt' ? 400 : 50;
            $arguments[] = "$name=" . seconds_for($samples * (isset($case['mixed']) ? 5 : 1), $trigger) / 2;
        }
        $options = ['jit' => $jit, 'extensions' => ['pdo', 'pdo_sqlite']];
        [$profile, $times] = profile_pair(workload('leaves'), $arguments, TRIGGERS[$trigger], ...$options);
        $stacks = $profile->stacks('cpu');

        $wrong = [];
        foreach ($cases as $name => $case) {
            $measured = fn (string $kind) => array_sum(array_column(array_column($times, $name), $kind));
            $truth = 100 - percent($measured('twin'), $measured('loop'));
            $own = array_filter($stacks, fn ($stack) => str_contains("$stack;", ";loop_$name;"), ARRAY_FILTER_USE_KEY);
            $share = percent(folded_self($own, $case['leaf'] ?? "loop_$name"), array_sum($own));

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
