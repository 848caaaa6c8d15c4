<?php

declare(strict_types=1);

use Sonde\Tests\Server;

require_once __DIR__ . '/support/agent.php';

const SECRET = 'hunter2-s3cr3t';

/** Writes NAME.pem and NAME.key: a certificate that is its own authority. */
function certificate_for(string $name, string $subject): string
{
    run([
        program('openssl'), 'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes',
        '-subj', "/CN=$name", '-addext', "subjectAltName=$subject", '-keyout', "$name.key", '-out', "$name.pem",
    ], cwd: scratch())->ok();
    return scratch("$name.pem");
}

function tls_server(string $name, array $more = []): Server
{
    $files = ['local_cert' => scratch("$name.pem"), 'local_pk' => scratch("$name.key")];
    return new Server('otlp', 'tls://127.0.0.1:0', $files + $more);
}

/** Resolves the settings and connects to nothing. */
function show(array $arguments, array $env = []): Sonde\Tests\Result
{
    return start_agent([...$arguments, '--show', 'spool'], $env)->wait();
}

test('TLS is verified: the authority and the name', function () {
    $right = certificate_for('right', 'IP:127.0.0.1');
    $other = certificate_for('other', 'DNS:elsewhere.test');
    spool(serve_request(worker(1)));
    [$server, $misnamed] = [tls_server('right'), tls_server('other')];
    foreach ([[$server, []], [$server, ['--ca-file', $other]], [$misnamed, ['--ca-file', $other]]] as [$to, $options]) {
        matches('/certificate.*--ca-file/', only_message(ship($to, $options)->exits(1)));
        same([], $to->requests());
    }
    ship($server, ['--ca-file', $right])->ok();
    same_totals($server);
});

test('a client certificate is presented, also from the OTEL_ variables', function () {
    $authority = certificate_for('server', 'IP:127.0.0.1');
    $client = certificate_for('client', 'DNS:client.test');
    spool(serve_request(worker(1)));
    $server = tls_server('server', ['verify_peer' => true, 'verify_peer_name' => false, 'cafile' => $client]);
    $env = ['OTEL_EXPORTER_OTLP_CERTIFICATE' => $authority];
    ship($server, ['--retry-for', '0'], $env)->exits(1);
    same([], $server->requests());
    ship($server, ['--key-file', 'client.key'], $env + ['OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE' => $client])->ok();
    same_totals($server);
});

test('credentials, tenant and headers come from variables or files, as people save them', function () {
    $server = new Server('pyroscope');
    $basic = ['authorization' => 'Basic ' . base64_encode('123:' . SECRET)];
    $bearer = ['authorization' => 'Bearer ' . SECRET];
    $headers = ['x-key' => SECRET, 'x-list' => 'a=1, b'];
    scratch('secret', "\xEF\xBB\xBF" . SECRET . " \r\n");
    scratch('headers', "# ours\r\nX-Key: " . SECRET . "\r\n\r\nX-List: a=1, b\r\n");
    $ways = [
        [$basic, ['--user', '123'], ['SONDE_AGENT_PASSWORD' => SECRET . "\r"]],
        [$basic, [], ['SONDE_AGENT_USER' => '123', 'SONDE_AGENT_PASSWORD_FILE' => 'secret']],
        [$basic, ['--user', '123'], ['SONDE_AGENT_TOKEN' => SECRET]],
        [$basic, [], ['SONDE_AGENT_URL' => str_replace('//', '//123:' . SECRET . '@', $server->url)]],
        [$bearer, ['--token-file', 'secret'], []],
        [$bearer + ['x-scope-orgid' => 'team'], ['--tenant', 'team'], ['SONDE_AGENT_TOKEN' => 'Bearer ' . SECRET]],
        [$headers, ['--headers-file', 'headers'], []],
        [$headers, [], ['SONDE_AGENT_HEADERS' => 'x-key=' . SECRET . ',x-list=a=1%2C b']],
    ];
    $worker = worker(1);
    foreach ($ways as $number => [$required, $options, $env]) {
        spool($worker->alloc(['md5'], 1));
        $server->plan(require: $required);
        $env += ['SONDE_AGENT_TO' => 'pyroscope', 'SONDE_AGENT_URL' => $server->url, 'SONDE_DIR' => 'spool'];
        lacks(SECRET, start_agent(['--once', '--state', 'state', ...$options], $env)->wait()->ok()->stderr);
        lacks(SECRET, show($options, $env)->ok()->stdout);
        same(['md5' => $number + 1], $server->totals('alloc'));
    }
});

