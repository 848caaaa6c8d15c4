<?php

// Operations in `report`, `top` and the summary of `run`.

declare(strict_types=1);

use Sonde\Tests\Recording;

$meta = ['sql', 'SELECT meta_value FROM wp_postmeta WHERE post_id = ?', 'db:3306'];
$rates = ['http', 'GET rates.example:443/v2/rates/{id}', 'rates.example:443'];
$views = ['/app/index.php', 'rp_views /app/related/posts.php:4', 'mysqli_query'];
$fetch = ['/app/index.php', 'cr_fetch /app/currency/rates.php:8', 'curl_exec'];

// Ten requests, with 400 queries in each of five and 200 in each of the others.
$site = function () use ($meta, $rates, $views, $fetch): Recording {
    $recording = (new Recording())->meta('probes', 'time,operations');
    for ($id = 1; $id <= 10; $id++) {
        $recording->calls($views, $meta, $id <= 5 ? 400 : 200, 143_000, request: $id)
            ->sleep($views, 120_000, request: $id, operation: $meta)
            ->cpu($views, 20_000, request: $id, operation: $meta)
            ->cpu(['/app/index.php', 'render /app/view.php:2'], 100_000, request: $id)
            ->io(['/app/index.php', 'render /app/view.php:3', 'readfile'], 'read', 'file', 3072, request: $id)
            ->io(['/app/index.php', 'log_it /app/log.php:1', 'fread'], 'read', 'socket', 1024, request: $id)
            ->io(['/app/index.php', 'log_it /app/log.php:2', 'fwrite'], 'write', 'socket', 100, request: $id)
            ->request($id, $id <= 5 ? '/post' : '/home', $id * 300_000, 240_000);
    }
    return $recording->calls($fetch, $rates, 4, 600_000, errors: 1, request: 1);
};
$unmeasured = fn () => (new Recording(2))->meta('probes', 'time')->cpu(['/app/index.php'], 1000, request: 1)
    ->request(1, '/post', 0, 1000)->request(2, '/old', 1000, 1000);

$text = fn (Recording $recording, string ...$options) =>
    sonde('report', $recording->save(scratch('a.sonde')), ...$options)->ok()->stdout;
$json = fn (Recording $recording, string ...$options) =>
    sonde('report', '--json', $recording->save(scratch('a.sonde')), ...$options)->json();
$narrow = function (int $columns, Recording $recording, string ...$options): string {
    $command = [built('sonde'), 'report', $recording->save(scratch('a.sonde')), ...$options];
    $report = run($command, ['COLUMNS' => (string) $columns])->ok()->stdout;
    same(0, preg_match("/^.{{$columns}}.+$/mu", $report, $line), "lines over $columns columns: " . ($line[0] ?? ''));
    return $report;
};
// The rows under a heading, with "|" between their cells.
$rows = fn (string $heading, string $report) => preg_replace(
    ['/^ +/', '/  +/'],
    ['', '|'],
    explode("\n", matches('/^' . preg_quote($heading, '/') . '\n(.+?)\n(\n|\z)/ms', $report)[1]),
);

test('the report lists operations per request, with who asks for them', function () use ($site, $text, $rows) {
    $report = $text($site());
    same(
        [
            'calls|time|max|failed|operation|asked for at',
            '300|143 ms|400|SELECT meta_value FROM wp_postmeta WHERE post_id = ?|rp_views|related/posts.php:4',
            '0.4|60.0 ms|4|25.0%|GET rates.example:443/v2/rates/{id}|cr_fetch|currency/rates.php:8',
        ],
        $rows('Operations: per request', $report),
    );
    contains('per request: 300 sql in 143 ms, 0.4 http in 60.0 ms, 4.00 KiB read, 100 B written', $report);
    matches('/^Operations.*^Call tree/ms', $report);
    matches('/^Call tree.*^Operations/ms', $text($site()->cpu(['/app/index.php'], 60_000_000)));
    contains('Operations: per request, the 1 of 2 with the most time', $text($site(), '-n', '1'));
    lacks('Operations:', $text($site(), '-t', 'cpu'));
});

