<?php

// MariaDB and PostgreSQL on loopback. Each starts when it is first asked for, and ends with the process that runs the
// tests. Every call gives a new database.

declare(strict_types=1);

use Sonde\Tests\Database;
use Sonde\Tests\Suite;

require_once __DIR__ . '/Database.php';

function mariadb(): Database
{
    static $server = null, $count = 0;
    [$port, $socket] = $server ??= outlasting_the_test(start_mariadb(...));
    $name = 'database' . ++$count;
    $client = [program('mariadb'), '--no-defaults', '--user=root', "--socket=$socket", '--batch',
        '--skip-column-names'];
    run($client, stdin: "CREATE DATABASE $name")->ok();
    return new Database('mysql', $port, $socket, $name, [...$client, $name]);
}

function postgresql(): Database
{
    static $server = null, $count = 0;
    [$port, $directory] = $server ??= outlasting_the_test(start_postgresql(...));
    $name = 'database' . ++$count;
    $client = [postgresql_program('psql'), '-XqAt', "-F\t", '-vON_ERROR_STOP=1', "-h$directory", "-p$port"];
    $client[] = '-U' . Database::USER;
    run([...$client, 'postgres'], stdin: "CREATE DATABASE $name STRATEGY FILE_COPY")->ok();
    return new Database('pgsql', $port, "$directory/.s.PGSQL.$port", $name, [...$client, $name]);
}

/** Puts off the cleaning up of what $start starts until this process ends. */
function outlasting_the_test(callable $start): mixed
{
    static $keepers = [];
    $before = count(Suite::$cleanups);
    $result = $start();
    // A destructor, since the harness may exit before a later shutdown function runs.
    $keepers[] = new class (array_splice(Suite::$cleanups, $before)) {
        public function __construct(private array $cleanups)
        {
        }

        public function __destruct()
        {
            array_map('call_user_func', array_reverse($this->cleanups));
        }
    };
    return $result;
}

/**
 * A directory for a server, and the words to put before its commands. The servers refuse to run as root.
 *
 * @return array{string, list<string>}
 */
function server_home(): array
{
    $directory = Suite::temporaryDirectory();
    $launcher = [program('setpriv'), '--pdeathsig=KILL'];
    if (fileowner($directory) === 0) {
        chown($directory, 'nobody');
        $group = trim(run(['id', '-g', 'nobody'])->stdout);
        array_push($launcher, '--reuid=nobody', "--regid=$group", '--clear-groups');
    }
    return [$directory, $launcher];
}

/** @return array{int, string} The port and the socket. */
function start_mariadb(): array
{
    [$home, $launcher] = server_home();
    $options = ['--no-defaults', "--datadir=$home/data", "--tmpdir=$home", '--skip-name-resolve', '--debug-no-sync',
        '--innodb-log-file-size=8M', '--innodb-buffer-pool-size=32M', '--innodb-flush-method=nosync',
        '--innodb-flush-log-at-trx-commit=0', '--innodb-doublewrite=0', '--innodb-use-native-aio=0'];
    $install = [program('mariadb-install-db'), ...$options, '--auth-root-authentication-method=normal',
        '--skip-test-db'];
    run([...$launcher, ...$install], cwd: $home)->ok();

    $user = Database::USER;
    file_put_contents("$home/init.sql", "DELETE FROM mysql.global_priv WHERE user = 'root' AND host <> 'localhost';
        FLUSH PRIVILEGES;
        GRANT ALL ON *.* TO $user@'%' IDENTIFIED BY '" . Database::PASSWORD . "';\n");
    $port = free_port();
    $server = start([...$launcher, program('mariadbd'), ...$options, '--bind-address=' . Database::HOST, "--port=$port",
        "--socket=$home/mysql.sock", "--init-file=$home/init.sql", '--log-output=TABLE',
        '--character-set-server=utf8mb4', '--max-allowed-packet=64M'], cwd: $home);
    await_server($server, 'ready for connections');
    // Its data is thrown away, so it need not shut down in order.
    defer(fn () => $server->stop(9));
    return [$port, "$home/mysql.sock"];
}

/** @return array{int, string} The port and the directory of the socket. */
function start_postgresql(): array
{
    [$home, $launcher] = server_home();
    file_put_contents("$home/password", Database::PASSWORD);
    run([...$launcher, postgresql_program('initdb'), "--pgdata=$home/data", '--no-sync', '--no-locale',
        '--encoding=UTF8', '--username=' . Database::USER, "--pwfile=$home/password", '--auth-local=trust',
        '--auth-host=password', '--wal-segsize=1'], cwd: $home)->ok();

    $port = free_port();
    $server = start([...$launcher, postgresql_program('postgres'), '-D', "$home/data", '-h', Database::HOST,
        '-p', $port, '-k', $home, '-F', '--shared_buffers=16MB', '--autovacuum=off', '--jit=off',
        '--shared_preload_libraries=pg_stat_statements'], cwd: $home);
    await_server($server, 'ready to accept connections');
    defer(fn () => $server->stop(3));
    return [$port, $home];
}

function await_server(Sonde\Tests\Process $server, string $message): void
{
    eventually(fn () => !$server->running() || str_contains($server->stderr(), $message), 'the server starts', 60);
    contains($message, $server->stderr(), "the server's log");
}

/** Debian keeps them off PATH. */
function postgresql_program(string $name): string
{
    $found = glob("/usr/lib/postgresql/*/bin/$name");
    return $found ? end($found) : program($name);
}
