<?php

declare(strict_types=1);

namespace Sonde;

use Symfony\Component\HttpFoundation\Request;

/**
 * Marks a worker's jobs and web requests, except while a test or an assertion needs the running request to stay whole.
 *
 * @internal
 */
final class Jobs
{
    private static int $holds = 0;

    public static function begin(string $name, ?string $queue = null): void
    {
        if (self::$holds === 0) {
            begin_request($name);
            if ($queue !== null) {
                set_label('queue', $queue);
            }
        }
    }

    public static function beginHttp(Request $request): void
    {
        // Not getMethod(), which would read an override from the form, remember it, and throw for a bad one.
        if (self::$holds === 0) {
            begin_http_request(
                $request->getRealMethod(),
                (string) $request->server->get('REQUEST_URI'),
                $request->headers->get('traceparent'),
            );
        }
    }

    public static function endHttp(int $status): void
    {
        if (self::$holds === 0) {
            set_status($status);
            end_request();
        }
    }

    public static function end(): void
    {
        if (self::$holds === 0) {
            end_request();
        }
    }

    /** Until release(), jobs are part of the running request. */
    public static function hold(): void
    {
        self::$holds++;
    }

    public static function release(): void
    {
        self::$holds--;
    }
}
