<?php

declare(strict_types=1);

namespace Sonde\Symfony;

use Sonde\Jobs;
use Symfony\Component\EventDispatcher\EventSubscriberInterface;
use Symfony\Component\HttpKernel\Event\RequestEvent;
use Symfony\Component\HttpKernel\Event\TerminateEvent;
use Symfony\Component\HttpKernel\KernelEvents;

/** Marks the kernel's requests where a command serves the web. One that calls the kernel for itself stays whole. */
final class WorkerSubscriber implements EventSubscriberInterface
{
    private readonly bool $serving;

    public function __construct()
    {
        $runtime = self::variable('APP_RUNTIME');
        $this->serving = \PHP_SAPI === 'cli' && (
            self::variable('RR_MODE') === 'http'
            || \str_contains(self::variable('APP_RUNTIME_MODE'), 'worker=1')
            || \preg_match('/swoole|react/i', $runtime) === 1
        );
    }

    /** @return array<string, array{string, int}> */
    public static function getSubscribedEvents(): array
    {
        return [
            KernelEvents::REQUEST => ['begin', 8192],
            KernelEvents::TERMINATE => ['end', -8192],
        ];
    }

    public function begin(RequestEvent $event): void
    {
        if ($this->serving && $event->isMainRequest()) {
            Jobs::beginHttp($event->getRequest());
        }
    }

    public function end(TerminateEvent $event): void
    {
        if ($this->serving) {
            Jobs::endHttp($event->getResponse()->getStatusCode());
        }
    }

    private static function variable(string $name): string
    {
        $value = $_SERVER[$name] ?? \getenv($name);
        return \is_string($value) ? $value : '';
    }
}
