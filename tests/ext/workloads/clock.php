<?php

/** This thread's CPU time in nanoseconds. getrusage() brings the count up to date. */
function cpu_clock(): int
{
    static $file;
    $file ??= fopen('/proc/thread-self/schedstat', 'r');
    rewind($file);
    getrusage();
    return (int) fread($file, 20);
}

/** How long this thread has waited for a CPU, in nanoseconds. */
function queue_clock(): int
{
    return (int) explode(' ', file_get_contents('/proc/thread-self/schedstat'))[1];
}

function cpu_time_of(callable $work, mixed ...$arguments): int
{
    $start = cpu_clock();
    $work(...$arguments);
    return cpu_clock() - $start;
}
