<?php

// nginx, Redis and memcached on loopback. Each call starts a new server, which ends with the test.

declare(strict_types=1);

use Sonde\Tests\WebService;

require_once __DIR__ . '/databases.php';
require_once __DIR__ . '/WebService.php';
require_once __DIR__ . '/../../ext/support/operations.php';
require_once __DIR__ . '/../../ext/support/parity.php';

/** For the PHP under test. The proxies of the machine must not be asked for loopback. */
const NO_PROXY = ['no_proxy' => '*', 'NO_PROXY' => '*', 'http_proxy' => null, 'https_proxy' => null,
    'HTTP_PROXY' => null, 'HTTPS_PROXY' => null, 'all_proxy' => null, 'ALL_PROXY' => null];

/** Any path answers "ok", but for those below. `s` in the query is a number of seconds. */
function web_service(): WebService
{
    $home = Sonde\Tests\Suite::temporaryDirectory();
    [$port, $other, $secure] = [free_port(), free_port(), free_port()];
    run(
        [program('openssl'), 'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes',
        '-subj', '/CN=127.0.0.1', '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', 'key.pem', '-out', 'cert.pem'],
        cwd: $home
    )->ok();

    $envelope = fn (string $body) => "'<e:Envelope xmlns:e=\"http://schemas.xmlsoap.org/soap/envelope/\">"
        . "<e:Body>$body</e:Body></e:Envelope>'";
    $answer = $envelope('<rateResponse><return>7</return></rateResponse>');
    $fault = $envelope('<e:Fault><faultcode>e:Server</faultcode><faultstring>closed</faultstring></e:Fault>');
    $temporary = implode(array_map(
        fn ($kind) => "{$kind}_temp_path $kind;",
        ['client_body', 'fastcgi', 'proxy', 'uwsgi', 'scgi']
    ));
    file_put_contents("$home/nginx.conf", <<<CONFIG
        load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
        daemon off; master_process off; pid nginx.pid; user root;
        events {}
        http {
          $temporary
          log_format calls '\$request_method 127.0.0.1:\$server_port\$uri';
          access_log access.log calls;
          default_type text/plain;
          server {
            listen 127.0.0.1:$port; listen 127.0.0.1:$other; listen 127.0.0.1:$secure ssl http2;
            ssl_certificate cert.pem; ssl_certificate_key key.pem;
            location / { return 200 ok; }
            location /missing { return 404; }
            location /broken { return 500; }
            location /dropped { return 444; }
            location /moved { return 302 /here; }
            location /slow { echo_sleep \$arg_s; echo ok; }
            location /trickle { echo begun; echo_flush; echo_sleep \$arg_s; echo ended; }
            location /soap { default_type text/xml; echo_read_request_body; echo_sleep \$arg_s; echo $answer; }
            location /fault { default_type text/xml; return 500 $fault; }
          }
        }
        CONFIG);
    start([program('nginx'), '-p', $home, '-e', "$home/error.log", '-c', "$home/nginx.conf"]);
    array_map(wait_for_port(...), [$port, $other, $secure]);
    return new WebService(
        "127.0.0.1:$port",
        "127.0.0.1:$other",
        "127.0.0.1:$secure",
        '127.0.0.1:' . free_port(),
        $home
    );
}

/** Returns the port. */
function redis(string ...$options): int
{
    $port = free_port();
    $server = start(
        [program('redis-server'), '--bind', '127.0.0.1', '--port', $port, '--save', '', ...$options],
        cwd: Sonde\Tests\Suite::temporaryDirectory()
    );
    eventually(fn () => stripos($server->stdout(), 'ready to accept') || !$server->running(), 'Redis starts');
    return $port;
}

function redis_says(int $port, string|int ...$command): string
{
    return run([program('redis-cli'), '-h', '127.0.0.1', '-p', $port, ...$command])->ok()->stdout;
}

/** The ports of two masters that share the slots. Their counts start at zero. */
function redis_cluster(): array
{
    $buses = [free_port(), free_port()];
    $ports = array_map(fn (int $bus) => redis('--cluster-enabled', 'yes', '--cluster-port', "$bus"), $buses);
    foreach ($ports as $index => $port) {
        redis_says($port, 'CLUSTER', 'ADDSLOTSRANGE', 8192 * $index, 8192 * $index + 8191);
    }
    redis_says($ports[0], 'CLUSTER', 'MEET', '127.0.0.1', $ports[1], $buses[1]);
    foreach ($ports as $port) {
        eventually(
            fn () => str_contains(redis_says($port, 'CLUSTER', 'INFO'), 'cluster_state:ok'),
            'the cluster forms',
            60
        );
        redis_says($port, 'CONFIG', 'RESETSTAT');
    }
    return $ports;
}

/** The servers' own ['COMMAND' => calls], sorted, without the commands that manage them. */
function redis_counts(int ...$ports): array
{
    $counts = [];
    foreach ($ports as $port) {
        preg_match_all(
            '/^cmdstat_(\w+)[^:]*:calls=(\d+)/m',
            redis_says($port, 'INFO', 'commandstats'),
            $rows,
            PREG_SET_ORDER
        );
        foreach ($rows as [, $command, $calls]) {
            $counts[strtoupper($command)] = ($counts[strtoupper($command)] ?? 0) + (int) $calls;
        }
    }
    ksort($counts);
    return array_diff_key($counts, ['CLUSTER' => 0, 'CONFIG' => 0, 'INFO' => 0]);
}

/** @return array{int, Sonde\Tests\Process} The port and the server. */
function memcached(): array
{
    [$home, $launcher] = server_home();
    $port = free_port();
    $server = start([...$launcher, program('memcached'), '-l', '127.0.0.1', '-p', $port, '-t', 1], cwd: $home);
    wait_for_port($port);
    return [$port, $server];
}

/** The whole numbers of its `stats`, by name. */
function memcached_stats(int $port): array
{
    $socket = stream_socket_client("tcp://127.0.0.1:$port");
    fwrite($socket, "stats\r\nquit\r\n");
    preg_match_all('/^STAT (\w+) (\d+)\r/m', stream_get_contents($socket), $rows);
    return array_map('intval', array_combine($rows[1], $rows[2]));
}
