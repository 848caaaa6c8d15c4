<?php

declare(strict_types=1);

use Sonde\Tests\Recording;
use Sonde\Tests\LiveServer;

require_once __DIR__ . '/support/shop.php';

test('/api/report and /api/diff print what the verbs print', function () {
    add_shop('1.4', 0, 20);
    $server = new LiveServer(['--no-archive', $spool = add_shop('1.5', 20, 20, taxTime: 6)]);
    $sides = ['before' => 'version=1.4', 'after' => 'version=1.5'];
    $cases = [
        ['report', [], []],
        ['report', ['label' => ['endpoint=/cart', 'version=1.5'], 'since' => '2024-01-02T03:04:30Z'], []],
        ['report', ['type' => 'cpu', 'by' => 'line', 'rows' => 2, 'hide' => 'Tax', 'status' => '2xx'], ['details']],
        ['report', ['function' => 'App\Tax::apply', 'slower-than' => '80ms'], []],
        ['diff', $sides, []],
        ['diff', $sides, ['each']],
        ['diff', [], ['tail']],
    ];
    $answers = [];
    foreach ($cases as [$verb, $parameters, $flags]) {
        $words = array_map(fn ($flag) => "--$flag", $flags);
        foreach ($parameters as $name => $values) {
            array_push($words, ...array_map(fn ($value) => "--$name=$value", (array) $values));
        }
        $answers[] = $server->get("/api/$verb", $parameters + array_fill_keys($flags, 1));
        same(sonde($verb, '--json', $spool, ...$words)->ok()->stdout, end($answers), implode(' ', $words));
    }
    same($answers, array_unique($answers), 'the list of distinct answers');
    same($answers[4], $server->get('/api/diff', $sides + ['each' => 'false']));
});

test('/api/view has what the offline page embeds, and gives that page as an attachment', function () {
    add_shop('1.4', 0, 20);
    $server = new LiveServer(['--no-archive', $spool = add_shop('1.5', 20, 20)]);
    $page = sonde('report', '--html', '-', '--label', 'endpoint=/cart', $spool)->ok()->stdout;
    $view = $server->json('/api/view', ['label' => 'endpoint=/cart']);
    same(page_parts($page), [$view['payload'], gzuncompress(base64_decode($view['numbers'], true))]);
    same(40, $view['payload']['requestCount']);

    [$status, $body, $headers] = $server->request('/api/view?label=endpoint%3D/cart&format=html');
    same([200, $page], [$status, $body]);
    matches('/^attachment; filename="[\w.-]+\.html"$/', $headers['content-disposition']);
});

test('/api/view reads and writes times in the first zone that it knows', function () {
    $server = new LiveServer(['--no-archive', add_shop('1.4', 0, 5)], ['env', 'TZ=UTC']);
    $backwards = ['since' => '2024-01-02T03:00:00Z', 'until' => '2024-01-01'];
    $said = fn (string ...$zones) =>
        $server->refusal(400, '/api/view' . LiveServer::query($backwards + ['zone' => $zones]));
    contains('(2024-01-02 03:00:00) is not before --until (2024-01-01 00:00:00)', $said());
    contains('(2024-01-02 08:30:00) is not before --until (2024-01-01 00:00:00)', $said('Mars/Olympus', '+05:30'));
    contains('(2024-01-01 22:00:00)', $said('-05:00', 'Asia/Tokyo'));
    contains('(2024-01-02 12:00:00)', $said('Asia/Tokyo', '-05:00'));
    foreach (['', 'Asia', '/etc/passwd', '../../../etc/passwd', ':UTC', '+5', "\xFF"] as $zone) {
        contains('zone takes', $said($zone));
    }
    same(15, $server->json('/api/view', ['zone' => '+01:00'])['payload']['requestCount']);
});

test('both sides of a comparison are chosen from all the inputs', function () {
    rename(add_shop('1.4', 0, 20), scratch('old'));
    $server = new LiveServer(['--no-archive', 'old', add_shop('1.5', 20, 30), 'not-yet']);
    $sides = ['before' => 'version=1.4', 'after' => ['version=1.5', '@' . ms_at(0) / 1000 . '..']];
    $payload = $server->json('/api/view', $sides)['payload'];
    same(['diff', 'version=1.4'], [$payload['mode'], $payload['before']]);
    same($payload, page_parts($server->get('/api/view', $sides + ['format' => 'html']))[0]);
    same(150, $server->json('/api/view')['payload']['requestCount']);
    contains('needs both before and after', $server->refusal(400, '/api/view?before=version%3D1.4'));
    contains('version=9 has no samples', $server->refusal(400, '/api/diff?before=version=1.4&after=version=9'));
});

