<?php

// What the agent's tests share. Each names its own server, so no default address is ever connected to.

declare(strict_types=1);

use Sonde\Tests\Process;
use Sonde\Tests\Recording;
use Sonde\Tests\Result;
use Sonde\Tests\Server;

require_once __DIR__ . '/Server.php';
require_once __DIR__ . '/Wire.php';

const BACKENDS = ['pyroscope', 'datadog', 'otlp'];
const SUMMED_TYPES = ['cpu', 'wall', 'alloc', 'alloc-count', 'exceptions'];

/** $changes, in an environment without the developer's own addresses, tags and proxies. */
function agent_environment(array $changes = []): array
{
    return $changes + array_fill_keys(preg_grep('/^(DD_|OTEL_)|_proxy$/i', array_keys(getenv())), null);
}

function start_agent(array $arguments, array $env = []): Process
{
    return start([built('sonde'), 'agent', ...$arguments], agent_environment($env), cwd: scratch());
}

function follow(Server $to, array $options = [], array $env = []): Process
{
    // The stand-in decodes before it answers, and a time-out on a slow machine would repeat the request.
    $usual = ['--to', $to->backend, '--url', $to->url, '--interval', '0.1', '--timeout', '600'];
    return start_agent([...$usual, ...$options, 'spool'], $env);
}

function ship(Server $to, array $options = [], array $env = []): Result
{
    return follow($to, ['--once', ...$options], $env)->wait();
}

/** In bytes. The long interval keeps a minute in one profile, however late this runs. */
function peak_memory_of_shipping(Server $to, string ...$options): int
{
    $said = run([
        program('time'), '-f', 'peak %M', built('sonde'), 'agent', '--to', $to->backend, '--url', $to->url,
        '--interval', '1h', '--timeout', '600', '--once', ...$options, scratch('spool'),
    ], agent_environment())->ok()->stderr;
    return 1024 * (int) matches('/^peak (\d+)$/m', $said)[1];
}

/** A process that started $age seconds ago. */
function worker(int $pid, ?string $service = 'shop', float $age = 20): Recording
{
    $recording = new Recording($pid, (int) ((microtime(true) - $age) * 1e9));
    return $service === null ? $recording : $recording->meta('service', $service);
}

/** One request of every summed type. Its values are its own, so that neither a loss nor a double can hide. */
function serve_request(Recording $worker): Recording
{
    static $id = 0;
    $stack = ['main /app/index.php:3', 'App\Job' . ++$id . '::run /app/Job.php:10'];
    return $worker->cpu([...$stack, 'md5'], 1_000 + $id, request: $id)
        ->sleep([...$stack, 'fread'], 2_000 + $id, request: $id)
        ->alloc($stack, 4_096 + $id, 3, request: $id)
        ->exception($stack, 'RuntimeException', 2, request: $id)
        ->request($id, '/cart/{id}', duration: 3_000);
}

function spool(Recording $recording, string $spool = 'spool'): string
{
    return $recording->save(scratch("$spool/0/$recording->pid-$recording->sequence.sonde"));
}

function spool_totals(string $type, string $spool = 'spool', string ...$options): array
{
    $totals = folded(sonde('export', '-f', 'folded', '-t', $type, $spool, ...$options)->ok()->stdout);
    ksort($totals);
    return $totals;
}

function same_totals(Server $server, string $spool = 'spool', ?array $requests = null): void
{
    foreach (SUMMED_TYPES as $type) {
        check(spool_totals($type, $spool) !== [], "the spool has $type");
        same(spool_totals($type, $spool), $server->totals($type, null, $requests), "$type at $server->backend");
    }
}

function await_totals(Server $server, string $spool = 'spool'): void
{
    foreach (SUMMED_TYPES as $type) {
        $expected = array_sum(spool_totals($type, $spool));
        eventually(fn () => array_sum($server->totals($type)) >= $expected, "all $type has arrived");
    }
}

function await_message(Process $agent, string $text): void
{
    eventually(fn () => str_contains($agent->stderr(), $text), "the agent says '$text'");
}

/** The only line on standard error. */
function only_message(Result $result): string
{
    return matches('/^sonde: (.+)\n(?:See .*--help.*\n)?$/D', $result->stderr, 'standard error')[1];
}

function state_directory(): string
{
    $found = glob(scratch('spool/.agent-*'));
    same(1, count($found), 'the number of state directories');
    return $found[0];
}
