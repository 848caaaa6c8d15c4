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

use function Sonde\begin_request;
use function Sonde\end_request;
use function Sonde\flush;
use function Sonde\set_label;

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
        begin_request(\is_string($name) ? $name : '[unknown job]');
        set_label('queue', (string) $event->job->getQueue());
    }

    private function end(JobProcessed|JobExceptionOccurred $event): void
    {
        if ($event->job === $this->current) {
            $this->current = null;
            end_request();
        }
    }

    /** When a job times out, the worker kills itself straight after this event. */
    private function stop(): void
    {
        if ($this->current !== null) {
            $this->current = null;
            end_request();
            flush();
        }
    }
}
