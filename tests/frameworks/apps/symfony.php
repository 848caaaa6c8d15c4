<?php

// Usage: symfony.php PATH | serve | consume

declare(strict_types=1);

use Symfony\Bundle\FrameworkBundle\FrameworkBundle;
use Symfony\Bundle\FrameworkBundle\Kernel\MicroKernelTrait;
use Symfony\Component\DependencyInjection\Loader\Configurator\ContainerConfigurator;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\HttpKernel\HttpKernelInterface;
use Symfony\Component\HttpKernel\Kernel;
use Symfony\Component\Messenger\Envelope;
use Symfony\Component\Messenger\Event\WorkerRunningEvent;
use Symfony\Component\Messenger\Handler\HandlersLocator;
use Symfony\Component\Messenger\MessageBus;
use Symfony\Component\Messenger\Middleware\HandleMessageMiddleware;
use Symfony\Component\Messenger\Transport\InMemoryTransport;
use Symfony\Component\Messenger\Worker;
use Symfony\Component\Routing\Loader\Configurator\RoutingConfigurator;

require 'Symfony/Bundle/FrameworkBundle/autoload.php';
require 'Symfony/Component/Messenger/autoload.php';
require __DIR__ . '/work.php';

final class SendMail
{
}

final class Broken
{
}

final class Shop extends Kernel
{
    use MicroKernelTrait;

    public function registerBundles(): iterable
    {
        return [new FrameworkBundle(), new Sonde\Symfony\SondeBundle()];
    }

    public function getProjectDir(): string
    {
        return getcwd();
    }

    public function product(string $slug): Response
    {
        $fragment = $this->handle(Request::create('/fragment'), HttpKernelInterface::SUB_REQUEST)->getContent();
        work_page();
        return new Response("$slug $fragment");
    }

    public function fragment(): Response
    {
        work_inner();
        return new Response('fragment');
    }

    public function crash(): Response
    {
        work_broken();
        throw new RuntimeException();
    }

    protected function configureContainer(ContainerConfigurator $container): void
    {
        $container->extension('framework', ['secret' => 'test', 'router' => ['utf8' => true]]);
    }

    protected function configureRoutes(RoutingConfigurator $routes): void
    {
        $routes->add('product_show', '/products/{slug}')->controller('kernel::product');
        $routes->add('fragment', '/fragment')->controller('kernel::fragment');
        $routes->add('crash', '/crash')->controller('kernel::crash');
    }
}

$kernel = new Shop('prod', false);
if ($argv[1] === 'serve') {
    foreach (['/products/tea', '/crash', '/wp-login.php'] as $path) {
        $response = $kernel->handle($request = Request::create($path));
        $kernel->terminate($request, $response);
        work_outside();
        echo $response->getStatusCode(), ' ';
    }
    return;
}
if ($argv[1] !== 'consume') {
    $response = $kernel->handle(Request::create($argv[1]));
    work_outside();
    echo $response->isOk() ? $response->getContent() : $response->getStatusCode();
    return;
}

$kernel->boot();
$transport = new InMemoryTransport();
$transport->send(new Envelope(new Broken()));
$transport->send(new Envelope(new SendMail()));
$bus = new MessageBus([new HandleMessageMiddleware(new HandlersLocator([
    SendMail::class => [fn () => work_mail()],
    Broken::class => [function () {
        Sonde\set_label('customer', '7');
        work_broken();
        throw new RuntimeException();
    }],
]))]);
$events = $kernel->getContainer()->get('event_dispatcher');
$events->addListener(WorkerRunningEvent::class, function (WorkerRunningEvent $event) {
    work_outside();
    if ($event->isWorkerIdle()) {
        $event->getWorker()->stop();
    }
});
(new Worker(['async' => $transport], $bus, $events))->run(['sleep' => 0]);
echo count($transport->getAcknowledged()), ' handled, ', count($transport->getRejected()), ' rejected';
