<?php

declare(strict_types=1);

use Sonde\Tests\Recording;

const PPROF_TYPES = [
    'wall' => ['wall', 'ns'],
    'cpu' => ['cpu', 'ns'],
    'wait' => ['wait', 'ns'],
    'alloc' => ['alloc_space', 'B'],
    'alloc-count' => ['alloc_objects', 'count'],
    'heap' => ['inuse_space', 'B'],
    'heap-peak' => ['peak_space', 'B'],
    'exceptions' => ['exceptions', 'count'],
    'operations' => ['operations', 'count'],
    'io-read' => ['io_read', 'B'],
    'io-write' => ['io_write', 'B'],
    'retained' => ['retained_space', 'B'],
];

/** Runs the real tool, which must have nothing to complain of. */
function go_pprof(string ...$arguments): string
{
    // A recent Go compiles the tool at its first use, so the tests share its usual cache.
    static $cache = null;
    $cache ??= trim(run([program('go'), 'env', 'GOCACHE'])->ok()->stdout);
    $environment = ['HOME' => scratch(), 'GOCACHE' => $cache];
    $result = run([program('go'), 'tool', 'pprof', ...$arguments], $environment, timeout: 300, cwd: scratch())->ok();
    same('', $result->stderr, 'what pprof warns of');
    return $result->stdout;
}

/** [name => [self, total]] for the functions that have a value. */
function go_pprof_top(string $type, string ...$more): array
{
    [$index, $unit] = PPROF_TYPES[$type];
    $top = go_pprof('-top', '-nodefraction=0', "-sample_index=$index", "-unit=$unit", ...[...$more, 'out.pprof']);
    preg_match_all('/^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.+)$/m', $top, $rows, PREG_SET_ORDER);
    $functions = [];
    foreach ($rows as [, $self, $total, $name]) {
        $functions[$name] = [(int) $self, (int) $total];
    }
    ksort($functions);
    return $functions;
}

function pprof_shop(): void
{
    $total = ['/app/index.php', 'App\Cart::total /app/Cart.php:12'];
    $closure = [...$total, '{closure:Cart.php:14} /app/Cart.php:15', 'App\Cart::total /app/Cart.php:20'];
    $query = ['sql', 'SELECT COUNT(*), a::text FROM <t> WHERE id IN (?)', 'db:3306'];
    foreach ([1000, 1001] as $pid) {
        (new Recording($pid))->meta('service', 'shop')->meta('label.region', 'eu')->meta('hz', '250')
            ->cpu([...$total, 'md5'], 30_000 + $pid, request: 1, labels: ['tenant' => 'a'])
            ->cpu($closure, 7_000, request: 1, trace: str_repeat('ab', 16), span: '00000000000000ff')
            ->sleep(['/app/index.php', 'PDO::query'], 50_000, request: 2, operation: $query)
            ->calls(['/app/index.php', 'PDO::query'], $query, 300, 50_000, request: 2)
            ->calls([...$total, 'Redis::get'], ['cache', 'GET'], 7, 90, request: 1)
            ->io(['/app/index.php', 'PDO::query'], 'read', 'socket', 8_192, request: 2, operation: $query)
            ->io([...$total, 'fread'], 'read', 'file', 100 + $pid, request: 1)
            ->io([...$total, 'fwrite'], 'write', 'file', 5_000_000_000, request: 1)
            ->queue($total, 1_500, request: 2, filler: true)
            ->alloc([...$total, 'str_repeat'], 5_000_000_000, 17, request: 1)
            ->exception($closure, 'RuntimeException', 3, request: 2)
            ->heap([[$total, 900_000, 9]], 10, Recording::HEAP_PEAK)
            ->heap([[$closure, 1_000, 1]], 20)
            ->heap([[$closure, 4_096, 2], [$total, 512, 1, '/search'], [$total, 64, 1, '/cart/{id}']], 30)
            ->retention(['App\Prices::$seen' => [56, 1], 'App\Prices::$seen;[];@App\Order;->lines' => [900, 3]], 35)
            ->request(1, '/cart/{id}', duration: 40_000)
            ->request(2, '/search', start: 40_000, duration: 52_000)
            ->end()->save(scratch("spool/0/$pid.sonde"));
    }
}

test('go tool pprof reads every type from one file, and agrees with folded stacks and the report', function () {
    pprof_shop();
    sonde('export', '-f', 'pprof', '-o', 'out.pprof', 'spool')->ok();
    same("\x1f\x8b", substr(file_get_contents(scratch('out.pprof')), 0, 2), 'the start of gzip');
    foreach (array_keys(PPROF_TYPES) as $type) {
        $stacks = folded(sonde('export', '-f', 'folded', '-t', $type, 'spool')->ok()->stdout);
        $expected = [];
        foreach (explode(';', implode(';', array_keys($stacks))) as $name) {
            $expected[$name] = [folded_self($stacks, $name), folded_total($stacks, $name)];
        }
        ksort($expected);
        same($expected, go_pprof_top($type), $type);
        $functions = sonde('report', '--json', '-t', $type, 'spool')->json()['functions'];
        $reported = array_map(fn ($row) => [$row['self'], $row['total']], array_column($functions, null, 'name'));
        ksort($reported);
        same($reported, go_pprof_top($type), "$type in the report");
    }
    same([62_001_000, 62_001_000], go_pprof_top('cpu')['md5']);
});

