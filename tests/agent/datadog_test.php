<?php

declare(strict_types=1);

use Sonde\Tests\Recording;
use Sonde\Tests\Server;

require_once __DIR__ . '/support/agent.php';

function fpm_worker(int $pid, ?string $service = 'shop'): Recording
{
    return worker($pid, $service)->meta('sapi', 'fpm-fcgi')->meta('php_version', '8.2.1')->meta('zts', '0')
        ->meta('arch', 'x86_64')->meta('probes', 'time,alloc,heap,exceptions,timeline');
}

function sorted(array $labels): array
{
    ksort($labels);
    return $labels;
}

test('Datadog gets its sample types, frame names, labels and metadata, which go tool pprof reads', function () {
    $server = (new Server('datadog'))->plan(otherwise: 202);
    $stack = ['/app/index.php', '[fiber]', 'App\Job::run /app/Job.php:9', ['name' => 'md5', 'extension' => 'standard']];
    $trace = str_repeat('ab', 16);
    $worker = fpm_worker(41)->meta('env', 'prod')->meta('label.team', 'a,b:')
        ->cpu($stack, 10_000, request: 1, labels: ['tenant' => 'x'], trace: $trace, span: 'fffffffffffffffe')
        ->exception(['main /app/a.php:1'], 'LogicException', 100, request: 2)
        ->request(1, '/cart', trace: $trace, span: '0000000000000101')
        ->request(2, '/cart')->request(3, '/pay')->request(4, '/pay', finished: false)
        ->counter('exact.allocations', 7)->counter('exact.bytes', 900)->counter('exact.exceptions', 98)
        ->counter('exact.allocations', 5)->counter('dropped.samples', 1)->counter('cost.threads', 9);
    spool($worker);
    ship($server, env: ['DD_EXTERNAL_ENV' => 'it-false,cn-php'])->ok();

    [$profile] = $server->profiles();
    same([
        'sample' => 'count', 'wall-time' => 'nanoseconds', 'cpu-time' => 'nanoseconds', 'alloc-samples' => 'count',
        'alloc-size' => 'bytes', 'heap-live-samples' => 'count', 'heap-live-size' => 'bytes',
        'timeline' => 'nanoseconds', 'exception-samples' => 'count',
    ], $profile['types']);
    same(['<?php;[fiber];App\Job::run;standard|md5' => 1], $server->totals('sample'));
    same([
        'end_timestamp_ns' => $worker->start + 10_000_000, 'fiber' => 'App\Job::run', 'local root span id' => 257,
        'span id' => -2, 'tenant' => 'x', 'thread id' => 41, 'thread name' => 'fpm-fcgi', 'trace endpoint' => '/cart',
    ], sorted($server->samples('cpu')[0]['labels']));
    same(['LogicException' => 100], $server->totals('exceptions', 'exception type'));

    same(bin2hex($worker->processId), str_replace('-', '', $profile['labels']['runtime-id']));
    same([
        'env' => 'prod', 'language' => 'php', 'php.sapi' => 'fpm-fcgi', 'process_id' => '41',
        'runtime_engine' => 'zend-nts-ndebug', 'runtime_platform' => 'x86_64-unknown-linux-gnu',
        'runtime_version' => '8.2.1', 'service' => 'shop', 'team' => 'a_b_',
    ], sorted(array_diff_key($profile['labels'], ['runtime-id' => 0, 'profiler_version' => 0])));
    same(['/cart' => 2, '/pay' => 1], sorted($profile['event']['endpoint_counts']));
    same(
        ['allocations_count' => 12, 'allocations_size' => 900, 'dropped.samples' => 1, 'exceptions_count' => 98],
        sorted($profile['event']['internal']),
    );
    $start = gmdate('Y-m-d\TH:i:s', intdiv($worker->start, 10 ** 9)) . sprintf('.%09dZ', $worker->start % 10 ** 9);
    same($start, $profile['event']['start']);
    same('it-false,cn-php', $server->requests()[0]['headers']['datadog-external-env']);

    $file = scratch('profile.pprof', $profile['pprof']);
    // Go compiles pprof unless its cache has it.
    $env = ['HOME' => scratch(), 'GOCACHE' => trim(run([program('go'), 'env', 'GOCACHE'])->ok()->stdout)];
    $top = run([program('go'), 'tool', 'pprof', '-top', '-sample_index=cpu-time', $file], $env, timeout: 900)->ok();
    matches('/^ +10ms +100% .* standard\|md5$/m', $top->stdout . $top->stderr);
    same('', $top->stderr);

    spool($worker->request(4, '/pay'));
    ship($server)->ok();
    same(['/pay' => 1], $server->profiles()[1]['event']['endpoint_counts']);
});

test('a wait on the timeline includes the fillers that extend it', function () {
    $server = new Server('datadog');
    spool(fpm_worker(1)->sleep(['usleep'], 10_000)->sleep(['usleep'], 750_000, filler: true));
    ship($server)->ok();
    same([760_000_000], array_column($server->samples('timeline'), 'value'));
});

