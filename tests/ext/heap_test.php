<?php

declare(strict_types=1);

require_once __DIR__ . '/support/recorded.php';

alone();

const MEGABYTE = 1 << 20;
const HOARD = 'function hoard($count, $size) {
    for ($all = []; $count--;) { $all[] = str_repeat("x", $size); } return $all; }';
// A writer that falls behind would widen the interval, and chance with it.
const SLOWLY = 'function slowly($count, $size) {
    for ($parts = []; count($parts) < 10; Sonde\flush()) { $parts[] = hoard($count / 10, $size); } return $parts; }';

test('heap is what is still held and heap-peak what was held at most, also with no memory limit', function () {
    $profile = working(HOARD . SLOWLY . '
        function kept() { return slowly(30000, 999); } function dropped() { return slowly(60000, 999); }
        function late() { return hoard(1, 4 << 20); }
        $start = memory_get_usage();
        $kept = kept();
        $middle = memory_get_usage();
        $dropped = dropped();
        echo json_encode([$middle - $start, memory_get_usage() - $middle]);
        $dropped = null;
        $late = late();', settings: ['alloc_interval' => '48K'], ini: ['memory_limit' => -1]);
    [$kept, $dropped] = $profile->json();
    [$heap, $peak] = [$profile->stacks('heap'), $profile->stacks('heap-peak')];
    within(1, folded_total($heap, 'kept') / $kept, 0.2, 'kept');
    within(4 * MEGABYTE, folded_total($heap, 'late'), 0.1 * MEGABYTE, 'late');
    same([0, 0], [folded_total($heap, 'dropped'), folded_total($peak, 'late')]);
    within(1, folded_total($peak, 'kept') / $kept, 0.2, 'kept, at the peak');
    within(1, folded_total($peak, 'dropped') / $dropped, 0.2, 'dropped, at the peak');
});

test('a huge block weighs what memory_get_usage() counts for it, whatever the size of a page', function () {
    $profile = working('function huge() { return str_repeat("x", 3 << 20); }
        huge();
        $start = memory_get_usage();
        $held = huge();
        echo memory_get_usage() - $start;', settings: ['alloc_interval' => '64K']);
    within($profile->json(), folded_self($profile->stacks('heap'), 'str_repeat'), 64);
});

test('a full table thins and reweights, and what is freed afterwards still goes', function () {
    $profile = working(HOARD . SLOWLY . '
        function early() { return slowly(40000, 999); } function gone() { return slowly(40000, 999); }
        function later() { return slowly(80000, 487); }
        foreach (["early", "gone", "later"] as $name) {
            $start = memory_get_usage();
            $held[$name] = $name();
            $sizes[$name] = memory_get_usage() - $start;
        }
        unset($held["gone"], $sizes["gone"]);
        echo json_encode($sizes);', settings: ['alloc_interval' => '8K'], ini: ['memory_limit' => -1]);
    $heap = $profile->stacks('heap');
    check($profile->report('alloc')['samples']['alloc'] > 4096, 'there are more samples than slots');
    foreach ($profile->json() as $name => $size) {
        within(1, folded_total($heap, $name) / $size, 0.25, $name);
    }
    same(0, folded_total($heap, 'gone'));
});

test('blocks that grow, move or are freed outside PHP code are no false leaks', function () {
    $heap = recorded('
        function grown() { for ($s = "", $i = 0; $i < 6000; $i++) { $s .= str_repeat("x", 1000); } return $s; }
        function buffered() { ob_start(); echo str_repeat("x", 4 << 20); }
        function cyclic() { $o = new stdClass(); $o->self = $o; $o->data = str_repeat("x", 4 << 20); }
        $text = grown();
        buffered(); ob_end_clean();
        cyclic(); gc_collect_cycles();', settings: ['alloc_interval' => '4K'])->stacks('heap');
    within(6e6, folded_total($heap, 'grown'), 0.2e6);
    // PHP does keep a few small blocks from these, such as its stack of output buffers.
    within(0, folded_total($heap, 'buffered') + folded_total($heap, 'cyclic'), 16384, 'what is left of the 8 MiB');
});

test("a worker's leak shows as growth by stack, and its churn does not", function () {
    $growth = recorded(HOARD . '
        function leak() { static $all = []; $all[] = str_repeat("x", 100000); }
        for ($i = 0; $i < 300; $i++) {
            Sonde\begin_request("job");
            $churn = hoard(100, 5000);
            leak();
            usleep(3000);
            $churn = null;
            Sonde\end_request();
        }')->report('heap')['heap_growth']['per_request'];
    within(102400, $growth['rate'], 5000, 'bytes a request');
    same(['leak'], array_unique(array_column($growth['sites'], 'function')));
});

test('a death at the memory limit shows who held the memory, not only who asked last', function () {
    $profile = working(HOARD . '
        function holder() { return hoard(24000, 999); } function asker() { return str_repeat("x", 12 << 20); }
        register_shutdown_function(function () { unset($GLOBALS["held"]); echo count(hoard(1000, 999)); });
        $held = holder();
        asker();', settings: ['alloc_interval' => '32K'], ini: ['memory_limit' => '32M']);
    same('1000', $profile->result()->exits(255)->stdout);
    $report = $profile->report();
    [$error] = $report['fatal_errors'];
    same(['memory limit', 'asker'], [$error['cause'], $error['function']]);
    within(12 * MEGABYTE, $error['asked'], page_size());
    same(32 * MEGABYTE, $report['heap_at_limit']['limit']);
    // A string of 999 bytes takes 1,280, and its place in the array 16.
    within(24000 * 1296, $report['heap_at_limit']['sites'][0]['value'], 7e6);
    within(24000 * 1296, folded_total($profile->stacks('heap-peak'), 'holder'), 7e6);
});

test("a web worker's heap starts afresh with each request", function () {
    $worker = new Sonde\Tests\CgiWorker('function first() { return str_repeat("x", 8 << 20); }
        function second() { return str_repeat("x", 4 << 20); }
        $kept = $_GET["call"]();');
    $worker->get('/?call=first');
    usleep(200000);
    $worker->get('/?call=second');
    $worker->spool->await(2);
    $heap = $worker->spool->stacks('heap');
    same(0, folded_total($heap, 'first'));
    within(4 * MEGABYTE, folded_total($heap, 'second'), page_size());
    within(8 * MEGABYTE, $worker->spool->total('first', 'heap-peak'), page_size());
});
