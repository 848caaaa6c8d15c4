<?php

declare(strict_types=1);

use Sonde\Tests\Recording;

const SECOND = 1_000_000;

/** The milliseconds since 1970 of so many seconds into a test's recordings. */
function ms_at(float $seconds): int
{
    return intdiv(Recording::START, 1_000_000) + (int) ($seconds * 1000);
}

/** A process of the shop that starts so many seconds in. */
function shop_process(string $version, int $start, array $meta = [], int $sequence = 0): Recording
{
    $recording = new Recording(start: Recording::START + $start * SECOND * 1000, sequence: $sequence);
    $meta += ['service' => 'shop', 'env' => 'prod', 'version' => $version, 'host' => 'web1'];
    foreach ($meta + ['probes' => 'time,operations'] as $key => $value) {
        $recording->meta($key, $value);
    }
    return $recording;
}

/** Adds to the spool a worker that serves /cart, /search and /home once a second. Returns the spool. */
function add_shop(
    string $version,
    int $start,
    int $seconds,
    int $taxTime = 1,
    int $queries = 2,
    array $meta = [],
): string {
    $recording = shop_process($version, $start, $meta);
    $main = '/app/index.php';
    for ($id = 1; $id <= 3 * $seconds; $id++) {
        $endpoint = ['/home', '/cart', '/search'][$id % 3];
        $begin = $time = intdiv(($id - 1) * SECOND, 3);
        $work = array_fill(0, 4 + $id % 2, 'App\Page::render /app/Page.php:7');
        array_push($work, ...array_fill(0, $endpoint === '/cart' ? $taxTime : 1, 'App\Tax::apply /app/Tax.php:12'));
        foreach ($work as $frame) {
            $recording->cpu([$main, $frame], 10_000, time: $time += 10_000, request: $id);
        }
        $asker = [$main, 'App\Catalog::find /app/Catalog.php:31', 'PDO::query'];
        $count = $endpoint === '/search' ? $queries : 2;
        $recording->calls($asker, ['sql', 'SELECT * FROM items WHERE id = ?'], $count, 10, time: $time, request: $id);
        $recording->request($id, $endpoint, $begin, $time - $begin, $time - $begin);
    }
    return into_spool($recording->end());
}

function into_spool(Recording $recording): string
{
    is_dir(scratch('spool')) || mkdir(scratch('spool'));
    $recording->save(scratch('spool/' . bin2hex(random_bytes(8)) . '.sonde'));
    return scratch('spool');
}

/** The payload of an offline page, and its numbers. */
function page_parts(string $html): array
{
    [, $payload, $numbers] = matches('~id="payload">(.*)</script>\n<script [^>]*id="columns">(.*)</script>~', $html);
    return [json_decode($payload, true, flags: JSON_THROW_ON_ERROR), gzuncompress(base64_decode($numbers, true))];
}

function is_alive(int $pid): bool
{
    return (bool) preg_match('/\) [^Z]/', (string) @file_get_contents("/proc/$pid/stat"));
}
