<?php

// Datadog's intake is closed, so Sonde's upload is compared with the one that Datadog's profiler makes of one script.

declare(strict_types=1);

use Sonde\Tests\Server;

require_once __DIR__ . '/support/programs.php';
require_once __DIR__ . '/../agent/support/agent.php';

alone();

const DATADOG_VARIABLES = [
    'DD_SERVICE' => 'shop', 'DD_ENV' => 'prod', 'DD_VERSION' => '1.2', 'DD_TAGS' => 'team:web,url:http://x',
    'DD_GIT_COMMIT_SHA' => 'abc', 'DD_GIT_REPOSITORY_URL' => 'https://me:pw@git.test/a.git',
    'DD_EXTERNAL_ENV' => 'it-false', 'DD_PROFILING_ALLOCATION_SAMPLING_DISTANCE' => '131072',
    'DD_PROFILING_EXPERIMENTAL_IO_ENABLED' => '1', 'DD_PROFILING_EXPERIMENTAL_HEAP_LIVE_ENABLED' => '1',
];

/** @return array{Server, Server} what got Datadog's upload, and what got Sonde's */
function datadog_uploads(string $script, array $env): array
{
    $profiler = real_path("Datadog's profiler", 'SONDE_TEST_DATADOG');
    program('zstd');
    scratch('included.php', '<?php App\nap();');
    [$theirs, $ours] = [new Server('datadog'), new Server('datadog')];
    $php = fn (string ...$settings) => run(
        [php_binary(), '-n', ...array_merge(...array_map(fn ($line) => ['-d', $line], $settings)), $script],
        agent_environment($env + ['DD_TRACE_AGENT_URL' => $theirs->url]),
        cwd: scratch(),
    )->stdout;
    $spool = scratch('spool-' . uniqid());
    same(
        $php("extension=$profiler", "datadog.trace.agent_url=$theirs->url"),
        $php('extension=' . built('sonde.so'), "sonde.dir=$spool"),
        "the script's output",
    );
    start_agent(['--to', 'datadog', '--url', $ours->url, '--once', $spool], $env)->wait()->ok();
    eventually($theirs->requests(...), "Datadog's profiler has uploaded");
    same([1, 1], [count($theirs->requests()), count($ours->requests())], 'the numbers of uploads');
    real_ran("Datadog's profiler", $theirs->profiles()[0]['labels']['profiler_version']);
    return [$theirs, $ours];
}

function datadog_whole_script(): array
{
    return datadog_uploads(__DIR__ . '/support/datadog_script.php', DATADOG_VARIABLES);
}

/** Says that two maps have what is $shared, and that they differ in nothing but $deliberate: key => [theirs, ours]. */
function datadog_differs(array $deliberate, array $shared, array $theirs, array $ours): void
{
    $differences = [];
    foreach (array_keys($theirs + $ours) as $key) {
        $pair = [$theirs[$key] ?? null, $ours[$key] ?? null];
        $differences += $pair[0] === $pair[1] ? [] : [$key => $pair];
    }
    ksort($deliberate);
    ksort($differences);
    same($deliberate, $differences, 'the list of differences');
    same([], array_values(array_diff($shared, array_keys(array_intersect_key($theirs, $ours)))), 'what both lack');
}

