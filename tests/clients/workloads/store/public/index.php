<?php

declare(strict_types=1);

use App\Pages;
use Illuminate\Foundation\Http\Kernel;
use Illuminate\Http\Request;

$app = require __DIR__ . '/../bootstrap.php';
$kernel = $app->make(Kernel::class);
$app->booted(function () use ($app): void {
    foreach (['orders', 'invoices', 'sales', 'rates', 'weather', 'cart', 'status', 'coupons', 'export'] as $page) {
        $app['router']->get("/$page", [Pages::class, $page])->name($page);
    }
});
$kernel->handle(Request::capture())->send();
