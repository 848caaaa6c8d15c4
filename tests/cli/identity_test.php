<?php

declare(strict_types=1);

use Sonde\Tests\Recording;

$names = fn (string ...$arguments) =>
    array_column(sonde('report', '--json', ...$arguments)->json()['functions'], 'self', 'name');

/** Gives one millisecond to the first frame, two to the second, and so on. Returns the names with their milliseconds. */
$identify = function (array $frames) use ($names): array {
    $recording = new Recording();
    foreach ($frames as $i => $frame) {
        $recording->cpu([$frame], 1000 * ($i + 1));
    }
    $found = array_map(fn ($time) => $time / 1_000_000, $names($recording->save(scratch('a.sonde'))));
    asort($found);
    return $found;
};

test('closures and anonymous classes of files with one name stay apart in every view', function () use ($names) {
    foreach (['admin' => 100_000, 'shop' => 300_000] as $module => $pause) {
        scratch("$module/routes.php", "<?php return [function () { usleep($pause); },
            new class { function __invoke() { usleep($pause); } }];");
    }
    $main = scratch('main.php', '<?php foreach (["admin", "shop"] as $m)
        foreach (require "$m/routes.php" as $f) $f();');
    sonde('run', '-o', 'a.sonde', '--', php_binary(), $main)->ok();

    $stacks = folded(sonde('export', '-f', 'folded', 'a.sonde')->ok()->stdout);
    $views = [sonde('report', 'a.sonde')->ok()->stdout];
    $views[] = gzdecode(sonde('export', '-f', 'pprof', 'a.sonde')->ok()->stdout);
    foreach (['speedscope', 'trace', 'callgrind', 'otlp'] as $format) {
        $views[] = sonde('export', '-f', $format, 'a.sonde')->ok()->stdout;
    }
    $views[] = sonde('report', '--html', '-', 'a.sonde')->ok()->stdout;
    $views[] = sonde('diff', '--html', '-', 'a.sonde', 'a.sonde')->ok()->stdout;
    foreach (['{closure:%s/routes.php:1}', 'class@%s/routes.php:2::__invoke'] as $form) {
        [$admin, $shop] = [sprintf($form, 'admin'), sprintf($form, 'shop')];
        check(folded_total($stacks, $admin) > 50e6 && folded_total($stacks, $shop) > 200e6, "$form has its own time");
        foreach ($views as $view) {
            contains($admin, $view);
            contains($shop, $view);
        }
        // A name from a report works as a filter.
        $focused = folded(sonde('export', '-f', 'folded', '--focus', $admin, 'a.sonde')->ok()->stdout);
        same(folded_total($stacks, $admin), array_sum($focused));
    }
});

test('two releases of an application are one call tree', function () {
    foreach ([41, 42] as $i => $release) {
        $root = "/srv/releases/$release";
        $cart = "$root/src/Cart.php";
        $stack = ["$root/index.php", "App\\Cart::total $cart:7", "{closure:Cart.php:9} $cart:9"];
        (new Recording(pid: $release, start: Recording::START + $i))->cpu($stack, 1000)
            ->cpu(["$root/index.php", "only$release $cart:30"], 500)->save(scratch("spool/$release.sonde"));
    }
    $index = '/srv/releases/42/index.php';
    $expected = [
        "$index;App\\Cart::total;{closure:Cart.php:9}" => 2_000_000,
        "$index;only41" => 500_000,
        "$index;only42" => 500_000,
    ];
    $stacks = folded(sonde('export', '-f', 'folded', 'spool')->ok()->stdout);
    ksort($stacks);
    same($expected, $stacks);

    $report = sonde('report', '--json', '--by', 'file', 'spool')->json();
    same([[$index, 3_000_000]], array_map(
        fn ($row) => [$row['first'], $row['total']],
        array_filter($report['tree'], fn ($row) => $row['depth'] === 0),
    ));
    $files = array_column($report['groups'], 'total', 'name');
    same(['/srv/releases/42/src/Cart.php' => 3_000_000, $index => 3_000_000], $files);
    foreach (['speedscope', 'trace', 'callgrind', 'otlp'] as $format) {
        lacks('releases/41', sonde('export', '-f', $format, 'spool')->ok()->stdout);
    }
    lacks('releases/41', gzdecode(sonde('export', '-f', 'pprof', 'spool')->ok()->stdout));
    lacks('releases/41', sonde('report', '--html', '-', 'spool')->ok()->stdout);
});

test('release directories are known by their usual forms, and other directories are not', function () use ($identify) {
    $releases = [
        ['releases/9', 'releases/10'], ['releases/20260301120000', 'releases/20260302080000'],
        ['deploys/v1', 'deploys/v2'],
        ['20260301120000', '20260302080000'], ['2026-03-01_12-00', '2026-03-02_08-00'], ['3fa9c1b', 'd41d8cd98f'],
        ['shop-3fa9c1b', 'shop-77aa0f2'], ['shop-1.4.2', 'shop-1.5.0'], ['release-41', 'release-42'],
    ];
    foreach ($releases as [$old, $new]) {
        same(["/srv/$new/index.php" => 3], $identify(["/srv/$old/index.php", "/srv/$new/index.php"]));
    }
    $others = [
        ['api/v1', 'api/v2'], ['errors/404', 'errors/500'], ['releases/admin', 'releases/shop'], ['site1', 'site2'],
        ['20260301_users', '20260302_carts'], ['facade', 'defaced'], ['blog-6.4', 'wiki-1.41'],
        ['site_1000231', 'site_1000232'], ['site_10002310', 'site_10002320'],
    ];
    foreach ($others as [$one, $other]) {
        $files = ["/srv/$one/index.php", "/srv/$other/index.php"];
        same(array_combine($files, [1, 2]), $identify($files));
    }
});

test('a name gets as much of its path as tells it from its namesakes', function () use ($identify) {
    same(
        ['render (admin/lib.php)' => 1, 'render (shop/lib.php)' => 2, 'render (page.php)' => 3],
        $identify(['render /app/admin/lib.php:1', 'render /app/shop/lib.php:1', 'render /app/page.php:1']),
    );
    same(
        ['{closure:A/config/services.php:3}' => 1, '{closure:B/config/services.php:3}' => 2],
        $identify(array_map(fn ($bundle) => "{closure:services.php:3} /app/$bundle/config/services.php:3", ['A', 'B'])),
    );
    $plugins = array_map(fn ($name) => "init /wp-content/plugins/$name/inc/main.php:1", ['a', 'b']);
    same(['init (a/inc/main.php)' => 1, 'init (b/inc/main.php)' => 2], $identify($plugins));
    same(['Magic::call' => 3], $identify(['Magic::call', 'Magic::call /app/Magic.php:1']));
    // Sites that share a class or a package share its functions.
    $inTwoSites = fn (string $name, string $path) => $identify(["$name /a/$path:1", "$name /b/$path:1"]);
    same(['App\Kernel::boot' => 3], $inTwoSites('App\Kernel::boot', 'src/Kernel.php'));
    foreach (['vendor/x/y', 'wp-includes'] as $shared) {
        same(['{closure:f.php:1}' => 3], $inTwoSites('{closure:f.php:1}', "$shared/f.php"));
    }
});

test('a diff matches a function whose name collides on one side only', function () {
    (new Recording())->cpu(['render /old/shop/lib.php:1'], 1000)->save(scratch('a.sonde'));
    (new Recording())->cpu(['render /new/shop/lib.php:1'], 3000)->cpu(['render /new/admin/lib.php:1'], 500)
        ->save(scratch('b.sonde'));
    $text = sonde('diff', 'a.sonde', 'b.sonde')->ok()->stdout;
    matches('~\+200.0% .* render \(shop/lib.php\)~', $text);
    matches('~new .* render \(admin/lib.php\)~', $text);
});

test('a diff keeps apart namesakes that only one side has', function () {
    (new Recording())->cpu(['main'], 1000)->save(scratch('a.sonde'));
    (new Recording())->cpu(['main'], 1000)->cpu(['{closure:routes.php:1} /app/admin/routes.php:1'], 2000)
        ->cpu(['{closure:routes.php:1} /app/shop/routes.php:1'], 3000)->save(scratch('b.sonde'));
    $text = sonde('diff', 'a.sonde', 'b.sonde')->ok()->stdout;
    matches('~\+2.00 ms .*{closure:admin/routes.php:1}~', $text);
    matches('~\+3.00 ms .*{closure:shop/routes.php:1}~', $text);
});

test('a trace is filtered by the recorded names, as the other formats are', function () {
    (new Recording())->cpu(['main', 'other'], 1000)->cpu(['main', 'render /admin/lib.php:1'], 2000)
        ->cpu(['main', 'render /shop/lib.php:1'], 4000)->save(scratch('a.sonde'));
    $slices = function (string ...$filter): array {
        $events = sonde('export', '-f', 'trace', ...[...$filter, 'a.sonde'])->json()['traceEvents'];
        return array_column($events, 'dur', 'name');
    };
    $focused = ['main' => 6000, 'render (admin/lib.php)' => 2000, 'render (shop/lib.php)' => 4000];
    same($focused, $slices('--focus', '^render$'));
    same(['main' => 7000, 'other' => 1000], $slices('--hide', '^render$'));
});
