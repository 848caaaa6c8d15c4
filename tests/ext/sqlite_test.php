<?php

// PDO and SQLite3, as far as they can be tested without a server.

declare(strict_types=1);

require_once __DIR__ . '/support/statements.php';

const PDO_SQLITE = ['pdo', 'pdo_sqlite'];

test('PDO: statements, transactions and failures in each error mode', function () {
    runs_statements(<<<'PHP'
        $db = new PDO('sqlite::memory:');
        $db->exec('CREATE TABLE t (id INTEGER UNIQUE, name TEXT)');
        $db->beginTransaction();
        $insert = $db->prepare('INSERT INTO t SELECT ?, :name');
        for ($i = 0; $i < 30; $i++) {
            $insert->execute([$i, 'hush']);
            $db->query("SELECT name FROM t WHERE id = $i OR name = 'hush$i' -- hush")->fetchAll();
        }
        $db->commit();
        $db->beginTransaction();
        $db->rollBack();
        $db->prepare('SELECT name FROM t');
        show(fn () => $db->lastInsertId());
        foreach ([PDO::ERRMODE_SILENT, PDO::ERRMODE_WARNING, PDO::ERRMODE_EXCEPTION] as $mode) {
            $db->setAttribute(PDO::ATTR_ERRMODE, $mode);
            show(fn () => $insert->closeCursor() && $insert->execute([1, 'hush']));
            show(fn () => $db->prepare('SELECT a FROM absent'));
            show(fn () => $db->query('SELECT b FROM absent'));
            show(fn () => $db->exec('DELETE FROM absent'));
            show(fn () => $db->exec('DELETE FROM t WHERE id = 987654321'));
            // The second row overflows.
            $rows = $db->prepare('SELECT abs(? - id) FROM t');
            $rows->bindValue(1, -PHP_INT_MAX, PDO::PARAM_INT);
            show(fn () => $rows->execute() ? [$rows->fetch(), $rows->fetch(), $rows->fetch()] : null);
            show(fn () => $rows->execute() ? iterator_to_array($rows) : null);
        }
        PHP, [
        'connect' => 1,
        'CREATE TABLE t (id INTEGER UNIQUE, name TEXT)' => 1,
        'BEGIN' => 2,
        'COMMIT' => 1,
        'ROLLBACK' => 1,
        'INSERT INTO t SELECT ?, ?' => [33, 3],
        'SELECT name FROM t WHERE id = ? OR name = ?' => 30,
        'SELECT name FROM t' => 0,
        'SELECT a FROM absent' => [3, 3],
        'SELECT b FROM absent' => [3, 3],
        'DELETE FROM absent' => [3, 3],
        'DELETE FROM t WHERE id = ?' => 3,
        'SELECT abs(? - id) FROM t' => [6, 6],
    ], null, extensions: PDO_SQLITE);
});

test('PDO: odd arguments, objects that were never connected, and handles that are used again', function () {
    runs_statements(<<<'PHP'
        class Unconnected extends PDO { function __construct() {} }
        $db = new PDO(options: [], dsn: 'sqlite::memory:');
        show(fn () => $db->query(fetchMode: PDO::FETCH_NUM, query: 'SELECT 1 AS named')->fetch());
        show(fn () => $db->query(new Text("SELECT 'hush' AS direct"))->fetch());
        show(fn () => $db->prepare(new Text('SELECT 1 AS prepared'))->execute(params: []));
        show(fn () => $db->exec(new Text('SELECT absent')));
        foreach (['', [], new stdClass()] as $wrong) {
            show(fn () => $db->query($wrong));
            show(fn () => $db->prepare($wrong));
            show(fn () => $db->exec($wrong));
            show(fn () => $db->setAttribute($wrong, 1));
        }
        show(fn () => $db->query());
        show(fn () => $db->commit(1));
        show(fn () => new PDO([]));
        show(fn () => $db->prepare('SELECT 1 AS prepared')->execute('hush'));
        show(fn () => (new PDOStatement())->execute());
        show(fn () => (new PDOStatement())->fetch());
        show(fn () => iterator_to_array(new PDOStatement()));
        show(fn () => (new Unconnected())->query('SELECT "hush"'));
        show(fn () => (new Unconnected())->beginTransaction());
        show(function () use ($db) { foreach ($db->query('SELECT 1 AS named') as &$row); });
        for ($i = 0; $i < 10; $i++) {
            $db->prepare($i % 2 ? 'SELECT 1 AS odd' : 'SELECT 1 AS even')->execute();
        }
        array_map($db->exec(...), ['SELECT 1 AS odd']);
        PHP, [
        'connect' => 1,
        'SELECT ? AS named' => 2,
        'SELECT ? AS direct' => 1,
        'SELECT ? AS prepared' => 1,
        'SELECT absent' => [1, 1],
        'SELECT ? AS odd' => 6,
        'SELECT ? AS even' => 5,
    ], null, extensions: PDO_SQLITE);
});

