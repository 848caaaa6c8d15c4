<?php

declare(strict_types=1);

require_once __DIR__ . '/support/servers.php';

const ARTICLE = '/index.php?title=Sample';

test('MediaWiki under load is profiled with nothing lost, and one boosted page gets the promised samples', function () {
    $site = mediawiki(['endpoint_keys' => 'title,action'], pool: ['pm.max_children' => 2]);
    contains('Section 12', $site->get(ARTICLE));
    $answers = 1 + $site->load(ARTICLE, 8);

    $site->spool->await($answers);
    $report = $site->spool->report();
    same(['GET /index.php?title=Sample'], array_column($report['endpoints'], 'name'));
    within($answers + 1, $report['requests']['web'], 1, 'requests, of which wrk abandons up to two');
    same([], array_filter($report['counters'], fn ($name) => $name !== 'doubts', ARRAY_FILTER_USE_KEY));
    within(1, $report['totals']['wall'] / $report['endpoints'][0]['duration'], 0.05, 'sampled over measured time');
    within(1, $report['totals']['cpu'] / $report['endpoints'][0]['cpu'], 0.05, 'sampled over measured CPU');
    foreach (['cpu', 'alloc', 'heap-peak'] as $type) {
        $share = $site->spool->total('MediaWiki::run', $type) / $report['totals'][$type];
        check($share > 0.4, "MediaWiki::run has most of $type, not $share");
    }
    $compiled = $report['events']['compile']['count'];
    check($compiled > 300 && $compiled < 3000, "opcache's hits are no compilations: there are $compiled");

    // The workers are idle by now, so the page also shows that a boost is in force from a request's start.
    sleep(2);
    sonde('boost', '--hz', 5000, '--for', '30s', $site->spool->path)->ok();
    $site->get(ARTICLE . '&action=view');
    $filter = ['--label', 'endpoint=GET /index.php?title=Sample&action=view'];
    [$page] = $site->spool->await(1, ...$filter);
    $samples = $site->spool->report('wall', ...$filter)['samples'];
    // Time spent waiting for a CPU is the machine's doing, and then the sampler waits too.
    $promised = 5000 * $page['cpu_us'] / 1e6;
    check($samples['wall'] >= 0.8 * $promised, "$samples[wall] samples are 80% of the $promised promised");
    $site->stop();
});
