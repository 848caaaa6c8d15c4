<?php

// Requests that overlap in one thread, each in its fibers.

declare(strict_types=1);

require_once __DIR__ . '/support/recorded.php';

/** serve() takes turns among fibers until all have ended. pause() waits for so long, while the others run. */
const EVENT_LOOP = 'function pause($ms = 0) { Fiber::suspend(hrtime(true) + $ms * 1e6); }'
    . ' function serve(...$handlers) { $due = []; $fibers = array_map(fn ($h) => new Fiber($h), $handlers);'
    . ' foreach ($fibers as $i => $fiber) { $due[$i] = $fiber->start(); }'
    . ' while ($due = array_filter($due)) { asort($due); $i = key($due);'
    . ' idle($due[$i]); $due[$i] = $fibers[$i]->resume(); } }'
    . ' function idle($until) { $until > hrtime(true) && usleep(max((int) (($until - hrtime(true)) / 1000), 0)); }'
    . ' function query($text) { Sonde\with_operation("sql", $text, fn () => pause()); } ';

/** By endpoint, the number of each operation. */
function overlapping_operations(Sonde\Tests\Spool $spool, string ...$endpoints): array
{
    $of = fn ($name) =>
        array_column($spool->report('wall', '--label', "endpoint=$name")['operations'], 'count', 'text');
    return array_map($of, array_combine($endpoints, $endpoints));
}

