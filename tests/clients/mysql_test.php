<?php

declare(strict_types=1);

use Sonde\Tests\Database;

require_once __DIR__ . '/support/databases.php';
require_once __DIR__ . '/../ext/support/statements.php';

const MYSQL = ['mysqlnd', 'mysqli', 'pdo', 'pdo_mysql'];
const MYSQL_PRELUDE = '$login = array_map("getenv", ["DB_HOST", "DB_USER", "DB_PASSWORD", "DB_NAME", "DB_PORT"]);'
    . ' function pdo($options = []) {'
    . ' return new PDO(getenv("DB_DSN"), getenv("DB_USER"), getenv("DB_PASSWORD"), $options); }'
    // Each row fills the server's buffer, and so is sent by itself.
    . ' function slow($name) { return "SELECT SLEEP(0.06) AS $name, SPACE(40000) FROM seq_1_to_4"; } ';

function mysql_runs(string $code, array $expected): Database
{
    $database = mariadb();
    runs_statements(MYSQL_PRELUDE . $code, $expected, $database->address(), extensions: MYSQL, env: $database->env());
    return $database;
}

/** The code times slow() under these names. */
function mysql_times(string $code): void
{
    alone();
    $shape = 'function shape($name) { return "SELECT SLEEP(?) AS $name, SPACE(?) FROM seq_?_to_?"; }
        function time_of($name, $call) { timed(shape($name), fn () => $call(slow($name))); }';
    times_statements(MYSQL_PRELUDE . $shape . $code, extensions: MYSQL, env: mariadb()->env());
}

test('PDO: statements, with prepares emulated and not, and failures in each error mode', function () {
    mysql_runs(<<<'PHP'
        foreach ([true, false] as $emulates) {
            $db = pdo([PDO::ATTR_EMULATE_PREPARES => $emulates, PDO::MYSQL_ATTR_INIT_COMMAND => "SET @a = 'hush'"]);
            $db->exec('CREATE TEMPORARY TABLE t (id INT UNIQUE, name TEXT)');
            $db->beginTransaction();
            $insert = $db->prepare('INSERT INTO t SET id = ?, name = ?');
            for ($i = 0; $i < 10; $i++) {
                $insert->execute([$i, 'hush']);
                $rows = $db->query("SELECT id FROM t WHERE id = $i AND name = \"hush\" # hush");
                show(fn () => iterator_to_array($rows));
            }
            $db->commit();
            foreach ([true, false, false] as $isOn) {
                $db->setAttribute(PDO::ATTR_AUTOCOMMIT, $isOn);
            }
            foreach ([PDO::ERRMODE_SILENT, PDO::ERRMODE_WARNING, PDO::ERRMODE_EXCEPTION] as $mode) {
                $db->setAttribute(PDO::ATTR_ERRMODE, $mode);
                show(fn () => $insert->execute([1, 'hush']));
                show(fn () => ($statement = $db->prepare('SELECT a FROM absent')) && $statement->execute());
                show(fn () => $db->query('SELECT b FROM absent'));
            }
        }
        $batch = pdo()->query('SELECT 1; SELECT absent');
        show(fn () => [$batch->fetchAll(), $batch->nextRowset()]);
        PHP, [
        'connect' => 3,
        'SET @a = ?' => 2,
        'CREATE TEMPORARY TABLE t (id INT UNIQUE, name TEXT)' => 2,
        'BEGIN' => 2,
        'COMMIT' => 2,
        'SET AUTOCOMMIT = ?' => 2,
        'INSERT INTO t SET id = ?, name = ?' => [26, 6],
        'SELECT id FROM t WHERE id = ? AND name = ?' => 20,
        'SELECT a FROM absent' => [6, 6],
        'SELECT b FROM absent' => [6, 6],
        'SELECT ?; SELECT absent' => [1, 1],
    ]);
});

