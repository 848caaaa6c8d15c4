<?php

declare(strict_types=1);

namespace Shop;

use OutOfBoundsException;
use Twig\Environment;

/** The pages. Two faults are there to be found: the cart asks the warehouse once an item, and `$seen` only grows. */
final class Storefront
{
    /** @var list<list<Product>> */
    private array $seen = [];

    public function __construct(
        private readonly Environment $twig,
        private readonly Catalogue $catalogue,
        private readonly Warehouse $warehouse,
    ) {
    }

    public function handle(string $endpoint): string
    {
        try {
            return match ($endpoint) {
                '/products' => $this->listing(),
                '/products/{id}' => $this->product(mt_rand(0, Catalogue::SIZE + 100)),
                '/search' => $this->search(Catalogue::words(2)),
                default => $this->cart(),
            };
        } catch (OutOfBoundsException) {
            return $this->twig->render('listing.html.twig', ['title' => 'Not found', 'products' => []]);
        }
    }

    private function listing(): string
    {
        $products = $this->catalogue->page(mt_rand(40, 160));
        usort($products, static fn (Product $a, Product $b): int => $b->rating() <=> $a->rating());
        return $this->twig->render('listing.html.twig', ['title' => 'Best rated', 'products' => $products]);
    }

    private function product(int $id): string
    {
        $product = $this->catalogue->find($id);
        $related = $this->catalogue->page(8);
        $this->seen[] = $related;
        return $this->twig->render('product.html.twig', ['product' => $product, 'related' => $related]);
    }

    private function search(string $query): string
    {
        $products = $this->catalogue->search($query);
        return $this->twig->render('listing.html.twig', ['title' => "Results for $query", 'products' => $products]);
    }

    private function cart(): string
    {
        $items = [];
        foreach ($this->catalogue->page(mt_rand(2, 12)) as $product) {
            $stock = $this->warehouse->stock($product);
            $items[] = ['product' => $product, 'quantity' => mt_rand(1, 3), 'stock' => $stock];
        }
        return $this->twig->render('cart.html.twig', ['items' => $items]);
    }
}
