<?php

declare(strict_types=1);

namespace Sonde\PHPUnit;

use PHPUnit\Framework\Test;
use PHPUnit\Framework\TestCase;
use PHPUnit\Framework\TestListener;
use PHPUnit\Framework\TestListenerDefaultImplementation;

/** Makes each test a request, in PHPUnit 9. Its hooks would give only a description, with the test's data in it. */
final class Listener implements TestListener
{
    use TestListenerDefaultImplementation;

    public function startTest(Test $test): void
    {
        if ($test instanceof TestCase) {
            $callers = \array_column(\debug_backtrace(\DEBUG_BACKTRACE_IGNORE_ARGS), 'function');
            \in_array('runTestJob', $callers, true) ? SeparateProcess::announce($test) : TestRequest::begin($test);
        }
    }

    public function endTest(Test $test, float $time): void
    {
        TestRequest::end();
    }
}
