<?php

// Usage: php bench/agent.php WORKERS MINUTES [PATHS]
// Plays a generated spool back in real time, with an agent for each back end, and prints what each minute cost them.

declare(strict_types=1);

use Sonde\Tests\Recording;

const BACKENDS = ['pyroscope', 'datadog', 'otlp'];
const CHUNKS_A_SECOND = 2;
const SEGMENT_SECONDS = 600;

// As the router of PHP's own web server, this file is the back end: it takes everything, and counts.
if (PHP_SAPI === 'cli-server') {
    file_put_contents(getenv('SINK') . '/' . explode('/', $_SERVER['REQUEST_URI'])[1], '.', FILE_APPEND);
    exit;
}

require_once __DIR__ . '/../tests/support/Recording.php';

/** @return Generator<int, string> a worker's chunks, by the sequence number of their segment, dated from $start */
function chunks(string $directory, int $pid, int $start): Generator
{
    for ($sequence = 0; $file = @fopen("$directory/$pid-$sequence.sonde", 'r'); $sequence++) {
        $preamble = fread($file, 12);
        while ($head = fread($file, 8)) {
            $payload = (string) fread($file, unpack('V', $head)[1]);
            if ($preamble) {
                $shift = $sequence * SEGMENT_SECONDS * 10 ** 9;
                $times = [Recording::numbers(Recording::START + $shift), Recording::numbers($start + $shift)];
                $payload = str_replace($times[0], $times[1], $payload);
                $head = $preamble . pack('VV', strlen($payload), crc32($payload));
                $preamble = '';
            }
            yield $sequence => $head . $payload;
        }
    }
}

/** @return array{float, float} the CPU seconds so far, and the peak megabytes since the last call */
function cost(int $pid): array
{
    $seconds = (int) file_get_contents("/proc/$pid/schedstat") / 1e9;
    preg_match('/VmHWM:\s*(\d+)/', (string) file_get_contents("/proc/$pid/status"), $peak);
    file_put_contents("/proc/$pid/clear_refs", '5');
    return [$seconds, (int) $peak[1] * 1024 / 1e6];
}

$build = realpath(getenv('BUILD') ?: 'build');
[$workers, $minutes] = [(int) ($argv[1] ?? 200), (int) ($argv[2] ?? 12)];
$work = "$build/bench-agent-" . getmypid();
mkdir("$work/spool", 0750, true);
$generate = ["$build/make_spool", "$work/source", (string) $workers, (string) ($minutes * 60), $argv[3] ?? '1000'];
passthru(implode(' ', array_map('escapeshellarg', $generate)));

$address = stream_socket_get_name(stream_socket_server('tcp://127.0.0.1:0'), false);
$quiet = [1 => ['file', '/dev/null', 'w'], 2 => ['file', '/dev/null', 'w']];
$sink = [PHP_BINARY, '-d', 'enable_post_data_reading=0', '-S', $address, __FILE__];
$processes = ['sink' => proc_open($sink, $quiet, $pipes, null, ['SINK' => $work])];
try {
    $spent = array_fill_keys(BACKENDS, 0.0);
    foreach (BACKENDS as $name) {
        $command = ["$build/sonde", 'agent', '--to', $name, '--url', "http://$address/$name", "$work/spool"];
        $processes[$name] = proc_open($command, [], $pipes, null, []);
    }
    $start = microtime(true);
    $sources = [];
    foreach (range(1000, 999 + $workers) as $pid) {
        $sources[$pid] = chunks("$work/source", $pid, (int) ($start * 1e9));
    }
    // Each minute is read off half a minute late, when the agents have sent it.
    for ($tick = 1; $tick <= ($minutes * 60 + 30) * CHUNKS_A_SECOND; $tick++) {
        usleep(max(0, (int) (($start + $tick / CHUNKS_A_SECOND - microtime(true)) * 1e6)));
        foreach (array_filter($sources, fn (Generator $source): bool => $source->valid()) as $pid => $source) {
            file_put_contents("$work/spool/$pid-{$source->key()}.sonde", $source->current(), FILE_APPEND);
            $source->next();
        }
        $second = $tick / CHUNKS_A_SECOND;
        if (is_int($second) && $second > 60 && $second % 60 === 30) {
            printf('minute %2d', intdiv($second, 60));
            foreach (BACKENDS as $name) {
                [$seconds, $megabytes] = cost(proc_get_status($processes[$name])['pid']);
                $requests = strlen((string) @file_get_contents("$work/$name"));
                file_put_contents("$work/$name", '');
                $percent = ($seconds - $spent[$name]) / 60 * 100;
                printf(' | %s %.2f%% %3d MB %2d requests', $name, $percent, $megabytes, $requests);
                $spent[$name] = $seconds;
            }
            echo "\n";
        }
    }
} finally {
    foreach (array_reverse($processes) as $process) {
        proc_terminate($process);
        proc_close($process);
    }
    exec('rm -rf ' . escapeshellarg($work));
}
