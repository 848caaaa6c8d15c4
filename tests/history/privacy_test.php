<?php

// History is as private as the spool, and users who record or read cannot alter it.

declare(strict_types=1);

use Sonde\Tests\Recording;

require_once __DIR__ . '/support.php';

const MEMBER = 4301;
const RECORDER = 4302;

$as = fn (int $user, string $script) =>
    run([...as_user($user, $user === MEMBER), 'sh', '-ec', $script], cwd: scratch());

/** A shared spool, with one recording that only history has, and one that is new. */
$prepare = function (): array {
    mt_srand(13);
    finished(days_ago(2));
    share_spool();
    chmod(scratch(), 0755);
    archive();
    shelve();
    finished(days_ago(1));
    share_spool();
    return truth();
};

$forge = fn (Recording $segment) => $segment->meta('service', 'forged')->end()
    ->save(scratch('spool/' . RECORDER . '/' . bin2hex(random_bytes(4)) . '.sonde'));
$unharmed = fn (array $truth) => same($truth, exact(report('--label', 'service=shop')), 'what others recorded');

test('its modes, owner and group follow the spool, under any umask', function () {
    // The spool's mode and owner; then the history's owner, and the modes of its directory and its files.
    $cases = [[03773, 0, 0, '2750', '640'], [0750, 4303, 4303, '2750', '640'], [01733, 4303, 0, '700', '600']];
    foreach ($cases as [$mode, $user, $owner, $directory, $file]) {
        foreach (['000', '077', '777'] as $umask) {
            finished(0, 2);
            share_spool($mode);
            chown(scratch('spool'), $user);
            run(['sh', '-c', "umask $umask; exec \"\$0\" archive --once spool", built('sonde')], cwd: scratch())->ok();
            $found = run(['sh', '-c', 'stat -c "%n %a %u" . *'], cwd: scratch('spool/history'))->ok()->stdout;
            $expected = ". $directory $owner\nhistory.db $file $owner\nhistory.db-shm $file $owner\n"
                . "history.db-wal $file $owner\nhistory.db.lock 600 $owner\n";
            same(preg_split('/\n/', $expected), preg_split('/\n/', $found), sprintf('in %o under %s', $mode, $umask));
            $file === '600' || same(SPOOL_GROUP, filegroup(store()));
            run(['rm', '-r', scratch('spool')])->ok();
        }
    }
});

test('the group reads during a pass and after a kill, but cannot write', function () use ($prepare, $as) {
    $prepare();
    array_map(fn ($hour) => finished(days_ago(2) + $hour * HOUR, 40, MINUTE), range(1, 12));
    share_spool();
    $truth = truth();
    $service = service();
    for ($i = 0; $i < 5; $i++) {
        same($truth, exact(member_report()));
    }
    $service->stop(9);
    same($truth, exact(member_report()));
    $files = 'spool/history/history.db';
    $writes = ["echo >>$files", "echo >>$files-wal", "echo >>$files-shm", "rm -f $files", 'mv spool/history spool/x'];
    foreach ([...$writes, "cat $files.lock"] as $try) {
        matches('/denied|not permitted/', $as(MEMBER, $try)->stderr, $try);
    }
    contains('denied', run([...sonde_as(MEMBER, true), 'archive', 'spool'], cwd: scratch())->exits(1)->stderr);
});

test('a reader that never ends does not hold up the archiver', function () use ($prepare) {
    $truth = $prepare();
    $query = "BEGIN; SELECT count(*) FROM blocks;\n.shell echo holding; exec sleep 600";
    $reader = start([...as_user(MEMBER, true), program('sqlite3'), '-readonly', store()], stdin: $query);
    eventually(fn () => str_contains($reader->stdout(), 'holding'), 'it reads');
    run([built('sonde'), 'archive', '--once', 'spool'], timeout: 9, cwd: scratch())->ok();
    shelve();
    same($truth, exact(member_report()));
});

test('a user who can only record cannot read it, alter it or move it', function () use ($prepare, $as) {
    $prepare();
    foreach (['cat spool/history/history.db', 'echo >spool/history/x', 'mv spool/history spool/x'] as $try) {
        matches('/denied|not permitted/', $as(RECORDER, $try)->stderr, $try);
    }
    foreach (['report spool', 'report spool/history', 'archive --once spool'] as $verb) {
        $said = run([...sonde_as(RECORDER, false), ...explode(' ', $verb)], cwd: scratch())->exits(1);
        same('', $said->stdout);
        contains('denied', $said->stderr);
    }
});

