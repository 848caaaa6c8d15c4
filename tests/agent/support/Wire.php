<?php

declare(strict_types=1);

namespace Sonde\Tests;

/**
 * Decodes requests with protoc, and throws if one breaks a rule of its back end.
 *
 * Each gives a list of profiles with `labels`, `types` (name => unit), `period_type`, `period`, `time`, `duration` and
 * `samples`. A sample has `stack` (names from the root), `labels` and `values` (by type).
 */
final class Wire
{
    public static function pyroscope(array $headers, string $body): array
    {
        self::rule(($headers['content-type'] ?? '') === 'application/proto', 'the content type is application/proto');
        $push = self::protoc('Push', $body);
        self::rule(count($push['series']) === 1 && count($push['series'][0]['sample']) === 1, 'one profile a request');
        $labels = [];
        foreach ($push['series'][0]['label'] as $pair) {
            self::put($labels, $pair['name'][0], $pair['value'][0]);
        }
        $profile = ['labels' => $labels] + self::pprof($push['series'][0]['sample'][0]['profile'][0]);
        self::rule(isset($labels['__name__']) && ($labels['__delta__'] ?? '') === 'false', '__name__ and __delta__');
        self::rule($profile['size'] <= 2_000_000, 'a profile fits in the burst');
        self::rule(count($profile['samples']) <= 16_000, 'at most 16,000 samples');
        $age = time() - $profile['time'] / 1e9;
        self::rule($age < 3600 && $age > -600, 'a recent time');
        foreach ($profile['samples'] as $sample) {
            self::rule(count($sample['stack']) <= 1000, 'at most 1,000 frames');
            self::rule(min($sample['values']) >= 0 && max($sample['values']) > 0, 'positive values');
            self::rule(!array_intersect_key($sample['labels'], $labels), 'no series label hides that of a sample');
            self::rule(count($sample['labels'] + $labels) <= 30, 'at most 30 labels');
            foreach ($sample['labels'] + $labels as $name => $value) {
                self::rule(preg_match('/^[a-zA-Z_]\w{0,1023}$/D', "$name") === 1, "a valid label name: $name");
                self::rule(is_string($value) && strlen($value) <= 2048, "a text of at most 2,048 bytes in $name");
            }
        }
        $profile['ids'] = [];
        foreach ($profile['types'] as $type => $unit) {
            $profile['ids'][] = "{$labels['__name__']}:$type:$unit:{$profile['period_type']}";
        }
        return [$profile];
    }

    public static function datadog(array $headers, string $body): array
    {
        $type = $headers['content-type'] ?? '';
        self::rule(preg_match('~^multipart/form-data; boundary=([\w-]{1,70})$~D', $type, $found) === 1, 'a form');
        self::rule(isset($headers['dd-evp-origin'], $headers['dd-evp-origin-version']), 'the origin headers');
        self::rule(!isset($headers['content-encoding']), 'only the attachment is compressed');
        $container = isset($headers['datadog-container-id']) ? "ci-{$headers['datadog-container-id']}" : null;
        $entity = $headers['datadog-entity-id'] ?? null;
        self::rule($entity === $container || (!$container && preg_match('/^in-\d+$/D', $entity)), 'one container');
        $parts = explode("\r\n--$found[1]", "\r\n$body");
        self::rule(count($parts) === 4 && $parts[0] === '' && $parts[3] === "--\r\n", 'two parts');
        [$eventHead, $json] = explode("\r\n\r\n", $parts[1], 2);
        [$pprofHead, $pprof] = explode("\r\n\r\n", $parts[2], 2);
        self::rule(str_contains($eventHead, 'form-data; name="event"; filename="event.json"'), 'the event is first');
        self::rule(str_contains($eventHead, 'Content-Type: application/json'), 'the event is JSON');
        self::rule(str_ends_with($pprofHead, 'name="profile.pprof"; filename="profile.pprof"'), 'the attachment');

        $event = json_decode($json, true, 10, JSON_THROW_ON_ERROR);
        $fixed = [$event['version'], $event['family'], $event['attachments']];
        self::rule($fixed === ['4', 'php', ['profile.pprof']], 'version, family and attachments');
        foreach (['start', 'end'] as $key) {
            self::rule(preg_match('/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{9}Z$/D', $event[$key]) === 1, "the $key time");
        }
        self::rule($event['start'] < $event['end'], 'the start is before the end');
        $started = $event['info']['application']['start_time'];
        self::rule(preg_match('/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/D', $started) === 1, 'a start_time in seconds');
        self::rule(strncmp($started, $event['start'], 19) <= 0, 'the application starts before its profile');
        $tags = [];
        foreach (explode(',', $event['tags_profiler']) as $tag) {
            self::rule(preg_match('/^([^:]+):(.*[^:])$/D', $tag, $found) === 1, "a valid tag: $tag");
            self::put($tags, $found[1], $found[2]);
        }
        self::rule(isset($tags['service'], $tags['runtime-id']) && $tags['language'] === 'php', 'the main tags');
        $profile = ['labels' => $tags, 'event' => $event, 'pprof' => $pprof, 'heads' => [$eventHead, $pprofHead]];
        $profile += self::pprof($pprof);
        self::rule($profile['period_type'] === 'wall-time:nanoseconds', 'the period is wall time');
        foreach ($profile['samples'] as $sample) {
            $labels = $sample['labels'];
            self::rule(is_int($labels['thread id'] ?? null) && isset($labels['thread name']), 'the thread labels');
            self::rule(count($sample['stack']) <= 512, 'at most 512 frames');
            $end = $labels['end_timestamp_ns'] ?? $profile['time'];
            $inRange = $end >= $profile['time'] && $end <= $profile['time'] + $profile['duration'];
            // Datadog's own profiler has events outside its range.
            self::rule($inRange || $headers['dd-evp-origin'] !== 'sonde', 'times in range');
        }
        return [$profile];
    }

