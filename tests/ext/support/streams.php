<?php

// For tests of files and sockets.

declare(strict_types=1);

use Sonde\Tests\Profile;

require_once __DIR__ . '/operations.php';
require_once __DIR__ . '/parity.php';

/** Starts line_server.php, and returns the address that it listens on, without the scheme. */
function line_server(string $address = 'tcp://127.0.0.1:0', string ...$certificate): string
{
    $server = start([PHP_BINARY, '-n', __DIR__ . '/line_server.php', $address, ...$certificate]);
    return trim(eventually(fn () => str_ends_with($server->stdout(), "\n") ? $server->stdout() : '', 'it listens'));
}

/** A file with a new key and a certificate for localhost that it has signed. */
function certificate(): string
{
    $key = openssl_pkey_new(['private_key_type' => OPENSSL_KEYTYPE_EC, 'curve_name' => 'prime256v1']);
    openssl_x509_export(openssl_csr_sign(openssl_csr_new(['commonName' => 'localhost'], $key), null, $key, 1), $signed);
    openssl_pkey_export($key, $private);
    return scratch('server.pem', $signed . $private);
}

/**
 * Starts code in the scratch directory, so that relative paths are the same in every run. With ZTS, chdir() would not
 * reach the paths of sockets.
 */
function in_scratch(string $code, mixed ...$options): Profile
{
    return profile(php_script($code), ...$options, wrapper: ['env', '-C', scratch()]);
}

/** ['function' => bytes] for the functions that the script itself calls. */
function bytes_by_function(Profile $profile, string $type, string ...$options): array
{
    $bytes = [];
    foreach ($profile->stacks($type, ...$options) as $stack => $value) {
        $function = explode(';', $stack)[1] ?? $stack;
        $bytes[$function] = ($bytes[$function] ?? 0) + $value;
    }
    ksort($bytes);
    return $bytes;
}
