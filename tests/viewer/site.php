<?php

// A site for FPM. Release 2 of /cart asks for its prices one by one. /export waits for as long as a file is there.

declare(strict_types=1);

function prices(PDO $db, int $queries): void
{
    for ($id = 0; $id < $queries; $id++) {
        $db->query("SELECT slow(price) FROM prices WHERE id > -$id")->fetchAll();
    }
}

function export(string $lock): void
{
    for (; is_file($lock); clearstatcache()) {
        usleep(20_000);
    }
}

$db = new PDO('sqlite::memory:');
$db->sqliteCreateFunction('slow', fn() => usleep(2000));
$db->exec('CREATE TABLE prices AS SELECT 1 AS id, 5 AS price');
match ($_SERVER['REQUEST_URI']) {
    '/cart' => prices($db, ini_get('sonde.version') === '2' ? 20 : 2),
    '/export' => export($_SERVER['LOCK']),
    default => prices($db, 2),
};
echo ini_get('sonde.version');
