<?php

// Real applications against MariaDB's own log of what it was sent.

declare(strict_types=1);

use Sonde\Tests\Database;
use Sonde\Tests\Site;
use Sonde\Tests\Spool;

require_once __DIR__ . '/../ext/support/operations.php';
require_once __DIR__ . '/support/applications.php';
require_once __DIR__ . '/support/services.php';

/** In every value that the tests hand to an application. */
const VISITORS_SECRET = 'zqsecret';
const AWKWARD = VISITORS_SECRET . "'s \"" . VISITORS_SECRET . '" \\\' /* ' . VISITORS_SECRET . ' \\';

/** What a statement and its shape have in common, found without the normaliser. */
function verb_and_table(string $statement): string
{
    $text = strtolower(preg_replace(['~\\\\[nt]~', '~/\*.*?\*/~'], ' ', $statement));
    preg_match('/\w+/', $text, $verb);
    preg_match('/\b(?:from|into|update)\s+`?(\w+)/', $text, $table);
    return strtr($verb[0], ['start' => 'begin']) . ' ' . ($table[1] ?? '');
}

/** Compares the recorded statements with a log from Database::log(), and returns their counts by shape. */
function agree(Database $database, array $log, Spool $spool): array
{
    $logged = $recorded = [];
    foreach ($log as $entry) {
        $key = match ($entry[0]) {
            'Query', 'Execute' => verb_and_table($entry[1]),
            'Connect' => 'connect ',
            'Init DB' => 'use ',
            'Prepare', 'Close stmt', 'Reset stmt', 'Quit' => null,
        };
        $key && $logged[$key] = ($logged[$key] ?? 0) + 1;
    }
    $operations = operations($spool, 'sql');
    foreach ($operations as $text => $operation) {
        $recorded[verb_and_table($text)] = ($recorded[verb_and_table($text)] ?? 0) + $operation['count'];
        same($database->address(), $operation['target'], "the target of $text");
    }
    ksort($logged);
    ksort($recorded);
    same($logged, $recorded, 'the statements by verb and table');

    contains(VISITORS_SECRET, json_encode($log, JSON_INVALID_UTF8_SUBSTITUTE), "the server's log");
    lacks(VISITORS_SECRET, $spool->contents(), 'the recording');
    return array_map(fn ($operation) => $operation['count'], $operations);
}

function times_logged(array $log, string $pattern): int
{
    return count(preg_grep($pattern, array_column($log, 1)));
}

/** Sends a form as a browser would, and returns the answer's headers. */
function post(Site $site, string $path, array $fields): array
{
    file_get_contents($site->url($path), context: stream_context_create(['http' => [
        'method' => 'POST',
        'header' => ['Host: 127.0.0.1', 'Content-Type: application/x-www-form-urlencoded'],
        'content' => http_build_query($fields),
        'follow_location' => false,
    ]]));
    matches('/ 302 /', $http_response_header[0], "the status of $path");
    return $http_response_header;
}

test("WordPress's pages, comments and administration are counted as the server counts them", function () {
    $database = mariadb();
    $site = wordpress($database);
    $log = $database->log(function () use ($site) {
        foreach (['', 'p=10', 'p=11', 'tag=news', 'm=202403', 'feed=rss2', 'rest_route=/wp/v2/posts'] as $query) {
            $site->get("/?$query");
        }
        $site->get('/?s=' . urlencode(AWKWARD));
        post($site, '/wp-comments-post.php', [
            'comment_post_ID' => 10, 'author' => VISITORS_SECRET, 'email' => VISITORS_SECRET . '@example.org',
            'comment' => AWKWARD,
        ]);
        $headers = post($site, '/wp-login.php', ['log' => 'admin', 'pwd' => Database::PASSWORD]);
        $cookies = preg_filter('/^Set-Cookie: ([^;]*).*/i', '$1', $headers);
        foreach (['index', 'edit', 'edit-comments', 'post-new', 'users'] as $page) {
            contains('wpadminbar', $site->get("/wp-admin/$page.php", ['Cookie: ' . implode('; ', $cookies)]), $page);
        }
        $site->spool->await(15);
        $site->stop();
    });

    $counts = agree($database, $log, $site->spool);
    same(15, $counts['connect'], 'connections');
    same(
        times_logged($log, '/^SELECT option_value FROM wp_options WHERE option_name = /'),
        $counts['SELECT option_value FROM wp_options WHERE option_name = ? LIMIT ?'],
        'reads of an option'
    );
});

