<?php

// Writes recordings with known answers, and the code that one of them names, into the directory given.

declare(strict_types=1);

namespace Sonde\Tests;

require __DIR__ . '/../support/Recording.php';

const MIB = 1 << 20;
const INDEX = '/app/index.php';
const TOTAL = 'App\Cart::total /app/Cart.php:12';
const RENDER = 'Twig\Template::render /app/vendor/twig/Template.php:40';
const META = 'SELECT meta_value FROM wp_postmeta WHERE post_id = ?';
const FIND = 'App\Search::find /app/Search.php:7';

/**
 * Ten seconds. First five requests to /cart of 1 s: md5 in Cart::total 0.5 s, Cart::total itself 0.1 s, and 0.4 s in
 * a template that also calls md5 for 0.1 s. Then one to /search of 5 s: 1 s in a recursive function and 4 s of waiting.
 */
function shop(): Recording
{
    $shop = (new Recording())->meta('service', 'shop');
    for ($id = 1; $id <= 5; $id++) {
        $labels = ['tenant' => $id === 1 ? 'acme' : 'globex'];
        $parts = [
            [[TOTAL, 'md5'], 50],
            [['App\Cart::total /app/Cart.php:14'], 10],
            [[RENDER], 30],
            [[RENDER, 'md5'], 10],
        ];
        foreach ($parts as [$frames, $samples]) {
            for ($i = 0; $i < $samples; $i++) {
                $shop->cpu([INDEX, ...$frames], 10_000, request: $id, labels: $labels);
            }
        }
        $end = $id * 1_000_000;
        $shop->alloc([INDEX, RENDER], 2 * MIB, 100, time: $end - 1, request: $id)
            ->heap([[[INDEX, TOTAL, 'json_decode'], $id * MIB]], $end - 1, request: $id, limit: 16 * MIB)
            ->request($id, '/cart', $end - 1_000_000, 1_000_000, cpu: 1_000_000, labels: $labels);
    }
    for ($i = 0; $i < 100; $i++) {
        $shop->cpu([INDEX, FIND, FIND], 10_000, request: 6);
    }
    for ($i = 0; $i < 400; $i++) {
        $shop->sleep([INDEX, FIND, 'PDO::query'], 10_000, request: 6);
    }
    return $shop->exception([INDEX, FIND], 'PDOException', 3, time: 9_000_000, request: 6)
        ->event(Recording::COMPILE, 5_000_000, 250_000, 6, '/app/Search.php')
        ->event(Recording::GC, 5_500_000, 500_000, 6, 'engine')
        ->event(Recording::FATAL, 9_999_000, 0, 6, 'memory limit', 4 * MIB, stack: [INDEX, FIND])
        ->heap([[[INDEX, FIND], 15 * MIB]], 9_999_000, Recording::HEAP_LIMIT, request: 6, limit: 16 * MIB)
        ->request(6, '/search', 5_000_000, 5_000_000, cpu: 1_000_000, memory: 15 * MIB, status: 500)
        ->counter('dropped.samples', 7)
        ->end();
}

function hostile(): Recording
{
    $markup = '</script><img src=x onerror="window.injected=1"><!--<script>';
    $recording = (new Recording())->meta('service', "</title>$markup")->meta('host', $markup);
    foreach ([$markup, "esc\e[31m", "nul\0;byte", "bad\xff\xfe", "quote\"'\\", '__proto__'] as $id => $name) {
        $stack = [INDEX, ['name' => $name, 'file' => "/app/$name.php", 'line' => 3]];
        $recording->cpu($stack, 1_000_000, request: $id + 1, labels: [$name => "$name&=#,"])
            ->event(Recording::COMPILE, $id * 1_000_000, 1000, $id + 1, $name)
            ->calls($stack, ['sql', $name, $name], 1, 900_000 - $id, request: $id + 1)
            ->request($id + 1, $name, $id * 1_000_000, 1_000_000);
    }
    return $recording->end();
}

