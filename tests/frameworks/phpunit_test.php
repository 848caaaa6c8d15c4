<?php

// The package under the PHPUnit on PATH, and under the later one whose script SONDE_TEST_PHPUNIT names.

declare(strict_types=1);

use Sonde\Tests\Result;
use Sonde\Tests\Spool;

require_once __DIR__ . '/support.php';
require_once __DIR__ . '/../ext/support/Spool.php';

stream_resolve_include_path('Symfony/Component/Messenger/autoload.php') || skip('Symfony is not installed');

/** Sets the scratch directory up as docs/ci.md says, and returns the command. */
function phpunitCommand(string $which, bool $registered = true): array
{
    $script = $which === 'PHPUnit' ? program('phpunit')
        : (getenv('SONDE_TEST_PHPUNIT') ?: skip('SONDE_TEST_PHPUNIT names no PHPUnit 10 or later'));
    $isNine = str_starts_with(run([php_binary(), $script, '--version'])->ok()->stdout, 'PHPUnit 9.');
    $lines = $isNine ? '<listeners><listener class="Sonde\PHPUnit\Listener"/></listeners>'
        : '<extensions><bootstrap class="Sonde\PHPUnit\Extension"/></extensions>';
    is_dir(scratch('vendor')) || installIntegrations();
    $bootstrap = __DIR__ . '/suites/bootstrap.php';
    scratch('phpunit.xml', "<phpunit bootstrap=\"$bootstrap\">" . ($registered ? $lines : '') . '</phpunit>');
    return [php_binary(), $script, '--log-junit', 'junit.xml'];
}

function recordSuite(array $command, string $file = 'tests.sonde', array $env = []): Result
{
    is_file(scratch($file)) && unlink(scratch($file));
    return run([built('sonde'), 'run', '-o', $file, '--', ...$command], $env, timeout: 120, cwd: scratch());
}

/** Of the last run, by test: "passed", or the kind of outcome and its message. */
function outcomes(): array
{
    $outcomes = [];
    foreach (simplexml_load_file(scratch('junit.xml'))->xpath('//testcase') as $case) {
        $detail = $case->xpath('failure|error|warning|skipped')[0] ?? null;
        $outcomes[(string) $case['name']] = $detail === null ? 'passed' : rtrim("{$detail->getName()} $detail");
    }
    return $outcomes;
}

function verdicts(): array
{
    return array_map(fn (string $outcome) => strtok($outcome, ' '), outcomes());
}

/** [requests, queries] by endpoint, sorted, without the command-line runs. */
function queriesByEndpoint(): array
{
    $found = [];
    foreach ((new Spool('tests.sonde'))->report()['endpoints'] as $endpoint) {
        $found[$endpoint['name']] = [$endpoint['count'], $endpoint['operations']['sql']];
    }
    ksort($found);
    return array_filter($found, fn ($name) => !preg_match('/^php/', $name), ARRAY_FILTER_USE_KEY);
}

function suiteOf(string $class, array $bodies, string $methods = ''): string
{
    foreach ($bodies as $name => $body) {
        $methods .= "function $name() { $body; self::assertTrue(true); }\n";
    }
    return scratch("$class.php", "<?php class $class extends Shop\\ShopTestCase { $methods }");
}

