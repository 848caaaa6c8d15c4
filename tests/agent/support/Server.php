<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** A back end on a loopback address of its own, and what it has received. */
final class Server
{
    /** Each back end's name for a TYPE. */
    private const TYPES = [
        'pyroscope' => ['exceptions' => 'exception'],
        'otlp' => [],
        'datadog' => [
            'cpu' => 'cpu-time', 'wall' => 'wall-time', 'alloc' => 'alloc-size', 'alloc-count' => 'alloc-samples',
            'heap' => 'heap-live-size', 'exceptions' => 'exception-samples',
        ],
    ];
    private const COMMON_TYPES = [
        'alloc' => 'alloc_space', 'alloc-count' => 'alloc_objects', 'heap' => 'inuse_space',
        'io-read' => 'io_read', 'io-write' => 'io_write', 'retained' => 'retained_space',
    ];

    public readonly string $url;
    private readonly string $directory;
    private array $requests = [];

    public function __construct(public readonly string $backend, string $address = 'tcp://127.0.0.1:0', array $tls = [])
    {
        \program('protoc');
        $this->directory = Suite::temporaryDirectory();
        $this->plan();
        $arguments = [$backend, $address, $this->directory, json_encode($tls)];
        $process = \start([PHP_BINARY, __DIR__ . '/serve.php', ...$arguments]);
        $name = trim(\eventually($process->stdout(...), 'the server listens'));
        $this->url = ['tcp' => 'http', 'tls' => 'https', 'unix' => 'unix'][strtok($address, ':')] . "://$name";
    }

    /**
     * An answer is a status; an array of `status`, `headers` and `body`; 'hang' or 'drop', for none; or 'lose', which
     * takes the data and gives none.
     *
     * answers: for the next requests. otherwise: for those after. services: by Pyroscope's service_name.
     * require: headers, without which the answer is 401. path: instead of the API's. decode: false saves time.
     * series: Pyroscope's limit on them. segments: seconds for which it gathers requests and then answers them all, as
     * Pyroscope 2 does; a request's `segment` is the number of its gathering.
     */
    public function plan(mixed ...$orders): self
    {
        file_put_contents("$this->directory/plan.new", serialize($orders + ['from' => count($this->requests())]));
        rename("$this->directory/plan.new", "$this->directory/plan");
        return $this;
    }

    /** Fails the test if any broke a rule. */
    public function requests(): array
    {
        while (is_file($file = "$this->directory/" . count($this->requests))) {
            $this->requests[] = $request = unserialize(file_get_contents($file));
            \same(null, $request['violation'] ?? null, "what $this->backend refuses");
        }
        return $this->requests;
    }

    /** The requests whose data it took, wholly or in part. */
    public function taken(): array
    {
        return array_values(array_filter($this->requests(), fn ($request) => $request['taken']));
    }

    /** With a TYPE, only the profiles that have it. */
    public function profiles(?string $type = null, ?array $requests = null): array
    {
        $all = array_merge(...array_column($requests ?? $this->taken(), 'profiles'));
        return array_values(array_filter($all, fn ($one) => !$type || isset($one['types'][$this->name($type)])));
    }

    /** The samples that have a value of the TYPE, which is added as `value`; `all` has the profile's labels too. */
    public function samples(string $type, ?array $requests = null): array
    {
        $samples = [];
        foreach ($this->profiles($type, $requests) as $profile) {
            foreach ($profile['samples'] as $sample) {
                if ($value = $sample['values'][$this->name($type)]) {
                    $samples[] = $sample + ['value' => $value, 'all' => $sample['labels'] + $profile['labels']];
                }
            }
        }
        return $samples;
    }

    /** Totals by folded stack or, with $label, by that label's value. */
    public function totals(string $type, ?string $label = null, ?array $requests = null): array
    {
        $totals = [];
        foreach ($this->samples($type, $requests) as $sample) {
            $key = $label === null ? implode(';', $sample['stack']) : $sample['all'][$label] ?? '';
            $totals[$key] = ($totals[$key] ?? 0) + $sample['value'];
        }
        ksort($totals);
        return $totals;
    }

    private function name(string $type): string
    {
        return self::TYPES[$this->backend][$type] ?? self::COMMON_TYPES[$type] ?? $type;
    }
}
