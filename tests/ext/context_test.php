<?php

declare(strict_types=1);

use Sonde\Tests\CgiWorker;

require_once __DIR__ . '/support/recorded.php';

test('the default endpoint is the method and path, with ids and hashes folded and no query', function () {
    $expected = [
        '/' => '/',
        '/orders/123/items/4?token=secret' => '/orders/{id}/items/{id}',
        '/u/3f2504e0-4f89-11d3-9a0c-0305e82c3301/avatar.png' => '/u/{id}/avatar.png',
        '/commit/9fceb02d0ae598e95dc970b74767f19372d61af8' => '/commit/{hash}',
        '/assets/app.3f9a1c2e.js' => '/assets/app.{hash}.js',
        '/jobs/01ARZ3NDEKTSV4RRFFQ69G5FAV' => '/jobs/{hash}',
        '/users/ann%40example.test/posts' => '/users/{id}/posts',
        '/archive/2024-05-12' => '/archive/{id}',
        '/threads/18274-how-to-fold/page-2' => '/threads/{id}-how-to-fold/page-2',
        '/invoice_20391.pdf' => '/invoice_{id}.pdf',
        '/api/v1.2/oauth2/utf-8/sha-256/facade/feed' => '/api/v1.2/oauth2/utf-8/sha-256/facade/feed',
        '/cart;jsessionid=secret' => '/cart',
        'http://ann:secret@127.0.0.1/proxied/7?secret' => '/proxied/{id}',
        '/index.php?secret=1&title=Main_Page&action=view&action=edit' => '/index.php?action=edit&title=Main_Page',
        '/?rest_route=%2Fwp%2Fv2%2Fposts%2F42&subaction=secret' => '/?rest_route=/wp/v2/posts/{id}',
        '/' . str_repeat('long/', 2000) => substr('/' . str_repeat('long/', 60), 0, 251),
    ];
    $worker = new CgiWorker('', ['endpoint_keys' => '"action, rest_route,title"']);
    array_map($worker->get(...), array_keys($expected));
    $worker->get('/orders', ['REQUEST_METHOD' => 'DELETE']);

    $names = array_column($worker->spool->await(count($expected) + 1), 'name');
    same([...array_map(fn ($path) => "GET $path", array_values($expected)), 'DELETE /orders'], $names);
    lacks('secret', $worker->spool->contents());
});

