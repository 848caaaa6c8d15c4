<?php

// A small shop that serves pages from SQLite and Twig for two seconds, as a worker would. `make demo` profiles it.
// Usage: php demo/shop.php DIRECTORY   (after seed.php)

declare(strict_types=1);

use Shop\Catalogue;
use Shop\Storefront;
use Shop\Warehouse;

require 'Twig/autoload.php';

spl_autoload_register(static function (string $class): void {
    if (str_starts_with($class, 'Shop\\')) {
        require __DIR__ . '/src/' . substr($class, strlen('Shop\\')) . '.php';
    }
});

mt_srand(1);
$templates = new Twig\Loader\FilesystemLoader(__DIR__ . '/templates');
$twig = new Twig\Environment($templates, ['cache' => "$argv[1]/cache"]);
$storefront = new Storefront($twig, new Catalogue(new PDO("sqlite:$argv[1]/shop.sqlite")), new Warehouse());
$visits = ['/products', '/products/{id}', '/search', '/products/{id}', '/cart', '/products', '/products/{id}'];

$pages = $bytes = 0;
for ($end = hrtime(true) + 2_000_000_000; hrtime(true) < $end; $pages++) {
    $endpoint = $visits[$pages % count($visits)];
    Sonde\begin_request("GET $endpoint");
    Sonde\set_label('customer', $pages % 3 === 0 ? 'member' : 'guest');
    $bytes += strlen($storefront->handle($endpoint));
    Sonde\end_request();
}
printf("Rendered %d pages, %.1f MB of HTML.\n", $pages, $bytes / 1e6);