    public static function otlp(array $headers, string $body): array
    {
        self::rule(($headers['content-type'] ?? '') === 'application/x-protobuf', 'the exact content type');
        $body = ($headers['content-encoding'] ?? '') === 'gzip' ? gzdecode($body) : $body;
        self::rule(strlen($body) <= 4 << 20, 'at most 4 MiB');
        $request = self::protoc('Otlp', $body);
        $tables = $request['dictionary'][0];
        $zeroes = ['text' => '', 'link' => ['trace' => [str_repeat("\0", 16)], 'span' => [str_repeat("\0", 8)]]];
        foreach (['mapping', 'location', 'function', 'link', 'text', 'attribute', 'stack'] as $name) {
            self::rule($tables[$name][0] === ($zeroes[$name] ?? []), "the $name table starts with a zero entry");
            $distinct = array_unique(array_map('serialize', $tables[$name]));
            self::rule(count($distinct) === count($tables[$name]), "the $name table has no duplicates");
        }
        $profiles = [];
        foreach ($request['resource_profiles'] ?? [] as $resource) {
            $labels = [];
            foreach ($resource['resource'][0]['attribute'] as $pair) {
                self::put($labels, $pair['key'][0], $pair['value'][0]['text'][0]);
            }
            self::rule(isset($labels['service.name']), 'a service.name');
            foreach ($resource['scope_profiles'][0]['profile'] as $profile) {
                [$type, $unit] = self::valueType($profile['sample_type'][0], $tables['text']);
                $profiles[] = self::timing($profile, $tables['text']) + [
                    'labels' => $labels,
                    'types' => [$type => $unit],
                    'samples' => array_map(fn ($one) => self::otlpSample($one, $type, $tables), $profile['sample']),
                ];
            }
        }
        return $profiles;
    }

    private static function otlpSample(array $sample, string $type, array $tables): array
    {
        $attributes = function (array $of) use ($tables): array {
            $pairs = [];
            foreach ($of['attribute'] ?? [] as $index) {
                $entry = $tables['attribute'][$index];
                self::put($pairs, $tables['text'][$entry['key'][0]], $entry['value'][0]['text'][0]);
            }
            return $pairs;
        };
        $stack = $places = [];
        foreach (array_reverse($tables['stack'][$sample['stack'][0]]['location']) as $index) {
            $location = $tables['location'][$index];
            self::rule($attributes($location) === ['profile.frame.type' => 'php'], 'the frame type');
            $function = $tables['function'][$location['line'][0]['function'][0]];
            $stack[] = $tables['text'][$function['name'][0]];
            $places[] = $tables['text'][$function['file'][0] ?? 0] . ':' . ($location['line'][0]['line'][0] ?? 0);
        }
        self::rule(count($sample['value']) === 1, 'one value a sample');
        $link = isset($sample['link']) ? $tables['link'][$sample['link'][0]] : null;
        self::rule(!$link || [strlen($link['trace'][0]), strlen($link['span'][0])] === [16, 8], 'the sizes of ids');
        $labels = $attributes($sample);
        self::rule(preg_match('~^/(?!.*\?\w+=)~', $labels['http.route'] ?? '/') === 1, 'http.route is a path template');
        $methods = '/^(CONNECT|DELETE|GET|HEAD|OPTIONS|PATCH|POST|PUT|QUERY|TRACE|_OTHER)$/D';
        self::rule(preg_match($methods, $labels['http.request.method'] ?? 'GET') === 1, 'a known method');
        return [
            'stack' => $stack,
            'places' => $places,
            'labels' => $labels,
            'values' => [$type => $sample['value'][0]],
            'link' => $link ? bin2hex($link['trace'][0]) . '/' . bin2hex($link['span'][0]) : null,
        ];
    }

