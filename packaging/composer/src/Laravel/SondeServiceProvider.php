<?php

declare(strict_types=1);

namespace Sonde\Laravel;

use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Support\ServiceProvider;

final class SondeServiceProvider extends ServiceProvider
{
    public function boot(Dispatcher $events): void
    {
        $jobs = new QueueSubscriber();
        $jobs->subscribe($events);
        (new RouteSubscriber($jobs))->subscribe($events);
        (new OctaneSubscriber())->subscribe($events);
    }
}
