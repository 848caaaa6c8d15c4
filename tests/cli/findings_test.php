<?php

// What a report says to fix. tests/clients/findings_test.php does the same with real applications.

declare(strict_types=1);

use Sonde\Tests\Recording;

require_once __DIR__ . '/support/server.php';

const PRICE = ['sql', 'SELECT price FROM prices WHERE id = ?', 'db:3306'];
const RATES = ['http', 'GET rates.example:443/v2/{id}', 'rates.example:443'];
const DBAL = ['Doctrine\DBAL\Connection::query ' . SHOP . '/vendor/doctrine/dbal/src/Connection.php:9', 'PDO::query'];

/** As "code function:line". */
function found(Recording $recording, string ...$options): array
{
    $findings = report_of($recording, ...$options)['findings'];
    return array_map(fn ($each) => "$each[code] $each[function]:$each[line]", $findings);
}

function calling(array $operation, int $count, float $time, int $requests = 30, ?array $stack = null): Recording
{
    $stack ??= [own('ask', 12), ...DBAL];
    return shop($requests, fn (Visit $visit) => $visit->call($stack, $operation, $count, $time));
}

test('a healthy program has no findings, and too little data is called that', function () {
    $report = report_of(shop(100));
    same([[], true, null], [$report['findings'], $report['enough_data'], $report['findings_doubt']]);
    matches('/\AFindings  Nothing stands out\.\nRecorded/', text_of(shop(100)));

    same(false, report_of(shop(2))['enough_data']);
    matches('/\AFindings  There is too little data to judge: 22 samples and 2 requests\.\n/', text_of(shop(2)));
    $untimed = array_reduce(range(1, 30), fn (Recording $all, int $id) => $all->request($id, '/'), new Recording());
    same('Time was not sampled.', report_of($untimed)['findings_doubt']);
    contains('Nothing stands out. Queries, HTTP calls and locks were not', text_of(shop(30)->meta('probes', 'time')));
});

test('a repeated operation is named with its line, its evidence and a command that works', function () {
    $recording = calling(PRICE, 300, 33);
    [$finding] = report_of($recording)['findings'];
    same(
        [
            'code' => 'repeated_operation', 'title' => 'Repeated operation',
            'text' => PRICE[1] . ' runs 300 times and takes 33.0 ms per request to GET /cart.',
            'time' => 990_000_000, 'share' => 0.75, 'bytes' => null, 'count' => null, 'owner' => 'application',
            'endpoint' => 'GET /cart', 'operation' => PRICE[1],
            'command' => 'sonde report -t operations --function ask ' . saved($recording),
            'function' => 'ask', 'file' => SHOP . '/src/ask.php', 'line' => 12,
        ],
        $finding,
    );
    matches('~\AFindings.*\n75% +1\. Repeated operation: ask src/ask.php:12\n +SELECT price~', text_of($recording));
    same($finding, report_of($recording, '-t', 'alloc')['findings'][0]);
    lacks('Findings', text_of($recording, '-t', 'alloc') . text_of($recording, '--by', 'line'));
});

test('a repeat counts by its time, or by its number where that would hurt on a network', function () {
    $named = ['repeated_operation ask:12'];
    same($named, found(calling(PRICE, 10, 6)));
    same([], found(calling(PRICE, 9, 6)));
    same([], found(calling(PRICE, 29, 1)));
    same($named, found(calling(PRICE, 30, 0.1)));
    same([], found(calling(['sql', 'INSERT INTO log VALUES (?)'], 300, 1)));
    same([], found(calling(['cache', 'GET', 'redis:6379'], 300, 1)));
    same($named, found(calling(['cache', 'GET', 'redis:6379'], 300, 20)));
    same([], found(calling(['sql', '[overflow]'], 300, 50)));
});

test('a loop in one endpoint is not diluted by the others, unless it is all but never seen', function () {
    $in = fn (int $one) => fn (Visit $visit) =>
        $visit->id % $one ? null : ($visit->call([own('ask', 12), ...DBAL], PRICE, 40, 1) ? 'GET /list' : null);
    contains('runs 40 times and takes 1.00 ms per request to GET /list.', text_of(shop(100, $in(20))));
    same([], found(shop(100, $in(100))));
});

test("a core's own loop needs more, and the script that starts the core is not blamed", function () {
    $core = fn (int $count) => array_reduce(range(1, 30), fn (Recording $recording, int $id) => $recording->calls(
        ['/www/index.php', '/www/wp-blog-header.php', 'get_option /www/wp-includes/option.php:5', 'mysqli_query'],
        PRICE,
        $count,
        20_000,
        request: $id,
    )->request($id, 'GET /', duration: 50_000), new Recording());
    same([], found($core(49)));
    same(['repeated_operation get_option:5'], found($core(50)));
});

