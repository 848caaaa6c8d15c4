<?php

// For tests of the clients of SQL databases.

declare(strict_types=1);

use Sonde\Tests\Profile;
use Sonde\Tests\Spool;

require_once __DIR__ . '/operations.php';
require_once __DIR__ . '/parity.php';

/**
 * For the PHP under test, on one line. Every value that a script sends has the word "hush" in it, or is 987654321.
 * show() prints what a call gives or throws.
 */
const SQL_PRELUDE = '$memory = memory_get_usage(); $took = []; ' . TIMED
    . ' function show($call) { try { var_export($call()); } catch (Throwable $e) { echo $e; } echo "\n"; }'
    . ' class Text { function __construct(public $text) {}'
    . ' function __toString() { echo "read "; return $this->text; } } ';

/**
 * Fails unless the code behaves as without Sonde, records these statements and no others, and records no value.
 *
 * @param array<string, int|array{int, int}> $expected By text: the calls, or the calls and how many of them failed.
 * @param mixed ...$options Those of profile().
 */
function runs_statements(string $code, array $expected, ?string $target, mixed ...$options): Profile
{
    $script = php_script(SQL_PRELUDE . $code . ' echo memory_get_usage() - $memory, "\n";');
    ksort($expected);
    foreach ([null, 'tracing', 'function'] as $jit) {
        $ini = ['opcache.jit_hot_func' => 1, 'opcache.jit_hot_loop' => 1, 'zend.exception_ignore_args' => 0];
        $given = ['jit' => $jit, 'ini' => ($options['ini'] ?? []) + $ini] + $options;
        // Aggressive sampling can fill the ring, and then only the total is kept.
        $crowded = unchanged($script, ...$given)['signal'];
        $profile = profile($script, ...$given);
        $profile->result()->exits(0);
        same(array_sum(operation_counts($profile, 'sql')), array_sum(operation_counts($crowded, 'sql')), 'the total');
        $found = operations($profile, 'sql');
        $counts = array_map(fn ($item) => $item['errors'] ? [$item['count'], $item['errors']] : $item['count'], $found);
        same($expected, $counts, "the statements with the JIT '$jit'");
        same([], operation_counts($profile, 'network'), "the client's own traffic");
        same([$target], array_values(array_unique(array_column($found, 'target'))), 'the targets');
        keeps_secret($profile, 'hush', '987654321', ...array_intersect_key($options['env'] ?? [], SECRET_VARIABLES));
    }
    return $profile;
}

const SECRET_VARIABLES = ['DB_USER' => true, 'DB_PASSWORD' => true, 'DB_NAME' => true];

/** Fails unless each statement's time is within 5% of what the code measured with timed(). */
function times_statements(string $code, mixed ...$options): Profile
{
    $profile = profile(php_script(SQL_PRELUDE . $code . ' echo json_encode($took);'), ...$options);
    took_as_measured($profile->ok()->json(), operations($profile, 'sql'));
    return $profile;
}

/** ['target' => [calls, failures]] of `connect`, sorted, with '' for none. */
function connections(string $code, mixed ...$options): array
{
    $profile = profile(php_script(SQL_PRELUDE . $code), ...$options)->ok();
    keeps_secret($profile, 'hush', ...array_intersect_key($options['env'] ?? [], SECRET_VARIABLES));
    $found = [];
    foreach ($profile->report()['operations'] as $item) {
        if ($item['text'] === 'connect') {
            $found[$item['target'] ?? ''] = [$item['count'], $item['errors']];
        }
    }
    ksort($found);
    return $found;
}

/** Runs the code as so many requests of one server with opcache, and returns the server's spool. */
function serves_statements(string $code, int $requests, array $extensions, array $env = []): Spool
{
    [$spool, $address] = [new Spool(scratch('served')), '127.0.0.1:' . free_port()];
    $php = php_command(['dir' => $spool->path], 'off', extensions: $extensions);
    $server = start([...$php, '-S', $address, '-t', dirname($script = php_script($code))], $env);
    eventually(fn () => str_contains($server->stderr(), 'started'), 'the server runs');
    for ($i = 0; $i < $requests; $i++) {
        same('', file_get_contents("http://$address/" . basename($script)), 'the response');
    }
    $spool->await($requests);
    $server->stop();
    return $spool;
}
