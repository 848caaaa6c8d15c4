<?php

declare(strict_types=1);

require_once __DIR__ . '/support/recorded.php';

alone();

foreach (['pcntl_fork' => ['pcntl'], 'host_fork' => [], 'host_start_worker' => []] as $fork => $extensions) {
    test("a child of $fork is profiled, with its labels and none of its parent's samples", function () use (
        $fork,
        $extensions,
    ) {
        $profile = working('
            function in_parent() { burn(150); return str_repeat("x", 8 << 20); }
            function in_child() { burn(150); usleep(100000); return str_repeat("x", 16 << 20); }
            Sonde\set_label("team", "a");
            $kept = in_parent();
            if (' . $fork . '() === 0) {
                Sonde\set_endpoint("child");
                $more = in_child();
                exit;
            }
            echo host_wait();', ini: with_host(), extensions: $extensions);
        same(0, $profile->json());
        $spool = spool_of($profile);
        $child = ['--label', 'endpoint=child', '--label', 'team=a'];
        same(2, $spool->report()['processes']);
        within(150e6, $spool->total('in_parent', 'cpu'), 50e6, "the parent's CPU time");
        within(150e6, $spool->total('in_child', 'cpu', ...$child), 50e6, "the child's CPU time");
        check($spool->total('usleep', 'wait', ...$child) > 50e6, "the child's sleep is seen");
        same(0, $spool->total('in_parent', 'wall', ...$child));
        $heap = $spool->stacks('heap', '--label', 'endpoint=child');
        within(16 << 20, folded_total($heap, 'in_child'), 1 << 20, "the child's own heap");
        within(8.5 * 2 ** 20, $heap['[untracked]'], 1 << 20, 'the inherited heap');
    });
}

test('forks in the middle of sampling and flushing neither hang nor repeat a record', function () {
    $profile = working('
        for ($i = 0, $failed = 0; $i < 40; $i++) {
            Sonde\begin_request("parent");
            for ($j = 0; $j < 2000; $j++) { $kept[$j] = str_repeat("x", $j); }
            if (host_fork() === 0) {
                Sonde\set_endpoint("child");
                $kept = null;
                if ($i % 4 === 0 && host_fork() === 0) { Sonde\set_endpoint("grandchild"); exit; }
                exit($i % 4 === 0 ? host_wait() : 0);
            }
            $failed += host_wait() !== 0;
        }
        echo $failed;', settings: ['hz' => 10000, 'alloc_interval' => 512], ini: with_host());
    same(0, $profile->json());
    $report = $profile->report();
    $counts = array_column($report['endpoints'], 'count', 'name');
    same([40, 40, 10, 51], [$counts['parent'], $counts['child'], $counts['grandchild'], $report['processes']]);
});

test('a child that only computes or sleeps is recorded, however it was forked and whatever the probes', function () {
    $cases = [
        ['host_fork', 'usleep(300000);', 'wait', []],
        ['host_start_worker', 'for ($i = 0; $i < 3e7; $i++);', 'cpu', []],
        ['host_start_worker', '$text = str_repeat("x", 99); usleep(300000);', 'wait', ['probes' => 'time']],
    ];
    foreach ($cases as [$fork, $work, $type, $settings]) {
        $code = "function in_child() { $work } $fork() ? host_wait() : in_child();";
        check(recorded($code, settings: $settings, ini: with_host())->total('in_child', $type) > 0, "$fork: $work");
    }
});

test("a library's child that executes a program gets no threads, and leaves no recording", function () {
    $profile = working('host_spawn(); echo host_wait() >> 8;', ini: with_host());
    same([1, 1], [$profile->json(), $profile->report()['processes']]);
});

test("the child of a thread that is not PHP's lives", function () {
    $profile = working('host_fork_in_thread(); echo host_wait();', ini: with_host());
    same([7 << 8, 1], [$profile->json(), $profile->report()['processes']]);
});

test('a daemon that keeps replacing itself by a fork does not grow', function () {
    $profile = working('
        for ($generation = 0; $generation <= 120; $generation++) {
            Sonde\set_label("generation", "$generation");
            for ($i = 0; $i < 200; $i++) { $block = str_repeat("x", 10000 + $i); }
            Sonde\flush();
            clearstatcache(true);
            preg_match("/VmSize:\s*(\d+).*RssAnon:\s*(\d+)/s", file_get_contents("/proc/self/status"), $found);
            $sizes[] = [(int) $found[1], (int) $found[2]];
            host_fork() === 0 || exit;
        }
        echo json_encode([$sizes[20], $sizes[120]]);', ini: with_host());
    [$early, $late] = json_decode(eventually($profile->process->stdout(...), 'the last generation runs', 120));
    within($early[0], $late[0], 1000, 'kB of address space');
    within($early[1], $late[1], 1000, 'kB of memory');
});
