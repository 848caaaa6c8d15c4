<?php

declare(strict_types=1);

use Sonde\Bench\Setup;

require_once __DIR__ . '/pages.php';

test('instructions of each workload under each profiler', function (): void {
    foreach (platforms() as $plain) {
        $names = chosen('WORKLOADS', array_keys(ROUNDS));
        heading($plain->platform(), ...$names);
        $without = array_map(fn (string $name): int => instructions($plain, $name), $names);
        row('none, millions', ...array_map(fn (int $count): float => round($count / 1e6), $without));
        $parts = array_map($plain->with(...), chosen('PROFILERS', $plain->jit ? ['alloc'] : ['off', 'alloc']));
        foreach ([...$parts, ...contenders($plain)] as $setup) {
            row($setup->profiler, ...array_map(
                fn (string $name, int $base): string => overhead(instructions($setup, $name), $base),
                $names,
                $without,
            ));
        }
    }
});

// There are too few pages for a random share to settle, so both kinds of page are counted.
// Operations need a slower clock, so operations_bench.php counts them.
test('instructions of a MediaWiki page', function (): void {
    // The mean of the fourth to the ninth page of one php-cgi, by when opcache is warm.
    $count = fn (Setup $setup): float =>
        array_sum(array_map(total_of(...), array_slice(profile_pages(wiki_page(), $setup->slowed(), 9), 3))) / 6;
    $plain = new Setup('none');
    heading('MediaWiki page', 'Instructions');
    row('none, millions', round(($base = $count($plain)) / 1e6));
    foreach (['not hooked' => 0, 'hooked' => 1] as $kind => $share) {
        // A busy worker has budget enough to sample its few hooked pages at the least interval.
        $settings = ['alloc_share' => $share, 'alloc_interval' => '128K'];
        $probes = 'time,alloc,heap,exceptions,timeline,retained';
        row("Sonde, $kind", overhead($count($plain->with('defaults', $settings + ['probes' => $probes])), $base));
    }
    foreach ($plain->peers() as $peer) {
        row($peer, overhead($count($plain->with($peer)), $base));
    }
});

test('instructions on the PHP thread for one time sample, 50 frames deep', function (): void {
    heading('PHP', 'Instructions');
    foreach (platforms() as $plain) {
        row($plain->platform(), instructions_of_a_sample($plain));
    }
});
