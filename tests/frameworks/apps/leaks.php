<?php

// What the leaking workers share.

declare(strict_types=1);

/** Prints the heap's size at a snapshot, and what each of the functions then frees. */
function measure(array $releases): void
{
    gc_collect_cycles();
    Sonde\snapshot_heap();
    $figures = ['used' => $before = memory_get_usage()];
    foreach ($releases as $name => $release) {
        $release();
        gc_collect_cycles();
        [$figures[$name], $before] = [$before - memory_get_usage(), memory_get_usage()];
    }
    echo json_encode($figures);
}
