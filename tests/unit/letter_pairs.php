<?php

// Prints ext/recording/letter_pairs.h, from word lists and the names that this PHP has built in:
//   php tests/unit/letter_pairs.php /usr/share/dict/{american-english,dutch,french,ngerman,polish,spanish}

declare(strict_types=1);

const EDGE = 26;
/** How often a word runs on into the next with nothing between, as in "recentchanges". */
const JOINED = 0.3;
/** In quarter bits. One odd pair must not make a token of a name. */
const DEAREST = 48;

/** The share of each pair among all pairs of the words. Words with letters beyond ASCII are left out. */
function pair_shares(array $words): array
{
    $counts = array_fill(0, EDGE + 1, array_fill(0, EDGE + 1, 0));
    foreach (preg_grep('/^[a-z]+$/', array_map(strtolower(...), $words)) as $word) {
        $before = EDGE;
        foreach (str_split($word) as $letter) {
            $counts[$before][ord($letter) - ord('a')]++;
            $before = ord($letter) - ord('a');
        }
        $counts[$before][EDGE]++;
    }
    $total = array_sum(array_map(array_sum(...), $counts));
    return array_map(fn ($row) => array_map(fn ($count) => $count / $total, $row), $counts);
}

function built_in_words(): array
{
    $names = get_defined_functions()['internal'];
    foreach (get_declared_classes() as $class) {
        array_push($names, $class, ...get_class_methods($class));
    }
    return array_unique(preg_split('/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/', implode(' ', $names)));
}

$sources = [pair_shares(built_in_words())];
foreach (array_slice($argv, 1) as $list) {
    $sources[] = pair_shares(file($list, FILE_IGNORE_NEW_LINES));
}
$chances = [];
foreach (range(0, EDGE) as $first) {
    $row = array_map(fn (...$shares) => array_sum($shares), ...array_column($sources, $first));
    $chances[] = array_map(fn ($share) => $share / array_sum($row), $row);
}

echo "/* Made by tests/unit/letter_pairs.php. How unlikely a letter (column) is after another (row) in a word,",
    " in quarter\n * bits. After z comes the word's edge. */\n",
    "static const uint8_t letter_pairs[27][27] = {\n";
foreach ($chances as $first => $row) {
    $costs = [];
    foreach ($row as $second => $chance) {
        $joined = $first === EDGE ? 0 : JOINED * $row[EDGE] * $chances[EDGE][$second];
        $costs[] = (int) min(DEAREST, round(-4 * log($chance + $joined, 2)));
    }
    echo "\t{", implode(', ', $costs), "},\n";
}
echo "};\n";
