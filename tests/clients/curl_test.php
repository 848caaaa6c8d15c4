<?php

declare(strict_types=1);

use Sonde\Tests\Profile;
use Sonde\Tests\WebService;

require_once __DIR__ . '/support/services.php';

const CURL = '
    function handle($url, $options = []) {
        $handle = curl_init($url);
        curl_setopt_array($handle, [CURLOPT_RETURNTRANSFER => true, CURLOPT_CAINFO => CERTIFICATE]);
        curl_setopt_array($handle, $options);
        return $handle;
    }
    function fetch($url, $options = []) { return curl_exec(handle($url, $options)); }
    function multi(...$handles) {
        $multi = curl_multi_init();
        foreach ($handles as $handle) curl_multi_add_handle($multi, $handle);
        return $multi;
    }
    function drive($multi) {
        while (curl_multi_exec($multi, $left) === 0 && $left) curl_multi_select($multi);
        return $multi;
    }';

function with_curl(WebService $web, string $code, mixed ...$options): Profile
{
    return profile($web->script(CURL . $code), ...$options, extensions: ['curl'], env: NO_PROXY);
}

test("cURL's calls are those of the access log, by method, host and folded path", function () {
    $web = web_service();
    $profile = with_curl($web, '
        for ($id = 100; $id < 130; $id++) foreach ([FIRST, SECOND] as $service) fetch("$service/v2/rates/$id?at=$id");
        fetch(SECURE . "/orders", [CURLOPT_POSTFIELDS => ["a" => 1]]);
        fetch(substr(FIRST, 7));
        fetch(CLOSED . "/port", [CURLOPT_PORT => parse_url(SECOND, PHP_URL_PORT)]);
        fetch("file://" . __FILE__);
        echo json_encode(Sonde\counts());');

    same(63, $profile->json()['http']);
    same($web->counts(), operation_counts($profile, 'http'));
    $second = operations($profile)["GET $web->second/v2/rates/{id}"];
    same([30, $web->second, 0], [$second['count'], $second['target'], $second['errors']]);
    same([], operations($profile, 'network'));
});

test('the method is the one that was sent, whatever options came before', function () {
    $web = web_service();
    $profile = with_curl($web, '
        mt_srand(14);
        $options = [[CURLOPT_POST, true], [CURLOPT_POST, false], [CURLOPT_HTTPGET, true], [CURLOPT_HTTPGET, false],
            [CURLOPT_NOBODY, "1"], [CURLOPT_NOBODY, 0], [CURLOPT_POSTFIELDS, "a=1"], [CURLOPT_POSTFIELDS, []],
            [CURLOPT_POSTFIELDS, ["a" => 1]], [CURLOPT_CUSTOMREQUEST, "PATCH"], [CURLOPT_CUSTOMREQUEST, null],
            [CURLOPT_UPLOAD, true], [CURLOPT_UPLOAD, false]];
        for ($trial = 0; $trial < 300; $trial++) {
            $chosen = array_map(fn () => mt_rand(0, count($options) - 1), range(0, mt_rand(0, 2)));
            $path = implode(array_map(fn ($index) => "/" . chr(97 + $index), $chosen));
            $handle = handle(FIRST . $path, [CURLOPT_READFUNCTION => fn () => "", CURLOPT_FORBID_REUSE => true]);
            foreach ($chosen as $index) curl_setopt($handle, ...$options[$index]);
            curl_exec($handle);
        }')->ok();

    [$sent, $recorded] = [$web->counts(), operation_counts($profile, 'http')];
    same([], array_diff_assoc($sent, $recorded), 'requests that were recorded otherwise');
    same(300, array_sum($recorded));
});

test('copies and clones keep their options, and resets and new handles have none', function () {
    $web = web_service();
    $profile = with_curl($web, '
        $first = handle(FIRST . "/first", [CURLOPT_CUSTOMREQUEST => "DELETE"]);
        [$copy, $clone] = [curl_copy_handle($first), clone $first];
        curl_setopt($copy, CURLOPT_URL, FIRST . "/copy");
        curl_exec($first);
        curl_reset($first);
        curl_setopt_array($first, [CURLOPT_URL => FIRST . "/reset", CURLOPT_RETURNTRANSFER => true]);
        array_map("curl_exec", [$first, $copy, $clone, clone $clone]);
        unset($first, $copy, $clone);
        fetch(FIRST . "/new");')->ok();

    same(["DELETE $web->first/copy" => 1, "DELETE $web->first/first" => 3, "GET $web->first/new" => 1,
        "GET $web->first/reset" => 1], operation_counts($profile, 'http'));
    same($web->counts(), operation_counts($profile, 'http'));
});

test('no answer, a time-out and a status from 400 are failures', function () {
    $web = web_service();
    $handles = '$handles = [handle(FIRST . "/missing"), handle(FIRST . "/broken"), handle(FIRST . "/dropped"),
        handle(CLOSED),
        handle(FIRST . "/slow?s=5", [CURLOPT_TIMEOUT_MS => 200]), handle(FIRST . "/moved"), handle(FIRST)];';
    $failed = ["GET $web->closed/", ...array_map(
        fn ($path) => "GET $web->first/$path",
        ['broken', 'dropped', 'missing', 'slow']
    )];

    foreach (
        ['array_map("curl_exec", $handles);', 'drive(multi(...$handles));',
        '$multi = drive(multi(...$handles)); while (curl_multi_info_read($multi));'] as $way
    ) {
        $profile = with_curl($web, $handles . $way)->ok();
        same(by_text(array_fill_keys($failed, 1)), operation_errors($profile, 'http'), $way);
        same(7, array_sum(operation_counts($profile, 'http')), $way);
    }
});

test('a call takes what the workload measures, and overlapping ones each take their own time', function () {
    alone();
    $web = web_service();
    $profile = with_curl($web, '
        foreach ([FIRST => 0.2, SECOND => 0.5] as $service => $delay) {
            $handle = handle("$service/slow?s=$delay");
            timed("GET " . substr($service, 7) . "/slow", fn () => curl_exec($handle));
        }
        $multi = multi(handle(FIRST . "/slow/short?s=0.4"), handle(FIRST . "/trickle/long?s=0.9"));
        usleep(200000);
        for ($start = hrtime(true); curl_multi_exec($multi, $left) === 0; curl_multi_select($multi)) {
            while ($message = curl_multi_info_read($multi)) {
                $took["GET " . strtok(substr(curl_getinfo($message["handle"])["url"], 7), "?")] = hrtime(true) - $start;
            }
            if (!$left) break;
        }
        $unread = handle(FIRST . "/slow/unread?s=0.4");
        $multi = multi($unread);
        timed("GET " . substr(FIRST, 7) . "/slow/unread", fn () => drive($multi));
        usleep(200000);
        echo json_encode($took);');

    same(5, count($profile->json()));
    took_as_measured($profile->json(), operations($profile, 'http'));
    $waits = array_filter(
        $profile->stacks('wall', '--details'),
        fn ($stack) => str_contains($stack, 'curl_multi_select;'),
        ARRAY_FILTER_USE_KEY
    );
    contains('/trickle/long', implode(array_keys($waits)), 'the waits');
});

test('a transfer is counted once, however it ends', function () {
    $web = web_service();
    $profile = with_curl($web, '
        $again = handle(FIRST . "/again");
        for ($multi = multi(), $i = 0; $i < 3; $i++) {
            curl_multi_add_handle($multi, $again);
            curl_multi_add_handle($multi, $again);
            $clone = clone $again;
            drive($multi);
            Sonde\counts();
            unset($clone);
            curl_multi_remove_handle(multi(), $again);
            curl_multi_remove_handle($multi, $again);
        }
        @curl_multi_close(drive(multi(handle(FIRST . "/closed"))));
        drive(multi($kept = handle(FIRST . "/freed")));
        curl_setopt($kept, CURLOPT_URL, FIRST . "/missing");
        curl_exec($kept);
        multi(handle(FIRST . "/never"));
        $cycle = new stdClass();
        $cycle->multi = drive(multi(handle(FIRST . "/collected", [CURLOPT_PRIVATE => $cycle])));
        unset($cycle);
        gc_collect_cycles();
        $left = drive(multi(...array_map(fn ($id) => handle(FIRST . "/left/$id"), range(100, 199))));')->ok();

    same($web->counts(), operation_counts($profile, 'http'));
    same(107, array_sum($web->counts()));
    same(["GET $web->first/missing" => 1], operation_errors($profile, 'http'));
});

test('no user, password, query, header or body is recorded', function () {
    $web = web_service();
    $profile = with_curl($web, '
        $url = str_replace("//", "//s3cret-user:s3cret-password@", FIRST)
            . "/users/s3cret%40mail.test/k3J9xQ2mVb7LpZ0wT4nE?key=s3cret#s3cret";
        $options = [CURLOPT_POSTFIELDS => "s3cret", CURLOPT_HTTPHEADER => ["X-Key: s3cret"]];
        fetch($url, $options);
        drive(multi(handle($url, $options)));
        fetch(FIRST, [CURLOPT_CUSTOMREQUEST => "GET /?s3cret"]);
        fetch(null, [CURLOPT_URL => new class { function __toString() { return FIRST . "/?s3cret"; } }]);')->ok();

    same(
        ['GET {hidden}' => 1, "POST $web->first/users/{id}/{hash}" => 2, "{hidden} $web->first/" => 1],
        operation_counts($profile, 'http')
    );
    keeps_secret($profile, 's3cret', 'k3J9xQ2mVb7LpZ0wT4nE');
});

test('each job of a worker has its own calls, and a forked child does not count its parent\'s', function () {
    $web = web_service();
    $profile = profile($web->script(CURL . '
        [$handle, $multi] = [handle(FIRST . "/job"), multi()];
        foreach (["one" => 1, "three" => 3] as $job => $calls) {
            Sonde\begin_request($job);
            while ($calls--) curl_exec($handle);
            curl_multi_add_handle($multi, handle(FIRST . "/left"));
            drive($multi);
            Sonde\end_request();
        }
        Sonde\begin_request("fork");
        $multi = drive(multi(handle(FIRST . "/parent")));
        if (pcntl_fork() === 0) {
            curl_setopt($handle, CURLOPT_FRESH_CONNECT, true);
            exit(curl_exec($handle) ? 0 : 1);
        }
        pcntl_wait($status);'), extensions: ['curl', 'pcntl'], env: NO_PROXY)->ok();

    same($web->counts(), operation_counts($profile, 'http'));
    same(
        ["GET $web->first/job" => 3, "GET $web->first/left" => 1],
        operation_counts($profile, 'http', '--label', 'endpoint=three')
    );
});

foreach (JIT_MODES as $jit) {
    test("cURL behaves the same, with callbacks that throw, suspend and exit (JIT $jit)", function () use ($jit) {
        $web = web_service();
        $script = $web->script(CURL . '
            function attempt($work) { try { var_dump($work()); } catch (Throwable $thrown) { echo $thrown, "\n"; } }
            $before = memory_get_usage();
            $multi = drive(multi($handle = handle(FIRST), clone $handle));
            var_dump(curl_exec(curl_copy_handle($handle)), $handle, $handle == clone $handle,
                memory_get_usage() - $before);
            // Either transfer may finish first.
            while ($message = curl_multi_info_read($multi)) $messages[spl_object_id($message["handle"])] = $message;
            ksort($messages);
            var_dump(fetch(CLOSED), $messages, curl_multi_getcontent($handle), curl_errno($handle));
            foreach (["curl_exec", "curl_reset", "curl_copy_handle", "curl_setopt", "curl_setopt_array", "curl_init",
                "curl_multi_add_handle", "curl_multi_remove_handle", "curl_multi_select",
                    "curl_multi_info_read"] as $function) {
                attempt(fn () => $function());
                attempt(fn () => $function(new stdClass(), $multi));
            }
            attempt(fn () => curl_setopt_array($handle, [CURLOPT_URL => "a\0b", "name" => 1]));
            attempt(fn () => curl_multi_exec($handle, $left));
            attempt(fn () => clone $multi);
            foreach (["curl_exec", fn ($handle) => drive(multi($handle))] as $run) {
                attempt(fn () => $run(handle(FIRST . "/throws",
                    [CURLOPT_WRITEFUNCTION => fn () => throw new Exception("mine")])));
                attempt(fn () => $run(handle(FIRST . "/outer",
                    [CURLOPT_WRITEFUNCTION => fn () => strlen(fetch(FIRST . "/inner"))])));
                foreach ([true, false] as $resumes) { // or the fiber is destroyed inside the call
                    $fiber = new Fiber(fn () =>
                        $run(handle(FIRST . "/fiber", [CURLOPT_WRITEFUNCTION => fn () => Fiber::suspend()])));
                    $fiber->start();
                    var_dump(fetch(FIRST . "/meanwhile"), $resumes && $fiber->resume(2));
                    unset($fiber);
                }
            }
            fetch(FIRST . "/exits", [CURLOPT_WRITEFUNCTION => fn () => exit(3)]);');
        $profiles = unchanged($script, 3, jit: $jit, extensions: ['curl'], env: NO_PROXY);

        $calls = ['exits' => 1, 'fiber' => 4, 'inner' => 2, 'meanwhile' => 4, 'outer' => 2, 'throws' => 2];
        foreach ($calls as $path => $count) {
            same($count, operation_counts($profiles['signal'], 'http')["GET $web->first/$path"], $path);
        }
    });
}

test('a fatal error in a callback leaves the call counted', function () {
    $web = web_service();
    foreach (['curl_exec($handle);', 'drive(multi($handle));'] as $way) {
        $script = $web->script(CURL . 'echo "begun"; ini_set("memory_limit", "8M");
            $handle = handle(FIRST, [CURLOPT_WRITEFUNCTION => fn () => str_repeat("x", 1 << 24)]);' . $way);
        $profiles = unchanged($script, 255, extensions: ['curl'], env: NO_PROXY);
        same(["GET $web->first/" => 1], operation_counts($profiles['signal'], 'http'));
    }
});

test('calls are counted where curl_getinfo() is disabled', function () {
    $web = web_service();
    $profile = with_curl(
        $web,
        'fetch(FIRST); drive(multi(handle(FIRST)));',
        ini: ['disable_functions' => 'curl_getinfo']
    )->ok();
    same(["GET $web->first/" => 2], operation_counts($profile, 'http'));
    same([], operation_errors($profile, 'http'));
});

test("where overlapping requests share a client, a transfer is the request's that added it", function () {
    $profile = with_curl(web_service(), '
        $multi = curl_multi_init();
        $first = new Fiber(function () use ($multi) {
            Sonde\begin_http_request("GET", "/first");
            curl_multi_add_handle($multi, handle(FIRST . "/first"));
            Fiber::suspend();
        });
        $first->start();
        (new Fiber(function () use ($multi) {
            Sonde\begin_http_request("GET", "/second");
            curl_multi_add_handle($multi, handle(FIRST . "/second"));
            for (drive($multi); curl_multi_info_read($multi););
        }))->start();
        $first->resume();')->ok();

    foreach (['/first', '/second'] as $path) {
        $operations = $profile->report('wall', '--label', "endpoint=GET $path")['operations'];
        same([[$path, 1]], array_map(fn ($call) => [strrchr($call['text'], '/'), $call['count']], $operations));
    }
});
