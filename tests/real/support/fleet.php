<?php

// Spools to ship to a real back end, and what `sonde report` says of them.

declare(strict_types=1);

require_once __DIR__ . '/programs.php';
require_once __DIR__ . '/../../agent/support/agent.php';

const FLEET_SUMMED = ['cpu', 'wall', 'alloc', 'alloc-count', 'exceptions', 'operations', 'io-read', 'io-write'];
const FLEET_GAUGES = ['heap', 'retained'];
const FLEET_STATEMENT = 'SELECT name FROM users WHERE id = ?';
const FLEET_TRACE = 'abababababababababababababababab';
const FLEET_SPAN = '00000000000000ff';

/** A worker that has served for $seconds until just now, with every type on every endpoint. */
function fleet_worker(string $host, int $seconds = 5, ?string $spool = null): void
{
    static $id = 0;
    $worker = worker(++$id, 'shop', $seconds + 1)->meta('host', $host)->meta('env', 'prod')->meta('label.team', 'web');
    for ($time = 0; $time < $seconds * 1_000_000; $time += 250_000) {
        $stack = ['/app/index.php', 'App\Job' . ++$id % 7 . '::run /app/Job.php:10', '{closure} /app/Café.php:3'];
        $span = $id % 5 ? [] : ['trace' => FLEET_TRACE, 'span' => FLEET_SPAN];
        $in = ['request' => $id, 'time' => $time + 20_000] + $span;
        $query = ['sql', FLEET_STATEMENT];
        $worker->cpu([...$stack, 'md5'], 1_000 + $id, ...$in)
            ->sleep([...$stack, 'PDO::query'], 2_000 + $id, ...$in, operation: $query)
            ->calls([...$stack, 'PDO::query'], $query, 3, 2_000, ...$in)
            ->io([...$stack, 'fread'], 'read', 'socket', 100 + $id, ...$in)
            ->io([...$stack, 'fwrite'], 'write', 'file', 200 + $id, ...$in)
            ->alloc($stack, 4_096 + $id, 3, ...$in)
            ->exception($stack, $id % 2 ? 'RuntimeException' : 'App\NotFound', 2, ...$in)
            ->request($id, ['GET /cart/{id}', 'POST /pay', '/a,b="é"'][$id % 3], $time, 20_000, ...$span);
    }
    $worker->heap([[['/app/index.php', 'str_repeat'], 70_000 + $id, 5]], $time)
        ->retention(['App\Prices::$seen;[];@App\Order' => [50_000 + $id, 9]], $time)->end();
    spool($worker, 'fleet/' . ($spool ?? $host));
}

/** A worker with more samples, longer names and a deeper stack than one request or one profile may have. */
function fleet_giant(string $host): void
{
    $worker = worker(99_999)->meta('host', $host)->meta('env', 'prod')->meta('label.team', 'web');
    foreach (range(1, 17_000) as $i) {
        $worker->cpu(['md5'], 1, request: 1, trace: sprintf('%032x', $i), span: sprintf('1%015x', $i))->chunk();
    }
    foreach (range(1, 3_500) as $i) {
        $worker->alloc([str_pad("f$i", 1_000, 'x')], 16, request: 1)->chunk();
    }
    $worker->exception(['root', ...array_fill(0, 1_500, 'recurse /app/r.php:2'), 'leaf'], 'Error', request: 1);
    spool($worker->request(1, 'GET /giant', duration: 17_000)->end(), "fleet/$host");
}

/** What the extension itself records, under this machine's name. */
function fleet_real_process(): void
{
    $script = scratch('job.php', <<<'PHP'
        <?php
        for ($i = 0; $i < 40; $i++) {
            Sonde\begin_request("job $i");
            for ($until = hrtime(true) + 5e6; hrtime(true) < $until; md5(str_repeat('x', 50_000)));
            $kept[] = str_repeat('y', 300_000);
            file_put_contents('job.txt', 'text');
            file_get_contents('job.txt');
            try {
                Sonde\with_operation('cache', 'FETCH cart', fn () => throw new DomainException());
            } catch (DomainException) {
                usleep(5_000);
            }
            Sonde\end_request();
        }
        PHP);
    $env = ['SONDE_DIR' => scratch('fleet/real'), 'SONDE_SERVICE' => 'shop'];
    $command = [php_binary(), '-n', '-d', 'extension=' . built('sonde.so'), $script];
    run($command, agent_environment($env), cwd: scratch())->ok();
}

/** Five hosts in four spools. One has a backlog of five minutes. */
function fleet_record(): void
{
    fleet_worker('web1', 300);
    fleet_worker('web2');
    fleet_worker('web3', spool: 'web2');
    fleet_giant('web4');
    fleet_real_process();
}

/** The report's total of a TYPE for each endpoint or host. A gauge has no endpoint. */
function fleet_report(string $type, string $label): array
{
    $report = sonde('report', '--json', '--details', '-t', $type, '--by', "label:$label", '-n', 1_000, 'fleet')->json();
    $totals = array_filter(array_column($report['groups'], 'total', 'name'));
    check($totals !== [], "the fleet has $type");
    same($report['totals'][$type], array_sum($totals), "the report's $type by $label");
    ksort($totals);
    return $totals;
}

/** Says that $totals(TYPE, LABEL) gives what the report does. */
function fleet_same_totals(callable $totals, string $when): void
{
    foreach ([...FLEET_SUMMED, ...FLEET_GAUGES] as $type) {
        foreach (in_array($type, FLEET_GAUGES, true) ? ['host'] : ['host', 'endpoint'] as $label) {
            $found = $totals($type, $label);
            ksort($found);
            same(fleet_report($type, $label), $found, "$type by $label $when");
        }
    }
}

/** Follows each spool with an agent of its own. */
function fleet_agents(string $backend, string $url, string ...$options): array
{
    $agents = [];
    foreach (glob(scratch('fleet/*')) as $spool) {
        $arguments = ['--to', $backend, '--url', $url, '--interval', '0.5', ...$options, $spool];
        $agents[basename($spool)] = start_agent($arguments);
    }
    return $agents;
}

/** Whether every agent has taken all of its spool, and has no request left to send. */
function fleet_is_shipped(): bool
{
    foreach (glob(scratch('fleet/*')) as $spool) {
        $lines = array_map('json_decode', (array) @file(glob("$spool/.agent-*/state.jsonl")[0] ?? "$spool/none"));
        $taken = array_sum(array_column(array_filter($lines, 'is_array'), 3));
        $size = array_sum(array_map('filesize', glob("$spool/*/*.sonde")));
        if ($taken !== $size || glob("$spool/.agent-*/*.request")) {
            return false;
        }
    }
    return true;
}
