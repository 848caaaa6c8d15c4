<?php

declare(strict_types=1);

require_once __DIR__ . '/support/databases.php';
require_once __DIR__ . '/../ext/support/statements.php';

const POSTGRESQL = ['pgsql', 'pdo', 'pdo_pgsql'];
const POSTGRESQL_PRELUDE = '[$host, $user, $password, $name, $port] ='
    . ' array_map("getenv", ["DB_HOST", "DB_USER", "DB_PASSWORD", "DB_NAME", "DB_PORT"]);'
    . ' $source = "host=$host port=$port dbname=$name user=$user password=$password"; ';

function postgresql_runs(string $code, array $expected): void
{
    $database = postgresql();
    $options = ['extensions' => POSTGRESQL, 'env' => $database->env()];
    runs_statements(POSTGRESQL_PRELUDE . $code, $expected, $database->address(), ...$options);
}

test('PDO: statements, transactions and failures in each error mode', function () {
    $hasClass = php_version_id() >= 80400;
    postgresql_runs(<<<'PHP'
        $db = new (PHP_VERSION_ID >= 80400 ? 'Pdo\Pgsql' : 'PDO')(getenv('DB_DSN'), $user, $password);
        $db->exec('CREATE TEMPORARY TABLE t (id serial UNIQUE, name text)');
        $db->beginTransaction();
        $insert = $db->prepare('INSERT INTO t (name) VALUES (:name)');
        for ($i = 0; $i < 10; $i++) {
            $insert->execute(['name' => 'hush']);
            show(fn () => $db->query("SELECT \"id\" FROM t WHERE name IN (\$a\$hush\$a\$, E'\\'hush$i')")->fetchAll());
        }
        show(fn () => [$db->lastInsertId(), $db->lastInsertId('t_id_seq')]);
        $db->commit();
        foreach ([PDO::ERRMODE_SILENT, PDO::ERRMODE_WARNING, PDO::ERRMODE_EXCEPTION] as $mode) {
            $db->setAttribute(PDO::ATTR_ERRMODE, $mode);
            show(fn () => $db->prepare('SELECT a FROM absent')->execute());
            show(fn () => $db->query('SELECT b FROM absent'));
        }
        if (PHP_VERSION_ID >= 80400) {
            show(fn () => [$db->copyFromArray('t', ["987654321\thush"]), $db->copyToArray('t')]);
        }
        PHP, [
        'connect' => 1,
        'CREATE TEMPORARY TABLE t (id serial UNIQUE, name text)' => 1,
        'BEGIN' => 1,
        'COMMIT' => 1,
        'INSERT INTO t (name) VALUES (?)' => 10,
        'SELECT "id" FROM t WHERE name IN (?)' => 10,
        'SELECT LASTVAL()' => 1,
        'SELECT CURRVAL(?)' => 1,
        'SELECT a FROM absent' => [3, 3],
        'SELECT b FROM absent' => [3, 3],
    ] + ($hasClass ? ['COPY t FROM STDIN' => 1, 'COPY t TO STDOUT' => 1] : []));
});

