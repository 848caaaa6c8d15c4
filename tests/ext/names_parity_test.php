<?php

// Reading hooks, patterns and templates at any moment changes nothing, and never gives a name that the code lacks.

declare(strict_types=1);

require_once __DIR__ . '/support/names.php';
require_once __DIR__ . '/support/parity.php';

const CHURNING_NAMES = '
    function do_action($hook, $next) { $hook = $next($hook); unset($hook); fclose(fopen(__FILE__, "r")); }
    class Leaving { function __destruct() { do_action("leaving", "strtoupper"); } }
    function delegating() { yield from [new Leaving(), new Leaving()]; }
    function started() { $generator = delegating(); $generator->current(); return $generator; }
    function overwrite(...$values) { return count($values); }
    $template = \'class __TwigTemplate_%d {
        function doDisplay() { yield do_action("shown", fn ($hook) => "$hook " . random_int(1, 9)); }
        function getSourceContext() { return new Source("", "t%d.twig", ""); }
        function getDebugInfo() { return [2 => 1]; }
    } return new __TwigTemplate_%1$d();\';
    for ($i = $sum = 0; $i < (getenv("TEST_LONG") ? 3000 : 600); $i++) {
        do_action("spelled", fn ($hook) => "secret $i");
        do_action("secret $i", "md5");
        $sum += preg_match("/secret|$i/", "a $i") + preg_match("/a \d/", "a $i");
        $sum += strlen(preg_replace_callback("/a/", fn () => do_action("inner", "trim"), "aa"));
        $sum += iterator_count((eval(sprintf($template, $i, $i % 3)))->doDisplay());
        (new Fiber(fn () => do_action("fiber", fn () => Fiber::suspend())))->start();
        $generator = started();
        overwrite(...range(1, 60));
        try { $generator->throw(new Error()); } catch (Error) { $sum++; }
    }
    echo $sum;';

foreach ([null, 'tracing'] as $jit) {
    foreach (["PHP's heap" => '1', "libc's heap" => '0'] as $heap => $zendAlloc) {
        $mode = "on $heap, " . ($jit ? 'with the JIT' : 'without opcache');

        test("arguments that change, die or are built from data are safe $mode", function () use ($jit, $zendAlloc) {
            $spelled = '~^(do_action\((spelled|leaving|shown|inner|fiber)\)|preg_match\(/a \\\\d/\)'
                . '|preg_replace_callback\(/a/\))$~D';
            $script = php_script(CHURNING_NAMES);
            foreach (unchanged($script, jit: $jit, env: ['USE_ZEND_ALLOC' => $zendAlloc]) as $profile) {
                keeps_secret($profile, 'secret');
                $stacks = known_stacks($profile, 'wall') + known_stacks($profile, 'alloc');
                $names = preg_grep('/^(do_action|preg_\w+)\(/', explode(';', implode(';', array_keys($stacks))));
                check(in_array('do_action(spelled)', $names, true), 'some hooks are named');
                same([], array_values(array_unique(preg_grep($spelled, $names, PREG_GREP_INVERT))), 'other names');
            }
        });
    }
}
