<?php

// Beside an extension that misbehaves on purpose: tests/ext/hostile.

declare(strict_types=1);

require_once __DIR__ . '/support/parity.php';

const CHURN = '
    class Proxy {
        function __call($name, $arguments) { hostile_interrupt_out_of_turn(); return strlen($name); }
        static function __callStatic($name, $arguments) { return md5($name); }
    }
    function numbers() { yield 1; yield from [2, 3]; }
    function churn($i) {
        (function () use ($i) { hostile_interrupt_out_of_turn(); return str_repeat("x", $i % 999); })();
        (new Proxy())->{"missing" . $i % 7}();
        Proxy::absent();
        Closure::fromCallable("md5")->__invoke("$i");
        Closure::fromCallable([new Proxy(), "gone"])();
        (eval("return fn () => crc32(\"$i\");"))();
        hostile_interrupt_out_of_turn();
        array_sum(iterator_to_array(numbers()));
        try { (fn () => intdiv(1, 0))(); } catch (Error) {}
    }
    $observed = 0;
    hostile_after_calls(function () use (&$observed) { (static fn () => md5("x"))(); $observed++; });
    for ($i = 0, $end = cpu_ms() + (getenv("TEST_LONG") ? 3000 : 300); cpu_ms() < $end || $i < 300; $i++) { churn($i); }
    echo json_encode([$observed > $i, Sonde\stats()["trigger"]]);';

foreach (["PHP's heap" => '1', "libc's heap" => '0'] as $heap => $zendAlloc) {
    test("interrupts out of turn and closures run by an observer are safe on $heap", function () use ($zendAlloc) {
        $env = ['HOSTILE' => 'observe', 'USE_ZEND_ALLOC' => $zendAlloc];
        $script = busy_script(CHURN);
        $profiles = array_map(fn (array $settings) => beside(hostile(), true, $script, $settings, $env), AGGRESSIVE);
        $known = '/^(\[[a-z ]+\]|\{closure:.+:\d+\}|.*script\d+\.php.*|.*eval.*|hostile_\w+'
            . '|Proxy::(missing\d|absent|gone|__call(Static)?)|Closure::(__invoke|fromCallable)'
            . '|churn|numbers|cpu_ms|getrusage|hrtime|getenv|json_encode|Sonde.stats'
            . '|md5|crc32|strlen|str_repeat|array_sum|iterator_to_array|intdiv)$/D';
        foreach ($profiles as $trigger => $profile) {
            same([true, $trigger], $profile->json());
            saw($profile, 'churn');
            $frames = explode(';', implode(';', array_keys($profile->stacks('wall') + $profile->stacks('alloc'))));
            same([], array_values(array_unique(preg_grep($known, $frames, PREG_GREP_INVERT))), 'unknown frames');
        }
    });
}

