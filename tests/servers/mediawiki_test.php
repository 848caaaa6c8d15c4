<?php

declare(strict_types=1);

require_once __DIR__ . '/support/servers.php';

alone();

const ARTICLE = '/index.php?title=Sample';

test('MediaWiki under load is profiled with nothing lost, and one boosted page gets the promised samples', function () {
    $site = mediawiki(['endpoint_keys' => 'title,try'], pool: ['pm.max_children' => 2]);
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

    // The workers are idle by then, so the first page also shows that a boost is in force from a request's start.
    sleep(2);
    sonde('boost', '--hz', 5000, '--for', '5m', $site->spool->path)->ok();
    // Other programs can keep the sampler from a core, which only ever lowers the yield. So a few pages may be tried.
    for ($yields = [], $try = 'a'; max([0, ...$yields]) < 0.8; $try++) {
        check(count($yields) < 20, 'a page gets 80% of the promised samples: ' . implode(' ', $yields));
        $site->get(ARTICLE . "&try=$try");
        $filter = ['--label', 'endpoint=GET ' . ARTICLE . "&try=$try"];
        [$page] = $site->spool->await(1, ...$filter);
        $yields[] = $site->spool->report('cpu', ...$filter)['samples']['cpu'] / (5000 * $page['cpu_us'] / 1e6);
        check($yields[0] > 0.25, "the first page is boosted, with a yield of $yields[0]");
    }
    $site->stop();
});