test('Datadog gets timeline events', function () {
    $server = new Server('datadog');
    $worker = fpm_worker(1)
        ->event(Recording::IDLE, 0, 100)
        ->event(Recording::GC, 100, 50, text: 'induced', value: 12)
        ->event(Recording::COMPILE, 200, 30, text: '/app/a.php')
        ->event(Recording::EVAL, 300, 5)
        ->event(Recording::FATAL, 400, text: 'memory limit')
        ->event(Recording::OPCACHE_RESTART, 500, text: 'out of memory')
        ->event(Recording::THREAD_START, 600)
        ->event(Recording::THREAD_STOP, 700)
        ->sleep(['usleep'], 10_000, time: 20_000)->sleep(['usleep'], 10_000)
        ->sleep(['stream_select'], 10_000)->sleep(['fread'], 10_000);
    spool($worker);
    ship($server)->ok();
    $events = [];
    foreach ($server->samples('timeline') as $sample) {
        $end = ($sample['labels']['end_timestamp_ns'] - $worker->start) / 1000;
        $labels = array_diff_key($sample['labels'], array_flip(['thread id', 'thread name', 'end_timestamp_ns']));
        $events[$end] = [...$sample['stack'], $sample['value'], sorted($labels)];
    }
    same([
        100 => ['[idle]', 100_000, ['event' => 'idle']],
        150 => ['[gc]', 50_000, ['event' => 'gc', 'gc collected' => 12, 'gc reason' => 'induced', 'gc runs' => 1]],
        230 => ['[include]', 30_000, ['event' => 'compilation', 'filename' => '/app/a.php']],
        305 => ['[eval]', 5_000, ['event' => 'compilation']],
        400 => ['[fatal]', 1, ['event' => 'fatal', 'message' => 'memory limit']],
        500 => ['[opcache restart]', 1, ['event' => 'opcache_restart', 'reason' => 'out of memory']],
        600 => ['[thread start]', 1, ['event' => 'thread start']],
        700 => ['[thread stop]', 1, ['event' => 'thread stop']],
        30_000 => ['[idle]', 20_000_000, ['event' => 'sleeping']],
        40_000 => ['[idle]', 10_000_000, ['event' => 'select']],
    ], sorted($events));
});

test('an event names its fiber, a fatal error its line, and only the types tell files from sockets', function () {
    $server = new Server('datadog');
    $inFiber = ['/app/index.php', '[fiber]', 'job /app/job.php:4', 'usleep'];
    spool(fpm_worker(1)->sleep($inFiber, 10_000)->io(['fread'], 'read', 'socket', 7)
        ->event(Recording::FATAL, 20_000, text: 'error', stack: $inFiber)
        ->event(Recording::FATAL, 30_000, text: 'error', stack: ['main /app/other.php:8'])
        ->event(Recording::FATAL, 40_000, text: 'compile error', stack: ['[php]']));
    ship($server)->ok();
    same(['[fatal]' => 3, '[idle]' => 10_000_000], $server->totals('timeline'));
    same(['' => 2, 'job' => 10_000_001], $server->totals('timeline', 'fiber'));
    $places = $server->profiles()[0]['places'];
    sort($places['[fatal]']);
    same([['/app/job.php:4', '/app/other.php:8', ':0'], [':0']], [$places['[fatal]'], $places['[idle]']]);
    same(['thread id', 'thread name'], array_keys($server->samples('socket-read-size')[0]['labels']));
});

test('the application starts no later than samples that are older than their segment', function () {
    $server = new Server('datadog');
    $worker = (new Recording(1, Recording::START))->alloc(['md5'], 1, time: -1_500_000);
    spool($worker);
    ship($server)->ok();
    same('2024-01-02T03:04:03Z', $server->profiles()[0]['event']['info']['application']['start_time']);
});

test('past the limit on detail, samples are merged, totals stay whole and fatal errors are kept', function () {
    $server = new Server('datadog');
    $worker = fpm_worker(1);
    foreach (range(1, 100) as $i) {
        $worker->cpu(['md5'], 10);
    }
    spool($worker->event(Recording::GC, 5, 5, text: 'engine')->event(Recording::FATAL, 9, text: 'error'));
    contains('past 30 samples', ship($server, ['--max-detail', '30'])->ok()->stderr);
    same(31, count($server->samples('cpu')));
    same([0 => 700_000, 1 => 300_000], $server->totals('cpu', 'thread id'));
    same(['[fatal]' => 1], $server->totals('timeline'));
});

