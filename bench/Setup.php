<?php

declare(strict_types=1);

namespace Sonde\Bench;

/** One way to run PHP: a version, a JIT mode, and a profiler or none. */
final class Setup
{
    /** Callgrind runs PHP about this many times slower, so rates are divided by it. */
    public const SLOWDOWN = 50;

    /** Each is measured if its variable holds the path of a build for PHP 8.2. */
    private const PEERS = ['Datadog' => 'DATADOG', 'Excimer' => 'EXCIMER'];

    /**
     * @param string $profiler `none`, a peer, or for Sonde `off`, `defaults` or the name of one probe.
     * @param array<string, string|int|float> $settings Sonde's, without their prefix. Excimer takes `hz` too.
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

    /** @return list<string> */
    public function peers(): array
    {
        return $this->version === '8.2' ? array_keys(array_filter(self::PEERS, getenv(...))) : [];
    }

    public function platform(): string
    {
        return "PHP $this->version" . ($this->jit ? ' with the JIT' : '');
    }

    /** @param array<string, string|int|float> $settings */
    public function with(string $profiler, array $settings = []): self
    {
        return new self($profiler, $this->version, $this->jit, $settings + $this->settings, $this->library);
    }

    /** For callgrind. */
    public function slowed(): self
    {
        return $this->with($this->profiler, ['hz' => 100 / self::SLOWDOWN]);
    }

    /**
     * @param string $output The spool, or the file that Excimer's stacks are added to.
     * @param list<string> $extensions Loaded where they are not built in.
     * @return list<string>
     */
    public function command(string $output, string $program = 'php', array $extensions = []): array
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
            ...$this->profilerSettings($output),
        ];
        $binary = $this->config('--php-binary');
        $name = preg_replace('/^php/', $program, basename($binary));
        $binary = $program === 'php-fpm' ? \program($name) : dirname($binary) . "/$name";
        return [$binary, '-n', ...array_merge(...array_map(fn ($line) => ['-d', $line], array_unique($ini)))];
    }

    /** @return list<string> */
    private function profilerSettings(string $output): array
    {
        $build = \built("bench-$this->version");
        $settings = $this->settings + ['dir' => $output];
        $settings += $this->profiler === 'defaults' ? [] : ['probes' => $this->profiler];
        return match ($this->profiler) {
            'none' => [],
            'off' => ["extension=$build/sonde.so"],
            'Datadog' => [
                'extension=' . getenv('DATADOG'),
                'datadog.trace.agent_url=' . \upload_sink(),
                // Its rate cannot be changed, so under callgrind it takes no time samples.
                ...isset($settings['hz'])
                    ? ['datadog.profiling.wall_time_enabled=0', 'datadog.profiling.experimental_cpu_time_enabled=0']
                    : [],
            ],
            'Excimer' => [
                'extension=' . getenv('EXCIMER'),
                'auto_prepend_file=' . __DIR__ . '/workloads/excimer.php',
                'bench.hz=' . ($settings['hz'] ?? 100),
                "bench.output=$output",
            ],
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
