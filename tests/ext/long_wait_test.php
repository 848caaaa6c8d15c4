<?php

declare(strict_types=1);

require_once __DIR__ . '/support/recorded.php';

const LONG_SLEEP = '
    function timed($name) { $start = hrtime(true); $name(); $GLOBALS["took"][$name] = hrtime(true) - $start; }
    function long() { sleep(9); } ';

/** How often the sampler wakes in the third to the sixth second of a wait. */
function looks_in_a_wait(array $settings): int
{
    $run = working('echo "waiting"; sleep(7);', settings: $settings);
    await_output($run, 'waiting');
    sleep(2);
    $before = wake_ups($run->process->pid)['sonde-sampler'];
    sleep(4);
    return wake_ups($run->process->pid)['sonde-sampler'] - $before;
}

test('a long wait needs few looks, unless the rate is fixed', function () {
    within(35, looks_in_a_wait([]), 20, 'looks');
    check(looks_in_a_wait(['hz' => 100]) > 200, 'a fixed rate has many');
});

test('a long wait is whole, and has the samples of its first second', function () {
    alone();
    $run = working(LONG_SLEEP . 'timed("long"); echo json_encode($took);');
    $took = $run->json();
    within($took['long'], spool_of($run)->total('long;sleep'), 30e6, 'the wait');
    check(spool_of($run)->report()['samples']['wall'] >= 70, 'it has 70 samples');
});

$sequels = [
    'a job' => ['Sonde\begin_request("job");', 'usleep(100000);'],
    'an operation' => ['', 'Sonde\with_operation("http", "GET /", fn () => usleep(100000));'],
    'computing' => ['burn(30);', 'usleep(100000);'],
];
foreach ($sequels as $name => [$first, $wait]) {
    test("with $name after a long wait, the next short wait gets its time", function () use ($first, $wait) {
        alone();
        $run = working(LONG_SLEEP . "function short() { $wait }
            timed('long'); $first timed('short'); echo json_encode(\$took);");
        $took = $run->json();
        within($took['long'], spool_of($run)->total('long;sleep'), 40e6, 'the long wait');
        within($took['short'], spool_of($run)->total('short'), 30e6, 'the short one');
    });
}

// By chance the sampler is sometimes there before the first signal. Here it always is, after a gap of random length.
test('a long wait is whole when the sampler finds the thread computing', function () {
    alone();
    $runs = [];
    for ($i = 0; $i < 8; $i++, usleep(150000)) {
        $runs[] = working(LONG_SLEEP . 'timed("long"); pcntl_sigprocmask(SIG_BLOCK, [SIGURG]); burn(60);
            usleep(100000); echo json_encode($took);', extensions: ['pcntl']);
    }
    foreach (array_map(fn ($run) => $run->json(), $runs) as $i => $took) {
        within($took['long'], spool_of($runs[$i])->total('long;sleep'), 40e6, 'the long wait');
    }
});

test('a wait that follows a long one unseen is found at the next look', function () {
    $run = working(LONG_SLEEP . 'function next_one() { sleep(2); }
        timed("long"); timed("next_one"); echo json_encode($took);');
    $took = $run->json();
    within($took['long'], spool_of($run)->total('long;sleep'), 250e6, 'the first wait');
    within($took['next_one'], spool_of($run)->total('next_one;sleep'), 250e6, 'the second');
    within(array_sum($took), spool_of($run)->total('timed'), 50e6, 'both');
});
