<?php

declare(strict_types=1);

use Sonde\Tests\Profile;

require_once __DIR__ . '/support/streams.php';

const FREQUENT = 50;
const SLOW = 20e6;

/** ['text' => calls] for the frequent ones. On a busy machine, any other may have been slow. */
function frequent_calls(Profile $profile): array
{
    $operations = operations($profile->ok(), 'file');
    foreach ($operations as $text => $item) {
        check($item['count'] >= FREQUENT || $item['time'] >= SLOW, "$text is slow or frequent");
    }
    return array_filter(array_map(fn ($item) => $item['count'], $operations), fn ($count) => $count >= FREQUENT);
}

test('each kind of call is counted by directory, with those before it became frequent', function () {
    $profile = in_scratch('mkdir("data/in", recursive: true); mkdir("data/out"); mkdir("rare");
        for ($i = 0; $i < 60; $i++) {
            $name = "private-name-" . chr(97 + $i % 26) . ".txt";
            file_put_contents("data/in/$name", "private-content");
            file_exists("data/in/$name"); is_readable("data/in/$name"); filesize("data/in/$name"); clearstatcache();
            rename("data/in/$name", "data/out/$name");
            file_get_contents("data/out/$name"); scandir("data/out/"); @scandir("data/out/$name");
            unlink("data/out/$name"); @fopen("data/out/$name", "r");
            mkdir("data/private-new"); rmdir("data/private-new");
            $i < 49 && file_exists("rare/$name");
        }');
    same([
        'mkdir data' => 62,
        'open data/in' => 60,
        'open data/out' => 120,
        'opendir data/out' => 120,
        'read data/out' => 60,
        'rename data/out' => 60,
        'rmdir data' => 60,
        'stat data/in' => 180,
        'unlink data/out' => 60,
        'write data/in' => 60,
    ], frequent_calls($profile));
    $errors = array_filter(array_map(fn ($item) => $item['errors'], operations($profile, 'file')));
    same(['open data/out' => 60, 'opendir data/out' => 60], $errors);
    keeps_secret($profile, 'private-');
});

test('directories that differ in an id or a token are one, and texts that are no paths are hidden', function () {
    $profile = in_scratch('for ($i = 0; $i < 2000; $i++) {
            file_exists("/no/users/" . (91000 + $i) . "//" . md5("$i") . "/a.png");
            is_file("file:///no/users/1/" . sha1("$i") . "/b.png");
            file_exists("bare-$i"); file_exists("/top-$i"); file_exists("<p>private</p>"); file_exists("");
            file_exists("php://private/$i");
        }');
    same(
        ['stat .' => 2000, 'stat /' => 2000, 'stat /no/users/{id}/{hash}' => 4000, 'stat {hidden}' => 2000],
        frequent_calls($profile),
    );
    keeps_secret($profile, '91007', md5('7'), 'private');
});

test('names that look like data are folded or hidden, and others stay', function () {
    $texts = [
        '/no/users/zebedee/mail' => '/no/users/{id}/mail',
        '/home/zebedee' => '/home/{id}',
        'no/zebedee@example.org' => 'no/{id}',
        'no/Zebedee Smith/a' => 'no/{hidden}/a',
        "no/O'Zebedee" => 'no/{hidden}',
        'no/Zébedee/b' => 'no/{hidden}/b',
        'images/d/db' => 'images/{id}/{id}',
        'pools/Q/X' => 'pools/{id}/{id}',
        'twig/3c' => 'twig/{id}',
        'no/123e4567-e89b-12d3-a456-426614174000/c' => 'no/{id}/c',
        '../src/User/db/js/v2' => '../src/User/db/js/v2',
    ];
    $code = 'foreach (json_decode($argv[1]) as $path) for ($i = 0; $i < 50; $i++) file_exists("$path/zebedee.txt");';
    $expected = [];
    foreach ($texts as $text) {
        $expected["stat $text"] = ($expected["stat $text"] ?? 0) + 50;
    }
    ksort($expected);
    same($expected, frequent_calls($profile = in_scratch($code, arguments: [json_encode(array_keys($texts))])));
    keeps_secret($profile, 'ebedee', 'bedee');
});

test('frequent calls are shared among their sites, and their totals are exact for each label', function () {
    $profile = in_scratch('function often() { file_exists("no/a"); }
        function seldom() { file_exists("no/b"); }
        for ($i = 0; $i < 50000; $i++) { often(); often(); often(); seldom(); }
        Sonde\with_labels(["step" => "last"], function () { often(); often(); often(); }); often();')->ok();
    same(['stat no' => 200004], operation_counts($profile));
    same(['stat no' => 3], operation_counts($profile, null, '--label', 'step=last'));
    within(50000, site_counts(operations($profile)['stat no'])['seldom:2'], 0.1 * 200000, 'the calls of seldom()');
});

test('a slow call among frequent ones has its own site', function () {
    mkdir(scratch('mixed'));
    run(['mkfifo', scratch('mixed/pipe')])->ok();
    $profile = in_scratch('function quick() { for ($i = 0; $i < 5000; $i++) fopen("mixed/file", "c"); }
        function slow() { echo "0"; return fopen("mixed/pipe", "r"); }
        quick(); $pipe = slow(); quick();');
    await_output($profile, '0');
    usleep(100000);
    fclose(fopen(scratch('mixed/pipe'), 'w'));
    same(['quick:1' => 10000, 'slow:2' => 1], site_counts(operations($profile->ok())['open mixed']));
});

test('each request is judged by its own calls', function () {
    alone();
    $profile = in_scratch('foreach ([30, 30, 50, 49, 70] as $calls) {
            Sonde\begin_request("job");
            for ($i = 0; $i < $calls; $i++) file_exists("cache/$i");
            $counts[] = Sonde\counts()["file"];
            Sonde\end_request();
        }
        echo json_encode($counts);');
    same([0, 0, 50, 0, 70], $profile->json());
    same(['stat cache' => 120], frequent_calls($profile));
});

test('a request with too many directories counts the further ones together', function () {
    $profile = in_scratch('for ($i = 0; $i < 3000; $i++)
        file_exists("no/" . strtr($i, "0123456789", "ghijklmnop") . "x/a");');
    same(['stat [overflow]' => 3000 - 768], frequent_calls($profile));
});

test('a large file is one call, however PHP cuts it up, and each seek begins another', function () {
    $profile = in_scratch('mkdir("large"); mkdir("random");
        file_put_contents("large/a", str_repeat(str_repeat("x", 99) . "\n", 30000)); copy("large/a", "random/a");
        for ($file = fopen("large/a", "r"); fgets($file) !== false;);
        $filtered = fopen("large/a", "r"); stream_filter_append($filtered, "string.toupper");
        stream_copy_to_stream($filtered, fopen("large/b", "a"));
        for ($i = 1, $file = fopen("random/a", "r"); $i <= 80; $i++) { fseek($file, 30000 * $i); fread($file, 10); }');
    same(['read random' => 80], frequent_calls($profile));
});

test('one slow call is an operation, with the time that the workload measures', function () {
    alone();
    mkdir(scratch('slow'));
    run(['mkfifo', scratch('slow/pipe')])->ok();
    $profile = in_scratch('echo "0"; $start = hrtime(true); $pipe = fopen("slow/pipe", "r");
        echo hrtime(true) - $start; stream_get_contents($pipe);');
    await_output($profile, '0');
    usleep(250000);
    $pipe = fopen(scratch('slow/pipe'), 'w');
    usleep(60000);
    fwrite($pipe, 'text');
    fclose($pipe);
    same(['open slow' => 1], operation_counts($profile->ok()));
    within($time = (int) $profile->result()->stdout, operations($profile)['open slow']['time'], 0.05 * $time);
    same([], $profile->stacks('io-read'), 'bytes from a pipe');
});

test('standard streams, devices, memory and included code are no files', function () {
    scratch('code.php', '<?php return 1;');
    $script = php_script('$null = fopen("/dev/null", "w"); $memory = fopen("php://memory", "w");
        $output = fopen("php://stdout", "w");
        for ($i = 0; $i < 100; $i++) {
            fwrite(STDOUT, "a"); fwrite($output, "b"); fwrite($null, "c"); fwrite($memory, "d");
            include __DIR__ . "/code.php";
        }');
    $profile = profile($script, wrapper: ['sh', '-c', 'exec "$@" > "$0"', scratch('output')]);
    same([], frequent_calls($profile));
    same(200, filesize(scratch('output')));
    same([[], []], [$profile->stacks('io-read'), $profile->stacks('io-write')]);
});

test('a lock is a call for whatever takes it, and unlocking is none', function () {
    $profile = in_scratch('mkdir("locks/4711", recursive: true); $path = "locks/4711/private-name";
        flock($held = fopen($path, "c"), LOCK_EX);
        flock(fopen($path, "c"), LOCK_EX | LOCK_NB, $wouldBlock); flock($held, LOCK_UN);
        $object = new SplFileObject($path); $object->flock(LOCK_SH); $object->flock(LOCK_UN);
        file_put_contents($path, "text", LOCK_EX); stream_supports_lock($held);
        echo $wouldBlock;');
    same(1, $profile->json(), 'that it would block');
    same(['flock locks/{id}' => 4], operation_counts($profile, 'lock'));
    same(1, operations($profile)['flock locks/{id}']['errors']);
    keeps_secret($profile, 'private-');
});

/** Holds a file's lock until the code, which prints a 0 first, has waited for a while. */
function waiting_for(string $file, string $code, mixed ...$options): Profile
{
    flock($held = fopen(scratch($file), 'ce'), LOCK_EX);
    $profile = in_scratch($code, ...$options);
    await_output($profile, '0');
    usleep(250000);
    flock($held, LOCK_UN);
    return $profile->ok();
}

test('a lock lasts as long as the workload waits for it', function () {
    alone();
    $profile = waiting_for('lock', '$file = fopen("lock", "c"); echo 0;
        $start = hrtime(true); flock($file, LOCK_EX); echo hrtime(true) - $start;');
    within($time = (int) $profile->result()->stdout, operations($profile)['flock .']['time'], 0.05 * $time);
});

function session_options(): array
{
    $ini = ['session.use_cookies' => 0, 'session.cache_limiter' => '', 'session.save_path' => scratch()];
    return ['ini' => $ini, 'extensions' => ['session']];
}

test('a session is a lock without its id, and is written once for each start', function () {
    alone();
    $profile = waiting_for('sess_privateid', 'ob_start(); session_id("privateid"); fwrite(STDOUT, "0");
        $start = hrtime(true); session_start(); $time = hrtime(true) - $start;
        @session_start(); $_SESSION["private-key"] = "private-value"; session_write_close(); session_commit();
        $start = hrtime(true); session_start(); echo $time + hrtime(true) - $start;', ...session_options());
    same(['session lock' => 2, 'session write' => 2], operation_counts($profile, 'lock'));
    within($time = (int) $profile->result()->stdout, operations($profile)['session lock']['time'], 0.05 * $time);
    keeps_secret($profile, 'private');
});

test("what a session's handler asks for is counted by its own client", function () {
    $peer = line_server();
    $profile = in_scratch('function ask() {
            static $socket; $socket ??= stream_socket_client("' . $peer . '");
            fwrite($socket, "x\n"); return fgets($socket) !== false;
        }
        $yes = fn () => true;
        @session_set_save_handler($yes, $yes, fn () => ask() ? "" : false, "ask", $yes, $yes);
        session_start(); ask(); $_SESSION["a"] = 1; session_write_close();', ...session_options())->ok();
    same(
        ["connect $peer" => 1, "exchange $peer" => 3, 'session lock' => 1, 'session write' => 1],
        array_diff_key(operation_counts($profile), operation_counts($profile, 'file')),
    );
});

test('files behave as without Sonde', function () {
    $script = busy_script('chdir(__DIR__); mkdir($own = "own" . getmypid()); chdir($own); mkdir("d");
        set_error_handler(function ($level, $message) { echo $message, "\n"; });
        for ($round = 0; $round < 8; $round++) {
            $before = memory_get_usage(); $files = [];
            for ($i = 0; $i < 40; $i++) fwrite($files[] = fopen("d/$i", "w+"), "line $i\n");
            echo memory_get_usage() - $before, json_encode(stream_get_meta_data($files[7])), "\n";
            var_dump(fopen("d/none", "r"), unlink("d/none"), rename("d/none", "d/x"), mkdir("d"), rmdir("d"));
            var_dump(stat("d/none"), opendir("d/1"), is_writable("d/1"), file_get_contents("d"), fsync($files[0]));
            var_dump(fwrite(fopen("d/1", "r"), "x"), fread(fopen("d/1", "a"), 1), copy("d/2", "d/3"), readfile("d/3"));
            var_dump(flock($files[4], LOCK_EX), flock(fopen("d/4", "r"), LOCK_SH | LOCK_NB, $wouldBlock), $wouldBlock);
            rewind($files[5]); var_dump(stream_copy_to_stream($files[5], $files[6], 3), ftell($files[6]));
            try { file_exists([]); } catch (TypeError $error) { echo $error->getMessage(); }
        }
        burn(20);
        set_error_handler(fn () => trigger_error("in a read", E_USER_ERROR));
        file_get_contents("d");');
    foreach ([null, 'tracing', 'function'] as $jit) {
        $profile = unchanged($script, 255, jit: $jit, ini: ['error_reporting' => E_ALL & ~E_DEPRECATED])['signal'];
        same(['flock d' => 16], operation_counts($profile, 'lock'), "locks under JIT $jit");
    }
});

test("the application's own wrappers and filters behave as without Sonde", function () {
    scratch('code.php', '<?php return "included";');
    $profile = unchanged(busy_script('chdir(__DIR__);
        class Passing {
            public $context, $file;
            static function plainly($work) {
                stream_wrapper_restore("file");
                try { return $work(); } finally { self::take_over(); }
            }
            static function take_over() {
                stream_wrapper_unregister("file"); stream_wrapper_register("file", self::class);
            }
            function stream_open($path, $mode) {
                return (bool) $this->file = self::plainly(fn () => fopen($path, $mode));
            }
            function url_stat($path) { return self::plainly(fn () => @stat($path)); }
            function stream_read($size) { Fiber::getCurrent() && Fiber::suspend(); return fread($this->file, $size); }
            function stream_eof() { return feof($this->file); }
            function stream_stat() { return fstat($this->file); }
            function stream_set_option() { return false; }
        }
        class Logging extends php_user_filter {
            function filter($in, $out, &$consumed, $closing): int {
                while ($bucket = stream_bucket_make_writeable($in)) {
                    file_put_contents("log" . getmypid(), $bucket->data); $consumed += $bucket->datalen;
                    stream_bucket_append($out, $bucket);
                }
                return PSFS_PASS_ON;
            }
        }
        stream_filter_register("logging", "Logging");
        echo file_get_contents("php://filter/read=logging|string.rot13/resource=code.php"), include "code.php";
        Passing::take_over();
        for ($i = 0; $i < 60; $i++) var_dump(file_exists("no/file"));
        echo include "code.php";
        $fiber = new Fiber(fn () => print file_get_contents("code.php"));
        for ($fiber->start(); !$fiber->isTerminated();) $fiber->resume();
        burn(20);'), jit: 'tracing')['signal'];
    same(['stat no' => 60], frequent_calls($profile), 'calls that pass through a wrapper');
});
