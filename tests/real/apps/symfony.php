<?php

// Runs the kernel under the runtime that APP_RUNTIME names, as Symfony's autoload_runtime.php does.

declare(strict_types=1);

use Symfony\Bundle\FrameworkBundle\FrameworkBundle;
use Symfony\Bundle\FrameworkBundle\Kernel\MicroKernelTrait;
use Symfony\Component\DependencyInjection\Loader\Configurator\ContainerConfigurator;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\HttpKernel\Kernel;
use Symfony\Component\Routing\Loader\Configurator\RoutingConfigurator;

require getenv('SHOP_AUTOLOADER');
require __DIR__ . '/shop.php';

final class ShopKernel extends Kernel
{
    use MicroKernelTrait;

    public function registerBundles(): iterable
    {
        return [new FrameworkBundle(), new Sonde\Symfony\SondeBundle()];
    }

    public function getProjectDir(): string
    {
        return dirname(getenv('SHOP_LOG'));
    }

    public function page(Request $request): Response
    {
        [$status, $body] = Shop::answer($request->getPathInfo());
        return new Response($body, $status);
    }

    protected function configureContainer(ContainerConfigurator $container): void
    {
        $container->extension('framework', ['secret' => 'test', 'http_method_override' => false]);
    }

    protected function configureRoutes(RoutingConfigurator $routes): void
    {
        foreach (['slow', 'fast', 'orders', 'leak', 'missing', 'broken'] as $page) {
            $routes->add($page, "/$page/{id}")->controller('kernel::page');
        }
    }
}

$limit = (int) getenv('SHOP_MAX_REQUESTS');
$runtime = new (getenv('APP_RUNTIME'))([
    'disable_dotenv' => true,
    'error_handler' => false,
    'debug' => false,
    'frankenphp_loop_max' => $limit,
    'settings' => ['worker_num' => 2, 'dispatch_mode' => 1, 'max_request' => $limit],
]);
exit($runtime->getRunner(new ShopKernel('prod', false))->run());
