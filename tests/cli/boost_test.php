<?php

declare(strict_types=1);

function boostSpool(): string
{
    return dirname(scratch('a spool/33/1-1-00.sonde', ''), 2);
}

test('a boost is a private file whose size is the rate and whose time is the end', function () {
    $spool = boostSpool();
    $before = time();
    $result = sonde('boost', '--hz', 5000, '--for', '30s', $spool)->ok();
    $status = lstat("$spool/boost");
    same([5000, 0100600], [$status['size'], $status['mode']]);
    check($status['mtime'] >= $before + 30 && $status['mtime'] <= time() + 30, 'it ends in 30 s');
    same(['.', '..', '33', 'boost'], scandir($spool));
    same('', $result->stdout);
    matches('/5,000 Hz until \d{4}-.*JIT/', $result->stderr);
    contains("'$spool'", $result->stderr);

    contains('has ended', sonde('boost', '--stop', $spool)->ok()->stderr);
    same(['.', '..', '33'], scandir($spool));
    contains('no boost is running', sonde('boost', '--stop', $spool)->ok()->stderr);
});

test('the longest boost stays within the limit, and replaces a link instead of following it', function () {
    $spool = boostSpool();
    symlink(scratch('other', 'kept'), "$spool/boost");
    sonde('boost', '--for', '1h', $spool)->ok();
    same('kept', file_get_contents(scratch('other')));
    same(1000, lstat("$spool/boost")['size']);
    check(lstat("$spool/boost")['mtime'] <= time() + 3600, 'it ends within the hour');
});

test('boost refuses bad values and wrong directories, and leaves nothing behind', function () {
    $spool = boostSpool();
    $wrong = [['--hz', 0], ['--hz', 10001], ['--hz', 'fast'], ['--for', 30], ['--for', '0s'], ['--for', '61m']];
    foreach ($wrong as [$option, $value]) {
        contains($option, sonde('boost', $option, $value, $spool)->exits(2)->stderr);
    }
    sonde('boost')->exits(2);
    sonde('boost', '--stop', '--hz', 100, $spool)->exits(2);
    contains('No such file', sonde('boost', "$spool/missing")->exits(1)->stderr);
    contains('Not a directory', sonde('boost', "$spool/33/1-1-00.sonde")->exits(1)->stderr);
    contains('the one above', sonde('boost', "$spool/33")->exits(1)->stderr);
    same(['.', '..', '33'], scandir($spool));
});

test('boost says what to do about a spool that the user may not write', function () {
    $spool = boostSpool();
    $command = [built('sonde')];
    if (fileowner($spool) === 0) {
        chmod(scratch(), 0755);
        copy(built('sonde'), scratch('sonde'));
        chmod(scratch('sonde'), 0755);
        $command = [program('setpriv'), '--reuid=65534', '--regid=65534', '--clear-groups', scratch('sonde')];
    }
    chmod($spool, 0555);
    defer(fn () => chmod($spool, 0755));
    contains('you may not write', run([...$command, 'boost', $spool])->exits(1)->stderr);
});