test('a script has sums, and a row names what its text leaves open', function () use ($text, $rows) {
    $at = fn (int $line) => ["main /app/job.php:$line", 'builtin'];
    $script = (new Recording())->cpu($at(1), 1000, request: 1)->request(1, 'job.php', kind: Recording::SCRIPT)
        ->calls($at(1), ['cache', 'GET', 'redis:6379'], 12_000, 900_000, errors: 1, request: 1)
        ->calls($at(2), ['sql', 'SELECT ?', 'one:5432'], 1, 80_000, request: 1)
        ->calls($at(3), ['sql', 'SELECT ?', 'two:5432'], 2, 4000, request: 1)
        ->calls($at(4), ['sql', 'SELECT ?', 'two:5432'], 1, 3000, request: 1)
        ->calls($at(5), ['sql', 'SELECT ?', 'two:5432'], 0, 63_000, request: 1)
        ->calls($at(6), ['process', 'convert'], 1, 500, request: 1);
    same(
        [
            'calls|time|failed|operation|asked for at', '12,000|900 ms|<0.1%|GET (redis:6379)|main|/app/job.php:1',
            '1|80.0 ms|SELECT ? (one:5432)|main|/app/job.php:2',
            '3|70.0 ms|SELECT ? (two:5432)|main|/app/job.php:3 (+1)',
            '1|500 µs|convert (process)|main|/app/job.php:6',
        ],
        $rows('Operations: in all', $text($script)),
    );
    same(
        ['3|70.0 ms|SELECT ? (two:5432)', '0|63.0 ms|├ main|/app/job.php:5', '2|4.00 ms|├ main|/app/job.php:3',
            '1|3.00 ms|└ main|/app/job.php:4'],
        array_slice($rows('Operations: in all', $text($script, '--by', 'operation')), 5, 4),
    );
});

test('a database layer is not the line that asks, even of one statement', function () use ($json, $meta) {
    $stack = [
        'get_option /www/wp-includes/option.php:199', 'wpdb::get_row /www/wp-includes/class-wpdb.php:2774',
        'wpdb::query /www/wp-includes/class-wpdb.php:2076', 'mysqli_query',
    ];
    $sites = $json((new Recording())->calls($stack, $meta))['operations'][0]['sites'];
    same(['get_option'], array_column($sites, 'function'));
});

test('a rare operation does not read as zero', function () use ($text, $rows, $views) {
    $recording = (new Recording())->calls($views, ['lock', 'session lock'], 1, 100, request: 1);
    for ($id = 1; $id <= 2000; $id++) {
        $recording->request($id, '/');
    }
    contains('<0.001|<0.01 ms|1|session lock', $rows('Operations: per request', $text($recording))[1]);
});

test('a long statement keeps its table at any width, and is whole with --by', function () use ($site, $narrow, $views) {
    $columns = implode(', ', array_map(fn ($number) => "p.column_$number", range(1, 40)));
    $long = ['sql', "SELECT $columns FROM wp_posts p WHERE p.type = ? AND p.status = ? ORDER BY p.date LIMIT ?"];
    $recording = $site()->calls($views, $long, 1, 9_000_000, request: 1)->sleep($views, 9_000_000, operation: $long);
    $at80 = $narrow(80, $recording);
    matches('~ SELECT … FROM wp_posts p WHERE .*….* LIMIT \?\n +rp_views  related/posts.php:4\n~u', $at80);
    contains('[sql] SELECT … FROM wp_posts', $at80);
    matches('~ wp_postmeta WHERE post_id = \? +rp_views  related/posts.php:4\n~', $narrow(120, $recording));
    contains($long[1], preg_replace('/\s+/', ' ', $narrow(80, $recording, '--by', 'operation')));
    foreach ([20, 33, 50] as $width) {
        $narrow($width, $recording);
        $narrow($width, $recording, '--by', 'operation');
    }
});

