<?php

declare(strict_types=1);

require_once __DIR__ . '/support/accuracy.php';

alone();

$run = fn (string $code, array $settings = []) => profile(
    php_script($code),
    settings: $settings + ['probes' => 'alloc'],
    ini: ['memory_limit' => '1G'],
    variant: 'debug-stats',
)->ok();

// Five standard errors. When the interval widens the late samples weigh more, so fewer count in effect; and it does
// widen a little whenever the writer is kept waiting.
$error = fn (int $samples, bool $widens = false) => 1 + 500 / sqrt($samples / ($widens ? 10 : 1.5));

$compare = function (array $report, bool $widens = false) use ($error): void {
    $samples = $report['samples']['alloc'];
    $bytes = percent($report['totals']['alloc'], $report['counters']['exact.bytes']);
    $count = percent($report['totals']['alloc-count'], $report['counters']['exact.allocations']);
    figure('bytes %.1f%%, count %.1f%%, %d samples', $bytes, $count, $samples);
    same(0, $report['counters']['dropped.samples'] ?? 0, 'the number of dropped samples');
    within(100, $bytes, $error($samples, $widens), 'bytes as a percentage of the exact number');
    within(100, $count, $error($samples, $widens), 'blocks as a percentage of the exact number');
};

// A string has 25 bytes around its text, rounded up to 8.
$block = fn (int $size) => '$t = str_repeat("x", ' . $size - 32 . ');';

foreach ([40, 256, 3000, 20000, 32768, 70000] as $size) {
    test("blocks of $size bytes add up to the exact counters", function () use ($run, $compare, $block, $size) {
        // The script's compilation is a few small blocks. At a long interval, one sample of them would count thousands.
        $code = "for (\$i = 0; \$i < 100000; \$i++) { {$block($size)} }";
        $focus = $size >= 3000 ? ['--focus', '^str_repeat$'] : [];
        $compare($run($code, ['alloc_interval' => 20 * $size])->report('alloc', ...$focus));
    });
}

test('blocks of 16 bytes add up to the exact counters', function () use ($run, $compare) {
    // One element of a fixed array.
    $code = '$array = new SplFixedArray(); for ($i = 0; $i < 300000; $i++) { $array->setSize(1); $array->setSize(0); }';
    $profile = $run($code, ['alloc_interval' => 1024]);
    $compare($profile->report());
    $of = fn (string $type) => folded_self($profile->stacks($type), 'SplFixedArray::setSize');
    within(16, $of('alloc') / $of('alloc-count'), 0.5, 'the size of a block');
});

foreach ([3, 64] as $mebibytes) {
    test("blocks of $mebibytes MiB are counted exactly", function () use ($run, $block, $mebibytes) {
        $profile = $run("for (\$i = 0; \$i < 3; \$i++) { {$block($mebibytes << 20)} }");
        same(3 * ($mebibytes << 20), folded_self($profile->stacks('alloc'), 'str_repeat'), 'bytes');
        same(3, folded_self($profile->stacks('alloc-count'), 'str_repeat'), 'blocks');
    });
}

// These flush as they go, so that a writer that is kept waiting does not widen the interval.
foreach ([4096, 65536] as $interval) {
    test("blocks just over an interval of $interval are not overcounted", function () use ($run, $block, $interval) {
        $code = "for (\$i = 0; \$i < 5000; \$i++) { {$block($interval + 64)} \$i % 500 || Sonde\\flush(); }";
        $bytes = folded_self($run($code, ['alloc_interval' => $interval])->stacks('alloc'), 'str_repeat');
        within(100, percent($bytes, 5000 * ($interval + 64)), 6, 'bytes as a percentage of the truth');
    });
}

foreach ([[96, 4000], [8000, 57536]] as [$small, $large]) {
    $name = "sites that alternate $small and $large bytes both get their due";
    test($name, function () use ($run, $error, $block, $small, $large) {
        // Their sum is the interval, which is where gaps of a constant length would lose one of them.
        $code = "function small() { {$block($small)} } function large() { {$block($large)} }
            for (\$i = 0; \$i < 30000; \$i++) { small(); large(); \$i % 500 || Sonde\\flush(); }";
        $profile = $run($code, ['alloc_interval' => $small + $large]);
        foreach (compact('small', 'large') as $site => $size) {
            $report = $profile->report('alloc', '--focus', "^$site$");
            $tolerance = $error($report['samples']['alloc']);
            within(100, percent($report['totals']['alloc'], 30000 * $size), $tolerance, "$site bytes, in percent");
            within(100, percent($report['totals']['alloc-count'], 30000), $tolerance, "$site blocks, in percent");
        }
    });
}

// The intervals are short, since the count of blocks is only as sure as that of the smallest ones.
$growing = [
    'strings' => ['""', '$t .= "some more text, "', 300, 150, 256],
    'large strings' => ['""', '$t .= $more', 200, 8, 256],
    'arrays' => ['[]', '$t[] = $j', 600, 250, 128],
];
foreach ($growing as $what => [$empty, $append, $length, $count, $interval]) {
    $code = "\$more = str_repeat('x', 5000);
        for (\$i = 0; \$i < $count; \$i++) {
            for (\$t = $empty, \$j = 0; \$j < $length; \$j++) { $append; }
            Sonde\\flush();
        }";
    test("reallocation of $what adds up to the exact counters", function () use ($run, $compare, $code, $interval) {
        $compare($run($code, ['alloc_interval' => $interval])->report());
    });
}

