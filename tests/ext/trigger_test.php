<?php

declare(strict_types=1);

require_once __DIR__ . '/support/extension.php';

foreach (JIT_MODES as $jit) {
    test("the signal samples at the usual rate, with JIT $jit", function () use ($jit) {
        $code = 'echo json_encode(opcache_get_status()["jit"]["on"]); usleep(50000);';
        $profile = profile(php_script($code), jit: $jit);
        same($jit !== 'off', $profile->json(), 'whether the JIT is on');
        same('signal', $profile->report()['meta']['trigger']);
    });
}
