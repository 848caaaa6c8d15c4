<?php

declare(strict_types=1);

namespace Shop;

/** Stands for a remote service: each question is a round trip. */
final class Warehouse
{
    public function stock(Product $product): int
    {
        usleep(mt_rand(300, 900));
        return $product->id % 9;
    }
}
