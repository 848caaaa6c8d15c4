<?php

declare(strict_types=1);

use Sonde\Tests\CgiWorker;

require_once __DIR__ . '/support/accuracy.php';
require_once __DIR__ . '/support/recorded.php';

$byClass = function (array $report): array {
    $counts = [];
    foreach ($report['exceptions'] as $site) {
        $counts[$site['class']] = ($counts[$site['class']] ?? 0) + $site['count'];
    }
    ksort($counts);
    return $counts;
};

// Each is run 100 times. One throw is one `throw`, or one failure of a built-in, however far the exception then goes.
$cases = [
    'a plain throw' => ['throw new Exception();', ['Exception' => 100]],
    'a failing built-in' => ['intdiv(1, 0);', ['DivisionByZeroError' => 100]],
    'a throw through callbacks' => ['array_map(fn () => (fn () => throw new Error())(), [1]);', ['Error' => 100]],
    'a throw out of a fiber' => ['(new Fiber(fn () => throw new Error()))->start();', ['Error' => 100]],
    'a throw out of two fibers' => [
        '(new Fiber(fn () => (new Fiber(fn () => throw new Error()))->start()))->start();',
        ['Error' => 100],
    ],
    'a throw into a fiber and out again' => [
        '$fiber = new Fiber(fn () => Fiber::suspend()); $fiber->start(); $fiber->throw(new Error());',
        ['Error' => 100],
    ],
    'a throw out of a generator' => ['foreach ((fn () => yield throw new Error())() as $value) { }', ['Error' => 100]],
    'a throw through finally' => ['try { throw new Error(); } finally { $i += 0; }', ['Error' => 100]],
    'a throw inside finally' => [
        'try { throw new Error(); } finally { throw new Exception(); }',
        ['Error' => 100, 'Exception' => 100],
    ],
    'a rethrow' => ['try { throw new Error(); } catch (Error $error) { throw $error; }', ['Error' => 200]],
    'an anonymous class' => ['throw new class extends Error { };', ['class@main.php:1' => 100]],
    'an exception that is only made' => ['new Exception();', []],
    'a fiber that is destroyed while it waits' => ['(new Fiber(fn () => Fiber::suspend()))->start();', []],
];
foreach ($cases as $name => [$code, $expected]) {
    test("exceptions are counted exactly: $name", function () use ($byClass, $code, $expected) {
        $script = scratch('main.php', "<?php for (\$i = 0; \$i < 100; \$i++) { try { $code } catch (Throwable) { } }");
        $report = profile($script, variant: 'debug-stats')->ok()->report();
        same($expected, $byClass($report));
        same(array_sum($expected), $report['counters']['exact.exceptions'] ?? 0, 'the exact counter');
    });
}

test('exit is no exception, in a fiber or outside', function () {
    foreach (['exit(0);', '(new Fiber(function () { exit(0); }))->start();'] as $code) {
        same(0, profile(php_script($code))->ok()->report()['totals']['exceptions']);
    }
});

test('an uncaught exception without a file is counted', function () use ($byClass) {
    $code = 'class Odd extends Exception { function __construct() { unset($this->file); } } throw new Odd();';
    $profile = profile(php_script($code));
    $profile->result()->exits(255);
    same(1, $byClass($profile->report())['Odd']);
});

test('a flood keeps its total and its shares, and does not hide a rare class', function () use ($byClass) {
    alone();
    $code = 'function often() { throw new Exception(); }
        function seldom() { throw new Exception(); }
        function rare() { throw new LogicException(); }
        for ($i = 0; $i < 400000; $i++) {
            try { $i % 4 ? often() : seldom(); } catch (Exception) { }
            try { $i % 40000 || rare(); } catch (Exception) { }
        }';
    $profile = profile(php_script($code))->ok();
    $report = $profile->report();
    same(['Exception' => 400000, 'LogicException' => 10], $byClass($report));
    check($report['samples']['exceptions'] < 20000, 'the flood is sampled');
    within(25, percent(folded_self($profile->stacks('exceptions'), 'seldom'), 400000), 10, 'the share of one site');
});

