<?php

// What /metrics counts, on recordings with known answers. tests/servers/prometheus_test.php has real servers.

declare(strict_types=1);

use Sonde\Tests\Recording;
use Sonde\Tests\Scrape;
use Sonde\Tests\LiveServer;

require_once __DIR__ . '/support/Scrape.php';

const MAIN = ['/app/index.php'];
const QUERY = ['sql', 'SELECT ?'];

/** A segment that starts now, so that its unfinished requests are young. */
function young(): Recording
{
    return new Recording(start: (int) (microtime(true) * 1e9));
}

/** Adds a process to the spool, with so many requests for each endpoint. */
function add_requests(array $counts): void
{
    $segment = new Recording();
    $id = 0;
    foreach ($counts as $endpoint => $count) {
        while ($count--) {
            $segment->request(++$id, $endpoint);
        }
    }
    $segment->end()->save(scratch('spool/1/' . bin2hex($segment->id) . '.sonde'));
}

function numbered_paths(string $prefix, int $endpoints, int $requests): array
{
    return array_fill_keys(preg_filter('/^/', $prefix, range(1, $endpoints)), $requests);
}

function serve_metrics(string $input = 'spool'): LiveServer
{
    return new LiveServer(['--no-archive', $input]);
}

function scrape(LiveServer $server): Scrape
{
    return new Scrape($server->get('/metrics'));
}

/** The pid of the child that counts. */
function counter_of(LiveServer $server): int
{
    return array_key_first($server->children('=metrics'));
}

test('the first scrape of a recording has the totals of its report', function () {
    $file = root('tests/fixtures/format-2.sonde');
    $report = sonde('report', '--json', $file)->ok()->json();
    $scrape = scrape(serve_metrics($file));
    same($report['requests']['count'], $scrape->sum('requests_total'));
    same($report['totals']['alloc'], $scrape->sum('allocated_bytes_total'));
    same($report['totals']['operations'], $scrape->sum('operations_total'));
    foreach ($report['endpoints'] as $each) {
        $sum = fn (string $name) => $scrape->sum($name, service: 'shop', endpoint: $each['name']);
        same($each['finished'], $sum('requests_total'));
        within($each['duration'] / 1e9, $sum('request_duration_seconds_sum'), 1e-7, 'the duration');
        within($each['cpu'] / 1e9, $sum('cpu_seconds_total'), 1e-7, 'the CPU time');
        $operations = array_filter($each['operations']);
        ksort($operations);
        same($operations, array_filter($scrape->by('kind', 'operations_total', endpoint: $each['name'])));
    }
});

test('each figure comes from its own field, and a bucket includes its bound', function () {
    (new Recording())->meta('service', 'shop')
        ->calls(MAIN, QUERY, 7, 3_500, 2, request: 1)->calls(MAIN, ['http', 'GET'], 1, 1_250_000, request: 1)
        ->alloc(MAIN, 4096, request: 1)->alloc(MAIN, 100)
        ->request(1, '/cart', duration: 100_000, cpu: 30_000, memory: 16 << 20)
        ->event(Recording::FATAL, 0, request: 2, text: 'memory limit')
        ->request(2, '/cart', duration: 100_001, cpu: 5, memory: (16 << 20) + 1, status: 500)
        ->event(Recording::FATAL, 0, request: 3, text: 'time limit')
        ->request(3, '/cart', duration: 900_000_000, status: 499)
        ->request(4, 'mail', kind: Recording::JOB, status: 0)
        ->counter('dropped.samples', 9)->counter('dropped.events', 4)->counter('doubts', 77)
        ->end()->save(scratch('spool/1/a.sonde'));
    $scrape = scrape(serve_metrics());
    $cart = fn (string $name, string ...$labels) => $scrape->sum($name, ...$labels, service: 'shop', endpoint: '/cart');
    same(['job' => 1, 'web' => 3], $scrape->by('type', 'requests_total'));
    same([1, 2, 1], array_map($cart, ['request_errors_total', 'fatal_errors_total', 'memory_limit_deaths_total']));
    same([0.030005, 900.200001], [$cart('cpu_seconds_total'), $cart('request_duration_seconds_sum')]);
    $buckets = fn (string $name, array $bounds) => array_map(fn ($le) => $cart("{$name}_bucket", le: $le), $bounds);
    same([0, 1, 2, 2, 3], $buckets('request_duration_seconds', ['0.05', '0.1', '0.25', '120', '+Inf']));
    same([1, 2, 3], $buckets('request_peak_memory_bytes', ['4194304', '16777216', '33554432']));
    same((32 << 20) + 1, $cart('request_peak_memory_bytes_sum'));
    same(['http' => 1, 'sql' => 7], $scrape->by('kind', 'operations_total'));
    same([0.0035, 2], [$cart('operation_seconds_total', kind: 'sql'), $cart('operation_failures_total')]);
    same(['/cart' => 4096, '[none]' => 100, 'mail' => 0], $scrape->by('endpoint', 'allocated_bytes_total'));
    same(['events' => 4, 'requests' => 0, 'samples' => 9], $scrape->by('what', 'dropped_total'));
});

