<?php

// Usage: churn.php SECONDS DIRECTORY [BALLAST]
// Makes and frees every kind of function and frame. All names of its own are `churn_…` or `Churn…`.

require __DIR__ . '/clock.php';

class ChurnMagic
{
    public function __call(string $name, array $arguments): int
    {
        // Long enough that chance cannot leave it without a sample.
        return strlen($name) + churn_deep(40);
    }

    public static function __callStatic(string $name, array $arguments): int
    {
        return count($arguments);
    }

    public function __destruct()
    {
        churn_deep(1);
    }
}

function churn_deep(int $depth, mixed ...$ballast): int
{
    return $depth > 0 ? 1 + churn_deep($depth - 1, ...$ballast) : 0;
}

function churn_generator(int $depth): Generator
{
    yield $depth;
    if ($depth > 0) {
        yield from churn_generator($depth - 1);
    }
}

function churn_closures(int $round): int
{
    $sum = (fn () => $round)() + array_sum(array_map(fn ($x) => (fn () => $x)(), [1, 2]));
    return $sum + Closure::fromCallable('abs')->__invoke(-1) + (function () {
        return 1;
    })->call(new ChurnMagic());
}

function churn_trampolines(int $round): int
{
    $name = 'churn_missing' . $round % 7;
    return (new ChurnMagic())->$name() + ChurnMagic::$name(1) + (new ChurnMagic())->$name(...)();
}

function churn_generators(int $round): int
{
    $left = churn_generator(3);
    $left->current();
    $left->next();
    try {
        $round % 2 && $left->throw(new Exception());
    } catch (Exception) {
    }
    return count(iterator_to_array(churn_generator(4), false));
}

function churn_fibers(int $round): int
{
    $fiber = new Fiber(function () use ($round) {
        foreach (churn_generator(1) as $value) {
            Fiber::suspend(churn_deep($round % 300));
        }
    });
    $sum = $fiber->start();
    while ($round % 2 && !$fiber->isTerminated()) {
        $sum += $fiber->resume();
    }
    return $sum;
}

function churn_code(int $round): int
{
    return (include $GLOBALS['argv'][2] . '/churn_part.php') + eval("return (fn () => churn_deep(2) + $round)();");
}

function churn_stack(int $round): int
{
    // The VM stack gains and loses pages, and now and then the heap gives whole chunks back.
    $sum = churn_deep($round % 50 ? 3 : 400, ...range(0, $round % 1000 ? 60 : 900));
    return $sum + ($round % 1000 ? 0 : gc_collect_cycles() * gc_mem_caches() * 0);
}

function churn_memory(int $round): int
{
    // Freed functions and names are overwritten with text that would show in a name.
    for ($junk = [], $size = 8; $size < 600; $size += 24) {
        $junk[] = str_repeat(chr(1 + $round % 250), $size);
    }
    return count($junk);
}

file_put_contents("$argv[2]/churn_part.php", '<?php return (function () { return churn_deep(2); })();');
// Past the heap's first chunk, memory can be unmapped.
$ballast = array_map(fn () => str_repeat('x', 3000), range(0, $argv[3] ?? 0));
$sums = [];
for ($pass = 0; $pass < 1 || cpu_clock() < $argv[1] * 1e9; $pass++) {
    for ($round = $sum = 0; $round < 1000; $round++) {
        $sum += churn_closures($round) + churn_trampolines($round) + churn_generators($round) + churn_fibers($round)
            + churn_code($round) + churn_stack($round) + churn_memory($round);
    }
    $sums[$sum] = true;
}
echo json_encode(array_keys($sums));
