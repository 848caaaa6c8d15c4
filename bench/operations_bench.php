<?php

declare(strict_types=1);

use Sonde\Bench\Setup;

require_once __DIR__ . '/operations.php';
require_once __DIR__ . '/pages.php';

test('instructions that operations add to loops', function (): void {
    $executions = ['An execution, of 20,000', 'Of 1,000', 'Of 1,000, 30 frames deep', 'The same in a hook'];
    heading('PHP', ...$executions, ...['fgets', 'Other built-ins']);
    foreach (platforms() as $plain) {
        row(
            $plain->platform(),
            round(added_to_an_execution($plain, 20000, 1)),
            round(added_to_an_execution($plain, 1000, 1)),
            round(added_to_an_execution($plain, 1000, 30)),
            round(added_to_an_execution($plain, 1000, 30, inHook: true)),
            sprintf('%+.2f%%', percent_added($plain, 'lines', 300000)),
            sprintf('%+.3f%%', percent_added($plain, 'builtins', ROUNDS['builtins'])),
        );
    }
});

// Whole pages differ from each other by more than the probe costs, so Sonde's part of them is compared.
$pages = [
    'WordPress on MariaDB' => fn (): array => wordpress_page(mariadb()),
    'MediaWiki on MariaDB' => fn (): array => wiki_page(mariadb()),
    'MediaWiki on SQLite' => fn (): array => wiki_page(),
];
foreach ($pages as $name => $make) {
    test("instructions that operations add to a page of $name", function () use ($name, $make): void {
        $page = $make();
        $mean = fn (callable $count, array $all): float => array_sum(array_map($count, $all)) / count($all);
        [$on, $off] = array_map(function (bool $on) use ($page): array {
            $setup = with_operations($on, new Setup('none'));
            // While callgrind translates the first page's code, its calls are slow.
            return array_slice(profile_pages($page, $setup, 7, warmUp: 20), 2);
        }, [true, false]);
        $added = $mean(sondes_part(...), $on) - $mean(sondes_part(...), $off);
        $whole = $mean(total_of(...), $off);

        heading('Page', 'Millions', "Added to Sonde's part", 'Of the page', 'Whole pages, in pairs');
        $percents = array_map(fn (string $a, string $b): float => (total_of($a) / total_of($b) - 1) * 100, $on, $off);
        $check = median_with_interval($percents, '%+.2f%%');
        row($name, round($whole / 1e6), round($added), overhead($whole + $added, $whole), $check);
    });
}