/** Every line of settings.txt that says "sampled in NAME" has a sample in the function that says "NAME starts". */
function settings(string $directory): Recording
{
    $text = (string) file_get_contents(__DIR__ . '/settings.txt');
    mkdir("$directory/checkout");
    file_put_contents("$directory/checkout/settings.php", $text);
    file_put_contents("$directory/checkout/windows.php", "\u{FEFF}" . str_replace("\n", "\r\n", $text));
    posix_mkfifo("$directory/checkout/pipe.php", 0600);

    $recording = new Recording();
    $starts = [];
    foreach (explode("\n", $text) as $index => $line) {
        if (preg_match('/(\S+) starts/', $line, $found)) {
            $starts[$found[1]] = $index + 1;
        }
        if (!preg_match('/sampled in (\S+)/', $line, $found)) {
            continue;
        }
        foreach (['settings', 'windows'] as $name) {
            $file = "/srv/www/$name.php";
            $frame = ['name' => $found[1], 'file' => $file, 'line' => $index + 1, 'first_line' => $starts[$found[1]]];
            $recording->cpu([['name' => $file, 'line' => $index + 1], $frame], $name === 'settings' ? 20_000 : 10_000);
        }
    }
    return $recording->cpu([['name' => '/srv/www/settings.php', 'line' => 3]], 10_000)
        ->cpu([['name' => 'moved', 'file' => '/srv/www/settings.php', 'line' => 3, 'first_line' => 3]], 10_000)
        ->cpu(['piped /srv/www/pipe.php:1'], 10_000)
        ->end();
}

function release(int $number, array $samples): Recording
{
    $recording = new Recording();
    foreach ($samples as $name => $count) {
        for ($i = 0; $i < $count; $i++) {
            $recording->cpu(["/releases/$number/index.php", "$name /releases/$number/lib.php:5"], 10_000);
        }
    }
    return $recording->end();
}

/** More users than a page keeps. User 0 has a tenth of the time. */
function crowd(): Recording
{
    $recording = new Recording();
    for ($i = 0; $i < 10_000; $i++) {
        $recording->cpu([INDEX], 10_000, labels: ['user' => 'u' . ($i % 10 === 0 ? 0 : $i)]);
    }
    return $recording->end();
}

/** 300 workers that each leak 1 MiB in each of 16 requests. One request takes 900 ms, and /quick is always quick. */
function fleet(string $directory): void
{
    for ($worker = 0; $worker < 300; $worker++) {
        $recording = new Recording(pid: 1 + $worker);
        for ($id = 1; $id <= 16; $id++) {
            $duration = $worker === 123 && $id === 7 ? 900_000 : 10_000 + 10 * $worker + $id;
            $recording->request($id, '/leak', $id * 1_000_000, $duration)
                ->heap([[[INDEX, TOTAL], $id * MIB]], $id * 1_000_000 + $duration, request: $id);
        }
        $recording->request(17, '/quick', 16_000_000, $worker)->end()->save("$directory/fleet/$worker.sonde");
    }
}

/** 12 MB of names, and one heavy function. */
function wordy(): Recording
{
    $recording = (new Recording())->cpu([INDEX, 'md5'], 12_000_000);
    for ($i = 0; $i < 12_000; $i++) {
        $recording->cpu([INDEX, str_pad("f$i", 1000, 'x')], 1000 + $i % 2)->chunk();
    }
    return $recording->end();
}

/** parse() and block() call each other. */
function mutual(): Recording
{
    $main = 'main /app/main.php:3';
    $outer = [$main, 'parse /app/Parser.php:10', 'block /app/Parser.php:25'];
    return (new Recording())->cpu([$main, 'parse /app/Parser.php:8'], 100_000)
        ->cpu([...$outer, 'parse /app/Parser.php:10', 'block /app/Parser.php:25', 'parse /app/Parser.php:8'], 600_000)
        ->cpu([$main, 'parse /app/Parser.php:10', 'block /app/Parser.php:31', 'parse /app/Parser.php:8'], 300_000)
        ->end();
}

