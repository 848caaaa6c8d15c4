<?php

declare(strict_types=1);

use Sonde\Tests\Recording;

$save = fn (Recording $recording) => $recording->save(scratch('a.sonde'));
$json = fn (Recording $recording, string ...$options) =>
    sonde('report', '--json', $save($recording), ...$options)->json();
$text = fn (Recording $recording, string ...$options) => sonde('report', $save($recording), ...$options)->ok()->stdout;
// [name => milliseconds]
$ms = fn (array $rows, string $value, string $key = 'name') =>
    array_map(fn ($nanoseconds) => intdiv($nanoseconds, 1_000_000), array_column($rows, $value, $key));

// Ten requests of 100 ms each, through five layers of middleware.
$shop = function (): Recording {
    $recording = (new Recording())->meta('trigger', 'signal')->meta('trigger_reason', 'It is safe here.')
        ->meta('hz', '250')->meta('hz_asked', '1000')->meta('opcache', '1')->meta('php_version', '8.2.1');
    $entry = ['/app/index.php', 'Kernel::handle /app/vendor/acme/http/Kernel.php:10'];
    $layers = $entry;
    foreach (['A', 'B', 'C', 'D', 'E'] as $layer) {
        $layers[] = 'Acme\Pipe::next /app/vendor/acme/http/Pipe.php:5';
        $layers[] = "Acme\\Layer$layer::handle /app/vendor/acme/http/Layer$layer.php:7";
    }
    $at = fn (int $line) => [...$layers, "App\\Cart::show /app/src/Cart.php:$line"];
    for ($id = 1; $id <= 10; $id++) {
        $query = [
            'App\Items::load /app/src/Items.php:8', 'Doctrine\DBAL\Connection::fetch /app/vendor/doctrine/dbal/C.php:1',
            'tap /app/vendor/acme/support/helpers.php:3', 'Doctrine\DBAL\Driver::run /app/vendor/doctrine/dbal/D.php:2',
        ];
        $recording->sleep([...$at(20), ...$query, 'PDO::query'], 40_000, request: $id)
            ->queue([...$at(21), 'md5'], 10_000, request: $id, filler: true)
            ->cpu([...$at(21), 'md5'], 20_000, request: $id, labels: ['tenant' => 'a'])
            ->cpu($at(22), 20_000, request: $id)
            ->cpu([...array_slice($layers, 0, 6), 'session_start'], 10_000, request: $id, filler: true)
            ->alloc([...$at(23), 'str_repeat'], 1 << 20, 4, request: $id)
            ->exception($at(24), 'App\NotFound', request: $id)
            ->request($id, '/cart', ($id - 1) * 100_000, 100_000, 50_000, 2 << 20);
    }
    return $recording;
};

test('the report opens with the span, the three states of time, and the trigger', function () use ($shop, $text) {
    $report = preg_replace('/\s+/', ' ', $text($shop()->counter('dropped.samples', 1200)));
    contains('1 process, 10 requests', $report);
    contains('100 ms per request: 50.0% on the CPU, 40.0% asleep or blocked, 10.0% waiting for a CPU', $report);
    // Twenty observations in half a second of CPU time: fillers do not count.
    contains('signal, measured at 40 Hz on the CPU and 25 Hz asleep', $report);
    contains('(set to 250 Hz; 1000 Hz was asked for): It is safe here.', $report);
    contains('dropped 1,200 samples', $report);
    contains('too few samples', $report);
    matches('~10 App\\\\NotFound Cart::show src/Cart.php:24~', $report);
});

test('enough samples and no losses give no warning', function () use ($json) {
    $recording = new Recording();
    for ($i = 0; $i < 100; $i++) {
        $recording->cpu(['/a.php'], 10_000);
    }
    same([], $json($recording)['warnings']);
});

test('samples of a thread that waits for a CPU add no confidence', function () use ($json, $text) {
    $recording = (new Recording())->cpu(['/a.php'], 10_000);
    for ($i = 0; $i < 200; $i++) {
        $recording->queue(['/a.php'], 10_000);
    }
    same(['few_samples', 'overloaded'], array_column($json($recording)['warnings'], 'code'));
    contains('Samples   1, so', $text($recording));
});

