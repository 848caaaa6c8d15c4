<?php

// Adds one process's recording to a spool: a request each second, to /cart and /search in turn.
// A pair of them takes 100 ms. With `worse`, /cart asks 30 more queries, which take 60 ms more.
// `cart` is another name for it, in which %d stands for the request's number.

declare(strict_types=1);

namespace Sonde\Tests;

require __DIR__ . '/../support/Recording.php';

/** @var array{path: string, start: int, requests: int, meta: array<string, string>, worse?: bool, cart?: string} $given */
$given = json_decode($argv[1], true);
$recording = new Recording(random_int(1000, 30_000), $given['start'] * 1_000_000_000);
foreach ($given['meta'] as $key => $value) {
    $recording->meta($key, $value);
}
for ($id = 1; $id <= $given['requests']; $id++) {
    $time = $start = ($id - 1) * 1_000_000;
    $spend = function (string $state, array $stack, int $samples) use ($recording, $id, &$time): void {
        for ($i = 0; $i < $samples; $i++) {
            $recording->$state(['/app/index.php', ...$stack], 10_000, time: $time += 10_000, request: $id);
        }
    };
    if ($id % 2) {
        $queries = empty($given['worse']) ? 5 : 35;
        $asking = ['Cart::prices /app/Cart.php:20', 'PDO::query'];
        $spend('cpu', ['Cart::total /app/Cart.php:12'], 3);
        $spend('sleep', $asking, $queries / 5);
        $query = ['sql', 'SELECT price FROM prices WHERE id = ?', 'db:3306'];
        $recording->calls(['/app/index.php', ...$asking], $query, $queries, 2000 * $queries, time: $time, request: $id);
    } else {
        for ($i = 0; $i < 6; $i++) {
            $part = ($id * 3 + $i) % 60;
            $spend('cpu', ['Search::find /app/Search.php:7', "Index::part$part /app/Index.php:3"], 1);
        }
    }
    $endpoint = $id % 2 ? sprintf($given['cart'] ?? '/cart', $id) : '/search';
    $recording->request($id, $endpoint, $start, $time - $start, cpu: $id % 2 ? 30_000 : 60_000);
}
$recording->end()->save($given['path']);