test('what a probe did not measure has no series', function () {
    (new Recording())->meta('probes', 'time')->request(1, '/bare')->request(2, '/mixed')
        ->end()->save(scratch('spool/1/a.sonde'));
    (new Recording())->request(1, '/mixed')->request(2, '/unhooked', hooked: false)
        ->end()->save(scratch('spool/1/b.sonde'));
    $scrape = scrape(serve_metrics());
    $names = ['operations', 'operation_seconds', 'operation_failures', 'memory_limit_deaths', 'fatal_errors'];
    foreach ($names as $name) {
        same(['/mixed' => 0, '/unhooked' => 0], $scrape->by('endpoint', "{$name}_total"), $name);
    }
    same(['/mixed' => 0], $scrape->by('endpoint', 'allocated_bytes_total'));
    same(['/bare' => 1, '/mixed' => 2, '/unhooked' => 1], $scrape->by('endpoint', 'requests_total'));
    same(
        ['/bare' => 0, '/mixed' => 1, '/unhooked' => 1],
        $scrape->by('endpoint', 'measured_requests_total', probe: 'operations'),
    );
});

test('Sonde\'s own cost counts once, and what was not measured has no series', function () {
    $segment = young()->meta('trigger', 'interrupt')->request(1, '/');
    $segment->save(scratch('spool/1/a.sonde'));
    $server = serve_metrics();
    $names = ['overhead_cpu_seconds_total', 'overhead_base_cpu_seconds_total'];
    same([null, null], array_map(scrape($server)->sum(...), $names));

    $segment->counter('cost.threads', 2_000_000)->counter('cost.base', 90_000_000)->save(scratch('spool/1/a.sonde'));
    same(['signal' => 0, 'threads' => 2], scrape($server)->by('part', $names[0]));

    $other = young()->meta('trigger', 'signal')->counter('cost.threads', 1_000_000)->counter('cost.signal', 4_000_000);
    $other->counter('cost.hooks', 5_000_000)->counter('cost.base', 70_000_000)->save(scratch('spool/1/b.sonde'));
    $scrape = scrape($server);
    same(['hooks' => 5, 'signal' => 4, 'threads' => 3], $scrape->by('part', $names[0]));
    same(['measured' => 70, 'unmeasured' => 90], $scrape->by('hooks', $names[1]));
    same(0, $scrape->sum('dropped_total'));
});

test('names stay text', function () {
    $name = "GET /a\"} 1\nsonde_forged 1\\n é";
    (new Recording())->meta('service', '"\\')->request(1, $name)->request(2, "/\xff\0")->request(3, '[retired]')
        ->end()->save(scratch('spool/1/a.sonde'));
    $scrape = scrape(serve_metrics());
    same(['/\xFF\x00' => 1, $name => 1, '[overflow]' => 1], $scrape->by('endpoint', 'requests_total', service: '"\\'));
    same(null, $scrape->sum('forged'));
});

