<?php

// Usage: leaves.php CASES NAME=SECONDS...
// Alternates each case's loop with its twin, which lacks the leaf, and prints the CPU time of both.

require __DIR__ . '/clock.php';
require $argv[1];

$times = [];
foreach (array_slice($argv, 2) as $argument) {
    [$name, $seconds] = explode('=', $argument);
    $input = "input_$name"();
    // Blocks of a few milliseconds are long against the clock's cost, and short against the machine's moods.
    // One timing could be of the JIT compiling the loop.
    $rounds = 1;
    while (min(array_map(fn () => cpu_time_of("loop_$name", $rounds, $input), [1, 2, 3])) < 2e6 || $rounds < 16) {
        "twin_$name"($rounds *= 2, $input);
    }
    for ($loop = $twin = 0; $loop < $seconds * 1e9;) {
        $loop += cpu_time_of("loop_$name", $rounds, $input);
        $twin += cpu_time_of("twin_$name", $rounds, $input);
    }
    $times[$name] = ['loop' => $loop, 'twin' => $twin];
}
echo json_encode($times);
