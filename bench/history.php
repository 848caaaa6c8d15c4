<?php

// Usage: php bench/history.php [DAYS [MINUTES]]
// Archives a generated month of 64 busy workers with a daily deploy, then follows them live for some minutes, and times
// the server meanwhile. docs/history.md has the method. With KEEP=1 the month is left in the build directory, and a
// later run takes it from there.

declare(strict_types=1);

const WORKERS = 64;
const PATHS = 300_000;
const SPOOL_SIZE = 256 << 20;
const SEGMENT_SECONDS = 240; // by then the spool has gained a third of its size, which ends a segment
const TOKEN = 'only-for-this-benchmark';

$build = getenv('BUILD') ?: 'build';
$home = "$build/bench-history";
$spool = "$home/spool";

/** @return resource */
function launch(string|int ...$argv): mixed
{
    $process = proc_open(array_map('strval', $argv), [1 => ['pipe', 'w']], $GLOBALS['pipes']);
    return $process ?: throw new RuntimeException("cannot start $argv[0]");
}

function execute(string|int ...$argv): void
{
    $process = proc_open(array_map('strval', $argv), [1 => ['file', '/dev/null', 'w'], 2 => ['pipe', 'w']], $pipes);
    $errors = stream_get_contents($pipes[2]);
    if ($process === false || proc_close($process) !== 0) {
        throw new RuntimeException(implode(' ', $argv) . " failed: $errors");
    }
}

function generate(string $directory, int $workers, int $seconds, int $start, int ...$loaded): void
{
    $version = '1.' . gmdate('md', $start - 14 * 3600); // a deploy each day at 14:00
    execute("$GLOBALS[build]/make_spool", $directory, $workers, $seconds, PATHS, $start, $version, ...$loaded);
}

function remove_recordings(string $directory): void
{
    array_map('unlink', glob("$directory/*.sonde") ?: []);
}

function size_of(string $pattern): int
{
    clearstatcache();
    return array_sum(array_map('filesize', glob($pattern) ?: []));
}

/**
 * The month's recordings would take 900 GB. So each step that history still tells apart by then gets one minute of an
 * eighth of the workers at a fixed 100 Hz, which has enough samples to fill its block.
 */
function archive_month(string $spool, int $days, int $end): int
{
    $peak = 0;
    for ($time = intdiv($end - $days * 86_400, 3600) * 3600, $count = 1; $time < $end; $count++) {
        generate($spool, WORKERS / 8, 60, $time);
        $age = $end - $time;
        $step = $age > 60 * 3600 ? 3600 : ($age > 8 * 3600 ? 600 : 60);
        $time += $step;
        if ($count % 10 === 0 || $time >= $end) {
            execute("$GLOBALS[build]/sonde", 'archive', '--once', $spool);
            remove_recordings($spool);
            $peak = max($peak, size_of("$spool/history/*"));
        }
    }
    return $peak;
}

/** As the extension does: the oldest go, down to a tenth below the limit, and the spool's list tells of it. */
function evict(string $spool): void
{
    static $from = null;
    if (size_of("$spool/*.sonde") <= SPOOL_SIZE) {
        return;
    }
    for ($files = glob("$spool/*.sonde") ?: []; size_of("$spool/*.sonde") > 0.9 * SPOOL_SIZE; unlink($file)) {
        $start = (int) basename($file = (string) array_shift($files));
        $from ??= $start;
        $times = array_map(fn (int $time): int => $time * 10 ** 9, [$from, $start + SEGMENT_SECONDS, time()]);
        file_put_contents("$spool/.draft", pack('P4', 1, ...$times));
        rename("$spool/.draft", "$spool/.evicted");
    }
}

