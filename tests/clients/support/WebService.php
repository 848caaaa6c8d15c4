<?php

declare(strict_types=1);

namespace Sonde\Tests;

/** An nginx that stands for several services. Each address is "host:port", and nothing listens at $closed. */
final class WebService
{
    public function __construct(
        public readonly string $first,
        public readonly string $second,
        public readonly string $secure,
        public readonly string $closed,
        private readonly string $home,
    ) {
    }

    /** A script that has the constants FIRST, SECOND, SECURE and CLOSED for URLs, and CERTIFICATE. */
    public function script(string $code): string
    {
        return \php_script("const FIRST = 'http://$this->first', SECOND = 'http://$this->second',"
            . " SECURE = 'https://$this->secure', CLOSED = 'http://$this->closed',"
            . " CERTIFICATE = '$this->home/cert.pem'; " . TIMED . $code);
    }

    /** The access log as ['GET host:port/path' => requests], sorted, with each number in a path as {id}. */
    public function counts(): array
    {
        // Its one process has logged the earlier requests when it drops this one.
        @file_get_contents("http://$this->first/dropped/last");
        $lines = preg_grep('~/dropped/last~', file("$this->home/access.log", FILE_IGNORE_NEW_LINES), PREG_GREP_INVERT);
        $counts = array_count_values(preg_replace('~/\d+(?=/|$)~', '/{id}', $lines));
        ksort($counts);
        return $counts;
    }
}
