<?php

// One line allocates for four kinds of job, and three keep what it gives, each in its own way. The last line of the
// script leaves all that in place; what each keeper frees is measured at the shutdown.

declare(strict_types=1);

class Basket
{
    public array $items = [];
}

class Quotes
{
    public static array $byBasket = [];
}

function fill(int $id): Basket
{
    $basket = new Basket();
    $basket->items = json_decode(json_encode(array_fill(0, 12, ['id' => "item $id", 'text' => md5("$id")])), true);
    return $basket;
}

function freed_by(array &$keeper): int
{
    $before = memory_get_usage();
    $keeper = [];
    return $before - memory_get_usage();
}

$bus = (object) ['listeners' => []];
$session = (object) ['known' => []];
for ($id = 0; $id < 4000; $id++) {
    Sonde\begin_request($job = ['Pay', 'Quote', 'Sync', 'Look'][$id % 4]);
    $basket = fill($id);
    match ($job) {
        'Pay' => $bus->listeners['paid'][] = fn () => $basket,
        'Quote' => Quotes::$byBasket[$id] = $basket,
        'Sync' => $session->known[Basket::class][$id] = $basket,
        'Look' => null,
    };
    $id % 8 || usleep(1000);
    Sonde\end_request();
}
register_shutdown_function(function () {
    global $bus, $session;
    $freed = ['Pay' => freed_by($bus->listeners), 'Quote' => freed_by(Quotes::$byBasket)];
    echo json_encode($freed + ['Sync' => freed_by($session->known)]);
});
