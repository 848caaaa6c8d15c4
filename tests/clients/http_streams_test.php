<?php

declare(strict_types=1);

require_once __DIR__ . '/support/services.php';

const SOAP = 'function client($url, $class = "SoapClient") { return new $class(null, ["location" => $url,
    "uri" => "urn:rates", "login" => "s3cret", "password" => "s3cret"]); } ';

test('http:// and https:// streams are the calls of the access log, whichever built-in opens them', function () {
    $web = web_service();
    $script = $web->script('
        $context = fn ($options) => stream_context_create(["http" => $options, "ssl" => ["cafile" => CERTIFICATE]]);
        foreach ([FIRST, SECOND, SECURE] as $service) file_get_contents("$service/rates/978?key=s3cret",
            context: $context([]));
        file(str_replace("//", "//s3cret:s3cret@", FIRST) . "/lines");
        fclose(fopen(FIRST . "/orders", "r", context: $context(["method" => "PUT", "header" => "Content-Type: a/b",
            "content" => "s3cret"])));
        copy(FIRST . "/copied", "php://memory");
        get_headers(FIRST . "/missing/headers");
        file_get_contents(FIRST . "/missing/ignored", context: $context(["ignore_errors" => true]));
        foreach ([FIRST . "/broken", FIRST . "/dropped", CLOSED] as $url) @file_get_contents($url);');
    $profile = profile($script, extensions: ['openssl'])->ok();

    same(by_text($web->counts() + ["GET $web->closed/" => 1]), operation_counts($profile, 'http'));
    same(11, array_sum(operation_counts($profile, 'http')));
    $failed = array_map(
        fn ($path) => "GET $web->first/$path",
        ['broken', 'dropped', 'missing/headers', 'missing/ignored']
    );
    same(by_text(array_fill_keys([...$failed, "GET $web->closed/"], 1)), operation_errors($profile, 'http'));
    same([], array_keys(operations($profile, 'network')));
    keeps_secret($profile, 's3cret');
});

test("a redirect that PHP follows is part of its call", function () {
    $web = web_service();
    $profile = profile($web->script('echo json_encode(file_get_contents(FIRST . "/moved"));'));
    same('ok', $profile->json());
    same(
        [["GET $web->first/moved" => 1], []],
        [operation_counts($profile, 'http'), operation_errors($profile, 'http')]
    );
});

test("a stream's time is that of opening and reading it, and not of the pause between", function () {
    alone();
    $web = web_service();
    $profile = profile($web->script('
        $host = substr(FIRST, 7);
        timed("GET $host/slow", fn () => file_get_contents(FIRST . "/slow?s=0.4"));
        $stream = timed("GET $host/trickle", fn () => fopen(FIRST . "/trickle?s=0.7", "r"));
        usleep(200000);
        timed("GET $host/trickle", fn () => stream_get_contents($stream));
        echo json_encode($took);'));
    took_as_measured($profile->json(), operations($profile, 'http'));
});

test('http:// streams behave the same', function () {
    $web = web_service();
    unchanged($web->script('
        $before = memory_get_usage();
        var_dump(file_get_contents(FIRST), memory_get_usage() - $before, stream_get_wrappers());
        var_dump(file_get_contents(FIRST . "/missing"), fopen(CLOSED, "r"), fopen(FIRST, "w"), stream_is_local(FIRST));
        var_dump(array_diff_key(stream_get_meta_data(fopen(FIRST, "r")),
            ["wrapper_data" => 0, "unread_bytes" => 0, "eof" => 0]));
        var_dump(stream_wrapper_restore("http"), stream_wrapper_unregister("http"), stream_wrapper_restore("http"),
            file(FIRST));
        var_dump((include FIRST), opendir(FIRST), unlink(FIRST), file_exists(FIRST));
        $notified = fn ($callback) => file_get_contents(FIRST,
            context: stream_context_create([], ["notification" => $callback]));
        try { $notified(fn () => throw new Exception("mine")); } catch (Exception $thrown) { echo $thrown; }
        $notified(fn () => exit(3));'), 3);
});

test("SOAP's calls are those of the access log, with their operation's name, time and faults", function () {
    alone();
    $web = web_service();
    $profile = profile($web->script(SOAP . '
        class Logged extends SoapClient {
            function __doRequest(...$arguments): ?string { return parent::__doRequest(...$arguments); }
        }
        $client = client(FIRST . "/soap?s=0.2&key=s3cret");
        for ($i = 0; $i < 3; $i++) timed("POST " . substr(FIRST, 7) . "/soap getRate",
            fn () => $client->getRate("s3cret"));
        client(SECOND . "/soap?s=0", "Logged")->__soapCall("getRate", ["s3cret"]);
        client(SECOND . "/soap?s=0")->__soapCall(strrev("En4Tw0ZpL7bVm2Qx9J3k"), []);
        foreach ([FIRST . "/fault", CLOSED] as $url) try { client($url)->order(); } catch (SoapFault) {}
        echo json_encode($took);'), extensions: ['soap']);

    took_as_measured($profile->json(), operations($profile, 'http'));
    $failed = by_text(["POST $web->first/fault order" => 1, "POST $web->closed/ order" => 1]);
    same(by_text($failed + ["POST $web->first/soap getRate" => 3, "POST $web->second/soap getRate" => 1,
        "POST $web->second/soap {hidden}" => 1]), operation_counts($profile, 'http'));
    same(
        by_text(["POST $web->first/fault" => 1, "POST $web->first/soap" => 3, "POST $web->second/soap" => 2]),
        $web->counts()
    );
    same($failed, operation_errors($profile, 'http'));
    same([], array_keys(operations($profile, 'network')));
    keeps_secret($profile, 's3cret', 'k3J9xQ2mVb7LpZ0wT4nE');
});

test('SOAP behaves the same', function () {
    $web = web_service();
    unchanged($web->script(SOAP . '
        $client = client(FIRST . "/soap?s=0");
        $before = memory_get_usage();
        var_dump($client->getRate(1), memory_get_usage() - $before);
        foreach ([fn () => client(FIRST . "/fault")->order(), fn () => client(CLOSED)->order(),
            fn () => $client->__doRequest([]),
            fn () => new SoapClient(FIRST . "/missing")] as $work) {
            try { $work(); } catch (Throwable $thrown) { echo $thrown; }
        }'), extensions: ['soap']);
});
