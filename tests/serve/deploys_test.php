<?php

declare(strict_types=1);

use Sonde\Tests\LiveServer;

require_once __DIR__ . '/support/shop.php';

/** The deploys of processes that are each [version, first second, last second], perhaps with a host and a sequence. */
function deploys_of(array $processes): array
{
    exec('rm -rf ' . escapeshellarg(scratch('spool')));
    clearstatcache();
    foreach ($processes as $each) {
        [$version, $first, $last, $host, $sequence] = $each + [3 => 'web1', 4 => 0];
        $process = shop_process($version, $first, ['host' => $host], $sequence);
        into_spool($process->cpu(['md5'], 1, time: 1)->cpu(['md5'], 1, time: ($last - $first) * SECOND));
    }
    $deploys = (new LiveServer(['--no-archive', 'spool']))->json('/api/outline')['deploys'];
    return array_map(fn ($each) => "$each[from]>$each[to]@" . ($each['time'] - ms_at(0)) / 1000, $deploys);
}

/** Workers that are replaced every so many seconds. */
function recycled(string $version, int $first, int $last, int $life, string $host = 'web1'): array
{
    $starts = range($first, $last - 1, min($life, $last - 1 - $first));
    return array_map(fn ($start) => [$version, $start, min($start + $life, $last), $host], $starts);
}

test('the outline has the services, hosts, releases and deploys, and the page those of its range', function () {
    add_shop('1.4', 0, 10);
    add_shop('1.5', 100, 10, meta: ['host' => 'container', 'label.host' => 'web2']);
    add_shop('1.5', 50, 10, meta: ['env' => 'staging']);
    add_shop('', 5, 10, meta: ['service' => 'blog']);
    $server = new LiveServer(['--no-archive', 'spool']);
    $outline = $server->json('/api/outline');
    $deploys = [['time' => ms_at(100), 'service' => 'shop', 'env' => 'prod', 'from' => '1.4', 'to' => '1.5']];
    same([['blog', 'shop'], ['web1', 'web2']], [$outline['services'], $outline['hosts']]);
    same([$deploys, ms_at(0)], [$outline['deploys'], $outline['first']]);
    within(ms_at(109.8), $outline['last'], 200);
    within(1000 * microtime(true), $outline['now'], 60_000);
    $releases = array_map(fn ($each) => [$each['env'], $each['version'], $each['first']], $outline['releases']);
    same([['prod', '1.4', ms_at(0)], ['staging', '1.5', ms_at(50)], ['prod', '1.5', ms_at(100)]], $releases);

    $marks = fn (string ...$words) => page_parts(sonde('report', '--html=-', 'spool', ...$words)->stdout)[0]['deploys'];
    same([$deploys, $deploys], [$marks(), $marks('--since', '@' . ms_at(55) / 1000)]);
    same([[], []], [$marks('--until', '@' . ms_at(90) / 1000), $marks('--label', 'env=staging', '--label', 'env=')]);
});

test('old workers that linger, or are still started, are no deploy', function () {
    $new = recycled('b', 1000, 5000, 300);
    same(['a>b@1000'], deploys_of([['a', 0, 1000], ['a', 0, 4000], ...$new]));
    same(['a>b@1000'], deploys_of([['a', 0, 5001], ...$new]), 'with one to the end');
    same(['a>b@1000'], deploys_of([['a', 0, 1000], ['a', 2000, 2100], ['a', 4990, 5000], ...$new]), 'with jobs');
    same(['a>b@1000', 'b>c@5030'], deploys_of([...recycled('a', 0, 6000, 600), ...$new, ['c', 5030, 9000]]));
    same([], deploys_of([['b', 0, 5000, 'web1', 7], ['a', 200, 900, 'web1', 9], ['b', 1000, 5000]]), 'before the data');
    same([], deploys_of([['a', 0, 900, 'web1', 9], ['b', 200, 5000, 'web1', 7], ['b', 1000, 5000]]), 'before the data');
});

test('a rolling deploy is one deploy, also where hosts are quiet', function () {
    $busy = [];
    foreach (['web1' => 1000, 'web2' => 1600, 'web3' => 2200] as $host => $time) {
        array_push($busy, ...recycled('a', 0, $time, 250, $host), ...recycled('b', $time, 3000, 250, $host));
    }
    same(['a>b@1000'], deploys_of($busy));
    $quiet = [['a', 0, 1], ['a', 5, 6, 'web2'], ['b', 10, 11], ['a', 20, 21, 'web2'], ['b', 30, 31],
        ['a', 40, 41, 'web2'], ['b', 50, 51, 'web2']];
    same(['a>b@10'], deploys_of($quiet));
});

