<?php

declare(strict_types=1);

namespace Shop;

use OutOfBoundsException;

/** Made-up products, kept as JSON as they would be in a cache. */
final class Catalogue
{
    private const WORDS = [
        'oak', 'linen', 'copper', 'woven', 'travel', 'garden', 'kettle', 'lamp', 'blanket', 'stool', 'basket', 'mug',
        'sturdy', 'light', 'washable', 'folding', 'striped', 'small', 'salt & pepper', '12" wide',
    ];

    /** @var list<string> */
    private array $rows = [];
    /** @var list<string> */
    private array $names = [];

    public function __construct(public readonly int $size)
    {
        for ($id = 0; $id < $size; $id++) {
            $this->names[] = self::words(3);
            $this->rows[] = json_encode([
                'id' => $id,
                'name' => $this->names[$id],
                'description' => self::words(40),
                'cents' => mt_rand(300, 25_000),
                'tags' => [self::words(1), self::words(1), self::words(1)],
                'reviews' => array_map(self::review(...), range(1, mt_rand(2, 16))),
            ], JSON_THROW_ON_ERROR);
        }
    }

    public function find(int $id): Product
    {
        $row = $this->rows[$id] ?? throw new OutOfBoundsException("There is no product $id");
        return new Product(...json_decode($row, true));
    }

    /** @return list<Product> */
    public function page(int $count): array
    {
        $first = mt_rand(0, $this->size - $count);
        return array_map($this->find(...), range($first, $first + $count - 1));
    }

    /** @return list<Product> */
    public function search(string $query): array
    {
        $scores = [];
        foreach ($this->names as $id => $name) {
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

    /** @return array{author: string, stars: int, date: string, text: string} */
    private static function review(int $number): array
    {
        $date = gmdate('Y-m-d', mt_rand(1_600_000_000, 1_700_000_000));
        return ['author' => "Customer $number", 'stars' => mt_rand(1, 5), 'date' => $date, 'text' => self::words(12)];
    }
}
