<?php

declare(strict_types=1);

require_once __DIR__ . '/../ext/support/accuracy.php';
require_once __DIR__ . '/support/servers.php';

alone();

const BLOCK_PAGE = 'function block() { return str_repeat("x", 1500000); } $block = block(); burn($_GET["ms"] ?? 0);';

test('pools of different users share a spool, with settings of their own, also after it is deleted', function () {
    need_root();
    page('index.php', 'function work() { burn(100); } work(); echo json_encode(Sonde\stats());');
    mkdir(scratch('open'));
    chmod(scratch('open'), 01777);
    $site = fpm(['dir' => scratch('open/spool'), 'service' => 'common'], pools: [
        'shop' => ['user' => 1, 'group' => 1, 'php_admin_value[sonde.service]' => 'shop'],
        'blog' => ['env[SONDE_SERVICE]' => 'blog', 'env[SONDE_HZ]' => 1000, 'php_admin_value[sonde.hz]' => 50],
        'off' => ['php_admin_value[sonde.dir]' => ''],
    ]);
    foreach (['as the master made it', 'as a worker made it again'] as $round) {
        $stats = array_map(fn ($pool) => $site->json('/', $pool), ['shop', 'blog', 'off']);
        same([[true, true, false], [100, 1000, 0]], [array_column($stats, 'recording'), array_column($stats, 'hz')]);
        $site->spool->await(2);
        foreach (['shop', 'blog'] as $service) {
            check($site->spool->total('work', 'cpu', '--label', "service=$service") > 50e6, "$service records $round");
        }
        $files = $site->spool->files();
        same([[1, 0100640], [NOBODY, 0100640]], array_map(fn ($file) => [fileowner($file), fileperms($file)], $files));
        same(0, fileperms($site->spool->path) & 0004, 'who else may list the spool');
        check(filegroup($files[1]) !== 1 && filegroup($files[0]) !== NOBODY, "no pool reads another's");
        sleep(2);
        run(['rm', '-r', $site->spool->path])->ok();
    }
    $site->stop();
});

