<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** What Pyroscope's version 1 storage keeps of the profiles that it is sent. Version 2 keeps more. */
final class Tenant
{
    /** For each series, the milliseconds at which it has a profile. */
    private array $times = [];
    /** For each series, the number of profile types that it stands for. */
    private array $active = [];

    /**
     * Leaves in the profile what is kept, and returns the refusal if there is one. A series that has this millisecond
     * already drops its samples in silence. The first that is past the limit ends the request; those before it stay.
     */
    public function ingest(array &$profile, int $limit): ?array
    {
        $millisecond = intdiv($profile['time'], 1_000_000);
        [$kept, $refusal] = [[], null];
        foreach (self::series($profile) as $series => $samples) {
            $count = array_sum($this->active);
            if (!isset($this->active[$series]) && $count + count($profile['ids']) > $limit) {
                $message = "Maximum active series limit exceeded ($count/$limit)";
                $body = json_encode(['code' => 'resource_exhausted', 'message' => $message]);
                $refusal = ['status' => 429, 'body' => $body];
                break;
            }
            $this->active[$series] = count($profile['ids']);
            $kept += isset($this->times[$series][$millisecond]) ? [] : $samples;
            $this->times[$series][$millisecond] = true;
        }
        ksort($kept);
        $profile['samples'] = array_values($kept);
        return $refusal;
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