/** Everything around the samples. What changes from run to run is reduced to its form. */
function datadog_envelope(Server $server): array
{
    [[$request], [$profile]] = [$server->requests(), $server->profiles()];
    $form = fn (string $text) => preg_replace('/\d+/', '0', $text);
    [$headers, $tags, $event] = [$request['headers'], $profile['labels'], $profile['event']];
    $headers['content-type'] = strtok($headers['content-type'], '=');
    foreach (['host', 'content-length', 'user-agent', 'dd-evp-origin-version'] as $name) {
        $headers[$name] = $form($headers[$name]);
    }
    $tags = [
        'runtime-id' => preg_replace('/[\da-f]/', 'x', $tags['runtime-id']),
        'process_id' => $form($tags['process_id']),
        'profiler_version' => $form($tags['profiler_version']),
    ] + $tags;
    $event = [
        'start' => strtr($event['start'], '123456789', '000000000'),
        'end' => strtr($event['end'], '123456789', '000000000'),
        'info' => $form(json_encode($event['info'])),
        'internal' => isset($event['internal']['libdatadog_version']) ? "libdatadog's counters" : 'counters',
        'tags_profiler' => 'see the tags',
    ] + $event;
    $facts = [
        'request' => "{$request['method']} {$request['path']}",
        'parts' => $profile['heads'],
        'compression' => str_starts_with($profile['pprof'], "\x1f\x8b") ? 'gzip' : 'zstd',
        'types' => $profile['types'],
        'period' => [$profile['period'], $profile['period_type']],
    ];
    foreach (['header' => $headers, 'tag' => $tags, 'event' => $event] as $group => $values) {
        foreach ($values as $key => $value) {
            $facts["$group $key"] = $value ?? 'null';
        }
    }
    return $facts;
}

/** The labels on the samples of each type and the events of each kind, with their units and what is steady of them. */
function datadog_labels(Server $server): array
{
    $units = $server->profiles()[0]['units'];
    $found = [];
    foreach (['wall', 'alloc', 'heap', 'exceptions', 'file-io-write-size', 'socket-read-size', 'timeline'] as $type) {
        foreach ($server->samples($type) as ['labels' => $labels, 'stack' => $stack]) {
            $group = $type === 'timeline' ? "$stack[0] {$labels['event']}" : $type;
            $found[$group] ??= [];
            foreach (array_diff_key($labels, ['event' => 0]) as $key => $value) {
                $steady = is_string($value) || str_starts_with($key, 'gc ');
                $label = trim($key . ($steady ? '=' . basename("$value") : '') . " $units[$key]");
                $found[in_array($key, ['thread id', 'thread name', 'trace endpoint'], true) ? $key : $group][] = $label;
            }
        }
    }
    return array_map(function (array $labels): string {
        sort($labels);
        return implode(', ', array_unique($labels));
    }, $found);
}

/** The callers of each of the script's naps, and where some frames are. */
function datadog_frames(Server $server): array
{
    $found = [];
    foreach ($server->samples('wall') as ['stack' => $stack]) {
        if (($cut = array_search('[truncated]', $stack, true)) !== false) {
            $found['a deep stack'] = count($stack) . ' frames, cut ' . ($cut ? 'in the middle' : 'at the root');
        } elseif (array_slice($stack, -2) === ['App\nap', 'standard|usleep']) {
            $callers = implode(';', array_slice($stack, 0, -2));
            $found[preg_replace(['~\0.*\$\d+~', '/:\d+/'], [' PLACE', ':LINE'], $callers)] = true;
        }
    }
    foreach (['App\nap', 'App\Cart::fromTrait', 'standard|usleep', '[fatal]', '[eval]', '[gc]'] as $name) {
        $places = array_map('basename', array_unique($server->profiles()[0]['places'][$name]));
        $found["the place of $name"] = implode(', ', $places);
    }
    return $found;
}

test("Sonde's request, parts, event, tags and sample types are Datadog's", function () {
    datadog_differs([
        'compression' => ['zstd', 'gzip'],
        'header dd-evp-origin' => ['datadog-profiling', 'sonde'],
        'header user-agent' => ['DDProf/0.0.0', 'sonde/0.0.0'],
        'event internal' => ["libdatadog's counters", 'counters'],
        // Datadog learns of endpoints only from its tracer.
        'event endpoint_counts' => ['null', ['datadog_script.php' => 1]],
    ], [
        'header datadog-external-env', 'event process_tags', 'tag service', 'tag env', 'tag version', 'tag team',
        'tag url', 'tag git.commit.sha', 'tag git.repository_url', 'tag php.sapi', 'tag runtime_platform',
    ], ...array_map('datadog_envelope', datadog_whole_script()));
});

