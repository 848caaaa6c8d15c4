<?php

declare(strict_types=1);

use Sonde\Tests\Site;

require_once __DIR__ . '/../ext/support/accuracy.php';
require_once __DIR__ . '/support/servers.php';

alone();

/** Each part computes and sleeps, and tells what that took. */
const PARTS_PAGE = '
    function work($ms) { for ($left = $ms; $left > 0; $left -= 12) { burn(mt_rand(4, 12)); usleep(mt_rand(1, 7000)); } }
    function quick($ms) { work($ms); } function early($ms) { work($ms); } function late($ms) { work($ms); }
    foreach ($_GET as $part => $ms) {
        [$wall, $cpu] = [hrtime(true), cpu_ns()];
        $part($ms);
        $took[$part] = ["wall" => hrtime(true) - $wall, "cpu" => cpu_ns() - $cpu];
    }
    echo json_encode($took);';

function time_samples(Site $site, string $endpoint): int
{
    return $site->spool->report('wall', '--label', "endpoint=GET $endpoint")['samples']['wall'];
}

/** Keeps so many requests running, with the paths in turn. Returns what each part took in all, by type. */
function keep_busy(Site $site, array $paths, int $seconds, int $at_once = 2): array
{
    $truth = [];
    for ($open = [], $sent = 0, $end = hrtime(true) + $seconds * 1e9; $open || hrtime(true) < $end;) {
        while (count($open) < $at_once && hrtime(true) < $end) {
            $open[$sent] = $site->send($paths[$sent % count($paths)]);
            $sent++;
        }
        $answered = $open;
        stream_select($answered, $none, $none, 10);
        foreach ($answered as $index => $connection) {
            foreach (json_decode($site->receive($connection)[1], true) as $part => $took) {
                $truth['wall'][$part] = ($truth['wall'][$part] ?? 0) + $took['wall'];
                $truth['cpu'][$part] = ($truth['cpu'][$part] ?? 0) + $took['cpu'];
            }
            unset($open[$index]);
        }
    }
    return $truth;
}

foreach (['under load' => 2, 'with more work than cores' => 8] as $name => $workers) {
    test("$name, short requests and both halves of slow ones keep their shares", function () use ($workers) {
        page('index.php', PARTS_PAGE);
        $site = fpm(pools: ['www' => ['pm.max_children' => $workers]]);
        $pages = ['/slow?early=200&late=200', ...array_fill(0, 16, '/short?quick=24')];
        // Fewer workers give fewer samples in a second.
        $truth = keep_busy($site, $pages, $workers === 2 ? 90 : 45, $workers);
        $site->stop(SIGQUIT);

        foreach ($truth as $type => $parts) {
            $found = array_map(fn ($part) => $site->spool->total($part, $type), array_keys($parts));
            foreach (array_combine(array_keys($parts), $found) as $part => $time) {
                [$true, $share] = [percent($parts[$part], array_sum($parts)), percent($time, array_sum($found))];
                figure('%s of %s: truth %.1f, found %.1f', $type, $part, $true, $share);
                within($true, $share, 2, "the share of $type time in $part");
            }
            figure('all %s time: %.1f%%', $type, $all = percent(array_sum($found), array_sum($parts)));
            within(100, $all, 3, "all $type time");
        }
        $rate = time_samples($site, '/short') / $truth['wall']['quick'] * 1e9;
        figure('%.1f samples a second in short requests', $rate);
        check($rate < 50, "$rate samples a second in short requests are few");
    });
}

test('under load, allocations are sampled about as seldom as time, and keep their total', function () {
    page('index.php', 'function churn($size) {
        for ($i = 0; $i < 40000; $i++) { $GLOBALS["text"] = str_repeat("x", $size); }
    } churn(990 + count($_GET));');
    $site = fpm(['alloc_share' => '50%']);
    $site->load('/warm', 8);
    $requests = $site->load('/busy', 20);
    $site->stop(SIGQUIT);

    $report = $site->spool->report('alloc', '--focus', '^churn$', '--label', 'endpoint=GET /busy');
    $samples = $report['samples']['alloc'];
    figure('%d samples', $samples);
    check($samples > 100 && $samples < 20 * 50, "$samples samples in 20 s are few");
    within(1, $report['totals']['alloc'] / ($requests * 40000 * 1016), 6 / sqrt($samples), 'the part that was found');
});

test('the rate falls under load, but not for a slow request, a boost or a quiet server', function () {
    page('index.php', PARTS_PAGE);
    $site = fpm();
    $rate_of = function (string $name) use ($site): float {
        $report = $site->spool->report('wall', '--label', "endpoint=GET /$name");
        return $report['samples']['wall'] / $report['totals']['wall'] * 1e9;
    };
    keep_busy($site, ['/warm?quick=24'], 6);
    for ($i = 0; $i < 3; $i++) {
        keep_busy($site, ['/busy?quick=24'], 3);
        $site->get('/slow?late=1000');
    }
    sonde('boost', '--hz', 100, $site->spool->path)->ok();
    keep_busy($site, ['/noticing?quick=24'], 2);
    keep_busy($site, ['/boosted?quick=24'], 3);
    sonde('boost', '--stop', $site->spool->path)->ok();
    sleep(2);
    $site->get('/quiet?quick=120');
    $site->get('/quiet?quick=120');
    $site->get('/quiet?quick=120');
    $site->stop(SIGQUIT);

    check($rate_of('busy') < 50, "{$rate_of('busy')} Hz under load is low");
    check($rate_of('slow') > 70, "{$rate_of('slow')} Hz in a slow request is high");
    check($rate_of('boosted') > 75, "{$rate_of('boosted')} Hz in a boost is high");
    check($rate_of('quiet') > 55, "{$rate_of('quiet')} Hz after a pause is high");
});

test('a number fixes the rate under load', function () {
    page('index.php', PARTS_PAGE);
    $site = fpm(['hz' => 100]);
    keep_busy($site, ['/warm?quick=24'], 4);
    $truth = keep_busy($site, ['/busy?quick=24'], 3);
    $site->stop(SIGQUIT);
    $rate = time_samples($site, '/busy') / $truth['wall']['quick'] * 1e9;
    check($rate > 75, "$rate Hz is high");
});
