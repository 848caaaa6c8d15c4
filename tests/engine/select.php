<?php

// Usage: php tests/engine/select.php DIR...
// Lists the .phpt files under the directories, without those that could reach beyond this machine's loopback or into
// its services. It errs on the side of leaving out.

declare(strict_types=1);

const LOOPBACK = '(?:localhost|127\.\d+\.\d+\.\d+|\[?::1\]?)(?![\w.@-])';

function reaches_out(string $text): bool
{
    $text = preg_replace('/^--CREDITS--\R.*?(?=^--[A-Z_]+--)/ms', '', $text);
    $patterns = [
        'a URL' => '~\b(?:https?|ftps?|tcp|udp|ssl|tls)://(?!(?:\w+(?::\w*)?@)?' . LOOPBACK . ')~i',
        'a domain' => '~[a-z0-9]\.(?:com|net|org|edu|gov|io|de|uk|invalid|example|local|tld)\b(?!\()~i',
        'an IPv4 address' => '~(?<![\w.])(?!127\.)\d{1,3}(?:\.\d{1,3}){3}(?![\w.])~',
        'an IPv6 address' => '~\[(?!::1\])[0-9a-f]*:[0-9a-f]*:[0-9a-f:]*\]~i',
        'a look-up' => '~\b(?:gethostby\w+|dns_\w+|checkdnsrr|getmxrr|getaddrinfo)\b~i',
        'a service' => '~\b(?:syslog|openlog|sendmail_path)\b|\bmail\s*\(~i',
    ];
    foreach ($patterns as $pattern) {
        if (preg_match($pattern, $text)) {
            return true;
        }
    }
    // A bare word can be a host too.
    $connects = '~\b(?:p?fsockopen|stream_socket_(?:client|server))\s*\(\s*';
    return preg_match($connects . '[\'"](?!\w+://|' . LOOPBACK . ')~i', $text)
        || (preg_match("$connects~i", $text) && !preg_match('~' . LOOPBACK . '|\b(?:unix|udg)://~', $text));
}

/** @return array<string, string> Contents by path. */
function sources(string $directory, string $pattern): array
{
    $files = new RecursiveIteratorIterator(new RecursiveDirectoryIterator($directory, FilesystemIterator::SKIP_DOTS));
    $paths = preg_grep($pattern, array_keys(iterator_to_array($files)));
    sort($paths);
    return array_combine($paths, array_map('file_get_contents', $paths));
}

function is_unfit(string $text, array $unfitIncludes): bool
{
    preg_match_all('~[\w.-]+\.(?:inc|php)\b~', $text, $names);
    return reaches_out($text) || array_intersect($names[0], array_map('basename', array_keys($unfitIncludes)));
}

$includes = sources('.', '~/tests/.*\.(?:inc|php)$~');
$unfit = [];
do {
    $known = count($unfit);
    $unfit = array_filter($includes, fn (string $text): bool => is_unfit($text, $unfit));
} while (count($unfit) > $known);

$leftOut = 0;
foreach (array_slice($argv, 1) as $directory) {
    foreach (sources($directory, '~\.phpt$~') as $path => $text) {
        if (is_unfit($text, $unfit)) {
            $leftOut++;
        } else {
            echo "$path\n";
        }
    }
}
fwrite(STDERR, "Left out $leftOut tests that name a host, an address or a service.\n");
