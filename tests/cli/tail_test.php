<?php

// `diff --tail`, the story of one request, and the filters on requests.

declare(strict_types=1);

use Sonde\Tests\Recording;

require_once __DIR__ . '/support/server.php';

const MENU = ['sql', 'SELECT * FROM menu WHERE id = ?', 'db:3306'];
const FETCH = ['http', 'GET rates.example:443/v2/{id}', 'rates.example:443'];
const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';

function tails(Recording $recording, string ...$options): array
{
    return sonde('diff', '--tail', '--json', saved($recording), ...$options)->ok()->json();
}

/** As [name, function:line, extra milliseconds, leads]. */
function causes(array $contrast): array
{
    return array_map(fn ($cause) => [
        $cause['name'], "$cause[function]:$cause[line]",
        (int) round(($cause['slow']['time'] - $cause['ordinary']['time']) / 1e6), $cause['leads'],
    ], $contrast['causes']);
}

function rare(callable $extra, int $requests = 200): Recording
{
    return shop($requests, fn (Visit $visit) => $visit->id % 20 ? null : $extra($visit));
}

test("each endpoint's tail has its own cause, and not what is slow in every request", function () {
    $recording = shop(400, function (Visit $visit) {
        $visit->spend([own('always', 1)], 30);
        $visit->id % 40 === 0 && $visit->call([own('fetch', 8), 'curl_exec'], FETCH, 1, 200);
        $visit->id % 40 === 1 && $visit->call([own('menu', 7), 'PDO::query'], MENU, 300, 90);
        return $visit->id % 2 ? 'GET /list' : 'GET /cart';
    });
    [$cart, $list] = tails($recording)['tails'];
    same(['GET /cart', 200], [$cart['endpoint'], $cart['finished']]);
    same([41_000_000, 241_000_000], [$cart['p50'], $cart['p99']]);
    same([[FETCH[1], 'fetch:8', 200, 10]], causes($cart));
    same([[MENU[1], 'menu:7', 90, 10]], causes($list));

    $text = sonde('diff', '--tail', saved($recording))->ok()->stdout;
    contains("GET /cart: 200 requests, p50 41.0 ms, p99 241 ms\n", $text);
    contains('The slow ones took 241 ms, and the ordinary ones 41.0 ms.', $text);
    matches('~\+90.0 ms +10 of 10 +1.0 ms +3 → 303 +SELECT \* FROM menu WHERE id = \? +menu  src/menu.php:7~', $text);
    $one = tails($recording, '-n', '1');
    same([1, 1], [count($one['tails']), $one['further']]);
    same(['GET /list'], array_column(tails($recording, '--label', 'endpoint=GET /list')['tails'], 'endpoint'));
});

test('work that is spread over small functions is named by their caller', function () {
    $recording = rare(fn (Visit $visit) => array_map(
        fn (int $line) => $visit->spend([own('rebuild', $line), own("part$line", 1)], $line === 3 ? 12 : 8),
        range(1, 12),
    ));
    same([['rebuild', 'rebuild:3', 100, 10]], causes(tails($recording)['tails'][0]));
});

test('collections and waiting for a CPU are causes of their own, even inside a call', function () {
    $recording = rare(fn (Visit $visit) => $visit->spend([own("f$visit->id", 1), '[gc]'], 60)
        ->call([own('menu', 7), 'PDO::query'], MENU, 1, 40, 'queue'));
    same(
        [['garbage collection', ':0', 60, 10], ['waiting for a CPU', ':0', 40, 0]],
        causes(tails($recording)['tails'][0]),
    );
});

test('no cause is made up where there is no tail, or too little data', function () {
    contains('None took longer', sonde('diff', '--tail', saved(shop(40)))->ok()->stdout);
    $slight = rare(fn (Visit $visit) => $visit->spend([own('extra', 1)], 1));
    same([], tails($slight)['tails'][0]['causes']);
    contains('too little more', sonde('diff', '--tail', saved($slight))->ok()->stdout);
    contains('too little data', sonde('diff', '--tail', saved(shop(19)))->ok()->stdout);
    same(1, tails(shop(19))['too_few']);
});

test('a few hundred requests stand for a busy endpoint, the same with any number of threads', function () {
    foreach (range(1, 4) as $pid) {
        $recording = new Recording($pid, Recording::START + $pid);
        foreach (range(1, 5000) as $id) {
            $extra = $id % 20 ? 0 : 50_000;
            $recording->cpu([own('work', 1)], 1000, request: $id)
                ->sleep([own('nap', 2), 'usleep'], $extra, request: $id)
                ->request($id, '/busy', $id * 60_000, 1000 + $extra + $id % 7);
        }
        $recording->save(scratch("spool/$pid.sonde"));
    }
    $one = sonde('diff', '--tail', '--json', '--threads', 1, 'spool');
    [$tail] = $one->json()['tails'];
    within(350, $tail['slow']['count'], 100);
    same([['usleep', 'nap:2', 50, $tail['slow']['count']]], causes($tail));
    same($one->stdout, sonde('diff', '--tail', '--json', '--threads', 4, 'spool')->stdout);
});

