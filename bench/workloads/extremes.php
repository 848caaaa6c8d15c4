<?php

// Usage: extremes.php ACTION STACK DEPTH SECONDS...
// Does nothing but what a probe looks at, under a deep stack. Prints the CPU time of one round, for each span of time.

declare(strict_types=1);

/** @return Closure(int): mixed */
function action(string $name): Closure
{
    $database = new PDO('sqlite::memory:');
    $statement = $database->prepare('SELECT 1');
    $file = tmpfile();
    $refusal = new RuntimeException();
    $list = implode(', ', range(1, 2000));
    return match ($name) {
        'compute' => fn (int $i): int => $i * 31 % 1001,
        'allocate' => fn (int $i): array => [$i, "a$i", [$i], new stdClass()],
        'grow' => function (int $i): string {
            for ($text = ''; strlen($text) < 400; $text .= 'one more') {
            }
            return $text;
        },
        // A new exception would make PHP walk the stack too, which hides Sonde's cost.
        'throw' => function (int $i) use ($refusal): void {
            try {
                throw $refusal;
            } catch (RuntimeException) {
            }
        },
        'execute' => fn (int $i): bool => $statement->execute(),
        'query-new' => fn (int $i): mixed => $database->query("SELECT 1 AS c{$i}x"),
        'query-long' => fn (int $i): mixed => $database->query("SELECT $i WHERE 0 IN ($list)"),
        'stat' => fn (int $i): bool => file_exists('/'),
        'read' => fn (int $i): mixed => fread($file, 1),
    };
}

/** Of all threads. Sonde takes its own out of getrusage(). */
function process_cpu(): int
{
    return array_sum(array_map(fn ($file) => (int) file_get_contents($file), glob('/proc/self/task/*/schedstat')));
}

/** @param list<string> $spans */
function repeat(Closure $action, array $spans): int
{
    $i = 0;
    foreach ($spans as $seconds) {
        for ([$first, $cpu, $end] = [$i, process_cpu(), hrtime(true) + (float) $seconds * 1e9]; hrtime(true) < $end;) {
            for ($last = $i + 100; $i < $last; $i++) {
                $action($i);
            }
        }
        echo (process_cpu() - $cpu) / ($i - $first), "\n";
    }
    return $i;
}

function calls(int $depth, Closure $work): int
{
    return $depth ? calls($depth - 1, $work) + 0 : $work();
}

function do_action(string $hook, int $depth, Closure $work): int
{
    return $depth ? do_action('init', $depth - 1, $work) + 0 : $work();
}

function hooks(int $depth, Closure $work): int
{
    return do_action('init', $depth, $work);
}

function delegate(int $depth, Closure $work): Generator
{
    $depth ? yield from delegate($depth - 1, $work) : yield $work();
}

function generators(int $depth, Closure $work): int
{
    return delegate($depth, $work)->current();
}

function fibers(int $depth, Closure $work): int
{
    $fiber = new Fiber(fn (): int => $depth ? fibers($depth - 1, $work) : $work());
    $fiber->start();
    return $fiber->getReturn();
}

$argv[2]((int) $argv[3], fn (): int => repeat(action($argv[1]), array_slice($argv, 4)));
