<?php

// Usage: bursts.php SECONDS LENGTH [CYCLE]
// Works in bursts of LENGTH microseconds, until it has used so much CPU time. They start every CYCLE microseconds, or
// else after random pauses. Prints the CPU time of their early and late halves.

require __DIR__ . '/clock.php';

function spin(int $microseconds): void
{
    for ($end = hrtime(true) + 1000 * $microseconds; hrtime(true) < $end;) {
        for ($i = 0; $i < 200; $i++) {
            continue;
        }
    }
}

function early(int $microseconds): void
{
    spin($microseconds);
}

function late(int $microseconds): void
{
    spin($microseconds);
}

[$seconds, $length, $cycle] = [(float) $argv[1], (int) $argv[2], (int) ($argv[3] ?? 0)];
mt_srand(1);
for ($early = $late = 0; $early + $late < $seconds * 1e9;) {
    usleep($cycle ? $cycle - intdiv(hrtime(true), 1000) % $cycle : mt_rand(0, 2 * $length));
    $early += cpu_time_of('early', intdiv($length, 2));
    $late += cpu_time_of('late', intdiv($length, 2));
}
echo json_encode(compact('early', 'late'));
