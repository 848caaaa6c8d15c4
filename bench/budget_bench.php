<?php

declare(strict_types=1);

use Sonde\Bench\Setup;

require_once __DIR__ . '/operations.php';

// Instruction counts hardly depend on the machine's load, so these can gate a change. In percent, on PHP 8.2.
const BUDGETS = [
    ['builtins', 'off', 0.01],
    ['builtins', 'defaults', 0.1],
    ['deep', 'defaults', 0.3],
    ['allocation', 'defaults', 6.2],
    ['exceptions', 'exceptions', 2.5],
    ['exceptions', 'defaults', 8.2],
    ['includes', 'defaults', 7.4],
];

foreach (BUDGETS as [$name, $profiler, $budget]) {
    test("$profiler adds at most $budget% to the instructions of $name", function () use ($name, $profiler, $budget) {
        $plain = new Setup('none');
        $percent = (instructions($plain->with($profiler), $name) / instructions($plain, $name) - 1) * 100;
        $percent <= $budget || fail(sprintf('it adds %.3f%%', $percent));
    });
}

test('a time sample takes at most 5,500 instructions', function () {
    $instructions = instructions_of_a_sample(new Setup('none'));
    $instructions <= 5500 || fail("it takes $instructions");
});

foreach ([[20000, 1, 560], [1000, 30, 1100]] as [$times, $depth, $budget]) {
    $name = "operations add at most $budget instructions to each of $times executions, at a depth of $depth";
    test($name, function () use ($times, $depth, $budget) {
        $added = added_to_an_execution(new Setup('none'), $times, $depth);
        $added <= $budget || fail(sprintf('they add %d', $added));
    });
}

foreach (['lines' => [300000, 1.2], 'builtins' => [ROUNDS['builtins'], 0.01]] as $name => [$rounds, $budget]) {
    test("operations add at most $budget% to the instructions of $name", function () use ($name, $rounds, $budget) {
        $percent = percent_added(new Setup('none'), $name, $rounds);
        $percent <= $budget || fail(sprintf('they add %.3f%%', $percent));
    });
}
