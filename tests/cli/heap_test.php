<?php

// The test plays the workers: it writes what they would.

declare(strict_types=1);

use Sonde\Tests\Process;
use Sonde\Tests\Recording;

alone();

$micros = fn (Recording $of) => intdiv((int) (microtime(true) * 1e9) - $of->start, 1000);
$write = fn (Recording $of) => $of->save(scratch('spool/33/' . bin2hex($of->id) . '.sonde'));
$beat = fn (Recording $of, int $kind = Recording::SCRIPT, ?int $thread = null) =>
    $write($of->request($thread ?? 1, 'work', 0, $micros($of), kind: $kind, finished: false, thread: $thread));
$worker = function (int $pid, array $meta = [], int $kind = Recording::SCRIPT, int $age = 20) use ($beat): Recording {
    $recording = new Recording($pid, (int) ((microtime(true) - $age) * 1e9));
    foreach ($meta as $key => $value) {
        $recording->meta($key, $value);
    }
    $beat($recording, $kind);
    return $recording;
};
$paths = fn (string $root, int $n) => [$root => [0, 1], "$root;[]" => [0, $n], "$root;[];@Order" => [1024 * $n, $n]];
$answer = fn (Recording $of, string $root, int $n = 100, mixed ...$more) =>
    $write($of->retention($n ? $paths($root, $n) : [], $micros($of), Recording::CAUSE_COMMAND, ...$more));
$question = function (): array|false {
    clearstatcache();
    return @lstat(scratch('spool/heap'));
};
$ask = function (string ...$options) use ($question): Process {
    $asker = start([built('sonde'), 'heap', ...$options, 'spool'], cwd: scratch());
    eventually($question, 'the question is in place');
    return $asker;
};
// Keeps the workers alive for so many seconds, or until the asker ends.
$work = function (Process $asker, float $seconds, Recording ...$workers) use ($beat): void {
    for ($end = microtime(true) + $seconds; microtime(true) < $end && $asker->running(); usleep(100_000)) {
        array_map($beat, $workers);
    }
};

test('heap waits for each worker at work, and for no other', function () use (
    $worker,
    $answer,
    $ask,
    $question,
    $work,
    $write,
    $beat,
) {
    [$quick, $slow] = [$worker(11), $worker(12, ['sapi' => 'frankenphp'], Recording::JOB)];
    $web = $worker(13, kind: Recording::WEB);
    $beat($web, Recording::JOB, 2);
    $answer($quick, '$quick', 10);
    $write($worker(14)->end());
    $answer($earlier = $worker(15), '$earlier');
    touch($write($earlier), time() - 20);
    $asker = $ask('--timeout', '5m');
    same([0, 0100600], [$question()['size'], $question()['mode']]);
    within(time() + 300, $question()['mtime'], 10, 'when the question lapses');

    $answer($quick, '$quick');
    $work($asker, 1, $quick, $slow);
    check($asker->running(), 'it waits for the second worker');
    $answer($slow, '$slow', 200);
    eventually(fn () => $beat($web, Recording::WEB) && !$asker->running(), 'it ends although a web worker is busy');
    $result = $asker->wait()->ok();
    matches('/300 KiB in 2 heaps\n.*\n +\$slow\[\] +200 KiB +200 Order\n +\$quick\[\] +100 KiB +\d/', $result->stdout);
    matches('/^sonde: answered: pid 11, pid 12\n.* no answer from pid 15: idle.*\n$/D', $result->stderr);
    same(['.', '..', '33'], scandir(scratch('spool')));
});

