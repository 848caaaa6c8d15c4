<?php

declare(strict_types=1);

namespace Sonde\Laravel;

use Illuminate\Console\Events\CommandStarting;
use Illuminate\Contracts\Events\Dispatcher;
use Laravel\Octane\Events\RequestReceived;
use Laravel\Octane\Events\RequestTerminated;
use Laravel\Octane\Events\TaskReceived;
use Laravel\Octane\Events\TaskTerminated;
use Laravel\Octane\Events\TickReceived;
use Laravel\Octane\Events\TickTerminated;
use Laravel\Octane\Events\WorkerErrorOccurred;
use Sonde\Jobs;

/** Marks each request, task and tick of an Octane worker. */
final class OctaneSubscriber
{
    private const SUPERVISORS = ['octane:start', 'octane:swoole', 'octane:roadrunner', 'octane:frankenphp'];

    private bool $inRequest = false;

    public function subscribe(Dispatcher $events): void
    {
        $events->listen(CommandStarting::class, $this->supervise(...));
        $events->listen(RequestReceived::class, $this->received(...));
        $events->listen(RequestTerminated::class, $this->terminated(...));
        $events->listen(TaskReceived::class, static fn () => Jobs::begin('octane task'));
        $events->listen(TickReceived::class, static fn () => Jobs::begin('octane tick'));
        $events->listen([TaskTerminated::class, TickTerminated::class], static fn () => Jobs::end());
        $events->listen(WorkerErrorOccurred::class, $this->failed(...));
    }

    /** The command only waits for its server. */
    private function supervise(CommandStarting $event): void
    {
        if (\in_array($event->command, self::SUPERVISORS, true)) {
            Jobs::end();
        }
    }

    private function received(RequestReceived $event): void
    {
        $this->inRequest = true;
        Jobs::beginHttp($event->request);
    }

    private function terminated(RequestTerminated $event): void
    {
        $this->inRequest = false;
        Jobs::endHttp($event->response->getStatusCode());
    }

    private function failed(): void
    {
        $this->inRequest ? Jobs::endHttp(500) : Jobs::end();
        $this->inRequest = false;
    }
}
