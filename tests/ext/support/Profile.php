<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** A PHP that records. Every method waits for its end, so several can be started and then read. */
final class Profile
{
    public function __construct(public readonly Process $process, public readonly string $spool)
    {
    }

    public function result(float $timeout = 300): Result
    {
        return $this->process->wait($timeout);
    }

    /** Fails the test unless PHP ended with status 0 and an empty standard error. */
    public function ok(): self
    {
        \same('', $this->result()->ok()->stderr, "PHP's standard error");
        return $this;
    }

    /** What a successful script printed, as JSON. */
    public function json(): mixed
    {
        return $this->ok()->result()->json();
    }

    /** ['root;...;leaf' => value], for a type and any filters. */
    public function stacks(string $type = 'wall', string ...$options): array
    {
        $this->result();
        return \folded(\sonde('export', '-f', 'folded', '-t', $type, ...$options, ...[$this->spool])->ok()->stdout);
    }

    /** See docs/report-json.md. */
    public function report(string $type = 'wall', string ...$options): array
    {
        $this->result();
        return \sonde('report', '--json', '-t', $type, ...$options, ...[$this->spool])->json();
    }
}
