<?php

// /metrics and the example alerts, with promtool and with a Prometheus that scrapes a server while FPM runs.

declare(strict_types=1);

use Sonde\Tests\Recording;
use Sonde\Tests\Scrape;
use Sonde\Tests\LiveServer;

require_once __DIR__ . '/support/servers.php';
require_once __DIR__ . '/../serve/support/Scrape.php';

const ALERTS = 'packaging/prometheus/alerts.yml';

/** Starts a Prometheus that scrapes one port of loopback. The result asks its API. */
function prometheus(int $target, string $tokenFile): Closure
{
    $config = scratch('prometheus.yml', json_encode([
        'global' => ['scrape_interval' => '1s', 'evaluation_interval' => '1s'],
        'rule_files' => [root(ALERTS)],
        'scrape_configs' => [[
            'job_name' => 'sonde',
            'authorization' => ['credentials_file' => $tokenFile],
            'static_configs' => [['targets' => ["127.0.0.1:$target"]]],
        ]],
    ], JSON_UNESCAPED_SLASHES));
    $port = free_port();
    start([
        program('prometheus'), "--config.file=$config", "--web.listen-address=127.0.0.1:$port",
        '--storage.tsdb.path=' . scratch('tsdb'),
    ]);
    return fn (string $path) => json_decode(
        (string) @file_get_contents("http://127.0.0.1:$port/api/v1/$path"),
        true,
    )['data'] ?? null;
}

test('promtool accepts the alerts, and they fire when they should', function () {
    run([program('promtool'), 'check', 'rules', '--lint-fatal', root(ALERTS)])->ok();
    run([program('promtool'), 'test', 'rules', __DIR__ . '/alerts_test.yml'])->ok();
});

test('promtool accepts the text, with awkward names too, and it has every metric that an alert uses', function () {
    $odd = (new Recording())->meta('service', "\"\\\n")->request(1, "a\"} 1\n\\\xff\r")->alloc(['/a.php'], 1)
        ->counter('cost.threads', 1)->counter('cost.base', 99)->end();
    $server = new LiveServer([root('tests/fixtures/format-2.sonde'), $odd->save(scratch('odd.sonde'))]);
    $text = $server->get('/metrics');
    $result = run([program('promtool'), 'check', 'metrics'], stdin: $text)->ok();
    same('', $result->stdout . $result->stderr);
    preg_match_all('/(?<!:)\bsonde_(\w+)/', file_get_contents(root(ALERTS)), $used);
    same([], array_diff($used[1], array_column((new Scrape($text))->series, 'name')), 'the unknown metrics');
});

test('Prometheus sees what FPM serves, through a reload of FPM and a restart of the server', function () {
    page('index.php', '
        $database = new SQLite3(":memory:");
        for ($i = 0; $i < 3; $i++) { $database->query("SELECT $i"); }
        if (isset($_GET["fail"])) { http_response_code(503); }
        while (isset($_GET["grow"])) { $kept[] = str_repeat("x", 1 << 20); }');
    $site = fpm(['service' => 'shop'], ['memory_limit' => '16M', 'extension' => ['sqlite3']]);
    $spool = "$site->directory/spool";
    $serve = fn (int $port) => new LiveServer(
        ['--listen', "127.0.0.1:$port", '--token-file', scratch('token'), '--no-archive', $spool],
    );
    $server = $serve(free_port());
    $cart = '{service="shop", endpoint="GET /cart", type="web"}';
    $requests = fn (int $count, string $query = '') =>
        array_map(fn () => $site->receive($site->send("/cart$query"))[0], range(1, $count));
    $requests(20);
    eventually(fn () => (new Scrape($server->get('/metrics')))->sum('requests_total') === 20, 'all are counted');

    $api = prometheus($server->port, scratch('token'));
    $value = fn (string $query) => $api('query?query=' . rawurlencode($query))['result'][0]['value'][1] ?? null;
    $await = fn (string $expected, string $query) =>
        eventually(fn () => $value($query) === $expected, "$query is $expected", 30);
    $await('20', "sum(sonde_requests_total$cart)");
    $workers = $site->workers();
    $site->master->signal(12);
    eventually(fn () => $site->workers() && !array_intersect($workers, $site->workers()), 'FPM has new workers');
    same([200, 503, 503, 500], [...$requests(1), ...$requests(2, '?fail'), ...$requests(1, '?grow')]);
    $await('24', "sum(sonde_request_duration_seconds_count$cart)");
    same('3', $value("sum(sonde_request_errors_total$cart)"));
    same('1', $value('sum(sonde_request_peak_memory_bytes_bucket{le="+Inf"}) '
        . '- sum(sonde_request_peak_memory_bytes_bucket{le="4194304"})'));
    $totals = sonde('report', '--json', $spool)->ok()->json()['endpoints'][0];
    check($totals['operations']['sql'] >= 72, 'the queries were recorded');
    same("{$totals['operations']['sql']}", $value('sum(sonde_operations_total{kind="sql"})'));
    $await('1', 'count(ALERTS{alertname="SondeMemoryLimit", alertstate="firing", endpoint="GET /cart"})');

    // With fewer requests in the spool, the same series would have seemed to be reset, and those to be new.
    $server->process->stop()->ok();
    array_map(unlink(...), glob("$spool/*/*-$workers[0]-*.sonde"));
    $serve($server->port);
    $await('4', "sum(sonde_requests_total$cart)");
    $range = "sonde_requests_total{$cart}[5m]";
    $await('2', "count(count_over_time($range) > 1)");
    same('0', $value("sum(resets($range))"));
    same('4', $value("sum(max_over_time($range) - min_over_time($range))"), 'the rise that rate() sees');

    $rules = array_merge(...array_column($api('rules')['groups'], 'rules'));
    same(['ok'], array_values(array_unique(array_column($rules, 'health'))), 'the health of the rules');
});
