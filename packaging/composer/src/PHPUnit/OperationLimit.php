<?php

declare(strict_types=1);

namespace Sonde\PHPUnit;

use PHPUnit\Framework\Assert;
use PHPUnit\Framework\TestCase;
use Sonde\Jobs;

use function Sonde\counts;
use function Sonde\stats;

/**
 * At most so many operations of one kind.
 *
 * @internal
 */
final class OperationLimit
{
    /** One and many of each kind. `file` is missing because only slow or frequent calls count as such. */
    private const NOUNS = [
        'sql' => ['query', 'queries'],
        'http' => ['HTTP request', 'HTTP requests'],
        'cache' => ['cache command', 'cache commands'],
        'lock' => ['lock operation', 'lock operations'],
        'process' => ['program', 'programs'],
        'network' => ['network operation', 'network operations'],
    ];

    public function __construct(private readonly string $kind, private readonly int $max)
    {
        if (!isset(self::NOUNS[$kind])) {
            $kinds = \implode(', ', \array_keys(self::NOUNS));
            throw new \InvalidArgumentException("Sonde has no exact count of '$kind'. The kinds are $kinds.");
        }
    }

    public static function canCount(): bool
    {
        return counts() !== [];
    }

    public static function whyNotCounted(): string
    {
        return 'A limit on operations was not checked, because ' . ((stats()['recording'] ?? false)
            ? "Sonde's probe 'operations' is off. Add it to sonde.probes."
            : "Sonde is not recording. Put 'sonde run --' before the command.");
    }

    /** Also checks code that throws, since the test may expect that. */
    public function enforce(TestCase $test, callable $code, string $message): mixed
    {
        $request = self::request();
        $before = counts()[$this->kind];
        Jobs::hold();
        try {
            return $code();
        } finally {
            Jobs::release();
            $complaint = $this->complaint($test, $request, counts()[$this->kind] - $before);
            $complaint === null ? $test->addToAssertionCount(1) : Assert::fail(\ltrim("$message\n$complaint"));
        }
    }

    /** Counts start again with each request, and stand still between two, where this is 0. */
    private static function request(): int
    {
        return stats()['request'] ?? 0;
    }

    private function complaint(TestCase $test, int $request, int $count): ?string
    {
        $failure = "Failed asserting that the code runs at most {$this->amount($this->max)}";
        if ($request === 0) {
            return "$failure: nothing is counted after Sonde\\end_request(), until the next request begins.";
        }
        if ($request !== self::request()) {
            return "$failure: it called Sonde\\begin_request() or end_request(), so its count is lost.";
        }
        if ($count <= $this->max) {
            return null;
        }
        return "$failure: it ran " . \number_format($count) . ".\n"
            . "To see them, and the lines that ask for them:\n"
            . "  sonde report --by operation --focus '" . self::patternFor($test) . "' RECORDING";
    }

    /** By its function and not its endpoint, so that the advice holds where tests are no requests. */
    private static function patternFor(TestCase $test): string
    {
        $method = TestRequest::methodOf($test);
        $class = \method_exists($test, $method) ? (new \ReflectionMethod($test, $method))->getDeclaringClass() : null;
        return $class?->getShortName() . "::$method\$";
    }

    private function amount(int $count): string
    {
        return \number_format($count) . ' ' . self::NOUNS[$this->kind][$count === 1 ? 0 : 1];
    }
}
