<?php

// Guards the bounds on memory and requests. `make bench-agent` measures the CPU time.

declare(strict_types=1);

use Sonde\Tests\Recording;
use Sonde\Tests\Server;

require_once __DIR__ . '/support/agent.php';

/** A minute of one busy worker at 100 Hz over 300 stacks of 30 frames, as chunks that any header can precede. */
function busy_minute(Recording $worker): string
{
    static $request = 0;
    $before = strlen($worker->bytes());
    $trunk = array_map(fn ($depth) => "Framework\\Layer$depth::handle /app/vendor/Layer$depth.php:9", range(1, 28));
    for ($i = 0; $i < 600; $i++) {
        $request++;
        for ($k = 0; $k < 10; $k++) {
            $stack = [...$trunk, 'App\Page' . $request % 30 . '::show /app/Page.php:5', "step$k /app/steps.php:7"];
            $worker->sample($k % 2, $stack, [10_000], ($i * 10 + $k) * 10_000, $request);
        }
        $worker->request($request, '/page/' . $request % 30, $i * 100_000, 100_000);
        $i % 5 || $worker->chunk();
    }
    return substr($worker->bytes(), $before);
}

test('a minute of 200 busy workers takes under 100 MB and a few requests, minute after minute', function () {
    if (str_contains(file_get_contents(built('sonde')), '__asan_init')) {
        skip('the sanitizer has costs of its own');
    }
    $model = worker(1);
    $minutes = array_map(fn () => busy_minute($model), range(1, 2));
    $paths = array_map(fn ($pid) => spool(worker($pid, age: 60)), range(1, 200));
    $servers = array_map(fn ($backend) => (new Server($backend))->plan(decode: false), BACKENDS);
    $peaks = [];
    foreach ($minutes as $minute) {
        array_map(fn ($path) => file_put_contents($path, $minute, FILE_APPEND), $paths);
        foreach ($servers as $server) {
            $before = count($server->requests());
            $peak = peak_memory_of_shipping($server);
            check($peak < 100e6, "$server->backend took $peak bytes");
            within($peaks[$server->backend] ??= $peak, $peak, 4 << 20, 'the peak memory');
            within(2, count($server->requests()) - $before, 1, 'the number of requests');
        }
    }
});
