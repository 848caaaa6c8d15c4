<?php

// What every PHP can show without a server. tests/clients has the rest.

declare(strict_types=1);

require_once __DIR__ . '/support/operations.php';
require_once __DIR__ . '/support/parity.php';

/** Runs code in which URL is refused, with Sonde and without, and expects so many failed calls by method. */
function unanswered(string $code, array $calls, string ...$extensions): void
{
    $host = '127.0.0.1:' . free_port();
    $script = php_script("const URL = 'http://s3cret:s3cret@$host/rates/978?key=s3cret';
        \$before = memory_get_usage(); $code echo memory_get_usage() - \$before;");
    $expected = array_combine(array_map(fn ($method) => "$method $host/rates/{id}", array_keys($calls)), $calls);

    foreach (unchanged($script, extensions: $extensions) as $profile) {
        same($expected, operation_counts($profile, 'http'));
        same($expected, operation_errors($profile, 'http'));
        same([], array_keys(operations($profile, 'network')));
        keeps_secret($profile, 's3cret');
    }
}

test('a refused http:// stream is a failed call', function () {
    unanswered(
        'var_dump(file(URL), fopen(URL, "r", context: stream_context_create(["http" => ["method" => "PUT"]])));',
        ['GET' => 1, 'PUT' => 1]
    );
});

test('a refused transfer of cURL is a failed call, alone or among others', function () {
    unanswered('
        $handle = curl_init(URL);
        curl_setopt_array($handle, [CURLOPT_PROXY => "", CURLOPT_POST => true]);
        var_dump(curl_exec($handle), curl_errno($handle));
        $multi = curl_multi_init();
        foreach ([$handle, clone $handle, curl_copy_handle($handle)] as $each) curl_multi_add_handle($multi, $each);
        while (curl_multi_exec($multi, $left) === 0 && $left) curl_multi_select($multi);
        var_dump(curl_multi_info_read($multi)["result"]);', ['POST' => 4], 'curl');
});
