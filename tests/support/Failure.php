<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** An assertion that did not hold. */
final class Failure extends \Exception
{
}
