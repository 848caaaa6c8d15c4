<?php

declare(strict_types=1);

use Sonde\Tests\CgiWorker;

require_once __DIR__ . '/support/streams.php';

const TALK = 'function ask($socket, $line) { fwrite($socket, "$line\n"); return fgets($socket); } ';

function talking(string $code, string ...$arguments): Sonde\Tests\Profile
{
    return in_scratch(TALK . $code, arguments: $arguments)->ok();
}

test('a write and the reads after it are one call, with the peer as it was named', function () {
    $port = explode(':', line_server())[1];
    // musl minds the case of names in /etc/hosts.
    $host = has_musl() ? 'localhost' : 'LocalHost';
    $profile = talking('$socket = stream_socket_client("tcp://' . $host . ':$argv[1]/private-id"); fgets($socket);
        for ($i = 0; $i < 30; $i++) ask($socket, "GET private-key-$i");
        ask($socket, "bytes 500000");
        ask($socket, str_repeat("y", 8000000));
        $other = fsockopen("127.0.0.1", (int) $argv[1]);
        fwrite($other, "a\n"); fwrite($other, "b\n"); fgets($other); fgets($other); fgets($other);', $port);
    same([
        "connect 127.0.0.1:$port" => 1,
        "connect localhost:$port" => 1,
        "exchange 127.0.0.1:$port" => 2,
        "exchange localhost:$port" => 32,
    ], operation_counts($profile, 'network'));
    $exchange = operations($profile)["exchange localhost:$port"];
    same(["localhost:$port", 0], [$exchange['target'], $exchange['errors']]);
    keeps_secret($profile, 'private-');
});

test('an exchange lasts as long as the workload waits, in a read or in stream_select()', function () {
    alone();
    [$read, $selected] = [line_server(), line_server()];
    $profile = talking('[$a, $b] = [stream_socket_client($argv[1]), stream_socket_client($argv[2])];
        fgets($a); fgets($b);
        for ($i = $times[0] = $times[1] = 0; $i < 3; $i++) {
            $start = hrtime(true); ask($a, "sleep 70"); $times[0] += hrtime(true) - $start;
            usleep(20000);
            $start = hrtime(true); fwrite($b, "sleep 70\n");
            $ready = [$b]; $none = null; stream_select($ready, $none, $none, 5); fgets($b);
            $times[1] += hrtime(true) - $start;
        }
        echo json_encode($times);', $read, $selected);
    foreach ([$read, $selected] as $index => $peer) {
        $exchange = operations($profile)["exchange $peer"];
        same(3, $exchange['count']);
        within($time = $profile->json()[$index], $exchange['time'], 0.05 * $time, "the time of server $index");
    }
});

test('a refused connection fails, and an exchange that times out fails once', function () {
    [$peer, $closed] = [line_server(), '127.0.0.1:' . free_port()];
    $profile = talking('@stream_socket_client($argv[2]); @stream_socket_client("tcp://[user:secret@unclosed");
        $socket = stream_socket_client($argv[1]); fgets($socket); stream_set_timeout($socket, 0, 1000);
        ask($socket, "sleep 20000"); fgets($socket);', $peer, $closed);
    $errors = array_map(fn ($item) => [$item['count'], $item['errors']], operations($profile, 'network'));
    same([1, 1], $errors["connect $closed"]);
    same([1, 0], $errors["connect $peer"]);
    same([1, 1], $errors["connect {hidden}"]);
    same([1, 1], $errors["exchange $peer"]);
    keeps_secret($profile, 'secret');
});

test('local and datagram sockets are named too, and accepted connections and pairs are only bytes', function () {
    $profile = talking('$server = stream_socket_server("unix://app-48213.sock");
        $client = stream_socket_client("unix://app-48213.sock");
        fwrite($accepted = stream_socket_accept($server), "ready\n"); ask($client, "one"); fgets($accepted);
        $server = stream_socket_server("tcp://127.0.0.1:0");
        for ($i = 0; $i < 5; $i++) {
            $client = stream_socket_client($tcp = stream_socket_get_name($server, false));
            fwrite($accepted = stream_socket_accept($server), "ready\n"); fgets($client);
        }
        $server = stream_socket_server("udp://127.0.0.1:' . free_port() . '", $code, $message, STREAM_SERVER_BIND);
        $client = stream_socket_client("udp://" . $udp = stream_socket_get_name($server, false));
        fwrite($client, "12345"); stream_socket_sendto($client, "123");
        stream_socket_recvfrom($server, 100, STREAM_PEEK); stream_socket_recvfrom($server, 100); fread($server, 100);
        [$left, $right] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        fwrite($left, str_repeat("x", 1000)); fread($right, 1000);
        echo json_encode([$tcp, $udp]);');
    [$tcp, $udp] = $profile->json();
    $expected = [
        "connect $tcp" => 5,
        "connect $udp" => 1,
        'connect app-{id}.sock' => 1,
        "exchange $udp" => 2,
        'exchange app-{id}.sock' => 1,
    ];
    ksort($expected);
    same($expected, operation_counts($profile, 'network'));
    foreach (['io-read', 'io-write'] as $type) {
        same(6 + 4 + 5 * 6 + 8 + 1000, array_sum($profile->stacks($type, '--label', 'io.kind=socket')), $type);
    }
});

test('traffic inside another call is no operation, and a socket that was opened there stays that call\'s', function () {
    $peer = line_server();
    $profile = talking('$own = stream_socket_client($argv[1]); fgets($own);
        $theirs = Sonde\with_operation("cache", "open", fn () => stream_socket_client($argv[1]));
        Sonde\with_operation("cache", "get", fn () => ask($own, "inside"));
        fgets($theirs); ask($theirs, "outside"); ask($own, "outside");', $peer);
    same(["connect $peer" => 1, "exchange $peer" => 1], operation_counts($profile, 'network'));
    same(7 + 8 + 8, array_sum($profile->stacks('io-write')), 'bytes written');
});

test('a persistent socket is counted in each request, and connects once', function () {
    $peer = line_server();
    $worker = new CgiWorker(TALK . '$socket = pfsockopen("tcp://' . $peer . '");
        ftell($socket) || fgets($socket); echo ask($socket, "a"), ask($socket, "b");');
    for ($i = 0; $i < 3; $i++) {
        same("a\nb\n", $worker->get('/'));
    }
    $worker->spool->await(3);
    same(["connect $peer" => 1, "exchange $peer" => 6], operation_counts($worker->spool, 'network'));
    same(2, operations($worker->spool)["exchange $peer"]['max_per_request']);
});

test('a forked child and its parent each count their own exchanges', function () {
    getenv('TEST_SANITIZER') && skip("the sanitizers' own locks do not survive a fork among threads");
    $peer = line_server();
    $profile = in_scratch(TALK . '$socket = stream_socket_client($argv[1]); fgets($socket); ask($socket, "before");
        if (!host_fork()) { ask($socket, "child"); ask($socket, "child"); exit; }
        host_wait(); ask($socket, "after");', arguments: [$peer], ini: with_host())->ok();
    same(["connect $peer" => 1, "exchange $peer" => 4], operation_counts($profile, 'network'));
    same(strlen("before\nchild\nchild\nafter\n"), array_sum($profile->stacks('io-write')));
});

test('threads each count their own, and close their persistent sockets when they end', function () {
    $peer = line_server();
    $script = php_script(TALK . '$socket = pfsockopen("tcp://' . $peer . '"); fgets($socket);
        for ($i = 0; $i < 100; $i++) { ask($socket, "line"); file_exists("/no/such/file"); }');
    $threads = 'function_exists("host_threads") ? host_threads($argv[1], 6) : print "none";';
    $profile = in_scratch($threads, arguments: [$script], ini: with_host())->ok();
    $profile->result()->stdout === '' || skip('this PHP has no ZTS');
    same(["connect $peer" => 6, "exchange $peer" => 600], operation_counts($profile, 'network'));
    same(600, operations($profile)['stat /no/such']['count']);
});

test('sockets that are open at the end, persistent or not, do no harm, also after a fatal error', function () {
    $peer = line_server();
    foreach ([0 => '', 255 => 'no_such_function();'] as $status => $end) {
        $script = busy_script(TALK . '$socket = pfsockopen("tcp://' . $peer . '");
            $other = fsockopen("tcp://' . $peer . '");
            echo fgets($socket), ask($socket, "a"), ask($other, "b"); burn(20); ' . $end);
        same(["connect $peer" => 2, "exchange $peer" => 2], operation_counts(unchanged($script, $status)['signal']));
    }
});

test('look-ups name a host, but no address and no domain that came from data', function () {
    $profile = talking('gethostbyname("localhost"); gethostbynamel(strtolower("LOCALHOST"));
        gethostbyname("127.0.0.1"); gethostbynamel("127.0.0.77"); gethostbyaddr("127.0.0.1");
        foreach (["dns_get_record", "checkdnsrr", "dns_check_record"] as $function) {
            // The type is refused before anything is asked.
            try { $function(strtolower("LOCALHOST"), $function === "dns_get_record" ? -2 : "?"); } catch (ValueError) {}
        }
        try { checkdnsrr("localhost", "?"); } catch (ValueError) {}');
    same(['lookup' => 5, 'lookup localhost' => 3, 'reverse lookup' => 1], operation_counts($profile, 'network'));
    same('localhost', operations($profile)['lookup localhost']['target']);
    same(3, operations($profile)['lookup']['errors']);
    keeps_secret($profile, '127.0.0');
});

test("a key of the request's query is no domain that the code spells, though PHP interns it", function () {
    $code = 'foreach ([...array_keys($_GET), "localhost"] as $name) {
        try { checkdnsrr($name, "?"); } catch (ValueError) {} }';
    $worker = new CgiWorker($code, ini: ['opcache.enable' => 0]);
    $worker->get('/?hunter2=1');
    $worker->spool->await(1);
    same(['lookup' => 1, 'lookup localhost' => 1], operation_counts($worker->spool, 'network'));
});

test('mail is counted with nothing of the message', function () {
    $ini = ['sendmail_path' => '"cat >> ' . scratch('sent') . '; test ! -e ' . scratch('broken') . '"'];
    $profile = in_scratch('mail("private-to@localhost", "private-subject", "private-body"); touch("broken");
        @mail("private-to@localhost", "private-subject", "private-body");', ini: $ini)->ok();
    same(2, substr_count(file_get_contents(scratch('sent')), 'private-body'));
    same(['mail' => 2], operation_counts($profile, 'network'));
    same(1, operations($profile)['mail']['errors']);
    keeps_secret($profile, 'private-');
});

test('sockets of every kind behave as without Sonde', function () {
    $script = busy_script('
        function show($stream) { echo json_encode(array_diff_key(stream_get_meta_data($stream), ["uri" => 1])), "\n"; }
        set_error_handler(function ($level, $message) { echo preg_replace("/\d{4,}/", "N", $message), "\n"; });
        for ($round = 0; $round < 10; $round++) {
            $path = __DIR__ . "/" . getmypid() . ".sock";
            foreach (["tcp://127.0.0.1:0", "udp://127.0.0.1:0", "unix://$path", "udg://$path"] as $address) {
                $scheme = strstr($address, ":", true);
                $flags = STREAM_SERVER_BIND | (in_array($scheme, ["tcp", "unix"]) ? STREAM_SERVER_LISTEN : 0);
                $server = stream_socket_server($address, $code, $message, $flags);
                $client = stream_socket_client("$scheme://" . stream_socket_get_name($server, false));
                $other = $flags & STREAM_SERVER_LISTEN ? stream_socket_accept($server) : $server;
                $ready = [$other]; $none = null;
                var_dump(stream_select($ready, $none, $none, 0), fwrite($client, "one\n"));
                $ready = [$other];
                var_dump(stream_select($ready, $none, $none, 5), fgets($other), feof($other));
                stream_set_blocking($other, false); var_dump(fread($other, 9), stream_socket_recvfrom($other, 9));
                show($client); show($other); show($server);
                fclose($other);
                $scheme === "unix" && var_dump(fwrite($client, "gone"), fread($client, 9), feof($client));
                file_exists($path) && unlink($path);
            }
            var_dump(stream_socket_client("unix://missing.sock", $code, $message), $code, $message);
            $before = memory_get_usage();
            $pair = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0); show($pair[0]);
            echo memory_get_usage() - $before, "\n";
        }
        echo json_encode(stream_get_transports()); burn(20);');
    foreach ([null, 'tracing', 'function'] as $jit) {
        $counts = operation_counts(unchanged($script, jit: $jit)['signal'], 'network');
        same(10, $counts['connect missing.sock'], "failed connections under JIT $jit");
    }
});

test('TLS works as without Sonde, also with the session of another stream, and handshakes are counted', function () {
    $certificate = certificate();
    $secure = line_server('tls://127.0.0.1:0', $certificate);
    $plain = line_server('tcp://127.0.0.1:0', $certificate);
    $script = busy_script(TALK . '
        [$secure, $plain, $certificate] = ' . var_export([$secure, $plain, $certificate], true) . ';
        $trusting = fn () => stream_context_create(["ssl" => ["cafile" => $certificate, "peer_name" => "localhost"]]);
        $first = stream_socket_client("tls://$secure", context: $trusting());
        echo fgets($first), ask($first, "one"), json_encode(stream_get_meta_data($first));
        $second = stream_socket_client($plain, context: $trusting());
        echo fgets($second), ask($second, "starttls");
        var_dump(stream_socket_enable_crypto($second, true, STREAM_CRYPTO_METHOD_TLS_CLIENT, $first));
        echo ask($second, "two"), ask($first, "three");
        var_dump(stream_socket_client("tls://$secure")); burn(20);');
    $profile = unchanged($script, extensions: ['openssl'])['signal'];
    $expected = [
        "TLS handshake $plain" => 1,
        "connect $plain" => 1,
        "connect $secure" => 2,
        "exchange $plain" => 2,
        "exchange $secure" => 2,
    ];
    ksort($expected);
    same($expected, operation_counts($profile, 'network'));
    same(1, operations($profile)["connect $secure"]['errors'], 'certificates that are not trusted');
});
