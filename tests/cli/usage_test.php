<?php

declare(strict_types=1);

use Sonde\Tests\Recording;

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

test('no page or export replaces a recording', function () {
    $bytes = (new Recording())->cpu(['md5'], 1000)->end()->bytes();
    array_map(fn ($name) => scratch($name, $bytes), ['a.sonde', 'b.sonde']);
    $verbs = [['report', '--html'], ['export', '-f', 'folded', '-o'], ['diff', 'b.sonde', '--html']];
    foreach ($verbs as $verb) {
        foreach (['a.sonde', 'b.sonde'] as $output) {
            matches('/replace (a|the) recording/', sonde(...[...$verb, $output, 'b.sonde'])->exits(2)->stderr);
            same($bytes, file_get_contents(scratch($output)));
        }
        sonde(...[...$verb, scratch('out', 'an older output'), 'b.sonde'])->ok();
        contains('md5', file_get_contents(scratch('out')));
    }
});

test("the shell completes each option that a verb's help has in its lists", function () {
    $script = '. "$0"; COMP_WORDS=(sonde "$2" --); COMP_CWORD=2; _sonde "$1" -- "$2"; echo -n "${COMPREPLY[*]}"';
    foreach (['run', 'report', 'diff', 'export', 'top', 'boost', 'heap', 'archive', 'serve', 'agent'] as $verb) {
        $offered = run(['bash', '-c', $script, root('packaging/completions/sonde.bash'), built('sonde'), $verb])->ok();
        $lines = preg_grep('/^ +-/', explode("\n", sonde('help', $verb)->ok()->stdout));
        preg_match_all('/--[a-z-]+/', implode("\n", $lines), $named);
        same([], array_values(array_diff($named[0], explode(' ', $offered->stdout))), "what $verb lacks");
    }
});

test('the shell completes the values of -t and --by that report takes', function () {
    $file = (new Recording())->cpu(['md5'], 1000)->save(scratch('a.sonde'));
    $script = '. "$0"; COMP_WORDS=(sonde report "$2" ""); COMP_CWORD=3; _sonde "$1" "" "$2"; echo -n "${COMPREPLY[*]}"';
    foreach (['-t' => 'io-write', '--by' => 'operation'] as $option => $wanted) {
        $completion = root('packaging/completions/sonde.bash');
        $values = explode(' ', run(['bash', '-c', $script, $completion, built('sonde'), $option])->ok()->stdout);
        check(in_array($wanted, $values, true), "$option offers $wanted");
        array_map(fn ($value) => sonde('report', $option, $value, $file)->ok(), $values);
    }
});
