<?php

// Sockets and sessions with real libraries and servers.

declare(strict_types=1);

require_once __DIR__ . '/support/services.php';
require_once __DIR__ . '/../servers/support/servers.php';

function predis_script(int $port, string $code): string
{
    is_file($loader = '/usr/share/php/Predis/Autoloader.php') || skip('Predis is not installed');
    return busy_script("require '$loader'; Predis\\Autoloader::register();
        \$redis = new Predis\\Client(['host' => '127.0.0.1', 'port' => $port]); $code");
}

/** Bytes written to sockets, and bytes read. */
function socket_bytes(Sonde\Tests\Profile $profile): array
{
    $total = fn (string $type) => array_sum($profile->stacks($type, '--label', 'io.kind=socket'));
    return [$total('io-write'), $total('io-read')];
}

/** What a new server has received and sent, without the question for it. */
function redis_bytes(int $port): array
{
    $stats = redis_says($port, 'INFO', 'stats');
    $total = fn (string $way) => (int) matches("/^total_net_{$way}_bytes:(\d+)/m", $stats)[1];
    return [$total('input') - strlen("*2\r\n$4\r\nINFO\r\n$5\r\nstats\r\n"), $total('output')];
}

test("Predis's exchanges and bytes are the server's own, and hold no key or value", function () {
    $port = redis();
    $profile = profile(predis_script($port, '
        for ($i = 0; $i < 300; $i++) $redis->get("s3cret$i");
        $redis->set("large", str_repeat("s3cret", 500000)); $redis->get("large");
        $redis->rpush("list", range(1, 5000)); $redis->lrange("list", 0, -1);
        $redis->pipeline(function ($pipe) { for ($i = 0; $i < 20; $i++) $pipe->incr("s3cret"); });
        $redis->transaction(fn ($transaction) => $transaction->set("a", "s3cret")->get("a"));'))->ok();
    same(redis_bytes($port), socket_bytes($profile), 'bytes');
    same(
        ["connect 127.0.0.1:$port" => 1, "exchange 127.0.0.1:$port" => array_sum(redis_counts($port))],
        operation_counts($profile, 'network'),
    );
    keeps_secret($profile, 's3cret');
});

test("Predis's exchanges last as long as the workload waits", function () {
    alone();
    $port = redis();
    $profile = profile(predis_script($port, '$redis->connect(); $redis->blpop("none", 0.001);
        $start = hrtime(true); for ($i = 0; $i < 4; $i++) $redis->blpop("none", 0.2); echo hrtime(true) - $start;'));
    $sites = operations($profile->ok())["exchange 127.0.0.1:$port"]['sites'];
    $waiting = array_filter($sites, fn ($site) => $site['line'] === 3);
    same(4, array_sum(array_column($waiting, 'count')));
    within($profile->json(), array_sum(array_column($waiting, 'time')), 0.05 * $profile->json());
});

test('Predis behaves as without Sonde', function () {
    $port = redis();
    unchanged(predis_script($port, '$redis->set("a", "text");
        for ($i = 0; $i < 200; $i++) echo $redis->get("a");
        try { $redis->incr("a"); } catch (Exception $error) { echo $error; }
        $redis->quit();
        try { $redis->get("a"); } catch (Exception $error) { echo $error::class; }
        burn(20);'), jit: 'tracing');
});

test("phpredis's socket gives bytes, and no second operation", function () {
    $port = redis();
    $profile = profile(php_script('$redis = new Redis(); $redis->connect("127.0.0.1", ' . $port . ');
        $redis->set("a", str_repeat("x", 100000)); for ($i = 0; $i < 100; $i++) $redis->get("a");
        $redis->pipeline()->get("a")->incr("b")->exec();'), extensions: ['igbinary', 'redis'])->ok();
    same(redis_bytes($port), socket_bytes($profile), 'bytes');
    same([], operation_counts($profile, 'network'));
    same(101, operations($profile)['GET']['count']);
});

// mysqlnd's own count of what it sends has each header twice, so the server is asked for that.
test("mysqlnd's socket gives the bytes that each side receives, and no second operation", function () {
    $script = php_script('$login = array_map("getenv", ["DB_USER", "DB_PASSWORD"]);
        $link = new mysqli(getenv("DB_HOST"), ...$login, database: getenv("DB_NAME"), port: (int) getenv("DB_PORT"));
        for ($i = 0; $i < 100; $i++) $link->query("SELECT REPEAT(1, 20000)");
        foreach ($link->query("SELECT seq FROM seq_1_to_50000", MYSQLI_USE_RESULT) as $row);
        $pdo = new PDO(getenv("DB_DSN"), ...$login);
        $question = "SHOW STATUS LIKE \'Bytes_received\'";
        $sent = $link->query($question)->fetch_column(1) + $pdo->query($question)->fetchColumn(1);
        $goodbyes = 2 * 5;
        echo json_encode([$sent + $goodbyes, (int) mysqli_get_client_stats()["bytes_received"]]);');
    $profile = profile($script, extensions: ['mysqlnd', 'mysqli', 'pdo', 'pdo_mysql'], env: mariadb()->env());
    same($profile->json(), socket_bytes($profile), 'bytes');
    same([], operation_counts($profile, 'network'));
});

test('requests that queue for one session show the wait as its lock', function () {
    alone();
    mkdir(scratch('sessions'));
    chmod(scratch('sessions'), 0777);
    page('index.php', '$start = hrtime(true); session_start(); echo hrtime(true) - $start;
        $_SESSION["s3cret"] = "s3cret"; usleep(200000);');
    $site = fpm([], ['session.save_path' => scratch('sessions')], ['www' => ['pm.max_children' => 4]]);
    $sockets = array_map(fn () => $site->send('/', ['Cookie: PHPSESSID=s3cretid']), range(1, 4));
    $waited = array_sum(array_map(fn ($socket) => (int) $site->receive($socket)[1], $sockets));
    $site->stop();
    check($waited > 400e6, 'the requests have queued');
    same(['session lock' => 4, 'session write' => 4], operation_counts($site->spool, 'lock'));
    within($waited, operations($site->spool)['session lock']['time'], 0.05 * $waited);
    lacks('s3cret', $site->spool->contents(), 'the recordings');
});
