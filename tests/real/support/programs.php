<?php

// Programs and libraries that Debian does not have, and the list of them that ends a run.

declare(strict_types=1);

/** The path in $variable, or else that of $command on PATH. Without either, the test is skipped. */
function real_path(string $name, string $variable, ?string $command = null): string
{
    $directories = $command === null ? [] : explode(':', (string) getenv('PATH'));
    $found = array_filter(array_map(fn ($directory) => "$directory/$command", $directories), 'is_file');
    $path = getenv($variable) ?: reset($found);
    if (!$path) {
        real_roll($name, "missing: set $variable" . ($command === null ? '' : ", or put $command on PATH"));
        skip("$name is missing");
    }
    return realpath($path) ?: fail("$variable names $path, which does not exist");
}

/** Says that a test has met this program. */
function real_ran(string $name, string $version): void
{
    real_roll($name, "ran: $version");
}

function real_roll(string $name, string $state): void
{
    static $roll = [];
    if (!$roll) {
        register_shutdown_function(function () use (&$roll): void {
            ksort($roll);
            echo "\n";
            array_walk($roll, fn ($state, $name) => printf("%-26s %s\n", $name, $state));
        });
    }
    $roll[$name] = $state;
}
