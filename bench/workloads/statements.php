<?php

// Executes one prepared statement, so many frames deep.

function execute(PDOStatement $statement, int $rounds, int $depth): void
{
    if ($depth > 1) {
        execute($statement, $rounds, $depth - 1);
        return;
    }
    for ($i = 0; $i < $rounds; $i++) {
        $statement->execute([$i]);
    }
}

$database = new PDO('sqlite::memory:');
$database->exec('CREATE TABLE books (id INTEGER PRIMARY KEY, title TEXT)');
$statement = $database->prepare('SELECT title FROM books WHERE id = ?');
// The first call takes the stack.
execute($statement, 1 + (int) $argv[1], (int) ($argv[2] ?? 1));
