<?php

// For tests of what reaches the spool, and when.

declare(strict_types=1);

use Sonde\Tests\Profile;
use Sonde\Tests\Spool;

require_once __DIR__ . '/extension.php';
require_once __DIR__ . '/CgiWorker.php';
require_once __DIR__ . '/Spool.php';

/**
 * Functions for the PHP under test, on one line so that the code after them starts on line 1.
 * cpu_ns() is of the thread alone; getrusage() makes the kernel bring that figure up to date. PHP would
 * remember where thread-self leads, also in a forked child.
 */
const WORK = 'function cpu_ns() { clearstatcache(true); getrusage();'
    . ' return (int) file_get_contents("/proc/thread-self/schedstat"); }'
    . ' function burn($ms) { for ($end = cpu_ns() + $ms * 1e6; cpu_ns() < $end;) { for ($i = 0; $i < 9000; $i++); } }'
    . ' function await($file) { while (!file_exists($file)) { usleep(2000); } } ';

/** Starts code that may call the functions of WORK. Further arguments are those of profile(), by name. */
function working(string $code, mixed ...$options): Profile
{
    return profile(php_script(WORK . $code), ...$options);
}

/** The spool of a PHP, which may still be running. */
function spool_of(Profile $profile): Spool
{
    return new Spool($profile->spool);
}

/** Runs code to a clean end, and returns its spool. */
function recorded(string $code, mixed ...$options): Spool
{
    return spool_of(working($code, ...$options)->ok());
}

function await_output(Profile $profile, string $text): void
{
    eventually(fn () => str_contains($profile->process->stdout(), $text) || !$profile->process->running(), $text);
    contains($text, $profile->process->stdout(), "the output (stderr: {$profile->process->stderr()})");
}

/** How often the threads of a process have gone to sleep, and so woken up, by thread name. */
function wake_ups(int $pid): array
{
    $counts = [];
    foreach (glob("/proc/$pid/task/*/status") as $file) {
        $status = file_get_contents($file);
        $name = matches('/^Name:\s*(.*)/', $status)[1];
        $counts[$name] = ($counts[$name] ?? 0) + (int) matches('/^voluntary_ctxt_switches:\s*(\d+)/m', $status)[1];
    }
    return $counts;
}

/** The private resident memory of a process, in bytes. */
function private_memory(int $pid): int
{
    return 1024 * (int) matches('/^RssAnon:\s*(\d+)/m', file_get_contents("/proc/$pid/status"))[1];
}

function is_threaded(): bool
{
    return str_contains(run([php_binary(), '-n', '-v'])->stdout, 'ZTS');
}

/** For `ini`: loads the functions of host.c. */
function with_host(): array
{
    // Another spelling of the key, since Sonde has the usual one.
    return ['extension ' => built('tests/host.so')];
}

/** Starts code with the build that has faults.c in it, which fault() then drives. */
function faulty(string $code, array $env = [], mixed ...$options): Profile
{
    return working($code, ...$options, variant: 'faults', env: $env + ['FAULTS' => scratch()]);
}

function fault(string $name, bool $on = true): void
{
    $on ? touch(scratch($name)) : unlink(scratch($name));
}
