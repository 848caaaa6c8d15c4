<?php

declare(strict_types=1);

require_once __DIR__ . '/support/accuracy.php';

alone();

// The signal, the interrupt, the sampler, the heap hook and the throw hook each reach the walker in their own way.
$probe = 'function probe() {
    $big = str_repeat("x", 3000000);
    for ($end = cpu_clock() + $GLOBALS["argv"][2] * 1e9; cpu_clock() < $end;) { md5($big); }
    for ($end = hrtime(true) + 4e7; hrtime(true) < $end;) { usleep(10000); }
    try { throw THROWN; } catch (Exception) { }
}';
$leaves = ['cpu' => ';md5', 'wait' => ';usleep', 'alloc' => ';str_repeat', 'exceptions' => ''];

/** Runs the code, and checks that each probe saw probe() under exactly the expected stacks. MAIN is the script. */
$expect = function (
    string $code,
    array $expected,
    array $configuration = ['signal', null],
    array $settings = [],
) use (
    $probe,
    $leaves
): void {
    [$trigger, $jit] = $configuration;
    $script = scratch('main.php', "<?php define('THROWN', new Exception()); $code\n$probe");
    $settings += TRIGGERS[$trigger] + ['alloc_interval' => '16K'];
    $ini = ['auto_prepend_file' => workload('clock'), 'memory_limit' => '1G'];
    $profile = profile($script, ['', seconds_for(10, 'signal')], $settings, $jit, $ini)->ok();

    $expected = str_replace(['MAIN', 'DIR'], [$script, scratch()], $expected);
    sort($expected);
    foreach ($leaves as $type => $leaf) {
        $stacks = preg_filter('/;probe' . $leaf . '$/D', '', array_keys($profile->stacks($type)));
        sort($stacks);
        same($expected, $stacks, "the list of $type stacks");
    }
};

$shapes = <<<'PHP'
    function plain() { yield probe(); }
    function inner() { yield 1; probe(); }
    function middle() { yield from inner(); }
    function outer() { yield from middle(); }
    function consume($generator) { foreach ($generator as $value) { } }
    function in_fiber() { Fiber::suspend(); probe(); }
    trait Mixin { function mixed() { probe(); } }
    class Magic {
        use Mixin;
        function __call($name, $arguments) { probe(); }
        static function __callStatic($name, $arguments) { probe(); }
    }
    $closure = fn () => probe();
    $object = new class { function run() { probe(); } };
    consume(plain());
    consume(outer());
    $fiber = new Fiber('in_fiber'); $fiber->start(); $fiber->resume();
    (new Magic())->missing(); Magic::missing(); (new Magic())->mixed();
    array_map($closure, [1]);
    $object->run();
    include __DIR__ . '/part.php';
    eval('probe();');
    PHP;
$stacks = [
    'MAIN;consume;plain',
    'MAIN;consume;outer;middle;inner',
    'MAIN;Fiber::resume;[fiber];in_fiber',
    'MAIN;Magic::__call',
    'MAIN;Magic::__callStatic',
    'MAIN;Magic::mixed',
    'MAIN;array_map;{closure:main.php:13}',
    'MAIN;class@main.php:14::run',
    'MAIN;DIR/part.php',
    "MAIN;MAIN(22) : eval()'d code",
];
foreach (CONFIGURATIONS as $how => $configuration) {
    test(
        "stacks lead through generators, fibers, closures, magic and includes $how",
        function () use ($expect, $shapes, $stacks, $configuration) {
            scratch('part.php', '<?php probe();');
            $expect($shapes, $stacks, $configuration);
        },
    );
}

test('a generator that is thrown into has the stack of the thrower, not of who started it', function () use ($expect) {
    $code = 'function waiting() { try { yield; } catch (LogicException) { probe(); } }
        function starter() { $generator = waiting(); $generator->current(); return $generator; }
        function overwrite(...$arguments) { return count($arguments); }
        $generator = starter();
        overwrite(...range(1, 200));
        $generator->throw(new LogicException());';
    $expect($code, ['MAIN;Generator::throw;waiting']);
});

test('generators and fibers nest in each other', function () use ($expect) {
    $code = 'function inner() { yield probe(); }
        function outer() { yield from inner(); }
        function second() { foreach (outer() as $value) { } }
        function starting() { yield (new Fiber("second"))->start(); }
        function first() { starting()->current(); }
        (new Fiber("first"))->start();';
    $path = 'first;Generator::current;starting;Fiber::start;[fiber];second;outer;inner';
    $expect($code, ["MAIN;Fiber::start;[fiber];$path"]);
});

test('a wait among suspended fibers goes to the loop that waits', function () use ($expect) {
    $code = 'function run_loop() { probe(); }
        for ($i = 0; $i < 10; $i++) { ($fibers[] = new Fiber(fn () => Fiber::suspend()))->start(); }
        run_loop();';
    $expect($code, ['MAIN;run_loop']);
});

