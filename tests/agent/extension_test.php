<?php

// The agent with the real extension.

declare(strict_types=1);

use Sonde\Tests\Process;
use Sonde\Tests\Server;

require_once __DIR__ . '/support/agent.php';

function start_shop(array $env = [], float $seconds = 0.3, string $spool = 'spool'): Process
{
    $script = scratch('shop.php', <<<'PHP'
        <?php
        function checkout(array &$kept): void
        {
            for ($until = hrtime(true) + 5e6; hrtime(true) < $until; md5(str_repeat('x', 50_000)));
            $kept[] = str_repeat('y', 300_000);
            try {
                throw new DomainException('private');
            } catch (DomainException) {
                usleep(5000);
            }
        }
        $kept = [];
        for ($until = microtime(true) + $argv[1], $jobs = 0; microtime(true) < $until || $jobs < 30; $jobs++) {
            Sonde\begin_request('checkout');
            Sonde\set_span(str_repeat('ab', 16), '00000000000000ff');
            checkout($kept);
            Sonde\with_operation('cache', 'FETCH cart', fn () => usleep(1000));
            Sonde\end_request();
        }
        ob_start();
        (new ReflectionExtension('sonde'))->info();
        echo json_encode(['jobs' => $jobs, 'info' => ob_get_clean()]);
        PHP);
    $settings = ['-n', '-d', 'extension=' . built('sonde.so'), '-d', 'sonde.dir=' . scratch($spool)];
    return start([php_binary(), ...$settings, '-d', 'memory_limit=-1', $script, $seconds], agent_environment($env));
}

test('each back end gets exactly what live processes record', function () {
    $servers = array_map(fn ($backend) => new Server($backend), array_combine(BACKENDS, BACKENDS));
    $agents = array_map(fn ($server) => follow($server, ['--interval', '0.5']), $servers);
    $shops = array_map(fn ($seconds) => start_shop(['SONDE_SERVICE' => 'shop'], $seconds), [0.3, 1.2]);
    $jobs = array_sum(array_map(fn ($shop) => $shop->wait()->json()['jobs'], $shops));
    foreach ($agents as $backend => $agent) {
        lacks('evicted', $agent->stop()->ok()->stderr);
        foreach (SUMMED_TYPES as $type) {
            same(array_sum(spool_totals($type)), array_sum($servers[$backend]->totals($type)), "$type at $backend");
        }
        check($servers[$backend]->totals('heap') !== [], "$backend has a live heap");
    }
    same_totals($servers['pyroscope']);
    same($jobs, $servers['pyroscope']->totals('operations', 'operation_kind')['cache']);
    same($jobs, $servers['otlp']->totals('operations', 'operation.kind')['cache']);
    check($servers['pyroscope']->totals('wall', 'span_id')['00000000000000ff'] > 0, 'the span has time');
    $links = array_column($servers['otlp']->samples('wall'), 'link');
    contains(str_repeat('ab', 16) . '/00000000000000ff', implode($links));
    $counts = array_column(array_column($servers['datadog']->profiles(), 'event'), 'endpoint_counts');
    same($jobs, array_sum(array_column(array_filter($counts), 'checkout')));
    contains('<?php;checkout;standard|usleep', implode("\n", array_keys($servers['datadog']->totals('wall'))));
});

test('someone who leaves Datadog keeps their environment', function () {
    $server = new Server('datadog');
    $env = [
        'DD_SERVICE' => 'shop', 'DD_ENV' => 'prod', 'DD_VERSION' => '1.2', 'SONDE_VERSION' => 'own',
        'DD_TAGS' => 'team:web,region:eu', 'DD_TRACE_AGENT_URL' => $server->url,
        'DD_PROFILING_EXCEPTION_ENABLED' => 'false', 'DD_PROFILING_TIMELINE_ENABLED' => '0',
        'DD_PROFILING_EXPERIMENTAL_HEAP_LIVE_ENABLED' => 'off', 'DD_PROFILING_ALLOCATION_SAMPLING_DISTANCE' => '8192',
    ];
    matches('/alloc_interval\W+(8192|8K)\b/', start_shop($env)->wait()->json()['info']);
    $address = ['DD_TRACE_AGENT_URL' => $server->url, 'DD_SERVICE' => 'the-agents-own'];
    start_agent(['--to', 'datadog', '--once', 'spool'], $address)->wait()->ok();
    [$profile] = $server->profiles();
    $tags = ['service' => 'shop', 'env' => 'prod', 'version' => 'own', 'team' => 'web', 'region' => 'eu'];
    same($tags + ['php.sapi' => 'cli'], array_intersect_assoc($tags + ['php.sapi' => 'cli'], $profile['labels']));
    same(['sample', 'wall-time', 'cpu-time', 'alloc-samples', 'alloc-size'], array_keys($profile['types']));
});

test("Datadog's switches turn time, allocations or everything off", function () {
    $noTime = ['DD_PROFILING_WALLTIME_ENABLED' => '0', 'DD_PROFILING_EXPERIMENTAL_CPU_TIME_ENABLED' => '0'];
    $cases = [
        [['alloc', 'exceptions'], $noTime],
        [['wall', 'exceptions'], ['DD_PROFILING_ALLOCATION_ENABLED' => 'false']],
        [[], ['DD_PROFILING_ENABLED' => 'false']],
    ];
    foreach ($cases as $number => [$expected, $env]) {
        mkdir(scratch("spool$number"));
        start_shop($env, spool: "spool$number")->wait()->ok();
        $server = new Server('datadog');
        start_agent(['--to', 'datadog', '--url', $server->url, '--once', "spool$number"])->wait()->ok();
        same($expected, array_values(array_filter(['wall', 'alloc', 'exceptions'], $server->totals(...))));
    }
});

test("the agent's credentials are in neither the extension's information nor a recording", function () {
    $names = ['SONDE_AGENT_PASSWORD', 'SONDE_AGENT_TOKEN', 'SONDE_AGENT_HEADERS', 'DD_API_KEY'];
    $result = start_shop(array_fill_keys($names, 'key=hunter2') + ['SONDE_AGENT_URL' => 'http://me:hunter2@a'])->wait();
    contains('sonde.dir', $result->json()['info']);
    same('', $result->stderr);
    lacks('hunter2', $result->stdout . implode(array_map('file_get_contents', glob(scratch('spool/*/*.sonde')))));
});