test('a 401 gets one message and costs no data, and a secret is nowhere to be read', function () {
    $server = (new Server('pyroscope'))->plan(require: ['authorization' => 'Bearer right']);
    spool($worker = serve_request(worker(1)));
    scratch('token', SECRET);
    $options = ['--token-file', 'token'];
    matches('/answered 401 .*credentials/', only_message(ship($server, $options)->exits(1)));
    same(1, count($server->requests()));

    $agent = follow($server, $options);
    await_message($agent, '401');
    spool(serve_request($worker));
    eventually(fn () => count(glob(state_directory() . '/*.request')) === 8, 'the next batch waits too');
    $readable = ["/proc/$agent->pid/cmdline", ...glob(state_directory() . '/*'), ...glob(scratch('spool/0/*'))];
    lacks(SECRET, implode(array_map(fn ($file) => @file_get_contents($file), $readable)));
    scratch('token', 'right');
    $said = $agent->stop()->ok()->stderr;
    same(1, substr_count($said, 'answered 401'));
    lacks(SECRET, $said);
    same_totals($server);
});

test('a server that repeats the secrets does not get them into the log', function () {
    $echo = 'got ' . SECRET . ', Basic ' . base64_encode('me:' . SECRET) . ', key-in-header and key=in-query.';
    $server = new Server('pyroscope');
    $server->plan(otherwise: ['status' => 400, 'body' => $echo], path: '/push.v1.PusherService/Push?key=in-query');
    spool(worker(1)->alloc(['md5'], 1));
    $said = start_agent(['--to', 'pyroscope', '--once', '--user', 'me', 'spool'], [
        'SONDE_AGENT_URL' => "$server->url?key=in-query",
        'SONDE_AGENT_PASSWORD' => SECRET,
        'SONDE_AGENT_HEADERS' => 'X-Key: Token key-in-header',
    ])->wait()->exits(1);
    contains('Push answered 400: got [redacted], Basic [redacted], [redacted] and [redacted].', only_message($said));
});

test('a wrong address gets one message, and the data is kept', function () {
    $server = new Server('datadog');
    spool(serve_request(worker(1)));
    contains('answered 404 (no such API)', only_message(ship($server->plan(answers: [404]))->exits(1)));
    $redirect = ['status' => 307, 'headers' => ["Location: $server->url/profiling/v1/input"]];
    contains('a redirect', only_message(ship($server->plan(answers: [$redirect]))->exits(1)));
    foreach (['http://127.0.0.1:' . free_port(), 'unix://' . scratch('absent')] as $url) {
        $result = start_agent(['--to', 'datadog', '--url', $url, '--once', '--retry-for', '0.3', 'spool'])->wait();
        contains("cannot send to $url", only_message($result->exits(1)));
    }
    ship($server)->ok();
    same_totals($server);
});

