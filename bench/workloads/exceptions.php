<?php

// Only throws and catches.

function refuse(int $code): void
{
    throw new RuntimeException('refused', $code);
}

for ($round = $sum = 0; $round < (int) $argv[1]; $round++) {
    try {
        refuse($round);
    } catch (RuntimeException $refusal) {
        $sum += $refusal->getCode();
    }
}
echo $sum, "\n";
