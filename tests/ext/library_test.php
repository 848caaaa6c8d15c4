<?php

// What sonde.so is made of, and what merely loading it does.

declare(strict_types=1);

require_once __DIR__ . '/support/parity.php';

function check_library(string $path): void
{
    preg_match_all('/NEEDED.*\[(.+)\]/', run([program('readelf'), '-d', $path])->ok()->stdout, $needed);
    check(count($needed[1]) > 0, 'it needs a library');
    same([], preg_grep('/^(lib(c|pthread|rt|dl)\.|ld-)/', $needed[1], PREG_GREP_INVERT), 'libraries besides libc');
    // musl's start files put two names into every library.
    $exports = (has_musl() ? "_fini\n_init\n" : '') . "get_module\n";
    same($exports, run([program('nm'), '-Dj', '--defined-only', $path])->ok()->stdout, 'exports');
}

function engine_state(?array $settings): array
{
    $code = 'echo json_encode([count(glob("/proc/self/task/*")), ...hostile_hooks()]);';
    return run([...php_command($settings), ...hostile(), '-r', $code])->json();
}

test('the extension links libc only, and exports only get_module', function () {
    check_library(built('sonde.so'));
});

test('without sonde.dir there is no thread, hook or signal handler', function () {
    same(engine_state(null), engine_state(['hz' => 10000]));
});

test('with sonde.dir there are two threads, and still no hook on calls', function () {
    [$plain, $recording] = [engine_state(null), engine_state(['dir' => scratch('spool')])];
    same([3, $plain[1], $plain[2], built('sonde.so')], array_slice($recording, 0, 4));
    same(false, end($recording), 'whether calls are observed');
});

test('loaded by dl(), it records nothing and says why', function () {
    $php = php_command(null, ini: ['extension_dir' => dirname(built('sonde.so'))]);
    $code = 'dl("sonde"); Sonde\set_label("a", "b"); echo Sonde\stats()["trigger_reason"];';
    contains('not by dl()', run([...$php, '-r', $code], ['SONDE_DIR' => scratch('spool')])->ok()->stdout);
    check(!file_exists(scratch('spool')), 'there is no spool');
});

foreach (['--enable-sonde' => false, '--enable-sonde-debug-stats' => true] as $option => $exact) {
    test("phpize, configure $option and make give a working extension", function () use ($option, $exact) {
        long_form() || skip('configure is slow; make test-all runs it');
        $config = getenv('SONDE_TEST_PHP_CONFIG') ?: 'php-config';
        run(['cp', '-r', root('ext'), scratch()])->ok();
        $steps = [
            [preg_replace('/php-config(?=[^\/]*$)/', 'phpize', $config)],
            ['./configure', "--with-php-config=$config", ...($exact ? [$option] : [])],
            ['make'],
        ];
        foreach ($steps as $step) {
            run($step, ['MAKEFLAGS' => null, 'CFLAGS' => null], timeout: 600, cwd: scratch('ext'))->ok();
        }
        check_library($library = scratch('ext/modules/sonde.so'));

        $php = php_command(null, ini: ['extension' => $library, 'sonde.dir' => scratch('spool')]);
        run([...$php, busy_script('burn(100);')])->ok();
        contains(';burn', sonde('export', '-f', 'folded', scratch('spool'))->ok()->stdout);
        same($exact, str_contains(run([...$php, '--ri', 'sonde'])->ok()->stdout, 'Exact counters'));
    });
}
