<?php

// Includes with garbage collection, for the timeline.

for ($round = $sum = 0; $round < (int) $argv[1]; $round++) {
    $sum += include __DIR__ . '/cycle.php';
}
echo $sum, "\n";