test('an empty range, an empty spool and one that is not there yet are valid and empty', function () {
    mkdir(scratch('empty'));
    foreach (['empty', 'spool'] as $input) {
        $server = new LiveServer(['--no-archive', $input]);
        same(0, $server->json('/api/view')['payload']['requestCount']);
        same([], $server->json('/api/report')['endpoints']);
        same([], $server->json('/api/running')['requests']);
        same('waiting', $server->json('/api/deploy')['verdict']);
        $outline = $server->json('/api/outline');
        same([null, null, true, []], [$outline['first'], $outline['last'], $outline['live'], $outline['releases']]);
    }
    contains("waiting for 'spool'", $server->process->stderr());
    add_shop('1.4', 0, 5);
    same(15, $server->json('/api/view')['payload']['requestCount']);
    same(0, $server->json('/api/view', ['since' => '1h'])['payload']['requestCount']);
});

test('a recording is served as it is, and what cannot be served is refused at the start', function () {
    $server = new LiveServer([root('tests/fixtures') . '/' . basename(glob(root('tests/fixtures/*.sonde'))[0])]);
    $outline = $server->json('/api/outline');
    same([false, false], [$outline['live'], $outline['source']]);
    check($outline['last'] > $outline['first'], 'it spans some time');
    same('report', $server->json('/api/view')['payload']['mode']);

    contains('cannot be standard input', sonde('serve', '-')->exits(2)->stderr);
    contains('no input', sonde('serve')->exits(2)->stderr);
    contains('No such file', sonde('serve', 'typo.sonde')->exits(1)->stderr);
    contains('is not a Sonde recording', sonde('serve', scratch('notes.txt', 'Something else.'))->exits(1)->stderr);
});

test('a wrong parameter gets the message of the command, and none can become an option or name a file', function () {
    $server = new LiveServer(['--no-archive', add_shop('1.4', 0, 5)]);
    $other = (new Recording())->cpu(['elsewhere'], 1000)->save(scratch('other.sonde'));
    $cases = [
        'since=lately' => '--since takes a duration before now',
        'focus=%28%3F' => '--focus',
        'function=nothing_of_the_kind' => 'no function',
        'type=%1B%5B31m%FF' => "unknown type '\\x1b[31m\\xff'",
        'label=a%3Db%00c' => 'cannot hold %00',
        'details=maybe' => 'details takes 1 or 0',
        'since=--html' => "not '--html'",
        'since%20until=1h' => 'unknown parameter',
        "=$other" => 'unknown parameter',
        str_repeat('label=a%3Db&', 33) => 'at most 32 times',
    ];
    foreach (['html', 'htm', 'map', 'source', 'threads', 'output', 'help', 'answer', 'sinc', '-'] as $name) {
        $cases["$name=out"] = "unknown parameter '$name'";
    }
    foreach ($cases as $query => $message) {
        contains(strtolower($message), strtolower($server->refusal(400, "/api/report?$query")), $query);
    }
    contains('format takes html or json', $server->refusal(400, '/api/view?format=pdf'));
    lacks('elsewhere', $server->get('/api/report', ['ignore' => "x -- $other"]));
    check(!file_exists(scratch('out')), 'nothing was written');
});

test('/api/running lists what top lists', function () {
    $recording = new Recording(4242, (int) (microtime(true) * 1e9) - 5_000_000_000);
    $stack = ['/app/index.php', 'App\Report::build /app/Report.php:40', 'PDO::query'];
    $recording->meta('service', 'shop')->meta('host', 'web1')
        ->sleep($stack, 10_000, time: 4 * SECOND, request: 1, operation: ['sql', 'SELECT slow()'])
        ->request(1, '/report', 0, 60 * SECOND, finished: false)->request(2, '/done', 0, 4 * SECOND, thread: 2);
    $server = new LiveServer(['--no-archive', into_spool($recording)]);
    $requests = $server->json('/api/running', ['until' => '1h'])['requests'];
    same(1, count($requests));
    $expected = ['endpoint' => '/report', 'service' => 'shop', 'host' => 'web1', 'pid' => 4242, 'script' => false,
        'duration' => 60_000_000_000, 'state' => 'sleep', 'operation' => '[sql] SELECT slow()',
        'function' => 'App\Report::build', 'file' => '/app/Report.php', 'line' => 40];
    same($expected, array_intersect_key($requests[0], $expected));
    contains('/report', $server->get('/api/report', ['request' => $requests[0]['id']]));
    same([], $server->json('/api/running', ['label' => 'service=blog'])['requests']);
});