// Throws each class as often as the plan says, in a mixed order, and compares the totals.
$throwAll = function (array $plan, string $between = '') use ($byClass): array {
    $code = '$order = [];
        foreach (json_decode(file_get_contents($argv[1])) as $class => $count) {
            eval("class $class extends Exception {}");
            array_push($order, ...array_fill(0, $count, $class));
        }
        mt_srand(1);
        shuffle($order);
        foreach ($order as $i => $class) { try { throw new $class(); } catch (Exception) { ' . $between . ' } }';
    $profile = profile(php_script($code), [scratch('plan.json', json_encode($plan))])->ok();
    $report = $profile->report('exceptions');
    ksort($plan);
    same($plan, $byClass($report));
    return $report;
};

test('classes whose names have the same hash in PHP are counted apart', function () use ($throwAll) {
    alone();
    $throwAll(['EzEz' => 5000, 'EzFY' => 10000, 'FYEz' => 20000, 'FYFY' => 3]);
});

test('hundreds of classes are counted exactly, with few samples', function () use ($throwAll) {
    alone();
    $plan = array_combine(array_map(fn ($n) => "Failure$n", range(1, 600)), range(1, 600));
    check($throwAll($plan)['samples']['exceptions'] < array_sum($plan) / 4, 'the flood is sampled');
});

test('more classes than there are slots are counted exactly', function () use ($throwAll) {
    alone();
    $counts = array_map(fn ($n) => 1 + $n % 50, range(1, 5000));
    $plan = array_combine(array_map(fn ($n) => "Failure$n", range(1, 5000)), $counts);
    // Each throw of a class without a slot is a message, so the writer is waited for. The sleep ends an epoch.
    $throwAll($plan, '$i % 1000 || Sonde\flush(); $i === 60000 && usleep(600000);');
});

test('after a flood of many classes, a rare one is sent as it comes, from its own sites', function () use ($byClass) {
    alone();
    $code = 'function first() { try { throw new LogicException(); } catch (Exception) { } }
        function later() { try { throw new LogicException(); } catch (Exception) { } }
        $classes = array_map(fn ($n) => "Failure$n", range(1, 40));
        foreach ($classes as $class) { eval("class $class extends Exception {}"); }
        for ($i = 0; $i < 400000; $i++) { try { throw new $classes[$i % 40](); } catch (Exception) { } }
        while (!Sonde\flush());
        first();
        for ($i = 0; $i < 49; $i++) { later(); }
        exec("kill -TERM " . getmypid());
        sleep(60);';
    $profile = profile(php_script($code));
    $profile->result();
    $count = $byClass($profile->report())['LogicException'];
    check($count >= 40, "$count of 50 throws are recorded");
    same(1, folded_self($profile->stacks('exceptions'), 'first'));
});

test('throws on a costly stack get fewer samples, and keep their total', function () use ($byClass) {
    alone();
    $code = 'function generate($thrown) {
            for ($i = 0; $i < 20000; $i++) { try { throw $thrown; } catch (Exception) { } }
            yield;
        }
        function down($n) { $n ? array_map("down", [$n - 1]) : generate(new Exception())->current(); }
        down(250);';
    $report = profile(php_script($code))->ok()->report();
    same(['Exception' => 20000], $byClass($report));
    check($report['samples']['exceptions'] < 1024, "there are {$report['samples']['exceptions']} samples");
});

test("a class at the address of the last request's is counted apart", function () use ($byClass) {
    $worker = new CgiWorker('eval("class $_GET[c] extends Exception {}");
        for ($i = 0; $i < $_GET["n"]; $i++) { try { throw new $_GET["c"](); } catch (Exception) { } }');
    foreach ([['One', 50000], ['Two', 1], ['One', 50000], ['Six', 1]] as [$class, $count]) {
        $worker->get("/?c=$class&n=$count");
    }
    $worker->spool->await(4);
    same(['One' => 100000, 'Six' => 1, 'Two' => 1], $byClass($worker->spool->report()));
});
