<?php

declare(strict_types=1);

require_once __DIR__ . '/support/operations.php';
require_once __DIR__ . '/support/parity.php';

test('each way to run a program is counted by its name, and no argument is recorded', function () {
    $profile = working('
        exec("true s3cret"); system("A=s3cret /bin/true"); passthru("cd / && true s3cret");
        shell_exec("echo s3cret | cat");
        @eval("`cat /dev/null # s3cret`;");
        pclose(popen("printf s3cret >/dev/null", "r"));
        proc_close(proc_open(["env", "A=s3cret", "test", "s3cret"], [], $pipes,
            env_vars: ["B" => "s3cret", "PATH" => getenv("PATH")]));
        proc_open("exec test s3cret", [], $pipes);
        try { exec(""); } catch (ValueError) {}
        echo json_encode(Sonde\counts());');

    same(8, $profile->json()['process']);
    same(['cat' => 2, 'printf' => 1, 'test' => 2, 'true' => 3], operation_counts($profile, 'process'));
    same([], operation_errors($profile, 'process'));
    keeps_secret($profile, 's3cret');
});

test('an exit status that the application is told is one failure', function () {
    $profile = working('
        exec("false", result_code: $status); system("false", $status); passthru("false", $status);
        pclose(popen("false", "r"));
        proc_close(proc_open(["false"], [], $pipes));
        for ($process = proc_open(["false"], [], $pipes); proc_get_status($process)["running"];) usleep(1000);
        proc_get_status($process);
        proc_close($process);
        exec("true", result_code: $status);')->ok();

    same(['false' => 6, 'true' => 1], operation_counts($profile, 'process'));
    same(['false' => 6], operation_errors($profile, 'process'));
});

test("a program's time is the wait for it: in the call, at its pipes and at its end", function () {
    alone();
    foreach (['run', 'closed', 'piped', 'drained', 'fed', 'selected'] as $name) {
        chmod(scratch($name, "#!/bin/sh\nsleep 0.4\ncat\n"), 0755);
    }
    $script = php_script(TIMED . '
        $open = fn ($name, &$pipes) => proc_open([$name], [["pipe", "r"], ["pipe", "w"], ["pipe", "w"]], $pipes);
        timed("run", fn () => exec("run </dev/null"));
        $pipe = timed("closed", fn () => popen("closed", "w"));
        usleep(100000);
        timed("closed", fn () => pclose($pipe));
        timed("piped", fn () => stream_get_contents(popen("piped </dev/null", "r")));
        timed("fed", fn () => fwrite(popen("fed >/dev/null", "w"), str_repeat("x", 1 << 17)));
        timed("drained", function () use ($open) {
            $process = $open("drained", $pipes);
            fclose($pipes[0]);
            stream_get_contents($pipes[1]);
            proc_close($process);
        });
        timed("selected", function () use ($open) {
            $process = $open("selected", $pipes);
            fclose(array_shift($pipes));
            stream_select($pipes, $none, $none, 10);
            proc_close($process);
        });
        echo json_encode($took);');
    $profile = profile($script, env: ['PATH' => scratch() . ':' . getenv('PATH')]);

    took_as_measured($profile->json(), operations($profile, 'process'));
    same(array_fill(0, 6, 1), array_values(operation_counts($profile, 'process')));
});

test('more processes than are remembered are all counted', function () {
    $profile = working('for ($i = 0; $i < 100; $i++) $all[] = proc_open(["true"], [], $pipes);
        array_map("proc_close", $all);')->ok();
    same(['true' => 100], operation_counts($profile, 'process'));
});

test('running programs behaves the same', function () {
    unchanged(php_script('
        $before = memory_get_usage();
        var_dump(exec("echo a; echo b; exit 2", $lines, $status), $lines, $status, system("echo c"),
            shell_exec("true"));
        $process = proc_open(["cat"], [["pipe", "r"], ["pipe", "w"]], $pipes);
        var_dump(fwrite($pipes[0], "d"), fclose($pipes[0]), fgets($pipes[1]), stream_get_meta_data($pipes[1]),
            proc_close($process));
        var_dump(pclose(popen("exit 3", "r")), pclose(fopen(__FILE__, "r")), memory_get_usage() - $before);
        foreach (["exec", "popen", "proc_open", "pclose", "proc_close", "proc_get_status"] as $function) {
            foreach ([[], [[]], [$process], ["a\0b"], [[], [], null]] as $arguments) {
                try { var_dump($function(...$arguments)); } catch (Throwable $thrown) { echo $thrown, "\n"; }
            }
        }
        ob_start(fn () => exit(3), 1);
        passthru("echo e");'), 3);
});
