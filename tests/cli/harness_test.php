<?php

declare(strict_types=1);

$runTests = fn (string $source, string ...$options) =>
    run([PHP_BINARY, root('tests/run.php'), scratch('a_test.php', "<?php $source"), ...$options]);

test('the harness counts passes, failures and skips', function () use ($runTests) {
    $result = $runTests('
        test("a", fn () => within(1, 1.5, 0.5));
        test("b", fn () => same(1, "1"));
        test("c", fn () => within(1, NAN, 5));
        test("d", fn () => $undefined);
        test("e", fn () => run(["sleep", "5"], timeout: 0.05));
        test("f", fn () => skip("not here"));');
    matches('/\n1 passed, 4 failed, 1 skipped\n$/D', $result->exits(1)->stdout);
});

test('a run in which no test passes, or which a test cuts short, fails', function () use ($runTests) {
    $runTests('test("a", fn () => 1);', '--filter', 'a')->ok();
    $runTests('test("a", fn () => 1);', '--filter', 'b')->exits(1);
    $runTests('test("a", fn () => exit(0));')->exits(1);
});

test('commands get input and environment, and their descendants end with the test', function () use ($runTests) {
    $result = run(['sh', '-c', 'cat; echo "$A${B-unset}" >&2; exit 3'], ['A' => 'a', 'B' => ''], 'in');
    same([3, 'in', "a\n"], [$result->status, $result->stdout, $result->stderr]);

    $output = $runTests('test("a", fn () => print(run(["sh", "-c", "sleep 60 & echo pid=$!"])->stdout));')->stdout;
    [, $pid] = matches('/pid=(\d+)/', $output);
    eventually(fn () => !str_contains((string) @file_get_contents("/proc/$pid/cmdline"), 'sleep'), 'sleep ended');
});

/**
 * Writes a file of tests for each source, and returns the command that runs them.
 *
 * @param array<string, string> $sources By the first word of the file's name.
 * @return list<string|int>
 */
function in_parallel(array $sources, int $jobs = 4): array
{
    foreach ($sources as $name => $source) {
        scratch("suite/{$name}_test.php", "<?php $source");
    }
    return [PHP_BINARY, root('tests/run.php'), 'suite', '--jobs', $jobs];
}

/** The output of a run without its times. */
function untimed(string $output): string
{
    return preg_replace('/ +\d+\.\d\d s /', '', $output);
}

test('with --jobs, files run at once, and the lines of each stay together', function () {
    $meet = fn (string $own, string $other) => "foreach ([1, 2] as \$n) { test('$own' . \$n, function () use (\$n) {
        touch('$own' . \$n); eventually(fn () => is_file('$other' . \$n), 'the other file runs'); }); }";
    $output = untimed(run(in_parallel(['a' => $meet('a', 'b'), 'b' => $meet('b', 'a')]), cwd: scratch())->ok()->stdout);
    contains("suite/a_test.php\n  ok a1\n  ok a2\n", $output);
    contains("suite/b_test.php\n  ok b1\n  ok b2\n", $output);
    matches('/\n4 passed, 0 failed, 0 skipped\n$/D', $output);
});

test('a test or a file that calls alone() runs once, with nothing beside it, as all do without --jobs', function () {
    $test = fn (string $name, string $first = '') => "test('$name', function () { $first
        file_put_contents('log', '<$name', FILE_APPEND); usleep(100000);
        file_put_contents('log', '>', FILE_APPEND); });";
    $command = in_parallel([
        'a' => $test('a1', 'alone();') . $test('a2'),
        'b' => 'alone();' . $test('b1') . $test('b2'),
        'c' => $test('c1'),
    ]);
    $output = untimed(run($command, cwd: scratch())->ok()->stdout);
    matches('/^(<a2|<c1|>){4}<a1><b1><b2>$/D', file_get_contents(scratch('log')));
    contains("suite/a_test.php\n  ok a2\n  ok a1\nsuite/b_test.php\n  ok b1\n  ok b2\n5 passed", $output);

    scratch('log', '');
    run(array_slice($command, 0, -2), cwd: scratch())->ok();
    same('<a1><a2><b1><b2><c1>', file_get_contents(scratch('log')));
    contains("\n2 passed", run([...$command, '--filter', '2'], cwd: scratch())->ok()->stdout);
    run([...$command, '--jobs', 0], cwd: scratch())->exits(2);
});

test('a worker that dies fails the run, and every failure is repeated at the end', function () {
    $output = untimed(run(in_parallel([
        'exits' => 'test("a", fn () => exit(0));',
        'killed' => 'test("b", fn () => posix_kill(getmypid(), 9));',
        'broken' => 'test(',
        'fails' => 'test("c", fn () => fail("beside")); test("d", fn () => alone() ?? fail("by itself"));',
        'passes' => 'alone(); test("e", fn () => 1);',
    ]), cwd: scratch())->exits(1)->stdout);
    [, $end] = matches('/ ok e\n\nFailures:\n(.*)1 passed, 5 failed, 0 skipped\n$/sD', $output);
    matches('/exits_test.php\n  FAIL the worker died\n.*\n +The test run was cut short/', $end);
    matches('/killed_test.php\n  FAIL the worker died\n +it ended with status 137/', $end);
    matches('/broken_test.php\n  FAIL loading the file\n +ParseError/', $end);
    matches('/fails_test.php\n  FAIL c\n +beside\n.*fails_test.php\n  FAIL d\n +by itself\n/s', $end);
});

