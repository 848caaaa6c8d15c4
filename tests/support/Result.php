<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** What a finished command left. After a signal, the status is 128 plus its number, as in a shell. */
final class Result
{
    public function __construct(
        public readonly string $command,
        public readonly int $status,
        public readonly string $stdout,
        public readonly string $stderr,
        public readonly ?int $signal,
    ) {
    }

    /** Fails the test, showing the output, unless the command ended with this status. */
    public function exits(int $status): self
    {
        if ($this->status !== $status) {
            \fail("{$this->command}\nexited with {$this->status}, not $status\n"
                . 'stdout: ' . \shown($this->stdout) . "\nstderr: " . \shown($this->stderr));
        }
        return $this;
    }

    public function ok(): self
    {
        return $this->exits(0);
    }

    /** The standard output of a successful command, decoded. */
    public function json(): mixed
    {
        return json_decode($this->ok()->stdout, true, 10000, JSON_THROW_ON_ERROR);
    }
}
