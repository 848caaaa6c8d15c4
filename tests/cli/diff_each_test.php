<?php

// `diff --each`, and `diff --json`.

declare(strict_types=1);

use Sonde\Tests\Recording;

const ORDERS = 'App\Tests\OrderTest::testOrders';

// A test suite in one command-line run. Each test is [statement or "KIND text" => calls].
$suite = function (string $name, array $tests, array $bootstrap = ['CREATE TABLE a' => 1]): string {
    $recording = new Recording();
    $id = 0;
    foreach (['phpunit' => $bootstrap, ...$tests] as $test => $operations) {
        $id++;
        foreach ($operations as $text => $calls) {
            [$text, $asker] = explode('@', $text) + [1 => 'Repository::find /app/Repository.php:7'];
            $operation = preg_match('/^(file|cache) (.+)/', $text, $parts) ? [$parts[1], $parts[2]] : ['sql', $text];
            $recording->calls(['/app/phpunit', $asker, 'PDO::query'], $operation, $calls, 9 * $calls, request: $id);
        }
        $recording->request($id, rtrim($test), kind: $id === 1 ? Recording::SCRIPT : Recording::JOB);
    }
    return $recording->save(scratch("$name.sonde"));
};
$others = fn (int $count) => array_combine(
    array_map(fn ($n) => "test$n", range(1, $count)),
    array_map(fn ($n) => ['SELECT a' => 100 * $n], range(1, $count)),
);
$gate = fn (string ...$arguments) => sonde('diff', '-t', 'operations', '--each', '--fail-above', '0', ...$arguments);

// So many requests for each endpoint, which each sleep for about that many ticks in one function.
$server = function (string $name, array $endpoints, array $labels = []): string {
    $recording = new Recording();
    $id = 0;
    foreach ($endpoints as $endpoint => [$count, $ticks]) {
        while ($count--) {
            $id++;
            for ($tick = $ticks + mt_rand(-1, 1); $tick; $tick--) {
                $recording->sleep(['/index.php', 'load /a.php:2', 'usleep'], 10_000, request: $id, labels: $labels);
            }
            $recording->request($id, $endpoint, labels: $labels);
        }
    }
    return $recording->save(scratch("$name.sonde"));
};

test('one test that asks more fails, with its statement and line', function () use ($suite, $others, $gate) {
    $usual = ['SELECT a' => 60, 'cache GET' => 5];
    // The line that asks the most, in this test and in all, is not the one that grew.
    $before = $suite('before', [ORDERS => $usual, 'testOne' => ['SELECT a' => 5000]] + $others(300));
    $more = ['SELECT a@Order::lines /app/Order.php:41' => 3000];
    $after = $suite('after', [ORDERS => $usual + $more, 'testOne' => ['SELECT a' => 5001]] + $others(300));
    $result = $gate($before, $after)->exits(3);
    contains("  " . ORDERS . ": 60 → 3,060 queries\n", $result->stdout);
    contains("    60 → 3,060 calls of SELECT a, asked for at Order::lines /app/Order.php:41\n", $result->stdout);
    contains('testOne: 5,000 → 5,001 queries', $result->stdout);
    contains('in 2 endpoints, most in ' . ORDERS . ': 60 → 3,060 queries', $result->stderr);
    lacks('test7', $result->stdout);
    contains('in 1 endpoint,', $gate('--fail-above=1', $before, $after)->exits(3)->stderr);
    contains('3,060 → 60 queries', $gate($after, $before)->ok()->stdout);
});

test('a test that had no operation fails on its first', function () use ($suite, $gate) {
    $files = [$suite('before', ['testA' => []]), $suite('after', ['testA' => ['cache GET' => 1]])];
    contains("testA: 0 → 1 cache command\n    0 → 1 call of GET", $gate(...$files)->exits(3)->stdout);
    $json = json_decode($gate('--json', ...$files)->exits(3)->stdout, true)['endpoints'][0];
    same([null, 'more', 'failed'], [$json['change'], $json['total']['verdict'], $json['gate']]);
});

