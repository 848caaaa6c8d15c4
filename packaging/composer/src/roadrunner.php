<?php

// A web worker of RoadRunner's may wait long for its first request, before any framework runs. So its start-up ends
// when it makes the object that waits. The variable alone would not do, since the worker's children inherit it.

declare(strict_types=1);

namespace Sonde;

if (\getenv('RR_MODE') === 'http' && \extension_loaded('sonde')) {
    \spl_autoload_register(static function (string $class): void {
        if ($class === 'Spiral\RoadRunner\Http\HttpWorker') {
            end_request();
        }
    }, prepend: true);
}
