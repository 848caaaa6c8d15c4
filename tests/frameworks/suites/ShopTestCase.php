<?php

// What the suites for PHPUnit share. They carry annotations for version 9, and attributes for the later ones.

declare(strict_types=1);

namespace Shop;

use PDO;
use PHPUnit\Framework\TestCase;

abstract class ShopTestCase extends TestCase
{
    public static PDO $database;

    public static function query(int $times): int
    {
        for ($id = 0; $id < $times; $id++) {
            self::$database->query("SELECT $id AS id");
        }
        return $times;
    }
}

ShopTestCase::$database = new PDO('sqlite::memory:');
