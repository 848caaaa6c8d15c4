<?php

declare(strict_types=1);

use Sonde\Tests\Recording;

$export = fn (string ...$arguments) => run(
    [built('sonde'), 'export', '-f', 'folded', ...$arguments, scratch('a.sonde')],
    ['TZ' => 'CET-1'],
);
$leaves = function (string ...$arguments) use ($export): string {
    $names = preg_replace('/.*;/', '', array_keys(folded($export(...$arguments)->ok()->stdout)));
    sort($names);
    return implode(' ', $names);
};
$shop = fn () => (new Recording())->meta('service', 'shop')
    ->cpu(['main', 'App\Models\Cart::total /app/Cart.php:3', 'md5'], 1, request: 1, labels: ['user' => 'a=b'])
    ->cpu(['main', 'Lib::call /app/vendor/Lib.php:9', 'view'], 2, request: 2)
    ->cpu(['main', 'idle'], 4)
    ->exception(['one'], 'TypeError')->exception(['two'], 'App\Failure')
    ->request(1, '/cart', duration: 900_000)->request(2, '/home', duration: 5000)
    ->meta('label.zone', 'eu')->save(scratch('a.sonde'));

test('labels select by endpoint, metadata, own label and exception class', function () use ($shop, $leaves) {
    $shop();
    same('md5', $leaves('--label', 'endpoint=/cart'));
    same('md5 view', $leaves('--label', 'endpoint=/cart', '--label', 'endpoint=/home'));
    same('idle md5 view', $leaves('--label', 'service=shop', '--label', 'zone=eu'));
    same('md5', $leaves('--label', 'user=a=b', '--label', 'zone=eu'));
    same('idle', $leaves('--label', 'endpoint='));
    same('two', $leaves('-t', 'exceptions', '--label', 'exception=App\Failure'));
});

test('the recorded host is a label, unless the application has set its own', function () use ($leaves) {
    $hosts = (new Recording())->meta('host', 'web1')->cpu(['one'], 1)
        ->cpu(['own'], 2, labels: ['host' => 'shop.test'])->bytes()
        . (new Recording())->meta('host', 'web2')->cpu(['two'], 4)->bytes();
    scratch('a.sonde', $hosts);
    foreach (['web1' => 'one', 'web2' => 'two', 'shop.test' => 'own'] as $host => $leaf) {
        same($leaf, $leaves('--label', "host=$host"));
    }
    $groups = sonde('report', '--json', '--by', 'label:host', 'a.sonde')->json()['groups'];
    same(['web2' => 4000, 'shop.test' => 2000, 'web1' => 1000], array_column($groups, 'total', 'name'));
    lacks('web1', gzdecode(sonde('export', '-f', 'pprof', '--label', 'host=web1', 'a.sonde')->ok()->stdout));
});

test('names are taken as PHP source writes them, and a marker is no character class', function () use ($shop, $leaves) {
    $shop();
    same('md5', $leaves('--focus', 'App\Models\Cart::total()'));
    same('md5 view', $leaves('--focus', '\App\Models\Cart|Lib::call'));
    same('md5', $leaves('--focus', '^(x|i|md5)$'));
    same('', $leaves('--focus', '[gc]'));
    same('view', $leaves('--focus', '[compile]|view'));
});

test('durations are taken as people type them', function () use ($shop, $leaves, $export) {
    $shop();
    foreach (['500ms', '0.5s', '.5 s', '6000us', '6000µs', '0.01m', ' 500 MS ', '0s500ms', '0.5 seconds'] as $text) {
        same('md5', $leaves('--slower-than', $text), $text);
    }
    foreach (['500', 'fast', '', '1e3ms', '-1s', '1,5s', '1.2.3s', '9999999999999h', '1s 5'] as $text) {
        contains('such as 250ms, 90s', $export('--slower-than', $text)->exits(2)->stderr, $text);
    }
});

