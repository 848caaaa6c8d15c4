<?php

// A program cannot tell that it is copied.

declare(strict_types=1);

require_once __DIR__ . '/support/copies.php';

test('a copy sends no signal, is no child for wait(), and leaves no zombie', function () {
    $profile = copying('
        hostile_child_signals();
        hang();
        echo host_wait();
        hostile_open_gate();
        reaped();
        echo " ", hostile_child_signals();
        exec("true");
        echo " ", hostile_child_signals();');
    same('-1 0 1', output_of($profile), 'what wait() gave, and the signals after a copy and after a program');
    same([1, []], snapshots($profile));
});

test('no destructor, magic method or handler of the program runs in a copy', function () {
    // What PHP code did there could not be seen, so it would never return.
    $profile = copying('
        function check($what) { while (getmypid() !== PID); echo "$what "; }
        define("PID", getmypid());
        class Watched extends ArrayObject {
            public $unset;
            function __destruct() { check("destruct"); }
            function __get($name) { check("get"); }
            function __isset($name) { check("isset"); }
            function __debugInfo(): array { check("debug"); }
            function getIterator(): Iterator { check("iterate"); }
        }
        function paused() { try { yield; } finally { check("finally"); } }
        $kept = new Watched([1]);
        unset($kept->unset);
        $cycle = new Watched();
        $cycle->unset = $cycle;
        unset($cycle);
        ($generator = paused())->current();
        spl_autoload_register(fn () => check("load"));
        register_shutdown_function("check", "shutdown");
        ob_start(function ($text) { while (getmypid() !== PID); return $text; });
        echo "buffered ";
        snapshot();');
    same('buffered shutdown finally destruct destruct ', output_of($profile));
    same([1, []], snapshots($profile));
});

foreach (['' => [], ', also without close_range()' => [built('refuse'), 'close_range']] as $also => $wrapper) {
    test("a lock, a connection and a port are free once the program closes them$also", function () use ($wrapper) {
        $profile = copying('
            flock($lock = fopen(__FILE__, "r"), LOCK_EX);
            [$near, $far] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
            $server = stream_socket_server("tcp://127.0.0.1:$argv[1]");
            hang();
            array_map("fclose", [$lock, $near, $server]);
            stream_set_blocking($far, false);
            fread($far, 1);
            $port = (bool) stream_socket_server("tcp://127.0.0.1:$argv[1]");
            echo json_encode([flock(fopen(__FILE__, "r"), LOCK_EX | LOCK_NB), feof($far), $port]);
            hostile_open_gate();', arguments: [free_port()], wrapper: $wrapper);
        same([true, true, true], $profile->json());
        same([1, []], snapshots($profile));
    });
}

test('a copy has no descriptor, and is the first choice of the out-of-memory killer', function () {
    $profile = copying('
        $copy = hang();
        $scores = array_map(fn ($pid) => (int) file_get_contents("/proc/$pid/oom_score_adj"), [$copy, "self"]);
        echo json_encode([glob("/proc/$copy/fd/*"), $scores]);
        hostile_open_gate();');
    same([[], [1000, (int) file_get_contents('/proc/self/oom_score_adj')]], $profile->json());
});

test("a handler of another extension's cannot signal, make a file or write to shared memory", function () {
    $profile = copying('
        chdir(__DIR__);
        $trap = hostile_trap("meddle");
        snapshot();
        echo json_encode(hostile_is_scribbled());');
    same([false, false], [$profile->json(), file_exists(scratch('meddled'))]);
    same([1, []], snapshots($profile));
});

test('the use of memory and errno do not move', function () {
    $profile = copying('
        $before = $after = $errno = 0;
        $before = memory_get_usage() + memory_get_usage(true) + memory_get_peak_usage(true);
        hostile_clear_errno();
        Sonde\snapshot_heap();
        $errno = hostile_clear_errno();
        $after = memory_get_usage() + memory_get_usage(true) + memory_get_peak_usage(true);
        echo json_encode([$after - $before, $errno]);');
    same([0, 0], $profile->json());
    same([1, []], snapshots($profile));
});

test("getrusage(1) and posix_times() count the program's children alone", function () {
    $profile = copying('
        function usage() { return [getrusage(1), posix_times()["cutime"], posix_times()["cstime"]]; }
        function kernels() { return array_sum(array_slice(explode(" ", file_get_contents("/proc/self/stat")), 15, 2)); }
        for ($i = 0; $i < 300000; $i++) { $kept[] = [$i]; }
        $moved = [];
        foreach ([4, 8] as $ticks) {
            $before = usage();
            for ($count = 0; kernels() < $ticks || !$count; $count++) { snapshot(); Sonde\flush(); }
            $moved[] = usage() !== $before;
            exec("true");
            $moved[] = usage()[0]["ru_minflt"] > $before[0]["ru_minflt"];
        }
        echo json_encode($moved);', ini: ['memory_limit' => -1]);
    same([false, true, false, true], $profile->json(), 'whether it moved after copies and after a program, twice');
});

test('a sleep is whole when a copy ends in it', function () {
    $profile = copying('
        hostile_child_signals();
        echo hang(), "\n";
        echo json_encode(time_nanosleep(0, 500000000));
        reaped();');
    await_output($profile, "\n");
    run(['kill', '-KILL', (int) $profile->process->stdout()])->ok();
    matches('/^\d+\ntrue$/', output_of($profile));
});

test('snapshots leave no mapping behind', function () {
    $profile = copying('
        function size() {
            for ($i = 0; $i < 8; $i++) { snapshot(); until("Sonde\\\\flush", "a flush"); }
            return (int) file_get_contents("/proc/self/statm");
        }
        $before = size();
        echo size() - $before;');
    check($profile->json() < 512, 'the address space grew by less than two results');
    same([16, []], snapshots($profile));
});

test('a fiber with a very small stack can be copied', function () {
    $size = php_version_id() >= 80300 ? '64K' : '12K';
    $profile = copying('
        function inside() { return Sonde\snapshot_heap(); }
        ($fiber = new Fiber("inside"))->start();
        echo json_encode($fiber->getReturn());', ini: ['fiber.stack_size' => $size]);
    same([true, [1, []]], [$profile->json(), snapshots($profile)]);
});

test('a hardened service is copied', function () {
    $profile = copying('snapshot();', wrapper: [built('refuse'), 'hardened']);
    same(['', [1, []]], [output_of($profile), snapshots($profile)]);
});

foreach (['tracing', 'function'] as $jit) {
    test("code that the $jit JIT compiled computes the same while it is copied", function () use ($jit) {
        $profile = copying('
            function grow() {
                for ($i = $sum = 0, $part = 0.5; $i < 200000; $i++) {
                    $kept[] = "row $i " . ($sum = ($sum * 31 + $i) % 1000003);
                    $part += $i / 4;
                }
                return [$sum, $part, crc32(implode($kept))];
            }
            $status = opcache_get_status(false)["jit"];
            echo json_encode([grow(), $status["on"]]);', settings: ['script_snapshots' => '4M'], jit: $jit);
        same(expected_under_jit(), $profile->json());
        [$count, $failures] = snapshots($profile);
        same([true, []], [$count >= 2, $failures]);
    });
}

/** What the JIT's program prints, by the same sums. */
function expected_under_jit(): array
{
    for ($i = $sum = 0, $part = 0.5, $text = ''; $i < 200000; $i++) {
        $text .= "row $i " . ($sum = ($sum * 31 + $i) % 1000003);
        $part += $i / 4;
    }
    return [[$sum, $part, crc32($text)], true];
}

test("a child of pcntl_fork() has places of its own, and leaves its parent's copies alone", function () {
    $profile = copying('
        array_map("hang", range(1, 4));
        if (!$child = pcntl_fork()) {
            unset($trap);
            snapshot();
            exit(7);
        }
        $waited = pcntl_wait($status);
        echo json_encode([$waited === $child, pcntl_wexitstatus($status), count(children()), pcntl_wait($status)]);
        hostile_open_gate();', extensions: ['pcntl']);
    same([true, 7, 4, -1], $profile->json());
    same([5, []], snapshots($profile));
});

/** Code that becomes a shell, which prints its children. */
const BECOME_SHELL = 'pcntl_exec("/bin/sh", ["-c", \'read -r list </proc/$$/task/$$/children; echo "[$list]"\']);';

test('pcntl_exec() lets a copy finish, and the new program has no child', function () {
    $profile = copying('
        for ($i = 0; $i < 100000; $i++) { $kept[] = [$i]; }
        Sonde\snapshot_heap();' . BECOME_SHELL, extensions: ['pcntl']);
    same(["[]\n", [1, []]], [output_of($profile), snapshots($profile)]);
});

test('nor has it one if the copy hangs while the writer is stuck on the disk', function () {
    fault('stall');
    $profile = copying('Sonde\flush(); hang();' . BECOME_SHELL, extensions: ['pcntl'], variant: 'faults');
    same("[]\n", output_of($profile));
});

test('threads that are busy with libc and the engine are copied, and compute the same', function () {
    is_threaded() || skip('this PHP has no threads');
    $thread = php_script('
        for ($round = $sum = $taken = 0; $taken < 5; $round++) {
            for ($i = $sum = 0; $i < 2000; $i++) {
                $sum += preg_match("/^a{0,$i}$round|b/", "b") + strlen(date("Y", $i)) + eval("return $i;");
            }
            $taken += Sonde\snapshot_heap();
        }
        echo "$sum ";');
    // A warning is logged whenever all places are taken.
    $settings = ['log_level' => 'error'];
    $profile = copying('host_threads($argv[1], 4); reaped();', arguments: [$thread], settings: $settings);
    same(str_repeat('2009000 ', 4), output_of($profile));
    same([20, []], snapshots($profile));
});

test('a copy outlives the thread that made it', function () {
    is_threaded() || skip('this PHP has no threads');
    $profile = copying('
        host_threads($argv[1], 1);
        until(fn () => count(glob("/proc/self/task/*")) === 3, "the thread is gone");
        hostile_open_gate();', arguments: [php_script(COPIES . 'hang();')]);
    same(['', [1, []]], [output_of($profile), snapshots($profile)]);
});
