<?php

declare(strict_types=1);

namespace Shop;

use function Sonde\with_operation;

/** Stands for a remote service: each question is a round trip, marked by hand as no real client makes it. */
final class Warehouse
{
    public function stock(Product $product): int
    {
        return with_operation('http', 'GET warehouse.example/stock/{id}', static function () use ($product): int {
            usleep(mt_rand(100, 400));
            return $product->id % 9;
        });
    }
}
