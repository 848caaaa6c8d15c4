<?php

// The reading verbs on what the extension records, where the other tests use written recordings.

declare(strict_types=1);

$record = function (string $name, string $script, string ...$arguments): string {
    $output = scratch("$name.sonde");
    sonde('run', '-o', $output, '--', php_binary(), $script, ...$arguments)->ok();
    return $output;
};

test('a real worker shows the line that decodes and the line that keeps', function () use ($record) {
    alone();
    // The array is made on another line than it grows on, where a chance sample of its header would pass for values.
    $script = scratch('worker.php', '<?php
        function handle(string $message) {
            static $seen = []; $seen || $seen = [$message];
            $order = json_decode($message, true);
            $seen[] = $order;
        }
        $message = json_encode(["lines" => array_fill(0, 4, ["sku" => "abc", "count" => 3])]);
        for ($i = 0; $i < 20000; $i++) {
            Sonde\begin_request("order");
            handle($message);
            $i % 100 || usleep(12000);
            Sonde\end_request();
            $i === 999 && $early = memory_get_usage();
        }
        file_put_contents($argv[1], (memory_get_usage() - $early) / 19000);');
    $file = $record('worker', $script, scratch('truth'));
    $trend = sonde('report', '--json', $file)->json()['heap_growth']['per_request'];
    $truth = (float) file_get_contents(scratch('truth'));
    within($truth, $trend['rate'], 0.05 * $truth, 'bytes per job');
    $report = sonde('report', $file)->ok()->stdout;
    matches('~worker.php:4 +values from json_decode\n~', $report);
    matches('~handle\(\) static \$seen\[\] .*worker.php:4 +order\n~', $report);
    lacks('a growing array', $report);

    $command = [built('sonde'), 'run', '-o', scratch('guessed.sonde'), php_binary(), $script, scratch('truth')];
    run($command, ['SONDE_PROBES' => 'time,alloc,heap'])->ok();
    matches('~worker.php:5 +a growing array~', sonde('report', 'guessed.sonde')->ok()->stdout);
});

test('real runs of the same code pass the gate, and a planted 20% fails by name', function () use ($record) {
    alone();
    // Each function burns a set CPU time, so that the truth holds on any machine.
    $script = scratch('shop.php', '<?php
        function cpu() {
            $used = getrusage();
            return ($used["ru_utime.tv_sec"] + $used["ru_stime.tv_sec"]) * 1e3
                + ($used["ru_utime.tv_usec"] + $used["ru_stime.tv_usec"]) / 1e3;
        }
        function burn($ms) { for ($end = cpu() + $ms; cpu() < $end;) md5(str_repeat("x", 20000)); }
        function parse() { burn(50); }
        function render() { burn(40); }
        function price($ms) { burn($ms); }
        for ($i = 0; $i < 10; $i++) { parse(); render(); price($argv[1]); }');
    $before = $record('before', $script, '10');
    sonde('diff', '--fail-above', '10', $before, $record('same', $script, '10'))->ok();
    $slow = $record('slow', $script, '30');
    contains('price went', sonde('diff', '--fail-above', '10', $before, $slow)->exits(3)->stderr);
});

test('top shows a real request that is stuck, with its stack', function () {
    $script = scratch('stuck.php', '<?php function charge() { sleep(60); } Sonde\begin_request("pay"); charge();');
    mkdir(scratch('spool'));
    start([php_binary(), '-n', '-d', 'extension=' . built('sonde.so'), $script], ['SONDE_DIR' => scratch('spool')]);
    eventually(
        fn () => preg_match('/asleep  pay\n +sleep\n +charge /', sonde('top', scratch('spool'))->ok()->stdout),
        'top shows the stack',
    );
});