test("Sonde's labels and events are Datadog's", function () {
    [$time, $script] = ['end_timestamp_ns', 'datadog_script.php'];
    $collection = "$time, gc collected=1 count, gc reason=induced, gc runs=1 count";
    datadog_differs([
        'trace endpoint' => [null, "trace endpoint=$script"],
        // A message can hold private data.
        '[fatal] fatal' => ["$time, message=private", "$time, message=error"],
        // Datadog numbers the collections of a request, and Sonde counts those that an event stands for.
        '[gc] gc' => ["$collection, gc runs=2 count", $collection],
        // Sonde has idle time only between two requests.
        '[idle] idle' => [$time, null],
        // A recording does not say which statement compiled a file.
        '[include] compilation' => ["$time, filename=included.php", "$time, filename=$script, filename=included.php"],
        '[require] compilation' => ["$time, filename=$script", null],
    ], [
        'thread id', 'thread name', 'wall', 'alloc', 'heap', 'exceptions', 'file-io-write-size', 'socket-read-size',
        '[idle] sleeping', '[idle] select', '[eval] compilation',
    ], ...array_map('datadog_labels', datadog_whole_script()));
});

test("Sonde's frames are Datadog's", function () {
    $servers = datadog_whole_script();
    $evalLine = 1 + array_key_first(preg_grep('/^eval/', file(__DIR__ . '/support/datadog_script.php')));
    datadog_differs([
        // These keep the names and markers of Sonde's reports.
        '<?php;App\{closure}' => [true, null],
        '<?php;{closure:datadog_script.php:LINE}' => [null, true],
        '<?php;class@anonymous PLACE::run' => [true, null],
        '<?php;class@datadog_script.php:LINE::run' => [null, true],
        '<?php;Core|Fiber::start' => [true, null],
        '<?php;Core|Fiber::start;[fiber]' => [null, true],
        'a deep stack' => ['512 frames, cut at the root', '512 frames, cut in the middle'],
        // A recording has no stack for this event.
        'the place of [eval]' => ["datadog_script.php:$evalLine", ':0'],
    ], [
        '<?php;<?php', '<?php;App\Cart::fromTrait', '<?php;App\Cart::__call', '<?php;App\Base::inherited',
        '<?php;Core|Generator::current;App\Cart::generate', '<?php;Reflection|ReflectionFunction::invoke',
    ], ...array_map('datadog_frames', $servers));
});

test('both scale their samples to the true totals', function () {
    $truths = [
        ['wall', 'App\nap', 1.1e9], ['alloc', 'App\keep', 30e6], ['heap', 'App\keep', 30e6],
        ['heap-live-samples', 'App\keep', 30], ['exceptions', 'App\raise', 50_000],
        ['file-io-write-size', 'App\transfer', 40e6], ['file-io-write-size-samples', 'App\transfer', 40],
        ['socket-read-size', 'App\transfer', 40e6], ['socket-read-size-samples', 'App\transfer', 5_000],
    ];
    foreach (array_combine(['Datadog', 'Sonde'], datadog_whole_script()) as $who => $server) {
        foreach ($truths as [$type, $function, $truth]) {
            // Datadog has about 400 samples of I/O and 500 of exceptions, so this is five standard deviations.
            within($truth, folded_total($server->totals($type), $function), $truth / 4, "$who's $type");
        }
    }
});

test("Datadog's switches leave the same sample types, and an unnamed service has the same name", function () {
    $script = scratch('job.php', '<?php usleep(100_000);');
    $base = ['DD_PROFILING_EXPERIMENTAL_HEAP_LIVE_ENABLED' => '0', 'DD_TAGS' => 'team:web region:eu'];
    foreach (['ALLOCATION', 'EXCEPTION', 'TIMELINE'] as $switch) {
        [$theirs, $ours] = array_map(
            fn ($server) => array_intersect_key(
                datadog_envelope($server),
                array_flip(['types', 'tag service', 'tag team', 'tag region']),
            ),
            datadog_uploads($script, ["DD_PROFILING_{$switch}_ENABLED" => 'false'] + $base),
        );
        datadog_differs([], ['types', 'tag service', 'tag team'], $theirs, $ours);
    }
});