test('mysqli: methods and functions record the same, and fail the same in each report mode', function () {
    mysql_runs(<<<'PHP'
        $styles = [
            fn ($object, $name, ...$rest) => $object->$name(...$rest),
            fn ($object, $name, ...$rest) =>
                (($object instanceof mysqli_stmt ? 'mysqli_stmt_' : 'mysqli_') . $name)($object, ...$rest),
        ];
        foreach ($styles as $call) {
            $call($db = mysqli_init(), 'options', MYSQLI_INIT_COMMAND, "SET @a = 'hush'");
            $call($db, 'set_opt', MYSQLI_INIT_COMMAND, 'SET @b = 987654321');
            $call($db, 'options', MYSQLI_SET_CHARSET_NAME, 'latin1');
            $call($db, 'real_connect', ...$login);
            $call($db, 'change_user', $login[1], $login[2], null);
            $call($db, 'select_db', $login[3]);
            $call($db, 'set_charset', 'utf8mb4');
            $call($db, 'autocommit', false);
            $call($db, 'query', 'CREATE TEMPORARY TABLE t (id INT UNIQUE, name TEXT)');
            $call($db, 'begin_transaction', 0, 'hush');
            $insert = $call($db, 'prepare', 'INSERT INTO t SET id = ?, name = ?');
            for ($i = 0; $i < 5; $i++) {
                $call($insert, 'execute', [$i, 'hush']);
                show(fn () => $call($call($db, 'query', "SELECT id FROM t WHERE name = \"hush$i\""), 'fetch_all'));
            }
            $call($db, 'savepoint', 'hush');
            $call($db, 'release_savepoint', 'hush');
            $call($db, 'commit');
            $call($db, 'rollback');
            $call($db, 'real_query', 'DO 987654321');
            show(fn () => [$call($db, 'store_result'), $call($db, 'next_result')]);
            show(fn () => $call($call($db, 'execute_query', 'SELECT name FROM t WHERE id = ?', [1]), 'fetch_row'));
            $again = $call($db, 'stmt_init');
            foreach (['SELECT 1 AS one', 'SELECT 2 AS two'] as $sql) {
                show(fn () => [$call($again, 'prepare', $sql), $call($again, 'execute'), $call($again, 'get_result')]);
            }
            foreach ([MYSQLI_REPORT_OFF, MYSQLI_REPORT_ERROR, MYSQLI_REPORT_ERROR | MYSQLI_REPORT_STRICT] as $mode) {
                mysqli_report($mode);
                show(fn () => $call($insert, 'execute', [1, 'hush']));
                show(fn () => $call($db, 'prepare', 'SELECT a FROM absent'));
                show(fn () => $call($db, 'query', 'SELECT b FROM absent'));
                show(fn () => $call($db, 'query', 'SELECT c FROM absent', MYSQLI_ASYNC)
                    && $call($db, 'reap_async_query'));
                show(fn () => $call($db, 'multi_query', 'DO 1; DO absent') && $call($db, 'next_result'));
                $rows = $call($db, 'query', 'SELECT (SELECT 1 UNION SELECT seq) FROM seq_1_to_2', MYSQLI_USE_RESULT);
                show(fn () => [$call($rows, 'fetch_row'), $call($rows, 'fetch_row'), $call($rows, 'fetch_row')]);
            }
        }
        PHP, [
        'connect' => 4,
        'SET @a = ?' => 2,
        'SET @b = ?' => 2,
        'USE ?' => 2,
        'SET NAMES ?' => 2,
        'SET AUTOCOMMIT = ?' => 2,
        'CREATE TEMPORARY TABLE t (id INT UNIQUE, name TEXT)' => 2,
        'BEGIN' => 2,
        'INSERT INTO t SET id = ?, name = ?' => [16, 6],
        'SELECT id FROM t WHERE name = ?' => 10,
        'SAVEPOINT ?' => 2,
        'RELEASE SAVEPOINT ?' => 2,
        'COMMIT' => 2,
        'ROLLBACK' => 2,
        'DO ?' => 2,
        'SELECT name FROM t WHERE id = ?' => 2,
        'SELECT ? AS one' => 2,
        'SELECT ? AS two' => 2,
        'SELECT a FROM absent' => [6, 6],
        'SELECT b FROM absent' => [6, 6],
        'SELECT c FROM absent' => [6, 6],
        'DO ?; DO absent' => [6, 6],
        'SELECT (SELECT ? UNION SELECT seq) FROM seq_?_to_?' => [6, 6],
    ]);
});