/** Appends each worker's chunks when they are due. Never returns. */
function feed(string $from, string $spool): never
{
    for ($written = [];; usleep(500_000)) {
        foreach (glob("$from/*.sonde") ?: [] as $path) {
            $name = basename($path);
            [$chunks, $offset] = $written[$name] ?? [0, 0];
            $due = min(2 * (microtime(true) - (int) $name), 2 * SEGMENT_SECONDS);
            if ($chunks + 1 > $due) {
                continue;
            }
            $file = fopen($path, 'r') ?: throw new RuntimeException();
            fseek($file, $offset);
            for ($bytes = $offset ? '' : fread($file, 12); $chunks + 1 <= $due; $chunks++) {
                $header = (string) fread($file, 8);
                $bytes .= $header . fread($file, unpack('V', $header)[1]);
            }
            file_put_contents("$spool/$name", $bytes, FILE_APPEND);
            $written[$name] = [$chunks, $offset + strlen($bytes)];
        }
        evict($spool);
    }
}

/** @return array{float, int} The seconds of CPU time that a process has used, and the most bytes that it has had. */
function usage_of(int $pid): array
{
    $fields = explode(' ', (string) file_get_contents("/proc/$pid/stat"));
    preg_match('/VmHWM:\s*(\d+)/', (string) file_get_contents("/proc/$pid/status"), $peak);
    return [((int) $fields[13] + (int) $fields[14]) / 100, 1024 * (int) $peak[1]];
}

/** With all its descendants, in bytes. */
function memory_of(int $pid): int
{
    preg_match('/VmRSS:\s*(\d+)/', (string) @file_get_contents("/proc/$pid/status"), $own);
    $lists = glob("/proc/$pid/task/*/children") ?: [];
    $children = implode(' ', array_map(fn ($list) => @file_get_contents($list), $lists));
    $others = array_map(fn ($child) => memory_of((int) $child), array_filter(explode(' ', $children)));
    return 1024 * (int) ($own[1] ?? 0) + array_sum($others);
}

function request(string $url): CurlHandle
{
    $handle = curl_init($url) ?: throw new RuntimeException();
    curl_setopt($handle, CURLOPT_RETURNTRANSFER, true);
    curl_setopt($handle, CURLOPT_HTTPHEADER, ['Authorization: Bearer ' . TOKEN]);
    return $handle;
}

/** @param list<float> $times */
function summary(array $times): string
{
    sort($times);
    return sprintf('median %.2f s, slowest %.2f s of %d', $times[intdiv(count($times), 2)], end($times), count($times));
}

/** @param list<string> $urls Each differs, so that no cache answers. */
function time_each(string $title, array $urls): void
{
    $times = [];
    foreach ($urls as $url) {
        $answer = curl_exec($handle = request($url));
        if (curl_getinfo($handle, CURLINFO_RESPONSE_CODE) !== 200) {
            throw new RuntimeException("$url: $answer");
        }
        $times[] = curl_getinfo($handle, CURLINFO_TOTAL_TIME);
    }
    printf("%-44s %s\n", $title, summary($times));
}

function any_hour(int $days): string
{
    $start = time() - mt_rand(3600, $days * 86_400);
    return sprintf('since=@%d&until=@%d', $start, $start + 3600);
}

/** Ten people who each ask for the next view as soon as they have one. */
function browse(string $base, int $days, int $server): void
{
    $all = curl_multi_init();
    $ask = fn () => curl_multi_add_handle(
        $all,
        request("$base/api/view?" . (mt_rand(0, 2) ? any_hour($days) : 'since=' . mt_rand(60, $days * 1440) . 'm')),
    );
    array_map($ask, range(1, 10));
    [$times, $refused, $peak] = [[], 0, 0];
    for ($end = time() + 30; time() < $end; curl_multi_select($all, 0.02)) {
        curl_multi_exec($all, $running);
        while ($done = curl_multi_info_read($all)) {
            $times[] = curl_getinfo($done['handle'], CURLINFO_TOTAL_TIME);
            $refused += curl_getinfo($done['handle'], CURLINFO_RESPONSE_CODE) !== 200;
            curl_multi_remove_handle($all, $done['handle']);
            $ask();
        }
        $peak = max($peak, memory_of($server));
    }
    printf("%-44s %s; %d refused; %d MB\n", 'Ten people at once', summary($times), $refused, $peak / 1e6);
}