test('wrong settings get one message that names the cause and no secret', function () {
    $to = ['--to', 'otlp', '--url', 'http://127.0.0.1:1'];
    scratch('empty', "\n");
    scratch('utf16', "\xFF\xFEa\0b\0");
    scratch('large', str_repeat('x', 65537));
    $cases = [
        [2, 'say where to ship', [], []],
        [2, "takes pyroscope, datadog or otlp, not 'parca'", ['--to', 'parca'], []],
        [2, "--url is a bad URL ('host:4040'): it must start with http://", ['--to', 'otlp', '--url', 'host:4040'], []],
        [2, '--url is a bad URL', ['--to', 'otlp', '--url', 'http://a b/'], []],
        [2, '--url is a bad URL: its port', ['--to', 'otlp', '--url', 'http://me:' . SECRET . '@a:99999'], []],
        [2, '--url is empty', ['--to', 'otlp', '--url', ''], []],
        [2, 'absolute path', ['--to', 'datadog', '--url', 'unix://apm.socket'], []],
        [2, 'DD_TRACE_AGENT_URL is a bad URL', ['--to', 'datadog'], ['DD_TRACE_AGENT_URL' => 'ftp://a']],
        [2, 'is grpc', ['--to', 'otlp'], [
            'OTEL_EXPORTER_OTLP_ENDPOINT' => 'http://a:4317', 'OTEL_EXPORTER_OTLP_PROTOCOL' => 'grpc',
        ]],
        [2, '--url holds credentials', ['--to', 'otlp', '--url', 'http://me:' . SECRET . '@a/'], []],
        [2, 'secrets are not taken as arguments', [...$to, '--password', SECRET], []],
        [2, 'secrets are not taken as arguments', [...$to, '--header=Key: ' . SECRET], []],
        [2, '--interval takes seconds', [...$to, '--interval', '0'], []],
        [2, 'SONDE_AGENT_INTERVAL takes seconds', $to, ['SONDE_AGENT_INTERVAL' => 'often']],
        [2, 'would age out', ['--to', 'pyroscope', '--interval', '1h'], []],
        [2, "cannot read 'absent.pem' (--ca-file)", [...$to, '--ca-file', 'absent.pem'], []],
        [2, 'name one spool', [...$to, 'another'], []],
        [1, 'it is empty', [...$to, '--token-file', 'empty'], []],
        [1, 'larger than 64 KiB', [...$to, '--token-file', 'large'], []],
        [1, 'No such file', [...$to, '--token-file', 'absent'], []],
        [1, 'Is a directory', [...$to, '--token-file', '.'], []],
        [1, 'not UTF-8', [...$to, '--token-file', 'utf16'], []],
        [1, 'needs a user', $to, ['SONDE_AGENT_PASSWORD' => SECRET]],
        [1, 'needs a password', [...$to, '--user', 'me'], []],
        [1, 'takes only a name', [...$to, '--user', 'me:' . SECRET], []],
        [1, 'must be one line', $to, ['SONDE_AGENT_TOKEN' => SECRET . "\r\nX-Evil: 1"]],
        [1, 'SONDE_AGENT_HEADERS takes lines', $to, ['SONDE_AGENT_HEADERS' => 'a=' . SECRET . '%0D%0AX-Evil: 1']],
        [1, 'SONDE_AGENT_HEADERS takes lines', $to, ['SONDE_AGENT_HEADERS' => SECRET]],
    ];
    foreach ($cases as [$status, $cause, $arguments, $env]) {
        $message = only_message(show($arguments, $env)->exits($status));
        contains($cause, $message);
        lacks(SECRET, $message);
    }
    contains("cannot read 'spool'", only_message(ship(new Server('otlp'))->exits(1)));
});

test('addresses are resolved as each back end documents', function () {
    $push = 'push.v1.PusherService/Push';
    $socket = '/var/run/datadog/apm.socket';
    $datadog = file_exists($socket) ? "unix://$socket" : 'http://localhost:8126/profiling/v1/input';
    $cases = [
        ["pyroscope at http://localhost:4040/$push (the default)", [], []],
        ["pyroscope at https://a/prefix/$push (from --url)", ['--url', ' https://a/prefix/ '], []],
        ["pyroscope at https://a/$push (from SONDE_AGENT_URL)", [], ['SONDE_AGENT_URL' => "https://a/$push"]],
        ['otlp at http://localhost:4318/v1development/profiles (the default)', [], []],
        ["datadog at $datadog (the default)", [], []],
        ['datadog at http://[::1]:8126/profiling/v1/input', [], ['DD_AGENT_HOST' => '::1']],
        ['datadog at http://localhost:9/profiling/v1/input', [], ['DD_TRACE_AGENT_PORT' => '9']],
        ['datadog at http://b/profiling', [], ['DD_AGENT_HOST' => 'a', 'DD_TRACE_AGENT_URL' => 'http://b']],
        ['datadog at https://c/api/v2/profile (', ['--url', 'https://c/api/v2/profile'], ['DD_AGENT_HOST' => 'a']],
    ];
    foreach ($cases as [$line, $options, $env]) {
        contains($line, show(['--to', strtok($line, ' '), ...$options], $env)->ok()->stdout);
    }
});

