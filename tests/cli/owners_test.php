<?php

// Who is charged with what.

declare(strict_types=1);

use Sonde\Tests\Recording;

require_once __DIR__ . '/support/server.php';

const BOOT = ['/www/index.php', '/www/wp-blog-header.php', 'do_action /www/wp-includes/plugin.php:9'];
const GET = ['http', 'GET rates.example:443/v2', 'rates.example:443'];
const META = ['sql', 'SELECT meta_value FROM wp_postmeta', 'db:3306'];

function core(string ...$functions): array
{
    return array_map(fn (string $function) => "$function /www/wp-includes/core.php:1", $functions);
}

function plugin(string $name, string $function): string
{
    return "$function /www/wp-content/plugins/$name/$name.php:4";
}

function wordpress_recording(): Recording
{
    $remote = core('download_url', 'wp_remote_get', 'Requests::request', 'Requests_Transport_cURL::request');
    $rates = [...BOOT, plugin('rates', 'fetch'), ...$remote, 'curl_exec'];
    $related = [...BOOT, plugin('related', 'views'), ...core('get_post_meta', 'wpdb::query'), 'mysqli_query'];
    $title = [...BOOT, plugin('related', 'views'), ...core('apply_filters'), plugin('seo', 'title'), 'usleep'];
    return (new Recording())->sleep($rates, 500_000, operation: GET)->calls($rates, GET, 1, 500_000)
        ->sleep($related, 200_000, operation: META)->cpu($related, 30_000, operation: META)
        ->cpu([...BOOT, plugin('related', 'views'), ...core('esc_html')], 70_000)
        ->sleep($title, 60_000)
        ->cpu([...BOOT, ...core('wpautop'), 'preg_replace'], 80_000)
        ->sleep([...BOOT, ...core('get_option', 'wpdb::query'), 'mysqli_query'], 20_000, operation: META)
        ->cpu(['[compile]'], 40_000);
}

function split_of(array $item): array
{
    return array_map(fn (?int $time) => $time === null ? null : intdiv($time, 1_000_000), array_values($item['split']));
}

test('a plugin is charged with what it makes the core do, split into CPU, SQL and HTTP', function () {
    $report = report_of(wordpress_recording(), '--by', 'owner');
    same(
        [
            'plugin rates' => [0, 0, 500, 0], 'plugin related' => [70, 230, 0, 0], 'WordPress' => [80, 20, 0, 0],
            'plugin seo' => [0, 0, 0, 60], 'PHP' => [40, 0, 0, 0],
        ],
        array_map(split_of(...), array_column($report['owners'], null, 'name')),
    );
    $selves = array_filter(array_column($report['groups'], 'self', 'name'));
    same(array_column($report['owners'], 'time', 'name'), $selves);
    same(360_000_000, array_column($report['groups'], 'total', 'name')['plugin related']);
    matches('/^Owners: wall time\n.*\n +500 ms +50.0% +500 ms +plugin rates\n/m', text_of(wordpress_recording()));
    $table = text_of(wordpress_recording(), '--by', 'owner');
    matches('/^By owner: wall time\n(.*\n){2} +300 ms +30.0% +70.0 ms +230 ms +plugin related\n/m', $table);
    lacks('[compile]', text_of(wordpress_recording(), '--by', 'owner', '-t', 'cpu'));
    lacks('Owners', text_of((new Recording())->cpu(['/app/a.php'], 1000)->cpu(['[compile]'], 1000)));
});

test("a package has its own work, and whoever calls a client the wait for it", function () {
    $dbal = 'Doctrine\DBAL\Connection::query ' . SHOP . '/vendor/doctrine/dbal/src/Connection.php:9';
    $report = report_of(shop(1, fn (Visit $visit) => $visit->spend([], 2)->spend([own('ask', 1), $dbal], 5)
        ->call([own('ask', 1), $dbal, 'PDO::query'], META, 1, 20)));
    same(
        ['application' => [10, 21, 0, 0], 'doctrine/dbal' => [5, 0, 0, 0], 'acme/http' => [2, 0, 0, 0]],
        array_map(split_of(...), array_column($report['owners'], null, 'name')),
    );
});

test("a client's wait passes the front and the helpers of its package", function () {
    $in = fn (string $package, string ...$names) =>
        array_map(fn (string $name) => "$name " . SHOP . "/vendor/$package/src/a.php:1", $names);
    $stack = [
        own('ask', 1), ...$in('laravel/framework', 'Facade::__callStatic', 'Illuminate\Http\Client\Factory::get'),
        ...$in('acme/retry', 'a', 'b', 'c', 'd', 'e'), ...$in('guzzlehttp/guzzle', 'GuzzleHttp\Client::send'),
        'curl_exec',
    ];
    $report = report_of(shop(1, fn (Visit $visit) => $visit->call($stack, GET, 1, 20)));
    same(['application' => [10, 1, 20, 0]], array_map(split_of(...), array_column($report['owners'], null, 'name')));
});

test('a URL that a file function fetches is HTTP', function () {
    $recording = (new Recording())->sleep([...BOOT, plugin('a', 'f'), 'file_get_contents'], 9000, operation: GET);
    $report = report_of($recording);
    same(['HTTP' => 9_000_000], array_column($report['categories'], 'value', 'name'));
    same('file_get_contents', end($report['tree'])['last']);
});

test("an endpoint's parts add up, also where calls overlap, and what was not measured is not zero", function () {
    $parallel = shop(2, function (Visit $visit) {
        $visit->call([own('ask', 1), 'PDO::query'], META, 1, 4, 'cpu')
            ->spend([own('all', 1), 'curl_multi_select'], 5, 'sleep');
        $visit->recording->calls([own('all', 1)], GET, 10, 50_000, length: 5000, request: $visit->id);
    });
    same([0, 10, 30, 0], split_of(report_of($parallel)['endpoints'][0]));
    $sqlite = shop(2, fn (Visit $visit) => $visit->call([own('ask', 1), 'PDO::query'], META, 1, 4, 'cpu'));
    same([20, 10, 0, 0], split_of(report_of($sqlite)['endpoints'][0]));

    same([10, 1, 0, 0], split_of(report_of(shop(1)->request(1, '/', 0, 11_000, finished: false))['endpoints'][0]));

    $blind = (new Recording())->meta('probes', 'time')->sleep([plugin('a', 'f')], 9000, request: 1)
        ->request(1, '/', duration: 9000);
    $report = report_of($blind);
    same([[0, null, null, 9], [0, null, null, 9]], [split_of($report['endpoints'][0]), split_of($report['owners'][0])]);
    contains('SQL and HTTP were not measured', text_of($blind));
});

test("categories are charged to the plugin, and not to the core's layers", function () {
    $callers = array_column(report_of(wordpress_recording())['categories'], 'callers', 'name');
    same(['fetch'], array_column($callers['HTTP'], 'function'));
    same(['views', 'get_option'], array_column($callers['database'], 'function'));
});

test("the call tree keeps the plugin's function where one call is nearly all", function () {
    $recording = (new Recording())->sleep([...BOOT, plugin('rates', 'fetch'), 'file_get_contents'], 900_000)
        ->cpu(BOOT, 10_000);
    matches('~index.php » do_action\n.* └ fetch › file_get_contents\n~', text_of($recording));
});
