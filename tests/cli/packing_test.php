<?php

// A writer may pack recordings at any moment of a read. Pipes hold the reader at the moments that matter.

declare(strict_types=1);

use Sonde\Tests\Recording;

$members = fn () => array_map(
    fn ($pid) => (new Recording($pid, Recording::START + $pid))->request(1, "/member$pid", duration: 5)->end()
        ->save(scratch("spool/0/$pid.sonde")),
    range(1, 3),
);
$pack = function (array $files): void {
    scratch('spool/0/1-0.pack.sonde', implode(array_map('file_get_contents', $files)));
    array_map('unlink', $files);
};

test('files that are packed after the listing are read from the pack', function () use ($members, $pack) {
    $files = $members();
    run(['mkfifo', scratch('first')])->ok();
    $report = start([built('sonde'), 'report', '--json', 'first', 'spool'], cwd: scratch());
    $pipe = fopen(scratch('first'), 'w');
    $pack($files);
    fwrite($pipe, (new Recording())->request(1, '/piped', duration: 5)->bytes());
    fclose($pipe);
    same([4, ''], [$report->wait()->json()['requests']['count'], $report->stderr()]);
});

test('files that are packed after the scan are read from the pack', function () use ($members, $pack) {
    $files = $members();
    $long = (new Recording(9))->cpu(['a'], 1);
    for ($id = 1; $id <= 20000; $id++) {
        $long->request($id, '/long', start: $id * 10, duration: 5);
    }
    $long->end()->save(scratch('spool/0/long.sonde'));
    run(['mkfifo', scratch('out')])->ok();
    $export = start(['sh', '-c', 'exec "$0" export -f trace spool >out', built('sonde')], cwd: scratch());
    $pipe = fopen(scratch('out'), 'r');
    $trace = stream_get_contents($pipe, 10000);
    $pack($files);
    $names = array_column(json_decode($trace . stream_get_contents($pipe), true)['traceEvents'], 'name');
    same('', $export->wait()->ok()->stderr);
    same(['/member1', '/member2', '/member3'], array_values(array_unique(preg_grep('/^.member/', $names))));
});

test('a list of evictions that is damaged is ignored', function () use ($members) {
    $members();
    scratch('spool/0/.evicted', pack('q*', 99, 0, PHP_INT_MAX, 0, 1, 5, -5, 0) . 'cut');
    lacks('evicted', sonde('report', '--json', '--since', '@1', 'spool')->ok()->stdout);
});