/** Names that are easy to confuse, each a stack of its own. */
function names(): Recording
{
    $recording = new Recording();
    $frames = [
        'Shop\Catalogue::find /app/src/Catalogue.php:3',
        'Shop\Catalogue::findAll /app/src/Catalogue.php:9',
        'Shop\Product::price /app/src/Product.php:3',
        'Shop\product_count /app/src/functions.php:3',
        'Admin\Product::price /app/admin/Product.php:3',
        'Twig\Template::render /app/vendor/twig/Template.php:3',
        'Twig\Lexer::lex /app/vendor/twig/Lexer.php:3',
        '{closure:routes.php:4} /app/routes.php:4',
        '/app/vendor/autoload.php',
        '/usr/share/php/Twig/autoload.php',
        '/usr/share/php/Psr/Log/autoload.php',
        '/usr/share/php/Acme/Log/autoload.php',
        '[compile]',
        'gc_collect_cycles',
        'md5',
    ];
    foreach ($frames as $i => $frame) {
        $recording->cpu([$frame], 10_000 * (20 - $i));
    }
    return $recording->exception(['md5'], 'ValueError')->end();
}

/** 450 requests, each to its own endpoint, which is no path to fold, and in its own function. The first is the slowest. */
function routes(): Recording
{
    $recording = new Recording();
    for ($id = 1, $start = 0; $id <= 450; $id++, $start += $duration) {
        $duration = 100_000 - 100 * $id;
        $recording->cpu([INDEX, "action$id /app/actions.php:$id"], $duration, request: $id)
            ->request($id, "route$id", $start, $duration, cpu: $duration);
    }
    return $recording->end();
}

/** One request with eight methods of a lexer, of which six are far thinner than a pixel. */
function lexer(): Recording
{
    $recording = (new Recording())->cpu([INDEX, TOTAL], 6_000_000, request: 1);
    $end = 6_000_000;
    foreach ([3_000_000, 1_000_000, 600, 500, 400, 300, 200, 100] as $i => $duration) {
        $method = 'Twig\Lexer::step' . ($i + 1) . ' /app/vendor/twig/Lexer.php:5';
        $recording->cpu([INDEX, RENDER, $method, ...($i === 7 ? ['md5'] : [])], $duration, request: 1);
        $end += $duration;
    }
    return $recording->request(1, '/', 0, $end)->end();
}

/** A worker whose jobs each sleep for one of these numbers of milliseconds. */
function jobs(array $sleeps): Recording
{
    $recording = new Recording();
    $start = 0;
    foreach ($sleeps as $i => $sleep) {
        $recording->cpu([INDEX, TOTAL], 1000, request: $i + 1);
        for ($left = $sleep; $left > 0; $left -= 10) {
            $recording->sleep([INDEX, FIND, 'usleep'], 1000 * min($left, 10), request: $i + 1);
        }
        $recording->request($i + 1, 'job', $start, 1000 * ($sleep + 1), cpu: 1000, kind: Recording::JOB);
        $start += 1000 * ($sleep + 1);
    }
    return $recording->request(count($sleeps) + 1, 'worker', 0, $start, kind: Recording::SCRIPT)->end();
}

/** 55 processes, one after another, that each hold 7 MiB and then die. The last has raised its limit. */
function deaths(string $directory): void
{
    for ($pid = 1; $pid <= 55; $pid++) {
        $limit = ($pid === 55 ? 12 : 8) * MIB;
        (new Recording($pid, Recording::START + $pid * 1_000_000_000))->cpu([INDEX], 900_000, request: 1)
            ->heap([[[INDEX, TOTAL], 7 * MIB]], 100_000, limit: 8 * MIB)
            ->event(Recording::FATAL, 899_000, 0, 1, 'memory limit', MIB, stack: [INDEX, FIND])
            ->heap([[[INDEX, "hoard$pid /app/a.php:9"], 7 * MIB]], 899_000, Recording::HEAP_LIMIT, null, 1, $limit)
            ->request(1, "export$pid", 0, 900_000)->end()->save("$directory/deaths/$pid.sonde");
    }
}

function deployments(string $directory): void
{
    foreach ([41, 42] as $number) {
        $root = "/srv/releases/$number";
        $recording = (new Recording($number))->cpu(["$root/index.php", "handle $root/lib.php:5"], 2_000_000);
        foreach (['admin' => 1_200_000, 'shop' => 800_000] as $part => $duration) {
            $closure = ['name' => '{closure}', 'file' => "$root/$part/routes.php", 'line' => 4, 'first_line' => 4];
            $recording->cpu(["$root/index.php", $closure + ['kind' => 2]], $duration);
        }
        $recording->end()->save("$directory/releases/$number.sonde");
    }
}

