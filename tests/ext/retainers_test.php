<?php

// What the paths to a heap's memory say, against what letting go of that memory frees.

declare(strict_types=1);

use Sonde\Tests\Profile;

require_once __DIR__ . '/support/recorded.php';

/** The rows, by path. */
function retainers(Profile $profile): array
{
    $report = $profile->report('retained');
    same([], preg_grep('/snapshot/', array_column($report['warnings'], 'text')), 'failed snapshots');
    $rows = array_column($report['retainers'], null, 'path');
    // Extensions' own tables take up to 84 KB when a request starts.
    $most = 100_000 + 0.01 * $report['totals']['retained'];
    check(($rows['[unexplained]']['bytes'] ?? 0) < $most, 'the heap is explained');
    return $rows;
}

$kept = 'App\Store::$kept';
$ways = [
    'global' => ['$orders[]', 5000],
    'static property' => ["{$kept}[]", 5000],
    'static variable' => ['App\remember() static $known[]', 5000],
    'constant' => ['App\BASKET[]', 5000],
    'local' => ['App\in_local() $rows[]', 5000],
    'numbers' => ["{$kept}[]", 500_000],
    'string' => ["{$kept}->log", 1],
    'references' => ["{$kept}[]", 5000],
    'bound $this' => ["{$kept}[] › closure \$this", 5000],
    'generator' => ["$kept › yield from › App\\batches() \$batch[]", 5000],
    'fiber' => ["$kept › App\\wait() \$waiting[]", 5000],
    'shutdown' => ['shutdown functions[][]', 5000],
    'autoloader' => ['autoloaders[]->orders[]', 5000],
    'error handler' => ['error handlers[] › closure $orders[]', 5000],
    'output' => ['output buffers', 1],
    'SplObjectStorage' => ["{$kept}[]", 5000],
    'ArrayObject' => ["{$kept}[]", 5000],
    'list' => ["{$kept}[]", 5000],
    'SplFixedArray' => ["{$kept}[]", 5000],
    'SplMinHeap' => ["{$kept}[]", 5000],
    'WeakMap' => ["{$kept}[]", 5000],
    'stream' => [$kept, 1],
    'chain' => ["{$kept}->next", 20_000],
    'double chain' => ["{$kept}->next", 20_000],
    'nested' => ["{$kept}['inner']['inner']['inner']", 4997],
    'cycles' => ['[cycles]', 25_001],
];
foreach (['' => null, ', under JIT' => 'tracing'] as $how => $jit) {
    test("each way of keeping memory is one row, as large as what it frees$how", function () use ($ways, $jit) {
        foreach ($ways as $way => $expected) {
            $profile = profile(__DIR__ . '/workloads/keepers.php', [$way], jit: $jit);
            $truth = $profile->json();
            $rows = retainers($profile);
            $row = reset($rows);
            same($expected, [$row['path'], $row['count']], $way);
            within($truth['freed'], $row['bytes'], 0.1 * $truth['freed'], "the bytes of '$way'");
            unset($rows['[outside the heap]']);
            same($truth['used'], array_sum(array_column($rows, 'bytes')), "the heap of '$way'");
        }
    });
}

test('a worker with three leaks from one line names the same three keepers in every run, unasked', function () {
    for ($run = 0; $run < (long_form() ? 20 : 4); $run++) {
        $profile = profile(__DIR__ . '/workloads/three_leaks.php', settings: ['alloc_interval' => '64K']);
        $freed = $profile->json();
        $rows = array_slice(retainers($profile), 0, 3);
        $jobs = array_column($rows, 'endpoint', 'path');
        ksort($jobs);
        same([
            "\$bus->listeners['paid'][] › closure \$basket" => 'Pay',
            "\$session->known['Basket'][]" => 'Sync',
            'Quotes::$byBasket[]' => 'Quote',
        ], $jobs);
        foreach ($rows as $row) {
            within($freed[$row['endpoint']], $row['bytes'], 0.1 * $row['bytes'], $row['path']);
            within($freed[$row['endpoint']] / 1000, $row['rate'], 0.1 * $row['rate'], "the rate of $row[path]");
            same([1000, 'fill', null], [$row['count'], $row['site']['function'], $row['shared_with']]);
        }
    }
    same(3, array_count_values(array_column($profile->report()['findings'], 'code'))['leak'] ?? 0, 'the leaks found');
});

test('live blocks have the endpoint of the job that allocated them, even one that is named late', function () {
    $profile = working('for ($i = 0; $i < 400; $i++) { Sonde\begin_request("job"); $text = str_repeat("x", 20000);
        if ($i % 2) { $kept[] = $text; Sonde\set_endpoint("leaking"); } Sonde\end_request(); } Sonde\flush();')->ok();
    $groups = array_column($profile->report('heap', '--by', 'endpoint')['groups'], 'self', 'name');
    check($groups['leaking'] > 1 << 20 && ($groups['job'] ?? 0) < 300 << 10, 'groups: ' . shown($groups));
});