test('PDO: subclasses, and callbacks that query, throw or switch fibers', function () {
    runs_statements(<<<'PHP'
        class Eager extends PDOStatement { protected function __construct() { $this->execute(); } }
        class Own extends PDOStatement { function getIterator(): Iterator { yield from parent::getIterator(); } }
        class Connection extends PDO { function exec($sql): int { return parent::exec($sql); } }
        class Row { function __construct($db) { $db->exec('SELECT 1 AS constructor'); } }
        $db = new Connection('sqlite::memory:', options: [PDO::ATTR_PERSISTENT => false]);
        foreach (['SELECT 1 AS first', 'SELECT 1 AS second', 'SELECT 1 AS second'] as $sql) {
            show(fn () => iterator_to_array($db->prepare($sql, [PDO::ATTR_STATEMENT_CLASS => [Eager::class]])));
        }
        $db->setAttribute(PDO::ATTR_STATEMENT_CLASS, [Own::class]);
        $rows = 'SELECT 1 UNION SELECT 2';
        show(fn () => iterator_to_array($db->query($rows)));
        show(fn () => $db->query($rows)->fetchAll(PDO::FETCH_CLASS, Row::class, [$db]));
        show(fn () => $db->query($rows)->fetchAll(PDO::FETCH_FUNC, fn () => $db->query('SELECT 1 AS func')->fetch()));
        show(fn () => $db->query($rows)->fetchAll(PDO::FETCH_FUNC, fn () => throw new Exception('mine')));
        @$db->sqliteCreateFunction('nested', fn () => $db->query('SELECT 1 AS udf')->fetchColumn());
        @$db->sqliteCreateFunction('broken', fn () => throw new TypeError('mine'));
        @$db->sqliteCreateFunction('pause', fn () => Fiber::suspend());
        show(fn () => iterator_to_array($db->query('SELECT nested() UNION ALL SELECT nested()')));
        show(fn () => $db->query('SELECT broken()'));
        $fiber = new Fiber(fn () => $db->query('SELECT pause()'));
        $fiber->start();
        // So many others push its shape out of the cache.
        for ($i = 0; $i < 3000; $i++) {
            $db->exec("SELECT $i AS filler");
        }
        $fiber->resume();
        PHP, [
        'connect' => 1,
        'SELECT ? AS first' => 1,
        'SELECT ? AS second' => 2,
        // PDO used to take a callback's exception for an error of the statement.
        'SELECT ? UNION SELECT ?' => php_version_id() < 80200 ? [4, 1] : 4,
        'SELECT ? AS constructor' => 2,
        'SELECT ? AS func' => 2,
        'SELECT ? AS udf' => 2,
        'SELECT nested() UNION ALL SELECT nested()' => 1,
        'SELECT broken()' => [1, 1],
        'SELECT pause()' => 1,
        'SELECT ? AS filler' => 3000,
    ], null, extensions: PDO_SQLITE);
});

