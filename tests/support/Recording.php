<?php

declare(strict_types=1);

namespace Sonde\Tests;

/**
 * Writes one segment, from docs/recording-format.md alone, for tests with known answers.
 *
 *     (new Recording())->meta('service', 'shop')
 *         ->cpu(['/app/index.php', 'App\Cart::total /app/Cart.php:12', 'md5'], 10_000, request: 1)
 *         ->request(1, '/cart', duration: 10_000)
 *         ->end()->save($path);
 *
 * Times and durations are microseconds, and times count from the segment's start. Without a time, a time sample
 * follows the one before it on its thread.
 *
 * A stack lists frames from the root. A frame is "NAME" or "NAME /FILE:LINE". A name without a file is a built-in,
 * unless it is a path (top-level code) or in brackets (a marker). For anything else, give an array with `name` and
 * any of `class`, `file`, `line`, `first_line`, `kind` and `extension`; and for the names that people know,
 * `argument`, or `template`, `template_file`, `template_line`, `template_first_line` and `checksum`.
 */
final class Recording
{
    public const MAGIC = "\x89SONDE\r\n";
    /** 2024-01-02 03:04:05 UTC, in nanoseconds. */
    public const START = 1_704_164_645_000_000_000;

    public const WEB = 0;
    public const SCRIPT = 1;
    public const JOB = 2;

    public const IDLE = 0;
    public const GC = 1;
    public const COMPILE = 2;
    public const EVAL = 3;
    public const FATAL = 4;
    public const OPCACHE_RESTART = 5;
    public const THREAD_START = 6;
    public const THREAD_STOP = 7;

    public const HEAP_LIVE = 0;
    public const HEAP_PEAK = 1;
    public const HEAP_LIMIT = 2;

    public const CAUSE_GROWTH = 0;
    public const CAUSE_LIMIT = 1;
    public const CAUSE_COMMAND = 2;

    public readonly string $id;
    public readonly string $processId;

    private string $written;
    private string $payload = '';
    /** @var array<int, array<string, int>> ids by record kind and body */
    private array $defined = [];
    /** @var array<int, int> the end of each thread's last time sample */
    private array $clocks = [];
    /** @var array{thread: int, request: int, labels: int, time: int, body: string}|null */
    private ?array $samples = null;

    public function __construct(
        public readonly int $pid = 1000,
        public readonly int $start = self::START,
        ?string $processId = null,
        public readonly int $sequence = 0,
        ?string $id = null,
        int $version = 2,
    ) {
        $this->id = $id ?? random_bytes(16);
        $this->processId = $processId ?? random_bytes(16);
        $this->written = self::MAGIC . pack('V', $version);
        $this->record(1, $this->id . $this->processId . self::numbers($sequence, $start, $pid));
    }

    /** The same process's next segment, which starts $later microseconds after this one. */
    public function next(int $later = 0): self
    {
        return new self($this->pid, $this->start + $later * 1000, $this->processId, $this->sequence + 1);
    }

    public function meta(string $key, string $value): self
    {
        return $this->record(2, self::numbers(strlen($key)) . $key . $value);
    }

    /** Takes the further named arguments of sample(), as do the six methods after it. */
    public function cpu(array $stack, int $duration, mixed ...$more): self
    {
        return $this->sample(0, $stack, [$duration], ...$more);
    }

    public function sleep(array $stack, int $duration, mixed ...$more): self
    {
        return $this->sample(1, $stack, [$duration], ...$more);
    }

    public function queue(array $stack, int $duration, mixed ...$more): self
    {
        return $this->sample(2, $stack, [$duration], ...$more);
    }

    public function alloc(array $stack, int $bytes, int $blocks = 1, mixed ...$more): self
    {
        return $this->sample(3, $stack, [$bytes, $blocks], ...$more);
    }

    public function exception(array $stack, string $class, int $count = 1, mixed ...$more): self
    {
        return $this->sample(4, $stack, [$count, $this->string($class)], ...$more);
    }

