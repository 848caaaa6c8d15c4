<?php

// One of everything that Sonde and Datadog's profiler both record. Each nap is long enough for several samples.

declare(strict_types=1);

namespace App;

function nap(): void
{
    \usleep(100_000);
}

trait Naps
{
    public function fromTrait(): void
    {
        nap();
    }
}

class Base
{
    public static function inherited(): void
    {
        nap();
    }
}

final class Cart extends Base
{
    use Naps;

    public function __call(string $name, array $arguments): void
    {
        nap();
    }

    public function generate(): \Generator
    {
        yield nap();
    }
}

function recurse(int $depth): void
{
    $depth ? recurse($depth - 1) : nap();
}

function keep(): array
{
    return array_map(fn () => str_repeat('k', 1_000_000), range(1, 30));
}

function raise(): void
{
    for ($i = 0; $i < 50_000; $i++) {
        try {
            throw new \DomainException('private');
        } catch (\DomainException) {
            continue;
        }
    }
}

function transfer(): void
{
    // Datadog 1.24 does not scale up its samples of files, so these writes are too large for it to miss any.
    for ($file = tmpfile(), $i = 0; $i < 40; $i++) {
        fwrite($file, str_repeat('t', 1_000_000));
    }
    [$near, $far] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
    for ($i = 0; $i < 5_000; $i++) {
        fwrite($near, str_repeat('t', 8_000));
        fread($far, 8_000);
    }
    [$readable, $none] = [[$far], null];
    stream_select($readable, $none, $none, 0, 100_000);
}

function collect(): void
{
    $cycle = new \stdClass();
    $cycle->self = $cycle;
    unset($cycle);
    gc_collect_cycles();
}

include 'included.php';
eval('App\nap();');
$cart = new Cart();
$cart->fromTrait();
$cart->missing();
Cart::inherited();
$cart->generate()->current();
(new \ReflectionFunction('App\nap'))->invoke();
(fn () => nap())();
(new class () {
    public function run(): void
    {
        nap();
    }
})->run();
(new \Fiber('App\nap'))->start();
recurse(600);
$kept = keep();
raise();
transfer();
collect();
collect();
trigger_error('private', E_USER_ERROR);