test('a request counts once through growth, rotation, packing, a spool that is away, and eviction', function () {
    $server = serve_metrics();
    $last = scrape($server);
    same([null, null], [$last->sum('requests_total'), $last->sum('last_write_timestamp_seconds')]);
    $expect = function (int $requests, string $when) use ($server, &$last) {
        $last = scrape($server)->follows($last);
        same([$requests, 0], [$last->sum('requests_total'), $last->sum('evicted_recordings_total')], "figures $when");
    };
    $first = (new Recording())->request(1, '/a');
    $first->save(scratch('spool/1/a.sonde'));
    $expect(1, 'at first');
    $expect(1, 'with nothing new');

    $whole = $first->request(2, '/a')->request(3, '/a', finished: false)->end(false)->bytes();
    file_put_contents(scratch('spool/1/a.sonde'), substr($whole, 0, -3));
    $expect(1, 'with half a chunk');
    $first->save(scratch('spool/1/a.sonde'));
    $expect(2, 'with the whole chunk');

    $second = $first->next()->request(3, '/a')->chunk();
    $second->save(scratch('spool/1/b.sonde'));
    $expect(3, 'after rotation');
    scratch('spool/1/c.pack.sonde', $whole . $second->request(4, '/a')->end()->bytes());
    $expect(4, 'with a pack beside its members');
    array_map(unlink(...), glob(scratch('spool/1/[ab].sonde')));
    $expect(4, 'with the pack alone');

    rename(scratch('spool/1'), scratch('away'));
    $expect(4, 'with the files gone');
    rename(scratch('spool'), scratch('nowhere'));
    $expect(4, 'with the spool gone');
    rename(scratch('away'), scratch('spool'));
    $expect(4, 'with the files back');
    same(0, $last->sum('unfinished_requests_total'));
});

test('the history counts for nothing, and what it has archived counts while the spool has it', function () {
    foreach (['old', 'kept'] as $name) {
        young()->request(1, "/$name")->end()->save(scratch("spool/1/$name.sonde"));
    }
    sonde('archive', '--once', 'spool')->ok();
    unlink(scratch('spool/1/old.sonde'));
    same(2, sonde('report', '--json', 'spool')->ok()->json()['requests']['count']);
    $scrape = scrape(serve_metrics());
    same([['/kept' => 1], 0], [$scrape->by('endpoint', 'requests_total'), $scrape->sum('damaged_files')]);
});

test('forgetting the cursors of many departed segments loses none of those that stay', function () {
    $pack = '';
    for ($i = 0; $i < 100_000; $i++) {
        $pack .= (new Recording())->end()->bytes();
    }
    scratch('spool/1/many.pack.sonde', $pack);
    $staying = (new Recording(start: Recording::START + 1))->request(1, '/a');
    $staying->save(scratch('spool/1/a.sonde'));
    $server = serve_metrics();
    scrape($server);
    unlink(scratch('spool/1/many.pack.sonde'));
    foreach ([2, 3, 4] as $id) {
        $staying->request($id, '/a')->save(scratch('spool/1/a.sonde'));
        same($id, scrape($server)->sum('requests_total'));
    }
});

test("a running request's calls wait for its end and its last name, unless it runs for long", function () {
    $worker = young()->calls(MAIN, QUERY, 2, request: 1);
    $save = fn (Recording $segment) => $segment->save(scratch("spool/1/$segment->sequence.sonde"));
    $save($worker);
    (new Recording())->calls(MAIN, QUERY, 50, request: 1)->request(1, 'import', finished: false)
        ->save(scratch('spool/1/long.sonde'));
    $server = serve_metrics();
    $queries = fn () => scrape($server)->by('endpoint', 'operations_total');
    same(['import' => 50], $queries());
    $save($worker->calls(MAIN, QUERY, 3, request: 1)->request(1, 'GET /user/ann', finished: false));
    same(['import' => 50], $queries());
    $save($worker->request(1, 'user.show')->end(false));
    same(['import' => 50, 'user.show' => 5], $queries());
    $save($worker->next()->calls(MAIN, QUERY, 4, request: 1));
    same(['import' => 50, 'user.show' => 9], $queries(), 'the calls that follow the record');
    same(['import' => 0, 'user.show' => 1], scrape($server)->by('endpoint', 'requests_total'));
});