test('another user of the interrupt flag gets every one of its interrupts', function () {
    $script = php_script('
        function pass() {}
        for ($i = $missed = 0; $i < 200000; $i++) {
            hostile_raise_interrupt();
            pass();
            $missed += hostile_awaits_interrupt();
        }
        echo json_encode([$missed, Sonde\stats()["trigger"]]);');
    same([0, 'interrupt'], beside(hostile(), true, $script, AGGRESSIVE['interrupt'])->json());
});

test('destructors that run after the request has ended are safe from late ticks', function () {
    $script = busy_script('
        class Late {
            public $context;
            function stream_open() { return true; }
            function stream_close() { burn(30); hostile_interrupt_out_of_turn(); echo "closed"; }
        }
        stream_wrapper_register("late", Late::class);
        $GLOBALS["a"] = $GLOBALS["b"] = fopen("late://", "r");');
    foreach (AGGRESSIVE as $settings) {
        same('closed', beside(hostile(), true, $script, $settings)->ok()->result()->stdout);
    }
});

test('errno survives samples of time, allocations, exceptions and collections', function () {
    $script = php_script('
        function work($i) {
            $cycle = new stdClass();
            $cycle->self = [$cycle, str_pad("", $i)]; // within one chunk, since getting another sets errno
            try { throw new Exception(); } catch (Exception) { $i % 50 || gc_collect_cycles(); }
        }
        hostile_clear_errno();
        for ($i = $changes = 0; $i < 4000; $i++) { work($i); $changes += hostile_clear_errno() !== 0; }
        echo $changes;');
    // A refused call is sure to set errno.
    $wrapper = [built('refuse'), 'process_vm_readv'];
    foreach (AGGRESSIVE as $settings) {
        $php = [...$wrapper, ...php_command($settings + ['dir' => scratch('spool')]), ...hostile()];
        same(0, run([...$php, $script])->json());
    }
});

$heapHooks = [
    'before Sonde' => [true, 'heap', ''],
    'after Sonde' => [false, 'heap', ''],
    'in mid-request' => [true, '', 'hostile_hook_heap();'],
];
foreach ($heapHooks as $when => [$before, $mode, $code]) {
    test("a heap hook set $when sees all allocations, as does Sonde", function () use ($before, $mode, $code) {
        alone();
        $script = php_script($code . '
            function take() { for ($i = 0; $i < 1000; $i++) { $kept[] = str_pad("", 1000); } }
            gc_mem_caches();
            $calls = hostile_heap_calls();
            take();
            echo hostile_heap_calls() - $calls;');
        foreach (['1', '0'] as $zendAlloc) {
            $env = ['HOSTILE' => $mode, 'USE_ZEND_ALLOC' => $zendAlloc];
            $profile = beside(hostile(), $before, $script, AGGRESSIVE['signal'], $env);
            same(run([...php_command(null), ...hostile(), $script], $env)->json(), $profile->json(), 'its count');
            within(1.03e6, folded_self($profile->stacks('alloc'), 'str_pad'), 1e5, "Sonde's bytes");
        }
    });

    test("memory runs out cleanly with a heap hook set $when", function () use ($before, $mode, $code) {
        $script = php_script($code . 'ini_set("memory_limit", "8M");
            register_shutdown_function(fn () => print(md5("")));
            for ($text = "";; $text .= str_pad("", 3000));');
        $result = beside(hostile(), $before, $script, AGGRESSIVE['signal'], ['HOSTILE' => $mode])->result()->exits(255);
        same(md5(''), $result->stdout);
        contains('Allowed memory size', $result->stderr);
    });
}

test("another extension's thread may allocate, and is not charged to PHP's stack", function () {
    $script = php_script('function later() { str_pad("", 1 << 20); }
        echo json_encode(hostile_allocate_in_thread());
        later();');
    $profile = beside(hostile(), true, $script, AGGRESSIVE['signal']);
    $profile->json() || skip('with ZTS, another thread has no heap');
    same(0, folded_total($profile->stacks('alloc'), 'hostile_allocate_in_thread'));
    saw($profile, 'later', 'alloc');
});

test('PHP threads that an extension starts and ends are each recorded', function () {
    alone();
    $script = php_script('$code = <<<\'CODE\'
        function work() {
            for ($i = 0; $i < 300; $i++) { Sonde\set_label("step", "$i"); md5(str_pad("", 40000)); }
        }
        function rest() { usleep(30000); try { throw new Exception(); } catch (Exception) {} }
        work(); rest(); Sonde\flush();
        CODE;
        echo json_encode([hostile_run_in_threads($code), hostile_run_in_threads($code)]);');
    foreach (AGGRESSIVE as $settings) {
        $profile = beside(hostile(), true, $script, $settings);
        $profile->json() !== [null, null] || skip('this PHP has no ZTS');
        same([3, 3], $profile->json());
        same(12, folded_total($profile->stacks('exceptions'), 'rest'), 'exceptions');
        saw($profile, 'work');
        saw($profile, 'work', 'alloc');
        saw($profile, 'rest', 'wait');
    }
});

test('a child forked from C is recorded, on either heap', function () {
    getenv('TEST_SANITIZER') && skip("the sanitizers' own locks do not survive a fork among threads");
    $script = busy_script('
        function child() { burn(40); return str_pad("", 1 << 20); }
        $status = hostile_fork_and_wait() ?? exit(child() ? 3 : 1);
        echo $status >> 8;');
    foreach (['signal' => '0', 'interrupt' => '1'] as $trigger => $zendAlloc) {
        $profile = beside(hostile(), true, $script, AGGRESSIVE[$trigger], ['USE_ZEND_ALLOC' => $zendAlloc]);
        same(3, $profile->json());
        saw($profile, 'child');
        saw($profile, 'child', 'alloc');
    }
});

test('C code that takes SIGURG and passes it on gets its own once, and Sonde takes the signal back', function () {
    $script = busy_script('
        function later() { burn(60); }
        hostile_take_signal();
        while (hostile_has_signal()) { usleep(5000); }
        later();
        echo hostile_raise_signal();');
    $profile = beside(hostile(), true, $script, AGGRESSIVE['signal']);
    same(1, $profile->json());
    saw($profile, 'later');
});
