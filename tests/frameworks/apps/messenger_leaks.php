<?php

// A Messenger worker whose handlers never clear Doctrine's entity manager, nor a service's own cache.

declare(strict_types=1);

namespace App;

use Doctrine\DBAL\DriverManager;
use Doctrine\ORM\EntityManager;
use Doctrine\ORM\Mapping as ORM;
use Doctrine\ORM\Mapping\Driver\AttributeDriver;
use Doctrine\ORM\Tools\SchemaTool;
use Sonde\Symfony\MessengerSubscriber;
use Symfony\Component\EventDispatcher\EventDispatcher;
use Symfony\Component\Messenger\Envelope;
use Symfony\Component\Messenger\Event\WorkerRunningEvent;
use Symfony\Component\Messenger\Handler\HandlersLocator;
use Symfony\Component\Messenger\MessageBus;
use Symfony\Component\Messenger\Middleware\HandleMessageMiddleware;
use Symfony\Component\Messenger\Transport\Receiver\ReceiverInterface;
use Symfony\Component\Messenger\Worker;

require 'Doctrine/ORM/autoload.php';
require 'Symfony/Component/EventDispatcher/autoload.php';
require 'Symfony/Component/Messenger/autoload.php';
require __DIR__ . '/leaks.php';

const MESSAGES = 6000;

#[ORM\Entity]
class Article
{
    #[ORM\Id, ORM\Column(type: 'integer')]
    public int $id;

    #[ORM\Column(type: 'text')]
    public string $body;
}

final class Index
{
    public function __construct(public int $id)
    {
    }
}

final class Translate
{
}

final class Translator
{
    public array $translations = [];

    public function __invoke(Translate $message): void
    {
        $this->translations[uniqid('text', true)] = explode(' ', str_repeat('some words ', 20));
    }
}

final class Queue implements ReceiverInterface
{
    private int $taken = 0;

    public function get(): iterable
    {
        $number = $this->taken++;
        return $number < MESSAGES ? [new Envelope($number % 2 ? new Translate() : new Index($number / 2))] : [];
    }

    public function ack(Envelope $envelope): void
    {
    }

    public function reject(Envelope $envelope): void
    {
        throw new \LogicException('a message failed');
    }
}

function main(): void
{
    $config = new \Doctrine\ORM\Configuration();
    $config->setMetadataDriverImpl(new AttributeDriver([]));
    $config->setProxyDir(getcwd());
    $config->setProxyNamespace('Proxies');
    $entities = new EntityManager(DriverManager::getConnection(['driver' => 'pdo_sqlite', 'memory' => true]), $config);
    (new SchemaTool($entities))->createSchema([$entities->getClassMetadata(Article::class)]);
    for ($id = 0; $id < MESSAGES / 2; $id++) {
        $entities->getConnection()->insert('Article', ['id' => $id, 'body' => str_repeat('text ', 500)]);
    }

    $translator = new Translator();
    $bus = new MessageBus([new HandleMessageMiddleware(new HandlersLocator([
        Index::class => [fn (Index $message) => $entities->find(Article::class, $message->id)->id],
        Translate::class => [$translator],
    ]))]);
    $events = new EventDispatcher();
    $events->addSubscriber(new MessengerSubscriber());
    $events->addListener(WorkerRunningEvent::class, function (WorkerRunningEvent $event) use ($entities, $translator) {
        if ($event->isWorkerIdle()) {
            measure(['entities' => $entities->clear(...), 'translations' => fn () => $translator->translations = []]);
            $event->getWorker()->stop();
        }
    });
    (new Worker(['async' => new Queue()], $bus, $events))->run(['sleep' => 0]);
}

main();
