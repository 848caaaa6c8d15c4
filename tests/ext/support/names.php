<?php

// For tests of the names that people know.

declare(strict_types=1);

use Sonde\Tests\Profile;
use Sonde\Tests\Spool;

require_once __DIR__ . '/operations.php';

/** For the PHP under test: so many operations. */
const ASK = 'function ask($times = 1) { while ($times--) { Sonde\with_operation("sql", "q", fn () => 0); } } ';

const ONLY_ASKED = ['--label', 'operation.kind=sql'];
/** For the PHP under test. Only opcache interns the strings of a constant array. */
const ALL = 'function all(...$values) { return $values; } ';
/** For the PHP under test: an allocation that opcache cannot make ahead of time. */
const FILL = 'function fill($bytes) { return str_repeat("a", $bytes); } ';

/** Skips the test without that file of a Debian package. */
function library(string $path): string
{
    return is_file($path) ? $path : skip("$path is not installed");
}

/** ['root;...;leaf' => value], as people are shown them. */
function known_stacks(Profile|Spool $of, string $type): array
{
    $directory = $of instanceof Profile ? $of->ok()->spool : $of->path;
    $options = ['-t', $type, ...($type === 'operations' ? ONLY_ASKED : [])];
    return folded(sonde('export', '-f', 'folded', '--details', $directory, ...$options)->ok()->stdout);
}

/** The values by those frames of each stack that match, joined with ' > ' and sorted: only those that match $keep. */
function by_frames(array $stacks, string $pattern, string $keep = '/./'): array
{
    $sums = [];
    foreach ($stacks as $stack => $value) {
        $key = implode(' > ', preg_grep($pattern, explode(';', (string) $stack)));
        $sums[$key] = ($sums[$key] ?? 0) + $value;
    }
    return by_text(array_filter($sums, fn ($key) => preg_match($keep, $key), ARRAY_FILTER_USE_KEY));
}

/** ['block(body)  views/a.twig:3' => calls]: the operations under each line of a template, as the terminal has them. */
function template_lines(Profile|Spool $of): array
{
    $directory = $of instanceof Profile ? $of->ok()->spool : $of->path;
    $text = sonde('report', '-t', 'operations', '--by', 'line', '-n', 200, $directory, ...ONLY_ASKED)->ok()->stdout;
    preg_match_all('/([\d,.]+) +[\d.]+%  ([^%\n]*\.(?:twig|blade\.php)(?::\d+)?)$/m', $text, $rows);
    return by_text(array_combine($rows[2], array_map(fn ($count) => 0 + strtr($count, [',' => '']), $rows[1])));
}
