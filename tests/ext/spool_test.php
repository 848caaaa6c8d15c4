<?php

declare(strict_types=1);

use Sonde\Tests\CgiWorker;
use Sonde\Tests\Spool;

require_once __DIR__ . '/support/recorded.php';

/** Runs a job, flushes, and returns whether that worked. */
const JOB = 'function job($name, $ms = 20) { Sonde\begin_request($name); burn($ms); Sonde\end_request();
    return Sonde\flush(); } ';

function job_names(Spool $spool): array
{
    return array_values(preg_grep('/\.php$/', array_column($spool->requests(), 'name'), PREG_GREP_INVERT));
}

/** Runs PHP as another user, with a copy of the extension that this user can read. */
function php_as(int $user, string $spool, string $code): array
{
    is_file(scratch('sonde.so')) || copy(built('sonde.so'), scratch('sonde.so'));
    $command = [
        program('setpriv'), "--reuid=$user", "--regid=$user", '--clear-groups', php_binary(), '-n',
        '-d', 'extension=' . scratch('sonde.so'), '-d', "sonde.dir=$spool", '-d', 'sonde.log_level=warning',
        php_script(WORK . JOB . $code),
    ];
    run([...array_slice($command, 0, 4), 'test', '-x', php_binary()])->status && skip('only root can run this PHP');
    return $command;
}

test('short runs keep the spool within max_size by themselves, and the newest stay', function () {
    alone();
    $spool = new Spool(scratch('spool'));
    $php = php_command(['dir' => $spool->path, 'max_size' => '128K']);
    $runs = long_form() ? 500 : 40;
    $loop = ['sh', '-c', "for i in $(seq $runs); do \"\$@\" || exit; done", 'sh', ...$php, php_script('')];
    $loops = array_map(fn () => start($loop), range(1, 4));
    array_map(fn ($process) => same('', $process->wait(300)->ok()->stderr), $loops);
    run([...$php, scratch('newest.php', '')])->ok();

    $blocks = array_sum(array_map(fn ($file) => stat($file)['blocks'], $spool->files()));
    check($blocks * 512 <= 128 << 10, "$blocks blocks are within the limit");
    $requests = $spool->requests();
    check(count($requests) > 20, 'the room is used');
    same('newest.php', end($requests)['name']);
});

test('one busy process keeps within max_size, and each of its files stands alone', function () {
    alone();
    $spool = recorded('for ($i = 0; $i < 30000; $i++) { Sonde\begin_request("job"); $i % 100 || Sonde\flush(); }
        Sonde\set_endpoint("last");', settings: ['max_size' => '256K']);
    check($spool->bytes() > 100 << 10 && $spool->bytes() <= 256 << 10, "{$spool->bytes()} bytes are within the limit");
    same('last', array_slice(job_names($spool), -1)[0]);
    same('', sonde('report', '--json', $spool->files()[1])->ok()->stderr);
});

test('many busy processes end their files early, so that none is evicted while it grows', function () {
    alone();
    // 24 files of a sixteenth of max_size would not fit.
    $jobs = 'for ($i = 0; $i < 4000; $i++) {
        Sonde\begin_request("job");
        Sonde\set_label("text", str_pad("$i", 250, "x"));
        if ($i % 50 === 0) { Sonde\flush(); usleep(50000); }
    }';
    $settings = ['dir' => scratch('spool'), 'max_size' => '16M', 'max_label_values' => 5000];
    $runs = array_map(fn () => working($jobs, settings: $settings), range(1, 24));
    array_map(fn ($run) => $run->ok(), $runs);
    $largest = max(array_map('filesize', spool_of($runs[0])->files()));
    check($largest > 100 << 10 && $largest < 600 << 10, "$largest bytes are near a third of max_size among 24");
});

test('recordings past max_age go, and nothing else does', function () {
    $settings = ['dir' => scratch('spool'), 'max_age' => '1h'];
    [$old] = recorded('', settings: $settings)->files();
    $directory = dirname($old);
    $kept = ["$directory/recent.sonde" => 3000, "$directory/notes.txt" => 9000, scratch('outside.sonde') => 9000];
    foreach ([$old => 4000, "$directory/.swept" => 4000, ...$kept] as $file => $age) {
        touch($file, time() - $age);
    }
    symlink(scratch('outside.sonde'), "$directory/link.sonde");
    recorded('', settings: $settings);
    clearstatcache();
    same([false, true, true, true], array_map('file_exists', [$old, ...array_keys($kept)]));
});

