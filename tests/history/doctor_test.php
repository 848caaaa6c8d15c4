<?php

declare(strict_types=1);

require_once __DIR__ . '/support.php';
require_once __DIR__ . '/../cli/support/warnings.php';

test('doctor says how far back the data goes, and how to keep more', function () {
    mt_srand(14);
    finished(days_ago(9));
    $said = doctor_on('spool');
    matches('/ok +its recordings go back to .* \(9 days ago\)/', $said);
    matches("/note +there is no history.*\n.*sonde archive \S*spool'/", $said);
    archive('--max-age', '14d', '--max-size', '500M');
    evict();
    finished(days_ago(2));
    $said = doctor_on('spool');
    matches('/ok +its recordings go back to .* \(2 days ago\)/', $said);
    matches('/ok +its history goes back to .* \(9 days ago\)/', $said);
    matches('/ok +the history takes \S+ KiB of 500 MiB, and keeps up to 14 days/', $said);
    matches('/ok +it was last archived at /', $said);
    lacks('no history', $said);
});

test('doctor warns of a quick turnover only if that has cost data', function () {
    finished(days_ago(1));
    note_eviction(time() - 60, time() - 30);
    matches("/note +it turns over faster than sonde.max_age.*\n.*sonde archive/", doctor_on('spool'));
    archive();
    $said = doctor_on('spool');
    matches('/ok +recordings are evicted when .* archived by then/', $said);
    lacks('turns over', $said);
    note_eviction(time() - 60, microtime(true));
    matches('/problem +it turns over faster than it is archived/i', doctor_on('spool'));
    archive();
    matches('/note +it turns over faster than it is archived/', doctor_on('spool'));
});

test('doctor says that the archiver has stopped', function () {
    finished(days_ago(1));
    run([program('faketime'), '-f', '-3h', built('sonde'), 'archive', '--once', 'spool'], [
        'ASAN_OPTIONS' => getenv('ASAN_OPTIONS') . ':verify_asan_link_order=0',
    ], cwd: scratch())->ok();
    matches("/note +it was last archived at .* \(3h[^)]* ago\)\n.*sonde archive/", doctor_on('spool'));
});

test('doctor finds damage, and a history that others could have forged', function () {
    finished(days_ago(1));
    archive();
    file_put_contents(store(), substr_replace(file_get_contents(store()), 'damage', -100, 6));
    matches("/problem +its history cannot be used: it is damaged.*\n.*archive --check/i", doctor_on('spool'));
    sonde('archive', '--check', 'spool')->ok();
    $said = doctor_on('spool');
    matches("/note +the history was mended.*\n.*rm \S*history.db.damaged/", $said);
    lacks('cannot be used', $said);
    chmod(store(), 0666);
    matches('/problem +its history cannot be used: other users may write/i', doctor_on('spool'));
});