/**
 * Twenty requests of 400 ms each second. Even ones are to /post: 300 small queries, and three services at once, of
 * which one fails in request 2. Odd ones are to /cart: a session lock, one slow query and a cache at two hosts.
 * Once mended, /post makes 200 of its queries no more.
 */
function blog(bool $mended = false): Recording
{
    $blog = (new Recording())->meta('service', 'blog');
    $query = fn(string $asker): array => [INDEX, $asker, 'Db::query /app/vendor/db/Db.php:20', 'mysqli_query'];
    $fetch = fn(int $line): array => [INDEX, "cr_fetch /app/rates.php:$line", 'curl_multi_exec'];
    $cache = [INDEX, 'mc_items /app/mini-cart.php:17', 'Redis::get'];
    $sql = fn(string $text): array => ['sql', $text, 'db.example:3306'];
    $http = fn(string $host, string $path): array => ['http', "GET $host:443$path", "$host:443"];
    $orders = 'SELECT o.id, o.customer_id, o.created_at, o.total::numeric, o.currency, o.status, o.shipping_address, '
        . 'o.billing_address FROM orders o WHERE o.customer_id IN (?) ORDER BY o.created_at DESC LIMIT ?';
    for ($id = 1; $id <= 20; $id++) {
        $start = ($id - 1) * 1_000_000;
        // The stack, the operation, its start and length in ms, its calls, their time in ms, and the failed ones.
        $runs = $id % 2 ? [
            [[INDEX, 'mc_init /app/mini-cart.php:3', 'session_start'], ['lock', 'session lock'], 10, 21, 1, 21, 0],
            [$query('mc_orders /app/mini-cart.php:9'), $sql($orders), 40, 200, 1, 200, 0],
            [$cache, ['cache', 'GET', 'redis-a:6379'], 250, 10, 12, 6, 0],
            [$cache, ['cache', 'GET', 'redis-b:6379'], 270, 4, 4, 2, 0],
        ] : [
            // The recording has cut this run in two.
            [$query('rp_views /app/related-posts.php:4'), $sql(META), 10, 60, 100, 50, 0],
            [$query('rp_views /app/related-posts.php:4'), $sql(META), 70, 120, ...($mended ? [0, 0] : [200, 100]), 0],
            [$fetch(8), $http('rates.example', '/v2/rates/{id}'), 200, 60, 1, 60, 0],
            [$fetch(9), $http('stock.example', '/items'), 201, 120, 3, 330, 0],
            [$fetch(9), $http('stock.example', '/items'), 202, 30, 1, 30, $id === 2 ? 1 : 0],
            [$query('footer /app/footer.php:6'), $sql(META), 350, 2, 2, 1, 0],
        ];
        $reached = 0;
        $render = function (int $until) use ($blog, $id, $start, &$reached): void {
            if ($until > $reached) {
                $blog->cpu([INDEX, RENDER], 1000 * ($until - $reached), time: $start + 1000 * $until, request: $id);
                $reached = $until;
            }
        };
        foreach ([[$query('boot /app/boot.php:12'), $sql('SELECT * FROM options'), 1, 4, 1, 4, 0], ...$runs] as $run) {
            [$stack, $operation, $from, $length, $count, $time, $errors] = $run;
            $at = ['time' => $start + 1000 * ($from + $length), 'request' => $id];
            $blog->calls($stack, $operation, $count, 1000 * $time, $errors, 1000 * $length, ...$at);
            $render($from);
            // No sample falls in the footer's queries.
            if ($from + $length > $reached && $from !== 350) {
                $blog->sleep($stack, 1000 * ($from + $length - $reached), ...$at, operation: $operation);
                $reached = $from + $length;
            }
        }
        $render(400);
        $blog->io([INDEX, RENDER, 'fread'], 'read', 'file', MIB, time: $start + 390_000, request: $id)
            ->io([INDEX, RENDER, 'fwrite'], 'write', 'socket', 1024, time: $start + 390_000, request: $id)
            ->request($id, $id % 2 ? '/cart' : '/post', $start, 400_000 + ($id === 2 ? 1 : 0), cpu: 100_000);
    }
    return $blog->end();
}

