<?php

// The expected value comes first. $what names the value in the message of a failure.

declare(strict_types=1);

use Sonde\Tests\Failure;

function fail(string $message): never
{
    throw new Failure($message);
}

function check(bool $holds, string $what): void
{
    if (!$holds) {
        fail("not so: $what");
    }
}

function same(mixed $expected, mixed $actual, string $what = 'value'): void
{
    if ($expected !== $actual) {
        fail("$what differs\nexpected: " . shown($expected) . "\nactual:   " . shown($actual));
    }
}

function contains(string $needle, string $text, string $what = 'text'): void
{
    if (!str_contains($text, $needle)) {
        fail("$what lacks " . shown($needle) . ":\n" . shown($text));
    }
}

function lacks(string $needle, string $text, string $what = 'text'): void
{
    if (str_contains($text, $needle)) {
        fail("$what contains " . shown($needle) . ":\n" . shown($text));
    }
}

/** Returns the groups of the match. */
function matches(string $pattern, string $text, string $what = 'text'): array
{
    if (!preg_match($pattern, $text, $groups)) {
        fail("$what does not match $pattern:\n" . shown($text));
    }
    return $groups;
}

/** The tolerance is absolute. */
function within(float $expected, float $actual, float $tolerance, string $what = 'value'): void
{
    if (!(abs($actual - $expected) <= $tolerance)) {
        fail(sprintf('%s is %.6g, not %.6g ± %.6g', $what, $actual, $expected, $tolerance));
    }
}

/** A value for a message: of bounded length, and harmless to the terminal. */
function shown(mixed $value): string
{
    $text = addcslashes(var_export($value, true), "\0..\10\13..\37\177");
    return strlen($text) > 6000 ? substr($text, 0, 4000) . "\n[...]\n" . substr($text, -2000) : $text;
}