test('a rollback is a deploy', function () {
    same(['a>b@2', 'b>a@4', 'a>b@6'], deploys_of([['a', 0, 1], ['b', 2, 3], ['a', 4, 5], ['b', 6, 7]]));
    $expected = ['a>b@1000', 'b>a@2000'];
    same($expected, deploys_of([['a', 0, 1010], ['b', 1000, 2010], ['a', 2000, 3000]]), 'with overlaps');
    same($expected, deploys_of([['a', 0, 1000], ['b', 1000, 3000], ['a', 2000, 3000]]), 'with a lingering worker');
    same($expected, deploys_of([['a', 0, 9000], ['b', 1000, 2000], ['a', 2000, 9000]]), 'with one of the old');
    same($expected, deploys_of([...recycled('a', 0, 5000, 700), ['b', 1000, 2000, 'canary']]), 'of a canary');
    same($expected, deploys_of([['a', 0, 3500], ['b', 1000, 2000]]), 'with no new process');
    same([...$expected, 'a>c@3400'], deploys_of([['a', 0, 3400], ['b', 1000, 2000], ['c', 3400, 3500]]), 'and on');
    $rolling = [['a', 0, 1000], ['a', 0, 1200, 'web2'], ['b', 1000, 2000], ['b', 1200, 2200, 'web2'],
        ['a', 2000, 3000], ['a', 2200, 3000, 'web2'], ['c', 3000, 4000]];
    same([...$expected, 'a>c@3000'], deploys_of($rolling), 'host by host');
});

test('the verdict names the endpoints that got slower or run more queries, and why', function () {
    add_shop('1.4', 0, 60);
    add_shop('1.5', 60, 60, taxTime: 9, queries: 30);
    add_shop('1.5', 0, 60, taxTime: 20, meta: ['env' => 'staging']);
    $server = new LiveServer(['--no-archive', add_shop('1.6', 120, 60, taxTime: 9, queries: 30)]);
    $found = $server->json('/api/deploy', ['service' => 'shop', 'env' => 'prod', 'from' => '1.4', 'to' => '1.5']);
    same(['worse', ms_at(60)], [$found['verdict'], $found['deploy']['time']]);
    same('Since shop 1.5 replaced 1.4, 1 endpoint is slower and 1 endpoint runs more queries.', $found['text']);
    $flags = array_map(fn ($each) => array_slice(array_values($each), 0, 3), $found['endpoints']);
    same([['/cart', true, false], ['/search', false, true]], $flags);
    matches('/^55\.0 ms → 135 ms .* App\\\\Tax::apply went from 10\.0 ms to 90\.0 ms/', $found['endpoints'][0]['text']);
    matches('/^2 → 30 queries .*SELECT \* FROM items.*Catalog\.php:31\.$/', $found['endpoints'][1]['text']);

    $whole = $server->json('/api/view', ['before' => $found['before'], 'after' => $found['after'],
        'label' => $found['labels']]);
    same([180, 180], array_map('intval', $whole['payload']['divisors']));

    $latest = $server->json('/api/deploy');
    same(['1.6', 'same', []], [$latest['deploy']['to'], $latest['verdict'], $latest['endpoints']]);
    same(null, $server->json('/api/deploy', ['to' => '2.0'])['deploy']);
});

test('a request that is still running does not lower the number of calls', function () {
    add_shop('1.4', 0, 30);
    add_shop('1.5', 30, 30, taxTime: 9, queries: 20);
    $server = new LiveServer(['--no-archive', into_spool(shop_process('1.5', 59)
        ->calls(['PDO::query'], ['sql', 'SELECT * FROM items WHERE id = ?'], 3, 10, time: 20, request: 1)
        ->request(1, '/search', 0, 30, finished: false))]);
    matches('/^2 → 20 queries .* 2 → 20 calls /', array_column($server->json('/api/deploy')['endpoints'], 'text')[1]);
});

test('names with any bytes stay text, in the verdict and on the terminal', function () {
    $now = time() - intdiv(ms_at(0), 1000);
    $meta = ['service' => "a\xFF\"\x1B[2J", 'env' => "-- \n"];
    add_shop("1..2=\xC3", $now - 120, 30, meta: $meta);
    $server = new LiveServer(['--no-archive', add_shop("</script>\r", $now - 60, 30, taxTime: 9, meta: $meta)]);
    $deploy = $server->json('/api/outline')['deploys'][0];
    $found = $server->json('/api/deploy', array_diff_key($deploy, ['time' => 0]));
    same([$deploy, 'worse'], [$found['deploy'], $found['verdict']]);
    eventually(fn () => str_contains($server->process->stderr(), '/cart'), 'it is said');
    lacks("\x1B", $server->process->stderr());
});

test('the verdict waits for enough requests', function () {
    add_shop('1.4', 0, 60);
    $server = new LiveServer(['--no-archive', add_shop('1.5', 60, 2, taxTime: 9)]);
    $early = $server->json('/api/deploy');
    same(['waiting', []], [$early['verdict'], $early['endpoints']]);
    contains('180 before and 6 after', $early['text']);
});

test('the server says by itself that a recent deploy is worse, and not again', function () {
    $now = time() - intdiv(ms_at(0), 1000);
    add_shop('1.3', $now - 86400, 60);
    add_shop('1.4', $now - 80000, 60, queries: 30);
    $server = new LiveServer(['--no-archive', add_shop('1.5', $now - 60, 60, taxTime: 9, queries: 30)]);
    $said = eventually(fn () => strstr($server->process->stderr(), '/cart') ? $server->process->stderr() : '', 'said');
    matches('~^sonde: warning: Since shop 1.5 replaced 1.4, 1 endpoint is slower.\nsonde: +/cart: .*Tax.*\n$~D', $said);

    $look = fn (string $option) => sonde('serve', '--answer=alarms', $option, '--', 'spool')->json();
    same(1, count($verdicts = $look('--last=0')));
    same([], $look('--raised=' . $verdicts[0]['deploy']['time']));
});
