<?php

// Where the kernel refuses a call, Sonde does with less and the program runs on.

declare(strict_types=1);

use Sonde\Tests\Profile;

require_once __DIR__ . '/support/parity.php';

alone();

function refused(string $calls, array $settings = [], ?string $jit = null): Profile
{
    $script = busy_script('function rest() { usleep(100000); } burn(80); rest(); echo "done";');
    $profile = profile($script, [], $settings, $jit, wrapper: [built('refuse'), $calls]);
    same('done', $profile->result()->ok()->stdout);
    return $profile;
}

test('without a timer the interrupt takes over, with one message', function () {
    $profile = refused('timer_create');
    matches('/^sonde: cannot create a CPU timer: Operation not permitted\n$/D', $profile->result()->stderr);
    same('interrupt', $profile->report()['meta']['trigger']);
    saw($profile, 'burn');
});

test('without a timer and under JIT, waits are still sampled and the log says what is missing', function () {
    $profile = refused('timer_create', jit: 'tracing');
    contains('CPU time is recorded without stacks: the kernel refused a CPU timer', $profile->result()->stderr);
    saw($profile, 'rest', 'wait');
});

foreach (['process_vm_readv', 'close_range', 'sigaltstack'] as $call) {
    test("without $call nothing is lost", function () use ($call) {
        foreach (AGGRESSIVE as $settings) {
            $profile = refused($call, $settings)->ok();
            saw($profile, 'burn');
            saw($profile, 'rest', 'wait');
        }
    });
}

test('without threads the program runs, and the log says so', function () {
    $stderr = refused('clone', AGGRESSIVE['interrupt'])->result()->stderr;
    // musl gives one reason for every failure to make a thread.
    $reason = has_musl() ? 'Resource temporarily unavailable' : 'Operation not permitted';
    matches("/^(sonde: cannot start the thread sonde-\\w+: $reason.*\n){2}$/D", $stderr);
});
