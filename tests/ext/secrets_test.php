<?php

declare(strict_types=1);

use Sonde\Tests\CgiWorker;
use Sonde\Tests\Spool;

require_once __DIR__ . '/support/recorded.php';

/** Code whose every kind of name is recorded: each throw is a sample, and the sleep is seen from another thread. */
const NAMED_CODE = '<?php
    $throw = function () { try { throw new class () extends Error {}; } catch (Error) {} };
    $throw();
    $throw->call(new class () {});
    $throw(...)();
    $throw->__invoke(...)();
    (new ReflectionFunction($throw))->getClosure()();
    (new class () { function run($throw) { $throw(); usleep(30000); } })->run($throw);
    foreach ((function () use ($throw) { yield $throw(); })() as $ignored);
    eval(\'(function () { try { throw new class () extends Error {}; } catch (Error) {} })();\');
    // ';

/** Includes each URL. Those of the scheme "store" all hold NAMED_CODE. */
function including(string ...$urls): Spool
{
    return recorded('
        class Store {
            public $context;
            private string $code = ' . var_export(NAMED_CODE, true) . ';
            function stream_open() { return true; }
            function stream_stat() { return []; }
            function stream_set_option() { return false; }
            function stream_read() { [$code, $this->code] = [$this->code, ""]; return $code; }
            function stream_eof() { return $this->code === ""; }
        }
        stream_wrapper_register("store", Store::class);
        // PHP takes each segment of the URL in a filter for another filter, and warns.
        foreach (' . var_export($urls, true) . ' as $url) { @include $url; Sonde\flush(); }', ini: [
        'allow_url_include' => 1,
        'error_reporting' => E_ALL & ~E_DEPRECATED,
    ]);
}

/** The files that were compiled, after the script itself. */
function compiled_files(Spool $spool): array
{
    return array_slice(array_column($spool->events('compile'), 'text'), 1);
}

test('code from a URL is named without its credentials and query, wherever the name appears', function () {
    $spool = including('store://deploy:SECRET@bucket/config.php?sig=SECRET/SECRET#SECRET');
    lacks('SECRET', $spool->contents());
    same(['store://bucket/config.php'], compiled_files($spool));
    $stacks = implode("\n", array_keys($spool->stacks('exceptions', '--label', 'exception=class@config.php:2')));
    contains(';store://bucket/config.php;class@config.php:8::run;{closure:config.php:2}', $stacks);
    $stacks = implode("\n", array_keys($spool->stacks('exceptions')));
    contains(";store://bucket/config.php(10) : eval()'d code;{closure:config.php(10) : eval()'d code:1}", $stacks);
});

test('odd passwords, nested wrappers, data and names beyond the length limit show no secret', function () {
    $long = str_repeat('SECRET/', 200);
    $expected = [
        'store://ann:SECRET/SECRET@SECRET@bucket/a.php' => 'store://bucket/a.php',
        'store://ann:SECRET?SECRET#SECRET@bucket/b.php' => 'store://bucket/b.php',
        'store://bucket/k3J9SECRETxQ2mVb7LpZ0w/SECRET@example.test/c.php' => 'store://bucket/{hash}/{id}/c.php',
        "store://bucket/d.php?$long" => 'store://bucket/d.php...',
        "store://ann:$long@bucket/e.php" => 'store://{hidden}...',
        'php://filter/resource=store://ann:SECRET@host/f.php' => 'php://filter/resource=store://host/f.php',
        'data:text/plain,<?php /* SECRET */' => 'data:{hidden}',
        'data://text/plain,' . NAMED_CODE . 'SECRET' => 'data:{hidden}',
    ];
    $spool = including(...array_keys($expected));
    lacks('SECRET', $spool->contents());
    same(array_values($expected), compiled_files($spool));
});

test('a local path is recorded as it is, whatever it looks like', function () {
    $path = scratch('ann@example.test/k3J9xQ2mVb7LpZ0wT4nE/a=b#c?d.php', NAMED_CODE);
    $spool = including($path);
    same([$path], compiled_files($spool));
    contains(";$path;{closure:a=b#c?d.php:2}", implode("\n", array_keys($spool->stacks('exceptions'))));
});

test('no secret of a request reaches the recording', function () {
    $token = 'k3J9SECRETxQ2mVb';
    $expected = [
        '/reset/xqzjwvkpsecretmwj' => '/reset/{hash}',
        "/reset/$token/9fQ2m==" => '/reset/{hash}',
        '/verify/eyJhbGciOiJub25lIn0.SECRET.SECRET' => '/verify/{hash}',
        '/u/SECRET%2540example.test' => '/u/{id}',
        '/cart%3Bjsessionid=SECRET' => '/cart%3Bjsessionid={id}',
        'http://ann:SECRET/SECRET@127.0.0.1/a' => '/a',
        '/?action=login;password=SECRET' => '/?action=login',
    ];
    $worker = new CgiWorker('', ['endpoint_keys' => 'action']);
    array_map($worker->get(...), array_keys($expected));
    $worker->get('/', ['REQUEST_METHOD' => $token]);

    $names = array_column($worker->spool->await(count($expected) + 1), 'name');
    lacks('secret', strtolower($worker->spool->contents()));
    same([...array_map(fn ($path) => "GET $path", array_values($expected)), '{hidden} /'], $names);
});

test('no secret of a command line reaches the recording', function () {
    $spool = new Spool(scratch('spool'));
    $script = scratch('tool', '<?php');
    $commands = [[$script, 'xqzjwvkpsecretmwj'], [$script, 'ftp://ann:secret@host'], ['-r', '"secret";', 'secret']];
    foreach ($commands as $words) {
        run([...php_command(['dir' => $spool->path]), ...$words])->ok();
    }
    lacks('secret', $spool->contents());
    same(['tool', 'tool', 'php'], array_column($spool->requests(), 'name'));
});