test('the DD_ variables fill in what a recording lacks, and name an Agent on a Unix socket', function () {
    $server = new Server('datadog', 'unix://' . scratch('apm.socket'));
    $deep = [...array_fill(0, 600, 'recurse /app/r.php:2'), 'leaf'];
    spool(fpm_worker(1, null)->cpu($deep, 1, request: 1)->request(1, '/cart')->event(Recording::IDLE, 0, 9));
    spool(fpm_worker(2, null)->cpu($deep, 1));
    spool(fpm_worker(3, 'own')->meta('env', 'own')->meta('label.team', 'own')->cpu(['md5'], 4));
    start_agent(['--to', 'datadog', '--once', 'spool'], [
        'DD_TRACE_AGENT_URL' => $server->url, 'DD_SERVICE' => 'shop', 'DD_ENV' => 'prod', 'OTEL_SERVICE_NAME' => 'no',
        'DD_TAGS' => 'team:web version:7 url:http://x', 'DD_GIT_REPOSITORY_URL' => 'https://me:pw@git.test/a.git',
        'DD_PROFILING_TIMELINE_ENABLED' => 'false', 'DD_PROFILING_ENDPOINT_COLLECTION_ENABLED' => '0',
    ])->wait()->ok();
    same(['own' => 4_000, 'shop' => 2_000], $server->totals('cpu', 'service'));
    same(['own' => 4_000, 'prod' => 2_000], $server->totals('cpu', 'env'));
    same(['own' => 4_000, 'web' => 2_000], $server->totals('cpu', 'team'));
    $everywhere = ['version' => 7, 'url' => 'http://x', 'git.repository_url' => 'https://git.test/a.git'];
    foreach ($everywhere + ['end_timestamp_ns' => '', 'trace endpoint' => ''] as $label => $value) {
        same([$value => 6_000], $server->totals('cpu', $label), $label);
    }
    same([], $server->profiles('timeline'));
    same(null, $server->profiles()[0]['event']['endpoint_counts']);
    same(['' => 2_000, 3 => 4_000], $server->totals('cpu', 'process_id'));
    $stack = $server->samples('cpu')[0]['stack'];
    same(['[truncated]', 'leaf', 512], [$stack[0], end($stack), count($stack)]);
});

test('an unnamed service is called as Datadog calls it, at DD_AGENT_HOST and its port', function () {
    $server = new Server('datadog');
    spool(fpm_worker(1, null)->cpu(['md5'], 1));
    spool(worker(2, null)->meta('sapi', 'cli')->meta('command', '/app/bin/console')->cpu(['md5'], 2));
    $env = ['DD_AGENT_HOST' => '127.0.0.1', 'DD_TRACE_AGENT_PORT' => parse_url($server->url, PHP_URL_PORT)];
    start_agent(['--to', 'datadog', '--once', 'spool'], $env)->wait()->ok();
    same(['console' => 2_000, 'web.request' => 1_000], $server->totals('cpu', 'service'));
});

test("the container is named as each runtime names it, or else by its cgroup's inode", function () {
    $unshare = [program('unshare'), '--map-root-user', '--mount', '--cgroup', 'sh', '-ec'];
    $disguise = 'mount --bind cgroup /proc/$$/cgroup; mount --bind tree /sys/fs/cgroup; exec "$@"';
    array_map('scratch', ['cgroup', 'tree/memory/tasks', 'tree/app/tasks'], ['', '', '']);
    run([...$unshare, $disguise, 'sh', 'true'], cwd: scratch())->status === 0 || skip('no namespaces here');
    [$docker, $outer, $task] = [hash('sha256', 'inner'), hash('sha256', 'outer'), md5('task')];
    [$uuid, $garden] = ['0a1b2c3d-1111-2222-3333-444455556666', '0a1b2c3d-1111-2222-3333-4444'];
    $cases = [
        "2:cpu:/\n1:memory:/docker/$docker" => "ci-$docker",
        "0::/kubepods.slice/pod$uuid.slice/cri-containerd-$docker.scope" => "ci-$docker",
        "0::/machine.slice/libpod-$docker.scope/container" => "ci-$docker",
        "0::/docker/$docker/system.slice/php.service" => "ci-$docker",
        "1:cpu:/docker/$outer/docker/$docker" => "ci-$docker",
        "1:cpu:/ecs/$uuid/$docker" => "ci-$docker",
        "1:cpu:/ecs/$task/$task-2570323110\n0::/" => "ci-$task-2570323110",
        "1:cpu:/jobs/$uuid" => "ci-$uuid",
        "1:cpu:/garden/$garden" => "ci-$garden",
        '0::/' => 'in-' . fileinode(scratch('tree')),
        '0::/app' => 'in-' . fileinode(scratch('tree/app')),
        "2:cpu:/\n1:memory:/\n0::/" => 'in-' . fileinode(scratch('tree/memory')),
        "0::/kubepods/pod$uuid/absent" => null,
    ];
    $server = new Server('datadog');
    $worker = worker(1);
    foreach (array_keys($cases) as $cgroups) {
        scratch('cgroup', "$cgroups\n");
        spool($worker->alloc(['md5'], 1));
        $agent = [built('sonde'), 'agent', '--to', 'datadog', '--url', $server->url, '--once', 'spool'];
        run([...$unshare, $disguise, 'sh', ...$agent], agent_environment(), cwd: scratch())->ok();
    }
    $entities = array_map(fn ($request) => $request['headers']['datadog-entity-id'] ?? null, $server->requests());
    same($cases, array_combine(array_keys($cases), $entities));
});
