<?php

// The shop of `make demo`, whose page tests/viewer opens.

declare(strict_types=1);

test("the first screen of the demo's report names its repeated query", function () {
    is_dir('/usr/share/php/Twig') || skip('Twig is not installed');
    run([php_binary(), root('demo/seed.php'), scratch()])->ok();
    $shop = [php_binary(), '-d', 'include_path=/usr/share/php', root('demo/shop.php'), scratch()];
    $summary = sonde('run', '-o', 'shop.sonde', '--', ...$shop)->ok()->stderr;
    contains('The costliest operation', $summary);
    contains('. Repeated operation: Catalogue::find', $summary);
    $report = run([built('sonde'), 'report', '--rows', '5', scratch('shop.sonde')], ['COLUMNS' => '120'])->ok()->stdout;
    $screen = implode("\n", array_slice(explode("\n", $report), 0, 24));
    [, $times] = matches('~Catalogue::find .*\n +SELECT details FROM products WHERE id = \? runs (\d+) ~', $screen);
    check($times >= 40, "a page asks for at least 40 products, not $times");
});
