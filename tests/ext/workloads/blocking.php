<?php

// Usage: blocking.php SECONDS
// Makes blocking calls between bursts of work, so that timers expire all around them, and counts those that end early.

$pair = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
stream_set_timeout($pair[0], 0, 1000);
$calls = [
    'usleep' => [100, fn () => usleep(100) === null],
    'time_nanosleep' => [100, fn () => time_nanosleep(0, 100000) === true],
    'stream_select' => [100, function () use ($pair) {
        [$read, $none] = [[$pair[0]], null];
        return stream_select($read, $none, $none, 0, 100) === 0;
    }],
    'fread' => [1000, fn () => !fread($pair[0], 1) && stream_get_meta_data($pair[0])['timed_out']],
];

$counts = ['calls' => 0, 'early' => []];
for ($end = hrtime(true) + $argv[1] * 1e9; hrtime(true) < $end || $counts['calls'] < 400;) {
    foreach ($calls as $name => [$microseconds, $call]) {
        md5(str_repeat('x', mt_rand(1, 200000)));
        $start = hrtime(true);
        if (!$call() || hrtime(true) - $start < $microseconds * 1000) {
            $counts['early'][] = $name;
        }
        $counts['calls']++;
    }
}
echo json_encode($counts);
