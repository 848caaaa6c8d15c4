<?php

// Usage: naps.php SECONDS WORK SLEEP
// Alternates work and sleep, both in microseconds, until it has used so much CPU time. Prints what each took.

require __DIR__ . '/clock.php';

function work(int $rounds): int
{
    for ($i = $x = 0; $i < $rounds; $i++) {
        $x = ($x * 31 + 7) % 1000003;
    }
    return $x;
}

/** Returns the wall time. The first reading after a sleep is slow, so it is spent here rather than on measuring. */
function nap(int $microseconds): int
{
    $start = hrtime(true);
    usleep($microseconds);
    cpu_clock();
    return hrtime(true) - $start;
}

function loop(float $seconds, int $work, int $sleep): array
{
    $rounds = 1000;
    $sleepCpu = $sleepWall = 0;
    [$firstQueue, $firstCpu, $firstWall] = [queue_clock(), cpu_clock(), hrtime(true)];
    for ($after = $firstCpu; $after - $firstCpu < $seconds * 1e9;) {
        work($rounds);
        // The time between two readings includes the cost of one, which the first pair measures.
        $worked = cpu_clock();
        $before = cpu_clock();
        $rounds += ($worked - $after < $work * 1000 ? 1 : -1) * intdiv($rounds, 20);
        $sleepWall += nap($sleep);
        $after = cpu_clock();
        $sleepCpu += $after - $before - ($before - $worked);
    }
    [$cpu, $wall, $queue] = [$after - $firstCpu, hrtime(true) - $firstWall, queue_clock() - $firstQueue];
    return compact('cpu', 'wall', 'queue', 'sleepCpu', 'sleepWall');
}

echo json_encode(loop((float) $argv[1], (int) $argv[2], (int) $argv[3]));
