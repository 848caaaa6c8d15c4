<?php

// Doctrine's DBAL. The arguments are a value and the driver.

use Doctrine\DBAL\Connection;
use Doctrine\DBAL\DriverManager;
use Doctrine\DBAL\Exception\UniqueConstraintViolationException;
use Doctrine\DBAL\Schema\Table;

require 'Doctrine/DBAL/autoload.php';

[, $value, $driver] = $argv;
$connection = DriverManager::getConnection([
    'driver' => $driver,
    'host' => getenv('DB_HOST'),
    'port' => (int) getenv('DB_PORT'),
    'dbname' => getenv('DB_NAME'),
    'user' => getenv('DB_USER'),
    'password' => getenv('DB_PASSWORD'),
    'charset' => 'utf8mb4',
]);
$connection->setNestTransactionsWithSavepoints(true);

$table = new Table('books');
$table->addColumn('id', 'integer');
$table->addColumn('title', 'string', ['default' => $value]);
$table->setPrimaryKey(['id']);
$connection->createSchemaManager()->createTable($table);
$connection->createSchemaManager()->introspectTable('books');

$connection->transactional(function () use ($connection, $value) {
    foreach (range(1, 30) as $id) {
        $connection->insert('books', ['id' => $id, 'title' => "$value $id"]);
    }
});
$statement = $connection->prepare('SELECT title FROM books WHERE id = ?');
foreach (range(1, 30) as $id) {
    $statement->executeQuery([$id])->fetchOne();
}
foreach (range(1, 5) as $length) {
    $connection->fetchAllAssociative(
        'SELECT id FROM books WHERE id IN (:ids)',
        ['ids' => range(1, $length)],
        ['ids' => Connection::PARAM_INT_ARRAY],
    );
}
$query = $connection->createQueryBuilder()->select('b0_.id AS id_0', 'b0_.title AS title_1')->from('books', 'b0_')
    ->where('b0_.title <> ' . $connection->quote($value))->orderBy('b0_.id')->setFirstResult(5)->setMaxResults(10);
iterator_count($query->executeQuery()->iterateAssociative());
$connection->update('books', ['title' => $value], ['id' => 1]);

try {
    $connection->transactional(function () use ($connection) {
        $connection->transactional(fn () => $connection->delete('books', ['id' => 2]));
        $connection->transactional(fn () => $connection->insert('books', ['id' => 1]));
    });
    exit(1);
} catch (UniqueConstraintViolationException) {
}
