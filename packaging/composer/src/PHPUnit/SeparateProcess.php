<?php

declare(strict_types=1);

namespace Sonde\PHPUnit;

use PHPUnit\Framework\TestCase;
use Sonde\Jobs;

use function Sonde\begin_request;
use function Sonde\set_endpoint;
use function Sonde\stats;

/**
 * Gives a test that runs in a process of its own a request there.
 *
 * @internal
 */
final class SeparateProcess
{
    private const VARIABLE = 'PHPUNIT_TEST_FOR_SONDE';

    private static bool $found = false;

    /** In the parent, before the process starts. Only PHPUnit 9 tells of a test that early. */
    public static function announce(TestCase $test): void
    {
        if (stats()['recording'] ?? false) {
            \putenv(self::VARIABLE . '=' . TestRequest::nameOf($test));
        }
    }

    /** In the child, as Composer's autoloader is loaded. */
    public static function recordTest(): void
    {
        $name = \getenv(self::VARIABLE);
        if ($name !== false) {
            Jobs::hold();
            begin_request($name);
            \register_shutdown_function(static fn () => set_endpoint($name));
        } else {
            // Loaded first, or look() would be asked for the class that it needs.
            \class_exists(TestRequest::class);
            \spl_autoload_register(self::look(...), prepend: true);
        }
    }

    /**
     * PHPUnit loads classes on its way to setUp(), so an autoloader can see the test among its callers. It stays
     * registered, since PHP would pass over the next autoloader if this one left while it runs.
     */
    private static function look(): void
    {
        if (!self::$found && ($test = TestRequest::testInside('run')) !== null) {
            self::$found = true;
            TestRequest::begin($test);
            \register_shutdown_function(TestRequest::end(...));
        }
    }
}
