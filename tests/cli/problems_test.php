<?php

// What the extension says of its own troubles, in the meta keys problem.ID.

declare(strict_types=1);

use Sonde\Tests\Recording;

require_once __DIR__ . '/support/warnings.php';

$timer = 'cannot create a CPU timer: Operation not permitted';
$troubled = function (string $service, array $problems): Recording {
    $recording = (new Recording())->meta('service', $service)->cpu(['a'], 1000);
    foreach ($problems as $id => $text) {
        $recording->meta("problem.$id", $text);
    }
    return $recording;
};

test('each problem is one warning, with the selected processes that had it', function () use ($timer, $troubled) {
    $first = $troubled('shop', ['a1' => 'the disk is full', 'b2' => $timer]);
    $first->save(scratch('spool/0/a.sonde'));
    $first->next(5000)->meta('problem.b2', $timer)->save(scratch('spool/0/b.sonde'));
    $troubled('blog', ['b2' => $timer])->save(scratch('spool/0/c.sonde'));
    $troubled('wiki', [])->save(scratch('spool/0/d.sonde'));

    $all = ["Sonde had a problem in 2 processes: $timer", 'Sonde had a problem in 1 process: the disk is full'];
    same($all, report_warnings('problem', 'spool'));
    same($all, page_warnings('problem', 'spool'));
    contains($all[1], sonde('report', 'spool')->ok()->stdout);
    same(["Sonde had a problem in 1 process: $timer"], report_warnings('problem', '--label', 'service=blog', 'spool'));
    same([], report_warnings('problem', '--label', 'service=wiki', 'spool'));
});

test('problems are bounded in number and length, and stay text', function () use ($troubled) {
    $many = array_map(fn ($number) => "trouble $number", range(1, 29));
    $troubled('shop', ["</script>\"\e[2J\xff\n" . str_repeat('x', 5000), ...$many])->save(scratch('a.sonde'));
    $warnings = report_warnings('problem', 'a.sonde');
    same([9, 'Sonde had 22 more problems.'], [count($warnings), $warnings[8]]);
    contains('</script>"\x1B[2J\xFF\x0A', $warnings[0]);
    check(strlen($warnings[0]) < 500, 'a long text is cut');
    same($warnings, page_warnings('problem', 'a.sonde'));
    lacks("\e", sonde('report', 'a.sonde')->ok()->stdout);
});

test('the doctor names the problems of recent recordings', function () use ($timer, $troubled) {
    touch($troubled('shop', ['a1' => 'mended long ago'])->save(scratch('spool/0/old.sonde')), time() - 7200);
    $troubled('shop', ['b2' => $timer])->save(scratch('spool/0/new.sonde'));
    $said = doctor_on('spool');
    matches("/note +Sonde had a problem in 1 process: $timer\n +-> /", $said);
    lacks('mended long ago', $said);
});