test("the plugins of WordPress are named for their loop of queries, their services and their session", function () {
    $service = web_service();
    $site = wordpress(mariadb(), [
        'related-posts.php' => '<?php
            function rp_views() { global $wpdb; for ($id = 0; $id < 300; $id++)
                $wpdb->get_var($wpdb->prepare("SELECT meta_value FROM $wpdb->postmeta WHERE post_id = %d", $id)); }
            function rp_likes() { for ($id = 100; $id < 140; $id++) get_post_meta($id, "likes", true); }
            add_action("wp_footer", "rp_views");
            add_action("wp_footer", "rp_likes");',
        'currency-rates.php' => '<?php
            function cr_fetch() { foreach (' . var_export([$service->first, $service->second], true) . ' as $host)
                wp_remote_get("http://$host/v2/rates/" . rand(1000, 9999) . "?key=' . VISITORS_SECRET . '"); }
            add_action("init", "cr_fetch");',
        'mini-cart.php' => '<?php
            function mc_init() { session_save_path(WP_CONTENT_DIR . "/uploads"); session_start(); }
            add_action("init", "mc_init");',
    ]);
    array_map($site->get(...), ['/?p=10', '/?p=11', '/?tag=news']);
    $site->spool->await(3);
    $site->stop();

    $asked = [];
    foreach (operations($site->spool) as $text => $operation) {
        foreach ($operation['sites'] as $line) {
            preg_match('/^(rp|cr|mc)_/', $line['function']) && $asked[$line['function']][$text] = $line['count'];
        }
    }
    $rates = ["GET $service->first/v2/rates/{id}" => 3, "GET $service->second/v2/rates/{id}" => 3];
    $meta = 'SELECT post_id, meta_key, meta_value FROM wp_postmeta WHERE post_id IN (?) ORDER BY meta_id ASC';
    ksort($rates);
    same(['SELECT meta_value FROM wp_postmeta WHERE post_id = ?' => 900], $asked['rp_views']);
    same([$meta => 120], $asked['rp_likes']);
    ksort($asked['cr_fetch']);
    same($rates, $asked['cr_fetch']);
    same(['session lock' => 3], $asked['mc_init']);
});

test("MediaWiki's pages and edits are counted as the server counts them", function () {
    $database = mariadb();
    $site = mediawiki_on($database);
    $log = $database->log(function () use ($site) {
        foreach (['Sample', 'Sample', 'Sample&action=history', 'Special:RecentChanges', 'Special:AllPages'] as $title) {
            $site->get("/index.php?title=$title");
        }
        $site->get('/index.php?fulltext=1&search=' . urlencode(AWKWARD));
        post($site, '/index.php?title=New&action=submit', [
            'wpTextbox1' => AWKWARD . ' [[Sample]] [[' . VISITORS_SECRET . ']] [[Category:' . VISITORS_SECRET . ']]',
            'wpSummary' => AWKWARD,
            'wpEditToken' => '+\\',
            'wpUnicodeCheck' => 'ℳ𝒲♥𝓊𝓃𝒾𝒸ℴ𝒹ℯ',
            'wpUltimateParam' => 1,
        ]);
        $site->spool->await(7);
        $site->stop();
    });

    $counts = agree($database, $log, $site->spool);
    same(
        times_logged($log, '/^SELECT .* FROM `objectcache` +WHERE keyname = .* AND \(exptime >=/'),
        $counts['SELECT keyname,value,exptime FROM `objectcache` WHERE keyname = ? AND (exptime >= ?)'],
        'reads of the cache'
    );
});

/** Runs a file of workloads/ to its end. */
function agree_on(string $workload, array $arguments, array $extensions): array
{
    $database = mariadb();
    $log = $database->log(function () use ($database, $workload, $arguments, $extensions, &$profile) {
        $profile = profile(
            __DIR__ . "/workloads/$workload.php",
            [AWKWARD, ...$arguments],
            ini: ['include_path' => '/usr/share/php', 'error_reporting' => E_ALL & ~E_DEPRECATED],
            extensions: ['ctype', 'mbstring', 'mysqlnd', 'pdo', 'pdo_mysql', ...$extensions],
            env: $database->env(),
        )->ok();
    });
    return agree($database, $log, spool_of($profile));
}

foreach (['the server' => 0, 'PDO' => 1] as $preparer => $emulates) {
    test("Laravel's counts are the server's, when $preparer prepares", function () use ($emulates) {
        is_dir('/usr/share/php/Illuminate') || skip('Laravel is not installed');
        $counts = agree_on('laravel', [$emulates], []);
        same(30, $counts['select * from `authors` where `authors`.`id` = ? limit ?'], 'lazy loads');
        same(2, $counts['select * from `authors` where `authors`.`id` in (?)'], 'eager loads of any length');
    });
}

foreach (['pdo_mysql', 'mysqli'] as $driver) {
    test("Doctrine's counts are the server's, through $driver", function () use ($driver) {
        is_dir('/usr/share/php/Doctrine/DBAL') || skip('Doctrine is not installed');
        $counts = agree_on('doctrine', [$driver], ['mysqli']);
        same(30, $counts['SELECT title FROM books WHERE id = ?'], 'executions of one prepared statement');
        same(5, $counts['SELECT id FROM books WHERE id IN (?)'], 'lists of any length');
    });
}