test('shutdown functions, destructors and handlers have their stacks', function () use ($expect) {
    $code = 'class Last { function __destruct() { probe(); } }
        function on_warning() { probe(); }
        function on_exit() { probe(); }
        set_error_handler("on_warning"); register_shutdown_function("on_exit");
        $last = new Last();
        echo $undefined;';
    $expect($code, ['MAIN;on_warning', 'on_exit', 'Last::__destruct']);
});

test('huge names are cut, and odd ones kept', function () use ($expect) {
    $huge = str_repeat('n', 100000);
    $code = "function $huge() { probe(); } function größe() { probe(); }
        eval('namespace A\\B; class C { static function list() { \\probe(); } }');
        $huge(); größe(); A\\B\\C::list(); include __DIR__ . '/a b,\"ü\".php';";
    scratch('a b,"ü".php', '<?php probe();');
    $cut = substr($huge, 0, 1021) . '...';
    $expect($code, ["MAIN;$cut", 'MAIN;größe', 'MAIN;A\B\C::list', 'MAIN;DIR/a b,"ü".php']);
});

$recursion = 'function first($n) { down($n); }
    function down($n) { $n > 1 ? down($n - 1) : last(); }
    function last() { probe(); }';

test('a stack of exactly the greatest depth is whole, and one more frame cuts it', function () use ($recursion) {
    $code = "$recursion first(12); first(13);";
    $script = scratch('main.php', "<?php $code function probe() { try { throw new Error(); } catch (Error) { } }");
    $stacks = array_keys(below_script(profile($script, settings: ['max_depth' => 16])->ok()->stacks('exceptions')));
    sort($stacks);
    $down = fn (int $count) => str_repeat('down;', $count);
    same(["first;{$down(2)}[truncated];{$down(9)}last;probe", "first;{$down(12)}last;probe"], $stacks);
});

foreach (array_keys(TRIGGERS) as $trigger) {
    test("a stack 100,000 deep keeps both ends by $trigger", function () use ($recursion, $probe, $leaves, $trigger) {
        // The second descent has the first one's addresses, and another root.
        $code = "require \$argv[1]; define('THROWN', new Exception()); $recursion $probe
            function other(\$n) { down(\$n); } first(100000); other(100000);";
        $profile = profile(php_script($code), [workload('clock'), seconds_for(25, 'signal')], TRIGGERS[$trigger])->ok();
        foreach ($leaves as $type => $leaf) {
            $stacks = array_keys(below_script($profile->stacks($type, '--focus', '^probe$')));
            $stacks = preg_grep("/;probe$leaf$/D", $stacks);
            $shapes = array_unique(preg_replace(['/(down;){378,384}/', '/(down;){126}/'], '…;', $stacks));
            sort($shapes);
            $rest = "…;[truncated];…;last;probe$leaf";
            same(["first;$rest", "other;$rest"], $shapes, "the list of $type stacks");
        }
    });
}

test('an allocation that is the first act of a function has a line of that function', function () {
    $lines = [
        'function with_static() { static $a = [PHP_VERSION]; return $a; }',
        'function with_arguments() { return func_get_args(); }',
        'function with_array($a) { return [$a, $a]; }',
        'function generating() { yield 1; }',
        'function delegating($n) { yield from ($n ? delegating($n - 1) : [1]); }',
        'for ($i = 0; $i < 50; $i++) {',
        'with_static(); with_arguments($i); with_array($i); generating(); iterator_to_array(delegating(5)); }',
    ];
    $script = php_script(implode("\n", $lines));
    foreach ([null, 'function'] as $jit) {
        $report = profile($script, settings: ['alloc_interval' => 1], jit: $jit)->ok()->report('alloc', '--by', 'line');
        $sites = array_filter($report['groups'], fn ($site) => preg_match('/^with_|ting$/', $site['function']));
        foreach ($sites as $site) {
            contains("function {$site['function']}(", $lines[$site['line'] - 1] ?? '', "line {$site['line']}");
        }
        check(count($sites) >= 4, 'the functions were seen');
    }
});

test('a concatenation allocates on its own line, which the engine does not save', function () {
    $code = 'function join_them($a, $b) { md5($b);
            $t = $a . $b;
            return strlen($t); }
        for ($i = 0; $i < 10; $i++) { join_them(str_repeat("a", 3000000), "b$i"); }';
    $sites = profile(php_script($code))->ok()->report('alloc', '--by', 'line')['groups'];
    $large = array_filter($sites, fn ($site) => $site['function'] === 'join_them' && $site['self'] > 3000000);
    same([2], array_column($large, 'line'));
});

test('a closure that is called on an object is still a closure', function () use ($expect) {
    $code = 'class Host { } (function () { probe(); })->call(new Host());';
    $expect($code, ['MAIN;Closure::call;{closure:main.php:1}']);
});
