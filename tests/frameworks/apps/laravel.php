<?php

// Usage: laravel.php PATH | octane | work | timeout | leak

declare(strict_types=1);

use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Debug\ExceptionHandler;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Database\Schema\Blueprint;
use Illuminate\Foundation\Application;
use Illuminate\Foundation\Exceptions\Handler;
use Illuminate\Foundation\Http\Kernel;
use Illuminate\Http\Request;
use Illuminate\Queue\WorkerOptions;

require 'Illuminate/autoload.php';
require __DIR__ . '/leaks.php';
require __DIR__ . '/work.php';

final class Inner implements ShouldQueue
{
    use Queueable;

    public function handle(): void
    {
        work_inner();
    }
}

final class SendMail implements ShouldQueue
{
    public function handle(): void
    {
        dispatch_sync(new Inner());
        app('router')->dispatch(Request::create('/empty'));
        work_mail();
    }
}

final class Broken implements ShouldQueue
{
    public function handle(): void
    {
        Sonde\set_label('customer', '7');
        work_broken();
        throw new RuntimeException();
    }
}

final class Stuck implements ShouldQueue
{
    public function handle(): void
    {
        work_broken();
        posix_kill(getmypid(), SIGALRM);
        sleep(10);
    }
}

final class Subscribe implements ShouldQueue
{
    public function handle(): void
    {
        $report = collect(range(1, 20))->map(fn (int $line) => str_repeat("line $line ", 20));
        app('events')->listen('report.sent', fn () => $report->count());
    }
}

/** Stands in for each of Octane's events. */
final class OctaneEvent
{
    public function __construct(public ?object $request = null, public ?object $response = null)
    {
    }
}

// Sonde's provider is not listed: Laravel must discover it in vendor/.
$config = [
    'app' => ['env' => 'production', 'providers' => [
        Illuminate\Bus\BusServiceProvider::class,
        Illuminate\Database\DatabaseServiceProvider::class,
        Illuminate\Filesystem\FilesystemServiceProvider::class,
        Illuminate\Queue\QueueServiceProvider::class,
        Illuminate\View\ViewServiceProvider::class,
    ]],
    'view' => ['paths' => [], 'compiled' => '.'],
    'logging' => ['default' => 'file', 'channels' => ['file' => ['driver' => 'single', 'path' => 'laravel.log']]],
    'database' => ['default' => 'db', 'connections' => ['db' => ['driver' => 'sqlite', 'database' => ':memory:']]],
    'queue' => ['default' => 'db', 'connections' => [
        'sync' => ['driver' => 'sync'],
        'db' => ['driver' => 'database', 'table' => 'jobs', 'queue' => 'mail'],
    ]],
];
is_dir('bootstrap/cache') || mkdir('bootstrap/cache', 0755, true);
file_put_contents('bootstrap/cache/config.php', '<?php return ' . var_export($config, true) . ';');

$app = new Application(getcwd());
$app->singleton(ExceptionHandler::class, Handler::class);
$app->instance('request', Request::create('/'));
$kernel = $app->make(Kernel::class);
$kernel->bootstrap();

$router = $app['router'];
$page = function (string $slug) use ($kernel) {
    $kernel->handle(Request::create('/empty'));
    dispatch_sync(new Inner());
    work_page();
    return $slug;
};
$router->get('/empty', fn () => '')->name('empty');
$router->get('/products/{slug}', $page)->name('products.show');
$router->get('/unnamed/{slug}', $page);
$router->get('/cached/{slug}', $page)->name('generated::N8Zq0d3LwXv5Tt1c');
$router->name('admin.')->group(fn () => $router->get('/admin/{slug}', $page));

if ($argv[1][0] === '/') {
    $response = $kernel->handle(Request::create($argv[1], server: ['HTTP_ACCEPT' => 'application/json']));
    work_outside();
    echo $response->isOk() ? $response->getContent() : $response->getStatusCode();
    return;
}

if ($argv[1] === 'octane') {
    $announce = function (string $name, mixed ...$properties) use ($app): void {
        $class = "Laravel\\Octane\\Events\\$name";
        class_exists($class) || class_alias(OctaneEvent::class, $class);
        $app['events']->dispatch($class, [new OctaneEvent(...$properties)]);
    };
    foreach (['/admin/fails', '/products/tea', '/nothing'] as $path) {
        $request = Request::create($path, server: ['HTTP_ACCEPT' => 'application/json']);
        $announce('RequestReceived', request: $request);
        if ($path === '/admin/fails') {
            $router->dispatch($request);
            $announce('WorkerErrorOccurred');
        } else {
            $announce('RequestTerminated', response: $kernel->handle($request));
        }
        work_outside();
    }
    $announce('TaskReceived');
    work_mail();
    $announce('TaskTerminated');
    work_outside();
    return;
}

$app['db']->getSchemaBuilder()->create('jobs', function (Blueprint $table) {
    $table->id();
    $table->string('queue');
    $table->text('payload');
    foreach (['attempts', 'reserved_at', 'available_at', 'created_at'] as $column) {
        $table->integer($column)->nullable();
    }
});
if ($argv[1] === 'leak') {
    $app['queue']->bulk(array_fill(0, 1500, new Subscribe()));
    $app['db']->enableQueryLog();
    $app['queue.worker']->daemon('db', 'mail', new WorkerOptions(sleep: 0, stopWhenEmpty: true));
    measure([
        'listeners' => fn () => app('events')->forget('report.sent'),
        'log' => fn () => app('db')->flushQueryLog(),
    ]);
    return;
}
$app['queue']->bulk($argv[1] === 'timeout' ? [new Stuck()] : [new Broken(), new SendMail()]);
$app['queue']->looping(fn () => work_outside());
$app['queue.worker']->daemon('db', 'mail', new WorkerOptions(sleep: 0, stopWhenEmpty: true));
echo $app['queue']->size(), ' left';
