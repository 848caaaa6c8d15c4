<?php

// For tests that a program behaves the same with Sonde as without.

declare(strict_types=1);

use Sonde\Tests\Profile;

require_once __DIR__ . '/extension.php';

/** Each trigger with everything sampled as often as it can be. */
const AGGRESSIVE = [
    'signal' => ['trigger' => 'signal', 'hz' => 10000, 'alloc_interval' => 64],
    'interrupt' => ['hz' => 10000, 'alloc_interval' => 64],
];

/** A script that can also call burn(), which computes for so many milliseconds of CPU time. */
function busy_script(string $code): string
{
    return php_script($code . '
        function cpu_ms() {
            hrtime(); // TSan holds a signal back until a call that it intercepts
            $usage = getrusage();
            return ($usage["ru_utime.tv_sec"] + $usage["ru_stime.tv_sec"]) * 1e3
                + ($usage["ru_utime.tv_usec"] + $usage["ru_stime.tv_usec"]) / 1e3;
        }
        function burn($ms) {
            // TSan halts the sampler while it looks up the symbols of its first, deliberate race.
            $ms *= getenv("TEST_SANITIZER") === "thread" ? 20 : 1;
            // The clock counts the signal handler too, so there is also a least amount of work.
            for ($end = cpu_ms() + $ms, $rounds = 10 * $ms; $rounds-- > 0 | cpu_ms() < $end;) {
                for ($i = 0; $i < 20000; $i++);
            }
        }');
}

/**
 * Runs a script without Sonde and with each trigger, and fails unless output and status agree and Sonde recorded.
 * $options are those of profile(). Returns the profiles by trigger.
 *
 * @return array<string, Profile>
 */
function unchanged(string $script, int $status = 0, mixed ...$options): array
{
    $php = php_command(null, ...array_intersect_key($options, ['jit' => 1, 'ini' => 1, 'extensions' => 1]));
    $plain = start([...$php, $script], $options['env'] ?? []);
    $profiles = array_map(fn (array $settings) => profile($script, [], $settings, ...$options), AGGRESSIVE);

    $expected = $plain->wait()->exits($status);
    check($expected->stdout !== '', 'the script prints something');
    foreach ($profiles as $trigger => $profile) {
        same($expected->stderr, $profile->result()->exits($status)->stderr, "standard error by $trigger");
        same($expected->stdout, $profile->result()->stdout, "the output by $trigger");
        check($profile->report()['totals']['wall'] > 0, "time was recorded by $trigger");
    }
    return $profiles;
}

/** Fails unless some of this type was recorded in the function. */
function saw(Profile $profile, string $function, string $type = 'cpu'): void
{
    $stacks = $profile->stacks($type);
    check(folded_total($stacks, $function) > 0, "there is $type in $function among " . shown(array_keys($stacks)));
}

/** Starts a script with another extension, whose options go before Sonde's or after. */
function beside(array $other, bool $before, string $script, array $settings, array $env = []): Profile
{
    static $count = 0;
    $settings['dir'] = scratch('beside' . ++$count);
    $php = php_command($settings);
    array_splice($php, $before ? 2 : count($php), 0, $other);
    return new Profile(start([...$php, $script], $env), $settings['dir']);
}

function hostile(): array
{
    return ['-d', 'extension=' . built('hostile.so')];
}
