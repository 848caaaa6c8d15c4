<?php

declare(strict_types=1);

use Sonde\Tests\Recording;

alone();

// A recording that began a minute ago: times of 60 s are now.
$worker = fn (int $pid) => new Recording($pid, (int) (microtime(true) * 1e9) - 60_000_000_000);

$spool = function () use ($worker): string {
    $worker(11)->cpu(['/app/index.php', 'long_ago /app/a.php:1'], 900_000, time: 10_000_000)
        ->cpu(['/app/index.php', 'hot /app/a.php:2'], 300_000, time: 59_000_000, request: 1)
        ->alloc(['/app/index.php', 'hungry /app/a.php:3'], 1 << 20, time: 59_000_000, request: 1)
        ->request(1, "/cart\033[2J", 58_700_000, 300_000)->save(scratch('spool/1/a.sonde'));
    $worker(12)->cpu(['/app/index.php', 'hot /app/a.php:2'], 100_000, time: 56_000_000, request: 1)
        ->sleep(['/app/index.php', 'Pay::charge /app/Pay.php:7', 'curl_exec'], 200_000, time: 60_000_000, request: 1)
        ->request(1, '/pay', 55_000_000, 5_000_000, finished: false)->save(scratch('spool/1/b.sonde'));
    $worker(13)->request(1, '/killed', 50_000_000, 4_000_000, finished: false)->save(scratch('spool/1/c.sonde'));
    return scratch('spool');
};

$terminal = fn () => terminal('bash', '--norc', '--noediting', '+o', 'history');
$await = function (Closure $tmux, string $pattern): string {
    $deadline = microtime(true) + 20;
    while (!preg_match($pattern, $picture = $tmux('capture-pane', '-p')) && microtime(true) < $deadline) {
        usleep(30_000);
    }
    matches($pattern, $picture, 'the screen');
    return $picture;
};

test('in a pipe, top prints the last seconds of all workers, and who is stuck where', function () use ($spool) {
    $picture = sonde('top', $spool())->ok()->stdout;
    matches('/400 ms +66\.7% +400 ms +66\.7% +hot\n/', $picture);
    lacks('long_ago', $picture);
    contains('/cart\x1B[2J', $picture);
    matches(
        '~Running for over a second: 1\n  5.00 s  pid 12  asleep  /pay\n +curl_exec\n +Pay::charge  /app/Pay.php:7\n~',
        $picture,
    );
    contains('long_ago', sonde('top', '--window', '2m', scratch('spool'))->ok()->stdout);
});

test('top shows the heap of those at work, however old the snapshot, and not of their pack', function () use ($worker) {
    $heap = fn (int $pid, string $function) => $worker($pid)->heap([[["$function /a.php:1"], 1 << 20, 1]], time: 1000);
    scratch('spool/1/1-0.pack.sonde', $heap(1, 'living')->request(1, '/', 59_000_000, 1000)->bytes() .
        $heap(2, 'dead')->request(1, '/', 2000, 1000)->end()->bytes());
    $picture = sonde('top', '-t', 'heap', 'spool')->ok()->stdout;
    contains('living', $picture);
    lacks('dead', $picture);
});

test('top says when there is nothing to show', function () {
    contains('Nothing was recorded', sonde('top', scratch())->ok()->stdout);
    sonde('top', scratch('missing'))->exits(1);
    sonde('top', '--window', '10', scratch())->exits(2);
});

test('top follows the spool, obeys keys and survives resizing', function () use ($spool, $worker, $terminal, $await) {
    $tmux = $terminal();
    $tmux('send-keys', built('sonde') . ' top --window 50s ' . $spool(), 'Enter');
    $await($tmux, '/by self: wall time\n.*\n.* hot\n/');
    $worker(14)->cpu(['/app/index.php', 'newcomer /app/a.php:9'], 5_000_000, time: 60_000_000)
        ->save(scratch('spool/1/d.sonde'));
    $await($tmux, '/by self: wall time\n.*\n.* newcomer\n/');
    $tmux('send-keys', 's');
    $await($tmux, '~by total: wall time\n.*\n.* /app/index.php\n~');
    $tmux('send-keys', 's', 't', 't', 't');
    $await($tmux, '/by self: allocated memory\n.*\n.* hungry\n/');
    $tmux('send-keys', 'T', 'Space');
    $await($tmux, '/PAUSED.*waiting time/s');

    $tmux('resize-window', '-x', '8', '-y', '2');
    $tmux('resize-window', '-x', '44', '-y', '14');
    $await($tmux, '/^sonde top.*….*\n(.*\n)*.* curl_exec\n/u');
    $tmux('resize-window', '-x', '150', '-y', '50');
    $await($tmux, '~PAUSED +' . scratch('spool') . '\n.*Endpoints~s');
});

test('top restores the terminal after q, Ctrl-C and Ctrl-Z', function () use ($spool, $terminal, $await) {
    $tmux = $terminal();
    $tmux('send-keys', 'stty -g >original', 'Enter');
    $top = built('sonde') . ' top ' . $spool();
    foreach ([[$top, 'q', 0], [$top, 'C-z', 148], ['fg', 'C-c', 130]] as [$command, $key, $status]) {
        $tmux('send-keys', $command, 'Enter');
        $await($tmux, '/^sonde top/');
        same("1 0\n", $tmux('display', '-p', '#{alternate_on} #{cursor_flag}'));
        $tmux('send-keys', $key);
        $await($tmux, '/stty -g/');
        $tmux('send-keys', 'echo "status $? $(stty -g | cmp - original && echo restored)"', 'Enter');
        $await($tmux, "/status $status restored/");
        same("0 1 1\n", $tmux('display', '-p', '#{alternate_on} #{cursor_flag} #{wrap_flag}'));
    }
});
