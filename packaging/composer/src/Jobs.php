<?php

declare(strict_types=1);

namespace Sonde;

/**
 * Makes a worker's jobs requests, except while a test or an assertion needs the running request to stay whole.
 *
 * @internal
 */
final class Jobs
{
    private static int $holds = 0;

    public static function begin(string $name, string $queue): void
    {
        if (self::$holds === 0) {
            begin_request($name);
            set_label('queue', $queue);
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