test('a request that has fallen silent counts once as unfinished, with its calls', function () {
    $path = young()->calls(MAIN, QUERY, 2, request: 1)->request(1, '/killed', finished: false)
        ->save(scratch('spool/1/a.sonde'));
    touch($path, time() - 60);
    $server = serve_metrics();
    foreach ([scrape($server), scrape($server)] as $scrape) {
        $names = ['requests_total', 'unfinished_requests_total', 'operations_total'];
        same([0, 1, 2], array_map($scrape->sum(...), $names));
    }
});

test('recordings that were evicted uncounted are counted as such, and damaged files while they are there', function () {
    $evict = fn (float $until, float $when) => scratch('spool/1/.evicted', pack('P4', 1, 0, $until * 1e9, $when * 1e9));
    $first = (new Recording())->next()->request(1, '/a');
    $first->save(scratch('spool/1/a.sonde'));
    $evict(time() - 70, time() - 60);
    $server = serve_metrics();
    $evicted = fn () => scrape($server)->sum('evicted_recordings_total');
    same(0, $evicted(), 'what went before the first scrape');

    $first->next()->next()->next()->request(9, '/a')->save(scratch('spool/1/d.sonde'));
    same(2, $evicted(), 'the segments that were skipped');
    unlink(scratch('spool/1/d.sonde'));
    same(3, $evicted(), 'with one that was deleted while it grew');
    $evict(filemtime(scratch('spool/1/a.sonde')), microtime(true));
    unlink(scratch('spool/1/a.sonde'));
    same(3, $evicted(), 'after the eviction of what had been counted');
    $evict(microtime(true), microtime(true));
    same([4, 4], [$evicted(), $evicted()], 'with a process that was never seen');

    scratch('spool/1/junk.sonde', 'this is no recording');
    (new Recording())->request(1, '/b')->record(9, "\xff")->save(scratch('spool/1/malformed.sonde'));
    foreach ([scrape($server), scrape($server)] as $scrape) {
        same([2, 1], [$scrape->sum('damaged_files'), $scrape->sum('requests_total', endpoint: '/b')]);
    }
    array_map(unlink(...), glob(scratch('spool/1/*.sonde')));
    same(0, scrape($server)->sum('damaged_files'));
});

test('a flood of one-off paths neither pushes out an endpoint nor keeps a later one out', function () {
    add_requests(['/quiet' => 1]);
    $server = serve_metrics();
    $before = scrape($server);
    add_requests(numbered_paths('/probe', 30_000, 1) + ['/busy' => 5]);
    $flooded = scrape($server)->follows($before);
    same([30_006, 1], [$flooded->sum('requests_total'), $flooded->sum('requests_total', endpoint: '/quiet')]);
    same([101, 5], [$flooded->sum('endpoints'), $flooded->sum('requests_total', endpoint: '/busy')]);
    same(29_901, $flooded->sum('requests_total', endpoint: '[overflow]'));

    foreach ([null, null, 1, 2] as $expected) {
        add_requests(['/new' => 1]);
        same($expected, scrape($server)->sum('requests_total', endpoint: '/new'));
    }
    same(30_010, scrape($server)->follows($flooded)->sum('request_duration_seconds_count'));
});

