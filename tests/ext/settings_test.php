<?php

declare(strict_types=1);

use Sonde\Tests\Result;

require_once __DIR__ . '/support/extension.php';

const HZ = 'echo Sonde\stats()["hz"];';

/** Runs PHP with this text as its php.ini. */
function configured(string $ini, array $env, string ...$arguments): Result
{
    $php = array_diff(php_command(['log_level' => null]), ['-n']);
    $env += ['PHP_INI_SCAN_DIR' => '', 'DD_SERVICE' => null, 'DD_TAGS' => null];
    return run([...$php, '-c', scratch('php.ini', $ini), ...$arguments], $env, cwd: scratch())->ok();
}

function info(string $ini, array $env = []): string
{
    return configured($ini, $env, '--ri', 'sonde')->stdout;
}

test('php --ri sonde says whether it records, by which trigger and why, and where each value came from', function () {
    contains("Recording => off: sonde.dir is not set\n", info(''));
    $info = info("sonde.dir=spool\nsonde.hz=50\nsonde.probes=time,heap", ['SONDE_HZ' => 2000, 'DD_SERVICE' => 'shop']);
    contains('Recording => on, to ' . scratch('spool') . "\n", $info);
    contains("Trigger => interrupt: the rate is above the kernel's tick\nRate => 2000 Hz\n", $info);
    contains("Probe alloc => off: not in sonde.probes\nProbe heap => on\n", $info);
    contains("sonde.hz => 2000 => SONDE_HZ\nsonde.probes => time,heap => ini\n", $info);
    contains("sonde.service => shop => DD_SERVICE\n", $info);
    contains("sonde.max_depth => 512 => default\n", $info);
});

test('a rate is understood as people type it', function () {
    $rates = ['2000', ' 2000 ', '"2000"', "'2000'", '2k', '2 kHz', '2000Hz', '2000.0', "2000\r", "\u{a0}2000\u{a0}"];
    foreach ($rates as $rate) {
        contains("Rate => 2000 Hz\n", info('sonde.dir=spool', ['SONDE_HZ' => $rate]), "the rate '$rate'");
    }
});

test('a file as Windows saves it gives the same settings', function () {
    $ini = "sonde.dir = spool\nsonde.probes = \"Time, Alloc\" ; no heap\n"
        . "sonde.max_age = 1.5 h\nsonde.max_size = 64 MB\n";
    lacks('Problems', info($ini));
    same(info($ini), info("\u{feff}" . str_replace("\n", " \r\n", $ini)));
});

test('the usual ways to say no switch recording off', function () {
    foreach (['', 'off', '0', 'False'] as $no) {
        contains('Recording => off', info('sonde.dir=spool', ['SONDE_DIR' => $no]), "SONDE_DIR='$no'");
        contains('Recording => off', info("sonde.dir=$no"), "sonde.dir=$no");
    }
});

test('a tilde that no shell has expanded is the home directory', function () {
    contains('on, to ' . scratch('home/spool') . "\n", info('sonde.dir="~/spool"', ['HOME' => scratch('home')]));
});

test('each bad value gets one message that names it, and the program runs with the default', function () {
    $cases = [
        'hz=fast' => 'sonde.hz is ignored: it is "fast", and must be auto, or a number from 1 to 10000',
        'hz=0' => 'from 1 to 10000',
        'hz=-5' => 'it is "-5"',
        'hz=1,000' => 'it is "1,000"',
        'max_depth=99999999999999999999999' => 'from 4 to 2000',
        'probes=time,memory' => 'some of time, alloc, heap, exceptions, timeline, operations and retained',
        'trigger=timer' => 'auto, signal or interrupt',
        'alloc_share=10' => 'a share such as 0.1 or 10%',
        'alloc_interval=0' => 'a size such as 512K',
        'max_size=1,5G' => 'a size such as 512K',
        'max_age=forever' => 'a duration such as 90s',
        'labels=region' => 'key=value pairs',
        'log_level=loud' => 'off, error, warning or info',
        'service=' . str_repeat('x', 2000) => 'at most 1,024 bytes',
        'env=prod # for now' => 'a comment starts with ; in php.ini',
        'directory=spool' => 'sonde.directory is ignored: there is no such setting',
        'HZ=100' => 'sonde.HZ is ignored: there is no such setting',
    ];
    foreach ($cases as $line => $message) {
        $result = configured("sonde.dir=spool\nsonde.log_level=warning\nsonde.$line", [], '-r', HZ);
        same('100', $result->stdout);
        matches('/^sonde: sonde\.' . strtok($line, '=') . ' is ignored: .*\n$/D', $result->stderr);
        contains($message, $result->stderr);
    }
});

test('a bad variable gives way to php.ini, and its text cannot reach the terminal', function () {
    $env = ['SONDE_HZ' => "\e[2J\n9", 'SONDE_LOG_LEVEL' => 'warning'];
    $result = configured("sonde.dir=spool\nsonde.hz=50", $env, '-r', HZ);
    same('50', $result->stdout);
    $expected = 'auto, or a number from 1 to 10000';
    same("sonde: SONDE_HZ is ignored: it is \"?[2J?9\", and must be $expected\n", $result->stderr);
});

test('sonde.log_level=off silences the log, but php --ri still lists the problem', function () {
    $result = configured("sonde.dir=spool\nsonde.hz=fast\nsonde.log_level=off", [], '--ri', 'sonde');
    same('', $result->stderr);
    contains('Problems => sonde: sonde.hz is ignored', $result->stdout);
});
