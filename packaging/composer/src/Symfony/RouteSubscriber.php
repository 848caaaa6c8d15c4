<?php

declare(strict_types=1);

namespace Sonde\Symfony;

use Symfony\Component\EventDispatcher\EventSubscriberInterface;
use Symfony\Component\HttpKernel\Event\ExceptionEvent;
use Symfony\Component\HttpKernel\Event\RequestEvent;
use Symfony\Component\HttpKernel\KernelEvents;

use function Sonde\set_endpoint;

/** Names each request by its route. Fragments and error pages count towards the request that asked for them. */
final class RouteSubscriber implements EventSubscriberInterface
{
    /** @return array<string, array{string, int}> */
    public static function getSubscribedEvents(): array
    {
        return [
            // Straight after the router (32), and so before a firewall can answer in the controller's place.
            KernelEvents::REQUEST => ['onRequest', 31],
            // Before any listener that answers, which stops the event.
            KernelEvents::EXCEPTION => ['onException', 4096],
        ];
    }

    public function onRequest(RequestEvent $event): void
    {
        $route = $event->getRequest()->attributes->get('_route');
        if ($event->isMainRequest() && \is_string($route)) {
            set_endpoint($route);
        }
    }

    /** Otherwise each address that a crawler guesses would be an endpoint. */
    public function onException(ExceptionEvent $event): void
    {
        if ($event->isMainRequest() && !$event->getRequest()->attributes->has('_route')) {
            set_endpoint('[no route]');
        }
    }
}