test('Ctrl-C, even twice, leaves no worker, no command and no file behind', function () {
    // This command takes the longest to end, since it ignores the first request.
    $source = fn (string $name) => "test('$name', function () {
        run(['sh', '-c', 'trap \"\" TERM; echo \$PPID \$\$ >$name; exec sleep 60']); });";
    mkdir($temporary = scratch('tmp'));
    $command = in_parallel(['a' => $source('a'), 'b' => $source('b'), 'c' => $source('c')], jobs: 2);
    $suite = start($command, ['TMPDIR' => $temporary], cwd: scratch());
    $pids = fn (string $name) => explode(' ', trim(eventually(fn () => @file_get_contents(scratch($name)), $name)));
    $started = [...$pids('a'), ...$pids('b')];
    posix_kill(-$suite->pid, SIGINT);
    usleep(200000);
    $suite->signal(SIGINT);

    contains('cut short', $suite->wait()->exits(1)->stderr);
    same([], array_filter($started, fn ($pid) => file_exists("/proc/$pid")), 'the processes that are left');
    same([['.', '..'], false], [scandir($temporary), file_exists(scratch('c'))]);
});

test('with SONDE_TEST_SKIPS, a skip fails unless the list for that PHP has its reason', function () {
    $command = in_parallel([
        'a' => 'test("a", fn () => 1); test("b", fn () => skip("no yak")); test("c", fn () => skip("no gnu"));',
        'b' => 'skip("no gnu");',
    ]);
    $php = PHP_MAJOR_VERSION . '.' . PHP_MINOR_VERSION . (PHP_ZTS ? '-zts' : '');
    $config = scratch('php-config', "#!/bin/sh\necho '" . PHP_BINARY . "'");
    chmod($config, 0755);
    $env = ['SONDE_TEST_SKIPS' => 'skips', 'SONDE_TEST_PHP_CONFIG' => $config];
    scratch('skips/7.4.txt', "no yak\nno gnu\n");

    contains('1 passed, 0 failed, 3 skipped', run($command, cwd: scratch())->ok()->stdout);
    contains('1 passed, 3 failed, 0 skipped', run($command, $env, cwd: scratch())->exits(1)->stdout);
    scratch("skips/$php.txt", "# no gnu\nno yak\n");
    $output = run($command, $env, cwd: scratch())->exits(1)->stdout;
    matches("~skips/$php.txt does not list:\n +no gnu\n1 passed, 2 failed, 1 skipped\n$~D", $output);
    scratch("skips/$php.txt", "no gnu\nno yak\n");
    run($command, $env, cwd: scratch())->ok();
});

test('with SONDE_TEST_LEFT_OUT, the listed tests do not run, and each is shown with its reason', function () {
    $command = in_parallel([
        'a' => 'test("one yak", fn () => fail("ran")); test("a gnu", fn () => 1);',
        'b' => 'alone(); test("one yak", fn () => 1); test("a gnu", fn () => fail("ran"));',
    ]);
    $list = scratch('list', "No yaks.\n\ta_test.php: * yak\n\nNo gnus.\n# a_test.php: *\n\tb_test.php: a gnu\n");
    $output = untimed(run($command, ['SONDE_TEST_LEFT_OUT' => $list], cwd: scratch())->ok()->stdout);
    matches('/ one yak\n +No yaks.\n.* a gnu\n +No gnus.\n2 passed, 0 failed, 0 skipped, 2 left out\n$/sD', $output);
});

test('SONDE_TEST_SLOWNESS multiplies the time limits', function () {
    $command = in_parallel(['a' => 'test("a", fn () => run(["sleep", "0.3"], timeout: 0.01));
        test("b", function () { $at = hrtime(true); eventually(fn () => hrtime(true) > $at + 3e8, "", 0.01); });']);
    contains('0 passed, 2 failed', run($command, cwd: scratch())->exits(1)->stdout);
    contains('2 passed, 0 failed', run($command, ['SONDE_TEST_SLOWNESS' => 2000], cwd: scratch())->ok()->stdout);
});

test('no two tests have the same free port, and the kernel gives none of them out', function () {
    // Drawn independently, 2 × 400 ports would all differ less than once in a billion times.
    $source = fn (string $own, string $other) => "test('$own', function () {
        file_put_contents('$own', implode(' ', array_map(fn () => free_port(), range(1, 400))) . ' ');
        eventually(fn () => is_file('$other'), 'the other file has its ports'); });";
    run(in_parallel(['a' => $source('a', 'b'), 'b' => $source('b', 'a')]), cwd: scratch())->ok();
    $ports = explode(' ', trim(file_get_contents(scratch('a')) . file_get_contents(scratch('b'))));
    same(800, count(array_unique($ports)));
    check(max($ports) < 32768, "they are below the kernel's usual range");
});
