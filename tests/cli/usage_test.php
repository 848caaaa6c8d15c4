<?php

declare(strict_types=1);

test('a mistyped option is named, and is never taken for -h', function () {
    $cases = [
        ["unknown option '-hz'; type --hz, with two dashes", ['run', '-hz', 100, 'touch', 'ran']],
        ["unknown option '-html'; type --html, with two dashes", ['report', 'a', '-html', 'page']],
        ["unknown option '-json'; type --json, with two dashes", ['report', '--rows=5', '-json', 'a']],
        ["unknown option '-url'; type --url, with two dashes", ['agent', '-url=http://me:hunter2@a']],
        ["unknown option '--api-key'", ['agent', '--api-key=hunter2']],
        ["unknown option '-x'", ['report', '--rows=5', '-x', '-y']],
        ["unknown option '-xy'", ['report', '-', '-xy']],
        ['--json takes no value', ['report', '--json=1', 'a']],
        ['-n needs a value', ['report', 'a', '-n']],
    ];
    foreach ($cases as [$message, $arguments]) {
        $result = sonde(...$arguments)->exits(2);
        same(['', "sonde: $message\nSee 'sonde $arguments[0] --help'.\n"], [$result->stdout, $result->stderr]);
    }
});
