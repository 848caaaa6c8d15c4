<?php

// How hooks, patterns and templates are shown, selected and left out.

declare(strict_types=1);

use Sonde\Tests\Recording;

const DISPATCH = 'Illuminate\Events\Dispatcher::dispatch';

function hook_frame(string $name): array
{
    return ['name' => 'do_action', 'file' => '/wp/wp-includes/plugin.php', 'line' => 5, 'argument' => $name];
}

function twig_frame(string $method, string $name, string $file, int $line): array
{
    return [
        'class' => '__TwigTemplate_' . md5($file), 'name' => $method, 'file' => '/app/cache/' . md5($file) . '.php',
        'line' => 40, 'template' => $name, 'template_file' => $file, 'template_line' => $line,
    ];
}

/** Each stack has its own power of two, in milliseconds. Without $known, the fields for people are not written. */
function named_recording(bool $known = true): string
{
    $stacks = [
        [hook_frame('init'), 'md5'],
        [hook_frame('wp_autoload'), 'sha1'],
        ['do_action /wp/wp-includes/plugin.php:5', 'crc32'],
        [['class' => 'Illuminate\Events\Dispatcher', 'name' => 'dispatch', 'file' => '/app/D.php',
            'argument' => 'App\Events\Login']],
        [['name' => 'preg_match', 'argument' => "/\\d+ # [digits\n    \\w/x"]],
        [twig_frame('doDisplay', 'list.twig', '/wp/wp-content/themes/a/list.twig', 3)],
        [twig_frame('block_body', 'list.twig', '/wp/wp-content/themes/a/list.twig', 0)],
        [['name' => '/app/cache/1.php', 'line' => 9, 'template' => 'file',
            'template_file' => '/app/views/file', 'template_line' => 4]],
    ];
    $recording = new Recording(processId: str_repeat('p', 16), id: str_repeat('a', 16));
    $plain = fn ($frame) => is_array($frame) ? array_diff_key($frame, ['argument' => 0, 'template' => 0]) : $frame;
    foreach ($stacks as $i => $stack) {
        $recording->cpu(['/app/index.php', ...($known ? $stack : array_map($plain, $stack))], 1000 << $i);
    }
    return $recording->end()->save(scratch($known ? 'known/a.sonde' : 'plain/a.sonde'));
}

/** ['frames below the root' => milliseconds] */
function shown_stacks(string ...$options): array
{
    $stacks = folded(sonde('export', '-f', 'folded', '--details', ...$options, ...[named_recording()])->ok()->stdout);
    asort($stacks);
    $milliseconds = array_map(fn ($time) => $time / 1_000_000, $stacks);
    return array_combine(str_replace('/app/index.php;', '', array_keys($stacks)), $milliseconds);
}

test('people see hooks, events, patterns and templates', function () {
    same([
        'do_action(init);md5' => 1,
        'do_action(wp_autoload);sha1' => 2,
        'do_action;crc32' => 4,
        DISPATCH . '(App\Events\Login)' => 8,
        'preg_match(/\d+ # [digits \w/x)' => 16,
        'list.twig' => 32,
        'list.twig::block(body)' => 64,
        'file' => 128,
    ], shown_stacks());
    contains('"do_action(init)"', sonde('export', '-f', 'trace', '--details', named_recording())->ok()->stdout);

    $lines = sonde('report', '--by', 'line', named_recording())->ok()->stdout;
    contains('%  Dispatcher::dispatch(App\Events\Login)  /app/D.php', $lines);
    contains("%  a/list.twig:3\n", $lines);
    contains("%  block(body)  a/list.twig\n", $lines);
    contains(' preg_match(/\d+ # [digits \w/x)', sonde('report', named_recording())->ok()->stdout);
    matches('/96.0 ms.*theme a$/m', sonde('report', '--by', 'owner', named_recording())->ok()->stdout);
});

test('what scripts read is the same as without those names', function () {
    $commands = [['report', '--json'], ['report', '--json', '--by', 'line']];
    foreach (['folded', 'pprof', 'speedscope', 'callgrind', 'trace', 'otlp'] as $format) {
        $commands[] = ['export', '-f', $format];
    }
    foreach ($commands as $command) {
        $output = fn (bool $known) =>
            run([built('sonde'), ...$command, 'a.sonde'], cwd: dirname(named_recording($known)))->ok()->stdout;
        same($output(false), $output(true), implode(' ', $command));
    }
});

test("filters take the name that is shown, and PHP's own as before", function () {
    $expected = [
        'do_action(init)' => 1,
        'do_action(init)|do_action(wp_autoload)' => 3,
        '^do_action$' => 7,
        'dispatch(App\Events\Login)' => 8,
        DISPATCH => 8,
        'preg_match(/\d+ # [digits \w/x)' => 16,
        'list.twig' => 96,
        'list.twig::block(body)' => 64,
        'doDisplay' => 32,
        '/themes/a/' => 96,
        '/app/cache/' => 224,
    ];
    foreach ($expected as $pattern => $time) {
        same($time, array_sum(shown_stacks('--focus', $pattern)), "--focus $pattern");
        same(255 - $time, array_sum(shown_stacks('--ignore', $pattern)), "--ignore $pattern");
    }
    $hooks = fn (string $hidden) => array_slice(array_keys(shown_stacks('--hide', $hidden)), 0, 3);
    same(['md5', 'do_action(wp_autoload);sha1', 'do_action;crc32'], $hooks('do_action(init)'));
    same(['md5', 'sha1', 'crc32'], $hooks('^do_action$'));
});

test('--function takes one hook by its name, and all of them by the plain one', function () {
    $neighbours = fn (string $name, bool $known = true) =>
        sonde('report', '--function', $name, named_recording($known))->ok();
    contains('md5', $neighbours('do_action(init)')->stdout);
    lacks('sha1', $neighbours('do_action(init)')->stdout);
    contains('list.twig', $neighbours('doDisplay')->stdout);
    foreach (['do_action', '\DO_ACTION', '^do_act', 'dispatcher::dispatch'] as $name) {
        [$known, $plain] = [$neighbours($name), $neighbours($name, false)];
        same([$plain->stdout, $plain->stderr], [$known->stdout, $known->stderr], $name);
    }
});

test('a hook or template that is named like a library is in no category', function () {
    $query = (new Recording())->cpu([hook_frame('a BagOStuff::get autoloader::'), 'md5'], 9000)
        ->cpu(['PDO::query'], 1000)
        ->cpu([twig_frame('doDisplay', 'curl_help.twig', '/app/curl_help.twig', 1)], 9000)->save(scratch('a.sonde'));
    [$categories] = matches('/^Categories.*?\n\n/ms', sonde('report', $query)->ok()->stdout);
    preg_match_all('/%  (\w+)$/m', $categories, $names);
    same(['database'], $names[1]);
});

test('templates of one name in two directories stay apart, and one in two releases is one', function () {
    $recording = new Recording();
    foreach (['/srv/releases/1/admin', '/srv/releases/2/admin', '/srv/releases/2/shop'] as $directory) {
        $recording->cpu([twig_frame('doDisplay', 'a/list.twig', "$directory/a/list.twig", 1)], 1000);
    }
    same(
        ['a/list.twig (admin/a/list.twig)' => 2_000_000, 'a/list.twig (shop/a/list.twig)' => 1_000_000],
        folded(sonde('export', '-f', 'folded', '--details', $recording->save(scratch('a.sonde')))->ok()->stdout),
    );
});
