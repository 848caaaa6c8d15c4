<?php

declare(strict_types=1);

require_once __DIR__ . '/support/accuracy.php';

alone();

$isRealName = function (string $name): bool {
    $file = '(?:clock|churn|churn_part)\.php(?:\(\d+\) : eval\(\)\'d code)?';
    $own = "churn_[a-z]+|(?:ChurnMagic::)(?:__call|__callStatic|__destruct|churn_missing\\d)|cpu_clock";
    $markers = '\[(?:truncated|gc|compile|fiber|php|unsampled)\]';
    $directories = preg_quote(root('tests/ext/workloads'), '~') . '|' . preg_quote(scratch(), '~');
    return preg_match("~^(?:$own|$markers|\\{closure:$file:\\d+\\}|(?:$directories)/$file)$~D", $name)
        || function_exists($name) || $name === 'Closure::__invoke'
        || (str_contains($name, '::') && method_exists(...explode('::', $name, 2)));
};

$runs = [
    'without opcache' => ['signal', null, 0],
    'without opcache, in memory that is unmapped again' => ['signal', null, 1000],
    'with the tracing JIT' => ['signal', 'tracing', 1000],
    'with the function JIT' => ['signal', 'function', 0],
    'by interrupt' => ['interrupt', null, 0],
    'by interrupt, in memory that is unmapped again' => ['interrupt', null, 1000],
];
foreach ($runs as $how => [$trigger, $jit, $ballast]) {
    test("the walker can be stopped anywhere $how", function () use ($isRealName, $trigger, $jit, $ballast) {
        $expected = run([...php_command(null), workload('churn'), 0, scratch()])->json();
        $arguments = [long_form() ? 4 : 0.7, scratch(), $ballast];
        $profile = profile(workload('churn'), $arguments, TRIGGERS[$trigger], $jit, variant: 'stress');
        same($expected, $profile->json(), "the program's result");

        $report = $profile->report('cpu');
        $names = array_column([...$report['functions'], ...$profile->report('wall')['functions']], 'name');
        figure('%d samples, %d doubts', $report['samples']['cpu'], $report['counters']['doubts'] ?? 0);
        same([], array_values(array_filter($names, fn ($name) => !$isRealName($name))), 'the list of garbage names');
        check($report['samples']['cpu'] > ($trigger === 'signal' ? 3000 : 500), 'the walker was fired often');
        same([], array_diff(['ChurnMagic::__call', 'churn_generator', '[fiber]', '[compile]'], $names), 'missing');
    });
}

test('the walker can be stopped while opcache preloads and stores code', function () {
    $functions = array_map(fn ($n) => "function f$n(\$x) { return \$x ? f$n(\$x - 1) + $n : 0; }", range(1, 1500));
    $library = scratch('library.php', '<?php ' . implode("\n", $functions));
    $later = scratch('later.php', '<?php namespace Later; ' . implode("\n", $functions));
    $ini = ['opcache.preload' => $library, 'opcache.preload_user' => trim(run(['id', '-un'])->stdout)];
    $script = php_script('require $argv[1]; echo f7(3) + Later\f8(2);');
    $profile = profile($script, [$later], TRIGGERS['signal'], 'function', $ini, variant: 'stress');

    same(37, $profile->json());
    $names = array_column($profile->report('cpu')['functions'], 'name');
    check(in_array($script, $names, true), 'the script was sampled');
    same([], array_values(preg_grep('~^(\[[a-z]+\]|(Later\\\\)?f\d+|/.*/\w+\.php)$~D', $names, PREG_GREP_INVERT)));
});