test('a slow statement or host is named, and all paths of a host are one', function () {
    same(['slow_operation ask:12'], found(calling(PRICE, 1, 20)));
    same([], found(calling(PRICE, 1, 19)));
    same([], found(calling(PRICE, 1, 90, requests: 1)));
    same([], found(calling(RATES, 1, 39)));
    contains(RATES[1] . ' takes 40.0 ms a call, once per request to GET /cart.', text_of(calling(RATES, 1, 40)));
    same([], found(calling(['cache', 'BLPOP', 'redis:6379'], 1, 500, requests: 3)));

    $paths = shop(30, fn (Visit $visit) => $visit
        ->call([own('ask', 3), 'curl_exec'], ['http', "GET rates.example:443/v$visit->id", RATES[2]], 2, 100));
    same(
        ['HTTP to rates.example:443 takes 50.0 ms a call, and 100 ms per request to GET /cart.'],
        array_column(report_of($paths)['findings'], 'text'),
    );
});

test('calls that run side by side are no repeat, and cost what they took together', function () {
    $parallel = fn (int $time) => shop(30, function (Visit $visit) use ($time) {
        $visit->spend([own('all', 3), 'curl_multi_select'], $time, 'sleep', RATES);
        $more = ['length' => $time * 1000, 'time' => $visit->clock, 'request' => $visit->id];
        $visit->recording->calls([...FRONT, own('all', 2), 'curl_multi_exec'], RATES, 12, $time * 12_000, ...$more);
    });
    same([], found($parallel(30)));
    [$finding] = report_of($parallel(50))['findings'];
    same(RATES[1] . ' takes 50.0 ms a call, and 50.0 ms per request to GET /cart.', $finding['text']);
    same(1_500_000_000, $finding['time']);
    $story = report_of($one = $parallel(50), '--request', report_of($one)['slowest'][0]['id'])['story'];
    same(50_000_000, array_column($story['causes'], 'slow', 'name')[RATES[1]]['time']);
});

test("a helper's caller is named, and a front controller is not", function () {
    $helper = calling(PRICE, 60, 6, stack: [own('orders', 4), own('query', 2), 'PDO::query']);
    matches('~GET /cart. It is called from orders +src/orders.php:4.$~', report_of($helper)['findings'][0]['text']);
    $loop = ['Loader::all ' . SHOP . '/vendor/acme/http/Loader.php:7', 'PDO::query'];
    same([], found(calling(PRICE, 12, 20, stack: $loop)));
    same(['repeated_operation Loader::all:7'], found(calling(PRICE, 50, 20, stack: $loop)));
});

test('waiting for a lock is told from taking a free one', function () {
    $start = [own('start', 2), 'session_start'];
    same(['lock start:2'], found(calling(['lock', 'session lock'], 1, 30, stack: $start)));
    same([], found(calling(['lock', 'session lock'], 1, 4, stack: $start)));
    same(['lock ask:12'], found(calling(['sql', 'SELECT GET_LOCK(?)'], 1, 30)));
    same(['slow_operation start:2'], found(calling(['lock', 'session write'], 1, 30, stack: $start)));
});

test('what a worker does between its jobs is no finding, but the same in a script is', function () {
    $poll = fn (Recording $recording) => $recording
        ->calls([own('poll', 4), 'PDO::query'], PRICE, 5000, 9_000_000, request: 99)
        ->request(99, 'worker.php', duration: 10_000_000, kind: Recording::SCRIPT);
    $worker = $poll(shop(30, kind: Recording::JOB));
    same([[], null], [found($worker), report_of($worker)['findings_doubt']]);
    $worker->cpu([own('poll', 4)], 9_000_000, request: 99);
    contains('What workers did outside their jobs was not judged.', text_of($worker));
    $cron = saved($poll(new Recording(2)));
    contains('runs 5,000 times and takes 9.00 s in worker.php.', text_of(shop(30), $cron));

    $script = fn (int $count, int $time) => (new Recording())->calls([own('poll', 4)], PRICE, $count, $time, request: 1)
        ->request(1, 'a.php', duration: 10_000_000, kind: Recording::SCRIPT);
    same([[], [], ['repeated_operation poll:4']], array_map(
        fn (array $calls) => found($script(...$calls)),
        [[999, 1000], [49, 900_000], [1000, 1000]],
    ));
});

