<?php

// Describes the extension's functions to IDEs, and stands in for them where the extension is missing.
// Each has its own guard, because disable_functions can take away any one of them.

declare(strict_types=1);

namespace Sonde;

if (!\function_exists('Sonde\set_endpoint')) {
    /** Names the current request, including its samples so far. */
    function set_endpoint(string $endpoint): void
    {
    }
}

if (!\function_exists('Sonde\set_label')) {
    /** Labels the samples that follow. Null removes the label. */
    function set_label(string $key, ?string $value): void
    {
    }
}

if (!\function_exists('Sonde\with_labels')) {
    /**
     * Calls $callback with these labels added, and returns what it returns.
     *
     * @template T
     * @param array<string, ?string> $labels
     * @param callable(): T $callback
     * @return T
     */
    function with_labels(array $labels, callable $callback): mixed
    {
        return $callback();
    }
}

if (!\function_exists('Sonde\set_span')) {
    /** Links the samples that follow to a trace and a span, by their hexadecimal ids. Nulls remove the link. */
    function set_span(?string $traceId, ?string $spanId): void
    {
    }
}

if (!\function_exists('Sonde\begin_request')) {
    /** Starts a unit of work, such as a job, in a process that runs many. */
    function begin_request(string $endpoint): void
    {
    }
}

if (!\function_exists('Sonde\begin_http_request')) {
    /** Starts a web request in such a process. False if nothing is recorded, or in a web request of PHP's own. */
    function begin_http_request(string $method, string $uri, ?string $traceparent = null): bool
    {
        return false;
    }
}

if (!\function_exists('Sonde\set_status')) {
    /** Gives that request its HTTP status. */
    function set_status(int $status): void
    {
    }
}

if (!\function_exists('Sonde\end_request')) {
    /** Ends that unit of work, and restores the labels from before it. */
    function end_request(): void
    {
    }
}

if (!\function_exists('Sonde\with_operation')) {
    /**
     * Counts and times $callback as one operation, and returns what it returns. The text is recorded as given.
     *
     * @template T
     * @param 'sql'|'http'|'cache'|'file'|'lock'|'process'|'network' $kind
     * @param callable(): T $callback
     * @return T
     */
    function with_operation(string $kind, string $text, callable $callback): mixed
    {
        return $callback();
    }
}

if (!\function_exists('Sonde\counts')) {
    /**
     * The running request's operations so far, by kind. Empty where they are not recorded.
     *
     * @return array<string, int>
     */
    function counts(): array
    {
        return [];
    }
}

if (!\function_exists('Sonde\snapshot_heap')) {
    /** Records who keeps the memory now, and tells whether that has started. */
    function snapshot_heap(): bool
    {
        return false;
    }
}

if (!\function_exists('Sonde\flush')) {
    /** Writes what was recorded so far, and tells whether that succeeded. */
    function flush(): bool
    {
        return false;
    }
}

if (!\function_exists('Sonde\stats')) {
    /**
     * The profiler's state and counters. Empty without the extension.
     *
     * @return array<string, mixed>
     */
    function stats(): array
    {
        return [];
    }
}
