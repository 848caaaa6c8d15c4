<?php

// Usage: php tests/run.php [DIR|FILE...] [--filter TEXT] [--jobs N]
// BUILD names the build directory, and SONDE_TEST_PHP_CONFIG the php-config of the PHP under test.
// SONDE_TEST_SKIPS names a directory like .ci/skips, and makes any skip fail that is not listed there.
// SONDE_TEST_LEFT_OUT names a list of tests not to run, and SONDE_TEST_SLOWNESS multiplies the time limits.

declare(strict_types=1);

require_once __DIR__ . '/support/Suite.php';
require_once __DIR__ . '/support/Worker.php';
require_once __DIR__ . '/support/Outcome.php';
require_once __DIR__ . '/support/Process.php';
require_once __DIR__ . '/support/Result.php';
require_once __DIR__ . '/support/Recording.php';
require_once __DIR__ . '/support/LiveServer.php';
require_once __DIR__ . '/support/Failure.php';
require_once __DIR__ . '/support/Skip.php';
require_once __DIR__ . '/support/Postponed.php';
require_once __DIR__ . '/support/assertions.php';
require_once __DIR__ . '/support/harness.php';

exit(Sonde\Tests\Suite::main(array_slice($argv, 1)));
