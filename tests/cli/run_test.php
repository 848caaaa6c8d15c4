<?php

declare(strict_types=1);

alone();

// A script that spends 50 ms in a function of the given name.
$script = fn (string $name, string $then = '') => scratch("$name.php", "<?php
    function $name() { for (\$end = hrtime(true) + 5e7; hrtime(true) < \$end;) { usleep(5000); } }
    $name(); $then");
$argv = fn (string ...$command) => [built('sonde'), 'run', '-o', scratch('out.sonde'), '--', ...$command];
$profile = fn (array $command, array $env = [], string $stdin = '') =>
    run($argv(...$command), $env + ['TMPDIR' => scratch()], $stdin, cwd: scratch());
$recorded = fn (string $function, string $file = 'out.sonde') =>
    folded_total(folded(sonde('export', '-f', 'folded', $file)->ok()->stdout), $function) > 0;
// Any start-up warning would go to standard output.
$loudPhp = fn () => [php_binary(), '-d', 'display_errors=1', '-d', 'display_startup_errors=1'];

test('streams and status pass through, and a summary follows', function () use ($script, $profile, $recorded) {
    $file = $script('work', 'echo fgets(STDIN); fwrite(STDERR, "own\n"); exit(7);');
    $result = $profile([php_binary(), $file], stdin: 'in')->exits(7);
    same('in', $result->stdout);
    matches('/^own\nsonde: recorded 1 PHP process .*usleep.*\nNext: sonde report \S+out\.sonde\n$/sD', $result->stderr);
    check($recorded('work'), 'the function is in the recording');
    same(0, fileperms(scratch('out.sonde')) & 0137);
    same(['.', '..', 'out.sonde', 'work.php'], scandir(scratch()));
});

test('the default file is new, and named by the script', function () use ($script) {
    $file = $script('work', 'echo implode(" ", array_slice(scandir("."), 2));');
    same('work.php', sonde('run', php_binary(), $file)->ok()->stdout);
    sonde('run', '--', php_binary(), $file)->ok();
    same(2, count(preg_grep('/^work-\d{8}-\d{6}(-2)?\.sonde$/', scandir(scratch()))));
});

test('an argument that only looks like a script does not name the file', function () {
    sonde('run', '--', php_binary(), '-r', 'usleep(1000);', 'ftp://ann:MADEUP@host.php')->ok();
    same(1, count(preg_grep('/^php[\d.]*-\d{8}-\d{6}\.sonde$/', scandir(scratch()))));
});

test('every PHP of a shell script is recorded', function () use ($script, $profile, $recorded) {
    $shell = '"$0" "$1" & (cd / && "$0" "$2") | "$0" "$3"; wait';
    $result = $profile(['sh', '-c', $shell, php_binary(), $script('one'), $script('two'), $script('three')])->ok();
    contains('recorded 3 PHP processes', $result->stderr);
    same([true, true, true], array_map($recorded, ['one', 'two', 'three']));
});

test('composer and phpunit are recorded', function () use ($profile, $recorded) {
    if (realpath(php_binary()) !== realpath(PHP_BINARY)) {
        skip('they run on the PHP on PATH');
    }
    scratch('composer.json', '{"scripts": {"nap": "@php -r \'usleep(50000);\'"}}');
    $env = ['COMPOSER_HOME' => scratch('home'), 'COMPOSER_ALLOW_SUPERUSER' => 1, 'COMPOSER_DISABLE_NETWORK' => 1];
    $profile([program('composer'), 'run-script', 'nap'], $env)->ok();
    check($recorded('Composer\Console\Application::doRun') && $recorded('usleep'), 'Composer and its script');

    scratch('NapTest.php', '<?php class NapTest extends PHPUnit\Framework\TestCase {
        function testNap() { usleep(50000); $this->assertSame(1, 2); } }');
    contains('Failures: 1', $profile([program('phpunit'), '--process-isolation', 'NapTest.php'])->exits(1)->stdout);
    check($recorded('NapTest::testNap'), 'the isolated test');
});

test("PHP keeps its own ini directory, the user's, or none", function () use ($profile) {
    scratch('ini/a.ini', 'precision=5');
    $code = 'echo ini_get("precision"), implode(" ", array_diff(get_loaded_extensions(), ["sonde"]));';
    foreach ([null, '', scratch('ini'), ':' . scratch('ini')] as $value) {
        $env = ['PHP_INI_SCAN_DIR' => $value];
        $command = [php_binary(), '-r', $code];
        same(run($command, $env)->ok()->stdout, $profile($command, $env)->ok()->stdout, shown($value));
    }
});

test('an extension that is loaded anyway causes no warning', function () use ($script, $profile, $recorded, $loudPhp) {
    $line = 'extension=' . built('sonde.so');
    $ini = scratch('php.ini', "$line\nsonde.dir=" . scratch('elsewhere'));
    foreach ([['-c', $ini], ['-d', $line], ["-d$line"]] as $options) {
        $result = $profile([...$loudPhp(), ...$options, $script('work', 'echo "out";')])->ok();
        same('out', $result->stdout);
        matches('/^sonde: recorded 1 PHP process/', $result->stderr);
        check($recorded('work') && unlink(scratch('out.sonde')), 'it is recorded');
    }
});

test("the extension's problems are shown, unless the user has chosen a level", function () use ($profile) {
    $shown = fn (array $options, array $env = []) => str_contains(
        $profile([php_binary(), ...$options, '-r', ''], $env + ['SONDE_MAX_DEPTH' => 'deep'])->ok()->stderr,
        'SONDE_MAX_DEPTH is ignored',
    );
    same([true, true], [$shown([]), $shown(['-d', 'extension=' . built('sonde.so')])]);
    same('warning', $profile([php_binary(), '-r', 'echo get_cfg_var("sonde.log_level");'])->ok()->stdout);
    same(false, $shown(['-d', 'sonde.log_level=error']));
    same(false, $shown(['-c', scratch('php.ini', 'sonde.log_level=error')]));
    same(false, $shown([], ['SONDE_LOG_LEVEL' => 'off']));
    same(false, $shown([], ['DD_PROFILING_LOG_LEVEL' => 'off']));
});

test('a PHP of another ABI runs as usual, and is named once', function () use ($profile, $loudPhp) {
    $other = preg_replace('/API20(?=\d{6},N?TS)/', 'API19', file_get_contents(built('sonde.so')));
    $command = ['sh', '-c', '"$@"; "$@"', 'sh', ...$loudPhp(), '-r', 'echo "out"; exit(5);'];
    $result = $profile($command, ['SONDE_EXTENSION' => scratch('other.so', $other)])->exits(5);
    same('outout', $result->stdout);
    matches('/^sonde: PHP 8\S+ \(API20.*another PHP ABI \(API19.*\n$/D', $result->stderr);
    check(!file_exists(scratch('out.sonde')), 'there is no recording');

    // As between NTS and ZTS, where the extension cannot even be linked.
    $other = str_replace('executor_globals', 'executor_globalz', file_get_contents(built('sonde.so')));
    $result = $profile($command, ['SONDE_EXTENSION' => scratch('other.so', $other)])->exits(5);
    same('outout', $result->stdout);
    matches('/^sonde: PHP 8.*another PHP ABI \(undefined symbol: executor_globalz.*\n$/D', $result->stderr);
});

test('an installed command finds the extension that fits', function () use ($script, $recorded) {
    $extension = file_get_contents(built('sonde.so'));
    chmod(scratch('a [b]/bin/sonde', file_get_contents(built('sonde'))), 0755);
    scratch('a [b]/lib/sonde/1/sonde.so', preg_replace('/API20(?=\d{6},N?TS)/', 'API19', $extension));
    scratch('a [b]/lib/sonde/2/sonde.so', $extension);
    symlink(scratch('a [b]/bin/sonde'), scratch('link'));
    run([scratch('link'), 'run', '-o', scratch('out.sonde'), php_binary(), $script('work')])->ok();
    check($recorded('work'), 'it is recorded');
});

test('a faked clock does not reach the recording', function () use ($profile) {
    $library = glob('/usr/lib/*/faketime/libfaketime.so.1')[0] ?? skip('libfaketime is not installed');
    $code = 'for ($i = 0; $i < 3e6; $i++); usleep(100000); echo time();';
    foreach (['+10d', '-10d', '2020-01-01 00:00:00'] as $fake) {
        $start = hrtime(true);
        $result = $profile(['env', "LD_PRELOAD=$library", "FAKETIME=$fake", php_binary(), '-r', $code])->ok();
        $elapsed = hrtime(true) - $start;
        check(abs($result->stdout - time()) > 86400, 'the script has the faked date');

        $totals = sonde('report', '--json', '--since', '1h', '--until', '0s', 'out.sonde')->json()['totals'];
        check($totals['cpu'] > 0 && $totals['wall'] >= 1e8 && $totals['wall'] < $elapsed, "$fake: " . shown($totals));
    }
});

test('a preloaded allocator is given only its own blocks, and libc none of them', function () use ($script, $recorded) {
    // Its blocks begin inside libc's, so that libc's free() aborts on one.
    $source = scratch('allocator.c', '#include <string.h>
        void *__libc_malloc(size_t), __libc_free(void *);
        void *malloc(size_t size) { size_t *at = __libc_malloc(size + 16); at[0] = size; at[1] = 0; return at + 2; }
        void free(void *block) { __libc_free(block ? (size_t *) block - 2 : NULL); }
        void *calloc(size_t count, size_t size) { return memset(malloc(count * size), 0, count * size); }
        void *realloc(void *old, size_t size) {
            size_t kept = old ? ((size_t *) old)[-2] : 0;
            void *block = memcpy(malloc(size), old, kept < size ? kept : size);
            free(old);
            return block;
        }');
    run([program('cc'), '-shared', '-fPIC', '-fno-builtin', '-o', scratch('allocator.so'), $source])->ok();
    // Some of PHP's own extensions cannot stand it, so none is loaded.
    $php = ['env', 'LD_PRELOAD=' . scratch('allocator.so'), php_binary(), '-c', '/dev/null', $script('work')];
    run($php, ['PHP_INI_SCAN_DIR' => ''])->status === 0 || skip('this PHP cannot run with another allocator');
    // PHP may load it with RTLD_DEEPBIND, which the loader does not.
    foreach ([[], ['-d', 'extension=' . built('sonde.so')]] as $options) {
        array_splice($php, 3, 0, $options);
        run([built('sonde'), 'run', '-o', scratch('out.sonde'), '--', ...$php], ['PHP_INI_SCAN_DIR' => ''])->ok();
        check($recorded('work') && unlink(scratch('out.sonde')), 'it is recorded');
    }
});

test('a PHP that the run cannot reach is named, with the reason', function () use ($profile, $script) {
    // Each lives until sonde, its shell's parent, has woken a few times to look.
    $waiting = scratch('wait.php', '<?php in_array("title", $argv) && cli_set_process_title(str_repeat("x", 99999));
        $sleeps = fn () => preg_replace("/.*\nvoluntary\D+(\d+).*/s", "$1", file_get_contents("/proc/$argv[1]/status"));
        for ($until = $sleeps() + 4; $sleeps() < $until;) { usleep(5000); }');
    $said = fn (string $shell) =>
        $profile(['sh', '-c', '"$0" "$2"; ' . $shell, php_binary(), $waiting, $script('work')])->ok()->stderr;

    matches(
        '/^sonde: 2 PHP processes were not profiled: .*env -i.*\nsonde: recorded 1 PHP process/',
        $said('env -i "$0" "$1" $PPID; env -u PHP_INI_SCAN_DIR "$0" "$1" $PPID'),
    );
    matches('/^sonde: 1 PHP process was not profiled: php -n /', $said('"$0" -d precision=5 -n "$1" $PPID'));
    matches('/^sonde: recorded 3 PHP processes/', $said('"$0" "$1" $PPID -n; "$0" "$1" $PPID title'));
});

test('a PHP that the kernel is still loading is not taken for one without variables', function () use ($profile) {
    // A program of that name starts itself again and again, with so many variables that looks fall into their copying.
    chmod($env = scratch('bin/php', file_get_contents(program('env'))), 0755);
    $code = 'pcntl_exec($argv[1], array_fill(0, 2000, $argv[1]), getenv() + array_fill_keys(range(1, 8000), ""));';
    $command = ['sh', '-c', '"$@" >/dev/null', 'sh', php_binary(), '-r', $code, $env];
    $said = $profile($command, ['SONDE_EXTENSION' => scratch('none.so', '')])->stderr;
    matches("/^sonde: PHP .* is not Sonde's extension.*\n$/D", $said);
});

test('a nested run records into both files', function () use ($script, $profile, $recorded, $loudPhp) {
    $result = $profile([built('sonde'), 'run', '-o', 'inner.sonde', '--', ...$loudPhp(), $script('work')])->ok();
    same('', $result->stdout);
    check($recorded('work') && $recorded('work', 'inner.sonde'), 'both have it');
});

test('signals reach the command, and its death by one is passed on', function () use ($argv, $profile) {
    $process = start($argv('sh', '-c', 'trap "echo got; exit 9" TERM; echo ready; while :; do sleep 0.02; done'));
    eventually(fn () => $process->stdout() === "ready\n", 'the command runs');
    same("ready\ngot\n", $process->stop()->exits(9)->stdout);

    same(10, $profile(['sh', '-c', 'kill -USR1 $$'])->signal);
    $masks = ['grep', '^Sig[BI]', '/proc/self/status'];
    $ignoring = ['sh', '-c', 'trap "" HUP INT; exec "$@"', 'sh'];
    same(run([...$ignoring, ...$masks])->ok()->stdout, run([...$ignoring, ...$argv(...$masks)])->ok()->stdout);
});

test('a signal to sonde reaches the command once, also if that has a group of its own', function () use ($argv) {
    // Real-time signals queue, so none hides another, and the lowest comes first, so 41 ends a count.
    $counter = scratch('count.php', '<?php pcntl_sigprocmask(SIG_BLOCK, [40, 41]); echo "ready";
        for ($count = 0; pcntl_sigwaitinfo([40, 41]) === 40; $count++); echo " $count";');
    foreach ([[], ['setsid']] as $leavingTheGroup) {
        $process = start($argv(...$leavingTheGroup, ...[PHP_BINARY, $counter]));
        eventually(fn () => $process->stdout() === 'ready', 'the command runs');
        posix_kill($process->pid, 40);
        posix_kill($process->pid, 41);
        same('ready 1', $process->wait()->ok()->stdout);
    }
});

test('Ctrl-C reaches the command once, also if it has a process group of its own', function () use ($argv) {
    $counter = scratch('count.php', '<?php pcntl_sigprocmask(SIG_BLOCK, [SIGINT, SIGTERM]);
        file_put_contents("sonde", posix_getppid());
        while (pcntl_sigwaitinfo([SIGINT, SIGTERM]) === SIGINT) { file_put_contents("got", "INT ", FILE_APPEND); }');
    foreach ([[], ['setsid']] as $leavingTheGroup) {
        array_map(fn ($name) => scratch($name, ''), ['sonde', 'got']);
        $tmux = terminal(...$argv(...$leavingTheGroup, ...[PHP_BINARY, $counter]));
        $sonde = eventually(fn () => file_get_contents(scratch('sonde')), 'the command runs');
        $tmux('send-keys', 'C-c');
        eventually(fn () => file_get_contents(scratch('got')), 'the command is interrupted');
        posix_kill((int) $sonde, SIGTERM);
        eventually(fn () => @unlink(scratch('out.sonde')), 'the run ends');
        same('INT ', file_get_contents(scratch('got')));
    }
});

test('a killed PHP leaves what it had written', function () use ($argv, $recorded) {
    $code = 'function nap() { usleep(50000); } nap(); Sonde\flush(); echo getmypid(); sleep(60);';
    $process = start($argv(php_binary(), '-r', $code));
    posix_kill((int) eventually(fn () => $process->stdout(), 'PHP runs'), SIGKILL);
    $result = $process->wait();
    same(SIGKILL, $result->signal);
    contains('killed', $result->stderr);
    check($recorded('nap'), 'it is recorded');
});

test('a PHP that outlives the run is unharmed, and fills no disk', function () use ($profile) {
    $code = 'touch("started"); while (!file_exists("go")) { usleep(9000); } Sonde\flush(); touch("done");';
    $shell = '"$0" -r "$1" >/dev/null 2>&1 & until [ -e started ]; do sleep 0.02; done';
    $profile(['sh', '-c', $shell, php_binary(), $code])->ok();
    touch(scratch('go'));
    eventually(fn () => file_exists(scratch('done')), 'it goes on');
    same([], glob(scratch('sonde-run-*'), GLOB_ONLYDIR));
});

test('each thing that can go wrong gets one message', function () use ($profile) {
    $one = fn (string $text, $result) => matches('/^sonde: .*' . preg_quote($text, '/') . '.*\n$/D', $result->stderr);
    scratch('out.sonde', 'before');
    $one("'no-such-command': command not found", $profile(['no-such-command'])->exits(127));
    $one('sonde run -- php a.php', $profile([basename(scratch('a.php', '<?php'))])->exits(127));
    $one('started no PHP', $profile(['true'])->ok());
    $one('php -n', $profile([php_binary(), '-n', '-r', 'exit(4);'])->exits(4));
    $one('SONDE_EXTENSION', $profile(['touch', 'ran'], ['SONDE_EXTENSION' => 'missing.so'])->exits(1));
    $one("is not Sonde's extension", $profile([php_binary(), '-r', ''], ['SONDE_EXTENSION' => 'a.php'])->ok());
    $one("cannot write 'no/out'", sonde('run', '-o', 'no/out', 'touch', 'ran')->exits(1));
    contains('from 1 to 10000', sonde('run', '--hz', '10001', 'touch', 'ran')->exits(2)->stderr);
    contains('SONDE_HZ', $profile(['touch', 'ran'], ['SONDE_HZ' => 'fast'])->exits(2)->stderr);
    contains('no command', sonde('run', '--')->exits(2)->stderr);
    same('before', file_get_contents(scratch('out.sonde')));
    same(['.', '..', 'a.php', 'out.sonde'], scandir(scratch()));
});
