<?php

// Usage: retained.php orders|chain MEBIBYTES
// Fills the heap, takes a snapshot, and prints the milliseconds of that and of then writing to every order.

declare(strict_types=1);

final class Order
{
    public int $visits = 0;

    public function __construct(public array $lines, public ?Order $next)
    {
    }
}

/** @param list<Order> $orders */
function visit(array $orders, ?Order $last): float
{
    $start = hrtime(true);
    foreach ($orders as $order) {
        $order->visits++;
    }
    for ($order = $last; $order; $order = $order->next) {
        $order->visits++;
    }
    return (hrtime(true) - $start) / 1e6;
}

gc_disable();
[$orders, $last] = [[], null];
for ($id = 0; memory_get_usage() < $argv[2] << 20; $id++) {
    $order = new Order([['sku' => "s$id", 'note' => str_repeat('x', 50)]], $last);
    $argv[1] === 'chain' ? $last = $order : $orders[] = $order;
}
$before = visit($orders, $last);
$start = hrtime(true);
Sonde\snapshot_heap() || exit(1);
$pause = (hrtime(true) - $start) / 1e6;
echo json_encode(['pause' => $pause, 'writes' => visit($orders, $last) - $before, 'orders' => $id]);
// PHP would free a chain by recursion.
for ($order = null; $last; $last = $last->next) {
}
