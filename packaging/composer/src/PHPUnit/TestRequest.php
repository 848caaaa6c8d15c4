<?php

declare(strict_types=1);

namespace Sonde\PHPUnit;

use PHPUnit\Framework\TestCase;
use Sonde\Jobs;

use function Sonde\begin_request;
use function Sonde\end_request;
use function Sonde\flush;
use function Sonde\set_endpoint;

/**
 * The request of the running test, under any version of PHPUnit.
 *
 * @internal
 */
final class TestRequest
{
    /** A test that stops early does less, so it must not be compared with a whole run of itself. */
    private const NOT_PASSED = ' [not passed]';
    /** With NOT_PASSED, this stays under the 255 bytes at which the extension cuts. */
    private const LONGEST_NAME = 240;
    /** PHPUnit 9's statuses for passed, risky, and passed with a warning. */
    private const RAN_TO_THE_END = [0, 5, 6];

    /** The writer makes room for more endpoints only when it flushes, and quick tests can outrun its own pace. */
    private const TESTS_PER_FLUSH = 500;

    private static ?TestCase $test = null;
    private static int $ended = 0;

    public static function begin(TestCase $test): void
    {
        self::end();
        self::$test = $test;
        Jobs::hold();
        begin_request(self::nameOf($test));
    }

    public static function end(): void
    {
        if (self::$test !== null) {
            // Also takes back a name that the application gave, such as its route's.
            set_endpoint(self::nameOf(self::$test) . (self::hasPassed(self::$test) ? '' : self::NOT_PASSED));
            end_request();
            Jobs::release();
            self::$test = null;
            if (++self::$ended % self::TESTS_PER_FLUSH === 0) {
                flush();
            }
        }
    }

    /** The test whose method of this name is among the callers. */
    public static function testInside(string $method): ?TestCase
    {
        foreach (\debug_backtrace(\DEBUG_BACKTRACE_PROVIDE_OBJECT | \DEBUG_BACKTRACE_IGNORE_ARGS) as $frame) {
            if ($frame['function'] === $method && ($frame['object'] ?? null) instanceof TestCase) {
                return $frame['object'];
            }
        }
        return null;
    }

    public static function methodOf(TestCase $test): string
    {
        return self::isVersion9() ? $test->getName(false) : $test->name();
    }

    public static function nameOf(TestCase $test): string
    {
        $name = $test::class . '::' . self::methodOf($test);
        // A data set's name may hold data. Its checksum, unlike its position, outlasts new data sets before it.
        $set = (string) $test->dataName();
        if ($set !== '') {
            $name .= '#' . (\preg_match('/^\d+$/D', $set) ? $set : self::checksum($set));
        }
        if (\strlen($name) <= self::LONGEST_NAME) {
            return $name;
        }
        // The end says the most. It must not start in the middle of a UTF-8 character.
        $start = self::checksum($name) . '...';
        return $start . \ltrim(\substr($name, \strlen($start) - self::LONGEST_NAME), "\x80..\xbf");
    }

    private static function checksum(string $text): string
    {
        return \substr(\hash('sha256', $text), 0, 8);
    }

    private static function hasPassed(TestCase $test): bool
    {
        return self::isVersion9()
            ? \in_array($test->getStatus(), self::RAN_TO_THE_END, true)
            : $test->status()->isSuccess();
    }

    private static function isVersion9(): bool
    {
        return \method_exists(TestCase::class, 'getStatus');
    }
}
