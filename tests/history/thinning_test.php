<?php

// A minute with more stacks than a block has room for.

declare(strict_types=1);

require_once __DIR__ . '/support.php';

const LEAVES = 20_000;

/**
 * Under `broad` are many stacks of a light sample each, under `middling` fewer and heavier ones; `narrow` has one.
 * They take turns in the call tree's order, so that a bias towards heavy or early stacks would show.
 */
$crowd = function (): void {
    $segment = shop_worker();
    for ($leaf = 0, $id = 1; $leaf < LEAVES; $leaf++) {
        $in = ['request' => $id, 'time' => $leaf * 1000];
        $caller = ['/app/index.php', "caller$leaf /app/a.php:1"];
        $segment->cpu([...$caller, 'broad'], 100, ...$in)->cpu([...$caller, 'wide'], 200, ...$in)
            ->alloc([...$caller, 'small'], 1000, 100, ...$in)->alloc([...$caller, 'large'], 9000, 1, ...$in);
        if ($leaf % 10 === 0) {
            $segment->cpu([...$caller, 'middling'], 3000, ...$in)->cpu(['/app/index.php', 'narrow'], 4000, ...$in);
        }
        if ($leaf % 100 === 99) {
            $segment->request($id, $id++ % 50 ? '/common' : '/rare', $leaf * 1000, 100_000)->chunk();
        }
    }
    to_spool($segment->end());
};

test('thinning keeps totals exact and favours no function, in bytes or in blocks', function () use ($crowd) {
    $crowd();
    $truth = exact(report());
    $rare = array_sum(stacks('--label', 'endpoint=/rare'));
    archive();
    evict();
    $found = report();
    same($truth, exact($found));
    same($rare, array_sum(stacks('--label', 'endpoint=/rare')));
    contains('thinned', warnings($found)['history']);
    contains('estimates', warnings(report('--focus', 'broad'))['history']);

    // Over 4,000 draws of each type give a share a deviation under 0.8 points; a bias would move it by tens.
    $shares = ['wall' => ['broad' => 0.1, 'wide' => 0.2, 'middling' => 0.3, 'narrow' => 0.4],
        'alloc' => ['small' => 0.1, 'large' => 0.9], 'alloc-count' => ['small' => 100 / 101, 'large' => 1 / 101]];
    foreach ($shares as $type => $expected) {
        $values = stacks('-t', $type);
        check(count($values) < 1.5 * LEAVES, "$type was thinned");
        same($truth['totals'][$type], array_sum($values));
        foreach ($expected as $name => $share) {
            within($share, folded_self($values, $name) / array_sum($values), 0.03, "the share of $name");
        }
    }
    same(8_000_000_000, stacks()['/app/index.php;narrow'], 'a heavy stack');
});

test('the margin of error allows for thinning', function () use ($crowd) {
    $crowd();
    $margin = fn () => (float) matches('/by up to ([\d.]+) points/', sonde('report', 'spool')->ok()->stdout)[1];
    $before = $margin();
    archive('--max-size', '1M');
    evict();
    check($margin() > $before, 'it is wider');
});
