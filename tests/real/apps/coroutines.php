<?php

// Usage: coroutines.php SECONDS. Starts, switches and ends coroutines quickly, in memory that held other things.

declare(strict_types=1);

use Swoole\Coroutine;
use Swoole\Coroutine\Channel;

function descend(int $depth, Channel $channel): int
{
    return $depth ? array_map(fn () => descend($depth - 1, $channel), [1])[0] + 1 : $channel->pop();
}

function numbers(Channel $channel): Generator
{
    yield descend(2, $channel);
    yield from [1];
}

function round_of(int $round): int
{
    $sum = 0;
    $channel = new Channel();
    // The size of a coroutine's stack page, which the next one then gets.
    $junk = str_repeat("\x41", 8100);
    unset($junk);
    foreach ([0, 3, $round % 50 ? 1 : 150] as $depth) {
        Coroutine::create(function () use ($depth, $channel, &$sum): void {
            Sonde\begin_request('descend');
            $found = descend($depth, $channel);
            $sum += $found;
        });
    }
    Coroutine::create(function () use ($channel, &$sum): void {
        $found = array_sum(iterator_to_array(numbers($channel), false));
        $sum += $found;
    });
    Coroutine::create([$channel, 'pop']);
    array_map($channel->push(...), range(1, 5));
    return $sum;
}

Coroutine\run(function () use ($argv): void {
    Sonde\begin_request('rounds');
    $sums = [];
    for ($end = hrtime(true) + $argv[1] * 1e9, $round = 0; $round < 50 || hrtime(true) < $end; $round++) {
        $sums[round_of($round)] = true;
    }
    echo json_encode(array_keys($sums));
});