test('the text of an operation stays text', function () use ($text, $narrow, $views) {
    $hostile = ['sql', "SELECT \033[2J%s%n\u{202E} FROM \xFF\r\nWarning" . str_repeat('漢', 60), "\033]0;title\007"];
    $recording = (new Recording())->calls($views, $hostile, 1, 1000)->sleep($views, 1000, operation: $hostile)
        ->calls($views, ['cache', 'GET', $hostile[2]], 1, 1000);
    foreach ([[], ['--by', 'operation'], ['--by', 'operation', '-t', 'wait'], ['-t', 'operations']] as $options) {
        $report = $text($recording, ...$options);
        contains('SELECT \x1B[2J%s%n\xE2\x80\xAE FROM \xFF\x0D\x0AWarning', $report);
        same(0, preg_match('/[\x00-\x09\x0B-\x1F\x{202E}]/u', $report . $narrow(60, $recording, ...$options)));
    }
});

test('an operation is a leaf of the tree, and no function', function () use ($site, $text, $json, $rows) {
    $option = ['sql', 'SELECT name FROM wp_options ORDER BY autoload'];
    $recording = $site()->cpu(['/app/index.php', 'boot /app/boot.php:1', 'PDO::query'], 600_000, operation: $option);
    $report = $text($recording);
    contains('rp_views » [sql] SELECT meta_value FROM wp_postmeta WHERE post_id = ?', $report);
    same('140 ms|46.7%|140 ms|46.7%|mysqli_query', $rows('Functions by self: wall time per request', $report)[1]);
    same('200 ms|66.7%|database', $rows('Categories: wall time per request', $report)[1]);
    lacks('autoloading', $report);
    lacks('[sql]', $text($recording, '--by', 'function') . json_encode($json($recording, '--by', 'operation')));
});

test('--by operation follows the type and the filters', function () use ($site, $text, $json, $rows, $meta, $rates) {
    $groups = fn (string ...$options) =>
        array_column($json($site(), '--by', 'operation', ...$options)['groups'], 'total', 'name');
    same([$meta[1] => 1_430_000_000, $rates[1] => 600_000_000], $groups());
    same([$meta[1] => 3000, $rates[1] => 4], $groups('-t', 'operations'));
    same([$meta[1] => 200_000_000], $groups('-t', 'cpu'));
    same([$meta[1] => 1_200_000_000], $groups('-t', 'wait'));
    same([$meta[1] => 1000], $groups('-t', 'operations', '--label', 'endpoint=/home'));
    same([$rates[1] => 600_000_000], $groups('--focus', 'cr_fetch'));
    same(
        ['calls|time|max|failed|operation, and the lines that ask for it', "0.4|60.0 ms|4|25.0%|$rates[1]",
            '└ cr_fetch|currency/rates.php:8'],
        $rows('Operations: per request', $text($site(), '--by', 'operation', '--label', 'operation.kind=http')),
    );
    $onCpu = $text($site(), '--by', 'operation', '-t', 'cpu');
    same("20.0 ms|16.7%|$meta[1]", $rows('By operation: CPU time per request', $onCpu)[1]);
    contains('goes with -t wall', sonde('report', '--by', 'operation', '-t', 'alloc', 'a.sonde')->exits(2)->stderr);
});

