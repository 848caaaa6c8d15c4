<?php

// The cases of workloads/leaves.php.

declare(strict_types=1);

require_once __DIR__ . '/accuracy.php';

function arithmetic_steps(int $steps): string
{
    return str_repeat('$x = ($x * 31 + 7) % 1000003; ', $steps);
}

/**
 * A case is a loop of `before`, `work` and `after`. Its twin has `instead` for `work`, so the difference between their
 * CPU times is the truth about `leaf`, which is the loop itself unless named. A share far from 100% is `mixed`, and
 * needs more samples.
 */
function leaf_cases(): array
{
    return [
        'md5' => ['leaf' => 'md5', 'input' => 'str_repeat("a", 16000)', 'work' => '$t = md5($in);'],
        'query' => [
            'leaf' => 'PDO::query',
            'input' => 'new PDO("sqlite::memory:")',
            // The twin takes the freeing of the statement for part of the call. With musl, that needs a longer call.
            'work' => '$in->query("WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT '
                . (has_musl() ? 9000 : 900) . ') SELECT sum(i) FROM n");',
        ],
        'throwing' => [
            'leaf' => 'json_decode',
            'input' => '"[" . str_repeat("1.5,", 1000)',
            'work' => 'try { json_decode($in, true, 9, JSON_THROW_ON_ERROR); } catch (JsonException) { }',
        ],
        'str_replace' => [
            'leaf' => 'str_replace',
            'input' => 'str_repeat("one two ", 2000)',
            'work' => '$t = str_replace("two", "three", $in);',
        ],
        'preg_match' => [
            'leaf' => 'preg_match',
            'input' => 'str_repeat("one two ", 2000)',
            'work' => '$x += preg_match("/[a-z]+\\\\s\\\\d/", $in);',
        ],
        'preg_replace_callback' => [
            'leaf' => 'preg_replace_callback',
            'input' => 'str_repeat("one two ", 2000) . "1"',
            'work' => '$t = preg_replace_callback("/[a-z]+\\\\s\\\\d/", "callback", $in);',
            'instead' => 'callback([]);',
            'mixed' => true,
        ],
        'no_safepoint' => [
            'leaf' => 'straight',
            'work' => '$x = straight($x);',
            'after' => '$x = shorter($x);',
            'mixed' => true,
        ],
        'concatenation' => [
            'input' => '[str_repeat("a", 900000), str_repeat("b", 3000)]',
            'before' => '[$big, $small] = $in;',
            'work' => '$t = $big . $small;',
            'instead' => '$t = $big;',
            'after' => '$x += ord($t[0]); $t = md5($small);',
            'mixed' => true,
        ],
        'after_min' => ['before' => '$x = min($x, $i + 500000);', 'work' => arithmetic_steps(150), 'mixed' => true],
    ];
}

/** Returns the script, and for each case the line that its leaf is on, or is called from. */
function leaf_script(): array
{
    // Slow for its size, so that a loop and its twin run it at one speed whatever else is in the processor's caches.
    $powers = fn (int $steps) => str_repeat('$x = ($x + 1.5) ** 0.7; ', $steps);
    $code = ['function callback($m) { for ($i = $x = 0; $i < 20; $i++) { ' . arithmetic_steps(20) . '} return $x; }'];
    array_push($code, 'function straight($x) {', $powers(40), 'return $x; }');
    $code[] = 'function shorter($x) { ' . $powers(10) . 'return $x; }';
    $lines = ['no_safepoint' => 3];
    foreach (leaf_cases() as $name => $case) {
        $code[] = "function input_$name() { return " . ($case['input'] ?? 0) . '; }';
        foreach (['loop' => $case['work'], 'twin' => $case['instead'] ?? ''] as $kind => $work) {
            $code[] = "function {$kind}_$name(\$n, \$in) { for (\$i = \$x = \$t = 0; \$i < \$n; \$i++) {";
            array_push($code, $case['before'] ?? '', $work);
            $lines[$name] ??= count($code);
            array_push($code, $case['after'] ?? '', '} return [$x, $t]; }');
        }
    }
    return [php_script(implode("\n", $code)), $lines];
}

/** The share of its loop, in percent, that folded stacks give to a case's leaf. */
function leaf_share(array $stacks, string $name): float
{
    $own = array_filter($stacks, fn ($stack) => str_contains("$stack;", ";loop_$name;"), ARRAY_FILTER_USE_KEY);
    return percent(folded_self($own, leaf_cases()[$name]['leaf'] ?? "loop_$name"), array_sum($own));
}
