<?php

// For tests of operations.

declare(strict_types=1);

use Sonde\Tests\Profile;
use Sonde\Tests\Spool;

require_once __DIR__ . '/recorded.php';

/** The items of `operations` in the report's JSON, by text: all, or those of one kind. $options are filters. */
function operations(Profile|Spool $of, ?string $kind = null, string ...$options): array
{
    $items = array_filter(
        $of->report('wall', ...$options)['operations'],
        fn ($item) => ($kind ?? $item['kind']) === $item['kind']
    );
    $byText = array_column($items, null, 'text');
    same(count($items), count($byText), 'the number of distinct texts among the operations');
    ksort($byText);
    return $byText;
}

/** ['text' => calls], sorted by text. */
function operation_counts(Profile|Spool $of, ?string $kind = null, string ...$options): array
{
    return array_map(fn ($item) => $item['count'], operations($of, $kind, ...$options));
}

/** An operation's ['function:line' => calls], sorted. */
function site_counts(array $operation): array
{
    $counts = [];
    foreach ($operation['sites'] as $site) {
        $counts[basename($site['function']) . ":$site[line]"] = $site['count'];
    }
    ksort($counts);
    return $counts;
}

/** Fails if the bytes of an ended PHP's recordings hold any of these texts. */
function keeps_secret(Profile $profile, string ...$secrets): void
{
    $profile->result();
    $bytes = spool_of($profile)->contents();
    check($bytes !== '', 'there is a recording');
    same([], array_values(array_filter($secrets, fn ($secret) => str_contains($bytes, $secret))), 'recorded secrets');
}

/** For the PHP under test, on one line: timed() adds a callback's nanoseconds to $GLOBALS['took'][$name]. */
const TIMED = 'function timed($name, $work) { $start = hrtime(true); $result = $work();'
    . ' $GLOBALS["took"][$name] = ($GLOBALS["took"][$name] ?? 0) + hrtime(true) - $start; return $result; } ';

/** Fails unless each operation's time is within 5% of ['text' => nanoseconds]. */
function took_as_measured(array $measured, array $operations): void
{
    check($measured !== [], 'something was measured');
    foreach ($measured as $text => $time) {
        within($time, $operations[$text]['time'] ?? 0, 0.05 * $time, "the time of $text");
    }
}

/** ['text' => errors] of the operations that have any. */
function operation_errors(Profile|Spool $of, ?string $kind = null): array
{
    return array_filter(array_map(fn ($item) => $item['errors'], operations($of, $kind)));
}

/** A list by text, in the order of the functions above. */
function by_text(array $values): array
{
    ksort($values);
    return $values;
}
