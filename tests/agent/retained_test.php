<?php

declare(strict_types=1);

use Sonde\Tests\Server;

require_once __DIR__ . '/support/agent.php';

$paths = fn (int $bytes) => ['$seen' => [56, 1], '$seen;[]' => [0, 9], '$seen;[];@App\Order' => [$bytes, 9]];
$live = [[['load'], 700, 1, 'Resize'], [['load'], 30, 1, 'Invoice'], [['load'], 4, 1]];

foreach (['pyroscope', 'otlp'] as $backend) {
    test("$backend gets a thread's last retention once, beside the heap", function () use ($backend, $paths, $live) {
        $server = new Server($backend);
        $one = worker(1)->retention($paths(5000), 10)->heap($live, 15)->retention($paths(1000), 20)
            ->retention([], 30, failure: 'killed')->retention($paths(200), 5, thread: 2);
        array_map('spool', [$one, worker(2)->retention($paths(30))]);
        ship($server)->ok();
        same(['$seen' => 168, '$seen;[];App\Order' => 1230], $server->totals('retained'));
        same(spool_totals('retained'), $server->totals('retained'));
        same(['load' => 734], $server->totals('heap'));
        same(['' => 734], $server->totals('heap', 'endpoint'));

        // Neither a retention nor a range without one takes the live heap out of its gauge.
        $one->retention($paths(7), 40);
        foreach ([63, 0] as $bytes) {
            $before = count($server->taken());
            spool($one->cpu(['md5'], 1));
            ship($server)->ok();
            $sum = fn (string $type) => array_sum($server->totals($type, null, array_slice($server->taken(), $before)));
            same([$bytes, 734], [$sum('retained'), $sum('heap')]);
        }
        if ($backend === 'pyroscope') {
            same(['memory:retained_space:bytes:space:bytes'], $server->profiles('retained')[0]['ids']);
        }
    });
}

test('Datadog, which has no type for them, gets no path', function () use ($paths, $live) {
    spool(worker(1)->heap($live, 15)->retention($paths(1000), 20));
    ship($server = new Server('datadog'))->ok();
    same(['load' => 734], $server->totals('heap'));
    lacks('$seen', gzdecode($server->profiles()[0]['pprof']));
});

test('an OTLP file has the paths, and the live heap by its allocating endpoint', function () use ($paths, $live) {
    spool(worker(1)->heap($live, 15)->retention($paths(1000), 20));
    $body = sonde('export', '-f', 'otlp', 'spool')->ok()->stdout;
    $values = [];
    foreach (Sonde\Tests\Wire::otlp(['content-type' => 'application/x-protobuf'], $body) as $profile) {
        foreach ($profile['samples'] as $sample) {
            $key = $sample['labels']['endpoint'] ?? implode(';', $sample['stack']);
            $values[key($profile['types'])][$key] = current($sample['values']);
        }
    }
    array_walk($values, fn (&$each) => ksort($each));
    same(['$seen' => 56, '$seen;[];App\Order' => 1000], $values['retained_space']);
    same(['Invoice' => 30, 'Resize' => 700, 'load' => 4], $values['inuse_space']);
});
