<?php

// Floods are written here, since thousands of real processes take too long; the sweeps are the extension's.

declare(strict_types=1);

use Sonde\Tests\Recording;
use Sonde\Tests\Server;

require_once __DIR__ . '/support/recorded.php';
require_once __DIR__ . '/../agent/support/agent.php';
require_once __DIR__ . '/../cli/support/warnings.php';

function user_directory(): string
{
    return scratch('spool/' . fileowner(scratch()));
}

/** A finished process of $age seconds ago, with 1 ms in $function, and padded by $size bytes. */
function left_behind(string $function, int $age, int $size = 0): string
{
    static $pid = 0;
    $start = time() - $age;
    $path = user_directory() . "/{$start}000-" . ++$pid . '-0.sonde';
    (new Recording($pid, $start * 10 ** 9))->cpu([$function], 1000)->record(99, str_repeat('x', $size))->end()
        ->save($path);
    touch($path, $start + 1);
    return $path;
}

function flood(int $count, int $size = 400): void
{
    for ($i = 0; $i < $count; $i++) {
        left_behind('flood', 20, $size);
    }
}

/** Starts a process that finds a sweep overdue, and ends only after it. */
function sweeper(array $settings = [], mixed ...$options): Sonde\Tests\Profile
{
    @unlink(user_directory() . '/.swept');
    $settings += ['dir' => scratch('spool'), 'log_level' => 'off'];
    return working('while (!Sonde\flush());', ...$options, settings: $settings);
}

/** A sweep stops when its time is up, and leaves the rest to the next. */
function sweep_until(callable $done, array $settings = []): void
{
    eventually(fn () => sweeper($settings)->ok() && $done(), 'the sweeps have made room', 60);
}

function recordings(string $pattern = '*'): array
{
    return glob(user_directory() . "/$pattern.sonde");
}

function disk_used(): int
{
    clearstatcache();
    return 512 * array_sum(array_map(fn ($file) => stat($file)['blocks'], recordings()));
}

/** How many of the processes left behind in each of these functions are read, with no warning of damage. */
function still_there(string ...$functions): array
{
    $result = sonde('export', '-f', 'folded', 'spool')->ok();
    same([], preg_grep('/is gone|^$/', explode("\n", $result->stderr), PREG_GREP_INVERT));
    return array_map(fn ($function) => (folded($result->stdout)[$function] ?? 0) / 1_000_000, $functions);
}

test('a flood is packed, by several sweepers at once, and no reader loses or doubles any of it', function () {
    [$large, $small] = [left_behind('large', 3000, 200_000), left_behind('small', 2900)];
    flood(4500);
    $server = new Server('otlp');
    $agent = follow($server);
    eventually(function () {
        $sweepers = array_map(fn () => working('while (!Sonde\flush());', settings: [
            'dir' => scratch('spool'), 'log_level' => 'off',
        ]), range(1, 3));
        $stacks = folded(sonde('export', '-f', 'folded', 'spool')->ok()->stdout);
        same([1_000_000, 1_000_000, 4_500_000_000], [$stacks['large'], $stacks['small'], $stacks['flood']]);
        array_map(fn ($sweeper) => $sweeper->ok(), $sweepers);
        return count(recordings()) <= 4096;
    }, 'the files are few enough', 60);

    same([1, 1, 4500], still_there('large', 'small', 'flood'));
    same([true, true], [is_file($large), is_file($small)]);
    same([], report_warnings('evicted', '--since', '1h', 'spool'));
    same([0640], array_unique(array_map(fn ($pack) => fileperms($pack) & 0777, recordings('*.pack'))));
    lacks('evicted', $agent->stop()->ok()->stderr . ship($server)->ok()->stderr);
    same(4_500_000_000, $server->totals('cpu')['flood']);
});

