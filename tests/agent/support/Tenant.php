<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** What Pyroscope keeps of the profiles that it is sent. */
final class Tenant
{
    /** For each series, the milliseconds at which it has a profile. */
    private array $times = [];

    /** Gives the profile without the samples that are dropped: those of a series that has this millisecond already. */
    public function ingest(array $profile): array
    {
        $millisecond = intdiv($profile['time'], 1_000_000);
        $kept = [];
        foreach (self::series($profile) as $series => $samples) {
            $kept += isset($this->times[$series][$millisecond]) ? [] : $samples;
            $this->times[$series][$millisecond] = true;
        }
        ksort($kept);
        return ['samples' => array_values($kept)] + $profile;
    }

    /** The samples by their labels, of which only the ids of spans and traces make no series. */
    private static function series(array $profile): array
    {
        $groups = [];
        foreach ($profile['samples'] as $place => $sample) {
            $labels = array_diff_key($profile['labels'] + $sample['labels'], ['span_id' => 0, 'trace_id' => 0]);
            ksort($labels);
            $groups[serialize([$profile['ids'], $labels])][$place] = $sample;
        }
        return $groups;
    }
}