    /**
     * A run of calls, which ends at its time and is as long as $duration unless $length says otherwise. An operation
     * is [kind, text] or [kind, text, target]; time samples take one too, by name.
     */
    public function calls(
        array $stack,
        array $operation,
        int $count = 1,
        int $duration = 0,
        int $errors = 0,
        ?int $length = null,
        mixed ...$more,
    ): self {
        $values = [$count, $duration, $errors, self::zigzag(($length ?? $duration) - $duration)];
        return $this->sample(5, $stack, $values, ...$more, operation: $operation);
    }

    /** $direction is 'read' or 'write', and $medium 'file' or 'socket'. */
    public function io(
        array $stack,
        string $direction,
        string $medium,
        int $bytes,
        int $duration = 0,
        int $calls = 1,
        mixed ...$more,
    ): self {
        $values = [$bytes, $duration, $calls, ['file' => 0, 'socket' => 1][$medium]];
        return $this->sample(['read' => 6, 'write' => 7][$direction], $stack, $values, ...$more);
    }

    /** $trace and $span are hexadecimal. The thread is the pid unless given. */
    public function sample(
        int $kind,
        array $stack,
        array $values,
        ?int $time = null,
        int $request = 0,
        array $labels = [],
        ?int $thread = null,
        bool $filler = false,
        ?string $trace = null,
        ?string $span = null,
        ?array $operation = null,
    ): self {
        $thread ??= $this->pid;
        $time ??= ($this->clocks[$thread] ?? 0) + ($kind <= 2 ? $values[0] : 0);
        if ($kind <= 2) {
            $this->clocks[$thread] = $time;
        }
        $stackId = $this->stack($stack);
        $labelsId = $this->labels($labels, $trace, $span);
        $operationIds = $operation === null ? [] : [$this->operation(...$operation)];
        if ($this->samples !== null && $this->samples['thread'] !== $thread) {
            $this->closeSamples();
        }
        $last = $this->samples ?? ['request' => 0, 'labels' => 0, 'time' => 0, 'body' => self::numbers($thread)];
        $newRequest = $request !== $last['request'];
        $newLabels = $labelsId !== $last['labels'];
        $flags = ($newRequest ? 8 : 0) | ($newLabels ? 16 : 0) | ($filler ? 32 : 0) | ($operationIds ? 64 : 0);
        $body = $last['body'] . chr($kind | $flags)
            . ($newRequest ? self::numbers($request) : '') . ($newLabels ? self::numbers($labelsId) : '')
            . self::numbers(self::zigzag($time - $last['time']), $stackId, ...$operationIds, ...$values);
        $this->samples = [
            'thread' => $thread, 'request' => $request, 'labels' => $labelsId, 'time' => $time, 'body' => $body,
        ];
        return $this;
    }

    public function request(
        int $id,
        string $endpoint,
        int $start = 0,
        int $duration = 0,
        int $cpu = 0,
        int $memory = 0,
        int $status = 200,
        bool $finished = true,
        int $kind = self::WEB,
        array $labels = [],
        ?int $thread = null,
        ?int $response = null,
        bool $hooked = true,
        ?string $trace = null,
        ?string $span = null,
    ): self {
        $flags = ($finished ? 1 : 0) | ($hooked ? 2 : 0);
        return $this->record(
            9,
            self::numbers($thread ?? $this->pid, $id, $kind, $flags, self::zigzag($start), $duration)
                . self::numbers($response ?? $duration, $cpu, $memory, $status)
                . self::numbers($this->string($endpoint), $this->labels($labels, $trace, $span)),
        );
    }

    public function event(
        int $kind,
        int $start,
        int $duration = 0,
        int $request = 0,
        string $text = '',
        int $value = 0,
        int $count = 1,
        array $stack = [],
        ?int $thread = null,
    ): self {
        return $this->record(
            10,
            self::numbers($kind, $thread ?? $this->pid, $request, self::zigzag($start), $duration, $count)
                . self::numbers($this->stack($stack), $this->string($text), $value),
        );
    }

