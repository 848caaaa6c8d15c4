<?php

declare(strict_types=1);

require_once __DIR__ . '/support/services.php';

const DEBIAN = 'set_include_path("/usr/share/php"); error_reporting(E_ALL & ~E_DEPRECATED); ';
// Each defines send(), which starts a request, and status(), which waits for its whole answer.
const GUZZLE = DEBIAN . 'require "GuzzleHttp/autoload.php";
    $stack = GuzzleHttp\HandlerStack::create(new GuzzleHttp\Handler\HANDLER());
    $client = new GuzzleHttp\Client(["http_errors" => false, "verify" => CERTIFICATE, "handler" => $stack]);
    function send($method, $url, $options = []) { return $GLOBALS["client"]->requestAsync($method, $url, $options); }
    function status($sent) { try { return $sent->wait()->getStatusCode(); } catch (Exception) { return 0; } }';
const SYMFONY = DEBIAN . 'require "Symfony/Component/HttpClient/autoload.php";
    $client = new Symfony\Component\HttpClient\CLIENT(["cafile" => CERTIFICATE]);
    function send($method, $url, $options = []) { return $GLOBALS["client"]->request($method, $url, $options); }
    function status($sent) {
        try { $sent->getContent(false); return $sent->getStatusCode(); } catch (Exception) { return 0; }
    }';

$libraries = [
    'Guzzle on curl_multi' => str_replace('HANDLER', 'CurlMultiHandler', GUZZLE),
    'Guzzle on curl_exec' => str_replace('HANDLER', 'CurlHandler', GUZZLE),
    'Guzzle on streams' => str_replace('HANDLER', 'StreamHandler', GUZZLE),
    'Symfony on curl_multi' => str_replace('CLIENT', 'CurlHttpClient', SYMFONY),
    'Symfony on streams' => str_replace('CLIENT', 'NativeHttpClient', SYMFONY),
];

foreach ($libraries as $name => $library) {
    test("$name: the calls are those of the access log", function () use ($library) {
        $web = web_service();
        $profile = profile($web->script($library . '
            foreach (range(100, 109) as $id) foreach ([FIRST, SECOND, SECURE] as $service)
                $sent[] = send("GET", "$service/rates/$id?key=s3cret");
            foreach (["POST", "PUT", "PATCH", "DELETE"] as $method) $sent[] = send($method, FIRST . "/orders",
                ["body" => "s3cret"]);
            array_push($sent, send("HEAD", FIRST), send("GET", FIRST . "/broken"), send("GET", CLOSED));
            $statuses = array_map("status", $sent);
            $statuses[] = status(send("GET", FIRST . "/afterwards"));
            echo json_encode(array_count_values($statuses));'), extensions: ['curl'], env: NO_PROXY);

        same([200 => 36, 500 => 1, 0 => 1], $profile->json());
        same(by_text($web->counts() + ["GET $web->closed/" => 1]), operation_counts($profile, 'http'));
        same(by_text(["GET $web->first/broken" => 1, "GET $web->closed/" => 1]), operation_errors($profile, 'http'));
        same([], array_keys(operations($profile, 'network')));
        keeps_secret($profile, 's3cret');
    });

    test("$name: a call takes what the workload measures, and is asked for at its line", function () use ($library) {
        alone();
        $web = web_service();
        $profile = profile($web->script($library . '
            status(send("GET", FIRST));
            foreach (["/slow", "/trickle"] as $path) {
                [$line, $work] = [__LINE__, fn () => status(send("GET", FIRST . "$path?s=0.6"))];
                timed("GET " . substr(FIRST, 7) . $path, $work);
            }
            echo json_encode([$line, $took]);'), extensions: ['curl'], env: NO_PROXY);

        $operations = operations($profile, 'http');
        [$line, $took] = $profile->json();
        took_as_measured($took, $operations);
        same([$line], array_column($operations["GET $web->first/slow"]['sites'], 'line'));
    });
}

foreach (['Guzzle on curl_multi', 'Symfony on curl_multi'] as $name) {
    test("$name: overlapping calls each have their own time", function () use ($libraries, $name) {
        alone();
        $web = web_service();
        $profile = profile($web->script($libraries[$name] . '
            status(send("GET", FIRST));
            $start = hrtime(true);
            $all = [FIRST => send("GET", FIRST . "/slow?s=0.6"), SECOND => send("GET", SECOND . "/slow?s=1")];
            foreach ($all as $service => $sent) {
                $ended = fn () => $GLOBALS["took"]["GET " . substr($service, 7) . "/slow"] ??= hrtime(true) - $start;
                // Guzzle returns from a wait only when all have ended.
                method_exists($sent, "then") && $sent->then($ended);
                $waits[] = fn () => [status($sent), $ended()];
            }
            array_map("call_user_func", $waits);
            echo json_encode($took);'), extensions: ['curl'], env: NO_PROXY);

        same(2, count($profile->json()));
        took_as_measured($profile->json(), operations($profile, 'http'));
    });
}