test('adding or removing a test fails nothing, and is mentioned', function () use ($suite, $others, $gate) {
    // Whichever test comes first connects, and the run around the tests does more for each.
    $once = ['connect' => 1, 'CREATE TABLE b' => 4];
    $fewer = $suite('fewer', ['test1' => $others(1)['test1'] + $once] + $others(20));
    $more = $suite('more', ['testNew' => ['SELECT a' => 9000] + $once] + $others(20), ['CREATE TABLE a' => 8]);
    $text = fn (string ...$files) => preg_replace('/\s+/', ' ', $gate(...$files)->ok()->stdout);
    contains('Only after: testNew. The run around jobs that are not the same: phpunit.', $text($fewer, $more));
    contains('Only before: testNew.', $text($more, $fewer));
    contains('Of 20 endpoints on both sides, 0 grew and 0 fell', $text($more, $fewer));
    sonde('diff', '-t', 'operations', '--fail-above=0', $fewer, $more)->ok();
});

test('the run around the same tests is judged', function () use ($suite, $others, $gate) {
    $files = [$suite('before', $others(3)), $suite('after', $others(3), ['CREATE TABLE a' => 50])];
    contains('phpunit: 1 → 50 queries', $gate(...$files)->exits(3)->stdout);
});

test('a test that gains a case fails nothing, and blinds nothing', function () use ($suite, $others, $gate) {
    $before = $suite('before', $others(20));
    $case = ['test3 ' => ['SELECT a' => 700]];
    $gate($before, $suite('case', $others(20) + $case))->ok();
    $both = $suite('both', ['test9' => ['SELECT a' => 901]] + $others(20) + $case);
    contains('in 1 endpoint, test9: 900 → 901 queries', $gate($before, $both)->exits(3)->stderr);
});

test('operations on files count only when they are asked for', function () use ($suite, $gate) {
    $files = [
        $suite('before', ['testA' => ['SELECT a' => 2]]),
        $suite('after', ['testA' => ['SELECT a' => 2, 'file open /tmp' => 3]]),
    ];
    contains('Operations on files', $gate(...$files)->ok()->stdout);
    contains('0 → 3 file operations', $gate('--label', 'operation.kind=file', ...$files)->exits(3)->stdout);
});

test('tests past the limit on labels are not one endpoint', function () use ($suite, $others, $gate) {
    $past = fn (int $count) => array_combine(
        array_map(fn ($n) => '[overflow]' . str_repeat(' ', $n), range(1, $count)),
        $others($count),
    );
    $before = $suite('before', $others(5) + $past(30));
    $result = $gate($before, $suite('after', $others(5) + $past(90)))->ok();
    contains('30 requests before and 90 after cannot be judged', $result->stderr);
    $gate($before, $suite('worse', ['test1' => ['SELECT a' => 101]] + $others(5) + $past(90)))->exits(3);
});

test('the time for thousands of endpoints is in proportion', function () use ($suite, $gate) {
    $cpu = function (int $count) use ($suite, $gate): float {
        $tests = fn (int $calls) => array_combine(
            array_map(fn ($n) => "test$n", range(1, $count)),
            array_map(fn ($n) => ["SELECT $n@work$n /a.php:$n" => $calls], range(1, $count)),
        );
        $files = [$suite("before$count", $tests(1)), $suite("after$count", $tests(2))];
        $spent = fn () => array_sum(array_map(
            fn ($mode) => getrusage(1)["ru_$mode.tv_sec"] + getrusage(1)["ru_$mode.tv_usec"] / 1e6,
            ['utime', 'stime'],
        ));
        $start = $spent();
        contains('in ' . number_format($count) . ' endpoints', $gate(...$files)->exits(3)->stderr);
        return $spent() - $start;
    };
    $ratio = $cpu(32_000) / $cpu(4000);
    check($ratio < 30, "eight times the endpoints took $ratio times as long");
});

test('a slower endpoint that the total drowns is found in time too', function () use ($server) {
    mt_srand(1);
    $version = fn (string $version, int $ticks) => file_get_contents($server(
        $version,
        ['/busy' => [400, 20], '/rare' => [20, $ticks], '/once' => [1, $ticks ** 2]],
        ['version' => $version],
    ));
    $sides = ['--before=version=1', '--after=version=2', scratch('all.sonde', $version('1', 5) . $version('2', 10))];
    sonde('diff', '--fail-above=10', ...$sides)->ok();
    $output = sonde('diff', '--each', '--fail-above=10', ...$sides)->exits(3)->stdout;
    matches('~^  /rare: [45]\d\.\d ms → [\d.]+ ms \(\+\d+\.\d%\)\n    load went from~m', $output);
    contains('Of 3 endpoints on both sides, 1 grew and 0 fell', $output);
    sonde('diff', '--each', '--fail-above=10', '--label=endpoint=/busy', ...$sides)->ok();
});

