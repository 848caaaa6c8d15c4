<?php

declare(strict_types=1);

use Illuminate\Contracts;
use Illuminate\Foundation;
use Illuminate\Http\Request;

require_once getenv('SHOP_APPS') . '/shop.php';

$app = new Foundation\Application(dirname(__DIR__));
$app->singleton(Contracts\Http\Kernel::class, Foundation\Http\Kernel::class);
$app->singleton(Contracts\Console\Kernel::class, Foundation\Console\Kernel::class);
$app->singleton(Contracts\Debug\ExceptionHandler::class, Foundation\Exceptions\Handler::class);
$app->booted(function () use ($app): void {
    foreach (['slow', 'fast', 'orders', 'leak', 'missing', 'broken'] as $page) {
        $app['router']->get("/$page/{id}", function (Request $request) {
            [$status, $body] = Shop::answer($request->getPathInfo());
            return response($body, $status);
        })->name($page);
    }
});
return $app;
