<?php

// Usage: php tests/engine/select.php DIR...
// Lists the .phpt files under the directories, without those that could reach beyond this machine's loopback or into
// its services. It errs on the side of leaving out.

declare(strict_types=1);

const LOOPBACK = '(?:localhost|127\.\d+\.\d+\.\d+|\[?::1\]?)(?![\w.@-])';
/** These build their addresses, but only those of servers that they start on loopback. */
const OWN_SERVERS = ['ext/curl/tests/server.inc', 'ext/mysqli/tests/connect.inc', 'ext/mysqli/tests/fake_server.inc'];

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
        'other tests' => '~^--REDIRECTTEST--~m',
        "a host of cURL's" => '~(?:\bcurl_init\s*\(|\bCURLOPT_URL\s*(?:,|=>))\s*[\'"](?!file:|\{?\$host\b|[\'"])~',
        "a host in cURL's variable" => '~\A(?=.*\bcurl_init\b).*\$\w*url\w*\s*=\s*[\'"](?!file:|\{?\$host\b)~is',
        "cURL's way round the URL" => '~\bCURLOPT_(?:\w*PROXY|CONNECT_TO|RESOLVE|DNS_\w+|DOH_URL|\w*UNIX_SOCKET\w*)\b~',
        "a host of mysqli's" => '~(?:mysqli_connect|new mysqli|\$mysqli->\w+(?:connect|construct))'
            . '\s*\(\s*[\'"](?!(?:p:)?(?:[\'"]|\$host))~',
        "mysqli's default server" => '~\bmysqli\.default_(?:host|port|socket)\b~',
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

/** An include without a directory is the one beside the file, if there is one. Otherwise it may be any of that name. */
function is_unfit(string $path, string $text, array $unfitIncludes): bool
{
    preg_match_all('~([\w.]/)?([\w.-]+\.(?:inc|php))\b~', $text, $includes, PREG_SET_ORDER);
    foreach ($includes as [, $directory, $name]) {
        $beside = dirname($path) . "/$name";
        $isBeside = $directory === '' && is_file($beside);
        if ($isBeside ? in_array($beside, $unfitIncludes) : in_array($name, array_map('basename', $unfitIncludes))) {
            return true;
        }
    }
    return reaches_out($text);
}

$includes = [];
foreach (['Zend', 'ext', 'sapi', 'tests'] as $directory) {
    $includes += sources($directory, '~(?:^|/)tests/.*\.(?:inc|php)$~');
}
$includes = array_diff_key($includes, array_flip(OWN_SERVERS));
$unfit = [];
do {
    $known = count($unfit);
    $unfit = array_filter(array_keys($includes), fn (string $path): bool => is_unfit($path, $includes[$path], $unfit));
} while (count($unfit) > $known);

$leftOut = 0;
foreach (array_slice($argv, 1) as $directory) {
    foreach (sources($directory, '~\.phpt$~') as $path => $text) {
        if (is_unfit($path, $text, $unfit)) {
            $leftOut++;
        } else {
            echo "$path\n";
        }
    }
}
fwrite(STDERR, "Left out $leftOut tests that name a host, an address or a service.\n");
