<?php

// Usage: nested.php SECONDS
// Calls small functions whose frames take each other's places, and prints the stacks that can occur.

require __DIR__ . '/clock.php';

function a1($x)
{
    return a2($x) + a3($x + 1);
}

function a2($x)
{
    return a3($x) ^ 5;
}

function a3($x)
{
    return $x * 3 % 1001;
}

function b1($x)
{
    return b2($x) + crc32("$x");
}

function b2($x)
{
    return b3($x) - 1;
}

function b3($x)
{
    return abs($x - 500);
}

function c1($x)
{
    return $x + 1;
}

function loop($x)
{
    for ($i = 0; $i < 10000; $i++) {
        $x = c1(b1(a1($x))) % 1000;
    }
}

while (cpu_clock() < $argv[1] * 1e9) {
    loop(1);
}
echo json_encode([
    'loop', 'loop;a1', 'loop;a1;a2', 'loop;a1;a2;a3', 'loop;a1;a3', 'loop;c1',
    'loop;b1', 'loop;b1;crc32', 'loop;b1;b2', 'loop;b1;b2;b3', 'loop;b1;b2;b3;abs',
]);
