<?php

// Nothing but allocation: objects, strings and arrays. The argument is the number of rounds.

final class Point
{
    public function __construct(public int $x, public int $y)
    {
    }
}

function allocate(int $rounds): int
{
    $sum = 0;
    for ($i = 0; $i < $rounds; $i++) {
        $point = new Point($i, $i + 1);
        $name = 'point ' . $i;
        $row = ['name' => $name, 'point' => $point];
        $sum += count($row) + strlen($name);
    }
    return $sum;
}

echo allocate((int) $argv[1]), "\n";
