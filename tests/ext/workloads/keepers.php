<?php

// Usage: keepers.php KIND
// Keeps memory in one way, takes a snapshot, and prints the heap's size and what letting go of that memory frees.

declare(strict_types=1);

namespace App;

use ArrayObject;
use Fiber;
use SplDoublyLinkedList;
use SplFixedArray;
use SplMinHeap;
use SplObjectStorage;
use WeakMap;
use WeakReference;

const COUNT = 5000;

class Order
{
    private string $note;
    public ?Order $next = null;
    public ?Order $previous = null;

    public function __construct()
    {
        $this->note = str_repeat('x', 100);
    }

    public function handle(): void
    {
    }
}

class Store
{
    protected static mixed $kept = null;

    public static function keep(mixed $value): callable
    {
        self::$kept = $value;
        return fn () => self::$kept = null;
    }
}

class Shop extends Store
{
}

class Loader
{
    public function __construct(private array $orders)
    {
    }

    public function load(): void
    {
    }
}

function orders(): array
{
    return array_map(fn () => new Order(), range(1, COUNT));
}

function filled(object $container, callable $add): object
{
    array_map(fn (Order $order, int $i) => $add($container, $order, $i), orders(), range(0, COUNT - 1));
    return $container;
}

function remember(?array $orders): void
{
    static $known;
    $known = $orders;
}

function batches(): iterable
{
    $batch = orders();
    yield 1;
}

function delegating(): iterable
{
    yield from batches();
}

function wait(): void
{
    $waiting = orders();
    Fiber::suspend();
}

function started(object $coroutine): object
{
    $coroutine instanceof Fiber ? $coroutine->start() : $coroutine->current();
    return $coroutine;
}

function measure(callable $release): void
{
    \Sonde\snapshot_heap();
    $used = memory_get_usage();
    $release();
    gc_collect_cycles();
    echo json_encode(['used' => $used, 'freed' => $used - memory_get_usage()]);
}

function in_local(): void
{
    $rows = orders();
    measure(function () use (&$rows) {
        $rows = null;
    });
}

function chain(bool $backwards): Order
{
    for ($i = 0, $head = new Order(); $i < 4 * COUNT; $i++) {
        $order = new Order();
        [$order->next, $head->previous, $head] = [$head, $backwards ? $order : null, $order];
    }
    return $head;
}

function nested(): array
{
    for ($i = 0, $outer = []; $i < COUNT; $i++) {
        $outer = ['inner' => $outer, 'number' => $i];
    }
    return $outer;
}

function stream(): mixed
{
    $stream = fopen('php://memory', 'w');
    fwrite($stream, str_repeat('x', 3 << 20));
    return $stream;
}

// Each gives the function that lets go.
$kinds = [
    'global' => function () {
        $GLOBALS['orders'] = orders();
        return fn () => $GLOBALS['orders'] = null;
    },
    'static property' => fn () => Shop::keep(orders()),
    'static variable' => function () {
        remember(orders());
        return fn () => remember(null);
    },
    'constant' => function () {
        define('App\BASKET', new ArrayObject(orders()));
        return fn () => BASKET->exchangeArray([]);
    },
    'numbers' => fn () => Store::keep(range(1, 100 * COUNT)),
    'string' => fn () => Store::keep((object) ['log' => str_repeat('x', 5 << 20)]),
    'references' => function () {
        foreach (orders() as $i => $order) {
            $list[$i] = &$order;
            unset($order);
        }
        return Store::keep($list);
    },
    'bound $this' => fn () => Store::keep(array_map(fn (Order $order) => $order->handle(...), orders())),
    'generator' => fn () => Store::keep(started(delegating())),
    'fiber' => fn () => Store::keep(started(new Fiber(wait(...)))),
    'shutdown' => function () {
        $box = new ArrayObject(orders());
        register_shutdown_function(fn () => null, $box);
        $weak = WeakReference::create($box);
        return fn () => $weak->get()->exchangeArray([]);
    },
    'autoloader' => function () {
        spl_autoload_register([new Loader(orders()), 'load']);
        return fn () => spl_autoload_unregister(spl_autoload_functions()[0]);
    },
    'error handler' => function () {
        $orders = orders();
        set_error_handler(fn () => $orders);
        set_error_handler(fn () => null);
        return fn () => [restore_error_handler(), restore_error_handler()];
    },
    'output' => function () {
        ob_start();
        echo str_repeat('x', 3 << 20);
        return ob_end_clean(...);
    },
    'SplObjectStorage' => fn () => Store::keep(filled(new SplObjectStorage(), fn ($to, $order) => $to[$order] = 1)),
    'ArrayObject' => fn () => Store::keep(new ArrayObject(orders())),
    'list' => fn () => Store::keep(filled(new SplDoublyLinkedList(), fn ($to, $order) => $to->push($order))),
    'SplFixedArray' => fn () => Store::keep(SplFixedArray::fromArray(orders())),
    'SplMinHeap' => fn () => Store::keep(filled(new SplMinHeap(), fn ($to, $order) => $to->insert($order))),
    'WeakMap' => function () {
        $keys = $GLOBALS['keys'] = array_map(fn () => new \stdClass(), range(1, COUNT));
        $map = filled(new WeakMap(), fn ($to, $order, $i) => $to[$keys[$i]] = [$order, str_repeat('x', 3000)]);
        return Store::keep($map);
    },
    'stream' => fn () => Store::keep(stream()),
    'chain' => fn () => Store::keep(chain(false)),
    'double chain' => fn () => Store::keep(chain(true)),
    'nested' => fn () => Store::keep(nested()),
    'cycles' => function () {
        gc_disable();
        // Only weak references lead to them, which keep nothing.
        $GLOBALS['weak'] = filled(new WeakMap(), fn ($to, $order) => $to[$order->next = $order] = 1);
        $GLOBALS['first'] = WeakReference::create(chain(true));
        return fn () => null;
    },
];
$orders = $keys = $weak = $first = null;
$argv[1] === 'local' ? in_local() : measure($kinds[$argv[1]]());
