<?php

// Queues receipts, and works until all are sent.

declare(strict_types=1);

use App\SendReceipt;
use Illuminate\Foundation\Http\Kernel;
use Illuminate\Http\Request;
use Illuminate\Queue\WorkerOptions;

$app = require __DIR__ . '/bootstrap.php';
$app->instance('request', Request::create('/'));
$app->make(Kernel::class)->bootstrap();
$app['queue']->bulk(array_map(fn (int $order) => new SendReceipt($order), range(1, 300)));
$app['queue.worker']->daemon('db', 'mail', new WorkerOptions(sleep: 0, stopWhenEmpty: true));
