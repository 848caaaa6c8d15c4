<?php

// Hooks and patterns in the names of functions.

declare(strict_types=1);

use Sonde\Tests\CgiWorker;

require_once __DIR__ . '/support/names.php';

/** The least that is WordPress to Sonde. tests/clients has the real one. */
const HOOKS = ASK . ALL . FILL . 'function do_action($hook, $listener) { $listener(); } ';
const HOOK = '/^do_action/';

foreach ([null, ...JIT_MODES] as $jit) {
    $mode = $jit === null ? 'without opcache' : "with opcache and JIT $jit";

    test("two hooks through the same lines stay apart in every kind of sample, $mode", function () use ($jit) {
        $profile = working(HOOKS . 'class A extends Error {} class B extends Error {}
            function a() { burn(4); usleep(4000); ask(1); try { throw new A; } catch (A) {} fill(1 << 20); }
            function b() { burn(4); usleep(4000); ask(2); try { throw new B; } catch (B) {} fill(1 << 20); }
            for ($round = 0; $round < 60; $round++) {
                foreach (all("first", "second") as $i => $hook) { do_action($hook, ["a", "b"][$i]); }
                foreach (all("third", "fourth", "fourth") as $hook) { do_action($hook, "ask"); }
            }', jit: $jit);
        foreach (['cpu', 'wait', 'alloc', 'exceptions'] as $type) {
            $pairs = by_frames(known_stacks($profile, $type), '/^(do_action.*|a|b)$/', '/>/');
            same(['do_action(first) > a', 'do_action(second) > b'], array_keys($pairs), $type);
        }
        same(
            [
                'do_action(first)' => 60, 'do_action(fourth)' => 120,
                'do_action(second)' => 120, 'do_action(third)' => 60,
            ],
            by_frames(known_stacks($profile, 'operations'), HOOK),
        );
        same(['do_action' => 360], by_frames($profile->stacks('operations', ...ONLY_ASKED), HOOK), 'what scripts get');
    });

    foreach ([100, 5000] as $hz) {
        test("a costly pattern is named, as a constant or a variable, at $hz Hz $mode", function () use ($jit, $hz) {
            $profile = working('function constant_one($text) { return preg_match("/^(a|b)*?c\d/", $text); }
                function variable_one($pattern, $text) { return preg_replace($pattern, "", $text); }
                function with_frame($text) { return preg_split("/(a|b)*?e\d/", $text, 3); }
                $text = str_repeat("ab", 150) . "cde";
                foreach (["constant_one", fn ($text) => variable_one("/(b|a)*?d\d/", $text), "with_frame"] as $run) {
                    for ($end = cpu_ns() + 150e6; cpu_ns() < $end;) { for ($i = 0; $i < 50; $i++) { $run($text); } }
                }', jit: $jit, settings: ['hz' => $hz], ini: ['pcre.jit' => 0]);
            $stacks = known_stacks($profile, 'cpu');
            $named = by_frames($stacks, '/^(preg_.*|constant_one|variable_one|with_frame)$/', '/\(/');
            same([
                'constant_one > preg_match(/^(a|b)*?c\d/)',
                'variable_one > preg_replace(/(b|a)*?d\d/)',
                'with_frame > preg_split(/(a|b)*?e\d/)',
            ], array_keys($named));
            $calls = by_frames($stacks, '/^preg_/');
            check(array_sum($named) > 0.95 * array_sum($calls), 'nearly all have their pattern: ' . shown($calls));
        });
    }
}

test('a short hook that has returned before its fine sample is not given the name of the next', function () {
    $profile = working('function do_action($hook, $a) { return $a * $a + $a * 3 + $a * 5 + $a * 7 + $a * 9; }
        for ($end = cpu_ns() + 600e6; cpu_ns() < $end;) {
            for ($i = 0; $i < 9000; $i++) {
                do_action("line 4", $i);
                do_action("line 5", $i);
            }
        }', settings: ['hz' => 10000]);
    foreach ([4 => 5, 5 => 4] as $line => $other) {
        $text = sonde('report', '-t', 'cpu', '--by', 'line', '--focus', "do_action(line $line)", $profile->ok()->spool);
        contains(".php:$line\n", $text->ok()->stdout);
        lacks(".php:$other\n", $text->stdout);
    }
});

test('hooks are named beyond generators and in fibers', function () {
    $profile = profile(php_script(HOOKS . 'function inner() { yield do_action("inner", "ask"); }
        function outer() { yield from inner(); }
        foreach (all("one", "two") as $hook) {
            do_action($hook, fn () => iterator_to_array(outer()));
            do_action($hook, fn () => (new Fiber(fn () => do_action("fiber", "ask")))->start());
        }'));
    same([
        'do_action(one) > do_action(fiber)' => 1, 'do_action(one) > do_action(inner)' => 1,
        'do_action(two) > do_action(fiber)' => 1, 'do_action(two) > do_action(inner)' => 1,
    ], by_frames(known_stacks($profile, 'operations'), HOOK));
});

foreach ([null, 'off'] as $jit) {
    $mode = $jit ? 'with opcache' : 'without opcache';

    test("a hook or pattern that was built from data is not recorded, $mode", function () use ($jit) {
        $profile = working(HOOKS . '$work = function () { ask(); usleep(30000); burn(30); };
            foreach (["save_$argv[1]", $argv[1], $argv[1][0], json_decode("\"$argv[1]\"")] as $hook) {
                do_action($hook, $work);
            }
            preg_replace_callback("/$argv[1]/", $work, $argv[1]);
            do_action("spelled", $work);', arguments: ['hunter2'], jit: $jit);
        keeps_secret($profile, 'hunter2');
        same(
            ['do_action' => 4, 'do_action(spelled)' => 1, 'preg_replace_callback' => 1],
            by_frames(known_stacks($profile, 'operations'), '/^(do_action|preg_)/'),
        );
    });
}

test("the keys of a request's query and cookies are no hooks, though PHP interns them", function () {
    $worker = new CgiWorker(HOOKS . 'foreach ($_GET + $_COOKIE as $key => $value) { do_action($key, "ask"); }
        do_action("spelled", "ask");', ini: ['opcache.enable' => 0]);
    $worker->get('/?hunter2=1', ['HTTP_COOKIE' => 'swordfish=1']);
    $worker->spool->await(1);
    same(['do_action' => 2, 'do_action(spelled)' => 1], by_frames(known_stacks($worker->spool, 'operations'), HOOK));
});

test('namesakes, and functions without such an argument, keep their plain names', function () {
    $profile = profile(php_script(ASK . 'function do_action() { $local = "local"; ask(); return $local; }
        function apply_filters(&$hook) { ask(); }
        function do_action_ref_array($hook) { unset($hook); ask(); }
        function apply_filters_ref_array($hook) { ask(); }
        function run($hook) { ask(); }
        class Other { static function do_action($hook) { ask(); } static function dispatch($a, $b) { ask(); } }
        $hook = "by reference";
        do_action("extra"); apply_filters($hook); do_action_ref_array("unset"); run("function");
        Other::do_action("method"); Other::dispatch("one", "two");
        foreach ([null, 1, 1.5, ["array"], new Other, ""] as $hook) { apply_filters_ref_array($hook); }'));
    same($profile->stacks('operations'), array_combine(
        str_replace(';[sql] q', '', array_keys($known = known_stacks($profile, 'operations'))),
        $known,
    ));
    same(12, array_sum($known));
});

test('a segment has 2,000 names at most, and the calls beyond them still count', function () {
    $calls = implode('', array_map(fn ($i) => "do_action('hook $i', \$work);", range(1, 2600)));
    $profile = profile(
        php_script(HOOKS . '$work = function () { fill(1 << 20); usleep(600); };' . $calls),
        settings: ['hz' => 5000],
    );
    $hooks = by_frames(known_stacks($profile, 'wall') + known_stacks($profile, 'alloc'), HOOK);
    same(2001, count($hooks));
    same(array_sum($profile->stacks('alloc')), array_sum(known_stacks($profile, 'alloc')));
});

test('a very long or binary name is cut and repaired', function () {
    $long = str_repeat('x', 5000);
    $profile = profile(php_script(HOOKS . "do_action('$long', 'ask'); do_action(\"a\\0\\xff\\e[1m\", 'ask');"));
    $names = array_keys(by_frames(known_stacks($profile, 'operations'), HOOK));
    same(['do_action(a\x00\xFF\x1B[1m)', 'do_action(' . substr($long, 0, 1021) . '...)'], $names);
});

test("Symfony's events are named by their name, or else their class", function () {
    $autoload = library('/usr/share/php/Symfony/Component/EventDispatcher/autoload.php');
    $start = "<?php namespace App; require '$autoload';" . str_replace('Sonde', '\Sonde', ASK);
    $profile = profile(scratch('events.php', $start . '
        class Paid {}
        class Ours extends \Symfony\Component\EventDispatcher\EventDispatcher {}
        $events = new Ours;
        $anonymous = new class {};
        foreach ([[new Paid, null], [new Paid, "kernel.request"], [$anonymous, null]] as $i => [$event, $name]) {
            $events->addListener($name ?? $event::class, fn () => ask($i + 1));
            $events->dispatch($event, $name);
        }'), ini: ['error_reporting' => E_ALL & ~E_DEPRECATED]);
    $dispatch = 'Symfony\Component\EventDispatcher\EventDispatcher::dispatch';
    same(
        ["$dispatch(App\\Paid)" => 1, "$dispatch(class@events.php:5)" => 3, "$dispatch(kernel.request)" => 2],
        by_frames(known_stacks($profile, 'operations'), '/::dispatch/'),
    );
});

test('a parameter that other code has overwritten and freed is not followed', function () {
    $file = var_export(scratch('filter.php', '<?php $hook = strtoupper($hook); ask(); burn(30);'), true);
    $profile = working(ASK . FILL . "function apply_filters(\$hook) { include $file; }" . '
        function do_action($hook, $more) { for ($i = 0; $i < 30; $i++) { $hook = fill(3 << 20); extract($more); } }
        for ($i = 0; $i < 5; $i++) { apply_filters(fill(3 << 20)); do_action("a", ["hook" => $i]); }');
    same(['apply_filters' => 5], by_frames(known_stacks($profile, 'operations'), '/^apply_filters/'));
});

test('a flood of hooks loses their names, and leaves other lines their own counts', function () {
    $hooks = implode(', ', array_map(fn ($i) => "'hook $i'", range(1, 1100)));
    $profile = profile(php_script(HOOKS . "function one() { ask(1); } function two() { ask(3); }
        foreach (all($hooks) as \$i => \$hook) {
            do_action(\$hook, fn () => Sonde\\with_operation('sql', ['r', 's', 't'][\$i % 3], fn () => 0));
        }
        one(); two();"));
    same(
        ['do_action' => 1100, 'one' => 1, 'two' => 3],
        by_frames($profile->stacks('operations', ...ONLY_ASKED), '/^(do_action|one|two)$/'),
    );
});
