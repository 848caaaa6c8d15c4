<?php

// `make test-dist` runs this: every verb of `make dist`'s command, in an empty root and in those that SONDE_TEST_ROOTS
// lists. Its answers are compared with those of the ordinary build.

declare(strict_types=1);

use Sonde\Tests\BareRoot;
use Sonde\Tests\Server;

require_once __DIR__ . '/BareRoot.php';
require_once __DIR__ . '/../agent/support/agent.php';

const DIST_WORKER = '<?php
    function hot() { for ($i = 0; $i < 1000; $i++) { md5(str_repeat("x", 30000)); } }
    $kept = array_map(fn ($i) => str_repeat("k", 10000 + $i), range(1, 500));
    do { hot(); echo "."; } while (isset($argv[1]));';

/** Answers each question for an IPv4 address with 127.0.0.1, and the others with nothing. */
const DIST_NAME_SERVER = '
    $socket = stream_socket_server("udp://$argv[1]:53", flags: STREAM_SERVER_BIND) or exit(1);
    echo "ready";
    while ($query = stream_socket_recvfrom($socket, 512, 0, $peer)) {
        $answer = str_ends_with($query, "\0\1\0\1") ? pack("nnnNnN", 0xc00c, 1, 1, 60, 4, ip2long("127.0.0.1")) : "";
        $counts = pack("n*", 0x8180, 1, $answer ? 1 : 0, 0, 0);
        stream_socket_sendto($socket, substr($query, 0, 2) . $counts . substr($query, 12) . $answer, 0, $peer);
    }';

function dist_spool(): void
{
    foreach (range(1, 4) as $pid) {
        spool(serve_request(worker($pid, age: 400))->cpu(['main /app/index.php:3', '注文::größe'], 5_000)->end());
    }
}

/** A back end with a certificate for one name, which is its own authority in authority.pem. */
function dist_secure_server(string $name): Server
{
    run([
        program('openssl'), 'req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', '/CN=back end',
        '-addext', "subjectAltName=$name", '-keyout', 'key.pem', '-out', 'authority.pem',
    ], cwd: scratch())->ok();
    $files = ['local_cert' => scratch('authority.pem'), 'local_pk' => scratch('key.pem')];
    return new Server('otlp', 'tls://127.0.0.1:0', $files);
}

function dist_ship(BareRoot $root, Server $to, string $host, string ...$options): Sonde\Tests\Result
{
    static $count = 0;
    $usual = ['--to', $to->backend, '--url', str_replace('127.0.0.1', $host, $to->url), '--state', 'state' . ++$count];
    return $root->sonde('agent', '--once', '--retry-for', 0, 'spool', ...$usual, ...$options);
}

/** The PHP under test and the one with musl, each with the extension that was built for it. */
function dist_phps(): array
{
    $musl = trim(run([root('scripts/get-php'), '8.4-musl'])->ok()->stdout);
    return [
        'glibc' => [php_binary(), built('sonde.so')],
        'musl' => [trim(run([$musl, '--php-binary'])->ok()->stdout), built('php-8.4-musl/sonde.so')],
    ];
}

test('the command needs no library and no dynamic linker', function () {
    $headers = run([program('readelf'), '-ld', built('dist/sonde')])->ok()->stdout;
    contains('LOAD', $headers);
    lacks('NEEDED', $headers);
    lacks('INTERP', $headers);
});