test('a flood that outgrows max_size evicts its own, and the report says so', function () {
    left_behind('large', 3000, 200_000);
    left_behind('small', 2900);
    flood(600, 1500);
    sweep_until(fn () => disk_used() <= 1 << 20, ['max_size' => '1M']);
    [$large, $small, $flood] = still_there('large', 'small', 'flood');
    same([1, 1], [$large, $small]);
    check($flood > 0 && $flood < 600, "$flood of the flood stay");
    contains('a flood of tiny processes', report_warnings('evicted', '--since', '1h', 'spool')[0]);
    same([], report_warnings('evicted', '--since', '1h', '--until', '10m', 'spool'));
});

test('short commands that come one by one are packed too, but only with those of their age', function () {
    for ($age = 7000; $age > 0; $age -= 20) {
        left_behind('cron', $age);
    }
    sweep_until(fn () => disk_used() <= 1 << 20, ['max_size' => '1M']);
    same([350], still_there('cron'));
    foreach (recordings('*.pack') as $pack) {
        check(filemtime($pack) - (int) basename($pack) / 1000 < 900, 'a pack outlives no member by long');
    }
});

test('a sweep that is killed loses nothing and doubles nothing', function () {
    flood(300);
    $members = array_combine(recordings(), array_map('file_get_contents', recordings()));
    fault('stall');
    $stuck = sweeper(['max_size' => '1M'], variant: 'faults', env: ['FAULTS' => scratch()]);
    eventually(fn () => is_file(user_directory() . '/.draft'), 'the sweep is under way');
    $stuck->process->stop(9);
    same([300], still_there('flood'));

    sweep_until(fn () => recordings('*.pack'), ['max_size' => '1M']);
    same([[300], false], [still_there('flood'), is_file(user_directory() . '/.draft')]);
    // As if it had been killed before it deleted the members.
    array_map('file_put_contents', array_keys($members), $members);
    same([300], still_there('flood'));
});

test('every view says when part of its range was evicted, and why, and is silent otherwise', function () {
    alone();
    left_behind('expired', 5 * 3600);
    left_behind('crowded', 3 * 3600, 600_000);
    left_behind('kept', 3600, 600_000);
    sweeper(['max_size' => '1M', 'max_age' => '4h'])->ok();
    same([0, 0, 1], still_there('expired', 'crowded', 'kept'));
    same(0640, fileperms(user_directory() . '/.evicted') & 0777);

    $causes = function (string ...$range): array {
        preg_match_all('/max_age|max_size/', implode(report_warnings('evicted', 'spool', ...$range)), $found);
        return $found[0];
    };
    same(['max_age', 'max_size'], $causes('--since', '6h'));
    same(['max_size'], $causes('--since', '4h'));
    same(['max_size'], $causes());
    same(['max_age'], $causes('--until', '290m'));
    same([], $causes('--since', '2h'));
    same([], $causes('--since', '290m', '--until', '190m'));

    [$warning] = report_warnings('evicted', '--since', '4h', 'spool');
    same([$warning], page_warnings('evicted', '--since', '4h', 'spool'));
    $printed = fn (string ...$arguments) => preg_replace('/\s+/', ' ', sonde(...$arguments)->ok()->stdout);
    contains($warning, $printed('report', '--since', '4h', 'spool'));
    contains($warning, sonde('report', '--since', '4h', '--until', '2h', 'spool')->ok()->stderr);
    contains($warning, sonde('export', '-f', 'folded', '--since', '4h', 'spool')->ok()->stderr);
    same(1, substr_count($printed('diff', '--before', '4h..30m', '--after', '2h..', 'spool'), $warning));
    matches('/note +it turns over faster than sonde.max_age: .* only (2h 59|3h 00)m old/', doctor_on('spool'));
});

test('a spool that only ages is no cause for a warning', function () {
    alone();
    left_behind('expired', 5 * 3600);
    sweeper(['max_age' => '4h'])->ok();
    same([[0], []], [still_there('expired'), report_warnings('evicted', 'spool')]);
    lacks('turns over', doctor_on('spool'));
});