test('counts and bytes are types, with labels for their kinds', function () use ($site, $text, $json, $rows, $views) {
    $counts = $text($site()->calls($views, ['cache', 'GET'], 9000, 1, request: 1), '-t', 'operations');
    contains('900|<0.01 ms|9,000|GET|', $rows('Operations: per request', $counts)[1]);
    same('900|75.0%|cache', $rows('By operation.kind: operations per request', $counts)[1]);
    $bytes = $text($site(), '-t', 'io-read');
    same(
        ['total|%|io.kind', '3.00 KiB|75.0%|file', '1.00 KiB|25.0%|socket'],
        $rows('By io.kind: bytes read per request', $bytes),
    );
    lacks('samples', $counts . $bytes);
    $sockets = $json($site(), '-t', 'io-read', '--label', 'io.kind=socket');
    same(10, $sockets['requests']['web']);
    same([10_240, 1000], [$sockets['totals']['io-read'], $sockets['totals']['io-write']]);
    same('fread', $sockets['functions'][0]['name']);
    same(5, $json($site(), '--label', 'io.kind=file', '--label', 'endpoint=/home')['requests']['web']);
    contains('nothing matches --label', sonde('report', '--label', 'operation.kind=sq1', 'a.sonde')->ok()->stderr);
});

test('endpoints have their queries per request', function () use ($site, $text, $narrow) {
    $recording = $site()->request(11, '/health', 0, 1000, status: 500);
    $report = $text($recording);
    matches('~ queries +mean CPU .*\n.* ms +400 +0 ms .*/post\n.* ms +200 +0 ms .*/home\n.* ms +0 +0 ms ~', $report);
    matches('/ queries .* 5xx  endpoint\n/', $narrow(80, $recording));
});

test('what the probe did not see is never zero', function () use ($unmeasured) {
    foreach ([$unmeasured()->save(scratch('off.sonde')), root('tests/fixtures/format-1.sonde')] as $file) {
        preg_match_all('/.*(operations|queries|^Calls).*/mi', sonde('report', $file)->ok()->stdout, $mentions);
        matches('/^[^\n]* Queries, HTTP calls and locks were not\b[^\n]*$/D', implode("\n", $mentions[0]));
        foreach ([['--by', 'operation'], ['-t', 'operations'], ['--by', 'operation', '-t', 'cpu']] as $options) {
            contains('Not measured: operations', sonde('report', $file, ...$options)->ok()->stdout);
        }
        contains('Not measured: bytes written', sonde('report', '-t', 'io-write', $file)->ok()->stdout);
        contains('(not measured)', sonde('top', '--since', '@1', '-t', 'operations', $file)->ok()->stdout);
        $report = sonde('report', '--json', $file)->json();
        same(['operations' => null, 'io-read' => null, 'io-write' => null], array_slice($report['totals'], 8, 3));
        same([null, 0], [$report['endpoints'][0]['operations'], $report['endpoints'][0]['counted']]);
    }
    $idle = (new Recording())->meta('probes', 'time,operations')->cpu(['/a.php'], 1000)->save(scratch('on.sonde'));
    contains('There were no operations.', sonde('report', '--by', 'operation', $idle)->ok()->stdout);
    same(0, sonde('report', '--json', $idle)->json()['totals']['operations']);
});

test('requests without the probe do not thin out those with it', function () use ($site, $unmeasured, $rows) {
    $files = [$site()->save(scratch('new.sonde')), $unmeasured()->meta('version', '1')->save(scratch('old.sonde'))];
    $report = sonde('report', ...$files)->ok()->stdout;
    contains('300|143 ms|400|', $rows('Operations: per request', $report)[1]);
    matches('~ ms +400 +0 ms .*/post\n.*\n.* ms +- +0 ms .*/old\n~', $report);
    contains('those of 10 of the 12 requests', preg_replace('/\s+/', ' ', $report));
    $endpoints = sonde('report', '--json', ...$files)->json()['endpoints'];
    same(['/post' => 5, '/home' => 5, '/old' => 0], array_column($endpoints, 'counted', 'name'));
    contains('Not measured', sonde('report', '--by', 'operation', '--label', 'version=1', ...$files)->ok()->stdout);
});

