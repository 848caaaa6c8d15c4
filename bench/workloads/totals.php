<?php

// Allocates and throws known amounts, each in a function with the name of the type, and prints them.

function alloc(int $blocks): int
{
    for ($i = 0; $i < $blocks; $i++) {
        // With its header, a block of 4,000 bytes.
        $text = str_repeat('x', 3968 + $i % 2);
    }
    return 4000 * $blocks;
}

function exceptions(int $throws): int
{
    for ($i = 0; $i < $throws; $i++) {
        try {
            throw new RuntimeException();
        } catch (RuntimeException) {
        }
    }
    return $throws;
}

echo json_encode(['alloc' => alloc(2_000_000), 'exceptions' => exceptions(100_000)]);
