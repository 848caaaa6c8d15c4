<?php

declare(strict_types=1);

use Sonde\Tests\CgiWorker;

require_once __DIR__ . '/support/services.php';

test("a web worker's requests each have their own calls, on connections that outlive them", function () {
    [$redis, [$memcached], $web] = [redis(), memcached(), web_service()];
    $code = '
        $redis = new Redis();
        $redis->pconnect("127.0.0.1", ' . $redis . ');
        $cache = new Memcached("pool");
        $cache->getServerList() || $cache->addServer("127.0.0.1", ' . $memcached . ');
        $multi = curl_multi_init();
        for ($i = 0; $i < $_GET["calls"]; $i++) {
            [$redis->get("a"), $cache->get("a"), $pipes[] = popen("true", "r")];
            curl_multi_add_handle($multi, $handle = curl_init("' . $web->first . '/rates"));
            curl_setopt($handle, CURLOPT_PROXY, "");
        }
        while (curl_multi_exec($multi, $left) === 0 && $left) curl_multi_select($multi);
        isset($_GET["dies"]) && trigger_error("the end", E_USER_ERROR);';
    $worker = new CgiWorker($code, extensions: ['curl', 'igbinary', 'redis', 'msgpack', 'memcached']);
    array_map($worker->get(...), ['/first?calls=1', '/dying?calls=2&dies', '/last?calls=3']);
    $worker->spool->await(3);

    $targets = ['GET' => "127.0.0.1:$redis", 'get' => "127.0.0.1:$memcached", "GET $web->first/rates" => $web->first,
        'true' => null];
    foreach (['first' => 1, 'dying' => 2, 'last' => 3] as $path => $calls) {
        $operations = operations($worker->spool, null, '--label', "endpoint=GET /$path");
        foreach ($targets as $text => $target) {
            $item = $operations[$text];
            same([$calls, $target, 0], [$item['count'], $item['target'], $item['errors']], "$text of /$path");
        }
    }
    same([], array_keys(operations($worker->spool, 'network')));
});
