<?php

declare(strict_types=1);

namespace App;

use Illuminate\Contracts\Queue\ShouldQueue;

final class SendReceipt implements ShouldQueue
{
    private static array $sent = [];

    public function __construct(private readonly int $order)
    {
    }

    public function handle(): void
    {
        $receipt = str_repeat("Order $this->order. ", 20000); // The fault of the worker.
        usleep(15000);
        self::$sent[FAULTY ? $this->order : 0] = $receipt;
    }
}
