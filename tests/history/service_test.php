<?php

// Archivers that run side by side and for long, a disk that fills, and files that come late or still grow.

declare(strict_types=1);

require_once __DIR__ . '/support.php';
require_once __DIR__ . '/../ext/support/recorded.php';

test('readers get the truth while several archivers take turns', function () {
    mt_srand(5);
    for ($round = 0; $round < 3; $round++) {
        array_map(fn ($i) => finished($round * 9 * DAY + $i * HOUR, 30, 30_000_000), range(0, 3));
        $truth = truth();
        $archivers = array_map(fn () => service('--once'), range(1, 4));
        do {
            same($truth, exact(report()));
        } while (array_filter($archivers, fn ($each) => $each->running()));
        $said = array_map(fn ($each) => $each->wait()->ok()->stderr, $archivers);
        same(3, count(preg_grep('/archived 0 B/', $said)), 'the archivers that found nothing left');
        shelve();
        same($truth, exact(report()));
    }
});

test('a full disk costs nothing that was archived, is said once, and passes', function () {
    mt_srand(6);
    $unshare = [program('unshare'), '--map-root-user', '--mount'];
    run([...$unshare, 'true'])->status === 0 || skip('there are no user namespaces');
    mkdir(scratch('spool/history'), 0700, true);
    $mount = 'mount -t tmpfs -o size=1m,mode=700 none spool/history && echo ready && exec sleep 600';
    $holder = start([...$unshare, 'sh', '-c', $mount], cwd: scratch());
    eventually($holder->stdout(...), 'the disk is mounted');
    $inside = [program('nsenter'), "--target=$holder->pid", '--user', '--mount', '--preserve-credentials', '--wd'];
    $fill = 'head -c 1M /dev/zero >spool/history/filler; truncate -s -$0 spool/history/filler';
    $leave = fn (int $room) => run([...$inside, 'sh', '-c', $fill, $room])->ok();
    $once = fn () => run([...$inside, built('sonde'), 'archive', '--once', 'spool']);
    $read = fn () => exact(run([...$inside, built('sonde'), 'report', '--json', '-n', '1000', 'spool'])->json());

    foreach (['the first pass', 'a later one'] as $day => $which) {
        finished($day * DAY, 40, 20_000_000);
        $truth = truth();
        for ($room = $failures = 0; $leave($room), ($pass = $once())->status; $room += 28 << 10, $failures++) {
            matches("/^sonde: .*cannot archive 'spool': .*(full|space)/", $pass->exits(1)->stderr, $which);
            same($truth, $read(), "after $which with $room bytes");
        }
        check($failures > 1, "$which failed");
        shelve();
        same($truth, $read());
    }

    finished(2 * DAY);
    $leave(0);
    $service = start([...$inside, built('sonde'), 'archive', 'spool']);
    eventually($service->stderr(...), 'it complains');
    usleep(1_300_000);
    $leave(1 << 20);
    eventually(fn () => str_contains($service->stderr(), 'archiving'), 'it recovers');
    matches("/^[^\n]*will be tried again\n[^\n]*archiving 'spool' again\n$/D", $service->stop()->ok()->stderr);
    shelve();
    same(truth(), $read());
});

test('a late file joins minutes that are rolled up, or coarsened', function () {
    mt_srand(7);
    $times = [0, 20 * DAY, 25 * DAY];
    for ($round = 0; $round < 4; $round++) {
        array_map(fn ($time) => finished($time + $round * MINUTE, 10), $times);
        same(truth(), exact(report()), "before pass $round");
        archive();
        same(truth(), exact(report()), "after pass $round");
        shelve();
        same(truth(), exact(report()), "after eviction $round");
    }
    foreach ($times as $time) {
        same(40, report('--since', at($time), '--until', at($time + HOUR))['requests']['web']);
    }
});

test('a file that grows, and is caught within a chunk, counts once', function () {
    mt_srand(8);
    $growing = shop_worker();
    finished(0);
    for ($round = 0; $round < 4; $round++) {
        $path = to_spool(serve($growing, 10, first: 1 + 10 * $round, from: $round * 40_000_000));
        $bytes = file_get_contents($path);
        file_put_contents($path, substr($bytes, 0, -9));
        touch($path, time() - 60);
        archive();
        $round || shelve(array_diff(glob(scratch('spool/33/*')), [$path]));
        file_put_contents($path, $bytes);
        same(truth(), exact(report()), "in round $round");
    }
    to_spool($growing->end());
    archive();
    shelve();
    same(truth(), exact(report()));
});

test('a request that goes on in the next segment waits for its endpoint', function () {
    $first = shop_worker()->cpu(['work'], 1000, request: 1)->request(1, '/early', 0, 1000, finished: false)->end(false);
    to_spool($first);
    $pass = service('--once');
    for ($second = describe($first->next(1000)), $time = 0; $pass->running(); usleep(50_000)) {
        $time += 1000;
        to_spool($second->cpu(['work'], 1000, request: 1)->request(1, '/early', -1000, 1000 + $time, finished: false));
    }
    $pass->wait()->ok();
    to_spool($second->request(1, '/late', -1000, 1000 + $time)->end());
    $truth = truth();
    archive();
    evict();
    same($truth, exact(report()));
    same(['work' => 1000 * (1000 + $time)], stacks('--label', 'endpoint=/late'));
});

test('the service keeps all of real workers whose spool turns over, under their last endpoint', function () {
    mkdir(scratch('spool'));
    $service = service();
    eventually(fn () => is_file(store()), 'there is a history');
    // Until the test says so, each request adds 2 KB to the spool.
    $code = 'for ($n = 0; !file_exists($argv[1]); $n++) {
            Sonde\begin_request("early"); usleep($n == 20 ? 2_500_000 : 10_000);
            Sonde\set_endpoint("late");
            for ($i = 0; $i < 15; $i++) { Sonde\set_label("pad$i", bin2hex(random_bytes(50))); }
            Sonde\end_request();
        } echo $n;';
    $settings = ['dir' => scratch('spool'), 'max_size' => '1M'];
    $workers = array_map(fn () => working($code, [scratch('enough')], $settings), [1, 2]);
    eventually(fn () => glob(scratch('spool/*/.evicted')), 'the spool turns over', 60);
    touch(scratch('enough'));
    $served = array_sum(array_map(fn ($each) => (int) $each->result()->ok()->stdout, $workers));
    $jobs = fn () => array_column(report()['endpoints'], 'count', 'name');
    same('', $service->stop()->ok()->stderr);
    same([$served, null], [$jobs()['late'], $jobs()['early'] ?? null]);
    same(null, warnings(report())['evicted'] ?? null);
    archive();
    evict();
    same([$served, null], [$jobs()['late'], $jobs()['early'] ?? null]);
    same([], stacks('--label', 'endpoint=early'));
});

test('only what was evicted before it was archived is said to be gone', function () {
    mt_srand(9);
    finished(days_ago(1));
    archive();
    note_eviction(time() - 3600, time() - 1);
    evict();
    same(null, warnings(report())['evicted'] ?? null);
    lacks('lost', archive()->stderr);
    note_eviction(time() - 3600, microtime(true));
    contains('Part of this range of time is gone', warnings(report())['evicted']);
    contains('before they were archived', archive()->stderr);
    lacks('lost', archive()->stderr);
    unlink(scratch('spool/33/.evicted'));
    contains('Part of this range of time is gone', warnings(report())['evicted']);
    same(null, warnings(report('--until', '1m'))['evicted'] ?? null);
});