test('whatever the umask, the group can read recordings and others cannot', function () {
    foreach (['000', '077'] as $umask) {
        $spool = recorded('', wrapper: ['sh', '-c', "umask $umask; exec \"\$@\"", 'sh']);
        [$file] = $spool->files();
        $paths = [$file, dirname($file), $spool->path];
        same([0640, 0750, 0750], array_map(fn ($path) => fileperms($path) & 0777, $paths));
    }
});

test('links planted in the spool are not followed', function () {
    $user = fileowner(scratch());
    mkdir(scratch('elsewhere'));
    mkdir(scratch('linked'));
    symlink(scratch('elsewhere'), scratch("linked/$user"));
    contains('cannot write', working('', settings: ['dir' => scratch('linked')])->result()->ok()->stderr);
    same(['.', '..'], scandir(scratch('elsewhere')));

    $victim = scratch('victim', 'kept');
    mkdir(scratch("spool/$user"), 0750, true);
    symlink($victim, scratch("spool/$user/.tally"));
    link($victim, scratch("spool/$user/.swept"));
    $spool = recorded(JOB . "job('first');
        [\$file] = glob('" . scratch("spool/$user/*.sonde") . "');
        copy(\$file, '$victim.copy'); unlink(\$file); symlink('$victim.copy', \$file);
        \$size = filesize(\$file);
        job('second');
        clearstatcache();
        unlink(\$file);
        exit(filesize('$victim.copy') - \$size);", settings: ['dir' => scratch('spool')]);
    same(['kept', ['second']], [file_get_contents($victim), job_names($spool)]);
});

test("users share a spool, and none writes into another's directory", function () {
    need_root();
    $spool = new Spool(scratch('spool'));
    mkdir("$spool->path/60003", 0777, true);
    chmod("$spool->path/60003", 0777);
    chgrp($spool->path, 60000);
    chmod($spool->path, 03773);
    foreach ([60001, 60002] as $user) {
        same('', run(php_as($user, $spool->path, "job('$user');"))->ok()->stderr);
    }
    contains('cannot write', run(php_as(60003, $spool->path, 'job("lost");'))->ok()->stderr);
    same(['60001', '60002'], job_names($spool));
    same([[60001, 60000], [60002, 60000]], array_map(fn ($f) => [fileowner($f), filegroup($f)], $spool->files()));
});

test("in a shared spool that a worker made, root's recordings are closed to that worker's group", function () {
    need_root();
    $spool = new Spool(scratch('spool'));
    mkdir($spool->path);
    chown($spool->path, 60001);
    chgrp($spool->path, 60001);
    chmod($spool->path, 01733);
    recorded('', settings: ['dir' => $spool->path]);
    same([0, 0], [filegroup("$spool->path/0"), filegroup($spool->files()[0])]);
});

test('a deleted spool is made again', function () {
    $path = scratch('deep/down/spool');
    $code = JOB . "job('before'); exec('rm -r $path'); job('after');";
    same(['after'], job_names(recorded($code, settings: ['dir' => $path])));
});

test('a full disk costs data, which is counted and logged once, and recording resumes', function () {
    $full = scratch('full');
    $profile = faulty(JOB . "job('before'); touch('$full');
        \$flushed = [job('lost'), job('lost'), job('lost')];
        unlink('$full');
        echo json_encode([...\$flushed, job('after'), Sonde\\stats()['dropped.requests']]);");
    same([false, false, false, true, 3], $profile->result()->json());
    matches('/^sonde: cannot write to \S+: No space left on device.*\n$/D', $profile->result()->stderr);
    same(['before', 'after'], job_names(spool_of($profile)));
    $report = $profile->report();
    same([3, 0], [$report['counters']['dropped.requests'], $report['damaged_files']]);
    check(in_array('dropped', array_column($report['warnings'], 'code')), 'the report warns');
});

test("a spool that cannot be written is told of in PHP's log, even as the process ends", function () {
    $cases = [
        'Not a directory' => ['settings' => ['dir' => scratch('file', '') . '/spool']],
        'File too large' => ['wrapper' => [program('prlimit'), '--fsize=200']],
    ];
    foreach ($cases as $reason => $options) {
        $log = scratch(strtr($reason, ' ', '-'));
        same(7, working('echo 7;', ...$options, ini: ['error_log' => $log])->json());
        $line = "/^\\[\\d\\d-\\w{3}-\\d{4} [\\d:]{8} UTC\\] sonde: cannot write to .*$reason.*\n$/D";
        matches($line, file_get_contents($log));
    }
    working('', settings: ['dir' => scratch('file/spool'), 'log_level' => 'off'])->ok();
});

test('a read-only spool costs data until it is writable again', function () {
    $path = scratch('spool');
    mkdir($path, 0555);
    $settings = ['dir' => $path, 'log_level' => 'warning'];
    $code = "\$lost = job('lost'); chmod('$path', 0755);
        echo json_encode([\$lost, job('after')]);";
    $command = fileowner($path) === 0 && chown($path, 60001)
        ? php_as(60001, $path, $code) : [...php_command($settings), php_script(WORK . JOB . $code)];
    $result = run($command);
    same([false, true], $result->json());
    same([1, ['after']], [substr_count($result->stderr, 'Permission denied'), job_names(new Spool($path))]);
});

test('a stalled disk holds up neither requests nor the exit, and losses are counted', function () {
    alone();
    $stall = scratch('stall');
    $profile = faulty(JOB . "touch('$stall');
        \$flush = job('held');
        for (\$i = 0; \$i < 5000; \$i++) { Sonde\\begin_request('flood'); \$kept = str_repeat('x', 100000); }
        Sonde\\end_request();
        unlink('$stall');
        while (!Sonde\\flush());
        job('after');
        touch('$stall');
        echo json_encode(\$flush);");
    // The last stall never ends, so the process ends only if it gives up.
    same(false, $profile->result(60)->json(), 'what flush() returned');
    contains('did not take the last data in time', $profile->result()->stderr);

    $report = $profile->report();
    $counts = array_column($report['endpoints'], 'finished', 'name');
    check($counts['flood'] < 5000, 'the buffer is bounded');
    same([1, 1, 5000], [$counts['held'], $counts['after'], $counts['flood'] + $report['counters']['dropped.requests']]);
    check(folded_total($profile->stacks('heap'), 'str_repeat') < 200000, 'no lost free passes for a leak');
});

test('refused threads cost no request, are logged once, and are tried again', function () {
    fault('threads');
    $code = 'echo json_encode(Sonde\flush());';
    $web = new CgiWorker($code, ini: ['error_log' => scratch('log')], variant: 'faults');
    $queue = faulty("echo 'ready'; await('" . scratch('go') . "'); " . JOB . "job('later', 300);");
    await_output($queue, 'ready');
    same(['false', 'false'], [$web->get('/'), $web->get('/')]);
    fault('threads', false);
    usleep(1100000);
    touch(scratch('go'));
    $web->get('/');
    $web->spool->await(3);
    same(1, substr_count(file_get_contents(scratch('log')), 'cannot start the thread sonde-writer'));
    $queue->result()->ok();
    same(['later'], job_names(spool_of($queue)), "the worker's next job is recorded");
    check(spool_of($queue)->total('burn', 'cpu') > 150e6, 'and sampled');
});

test('with no timer, CPU time is sampled by the interrupt', function () {
    alone();
    fault('timers');
    $profile = faulty('burn(200);');
    matches('/^sonde: cannot create a CPU timer.*\n$/D', $profile->result()->ok()->stderr);
    same('interrupt', $profile->report()['meta']['trigger']);
    within(200e6, spool_of($profile)->total('burn', 'cpu'), 60e6);
});

test('a process that keeps changing its user makes a file for each flush at most, not for each change', function () {
    need_root();
    mkdir($path = scratch('spool'));
    chmod($path, 01777);
    $profile = working('$start = microtime(true);
        for ($i = 0; $i < 400; $i++) { posix_seteuid($i % 2 ? 0 : 60001); usleep(500); }
        echo microtime(true) - $start;', settings: ['dir' => $path], extensions: ['posix']);
    $seconds = $profile->json();
    $files = count(spool_of($profile)->files());
    check($files >= 1 && $files < 10 + 4 * $seconds, "$files files in $seconds s are few");
});
