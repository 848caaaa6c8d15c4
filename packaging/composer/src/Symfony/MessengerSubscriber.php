<?php

declare(strict_types=1);

namespace Sonde\Symfony;

use Sonde\Jobs;
use Symfony\Component\EventDispatcher\EventSubscriberInterface;
use Symfony\Component\Messenger\Event\WorkerMessageReceivedEvent;
use Symfony\Component\Messenger\Event\WorkerRunningEvent;

/** Makes each message that a worker consumes a request, named by its class. */
final class MessengerSubscriber implements EventSubscriberInterface
{
    private bool $handling = false;

    /** @return array<string, array{string, int}> */
    public static function getSubscribedEvents(): array
    {
        return [
            // Early, so that labels set by the application's listeners belong to the message and end with it.
            WorkerMessageReceivedEvent::class => ['begin', 4096],
            // This follows every message. The events for "handled" and "failed" come late or never for a batch.
            WorkerRunningEvent::class => ['end', 4096],
        ];
    }

    public function begin(WorkerMessageReceivedEvent $event): void
    {
        $this->end();
        $this->handling = true;
        Jobs::begin(\get_debug_type($event->getEnvelope()->getMessage()), $event->getReceiverName());
    }

    public function end(): void
    {
        if ($this->handling) {
            $this->handling = false;
            Jobs::end();
        }
    }
}
