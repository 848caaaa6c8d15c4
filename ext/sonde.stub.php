<?php

/** @generate-class-entries */

namespace Sonde;

/** Names the running request, for its earlier samples too. */
function set_endpoint(string $endpoint): void
{
}

/** Labels the samples that follow, in this fiber, until the request ends. Null removes the label. */
function set_label(string $key, ?string $value): void
{
}

/** Calls $callback with these labels added, and returns its result. */
function with_labels(array $labels, callable $callback): mixed
{
}

/** Links the samples that follow to a trace and a span, each given in hexadecimal. */
function set_span(?string $traceId, ?string $spanId): void
{
}

/** Starts a request or job in a long-running worker, and ends the one before it unless that is another fiber's. */
function begin_request(string $endpoint): void
{
}

/** The same for a web request. False if nothing is recorded, or if this is a web request of PHP's own already. */
function begin_http_request(string $method, string $uri, ?string $traceparent = null): bool
{
}

/** Gives the running request its HTTP status, where PHP does not send the response. */
function set_status(int $status): void
{
}

/** Ends the running request. Time until the next one is left out of the profile. */
function end_request(): void
{
}

/** Counts and times $callback as one operation, and returns its result. The text is recorded as given. */
function with_operation(string $kind, string $text, callable $callback): mixed
{
}

/** The running request's operations so far, by kind. Empty where they are not recorded. */
function counts(): array
{
}

/** Records who keeps the memory now, in a copy of the process. True if the copy has started. */
function snapshot_heap(): bool
{
}

/** Writes what has been recorded, waiting at most 200 ms. True if it is in the spool. */
function flush(): bool
{
}

/** What Sonde is doing in this process, and what it has lost. */
function stats(): array
{
}
