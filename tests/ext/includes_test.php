<?php

declare(strict_types=1);

// Checks a made-up tree. Each file is given as the list of what it includes.
$checkIncludes = function (string $tree, array $files) {
    $checkout = scratch(bin2hex(random_bytes(4)));
    foreach ($files as $name => $includes) {
        is_dir(dirname("$checkout/$name")) || mkdir(dirname("$checkout/$name"), recursive: true);
        file_put_contents("$checkout/$name", array_map(fn (string $what): string => "#include $what\n", $includes));
    }
    return run([PHP_BINARY, root('scripts/check-includes'), $tree], cwd: $checkout);
};

test('includes may point down, sideways and out of the project', function () use ($checkIncludes) {
    $result = $checkIncludes('ext', [
        'ext/probes/a.c' => ['"a.h"', '"b.h"', '"php.h"', '<errno.h>'],
        'ext/probes/a.h' => ['"engine/a.h"'],
        'ext/probes/b.h' => ['"engine/a.h"'],
        'ext/engine/a.h' => [],
    ]);
    same('', $result->ok()->stderr);
});

test('an include that points upwards is named, however it is written', function () use ($checkIncludes) {
    foreach (['"runtime/b.h"', '"../runtime/b.h"', '<runtime/b.h>'] as $include) {
        $result = $checkIncludes('ext', ['ext/probes/a.h' => ['<errno.h>', $include], 'ext/runtime/b.h' => []]);
        same("ext/probes/a.h:2: includes ext/runtime/b.h, from a higher layer\n", $result->exits(1)->stderr);
    }
});

test('a cycle between modules is named once, though no header takes part twice', function () use ($checkIncludes) {
    $result = $checkIncludes('ext', [
        'ext/probes/a.c' => ['"a.h"', '"b.h"'],
        'ext/probes/a.h' => [],
        'ext/probes/b.h' => ['"c.h"'],
        'ext/probes/c.c' => ['"a.h"'],
        'ext/probes/c.h' => [],
    ]);
    same(<<<'TEXT'
        cycle: ext/probes/a -> ext/probes/b -> ext/probes/c -> ext/probes/a
            ext/probes/a.c:2: includes ext/probes/b.h
            ext/probes/b.h:1: includes ext/probes/c.h
            ext/probes/c.c:1: includes ext/probes/a.h

        TEXT, $result->exits(1)->stderr);
});

test('the command may include only the format from the extension', function () use ($checkIncludes) {
    $result = $checkIncludes('cli', [
        'cli/util/a.c' => ['"format/format.h"', '"recording/base.h"'],
        'ext/format/format.h' => [],
        'ext/recording/base.h' => [],
    ]);
    same("cli/util/a.c:2: includes ext/recording/base.h, from no layer of cli\n", $result->exits(1)->stderr);
});

test('a file in no layer and a tree that is not there fail the check', function () use ($checkIncludes) {
    contains('ext/loose.c: is in no layer', $checkIncludes('ext', ['ext/loose.c' => []])->exits(1)->stderr);
    contains('Usage', $checkIncludes('cli', ['ext/sonde.c' => []])->exits(2)->stderr);
});
