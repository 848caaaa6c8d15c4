<?php

// Cheap built-ins that allocate nothing, where a call hook costs most.

function call(int $rounds): int
{
    $sum = 0;
    for ($i = 0; $i < $rounds; $i++) {
        $sum += abs($i) + ord('sonde'[$i % 5]) + intdiv($i, 3) + max($i, 7);
    }
    return $sum;
}

echo call((int) $argv[1]), "\n";
