<?php

declare(strict_types=1);

require_once __DIR__ . '/support.php';

stream_resolve_include_path('Illuminate/autoload.php') || skip('Laravel is not installed');

test('a Laravel request is named by its route, not by an inner request or a synchronous job', function () {
    $endpoints = [
        '/products/tea' => 'products.show',
        '/unnamed/tea' => 'GET /unnamed/{slug}',
        '/cached/tea' => 'GET /cached/{slug}',
        '/admin/tea' => 'GET /admin/{slug}',
    ];
    foreach ($endpoints as $path => $endpoint) {
        same('tea', runApp('laravel', $path));
        same(['inner', 'outside', 'page'], workUnder("endpoint=$endpoint"), $endpoint);
    }
    same('404', runApp('laravel', '/wp-login.php'));
    same(['outside'], workUnder('endpoint=[no route]'));
});

test('each queued job is a request, and its labels end with it even when it fails', function () {
    same('0 left', runApp('laravel', 'work'));
    same(['inner', 'mail'], workUnder('endpoint=SendMail'));
    same(['broken'], workUnder('endpoint=Broken'));
    same(['broken'], workUnder('customer=7'));
    same(['broken', 'inner', 'mail'], workUnder('queue=mail'));
});

test('a job that times out is in the recording, although its worker kills itself', function () {
    $php = [php_binary(), '-d', 'auto_prepend_file=' . installIntegrations()];
    sonde('run', '-o', 'app.sonde', '--', ...[...$php, __DIR__ . '/apps/laravel.php', 'timeout'])->exits(137);
    same(['broken'], workUnder('endpoint=Stuck'));
});
