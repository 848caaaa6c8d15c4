<?php

declare(strict_types=1);

require_once __DIR__ . '/support.php';

stream_resolve_include_path('Illuminate/autoload.php') || skip('Laravel is not installed');

test('a Laravel request is named by its route, not by an inner request or a synchronous job', function () {
    $endpoints = [
        '/products/tea' => 'products.show',
        '/unnamed/tea' => 'GET /unnamed/{slug}',
        '/cached/tea' => 'GET /cached/{slug}',
        '/admin/tea' => 'GET /admin/{slug}',
    ];
    foreach ($endpoints as $path => $endpoint) {
        same('tea', runApp('laravel', $path));
        same(['inner', 'outside', 'page'], workUnder("endpoint=$endpoint"), $endpoint);
    }
    same('404', runApp('laravel', '/wp-login.php'));
    same(['outside'], workUnder('endpoint=[no route]'));
});

test('each queued job is a request, and its labels end with it even when it fails', function () {
    same('0 left', runApp('laravel', 'work'));
    same(['inner', 'mail'], workUnder('endpoint=SendMail'));
    same(['broken'], workUnder('endpoint=Broken'));
    same(['broken'], workUnder('customer=7'));
    same(['broken', 'inner', 'mail'], workUnder('queue=mail'));
});

test('a job that times out is in the recording, although its worker kills itself', function () {
    $php = [php_binary(), '-d', 'auto_prepend_file=' . installIntegrations()];
    sonde('run', '-o', 'app.sonde', '--', ...[...$php, __DIR__ . '/apps/laravel.php', 'timeout'])->exits(137);
    same(['broken'], workUnder('endpoint=Stuck'));
});

test("artisan serve's requests are recorded, or the summary says how they can be", function () {
    $serve = function (string ...$options): string {
        $port = free_port();
        $artisan = [php_binary(), '-d', 'variables_order=EGPCS', 'artisan', 'serve', "--port=$port", ...$options];
        $process = start([built('sonde'), 'run', '-o', 'app.sonde', '--', ...$artisan], cwd: scratch());
        $get = fn (string $path) => @file_get_contents("http://127.0.0.1:$port$path");
        $server = (int) eventually(fn () => $get('/one'), 'the server answers');
        same(["$server", "$server"], [$get('/two'), $get('/three')]);

        $sleeps = fn () => matches('/^voluntary\D+(\d+)/m', file_get_contents("/proc/$process->pid/status"))[1];
        $until = $sleeps() + 4;
        eventually(fn () => $sleeps() >= $until, 'sonde has looked at its descendants');
        posix_kill($server, SIGINT);
        return $process->wait()->stderr;
    };
    $endpoints = fn () => array_column(sonde('report', '--json', 'app.sonde')->json()['endpoints'], 'name');
    scratch('artisan', '<?php require "' . __DIR__ . '/apps/artisan.php";');
    scratch('server.php', '<?php echo getmypid();');
    scratch('public/index.php', '');
    scratch('.env', '');

    matches('/^sonde: 1 PHP process was not profiled: .*--no-reload/m', $serve('--tries=0'));
    check(!str_contains($serve('--tries=0', '--no-reload'), 'not profiled'), 'every PHP is profiled');
    same([], array_diff(['GET /one', 'GET /two', 'GET /three'], $endpoints()), 'the list of missing requests');
});

test('what a queue worker leaks is named by its keeper, as large as what that frees', function () {
    foreach ([false, true] as $opcache) {
        [$freed, $rows] = leaksOf('laravel', $opcache, 'leak');
        $listeners = $rows[current(preg_grep("/->listeners\['report.sent'\]\[\]/", array_keys($rows)))];
        within($freed['listeners'], $listeners['bytes'], 0.1 * $freed['listeners'], 'the listeners');
        same([1500, 'Subscribe'], [$listeners['count'], $listeners['endpoint']]);
        within($freed['log'], keptBy($rows, '/->queryLog\[\]$/'), 0.1 * $freed['log'], 'the query log');
    }
});

test("each of Octane's requests and tasks is a request, also after one that failed", function () {
    runApp('laravel', 'octane');
    $expected = ['GET /admin/{slug}' => 500, '[no route]' => 404, 'octane task' => null, 'products.show' => 200];
    same($expected, array_map(fn ($status) => $status ?: null, statusesByEndpoint()));
    same(['inner', 'page'], workUnder('endpoint=products.show'));
    same(['inner', 'mail', 'page'], workUnder());
});
