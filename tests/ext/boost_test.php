<?php

declare(strict_types=1);

use Sonde\Tests\CgiWorker;

require_once __DIR__ . '/support/recorded.php';

alone();

test('a boost changes the rate of a running worker, ends by itself, and totals stay right', function () {
    $profile = working('
        function phase($name, $until) {
            Sonde\begin_request($name);
            $start = [cpu_ns(), hrtime(true)];
            for ($i = 0; $i < 25 || !$until(Sonde\stats()["hz"]); $i++) { burn(8); usleep(4000); }
            $GLOBALS["truth"][$name] = [cpu_ns() - $start[0], hrtime(true) - $start[1]];
        }
        phase("before", fn ($hz) => ($GLOBALS["said"] ??= print("ready\n")) && $hz === 5000);
        phase("boosted", fn ($hz) => $hz === 100);
        phase("after", fn () => true);
        echo json_encode($truth);', settings: ['hz' => 100]);
    await_output($profile, 'ready');
    eventually(fn () => is_dir($profile->spool), 'the writer has started');
    sonde('boost', '--hz', 5000, '--for', '2s', $profile->spool)->ok();
    $truth = json_decode(substr($profile->ok()->result()->stdout, 6), true);

    $totals = $profile->report()['totals'];
    within(1, $totals['cpu'] / array_sum(array_column($truth, 0)), 0.05, 'CPU time over the truth');
    within(1, $totals['wall'] / array_sum(array_column($truth, 1)), 0.05, 'wall time over the truth');
    foreach ($truth as $phase => [$cpu, $wall]) {
        $report = $profile->report('cpu', '--label', "endpoint=$phase");
        within($cpu, $report['totals']['cpu'], 0.1 * $cpu + 20e6, "CPU time $phase");
        within($wall, $report['totals']['wall'], 0.15 * $wall + 60e6, "wall time $phase");
        $rate = $report['samples']['cpu'] / ($cpu / 1e9);
        check($phase === 'boosted' ? $rate > 2000 : $rate < 1000, "$rate Hz fits the phase $phase");
    }
});

test('the first boosted request is not charged the CPU time that the old rate left over', function () {
    $worker = new CgiWorker('burn($_GET["ms"]); while (!Sonde\flush()); echo Sonde\stats()["hz"];', ['hz' => 1]);
    $worker->get('/before?ms=100');
    sonde('boost', '--hz', 1000, $worker->spool->path)->ok();
    same('1000', $worker->get('/noticing?ms=0'));
    $worker->get('/boosted?ms=40');
    $worker->spool->await(3);
    $cpu = fn (string ...$filter) => $worker->spool->report('cpu', ...$filter)['totals']['cpu'] / 1e6;
    within(40, $cpu('--label', 'endpoint=GET /boosted'), 25, 'its milliseconds');
    check($cpu() > 110, 'the time before it is kept');
});

test('a damaged request for a boost is ignored', function () {
    $request = function (string $path, int $hz = 5000, int $seconds = 60, int $mode = 0600) {
        file_put_contents($path, str_repeat(' ', $hz));
        chmod($path, $mode);
        touch($path, time() + $seconds);
    };
    $cases = [
        'sound' => $request,
        'empty' => fn ($path) => $request($path, 0),
        'too fast' => fn ($path) => $request($path, 10001),
        'slower than the setting' => fn ($path) => $request($path, 5),
        'over' => fn ($path) => $request($path, seconds: -1),
        'endless' => fn ($path) => $request($path, seconds: 86400),
        'open to all' => fn ($path) => $request($path, mode: 0666),
        'rewritten' => fn ($path) => $request($path) ?? file_put_contents($path, random_bytes(5000)),
        'link' => fn ($path) => $request("$path.real") ?? symlink("$path.real", $path),
        'directory' => fn ($path) => mkdir($path) && touch($path, time() + 60),
    ];
    foreach ($cases as $name => $plant) {
        mkdir($spool = scratch(strtr($name, ' ', '-')));
        $plant("$spool/boost");
        $profile = working('while (!Sonde\flush()); echo Sonde\stats()["hz"];', settings: ['dir' => $spool]);
        same($name === 'sound' ? 5000 : 100, $profile->json(), "the rate with a request that is $name");
    }
});

test('a boost hooks every request, whatever the share', function () {
    $worker = new CgiWorker('$block = str_repeat("x", 4 << 20); Sonde\flush();', ['alloc_share' => 0]);
    $worker->get('/before');
    sonde('boost', $worker->spool->path)->ok();
    $worker->get('/noticing');
    for ($i = 0; $i < 10; $i++) {
        $worker->get('/boosted');
    }
    sonde('boost', '--stop', $worker->spool->path)->ok();
    $worker->get('/noticing');
    $worker->get('/after');
    $worker->spool->await(14);
    $blocks = fn ($path) => $worker->spool->total('str_repeat', 'alloc', '--label', "endpoint=GET /$path") >> 22;
    same([0, 10, 0], array_map($blocks, ['before', 'boosted', 'after']));
});
