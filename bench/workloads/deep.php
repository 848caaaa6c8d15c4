<?php

// Work at the bottom of stacks that are 50 frames deep, and that differ in their last ten.

final class Layers
{
    public function left(int $depth, int $path): int
    {
        return $depth === 0 ? $this->work($path) : 1 + $this->descend($depth, $path);
    }

    public function right(int $depth, int $path): int
    {
        return $depth === 0 ? $this->work($path) : 2 + $this->descend($depth, $path);
    }

    private function descend(int $depth, int $path): int
    {
        return $depth < 6 && $path >> $depth & 1 ? $this->right($depth - 1, $path) : $this->left($depth - 1, $path);
    }

    private function work(int $sum): int
    {
        for ($i = 0; $i < 2000; $i++) {
            $sum = ($sum * 31 + $i) & 0xffff;
        }
        return $sum;
    }
}

$layers = new Layers();
for ($round = $sum = 0; $round < (int) $argv[1]; $round++) {
    $sum += $layers->left(24, $round);
}
echo $sum, "\n";
