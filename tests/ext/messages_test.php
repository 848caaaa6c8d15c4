<?php

// Sonde's messages reach no stream unasked, and can still be found.

declare(strict_types=1);

require_once __DIR__ . '/support/recorded.php';

/** One problem is known from the start, and one only at the exit. */
function troubled(): array
{
    return ['hz' => 'fast', 'dir' => scratch('file', '') . '/spool', 'log_level' => null];
}

test("unasked, no message reaches a command's output or standard error, whatever error_log is", function () {
    run(['mkfifo', scratch('unread')])->ok();
    foreach (['', '/dev/stderr', '/proc/self/fd/1', scratch('no/such/log'), scratch('unread')] as $log) {
        $ini = ['log_errors' => 1] + ($log ? ['error_log' => $log] : []);
        same(7, working('echo 7;', settings: troubled(), ini: $ini)->json(), "the output with error_log=$log");
    }
});

test('they go to an error log that is a file, and to standard error when log_level is set', function () {
    same(7, working('echo 7;', settings: troubled(), ini: ['error_log' => scratch('log')])->json());
    $log = file_get_contents(scratch('log'));
    matches('/^\[.*\] sonde: sonde.hz is ignored.*\n\[.*\] sonde: cannot write.*\n$/D', $log);
    $asked = working('', settings: troubled(), env: ['SONDE_LOG_LEVEL' => 'warning']);
    matches('/^sonde: sonde.hz is ignored.*\nsonde: cannot write.*\n$/D', $asked->result()->ok()->stderr);
});

test('the report has them: a lasting one from every file, and a passing one once', function () {
    $full = scratch('full');
    $profile = faulty(
        "touch('$full'); Sonde\\flush(); unlink('$full'); Sonde\\flush();
        rename(glob('" . scratch('spool') . "/*/*.sonde')[0], '" . scratch('first.sonde') . "');",
        settings: ['dir' => scratch('spool'), 'max_depth' => 'deep', 'log_level' => null]
    );
    $later = json_encode($profile->ok()->report()['warnings']);
    $first = json_encode(sonde('report', '--json', scratch('first.sonde'))->json()['warnings']);
    array_map(fn ($warnings) => contains('sonde.max_depth is ignored', $warnings), [$first, $later]);
    contains('No space left on device', $first);
    lacks('No space left on device', $later);
});

test('a change of trigger is recorded, also where the rate and the reason stay', function () {
    $profile = working('pcntl_sigprocmask(SIG_BLOCK, [SIGURG]); Sonde\flush(); echo Sonde\stats()["trigger"];
        pcntl_signal(SIGUSR1, fn () => 1); Sonde\flush(); posix_kill(getmypid(), 9);', extensions: ['pcntl', 'posix']);
    same(['interrupt', 'none'], [$profile->result()->stdout, $profile->report()['meta']['trigger']]);
});
