<?php

declare(strict_types=1);

use Sonde\Tests\Recording;
use Sonde\Tests\LiveServer;

require_once __DIR__ . '/support/shop.php';

const CODE = "<?php\n\$password = 'hunter2';\nfunction total() {\n    return 'the body';\n}\n";

function template(string $path, string $text): array
{
    return ['name' => 'doDisplay', 'file' => '/cache/' . md5($path) . '.php', 'template' => basename($path),
        'template_file' => $path, 'template_line' => 1, 'checksum' => crc32($text)];
}

test('source is shown only with --source, and then only from inside functions', function () {
    scratch('checkout/cart.php', CODE);
    $frame = ['name' => 'total', 'file' => '/app/cart.php', 'first_line' => 3, 'line' => 4];
    into_spool((new Recording())->cpu([$frame], 1000));
    $map = '--map=/app=' . scratch('checkout');
    $with = new LiveServer(['--no-archive', '--source', $map, 'spool']);
    same(true, $with->json('/api/outline')['source']);
    foreach (['json', 'html'] as $format) {
        contains('the body', $text = $with->get('/api/view', ['format' => $format]));
        lacks('hunter2', $text);
    }
    $without = new LiveServer(['--no-archive', 'spool']);
    check(!isset($without->json('/api/view')['payload']['sources']), 'there is no source');
    $without->refusal(400, '/api/view?source=1');
    contains('--map needs --source', sonde('serve', $map, 'spool')->exits(2)->stderr);
});

test('a recording cannot pass off another file as code or as a template', function () {
    $log = scratch('app.log', "GET /<?php function a() {\nsession of the log\nGET /}\n");
    symlink($log, scratch('link.php'));
    symlink($key = scratch('key', 'a short key'), scratch('link.twig'));
    run(['mkfifo', scratch('pipe.php')])->ok();
    $recording = new Recording();
    $frames = [
        ['name' => 'a', 'file' => $log, 'line' => 2],
        ['name' => 'a', 'file' => scratch('link.php'), 'line' => 2],
        ['name' => 'b', 'file' => scratch('pipe.php'), 'line' => 1],
        ['name' => 'c', 'file' => scratch('console', "#!/bin/php\n<?php\nfunction c() { 'a command'; }\n"),
            'first_line' => 3, 'line' => 3],
        template($key, 'a short key'),
        template(scratch('link.twig'), 'a short key'),
        template(scratch('config.php', CODE), CODE),
        template(scratch('page.twig', 'a real template'), 'a real template'),
    ];
    array_map(fn ($frame) => $recording->cpu([$frame], 1000), $frames);
    $view = (new LiveServer(['--no-archive', '--source', into_spool($recording)]))->get('/api/view');
    $own = sonde('report', '--html', '-', '--source', 'spool')->ok()->stdout;
    foreach (['session of the log', 'a short key', 'hunter2'] as $secret) {
        contains($secret, $own, 'the page that one makes for oneself');
        lacks($secret, $view);
    }
    contains('a real template', $view);
    contains('a command', $view);
});