test('pgsql: statements that are direct, named, sent ahead or made from arrays', function () {
    postgresql_runs(<<<'PHP'
        $db = pg_connect($source);
        $other = pg_connect($source, PGSQL_CONNECT_FORCE_NEW);
        pg_query($db, 'CREATE TEMPORARY TABLE t (id int UNIQUE, name text)');
        pg_prepare($db, 'hush', 'INSERT INTO t SELECT $1, $2');
        pg_prepare($other, 'hush', 'SELECT 1 AS other');
        for ($i = 0; $i < 5; $i++) {
            pg_execute($db, 'hush', [$i, 'hush']);
            pg_execute($other, 'hush', []);
            show(fn () => pg_fetch_all(pg_query_params($db, 'SELECT name FROM t WHERE id = $1', [$i])));
        }
        show(fn () => pg_execute($db, 'hush', [1, 'hush']));
        show(fn () => pg_execute($db, 'hush unknown', []));
        show(fn () => pg_prepare($db, 'hush', 'SELECT absent'));
        show(fn () => pg_execute($db, 'hush', [987654321, 'hush']));
        show(fn () => pg_query($db, 'SELECT absent'));

        function results($db) { while ($result = pg_get_result($db)) { echo pg_result_status($result), "\n"; } }
        results(pg_send_query($db, 'SELECT 1; SELECT 2') ? $db : null);
        results(pg_send_query_params($db, 'SELECT absent', []) ? $db : null);
        results(pg_send_prepare($db, '', 'SELECT 1 / $1 AS sent') ? $db : null);
        results(pg_send_execute($db, '', [1]) ? $db : null);
        results(pg_send_execute($db, '', [0]) ? $db : null);

        show(fn () => [pg_copy_from($db, 't', ["20\thush\n"]), pg_copy_to($db, 't')]);
        pg_query($db, 'COPY t FROM STDIN');
        show(fn () => [pg_put_line($db, "21\thush\n"), pg_put_line($db, "\\.\n"), pg_end_copy($db)]);
        show(fn () => [pg_ping($db), pg_set_client_encoding($db, 'LATIN1'), pg_set_client_encoding($db, 'hush')]);
        $escaped = PGSQL_DML_EXEC | PGSQL_DML_ESCAPE;
        show(fn () => pg_insert($db, 't', ['id' => 30, 'name' => 'hush'], $escaped));
        show(fn () => pg_insert($db, 't', ['name' => 'hush'], PGSQL_DML_STRING | PGSQL_DML_ESCAPE));
        show(fn () => pg_update($db, 't', ['name' => 'hush'], ['id' => 30], $escaped));
        show(fn () => pg_select($db, 't', ['id' => 30], $escaped));
        show(fn () => pg_delete($db, 't', ['hush' => 30], $escaped));
        PHP, [
        'connect' => 2,
        'CREATE TEMPORARY TABLE t (id int UNIQUE, name text)' => 1,
        'INSERT INTO t SELECT ?, ?' => [7, 1],
        'SELECT ? AS other' => 5,
        'SELECT name FROM t WHERE id = ?' => 5,
        'EXECUTE ?' => [1, 1],
        'SELECT absent' => [3, 3],
        'SELECT ?; SELECT ?' => 1,
        'SELECT ? / ? AS sent' => [2, 1],
        'COPY t FROM STDIN' => 2,
        'COPY t TO STDOUT' => 1,
        'SELECT ?' => 1,
        'SET client_encoding TO ?' => [2, 1],
        'INSERT INTO t' => 1,
        'UPDATE t' => 1,
        'SELECT * FROM t' => 1,
        'DELETE FROM t' => [1, 1],
    ]);
});

test('pgsql: the default connection, odd arguments and closed connections', function () {
    postgresql_runs(<<<'PHP'
        show(fn () => pg_query('SELECT 1 AS early'));
        pg_connect($source);
        show(fn () => pg_fetch_all(pg_query(new Text("SELECT 'hush' AS direct"))));
        show(fn () => pg_query_params('SELECT $1::int AS bound', [987654321]));
        show(fn () => pg_prepare(new Text('name'), new Text('SELECT 1 AS prepared')));
        show(fn () => pg_execute('name', []));
        // While it is read, the statement drops the only connection and makes another.
        show(fn () => pg_query(new class {
            function __toString() { @pg_close(); pg_pconnect($GLOBALS['source']); return 'SELECT 1 AS bound'; }
        }));
        $db = pg_connect($source);
        show(fn () => pg_query(query: 'SELECT 1 AS named', connection: $db));
        foreach ([[], new stdClass()] as $wrong) {
            show(fn () => pg_query($db, $wrong));
            show(fn () => pg_query($wrong, 'SELECT 1'));
            show(fn () => pg_execute($db, $wrong, []));
            show(fn () => pg_get_result($wrong));
            show(fn () => pg_connect($wrong));
        }
        show(fn () => pg_query());
        pg_close($db);
        show(fn () => pg_query($db, 'SELECT 1'));
        unset($db);
        show(fn () => pg_query('SELECT 1'));
        PHP, [
        'connect' => 3,
        'SELECT ? AS direct' => 1,
        'SELECT ?::int AS bound' => 1,
        'SELECT ? AS bound' => 1,
        'SELECT ? AS prepared' => 1,
        'SELECT ? AS named' => 1,
    ]);
});

