<?php

// Recordings of a made-up shop, whose requests do what a test says.

declare(strict_types=1);

use Sonde\Tests\Recording;

const SHOP = '/srv/shop';
const FRONT = [SHOP . '/index.php', 'Kernel::handle ' . SHOP . '/vendor/acme/http/Kernel.php:30'];

/** One request. Each step follows the one before it, and times are milliseconds. */
final class Visit
{
    public int $clock;
    public int $cpu = 0;

    public function __construct(public Recording $recording, public int $id, public int $start)
    {
        $this->clock = $start;
    }

    /** $state is 'cpu', 'sleep' or 'queue'. There is a sample for each millisecond. */
    public function spend(array $stack, float $time, string $state = 'cpu', ?array $operation = null): self
    {
        for ($left = (int) ($time * 1000); $left > 0; $left -= $step) {
            $this->clock += $step = min($left, 1000);
            $this->cpu += $state === 'cpu' ? $step : 0;
            $more = ['time' => $this->clock, 'request' => $this->id, 'operation' => $operation];
            $this->recording->$state([...FRONT, ...$stack], $step, ...$more);
        }
        return $this;
    }

    public function call(array $stack, array $operation, int $count, float $time, string $state = 'sleep'): self
    {
        $this->spend($stack, $time, $state, $operation);
        $duration = (int) ($time * 1000);
        $more = ['time' => $this->clock, 'request' => $this->id];
        $this->recording->calls([...FRONT, ...$stack], $operation, $count, $duration, ...$more);
        return $this;
    }
}

/** A frame of the shop's own code. */
function own(string $function, int $line): string
{
    return "$function " . SHOP . "/src/$function.php:$line";
}

/** Each request first renders for 10 ms and asks three quick queries. $more gets its Visit, and may return its endpoint. */
function shop(int $requests, ?callable $more = null, int $pid = 1000, mixed ...$fields): Recording
{
    $recording = (new Recording($pid))->meta('opcache', '1');
    for ($id = 1, $start = 0; $id <= $requests; $id++, $start = $visit->clock + 1000) {
        $visit = (new Visit($recording, $id, $start))->spend([own('render', 5)], 10)
            ->call([own('menu', 7), 'PDO::query'], ['sql', 'SELECT * FROM menu WHERE id = ?', 'db:3306'], 3, 1);
        $endpoint = $more ? $more($visit) : null;
        $endpoint = is_string($endpoint) ? $endpoint : 'GET /cart';
        $recording->request($id, $endpoint, $start, $visit->clock - $start, $visit->cpu, ...$fields);
    }
    return $recording;
}

function saved(Recording $recording): string
{
    return $recording->save(scratch(bin2hex($recording->id) . '.sonde'));
}

function report_of(Recording $recording, string ...$options): array
{
    return sonde('report', '--json', saved($recording), ...$options)->ok()->json();
}

function text_of(Recording $recording, string ...$options): string
{
    return sonde('report', saved($recording), ...$options)->ok()->stdout;
}
