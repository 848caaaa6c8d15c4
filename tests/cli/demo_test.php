<?php

// The shop of `make demo`, whose page tests/viewer opens.

declare(strict_types=1);

test("the first screen of the demo's report shows its repeated query", function () {
    is_dir('/usr/share/php/Twig') || skip('Twig is not installed');
    run([php_binary(), root('demo/seed.php'), scratch()])->ok();
    $shop = [php_binary(), '-d', 'include_path=/usr/share/php', root('demo/shop.php'), scratch()];
    contains('The costliest operation', sonde('run', '-o', 'shop.sonde', '--', ...$shop)->ok()->stderr);
    $report = run([built('sonde'), 'report', '--rows', '5', scratch('shop.sonde')], ['COLUMNS' => '120'])->ok()->stdout;
    $screen = implode("\n", array_slice(explode("\n", $report), 0, 24));
    [, $most] = matches('~ (\d+)  SELECT details FROM products WHERE id = \? +Catalogue::find ~', $screen);
    check($most >= 40, "a page asks for at least 40 products, not $most");
});