test('JSON has the totals of every type, and self and total by function', function () use ($shop, $json, $ms) {
    $report = $json($shop());
    same(
        ['wall' => 1_000_000_000, 'cpu' => 500_000_000, 'wait' => 500_000_000, 'alloc' => 10 << 20,
            'alloc-count' => 40, 'heap' => 0, 'heap-peak' => 0, 'exceptions' => 10,
            'operations' => 0, 'io-read' => 0, 'io-write' => 0, 'retained' => null],
        $report['totals'],
    );
    same(['cpu' => 500_000_000, 'sleep' => 400_000_000, 'cpu_queue' => 100_000_000], $report['time']);
    same('8.2.1', $report['meta']['php_version']);
    same(['PDO::query' => 400, 'md5' => 300], array_slice($ms($report['functions'], 'self'), 0, 2));
    same(900, $ms($report['functions'], 'total')['App\Cart::show']);
    same(1000, $ms($report['functions'], 'total')['Acme\Pipe::next'], 'a recursive function, counted once');
    same(10 << 20, $json($shop(), '-t', 'alloc')['functions'][0]['self']);
});

test('every field of the JSON is documented', function () use ($shop, $json) {
    $recording = $shop()->event(Recording::FATAL, 5, text: 'error')->calls(['/a.php'], ['sql', 'SELECT ?'])
        ->heap([[['/a.php'], 1]], kind: Recording::HEAP_LIMIT)
        ->heap([[['/a.php'], 1]], 0)->heap([[['/a.php'], 9 << 20]], 9)
        ->counter('cost.base', 1)
        ->retention(['$a' => [9 << 20, 1]], origins: [['$a', ['/a.php'], 'job', 1]]);
    $page = file_get_contents(root('docs/report-json.md'));
    $visit = function (array $value) use (&$visit, $page) {
        foreach (array_diff_key($value, ['meta' => 1, 'labels' => 1]) as $key => $item) {
            is_int($key) || contains("`$key`", $page, 'the page');
            is_array($item) && $visit($item);
        }
    };
    $visit($json($recording, '--by', 'line', '--function', 'md5'));
});

test('the tree folds middleware into one row, and keeps what it calls', function () use ($shop, $json, $text) {
    $rows = array_map(fn ($row) => "$row[depth] $row[first] $row[last] " . $row['total'] / 1e6, $json($shop())['tree']);
    same(
        ['0 /app/index.php App\Cart::show 1000', '1 App\Items::load PDO::query 400', '1 md5 md5 300',
            '1 session_start session_start 100'],
        $rows,
    );
    matches('/ 40\.0 ms +40\.0% +40\.0% +├ Items::load » PDO::query\n/', $text($shop()));
});

test('a category is charged to the first caller outside its library', function () use ($shop, $json, $ms) {
    $loader = 'Composer\Autoload\ClassLoader::loadClass /app/vendor/composer/ClassLoader.php:4';
    $cache = 'Symfony\Component\Cache\Adapter::get /app/vendor/symfony/cache/Adapter.php:4';
    $recording = $shop()
        ->cpu(['a /app/a.php:1', $loader, 'file_exists'], 1000)
        ->cpu(['a /app/a.php:1', $loader, '/app/B.php'], 1000)
        ->cpu(['a /app/a.php:1', $loader, '[compile]'], 3000)
        ->cpu(['b /app/a.php:2', $cache, 'fread'], 4000)
        ->cpu(['b /app/a.php:2', $cache, 'callback /app/a.php:9'], 50_000)
        ->cpu(['b /app/a.php:2', $cache, 'c /app/a.php:3', 'GuzzleHttp\Client::get /g.php:1', 'curl_exec'], 5000)
        ->cpu(['d /app/a.php:4', 'array_map', 'file_get_contents'], 6000)
        ->cpu(['e /app/a.php:5', '[gc]'], 7000);
    same(
        ['database' => ['App\Items::load' => 400], 'garbage collection' => ['e' => 7], 'files' => ['d' => 6],
            'HTTP' => ['c' => 5], 'cache' => ['b' => 4], 'compilation' => ['a' => 3], 'autoloading' => ['a' => 2]],
        array_map(
            fn ($callers) => $ms($callers, 'value', 'function'),
            array_column($json($recording)['categories'], 'callers', 'name'),
        ),
    );
});

test('much compilation is put down to an opcache that was off, or cold', function () use ($shop, $json) {
    $codes = fn (Recording $recording) => array_column($json($recording)['warnings'], 'code');
    same(['few_samples'], $codes($shop()));
    same(['few_samples', 'opcache_cold'], $codes($shop()->cpu(['/app/index.php', '[compile]'], 500_000)));
    same(['few_samples', 'opcache_off'], $codes($shop()->meta('opcache', '0')));
});