test('in a full table a busier endpoint replaces the quietest, whose sums stay but add to no rate', function () {
    add_requests(numbered_paths('/junk', 400, 4) + ['/home' => 50]);
    $server = serve_metrics();
    $full = scrape($server);
    same([300, 300], [$full->sum('endpoints'), $full->sum('endpoints_limit')]);
    $rises = function ($earlier, $later): float {
        $rise = fn ($key) => $later->series[$key]['value'] - $earlier->series[$key]['value'];
        $both = array_keys(array_intersect_key($earlier->series, $later->series));
        return array_sum(array_map($rise, preg_grep('/^sonde_requests_total/', $both)));
    };

    add_requests(['/alike' => 5, '/busy' => 20]);
    $once = scrape($server)->follows($full);
    add_requests(['/busier' => 30, '/busy' => 2]);
    $twice = scrape($server)->follows($once);
    same([5.0, 2.0], [$rises($full, $once), $rises($once, $twice)], 'what rate() sees');
    $requests = $twice->by('endpoint', 'requests_total');
    same([302, 1707], [count($requests), array_sum($requests)]);
    $names = ['/home', '/busy', '/busier', '/alike', '[retired]'];
    same([50, 22, 30, null, 8], array_map(fn ($name) => $requests[$name] ?? null, $names));
});

test('endpoints are replaced only so often', function () {
    add_requests(numbered_paths('/a', 300, 3));
    $server = serve_metrics();
    scrape($server);
    add_requests(numbered_paths('/b', 300, 9));
    same(900, scrape($server)->sum('requests_total', endpoint: '[retired]'));
    add_requests(numbered_paths('/c', 300, 21));
    $requests = scrape($server)->by('endpoint', 'requests_total');
    same([900, 6300], [$requests['[retired]'], $requests['[overflow]']]);
});

test('services past the limit share one name', function () {
    for ($i = 0; $i < 40; $i++) {
        (new Recording())->meta('service', "s$i")->request(1, '/')->end()->save(scratch("spool/1/$i.sonde"));
    }
    $requests = scrape(serve_metrics())->by('service', 'requests_total');
    same([33, 8, 40], [count($requests), $requests['[overflow]'], array_sum($requests)]);
});

test('a restart of the server, or of its process that counts, begins new series', function () {
    add_requests(['/a' => 3]);
    $server = serve_metrics();
    $first = scrape($server);
    run(['kill', '-9', counter_of($server)])->ok();
    eventually(fn () => $server->request('/metrics')[0] === 200, 'another process counts');
    $second = scrape($server);
    $counter = counter_of($server);
    $server->process->stop()->ok();
    check(!file_exists("/proc/$counter"), 'the process that counts has ended with the server');
    $third = scrape(serve_metrics());
    foreach ([[$first, $second], [$second, $third]] as [$earlier, $later]) {
        same(3, $later->sum('requests_total'));
        same([], preg_grep('/\{/', array_keys(array_intersect_key($earlier->series, $later->series))), 'old series');
    }
});

test('scrapes that wait hold up no other URL, and see what was written before they came', function () {
    add_requests(['/a' => 1]);
    $server = serve_metrics();
    scrape($server);
    run(['kill', '-STOP', $counter = counter_of($server)])->ok();
    $early = $server->send('/metrics');
    $server->get('/api/outline');
    fclose($server->send('/metrics'));
    add_requests(['/a' => 1]);
    $late = array_map(fn () => $server->send('/metrics'), range(1, 20));
    $server->get('/');
    run(['kill', '-CONT', $counter])->ok();
    [$status, $first] = LiveServer::receive($early);
    $texts = array_map(fn ($socket) => LiveServer::receive($socket)[1], $late);
    check($status === 200 && !in_array($first, $texts, true), 'no later scrape has joined a read that had begun');
    check(count(array_unique($texts)) < 5, 'the later scrapes have shared their reads');
    same(2, (new Scrape($texts[0]))->sum('requests_total'));
});

test('an input that cannot be read fails the scrape, and the counters stay', function () {
    add_requests(['/a' => 1]);
    $server = serve_metrics();
    [, $text, $headers] = $server->request('/metrics');
    same('text/plain; version=0.0.4; charset=utf-8', $headers['content-type']);
    rename(scratch('spool'), scratch('away'));
    symlink('spool', scratch('spool'));
    contains('cannot be read', $server->refusal(503, '/metrics'));
    unlink(scratch('spool'));
    rename(scratch('away'), scratch('spool'));
    $later = scrape($server);
    same((new Scrape($text))->by('generation', 'requests_total'), $later->by('generation', 'requests_total'));
});
