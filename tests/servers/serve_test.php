<?php

declare(strict_types=1);

use Sonde\Tests\LiveServer;

require_once __DIR__ . '/support/servers.php';

/** nginx with TLS in front of the server, by the very lines of docs/serve.md. Returns its port. */
function documented_proxy(LiveServer $server): int
{
    run([program('openssl'), 'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes',
        '-subj', '/CN=ops.example.com', '-keyout', scratch('key.pem'), '-out', scratch('cert.pem')])->ok();
    $block = strtr(matches('/```nginx\n(.+?)```/s', file_get_contents(root('docs/serve.md')))[1], [
        'listen 443' => 'listen 127.0.0.1:' . ($port = free_port()),
        '/etc/ssl/certs/ops.example.com.pem' => scratch('cert.pem'),
        '/etc/ssl/private/ops.example.com.key' => scratch('key.pem'),
        '127.0.0.1:7663' => $server->address,
    ]);
    start_nginx(dirname(scratch('proxy/nginx.log', '')), "access_log " . scratch('proxy/access.log') . ";\n$block");
    wait_for_port($port);
    return $port;
}

function through_proxy(int $port, string $target, ?string $token = null): array
{
    $trust = ['ssl' => ['cafile' => scratch('cert.pem'), 'peer_name' => 'ops.example.com']];
    $socket = stream_socket_client("tls://127.0.0.1:$port", context: stream_context_create($trust));
    $authorization = $token === null ? '' : "Authorization: Bearer $token\r\n";
    fwrite($socket, "GET $target HTTP/1.0\r\nHost: ops.example.com\r\n$authorization\r\n");
    return LiveServer::receive($socket);
}

test('it works under a path behind nginx, with TLS, as the manual has it', function () {
    $fixture = glob(root('tests/fixtures/*.sonde'))[0];
    $server = new LiveServer(['--host', 'ops.example.com', $fixture]);
    $port = documented_proxy($server);
    same([301, '/sonde/'], [($moved = through_proxy($port, '/sonde'))[0], substr($moved[2]['location'], -7)]);
    same(401, through_proxy($port, '/sonde/')[0]);
    same(401, through_proxy($port, '/sonde/api/report')[0]);
    [$status, $page] = through_proxy($port, "/sonde/?token=$server->token");
    same(200, $status);
    contains('{"mode":"live"}', $page);
    $filters = ['ignore' => 'a/b c+d&e', 'rows' => 3];
    $answer = through_proxy($port, '/sonde/api/report' . LiveServer::query($filters), $server->token);
    same([200, $server->get('/api/report', $filters)], array_slice($answer, 0, 2));
    lacks($server->token, (string) @file_get_contents(scratch('proxy/access.log')), "nginx's log");

    $unnamed = new LiveServer([$fixture]);
    [$status, $body] = through_proxy(documented_proxy($unnamed), '/sonde/', $unnamed->token);
    same(403, $status);
    matches("/'ops.example.com'.*--host/", $body);
});

test('it follows an FPM site through a deploy, and says by itself what that did', function () {
    page('index.php', <<<'PHP'
        function item($id) { Sonde\with_operation('sql', 'SELECT * FROM items WHERE id = ?', fn () => $id); }
        function tax($new) { usleep($new ? 80000 : 2000); }
        $new = ini_get('sonde.version') === '1.5';
        match ($_SERVER['REQUEST_URI']) {
            '/cart' => tax($new),
            '/search' => array_map(item(...), range(1, $new ? 40 : 2)),
            '/stuck' => sleep(30),
        };
        usleep(15000);
        echo ini_get('sonde.version');
        PHP);
    $site = fpm(['service' => 'shop', 'version' => '1.4'], pools: ['www' => ['pm.max_children' => 4]]);
    $server = new LiveServer(["$site->directory/spool"]);
    $traffic = function () use ($site): void {
        for ($round = 0; $round < 15; $round++) {
            array_map($site->receive(...), array_map($site->send(...), ['/cart', '/cart', '/search', '/search']));
        }
    };
    $traffic();
    file_put_contents($ini = "$site->directory/php.ini", str_replace('"1.4"', '"1.5"', file_get_contents($ini)));
    $site->master->signal(12);
    eventually(fn () => substr_count($site->log(), 'ready to handle') === 2, 'FPM has reloaded');
    $traffic();
    $stuck = $site->send('/stuck');

    $running = eventually(fn () => $server->json('/api/running')['requests'], 'a request is seen running');
    same(['GET /stuck', 'sleep'], [$running[0]['endpoint'], $running[0]['state']]);
    $deploys = $server->json('/api/outline')['deploys'];
    same([['1.4', '1.5']], array_map(fn ($each) => [$each['from'], $each['to']], $deploys));
    $found = array_column($server->json('/api/deploy')['endpoints'], null, 'name');
    same([true, false, true], [$found['GET /cart']['slower'], $found['GET /cart']['more_queries'],
        $found['GET /search']['more_queries']]);
    matches('/\b(tax|usleep) went from/', $found['GET /cart']['text']);
    matches('/2 → 40 calls of .*SELECT \* FROM items.*index\.php/', $found['GET /search']['text']);
    same(60, $server->json('/api/view', ['label' => 'endpoint=GET /cart'])['payload']['requestCount']);
    fclose($stuck);
});