    /** In gzip or zstd. Also gives `places`, each function's "FILE:LINE"s, and the `units` of labels. */
    public static function pprof(string $packed): array
    {
        $plain = str_starts_with($packed, "\x28\xb5\x2f\xfd") ? self::unzstd($packed) : gzdecode($packed);
        $pprof = self::protoc('Pprof', $plain);
        $texts = $pprof['text'];
        self::rule($texts[0] === '', 'string 0 is empty');
        $types = $functions = $names = $places = $units = $samples = [];
        foreach ($pprof['sample_type'] as $type) {
            self::put($types, ...self::valueType($type, $texts));
        }
        foreach ($pprof['function'] ?? [] as $function) {
            $named = [$texts[$function['name'][0]], $texts[$function['file'][0] ?? 0]];
            self::put($functions, $function['id'][0], $named);
        }
        foreach ($pprof['location'] ?? [] as $location) {
            [$name, $file] = $functions[$location['line'][0]['function'][0]];
            self::put($names, $location['id'][0], $name);
            $places[$name][] = "$file:" . ($location['line'][0]['line'][0] ?? 0);
        }
        foreach ($pprof['sample'] ?? [] as $sample) {
            $labels = [];
            foreach ($sample['label'] ?? [] as $label) {
                self::rule(count($label) > 1, 'a label has a text, a number or a unit');
                $value = isset($label['text']) ? $texts[$label['text'][0]] : $label['number'][0] ?? 0;
                self::put($labels, $texts[$label['key'][0]], $value);
                $units[$texts[$label['key'][0]]] = $texts[$label['unit'][0] ?? 0];
            }
            $samples[] = [
                'stack' => array_map(fn ($id) => $names[$id], array_reverse($sample['location'])),
                'labels' => $labels,
                'values' => array_combine(array_keys($types), $sample['value']),
            ];
        }
        $size = strlen($plain);
        return self::timing($pprof, $texts) + compact('types', 'samples', 'places', 'units', 'size');
    }

    private static function unzstd(string $packed): string
    {
        $zstd = proc_open(['zstd', '-dc'], [self::fileOf($packed), ['pipe', 'w']], $pipes);
        $plain = stream_get_contents($pipes[1]);
        self::rule(proc_close($zstd) === 0, 'zstd unpacks the profile');
        return $plain;
    }

    /** @return resource */
    private static function fileOf(string $bytes)
    {
        $file = tmpfile();
        fwrite($file, $bytes);
        rewind($file);
        return $file;
    }

    private static function timing(array $profile, array $texts): array
    {
        self::rule(isset($profile['time'], $profile['duration'], $profile['period']), 'a time, duration and period');
        return [
            'time' => $profile['time'][0],
            'duration' => $profile['duration'][0],
            'period' => $profile['period'][0],
            'period_type' => implode(':', self::valueType($profile['period_type'][0], $texts)),
        ];
    }

    private static function valueType(array $type, array $texts): array
    {
        return [$texts[$type['type'][0]], $texts[$type['unit'][0]]];
    }

    /** Every field is a list. protoc itself refuses text that is not UTF-8. */
    private static function protoc(string $message, string $bytes): array
    {
        $command = ['protoc', '-I', __DIR__, "--decode=$message", 'wire.proto'];
        $protoc = proc_open($command, [self::fileOf($bytes), ['pipe', 'w']], $pipes);
        $current = $outer = [];
        while (($line = fgets($pipes[1])) !== false) {
            $line = trim($line);
            self::rule(!ctype_digit($line[0]), 'only known fields');
            if ($line === '}') {
                $inner = $current;
                [$current, $name] = array_pop($outer);
                $current[$name][] = $inner;
            } elseif (str_ends_with($line, ' {')) {
                $outer[] = [$current, substr($line, 0, -2)];
                $current = [];
            } else {
                [$name, $value] = explode(': ', $line, 2);
                $current[$name][] = $value[0] === '"' ? stripcslashes(substr($value, 1, -1)) : (int) $value;
            }
        }
        self::rule(proc_close($protoc) === 0, "protoc decodes the $message");
        return $current;
    }

    private static function put(array &$table, string|int $key, mixed $value): void
    {
        self::rule(!isset($table[$key]), "$key comes once");
        $table[$key] = $value;
    }

    private static function rule(bool $holds, string $rule): void
    {
        if (!$holds) {
            throw new \UnexpectedValueException("broken rule: $rule");
        }
    }
}
