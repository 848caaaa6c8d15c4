<?php

// A comparison of history has no single requests to take its noise from, but groups of them.

declare(strict_types=1);

use Sonde\Tests\Traffic;

require_once __DIR__ . '/support.php';
require_once root('tests/support/Traffic.php');

/** Archives each side in a spool of its own, and compares what is left. */
$compare = function (Traffic $before, Traffic $after, int $seed, string ...$options): array {
    foreach (['before' => $before, 'after' => $after] as $side => $traffic) {
        $traffic->save(scratch("$side$seed/33/a.sonde"), 2 * $seed + ($side === 'after'));
        sonde('archive', '--once', "$side$seed")->ok();
        evict("$side$seed");
    }
    $result = sonde('diff', '--json', '--fail-above', '5', ...$options, ...["before$seed", "after$seed"]);
    check(in_array($result->status, [0, 3], true), $result->stderr);
    return [$result->status === 3, $result->stdout];
};

test('the same code passes the gate, with stalls and another mix too', function () use ($compare) {
    for ($seed = 1; $seed <= 6; $seed++) {
        $traffic = new Traffic(600, stalls: $seed % 2 * 0.02, shift: 2);
        same(false, $compare($traffic, $traffic, $seed)[0], "the gate with seed $seed");
    }
});

test('a slower function and more queries are found and named', function () use ($compare) {
    [$failed, $json] = $compare(new Traffic(600), new Traffic(600, slower: 0.3), 1);
    same([true, true], [$failed, str_contains($json, 'Tax::apply')]);
    [$failed, $json] = $compare(new Traffic(600), new Traffic(600, loops: 3, only: '/list'), 2, '--each');
    same([true, true], [$failed, str_contains($json, Traffic::N_PLUS_ONE)]);
});

test('two releases of one minute, and two days apart, compare by their labels', function () {
    foreach ([10_000_000, 2 * DAY] as $later) {
        mt_srand(5);
        run(['rm', '-rf', scratch('spool')])->ok();
        to_spool(serve(shop_worker(), 300, 20_000)->end());
        $slower = serve(shop_worker($later, '1.5'), 300, 20_000);
        for ($id = 1; $id <= 300; $id++) {
            $stack = ['/app/index.php', 'Tax::apply /app/Tax.php:3'];
            $slower->cpu($stack, mt_rand(10_000, 30_000), request: $id, time: $id * 20_000);
        }
        to_spool($slower->end());
        $sides = ['--before', 'version=1.4', '--after', 'version=1.5'];
        $ask = fn () => sonde('diff', '--fail-above', '10', 'spool', ...$sides)->exits(3);
        $truth = $ask()->stderr;
        archive();
        evict();
        $result = $ask();
        contains('Tax::apply', $result->stderr);
        same(matches('/grew by [\d.]+%/', $truth)[0], matches('/grew by [\d.]+%/', $result->stderr)[0]);
        matches('/History +From .*steps of a minute/s', preg_replace('/\s+/', ' ', $result->stdout));
    }
});

test('a rare stall keeps its cause', function () {
    mt_srand(6);
    $segment = serve(shop_worker(), 300);
    for ($id = 301; $id <= 312; $id++) {
        $stack = ['/app/index.php', 'Rates::fetch /app/Rates.php:4', 'usleep'];
        $segment->sleep($stack, 900_000, request: $id, time: $id * 1_000_000)
            ->request($id, '/cart', $id * 1_000_000 - 900_000, 900_000);
    }
    to_spool($segment->end());
    archive();
    evict();
    contains('usleep', sonde('diff', '--tail', '--label', 'endpoint=/cart', 'spool')->ok()->stdout);
    contains('usleep', array_column(report()['findings'], 'text', 'code')['tail']);
});
