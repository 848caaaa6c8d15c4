<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** A running web server on loopback. Each FPM pool has a port of its own. */
final class Site
{
    public readonly Spool $spool;

    /**
     * @param Process $master FPM's or Apache's
     * @param array<string, int> $ports By pool. The first is the default.
     */
    public function __construct(
        public readonly Process $master,
        public readonly string $directory,
        private readonly array $ports,
        string $spool,
    ) {
        $this->spool = new Spool($spool);
    }

    public function url(string $path, ?string $pool = null): string
    {
        return "http://127.0.0.1:{$this->port($pool)}$path";
    }

    /** Sends a request, and returns the connection for receive(). */
    public function send(string $path, array $headers = [], ?string $pool = null, string $method = 'GET'): mixed
    {
        $socket = stream_socket_client("tcp://127.0.0.1:{$this->port($pool)}");
        stream_set_timeout($socket, 60);
        fwrite($socket, implode("\r\n", ["$method $path HTTP/1.0", 'Host: 127.0.0.1', ...$headers, '', '']));
        return $socket;
    }

    /** [status, body]. The status is 0 if the connection ended with no answer. */
    public function receive(mixed $socket): array
    {
        [$head, $body] = explode("\r\n\r\n", (string) @stream_get_contents($socket), 2) + ['', ''];
        fclose($socket);
        return [(int) substr($head, 9, 3), $body];
    }

    /** The body of a request that must succeed. */
    public function get(string $path, array $headers = [], ?string $pool = null): string
    {
        [$status, $body] = $this->receive($this->send($path, $headers, $pool));
        if ($status !== 200) {
            \fail("$path gave status $status: " . \shown($body) . "\nlog: " . \shown($this->log()));
        }
        return $body;
    }

    public function json(string $path, ?string $pool = null): mixed
    {
        return json_decode($this->get($path, [], $pool), true, flags: JSON_THROW_ON_ERROR);
    }

    /** Loads a path with wrk, fails on any error, and returns the number of answers. */
    public function load(string $path, int $seconds, int $connections = 2): int
    {
        $wrk = [\program('wrk'), '-t1', "-c$connections", "-d{$seconds}s", '--timeout', '30s', $this->url($path)];
        $summary = \run($wrk, timeout: $seconds + 30)->ok()->stdout;
        \lacks('Non-2xx', $summary, "wrk's summary");
        \lacks('Socket errors', $summary, "wrk's summary");
        return (int) \matches('/(\d+) requests in/', $summary)[1];
    }

    /** The pids of the master's children. */
    public function workers(): array
    {
        $list = file_get_contents("/proc/{$this->master->pid}/task/{$this->master->pid}/children");
        return array_map('intval', preg_split('/ /', $list, -1, PREG_SPLIT_NO_EMPTY));
    }

    /** What the server and PHP have logged. */
    public function log(): string
    {
        return @file_get_contents("$this->directory/server.log") . @file_get_contents("$this->directory/php.log")
            . $this->master->stderr();
    }

    /** Stops the server, and fails if anything in it has crashed or if Sonde has complained of anything unexpected. */
    public function stop(int $signal = 15, string $expected = 'nothing'): void
    {
        $this->master->stop($signal)->ok();
        $trouble = "/^.*(SIG(SEGV|ABRT|BUS|ILL)|exit signal|zend_mm_heap|sonde: (?!.*$expected)).*$/m";
        if (preg_match($trouble, $this->log(), $line)) {
            \fail("the log says: $line[0]");
        }
    }

    private function port(?string $pool): int
    {
        return $this->ports[$pool ?? array_key_first($this->ports)];
    }
}
