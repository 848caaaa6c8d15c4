<?php

// Endpoints that differ only in a slug.

declare(strict_types=1);

use Sonde\Tests\Recording;

require_once __DIR__ . '/support/server.php';

/** @param array<string, int> $counts */
function visited(array $counts): Recording
{
    $recording = new Recording();
    $id = 0;
    foreach ($counts as $endpoint => $count) {
        while ($count--) {
            $recording->cpu(['/a.php'], 1000, request: ++$id)->request($id, $endpoint, duration: 1000);
        }
    }
    return $recording;
}

function numbered(string $pattern, int $values, int $count): array
{
    return array_fill_keys(array_map(fn (int $i) => sprintf($pattern, "word$i"), range(1, $values)), $count);
}

function folded_counts(array $counts, string ...$options): array
{
    return array_column(report_of(visited($counts), '--details', ...$options)['endpoints'], 'count', 'name');
}

test('a position with many rarely seen values is folded, and its busy values are not', function () {
    $counts = numbered('GET /blog/%s/', 60, 2) + numbered('GET /blog/%s/feed/', 25, 1)
        + numbered('POST /blog/%s/', 2, 1) + ['GET /blog/about/' => 50, 'GET /blog/' => 3, 'GET /blog/{id}/' => 1];
    same(
        [
            'GET /blog/{*}/' => 120, 'GET /blog/about/' => 50, 'GET /blog/{*}/feed/' => 25, 'GET /blog/' => 3,
            'POST /blog/word1/' => 1, 'POST /blog/word2/' => 1, 'GET /blog/{id}/' => 1,
        ],
        folded_counts($counts),
    );
    matches('~^ +120 .* GET /blog/\{\*\}/$~m', text_of(visited($counts)));
    contains('GET /blog/{*}/', text_of(visited($counts), '--by', 'endpoint'));
    same($counts, array_replace($counts, array_column(report_of(visited($counts))['endpoints'], 'count', 'name')));
    same(count($counts), count(report_of(visited($counts))['endpoints']), "the JSON's recorded endpoints");
});

test('several positions fold, and a query stays', function () {
    $repositories = array_fill_keys(array_map(fn (int $i) => "/user$i/repo$i?tab=" . ($i % 2), range(1, 40)), 1);
    same(['/{*}/{*}?tab=1' => 20, '/{*}/{*}?tab=0' => 20], folded_counts($repositories));
    same(['GET /p/{*}' => 6000], folded_counts(numbered('GET /p/%s', 200, 30)));
});

test('routes, scripts and names that are no paths stay apart', function () {
    $kept = [
        numbered('GET /%s', 39, 1), numbered('GET /a/%s', 19, 1), numbered('GET /%s', 40, 11),
        numbered('GET /admin/%s.php', 40, 1),
        numbered('App\Test::%s', 40, 1), numbered('import a/%s', 40, 1),
    ];
    foreach ($kept as $counts) {
        same($counts, folded_counts($counts));
    }
});

test('a filter takes the folded name and the recorded one', function () {
    $counts = numbered('GET /blog/%s', 30, 1) + ['GET /blog/a/b' => 1, 'GET /blog/' => 1, 'GET /cart' => 1];
    same(['GET /blog/{*}' => 30], folded_counts($counts, '--label', 'endpoint=GET /blog/{*}'));
    same(['GET /blog/word7' => 1], folded_counts($counts, '--label', 'endpoint=GET /blog/word7'));
});

test('findings and stories are of the folded endpoint, in JSON too', function () {
    $recording = shop(100, function (Visit $visit) {
        $visit->id % 20 || $visit->spend([own('remote', 9), 'usleep'], 100, 'sleep');
        return "GET /blog/word$visit->id";
    });
    $report = report_of($recording);
    same([['tail', 'GET /blog/{*}']], array_map(fn ($each) => [$each['code'], $each['endpoint']], $report['findings']));
    contains($report['findings'][0]['command'], text_of($recording));
    contains('of the 100 requests to GET /blog/{*}', text_of($recording, '--request', $report['slowest'][0]['id']));
});