test('a shared value counts once, and its row says with what it is shared', function () {
    $profile = working('class A { static $list; static $other; } class B { static $list; } class C { static $own; }
        for ($i = 0; $i < 2000; $i++) { A::$list[] = B::$list[] = (object) ["text" => str_repeat("x", 1000)]; }
        for ($i = 0; $i < 1000; $i++) { C::$own[] = $last = (object) ["text" => str_repeat("x", 1000)]; }
        A::$other = $alias = range(1, 20000); Sonde\snapshot_heap(); echo memory_get_usage();');
    $used = (int) $profile->ok()->result()->stdout;
    $rows = retainers($profile);
    same(
        ['A::$list[]' => 'B::$list[]', 'C::$own[]' => null, 'A::$other[]' => '$alias'],
        array_intersect_key(array_column($rows, 'shared_with', 'path'), array_slice($rows, 0, 3)),
    );
    check($rows['B::$list[]']['bytes'] < 80_000, 'the second list has only its own table');
    same($used, $profile->report('retained')['totals']['retained']);
});

test('paths hold no value, and no key or name that came from data', function () {
    scratch('later.php', '<?php class Later { const KEY = TOKEN; static $kept; static function keep() {
        self::$kept = [TOKEN => big(), "user:" . TOKEN => big(), "more" => [self::KEY => big()], "all" => TOKENS];
        self::$kept["all"][TOKEN] = big(); } } Later::keep();');
    foreach ([null, 'off'] as $jit) {
        $code = 'function big() { return str_repeat("value-" . $_SERVER["argv"][1], 9000); }
            $secret = $argv[1]; $spelled = ["kept" => big(), "two words" => big(), $secret => big(), 424242 => big()];
            parse_str("$secret=1", $parsed); $parsed[$secret] = big();
            $object = new stdClass(); $object->{$secret} = big(); $object->named = big();
            $decoded = json_decode(json_encode(["hunter" . strlen($secret) % 5 => big()]), true);
            $byte = [$secret[0] => big()];
            $revived = unserialize(serialize($object)); $$secret = big(); define($secret, big());
            define("TOKEN", $secret); define("TOKENS", [$secret => 1]); require __DIR__ . "/later.php";
            eval("function made() { \$GLOBALS[\"evaluated\"][\"$secret\"] = big(); } made();");
            extract($parsed, EXTR_PREFIX_ALL, "x");
            (function () use ($secret) { $$secret = big(); Sonde\snapshot_heap(); })();';
        $profile = working($code, arguments: ['hunter2'], jit: $jit)->ok();
        $bytes = spool_of($profile)->contents();
        foreach (['hunter2', 'value-', '424242', 'two words', "['h']"] as $secret) {
            lacks($secret, $bytes, 'the recording');
        }
        $paths = ["\$spelled['kept']", "Later::\$kept['more'][]",
            '$spelled[]', '$object->named', '$object->{}', '$decoded[]', '${}', '{}'];
        same([], array_diff($paths, array_keys(retainers($profile))), 'the paths that are missing');
    }
});

test('growth outside the heap has a row of its own', function () {
    $profile = working('$libc = FFI::cdef("void *malloc(size_t); void *memset(void *, int, size_t);");
        $held = str_repeat("x", 30 << 20); Sonde\snapshot_heap();
        $libc->memset($libc->malloc(20 << 20), 1, 20 << 20); Sonde\snapshot_heap();', extensions: ['ffi'])->ok();
    $row = retainers($profile)['[outside the heap]'];
    within(20 << 20, $row['growth'], 3 << 20, 'the growth');
    within(20 << 20, $row['bytes'], 6 << 20, 'the bytes');
});

test('what a built-in was building when it died at the limit is named', function () {
    $profile = working('function import($text) { return explode(",", $text); }
        import(str_repeat("a line of some length,", 400000));', ini: ['memory_limit' => '24M']);
    $profile->result()->exits(255);
    // Some PHPs let the built-in finish first.
    $path = matches('/^(explode\(\) result|import\(\) temporaries)\[\]$/', array_key_first(retainers($profile)))[0];
    contains("$path keeps", $profile->report()['findings'][0]['text']);
});

test('a healthy worker is never copied', function () {
    for ($i = 0; $i < 30; $i++) {
        scratch("class$i.php", "<?php class Job$i { static \$table; } Job$i::\$table = range(0, 20000);");
    }
    $profile = working('gc_disable(); mt_srand(1); for ($i = 0; $i < 3000; $i++) { Sonde\begin_request("job");
        if ($i % 3 == 0 && $i < 90) { require $argv[1] . "/class" . $i / 3 . ".php"; }
        if ($i % 1000 == 500) { $tables[] = str_repeat("x", 9 << 20); }
        $last = str_repeat("x", mt_rand(1, 1 << 20) * ($i % 100 ? 1 : 12)); $cache[$i % 500] = str_repeat("x", 2000);
        eval("return $i;"); // The compiler resizes null pointers.
        Sonde\end_request(); }', arguments: [scratch()])->ok();
    same(0, $profile->report()['retained_snapshots']['count']);
});

test('a plain script is copied only where that is set, as its heap doubles and at its end', function () {
    $script = php_script('$log = (object) []; for ($i = 0; $i < 21000; $i++) { $log->lines[] = str_repeat("x", 1000);
        $i % 100 || usleep(2000); }');
    $report = profile($script, settings: ['script_snapshots' => '4M'])->ok()->report();
    same(4, $report['retained_snapshots']['count']);
    same(['$log->lines[]', 21000], [$report['retainers'][0]['path'], $report['retainers'][0]['count']]);
    same([], profile($script)->ok()->report()['retainers']);
});

test('without the probe, or without recording, no snapshot is taken', function () {
    $script = php_script('var_export(Sonde\snapshot_heap());');
    same('true', profile($script)->ok()->result()->stdout);
    same('false', profile($script, settings: ['probes' => 'time,heap'])->ok()->result()->stdout);
    same('false', run([...php_command(), $script])->ok()->stdout);
});
