<?php

// A worker with a loop of its own, as in docs/servers.md.

declare(strict_types=1);

use Nyholm\Psr7\Factory\Psr17Factory;
use Nyholm\Psr7\Response;
use Spiral\RoadRunner\Http\PSR7Worker;
use Spiral\RoadRunner\Worker;

require getenv('SHOP_AUTOLOADER');
require __DIR__ . '/shop.php';

$factory = new Psr17Factory();
$worker = new PSR7Worker(Worker::create(), $factory, $factory, $factory);
while ($request = $worker->waitRequest()) {
    $trace = $request->getHeaderLine('traceparent');
    Sonde\begin_http_request($request->getMethod(), $request->getRequestTarget(), $trace);
    [$status, $body] = Shop::answer($request->getUri()->getPath());
    $worker->respond($response = new Response($status, [], $body));
    Sonde\set_status($response->getStatusCode());
    Sonde\end_request();
}
