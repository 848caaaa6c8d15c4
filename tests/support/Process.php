<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** A child in a process group of its own, so that ending it ends its descendants and nothing else. */
final class Process
{
    public readonly int $pid;
    private readonly string $command;
    private readonly string $files;
    /** @var resource */
    private $handle;
    private ?Result $result = null;

    /**
     * @param list<string|int|float> $argv
     * @param array<string, string|int|float|null> $env Added to the inherited environment; null removes a variable.
     */
    public function __construct(array $argv, array $env, string $stdin, ?string $cwd)
    {
        $argv = array_map('strval', $argv);
        $this->command = implode(' ', $argv);
        // Files rather than pipes: nobody has to drain them, and a daemon that keeps them open blocks nothing.
        $this->files = Suite::temporaryDirectory();
        file_put_contents("$this->files/stdin", $stdin);
        $streams = [
            ['file', "$this->files/stdin", 'r'],
            ['file', "$this->files/stdout", 'a'],
            ['file', "$this->files/stderr", 'a'],
        ];
        // proc_open would drop empty variables, so env(1) sets them.
        $launcher = ['setsid', 'env', '-i', ...self::environment($env)];
        $this->handle = proc_open([...$launcher, ...$argv], $streams, $pipes, $cwd);
        $status = proc_get_status($this->handle);
        $this->pid = $status['pid'];
        $this->note($status);
    }

    public function stdout(): string
    {
        return $this->result->stdout ?? file_get_contents("$this->files/stdout");
    }

    public function stderr(): string
    {
        return $this->result->stderr ?? file_get_contents("$this->files/stderr");
    }

    public function running(): bool
    {
        if ($this->result === null) {
            $this->note(proc_get_status($this->handle));
        }
        return $this->result === null;
    }

    /** Signals the process itself, not its descendants. */
    public function signal(int $number): void
    {
        if ($this->running()) {
            proc_terminate($this->handle, $number);
        }
    }

    public function wait(float $timeout = 60): Result
    {
        $timeout = \patience($timeout);
        if (!$this->endsWithin($timeout)) {
            \fail("$this->command\nstill ran after $timeout s\nstderr: " . \shown($this->stderr()));
        }
        return $this->result;
    }

    public function stop(int $signal = 15, float $timeout = 20): Result
    {
        $this->signal($signal);
        return $this->wait($timeout);
    }

    /** Ends the whole group, after giving a server the chance to end workers that have left it. */
    public function destroy(): void
    {
        $this->signal(15);
        if (!$this->endsWithin(2)) {
            $this->signal(9);
            $this->endsWithin(5);
        }
        exec("kill -s KILL -- -$this->pid 2>/dev/null");
    }

    private function endsWithin(float $timeout): bool
    {
        $deadline = hrtime(true) + $timeout * 1e9;
        for ($pause = 500; $this->running(); $pause = min(2 * $pause, 20000)) {
            if (hrtime(true) > $deadline) {
                return false;
            }
            usleep($pause);
        }
        return true;
    }

    /** PHP before 8.3 tells the exit status only once. */
    private function note(array $status): void
    {
        if (!$status['running']) {
            $signal = $status['signaled'] ? $status['termsig'] : null;
            $code = $signal === null ? $status['exitcode'] : 128 + $signal;
            $this->result = new Result($this->command, $code, $this->stdout(), $this->stderr(), $signal);
        }
    }

    /** The developer's own SONDE_ variables are left out, because the extension would take them for settings. */
    private static function environment(array $changes): array
    {
        $inherited = array_filter(getenv(), fn ($name) => !str_starts_with("$name", 'SONDE_'), ARRAY_FILTER_USE_KEY);
        $assignments = [];
        foreach ($changes + $inherited as $name => $value) {
            if ($value !== null) {
                $assignments[] = "$name=$value";
            }
        }
        return $assignments;
    }
}