test('mysqli: odd arguments, subclasses, and objects that are closed or were never opened', function () {
    mysql_runs(<<<'PHP'
        class Link extends mysqli { function __get($name) { echo "asked for $name"; } }
        class Statement extends mysqli_stmt {}
        class Result extends mysqli_result {}
        (new Link())->options(MYSQLI_INIT_COMMAND, 'DO 1');
        $db = new Link(port: $login[4], password: $login[2], username: $login[1], hostname: $login[0]);
        show(fn () => mysqli_query(query: new Text("SELECT 'hush' AS direct"), mysql: $db)->fetch_object());
        $statement = new Statement($db, new Text('SELECT 1 AS prepared'));
        show(fn () => [mysqli_execute($statement), $statement->result_metadata(), $statement->store_result()]);
        show(fn () => (new Statement($db))->prepare('SELECT absent'));
        show(fn () => $statement->prepare([]));
        show(fn () => $statement->execute(['hush']));
        show(fn () => [$statement->execute(), $statement->close()]);
        show(fn () => $statement->execute());
        show(fn () => (new Statement($db))->execute());
        show(fn () => $db->stmt_init()->execute());
        show(fn () => $db->real_query('SELECT 1 AS own') ? iterator_to_array(new Result($db, MYSQLI_USE_RESULT)) : 0);
        $rows = $db->query('SELECT 1 AS freed UNION SELECT 2', result_mode: MYSQLI_USE_RESULT);
        show(function () use ($rows) { foreach ($rows as $row) { $rows->free(); } });
        show(fn () => $rows->fetch_row());
        foreach (['', [], new stdClass(), $rows] as $wrong) {
            show(fn () => $db->query($wrong));
            show(fn () => mysqli_query($wrong, 'DO 1'));
            show(fn () => mysqli_store_result($wrong));
            show(fn () => mysqli_fetch_row($wrong));
            show(fn () => mysqli_stmt_execute($wrong));
            show(fn () => mysqli_real_connect($wrong));
        }
        show(fn () => mysqli_query());
        show(fn () => (new mysqli())->query('DO 1'));
        $db->close();
        show(fn () => $db->query('DO 1'));
        show(fn () => $db->commit());
        PHP, [
        'connect' => 1,
        'SELECT ? AS direct' => 1,
        'SELECT ? AS prepared' => 2,
        'SELECT absent' => [1, 1],
        'SELECT ? AS own' => 1,
        'SELECT ? AS freed UNION SELECT ?' => 1,
    ]);
});

test("the counts are those of the server's log", function () {
    $database = mariadb();
    $script = php_script(MYSQL_PRELUDE . <<<'PHP'
        $link = mysqli_connect(...$login);
        $link->set_charset('latin1');
        $link->select_db($login[3]);
        $link->autocommit(false);
        $link->begin_transaction();
        $statement = $link->prepare('SELECT ?');
        $db = pdo([PDO::ATTR_EMULATE_PREPARES => false, PDO::MYSQL_ATTR_INIT_COMMAND => 'SET NAMES latin1']);
        $db->setAttribute(PDO::ATTR_AUTOCOMMIT, false);
        for ($i = 0; $i < 50; $i++) {
            $statement->execute([$i]);
            $statement->get_result()->fetch_all();
            $link->execute_query('SELECT 1');
            $link->ping();
            $db->beginTransaction();
            $db->prepare('DO ?')->execute([$i]);
            $db->query('SELECT 1')->fetchAll();
            $db->lastInsertId();
            $db->rollBack();
        }
        $link->commit();
        PHP);
    $log = $database->log(function () use ($script, $database, &$profile) {
        $profile = profile($script, extensions: MYSQL, env: $database->env())->ok();
    });
    $sent = array_intersect(array_column($log, 0), ['Connect', 'Init DB', 'Query', 'Execute']);
    same([309, 309], [count($sent), array_sum(operation_counts($profile, 'sql'))]);
});

test("with persistent connections too, the counts are those of the server's log", function () {
    $database = mariadb();
    $log = $database->log(function () use ($database, &$spool) {
        $spool = serves_statements(MYSQL_PRELUDE . <<<'PHP'
            $db = pdo([PDO::ATTR_PERSISTENT => true, PDO::MYSQL_ATTR_INIT_COMMAND => 'SET @a = 1']);
            $db->prepare('DO ?')->execute([1]);
            $login[0] = "p:$login[0]";
            ($link = new mysqli())->options(MYSQLI_INIT_COMMAND, 'SET @a = 1');
            $link->real_connect(...$login);
            $link->query('SELECT 1');
            PHP, 5, MYSQL, $database->env());
    });
    $sent = array_count_values(array_column(array_filter($log, fn ($row) => $row[0] === 'Query'), 1));
    same(['SET @a = 1' => 2, "DO '1'" => 5, 'SELECT 1' => 5], $sent);
    same(['DO ?' => 5, 'SELECT ?' => 5, 'SET @a = ?' => 2, 'connect' => 10], operation_counts($spool, 'sql'));
});

test('a statement during which the server hangs up has failed, as have those after it', function () {
    mysql_runs(<<<'PHP'
        foreach ([pdo(), new mysqli(...$login)] as $db) {
            show(fn () => $db->query('KILL CONNECTION_ID()'));
            show(fn () => @$db->query('SELECT 1'));
        }
        PHP, ['connect' => 2, 'KILL CONNECTION_ID()' => [2, 2], 'SELECT ?' => [2, 2]]);
});