test('patterns keep, drop and hide frames', function () use ($shop, $leaves, $export) {
    $shop();
    foreach (['Cart::', '(?i)cart', 'App\Models\Cart::total', '\App\Models\Cart', 'App\\\\Models'] as $pattern) {
        same('md5', $leaves('--focus', $pattern), $pattern);
    }
    same('idle md5', $leaves('--focus', 'md5', '--focus', '^idle$'));
    same('idle md5', $leaves('--ignore', '/vendor/'));
    $stacks = folded($export('--hide', 'Lib|Cart|idle', '--ignore', 'Cart')->ok()->stdout);
    check(['main;view' => 2000, 'main' => 4000] == $stacks, 'hidden frames are charged to their caller');
    same("[hidden] 7000\n", $export('--hide', '.')->ok()->stdout);
    contains('missing closing parenthesis', $export('--focus', '(')->exits(2)->stderr);
});

test('a filter that matches nothing says so, once', function () use ($shop, $export) {
    $shop();
    $cases = [
        [['--label', 'endpoint=/crat'], "such as '/cart'"],
        [['--label', 'colour=red'], "no label 'colour'"],
        [['--slower-than', '1s'], 'no request took longer than 1.00 s'],
        [['--since', '15m'], 'the data is from 2024-01-02 04:04:05'],
        [['--focus', 'absent'], "--focus 'absent'"],
        [['--ignore', '.'], 'drops every sample'],
        [['-t', 'heap'], 'no samples of type heap'],
    ];
    foreach ($cases as [$options, $message]) {
        $result = $export(...$options)->ok();
        same(['', 1], [$result->stdout, substr_count($result->stderr, "\n")], $message);
        contains($message, $result->stderr);
    }
    contains("--hide 'absent'", $export('--hide', 'absent')->ok()->stderr);
    contains('KEY=VALUE', $export('--label', 'endpoint')->exits(2)->stderr);
});

test('dates are taken as people type them', function () use ($leaves, $export) {
    (new Recording())->cpu(['early'], 1, time: 0)->cpu(['late'], 1, time: 55_000_000)->save(scratch('a.sonde'));
    $texts = [
        '2024-01-02T03:05:00Z', '2024-01-02 04:05', '2024-01-02T04:05:00+01:00', '2024-01-01T22:05-0500',
        '2024-01-02t03:04:05.001z', '2024-01-02 03:05:00 UTC', '20240102T030500Z', '@1704164700', '1704164700',
        '2024-01-02 4:05 am', '2024-01-02T08:35+05:30', '2024-01-02 04:05 +01',
    ];
    foreach ($texts as $text) {
        same(['late', 'early'], [$leaves('--since', $text), $leaves('--until', $text)], $text);
    }
    same('early late', $leaves('--since', '2024-01-02', '--until', '2024-01-03'));
    same('early', $leaves('--since', '2024-01-02 04:00', '--until', '04:05'));
    $faulty = ['soon', '15', '25:00', '2024-02-30', '01/02/2024', '2024-01-02T', '14:30 tomorrow', '14:30+100', ''];
    foreach ($faulty as $text) {
        contains('a time of day (14:30), ISO 8601', $export('--since', $text)->exits(2)->stderr, $text);
    }
    contains('is not before', $export('--since', '5m', '--until', '10m')->exits(2)->stderr);
});

test('a duration or a time of day counts back from now', function () use ($leaves) {
    (new Recording(start: (time() - 7200) * 1_000_000_000))->cpu(['early'], 1, time: 0)
        ->cpu(['late'], 1, time: 7_190_000_000)->save(scratch('a.sonde'));
    // The zone is an hour ahead, so this is an hour ago there.
    foreach (['90s', '15m', '1.5h', '1h30m', '15 minutes ago', '-15m', gmdate('H:i'), gmdate('H:i:s')] as $text) {
        same(['late', 'early'], [$leaves('--since', $text), $leaves('--until', $text)], $text);
    }
    same('early late', $leaves('--since', 'yesterday', '--until', 'now'));
});
