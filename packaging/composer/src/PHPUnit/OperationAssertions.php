<?php

declare(strict_types=1);

namespace Sonde\PHPUnit;

use PHPUnit\Framework\Attributes\PostCondition;

/** For a TestCase. Where operations are not counted, the test runs to its end and is then marked as incomplete. */
trait OperationAssertions
{
    private bool $sondeCouldNotCount = false;

    /**
     * Calls $code, fails if it ran more than $max SQL statements, and returns what it returns.
     *
     * @template T
     * @param callable(): T $code
     * @return T
     */
    protected function assertMaxQueries(int $max, callable $code, string $message = ''): mixed
    {
        return $this->assertMaxOperations('sql', $max, $code, $message);
    }

    /**
     * The same for any kind of operation that is counted exactly.
     *
     * @template T
     * @param 'sql'|'http'|'cache'|'lock'|'process'|'network' $kind
     * @param callable(): T $code
     * @return T
     */
    protected function assertMaxOperations(string $kind, int $max, callable $code, string $message = ''): mixed
    {
        $limit = new OperationLimit($kind, $max);
        if (!OperationLimit::canCount()) {
            $this->sondeCouldNotCount = true;
            return $code();
        }
        return $limit->enforce($this, $code, $message);
    }

    /**
     * @internal
     * @postCondition
     */
    #[PostCondition]
    protected function sondeAdmitUncheckedLimits(): void
    {
        if ($this->sondeCouldNotCount) {
            self::markTestIncomplete(OperationLimit::whyNotCounted());
        }
    }
}
