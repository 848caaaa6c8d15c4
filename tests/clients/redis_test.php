<?php

declare(strict_types=1);

use Sonde\Tests\Profile;

require_once __DIR__ . '/support/services.php';

function redis_script(int $port, string $code): string
{
    return php_script("const PORT = $port; " . TIMED
        . 'function connected($port = PORT) { $redis = new Redis();
            $redis->connect("127.0.0.1", $port); return $redis; } ' . $code);
}

function with_redis(int $port, string $code): Profile
{
    return profile(redis_script($port, $code), extensions: ['igbinary', 'redis'])->ok();
}

/** Without the rows that stand for a wait and for no command. */
function commands(Profile $profile): array
{
    return array_diff_key(operation_counts($profile, 'cache'), ['connect' => 0, 'pipeline' => 0]);
}

test("phpredis's calls are the server's own, and hold no key, value or password", function () {
    $port = redis();
    redis_says($port, 'ACL', 'SETUSER', 's3cret', 'on', '>s3cret', '~*', '&*', '+@all');
    redis_says($port, 'CONFIG', 'RESETSTAT');
    $profile = with_redis($port, '
        $redis = connected();
        $redis->auth(["s3cret", "s3cret"]);
        $redis->select(1);
        $redis->setOption(Redis::OPT_PREFIX, "s3cret:");
        for ($i = 0; $i < 300; $i++) $redis->get("s3cret$i");
        $redis->set("a", "s3cret"); $redis->set("a", "s3cret", 10); $redis->set("a", "s3cret", ["nx", "ex" => 10]);
        $redis->incr("n"); $redis->incr("n", 2); $redis->incrBy("n", 1); $redis->decr("n", 1); $redis->decr("n", 3);
        $redis->mget(["a", "b"]); $redis->mget([]); $redis->mset(["a" => 1]); $redis->del("a"); @$redis->delete(["a"]);
        $redis->hSet("h", "s3cret", 1); $redis->hGetAll("h"); $redis->hMGet("h", []); $redis->sAddArray("s", [1]);
        $redis->zAdd("z", 1, "s3cret"); $redis->zRange("z", 0, -1); $redis->rPush("l", 1); $redis->lPop("l");
        $redis->eval("return \'s3cret\'"); $redis->publish("s3cret", "s3cret"); $redis->rawCommand("strlen", "s3cret");
        for ($cursor = null; $redis->scan($cursor) !== false;);
        $redis->getLastError(); $redis->isConnected(); $redis->_prefix("a"); $redis->close();');

    same(redis_counts($port), commands($profile));
    $get = operations($profile)['GET'];
    same([300, 0, "127.0.0.1:$port"], [$get['count'], $get['errors'], $get['target']]);
    same([], array_keys(operations($profile, 'network')));
    keeps_secret($profile, 's3cret');
});

test('each method that sends a command is counted as the server counts it', function () {
    $port = redis();
    // Each is tried with made-up arguments, on a new connection. MONITOR tells what arrived.
    // Given one argument, phpredis 5's command() reads an uninitialised pointer, with Sonde or without.
    $profile = with_redis($port, '
        $monitor = stream_socket_client("tcp://127.0.0.1:" . PORT);
        fwrite($monitor, "MONITOR\r\n");
        fgets($monitor);
        [$marker, $sent] = [stream_socket_client("tcp://127.0.0.1:" . PORT), []];
        $apart = "/^_|connect|open|subscribe|^b[lrz]|wait|migrate|failover|slaveof|replicaof"
            . "|save|bgrewrite|config|acl|slowlog|client|debug|auth|^command/i";
        foreach (preg_grep($apart, get_class_methods("Redis"), PREG_GREP_INVERT) as $method) {
            foreach ([[], ["k"], ["k", "1"], ["k", "1", "1"], [["k" => "1"]], ["k", ["k" => "1"]]] as $arguments) {
                $redis = connected();
                $before = Sonde\counts()["cache"];
                try { @$redis->$method(...$arguments); } catch (Throwable) {}
                unset($redis);
                $counted = Sonde\counts()["cache"] - $before;
                fwrite($marker, "ECHO marker\r\n");
                for ($commands = []; !str_contains($line = fgets($monitor), "marker");)
                    $commands[] = strtoupper(explode(\'"\', $line)[1]);
                if ($commands) $sent[] = [$method, $commands, $counted];
            }
        }
        echo json_encode($sent);');

    $recorded = operation_counts($profile, 'cache');
    check(count($profile->json()) > 150, 'many calls sent a command');
    same([], array_values(array_filter(
        $profile->json(),
        fn ($call) => count($call[1]) !== $call[2] || !isset($recorded[$call[1][0]])
    )));
});

test("pipelines and transactions count their commands, and the wait is the pipeline's", function () {
    alone();
    $port = redis();
    $profile = with_redis($port, '
        $redis = connected();
        $redis->multi()->set("a", 1)->get("a")->exec();
        $redis->multi()->discard();
        $redis->pipeline()->multi()->incr("n")->exec()->get("a")->exec();
        $redis->multi(Redis::PIPELINE)->rawCommand("BLPOP", "none", "0.4")->get("a");
        timed("pipeline", fn () => $redis->exec());
        timed("BRPOP", fn () => $redis->rawCommand("BRPOP", "none", "0.4"));
        $redis->exec();
        echo json_encode($took);');

    same(redis_counts($port), commands($profile));
    same(2, operation_counts($profile)['pipeline']);
    took_as_measured($profile->json(), operations($profile));
});

test('two servers that one line calls are told apart, also by a persistent connection and a socket', function () {
    [$first, $second] = [redis(), redis('--unixsocket', $socket = scratch('redis.sock'))];
    $profile = with_redis($first, "
        [\$persistent, \$local] = [new class extends Redis {}, new Redis()];
        \$persistent->pconnect('tcp://127.0.0.1', $second);
        \$local->connect('$socket');
        foreach ([connected(), \$persistent, \$persistent, \$local, \$local, \$local] as \$redis) \$redis->get('a');");

    $gets = array_column(
        array_filter($profile->report()['operations'], fn ($item) => $item['text'] === 'GET'),
        'target',
        'count'
    );
    same(["127.0.0.1:$first", "127.0.0.1:$second", 'redis.sock'], [$gets[1], $gets[2], basename($gets[3])]);
});

test('a refused connection, an error and a lost server are failures, and a miss is none', function () {
    $profile = with_redis(redis(), '
        try { connected(' . free_port() . '); } catch (RedisException) {}
        $redis = connected();
        $redis->get("none"); $redis->set("a", "text"); $redis->incr("a");
        try { $redis->rawCommand("SHUTDOWN", "NOSAVE"); } catch (RedisException) {}
        try { $redis->ping(); } catch (RedisException) {}');

    $failed = array_filter(array_column(
        array_filter($profile->report()['operations'], fn ($item) => $item['errors']),
        'errors',
        'text'
    ));
    same(['INCR' => 1, 'PING' => 1, 'SHUTDOWN' => 1, 'connect' => 1], by_text($failed));
});

test("a cluster's and an array's calls are those of their servers together", function () {
    $work = 'for ($i = 0; $i < 20; $i++) { $redis->set("s3cret$i", 1); $redis->get("s3cret$i");
        $redis->incr("s3cret$i"); }';
    $ports = redis_cluster();
    $profile = with_redis($ports[0], '$redis = new RedisCluster(null, ["127.0.0.1:" . PORT]);' . $work
        . '$redis->multi()->hSet("h", "a", 1)->hGet("h", "a")->exec(); $redis->rawCommand("s3cret", "TTL", "s3cret");');
    same(redis_counts(...$ports), commands($profile));
    check(redis_counts($ports[0]) && redis_counts($ports[1]), 'both nodes had work');
    same([], array_keys(operations($profile, 'network')));
    keeps_secret($profile, 's3cret');

    $ports = [redis(), redis()];
    $profile = with_redis(0, "\$redis = new RedisArray(['127.0.0.1:$ports[0]', '127.0.0.1:$ports[1]'],
        ['lazy_connect' => true]); $work");
    same(redis_counts(...$ports), commands($profile));
    same([], array_keys(operations($profile, 'network')));
});

test("a subscriber's jobs have their own operations, and none of its wait", function () {
    $port = redis();
    $profile = profile(redis_script($port, '
        connected()->subscribe(["s3cret"], function () {
            Sonde\begin_request("job");
            fsockopen("127.0.0.1", PORT);
            exit;
        });'), extensions: ['igbinary', 'redis']);
    eventually(fn () => redis_says($port, 'PUBLISH', 's3cret', 's3cret') === "1\n", 'the worker listens');

    same(["connect 127.0.0.1:$port" => 1], operation_counts($profile->ok(), 'network'));
    same([], operation_counts($profile, 'cache', '--label', 'endpoint=job'));
    keeps_secret($profile, 's3cret');
});

foreach (JIT_MODES as $jit) {
    test("phpredis behaves the same (JIT $jit)", function () use ($jit) {
        $script = redis_script(redis(), '
            function attempt($work) { try { var_dump($work()); } catch (Throwable $thrown) { echo $thrown, "\n"; } }
            $before = memory_get_usage();
            [$redis, $key] = [connected(), "key"];
            for ($i = 0; $i < 300; $i++) $redis->set($key, "value", 100);
            var_dump($redis->get(...)($key), $redis->multi()->get($key)->exec(), $redis, $redis == connected(),
                memory_get_usage() - $before);
            foreach (["get", "connect", "multi", "exec", "discard", "rawCommand", "incr", "close"] as $method) {
                attempt(fn () => $redis->$method([], [], []));
                attempt(fn () => (new class extends Redis { function __construct() {} })->$method());
            }
            attempt(fn () => $redis->get(new class { function __toString() { throw new Exception("mine"); } }));
            attempt(fn () => new RedisCluster(null, []));
            connected()->get(new class { function __toString() { exit(3); } });');
        unchanged($script, 3, jit: $jit, extensions: ['igbinary', 'redis']);
    });
}
