<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** How one test ended. */
final class Outcome
{
    /** @param 'ok'|'FAIL'|'skip'|'out' $verdict */
    public function __construct(
        public readonly string $file,
        public readonly string $name,
        public readonly string $verdict,
        public readonly string $detail,
        public readonly float $seconds,
    ) {
    }

    public function lines(): string
    {
        return sprintf("  %-4s %6.2f s  %s\n", $this->verdict, $this->seconds, $this->name)
            . ($this->detail === '' ? '' : preg_replace('/^/m', '         ', $this->detail) . "\n");
    }
}
