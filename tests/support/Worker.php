<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** A process that runs one file beside others, except for the tests that call alone(). */
final class Worker
{
    private readonly Process $process;
    private readonly string $report;
    private readonly float $start;

    private function __construct(public readonly string $file, string $filter)
    {
        $this->start = hrtime(true);
        $this->report = Suite::temporaryDirectory() . '/report';
        $command = [PHP_BINARY, \root('tests/run.php'), $file, '--filter', $filter, '--worker', $this->report];
        $this->process = \start($command, getenv());
    }

    /**
     * Runs the files, $jobs at a time, and gives each worker once it has ended.
     *
     * @param list<string> $files
     * @return \Generator<self>
     */
    public static function run(array $files, string $filter, int $jobs): \Generator
    {
        /** @var array<self> $running */
        $running = [];
        while ($files || $running) {
            while ($files && count($running) < $jobs) {
                Suite::uninterrupted(static function () use (&$files, &$running, $filter): void {
                    $running[] = $worker = new self(array_shift($files), $filter);
                    // Before start() would kill it, since only the worker knows what its test has started.
                    \defer(static fn () => $worker->process->stop(timeout: 60));
                });
            }
            usleep(10000);
            foreach ($running as $key => $worker) {
                if (!$worker->process->running()) {
                    unset($running[$key]);
                    yield $worker;
                }
            }
        }
    }

    /**
     * What the worker itself does last. Without it, it counts as dead.
     *
     * @param list<Outcome> $outcomes
     * @param ?list<int> $postponed
     */
    public static function writeReport(string $path, array $outcomes, ?array $postponed): void
    {
        file_put_contents($path, serialize([$outcomes, $postponed]));
    }

    /**
     * @return array{string, list<Outcome>, ?list<int>} Its output, its outcomes, and the numbers of the tests that it
     *     has left to run alone, or null for the whole file.
     */
    public function report(): array
    {
        $result = $this->process->wait();
        $output = $result->stdout . $result->stderr;
        if ($result->status === 0 && is_file($this->report)) {
            return [$output, ...unserialize(file_get_contents($this->report))];
        }
        $detail = trim("it ended with status $result->status\n$result->stderr");
        $death = new Outcome($this->file, 'the worker died', 'FAIL', $detail, (hrtime(true) - $this->start) / 1e9);
        return [$result->stdout . $death->lines(), [$death], []];
    }
}
