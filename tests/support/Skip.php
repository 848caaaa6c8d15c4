<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** A test that cannot run on this machine. */
final class Skip extends \Exception
{
}
