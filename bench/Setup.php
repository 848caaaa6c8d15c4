<?php

declare(strict_types=1);

namespace Sonde\Bench;

/** One way to run PHP: a version, a JIT mode, and a profiler or none. */
final class Setup
{
    /** Callgrind runs PHP about this many times slower, so rates are divided by it. */
    public const SLOWDOWN = 50;

    public const PROBES = [
        'time' => 'time',
        'alloc' => 'alloc',
        'heap' => 'heap',
        'exceptions' => 'exceptions',
        'timeline' => 'timeline',
        'operations' => 'operations',
        'no timeline' => 'time,alloc,heap,exceptions,operations,retained',
        'defaults' => 'time,alloc,heap,exceptions,timeline,operations,retained',
    ];

    /**
     * @param array<string, string|int|float> $settings Sonde's, without their prefix.
     * @param string $library The build of Sonde to load.
     */
    public function __construct(
        public readonly string $profiler,
        public readonly string $version = '8.2',
        public readonly bool $jit = false,
        public readonly array $settings = [],
        public readonly string $library = 'sonde.so',
    ) {
    }

    /** @return list<string> What can run on this version, without `none`. */
    public static function profilers(string $version): array
    {
        return ['off', ...array_keys(self::PROBES), 'call hook', 'heap hook', ...$version === '8.2' ? ['Excimer'] : []];
    }

    public function with(string $profiler): self
    {
        return new self($profiler, $this->version, $this->jit, $this->settings, $this->library);
    }

    /**
     * @param list<string> $extensions Loaded where they are not built in.
     * @return list<string>
     */
    public function command(string $spool, float $hz = 100, string $program = 'php', array $extensions = []): array
    {
        $directory = $this->config('--extension-dir');
        $ini = [
            'max_execution_time=0',
            'opcache.enable_cli=1',
            'opcache.file_update_protection=0',
            'opcache.jit=' . ($this->jit ? 'tracing' : 'disable'),
            'opcache.jit_buffer_size=' . ($this->jit ? '64M' : '0'),
            'error_reporting=' . (E_ALL & ~E_DEPRECATED),
            ...is_file("$directory/opcache.so") ? ['zend_extension=opcache'] : [],
            ...array_map(fn ($name) => "extension=$name", array_filter(
                [...$extensions, 'ctype', 'mbstring'],
                fn (string $name): bool => is_file("$directory/$name.so"),
            )),
            ...$this->profilerSettings($spool, $hz),
        ];
        $binary = $this->config('--php-binary');
        $binary = dirname($binary) . '/' . preg_replace('/^php/', $program, basename($binary));
        return [$binary, '-n', ...array_merge(...array_map(fn ($line) => ['-d', $line], array_unique($ini)))];
    }

    /** @return array<string, string> */
    public function environment(float $hz = 100): array
    {
        return ['BASELINE' => $this->profiler === 'call hook' ? 'calls' : 'heap', 'EXCIMER_HZ' => (string) $hz];
    }

    /** @return list<string> */
    private function profilerSettings(string $spool, float $hz): array
    {
        $build = \built("bench-$this->version");
        $settings = $this->settings + ['dir' => $spool, 'hz' => $hz, 'probes' => self::PROBES[$this->profiler] ?? ''];
        return match ($this->profiler) {
            'none' => [],
            'off' => ["extension=$build/sonde.so"],
            'call hook', 'heap hook' => ["extension=$build/baseline.so"],
            'Excimer' => ['extension=excimer', 'auto_prepend_file=' . __DIR__ . '/workloads/excimer.php'],
            default => [
                "extension=$build/$this->library",
                ...array_map(fn ($name, $value) => "sonde.$name=$value", array_keys($settings), $settings),
            ],
        };
    }

    private function config(string $option): string
    {
        static $configs = [], $answers = [];
        $config = $configs[$this->version] ??= trim(\run([\root('scripts/get-php'), $this->version])->ok()->stdout);
        return $answers["$config $option"] ??= trim(\run([$config, $option])->ok()->stdout);
    }
}
