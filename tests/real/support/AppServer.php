<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** An application server that serves apps/shop.php on loopback. */
final class AppServer
{
    /** Workers end after so many requests. */
    public const MAX_REQUESTS = 250;

    public readonly string $directory;
    public readonly int $port;
    public readonly Spool $spool;
    public Process $process;
    public ?\Closure $reload = null;
    public array $env;

    public function __construct(public readonly bool $records)
    {
        $this->directory = \scratch('server');
        $this->port = \free_port();
        $this->spool = new Spool("$this->directory/spool");
        mkdir($this->directory);
        $this->env = [
            'SHOP_LOG' => "$this->directory/truth.log",
            'SHOP_APPS' => \root('tests/real/apps'),
            'SHOP_MAX_REQUESTS' => self::MAX_REQUESTS,
            // Caddy keeps files there.
            'XDG_CONFIG_HOME' => $this->directory,
            'XDG_DATA_HOME' => $this->directory,
        ];
    }

    /** The settings for a PHP that takes this build of the extension. A short run needs a high rate. */
    public function ini(string $extension): array
    {
        $ini = ['log_errors' => 1, 'error_log' => "$this->directory/php.log", 'memory_limit' => '512M',
            'error_reporting' => E_ALL & ~E_DEPRECATED];
        return $ini + ($this->records ? ['extension' => $extension, 'sonde.dir' => $this->spool->path,
            'sonde.hz' => \long_form() ? 'auto' : 250, 'sonde.log_level' => 'warning'] : []);
    }

    /** Gives the settings to every PHP that the server starts, with further extensions. */
    public function configurePhp(string ...$extensions): void
    {
        $ini = $this->ini(\built('sonde.so'));
        $lines = array_map(fn ($name, $value) => "$name=$value", array_keys($ini), $ini);
        $this->write('ini/test.ini', implode("\n", [...preg_filter('/^/', 'extension=', $extensions), ...$lines]));
        $this->env['PHP_INI_SCAN_DIR'] = ":$this->directory/ini";
    }

    public function write(string $name, string $content): string
    {
        return \scratch("server/$name", $content);
    }

    public function start(array $argv): void
    {
        $this->process = \start($argv, $this->env, cwd: $this->directory);
        \eventually(function (): bool {
            $this->process->running() || \fail("the server has ended:\n" . \shown($this->log()));
            return (bool) @stream_socket_client("tcp://127.0.0.1:$this->port");
        }, 'the server listens');
    }

    public function run(string ...$argv): void
    {
        \run($argv, $this->env, cwd: $this->directory)->ok();
    }

    /** Asks for all at once. Each answer is whole but for its date, or empty if the connection was cut. */
    public function fetch(array $paths, string ...$headers): array
    {
        $sockets = [];
        foreach ($paths as $path) {
            $sockets[] = $socket = stream_socket_client("tcp://127.0.0.1:$this->port");
            stream_set_timeout($socket, 30);
            fwrite($socket, implode("\r\n", ["GET $path HTTP/1.0", 'Host: 127.0.0.1', ...$headers, '', '']));
        }
        return array_map(fn ($each) => preg_replace('/^Date: .*\n/mi', '', @stream_get_contents($each)), $sockets);
    }

    /** By page, the durations that the application has measured, in nanoseconds. */
    public function truth(): array
    {
        $durations = [];
        foreach (file($this->env['SHOP_LOG'], FILE_IGNORE_NEW_LINES) as $line) {
            [$page, $duration] = explode(' ', $line);
            $durations[$page][] = (int) $duration;
        }
        return $durations;
    }

    public function log(): string
    {
        return $this->process->stdout() . $this->process->stderr() . @file_get_contents("$this->directory/php.log");
    }

    /** Waits for every process of the server, and fails if any has crashed or if Sonde or PHP has complained. */
    public function stop(): void
    {
        $this->process->stop();
        \eventually(fn () => !posix_kill(-$this->process->pid, 0) || $this->hasOnlyZombies(), 'the workers have ended');
        $trouble = '/^.*(SIG(SEGV|ABRT|BUS|ILL)|signal=(4|6|7|11)\b|zend_mm_heap|sonde: |PHP (Warning|Fatal)).*$/m';
        if (preg_match($trouble, $this->log(), $line)) {
            \fail("the log says: $line[0]");
        }
    }

    private function hasOnlyZombies(): bool
    {
        return !preg_match('/^[^Z]/m', \run(['ps', '-o', 'stat=', '-g', $this->process->pid])->stdout);
    }
}
