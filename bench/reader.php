<?php

// Usage: php bench/reader.php WORKERS
// Prints the elapsed time, CPU time and peak memory of each reading verb, on a generated hour of that many workers.

declare(strict_types=1);

/** @param list<string> $argv */
function execute(array $argv): void
{
    $process = proc_open($argv, [1 => ['file', '/dev/null', 'w']], $pipes);
    if ($process === false || proc_close($process) !== 0) {
        throw new RuntimeException('failed: ' . implode(' ', $argv));
    }
}

$build = getenv('BUILD') ?: 'build';

// The kernel keeps one peak for all of a process's children, so each measurement has a process of its own.
if (($argv[1] ?? '') === '--measure') {
    $start = hrtime(true);
    execute(["$build/sonde", ...array_slice($argv, 2)]);
    $elapsed = (hrtime(true) - $start) / 1e9;
    $usage = getrusage(1) ?: [];
    $seconds = $usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']
        + ($usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec']) / 1e6;
    $megabytes = $usage['ru_maxrss'] * 1024 / 1e6;
    $verb = implode(' ', array_slice($argv, 2, -1));
    printf("%-40s %6.1f s %6.1f s of CPU %6d MB\n", $verb, $elapsed, $seconds, $megabytes);
    exit;
}

$spool = "$build/bench-spool";
passthru(implode(' ', array_map('escapeshellarg', ["$build/make_spool", $spool, $argv[1] ?? '64', '3600'])));
try {
    printf("%d MB\n", array_sum(array_map('filesize', glob("$spool/*") ?: [])) / 1e6);
    $verbs = [
        'report', 'report --threads 1', 'report --since 2024-01-02T04:00:00Z', 'report --html -',
        'export -f pprof', 'export -f folded', 'export -f speedscope', 'export -f callgrind',
    ];
    foreach ($verbs as $verb) {
        $command = [PHP_BINARY, __FILE__, '--measure', ...explode(' ', $verb), $spool];
        passthru(implode(' ', array_map('escapeshellarg', $command)));
    }
} finally {
    array_map('unlink', glob("$spool/*") ?: []);
    rmdir($spool);
}