test('endpoints have percentiles, and the slowest requests their hottest function', function () use ($json, $ms) {
    $recording = new Recording();
    foreach (range(1, 100) as $id) {
        $duration = ($id * 37 % 100 + 1) * 1000;
        $recording->cpu(["f$id /a.php:1"], $duration, request: $id)
            ->request($id, '/a', 0, $duration, 1000, $id, status: $id <= 3 ? 500 : 200);
    }
    $report = $json($recording->request(101, '/stuck', 0, 900_000, finished: false), '-n', '3');
    same(
        ['name' => '/a', 'count' => 100, 'finished' => 100, 'failures' => 3, 'p50' => 50_000_000, 'p95' => 95_000_000,
            'p99' => 99_000_000, 'duration' => 5_050_000_000, 'cpu' => 100_000_000, 'peak_memory' => 100,
            'operations' => array_fill_keys(['sql', 'http', 'cache', 'file', 'lock', 'process', 'network'], 0),
            'counted' => 100, 'split' => ['cpu' => 100_000_000, 'sql' => 0, 'http' => 0, 'rest' => 4_950_000_000]],
        $report['endpoints'][0],
    );
    same(['' => 900, 'f27' => 100, 'f54' => 99], $ms($report['slowest'], 'duration', 'hottest'));
    same([false, true, true], array_column($report['slowest'], 'finished'));
});

test('--function gives callers, callees and lines', function () use ($shop, $json, $text, $save, $ms) {
    foreach (['App\Cart::show', '\app\cart::show', 'Cart::show', 'Cart::s.*'] as $name) {
        $function = $json($shop(), '--function', $name)['function'];
        same(['Acme\LayerE::handle' => 900], $ms($function['callers'], 'total', 'function'));
        same(['App\Items::load' => 400, 'md5' => 300], $ms($function['callees'], 'total'));
        same([20 => 400, 21 => 300, 22 => 200], $ms($function['lines'], 'total', 'line'));
    }
    $report = $text($shop(), '--function', 'md5');
    matches('~Its callers\n.*\n +30\.0 ms +30\.0% +Cart::show  src/Cart.php:21\n~', $report);
    contains("matches 'nothing'", sonde('report', '--function', 'nothing', $save($shop()))->exits(1)->stderr);
});

test('--by groups by line, file, label and owner', function () use ($shop, $json, $ms) {
    same(300, $ms($json($shop(), '--by', 'line')['groups'], 'self', 'line')[21]);
    same(500, $ms($json($shop(), '--by', 'file')['groups'], 'self')['/app/src/Cart.php']);
    same(['' => 800, 'a' => 200], $ms($json($shop(), '--by', 'label:tenant')['groups'], 'self'));
    same(['/cart' => 1000], $ms($json($shop(), '--by', 'endpoint')['groups'], 'self'));

    $owners = [
        '/app/vendor/twig/twig/src/A.php' => 'twig/twig',
        '/app/vendor/composer/ClassLoader.php' => 'composer',
        '/www/wp-content/plugins/woo/vendor/a/b/c.php' => 'plugin woo',
        '/www/wp-content/themes/astra/functions.php' => 'theme astra',
        '/w/extensions/Cite/src/Cite.php' => 'extension Cite',
        '/w/skins/Vector/src/Skin.php' => 'skin Vector',
        '/usr/share/php/Twig/Lexer.php' => 'Twig',
        '/w/includes/skins/Skin.php' => 'application',
    ];
    $recording = new Recording();
    foreach (array_keys($owners) as $i => $file) {
        $recording->cpu(["f$i $file:1", 'md5'], 100 - $i);
    }
    same(array_values($owners), array_column($json($recording, '--by', 'owner')['groups'], 'name'));
});

test('a death at the memory limit shows where it happened and what filled the heap', function () use ($shop, $text) {
    $report = $text($shop()
        ->event(Recording::FATAL, 9, request: 1, text: 'memory limit', value: 4096, stack: ['last /app/src/a.php:3'])
        ->heap([[['hog /app/src/a.php:9', 'range'], 8 << 20]], 9, Recording::HEAP_LIMIT, limit: 8 << 20));
    matches('~1 +memory limit +/cart +last  src/a.php:3 +4.00 KiB~', $report);
    matches('~8.00 MiB +100.0% +hog  src/a.php:9~', $report);
});

