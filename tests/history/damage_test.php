<?php

// A damaged store. A reader gives the truth or says that it does not, and never more; the archiver saves what is left.

declare(strict_types=1);

require_once __DIR__ . '/support.php';

const PAGE = 4096;

/** Two recordings that only history has, of which one is coarsened; one that both have; and one that is new. */
$prepare = function (): array {
    mt_srand(4);
    $gone = [finished(0, 10, 20_000_000), finished(5 * DAY, 10)];
    finished(5 * DAY + 1000, 7);
    archive('--max-age', '90d');
    shelve($gone);
    finished(5 * DAY + HOUR, 3);
    return [truth(), file_get_contents(store()), history_as_it_is()];
};

/** Returns whether the report is exact. */
$is_honest = function (array $truth, string $when): bool {
    $found = report();
    check($found['requests']['web'] <= $truth['requests']['web'], "no request counts twice $when");
    foreach ($truth['totals'] as $type => $total) {
        check(($found['totals'][$type] ?? 0) <= $total, "no $type counts twice $when");
    }
    check($found['requests']['web'] >= 3, "the new recording is read $when");
    isset(warnings($found)['history_damaged']) || same($truth, exact($found), "a report without a warning $when");
    return [$truth['totals'], $truth['requests']] === [$found['totals'], $found['requests']];
};

/** Returns whether all was saved. */
$survives = function (array $truth, string $bytes, Closure $reset, string $when) use ($is_honest): bool {
    $reset();
    file_put_contents(store(), $bytes);
    $is_honest($truth, $when);
    $said = archive()->stderr;
    same(str_contains($said, 'was damaged'), is_file(store() . '.damaged'), "that the old file is kept $when");
    lacks('damaged', archive()->stderr, "the second pass $when");
    return $is_honest($truth, "once mended, $when");
};

test('each page is overwritten in turn', function () use ($prepare, $survives) {
    [$truth, $bytes, $reset] = $prepare();
    $query = 'SELECT pageno, name FROM dbstat';
    preg_match_all('/^(\d+)\|(\w+)$/m', run([program('sqlite3'), '-readonly', store(), $query])->ok()->stdout, $rows);
    $tables = array_combine($rows[1], $rows[2]);
    for ($page = 1; $page <= strlen($bytes) / PAGE; $page++) {
        $table = $tables[$page] ?? 'no table';
        $damaged = substr_replace($bytes, str_repeat($page % 2 ? "\0" : "\r", PAGE), ($page - 1) * PAGE, PAGE);
        $whole = $survives($truth, $damaged, $reset, "with page $page, of $table, overwritten");
        check($whole || $table === 'grades', "all is saved without page $page, of $table");
    }
});

test('bytes are flipped', function () use ($prepare, $survives) {
    [$truth, $bytes, $reset] = $prepare();
    $used = array_keys(array_filter(str_split($bytes), 'ord'));
    // The page size, the versions that SQLite may write and read, the reserved bytes, and the count of pages.
    $places = [16, 18, 19, 20, 31];
    for ($i = long_form() ? 1000 : 12; $i > 0; $i--) {
        $places[] = $used[mt_rand(100, count($used) - 1)];
    }
    foreach ($places as $at) {
        $damaged = substr_replace($bytes, $bytes[$at] ^ chr($at < 100 ? 8 : 1 << mt_rand(0, 7)), $at, 1);
        check($survives($truth, $damaged, $reset, "with byte $at flipped"), "all is saved with byte $at flipped");
    }
});

test('the only copy of a minute is damaged, and its parent stands in', function () use ($prepare, $survives) {
    [$truth, $bytes, $reset] = $prepare();
    $query = 'SELECT hex(substr(data, 1, 8)) FROM grades JOIN blocks ON block = id WHERE level = 0';
    $checksum = hex2bin(trim(run([program('sqlite3'), '-readonly', store(), $query])->ok()->stdout));
    check($survives($truth, str_replace($checksum, 'damaged!', $bytes), $reset, 'in a minute'), 'all is saved');
    check(is_file(store() . '.damaged'), 'it is noticed');
});

test('the file is cut short, emptied, or replaced', function () use ($prepare, $survives) {
    [$truth, $bytes, $reset] = $prepare();
    $kinds = ['garbage' => str_repeat('garbage ', 9000)];
    foreach ([0, 50, PAGE, strlen($bytes) >> 1, strlen($bytes) - PAGE, strlen($bytes) - 1] as $length) {
        $kinds["$length bytes"] = substr($bytes, 0, $length);
    }
    run([program('sqlite3'), scratch('other.db'), 'CREATE TABLE blocks (a); INSERT INTO blocks VALUES (1)'])->ok();
    foreach ($kinds + ['another database' => file_get_contents(scratch('other.db'))] as $kind => $damaged) {
        $survives($truth, $damaged, $reset, "with $kind");
        check(is_file(store() . '.damaged'), "it is noticed with $kind");
        check(report()['requests']['web'] >= 10, "what the spool has is there with $kind");
    }
});

test('a newer format is refused, and left as it is', function () use ($prepare) {
    [, $bytes] = $prepare();
    file_put_contents(store(), $newer = substr_replace($bytes, pack('N', 2), 60, 4));
    matches('/newer format \(version 2\).*upgrade sonde/', sonde('archive', '--check', 'spool')->exits(1)->stderr);
    contains('newer format', service()->wait(10)->exits(1)->stderr);
    same([$newer, false], [file_get_contents(store()), is_file(store() . '.damaged')]);
    $found = report();
    contains('newer format', warnings($found)['history_damaged']);
    same(10, $found['requests']['web']);
});
