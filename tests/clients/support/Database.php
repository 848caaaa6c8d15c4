<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** An empty database on a loopback server, whose user may do anything there. */
final class Database
{
    public const HOST = '127.0.0.1';
    public const USER = 'sonde_user';
    public const PASSWORD = 'password-of-the-database';

    /**
     * @param 'mysql'|'pgsql' $driver
     * @param string $socket The path of the server's socket.
     * @param list<string|int> $client The command that runs the statements on its input, in this database.
     */
    public function __construct(
        public readonly string $driver,
        public readonly int $port,
        public readonly string $socket,
        public readonly string $name,
        private readonly array $client,
    ) {
    }

    public function address(): string
    {
        return self::HOST . ":$this->port";
    }

    /** For PDO, without the user and the password. */
    public function dsn(): string
    {
        return "$this->driver:host=" . self::HOST . ";port=$this->port;dbname=$this->name";
    }

    /** For the script that connects. */
    public function env(): array
    {
        return [
            'DB_DSN' => $this->dsn(),
            'DB_HOST' => self::HOST,
            'DB_PORT' => $this->port,
            'DB_SOCKET' => $this->socket,
            'DB_NAME' => $this->name,
            'DB_USER' => self::USER,
            'DB_PASSWORD' => self::PASSWORD,
        ];
    }

    /**
     * Runs statements as the server's administrator.
     *
     * @return list<list<string>> Their rows. MariaDB escapes tabs and line ends in a value.
     */
    public function query(string $sql): array
    {
        $lines = preg_split('/\n/', \run($this->client, stdin: $sql)->ok()->stdout, -1, PREG_SPLIT_NO_EMPTY);
        return array_map(static fn (string $line): array => explode("\t", $line), $lines);
    }

    /**
     * MariaDB's general log of what USER sent while $work ran.
     *
     * @return list<array{string, string}> Each command, such as Connect, Query, Prepare or Execute, and its text.
     */
    public function log(callable $work): array
    {
        $this->query('TRUNCATE mysql.general_log; SET GLOBAL general_log = 1');
        try {
            $work();
        } finally {
            $this->query('SET GLOBAL general_log = 0');
        }
        return $this->query("SELECT command_type, argument FROM mysql.general_log
            WHERE user_host LIKE '%[" . self::USER . "]%'");
    }
}