// No resolver can ask for a name with so long a label, so nothing leaves this machine.
define('NOWHERE', str_repeat('x', 64) . '.invalid');

test('a destination on this machine is reached directly, whatever proxy is set', function () {
    $proxy = (new Server('datadog'))->plan(otherwise: 502);
    $authority = certificate_for('local', 'IP:127.0.0.1');
    [$plain, $secure] = [new Server('datadog'), tls_server('local')];
    $socket = new Server('datadog', 'unix://' . scratch('apm.socket'));
    $port = parse_url($plain->url, PHP_URL_PORT);
    $cases = [
        [$plain, 'http_proxy', $plain->url], [$plain, 'ALL_PROXY', "http://LocalHost:$port"],
        [$plain, 'all_proxy', "http://127.1:$port"], [$plain, 'http_proxy', "http://0.0.0.0:$port"],
        [$secure, 'https_proxy', $secure->url], [$socket, 'all_proxy', $socket->url],
    ];
    spool(worker(1)->alloc(['md5'], 1));
    foreach ($cases as $number => [$server, $variable, $url]) {
        $options = ['--url', $url, '--state', "state$number", '--ca-file', $authority, '--retry-for', '0'];
        ship($server, $options, [$variable => $proxy->url])->ok();
    }
    same([4, 1, 1], array_map(fn ($server) => count($server->taken()), [$plain, $secure, $socket]));
    if (@stream_socket_server('tcp://[::1]:0')) {
        foreach ([(new Server('datadog', 'tcp://[::1]:0'))->url, "http://[::ffff:127.0.0.1]:$port"] as $url) {
            ship($plain, ['--url', $url, '--retry-for', '0'], ['http_proxy' => $proxy->url])->ok();
        }
    }
    same([], $proxy->requests());
});

test("an Agent that Datadog's variables name is reached directly, wherever it is", function () {
    $proxy = new Server('datadog');
    spool(worker(1)->alloc(['md5'], 1));
    foreach (['DD_AGENT_HOST' => NOWHERE, 'DD_TRACE_AGENT_URL' => 'http://' . NOWHERE] as $variable => $value) {
        $agent = [built('sonde'), 'agent', '--to', 'datadog', '--once', '--retry-for', '0', scratch('spool')];
        $env = agent_environment([$variable => $value, 'http_proxy' => $proxy->url]);
        contains('Could not resolve host', run($agent, $env)->exits(1)->stderr);
    }
    same([], $proxy->requests());
});

test('any other destination is reached through the proxy, unless no_proxy names it', function () {
    $domain = NOWHERE;
    $proxy = new Server('otlp');
    spool(worker(1)->alloc(['md5'], 1));
    foreach (["localhost.$domain" => 'http_proxy', "127.0.0.1.$domain" => 'all_proxy'] as $host => $variable) {
        $proxy->plan(path: "http://$host/v1development/profiles");
        $options = ['--url', "http://$host", '--retry-for', '0'];
        $bypassed = ship($proxy, $options, [$variable => $proxy->url, 'no_proxy' => $domain]);
        contains('Could not resolve host', only_message($bypassed->exits(1)));
        ship($proxy, $options, [$variable => $proxy->url])->ok();
    }
    same(['md5' => 2], $proxy->totals('alloc'));
});
