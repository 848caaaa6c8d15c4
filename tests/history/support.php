<?php

declare(strict_types=1);

use Sonde\Tests\Recording;

// Microseconds, as a Recording counts them.
const MINUTE = 60_000_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
/** 2024-01-02 00:00:00 UTC, in nanoseconds. */
const MIDNIGHT = 1_704_153_600_000_000_000;

/** A time for --since and --until, so many microseconds after MIDNIGHT. */
function at(int $time): string
{
    return sprintf('@%.3f', MIDNIGHT / 1e9 + $time / 1e6);
}

/** A segment of a new process, which starts so many microseconds after MIDNIGHT. */
function shop_worker(int $start = 0, string $version = '1.4', string $host = 'web1'): Recording
{
    return describe(new Recording(start: MIDNIGHT + 1000 * $start), $version, $host);
}

function describe(Recording $segment, string $version = '1.4', string $host = 'web1'): Recording
{
    return $segment->meta('service', 'shop')->meta('version', $version)->meta('host', $host)->meta('hz', '100');
}

/**
 * Adds requests with every kind of sample, one each $period, from the id $first on. Seed mt_rand first.
 * One in 25 fails, and one in 10 has a label of its own.
 */
function serve(Recording $to, int $count, int $period = 500_000, int $first = 1, int $from = 0): Recording
{
    for ($id = $first; $id < $first + $count; $id++) {
        $start = $from + ($id - $first) * $period;
        $endpoint = ['/cart', '/list', '/search'][mt_rand(0, 2)];
        $labels = $id % 10 ? [] : ['tenant' => 'blue'];
        $in = ['request' => $id, 'labels' => $labels];
        $action = ['/app/index.php', 'Shop::' . substr($endpoint, 1) . ' /app/Shop.php:' . strlen($endpoint)];
        $time = $start;
        for ($samples = mt_rand(2, 9); $samples > 0; $samples--) {
            $stack = [...$action, 'Model::step' . mt_rand(1, 12) . ' /app/Model.php:' . mt_rand(20, 22)];
            $to->cpu($stack, $length = mt_rand(4000, 12_000), ...$in, time: $time += $length);
        }
        $cpu = $time - $start;
        $query = ['sql', "SELECT * FROM t" . mt_rand(1, 3) . ' WHERE id = ?', 'db:3306'];
        $asking = [...$action, 'Db::query /app/Db.php:7', 'PDO::query'];
        $to->sleep($asking, $wait = mt_rand(1000, 20_000), ...$in, time: $time += $wait, operation: $query)
            ->calls($asking, $query, mt_rand(1, 9), $wait, (int) ($id % 7 === 0), ...$in, time: $time)
            ->io($asking, 'read', 'socket', mt_rand(1, 9999), $wait, 2, ...$in, time: $time)
            ->alloc([...$action, 'str_repeat'], mt_rand(1, 1 << 20), mt_rand(1, 500), ...$in, time: $time)
            ->event(Recording::GC, $start + 1, 300, $id, 'engine', 5);
        if ($id % 25 === 0) {
            $to->exception($action, 'RuntimeException', 2, ...$in, time: $time)->counter('dropped.samples', 3);
        }
        $status = $id % 25 ? 200 : 500;
        $to->request($id, $endpoint, $start, $time - $start, $cpu, mt_rand(2, 64) << 20, $status, labels: $labels);
        if ($id % 5 === 0) {
            $to->chunk();
        }
    }
    return $to;
}

/** Saves a segment in the test's spool, and gives its path. */
function to_spool(Recording $segment, string $directory = 'spool'): string
{
    return $segment->save(scratch("$directory/33/" . bin2hex($segment->id) . '.sonde'));
}

function archive(string ...$options): Sonde\Tests\Result
{
    return sonde('archive', '--once', ...$options, ...['spool'])->ok();
}

/** Deletes the recordings, as eviction does in the end. */
function evict(string $directory = 'spool'): void
{
    array_map('unlink', glob(scratch("$directory/*/*.sonde")));
}

function report(string ...$options): array
{
    return sonde('report', '--json', '-n', '1000', ...$options, ...['spool'])->ok()->json();
}