test('a history that such a user plants is not believed', function () use ($prepare, $as) {
    $prepare();
    rename(scratch('spool/history'), scratch('history'));
    run(['chmod', '-R', 'a+rX', scratch('history')])->ok();
    $plants = [
        'cp -r history spool/history' => true,
        'ln -s ../history spool/history' => true,
        'mkdir spool/history; ln -s ../../history/history.db spool/history' => true,
        'mkdir -p spool/4302; cp -r history spool/4302' => false,
        'mkdir -p spool/4302; ln -s ../../history spool/4302' => false,
    ];
    foreach ($plants as $plant => $in_the_way) {
        $as(RECORDER, $plant)->ok();
        same(20, report()['requests']['web'], $plant);
        $pass = sonde('archive', '--once', 'spool')->exits((int) $in_the_way);
        $in_the_way && contains('move it away', $pass->stderr);
        same(20, member_report()['requests']['web'], $plant);
        run(['rm', '-rf', 'spool/history', 'spool/4302'], cwd: scratch())->ok();
    }
});

test('the archiver follows no link to a recording that the group may not read', function () use ($prepare, $as) {
    $truth = $prepare();
    $secret = finished(days_ago(1), directory: 'private');
    $as(RECORDER, "mkdir spool/4302; ln -s $secret spool/4302/a.sonde; mkfifo spool/4302/b.sonde")->ok();
    contains('symbolic link', archive()->stderr);
    shelve();
    evict();
    same($truth, exact(report()));
});

test("a recording with another's id changes nothing that was archived", function () use ($prepare, $forge, $unharmed) {
    $truth = $prepare();
    archive();
    shelve();
    foreach (glob(scratch('shelf/*')) as $i => $path) {
        $twin = new Recording(start: $i ? 1 : time() * 10 ** 9, id: hex2bin(basename($path, '.sonde')));
        $forge($twin->chunk()->record(99, str_repeat('x', 99_000))->chunk()->cpu(['forged'], 1000));
    }
    archive();
    $unharmed($truth);
    evict();
    archive();
    $unharmed($truth);
});

test('absurd values cost nobody else a sample', function () use ($prepare, $forge, $unharmed) {
    $truth = $prepare();
    // It is read first, and would take the sums exactly to their bound.
    $forged = new Recording(start: MIDNIGHT + 1000 * (days_ago(1) - 1));
    for ($i = 0; $i < 4; $i++) {
        $forged->alloc(['forged'], (1 << 59) - 1, (1 << 59) - 1, time: 5)->cpu(['forged'], 1 << 49, time: 5)
            ->calls(['forged'], ['sql', 'x'], 1 << 58, 1 << 48, 1 << 59, time: 5)
            ->request($i + 1, '/forged', 5, 1 << 49, 1 << 49, 1 << 59)->counter('forged', 1 << 59);
    }
    $forge($forged);
    archive();
    evict();
    same($truth['totals'], report()['totals']);
    same($truth['requests'], report('--label', 'service=shop')['requests']);
});

test('absurd times neither age the rest nor crowd it out', function () use ($prepare, $forge) {
    $truth = $prepare();
    foreach ([[0, 5000], [(time() + 9 * 86400) * 10 ** 9, 20_000], [1 << 62, 1]] as [$start, $count]) {
        for ($forged = new Recording(start: $start); $count > 0; $count--) {
            $forged->cpu(['forged'], 1, time: $count * HOUR);
        }
        $forge($forged);
    }
    scratch('spool/4302/.evicted', pack('P4', 1, 0, PHP_INT_MAX, PHP_INT_MAX));
    contains('far ahead of the clock', archive('--max-size', '1M')->stderr);
    run(['rm', '-r', scratch('spool/4302')])->ok();
    evict();
    $found = report('--label', 'service=shop');
    same([$truth, null], [exact($found), warnings($found)['evicted'] ?? null]);
    $yesterday = report('--since', at(days_ago(1)), '--until', at(days_ago(1) + HOUR));
    contains('steps of a minute', warnings($yesterday)['history']);
    check(history_size() <= 1 << 20, 'it keeps its size');
});

test('a label for each of 30,000 requests is archived, beside the rest', function () use ($prepare, $forge, $unharmed) {
    $truth = $prepare();
    for ($forged = new Recording(start: MIDNIGHT + 1000 * days_ago(1)), $id = 1; $id <= 30_000; $id++) {
        $forged->cpu(["f$id"], 1, request: $id, labels: ['n' => "$id"])->request($id, "/$id", $id, 1);
    }
    $forge($forged);
    archive();
    evict();
    $unharmed($truth);
    same(30_040, report()['requests']['web']);
});
