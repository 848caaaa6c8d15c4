<?php

// Executes one prepared statement, so many frames deep, and under a hook if there is a third argument.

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

function do_action(string $hook, mixed ...$arguments): void
{
    execute(...$arguments);
}

$database = new PDO('sqlite::memory:');
$database->exec('CREATE TABLE books (id INTEGER PRIMARY KEY, title TEXT)');
$statement = $database->prepare('SELECT title FROM books WHERE id = ?');
// The first call takes the stack.
$arguments = [$statement, 1 + (int) $argv[1], (int) ($argv[2] ?? 1)];
isset($argv[3]) ? do_action('init', ...$arguments) : execute(...$arguments);