test('overlapping requests each get their own CPU time and waits, and the loop gets none', function () {
    alone();
    $profile = working(EVENT_LOOP . '
        function heavy() { burn(6); } function light() { burn(2); } function doze() { pause(30); }
        function handle($name, $work, $wait) {
            Sonde\begin_request($name);
            [$start, $cpu] = [hrtime(true), 0];
            for ($i = 0; $i < 100; $i++) {
                $cpu -= cpu_ns(); $work(); $cpu += cpu_ns(); $i % 4 ? pause() : $wait();
            }
            $GLOBALS["truth"][$name] = [$cpu, hrtime(true) - $start];
            Sonde\end_request();
        }
        serve(fn () => handle("a", "heavy", "pause"), fn () => handle("b", "light", "doze"));
        burn(100);
        echo json_encode($truth);', settings: ['hz' => 1000]);
    $truth = $profile->json();
    $spool = spool_of($profile);

    $endpoints = array_column($spool->report()['endpoints'], null, 'name');
    foreach (['a' => 'light', 'b' => 'heavy'] as $name => $other) {
        [$cpu, $duration] = $truth[$name];
        within(1, $endpoints[$name]['cpu'] / $cpu, 0.1, "the CPU time of $name, in its own measure");
        within(1, $endpoints[$name]['duration'] / $duration, 0.02, "the duration of $name, in its own measure");
        $stacks = $spool->stacks('wall', '--label', "endpoint=$name");
        within(1, array_sum($stacks) / $duration, 0.15, "the samples of $name, in its duration");
        same([0, 0], [folded_total($stacks, $other), folded_total($stacks, 'usleep')], "others' time in $name");
    }
    check($spool->total('doze', 'wait', '--label', 'endpoint=b') > 25 * 30e6 * 0.99, 'a wait has its own stack');
});

test('operations, allocations, exceptions, labels and statuses stay with their request', function () {
    $profile = working(EVENT_LOOP . '
        class A extends Exception {} class B extends Exception {}
        function handle($path, $class, $queries, $status, $trace) {
            Sonde\begin_http_request("GET", "$path?key=value", "00-$trace-b7ad6b7169203331-01");
            Sonde\set_label("class", $class);
            for ($i = 0; $i < $queries; $i++) {
                query("SELECT $class");
                $kept[] = $class === "A" ? str_repeat("x", 1 << 20) : 0;
                for ($j = 0; $j < 2000; $j++) { try { throw new $class(); } catch (Exception) {} }
            }
            $GLOBALS["counts"][$class] = Sonde\counts()["sql"];
            Sonde\set_status($status);
            Sonde\end_request();
        }
        serve(
            fn () => handle("/a/17", "A", 5, 201, str_repeat("a", 32)),
            fn () => handle("/b", "B", 9, 503, str_repeat("b", 32)),
        );
        echo json_encode($counts);');
    same(['A' => 5, 'B' => 9], $profile->json(), 'what counts() said');
    $spool = spool_of($profile);

    $expected = ['GET /a/{id}' => ['SELECT A' => 5], 'GET /b' => ['SELECT B' => 9]];
    same($expected, overlapping_operations($spool, ...array_keys($expected)));
    $served = ['A' => ['GET /a/{id}', 10000, 201], 'B' => ['GET /b', 18000, 503]];
    foreach ($served as $class => [$name, $thrown, $status]) {
        $report = $spool->report('wall', '--label', "endpoint=$name");
        same([$class => $thrown], array_column($report['exceptions'], 'count', 'class'));
        same([1, 0], [$report['requests']['web'], $report['requests']['jobs']], 'web requests and jobs');
        $request = $report['slowest'][0];
        same([$status, $class], [$request['status'], $request['labels']['class']]);
        same(str_repeat(strtolower($class), 32), $request['trace_id']);
        within($class === 'A' ? 5 : 0, $spool->total('str_repeat', 'alloc', '--label', "endpoint=$name") / 2 ** 20, 2);
    }
});

test("a fiber works for the request that started it, and a fiber's end is that of its request", function () {
    $spool = recorded(EVENT_LOOP . '
        $late = null;
        serve(
            function () use (&$late) {
                Sonde\begin_http_request("GET", "/parent");
                $late = new Fiber(function () { query("child"); pause(); query("orphan"); });
                $late->start();
                pause();
                $late->resume();
            },
            function () use (&$late) {
                Sonde\begin_http_request("GET", "/other");
                pause(20);
                $late->resume();
                $late->resume();
                query("own");
                throw new Exception();
            },
        );', ini: ['auto_prepend_file' => php_script('set_exception_handler(fn () => usleep(400000));')]);

    $expected = ['GET /parent' => ['child' => 1], 'GET /other' => ['own' => 1]];
    same($expected, overlapping_operations($spool, ...array_keys($expected)));
    $requests = array_column($spool->requests(), null, 'name');
    check($requests['GET /parent']['ts'] + $requests['GET /parent']['dur']
        < $requests['GET /other']['ts'] + $requests['GET /other']['dur'], 'the first ended with its fiber');
    check($requests['GET /other']['dur'] < 400000, 'the second did too');
});

test("until jobs overlap, a job is the whole thread's, wherever it began", function () {
    $spool = recorded(EVENT_LOOP . '
        function ask($text) { Sonde\with_operation("sql", $text, fn () => 0); }
        $helper = new Fiber(function () { for (;;) { pause(); ask("helper"); } });
        $helper->start();
        Sonde\begin_request("in main");
        $helper->resume();
        $worker = new Fiber(function () {
            foreach (["first", "second"] as $name) { Sonde\begin_request($name); pause(); }
            Sonde\begin_request("outlives");
        });
        for ($worker->start(); ask("main") || $helper->resume() && !$worker->isTerminated(); $worker->resume());
        Sonde\end_request();
        ask("nobody");');

    $each = ['helper' => 1, 'main' => 1];
    $found = overlapping_operations($spool, 'in main', 'first', 'second', 'outlives');
    array_walk($found, fn (&$operations) => ksort($operations));
    same(['in main' => ['helper' => 1], 'first' => $each, 'second' => $each, 'outlives' => $each], $found);
});

test('suspended requests show as running, and none is lost however many are open', function () {
    $profile = working(EVENT_LOOP . '
        foreach (range(1, 1000) as $i) {
            $fibers[] = $fiber = new Fiber(function () { Sonde\begin_request("wait"); pause(); Sonde\end_request(); });
            $fiber->start();
        }
        echo "open";
        await($argv[1]);
        foreach (array_slice($fibers, 0, 900) as $fiber) { $fiber->resume(); usleep(100); }
        ', arguments: [scratch('go')]);
    await_output($profile, 'open');
    $spool = spool_of($profile);
    eventually(function () use ($spool) {
        $open = $spool->requests('--label', 'endpoint=wait');
        return count($open) === 128 && min(array_column($open, 'dur')) > 1e6;
    }, 'the first 128 are seen to go on');
    touch(scratch('go'));

    $report = $profile->ok()->report('wall', '--label', 'endpoint=wait');
    same([1000, 0], [$report['requests']['jobs'], $report['requests']['unfinished']]);
    within(1, $report['totals']['wall'] / $report['endpoints'][0]['duration'], 0.1, 'their samples, in their time');
});

test("a forked child goes on with its fiber's request only", function () {
    $spool = recorded(EVENT_LOOP . '
        serve(
            function () { Sonde\begin_request("left"); pause(20); query("left"); Sonde\end_request(); },
            function () {
                Sonde\begin_request("forks");
                ($child = pcntl_fork()) && pcntl_waitpid($child, $status);
                query("forks");
                Sonde\end_request();
            },
        );', extensions: ['pcntl']);

    same(['left' => ['left' => 1], 'forks' => ['forks' => 2]], overlapping_operations($spool, 'left', 'forks'));
    $counts = array_count_values(array_column($spool->requests(), 'name'));
    same([1, 2], [$counts['left'], $counts['forks']], 'the requests');
});

test("begin_http_request() leaves a web request of PHP's own alone, and set_status() takes only a status", function () {
    $script = php_script('echo json_encode(Sonde\begin_http_request("POST", "/marked"));
        Sonde\set_status(418); Sonde\set_status(-1); Sonde\set_status(1 << 40);');
    $profile = profile($script);
    same(true, $profile->json());
    same(418, array_column(spool_of($profile)->requests(), 'status', 'name')['POST /marked']);
    same(false, run([...php_command(), $script])->json(), 'the result when nothing is recorded');

    $port = free_port();
    $server = start([...php_command(['dir' => scratch('web')]), '-S', "127.0.0.1:$port", $script]);
    wait_for_port($port);
    same('false', file_get_contents("http://127.0.0.1:$port/own"));
    $requests = (new Sonde\Tests\Spool(scratch('web')))->await(1);
    same(['GET /own' => 200], array_column($requests, 'status', 'name'));
});

test('overlapping requests each have their file calls, also in more directories than are told apart', function () {
    $spool = recorded(EVENT_LOOP . '
        function handle($name, $directories, $calls) {
            Sonde\begin_request($name);
            for ($i = 0; $i < $directories * $calls; $i++) {
                is_file("/none/$name/" . strtr(intdiv($i, $calls), "0123456789", "ghijklmnop") . "/file");
                $i % 10 || pause();
            }
            Sonde\end_request();
        }
        serve(fn () => handle("first", 1, 1000), fn () => handle("second", 8, 60));
        serve(fn () => handle("wide", 3000, 1), fn () => handle("deep", 900, 50), fn () => handle("beside", 2000, 1));
    ');

    $operations = array_column($spool->report()['endpoints'], 'operations', 'name');
    same([1000, 480], [$operations['first']['file'], $operations['second']['file']], 'the file calls');
    check($operations['deep']['file'] > 30000, 'most calls are counted while the table fills again and again');
});

test("a worker's web request that dies has failed", function () {
    $profile = working('Sonde\begin_http_request("GET", "/dies"); throw new Exception();');
    contains('Uncaught Exception', $profile->result()->stderr);
    same(500, array_column(spool_of($profile)->requests(), 'status', 'name')['GET /dies']);
});
