<?php

// Usage: php tests/run.php [DIR|FILE...] [--filter TEXT]
// BUILD names the build directory, and SONDE_TEST_PHP_CONFIG the php-config of the PHP under test.

declare(strict_types=1);

require_once __DIR__ . '/support/Suite.php';
require_once __DIR__ . '/support/Process.php';
require_once __DIR__ . '/support/Result.php';
require_once __DIR__ . '/support/Recording.php';
require_once __DIR__ . '/support/Failure.php';
require_once __DIR__ . '/support/Skip.php';
require_once __DIR__ . '/support/assertions.php';
require_once __DIR__ . '/support/harness.php';

exit(Sonde\Tests\Suite::main(array_slice($argv, 1)));