test('its JSON is the report of those that answered, with growth since an old file', function () use (
    $worker,
    $answer,
    $ask,
    $paths,
    $write,
    $beat,
) {
    $first = $worker(11, age: 7200)->retention($paths('$cache', 40))->end(false);
    touch($files[] = $write($first), time() - 3600);
    $files[] = $beat($second = $first->next(3_600_000_000));
    $answer($other = $worker(12), '$other');
    $write($other->end());
    $asker = $ask('--json');
    $answer($second, '$cache');
    $found = $asker->wait()->json();
    $rows = array_map(fn ($row) => [$row['path'], $row['bytes'], $row['growth']], $found['retainers']);
    same([['$cache[]', 102_400, 61_440]], $rows);
    same(sonde('report', '--json', '-t', 'retained', '-n', 15, ...$files)->json(), $found);
});

test('a worker that was killed or has exited is not waited for', function () use ($worker, $answer, $ask, $write) {
    [$living, $leaving] = [$worker(11), $worker(12), $worker(13)];
    $asker = $ask('--timeout', '5m');
    $answer($living, '$kept');
    $write($leaving->end());
    $said = $asker->wait(30)->ok()->stderr;
    contains('no answer from pid 12: exited', $said);
    contains('no answer from pid 13: idle, or killed', $said);
});

test('--pid waits for each container and thread', function () use ($worker, $answer, $ask, $question, $work, $beat) {
    [$one, $two] = [$worker(7, ['host' => 'a'], Recording::WEB), $worker(7, ['host' => 'b', 'command' => 'queue.php'])];
    $beat($two, thread: 8);
    $bystander = $worker(9, ['host' => 'a']);
    $asker = $ask('--pid', '7', '--timeout', '5m');
    same(7, $question()['size']);
    foreach ([[$two, '$a', 7], [$one, '$b', 7], [$two, '$c', 8]] as [$who, $root, $thread]) {
        $work($asker, 0.5, $one, $two, $bystander);
        check($asker->running(), "it waits for $root");
        $answer($who, $root, thread: $thread);
    }
    $work($asker, 20, $one, $two, $bystander);
    $result = $asker->wait(1)->ok();
    contains('300 KiB in 3 heaps', $result->stdout);
    same("sonde: answered: pid 7 on a, pid 7 on b (queue.php)\n", $result->stderr);
});

test('a failure is shown with its pid, and no older snapshot in its place', function () use ($worker, $answer, $ask) {
    $answer($failing = $worker(11), '$stale');
    $asker = $ask('--timeout', '5m');
    $answer($failing, '', 0, failure: "no room\e[2J");
    $result = $asker->wait(30)->exits(1);
    same('', $result->stdout);
    contains('the snapshot of pid 11 failed: no room\x1B[2J', $result->stderr);
});

test('an old answer is none, also in a file that had rested', function () use ($worker, $ask, $paths, $write, $work) {
    $rested = $worker(11, age: 400)->retention($paths('$stale', 9), 0, Recording::CAUSE_COMMAND);
    touch($write($rested), time() - 300);
    $asker = $ask('--timeout', '1s');
    $work($asker, 20, $rested);
    matches('/no answer from pid 11: blocked.*--timeout/', $asker->wait()->exits(1)->stderr);
});

test('while it waits, heap reads only what is new', function () use ($worker, $ask, $work, $beat) {
    $beat($large = $worker(11)->record(99, str_repeat('x', 8 << 20)));
    $asker = $ask('--timeout', '5m');
    $read = fn () => (int) matches('/^rchar: (\d+)/', file_get_contents("/proc/$asker->pid/io"))[1];
    $before = $read();
    $work($asker, 1, $large);
    $more = $read() - $before;
    check($more > 0 && $more < 4 << 20, "it has read $more bytes");
});

test('when nobody answers, heap says why', function () use ($worker, $ask, $work, $question) {
    $said = fn (string ...$options) => sonde('heap', '--timeout', '200ms', ...[...$options, 'spool'])->exits(1)->stderr;
    mkdir(scratch('spool'));
    matches('/no process has recorded in spool yet\n.*idle, or their sonde.dir is another/', $said());
    $worker(11, kind: Recording::WEB);
    contains('only web requests were served, by pid 11; --pid asks', $said());
    matches('/pid 99 has not recorded.*container.*\n.*those that have recorded are pid 11\n/', $said('--pid', '99'));

    $off = $worker(12, ['probes' => 'time,heap']);
    $asker = $ask('--pid', '12', '--timeout', '5m');
    $work($asker, 20, $off);
    contains("no answer from pid 12: the probe 'retained' is off", $asker->wait(1)->exits(1)->stderr);
    same(false, $question());
});

