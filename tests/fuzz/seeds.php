<?php

// Writes recordings with every kind of record into a directory, for the fuzzer to start from.

declare(strict_types=1);

use Sonde\Tests\Recording;

require __DIR__ . '/../support/Recording.php';

$stack = ['/app/index.php', 'App\Cart::total /app/Cart.php:12', '{closure:Cart.php:3} /app/Cart.php:4', 'md5'];
[$query, $call] = [['sql', 'SELECT a FROM b WHERE c = ?', 'db:3306'], ['http', 'GET a.test:443/{id}']];
$named = [
    ['name' => 'do_action', 'file' => '/app/plugin.php', 'line' => 9, 'argument' => 'init'],
    ['name' => 'block_a', 'class' => '__TwigTemplate_1', 'file' => '/app/1.php', 'line' => 40, 'template' => 'a.twig',
        'template_file' => '/app/a.twig', 'template_first_line' => 2, 'template_line' => 3, 'checksum' => 7],
    ['name' => '/app/2.php', 'line' => 4, 'template' => 'b.blade.php'],
    ['name' => 'preg_match', 'argument' => "/a\n b/x"],
];
$orders = 'App\Cart::$seen;[];@App\Order';
$paths = fn (int $n) => ['App\Cart::$seen' => [56, 1], 'App\Cart::$seen;[]' => [32 * $n, $n], $orders => [900 * $n, $n],
    "$orders;->lines" => [56 * $n, $n], '$list' => [56, 1], '[code]' => [9000, 0]];
$first = (new Recording(processId: str_repeat('p', 16), id: str_repeat('a', 16)))
    ->meta('service', 'shop')->meta('label.zone', 'a')->meta('problem.1', 'no timer')
    ->cpu($stack, 1000, request: 1, labels: ['user' => 'x'], trace: str_repeat('ab', 16), span: str_repeat('cd', 8))
    ->sleep(['/app/index.php', 'usleep'], 1000, request: 1)->sleep(['/app/index.php', 'usleep'], 1000, request: 1)
    ->queue($stack, 10, filler: true)->alloc($stack, 4096, 2)->exception($stack, 'Error')
    ->sleep([...$stack, 'PDO::query'], 700, request: 1, operation: $query)
    ->calls([...$stack, 'PDO::query'], $query, 300, 800, 2, length: 900, request: 1, labels: ['user' => 'x'])
    ->calls($stack, $query, 0, 20, request: 1)->calls(['curl_multi_exec'], $call, 2, 900, length: 500)
    ->io($stack, 'read', 'socket', 8192, 50, 2, request: 1, operation: $query)->io($stack, 'write', 'file', 10)
    ->request(1, '/', duration: 3000, finished: false)->chunk()
    ->event(Recording::GC, 5, 10, 1, 'engine', 7)->event(Recording::FATAL, 9, text: 'error', stack: $stack)
    ->heap([[$stack, 100], [['[untracked]'], 5]], 20)->heap([[$stack, 900]], 10, Recording::HEAP_PEAK)
    ->heap([[$stack, 100, 2, '/cart'], [$stack, 7, 1]], 25, request: 1)->retention($paths(10), 30, outside: 0)
    ->retention([], 40, Recording::CAUSE_LIMIT, failure: 'the copy was killed', request: 1)
    ->counter('dropped.samples', 3)->end(false);
$second = (new Recording(processId: $first->processId, sequence: 1, id: str_repeat('b', 16)))
    ->cpu($named, 5, request: 1)->request(2, 'Resize', 40, 5, kind: Recording::JOB)
    ->retention($paths(90), 50, shared: [$orders => ['$list;[]', 9, 9]], origins: [[$orders, $stack, 'Resize', 512]])
    ->cpu([], 5, request: 1)->calls([], $query, request: 1)->request(1, '/cart', duration: 5000)->end();
$old = (new Recording(processId: str_repeat('q', 16), id: str_repeat('c', 16), version: 1))->cpu($stack, 5)->end();

$first->save("$argv[1]/first");
$second->save("$argv[1]/second");
file_put_contents("$argv[1]/both", $first->bytes() . $second->bytes());
file_put_contents("$argv[1]/versions", $old->bytes() . $first->bytes());
foreach (glob(__DIR__ . '/../fixtures/*.sonde') as $real) {
    copy($real, "$argv[1]/" . basename($real));
}
