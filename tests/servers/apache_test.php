<?php

declare(strict_types=1);

require_once __DIR__ . '/support/servers.php';

alone();

// With or without Sonde, Zend's signal handling makes a child of the event MPM die by SIGTERM whenever it is to end.
// So there recycling would fail requests.
const MPMS = [
    'prefork' => ['StartServers 2', 'MinSpareServers 1', 'MaxSpareServers 4', 'MaxRequestWorkers 4'],
    'event' => ['StartServers 1', 'ServerLimit 4', 'ThreadsPerChild 4', 'MaxRequestWorkers 4', 'MinSpareThreads 1'],
];
const BUSY_PAGE = 'function compute() { burn(20); } function rest() { usleep(20000); }
    function block() { return str_repeat("x", 1500000); }
    function meet($place) { touch("$place$_GET[n]"); foreach (range(1, 4) as $n) { await("$place$n"); } }
    Sonde\set_label("n", $_GET["n"] ?? "");
    $_GET["meet"] && meet($_GET["meet"]);
    compute(); rest(); $block = block();
    try { throw new Exception(); } catch (Exception) {}
    gc_collect_cycles(); eval("echo 1;");';

foreach (MPMS as $mpm => $directives) {
    test("Apache $mpm records every request and probe over graceful restarts", function () use ($mpm, $directives) {
        page('index.php', BUSY_PAGE);
        $site = apache($mpm, $directives, ['alloc_share' => 1, 'alloc_interval' => '64K']);
        $trace = '4bf92f3577b34da6a3ce929d0e0e4736';
        $headers = ["traceparent: 00-$trace-00f067aa0ba902b7-01"];
        mkdir(scratch('open'));
        chmod(scratch('open'), 0777);
        for ($round = 1; $round <= 4; $round++) {
            for ($i = 0; $i < 5; $i++) {
                // The last four requests wait for one another, so Apache cannot leave a round to one thread.
                $meet = $i === 4 ? scratch("open/$round-") : '';
                $send = fn ($n) => $site->send("/w$n/$i?n=$n&meet=$meet", $headers);
                same(array_fill(0, 4, [200, '1']), array_map($site->receive(...), array_map($send, range(1, 4))));
            }
            $site->master->signal(SIGUSR1);
            eventually(fn () => substr_count($site->log(), 'resuming normal') > $round, 'Apache has restarted');
        }
        $requests = $site->spool->await(80);
        $site->stop();

        same(array_fill(0, 80, $trace), array_column($requests, 'trace_id'));
        foreach ($requests as $request) {
            same(["GET /w{$request['labels']['n']}/{id}", 200], [$request['name'], $request['status']]);
        }
        $report = $site->spool->report();
        same([80, 80], [$report['totals']['exceptions'], $report['events']['eval']['count']]);
        within(80, $site->spool->total('block', 'alloc') / 1.5e6, 0.1, 'blocks');
        within(1.6e9, $site->spool->total('compute', 'cpu'), 0.3e9, 'CPU time');
        $slept = $site->spool->total('rest', 'wait');
        // Where the machine is overloaded, the sleeps are a small part of the sampled time.
        $wall = $report['totals']['wall'] - $site->spool->total('meet');
        check($slept > 1.45e9 - 0.05 * $wall, "1.6 s of sleep are seen, not $slept ns");
        check(count(array_unique(array_column($requests, 'tid'))) >= 8, 'many threads served');
        same($mpm === 'event' ? '1' : '0', $report['meta']['zts']);
    });

    test("Apache $mpm loses no finished request at a hard restart or a stop", function () use ($mpm, $directives) {
        page('index.php', 'burn(5);');
        $site = apache($mpm, $directives);
        array_map(fn () => $site->get('/'), range(1, 20));
        $site->master->signal(SIGHUP);
        eventually(fn () => substr_count($site->log(), 'resuming normal') > 1, 'Apache has restarted');
        array_map(fn () => $site->get('/'), range(1, 20));
        $site->stop();
        same(array_fill(0, 40, true), array_column($site->spool->requests(), 'finished'));
    });

    test("Apache $mpm at 10,000 Hz fails no request, and can be stopped in one", function () use ($mpm, $directives) {
        page('index.php', 'for ($i = 0; $i < 20000; $i++) { $kept[$i % 999] = (fn () => md5("$i"))(); } echo 1;');
        page('slow.php', 'for ($i = 0; $i < 9999; $i++) { $kept[] = md5("$i"); } Sonde\flush(); sleep(3);');
        $recycling = $mpm === 'prefork' ? ['MaxConnectionsPerChild 20', 'KeepAlive Off'] : [];
        $site = apache($mpm, [...$directives, ...$recycling], ['hz' => 10000]);
        $answers = $site->load('/', 4);
        $connection = $site->send('/slow.php');
        eventually(fn () => $site->spool->requests('--label', 'endpoint=GET /slow.php'), 'the slow request runs');
        $site->spool->await($answers);
        $workers = $site->workers();
        // The master says nothing of a crash while it stops, so the workers are ended first.
        array_map(fn ($pid) => posix_kill($pid, SIGTERM), $workers);
        eventually(fn () => !array_intersect($workers, $site->workers()), 'the workers have ended');
        $site->receive($connection);
        $site->stop();

        $report = $site->spool->report();
        within($answers + 1, array_column($report['endpoints'], 'count', 'name')['GET /'], 1, 'requests');
        check($site->spool->total('md5', 'cpu') > 0, 'built-ins are sampled');
    });
}
