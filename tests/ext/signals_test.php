<?php

// The application's signals, timers and interrupts stay its own.

declare(strict_types=1);

require_once __DIR__ . '/support/parity.php';

const PCNTL = ['pcntl', 'posix'];

test('an application that handles every signal gets each of its own once, and none of ours', function () {
    $profiles = unchanged(busy_script('
        function later() { burn(60); }
        pcntl_async_signals(true);
        $signals = array_diff([...range(1, 31), ...range(SIGRTMIN, SIGRTMAX)], [SIGKILL, SIGSTOP]);
        foreach ($signals as $signal) {
            pcntl_signal($signal, function ($number) { echo "$number "; });
        }
        later();
        foreach ($signals as $signal) { posix_kill(getmypid(), $signal); }
    '), extensions: PCNTL);
    contains(' 22 23 24 ', $profiles['signal']->result()->stdout);
    array_map(fn ($profile) => saw($profile, 'later'), $profiles);
});

test('handlers wait for pcntl_signal_dispatch(), although any interrupt would run them', function () {
    $profiles = unchanged(busy_script('
        function waits() {
            posix_kill(getmypid(), SIGUSR1);
            burn(40);
            echo "dispatching\n";
            pcntl_signal_dispatch();
        }
        pcntl_signal(SIGUSR1, function () { echo "handled\n"; });
        waits();
        pcntl_async_signals(true);
        pcntl_async_signals(enable: false);
        pcntl_fork() ? pcntl_wait($status) : waits();
    '), extensions: PCNTL);
    same(str_repeat("dispatching\nhandled\n", 2), $profiles['interrupt']->result()->stdout);
    saw($profiles['interrupt'], 'waits');
});

test('the interrupt is back once handlers are asynchronous', function () {
    $script = php_script('pcntl_signal(SIGINT, "md5"); $triggers[] = Sonde\stats()["trigger"];
        pcntl_async_signals(1); echo json_encode([...$triggers, Sonde\stats()["trigger"]]);');
    same(['signal', 'interrupt'], profile($script, [], AGGRESSIVE['interrupt'], extensions: PCNTL)->json());
});

test('ignoring SIGURG, or resetting it, does not end sampling', function () {
    $profiles = unchanged(busy_script('
        function ignored() { burn(40); }
        function usual() { burn(40); }
        var_dump(pcntl_signal_get_handler(SIGURG), pcntl_signal(SIGURG, SIG_IGN));
        ignored();
        pcntl_signal(SIGURG, SIG_DFL);
        usual();
        posix_kill(getmypid(), SIGURG);
    '), extensions: PCNTL);
    saw($profiles['signal'], 'ignored');
    saw($profiles['signal'], 'usual');
});

test('asynchronous handlers run for bursts of children, on the PHP thread only', function () {
    unchanged(php_script('
        pcntl_async_signals(true);
        $reaped = 0;
        pcntl_signal(SIGCHLD, function () use (&$reaped) {
            while (pcntl_waitpid(-1, $status, WNOHANG) > 0) { $reaped++; }
        });
        for ($i = 0; $i < 12; $i++) { $children[] = proc_open(["true"], [], $pipes); }
        while ($reaped < 12) { usleep(1000); }
        foreach (glob("/proc/self/task/*") as $task) {
            preg_match("/SigBlk:\s*\w{8}(\w{8})/", file_get_contents("$task/status"), $mask);
            if (basename($task) != getmypid() && (hexdec($mask[1]) | 0x80040100) !== 0xffffffff) { echo $mask[0]; }
        }
        echo $reaped;
    '), extensions: PCNTL);
});

foreach ([null, 'tracing'] as $jit) {
    $name = 'a program that blocks every signal finds none pending and is told nothing' . ($jit ? ', under JIT' : '');
    test($name, function () use ($jit) {
        $profiles = unchanged(busy_script('
            function later() { burn(40); }
            pcntl_sigprocmask(SIG_BLOCK, range(1, 31), $before);
            burn(30);
            var_dump($before, @pcntl_sigtimedwait(range(1, 31), $info, 0, 1000) > 0);
            pcntl_sigprocmask(SIG_SETMASK, [SIGHUP]);
            later();
        '), jit: $jit, extensions: PCNTL);
        array_map(fn ($profile) => saw($profile, 'later'), $profiles);
    });
}

test('signal calls and forks inside a handler, where PHP blocks everything, do not end sampling', function () {
    $profiles = unchanged(busy_script('
        function in_parent() { burn(40); }
        function in_child() { burn(40); }
        pcntl_signal(SIGUSR1, function () use (&$child) {
            pcntl_signal(SIGUSR1, SIG_IGN);
            pcntl_sigprocmask(SIG_BLOCK, [SIGHUP]);
            $child = pcntl_fork();
        });
        posix_kill(getmypid(), SIGUSR1);
        pcntl_signal_dispatch();
        $child ? in_parent() : exit(in_child() ?? 0);
        pcntl_wait($status);
        echo $status;
    '), extensions: PCNTL);
    saw($profiles['signal'], 'in_parent');
    saw($profiles['signal'], 'in_child');
});

test('a mask that a command inherits is left as it is', function () {
    $script = busy_script('burn(20); pcntl_sigprocmask(SIG_BLOCK, [SIGHUP], $mask); echo json_encode($mask);');
    $wrapper = ['env', '--block-signal=URG'];
    same([23], profile($script, extensions: PCNTL, wrapper: $wrapper)->json());
});

test('pcntl_exec() leaves no timer, signal or mask behind, and loses no samples', function () {
    $profiles = unchanged(busy_script('
        function failed() { burn(40); }
        @pcntl_exec("/nonexistent");
        failed();
        // Of the ignored signals only 1 to 28, since the C library takes 32 and 33 for any thread.
        $lines = "/^(SigPnd|SigBlk|ShdPnd|Threads)/p; s/^SigIgn.{11}/SigIgn /p";
        pcntl_exec("/bin/sed", ["-nE", $lines, "/proc/self/status"]);
    '), extensions: PCNTL);
    matches('/^SigIgn \w{7}$/m', $profiles['signal']->result()->stdout);
    array_map(fn ($profile) => saw($profile, 'failed'), $profiles);
});

test('an alarm interrupts a sleep, and nothing else does', function () {
    unchanged(busy_script('
        pcntl_async_signals(true);
        pcntl_signal(SIGALRM, function () { echo "alarm\n"; });
        for ($i = 0; $i < 30; $i++) {
            burn(1);
            time_nanosleep(0, 500000) === true || print("cut short\n");
        }
        pcntl_alarm(1);
        var_dump(sleep(50) > 0);
    '), extensions: PCNTL);
});

test('max_execution_time ends a loop', function () {
    $script = php_script('register_shutdown_function(fn () => print("status " . connection_status()));
        set_time_limit(100); set_time_limit(1); while (true);');
    foreach (array_map(fn (array $settings) => profile($script, [], $settings), AGGRESSIVE) as $profile) {
        contains('Maximum execution time of 1 second exceeded', $profile->result()->exits(255)->stderr);
        same('status 2', $profile->result()->stdout);
    }
});

test("Go's runtime keeps its preemption signal, and PHP is sampled beside it", function () {
    $extensions = php_extensions('ffi') ? ['ffi'] : [];
    has_musl() && skip("musl cannot load Go's libraries, which need static thread-local storage");
    long_form() || skip('building a Go library is slow; make test-all does it');
    $source = scratch('spin.go', <<<'GO'
        package main
        import "C"
        import ("runtime"; "time")

        // The collection can end only if a signal preempts the loop.
        //export Collect
        func Collect() C.int {
            go func() { for {} }()
            time.Sleep(5 * time.Millisecond)
            runtime.GC()
            return 7
        }
        func main() {}
        GO);
    $library = scratch('spin.so');
    $offline = ['GOPROXY' => 'off', 'GOTOOLCHAIN' => 'local', 'GOFLAGS' => null];
    run([program('go'), 'build', '-buildmode=c-shared', '-o', $library, $source], $offline, timeout: 300)->ok();
    $profiles = unchanged(busy_script('
        function later() { burn(200); }
        $c = FFI::cdef("void *dlopen(const char *, int);");
        $c->dlopen("' . $library . '", 2);
        $go = FFI::cdef("int Collect(void);", "' . $library . '");
        echo $go->Collect();
        time_sleep_until(microtime(true) + 2);
        later();
        echo $go->Collect();
    '), extensions: $extensions);
    array_map(fn ($profile) => saw($profile, 'later'), $profiles);
});
