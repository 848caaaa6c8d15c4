<?php

// The OpenTelemetry Collector: any build that has the otlp receiver and the file exporter.

declare(strict_types=1);

use Sonde\Tests\Process;

require_once __DIR__ . '/support/fleet.php';

const COLLECTOR_TYPES = [
    'alloc' => 'alloc_space', 'alloc-count' => 'alloc_objects', 'heap' => 'inuse_space', 'io-read' => 'io_read',
    'io-write' => 'io_write', 'retained' => 'retained_space',
];

function collector_start(int $port, string $signal = 'profiles'): Process
{
    $binary = real_path('OpenTelemetry Collector', 'SONDE_TEST_OTELCOL', 'otelcol');
    $config = scratch('collector.yaml', json_encode([
        'receivers' => ['otlp' => ['protocols' => ['http' => ['endpoint' => "127.0.0.1:$port"]]]],
        'exporters' => ['file' => ['path' => scratch('received-' . uniqid() . '.json')]],
        'service' => [
            'telemetry' => ['metrics' => ['level' => 'none']],
            'pipelines' => [$signal => ['receivers' => ['otlp'], 'exporters' => ['file']]],
        ],
    ], JSON_UNESCAPED_SLASHES));
    $arguments = ['--config', $config, '--feature-gates', 'service.profilesSupport'];
    $collector = start([$binary, ...$arguments], agent_environment());
    wait_for_port($port);
    real_ran('OpenTelemetry Collector', matches('/version (\S+)/', run([$binary, '--version'])->ok()->stdout)[1]);
    return $collector;
}

/** An attribute has its key and its text in place, or in the table of strings. */
function collector_attributes(array $pairs, array $strings): array
{
    $attributes = [];
    foreach ($pairs as $pair) {
        $text = $pair['value']['stringValue'] ?? $strings[$pair['value']['stringValueStrindex']];
        $attributes[$pair['key'] ?? $strings[$pair['keyStrindex']]] = $text;
    }
    return $attributes;
}

function collector_sample(array $sample, array $tables): array
{
    $names = [];
    foreach (array_reverse($tables['stackTable'][$sample['stackIndex']]['locationIndices']) as $location) {
        $function = $tables['functionTable'][$tables['locationTable'][$location]['lines'][0]['functionIndex']];
        $names[] = $tables['stringTable'][$function['nameStrindex']];
    }
    $pairs = array_map(fn ($index) => $tables['attributeTable'][$index], $sample['attributeIndices'] ?? []);
    $attributes = collector_attributes($pairs, $tables['stringTable']);
    // An endpoint that is only a path comes as the route alone.
    $attributes['endpoint'] ??= $attributes['http.route'] ?? '';
    $link = $tables['linkTable'][$sample['linkIndex'] ?? 0];
    return ['stack' => implode(';', $names), 'value' => (int) $sample['values'][0]] + $attributes + $link;
}

/** What collectors that have ended wrote, by sample type. A sample has its resource's attributes and its link. */
function collector_received(): array
{
    $samples = [];
    foreach (array_merge(...array_map('file', glob(scratch('received-*.json')))) as $line) {
        ['dictionary' => $tables, 'resourceProfiles' => $resources] = json_decode($line, true);
        foreach ($resources as $resource) {
            $shared = collector_attributes($resource['resource']['attributes'], $tables['stringTable']);
            foreach ($resource['scopeProfiles'][0]['profiles'] as $profile) {
                $type = $tables['stringTable'][$profile['sampleType']['typeStrindex']];
                foreach ($profile['samples'] as $sample) {
                    $samples[$type][] = collector_sample($sample, $tables) + $shared;
                }
            }
        }
    }
    return $samples;
}

function collector_totals(array $received, string $type, string $key): array
{
    $totals = [];
    foreach ($received[COLLECTOR_TYPES[$type] ?? $type] as $sample) {
        $totals[$sample[$key] ?? ''] = ($totals[$sample[$key] ?? ''] ?? 0) + $sample['value'];
    }
    ksort($totals);
    return $totals;
}

test("the Collector gets the report's totals from several hosts, in split requests and across an outage", function () {
    $collector = collector_start($port = free_port());
    fleet_record();
    $agents = fleet_agents('otlp', "http://127.0.0.1:$port", '--details');
    eventually('fleet_is_shipped', 'the spools are shipped', 60);

    $collector->stop()->ok();
    fleet_worker('web2');
    await_message($agents['web2'], 'the data is kept');
    $collector = collector_start($port);
    eventually('fleet_is_shipped', 'the rest is shipped', 60);
    $said = implode(array_map(fn ($agent) => $agent->stop()->ok()->stderr, $agents));
    same([], preg_grep('/reject|lost|remarked/', explode("\n", $said)));
    $collector->stop()->ok();

    $received = collector_received();
    $key = ['host' => 'host.name', 'endpoint' => 'endpoint'];
    fleet_same_totals(fn ($type, $label) => collector_totals($received, $type, $key[$label]), 'at the Collector');
    foreach ([...FLEET_SUMMED, ...FLEET_GAUGES] as $type) {
        same(spool_totals($type, 'fleet', '--details'), collector_totals($received, $type, 'stack'), "$type by stack");
    }
    contains(';PDO::query;[sql] ' . FLEET_STATEMENT, implode(array_column($received['wall'], 'stack')));
    $ofGiant = array_sum(spool_totals('cpu', 'fleet', '--label', 'endpoint=GET /giant'));
    same($ofGiant, collector_totals($received, 'cpu', 'http.route')['/giant']);
    same(17_002, count(collector_totals($received, 'cpu', 'spanId')));
    check(collector_totals($received, 'cpu', 'traceId')[FLEET_TRACE] > 0, 'the trace has time');
    same(['shop'], array_keys(collector_totals($received, 'cpu', 'service.name')));
});

test('a Collector without a pipeline for profiles is named as the fault, and the data waits for one', function () {
    $collector = collector_start($port = free_port(), 'traces');
    fleet_worker('web1');
    $arguments = ['--to', 'otlp', '--url', "http://127.0.0.1:$port", '--once', 'fleet/web1'];
    matches('/answered 404 .* takes profiles; the data is kept/', start_agent($arguments)->wait()->exits(1)->stderr);
    $collector->stop()->ok();

    $collector = collector_start($port);
    start_agent($arguments)->wait()->ok();
    $collector->stop()->ok();
    same(fleet_report('wall', 'endpoint'), collector_totals(collector_received(), 'wall', 'endpoint'));
});
