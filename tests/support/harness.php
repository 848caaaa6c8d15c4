<?php

// What test files call, besides the assertions.

declare(strict_types=1);

use Sonde\Tests\Postponed;
use Sonde\Tests\Process;
use Sonde\Tests\Result;
use Sonde\Tests\Skip;
use Sonde\Tests\Suite;

function test(string $sentence, callable $body): void
{
    Suite::$tests[] = [$sentence, $body];
}

/** Skips the current test or, outside any, the whole file. */
function skip(string $reason): never
{
    throw new Skip($reason);
}

/**
 * Lets nothing run beside the current test or, outside any, the whole file: for what measures time or shares, or needs
 * a CPU to be free. Call it first, since what comes before it may run twice.
 */
function alone(): void
{
    if (Suite::$isWorker) {
        throw new Postponed();
    }
}

/** Runs when the current test ends, last first. */
function defer(callable $cleanup): void
{
    Suite::$cleanups[] = $cleanup;
}

/** The current test's own directory, or a path in it. With $content, the file is written. */
function scratch(string $name = '', ?string $content = null): string
{
    $path = (Suite::$scratch ??= Suite::temporaryDirectory()) . ($name === '' ? '' : "/$name");
    if ($content !== null) {
        is_dir(dirname($path)) || mkdir(dirname($path), 0755, true);
        file_put_contents($path, $content);
    }
    return $path;
}

/** The absolute path of the checkout, or of something in it. */
function root(string $name = ''): string
{
    return dirname(__DIR__, 2) . ($name === '' ? '' : "/$name");
}

/** The absolute path of something in $BUILD. */
function built(string $name): string
{
    $build = getenv('BUILD') ?: 'build';
    return (str_starts_with($build, '/') ? $build : root($build)) . "/$name";
}

/** What the php-config of the PHP under test says, for example to '--extension-dir'. */
function php_config(string $option): string
{
    static $answers = [];
    return $answers[$option] ??= trim(run([getenv('SONDE_TEST_PHP_CONFIG') ?: 'php-config', $option])->ok()->stdout);
}

/** Runs a command on one of the CPUs that this process may use. */
function on_one_cpu(): array
{
    [, $first] = matches('/Cpus_allowed_list:\s*(\d+)/', file_get_contents('/proc/self/status'));
    return [program('taskset'), '-c', $first];
}

function need_root(): void
{
    fileowner(scratch()) === 0 || skip('only root can act as other users');
}

function php_minor(): string
{
    return matches('/^\d+\.\d+/', php_config('--version'))[0];
}

/** Whether to run the slow, exact form of a test, as `make test-all` does. */
function long_form(): bool
{
    return (bool) getenv('TEST_LONG');
}

/** The PHP under test, which need not be the one that runs the tests. */
function php_binary(): string
{
    return php_config('--php-binary');
}

/** The path of a program on PATH or in the sbin directories. Without it, the test is skipped. */
function program(string $name): string
{
    foreach ([...explode(':', (string) getenv('PATH')), '/usr/sbin', '/sbin'] as $directory) {
        if (is_file("$directory/$name") && is_executable("$directory/$name")) {
            return "$directory/$name";
        }
    }
    skip("$name is not installed");
}

/** Starts a command, with no shell. It and its descendants end with the test. A null in $env removes a variable. */
function start(array $argv, array $env = [], string $stdin = '', ?string $cwd = null): Process
{
    return Suite::uninterrupted(function () use ($argv, $env, $stdin, $cwd): Process {
        $process = new Process($argv, $env, $stdin, $cwd);
        defer($process->destroy(...));
        return $process;
    });
}

/** Runs a command to its end, and fails the test after $timeout seconds. */
function run(array $argv, array $env = [], string $stdin = '', float $timeout = 60, ?string $cwd = null): Result
{
    return start($argv, $env, $stdin, $cwd)->wait($timeout);
}

/** Runs the built command in the test's scratch directory. */
function sonde(string|int|float ...$arguments): Result
{
    return run([built('sonde'), ...$arguments], cwd: scratch());
}

/** Starts a command in the scratch directory under a tmux server of its own. The result gives that server commands. */
function terminal(string ...$argv): Closure
{
    $command = [program('tmux'), '-u', '-f', '/dev/null', '-S', $socket = Suite::temporaryDirectory() . '/tmux'];
    start([...$command, '-D'], ['TMUX' => null, 'COLUMNS' => null, 'NO_COLOR' => null]);
    eventually(fn () => @stream_socket_client("unix://$socket"), 'tmux listens');
    $tmux = fn (string ...$words) => run([...$command, ...$words], ['TMUX' => null])->ok()->stdout;
    $tmux('new-session', '-d', '-x', '100', '-y', '40', '-c', scratch(), ...$argv);
    return $tmux;
}

/** A time limit, stretched by SONDE_TEST_SLOWNESS for a machine as slow as an emulator. */
function patience(float $seconds): float
{
    return $seconds * (float) (getenv('SONDE_TEST_SLOWNESS') ?: 1);
}

/** Polls until $condition returns something true, and returns that. */
function eventually(callable $condition, string $what, float $timeout = 20): mixed
{
    $timeout = patience($timeout);
    $deadline = hrtime(true) + $timeout * 1e9;
    while (!($value = $condition())) {
        if (hrtime(true) > $deadline) {
            fail("not so after $timeout s: $what");
        }
        usleep(20000);
        clearstatcache();
    }
    return $value;
}

/**
 * A loopback port that is the current test's until it ends. It lies below those that Linux gives out by itself, and an
 * abstract socket of its name keeps other tests from it, also those of another run.
 */
function free_port(): int
{
    for ($tries = 0; $tries < 1000; $tries++) {
        $port = random_int(20000, 32767);
        $claim = @stream_socket_server("unix://\0sonde-test-port-$port");
        if ($claim && @stream_socket_server("tcp://127.0.0.1:$port")) {
            defer(fn () => fclose($claim));
            return $port;
        }
    }
    fail('no port is free');
}

function wait_for_port(int $port, float $timeout = 20): void
{
    fclose(eventually(fn () => @stream_socket_client("tcp://127.0.0.1:$port"), "port $port listens", $timeout));
}

/** Parses folded output into ['root;...;leaf' => value]. */
function folded(string $text): array
{
    $stacks = [];
    foreach (preg_split('/\n/', $text, -1, PREG_SPLIT_NO_EMPTY) as $line) {
        [, $stack, $value] = matches('/^(.+) (\d+)$/sD', $line, 'a line of folded output');
        $stacks[$stack] = ($stacks[$stack] ?? 0) + (int) $value;
    }
    return $stacks;
}

/** The sum of the stacks that end in $function. */
function folded_self(array $stacks, string $function): int
{
    return array_sum(array_filter($stacks, fn ($key) => str_ends_with(";$key", ";$function"), ARRAY_FILTER_USE_KEY));
}

/** The sum of the stacks that contain $function. */
function folded_total(array $stacks, string $function): int
{
    return array_sum(array_filter($stacks, fn ($key) => str_contains(";$key;", ";$function;"), ARRAY_FILTER_USE_KEY));
}
