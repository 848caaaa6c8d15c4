<?php

// Functions that a profile cannot miss, so that a test can tell under which endpoint each ran.

declare(strict_types=1);

function burn(): void
{
    $cpu = fn (array $usage) => $usage['ru_utime.tv_sec'] + $usage['ru_stime.tv_sec']
        + ($usage['ru_utime.tv_usec'] + $usage['ru_stime.tv_usec']) / 1e6;
    for ($end = $cpu(getrusage()) + 0.06; $cpu(getrusage()) < $end;) {
        md5(str_repeat('x', 10000));
    }
}

function work_page(): void
{
    burn();
}

function work_inner(): void
{
    burn();
}

function work_mail(): void
{
    burn();
}

function work_broken(): void
{
    burn();
}

function work_outside(): void
{
    burn();
}