test('a tail is a finding only if it has a cause that recurs', function () {
    $stalling = fn (int $every, float $time, array $stack, string $state = 'sleep') =>
        shop(100, fn (Visit $visit) => $visit->id % $every ? null : $visit->spend($stack, $time, $state));
    $stall = [own('remote', 9), 'usleep'];
    same(['tail remote:9'], found($stalling(25, 100, $stall)));
    same(
        'The slowest 5% of requests to GET /cart take 111 ms, against the usual 11.0 ms. '
            . 'In 4 of 4, usleep adds 100 ms.',
        report_of($stalling(25, 100, $stall))['findings'][0]['text'],
    );
    same([], found($stalling(100, 900, $stall)));
    same([], found($stalling(25, 20, $stall)));
    same([], found($stalling(50, 100, [own('load', 1), '[compile]'], 'cpu')));
    same([], found($stalling(50, 100, [own('render', 5)], 'queue')));
    $scattered = fn (Visit $visit) => $visit->id % 20 ? null : $visit->spend([own("f$visit->id", 1)], 100);
    same([], found(shop(100, $scattered)));

    $beside = shop(200, fn (Visit $visit) => $visit->id === 7 ? $visit->spend([own('once', 1), 'sleep'], 1500, 'sleep')
        : ($visit->id % 22 ? null : $visit->spend($stall, 80, 'sleep')));
    same(['tail remote:9'], found($beside), 'beside one outlier');
});

test('a cause that makes the tails of several endpoints is one finding', function () {
    $report = report_of(shop(200, function (Visit $visit) {
        $visit->id % 40 < 2 && $visit->spend([own('remote', 9), 'usleep'], 100, 'sleep');
        return $visit->id % 2 ? 'GET /a' : 'GET /b';
    }));
    same([['tail', 1_000_000_000]], array_map(fn ($each) => [$each['code'], $each['time']], $report['findings']));
    matches('~to GET /[ab] take.* Likewise for GET /[ab].$~', $report['findings'][0]['text']);

    same(['tail remote:9', 'tail remote:9'], found(shop(200, function (Visit $visit) {
        $visit->id % 40 < 2 && $visit->spend([own('remote', 9), $visit->id % 2 ? 'usleep' : 'sleep'], 100, 'sleep');
        return $visit->id % 2 ? 'GET /a' : 'GET /b';
    })));
});

test('a leak names the line of own code, and a script that loads its data is none', function () {
    $growing = function (int $step, int $requests, int $gap): Recording {
        $recording = shop(30, kind: Recording::JOB);
        $decode = [own('keep', 8), 'Json::decode ' . SHOP . '/vendor/acme/json/Json.php:3', 'json_decode'];
        foreach (range(1, 10) as $i) {
            $entries = [[$decode, $i * $step, $i * 100]];
            $recording->heap($entries, $i * $gap, limit: 128 << 20, requestsFinished: $i * $requests);
        }
        return $recording;
    };
    same(['leak keep:8'], found($growing(1 << 20, 10, 1_000_000)));
    $text = text_of($growing(1 << 20, 10, 1));
    contains('grows by 102 KiB per job, and would reach its limit of 128 MiB in 1,180', $text);
    same([], found($growing(20 << 10, 10, 1_000_000)));
    same([], found($growing(1 << 20, 0, 1_000_000)));
    $filled = array_reduce(range(1, 20), fn (Recording $all, int $i) => $all
        ->heap([[[own('keep', 8)], min($i, 16) << 20, $i]], $i * 1000, requestsFinished: $i * 10), new Recording());
    same([[], 1], [found($filled), report_of($filled)['heap_growth']['per_request']['heaps']], 'a full cache');
    $idle = array_reduce(range(1, 20), fn (Recording $all, int $i) => $all
        ->heap([[[own('keep', 8)], min($i, 16) << 20, $i]], $i * 1000, requestsFinished: min($i, 16)), new Recording());
    same(['leak keep:8'], found($idle), 'a worker that has run out of jobs');
    same(['leak keep:8'], found($growing(1 << 20, 0, 10_000_000)));
});

test('a growing array is named beside the line that allocates, and only if it grew', function () {
    $leaking = fn (callable $array) => array_reduce(range(1, 10), fn (Recording $recording, int $i) => $recording->heap(
        [[[own('load', 8), 'str_repeat'], $i << 20, $i * 100], [[own('keep', 2)], $array($i)]],
        $i * 1_000_000,
        requestsFinished: $i * 10,
    ), new Recording());
    $kept = $leaking(fn (int $i) => 8192 << intdiv($i, 2));
    same(['leak load:8'], found($kept));
    matches('~The array that grows at keep +src/keep.php:2 may keep it~', report_of($kept)['findings'][0]['text']);
    $still = $leaking(fn (int $i) => $i < 2 ? 8192 : 65536);
    same(['leak load:8'], found($still));
    lacks('array', report_of($still)['findings'][0]['text']);
});

test('a death names the line that filled the heap, or the one that asked for too much, and comes first', function () {
    $dying = fn (int $asked) => calling(PRICE, 300, 33)
        ->event(Recording::FATAL, 9, request: 1, text: 'memory limit', value: $asked, stack: [own('last', 3), 'md5'])
        ->heap([[[own('hog', 9), ...DBAL], 8 << 20]], 9, Recording::HEAP_LIMIT, request: 1, limit: 8 << 20);
    same(['memory_limit hog:9', 'repeated_operation ask:12'], found($dying(4096)));
    same('memory_limit last:3', found($dying(1 << 30))[0]);
    contains('/cart died at the memory limit of 8.00 MiB once. This line had allocated 8.00', text_of($dying(4096)));
});

