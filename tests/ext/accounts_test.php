<?php

// What the kernel counts for the whole process stays the program's own.

declare(strict_types=1);

require_once __DIR__ . '/support/recorded.php';

alone();

/** rest() waits until Sonde's threads have used so many more seconds of CPU time. */
const REST = 'function rest($seconds) {
    for ($end = host_ticks()[1] + $seconds; host_ticks()[1] < $end;) {
        time_nanosleep(0, 20000000) === true || exit(1);
    }
}';

test('waiting uses none of the time limit, and a loop is still stopped on time', function () {
    !is_threaded() || skip("this PHP's limit may be on wall time");
    $limit = '$start = host_ticks()[0]; set_time_limit(1);';
    $profiles = array_map(fn ($case) => working(REST . '
        register_shutdown_function(function () use (&$start) { echo host_ticks()[0] - $start; });
        ' . $case . ' echo "rested "; while (true);', settings: ['hz' => 10000], ini: with_host()), [
        "$limit while (host_ticks()[0] < \$start + 0.7); rest(0.4);",
        "set_time_limit(5); rest(0.4); $limit",
    ]);
    foreach ($profiles as $profile) {
        contains('Maximum execution time of 1 second exceeded', $profile->result()->exits(255)->stderr);
        within(1, (float) matches('/^rested ([\d.]+)$/', $profile->result()->stdout)[1], 0.1, 'seconds on the CPU');
    }
});

test("getrusage() and posix_times() leave out Sonde's threads, and never go back", function () {
    $profile = working(REST . '
        function used() { $all = getrusage(); return [$all["ru_utime.tv_sec"] * 1e3 + $all["ru_utime.tv_usec"] / 1e3,
            $all["ru_stime.tv_sec"] * 1e3 + $all["ru_stime.tv_usec"] / 1e3]; }
        rest(0.3);
        for ($i = 0, $last = used(); $i < 20000; $i++, $last = $now) {
            $now = used();
            $now[0] >= $last[0] && $now[1] >= $last[1] || print("back ");
        }
        $times = posix_times();
        echo json_encode([cpu_ns() / 1e6, array_sum(used()), 10 * ($times["utime"] + $times["stime"]), getrusage(1)]);
    ', settings: ['hz' => 10000], ini: with_host(), extensions: ['posix']);
    [$truth, $usage, $times, $children] = $profile->json();
    within($truth, $usage, 30, 'milliseconds by getrusage()');
    within($truth, $times, 50, 'milliseconds by posix_times()');
    within(0, $children['ru_utime.tv_usec'] / 1e3, 30, "the children's");
});

test('Sonde takes little address space, with every probe at work, a spool to sweep or an error to word', function () {
    touch(scratch('spool/' . fileowner(scratch()) . '/old.sonde', ''), 1);
    $script = php_script('
        setlocale(LC_ALL, "C.UTF-8");
        for ($i = 0; $i < 2000; $i++) { eval("function f$i() { return str_repeat(\'x\', 9000); }"); $kept[] = "f$i"(); }
        try { throw new Exception(); } catch (Exception) {}
        usleep(50000);
        function_exists("Sonde\flush") && Sonde\flush();
        echo preg_replace("/.*VmPeak:\s*(\d+).*/s", "$1", file_get_contents("/proc/self/status"));');
    $without = run([...php_command(null), $script])->json();
    foreach ([scratch('spool'), scratch('file', '') . '/spool'] as $spool) {
        $profile = profile($script, settings: ['dir' => $spool, 'alloc_interval' => 1024]);
        within($without, $profile->result()->json(), 8 << 10, 'kB of address space');
    }
});
