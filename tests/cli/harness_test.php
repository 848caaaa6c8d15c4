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
