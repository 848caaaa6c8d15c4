<?php

// The warnings of each view. Paths may be relative to the test's scratch directory.

declare(strict_types=1);

/** The texts of the report's warnings that have this code. */
function report_warnings(string $code, string ...$arguments): array
{
    $warnings = sonde('report', '--json', ...$arguments)->json()['warnings'];
    return array_column(array_filter($warnings, fn ($warning) => $warning['code'] === $code), 'text');
}

/** The same, once it is clear that the page has all of the report's warnings and no others. */
function page_warnings(string $code, string ...$arguments): array
{
    sonde('report', '--html', 'page.html', ...$arguments)->ok();
    [, $payload] = matches('~id="payload">(.*)</script>~', file_get_contents(scratch('page.html')));
    $lines = array_filter(json_decode($payload, true)['types'][0]['overview'], fn ($line) => $line[0] === 'Warning');
    same(array_column(sonde('report', '--json', ...$arguments)->json()['warnings'], 'text'), array_column($lines, 1));
    return report_warnings($code, ...$arguments);
}

/** What the doctor says of a spool, with a PHP that has no settings and a back end of the test's own. */
function doctor_on(string $spool): string
{
    $server = stream_socket_server('tcp://127.0.0.1:0');
    $env = [
        'SONDE_AGENT_TO' => 'pyroscope', 'SONDE_AGENT_URL' => 'http://' . stream_socket_get_name($server, false),
        'no_proxy' => '127.0.0.1', 'PHPRC' => scratch('php.ini', ''), 'PHP_INI_SCAN_DIR' => '', 'TMPDIR' => scratch(),
    ];
    $result = run([built('sonde'), 'doctor', '--php', php_binary(), $spool], $env, cwd: scratch());
    return strstr($result->stdout, 'Spool:');
}
