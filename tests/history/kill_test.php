<?php

// The archiver is killed at each call that changes a file. Of the writes, which are many, TEST_LONG takes every one.

declare(strict_types=1);

require_once __DIR__ . '/support.php';

/** After each kill and the next pass, a user who may only read gets the truth, or until then a warning of damage. */
$kill_all = function (bool $damaged = false): void {
    $strace = [program('strace'), '-o', scratch('calls')];
    run([...$strace, 'true'])->status === 0 || skip('strace cannot trace here');
    $archive = [built('sonde'), 'archive', '--once', 'spool'];
    [$truth, $reset] = [truth(), history_as_it_is()];
    $calls = '/^(pwrite64|f(data)?sync|ftruncate|fchown|fchmod|(rename|link|unlink|mkdir)(at2?)?)$';
    run([...$strace, '-e', "trace=$calls", ...$archive], cwd: scratch())->ok();
    preg_match_all('/^(\w+)\(/m', file_get_contents(scratch('calls')), $made);
    check(count($made[1]) > 50, 'it writes');
    foreach (array_count_values($made[1]) as $call => $count) {
        $most = ['pwrite64' => 7, 'fdatasync' => 7, 'rename' => 3, 'renameat' => 3][$call] ?? 2;
        for ($nth = $count; $nth > 0; $nth -= long_form() ? 1 : (int) ceil($count / $most)) {
            $reset();
            $kill = ['-e', "trace=$call", '-e', "inject=$call:signal=KILL:when=$nth"];
            same(9, run([...$strace, ...$kill, ...$archive], cwd: scratch())->signal, "the end at $call $nth");
            $found = member_report();
            if (!$damaged || !isset(warnings($found)['history_damaged'])) {
                same($truth, exact($found), "the report after a kill at $call $nth");
            }
            archive();
            $found = member_report();
            same($truth, exact($found), "the pass after a kill at $call $nth");
            same([], array_intersect_key(warnings($found), ['history_damaged' => 1]), "after $call $nth");
        }
    }
};

test('a kill while the history is made leaves one that is whole, and open to its group', function () use ($kill_all) {
    mt_srand(1);
    finished(0, 10);
    share_spool();
    $kill_all();
    shelve();
    same(truth(), exact(member_report()));
});

test('a kill while it takes in, rolls up and coarsens loses and doubles nothing', function () use ($kill_all) {
    mt_srand(2);
    finished(0, 10, 20_000_000);
    share_spool();
    archive();
    shelve();
    finished(MINUTE, 5);
    finished(25 * DAY, 5);
    share_spool();
    $kill_all();
    contains('steps of an hour', warnings(report('--until', at(HOUR)))['history']);
});

test('a kill while it mends loses nothing more', function () use ($kill_all) {
    mt_srand(3);
    finished(0, 10);
    share_spool();
    archive();
    shelve();
    finished(HOUR, 5);
    share_spool();
    file_put_contents(store(), substr_replace(file_get_contents(store()), str_repeat('x', 4096), 0, 4096));
    $kill_all(damaged: true);
    check(is_file(store() . '.damaged'), 'the old file is kept');
});