test('--each says when it has nothing to judge', function () use ($server) {
    $before = $server('before', ['/a' => [1, 4]]);
    $other = $server('other', ['/b' => [1, 4]]);
    contains('no endpoint in common', sonde('diff', '--each', $before, $other)->exits(1)->stderr);
    $result = sonde('diff', '--each', '--fail-above=0', $before, $server('after', ['/a' => [1, 15]]))->ok();
    contains('Too few samples to judge', $result->stderr);
    contains('--html does not go with', sonde('diff', '--each', '--html=a.html', 'a', 'b')->exits(2)->stderr);
    contains('--html does not go with', sonde('diff', '--json', '--html=a.html', 'a', 'b')->exits(2)->stderr);
    contains('not to an endpoint', sonde('diff', '--each', '-t', 'heap', 'a', 'b')->exits(2)->stderr);
});

test('--json has the documented fields, and still gates', function () use ($suite) {
    $odd = "testB\e[2J\xff";
    $files = [$suite("b\xff", ['testA' => ['SELECT a' => 4]]), $suite('a', ['testA' => ['SELECT a' => 6], $odd => []])];
    $result = sonde('diff', '--json', '-t', 'operations', '--fail-above=10', ...$files)->exits(3);
    lacks("\e", $result->stdout);
    $all = json_decode($result->stdout, true, flags: JSON_THROW_ON_ERROR);
    $grown = ['before' => 4.0, 'after' => 6.0, 'expected' => 4.0, 'error' => 0.0, 'verdict' => 'more'];
    same([$grown, 0.5, ['limit' => 0.1, 'result' => 'failed']], [$all['total'], $all['change'], $all['gate']]);
    same([[5, 1], [7, 2]], array_map(fn ($of) => [$of['total'], $of['requests']], [$all['before'], $all['after']]));
    same(['phpunit', "testB\e[2J\\xFF"], array_column($all['left_out'], 'name'));
    same(['Repository::find', $grown], [$all['cause']['function']['name'], $all['cause']['function']['total']]);
    same(['SELECT a', 7, $grown], [
        $all['operations'][0]['text'], $all['operations'][0]['site']['line'], $all['operations'][0]['calls'],
    ]);
    same(['PDO::query', $grown], [$all['functions'][0]['name'], $all['functions'][0]['self']]);

    $each = json_decode(sonde('diff', '--json', '--each', '-t', 'operations', ...$files)->ok()->stdout, true);
    same([null, 'testA', $grown], [$each['gate'], $each['endpoints'][0]['name'], $each['endpoints'][0]['total']]);
    preg_match_all('/"(\w+)":/', json_encode([$all, $each]), $fields);
    $page = file_get_contents(root('docs/diff-json.md'));
    array_map(fn ($field) => contains("`$field`", $page, 'docs/diff-json.md'), array_unique($fields[1]));
});

test('a real suite passes until one of its tests asks more', function () use ($gate) {
    $script = scratch('suite.php', <<<'PHP'
        <?php
        $db = new PDO('sqlite::memory:');
        foreach (json_decode($argv[1], true) as $test => $queries) {
            Sonde\begin_request($test);
            for ($i = 0; $i < $queries; $i++) {
                $db->query("SELECT $i");
            }
            for ($i = 0; $i < $argv[2]; $i++) {
                file_exists(__DIR__ . "/$i");
            }
            Sonde\end_request();
        }
        PHP);
    $record = function (string $name, array $tests, int $files) use ($script): string {
        sonde('run', '-o', "$name.sonde", php_binary(), $script, json_encode($tests), $files)->ok();
        return "$name.sonde";
    };
    if (run([php_binary(), '-r', 'exit((int) !extension_loaded("pdo_sqlite"));'])->status) {
        skip('this PHP has no pdo_sqlite');
    }
    $before = $record('before', ['testA' => 5, ORDERS => 60], 0);
    $gate($before, $record('added', ['testA' => 5, 'testNew' => 70, ORDERS => 60], 80))->ok();
    $output = $gate($before, $record('worse', ['testA' => 5, ORDERS => 3060], 0))->exits(3)->stdout;
    matches('/testOrders: 60 → 3,060 queries\n.* SELECT \?, asked for at .*suite.php:6\n/', $output);
});
