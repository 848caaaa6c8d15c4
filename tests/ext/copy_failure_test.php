<?php

// Whatever befalls a copy of the process costs its snapshot, says why, and costs nothing else.

declare(strict_types=1);

require_once __DIR__ . '/support/copies.php';

const CRASHED = 'the copy crashed';
const NO_ROOM = 'the host or the cgroup had no room for a copy of the process';

/** For `wrapper`: a core file would land in the test's scratch directory, unless the host sends them elsewhere. */
function with_core_files(): array
{
    return ['sh', '-c', 'ulimit -c "$(ulimit -H -c)" && cd "$0" && exec "$@"', scratch()];
}

$deeds = [
    'crashes' => ['crash', CRASHED],
    'overflows its stack' => ['overflow', CRASHED],
    'aborts' => ['abort', CRASHED],
    'calls exit()' => ['exit', CRASHED],
    'raises a fatal error' => ['fatal', CRASHED],
    'calls PHP code' => ['call', CRASHED],
    'is killed by a seccomp filter' => ['renice', 'the copy was killed by signal 31'],
];
foreach ($deeds as $sentence => [$deed, $reason]) {
    test("a copy that $sentence leaves no trace, and the next one works", function () use ($deed, $reason) {
        $wrapper = [...with_core_files(), built('refuse'), 'hardened'];
        // A few faults are forgiven, so there are many traps.
        $profile = copying('
            function trapped() {}
            register_shutdown_function(function () { while (getmypid() !== $GLOBALS["pid"]); });
            $pid = getmypid();
            hostile_child_signals();
            $traps = array_map("hostile_trap", array_fill(0, 100, $argv[1]));
            snapshot();
            unset($traps);
            snapshot();
            echo hostile_child_signals();', arguments: [$deed], wrapper: $wrapper);
        same(['0', []], [output_of($profile), glob(scratch('core*'))]);
        same([1, [$reason => 1]], snapshots($profile));
    });
}

test('one fault in a copy costs nothing', function () {
    $profile = copying('$trap = hostile_trap("crash"); snapshot();');
    same(['', [1, []]], [output_of($profile), snapshots($profile)]);
});

test('a copy ignores the signals that are meant for the program', function () {
    $profile = copying('
        $copy = hang();
        foreach ([1, 2, 3, 10, 15, 18, 20, 24] as $signal) { posix_kill($copy, $signal); }
        hostile_open_gate();
        reaped();');
    same(['', [1, []]], [output_of($profile), snapshots($profile)]);
});

test('a copy that is killed says so', function () {
    $profile = copying('posix_kill(hang(), 9); reaped();');
    same(['', [0, ['the copy was killed by signal 9' => 1]]], [output_of($profile), snapshots($profile)]);
});

test('a copy that hangs is ended by its alarm, or by the writer', function () {
    // The limit is ten seconds. A stopped copy takes no alarm.
    $ways = long_form() ? ['hang();', 'posix_kill(hang(), 19);'] : ['posix_kill(hang(), 14);'];
    foreach (array_map(fn ($code) => copying("$code reaped();"), $ways) as $profile) {
        same(['', [0, ['the copy took too long' => 1]]], [output_of($profile), snapshots($profile)]);
    }
});

test('a program that ends first waits a little for its copy, and takes it along', function () {
    $ends = ['exit(0);' => 0, 'host_exit();' => 0, 'posix_kill(getmypid(), 15); sleep(9);' => 143];
    $profiles = array_map(fn ($end) => copying("echo hang(); $end"), array_keys($ends));
    foreach (array_map(null, $profiles, $ends) as [$profile, $status]) {
        $result = $profile->result()->exits($status);
        await_end((int) $result->stdout);
        same(['', [0, [ABANDONED => 1]]], [$result->stderr, snapshots($profile)]);
    }
});

test('a copy does not outlive a program that is killed, even if it was stopped', function () {
    foreach (['', 'posix_kill($copy, 19);'] as $stop) {
        // A shell stays in the group, or the kernel would wake the group for being orphaned.
        $code = "echo \$copy = hang(); $stop posix_kill(getmypid(), 9);";
        await_end((int) copying($code, wrapper: ['sh', '-c', '"$@"; exit', 'sh'])->result()->exits(137)->stdout);
    }
});

test('a refused clone says so, keeps errno, and gives its place back', function () {
    $profile = copying('
        for ($i = 0; $i < 6; $i++) {
            hostile_clear_errno();
            $started = Sonde\snapshot_heap();
            $errno = hostile_clear_errno();
            echo (int) $started, $errno;
            until("Sonde\\\\flush", "a flush");
        }', wrapper: [built('refuse'), 'fork']);
    same(str_repeat('00', 6), output_of($profile));
    same([0, ['the kernel refused a copy of the process: Operation not permitted' => 6]], snapshots($profile));
});

test("without PHP's allocator no copy is made", function () {
    $profile = copying('echo json_encode([Sonde\snapshot_heap(), children()]);', env: ['USE_ZEND_ALLOC' => 0]);
    same([false, []], $profile->json());
    same([0, ["PHP's own allocator is off, or not as Sonde knows it" => 1]], snapshots($profile));
});

test('a fifth snapshot is skipped while four are under way, and the log says so', function () {
    $profile = copying('
        array_map("hang", range(1, 4));
        echo json_encode([Sonde\snapshot_heap(), count(children())]);
        hostile_open_gate();
        reaped();
        until("Sonde\\\\flush", "a flush");
        snapshot();');
    same([false, 4], $profile->result()->json());
    same("sonde: a snapshot of who keeps the memory was skipped, since 4 were under way\n", $profile->result()->stderr);
    same([5, []], snapshots($profile));
});

test('a snapshot is not lost to a full ring', function () {
    fault('stall');
    $worker = new Sonde\Tests\CgiWorker('
        if (isset($_GET["flush"])) { echo (int) Sonde\flush(); }
        if (isset($_GET["copy"])) { echo (int) Sonde\snapshot_heap(); }', ['alloc_share' => 1], variant: 'faults');
    same('0', $worker->get('/?flush'));
    for ($i = 0; $i < 1000; $i++) {
        $worker->get('/' . str_repeat('long/', 40));
    }
    same('1', $worker->get('/?copy'));
    fault('stall', false);
    eventually(fn () => $worker->get('/?flush') === '1', 'the writer goes on');
    eventually(fn () => snapshots($worker->spool) === [1, []], 'the snapshot is in the spool');
});

/** For `wrapper`: runs a command in a new memory cgroup, below that of this process. */
function tight_group(int $bytes): array
{
    $groups = file_get_contents('/proc/self/cgroup');
    [$own, $limit] = preg_match('/:memory:(.*)/', $groups, $found)
        ? ["/sys/fs/cgroup/memory$found[1]", 'memory.limit_in_bytes']
        : ['/sys/fs/cgroup' . (preg_match('/^0::(.*)/m', $groups, $found) ? $found[1] : '/none'), 'memory.max'];
    $group = "$own/sonde-test-" . getmypid();
    if (@mkdir($group)) {
        defer(fn () => eventually(fn () => @rmdir($group), 'the cgroup is removed'));
    }
    (is_file("$group/$limit") && @file_put_contents("$group/$limit", "$bytes")) || skip('no memory cgroup can be made');
    return ['sh', '-c', 'echo $$ >"$0" && exec "$@"', "$group/cgroup.procs"];
}

test('in a tight cgroup no copy is made, until there is room', function () {
    $profile = copying('
        $kept = str_repeat("x", 64 << 20);
        echo json_encode([Sonde\snapshot_heap(), children()]);
        unset($kept);
        snapshot();', wrapper: tight_group(128 << 20));
    same([[false, []], [1, [NO_ROOM => 1]]], [$profile->json(), snapshots($profile)]);
});

test('a copy gives way when its cgroup fills up', function () {
    $profile = copying('hang(); $kept = str_repeat("x", 104 << 20); reaped();', wrapper: tight_group(128 << 20));
    $reason = 'the copy was ended, because the host or the cgroup ran short of memory';
    same(['', [0, [$reason => 1]]], [output_of($profile), snapshots($profile)]);
});
