<?php

declare(strict_types=1);

use Sonde\Tests\CgiWorker;

require_once __DIR__ . '/support/recorded.php';

test('threads that come and go each get their samples, a start and a stop', function () {
    alone();
    is_threaded() || skip('this PHP has no threads');
    $thread = php_script(WORK . 'function threaded() { for ($i = 0; $i < 5e6; $i++); usleep(30000); } threaded();
        try { throw new Exception(); } catch (Exception) {}');
    $code = "for (\$i = 0; \$i < 6; \$i++) { host_threads('$thread', 4); Sonde\\flush(); }";
    $spool = recorded($code, ini: with_host());

    $requests = array_slice($spool->requests(), 1);
    same(24, count(array_unique(array_column($requests, 'tid'))));
    same([25, 25], [count($spool->events('thread start')), count($spool->events('thread stop'))]);
    same(24, array_sum($spool->stacks('exceptions')));
    within(1, $spool->total($thread, 'wall') / (1000 * array_sum(array_column($requests, 'dur'))), 0.3, 'sampled time');
});

test("a thread's request ends while the sampler is held up in the middle of a visit", function () {
    is_threaded() || skip('this PHP has no threads');
    $thread = php_script(WORK . "touch('" . scratch('visit') . "'); await('" . scratch('visiting') . "');");
    $code = "Sonde\\end_request(); host_threads('$thread', 1);";
    $profile = faulty($code, ['AFTER_REQUEST' => 'over'], ini: with_host());
    await_output($profile, 'over');
    check($profile->process->running(), "the thread's engine stays until the sampler is done with it");
    fault('visit', false);
    $profile->ok();
});

test("a worker's waiting between requests is left out, and shows as idle", function () {
    alone();
    $profile = working('
        function job() { burn(20); usleep(10000); } function poll() { burn(20); usleep(40000); }
        Sonde\set_label("queue", "mail");
        Sonde\end_request();
        for ($i = 0, $inside = 0; $i < 10; $i++) {
            poll();
            $start = hrtime(true);
            Sonde\begin_request("job");
            $i === 0 && Sonde\set_label("first", "yes");
            $i === 3 && strlen(str_repeat("x", 8 << 20));
            job();
            Sonde\end_request();
            $inside += hrtime(true) - $start;
        }
        echo $inside;');
    $inside = $profile->json();
    $spool = spool_of($profile);
    $report = $spool->report('wall', '--label', 'endpoint=job');
    same([10, 0], [$report['requests']['jobs'], $spool->total('poll')]);
    within(1, $report['totals']['wall'] / $inside, 0.2, 'profiled time over time in jobs');
    $idle = $spool->report()['events']['idle'];
    same(10, $idle['count']);
    check($idle['duration'] >= 600e6, 'idle time has the polling');

    $jobs = $spool->requests('--label', 'queue=mail', '--label', 'endpoint=job');
    same([10, 1], [count($jobs), count(array_column(array_column($jobs, 'labels'), 'first'))]);
    same([3], array_keys(array_filter($jobs, fn ($job) => $job['peak_memory'] > 8 << 20)), 'jobs with a high peak');
});

test('a process that is idle between requests makes no wake-ups and no writes, and then records again', function () {
    $go = scratch('go');
    $web = new CgiWorker('burn(30);');
    $web->get('/');
    $queue = working("Sonde\\begin_request('a'); burn(30); Sonde\\end_request(); echo 'idle'; await('$go');
        Sonde\\begin_request('b'); burn(100);");
    await_output($queue, 'idle');
    $own = ['sonde-writer' => true, 'sonde-sampler' => true];
    $state = fn () => [
        array_intersect_key(wake_ups($queue->process->pid), $own), spool_of($queue)->bytes(),
        wake_ups($web->process->pid), $web->spool->bytes(),
    ];
    // A thread that still ticked would wake at least twice a second.
    eventually(function () use ($state) {
        $before = $state();
        usleep(1200000);
        return $before === $state();
    }, 'nothing happens for over a second');
    same([], array_diff_key($own, $state()[0]), 'threads that are missing');
    same(3, count(wake_ups($queue->process->pid)), 'the threads in all');

    touch($go);
    $web->get('/');
    within(100e6, spool_of($queue->ok())->total('burn', 'cpu', '--label', 'endpoint=b'), 40e6);
    $web->spool->await(2);
});

test('a stuck request shows with its stack while it is there, and a kill loses at most a second', function () {
    $builtins = [
        'sleep' => 'sleep(600)',
        'fread' => '$pair = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0); fread($pair[0], 1)',
        'password_hash' => 'password_hash("", PASSWORD_BCRYPT, ["cost" => 24])',
    ];
    $profiles = array_map(fn ($call) => working("function inner() { $call; } function outer() { inner(); }
        Sonde\\set_endpoint('stuck'); outer();"), $builtins);
    foreach ($profiles as $builtin => $profile) {
        $spool = spool_of($profile);
        eventually(fn () => folded_self($spool->stacks(), "outer;inner;$builtin") > 1e9, "$builtin shows");
        // A slow machine can stretch one gap between writes, but not every one.
        eventually(function () use ($spool) {
            $before = $spool->bytes();
            eventually(fn () => $spool->bytes() > $before, 'the spool grows');
            $before = $spool->bytes();
            usleep(700000);
            return $spool->bytes() > $before;
        }, 'it is written more than once a second');
        $profile->process->stop(9);
        check(folded_self($spool->stacks(), "outer;inner;$builtin") > 1e9, 'its time is still there');
        [$request] = $spool->requests();
        same(['stuck', false], [$request['name'], $request['finished']]);
        check($request['dur'] > 1e6, 'the request has its duration so far');
    }
});

test("the application's descriptors are as without Sonde, and a child that lives on inherits none", function () {
    $code = 'function_exists("Sonde\flush") && Sonde\flush(); usleep(50000);
        $child = proc_open(["ls", "/proc/self/fd"], [1 => ["pipe", "w"]], $pipes);
        echo json_encode([scandir("/proc/self/fd"), stream_get_contents($pipes[1])]);';
    $profile = working($code);
    same(run([...php_command(null), php_script($code)])->json(), $profile->json());
    same(1, $profile->report()['processes']);
});

test('many requests leave memory flat, with ticks arriving as they end and after fatal errors', function () {
    alone();
    $worker = new CgiWorker('
        class Late { public $self; function __destruct() { for ($i = 0; $i < 2000; $i++) { md5("$i"); } } }
        $late = new Late(); $late->self = $late;
        Sonde\set_label("n", uniqid());
        for ($i = 0; $i < 300; $i++) { $kept[] = str_repeat("x", 10000); }
        while (isset($_GET["die"])) { $kept[] = str_repeat("x", 100000); }
        echo "done";', ['hz' => 10000, 'alloc_share' => 1], ['memory_limit' => '8M', 'log_errors' => 0]);
    for ($i = 0; $i < 400; $i++) {
        same($i % 10 ? 'done' : '', $worker->get($i % 10 ? '/' : '/?die'));
        $before = $i === 149 ? private_memory($worker->process->pid) : $before ?? 0;
    }
    within($before, private_memory($worker->process->pid), 1 << 20, 'private memory');
    same(40, array_count_values(array_column($worker->spool->await(400), 'status'))[500]);
});

test('a worker that evaluates endless new functions stays within a fixed budget, and names them right', function () {
    alone();
    $script = php_script('
        function resident() { preg_match("/RssAnon:\s*(\d+)/", file_get_contents("/proc/self/status"), $m);
            return 1024 * $m[1] - memory_get_usage(true); }
        for ($i = 0; $i < 60000; $i++) {
            eval("function f$i() { return str_repeat(\'x\', 40000); }");
            "f$i"();
            $i % 500 === 0 && function_exists("Sonde\flush") && Sonde\flush();
            $i === 20000 && $before = resident();
        }
        echo resident() - $before;');
    $profile = profile($script, settings: ['alloc_interval' => 1024]);
    within(run([...php_command(null), $script])->json(), $profile->json(), 1 << 20, "growth outside PHP's heap");
    $stacks = $profile->stacks('alloc', '--focus', '^f5\d{4}$');
    within(1, folded_self($stacks, 'str_repeat') / (10000 * 40000), 0.3, 'what the last 10,000 allocated');
});
