<?php

declare(strict_types=1);

require_once __DIR__ . '/support/databases.php';
require_once __DIR__ . '/../ext/support/extension.php';

test("MariaDB's log has what the application sent, and nothing else", function () {
    $database = mariadb();
    $script = php_script('(new PDO(getenv("DB_DSN"), getenv("DB_USER"), getenv("DB_PASSWORD")))->query("SELECT 1");');
    $php = php_command(null, extensions: ['pdo', 'mysqlnd', 'pdo_mysql']);
    $log = $database->log(fn () => run([...$php, $script], $database->env())->ok());
    same(['Connect', 'Query'], array_slice(array_column($log, 0), 0, 2));
    same([['Query', 'SELECT 1']], array_values(array_filter($log, fn (array $row) => $row[0] === 'Query')));
});

test('each database is new', function () {
    foreach (['mariadb', 'postgresql'] as $server) {
        foreach ([$server(), $server()] as $database) {
            same([['0']], $database->query('CREATE TABLE t (id int); SELECT count(*) FROM t'));
        }
    }
});
