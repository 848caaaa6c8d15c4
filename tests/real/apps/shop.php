<?php

// What each server serves: two routes that measure their own cost, a query in a loop, a leak and two failures.

declare(strict_types=1);

final class Shop
{
    /** Sleeps for so many microseconds. An event loop puts its own here. */
    public static ?Closure $sleep = null;
    private static array $seen = [];
    private static ?PDO $database = null;

    /** [status, body], of which the body also has all that the application can see of its callers. */
    public static function answer(string $path): array
    {
        $page = explode('/', $path)[1];
        $start = hrtime(true);
        $body = in_array($page, ['slow', 'fast', 'orders', 'leak'], true) ? self::$page() : $page;
        file_put_contents(getenv('SHOP_LOG'), "$page " . hrtime(true) - $start . "\n", FILE_APPEND);
        // Those beyond a fiber depend on what else the event loop is doing.
        $trace = debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS, Fiber::getCurrent() ? 2 : 0);
        $callers = array_column($trace, 'function');
        return [['missing' => 404, 'broken' => 503][$page] ?? 200, "$body\n" . implode(' ', $callers)];
    }

    private static function slow(): string
    {
        $sum = self::compute(4 * SHOP_STEPS);
        self::sleep(40000);
        return $sum . self::compute(4 * SHOP_STEPS);
    }

    private static function fast(): string
    {
        return self::compute(SHOP_STEPS);
    }

    private static function orders(): string
    {
        $database = self::$database ??= new PDO('sqlite::memory:');
        $total = 0;
        for ($id = 1; $id <= 60; $id++) {
            $total += $database->query("WITH RECURSIVE n(i) AS (SELECT $id UNION SELECT i + 1 FROM n LIMIT 400)
                SELECT sum(i) FROM n")->fetchColumn();
            $id % 20 || self::sleep(1000);
        }
        return (string) $total;
    }

    private static function leak(): string
    {
        self::$seen[] = str_repeat('x', 400000);
        return 'kept';
    }

    private static function compute(int $steps): string
    {
        for ($sum = $i = 0; $i < $steps; $i++) {
            $sum = ($sum * 31 + $i) % 1000003;
        }
        return (string) $sum;
    }

    private static function sleep(int $microseconds): void
    {
        (self::$sleep ?? usleep(...))($microseconds);
    }
}

const SHOP_STEPS = 300000;
