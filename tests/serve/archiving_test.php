<?php

declare(strict_types=1);

use Sonde\Tests\LiveServer;

require_once __DIR__ . '/support/shop.php';

function archiver_of(LiveServer $server, int $other = 0): int
{
    $others = fn () => array_diff(array_keys($server->children('sonde archive')), [$other]);
    return current(eventually($others, 'an archiver runs'));
}

/** The requests that the spool's history has. */
function archived_requests(): int
{
    $result = sonde('report', '--json', 'spool/history');
    return $result->status ? 0 : array_sum(array_column($result->json()['endpoints'], 'count'));
}

test('it archives a spool from when that appears, and serves history when the recordings are gone', function () {
    $now = time() - intdiv(ms_at(0), 1000);
    add_shop('1.4', $now - 20000, 60);
    add_shop('1.5', $now - 19000, 60, taxTime: 9, queries: 30);
    add_shop('1.4', $now - 18000, 60);
    rename(scratch('spool'), scratch('unseen'));
    $server = new LiveServer(['spool']);
    rename(scratch('unseen'), scratch('spool'));
    $answers = fn (LiveServer $of) => [$of->json('/api/view')['payload']['requestCount'],
        array_map(fn ($each) => array_slice($each, 0, 3), $of->json('/api/deploy', ['to' => '1.5'])['endpoints'])];
    $expected = $answers($server);
    same([540, 2], [$expected[0], count($expected[1])]);
    eventually(fn () => archived_requests() === 540, 'all is archived');
    $archiver = archiver_of($server);
    $server->process->stop(timeout: 4)->ok();
    check(!is_alive($archiver), 'the archiver has ended');

    array_map('unlink', glob(scratch('spool/*.sonde')));
    $server = new LiveServer(['--no-archive', 'spool']);
    same($expected, $answers($server));
    same(['1.4', '1.5'], array_column($server->json('/api/outline')['releases'], 'version'));
    same([], $server->children('archive --'));
});

test('an archiver that is killed starts again, and none outlives the server', function () {
    $server = new LiveServer([add_shop('1.4', 0, 5)]);
    exec('kill -s KILL ' . ($first = archiver_of($server)));
    $second = archiver_of($server, $first);
    contains('starts again in', $server->process->stderr());
    $server->process->stop(9);
    eventually(fn () => !is_alive($second), 'the archiver has ended');
});

test('where it cannot archive, it says so once and serves', function () {
    add_shop('1.4', 0, 5);
    scratch('spool/history', 'A file, where the directory would be.');
    $server = new LiveServer(['spool']);
    eventually(fn () => str_contains($server->process->stderr(), 'without archiving'), 'it has given up');
    $said = $server->process->stderr();
    same(15, $server->json('/api/view')['payload']['requestCount']);
    usleep(1_500_000); // longer than the pause before another try
    same($said, $server->process->stop()->ok()->stderr);
});
