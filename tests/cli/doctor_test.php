<?php

declare(strict_types=1);

use Sonde\Tests\Result;

/** Runs the doctor with $ini as PHP's only settings, and a back end of the test's own. */
function doctor(string $ini, array $arguments = [], array $env = [], ?string $sonde = null, array $under = []): Result
{
    $server = stream_socket_server('tcp://127.0.0.1:0');
    $env += ['SONDE_AGENT_TO' => 'pyroscope', 'SONDE_AGENT_URL' => 'http://' . stream_socket_get_name($server, false)];
    $arguments = $arguments && $arguments[0] === '--fpm' ? $arguments : ['--php', php_binary(), ...$arguments];
    return run([...$under, $sonde ?? built('sonde'), 'doctor', ...$arguments], $env + doctorIni($ini), cwd: scratch());
}

function doctorIni(string $ini): array
{
    return [
        'PHPRC' => scratch('php.ini', ''),
        'PHP_INI_SCAN_DIR' => dirname(scratch('conf.d/test.ini', $ini)),
        'TMPDIR' => scratch(),
        'no_proxy' => '127.0.0.1',
    ];
}

function doctorLoads(string $more = ''): string
{
    return 'extension="' . built('sonde.so') . "\"\n$more\n";
}

/** Also checks that each note and problem has a remedy. */
function doctorSays(Result $result, int $status, string ...$patterns): void
{
    $text = $result->exits($status)->stdout;
    same(0, preg_match('/^  (note|PROBLEM) .*\n(?! +-> \S)/m', $text), "findings without a remedy in\n$text\n");
    foreach ($patterns as $pattern) {
        matches("~$pattern~", $text);
    }
}

test('the doctor passes a PHP that sonde run can profile, and says how to add workers', function () {
    doctorSays(doctor(''), 0, 'ok +sonde run finds', 'probes on: time, alloc.* operations', '-d extension=\S+sonde.so');
    copy(built('sonde'), scratch('sonde'));
    chmod(scratch('sonde'), 0755);
    if (!is_file(php_config('--extension-dir') . '/sonde.so')) {
        doctorSays(doctor('', sonde: scratch('sonde')), 1, 'PROBLEM +sonde run cannot profile it: .*sonde.so');
    }
});

test('the doctor finds the spool and its data, and leaves no trace', function () {
    $spool = scratch('a => spool');
    $ini = doctorLoads("sonde.dir=\"$spool\"\nsonde.service=shop");
    doctorSays(doctor($ini), 0, 'sonde.service=shop \(ini\)', "Spool: $spool\n +note +it does not exist");
    same(['.', '..', 'conf.d', 'php.ini'], scandir(scratch()));
    doctorSays(doctor($ini, [$spool]), 1, 'PROBLEM +it does not exist');

    run([php_binary(), '-r', 'usleep(20000);'], doctorIni($ini))->ok();
    doctorSays(doctor($ini, [$spool]), 0, 'B free', 'ok .* in 1 file, last written');
    touch(glob(scratch('*/*/*.sonde'))[0], time() - 7200);
    doctorSays(doctor($ini), 0, 'note .* in 1 file, last written 2h');
    chmod($spool, 0777);
    doctorSays(doctor($ini), 1, 'PROBLEM +any user may move', "chmod \\+t '$spool'");
    doctorSays(doctor($ini, env: ['SONDE_DIR' => scratch('php.ini') . '/x']), 1, 'cannot record to .*Not a directory');
});

test('the doctor reports bad settings, probes that are off, and a capped rate', function () {
    doctorSays(
        doctor(doctorLoads("sonde.max_depth=\"\e[31mdeep\"\nsonde.probes=time\nsonde.trigger=signal\nsonde.hz=5000")),
        1,
        'PROBLEM +sonde.max_depth is ignored[^\e]*$',
        'note +the probe heap is off.*\n +-> add heap to sonde.probes',
        'note +the probe operations is off.*\n +-> add operations to sonde.probes',
        'note +\d+ Hz, of the 5000 asked for, by signal',
        'note +sonde.dir is not set',
    );
});

test('the doctor reports an extension that is missing, doubled or of another ABI', function () {
    doctorSays(doctor('extension=/nowhere/sonde.so'), 1, 'PROBLEM +PHP warns at every start: Unable to load');
    doctorSays(doctor(doctorLoads() . doctorLoads()), 1, 'PROBLEM +the extension is loaded twice');
    doctorSays(doctor('zend_' . doctorLoads()), 1, 'PROBLEM +.*zend_extension=');
    $patched = preg_replace('/API20\d{6},/', 'API20200930,', file_get_contents(built('sonde.so')));
    $other = scratch('other/sonde.so', $patched);
    doctorSays(doctor("extension=$other"), 1, 'PROBLEM +sonde.so was built for another PHP');
    doctorSays(doctor('', ['--php', 'true']), 1, 'PROBLEM +it does not answer');
    doctorSays(doctor('', ['--php', scratch('none')]), 1, 'No such file');
});

