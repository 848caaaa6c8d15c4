<?php

// Runs the PHP under test with the extension, and with none of the host's ini files.

declare(strict_types=1);

use Sonde\Tests\Profile;

require_once __DIR__ . '/Profile.php';

const JIT_MODES = ['off', 'tracing', 'function'];

/** The version of the PHP under test, as in PHP_VERSION_ID. */
function php_version_id(): int
{
    return (int) php_config('--vernum');
}

/** The kernel's, to which PHP rounds a huge block up. */
function page_size(): int
{
    return 1024 * (int) matches('/^KernelPageSize: +(\d+) kB/m', file_get_contents('/proc/self/smaps'))[1];
}

/** Whether the PHP under test runs on musl. */
function has_musl(): bool
{
    static $has = null;
    return $has ??= str_contains(file_get_contents(php_binary(), length: 4096), '/ld-musl-');
}

/** The options that load these extensions where they are not built in. Without one of them, the test is skipped. */
function php_extensions(string ...$names): array
{
    static $builtIn = null;
    $builtIn ??= explode("\n", strtolower(run([php_binary(), '-n', '-m'])->ok()->stdout));

    $options = [];
    foreach ($names as $name) {
        $file = php_config('--extension-dir') . "/$name.so";
        if (!in_array($name === 'opcache' ? 'zend opcache' : $name, $builtIn, true)) {
            is_file($file) || skip("this PHP has no $name extension");
            $directive = in_array($name, ['opcache', 'xdebug'], true) ? 'zend_extension' : 'extension';
            array_push($options, '-d', "$directive=$file");
        }
    }
    return $options;
}

/**
 * The start of a command line for the PHP under test.
 *
 * @param array $settings Sonde's, without the prefix. With null, the extension is not loaded. Its messages are
 *     asked for, so that tests notice them, unless log_level is null.
 * @param ?string $jit A value of opcache.jit. 'off' is opcache with no JIT buffer, and null is no opcache.
 * @param string $variant 'debug-stats' or 'stress' for those builds.
 */
function php_command(
    ?array $settings = [],
    ?string $jit = null,
    array $ini = [],
    array $extensions = [],
    string $variant = '',
): array {
    $command = [php_binary(), '-n', ...php_extensions(...$extensions, ...($jit === null ? [] : ['opcache']))];
    $ini += ['display_errors' => 'stderr', 'display_startup_errors' => 1, 'error_reporting' => -1, 'log_errors' => 0];
    if ($jit !== null) {
        $ini += [
            'opcache.enable_cli' => 1,
            'opcache.file_update_protection' => 0,
            'opcache.jit' => $jit,
            'opcache.jit_buffer_size' => $jit === 'off' ? 0 : '32M',
        ];
    }
    if ($settings !== null) {
        $ini['extension'] = built(ltrim("$variant/sonde.so", '/'));
        $unset = array_filter($settings, 'is_null');
        foreach (array_diff_key($settings + ['log_level' => 'warning'], $unset) as $name => $value) {
            $ini["sonde.$name"] = $value;
        }
    }
    foreach ($ini as $name => $value) {
        array_push($command, '-d', "$name=$value");
    }
    return $command;
}

/** A new script in the test's scratch directory. The code starts on line 1, and needs no opening tag. */
function php_script(string $code): string
{
    static $count = 0;
    return scratch('script' . ++$count . '.php', "<?php $code");
}

/** Starts a script with recording on, into a new spool. $wrapper goes before PHP, as in ['taskset', '-c', 0]. */
function profile(
    string $script,
    array $arguments = [],
    array $settings = [],
    ?string $jit = null,
    array $ini = [],
    array $extensions = [],
    string $variant = '',
    array $env = [],
    array $wrapper = [],
): Profile {
    static $count = 0;
    $settings += ['dir' => scratch('spool' . ++$count)];
    $php = php_command($settings, $jit, $ini, $extensions, $variant);
    return new Profile(start([...$wrapper, ...$php, $script, ...$arguments], $env), $settings['dir']);
}