test('the target is the host and port or the socket, however they are given', function () {
    $database = mariadb();
    $closed = free_port();
    $ini = ['pdo_mysql.default_socket' => $database->socket];
    $found = connections(MYSQL_PRELUDE . <<<'PHP'
        [$host, $user, $password, $name, $port] = $login;
        $socket = getenv('DB_SOCKET');
        new mysqli("$host:$port", $user, $password);
        mysqli_connect("p:$host", $user, $password, null, (int) $port);
        (new mysqli())->connect($host, $user, $password, port: $port);
        ini_set('mysqli.default_port', $port);
        new mysqli($host, $user, $password);
        show(fn () => new mysqli($host, $user, 'hush'));
        pdo([PDO::ATTR_PERSISTENT => true]);
        new PDO("mysql:password=$password;user=$user; host=$host;port=$port");

        new mysqli('localhost', $user, $password, socket: $socket);
        new PDO("mysql:unix_socket=$socket", $user, $password);
        new PDO('mysql:host=localhost', $user, $password);

        mysqli_report(MYSQLI_REPORT_OFF);
        @mysqli_connect($host, $user, $password, port: getenv('CLOSED'));
        show(fn () => new PDO("mysql:host=$host;port=" . getenv('CLOSED'), $user, $password));
        show(fn () => new PDO("mysql:unix_socket=$socket password=hush"));
        PHP, extensions: MYSQL, env: $database->env() + ['CLOSED' => $closed], ini: $ini);
    $expected = ['' => [1, 1], $database->address() => [7, 1], $database->socket => [3, 0]];
    $expected["127.0.0.1:$closed"] = [2, 2];
    ksort($expected);
    same($expected, $found);
});

test("PDO: reading an unbuffered result is its statement's time", fn () => mysql_times(<<<'PHP'
    $db = pdo([PDO::ATTR_EMULATE_PREPARES => false]);
    time_of('buffered', fn ($sql) => $db->query($sql)->fetchAll());
    $prepared = $db->prepare(slow('prepared'));
    $db->setAttribute(PDO::MYSQL_ATTR_USE_BUFFERED_QUERY, false);
    time_of('prepared', function () use ($prepared) { for ($prepared->execute(); $prepared->fetch();); });
    time_of('looped', function ($sql) use ($db) { foreach ($db->query($sql) as $row); });
    time_of('closed', fn ($sql) => $db->query($sql)->closeCursor());
    PHP));

test("mysqli: reading and awaiting a result is its statement's time", fn () => mysql_times(<<<'PHP'
    $db = new mysqli(...$login);
    time_of('buffered', fn ($sql) => $db->query($sql)->fetch_all());
    time_of('fetched', function ($sql) use ($db) {
        for ($rows = $db->query($sql, MYSQLI_USE_RESULT); $rows->fetch_row(););
    });
    time_of('looped', function ($sql) use ($db) { $db->real_query($sql); foreach ($db->use_result() as $row); });
    time_of('kept', fn ($sql) => $db->real_query($sql) && $db->store_result());
    time_of('freed', fn ($sql) => $db->query($sql, MYSQLI_USE_RESULT)->free());
    time_of('got', fn ($sql) => ($statement = $db->prepare($sql))->execute() && $statement->get_result());
    time_of('bound', function ($sql) use ($db) {
        $statement = $db->prepare($sql);
        for ($statement->execute(), $statement->bind_result($a, $b); $statement->fetch(););
    });
    time_of('polled', function ($sql) use ($db) {
        $db->query($sql, MYSQLI_ASYNC);
        [$ready, $failed, $rejected] = [[$db], [], []];
        mysqli_poll($ready, $failed, $rejected, 10);
        $db->reap_async_query();
    });
    PHP));

test('a buffered result adds no time to its statement, also with the handle of an unbuffered one', function () {
    $profile = profile(php_script(MYSQL_PRELUDE . <<<'PHP'
        class Slow extends stdClass { function __construct() { usleep(300000); } }
        $link = new mysqli(...$login);
        $link->query('SELECT 1 AS unbuffered', MYSQLI_USE_RESULT)->fetch_all();
        $link->query('SELECT 1 AS buffered')->fetch_object(Slow::class);
        pdo()->query('SELECT 1 AS buffered')->fetchObject(Slow::class);
        PHP), extensions: MYSQL, env: mariadb()->env());
    $found = operations($profile->ok(), 'sql');
    $time = $found['SELECT ? AS buffered']['time'] + $found['SELECT ? AS unbuffered']['time'];
    check($time < 300e6, "the time, $time ns, is less than a constructor's");
});
