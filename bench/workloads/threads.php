<?php

// Runs for some seconds, `busy`, `waiting` or `stuck` in one wait, and prints the milliseconds of CPU that the
// process's other threads used each second, the ones that have ended included.

function other_threads(): float
{
    // A moment's sleep makes the kernel bring this thread's own figure up to date.
    usleep(1);
    $own = (int) file_get_contents('/proc/thread-self/schedstat');
    $usage = getrusage();
    // Sonde takes its own threads out of getrusage().
    $sonde = 0;
    foreach (glob('/proc/self/task/*') ?: [] as $task) {
        if (str_starts_with((string) @file_get_contents("$task/comm"), 'sonde-')) {
            $sonde += (int) file_get_contents("$task/schedstat");
        }
    }
    return ($usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']) * 1e3
        + ($usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec']) / 1e3 + ($sonde - $own) / 1e6;
}

function live(int $depth, string $manner, int $until): void
{
    if ($depth > 0) {
        live($depth - 1, $manner, $until);
        return;
    }
    if ($manner === 'stuck') {
        usleep(intdiv($until - hrtime(true), 1000) + 1);
    }
    while (hrtime(true) < $until) {
        if ($manner === 'waiting') {
            usleep(200000);
            continue;
        }
        for ($i = 0; $i < 100000; $i++) {
        }
    }
}

live(48, $argv[1], hrtime(true) + 600_000_000);
[$start, $before] = [hrtime(true), other_threads()];
live(48, $argv[1], $start + (int) ($argv[2] * 1e9));
echo (other_threads() - $before) / ((hrtime(true) - $start) / 1e9), "\n";