test('pprof has the endpoint, labels, spans, lines, period and time', function () {
    pprof_shop();
    sonde('export', '-f', 'pprof', '-t', 'alloc', '-o', 'out.pprof', 'spool')->ok();
    $cpu = fn (string $tag) => go_pprof_top('cpu', "-tagfocus=$tag")['/app/index.php'][1];
    same(76_001_000, $cpu('endpoint=cart'));
    same(76_001_000, $cpu('region=eu'));
    same(62_001_000, $cpu('tenant=a'));
    same(14_000_000, $cpu('span_id=^0+ff$'));
    same(6, go_pprof_top('exceptions', '-tagfocus=exception=RuntimeException')['/app/index.php'][1]);
    same(14, go_pprof_top('operations', '-tagfocus=operation.kind=cache')['/app/index.php'][1]);
    same(16_384, go_pprof_top('io-read', '-tagfocus=io.kind=socket')['/app/index.php'][1]);
    same(1_024, go_pprof_top('heap', '-tagfocus=endpoint=search')['/app/index.php'][1]);
    $raw = go_pprof('-raw', 'out.pprof');
    lacks('SELECT', $raw);
    contains('alloc_space/bytes[dflt]', $raw);
    // A recent pprof prints the column too, which is unknown.
    matches('~App\\\\Cart::total /app/Cart\.php:20(:0)? s=1\(~', $raw);
    contains('Period: 4000000', $raw);
    matches('/^Time: 2024-01-0[12] \d\d:\d\d:05 /m', $raw);
});

test('with --details, pprof has an operation as a leaf, and leaves its text whole', function () {
    pprof_shop();
    sonde('export', '-f', 'pprof', '--details', '-o', 'out.pprof', 'spool')->ok();
    foreach (['wall' => 100_000_000, 'operations' => 600, 'io-read' => 16_384] as $type => $value) {
        $functions = go_pprof_top($type);
        same([$value, $value], $functions['[sql] SELECT COUNT(*), a::text FROM <t> WHERE id IN (?)'], $type);
        same([0, $value], $functions['PDO::query'], $type);
    }
});

test('the released columns keep their numbers, and the others come only if they were recorded', function () {
    $columns = function (string ...$arguments): array {
        $said = sonde('export', '-f', 'pprof', '-o', 'out.pprof', ...$arguments)->ok()->stderr;
        return [matches('/^Samples:\n(.+)$/m', go_pprof('-raw', 'out.pprof'))[1], $said];
    };
    $released = 'wall/nanoseconds[dflt] cpu/nanoseconds wait/nanoseconds alloc_space/bytes alloc_objects/count '
        . 'inuse_space/bytes peak_space/bytes exceptions/count inuse_objects/count';
    same([$released, ''], $columns(root('tests/fixtures/format-1.sonde')));
    $off = (new Recording())->meta('probes', 'time')->cpu(['md5'], 1)->save(scratch('off.sonde'));
    $warning = "sonde: warning: the type io-read was not recorded, so it is left out\n";
    same([$released, $warning], $columns('-t', 'io-read', $off));
    $idle = (new Recording())->meta('probes', 'time,operations')->cpu(['md5'], 1)->save(scratch('idle.sonde'));
    same(["$released operations/count io_read/bytes io_write/bytes", ''], $columns($idle));
    $kept = (new Recording())->meta('probes', 'retained')->retention(['$a' => [1, 1]])->save(scratch('kept.sonde'));
    same(["$released retained_space/bytes", ''], $columns($kept));
});

test('pprof takes names that are not UTF-8, the deepest stack, and a filter that leaves nothing', function () {
    $deep = array_map(fn ($line) => "recurse /app/r.php:$line", range(1, 4095));
    (new Recording())->cpu([...$deep, "caf\xe9\0"], 1_000, labels: ["k\xff" => "v\xfe"])->save(scratch('a.sonde'));
    sonde('export', '-f', 'pprof', '-o', 'out.pprof', 'a.sonde')->ok();
    same(['caf\xE9\x00' => [1_000_000, 1_000_000], 'recurse' => [0, 1_000_000]], go_pprof_top('cpu'));
    sonde('export', '-f', 'pprof', '-o', 'out.pprof', '--focus', 'absent', 'a.sonde')->ok();
    same([], go_pprof_top('cpu'));
});

test('a large profile, which is compressed in parts, keeps every value', function () {
    [$recording, $expected] = [new Recording(), []];
    $callers = array_map(fn ($depth) => "caller$depth", range(1, 100));
    for ($i = 0; $i < 4000; $i++) {
        $leaf = $i * 7 % 3000;
        $recording->cpu([...$callers, 'branch' . $leaf % 50, "leaf$leaf"], $i + 1);
        $expected["leaf$leaf"] = ($expected["leaf$leaf"] ?? 0) + ($i + 1) * 1000;
    }
    sonde('export', '-f', 'pprof', '-o', 'out.pprof', $recording->save(scratch('a.sonde')))->ok();
    check(strlen(gzdecode(file_get_contents(scratch('out.pprof')))) > 400 << 10, 'there are several parts');
    check($expected == array_filter(array_map(fn ($row) => $row[0], go_pprof_top('cpu'))), 'the same values');
});