function time_server(string $home, string $spool, int $days): void
{
    file_put_contents("$home/token", TOKEN);
    chmod("$home/token", 0600);
    $options = ['--no-archive', '--listen', '127.0.0.1:0', '--token-file', "$home/token"];
    $server = launch("$GLOBALS[build]/sonde", 'serve', ...$options, ...[$spool]);
    try {
        $base = strstr((string) fgets($GLOBALS['pipes'][1]), '/?', true);
        $each = fn (string $format) => array_map(fn ($i) => $base . sprintf($format, $i), range(1, 5));
        $version = fn (int $ago) => 'version=1.' . gmdate('md', time() - $ago * 86_400);
        time_each("The month's overview", $each("/api/view?since={$days}d%ds"));
        time_each("A week's", $each('/api/view?since=7d%ds'));
        time_each("A day's", $each('/api/view?since=1d%ds'));
        time_each('The last hour', $each('/api/view?since=1h%ds'));
        time_each('Any hour of the last day', array_map(fn () => "$base/api/view?" . any_hour(1), range(1, 20)));
        time_each('Any hour of the month', array_map(fn () => "$base/api/view?" . any_hour($days), range(1, 20)));
        time_each('The last 15 minutes', $each('/api/view?since=15m%ds'));
        time_each('Two releases compared', $each("/api/view?before={$version(2)}&after={$version(1)}&since=99d%ds"));
        time_each('The month as `report --json` gives it', $each("/api/report?since={$days}d%ds"));
        browse((string) $base, $days, proc_get_status($server)['pid']);
    } finally {
        proc_terminate($server);
    }
}

if (($argv[1] ?? '') === '--feed') {
    feed("$home/future", $spool);
}
[$days, $minutes] = [(int) ($argv[1] ?? 30), (int) ($argv[2] ?? 10)];
mt_srand(1);
$children = [];
try {
    if (!is_dir("$spool/history")) {
        mkdir($spool, 0750, true);
        $peak = archive_month($spool, $days, intdiv(time(), 60) * 60);
        printf("%-44s %d MB at most\n", "$days days", $peak / 1e6);
    }
    // A full spool first, and then the time of the measurements.
    $segments = intdiv(60 * ($minutes + 21), SEGMENT_SECONDS) + 1;
    generate("$home/future", WORKERS, $segments * SEGMENT_SECONDS, time() - 13 * 60, SEGMENT_SECONDS);
    $children[] = launch(PHP_BINARY, __FILE__, '--feed');
    sleep(10);
    execute("$build/sonde", 'archive', '--once', $spool);
    $children[] = $archiver = launch("$build/sonde", 'archive', $spool);
    $pid = proc_get_status($archiver)['pid'];
    sleep(75); // its first passes come close together
    $before = usage_of($pid)[0];
    sleep(60 * $minutes);
    [$seconds, $bytes] = usage_of($pid);
    $share = 100 * ($seconds - $before) / (60 * max($minutes, 1));
    printf("%-44s %.2f%% of a core; %d MB\n", "Archiving for $minutes minutes", $share, $bytes / 1e6);
    $sizes = [size_of("$spool/history/*") / 1e6, size_of("$spool/*.sonde") / 1e6];
    printf("%-44s %d MB; the spool %d MB\n", 'The history', ...$sizes);
    time_server($home, $spool, $days);
} finally {
    foreach ($children as $child) {
        proc_terminate($child);
        proc_close($child);
    }
    remove_recordings($spool);
    execute('rm', '-rf', "$spool/.evicted", getenv('KEEP') ? "$home/future" : $home);
}