foreach (['PHPUnit', 'a later PHPUnit'] as $which) {
    test("under $which, each test is one request with its queries, however it ends", function () use ($which) {
        $suite = __DIR__ . '/suites/RequestsTest.php';
        $plain = run([...phpunitCommand($which, registered: false), $suite], cwd: scratch())->exits(2);
        $verdicts = verdicts();
        $summary = matches('/^Tests: .*/m', $plain->stdout)[0];

        $command = [...phpunitCommand($which), $suite];
        contains($summary, run($command, cwd: scratch())->exits(2)->stdout, 'the output without the extension');
        same($verdicts, verdicts(), 'the outcomes without the extension');
        contains($summary, recordSuite($command)->exits(2)->stdout, 'the output with the extension');
        same($verdicts, verdicts(), 'the outcomes with the extension');

        $sum = fn (string $name) => substr(hash('sha256', $name), 0, 8);
        $own = [
            'testPasses' => 1, 'testFails [not passed]' => 2, 'testThrows [not passed]' => 3,
            'testIsSkipped [not passed]' => 4, 'testBreaksTheNextSetUp' => 0, 'testIsNeverSetUp [not passed]' => 0,
            'testSets#0' => 5, 'testSets#1' => 6, 'testSets#' . $sum('zqsecret@example.org') => 7,
            'testApart' => 9, 'testSetsApart#0' => 10,
            'testSetsApart#' . $sum('zqsecret@example.org') => 11, 'testRoute' => 12, 'testWorker' => 13,
            'testOwnRequest' => 14 - 1000,
        ];
        $expected = ['own' => [1, 15]];
        foreach ($own as $name => $queries) {
            $expected["Shop\\RequestsTest::$name"] = [1, 1100 + $queries];
        }
        ksort($expected);
        $found = queriesByEndpoint();
        // In its separate process, PHPUnit 9 gives no chance to start after the bootstrap file, which connects.
        foreach (preg_grep('/Apart/', array_keys($expected)) as $name) {
            $expected[$name][1] += (int) str_starts_with($plain->stdout, 'PHPUnit 9.');
        }
        same($expected, $found);
        lacks('zqsecret', file_get_contents(scratch('tests.sonde')), 'the recording');
    });

    test("under $which, long names stay apart and keep their ends", function () use ($which) {
        $long = str_repeat('é', 150);
        $suite = suiteOf('LongTest', ["testA{$long}One" => '', "testB{$long}One" => '', "testA{$long}Four" => '']);
        recordSuite([...phpunitCommand($which), $suite])->ok();
        same(3, count(preg_grep('/^[0-9a-f]{8}\.\.\.é+(One|Four)$/uD', array_keys(queriesByEndpoint()))));
    });

    test("under $which, thousands of tests are as many endpoints", function () use ($which) {
        $names = array_map(fn (int $number) => "testNumber$number", range(1, 12000));
        $suite = suiteOf('ManyTest', array_fill_keys($names, 'self::query(2)'));
        recordSuite([...phpunitCommand($which), $suite])->ok();
        $expected = array_fill_keys(preg_filter('/^/', 'ManyTest::', $names), [1, 2]);
        ksort($expected);
        same([], array_diff_key($expected, $found = queriesByEndpoint()), 'the list of tests that are missing');
        same($expected, $found);
    });

    test("under $which, the gate fails a test that makes more queries, and no new test", function () use ($which) {
        $command = phpunitCommand($which);
        $gate = function (array $bodies, string ...$further) use ($command): Result {
            recordSuite([...$command, suiteOf('OrdersTest', $bodies, ...$further)], 'after.sonde')->ok();
            return sonde('diff', '-t', 'operations', '--each', '--fail-above', 0, 'before.sonde', 'after.sonde');
        };
        $tests = ['testOrders' => 'self::query(60)', 'testNoQueries' => ''];
        foreach (range(1, 200) as $number) {
            $tests["testNumber$number"] = "self::query($number)";
        }
        recordSuite([...$command, suiteOf('OrdersTest', $tests)], 'before.sonde')->ok();

        $gate($tests)->ok();
        $gate(['testNew' => 'self::query(5000)'] + $tests)->ok();
        $gate(['testNumber200' => 'self::query(1)'] + array_slice($tests, 1))->ok();
        $gate($tests, '
            static function setUpBeforeClass(): void { self::query(7); }
            static function rows() { return [[self::query(9)]]; }
            /** @dataProvider rows */
            #[PHPUnit\Framework\Attributes\DataProvider("rows")]
            function testNewRows($queries) { self::assertSame(9, self::query($queries)); }
            /** @runInSeparateProcess */
            #[PHPUnit\Framework\Attributes\RunInSeparateProcess]
            function testNewApart() { self::assertSame(9, self::query(9)); }')->ok();

        $rises = [
            'testOrders: 60 → 3,060 queries' => ['testOrders' => 'self::query(3060)'],
            'testNumber200: 200 → 201 queries' => ['testNumber200' => 'self::query(201)', 'testOrders' => ''],
            'testNoQueries: 0 → 2 queries' => ['testNoQueries' => 'self::query(2)'],
        ];
        foreach ($rises as $line => $changes) {
            $result = $gate($changes + $tests)->exits(3);
            contains($line, $result->stdout . $result->stderr);
        }
    });

    test("under $which, a limit fails code that is over it, and says how to see why", function () use ($which) {
        foreach ([false, true] as $registered) {
            recordSuite([...phpunitCommand($which, $registered), __DIR__ . '/suites/LimitsTest.php'])->exits(2);
            $outcomes = outcomes();
            same(['testAtTheLimit', 'testExpectedException'], array_keys($outcomes, 'passed'));
            $failure = 'Failed asserting that the code runs at most';
            foreach (
                [
                    'testOverTheLimit' => "The list loads each order.\n$failure 3 queries: it ran 1,000.\n",
                    'testOverTheLimitByOne' => "$failure 1 query: it ran 2.\n",
                    'testOtherKind' => "$failure 0 programs: it ran 1.\n",
                    'testInexactKind' => "no exact count of 'file'",
                    'testOverTheLimitBeforeAnException' => "$failure 1 query: it ran 4.\n",
                    'testWorker' => "$failure 5 queries: it ran 6.\n",
                    'testOwnRequest' => 'its count is lost',
                    'testNoRequest' => 'nothing is counted after',
                ] as $test => $message
            ) {
                contains($message, $outcomes[$test], $test);
            }
            $advice = matches('/^  sonde (report .*) RECORDING$/m', $outcomes['testOverTheLimit'])[1];
            $report = run(['sh', '-c', "\"\$0\" $advice --json tests.sonde", built('sonde')], cwd: scratch())->json();
            same(['SELECT ? AS id' => 1000], array_column($report['operations'], 'count', 'text'));
        }
    });

    test("under $which, an unchecked limit lets its test finish, as incomplete", function () use ($which) {
        $command = [...phpunitCommand($which), __DIR__ . '/suites/LimitsTest.php'];
        $details = str_contains(file_get_contents(scratch('phpunit.xml')), 'Listener') ? '-v' : '--display-incomplete';
        $loaded = [$command[0], '-d', 'extension=' . built('sonde.so'), ...array_slice($command, 1)];
        $noProbe = ['SONDE_PROBES' => 'time'];
        $runs = [
            ['Sonde is not recording', fn () => run([...$command, $details], cwd: scratch())],
            ['Sonde is not recording', fn () => run([...$loaded, $details], cwd: scratch())],
            ["Sonde's probe 'operations' is off", fn () => recordSuite([...$command, $details], env: $noProbe)],
        ];
        foreach ($runs as [$reason, $run]) {
            $output = $run()->exits(2)->stdout;
            same(9, substr_count($output, "A limit on operations was not checked, because $reason"), $output);
            same([], array_keys(outcomes(), 'passed'), 'the list of tests that passed');
            contains('It went on.', outcomes()['testGoesOn']);
        }
        $one = [...$command, '--filter', 'testAtTheLimit'];
        run($one, cwd: scratch())->ok();
        run([...$one, '--fail-on-incomplete'], cwd: scratch())->exits(1);
        recordSuite([...$one, '--fail-on-incomplete'])->ok();
    });
}
