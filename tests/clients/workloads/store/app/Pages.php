<?php

declare(strict_types=1);

namespace App;

use Illuminate\Contracts\View\View;
use Illuminate\Support\Facades\DB;
use Illuminate\Support\Facades\Http;
use OutOfBoundsException;

final class Pages
{
    public function orders(): array
    {
        $names = [];
        foreach (FAULTY ? Order::all() : Order::with('customer')->get() as $order) {
            $names[] = $order->customer->name; // The fault of orders.
        }
        return $names;
    }

    public function invoices(): View
    {
        return view('invoices', ['customers' => Customer::query()->limit(FAULTY ? 300 : 2)->get()]);
    }

    public function sales(): array
    {
        return DB::select('SELECT COUNT(*), SLEEP(?) FROM orders', [FAULTY ? 0.4 : 0]); // The fault of sales.
    }

    public function rates(): string
    {
        $url = 'http://' . getenv('RATES_HOST') . (FAULTY ? '/slow/rates?s=0.5' : '/rates');
        return Http::get($url)->body(); // The fault of rates.
    }

    public function weather(): string
    {
        $url = 'http://' . getenv('WEATHER_HOST') . (FAULTY ? '/slow/forecast?s=0.4' : '/forecast');
        return file_get_contents($url); // The fault of weather.
    }

    public function cart(): string
    {
        session_save_path(storage_path());
        FAULTY && session_start(); // The fault of cart.
        usleep(150000);
        return 'Packed.';
    }

    public function status(): string
    {
        if (FAULTY && request('visit') % 20 === 19) {
            usleep(1500000); // The fault of status.
        }
        return 'Open.';
    }

    public function coupons(): array
    {
        $found = [];
        for ($code = 0; $code < 3000; $code++) {
            try {
                $found[] = $this->coupon($code);
            } catch (OutOfBoundsException) {
                continue;
            }
        }
        return array_filter($found);
    }

    public function export(): string
    {
        for ($rows = []; count($rows) < (FAULTY ? 100000 : 10);) {
            $rows[] = str_repeat('An order. ', 10000); // The fault of export.
        }
        return 'Exported.';
    }

    private function coupon(int $code): ?string
    {
        return FAULTY ? throw new OutOfBoundsException("No coupon $code.") : null; // The fault of coupons.
    }
}