test('the doctor reads a PHP that prints NUL bytes', function () {
    $php = scratch('php', "#!/bin/sh\nprintf 'padded\\0\\0\\n'\nexec '" . php_binary() . "' \"\$@\"\n");
    chmod($php, 0755);
    doctorSays(doctor(doctorLoads(), ['--php', $php]), 0, 'ok +the extension is loaded');
});

test('the doctor names Xdebug only while it is on', function () {
    is_file(php_config('--extension-dir') . '/xdebug.so') || skip('Xdebug is not installed');
    doctorSays(doctor(doctorLoads('zend_extension=xdebug')), 0, 'note +xdebug hooks every call');
    lacks('xdebug', doctor(doctorLoads("zend_extension=xdebug\nxdebug.mode=off"))->ok()->stdout);
});

test("the doctor names the limits that Sonde's threads and memory bring near, and no others", function () {
    $tight = [program('prlimit'), '--as=900000000', '--cpu=600'];
    $said = doctor('', under: $tight);
    doctorSays($said, 0, 'note +the address space is limited to 858 MiB', 'note +CPU time .* 600 s');
    lacks('address space', doctor('', under: ['prlimit', '--as=9000000000'])->ok()->stdout);

    // In a namespace of its own, a user has no other processes, and can stand in for the control groups.
    $alone = [program('unshare'), '--map-root-user', '--mount'];
    run([...$alone, 'true'])->status === 0 || skip('there are no user namespaces');
    $group = fn (int $max, int $used) => [...$alone, 'sh', '-c', "mount -t tmpfs none /sys/fs/cgroup
        mkdir /sys/fs/cgroup/pids
        for root in /sys/fs/cgroup /sys/fs/cgroup/pids; do
            echo $max >\$root/pids.max; echo $used >\$root/pids.current
        done
        exec \"\$@\"", 'sh'];
    doctorSays(doctor('', under: [...$alone, 'prlimit', '--nproc=30']), 0, 'ulimit -u.* is 30, .* allows 10 processes');
    doctorSays(doctor('', under: $group(100, 1)), 0, 'note +pids.max .* is 100, .* allows 33 processes');
    doctorSays(doctor('', under: $group(9000, 8500)), 0, 'note +pids.max .* is 9000');
    lacks('pids.max', doctor('', under: $group(9000, 100))->ok()->stdout);
});

test('the doctor checks the back end without showing its password', function () {
    doctorSays(doctor(''), 0, 'ok +pyroscope at http://127.0.0.1', 'ok +it takes connections');
    $closed = doctor('', env: ['SONDE_AGENT_URL' => 'http://me:hunter2@127.0.0.1:' . free_port()]);
    doctorSays($closed, 1, 'PROBLEM +no connection');
    lacks('hunter2', $closed->stdout);
    doctorSays(doctor('', ['--to', 'graphite']), 1, "PROBLEM +--to takes .*, not 'graphite'");
});

test('the doctor checks each FPM pool, and sees an FPM that was not restarted', function () {
    $fpm = program('php-fpm' . php_minor());
    str_starts_with(php_binary(), '/usr/bin/') || skip('the FPM on this system is another PHP');
    $directory = scratch();
    chmod($directory, 0755);
    mkdir("$directory/open");
    chmod("$directory/open", 01777);
    mkdir("$directory/closed", 0555);
    $config = "[global]\nerror_log = $directory/log\ndaemonize = no\n";
    foreach (['open', 'closed', 'off'] as $pool) {
        $config .= "[$pool]\nuser = nobody\nlisten = $directory/$pool.sock\npm = ondemand\npm.max_children = 900\n"
            . ($pool === 'off' ? '' : "php_admin_value[sonde.dir] = $directory/$pool\n");
    }
    $arguments = ['--fpm', $fpm, '--fpm-config', scratch('fpm.conf', $config)];
    doctorSays(doctor('', $arguments), 1, 'PROBLEM +the extension is not loaded\n.*conf.d/sonde.ini, and restart FPM');

    start([program('prlimit'), '--nproc=5000', $fpm, '-y', scratch('fpm.conf')], doctorIni(''));
    eventually(fn () => str_contains((string) @file_get_contents("$directory/log"), 'ready to handle'), 'FPM runs');
    doctorSays(
        doctor(doctorLoads(), $arguments),
        1,
        'ok +pool open records to',
        'PROBLEM +pool closed cannot record .*Permission denied',
        'note +pool off does not record',
        'PROBLEM +the running FPM .* started without the extension',
        'PROBLEM +the limit on a user.s processes .* is 5000.*\n +-> raise it well above 5400, .* 1800 workers',
    );
});
