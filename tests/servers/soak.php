<?php

// `make soak` runs this in a mount namespace of its own, where a small disk can be mounted and filled.

declare(strict_types=1);

use Sonde\Tests\Site;

require_once __DIR__ . '/support/servers.php';

const SOAK_PAGE = 'class Node { public $self, $data; }
    Sonde\set_label("user", (string) mt_rand());
    for ($i = 0; $i < 3000; $i++) {
        $node = new Node();
        [$node->self, $node->data] = [$node, str_repeat("x", mt_rand(1, 3000))];
        try { $i % 50 || throw new LogicException(); } catch (Exception) {}
    }
    (new Fiber(fn () => Sonde\with_labels(["in" => "fiber"], fn () => eval("burn(2);"))))->start();
    gc_collect_cycles();
    usleep(20000);
    echo "done";';

/** Sends a request for each worker, lets $meanwhile happen, and returns how many failed. */
function soak_round(Site $site, callable $meanwhile): int
{
    $connections = array_map(fn () => $site->send('/item/' . mt_rand()), range(1, 4));
    usleep(15000);
    $meanwhile();
    return count(array_filter(array_map($site->receive(...), $connections), fn ($answer) => $answer !== [200, 'done']));
}

function soak_median(array $values): int
{
    sort($values);
    return $values[intdiv(count($values), 2)];
}

test('servers run on while workers are killed, reloads come and the disk fills', function () {
    $seconds = max(30, (int) getenv('SOAK_SECONDS'));
    mkdir($disk = scratch('disk'));
    run(['mount', '-t', 'tmpfs', '-o', 'size=16M', 'soak', $disk])->ok();
    defer(fn () => run(['umount', '--lazy', $disk]));
    page('index.php', SOAK_PAGE);
    $settings = ['dir' => "$disk/spool", 'max_size' => '4M'];
    $pool = ['user' => 0, 'group' => 0];
    $rough = fpm($settings, pools: ['www' => $pool + ['pm.max_children' => 4, 'pm.max_requests' => 200]]);
    // These two workers live to the end, so that growth would show.
    $steady = ['page' => fpm($settings, pools: ['www' => $pool]), 'MediaWiki' => mediawiki($settings, pool: $pool)];

    $count = ['requests' => 0, 'kills' => 0, 'failed by a kill' => 0, 'reloads' => 0, 'full disks' => 0, 'boosts' => 0];
    $memory = [];
    $start = microtime(true);
    for ($last = 0; ($second = (int) (microtime(true) - $start)) < $seconds; $last = $second) {
        $passed = fn (int $period, int $phase) => intdiv($second + $phase, $period) > intdiv($last + $phase, $period);
        if ($passed(20, 10)) {
            run(['dd', 'if=/dev/zero', "of=$disk/ballast", 'bs=4K'])->exits(1);
            $count['full disks']++;
        } elseif ($passed(20, 5)) {
            @unlink("$disk/ballast");
        }
        if ($passed(45, 25) && run([built('sonde'), 'boost', '--hz', 5000, '--for', '5s', "$disk/spool"])->ok()) {
            $count['boosts']++;
        }
        if ($passed(13, 0)) {
            same(0, soak_round($rough, fn () => $rough->master->signal(SIGUSR2)), 'failures at a reload');
            $reloads = ++$count['reloads'];
            eventually(fn () => substr_count($rough->log(), 'ready to handle') > $reloads, 'FPM has reloaded');
        } elseif ($passed(3, 0)) {
            $failed = soak_round($rough, fn () => posix_kill($rough->workers()[0], SIGKILL));
            check($failed <= 1, "a kill fails one request at most, not $failed");
            $count['kills']++;
            $count['failed by a kill'] += $failed;
        } else {
            same(0, soak_round($rough, fn () => null), 'failed requests');
        }
        same('done', $steady['page']->get('/item/' . mt_rand()));
        $count['requests'] += 5;
        if ($second > $last) {
            contains('Section 12', $steady['MediaWiki']->get('/index.php?title=Sample'));
            $count['requests']++;
            foreach ($steady as $name => $site) {
                $memory[$name][intdiv(4 * $second, $seconds)][] = private_memory($site->workers()[0]);
            }
            check($rough->spool->bytes() < 4.4 * 2 ** 20, 'the spool is within its limit');
        }
    }

    @unlink("$disk/ballast");
    $steady['page']->get('/last');
    $rough->spool->await(1, '--label', 'endpoint=GET /last');
    $report = $rough->spool->report();
    echo '  ', json_encode($count + $report['counters']), "\n";
    foreach ($memory as $name => $quarters) {
        $medians = array_map(soak_median(...), $quarters);
        vprintf("  private bytes of the $name worker, by quarter: %d %d %d %d\n", $medians);
        check($medians[3] - $medians[1] < 1 << 20, "the $name worker's memory is flat");
    }
    check($report['counters']['dropped.requests'] > 0, 'losses to the full disk are counted');
    foreach ([$rough, ...$steady] as $site) {
        $site->stop(SIGQUIT, expected: 'No space left on device');
    }
});
