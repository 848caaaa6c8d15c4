<?php

// An orderly end loses nothing, and is the same end as without Sonde.

declare(strict_types=1);

use Sonde\Tests\Spool;

require_once __DIR__ . '/support/recorded.php';

alone();

const TEN_JOBS = 'function job() { burn(10); }
    for ($i = 0; $i < 10; $i++) { Sonde\begin_request("job"); job(); Sonde\end_request(); } ';
const SIGNALS = ['HUP' => 1, 'INT' => 2, 'QUIT' => 3, 'TERM' => 15];

function has_ten_jobs(Spool $spool, string $endpoint = 'job'): void
{
    $requests = $spool->requests('--label', "endpoint=$endpoint");
    same(array_fill(0, 10, true), array_column($requests, 'finished'), 'the requests in the spool');
    $cpu = array_column($spool->report()['endpoints'], 'cpu', 'name')[$endpoint];
    check($cpu >= 100e6, "they took $cpu ns");
    within($cpu, $spool->report('cpu')['totals']['cpu'], 0.2 * $cpu, 'the CPU time in samples');
}

/** A start with every signal's default action, whatever the tests have inherited, and no core file. */
function by_default(): array
{
    return [program('prlimit'), '--core=0', 'env', '--default-signal'];
}

test('a process that C code ends with exit() keeps its last samples', function () {
    $spool = recorded('function last() { burn(100); } last(); host_exit();', ini: with_host());
    within(100e6, $spool->total('last', 'cpu'), 40e6);
});

foreach (SIGNALS as $name => $number) {
    test("SIG$name ends a worker as ever, and its finished jobs are in the spool", function () use ($number) {
        $code = TEN_JOBS . "posix_kill(getmypid(), $number); echo 'alive';";
        $profile = working($code, extensions: ['posix'], wrapper: by_default());
        same([$number, ''], [$profile->result()->signal, $profile->result()->stdout . $profile->result()->stderr]);
        has_ten_jobs(spool_of($profile));
    });
}

test('a handler of the application gets its signal, and may then die by it', function () {
    $profile = working('pcntl_async_signals(true);
        echo pcntl_signal_get_handler(SIGTERM) === SIG_DFL ? "default " : "taken ";
        pcntl_signal(SIGTERM, SIG_IGN); posix_kill(getmypid(), SIGTERM);
        pcntl_signal(SIGTERM, fn () => print("handled")); posix_kill(getmypid(), SIGTERM);
        ' . TEN_JOBS . '
        pcntl_signal(SIGTERM, SIG_DFL); posix_kill(getmypid(), SIGTERM);', extensions: ['posix', 'pcntl']);
    same([15, 'default handled'], [$profile->result()->signal, $profile->result()->stdout]);
    has_ten_jobs(spool_of($profile));
});

test('a signal inherited as ignored, or sent to the first process of a container, ends nothing', function () {
    $container = [program('unshare'), '--user', '--map-root-user', '--pid', '--fork', '--mount-proc'];
    foreach ([['env', '--ignore-signal=TERM'], $container] as $wrapper) {
        run([...$wrapper, 'true'])->status === 0 || skip('there are no user namespaces');
        has_ten_jobs(recorded('posix_kill(getmypid(), 15);' . TEN_JOBS, extensions: ['posix'], wrapper: $wrapper));
    }
});

test('a signal that comes as the script shuts down, when its handler is gone, loses nothing', function () {
    // Closing the pipe lets the child go on, and then waits for it.
    $profile = working('pcntl_signal(SIGTERM, fn () => 1); ' . TEN_JOBS
        . '$pipe = popen("cat; kill -TERM " . getmypid() . "; sleep 60", "w");', extensions: ['pcntl']);
    same(15, $profile->result()->signal);
    has_ten_jobs(spool_of($profile));
});

test('a stalled disk does not keep a process from its end', function () {
    $profile = faulty("touch('" . scratch('stall') . "'); posix_kill(getmypid(), 15);", extensions: ['posix']);
    same(15, $profile->result(20)->signal);
});

$moments = [
    'between requests' => ['', []],
    'after requests that handled it' => ['pcntl_signal(SIGTERM, fn () => 1);', []],
    'with zend.signal_check' => ['', ['zend.signal_check' => 1]],
];
foreach ($moments as $moment => [$code, $ini]) {
    test("a server that gets SIGTERM $moment loses none", function () use ($code, $ini) {
        [$spool, $address] = [new Spool(scratch('spool')), '127.0.0.1:' . free_port()];
        $php = php_command(['dir' => $spool->path], ini: $ini, extensions: ['pcntl']);
        $server = start([...by_default(), ...$php, '-S', $address, php_script(WORK . "$code burn(10);")]);
        eventually(fn () => str_contains($server->stderr(), 'started'), 'the server runs');
        for ($i = 0; $i < 10; $i++) {
            same('', file_get_contents("http://$address/"));
        }
        same(15, $server->stop()->signal);
        lacks('Warning', $server->stderr());
        has_ten_jobs($spool, 'GET /');
    });
}
