<?php

// Processes that give up privileges. tests/unit/spool_test.c changes the user at each step of the writer.

declare(strict_types=1);

use Sonde\Tests\Spool;

require_once __DIR__ . '/support/recorded.php';

alone();

const NAMED_JOB = 'function job($name) { Sonde\begin_request($name); Sonde\end_request(); Sonde\flush(); } ';

/** Runs code as root, and returns Sonde's messages. */
function as_root(string $code, array $extensions = []): string
{
    need_root();
    $settings = ['dir' => scratch('spool'), 'log_level' => 'warning'];
    $profile = working(NAMED_JOB . $code, settings: $settings, extensions: $extensions);
    $profile->result()->status === 77 && skip('this PHP may not do that here');
    return $profile->result()->ok()->stderr;
}

/** A write that was under way may still reach the old spool, so this waits for the next. */
function enter_jail(): string
{
    $jail = dirname(scratch('jail/.keep', ''));
    return "function_exists('chroot') && @chroot('$jail') || exit(77); Sonde\\flush(); ";
}

function jobs_in(string $spool): array
{
    return array_values(preg_grep('/^\w+$/', array_column((new Spool($spool))->requests(), 'name')));
}

test('workers that drop root as they start complain of nothing, and lose nothing', function () {
    mkdir(scratch('spool'));
    chmod(scratch('spool'), 03773);
    $said = as_root('for ($i = 0; $i < 30; $i++) {
            if (pcntl_fork() === 0) {
                usleep($i * 10); posix_setgid(60000 + $i); posix_setuid(60000 + $i); job("worker"); exit;
            }
            pcntl_wait($status);
        }', ['posix', 'pcntl']);
    lacks('cannot', $said);
    same(array_fill(0, 30, 'worker'), jobs_in(scratch('spool')));
    foreach (glob(scratch('spool/*/{.,.tally,.swept,*}'), GLOB_BRACE) as $path) {
        same((int) basename(dirname($path)), fileowner($path), "the owner of $path");
    }
});

test('no spool is made in a jail, and the log says why data is dropped', function () {
    foreach (['', 'job("before"); '] as $first) {
        $said = as_root($first . enter_jail() . 'job("lost"); job("lost");');
        same(1, preg_match_all('/cannot write to \S+: the process has changed its root directory/', $said));
        same(['.', '..', '.keep'], scandir(scratch('jail')));
    }
    same(['before'], jobs_in(scratch('spool')));
});

test("a spool that awaits the process in its jail is used, with a word, also by the process's children", function () {
    mkdir($inner = scratch('jail') . scratch('spool'), 0750, true);
    $child = 'if (pcntl_fork() === 0) { job("child"); exit; } pcntl_wait($status);';
    $said = as_root('job("before"); ' . enter_jail() . 'job("after"); ' . $child, ['pcntl']);
    contains('has changed its root directory', $said);
    same([['before'], ['after', 'child']], [jobs_in(scratch('spool')), jobs_in($inner)]);
});

test('a mount namespace that keeps the spool changes nothing, and one that hides it is told of', function () {
    $unshare = 'job("before"); @pcntl_unshare(CLONE_NEWNS) || exit(77); exec("mount --make-rprivate /", $o, $failed);
        $failed && exit(77); ';
    $fork = fn ($code) => "if (pcntl_fork() === 0) { $code exit; } pcntl_wait(\$status); ";
    lacks('namespace', as_root($unshare . $fork('job("child");'), ['pcntl']));
    same(['before', 'child'], jobs_in(scratch('spool')));

    $hide = 'exec("mount -t tmpfs none ' . scratch() . '"); ';
    $made = 'exit((int) is_dir("' . scratch('spool') . '"));';
    contains('mount namespace', as_root($unshare . $hide . $fork('job("lost");') . $made, ['pcntl']));
});

test('an FPM pool with a chroot records inside it, silently', function () {
    need_root();
    $fpm = program('php-fpm' . php_minor());
    scratch('jail/index.php', '<?php Sonde\flush();');
    chmod(scratch('jail'), 0777);
    $port = free_port();
    $config = scratch('fpm.conf', "error_log = " . scratch('log') . "\n[www]\nuser = 60001\ngroup = 60001\n"
        . "listen = 127.0.0.1:$port\npm = static\npm.max_children = 1\ncatch_workers_output = yes\n"
        . 'chroot = ' . scratch('jail') . "\n");
    $settings = ['dir' => scratch('spool'), 'log_level' => 'warning'];
    start([$fpm, ...array_slice(php_command($settings), 1), '-F', '-y', $config]);
    wait_for_port($port);

    // FastCGI: begin the request, its parameters, their end, and an empty body.
    $record = fn (int $type, string $body) => pack('CCnnxx', 1, $type, 1, strlen($body)) . $body;
    $socket = stream_socket_client("tcp://127.0.0.1:$port");
    $parameters = "\x0f\x0aSCRIPT_FILENAME/index.php\x0e\x03REQUEST_METHODGET";
    fwrite($socket, $record(1, pack('nx6', 1)) . $record(4, $parameters) . $record(4, '') . $record(5, ''));
    $response = stream_get_contents($socket);
    (new Spool(scratch('jail') . scratch('spool')))->await(1);
    lacks('sonde:', $response . file_get_contents(scratch('log')));
});
