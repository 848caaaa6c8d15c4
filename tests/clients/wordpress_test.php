<?php

// The must-use plugin that names WordPress's endpoints.

declare(strict_types=1);

use Sonde\Tests\Database;
use Sonde\Tests\Site;

require_once __DIR__ . '/support/applications.php';

/** In everything that a visitor makes up. */
const INVENTED = 'zqinvented';
/** What differs between any two of WordPress's answers. */
const CHANCE_AND_CLOCK = ['/(?<=server_time":|<dateCreated>)[^<}]*/', '/secret=\S+/', '/-\d{3,}/'];

/** WordPress with readable addresses and a small shop. */
function wordpress_shop(bool $named, ?array $settings = []): Site
{
    static $databases = [];
    $database = $databases[scratch()] ??= mariadb();
    $directory = make_wordpress($database, ['shop.php' => file_get_contents(__DIR__ . '/plugins/shop.php')]);
    $stock = 'require "www/wp-load.php"; shop_stock();';
    run([php_binary(), '-n', '-c', 'php.ini', '-r', $stock], cwd: $directory)->ok();
    @unlink("$directory/www/wp-content/mu-plugins/sonde.php");
    return wordpress($database, $named ? endpoint_plugin() : [], $settings);
}

/** [status, body, cookies] */
function visit(Site $site, string $request, string $body = '', array $headers = []): array
{
    [$method, $path] = explode(' ', $request, 2);
    $type = str_starts_with($body, '{') ? 'application/json' : 'application/x-www-form-urlencoded';
    $answer = file_get_contents($site->url($path), context: stream_context_create(['http' => [
        'method' => $method,
        'header' => ['Host: 127.0.0.1', "Content-Type: $type", ...$headers],
        'content' => $body,
        'follow_location' => false,
        'ignore_errors' => true,
    ]]));
    $cookies = preg_filter('/^Set-Cookie: ([^;]*).*/i', '$1', $http_response_header);
    return [(int) substr($http_response_header[0], 9, 3), $answer, implode('; ', $cookies)];
}

/** Each is [endpoint, status, request, body, headers]. */
function visitors_requests(): array
{
    $ajax = '/wp-admin/admin-ajax.php';
    $made = INVENTED;
    return [
        ['front page', 200, 'GET /'],
        ['front page', 200, "GET /page/2/?utm_source=$made"],
        ['single', 200, 'GET /sample/'],
        ['single', 200, 'HEAD /post-11/'],
        ['single', 301, 'GET /?p=12'],
        ['single product', 200, 'GET /product/tea/'],
        ['page', 200, 'GET /sample-page/'],
        ['POST page', 200, 'POST /sample-page/', "message=$made"],
        ['archive product', 200, 'GET /product/'],
        ['taxonomy origin', 200, 'GET /origin/india/'],
        ['category', 200, 'GET /category/uncategorized/'],
        ['tag', 200, 'GET /tag/news/'],
        ['author', 200, 'GET /author/admin/'],
        ['date', 200, 'GET /2024/03/'],
        ['search', 200, "GET /?s=$made&post_type=$made"],
        ['404', 404, "GET /$made/"],
        ['404', 404, "GET /origin/$made/"],
        ['embed', 200, 'GET /sample/embed/'],
        ['feed', 200, 'GET /tag/news/feed/'],
        ['feed', 304, 'GET /feed/', '', ['If-Modified-Since: Fri, 01 Jan 2100 00:00:00 GMT']],
        ['robots', 200, 'GET /robots.txt'],
        ['favicon', 302, 'GET /favicon.ico'],
        ['sitemap', 200, 'GET /wp-sitemap.xml'],
        ['[before routing]', 403, "GET /$made/?banned"],
        ['checkout', 200, 'GET /sample-page/?checkout'],
        ['REST GET /', 200, 'GET /wp-json/'],
        ['REST GET /wp/v2/posts', 200, "GET /wp-json/wp/v2/posts?_embed&author_name=$made"],
        ['REST GET /wp/v2/posts/{id}', 200, 'GET /?rest_route=/WP/v2/posts/10'],
        ['REST DELETE /wp/v2/posts/{id}', 401, 'POST /wp-json/wp/v2/posts/10?_method=DELETE'],
        ['REST GET /wp/v2/templates/{id}', 401, "GET /wp-json/wp/v2/templates/$made"],
        ['REST POST /batch/v1', 207, 'POST /wp-json/batch/v1', '{"requests": [{"path": "/wp/v2/posts"}]}'],
        ['REST GET /shop/v1/carts/{token}', 200, "GET /wp-json/shop/v1/carts/$made"],
        ['REST [no route]', 404, "GET /wp-json/$made"],
        ['REST [no route]', 404, "GET /wp-json/wp/v2/posts?_method=$made"],
        ['ajax shop_count', 200, "GET $ajax?action=shop_count"],
        ['ajax shop_count', 200, "POST $ajax", 'action=shop_count'],
        ['ajax heartbeat', 200, "POST $ajax", 'action=heartbeat'],
        ['ajax [no action]', 400, "POST $ajax", "action=$made"],
        ['ajax [no action]', 400, "POST $ajax", "action[]=$made"],
        ['ajax [no action]', 400, "POST $ajax", 'action=HeartBeat'],
        ['admin-post shop_order', 200, 'POST /wp-admin/admin-post.php', 'action=shop_order'],
        ['admin-post [no action]', 400, "GET /wp-admin/admin-post.php?action=$made"],
        ['admin admin.php', 302, "GET /wp-admin/admin.php?page=$made"],
        ['login', 200, "GET /wp-login.php?action=$made"],
        ['POST login', 200, 'POST /wp-login.php', "log=$made&pwd=$made"],
        ['comment', 200, 'POST /wp-comments-post.php', "comment_post_ID=10&comment=$made"],
        ['xmlrpc', 200, 'POST /xmlrpc.php', "<methodCall><methodName>$made</methodName></methodCall>"],
        ['wp-links-opml.php', 200, 'GET /wp-links-opml.php'],
        ['cron', 200, "GET /wp-cron.php?doing_wp_cron=$made"],
    ];
}