test("PDO: a driver's own class, where PHP has them", function () {
    $hasClasses = php_version_id() >= 80400;
    runs_statements(
        $hasClasses ? <<<'PHP'
        class Mine extends Pdo\Sqlite {}
        $dsn = 'sqlite::memory:';
        foreach ([PDO::connect($dsn), Pdo\Sqlite::connect($dsn), new Pdo\Sqlite($dsn), Mine::connect($dsn)] as $db) {
            show(fn () => [$db::class, $db->query('SELECT 1')->fetch(), $db->prepare('SELECT 1')->execute()]);
        }
        PHP : 'show(fn () => method_exists("PDO", "connect") || !new PDO("sqlite::memory:"));',
        $hasClasses ? ['connect' => 4, 'SELECT ?' => 8] : ['connect' => 1],
        null,
        extensions: PDO_SQLITE
    );
});

test('PDO: a fatal error inside a statement is its failure', function () {
    $later = 'foreach ($db->query("SELECT fatal(1) UNION ALL SELECT fatal(2)") as $row);';
    foreach (['$db->query("SELECT fatal(2)");', $later] as $use) {
        $script = php_script('$db = new PDO("sqlite::memory:"); echo "before";
            @$db->sqliteCreateFunction("fatal", fn ($n) => $n > 1 ? str_repeat("x", 1 << 30) : 1);' . $use);
        unchanged($script, 255, extensions: PDO_SQLITE);
        ($profile = profile($script, extensions: PDO_SQLITE))->result()->exits(255);
        $found = array_values(operations($profile, 'sql'));
        same([1, 1], [$found[0]['count'], $found[0]['errors']], $found[0]['text']);
    }
});

test("the target is the file's name, without its directory, ids and parameters", function () {
    mkdir($directory = scratch('hush'));
    file_put_contents("$directory/dsn", "sqlite:$directory/indirect.db");
    $code = <<<'PHP'
        $directory = getenv('DIRECTORY');
        new PDO("sqlite:$directory/tenant-18274.sqlite");
        new PDO("sqlite:$directory/tenant-99182.sqlite", options: [PDO::ATTR_PERSISTENT => true]);
        new PDO("sqlite:file:$directory/uri.db?mode=rwc&key=hush");
        new PDO('named');
        (@new PDO("uri:file://$directory/dsn"))->exec('SELECT 1');
        show(fn () => new PDO("sqlite:$directory/absent/none.db"));
        show(fn () => new PDO('unknown:host=hush'));
        PHP;
    $options = ['extensions' => PDO_SQLITE, 'env' => ['DIRECTORY' => $directory]];
    $options['ini'] = ['pdo.dsn.named' => "sqlite:$directory/named.db"];
    same(
        ['' => [2, 1], 'named.db' => [1, 0], 'none.db' => [1, 1], 'tenant-{id}.sqlite' => [2, 0], 'uri.db' => [1, 0]],
        connections($code, ...$options),
    );
});

test('executions are counted at their own line, however many there are', function () {
    $profile = profile(php_script(<<<'PHP'
        function find($db) {
            $statement = $db->prepare('SELECT 1');
            $statement->execute();
            $statement->fetch();
        }
        for ($db = new PDO('sqlite::memory:'), $i = 0; $i < 5000; $i++) { find($db); }
        PHP), extensions: PDO_SQLITE);
    same(['find:3' => 5000], array_filter(site_counts(operations($profile->ok(), 'sql')['SELECT ?'])));
});

test("a worker's statements outlive its jobs, and each job counts its own", function () {
    $profile = profile(php_script(<<<'PHP'
        Sonde\end_request();
        [$pdo, $file] = [new PDO('sqlite:' . __DIR__ . '/jobs.db'), new SQLite3(__DIR__ . '/jobs.db')];
        $statements = [$pdo->prepare('SELECT 1 AS pdo'), $file->prepare('SELECT 1 AS sqlite')];
        $rows = $pdo->query('SELECT 1 AS idle UNION SELECT 2');
        foreach (['small' => 2, 'none' => 0, 'large' => 7] as $job => $count) {
            Sonde\begin_request($job);
            $rows->fetch();
            for ($i = 0; $i < $count; $i++) {
                array_map(fn ($statement) => $statement->execute(), $statements);
            }
            $counts[] = Sonde\counts()['sql'] ?? 0;
            Sonde\end_request();
            $statements[0]->execute();
        }
        echo json_encode($counts);
        PHP), extensions: [...PDO_SQLITE, 'sqlite3']);
    same([4, 0, 14], $profile->ok()->json());
    $figures = fn ($item) => [$item['count'], $item['max_per_request'], $item['target']];
    $found = array_map($figures, operations($profile, 'sql'));
    same([[9, 7, 'jobs.db'], [9, 7, 'jobs.db']], [$found['SELECT ? AS pdo'], $found['SELECT ? AS sqlite']]);
    same(0, $found['SELECT ? AS idle UNION SELECT ?'][0] ?? 0, 'the count of a statement between jobs');
    $small = array_filter(operation_counts($profile, 'sql', '--label', 'endpoint=small'));
    same(['SELECT ? AS pdo' => 2, 'SELECT ? AS sqlite' => 2], $small);
});

test("a child goes on with its parent's statements, and repeats none of its counts", function () {
    runs_statements(<<<'PHP'
        $db = new PDO('sqlite::memory:');
        $statement = $db->prepare('SELECT 1 AS shared');
        $statement->execute();
        foreach ($db->query('SELECT 1 AS looped UNION SELECT 2') as $row) {
            if (pcntl_fork() === 0) {
                show(fn () => [$row, $statement->execute(), $statement->execute(), $db->exec('SELECT 1 AS child')]);
                exit;
            }
            pcntl_wait($status);
            echo $status;
        }
        $statement->execute();
        PHP, [
        'connect' => 1,
        'SELECT ? AS shared' => 6,
        'SELECT ? AS looped UNION SELECT ?' => 1,
        'SELECT ? AS child' => 2,
    ], null, extensions: [...PDO_SQLITE, 'pcntl']);
});

test('a persistent connection and a cached statement class serve request after request', function () {
    $spool = serves_statements(<<<'PHP'
        class Rows extends PDOStatement {}
        $db = new PDO('sqlite:' . __DIR__ . '/kept.db', options: [PDO::ATTR_PERSISTENT => true]);
        $db->exec('CREATE TEMPORARY TABLE IF NOT EXISTS t (id)');
        $db->exec('INSERT INTO t (id) VALUES (1)');
        $rows = $db->prepare('SELECT id FROM t', [PDO::ATTR_STATEMENT_CLASS => [Rows::class]]);
        $rows->execute();
        foreach ($rows as $row) {
            $db->exec('SELECT 1 AS inside');
        }
        PHP, 4, PDO_SQLITE);
    $found = operations($spool, 'sql');
    $texts = ['connect', 'SELECT id FROM t', 'SELECT ? AS inside'];
    same([4, 4, 1 + 2 + 3 + 4], array_map(fn ($text) => $found[$text]['count'], $texts));
    same(['kept.db'], array_values(array_unique(array_column($found, 'target'))));
});

const SLOW_ROWS = '
    function slow($name) { return "SELECT nap() AS $name UNION ALL SELECT nap() UNION ALL SELECT nap()"; }
    function nap() { usleep(80000); return 1; }';

test("PDO: fetching is its statement's time, and the loop around it is not", function () {
    alone();
    times_statements(SLOW_ROWS . <<<'PHP'
        $db = new PDO('sqlite::memory:');
        @$db->sqliteCreateFunction('nap', 'nap');
        timed(slow('a'), fn () => $db->query(slow('a'))->fetchAll());
        timed(slow('b'), function () use ($db) { foreach ($db->query(slow('b')) as $row); });
        $rows = $db->prepare(slow('c'));
        timed(slow('c'), fn () => $rows->execute());
        foreach (['fetch', 'fetchColumn', 'fetchObject'] as $method) {
            usleep(40000);
            timed(slow('c'), fn () => $rows->$method());
        }
        PHP, extensions: PDO_SQLITE);
});

test('SQLite3: statements, and failures as warnings and as exceptions', function () {
    runs_statements(<<<'PHP'
        class Connection extends SQLite3 { function __construct() {} }
        $db = new Connection();
        show(fn () => $db->query('SELECT 1 AS early'));
        $db->open(':memory:');
        $db->exec('CREATE TABLE t (id INTEGER UNIQUE, name TEXT)');
        $insert = $db->prepare('INSERT INTO t (id) VALUES (:id)');
        for ($i = 0; $i < 10; $i++) {
            $insert->bindValue(':id', $i);
            $insert->execute();
            // With no use for their results, these two give false.
            $db->query("UPDATE t SET name = 'hush' WHERE id = $i");
            $db->querySingle("UPDATE t SET name = 'hush' WHERE id = $i");
        }
        show(fn () => $db->querySingle(entireRow: true, query: new Text('SELECT name FROM t WHERE id = 987654321')));
        $db->createFunction('nested', fn () => $db->querySingle('SELECT 1 AS udf'));
        show(fn () => $db->querySingle('SELECT nested()'));
        foreach ([false, true] as $throws) {
            @$db->enableExceptions($throws);
            show(fn () => $insert->execute());
            show(fn () => $db->prepare('SELECT a FROM absent'));
            show(fn () => $db->query('SELECT b FROM absent'));
            show(function () use ($db) { $db->query('SELECT b FROM absent'); });
            show(fn () => $db->exec('DELETE FROM absent'));
            $rows = $db->query('SELECT abs(-9223372036854775807 - id) FROM t');
            show(fn () => [$rows->fetchArray(), $rows->fetchArray()]);
            for ($rows = $db->query('SELECT id FROM t'); $rows->fetchArray(););
            $rows->fetchArray();
            show(fn () => method_exists($rows, 'fetchAll') && $rows->fetchAll());
        }
        show(fn () => $db->query([]));
        $db->close();
        show(fn () => [$db->exec('SELECT 1 AS late')]);
        show(fn () => $insert->execute());
        show(fn () => $rows->fetchArray());
        PHP, [
        'connect' => 1,
        'CREATE TABLE t (id INTEGER UNIQUE, name TEXT)' => 1,
        'INSERT INTO t (id) VALUES (?)' => [12, 2],
        'UPDATE t SET name = ? WHERE id = ?' => 20,
        'SELECT name FROM t WHERE id = ?' => 1,
        'SELECT nested()' => 1,
        'SELECT ? AS udf' => 1,
        'SELECT a FROM absent' => [2, 2],
        'SELECT b FROM absent' => [4, 4],
        'DELETE FROM absent' => [2, 2],
        'SELECT abs(? - id) FROM t' => [2, 2],
        'SELECT id FROM t' => 2,
    ], null, extensions: ['sqlite3']);
});

test("SQLite3: fetching is its statement's time, in its file", function () {
    alone();
    $profile = times_statements(SLOW_ROWS . <<<'PHP'
        $db = new SQLite3(__DIR__ . '/shop.db');
        $db->createFunction('nap', 'nap');
        timed(slow('a'), function () use ($db) { for ($rows = $db->query(slow('a')); $rows->fetchArray();); });
        timed(slow('b'), function () use ($db) {
            for ($rows = $db->prepare(slow('b'))->execute(); $rows->fetchArray(););
        });
        PHP, extensions: ['sqlite3']);
    same(['shop.db', 'shop.db', 'shop.db'], array_column(operations($profile, 'sql'), 'target'));
});

test('long statements that differ only in their ends are told apart', function () {
    $profile = profile(php_script('$db = new PDO("sqlite::memory:"); $db->exec("CREATE TABLE t (a, b)");
        $ids = implode(", ", range(100000, 110000));
        $db->query("SELECT a FROM t WHERE a IN ($ids) ORDER BY a");
        $db->query("SELECT a FROM t WHERE a IN ($ids) GROUP BY b");'), extensions: PDO_SQLITE)->ok();
    $ends = array_map(fn ($text) => substr($text, -10), preg_grep('/^SELECT/', array_keys(operations($profile))));
    same(['GROUP BY b', 'ORDER BY a'], array_values($ends));
});
