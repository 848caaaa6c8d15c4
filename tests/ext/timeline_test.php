<?php

declare(strict_types=1);

use Sonde\Tests\CgiWorker;

require_once __DIR__ . '/support/recorded.php';

test('a garbage collection has its reason, its duration and what it collected', function () {
    $profile = working('
        function cycles($count) { while ($count--) { $o = new stdClass(); $o->self = $o; } }
        cycles(15000);
        gc_collect_cycles();
        echo json_encode(gc_status());');
    $events = spool_of($profile->ok())->events('garbage collection');
    $status = $profile->json();
    same(['engine', 'induced'], array_column($events, 'text'));
    same([$status['runs'], $status['collected']], [count($events), array_sum(array_column($events, 'value'))]);
    check(min(array_column($events, 'dur')) > 10, 'they take time');
});

test("files and eval show when they are compiled, and opcache's hits do not", function () {
    $library = scratch('library.php', '<?php return 1;');
    $code = "for (\$i = 0; \$i < 3; \$i++) { require '$library'; } eval('\$secret = 1;');";
    foreach ([3 => null, 1 => 'off'] as $count => $opcache) {
        $spool = recorded($code, jit: $opcache);
        same($count, array_count_values(array_column($spool->events('compile'), 'text'))[$library]);
        same(1, count($spool->events('compile eval')));
        lacks('secret', $spool->contents());
    }
});

test('a flood of events is merged, and its count stays exact', function () {
    alone();
    $spool = recorded('for ($i = 0; $i < 50000; $i++) { eval("return;"); }');
    same(50000, $spool->report()['events']['eval']['count']);
    check(count($spool->events()) < 25000, 'they are merged');
});

test('a fatal error has its kind and place, and no message', function () {
    $cases = [
        'uncaught exception' => 'throw new Exception("secret");',
        'time limit' => 'set_time_limit(1); for (;;);',
        'compile error' => 'eval("class Secret { function a() {} function a() {} }");',
        'error' => 'trigger_error("secret", E_USER_ERROR);',
    ];
    $profiles = array_map(fn ($code) => working("function fails() { $code } fails();"), $cases);
    foreach ($profiles as $cause => $profile) {
        $profile->result()->exits(255);
        $errors = $profile->report()['fatal_errors'];
        same([$cause], array_column($errors, 'cause'));
        $cause === 'uncaught exception' || same('fails', $errors[0]['function'], "the place of the $cause");
        lacks('ecret', spool_of($profile)->contents());
    }
});

test('a restart of opcache is an event', function () {
    $events = recorded('opcache_reset();', jit: 'off')->events('opcache restart');
    same(['user'], array_column($events, 'text'));
});

test('without the timeline there are requests, and no events', function () {
    $worker = new CgiWorker('eval("gc_collect_cycles();");', ['probes' => 'time']);
    $worker->get('/');
    $worker->get('/');
    $worker->spool->await(2);
    same([0], array_values(array_unique(array_column($worker->spool->report()['events'], 'count'))));
});
