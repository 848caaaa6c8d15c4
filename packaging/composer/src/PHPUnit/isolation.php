<?php

// Makes a test in a separate process a request. PHPUnit starts no extension there, so Composer includes this file.

declare(strict_types=1);

namespace Sonde\PHPUnit;

if (\function_exists('__phpunit_run_isolated_test') && (\Sonde\stats()['recording'] ?? false)) {
    SeparateProcess::recordTest();
}
