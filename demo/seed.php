<?php

// Fills the shop's database with made-up products, so that the profile need not show that.
// Usage: php demo/seed.php DIRECTORY

declare(strict_types=1);

use Shop\Catalogue;

require __DIR__ . '/src/Catalogue.php';

/** @return array{author: string, stars: int, date: string, text: string} */
function review(int $number): array
{
    $date = gmdate('Y-m-d', mt_rand(1_600_000_000, 1_700_000_000));
    return ['author' => "Customer $number", 'stars' => mt_rand(1, 5), 'date' => $date, 'text' => Catalogue::words(12)];
}

mt_srand(1);
$database = new PDO("sqlite:$argv[1]/shop.sqlite");
$database->beginTransaction();
$database->exec('CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, details TEXT)');
$insert = $database->prepare('INSERT INTO products VALUES (?, ?, ?)');
for ($id = 0; $id < Catalogue::SIZE; $id++) {
    $name = Catalogue::words(3);
    $insert->execute([$id, $name, json_encode([
        'id' => $id,
        'name' => $name,
        'description' => Catalogue::words(40),
        'cents' => mt_rand(300, 25_000),
        'tags' => [Catalogue::words(1), Catalogue::words(1), Catalogue::words(1)],
        'reviews' => array_map(review(...), range(1, mt_rand(2, 16))),
    ], JSON_THROW_ON_ERROR)]);
}
$database->commit();
