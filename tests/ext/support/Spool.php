<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** Reads a spool as a user would, also while it grows. $options are the command's filters. */
final class Spool
{
    public function __construct(public readonly string $path)
    {
    }

    /** The paths of the recordings. */
    public function files(): array
    {
        return glob("$this->path/*/*.sonde");
    }

    /** Without the test's own directory, whose random name could hold any hex digits. */
    public function contents(): string
    {
        return str_replace(\scratch(), '', implode(array_map('file_get_contents', $this->files())));
    }

    public function bytes(): int
    {
        clearstatcache();
        return array_sum(array_map(fn ($file) => (int) @filesize($file), $this->files()));
    }

    /** See docs/report-json.md. */
    public function report(string $type = 'wall', string ...$options): array
    {
        return \sonde('report', '--json', '-t', $type, ...$options, ...[$this->path])->json();
    }

    /** ['root;...;leaf' => value]. Empty while there is no recording. */
    public function stacks(string $type = 'wall', string ...$options): array
    {
        return \folded($this->export('folded', '-t', $type, ...$options));
    }

    /** The total under one function. */
    public function total(string $function, string $type = 'wall', string ...$options): int
    {
        return \folded_total($this->stacks($type, ...$options), $function);
    }

    /** Requests by start: name, pid, tid, ts and dur (microseconds), and the fields of the trace export. */
    public function requests(string ...$options): array
    {
        return $this->intervals('request', $options);
    }

    /** The engine's events by start, in the same form, or those with one name. */
    public function events(?string $name = null): array
    {
        $events = $this->intervals('engine', []);
        return array_values(array_filter($events, fn ($event) => $name === null || $event['name'] === $name));
    }

    /** Waits until so many requests have finished, and returns all. */
    public function await(int $count, string ...$options): array
    {
        return \eventually(function () use ($count, $options) {
            $requests = $this->requests(...$options);
            return count(array_filter(array_column($requests, 'finished'))) >= $count ? $requests : null;
        }, "$count finished requests are in the spool");
    }

    private function export(string $format, string ...$options): string
    {
        return $this->bytes() ? \sonde('export', '-f', $format, ...$options, ...[$this->path])->ok()->stdout : '';
    }

    private function intervals(string $category, array $options): array
    {
        $found = [];
        foreach (json_decode($this->export('trace', ...$options), true)['traceEvents'] ?? [] as $index => $event) {
            if ($event['cat'] === $category && $event['ph'] === 'e') {
                $found[$event['id']]['dur'] = $event['ts'] - $found[$event['id']]['ts'];
            } elseif ($event['cat'] === $category) {
                $found[$event['id'] ?? $index] = $event['args'] + $event + ['dur' => 0];
            }
        }
        usort($found, fn ($a, $b) => $a['ts'] <=> $b['ts']);
        return $found;
    }
}