test('a user who asks the worker of another is told to use sudo', function () use ($worker) {
    $worker(11);
    need_root();
    copy(built('sonde'), scratch('sonde'));
    run(['chmod', '-R', 'a+rwx', scratch()])->ok();
    $nobody = [program('setpriv'), '--reuid=65534', '--regid=65534', '--clear-groups', scratch('sonde')];
    $said = run([...$nobody, 'heap', '--timeout', '200ms', scratch('spool')])->exits(1)->stderr;
    matches('/no answer from pid 11: .*its own user and root/', $said);
});

test('real workers answer, and a second question gives the growth of each', function () {
    $script = scratch('worker.php', '<?php class Cache { static $all = []; }
        while (true) {
            Sonde\begin_request("Fill"); Cache::$all[] = str_repeat("x", 4000); usleep(5000); Sonde\end_request();
        }');
    $command = [php_binary(), '-n', '-d', 'extension=' . built('sonde.so'), '-d', 'sonde.dir=' . scratch('spool')];
    array_map(fn () => start([...$command, $script]), [1, 2]);
    eventually(fn () => count(array_filter(glob(scratch('spool/*/*.sonde')), 'filesize')) === 2, 'both record');
    matches('/in 2 heaps\n.*Cache::\$all\[\]/s', sonde('heap', '--timeout', '1m', 'spool')->ok()->stdout);
    usleep(500_000);
    $found = sonde('heap', '--json', '--timeout', '1m', 'spool')->json();
    same(2, $found['retained_snapshots']['heaps']);
    within(4096, array_column($found['retainers'], 'rate', 'path')['Cache::$all[]'], 400, 'the bytes of a job');
});

test('askers take turns, and the question goes with an interrupt', function () use ($worker, $ask, $question, $answer) {
    $working = $worker(11);
    $first = $ask('--pid', '5', '--timeout', '5m');
    contains('is still asking', sonde('heap', '--timeout', '300ms', 'spool')->exits(1)->stderr);
    $second = $ask('--pid', '6', '--timeout', '5m');
    eventually(fn () => str_contains($second->stderr(), 'waiting for another'), 'the second waits');
    same(5, $question()['size']);
    contains('interrupted', $first->stop(2)->exits(1)->stderr);
    eventually(fn () => ($question()['size'] ?? 0) === 6, 'the second asks');
    $second->stop(9);

    $third = $ask('--pid', '11', '--timeout', '5m');
    eventually(fn () => $question()['size'] === 11, 'what a killed asker has left is replaced');
    $third->stop();
    same(false, $question());
});

test('a question that is replaced is noticed, and the new file stays', function () use ($worker, $ask, $question) {
    $worker(11);
    $asker = $ask('--timeout', '5m');
    rename(scratch('other', 'abc'), scratch('spool/heap'));
    eventually(fn () => str_contains($asker->stderr(), 'replaced or removed spool/heap'), 'it says so');
    $asker->stop();
    same(3, $question()['size']);
});

test('heap refuses bad values and wrong directories', function () use ($worker) {
    $worker(11);
    $wrong = [['--pid', 0], ['--pid', 'me'], ['--timeout', 5], ['--timeout', '0s'], ['--timeout', '11m']];
    foreach ($wrong as [$option, $value]) {
        contains($option, sonde('heap', $option, $value, 'spool')->exits(2)->stderr);
    }
    sonde('heap')->exits(2);
    contains('No such file', sonde('heap', 'missing')->exits(1)->stderr);
    contains('the one above', sonde('heap', 'spool/33')->exits(1)->stderr);
});