test('operations add up alike with any number of threads', function () use ($views) {
    mt_srand(3);
    foreach (range(1, 8) as $pid) {
        $recording = (new Recording($pid))->meta('version', (string) ($pid % 2));
        foreach (range(1, 90) as $id) {
            $operation = ['sql', 'SELECT * FROM t' . mt_rand(1, 6), 'db:' . mt_rand(1, 2)];
            $recording->calls($views, $operation, mt_rand(1, 3) + 90 * ($pid % 2), 1000, mt_rand(0, 1), request: $id)
                ->sample(mt_rand(0, 1), $views, [1000], request: $id, operation: $operation)
                ->request($id, '/' . mt_rand(1, 3));
        }
        $recording->save(scratch("spool/$pid.sonde"));
    }
    $diff = ['diff', '--before', 'version=0', '--after', 'version=1'];
    $verbs = [['report'], ['report', '--by', 'operation', '-t', 'cpu'], $diff, [...$diff, '-t', 'operations']];
    foreach ($verbs as $verb) {
        $output = fn (int $threads) => sonde(...[...$verb, '--threads', $threads, 'spool'])->ok()->stdout;
        contains('SELECT * FROM t', $one = $output(1));
        same([$one, $one], [$output(3), $output(8)]);
    }
});

test('top shows operations, and the one that a request is stuck in', function () use ($views, $meta) {
    $update = ['sql', "UPDATE stock SET held = ?\033[2J", 'db:3306'];
    (new Recording(7, (int) (microtime(true) * 1e9) - 5_000_000_000))
        ->calls($views, $meta, 3, 1000, time: 1000, request: 1)
        ->sleep($views, 5_000_000, request: 1, operation: $update)
        ->request(1, '/pay', 0, 5_000_000, finished: false)->save(scratch('spool/1/a.sonde'));
    $picture = sonde('top', '--window', '1m', 'spool')->ok()->stdout;
    contains("/pay\n      [sql] UPDATE stock SET held = ?\\x1B[2J (db:3306)\n      mysqli_query\n", $picture);
    matches('/Operations: per request\n.*\n +3 +1.0 ms +3 +SELECT meta_value/', $picture);
});

test('top names the statement of a real request that waits for a locked database', function () {
    $php = [php_binary(), '-d', 'extension=' . built('sonde.so')];
    if (run([php_binary(), '-r', 'echo (int) extension_loaded("pdo_sqlite");'])->ok()->stdout !== '1') {
        skip('this PHP has no pdo_sqlite');
    }
    $script = scratch('blocked.php', '<?php
        $holder = new PDO("sqlite:$argv[1]");
        $holder->exec("CREATE TABLE stock (held INTEGER); BEGIN EXCLUSIVE");
        Sonde\begin_request("reserve");
        (new PDO("sqlite:$argv[1]"))->exec("UPDATE stock SET held = 4711");');
    mkdir(scratch('spool'));
    start([...$php, $script, scratch('shop.sqlite')], ['SONDE_DIR' => scratch('spool')]);
    $stuck = '/ reserve\n +\[sql\] UPDATE stock SET held = \? .*\n +PDO::exec\n/';
    eventually(fn () => preg_match($stuck, sonde('top', 'spool')->ok()->stdout), 'top shows the statement');
});

test('the summary of run names the costliest operation, if there is one', function () {
    $script = scratch('job.php', '<?php
        function ask() { Sonde\with_operation("http", "GET a.example/\033[2J", fn () => usleep(100_000)); }
        ask(); ask();
        for ($i = 0; $i < 9; $i++) Sonde\with_operation("cache", "GET", fn () => 1);');
    $command = [built('sonde'), 'run', '-o', scratch('a.sonde'), '--', php_binary(), $script];
    matches(
        '~costliest operation took [\d.]+ m?s in 2 calls:\n +GET a.example/\\\\x1B\[2J\n +ask  \S+job.php:2\n~',
        run($command)->ok()->stderr,
    );
    // A sample may still fall in the function with_operation().
    $without = str_replace('with_operation', '', run($command, ['SONDE_PROBES' => 'time'])->ok()->stderr);
    lacks('operation', $without);
});