foreach ([null, ...preg_split('/\s+/', (string) getenv('SONDE_TEST_ROOTS'), -1, PREG_SPLIT_NO_EMPTY)] as $base) {
    $in = $base ? 'in Debian ' . trim(file_get_contents("$base/etc/debian_version")) : 'in an empty root';

    test("$in, report, diff and export say what the ordinary build says", function () use ($base) {
        $root = new BareRoot($base);
        dist_spool();
        spool(serve_request(worker(9)), 'after');
        $questions = [
            ['report', 'spool'], ['report', '--json', '--focus', 'Job[12]', 'spool'], ['diff', 'spool', 'after'],
            ['export', '-f', 'folded', '--threads', '4', 'spool'],
        ];
        foreach ($questions as $words) {
            $expected = run([built('sonde'), ...$words], ['TZ' => 'UTC'], cwd: scratch())->ok()->stdout;
            same($expected, $root->sonde(...$words)->ok()->stdout, implode(' ', $words));
        }
        $root->sonde('export', '-f', 'pprof', '-o', 'out.pprof', 'spool')->ok();
        contains('注文::größe', gzdecode(file_get_contents(scratch('out.pprof'))));
        $root->sonde('report', '--html', 'page.html', 'spool')->ok();
        contains('</html>', file_get_contents(scratch('page.html')));
    });

    test("$in, archive writes a history that both builds read", function () use ($base) {
        $root = new BareRoot($base);
        dist_spool();
        $expected = spool_totals('cpu');
        $root->sonde('archive', '--once', 'spool')->ok();
        run(['rm', '-r', scratch('spool/0')])->ok();
        $root->sonde('archive', '--check', 'spool')->ok();
        same($expected, spool_totals('cpu'));
        $folded = $root->sonde('export', '-f', 'folded', '-t', 'cpu', 'spool')->ok()->stdout;
        same(array_sum($expected), array_sum(folded($folded)));
    });

    test("$in, serve gives the page, a report and metrics", function () use ($base) {
        $root = new BareRoot($base);
        dist_spool();
        $server = $root->serve('spool');
        contains('</html>', $server->get('/'));
        contains('Job', $server->get('/api/report'));
        eventually(fn () => str_contains($server->request('/metrics')[1], '# TYPE sonde_'), 'there are metrics');
        $server->process->stop()->ok();
    });

    test("$in, agent ships by HTTP and HTTPS, to an address and to names in hosts and DNS", function () use ($base) {
        $root = new BareRoot($base);
        dist_spool();
        $resolver = '127.53.' . random_int(1, 254) . '.' . random_int(1, 254);
        eventually(start([PHP_BINARY, '-r', DIST_NAME_SERVER, $resolver])->stdout(...), 'the name server listens');
        $root->write('/etc/resolv.conf', "nameserver $resolver\n");
        $root->write('/etc/hosts', "127.0.0.1 listed.test\n");
        foreach (['127.0.0.1' => 'IP', 'listed.test' => 'DNS', 'asked.test' => 'DNS'] as $host => $kind) {
            foreach ([new Server('pyroscope'), new Server('datadog'), dist_secure_server("$kind:$host")] as $server) {
                dist_ship($root, $server, $host, '--ca-file', 'authority.pem')->ok();
                same_totals($server);
            }
        }
    });

    test("$in, agent trusts the system's authorities, for the names that they certify", function () use ($base) {
        $root = new BareRoot($base);
        dist_spool();
        $root->write('/etc/hosts', "127.0.0.1 listed.test other.test\n");
        $server = dist_secure_server('DNS:listed.test');
        contains('--ca-file', dist_ship($root, $server, 'listed.test')->exits(1)->stderr);
        $root->copy(scratch('authority.pem'), '/etc/ssl/certs/ca-bundle.crt');
        foreach (['other.test', '127.0.0.1'] as $uncertified) {
            contains('--ca-file', dist_ship($root, $server, $uncertified)->exits(1)->stderr);
        }
        same([], $server->requests());
        dist_ship($root, $server, 'listed.test')->ok();
        same_totals($server);
    });

    foreach (['glibc', 'musl'] as $libc) {
        test("$in, run, top, boost, heap and doctor work with a PHP on $libc", function () use ($base, $libc) {
            $root = new BareRoot($base);
            $php = $root->addPhp(...dist_phps()[$libc]);
            scratch('worker.php', DIST_WORKER);
            $root->sonde('run', '-o', 'run.sonde', '--', ...$php, ...['worker.php'])->ok();
            contains(';hot;md5 ', $root->sonde('export', '-f', 'folded', 'run.sonde')->ok()->stdout);

            $options = ['-d', 'extension=/usr/local/lib/sonde/sonde.so', '-d', 'sonde.dir=/scratch/spool'];
            $worker = $root->start(...$php, ...$options, ...['worker.php', 'forever']);
            eventually(fn () => str_contains($root->sonde('top', '--once', 'spool')->stdout, 'md5'), 'top shows md5');
            contains('sampling at 1,000 Hz', $root->sonde('boost', '--for', '1s', 'spool')->ok()->stderr);
            contains('$kept', $root->sonde('heap', '--timeout', '50s', 'spool')->ok()->stdout);
            contains('in 1 file, last written', $root->sonde('doctor', 'spool')->stdout);
            check($worker->running(), 'the worker has survived');
        });
    }
}
