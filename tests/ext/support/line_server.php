<?php

// A server for the tests of sockets. Arguments: the address to listen on, and perhaps a certificate.
// It greets, and answers each line with the same line, except for these: "sleep MS", "bytes COUNT", "starttls".

declare(strict_types=1);

$context = stream_context_create(isset($argv[2]) ? ['ssl' => ['local_cert' => $argv[2]]] : []);
$server = stream_socket_server($argv[1], $code, $message, STREAM_SERVER_BIND | STREAM_SERVER_LISTEN, $context);
echo stream_socket_get_name($server, false), "\n";

for ($clients = []; $ready = [$server, ...$clients];) {
    $none = null;
    stream_select($ready, $none, $none, null);
    foreach ($ready as $stream) {
        if ($stream === $server) {
            if ($client = @stream_socket_accept($server)) {
                @fwrite($clients[(int) $client] = $client, "hello\n");
            }
        } elseif (($line = @fgets($stream)) === false) {
            unset($clients[(int) $stream]);
        } else {
            [$command, $number] = explode(' ', trim($line) . ' ');
            $command === 'sleep' && usleep(1000 * (int) $number);
            @fwrite($stream, $command === 'bytes' ? str_repeat('x', (int) $number - 1) . "\n" : $line);
            $command === 'starttls' && stream_socket_enable_crypto($stream, true, STREAM_CRYPTO_METHOD_TLS_SERVER);
        }
    }
}