    /** Each entry is [stack, bytes], perhaps with blocks and endpoint. The bytes in use are their sum unless given. */
    public function heap(
        array $entries,
        int $time = 0,
        int $kind = self::HEAP_LIVE,
        ?int $used = null,
        int $request = 0,
        int $limit = 0,
        int $requestsFinished = 0,
        ?int $thread = null,
    ): self {
        $used ??= (int) array_sum(array_column($entries, 1));
        $body = self::numbers($kind, $thread ?? $this->pid, $request, self::zigzag($time), $used, $limit)
            . self::numbers($requestsFinished, count($entries));
        foreach ($entries as $entry) {
            $body .= self::numbers($this->stack($entry[0]), $entry[1], $entry[2] ?? 1);
        }
        foreach (array_column($entries, 3) === [] ? [] : $entries as $entry) {
            $body .= self::numbers(isset($entry[3]) ? $this->string($entry[3]) + 1 : 0);
        }
        return $this->record(11, $body);
    }

    /**
     * Who keeps the memory. A path is written 'Prices::$seen;[];@Order;->lines', with an @ before each class.
     *
     * @param array<string, array{int, int}> $paths the bytes and values of each
     * @param array<string, array{string, int, int}> $shared the other path, and the shared values and their references
     * @param list<array{string, array, string, int}> $origins path, allocating stack, endpoint and bytes
     */
    public function retention(
        array $paths,
        int $time = 0,
        int $cause = self::CAUSE_GROWTH,
        array $shared = [],
        array $origins = [],
        ?int $outside = null,
        string $failure = '',
        int $request = 0,
        int $requestsFinished = 0,
        ?int $thread = null,
    ): self {
        $used = (int) array_sum(array_column($paths, 0));
        $body = self::numbers($cause, $thread ?? $this->pid, $request, self::zigzag($time), $used, 0)
            . self::numbers($requestsFinished, count($paths));
        foreach ($paths as $path => [$bytes, $values]) {
            $body .= self::numbers($this->path($path), $bytes, $values);
        }
        $body .= self::numbers($this->string($failure), 2_000, 30_000, ($outside ?? -1) + 1, count($shared));
        foreach ($shared as $path => [$other, $values, $references]) {
            $body .= self::numbers($this->path($path), $this->path($other), $values, $references);
        }
        $body .= self::numbers(count($origins));
        foreach ($origins as [$path, $stack, $endpoint, $bytes]) {
            $body .= self::numbers($this->path($path), $this->stack($stack), $this->string($endpoint), $bytes);
        }
        return $this->record(15, $body);
    }

    public function counter(string $name, int $increase): self
    {
        return $this->record(12, self::numbers($this->string($name), $increase));
    }

    public function end(bool $exited = true): self
    {
        return $this->record(13, self::numbers($exited ? 1 : 0));
    }

    /** Any record, for what the other methods would not write. */
    public function record(int $kind, string $body): self
    {
        $this->closeSamples();
        $this->payload .= self::numbers($kind, strlen($body)) . $body;
        return $this;
    }

    /** Ends the current chunk. */
    public function chunk(): self
    {
        $this->closeSamples();
        if ($this->payload !== '') {
            $this->written .= pack('VV', strlen($this->payload), crc32($this->payload)) . $this->payload;
            $this->payload = '';
        }
        return $this;
    }

    /** The segment so far. More may be added afterwards, in a new chunk. */
    public function bytes(): string
    {
        return $this->chunk()->written;
    }

    /** Writes the segment so far, and returns the path. Saving again appends, as a running process would. */
    public function save(string $path): string
    {
        if (!is_dir(dirname($path))) {
            mkdir(dirname($path), 0777, true);
        }
        $bytes = $this->bytes();
        $before = is_file($path) ? (string) file_get_contents($path) : '';
        $grows = str_starts_with($bytes, $before);
        file_put_contents($path, $grows ? substr($bytes, strlen($before)) : $bytes, $grows ? FILE_APPEND : 0);
        return $path;
    }

    public static function numbers(int ...$numbers): string
    {
        $bytes = '';
        foreach ($numbers as $number) {
            for (; $number < 0 || $number > 127; $number = ($number >> 7) & (PHP_INT_MAX >> 6)) {
                $bytes .= chr($number & 127 | 128);
            }
            $bytes .= chr($number);
        }
        return $bytes;
    }

    private static function zigzag(int $number): int
    {
        return ($number << 1) ^ ($number >> 63);
    }

