<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** One answer of /metrics. Names are given without the prefix `sonde_`, and labels as named arguments. */
final class Scrape
{
    /** @var array<string, array{name: string, labels: array<string, string>, value: float}> by the series' own text */
    public readonly array $series;

    public function __construct(public readonly string $text)
    {
        $series = [];
        foreach (preg_grep('/^(#|$)/', explode("\n", $text), PREG_GREP_INVERT) as $line) {
            [, $key, $name, $pairs, $value] = \matches('/^(sonde_(\w+)(?:\{(.*)\})?) ([\d.]+)$/D', $line, 'a line');
            preg_match_all('/(\w+)="((?:[^"\\\\]|\\\\.)*+)"/', $pairs, $found);
            $unescape = fn (string $text) => strtr($text, ['\\\\' => '\\', '\\"' => '"', '\\n' => "\n"]);
            $labels = array_combine($found[1], array_map($unescape, $found[2]));
            \check(!isset($series[$key]), "$key stands once");
            $series[$key] = ['name' => $name, 'labels' => $labels, 'value' => (float) $value];
        }
        $this->series = $series;
    }

    /** The sum of the series that have these labels, or null if there is none. */
    public function sum(string $name, string ...$labels): int|float|null
    {
        $values = array_column($this->select($name, $labels), 'value');
        $sum = round(array_sum($values), 6);
        return $values === [] ? null : ($sum === floor($sum) ? (int) $sum : $sum);
    }

    /** The sums for each value of a label, sorted by it. */
    public function by(string $label, string $name, string ...$labels): array
    {
        $sums = [];
        foreach ($this->select($name, $labels) as $each) {
            $sums[$each['labels'][$label]] = ($sums[$each['labels'][$label]] ?? 0) + (int) $each['value'];
        }
        ksort($sums);
        return $sums;
    }

    /** Fails if a counter that both have has gone down, or the total of its name. */
    public function follows(self $earlier): self
    {
        $counters = array_filter($earlier->series, fn ($s) => preg_match('/_(total|bucket|sum|count)$/', $s['name']));
        foreach (array_intersect_key($counters, $this->series) as $key => $before) {
            \check($this->series[$key]['value'] >= $before['value'], "$key has not gone down");
        }
        foreach (array_unique(array_column($counters, 'name')) as $name) {
            \check($this->sum($name) >= $earlier->sum($name), "the total of $name has not gone down");
        }
        return $this;
    }

    private function select(string $name, array $labels): array
    {
        return array_filter($this->series, fn ($s) => $s['name'] === $name && !array_diff_assoc($labels, $s['labels']));
    }
}