test('totals hold while the interval widens by itself', function () use ($run, $compare, $block) {
    $report = $run("for (\$i = 0; \$i < 3000000; \$i++) { {$block(512)} }")->report();
    check($report['samples']['alloc'] < 3000000 * 512 / 65536 / 4, 'the interval widened');
    $compare($report, widens: true);
});

test('the exact counters agree with what a script knows that it allocates', function () use ($run, $block) {
    $counters = fn (int $count) => $run("for (\$i = 0; \$i < $count; \$i++) { {$block(1000)} }")->report()['counters'];
    [$few, $many] = [$counters(10000), $counters(30000)];
    within(20000, $many['exact.allocations'] - $few['exact.allocations'], 5, 'the further blocks');
    within(20000 * 1000, $many['exact.bytes'] - $few['exact.bytes'], 1000, 'the further bytes');
});

test('the usual build has no exact counters', function () {
    same([], preg_grep('/^exact/', array_keys(profile(php_script('str_repeat("x", 99999);'))->report()['counters'])));
});

$callbacks = 'function down($n) { return $n ? array_map("down", [$n - 1])[0] + strlen(str_repeat("x", 200)) : 0; }';

// On a zeroed VM stack, as a fiber's is at first, a built-in's frame looks much like the fiber's bottom.
$deep = [
    'callbacks' => 'for ($i = 0; $i < 100; $i++) { down(1000); }',
    'callbacks in a fiber' => '(new Fiber(function () { for ($i = 0; $i < 1000; $i++) { down(100); } }))->start();',
];
foreach ($deep as $name => $code) {
    test("a deep stack of $name costs no more system calls than a shallow one", function () use ($callbacks, $code) {
        $strace = [program('strace'), '-o', scratch('calls'), '-e', 'trace=process_vm_readv,writev'];
        run([...$strace, 'true'])->status === 0 || skip('strace cannot trace here');
        $profile = profile(php_script("$callbacks $code"), settings: ['probes' => 'alloc'], wrapper: $strace)->ok();

        $samples = $profile->report('alloc')['samples']['alloc'];
        $calls = count(file(scratch('calls')));
        figure('%d calls for %d samples', $calls, $samples);
        check($samples > 50 && $calls < 5 * $samples, "there are $calls calls for $samples samples");
    });
}

test('costly stacks get fewer samples, and keep their share', function () use ($run) {
    // Nothing beyond a generator is proven, so there the built-ins take checked reads.
    $code = 'function costly() { for ($i = 0; $i < 500; $i++) { $t = str_repeat("x", 3968); } }
        function cheap() { for ($i = 0; $i < 500; $i++) { $t = str_repeat("x", 3968); } }
        function generate() { yield costly(); }
        function down($n) { $n ? array_map("down", [$n - 1]) : generate()->current(); }
        for ($i = 0; $i < 100; $i++) { down(250); cheap(); }';
    $totals = ['costly' => 0, 'cheap' => 0];
    for ($runs = 0, $samples = 0; $runs < 8; $runs++) {
        $profile = $run($code);
        $samples += $profile->report('alloc')['samples']['alloc'];
        $stacks = $profile->stacks('alloc');
        foreach ($totals as $name => $_) {
            $totals[$name] += folded_total($stacks, $name);
        }
    }
    $shares = array_map(fn ($total) => percent($total, $runs * 100 * 500 * 4000), $totals);
    figure('%d samples a run, costly %.0f%%, cheap %.0f%%', $samples / $runs, ...array_values($shares));
    // At no price there are about 900. The estimates' standard error is 6 points.
    check($samples / $runs < 400, "a run has $samples / $runs samples");
    within(100, $shares['costly'], 30, 'the costly bytes as a percentage of the true number');
    within(100, $shares['cheap'], 30, 'the cheap bytes as a percentage of the true number');
});

test('where checked reads are dear, deep stacks get fewer samples still', function () {
    $script = php_script('function generate($n) { while ($n--) { str_repeat("x", $n); } yield; }
        function down($depth, $n) { $depth ? array_map("down", [$depth - 1], [$n]) : generate($n)->current(); }
        $start = hrtime(true);
        down(250, 2000);
        echo (hrtime(true) - $start) / 1e9;');
    $settings = ['probes' => 'alloc', 'alloc_interval' => 1];
    touch(scratch('slow-reads'));
    $profile = profile($script, [], $settings, variant: 'faults', env: ['FAULTS' => scratch()])->ok();

    $deep = $profile->report('alloc', '--focus', '^generate$')['samples']['alloc'];
    $seconds = $profile->json();
    figure('%d deep samples in %.1f s', $deep, $seconds);
    // Each takes over 10 ms, so a quarter of the time pays for 25 a second. A second's worth is saved up at the start.
    check($deep > 0 && $deep < 30 * (2 + $seconds), "there are $deep deep samples in $seconds s");
});
