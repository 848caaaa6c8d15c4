<?php

declare(strict_types=1);

namespace Sonde\Laravel;

use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Contracts\Queue\Job;
use Illuminate\Queue\Events\JobExceptionOccurred;
use Illuminate\Queue\Events\JobProcessed;
use Illuminate\Queue\Events\JobProcessing;
use Illuminate\Queue\Events\WorkerStopping;
use Illuminate\Queue\Jobs\SyncJob;
use Sonde\Jobs;

use function Sonde\flush;

/** Makes each job that a worker takes a request, named by its class. */
final class QueueSubscriber
{
    private ?Job $current = null;

    public function subscribe(Dispatcher $events): void
    {
        $events->listen(JobProcessing::class, $this->begin(...));
        $events->listen([JobProcessed::class, JobExceptionOccurred::class], $this->end(...));
        $events->listen(WorkerStopping::class, $this->stop(...));
    }

    public function isWorking(): bool
    {
        return $this->current !== null;
    }

    private function begin(JobProcessing $event): void
    {
        // A synchronous job is part of whatever dispatched it.
        if ($event->job instanceof SyncJob) {
            return;
        }
        // Not resolveName(), which throws for a damaged payload.
        $payload = $event->job->payload();
        $name = $payload['displayName'] ?? $payload['job'] ?? null;
        $this->current = $event->job;
        Jobs::begin(\is_string($name) ? $name : '[unknown job]', (string) $event->job->getQueue());
    }

    private function end(JobProcessed|JobExceptionOccurred $event): void
    {
        if ($event->job === $this->current) {
            $this->current = null;
            Jobs::end();
        }
    }

    /** When a job times out, the worker kills itself straight after this event. */
    private function stop(): void
    {
        if ($this->current !== null) {
            $this->current = null;
            Jobs::end();
            flush();
        }
    }
}