test('a web request has its status, times, peak memory and trace id, and leaves no label to the next', function () {
    alone();
    $worker = new CgiWorker('
        if (isset($_GET["work"])) {
            Sonde\set_label("user", "ann");
            $big = str_repeat("x", 8 << 20);
            burn(40);
            usleep(60000);
            http_response_code(418);
            echo memory_get_peak_usage();
        } elseif (isset($_GET["die"])) {
            throw new Exception("secret");
        }');
    $trace = '4bf92f3577b34da6a3ce929d0e0e4736';
    $start = hrtime(true);
    $peak = (int) $worker->get('/?work', ['HTTP_TRACEPARENT' => "00-$trace-00f067aa0ba902b7-01"]);
    $elapsed = (hrtime(true) - $start) / 1000;
    $worker->get('/?die');
    $malformed = ["00-$trace", "ff-$trace-00f067aa0ba902b7-01", '00-' . str_repeat('0', 32) . '-00f067aa0ba902b7-01',
        '00-' . str_repeat('z', 32) . '-00f067aa0ba902b7-01'];
    foreach ($malformed as $header) {
        $worker->get('/', ['HTTP_TRACEPARENT' => $header]);
    }

    $requests = $worker->spool->await(6);
    [$work, $next] = $requests;
    same([418, 500, 200, 200, 200, 200], array_column($requests, 'status'));
    same([$trace], array_column($requests, 'trace_id'));
    same(['ann', null], [$work['labels']['user'], $next['labels']['user'] ?? null]);
    check($work['dur'] >= 100000 && $work['dur'] < $elapsed + 50000, "$work[dur] µs is within the client's $elapsed");
    $awake = $work['dur'] - 59000;
    check($work['cpu_us'] >= 40000 && $work['cpu_us'] <= $awake, "$work[cpu_us] µs of CPU has the work, not the sleep");
    within($peak, $work['peak_memory'], 65536, 'peak memory');
    check($next['peak_memory'] < 1 << 20, 'the next request has its own peak');
    lacks('secret', $worker->spool->contents());
});

test('a command is named by its script and subcommand, and by no other argument', function () {
    $script = scratch('bin/artisan', '<?php');
    $cases = [[], ['queue:work', 'secret'], ['--env=prod', 'migrate'], ['--password', 'secret'], ['/etc/secret']];
    foreach ($cases as $arguments) {
        $spool = spool_of(profile($script, $arguments, ['dir' => scratch('spool')])->ok());
    }
    $names = array_column($spool->requests(), 'name');
    same(['artisan', 'artisan queue:work', 'artisan migrate', 'artisan', 'artisan'], $names);
});

test('set_endpoint names the whole request, also samples that are in the spool already', function () {
    alone();
    $spool = recorded('
        function before() { burn(100); }
        before();
        Sonde\flush();
        Sonde\set_endpoint("checkout");');
    same(['checkout'], array_column($spool->requests(), 'name'));
    within(100e6, $spool->total('before', 'cpu', '--label', 'endpoint=checkout'), 40e6);
});

test('labels nest, are restored after an exception, and follow their fiber', function () {
    $profile = working('
        function mark($name) { try { throw new Exception(); } catch (Exception) {} Sonde\flush(); }
        function outer() { mark(1); } function inner() { mark(1); } function after() { mark(1); }
        function born() { mark(1); } function resumed() { mark(1); } function beside() { mark(1); }
        function none() { mark(1); }
        Sonde\set_label("k", "outer");
        outer();
        echo Sonde\with_labels(["k" => 42], function () { inner(); return "result"; });
        try { Sonde\with_labels(["k" => "lost"], fn () => throw new Error()); } catch (Error) {}
        after();
        $fiber = new Fiber(function () { born(); Sonde\set_label("k", "fiber"); Fiber::suspend(); resumed(); });
        $fiber->start();
        beside();
        Sonde\set_label("k", null);
        $fiber->resume();
        none();');
    same('result', $profile->ok()->result()->stdout);
    $expected = ['outer' => 'after beside born outer', '42' => 'inner', 'fiber' => 'resumed', '' => 'none'];
    foreach ($expected as $value => $callers) {
        $stacks = array_keys($profile->stacks('exceptions', '--label', "k=$value", '--label', 'exception=Exception'));
        $found = array_map(fn ($stack) => matches('/(\w+);mark$/', $stack)[1], $stacks);
        sort($found);
        same($callers, implode(' ', $found), "what has k=$value");
    }
});

test('labels reach samples on and off the CPU, and the filters select by them, by time and by duration', function () {
    alone();
    $profile = working('
        function quick() { burn(60); } function slow() { usleep(400000); }
        Sonde\begin_request("quick");
        Sonde\with_labels(["tenant" => "a"], "quick");
        Sonde\end_request();
        usleep(50000); echo microtime(true); usleep(50000);
        Sonde\begin_request("slow");
        Sonde\with_labels(["tenant" => "b"], "slow");
        Sonde\end_request();');
    $between = '@' . $profile->ok()->result()->stdout;
    $spool = spool_of($profile);
    $seen = function (string ...$filter) use ($spool) {
        $stacks = $spool->stacks('wall', ...$filter);
        return array_values(array_filter(['quick', 'slow'], fn ($name) => folded_total($stacks, $name) > 0));
    };
    same(['quick', 'slow'], $seen());
    same(['quick'], $seen('--label', 'tenant=a'));
    same(['slow'], $seen('--label', 'tenant=b'));
    same(['quick'], $seen('--until', $between));
    same(['slow'], $seen('--since', $between));
    $durations = array_column($spool->requests(), 'dur', 'name');
    $middle = intdiv($durations['quick'] + $durations['slow'], 2000);
    same([$durations['slow'] > $durations['quick'] ? 'slow' : 'quick'], $seen('--slower-than', "{$middle}ms"));
});

test('distinct values of a label are capped, with a visible overflow', function () {
    $requests = recorded('
        for ($i = 0; $i < 50; $i++) {
            Sonde\begin_request("job-$i");
            Sonde\set_label("user", "user-$i");
            Sonde\set_label("tier", "web");
        }
        Sonde\end_request();', settings: ['max_label_values' => 10])->requests('--label', 'tier=web');
    same(50, count($requests));
    same(41, array_count_values(array_column($requests, 'name'))['[overflow]'], 'overflowing endpoints');
    same(40, array_count_values(array_column(array_column($requests, 'labels'), 'user'))['[overflow]']);
});

test('odd labels, spans and names are cut or ignored, with one line in the log for each kind', function () {
    alone();
    $profile = working('
        Sonde\begin_request("nul\0 \xff " . str_repeat("é", 1 << 19));
        Sonde\set_span("not hex", null);
        Sonde\set_span(str_repeat("a", 33), null);
        Sonde\set_span("ABC", "1");
        Sonde\set_label("", "no key");
        for ($i = 0; $i < 20; $i++) { Sonde\set_label("k$i", str_repeat("v", 1000)); }
        Sonde\with_labels(["object" => new stdClass(), "array" => []], fn () => 1);
        eval("function f" . str_repeat("n", 1 << 20) . "() { throw new class (\"\") extends Error {}; }");
        try { ("f" . str_repeat("n", 1 << 20))(); } catch (Error) {}');
    $log = $profile->result()->ok()->stderr;
    same(3, substr_count($log, 'sonde: '), "lines in $log");
    [, $request] = spool_of($profile)->requests();
    same(str_pad('abc', 32, '0', STR_PAD_LEFT), $request['trace_id']);
    same([16, 255], [count(preg_grep('/^k/', array_keys($request['labels']))), strlen($request['labels']['k0'])]);
    matches('/^nul.{1,8} .{1,4} é{100,127}.?$/u', $request['name']);
    matches('/;fn{1000,1023}\.\.\.$/', array_key_first($profile->stacks('exceptions')));
});

test('the functions match their stub, and do nothing but call back when recording is off', function () {
    $signatures = 'foreach (get_defined_functions()[$argv[1]] as $name) {
        $f = new ReflectionFunction($name);
        if (stripos($name, "sonde") === 0) {
            echo "$name(", implode(", ", $f->getParameters()), "): {$f->getReturnType()}\n";
        }
    }';
    $stub = run([...php_command(null), '-r', "require \$argv[2]; $signatures", 'user', root('ext/sonde.stub.php')]);
    same(13, substr_count($stub->ok()->stdout, "\n"));
    $builtIn = run([...php_command(), '-r', $signatures, 'internal'])->ok();
    // Reflection spells a default of null in two ways.
    same($stub->stdout, strtr($builtIn->stdout, ['Sonde' => 'sonde', '= null' => '= NULL']));

    $code = 'Sonde\begin_request("a"); Sonde\set_endpoint("b"); Sonde\set_label("c", "d"); Sonde\set_span("x", "y");
        Sonde\set_status(200); Sonde\end_request();
        echo json_encode([Sonde\with_labels([[]], fn () => 7), Sonde\flush(), Sonde\stats()["recording"]]);';
    $result = run([...php_command(), '-r', $code]);
    same([[7, false, false], ''], [$result->json(), $result->stderr]);
});
