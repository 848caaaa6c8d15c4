<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** A real Pyroscope 2 on loopback, which reports to nobody. Its data and its address outlast a restart. */
final class Pyroscope
{
    public const IDS = [
        'cpu' => 'process_cpu:cpu:nanoseconds:cpu:nanoseconds',
        'wall' => 'wall:wall:nanoseconds:wall:nanoseconds',
        'alloc' => 'memory:alloc_space:bytes:space:bytes',
        'alloc-count' => 'memory:alloc_objects:count:space:bytes',
        'heap' => 'memory:inuse_space:bytes:space:bytes',
        'exceptions' => 'process_cpu:exception:count:cpu:nanoseconds',
        'operations' => 'operations:operations:count:operations:count',
        'io-read' => 'io:io_read:bytes:space:bytes',
        'io-write' => 'io:io_write:bytes:space:bytes',
        'retained' => 'memory:retained_space:bytes:space:bytes',
    ];
    private const RINGS = [
        'distributor.ring', 'compactor.ring', 'overrides-exporter.ring', 'query-scheduler.ring', 'query-frontend',
        'store-gateway.sharding-ring',
    ];

    public readonly string $url;
    private readonly string $binary;
    private readonly string $directory;
    private readonly array $flags;
    private Process $process;

    /** With $flags beside the defaults. */
    public function __construct(array $flags = [])
    {
        $this->binary = \real_path('Pyroscope', 'SONDE_TEST_PYROSCOPE', 'pyroscope');
        $this->directory = Suite::temporaryDirectory();
        [$http, $grpc, $gossip, $raft] = [\free_port(), \free_port(), \free_port(), \free_port()];
        $this->url = "http://127.0.0.1:$http";
        $addresses = [
            'server.http-listen-address', 'server.grpc-listen-address', 'memberlist.bind-addr',
            'memberlist.advertise-addr', 'ingester.lifecycler.addr', 'segment-writer.lifecycler.addr',
            ...array_map(fn ($ring) => "$ring.instance-addr", self::RINGS),
        ];
        $waits = ['ingester.min-ready-duration', 'metastore.min-ready-duration', 'segment-writer.min-ready-duration'];
        $this->flags = $flags + array_fill_keys($addresses, '127.0.0.1') + array_fill_keys($waits, '0s') + [
            'usage-stats.enabled' => 'false', 'self-profiling.disable-push' => 'true', 'tracing.enabled' => 'false',
            'server.http-listen-port' => $http, 'server.grpc-listen-port' => $grpc,
            'memberlist.bind-port' => $gossip, 'memberlist.advertise-port' => $gossip,
            'metastore.address' => "127.0.0.1:$grpc", 'query-backend.address' => "127.0.0.1:$grpc",
            'metastore.raft.bind-address' => "127.0.0.1:$raft", 'metastore.raft.advertise-address' => "127.0.0.1:$raft",
            'metastore.raft.server-id' => "127.0.0.1:$raft", 'compaction-worker.temp-dir' => $this->directory,
        ];
        $this->start();
        $version = \run([$this->binary, '-version'])->ok();
        \real_ran('Pyroscope', \matches('/version (\S+)/', $version->stdout . $version->stderr)[1]);
    }

    /** With $flags for this run only. */
    public function start(array $flags = []): void
    {
        $flags += $this->flags;
        $arguments = array_map(fn ($name, $value) => "-$name=$value", array_keys($flags), $flags);
        $this->process = \start([$this->binary, ...$arguments], \agent_environment(), cwd: $this->directory);
        \eventually(function (): bool {
            $this->process->running() || \fail('Pyroscope has ended: ' . \shown($this->process->stderr()));
            return $this->http('/ready')[0] === 200;
        }, 'Pyroscope is ready', 120);
    }

    public function stop(int $signal = 15): void
    {
        $this->process->stop($signal, 120);
    }

    /** @return array{int, string} the status, which is 0 without an answer, and the body */
    public function http(string $path, ?string $body = null, string $type = 'application/json'): array
    {
        $post = $body === null ? [] : ['method' => 'POST', 'header' => "Content-Type: $type", 'content' => $body];
        $context = stream_context_create(['http' => $post + ['ignore_errors' => true]]);
        $stream = @fopen($this->url . $path, 'r', false, $context);
        $status = $stream ? (int) explode(' ', stream_get_meta_data($stream)['wrapper_data'][0])[1] : 0;
        return [$status, $stream ? stream_get_contents($stream) : ''];
    }

    /** A method of the query API, over the last two hours. */
    public function query(string $method, array $request = []): array
    {
        $request += ['start' => (time() - 7_200) * 1_000, 'end' => (time() + 60) * 1_000];
        [$status, $body] = $this->http("/querier.v1.QuerierService/$method", json_encode($request));
        \same(200, $status, "the status of $method ($body)");
        return json_decode($body, true);
    }

    /** What the graphs of a TYPE add up to, for each value of a label. */
    public function totals(string $type, string $label): array
    {
        $request = ['profileTypeID' => self::IDS[$type], 'labelSelector' => '{}', 'groupBy' => [$label], 'step' => 15];
        $totals = [];
        foreach ($this->query('SelectSeries', $request)['series'] ?? [] as $series) {
            $totals[$series['labels'][0]['value'] ?? ''] = (int) array_sum(array_column($series['points'], 'value'));
        }
        ksort($totals);
        return $totals;
    }

    /** The flame graph of a TYPE, or of one span in it, as folded stacks. */
    public function flames(string $type, ?string $span = null): array
    {
        $request = ['profileTypeID' => self::IDS[$type], 'labelSelector' => '{}', 'maxNodes' => 100_000];
        ['names' => $names, 'levels' => $levels] = $span === null
            ? $this->query('SelectMergeStacktraces', $request)['flamegraph']
            : $this->query('SelectMergeSpanProfile', $request + ['spanSelector' => [$span]])['flamegraph'];
        // A level has four numbers for each bar: the gap before it, its width, its own value and its name.
        $stacks = [];
        $callers = [[PHP_INT_MAX, '']];
        foreach (array_slice($levels, 1) as $level) {
            [$bars, $end, $caller] = [[], 0, 0];
            foreach (array_chunk(array_map('intval', $level['values']), 4) as [$gap, $width, $own, $name]) {
                $end += $gap + $width;
                while ($callers[$caller][0] < $end) {
                    $caller++;
                }
                $bars[] = [$end, ($stack = $callers[$caller][1] . $names[$name]) . ';'];
                $stacks += $own ? [$stack => $own] : [];
            }
            $callers = $bars;
        }
        ksort($stacks);
        return $stacks;
    }

    /** The sum of the server's own metrics whose names and labels match. */
    public function metric(string $pattern): float
    {
        preg_match_all("/^$pattern\S* (\S+)$/m", $this->http('/metrics')[1], $found);
        return array_sum($found[1]);
    }
}
