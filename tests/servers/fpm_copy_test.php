<?php

// Copies of FPM's workers.

declare(strict_types=1);

require_once __DIR__ . '/../ext/support/copies.php';
require_once __DIR__ . '/support/servers.php';

foreach (['hooked' => 1, 'not hooked' => 0] as $sentence => $share) {
    test("one death a minute is copied, of all workers, with the heap $sentence", function () use ($share) {
        page('index.php', COPIES . 'ini_set("display_errors", 1); echo "before"; hoard();');
        $answers = [];
        foreach ([null, ['alloc_share' => $share]] as $settings) {
            $site = fpm($settings, ['memory_limit' => '16M'], ['www' => ['pm.max_requests' => 1]]);
            $answers[] = array_map(fn () => $site->receive($site->send('/')), range(1, 3));
            $settings && $site->spool->await(3);
            $site->stop(3);
        }
        contains('Allowed memory size', $answers[0][0][1]);
        same($answers[0], $answers[1], 'the answers');
        same([1, []], snapshots($site->spool));
        lacks('unknown child', $site->log());
    });
}

test('a live request is copied only when its worker is asked by pid', function () {
    page('index.php', COPIES . '
        until("Sonde\\\\flush", "a flush");
        $huge = str_repeat("x", 8 << 20);
        eval("function late() { return 1; }");
        for ($i = 0; $i < 100; $i++) { $kept[] = str_repeat("x", 200000); }
        for ($i = 0; $i < 100; $i++) { Sonde\begin_request("job"); $kept[] = str_repeat("x", 400000); }
        reaped();
        until("Sonde\\\\flush", "a flush");');
    $site = fpm(['alloc_share' => 1, 'script_snapshots' => '4M']);
    $question = "{$site->spool->path}/heap";
    $counts = [];
    foreach ([null, 0, $site->workers()[0]] as $pid) {
        if ($pid !== null) {
            ftruncate(fopen($question, 'w'), $pid);
            chmod($question, 0644);
            touch($question, time() + 60);
        }
        same('', $site->get('/'));
        $counts[] = snapshots($site->spool);
    }
    same([[0, []], [0, []], [1, []]], $counts, 'when nobody, everybody and that worker is asked');
    $site->stop();
});

foreach (['stop' => 15, 'graceful stop' => 3, 'reload' => 12] as $sentence => $signal) {
    test("a $sentence ends a copy that hangs, and the spool says so", function () use ($signal) {
        page('index.php', COPIES . 'echo hang();');
        $site = fpm(ini: ['extension' => [built('hostile.so')]]);
        $copy = $site->json('/');
        $site->master->signal($signal);
        eventually(fn () => !file_exists("/proc/$copy"), 'the copy is gone', 8);
        if ($signal === 12) {
            eventually(fn () => substr_count($site->log(), 'ready to handle') === 2, 'FPM is ready again');
            $site->master->signal(15);
        }
        $site->master->wait()->ok();
        $site->stop();
        same([0, [ABANDONED => 1]], snapshots($site->spool));
    });
}
