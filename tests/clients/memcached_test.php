<?php

declare(strict_types=1);

require_once __DIR__ . '/support/services.php';

const MEMCACHED = ['igbinary', 'msgpack', 'memcached'];

function memcached_script(int $port, string $code): string
{
    return php_script("const PORT = $port; " . TIMED
        . 'function connected($port = PORT) { $cache = new Memcached(); $cache->addServer("127.0.0.1", $port);
            return $cache; } ' . $code);
}

foreach (['text' => 'false', 'binary' => 'true'] as $protocol => $binary) {
    test("Memcached's calls are the server's own, and hold no key or value ($protocol)", function () use ($binary) {
        [$port] = memcached();
        $profile = profile(memcached_script($port, '
            $cache = connected();
            $cache->setOptions([Memcached::OPT_BINARY_PROTOCOL => ' . $binary . ', Memcached::OPT_TCP_NODELAY => true]);
            for ($i = 0; $i < 100; $i++) $cache->get("s3cret$i");
            $cache->set("s3cret", "s3cret"); $cache->setByKey("s3cret", "n", 1);
            $cache->setMulti(["a" => 1, "b" => 2, "c" => 3]);
            $cache->add("a", 1); $cache->replace("none", 1); $cache->cas(1, "a", 1); $cache->touch("a", 10);
            $cache->increment("n"); $cache->increment("n"); $cache->decrement("n");
            $cache->getMulti(["a", "b", "none"]); $cache->getMulti([]); $cache->getDelayed(["a", "b"]);
            $cache->fetchAll();
            $cache->delete("none"); $cache->deleteMulti(["a", "b"]); $cache->flush();'), extensions: MEMCACHED)->ok();

        $stats = memcached_stats($port);
        $sent = fn (string $command) => $stats["{$command}_hits"] + $stats["{$command}_misses"];
        same(['add' => 1, 'cas' => 1, 'decr' => $sent('decr'), 'delete' => $sent('delete'),
            'flush_all' => $stats['cmd_flush'],
            // The server counts the five keys of the batches.
            'get' => $stats['cmd_get'] - 5, 'get (batched)' => 2, 'incr' => $sent('incr'), 'replace' => 1,
            'set' => $stats['cmd_set'] - 3, 'touch' => $stats['cmd_touch']], operation_counts($profile, 'cache'));
        same([], operation_errors($profile, 'cache'));
        keeps_secret($profile, 's3cret');
    });
}

test('servers are told apart, a pool of several has no target, and a dead server is a failure', function () {
    [[$first], [$second], $closed] = [memcached(), memcached(), free_port()];
    $profile = profile(memcached_script($first, "
        (new Memcached('pool'))->addServers([['host' => '127.0.0.1', 'port' => $second]]);
        \$both = connected();
        \$both->addServer('127.0.0.1', $second);
        \$moved = connected();
        \$moved->resetServerList();
        \$moved->addServer('127.0.0.1', $closed);
        foreach ([1 => connected(), new Memcached('pool'), \$both, \$moved] as \$calls => \$cache) while (\$calls--)
            \$cache->get('a');
    "), extensions: MEMCACHED)->ok();

    $gets = array_column(
        array_filter($profile->report()['operations'], fn ($item) => $item['kind'] === 'cache'),
        null,
        'count'
    );
    ksort($gets);
    same(
        [["127.0.0.1:$first", 0], ["127.0.0.1:$second", 0], [null, 0], ["127.0.0.1:$closed", 4]],
        array_map(fn ($item) => [$item['target'], $item['errors']], array_values($gets))
    );
});

test('a call takes what the workload measures', function () {
    alone();
    [$port, $server] = memcached();
    $server->signal(SIGSTOP);
    $profile = profile(memcached_script($port, '
        $cache = connected();
        echo " ";
        timed("get", fn () => $cache->get("a"));
        echo json_encode($took);'), extensions: MEMCACHED);
    await_output($profile, ' ');
    usleep(500000);
    $server->signal(SIGCONT);
    took_as_measured($profile->json(), operations($profile, 'cache'));
});

test('Memcached behaves the same, with callbacks that throw and exit', function () {
    unchanged(memcached_script(memcached()[0], '
        function attempt($work) { try { var_dump($work()); } catch (Throwable $thrown) { echo $thrown, "\n"; } }
        class Unmade extends Memcached { function __construct() {} }
        class Own extends Memcached { function getResultCode(): int { exit("asked"); } }
        $before = memory_get_usage();
        $cache = connected();
        var_dump($cache->set("a", [1]), $cache->get("a"), $cache->get("none"), $cache->getResultCode(),
            memory_get_usage() - $before);
        var_dump($cache->get("a bad key"), $cache->getResultMessage(), (new Own())->get("a"),
            $cache->addServers([1, []]));
        attempt(fn () => (new Unmade())->get("a"));
        attempt(fn () => $cache->getMulti("a"));
        attempt(fn () => new Memcached([]));
        attempt(fn () => $cache->get("none", fn () => throw new Exception("mine")));
        $cache->get("none", fn () => exit(3));'), 3, extensions: MEMCACHED);
});