function administrators_requests(string $cookies): array
{
    $made = INVENTED;
    return array_map(fn (array $request) => $request + [3 => '', 4 => ["Cookie: $cookies"]], [
        ['admin index.php', 200, 'GET /wp-admin/index.php'],
        ['admin edit.php', 200, "GET /wp-admin/edit.php?s=$made"],
        ['admin edit.php product', 200, 'GET /wp-admin/edit.php?post_type=product'],
        ['admin edit.php', 500, "GET /wp-admin/edit.php?post_type=$made"],
        ['admin post-new.php', 200, 'GET /wp-admin/post-new.php'],
        ['admin toplevel_page_shop', 200, 'GET /wp-admin/admin.php?page=shop'],
        ['admin admin.php', 403, "GET /wp-admin/admin.php?page=$made"],
        ['ajax rest-nonce', 200, 'GET /wp-admin/admin-ajax.php?action=rest-nonce'],
    ]);
}

/** The requests of a day in small: many posts, guesses of crawlers, searches and calls of the API. */
function varied_requests(): array
{
    $requests = array_map(fn (array $request) => array_slice($request, 2), visitors_requests());
    $get = function (string ...$paths) use (&$requests) {
        array_push($requests, ...array_map(fn (string $path) => ["GET $path"], $paths));
    };
    $words = ['tea', 'cups', 'pots', 'milk', 'sugar', 'lemon', 'mint', 'spoons', 'trays', 'kettles', 'honey', 'cake'];
    foreach (range(11, 29) as $id) {
        $get("/post-$id/", "/post-$id/", "/post-$id/feed/", "/2024/03/$id/", "/wp-json/wp/v2/posts/$id");
    }
    foreach ($words as $index => $word) {
        $tag = 'tag' . $index % 3;
        $get("/?s=$word", "/search/$word/", "/$word/", "/old/$word.html", "/tag/$tag/", "/$word.zip", '/');
        $get("/wp-json/shop/v1/carts/$word");
        $requests[] = ['POST /wp-admin/admin-ajax.php', 'action=shop_count'];
    }
    return $requests;
}

test('each kind of request has its name, and nothing that a visitor makes up gets into one', function () {
    $site = wordpress_shop(named: true);
    $cookies = visit($site, 'POST /wp-login.php', 'log=admin&pwd=' . Database::PASSWORD)[2];
    $requests = [...visitors_requests(), ...administrators_requests($cookies)];
    foreach ($requests as $request) {
        same($request[1], visit($site, ...array_slice($request, 2))[0], "the status of $request[2]");
    }
    $names = array_column(array_slice($site->spool->await(1 + count($requests)), 1), 'name');
    $site->stop();

    $describe = fn (array $request, string $name) => "$request[2] is $name";
    $expected = array_map($describe, $requests, array_column($requests, 0));
    same([], array_diff(array_map($describe, $requests, $names), $expected), 'the list of wrong names');
    lacks('mu-plugins/sonde.php', $site->log(), 'the log');
    $export = sonde('report', '--json', $site->spool->path)->ok()->stdout;
    lacks(INVENTED, $export, 'the report');
});

test('the site answers alike without the plugin, with it, and with it but without the extension', function () {
    $answers = [];
    foreach ([[false, null], [true, null], [true, []]] as [$named, $settings]) {
        $site = wordpress_shop($named, $settings);
        foreach (visitors_requests() as $index => $request) {
            [$status, $body] = visit($site, ...array_slice($request, 2));
            $body = preg_replace(CHANCE_AND_CLOCK, '', $body);
            $answers[$index] ??= [$status, $body];
            same($answers[$index], [$status, $body], "the answer to $request[2]");
        }
        $site->stop();
        lacks('mu-plugins/sonde.php', $site->log(), 'the log');
    }
});

test('hundreds of varied requests make a few dozen endpoints', function () {
    $counts = [];
    foreach ([false, true] as $named) {
        $site = wordpress_shop($named);
        $requests = varied_requests();
        array_map(fn (array $request) => visit($site, ...$request), $requests);
        $counts[] = count(array_unique(array_column($site->spool->await(count($requests)), 'name')));
        $site->stop();
    }
    same(count(array_unique(array_column(visitors_requests(), 0))), $counts[1], 'the endpoints with the plugin');
    check($counts[0] > 3 * $counts[1], "there are over three times as many without it: $counts[0]");
});
