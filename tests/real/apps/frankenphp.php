<?php

// Both for classic mode and as a worker, which ends after so many requests.

declare(strict_types=1);

require __DIR__ . '/shop.php';

$handle = function (): void {
    [$status, $body] = Shop::answer(strtok($_SERVER['REQUEST_URI'], '?'));
    http_response_code($status);
    echo $body;
};
if (!isset($_SERVER['FRANKENPHP_WORKER'])) {
    $handle();
    return;
}
for ($left = (int) getenv('SHOP_MAX_REQUESTS'); $left > 0 && frankenphp_handle_request($handle); $left--) {
    gc_collect_cycles();
}