/** Each of the statements is asked for once in each of the requests, which are one second apart. */
function statements(int $count, int $requests): Recording
{
    $recording = new Recording();
    for ($id = 1; $id <= $requests; $id++) {
        for ($i = 1; $i <= $count; $i++) {
            $stack = [INDEX, 'load' . $i % 500 . " /app/models.php:$i", 'PDO::query'];
            $operation = ['sql', "SELECT id, name, created_at, updated_at, owner_id FROM table_$i WHERE id = ?"];
            $time = ($id - 1) * 1_000_000 + 40 * $i;
            $recording->calls($stack, $operation, 1, $i === 77 ? 39 : 10, time: $time, request: $id);
        }
        $recording->cpu([INDEX], 1_000_000, request: $id)->request($id, '/', ($id - 1) * 1_000_000, 1_000_000)->chunk();
    }
    return $recording->end();
}

/**
 * A hundred requests to "single", of 200 ms, on a WordPress. The plugin rates asks a service for 10 ms and, in five
 * requests, sleeps for 2 s. The plugin seo throws, and works for 40 ms, of which 30 ms are in a function of WordPress.
 * That function also runs for 20 ms by itself. The theme sets off collections, and the core takes the rest.
 */
function site(): Recording
{
    $site = new Recording();
    $core = fn(string $name): string => "$name /wp/wp-includes/plugin.php:5";
    $root = '/wp/wp-blog-header.php';
    $rates = [$root, $core('do_action'), 'cr_fetch /wp/wp-content/plugins/rates/rates.php:8'];
    $seo = [$root, $core('do_action'), 'seo_scan /wp/wp-content/plugins/seo/seo.php:4'];
    $theme = [$root, 'menu /wp/wp-content/themes/plain/functions.php:6', '[gc]'];
    $call = ['http', 'GET rates.example/', 'rates.example:443'];
    for ($id = 1, $start = 0; $id <= 100; $id++, $start += $duration) {
        $duration = $id % 20 ? 200_000 : 2_200_000;
        $site->cpu([$root, $core('render')], 70_000, request: $id)
            ->cpu([$root, $core('render'), $core('wp_kses')], 20_000, request: $id)
            ->cpu([...$seo, $core('wp_kses')], 30_000, request: $id)
            ->cpu($seo, 10_000, request: $id)
            ->cpu($theme, 60_000, request: $id)
            ->cpu([...$rates, 'curl_exec'], 2000, request: $id, operation: $call)
            ->sleep([...$rates, 'curl_exec'], 8000, request: $id, operation: $call)
            ->calls([...$rates, 'curl_exec'], $call, 1, 10_000, request: $id)
            ->exception($seo, 'LogicException', 80, request: $id);
        for ($left = $duration - 200_000; $left > 0; $left -= 100_000) {
            $site->sleep([...$rates, 'usleep'], 100_000, request: $id);
        }
        $site->request($id, 'single', $start, $duration, cpu: 192_000);
    }
    return $site->end();
}

/** Forty requests that each spend a quarter of their time compiling, a quarter autoloading, and half without a CPU. */
function coldSite(): Recording
{
    $site = (new Recording())->meta('opcache', '0');
    $loader = 'Composer\Autoload\ClassLoader::loadClass /app/vendor/composer/ClassLoader.php:9';
    for ($id = 1, $start = 0; $id <= 40; $id++, $start += 200_000) {
        $site->cpu([INDEX, '[compile]'], 50_000, request: $id)->cpu([INDEX, FIND, $loader], 50_000, request: $id)
            ->queue([INDEX, TOTAL], 100_000, request: $id)
            ->event(Recording::COMPILE, $start, 50_000, $id, '/app/Cart.php')
            ->request($id, '/', $start, 200_000, cpu: 100_000);
    }
    return $site->end();
}

/** 5,000 kinds of job, which no rule can fold. Job n runs twice, for n µs and for 10 ms more. */
function manyEndpoints(): Recording
{
    $recording = new Recording();
    for ($id = 1, $start = 0; $id <= 10_000; $id++, $start += $duration) {
        $n = intdiv($id + 1, 2);
        $duration = $n + $id % 2 * 10_000;
        $recording->cpu([INDEX], $duration, request: $id)
            ->request($id, "job$n", $start, $duration, cpu: $duration, kind: Recording::JOB);
        $id % 400 || $recording->chunk();
    }
    return $recording->end();
}

