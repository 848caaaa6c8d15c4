<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** `sonde serve` on a free loopback port. It ends with the test. */
final class LiveServer
{
    public readonly Process $process;
    /** The link that it printed. */
    public readonly string $link;
    public readonly string $address;
    public readonly int $port;
    public readonly string $token;

    /** @param list<string> $arguments Options and inputs. A `--listen` among them wins. */
    public function __construct(array $arguments, array $wrapper = [])
    {
        $command = [...$wrapper, \built('sonde'), 'serve', '--listen', '127.0.0.1:0', ...$arguments];
        $process = $this->process = \start($command, cwd: \scratch());
        \eventually(fn () => str_ends_with($process->stdout(), "\n") || !$process->running(), 'a link is printed');
        $pattern = '~^(http://(.+:(\d+))/\?token=(\S+))\n$~D';
        [, $this->link, $this->address, $port, $token] = \matches($pattern, $process->stdout(), $process->stderr());
        $this->port = (int) $port;
        $this->token = rawurldecode($token);
    }

    /** A query string. A list repeats its parameter. */
    public static function query(array $parameters): string
    {
        $parts = [];
        foreach ($parameters as $name => $values) {
            foreach ((array) $values as $value) {
                $parts[] = "$name=" . rawurlencode("$value");
            }
        }
        return '?' . implode('&', $parts);
    }

    public function connect(): mixed
    {
        $socket = stream_socket_client("tcp://$this->address");
        stream_set_timeout($socket, 60);
        return $socket;
    }

    /** Sends a request with the token, and returns the connection for receive(). A null removes a header. */
    public function send(string $target, array $headers = [], string $method = 'GET'): mixed
    {
        $headers += ['Host' => $this->address, 'Authorization' => "Bearer $this->token", 'Connection' => 'close'];
        $text = "$method $target HTTP/1.1\r\n";
        foreach (array_filter($headers, fn ($value) => $value !== null) as $name => $value) {
            $text .= "$name: $value\r\n";
        }
        @fwrite($socket = $this->connect(), "$text\r\n");
        return $socket;
    }

    /** [status, body, headers by their names in lower case]. The status is 0 if there was no answer. */
    public static function receive(mixed $socket): array
    {
        [$head, $body] = explode("\r\n\r\n", (string) @stream_get_contents($socket), 2) + ['', ''];
        fclose($socket);
        preg_match_all('/^([\w-]+): ([^\r]*)/m', $head, $fields);
        return [(int) substr($head, 9, 3), $body, array_change_key_case(array_combine($fields[1], $fields[2]))];
    }

    public function request(string $target, array $headers = [], string $method = 'GET'): array
    {
        return self::receive($this->send($target, $headers, $method));
    }

    /** The body of a request that must succeed. */
    public function get(string $path, array $parameters = []): string
    {
        [$status, $body] = $this->request($path . ($parameters ? self::query($parameters) : ''));
        \same(200, $status, "the status of $path, which says " . substr($body, 0, 500) . ',');
        return $body;
    }

    public function json(string $path, array $parameters = []): mixed
    {
        return json_decode($this->get($path, $parameters), true, flags: JSON_THROW_ON_ERROR);
    }

    /** The sentence of a request that must fail with that status. */
    public function refusal(int $status, string $target, array $headers = [], string $method = 'GET'): string
    {
        [$actual, $body] = $this->request($target, $headers, $method);
        \same($status, $actual, 'the status of ' . substr($target, 0, 100));
        return json_decode($body, true, flags: JSON_THROW_ON_ERROR)['error'];
    }

    /** @return array<int, string> The command lines of its children, by pid. */
    public function children(string $containing = ''): array
    {
        $found = [];
        $list = file_get_contents("/proc/{$this->process->pid}/task/{$this->process->pid}/children");
        foreach (preg_split('/ /', $list, -1, PREG_SPLIT_NO_EMPTY) as $pid) {
            $found[(int) $pid] = trim(strtr((string) @file_get_contents("/proc/$pid/cmdline"), "\0", ' '));
        }
        return array_filter($found, fn ($line) => $line !== '' && str_contains($line, $containing));
    }
}
