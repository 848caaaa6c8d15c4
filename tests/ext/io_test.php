<?php

declare(strict_types=1);

use Sonde\Tests\CgiWorker;

require_once __DIR__ . '/support/streams.php';

/** Reads through more frames than tell two places apart, so that the callers are left to sampling. */
const FAR_AWAY = 'function far($file, $size, $depth = 9) {
    if ($depth) return far($file, $size, $depth - 1);
    feof($file) && rewind($file); return strlen(fread($file, $size));
} ';

test('bytes go to the function that reads or writes them, exactly', function () {
    $profile = in_scratch('function store($to, $size) { file_put_contents($to, str_repeat("private\n", $size / 8)); }
        function lines($name) { for ($file = fopen($name, "r"); fgets($file) !== false;); }
        function large() { store("a", 3000000); lines("a"); }
        function medium() { store("b", 1000000); lines("b"); }
        function tiny() { store("c", 16); file_get_contents("c"); }
        large(); medium(); tiny();')->ok();
    foreach (['io-read', 'io-write'] as $type) {
        $bytes = bytes_by_function($profile, $type, '--label', 'io.kind=file');
        same(['large' => 3000000, 'medium' => 1000000, 'tiny' => 16], $bytes, $type);
    }
    keeps_secret($profile, 'private');
});

test('distant callers get their share, whatever the size of their reads', function () {
    scratch('data', str_repeat('x', 4000000));
    $code = FAR_AWAY . '$file = fopen("data", "r"); stream_set_read_buffer($file, 0);
        function small($file) { return far($file, 5000); }
        function middle($file) { return far($file, 60000); }
        function large($file) { return far($file, 400000); }
        for ($bytes = ["large" => 0, "middle" => 0, "small" => 0], $i = 0; $i < 6000; $i++) {
            foreach ($i % 10 ? ["small", "small", "middle", "small", "small"] : ["large"] as $f)
                $bytes[$f] += $f($file);
        }
        echo json_encode($bytes);';
    // A share has a standard deviation of 3.7 points in one run, and so of 0.8 in twenty.
    for ($runs = []; count($runs) < 20; $runs[] = $bytes) {
        $profile = in_scratch($code, settings: ['hz' => 1000]);
        $truth = $profile->json();
        $bytes = bytes_by_function($profile, 'io-read');
        same(array_sum($truth), array_sum($bytes), 'the total');
    }
    foreach ($truth as $function => $expected) {
        $mean = array_sum(array_column($runs, $function)) / count($runs);
        within($expected, $mean, 0.04 * array_sum($truth), $function);
    }
});

test('copies count once as read and once as written, also those that the kernel makes', function () {
    scratch('small', str_repeat('x', 300000));
    scratch('large', str_repeat('x', 6000000));
    $profile = in_scratch('function copied() { copy("small", "a"); copy("large", "b"); }
        function bounded() {
            stream_copy_to_stream($from = fopen("large", "r"), $to = fopen("c", "w"), 70000); return [$from, $to];
        }
        function appended() { stream_copy_to_stream(fopen("small", "r"), fopen("c", "a")); }
        function put() { file_put_contents("d", fopen("small", "r")); }
        function sent() { ob_start(fn () => "", 65536); readfile("small"); readfile("large"); ob_end_clean(); }
        function temporary() { fwrite($file = tmpfile(), "12345"); rewind($file); fread($file, 9); }
        function filtered() { file_get_contents("php://filter/read=string.toupper/resource=small"); }
        copied(); $open = bounded(); appended(); put(); sent(); temporary(); filtered();')->ok();
    $written = ['appended' => 300000, 'bounded' => 70000, 'copied' => 6300000, 'put' => 300000, 'temporary' => 5];
    same($written, bytes_by_function($profile, 'io-write'));
    $read = bytes_by_function($profile, 'io-read');
    // Where PHP copies by itself, it fills its buffer to the end.
    within(70000 + 4096, $read['bounded'], 4096, 'a bounded copy');
    $expected = ['bounded' => $read['bounded'], 'filtered' => 300000, 'sent' => 6300000] + $written;
    ksort($expected);
    same($expected, $read);
});

test('a slow read has its own stack, however small', function () {
    $peer = line_server();
    $profile = in_scratch(FAR_AWAY . '$socket = stream_socket_client($argv[1]); fgets($socket);
        function quick($socket) { fwrite($socket, "bytes 2\n"); far($socket, 99); }
        function slow($socket) { fwrite($socket, "sleep 100\n"); far($socket, 99); }
        for ($i = 0; $i < 20; $i++) quick($socket);
        slow($socket);', arguments: [$peer])->ok();
    $bytes = bytes_by_function($profile, 'io-read', '--label', 'io.kind=socket');
    same(['fgets' => 6, 'quick' => 40, 'slow' => 10], $bytes);
});

test('totals are exact for each request and label, with more places than slots', function () {
    $places = implode("\n", array_fill(0, 600, 'fwrite($file, "1234567");'));
    $worker = new CgiWorker('$file = fopen(__DIR__ . "/log", "w"); Sonde\set_endpoint($_GET["name"]);
        for ($i = 0; $i < $_GET["rounds"]; $i++) { ' . $places . ' }
        Sonde\with_labels(["step" => "last"], fn () => fwrite($file, "123")); fwrite($file, "1");');
    foreach (['/?name=a&rounds=1', '/?name=b&rounds=30', '/?name=a&rounds=2'] as $url) {
        $worker->get($url);
    }
    $worker->spool->await(3);
    $total = fn (string $label) => array_sum($worker->spool->stacks('io-write', '--label', $label));
    same([3 * 4200 + 8, 30 * 4200 + 4, 9], [$total('endpoint=a'), $total('endpoint=b'), $total('step=last')]);
});

test('generators and fibers are read like any other code', function () {
    scratch('data', str_repeat("123456789\n", 10000));
    $profile = in_scratch('function lines() { for ($file = fopen("data", "r"); $line = fgets($file);) yield $line; }
        function delegating() { yield from lines(); }
        function in_fiber() { foreach (delegating() as $line) Fiber::suspend(); }
        for ($fiber = new Fiber("in_fiber"), $fiber->start(); !$fiber->isTerminated();) $fiber->resume();')->ok();
    same(100000, folded_total($profile->stacks('io-read'), 'lines'));
});

test('without the probe, streams are left alone', function () {
    $code = 'for ($i = 0; $i < 60; $i++) file_put_contents("a", "b", LOCK_EX);';
    $profile = in_scratch($code, settings: ['probes' => 'time'])->ok();
    same([], $profile->report()['operations'] ?? []);
    same('', sonde('export', '-f', 'folded', '-t', 'io-write', $profile->spool)->stdout);
});