/** All of a report that history promises to keep exact, in an order that does not depend on what was read first. */
function exact(array $report): array
{
    $endpoints = [];
    foreach ($report['endpoints'] as $each) {
        $endpoints[$each['name']] = array_diff_key($each, array_flip(['p50', 'p95', 'p99']));
    }
    $operations = [];
    foreach ($report['operations'] as $each) {
        $operations[$each['text']] = [$each['count'], $each['time'], $each['errors'], $each['max_per_request']];
    }
    ksort($endpoints);
    ksort($operations);
    $parts = array_flip(['totals', 'time', 'samples', 'requests', 'events', 'counters', 'processes', 'start', 'end']);
    return array_intersect_key($report, $parts) + ['endpoints' => $endpoints, 'operations' => $operations];
}

/** The report's warnings, by their codes. */
function warnings(array $report): array
{
    return array_column($report['warnings'], 'text', 'code');
}

function stacks(string ...$options): array
{
    $values = folded(sonde('export', '-f', 'folded', ...$options, ...['spool'])->ok()->stdout);
    ksort($values);
    return $values;
}

/** The bytes of all files in the test's history. */
function history_size(): int
{
    clearstatcache();
    return array_sum(array_map('filesize', glob(scratch('spool/history/*'))));
}

/** Microseconds since MIDNIGHT of the start of the day so many days ago. */
function days_ago(int $days): int
{
    return (intdiv(time(), 86400) - $days) * DAY - intdiv(MIDNIGHT, 1000);
}

/** Saves a finished process, an old one by its file's time too, so that the archiver does not wait for it. */
function finished(int $start, int $requests = 20, int $period = 500_000, string $directory = 'spool'): string
{
    return to_spool(serve(shop_worker($start), $requests, $period)->end(), $directory);
}

/** What is exact of the spool, and of the recordings that shelve() has taken from it, without any history. */
function truth(): array
{
    $files = [...glob(scratch('spool/33/*.sonde')), ...glob(scratch('shelf/*.sonde'))];
    return exact(sonde('report', '--json', '-n', '1000', ...$files)->json());
}

/** Evicts these recordings, or all, but keeps them for truth(). */
function shelve(?array $files = null): void
{
    is_dir(scratch('shelf')) || mkdir(scratch('shelf'));
    foreach ($files ?? glob(scratch('spool/33/*.sonde')) as $path) {
        rename($path, scratch('shelf/' . basename($path)));
    }
}

function store(): string
{
    return scratch('spool/history/history.db');
}

/** Remembers the test's history, or that it has none. The result brings it back to that. */
function history_as_it_is(): Closure
{
    $files = glob(scratch('spool/history/*'));
    $contents = array_combine($files, array_map('file_get_contents', $files));
    return function () use ($contents): void {
        array_map('unlink', glob(scratch('spool/history/*')));
        $contents || @rmdir(scratch('spool/history'));
        foreach ($contents as $path => $bytes) {
            file_put_contents($path, $bytes);
            chmod($path, 0640);
        }
    };
}

const SPOOL_GROUP = 4300;

/** The command as another user, in the spool's group or in none. Only root can do that, so others skip the test. */
function sonde_as(int $user, bool $member): array
{
    need_root();
    is_file(scratch('sonde')) || copy(built('sonde'), scratch('sonde'));
    chmod(scratch('sonde'), 0755);
    chmod(scratch(), 0755);
    return [...as_user($user, $member), scratch('sonde')];
}

function as_user(int $user, bool $member): array
{
    $groups = $member ? '--groups=' . SPOOL_GROUP : '--clear-groups';
    return [program('setpriv'), "--reuid=$user", "--regid=$user", $groups];
}

/** Gives the spool and its recordings to SPOOL_GROUP, as the package does. */
function share_spool(int $mode = 03773): void
{
    need_root();
    run(['chgrp', '-R', SPOOL_GROUP, scratch('spool')])->ok();
    run(['chmod', '-R', 'u=rwX,g=rX,o=', scratch('spool/33')])->ok();
    chmod(scratch('spool'), $mode);
}

/** A report by a member of the spool's group, who may only read. */
function member_report(): array
{
    return run([...sonde_as(4301, true), 'report', '--json', '-n', '1000', 'spool'], cwd: scratch())->json();
}

/** Starts the archiver as a service. */
function service(string ...$options): Sonde\Tests\Process
{
    return start([built('sonde'), 'archive', ...$options, ...['spool']], cwd: scratch());
}

/** Notes in the spool that recordings from between two times, in seconds since 1970, were evicted for its size. */
function note_eviction(float $from, float $until): void
{
    $times = array_map(fn ($time) => (int) ($time * 1e9), [$from, $until, microtime(true)]);
    scratch('spool/33/.evicted', pack('P4', 1, ...$times));
}
