<?php

// Wrapped built-ins look and behave as they did.

declare(strict_types=1);

require_once __DIR__ . '/support/operations.php';
require_once __DIR__ . '/support/parity.php';

const SQLITE = ['pdo', 'pdo_sqlite'];
const CLIENT_CALLS = '
    class Db extends PDO {}
    function work($db) {
        $statement = $db->prepare("SELECT 2 + ?");
        for ($i = $sum = 0; $i < 200; $i++) {
            $sum += $db->query("SELECT $i")->fetchColumn() + $statement->execute([$i]);
        }
        $query = $db->query(...);
        return [$sum, $query("SELECT 1")->fetchColumn(), (new ReflectionMethod($db, "query"))->invoke($db, "SELECT 7")];
    }
    echo json_encode([work(new PDO("sqlite::memory:")), work(new Db("sqlite::memory:"))]);
    echo flock(fopen(__FILE__, "r"), LOCK_SH), exec("echo a");';

function counts_client_calls(Sonde\Tests\Profile $profile): void
{
    $counts = operation_counts($profile);
    same([404, 400, 1], [$counts['SELECT ?'], $counts['SELECT ? + ?'], $counts['echo']]);
    same([1], array_values(operation_counts($profile, 'lock')));
}

test('subclasses, closures and reflection reach the wrapper once, under each JIT', function () {
    foreach (JIT_MODES as $jit) {
        array_map(counts_client_calls(...), unchanged(php_script(CLIENT_CALLS), jit: $jit, extensions: SQLITE));
    }
});

test('reflection and the opcodes show no difference', function () {
    $script = php_script('
        function never_called(PDO $db, $file) { flock($file, LOCK_EX); return [$db->query("x"), `ls`, exec("ls")]; }
        foreach (array_diff(get_loaded_extensions(), ["sonde"]) as $name) {
            $extension = new ReflectionExtension($name);
            echo $name, md5(implode("", [...$extension->getFunctions(), ...$extension->getClasses()])), "\n";
        }');
    $profiles = unchanged($script, jit: 'off', ini: ['opcache.opt_debug_level' => '0x30000'], extensions: SQLITE);
    contains('string("flock")', $profiles['signal']->result()->stderr);
});

foreach (['before' => 'wrap-early', 'after' => 'wrap-late'] as $when => $mode) {
    test("Sonde and an extension that wraps built-ins $when it both see every call", function () use ($mode) {
        $script = php_script(CLIENT_CALLS . 'echo " ", hostile_wrapped_calls();');
        $other = [...php_extensions(...SQLITE), ...hostile()];
        $plain = run([...php_command(null), ...$other, $script], ['HOSTILE' => $mode])->ok();
        matches('/ 806$/', $plain->stdout);
        $profile = beside($other, true, $script, [], ['HOSTILE' => $mode])->ok();
        same($plain->stdout, $profile->result()->stdout);
        counts_client_calls($profile);
    });
}

test('extensions that dl() loads are wrapped too', function () {
    php_extensions('ffi', ...SQLITE);
    $load = 'foreach (["pdo", "ffi", "pdo_sqlite"] as $name) extension_loaded($name) || dl($name);';
    $script = php_script($load . CLIENT_CALLS . '
        $own = FFI::cdef()->new("char[100]", false);
        FFI::free(FFI::cdef()->cast("char *", FFI::addr($own)));');
    counts_client_calls(profile($script)->ok());
});

test('threads count their own operations, and leave nothing behind', function () {
    is_threaded() || skip('this PHP has no threads');
    $code = '$db = new PDO("sqlite::memory:"); for ($i = 0; $i < 500; $i++) { $db->query("SELECT $i")->fetchAll(); }';
    $script = php_script('for ($i = 0; $i < 4; $i++) hostile_run_in_threads(' . var_export($code, true) . ');');
    $select = operations(beside(hostile(), true, $script, [])->ok())['SELECT ?'];
    same([4 * 3 * 2 * 500, 500], [$select['count'], $select['max_per_request']]);
});