test("the counts are those of the server's statistics", function () {
    $database = postgresql();
    $profile = profile(php_script(POSTGRESQL_PRELUDE . <<<'PHP'
        $link = pg_pconnect($source);
        $db = new PDO(getenv('DB_DSN'), $user, $password, [PDO::ATTR_PERSISTENT => true]);
        pg_prepare($link, 'a', 'SELECT $1::int AS named');
        $statement = $db->prepare('SELECT ?::bigint AS prepared');
        for ($i = 0; $i < 50; $i++) {
            pg_execute($link, 'a', [$i]);
            $i % 2 && pg_query($link, "SELECT $i + 1 AS direct");
            $i % 5 || pg_send_query_params($link, 'SELECT $1::text AS sent', [$i]);
            while (pg_get_result($link));
            $db->beginTransaction();
            $statement->execute([$i]);
            $i % 10 ? $db->commit() : $db->rollBack();
        }
        PHP), extensions: POSTGRESQL, env: $database->env())->ok();
    // PDO deallocates a statement when its object is freed, where no built-in is called.
    $served = $database->query("CREATE EXTENSION pg_stat_statements;
        SELECT regexp_replace(query, '[$]\\d', '?', 'g'), calls
        FROM pg_stat_statements JOIN pg_database d ON d.oid = dbid
        WHERE datname = current_database() AND toplevel AND query !~ '^(CREATE|DEALLOCATE)' ORDER BY 1");
    same(7, count($served), 'the number of statements');
    same(array_map('intval', array_column($served, 1, 0)) + ['connect' => 2], operation_counts($profile, 'sql'));
});

test('the target is the host and port or the socket, however they are given', function () {
    $database = postgresql();
    $found = connections(POSTGRESQL_PRELUDE . <<<'PHP'
        pg_connect("postgresql://$user:$password@$host:$port/$name?application_name=hush");
        pg_connect("hostaddr = '$host' port = $port application_name='a\\' host=hush'"
            . " user=$user password=$password dbname=$name");
        @pg_connect("host=$host port=$port user=$user password=a;host=hush");
        new PDO("pgsql:host=$host;port=$port;dbname=$name;user=$user;password=$password");
        putenv("PGHOST=$host");
        putenv("PGPORT=$port");
        pg_pconnect("dbname=$name user=$user password=$password");
        pg_connect('host=' . dirname(getenv('DB_SOCKET')) . " dbname=$name user=$user");
        @pg_connect('hush');
        PHP, extensions: POSTGRESQL, env: $database->env());
    same(['' => [1, 1], $database->socket => [1, 0], $database->address() => [5, 1]], $found);
});

test("waiting for a result, or fetching from a cursor, is its statement's time", function () {
    alone();
    times_statements(POSTGRESQL_PRELUDE . <<<'PHP'
        function time_of($name, $call) {
            timed("SELECT pg_sleep(?) AS $name", fn () => $call("SELECT pg_sleep(0.25) AS $name"));
        }
        $link = pg_connect($source);
        time_of('direct', fn ($sql) => pg_query($link, $sql));
        time_of('named', fn ($sql) => pg_prepare($link, 'a', $sql) && pg_execute($link, 'a', []));
        time_of('sent', fn ($sql) => pg_send_query($link, $sql) && pg_get_result($link));
        $db = new PDO(getenv('DB_DSN'), $user, $password);
        time_of('prepared', fn ($sql) => ($GLOBALS['kept'] = $db->prepare($sql))->execute());
        $db->beginTransaction();
        time_of('scrolled', function ($sql) use ($db, &$rows) {
            $rows = $db->prepare($sql, [PDO::ATTR_CURSOR => PDO::CURSOR_SCROLL]);
            for ($rows->execute(); $rows->fetch(););
        });
        PHP, extensions: POSTGRESQL, env: postgresql()->env());
});
