<?php

declare(strict_types=1);

namespace Shop;

use OutOfBoundsException;
use PDO;

/** The products. One fault is there to be found: a list takes one query for its ids, and then one for each. */
final class Catalogue
{
    public const SIZE = 1500;

    private const WORDS = [
        'oak', 'linen', 'copper', 'woven', 'travel', 'garden', 'kettle', 'lamp', 'blanket', 'stool', 'basket', 'mug',
        'sturdy', 'light', 'washable', 'folding', 'striped', 'small', 'salt & pepper', '12" wide',
    ];

    public function __construct(private readonly PDO $database)
    {
    }

    public function find(int $id): Product
    {
        $statement = $this->database->query("SELECT details FROM products WHERE id = $id");
        $details = $statement->fetchColumn() ?: throw new OutOfBoundsException("There is no product $id");
        return new Product(...json_decode($details, true));
    }

    /** @return list<Product> */
    public function page(int $count): array
    {
        $statement = $this->database->prepare('SELECT id FROM products WHERE id >= ? ORDER BY id LIMIT ?');
        $statement->execute([mt_rand(0, self::SIZE - $count), $count]);
        return array_map($this->find(...), $statement->fetchAll(PDO::FETCH_COLUMN));
    }

    /** @return list<Product> */
    public function search(string $query): array
    {
        $statement = $this->database->prepare('SELECT id, name FROM products WHERE name LIKE ?');
        $statement->execute(['%' . strtok($query, ' ') . '%']);
        $scores = [];
        foreach ($statement->fetchAll(PDO::FETCH_KEY_PAIR) as $id => $name) {
            $scores[$id] = levenshtein($query, $name) - similar_text($query, $name);
        }
        asort($scores);
        return array_map($this->find(...), array_slice(array_keys($scores), 0, 20));
    }

    public static function words(int $count): string
    {
        $words = [];
        while ($count-- > 0) {
            $words[] = self::WORDS[mt_rand(0, count(self::WORDS) - 1)];
        }
        return implode(' ', $words);
    }
}