function leakingJobs(): Recording
{
    $recording = new Recording();
    for ($id = 1, $start = 0; $id <= 60; $id++, $start += 100_000) {
        $recording->cpu([INDEX, TOTAL], 100_000, request: $id)
            ->heap([[[INDEX, TOTAL], $id * MIB]], $start + 100_000, request: $id, requestsFinished: $id)
            ->request($id, 'job', $start, 100_000, cpu: 100_000, kind: Recording::JOB);
    }
    return $recording->end();
}

/** The paths of a worker after $n jobs of each of two kinds, which keep 4,000 and 6,000 bytes each. */
function paths(int $n): array
{
    $listeners = '$events;@App\Events;->listeners;[\'App\Sent\']';
    return [
        'App\Prices::$seen' => [56, 1],
        'App\Prices::$seen;[]' => [32 * $n, $n],
        'App\Prices::$seen;[];@App\Order' => [3968 * $n, $n],
        '$events' => [0, 1],
        '$events;@App\Events' => [56, 1],
        '$events;@App\Events;->listeners' => [376, 1],
        $listeners => [56, 1],
        "$listeners;[]" => [16 * $n, $n],
        "$listeners;[];@Closure" => [984 * $n, $n],
        "$listeners;[];@Closure;closure \$order" => [0, $n],
        "$listeners;[];@Closure;closure \$order;@App\Order" => [5000 * $n, $n],
        '$grid' => [56, 1],
        '$grid;[]' => [1024, 10],
        '$grid;[];[]' => [102_400, 3000],
        '[code]' => [307_200, 0],
    ];
}

/**
 * Six seconds of 600 jobs, in which Resize fills Prices::$seen and Invoice adds listeners. Worker 1 is copied before
 * them and after, and worker 2 only in their midst. Worker 3 grows as they do, and is never copied. The live heap has
 * an array that doubles, and every snapshot of it is taken in a Ping.
 */
function keepers(string $directory): void
{
    $load = [INDEX, 'load /app/jobs.php:9', 'json_decode'];
    $origins = fn(string $path, string $job): array => array_fill(0, 5, [$path, $load, $job, 100_000]);
    foreach ([1, 2, 3] as $pid) {
        $worker = new Recording($pid);
        for ($id = 1; $id <= 600; $id++) {
            $job = ['Ping', 'Resize', 'Invoice'][$id % 3];
            $worker->cpu([INDEX], 5000, time: $id * 10_000 + 5000, request: $id)
                ->request($id, $job, $id * 10_000, 5000, kind: Recording::JOB);
            $id % 60 || $worker->heap([
                [$load, 4000 * $id, $id, 'Resize'],
                [$load, 6000 * $id, $id, 'Invoice'],
                [[INDEX, 'remember /app/jobs.php:17'], 16_384 << intdiv($id, 200), 1, 'Resize'],
                [[INDEX, TOTAL], 2048],
            ], $id * 10_000 + 4000, request: $id, requestsFinished: $id);
        }
        if ($pid === 1) {
            $worker->retention(paths(100), 0, outside: 51_200)->retention(
                paths(300),
                6_010_000,
                shared: ['App\Prices::$seen;[];@App\Order' => ['$recent;[]', 300, 300]],
                origins: $origins('App\Prices::$seen;[];@App\Order', 'Resize'),
                outside: 81_920,
            );
        } elseif ($pid === 2) {
            $worker->retention(paths(50), 3_004_000, request: 300);
        }
        $worker->end()->save("$directory/keepers/$pid.sonde");
    }
}

/** A web server's process dies three times. The second death is not copied. */
function keptDeaths(): Recording
{
    $server = new Recording();
    foreach ([1 => 'App\Export::$rows', 2 => null, 3 => 'App\Feed::$items'] as $id => $root) {
        $end = $id * 1_000_000;
        $server->event(Recording::FATAL, $end - 1000, 0, $id, 'memory limit', $id * 1024, stack: [INDEX, FIND])
            ->heap([[[INDEX, TOTAL], 7 * MIB]], $end - 1000, Recording::HEAP_LIMIT, null, $id, 8 * MIB)
            ->request($id, "/page$id", $end - 900_000, 900_000);
        $paths = [(string) $root => [0, 1], "$root;[]" => [(8 - $id) * MIB, 500], '[code]' => [MIB, 0]];
        $root && $server->retention($paths, $end - 1000, Recording::CAUSE_LIMIT, request: $id);
    }
    return $server->end();
}

