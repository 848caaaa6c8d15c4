<?php

// A process is copied when it dies at memory_limit or is asked, and not otherwise.

declare(strict_types=1);

use Sonde\Tests\CgiWorker;
use Sonde\Tests\Profile;

require_once __DIR__ . '/support/copies.php';

function dying(array $settings): Profile
{
    $code = 'register_shutdown_function(fn () => print(error_get_last()["line"])); echo "before "; hoard();';
    return profile(scratch('dying.php', '<?php ' . COPIES . $code), [], $settings, ini: ['memory_limit' => '16M']);
}

foreach (['hooked' => 'all', 'not hooked' => 'retained'] as $sentence => $probes) {
    test("a death at memory_limit is copied and looks the same, with the heap $sentence", function () use ($probes) {
        $profile = dying(['probes' => $probes]);
        $copied = $profile->result();
        $plain = dying(['dir' => ''])->result()->exits(255);
        same([$plain->status, $plain->stdout, $plain->stderr], [$copied->status, $copied->stdout, $copied->stderr]);
        same([1, []], snapshots($profile));
    });
}

test('of the processes that share a spool, one death a minute is recorded', function () {
    $settings = ['dir' => scratch('spool')];
    $counts = [];
    foreach ([0, 0, 40, 61, 0] as $seconds) {
        $seconds && touch(scratch('spool/.copied'), time() - $seconds);
        $counts[] = snapshots(dying($settings));
    }
    same([[1, []], [1, []], [1, []], [2, []], [2, []]], $counts);
});

test('a worker that dies again within a minute is not copied again', function () {
    $worker = new CgiWorker(COPIES . 'isset($_GET["die"]) ? hoard() : reaped();', ini: ['memory_limit' => '16M']);
    foreach ([1, 2] as $death) {
        $worker->get('/?die');
        same('', $worker->get('/'));
        @unlink("{$worker->spool->path}/.copied");
    }
    $worker->spool->await(4);
    $worker->process->stop();
    same([1, []], snapshots($worker->spool));
});

test('a large heap alone is no reason for a copy', function () {
    // The compiler resizes NULL, which shares its byte of the hook's filter with every huge block.
    $profile = copying('$kept = str_repeat("x", 30 << 20); eval("function late() { return 1; }");');
    same(['', [0, []]], [output_of($profile), snapshots($profile)]);
});

test('a question is answered once, and not after it has lapsed, though a stuck writer still shows it', function () {
    $profile = copying('
        function job() { Sonde\begin_request("job"); Sonde\end_request(); }
        [, $question, $stall] = $argv;
        until("Sonde\\\\flush", "a flush");
        touch($question, time() + 60);
        until("Sonde\\\\flush", "a flush");
        job();
        job();
        reaped();
        until("Sonde\\\\flush", "a flush");
        touch($question, $lapse = time() + 2);
        touch($stall);
        while (microtime(true) < $lapse + 0.02) { usleep(10000); }
        job();
        unlink($stall);', arguments: [scratch('spool/heap'), scratch('stall')], variant: 'faults', settings: [
        'dir' => scratch('spool'),
        'probes' => 'time,retained',
    ]);
    same(['', [1, []]], [output_of($profile), snapshots($profile)]);
});
