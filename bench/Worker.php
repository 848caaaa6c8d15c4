<?php

declare(strict_types=1);

namespace Sonde\Bench;

use Sonde\Tests\Process;
use Sonde\Tests\Site;

/** One worker of a real application behind nginx: FPM's, or php-cgi's for a PHP that has no FPM. */
final class Worker
{
    /** In seconds. Each worker spends as long on one CPU as on the other, whose speeds differ and wander. */
    private const TURN = 0.25;

    public readonly Site $site;
    public readonly int $pid;
    /** @var list<float> In milliseconds, of the pages of the last load. */
    public array $latencies = [];

    /** @param array{directory: string, script: string, uri: string, text: string} $page */
    public function __construct(Setup $setup, private readonly array $page)
    {
        mkdir($directory = \fresh_path());
        [$socket, $spool, $port] = ["$directory/php.sock", "$directory/spool", \free_port()];
        $hasFpm = $setup->version === '8.2';
        $command = $setup->command($spool, $hasFpm ? 'php-fpm' : 'php-cgi', \extensions_in($page['directory']));
        $pool = ['listen' => $socket, 'pm' => 'static', 'pm.max_children' => 1, 'clear_env' => 0];
        $config = "[global]\n" . \ini_text(['error_log' => "$directory/server.log"]) . "[www]\n" . \ini_text($pool);
        file_put_contents("$directory/fpm.conf", $config);
        $master = \start([...$command, ...$hasFpm ? ['-FR', '-y', "$directory/fpm.conf"] : ['-b', $socket]], [
            'MW_CONFIG_FILE' => "$page[directory]/LocalSettings.php",
            'PHP_FCGI_CHILDREN' => '1',
            'PHP_FCGI_MAX_REQUESTS' => '0',
        ]);
        $this->site = new Site($master, $directory, ['www' => $port], $spool);
        \start_nginx($directory, "access_log off;\n" . \nginx_server($port, dirname($page['script']), $socket));
        $this->pid = \eventually($this->site->workers(...), 'the worker runs')[0];
        \wait_for_port($port);
        \contains($page['text'], $this->site->get($page['uri']), 'the page');
    }

    /**
     * Keeps two workers busy at once, each on a CPU of its own, and has them swap CPUs. So both meet the same noise.
     *
     * @param list<self> $workers
     */
    public static function load(array $workers, float $seconds): void
    {
        $pending = [];
        $ask = function (self $worker) use (&$pending): void {
            $socket = $worker->site->send($worker->page['uri']);
            $pending[(int) $socket] = [$socket, $worker, hrtime(true)];
        };
        // The second request waits for the first, so the worker never does.
        foreach ([...$workers, ...$workers] as $worker) {
            $worker->latencies = [];
            $ask($worker);
        }
        $answered = new \WeakMap();
        for ($start = hrtime(true), $turn = -1; $pending;) {
            $elapsed = (hrtime(true) - $start) / 1e9;
            if ($turn !== $turn = (int) ($elapsed / self::TURN)) {
                self::place($turn % 2 ? array_reverse($workers) : $workers);
            }
            [$ready, $none] = [array_column($pending, 0), null];
            stream_select($ready, $none, $none, 1);
            foreach ($ready as $socket) {
                [, $worker, $asked] = $pending[(int) $socket];
                unset($pending[(int) $socket]);
                \same(200, $worker->site->receive($socket)[0], 'the status');
                $worker->latencies[] = (hrtime(true) - max($asked, $answered[$worker] ?? 0)) / 1e6;
                $answered[$worker] = hrtime(true);
                $elapsed < $seconds && $ask($worker);
            }
        }
    }

    /** In seconds, of all threads that it has or has had. */
    public function cpu(): float
    {
        // The fields after the name, where utime and stime are the 12th and 13th. They count hundredths.
        $fields = explode(' ', strrchr(file_get_contents("/proc/$this->pid/stat"), ')'));
        return ($fields[12] + $fields[13]) / 100;
    }

    public function privateMegabytes(): float
    {
        return \matches('/^Anonymous: +(\d+)/m', file_get_contents("/proc/$this->pid/smaps_rollup"))[1] * 1024 / 1e6;
    }

    /** Samples all its threads, in the kernel too, until it is stopped. */
    public function startPerf(string $output): Process
    {
        return \start([\program('perf'), 'record', '-e', 'cpu-clock', '-F', '4999', '-o', $output, '-p', $this->pid]);
    }

    /**
     * Only the PHP threads: a profiler's own go where the kernel puts them.
     *
     * @param list<self> $workers By CPU.
     */
    private static function place(array $workers): void
    {
        foreach ($workers as $cpu => $worker) {
            exec("taskset -pc $cpu $worker->pid");
        }
    }
}