/** Forty processes with 200 keepers each, whose names are long. */
function manyKeepers(string $directory): void
{
    $paths = [];
    for ($i = 1; $i <= 200; $i++) {
        $paths[str_pad("\$cache$i", 400, '_')] = [100_000 - $i, 1];
    }
    for ($pid = 1; $pid <= 40; $pid++) {
        (new Recording($pid))->retention($paths)->end()->save("$directory/many-keepers/$pid.sonde");
    }
}

/** Everything in a keeper's row is named by the markup. */
function hostileKeepers(): Recording
{
    $markup = '</script><img src=x onerror=window.injected=1>';
    $path = "\$$markup;['$markup']";
    $stack = [['name' => "load$markup", 'file' => "/app/$markup.php", 'line' => 3]];
    return (new Recording())->request(1, $markup, 0, 1000, kind: Recording::JOB)
        ->event(Recording::FATAL, 900, 0, 1, 'memory limit', MIB, stack: [INDEX])
        ->retention(
            ["\$$markup" => [0, 1], $path => [0, 100], "$path;@$markup" => [MIB, 100]],
            900,
            Recording::CAUSE_LIMIT,
            shared: [$path => ["\$other$markup", 100, 100]],
            origins: array_fill(0, 5, [$path, $stack, $markup, 1000]),
            request: 1,
        )->end();
}

/** Hooks, patterns and templates, each a stack of its own. */
function knownNames(): Recording
{
    $template = fn(string $method): array => [
        'class' => '__TwigTemplate_1', 'name' => $method, 'file' => '/app/cache/1.php', 'line' => 40,
        'template' => 'shop/product.html.twig', 'template_file' => '/app/views/shop/product.html.twig',
        'template_line' => 3,
    ];
    $hook = fn(string $name): array => ['name' => 'do_action', 'file' => '/wp/plugin.php', 'argument' => $name];
    $frames = [
        $hook('init'),
        $hook('acf/save_post'),
        ['class' => 'Events\Dispatcher', 'name' => 'dispatch', 'file' => '/app/D.php', 'argument' => 'App\Login'],
        ['name' => 'preg_match', 'argument' => '/a\/b::(\d+/'],
        $template('doDisplay'),
        $template('block_body'),
    ];
    $recording = new Recording();
    foreach ($frames as $i => $frame) {
        $recording->cpu([$frame], 10_000 * (20 - $i));
    }
    return $recording->end();
}

function articles(): Recording
{
    $recording = new Recording();
    for ($id = 1; $id <= 30; $id++) {
        $recording->cpu([INDEX], 10_000, request: $id)->request($id, "GET /blog/post$id", ($id - 1) * 10_000, 10_000);
    }
    return $recording->end();
}

/** Twelve packages. The last has the least time, and an endpoint to itself. */
function packages(): Recording
{
    $recording = new Recording();
    for ($id = 1, $start = 0; $id <= 12; $id++, $start += $duration) {
        $duration = 10_000 * (20 - $id);
        $recording->cpu(["run$id /app/vendor/acme/p$id/run.php:3"], $duration, request: $id)
            ->request($id, $id === 12 || $id === 2 ? '/rare' : '/', $start, $duration, cpu: $duration);
    }
    return $recording->end();
}

/** Everything that the Overview shows is named by the markup. */
function hostileSite(): Recording
{
    $markup = '<img src=x onerror=window.injected=1>';
    $stack = [INDEX, ['name' => $markup, 'file' => "/wp/wp-content/plugins/$markup/$markup.php", 'line' => 3]];
    $recording = new Recording();
    for ($id = 1; $id <= 2; $id++) {
        $recording->sleep($stack, 500_000, request: $id, operation: ['sql', $markup])
            ->calls($stack, ['sql', $markup], 1, 500_000, request: $id)
            ->request($id, $markup, ($id - 1) * 500_000, 500_000);
    }
    return $recording->end();
}

