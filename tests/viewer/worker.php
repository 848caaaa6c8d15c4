<?php

// A worker that holds far more from its start-up than it leaks. Of those that share CLAIM, a path, only one leaks.

declare(strict_types=1);

$leaks = @mkdir((string) getenv('CLAIM'));
$services = $seen = [];
for ($i = 0; $i < 8000; $i++) {
    $services[] = str_pad('', 1000);
}
$message = json_encode(array_fill(0, 40, ['sku' => 'abcdefghijk', 'quantity' => 3]));
for ($job = 1; $job <= 200; $job++) {
    Sonde\begin_request('SendInvoice');
    $order = json_decode($message, true);
    if ($leaks) {
        $seen[] = $order;
    }
    usleep(3000);
    Sonde\end_request();
    if ($job % 20 === 0) {
        Sonde\flush();
    }
}
echo $leaks ? getmypid() : '';
