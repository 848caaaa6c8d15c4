<?php

declare(strict_types=1);

namespace Shop;

final class Product
{
    /**
     * @param list<string> $tags
     * @param list<array{author: string, stars: int, date: string, text: string}> $reviews
     */
    public function __construct(
        public readonly int $id,
        public readonly string $name,
        public readonly string $description,
        public readonly int $cents,
        public readonly array $tags,
        public readonly array $reviews,
    ) {
    }

    public function slug(): string
    {
        return trim((string) preg_replace('/[^a-z0-9]+/', '-', strtolower($this->name)), '-');
    }

    public function rating(): float
    {
        return array_sum(array_column($this->reviews, 'stars')) / count($this->reviews);
    }
}