$directory = $argv[1];
deaths($directory);
deployments($directory);
jobs([100])->save("$directory/evicted/0/1.sonde");
file_put_contents("$directory/evicted/0/.evicted", pack('q*', 1, Recording::START - 10 ** 10, Recording::START, 1));
fleet($directory);
keepers($directory);
manyKeepers($directory);
$recordings = [
    'shop' => shop(),
    'blog' => blog(),
    'site' => site(),
    'cold-site' => coldSite(),
    'hostile-site' => hostileSite(),
    'many-endpoints' => manyEndpoints(),
    'leaking-jobs' => leakingJobs(),
    'kept-deaths' => keptDeaths(),
    'hostile-keepers' => hostileKeepers(),
    'known-names' => knownNames(),
    'articles' => articles(),
    'packages' => packages(),
    'mended-blog' => blog(mended: true),
    'few-statements' => statements(100, 1),
    'statements' => statements(5000, 32),
    'more-statements' => statements(20_000, 1),
    'unprobed' => (new Recording(2000, Recording::START + 30_000_000_000))->meta('probes', 'time')
        ->cpu([INDEX], 900_000, request: 1)->request(1, '/old', 0, 900_000)->end(),
    'hostile' => hostile(),
    'settings' => settings($directory),
    'crowd' => crowd(),
    'wordy' => wordy(),
    // Two samples were noted at one time, and then none for a while.
    'uneven' => (new Recording())->cpu([INDEX, 'md5'], 10_000, time: 10_000, request: 1)
        ->queue([INDEX, 'sha1'], 20_000, time: 10_001, request: 1, filler: true)
        ->cpu([INDEX, 'crc32'], 10_000, time: 40_000, request: 1)->request(1, '/', 0, 40_000)
        ->counter('cost.threads', 100_000)->counter('cost.base', 40_000_000)->end(),
    'empty' => (new Recording())->end(),
    'deep' => (new Recording())->cpu([...array_merge(...array_fill(0, 2047, [FIND, TOTAL])), 'md5'], 10_000)->end(),
    'recursive' => (new Recording())->cpu([INDEX, ...array_fill(0, 4000, FIND), 'md5'], 10_000, request: 1)
        ->request(1, '/', 0, 10_000)->end(),
    'jobs' => jobs(array_fill(0, 50, 100)),
    'slower-jobs' => jobs(array_fill(0, 50, 114)),
    'stalled-jobs' => jobs([...array_fill(0, 99, 100), 7400]),
    'sleepless' => jobs(array_fill(0, 50, 0)),
    'time-only' => (new Recording())->meta('probes', 'time')->cpu([INDEX], 10_000, request: 1)
        ->request(1, 'a.php', 0, 10_000, status: 0, kind: Recording::SCRIPT)->end(),
    // A thread ends before the next one starts, in a process that lives on.
    'relay' => (new Recording())->heap([[[INDEX, TOTAL], 3 * MIB]], 1_000_000, thread: 1)
        ->event(Recording::THREAD_STOP, 2_000_000, thread: 1)->heap([[[INDEX, FIND], 4 * MIB]], 3_000_000, thread: 2)
        ->cpu([INDEX], 10_000, time: 4_000_000, thread: 2)->end(),
    'timeless' => (new Recording())->meta('probes', 'timeline')->request(1, '/', 0, 10_000, finished: false)->end(),
    'running' => (new Recording())->cpu([INDEX], 10_000, request: 1)
        ->request(1, '/', 0, 10_000, finished: false)->end(),
    'markers' => (new Recording())->cpu([INDEX, '[truncated]', FIND], 10_000)->cpu(['[unsampled]'], 10_000)->end(),
    'mutual' => mutual(),
    'names' => names(),
    'routes' => routes(),
    'lexer' => lexer(),
    'before' => release(1, ['slower' => 1000, 'steady' => 2000, 'removed' => 1000]),
    'after' => release(2, ['slower' => 3000, 'steady' => 2010, 'added' => 500]),
];
foreach ($recordings as $name => $recording) {
    $recording->save("$directory/$name.sonde");
}