test('sums that outgrow 64 bits stop at the largest number', function () use ($json) {
    $recording = new Recording();
    foreach (range(1, 17) as $id) {
        $recording->event(Recording::FATAL, $id, 1 << 49, text: 'memory limit', value: PHP_INT_MAX - 9, count: 1 << 59)
            ->request($id, '/', duration: 1 << 49, cpu: 1 << 49);
    }
    $report = $json($recording);
    same(array_fill_keys(['count', 'duration', 'value'], PHP_INT_MAX), $report['events']['fatal']);
    same(PHP_INT_MAX, $report['fatal_errors'][0]['count']);
    same([PHP_INT_MAX, PHP_INT_MAX], [$report['endpoints'][0]['duration'], $report['endpoints'][0]['cpu']]);

    $report = $json((new Recording())->heap(array_fill(0, 16, [['a'], 1 << 59]), 1, Recording::HEAP_LIMIT, used: 1));
    same([null, 1], [$report['heap_at_limit'], $report['damaged_files']]);
});

test('the tree has one row for recursion, for equal leaves, and for a crowd of small callees', function () use ($text) {
    $recording = (new Recording())->cpu(['/a.php', '[gc]'], 50_000)->cpu(['/a.php', 'main /a.php:1', '[gc]'], 50_000);
    $walk = ['/a.php', 'main /a.php:1'];
    foreach (range(1, 500) as $i) {
        $recording->cpu(['/a.php', 'main /a.php:1', 'route /a.php:2', "page$i /a.php:3"], 1000)
            ->cpu($walk = [...$walk, 'walk /a.php:4'], 800);
    }
    matches(
        '~ /a.php › main\n.*├ route\n.*│ └ \(500 smaller branches\)\n.* 40.0% +├ walk\n.* 10.0% +└ \[gc]\n\n~',
        $text($recording),
    );
});

test('a slow request that --until cuts has its hottest function\'s share of the part that was read', function () {
    $recording = new Recording();
    foreach (range(1, 1000) as $i) {
        $recording->cpu([$i % 5 ? 'hot' : 'cold'], 10_000, request: 1);
    }
    $recording->request(1, '/slow', 0, 10_000_000)->save(scratch('a.sonde'));
    foreach ([['--until', '2024-01-02T03:04:06.005Z'], ['--since', '2024-01-02T03:04:13.005Z']] as $range) {
        matches('~10.0 s .* /slow +80% hot~', sonde('report', ...[...$range, 'a.sonde'])->ok()->stdout);
    }
    [$slowest] = sonde('report', '--json', ...[...$range, 'a.sonde'])->json()['slowest'];
    same(1_995_000_000, $slowest['duration_in_range']);
});

test('names stay text, and no line is wider than the terminal', function () use ($shop, $save, $json) {
    $name = "\033[2J\0\xFF日本" . str_repeat('long', 60);
    $recording = $shop()->meta('trigger_reason', $name)->exception(["$name /a.php:1"], $name)
        ->cpu(["$name /a.php:1", $name], 900_000, request: 11)->request(11, $name, 0, 900_000);
    foreach ([20, 40, 60, 80, 132] as $columns) {
        $report = run([built('sonde'), 'report', $save($recording)], ['COLUMNS' => $columns])->ok()->stdout;
        matches('/^[^\0-\11\13-\37]+$/uD', $report);
        check(max(array_map('mb_strwidth', explode("\n", $report))) <= $columns, "it fits $columns columns:\n$report");
    }
    contains('\x1B[2J\x00\xFF日本long', $report);
    same("\033[2J\\x00\\xFF日本" . str_repeat('long', 60), $json($recording)['functions'][0]['name']);
});

test('colour is for terminals, unless NO_COLOR is set', function () use ($shop, $save) {
    $command = escapeshellarg(built('sonde')) . ' report ' . escapeshellarg($save($shop()));
    $inTerminal = fn (?string $noColor) =>
        run([program('script'), '-qec', $command, '/dev/null'], ['NO_COLOR' => $noColor, 'TERM' => 'xterm'])
            ->ok()->stdout;
    contains("\033[1m", $inTerminal(null));
    lacks("\033", $inTerminal('1'));
});

test('wrong usage and empty results each get a message', function () use ($shop, $save, $text) {
    $file = $save($shop());
    contains('label:KEY', sonde('report', '--by', 'colour', $file)->exits(2)->stderr);
    contains('--function', sonde('report', '--function', '(', $file)->exits(2)->stderr);
    contains('no samples of the type heap', $text($shop(), '-t', 'heap'));
    $filtered = sonde('report', '--label', 'a=b', $file)->ok();
    same('', $filtered->stdout);
    contains('match', $filtered->stderr);
    sonde('report', scratch('missing.sonde'))->exits(1);
});
