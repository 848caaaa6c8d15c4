<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** Thrown by alone() in a worker. The test, or the file, runs again once all workers have ended. */
final class Postponed extends \Exception
{
}