test('a flood of exceptions has a count, and no time that was not measured', function () {
    $throwing = fn (int $count) => shop(30, fn (Visit $visit) => $visit->recording
        ->exception([own('parse', 4), ...DBAL], 'App\Missing', $count, request: $visit->id));
    same([], found($throwing(49)));
    [$finding] = report_of($throwing(50))['findings'];
    same(
        ['exceptions', 'App\Missing is thrown 50 times per request to GET /cart.', 4, null, 1500],
        [$finding['code'], $finding['text'], $finding['line'], $finding['time'], $finding['count']],
    );
});

test('collecting, compiling again, autoloading and a full machine are findings', function () {
    $engine = fn (array $stack, float $time, ?int $event = null, ?callable $text = null) =>
        shop(30, function (Visit $visit) use ($stack, $time, $event, $text) {
            $event === null || $visit->recording
                ->event($event, $visit->clock, (int) ($time * 1000), $visit->id, $text ? $text($visit->id) : '', 7);
            $visit->spend([own('work', 6), ...$stack], $time);
        });
    same(['gc work:6'], found($engine(['[gc]'], 5, Recording::GC)));
    same([], found($engine(['[gc]'], 1, Recording::GC)));
    same([], found($engine(['[gc]'], 5, Recording::GC), '--focus', 'render'));
    $again = fn () => $engine(['[compile]'], 5, Recording::COMPILE, fn () => '/a.php');
    same(['compilation work:6'], found($again()));
    $mixed = text_of($again()->meta('opcache', '0'), saved(shop(1, pid: 2)), saved(shop(1, pid: 3)));
    contains('29 more times, in 145 ms. Opcache is off', $mixed);
    same([], found($again(), '--ignore', '[compile]'));
    same([], found($engine(['[compile]'], 50, Recording::COMPILE, fn (int $id) => "/$id.php")), 'a cold start');
    same(['compilation work:6'], found($engine(['[compile]'], 5, Recording::EVAL)));
    $loader = ['Composer\Autoload\ClassLoader::loadClass ' . SHOP . '/vendor/composer/ClassLoader.php:9', 'is_file'];
    same(['autoloading work:6'], found($engine($loader, 10)));
    same([], found($engine($loader, 9)));
    same(['overloaded :0'], found(shop(30, fn (Visit $visit) => $visit->spend([own('render', 5)], 20, 'queue'))));
});

test("a finding's command keeps the filters, fits the screen, and runs as it is printed", function () {
    $stack = ["{closure:it's.php:3} " . SHOP . "/it's.php:4", 'curl_exec'];
    $file = shop(30, fn (Visit $visit) => $visit->call($stack, RATES, 1, 50))->save(scratch("a b'c.sonde"));
    $options = ['--label', 'endpoint=GET /cart', '--since', '2024-01-01', '--faster-than', '1500ms', '--status', '2xx'];
    $path = dirname(built('sonde')) . ':' . getenv('PATH');
    foreach ([20, 21, 23, 60] as $columns) {
        $report = run([built('sonde'), 'report', ...$options, $file], ['COLUMNS' => (string) $columns])->ok();
        same(0, preg_match("/^.{{$columns}}./mu", $report->stdout));
        [$command] = matches('/(?<=See 1) +sonde (.*\\\\\n)+.*/', $report->stdout);
        $more = run(['sh', '-c', $command], ['PATH' => $path])->ok();
        same('', $more->stderr);
        contains(RATES[1], $more->stdout);
        lacks('FROM menu', $more->stdout);
    }
});

test('-n bounds the findings, and the summary of run has the first', function () {
    $many = shop(30, function (Visit $visit) {
        foreach (range(1, 4) as $line) {
            $visit->call([own('ask', $line), 'PDO::query'], ['sql', "SELECT c$line"], 50, 10 * $line);
        }
    });
    same(array_map(fn ($line) => "repeated_operation ask:$line", [4, 3, 2, 1]), found($many));
    contains("2 more; 'sonde report -n 4' lists them.", text_of($many, '-n', '2'));

    $script = scratch('job.php', '<?php
        function ask() { Sonde\with_operation("sql", "SELECT 1", fn () => usleep(100)); }
        for ($i = 0; $i < 200; $i++) ask();');
    $summary = sonde('run', '-o', 'job.sonde', '--', php_binary(), $script)->ok()->stderr;
    matches('~Repeated operation: ask \S+/job.php:2\n +SELECT 1 runs 200 times~', $summary);
});