    private function closeSamples(): void
    {
        if ($this->samples !== null) {
            $body = $this->samples['body'];
            $this->samples = null;
            $this->record(8, $body);
        }
    }

    private function define(int $kind, string $body): int
    {
        if (!isset($this->defined[$kind]["=$body"])) {
            $this->record($kind, $body);
            $this->defined[$kind]["=$body"] = count($this->defined[$kind] ?? []) + 1;
        }
        return $this->defined[$kind]["=$body"];
    }

    private function string(string $text): int
    {
        return $text === '' ? 0 : $this->define(3, $text);
    }

    private function operation(string $kind, string $text, string $target = ''): int
    {
        $number = array_flip(['sql', 'http', 'cache', 'file', 'lock', 'process', 'network'])[$kind];
        return $this->define(14, self::numbers($number, $this->string($text), $this->string($target)));
    }

    private function labels(array $labels, ?string $trace, ?string $span): int
    {
        if ($labels === [] && $trace === null && $span === null) {
            return 0;
        }
        $body = self::numbers(($trace === null ? 0 : 1) | ($span === null ? 0 : 2))
            . hex2bin($trace . $span) . self::numbers(count($labels));
        foreach ($labels as $key => $value) {
            $body .= self::numbers($this->string((string) $key), $this->string($value));
        }
        return $this->define(7, $body);
    }

    private static function parseFrame(string $text): array
    {
        $frame = ['name' => $text];
        if (preg_match('~^(.+) (/[^ ]*):(\d+)$~sD', $text, $parts)) {
            $frame = ['name' => $parts[1], 'file' => $parts[2], 'line' => (int) $parts[3]];
        }
        if (preg_match('~^([^/{].*?)::(.+)$~sD', $frame['name'], $parts)) {
            [, $frame['class'], $frame['name']] = $parts;
        }
        return $frame;
    }

    private function location(string|array $frame): int
    {
        $frame = is_string($frame) ? self::parseFrame($frame) : $frame;
        $name = $frame['name'];
        $kind = $frame['kind'] ?? match (true) {
            str_starts_with($name, '/') => 3,
            str_starts_with($name, '[') => 4,
            str_starts_with($name, '{closure') => 2,
            default => isset($frame['file']) ? 0 : 1,
        };
        $file = $frame['file'] ?? ($kind === 3 ? $name : '');
        $known = !isset($frame['argument']) && !isset($frame['template']) ? '' : self::numbers(
            $this->string($frame['argument'] ?? ''),
            $this->string($frame['template'] ?? ''),
            $this->string($frame['template_file'] ?? ''),
            $frame['template_first_line'] ?? 0,
            $frame['checksum'] ?? 0,
        );
        $function = $this->define(
            4,
            self::numbers($kind, $this->string($frame['class'] ?? ''), $this->string($name), $this->string($file))
                . self::numbers($frame['first_line'] ?? ($file === '' ? 0 : 1))
                . self::numbers($this->string($frame['extension'] ?? '')) . $known,
        );
        $templateLine = isset($frame['template']) ? self::numbers($frame['template_line'] ?? 0) : '';
        return $this->define(5, self::numbers($function, $frame['line'] ?? 0) . $templateLine);
    }

    private function path(string $path): int
    {
        $frames = [];
        foreach (explode(';', $path) as $depth => $step) {
            $kind = $step[0] === '@' ? 6 : ($depth === 0 && $step[0] === '[' ? 4 : 5);
            $frames[] = ['name' => ltrim($step, '@'), 'kind' => $kind];
        }
        return $this->stack($frames);
    }

    /** The new frames of a stack share one record, in which each defines a stack. */
    private function stack(array $frames): int
    {
        $stack = 0;
        $added = '';
        foreach (array_map($this->location(...), $frames) as $location) {
            $key = "$stack $location";
            if (!isset($this->defined[6][$key])) {
                $added .= $added === '' ? self::numbers($stack, $location) : self::numbers($location);
                $this->defined[6][$key] = count($this->defined[6] ?? []) + 1;
            }
            $stack = $this->defined[6][$key];
        }
        if ($added !== '') {
            $this->record(6, $added);
        }
        return $stack;
    }
}
