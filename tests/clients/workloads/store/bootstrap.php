<?php

// A Laravel application. With FAULTY=1 in its environment, each of its parts takes the branch that has a fault.

declare(strict_types=1);

use Illuminate\Contracts\Debug\ExceptionHandler;
use Illuminate\Foundation\Application;
use Illuminate\Foundation\Exceptions\Handler;

require '/usr/share/php/Illuminate/autoload.php';
require '/usr/share/php/GuzzleHttp/autoload.php';
require __DIR__ . '/vendor/autoload.php';
spl_autoload_register(function (string $class): void {
    if (str_starts_with($class, 'App\\')) {
        require __DIR__ . '/app/' . substr($class, 4) . '.php';
    }
});
define('FAULTY', getenv('FAULTY') === '1');

$app = new Application(__DIR__);
$app->singleton(ExceptionHandler::class, Handler::class);
return $app;