test("the id in the table of slowest requests tells that request's story", function () {
    $recording = shop(50, fn (Visit $visit) => $visit->id === 17
        ? $visit->call([own('fetch', 8), 'curl_exec'], FETCH, 2, 300)->spend([own('sign', 3), 'hash'], 50) : null);
    $id = bin2hex(substr($recording->processId, 0, 4)) . '-17';
    matches("~361 ms .* GET /cart .* $id ~", text_of($recording));
    same($id, report_of($recording)['slowest'][0]['id']);

    $text = text_of($recording, '--request', $id);
    matches("~\\ARequest   $id, GET /cart, at .*, status 200\n~", $text);
    contains('361 ms; of the 50 requests to GET /cart, an ordinary one took 11.0 ms', $text);
    contains('Cause     ' . FETCH[1] . ' took 300 ms more than usual, at fetch src/fetch.php:8', $text);
    matches('~ 11.0 ms +300 ms +0.00 ms +0 → 2 +GET rates.*\n +311 ms ~', $text);
    matches('~ 311 ms +50.0 ms +0.00 ms +hash +sign  src/sign.php:3~', $text);
    $report = report_of($recording, '--request', strtoupper($id));
    same([1, 361_000_000], [$report['requests']['count'], $report['totals']['wall']]);
    same([FETCH[1], 'fetch:8', 300, 1], causes($report['story'])[1]);
    lacks('Cause', text_of($recording, '--request', substr($id, 0, -1)));
});

test('a request is found by its trace, however that is typed', function () {
    $recording = shop(3)->request(4, 'GET /pay', duration: 7000, trace: TRACE, span: '00f067aa0ba902b7')
        ->request(5, 'GET /short', duration: 7000, trace: str_pad('abc', 32, '0', STR_PAD_LEFT));
    $uuid = preg_replace('/^(.{8})(.{4})(.{4})(.{4})/', '$1-$2-$3-$4-', TRACE);
    foreach ([TRACE, strtoupper(TRACE), ' ' . TRACE . "\r\n", $uuid, '00-' . TRACE . '-00f067aa0ba902b7-01'] as $id) {
        same('GET /pay', report_of($recording, '--request', $id)['story']['endpoint'], $id);
    }
    contains('too few other requests', text_of($recording, '--request', 'ABC'));
    $none = sonde('report', '--request', 'abd', saved($recording))->ok();
    same("sonde: warning: nothing matches --request abd: there is no such request\n", $none->stdout . $none->stderr);
    same(null, report_of($recording, '--request', 'abd')['story']);
    foreach (['', '0', 'xyz', TRACE . '0', '1234-5', '3fa9c1d2-', '3fa9c1d2-0', '3fa9c1d2-1-2'] as $id) {
        same(2, sonde('report', '--request', $id, saved($recording))->status, "the status for '$id'");
    }
});

test('requests are chosen by status and by being fast', function () {
    $recording = (new Recording())->cpu(['outside'], 1000);
    foreach ([200, 301, 404, 500, 503, 0] as $i => $status) {
        $recording->cpu(["f$status"], 1000, request: $i + 1)
            ->request($i + 1, "/$status", duration: ($i + 1) * 1000, status: $status, finished: $i !== 1);
    }
    $chosen = function (string ...$options) use ($recording): string {
        $names = array_column(report_of($recording, ...$options)['functions'], 'name');
        sort($names);
        return implode(' ', $names);
    };
    same('f500 f503', $chosen('--status', '5xx'));
    same('f404 f500 f503', $chosen('--status', '5XX', '--status', '404'));
    same('f200 f404', $chosen('--status', '200, 40x'));
    same('f200 f404', $chosen('--faster-than', '4ms'));
    same('f404 f500', $chosen('--faster-than', '5ms', '--slower-than', '2ms'));
    same('', $chosen('--faster-than', '0'));
    contains('nothing matches --status 418', sonde('report', '--status', '418', saved($recording))->ok()->stderr);
    foreach (['', '50', '5000', 'xxx', 'error', '500-599'] as $status) {
        same(2, sonde('report', '--status', $status, saved($recording))->status, "the status for '$status'");
    }
});
