<?php

// For tests of the copies that a process makes of itself, to see who keeps its memory.

declare(strict_types=1);

use Sonde\Tests\Profile;
use Sonde\Tests\Spool;

require_once __DIR__ . '/recorded.php';

/**
 * Functions for the PHP under test. hang() starts a copy that stops in a trap until hostile_open_gate(), and gives its
 * pid once it is there. reaped() waits until the process has no child, not even a zombie.
 */
const COPIES = '
    function until($holds, $what) {
        for ($end = hrtime(true) + 30e9; !$holds(); usleep(1000)) {
            hrtime(true) < $end || exit("never: $what");
        }
    }
    function children() {
        $lists = array_map(fn ($file) => @file_get_contents($file), glob("/proc/" . getmypid() . "/task/*/children"));
        return array_map("intval", preg_split("/ /", implode($lists), -1, PREG_SPLIT_NO_EMPTY));
    }
    function hang() {
        $GLOBALS["trap"] ??= hostile_trap("hang");
        $before = children();
        Sonde\snapshot_heap() || exit("no copy");
        $pid = current(array_diff(children(), $before));
        $trapped = "/^Name:\tsonde-copy\n.*^State:\tS.*^Seccomp:\t2/ms";
        until(fn () => preg_match($trapped, file_get_contents("/proc/$pid/status")), "the copy hangs");
        return $pid;
    }
    function reaped() { until(fn () => !children(), "the copy is reaped"); }
    function snapshot() { Sonde\snapshot_heap() || exit("no copy"); reaped(); }
    function hoard() { for ($all = [];;) { $all[] = str_repeat("x", 100000); } }
';

const ABANDONED = 'the process ended before its copy had finished';

/** Starts code that may call the functions of COPIES, WORK, hostile.c and host.c. The rest is as for profile(). */
function copying(string $code, array $ini = [], array $extensions = [], array $env = [], mixed ...$options): Profile
{
    $ini += with_host() + ['extension  ' => built('hostile.so')];
    $env += ['FAULTS' => scratch()];
    return working(COPIES . $code, ...$options, ini: $ini, extensions: ['posix', ...$extensions], env: $env);
}

/** [how many snapshots were taken, how many failed by reason] */
function snapshots(Profile|Spool $from): array
{
    $report = $from->report();
    $failures = [];
    foreach ($report['warnings'] as $warning) {
        if ($warning['code'] === 'snapshot_failed') {
            [, $count, $why] = matches('/^(\d+) snapshots? of who keeps the memory failed: (.*)\.$/', $warning['text']);
            $failures[$why] = (int) $count;
        }
    }
    return [$report['retained_snapshots']['count'], $failures];
}

/** What a program printed that ended well. */
function output_of(Profile $profile): string
{
    return $profile->ok()->result()->stdout;
}

/** Whoever adopts an orphan may be slow to reap it. */
function await_end(int $pid): void
{
    $hasEnded = fn () => !preg_match('/^State:\t[^ZX]/m', (string) @file_get_contents("/proc/$pid/status"));
    eventually($hasEnded, 'the copy has ended', 5);
}
