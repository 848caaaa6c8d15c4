<?php

// What all operations have in common, shown with Sonde\with_operation().

declare(strict_types=1);

require_once __DIR__ . '/support/operations.php';
require_once __DIR__ . '/support/parity.php';

const MARK = 'function mark($text, $kind = "cache", $work = null) {'
    . ' return Sonde\with_operation($kind, $text, $work ?? fn () => 1); } ';

function marking(string $code, mixed ...$options): Sonde\Tests\Profile
{
    return working(MARK . $code, ...$options);
}

/** The stacks of a type with operations as leaves, without the script's own frame. */
function detailed(Sonde\Tests\Profile $profile, string $type): array
{
    $stacks = [];
    foreach ($profile->stacks($type, '--details') as $stack => $value) {
        $stacks[preg_replace('/^[^;]*;/', '', $stack)] = $value;
    }
    ksort($stacks);
    return $stacks;
}

test('calls and failures are exact for each request, and so is the most in one', function () {
    $profile = marking('
        foreach ([3, 300, 7] as $calls) {
            Sonde\begin_request("list");
            for ($i = 0; $i < $calls; $i++) mark("SELECT one", "SQL");
            try { mark("GET", "cache", fn () => throw new Exception()); } catch (Exception) {}
            $counts[] = array_filter(Sonde\counts());
        }
        Sonde\end_request();
        mark("between jobs");
        Sonde\begin_request("other");
        echo json_encode([$counts, mark("GET", work: fn () => "result"), array_keys(Sonde\counts())]);');
    $counts = array_map(fn ($calls) => ['sql' => $calls, 'cache' => 1], [3, 300, 7]);
    same([$counts, 'result', ['sql', 'http', 'cache', 'file', 'lock', 'process', 'network']], $profile->json());
    same(
        ['GET' => ['cache', 4, 3, 1], 'SELECT one' => ['sql', 310, 0, 300]],
        array_map(fn ($it) => [$it['kind'], $it['count'], $it['errors'], $it['max_per_request']], operations($profile)),
    );
    $endpoints = array_map('array_filter', array_column($profile->report()['endpoints'], 'operations', 'name'));
    same([['sql' => 310, 'cache' => 3], ['cache' => 1]], [$endpoints['list'], $endpoints['other']]);
    same(310, $profile->report('operations', '--label', 'operation.kind=sql')['totals']['operations']);
});

test("an operation's time is the program's own measure, and time samples inside it carry it", function () {
    alone();
    foreach (AGGRESSIVE as $trigger => $settings) {
        $profile = marking('
            function timed($text, $work) {
                global $truth;
                $start = hrtime(true);
                mark($text, "network", $work);
                $truth[$text] = ($truth[$text] ?? 0) + hrtime(true) - $start;
            }
            for ($i = 0; $i < 10; $i++) {
                timed("waits", fn () => usleep(30000));
                timed("computes", fn () => burn(30));
                usleep(10000);
            }
            echo json_encode($truth);', settings: ['hz' => 1000, 'trigger' => $settings['trigger'] ?? 'auto']);
        $stacks = detailed($profile, 'wall');
        foreach ($profile->json() as $text => $truth) {
            within($truth, operations($profile)[$text]['time'], 0.05 * $truth, "the time of $text by $trigger");
            within($truth, folded_self($stacks, "[network] $text"), 0.2 * $truth, "its samples by $trigger");
        }
        check($stacks['usleep'] > 50e6, 'a sleep after the call does not carry it');
        same([], preg_grep('/^usleep;/', array_keys($stacks)));
    }
});

test('each stack has its exact calls, also through generators, fibers and callbacks', function () {
    foreach (JIT_MODES as $jit) {
        $profile = marking('
            function plain() { mark("GET"); }
            function rows($n) { while ($n--) yield mark("GET"); }
            function few() { foreach (rows(5) as $row); }
            function many() { foreach (rows(200) as $row); }
            function passed($n) { yield from rows($n); }
            function relayed($n) { yield from rows($n); }
            function through() { foreach ([passed(4), relayed(9)] as $rows) foreach ($rows as $row); }
            class Pages extends ArrayIterator { function next(): void { mark("GET"); parent::next(); } }
            function paged($n) { yield from new Pages(range(1, $n)); }
            function short() { foreach (paged(2) as $row); }
            function long() { foreach (paged(7) as $row); }
            function inside() { (new Fiber(plain(...)))->start(); }
            for ($i = 0; $i < 3; $i++) {
                plain(); few(); many(); through(); short(); long(); inside(); array_map("plain", [1, 2]);
            }', jit: $jit);
        $leaf = 'mark;Sonde\with_operation;[cache] GET';
        same([
            "array_map;plain;$leaf" => 6,
            "few;rows;$leaf" => 15,
            "inside;Fiber::start;[fiber];plain;$leaf" => 3,
            "long;paged;Pages::next;$leaf" => 21,
            "many;rows;$leaf" => 600,
            "plain;$leaf" => 3,
            "short;paged;Pages::next;$leaf" => 6,
            "through;passed;rows;$leaf" => 12,
            "through;relayed;rows;$leaf" => 27,
        ], detailed($profile, 'operations'), "the stacks with JIT $jit");
    }
});

test('a signal handler may make a call while the frame of a closure is being left', function () {
    $profile = marking('
        pcntl_async_signals(true);
        $handled = 0;
        pcntl_signal(SIGUSR1, function () { mark("GET"); $GLOBALS["handled"]++; });
        $sender = proc_open(["sh", "-c", "while kill -USR1 \$PPID; do sleep 0.002; done"], [], $pipes);
        [$big, $join] = [str_repeat("x", 500000), fn ($text) => $text . $text];
        while ($handled < 100) $join->__invoke($big);
        proc_terminate($sender);
        proc_close($sender);
        echo $handled;', extensions: ['pcntl']);
    check(operation_counts($profile, 'cache')['GET'] >= $profile->json(), 'each call is counted');
});

test('in a flood the total is exact, stacks get their shares, and a rare slow call is found', function () {
    $profile = marking('
        function often() { mark("GET"); }
        function seldom() { mark("GET"); }
        function slowly() { mark("GET", work: fn () => usleep(3000)); }
        for ($i = 0; $i < 200000; $i++) { often(); often(); often(); seldom(); $i % 20000 || slowly(); }');
    $stacks = $profile->stacks('operations');
    same(800010, array_sum($stacks));
    within(0.25, folded_total($stacks, 'seldom') / 800010, 0.02, "the rarer stack's share");
    check(folded_total($stacks, 'slowly') >= 10, 'each slow call has its stack');
    check(spool_of($profile)->bytes() < 300000, 'the recording stays small');
});

test('a flood under a costly stack keeps its shares and its slow calls, and the program its speed', function () {
    alone();
    $run = fn () => marking('
        function own_cpu() { return (int) file_get_contents("/proc/thread-self/schedstat"); }
        function often() { mark("GET"); }
        function seldom() { mark("GET"); }
        function slowly() { mark("GET", work: fn () => usleep(3000)); }
        function flood() {
            for ($i = 0, $start = own_cpu(); $i < 1000000; $i++) {
                often(); often(); often(); seldom(); $i % 100000 || slowly();
            }
            return own_cpu() - $start;
        }
        function do_action($hook, $n) { return $n ? do_action("init", $n - 1) : flood(); }
        function nest($n) {
            ($fiber = new Fiber(fn () => $n ? nest($n - 1) : do_action("init", 300)))->start();
            return $fiber->getReturn();
        }
        echo nest(300) / flood();', ini: ['fiber.stack_size' => '256K']);
    // One run has only about 1,000 stacks.
    for ($runs = $seldom = 0; $runs < 3; $runs++) {
        $profile = $run();
        check($profile->json() < 2, "at depth it takes {$profile->json()} times the CPU time");
        $stacks = $profile->stacks('operations', '--focus', '^do_action');
        same(8000020, array_sum($profile->stacks('operations')));
        within(4000010, array_sum($stacks), 40000, 'the calls at depth');
        check(folded_total($stacks, 'slowly') >= 10, 'each slow call has its stack');
        $seldom += folded_total($stacks, 'seldom');
    }
    within(0.25, $seldom / $runs / 4000010, 0.04, "the rarer stack's share");
});

test('a million distinct shapes cost bounded memory, and what has no room is counted as overflow', function () {
    $profile = marking('
        function rss() { preg_match("/RssAnon:\s*(\d+)/", file_get_contents("/proc/self/status"), $m); return $m[1]; }
        for ($i = 0; $i < 1000000; $i++) {
            mark("SELECT * FROM table$i", "sql");
            $i % 100 || mark("COMMIT", "sql");
            $i === 100000 && $before = rss();
        }
        echo rss() - $before;');
    check($profile->json() < 1500, "memory grew by {$profile->json()} kB over the last 900,000");
    $counts = operation_counts($profile, 'sql');
    same([1010000, 10000], [array_sum($counts), $counts['COMMIT']]);
    check(count($counts) <= 5001 && $counts['[overflow]'] > 990000, 'the shapes are bounded');
    same(0, $profile->report()['counters']['dropped.samples'] ?? 0);
});

test('a first call keeps its text after a burst of samples, and a slow one even at a full ring', function () {
    $stall = var_export(scratch('stall'), true);
    $profile = faulty(MARK . "function go_on() { unlink($stall); usleep(2000); while (!Sonde\\flush()); }
        touch($stall);" . '
        Sonde\flush();
        for ($i = 0; $i < 1000; $i++) {
            eval("function a_function_with_a_name_of_the_usual_length_$i() { throw new Exception(); }");
            try { ("a_function_with_a_name_of_the_usual_length_$i")(); } catch (Exception) {}
        }
        mark("quick");
        for ($i = 0; $i < 5000; $i++) Sonde\begin_request("flood");
        mark("slow", work: "go_on");');
    same(['quick' => 1, 'slow' => 1], operation_counts($profile, 'cache'));
});

test('calls have the labels that they were made under', function () {
    $profile = marking('
        for ($i = 0; $i < 50; $i++) {
            Sonde\with_labels(["tenant" => "a"], fn () => [mark("GET"), mark("GET")]);
            mark("GET");
        }');
    same(['GET' => 100], operation_counts($profile, 'cache', '--label', 'tenant=a'));
    same(['GET' => 150], operation_counts($profile, 'cache'));
});

test('calls are in the spool while their thread sleeps, so a kill loses none, and none counts twice', function () {
    $code = 'for ($i = 0; $i < 300; $i++) mark("GET"); await($argv[1]); for ($i = 0; $i < 5; $i++) mark("GET");';
    foreach (['killed' => 300, 'woken' => 305] as $end => $calls) {
        $profile = marking($code, arguments: [scratch($end)]);
        eventually(
            fn () => array_sum(spool_of($profile)->stacks('operations', '--label', 'operation.kind=cache')) === 300,
            'the calls are in the spool',
        );
        $end === 'killed' ? $profile->process->signal(SIGKILL) : touch(scratch($end));
        same(['GET' => $calls], operation_counts($profile, 'cache'));
    }
});

test('calls nest, and a fiber that waits inside one does not lend it to the code that runs meanwhile', function () {
    $profile = marking('
        function meanwhile() { usleep(100000); }
        function resumed() { usleep(100000); }
        $fiber = new Fiber(fn () => mark("outer", work: function () {
            mark("inner", work: fn () => Fiber::suspend());
            resumed();
        }));
        $fiber->start();
        meanwhile();
        $fiber->resume();
        (new Fiber(fn () => mark("abandoned", work: fn () => Fiber::suspend())))->start();');
    same(['abandoned' => 1, 'inner' => 1, 'outer' => 1], operation_counts($profile, 'cache'));
    same(0, operations($profile)['abandoned']['errors']);
    $stacks = array_keys(detailed($profile, 'wall'));
    same(['meanwhile;usleep'], array_values(preg_grep('/meanwhile;usleep/', $stacks)));
    same([], preg_grep('/;\[cache\] outer$/', preg_grep('/resumed;usleep/', $stacks), PREG_GREP_INVERT));
    check(preg_grep('/resumed;usleep;\[cache\] outer$/', $stacks) !== [], 'the resumed fiber is in its call again');
});

test('coroutines that switch unannounced, and end their calls out of order, leave no call running', function () {
    $script = php_script(MARK . '
        function afterwards() { usleep(100000); for ($i = 0; $i < 60; $i++) file_exists(__FILE__); }
        foreach (["first", "second", "third"] as $text) {
            ($fibers[] = new Fiber(fn () => mark($text, work: fn () => Fiber::suspend())))->start();
        }
        foreach ($fibers as $fiber) $fiber->resume();
        afterwards();');
    $profile = beside(hostile(), true, $script, [], ['HOSTILE' => 'coroutines'])->ok();
    same(['first' => 1, 'second' => 1, 'third' => 1], operation_counts($profile, 'cache'));
    same(['afterwards;usleep'], array_values(preg_grep('/afterwards;usleep/', array_keys(detailed($profile, 'wall')))));
    same([60], array_values(operation_counts($profile, 'file')));
});

test('a call that ends in a fatal error has failed, and shutdown functions are outside it', function () {
    $profile = marking('
        function last() { usleep(100000); }
        register_shutdown_function("last");
        mark("GET", work: fn () => str_repeat("x", 1 << 30));', ini: ['memory_limit' => '32M']);
    $profile->result()->exits(255);
    same([1, 1], [operations($profile)['GET']['count'], operations($profile)['GET']['errors']]);
    same(['last;usleep'], array_values(preg_grep('/last;usleep/', array_keys($profile->stacks('wall', '--details')))));
});

test("a forked child counts its own calls and the one that it was forked in, but not its parent's", function () {
    $profile = marking('
        for ($i = 0; $i < 10; $i++) mark("GET");
        $child = mark("fork", "process", "pcntl_fork");
        $child ? pcntl_wait($status) : mark("GET");', extensions: ['pcntl']);
    same(['GET' => 11, 'fork' => 2], operation_counts($profile->ok()));
});

test('an unknown kind counts as network and is told once, and a long text is cut', function () {
    $profile = marking('mark("find", "search"); mark("find", "search"); mark(str_repeat("x", 5000000));');
    same(1, substr_count($profile->result()->ok()->stderr, 'with_operation() counts a kind other than'));
    same(['find' => 2], operation_counts($profile, 'network'));
    same([str_repeat('x', 1021) . '...' => 1], operation_counts($profile, 'cache'));
});

test('without the probe the callback still runs, and nothing reads as zero', function () {
    $code = 'echo json_encode([mark("GET", work: fn () => 7), Sonde\counts()]);';
    $profile = marking($code, settings: ['probes' => 'time']);
    same([7, []], $profile->json());
    same([null], array_column($profile->report()['endpoints'], 'operations'));
    same([7, []], marking($code, settings: ['dir' => ''])->json());
});
