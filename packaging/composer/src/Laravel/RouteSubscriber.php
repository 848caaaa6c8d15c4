<?php

declare(strict_types=1);

namespace Sonde\Laravel;

use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Foundation\Http\Events\RequestHandled;
use Illuminate\Http\Request;
use Illuminate\Routing\Events\RouteMatched;
use Illuminate\Routing\Route;
use Laravel\Octane\Events\RequestReceived;

use function Sonde\set_endpoint;

/** Names each request by its route. A request made from inside another, or from a job, renames nothing. */
final class RouteSubscriber
{
    private ?Request $outermost = null;

    public function __construct(private readonly QueueSubscriber $jobs)
    {
    }

    public function subscribe(Dispatcher $events): void
    {
        $events->listen(RouteMatched::class, $this->matched(...));
        $events->listen(RequestHandled::class, $this->handled(...));
        $events->listen(RequestReceived::class, $this->forget(...));
    }

    /** Under Octane, the last request may have failed before it was handled. */
    private function forget(): void
    {
        $this->outermost = null;
    }

    private function matched(RouteMatched $event): void
    {
        if ($this->outermost === null && !$this->jobs->isWorking()) {
            $this->outermost = $event->request;
            set_endpoint(self::name($event->route));
        }
    }

    private function handled(RequestHandled $event): void
    {
        if ($this->outermost === $event->request) {
            $this->outermost = null;
        } elseif ($this->outermost === null && !$this->jobs->isWorking()) {
            // Otherwise each address that a crawler guesses would be an endpoint.
            set_endpoint('[no route]');
        }
    }

    private static function name(Route $route): string
    {
        $name = (string) $route->getName();
        // A route without a name gets its group's prefix ("admin."), or a random one from route:cache.
        if ($name === '' || \str_ends_with($name, '.') || \str_contains($name, 'generated::')) {
            return \implode('|', \array_diff($route->methods(), ['HEAD']) ?: ['HEAD'])
                . ' /' . \ltrim($route->uri(), '/');
        }
        return $name;
    }
}
