<?php

declare(strict_types=1);

namespace Shop;

use Symfony\Component\EventDispatcher\EventDispatcher;
use Symfony\Component\Messenger;

require_once getcwd() . '/vendor/autoload.php';
require_once __DIR__ . '/ShopTestCase.php';

/** Handles one message in a worker that has Sonde's subscriber. */
function consumeMessage(callable $handler): void
{
    set_include_path('/usr/share/php');
    require_once 'Symfony/Component/EventDispatcher/autoload.php';
    require_once 'Symfony/Component/Messenger/autoload.php';
    $transport = new Messenger\Transport\InMemoryTransport();
    $transport->send(new Messenger\Envelope(new \stdClass()));
    $handlers = new Messenger\Handler\HandlersLocator([\stdClass::class => [$handler]]);
    $bus = new Messenger\MessageBus([new Messenger\Middleware\HandleMessageMiddleware($handlers)]);
    $events = new EventDispatcher();
    $events->addSubscriber(new \Sonde\Symfony\MessengerSubscriber());
    $events->addSubscriber(new Messenger\EventListener\StopWorkerOnMessageLimitListener(1));
    (new Messenger\Worker(['async' => $transport], $bus, $events))->run(['sleep' => 0]);
}