test('one pool can record while the master and the other pools do not', function () {
    page('index.php', 'try { throw new Exception(); } catch (Exception) {} gc_collect_cycles(); burn(50);
        echo count(scandir("/proc/self/task")) - 2;');
    mkdir($spool = scratch('spool'));
    chmod($spool, 01777);
    $site = fpm(['dir' => ''], pools: ['plain' => [], 'watched' => ['php_admin_value[sonde.dir]' => $spool]]);
    same([1, 3], [$site->json('/', 'plain'), $site->json('/', 'watched')], 'threads');
    $recorded = new Sonde\Tests\Spool($spool);
    $recorded->await(1);
    $report = $recorded->report();
    same([1, 1, 1], [$report['processes'], $report['totals']['exceptions'], $report['events']['gc']['count']]);
    $site->stop();
});

test("a pool that does not record can run a subclass of PDO that one which does has compiled", function () {
    page('index.php', 'class Db extends PDO {} $db = new Db("sqlite::memory:");
        for ($i = $sum = 0; $i < 300; $i++) $sum += $db->query("SELECT $i")->fetchColumn();
        echo $sum;');
    foreach ([[], ['opcache.jit' => 'function', 'opcache.jit_buffer_size' => '16M']] as $index => $ini) {
        mkdir($spool = scratch("spool$index"));
        chmod($spool, 01777);
        $site = fpm(
            ['dir' => '', 'probes' => 'time'],
            $ini + ['extension' => ['pdo', 'pdo_sqlite']],
            ['plain' => [], 'watched' => ['php_admin_value[sonde.dir]' => $spool, 'env[SONDE_PROBES]' => 'all']],
        );
        $pools = $index ? ['plain', 'watched', 'plain', 'watched'] : ['watched', 'plain', 'watched', 'plain'];
        same(array_fill(0, 4, 44850), array_map(fn ($pool) => $site->json('/', $pool), $pools));
        $site->stop();
        same(600, array_column((new Sonde\Tests\Spool($spool))->report()['operations'], 'count', 'text')['SELECT ?']);
    }
});

test('extensions that pools load are wrapped too, also where only one pool records', function () {
    page('index.php', 'class Db extends SQLite3 {} $db = new Db(":memory:");
        $own = FFI::cdef()->new("char[100]", false);
        FFI::free(FFI::cdef()->cast("char *", FFI::addr($own)));
        echo $db->querySingle("SELECT 7");');
    $loads = ['php_admin_value[extension]' => ['ffi', 'sqlite3']];
    foreach (['the pool', 'the master'] as $index => $asker) {
        mkdir($spool = scratch("spool$index"));
        chmod($spool, 01777);
        $site = fpm(['dir' => $index ? $spool : '', 'alloc_share' => 1], ['ffi.enable' => 1], [
            'plain' => $loads + ['php_admin_value[sonde.dir]' => ''],
            'watched' => $loads + ['php_admin_value[sonde.dir]' => $spool],
        ]);
        same([7, 7, 7], array_map(fn ($pool) => $site->json('/', $pool), ['watched', 'plain', 'watched']));
        $site->stop();
        $counts = array_column((new Sonde\Tests\Spool($spool))->report()['operations'], 'count', 'text');
        same(2, $counts['SELECT ?'] ?? 0, "the calls where $asker asks for recording");
    }
});

test('no request is lost over recycling, reloads and a graceful stop, with preloading', function () {
    page('index.php', 'preloaded();');
    $preload = scratch('preload.php', '<?php function preloaded() { burn(10); } for ($i = 0; $i < 1e7; $i++);');
    $site = fpm(
        ini: ['opcache.preload' => $preload, 'opcache.preload_user' => 'nobody'],
        pools: ['www' => ['pm.max_children' => 2, 'pm.max_requests' => 7]],
    );
    for ($round = 1; $round <= 3; $round++) {
        for ($i = 0; $i < 30; $i++) {
            $site->get('/');
        }
        same(1, count(glob("/proc/{$site->master->pid}/task/*")), "the master's threads");
        $site->master->signal(SIGUSR2);
        eventually(fn () => substr_count($site->log(), 'ready to handle') > $round, 'FPM has reloaded');
    }
    $site->stop(SIGQUIT);

    $report = $site->spool->report('cpu');
    same([90, 90, 0], [$report['requests']['count'], $report['requests']['web'], $report['requests']['unfinished']]);
    check($report['processes'] >= 15, 'workers were recycled');
    within(900e6, $site->spool->total('preloaded', 'cpu'), 200e6, 'CPU time of the preloaded function');
    same(0, $site->spool->total($preload));
});

foreach (['a reload' => SIGUSR2, 'a graceful stop' => SIGQUIT, 'a stop' => SIGTERM] as $end => $signal) {
    test("with FPM's defaults, $end loses no request that has finished", function () use ($signal) {
        page('index.php', 'function work() { burn(20); } work();');
        page('slow.php', 'touch($_GET["file"]); sleep(60);');
        mkdir(scratch('open'));
        chmod(scratch('open'), 0777);
        // SIGTERM races with the worker's own shutdown, and every other time finds it in a request.
        for ($round = 0; $round < 6; $round++) {
            $site = fpm(controlTimeout: 0);
            array_map(fn () => $site->get('/'), range(1, 10));
            if ($round % 2) {
                $connection = $site->send('/slow.php?file=' . scratch("open/$round"));
                eventually(fn () => is_file(scratch("open/$round")), 'the slow request runs');
            }
            $workers = $site->workers();
            $site->master->signal($signal);
            eventually(fn () => !file_exists("/proc/$workers[0]"), 'the worker has ended');
            $requests = $site->spool->requests();
            same(array_pad(array_fill(0, 10, true), 10 + $round % 2, false), array_column($requests, 'finished'));
            within(200e6, $site->spool->total('work', 'cpu'), 80e6, 'CPU time');
            $signal === SIGUSR2
                ? eventually(fn () => substr_count($site->log(), 'ready to handle') > 1, 'FPM has reloaded')
                : $site->master->wait();
            $site->stop();
            lacks('WARNING', $site->log());
        }
    });
}

test('a stop while workers are being recycled loses no request, and FPM takes none of them for a crash', function () {
    page('index.php', '');
    for ($round = 0; $round < 15; $round++) {
        $site = fpm(pools: ['www' => ['pm.max_children' => 6, 'pm.max_requests' => 3]], controlTimeout: 0);
        $load = start([program('wrk'), '-t1', '-c2', '-d60s', $site->url('/load')]);
        array_map(fn () => $site->get('/'), range(1, 30));
        $site->stop();
        $load->stop(9);
        lacks('exited on signal', $site->log());
        same(array_fill(0, 30, true), array_column($site->spool->requests('--label', 'endpoint=GET /'), 'finished'));
    }
});

test('a stop reaches a pool that alone records, and no other child of the master', function () {
    page('index.php', '');
    mkdir($spool = scratch('spool'));
    chmod($spool, 01777);
    $wrapper = ['sh', '-c', 'sleep 60 & echo $!; exec "$@"', 'sh'];
    $site = fpm(['dir' => ''], [], ['www' => ['php_admin_value[sonde.dir]' => $spool]], null, $wrapper, 0);
    $site->get('/');
    $site->stop(SIGINT);
    same([true], array_column((new Sonde\Tests\Spool($spool))->requests(), 'finished'));
    contains('(sleep) S', file_get_contents('/proc/' . (int) $site->master->stdout() . '/stat'));
});

test('preloading in a master that is not root starts nothing there', function () {
    page('index.php', 'preloaded();');
    $ini = ['opcache.preload' => scratch('preload.php', '<?php function preloaded() { burn(100); }')];
    $wrapper = fileowner(scratch()) === 0 ? [program('unshare'), '--map-user=1000', '--map-group=1000'] : [];
    $site = fpm(ini: $ini, wrapper: $wrapper);
    $site->get('/');
    same(['GET /'], array_column($site->spool->await(1), 'name'));
    within(100e6, $site->spool->total('preloaded', 'cpu'), 40e6);
    same(1, count(glob("/proc/{$site->master->pid}/task/*")), "the master's threads");
    $site->stop();
});

test('work after fastcgi_finish_request is kept apart from what the visitor waited for', function () {
    page('index.php', 'usleep(100000); http_response_code(202); fastcgi_finish_request(); usleep(700000);');
    $site = fpm();
    $start = hrtime(true);
    same(202, $site->receive($site->send('/orders/17?token=secret', method: 'POST'))[0]);
    $waited = hrtime(true) - $start;
    $site->spool->await(1);
    [$request] = $site->spool->report()['slowest'];
    same(['POST /orders/{id}', 202], [$request['endpoint'], $request['status']]);
    check($request['response_duration'] >= 100e6 && $request['response_duration'] < $waited + 50e6, 'the response');
    check($request['duration'] - $request['response_duration'] >= 700e6, 'the rest is in the duration');
    $site->stop();
});

test('a request shows while it is stuck, and request_terminate_timeout costs at most its last second', function () {
    page('index.php', 'function stuck() { sleep(60); } stuck();');
    $site = fpm(pools: ['www' => ['request_terminate_timeout' => 3]]);
    $start = hrtime(true);
    $connection = $site->send('/');
    eventually(fn () => $site->spool->total('stuck;sleep') > 0, 'it shows');
    $unanswered = [$connection];
    same(0, stream_select($unanswered, $none, $none, 0), 'answers by then');
    same(502, $site->receive($connection)[0]);
    $lived = hrtime(true) - $start;
    check($site->spool->total('stuck;sleep') > $lived - 1e9, 'all but a second is there');
    same([false], array_column($site->spool->requests(), 'finished'));
    $site->stop();
});

test('requests of 1 and 3 ms get their true shares', function () {
    long_form() || skip('on some machines a known bias fails this; see docs/accuracy.md');
    page('index.php', '$start = cpu_ns();
        for ($end = hrtime(true) + 1e6 * $_GET["ms"]; hrtime(true) < $end;) { for ($i = 0; $i < 1000; $i++); }
        echo cpu_ns() - $start;');
    $site = fpm(pools: ['www' => ['pm.max_children' => 2]]);
    // At the default 100 Hz, 30 s on the CPU give over 2,500 samples.
    for ($truth = [1 => 0, 3 => 0], $sent = 0; array_sum($truth) < 30e9; $sent += 2) {
        $connections = [1 => $site->send('/short?ms=1'), 3 => $site->send('/long?ms=3')];
        foreach ($connections as $ms => $connection) {
            $truth[$ms] += (int) $site->receive($connection)[1];
        }
    }
    $site->stop(SIGQUIT);

    $report = $site->spool->report('cpu');
    same($sent, $report['requests']['web']);
    check($report['samples']['cpu'] >= 2500, "{$report['samples']['cpu']} samples are enough");
    $script = scratch('www/index.php');
    $share = fn ($type) => $site->spool->total($script, $type, '--label', 'endpoint=GET /short')
        / $site->spool->total($script, $type);
    $figures = [100 * $truth[1] / array_sum($truth), 100 * $share('cpu'), $report['samples']['cpu']];
    figure('truth %.1f, short endpoint %.1f, %d samples', ...$figures);
    within($truth[1] / array_sum($truth), $share('cpu'), 0.05, "the short endpoint's share of CPU time");
    $durations = array_column($report['endpoints'], 'duration', 'name');
    $short = $site->spool->report('wall', '--label', 'endpoint=GET /short')['totals']['wall'];
    $true = $durations['GET /short'] / array_sum($durations);
    within($true, $short / $report['totals']['wall'], 0.05, 'its share of wall time');
});

test('a busy server hooks a share and makes up for it; a boost or a pause makes it hook all', function () {
    page('index.php', BLOCK_PAGE);
    // One core for 16 workers, so that each alone looks quiet.
    $site = fpm(['alloc_interval' => '64K'], pools: ['www' => ['pm.max_children' => 16]], wrapper: on_one_cpu());
    $site->load('/warm?ms=2', 6, 16);
    $site->load('/busy?ms=2', 6, 16);
    sonde('boost', '--hz', 200, $site->spool->path)->ok();
    $site->load('/noticing?ms=2', 2, 16);
    $site->load('/boosted?ms=2', 2, 16);
    sonde('boost', '--stop', $site->spool->path)->ok();
    sleep(2);
    $site->get('/paused');
    $site->stop(SIGQUIT);

    $load = $site->spool->report('cpu', '--label', 'endpoint=GET /busy')['totals']['cpu'] / 6e9;
    $load > 0.3 || skip("other programs left the server only $load of a core");
    foreach (['busy', 'boosted', 'paused'] as $name) {
        $report = $site->spool->report('alloc', '--focus', '^block$', '--label', "endpoint=GET /$name");
        [$requests, $hooked] = [$report['requests']['web'], $report['samples']['alloc']];
        check($name === 'busy' ? $hooked < 0.5 * $requests : $hooked === $requests, "$hooked of $requests are $name");
        // Five standard deviations of the draw.
        $tolerance = $name === 'busy' ? 5 * $requests / sqrt($hooked) : 0.001 * $requests;
        within($requests, $report['totals']['alloc'] / 1.5e6, $tolerance, "blocks when $name");
    }
});

test('once an endpoint has come near its limit in one worker, all later workers hook it', function () {
    page('index.php', 'function hoard() { for ($all = [];;) { $all[] = str_repeat("x", 100000); } } hoard();');
    $site = fpm(['alloc_share' => 0], ['memory_limit' => '16M'], ['www' => ['pm.max_requests' => 1]]);
    foreach ([1 => '[untracked]', 'hoard'] as $count => $holder) {
        same(500, $site->receive($site->send('/export'))[0]);
        $site->spool->await($count);
        same($holder, $site->spool->report()['heap_at_limit']['sites'][0]['function']);
    }
    $site->stop();
});
