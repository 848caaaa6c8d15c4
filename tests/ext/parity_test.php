<?php

// A program behaves the same with Sonde as without.

declare(strict_types=1);

require_once __DIR__ . '/support/parity.php';

function need_own_descriptors(): void
{
    if (version_compare(php_uname('r'), '5.9', '<') || getenv('TEST_SANITIZER') === 'thread') {
        skip("Sonde's threads share the descriptor table here");
    }
}

foreach (JIT_MODES as $jit) {
    test("loops, generators and fibers compute the same with JIT $jit, which stays so", function () use ($jit) {
        unchanged(php_script('
            function leibniz($terms) {
                for ($k = 0, $sign = 1.0, $sum = 0.0; $k < $terms; $k++, $sign = -$sign) {
                    $sum += $sign / (2 * $k + 1);
                }
                return 4 * $sum;
            }
            function fib($n) { return $n < 2 ? $n : fib($n - 1) + fib($n - 2); }
            function words($count) { static $made = 0; while ($count--) { yield ["w" . $made++]; } }
            function relay($rounds) {
                $doubler = new Fiber(function () { for ($n = 1;; $n = Fiber::suspend(2 * $n % 1009)); });
                for ($total = $doubler->start(); $rounds--; $total += $doubler->resume($rounds));
                return $total;
            }
            $length = 0;
            foreach (words(20000) as [$word]) { $length += strlen($word); }
            var_dump(leibniz(3000000), fib(25), $length, relay(100000));
            $jit = opcache_get_status(false)["jit"];
            var_dump($jit["enabled"], $jit["on"], $jit["kind"], $jit["buffer_free"] < $jit["buffer_size"]);
        '), jit: $jit);
    });
}

test('the interrupt flag is not used where ini_set() can switch the JIT on', function () {
    $script = php_script('@ini_set("opcache.jit", "function"); echo Sonde\stats()["trigger"];');
    $profile = profile($script, [], AGGRESSIVE['interrupt'], 'off', ['opcache.jit_buffer_size' => '8M']);
    same('signal', $profile->ok()->result()->stdout);
});

test('the compiler emits the same opcodes', function () {
    $script = php_script('function f($a) { return str_replace("a", "b", md5($a)) . min($a, 3); } echo f("x");');
    $profiles = unchanged($script, jit: 'off', ini: ['opcache.opt_debug_level' => '0x30000']);
    contains('DO_ICALL', $profiles['signal']->result()->stderr);
});

test("opcache's file cache keeps its system id", function () {
    $ids = [];
    foreach ([null, ['dir' => scratch('spool')]] as $index => $settings) {
        mkdir($cache = scratch("cache$index"));
        run([...php_command($settings, 'off', ['opcache.file_cache' => $cache]), php_script('')])->ok();
        $ids[] = array_map('basename', glob("$cache/*"));
    }
    same(1, count($ids[0]));
    same($ids[0], $ids[1]);
});

test('memory use, its peak and gc_mem_caches() are the same to the byte', function () {
    unchanged(php_script('
        function show() {
            echo memory_get_usage(), " ", memory_get_usage(true), " ", memory_get_peak_usage(), "\n";
        }
        show();
        for ($i = 0, $text = ""; $i < 50000; $i++) {
            $rows[] = [$i, "row $i"];
            $text .= "$i,";
        }
        show();
        unset($rows, $text);
        echo gc_mem_caches(), "\n";
        try { eval("throw new Exception();"); } catch (Exception) { gc_collect_cycles(); }
        show();
    '));
});

test('a script that fits only once freed small blocks are given back still fits', function () {
    $profiles = unchanged(php_script('
        function fill() {
            for ($chain = new SplDoublyLinkedList(); memory_get_usage() < 12 << 20;) {
                $chain->push(str_pad("", 200));
            }
        }
        function take() { echo strlen(str_pad("", 11 << 20)), "\n"; }
        fill();
        take();
    '), ini: ['memory_limit' => '16M']);
    saw($profiles['signal'], 'take', 'alloc');
});

$exhaustions = [
    'a small allocation' => 'for ($list = null;; $list = [$list, str_pad("", 500)]);',
    'a huge allocation' => 'str_pad("", 64 << 20);',
    'a reallocation' => '$text = str_pad("", 100000); $text[9 << 20] = "x";',
    'a fiber' => '(new Fiber(function () { for ($list = null;; $list = [$list]); }))->start();',
];
foreach ($exhaustions as $place => $code) {
    test("running out of memory in $place gives the same error, and shutdown functions run", function () use ($code) {
        $profiles = unchanged(php_script('
            register_shutdown_function(function () {
                ini_set("memory_limit", "-1");
                for ($i = 0, $text = ""; $i < 20000; $i++) { $text .= md5("$i"); }
                echo error_get_last()["message"], " ", strlen($text), " ", memory_get_usage(), " ", gc_mem_caches();
            });' . $code), 255, ini: ['memory_limit' => '8M']);
        contains('Allowed memory size of 8388608 bytes exhausted', $profiles['signal']->result()->stdout);
    });
}

test("FFI::free() takes back PHP's memory and libc's, and allocations are still sampled", function () {
    $profiles = unchanged(php_script('
        function later() { return str_pad("", 1 << 20); }
        $c = FFI::cdef("void *malloc(size_t);");
        for ($i = 1; $i < 300; $i++) {
            $own = $c->new("char[$i]", false);
            FFI::free($i % 2 ? $own : $c->cast("char *", FFI::addr($own)));
            FFI::free($c->malloc($i));
        }
        echo strlen(later()), " ", memory_get_usage();
    '), extensions: ['ffi']);
    saw($profiles['signal'], 'later', 'alloc');
});

test('seeded random numbers, object ids and resource ids are the same', function () {
    unchanged(busy_script('
        mt_srand(7);
        for ($i = 0; $i < 5; $i++) {
            burn(5);
            echo mt_rand(), " ", spl_object_id($kept[] = new Exception()), " ", (int) fopen("php://memory", "r"), "\n";
        }
    '));
});

test('the program gets the same descriptor numbers, and its children inherit the same', function () {
    need_own_descriptors();
    unchanged(busy_script('
        function_exists("Sonde\flush") && Sonde\flush();
        usleep(20000);
        $file = fopen(__FILE__, "r");
        echo implode(" ", scandir("/proc/self/fd")), "\n", shell_exec("ls /proc/self/fd");
    '));
});

test('a program that closes every descriptor is still recorded, and its new files are left alone', function () {
    need_own_descriptors();
    $profiles = unchanged(busy_script('
        function later() { burn(40); }
        function_exists("Sonde\flush") && Sonde\flush();
        $c = FFI::cdef("int close(int);");
        for ($fd = 3; $fd < 100; $fd++) { $c->close($fd); }
        $files = array_map(fn () => tmpfile(), range(0, 20));
        later();
        function_exists("Sonde\flush") && Sonde\flush();
        echo array_sum(array_map(fn ($file) => fstat($file)["size"], $files));
    '), extensions: ['ffi']);
    saw($profiles['signal'], 'later');
});

test('changing the environment all the time is safe', function () {
    unchanged(php_script('
        for ($i = 0; $i < 20000; $i++) {
            putenv("V" . $i % 200 . ($i % 3 ? "=$i" : ""));
            $i % 4000 || function_exists("Sonde\flush") && Sonde\flush();
        }
        echo getenv("V199");
    '));
});

test("with USE_ZEND_ALLOC=0 the program runs, and libc's allocations are sampled", function () {
    $script = php_script('
        function grow() { for ($i = 0, $text = ""; $i < 500; $i++) { $text .= md5("$i"); } return $text; }
        echo md5(grow()), " ", memory_get_usage(), " ", gc_mem_caches();
    ');
    foreach (['0', '1'] as $tracked) {
        $profiles = unchanged($script, env: ['USE_ZEND_ALLOC' => '0', 'USE_TRACKED_ALLOC' => $tracked]);
        saw($profiles['signal'], 'grow', 'alloc');
    }
});

test('sampling every allocation in a very deep chain of generators does not stall the program', function () {
    alone();
    $script = busy_script('
        function chain($n) { return $n ? yield from chain($n - 1) : yield 1; }
        foreach (chain(30000) as $value);
        echo cpu_ms();');
    $settings = ['alloc_interval' => 1, 'max_depth' => 2000, 'log_level' => 'off'];
    $milliseconds = profile($script, [], $settings)->json();
    getenv('TEST_SANITIZER') === 'thread' && skip('it has run for TSan, whose own cost hides its speed');
    check($milliseconds < 10000, 'it takes seconds of CPU time at most, not minutes');
});

foreach (['signal' => 250, 'interrupt' => 10000] as $trigger => $hz) {
    test("sampling thousands of nested fibers by $trigger does not stall the program", function () use ($trigger, $hz) {
        alone();
        $script = busy_script('
            function own_cpu() { return (int) file_get_contents("/proc/thread-self/schedstat"); }
            function work() {
                $start = own_cpu();
                for ($i = 0; $i < 200; $i++) { (new Fiber(fn () => md5(str_repeat("x", 400000))))->start(); }
                return own_cpu() - $start;
            }
            function nest($n) {
                if ($n === 0) { return work(); }
                ($fiber = new Fiber("nest"))->start($n - 1);
                return $fiber->getReturn();
            }
            echo nest(5000) / work();');
        $settings = ['trigger' => $trigger, 'hz' => $hz, 'probes' => 'time', 'max_depth' => 2000, 'log_level' => 'off'];
        $slowdown = profile($script, [], $settings, ini: ['memory_limit' => -1, 'fiber.stack_size' => '128K'])->json();
        check($slowdown < 3, "work at the bottom takes $slowdown times the CPU time of work at the top");
    });
}

test('fibers with very small stacks are sampled', function () {
    $profiles = unchanged(busy_script('
        function inside() {
            burn(40);
            try { throw new Exception(str_pad("", 1 << 20)); } catch (Exception) { echo "caught"; }
        }
        $fiber = new Fiber("inside");
        $fiber->start();
    '), ini: ['fiber.stack_size' => php_version_id() >= 80300 ? '64K' : '16K']);
    array_map(fn ($profile) => saw($profile, 'inside'), $profiles);
});
