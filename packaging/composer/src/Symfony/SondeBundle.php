<?php

declare(strict_types=1);

namespace Sonde\Symfony;

use Symfony\Component\DependencyInjection\ContainerBuilder;
use Symfony\Component\HttpKernel\Bundle\Bundle;

final class SondeBundle extends Bundle
{
    /** Also without the extension: the container is often compiled by another PHP than the one that serves. */
    public function build(ContainerBuilder $container): void
    {
        foreach ([RouteSubscriber::class, MessengerSubscriber::class, WorkerSubscriber::class] as $subscriber) {
            $container->register($subscriber)->addTag('kernel.event_subscriber');
        }
    }
}
