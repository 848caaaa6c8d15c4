<?php

declare(strict_types=1);

namespace Sonde\PHPUnit;

use PHPUnit\Event\Test;
use PHPUnit\Event\TestSuite;
use PHPUnit\Runner\Extension\Extension as RunnerExtension;
use PHPUnit\Runner\Extension\Facade;
use PHPUnit\Runner\Extension\ParameterCollection;
use PHPUnit\TextUI\Configuration\Configuration;

/** Makes each test a request, in PHPUnit 10 and later. */
final class Extension implements RunnerExtension
{
    public function bootstrap(Configuration $configuration, Facade $facade, ParameterCollection $parameters): void
    {
        $facade->registerSubscribers(
            new class implements Test\PreparationStartedSubscriber {
                public function notify(Test\PreparationStarted $event): void
                {
                    // There is none when the events of a separate process are played back.
                    $test = TestRequest::testInside('runBare');
                    $test === null ? TestRequest::end() : TestRequest::begin($test);
                }
            },
            new class implements Test\FinishedSubscriber {
                public function notify(Test\Finished $event): void
                {
                    TestRequest::end();
                }
            },
            // A test whose setUp() throws is never said to have finished.
            new class implements TestSuite\FinishedSubscriber {
                public function notify(TestSuite\Finished $event): void
                {
                    TestRequest::end();
                }
            },
        );
    }
}
