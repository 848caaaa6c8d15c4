<?php

declare(strict_types=1);

namespace Sonde\Tests;

/**
 * A simulated shop, sampled at 100 Hz, for measuring how often `diff` is wrong. A seed decides everything.
 *
 * Eight endpoints of 30 to 200 ms share a framework of 60 functions; one request in twenty has a path with an id in it.
 * Each request is larger or smaller as a whole and in each function, by log-normal factors. One in twelve misses a
 * cache. The three endpoints that list products ask a query for each, between 10 and 50. The machine's speed differs by
 * up to a fifth between recordings.
 */
final class Traffic
{
    public const N_PLUS_ONE = 'SELECT * FROM prices WHERE product = ?';

    private const PERIOD = 10_000;
    private const KERNEL = ['/app/index.php', 'Kernel::handle /app/Kernel.php:10'];
    /** Each has its share of the requests, its CPU time in milliseconds, and whether it lists products. */
    private const ENDPOINTS = [
        '/' => [30, 25, false], '/list' => [20, 40, true], '/product' => [18, 35, false], '/search' => [10, 90, true],
        '/cart' => [8, 30, true], '/login' => [5, 60, false], '/checkout' => [3, 120, false],
        '/export' => [1, 190, false], '/p/{id}' => [5, 30, false],
    ];

    private Recording $recording;
    private int $request;
    private float $untilTick;
    private float $callTime;

    /**
     * @param float $stalls the share of requests that wait for another host: 200 ms or more, with a Pareto tail
     * @param float $incident the share of requests, all in a row, in which the database is slower by up to tenfold
     * @param float $shift each endpoint's share is multiplied or divided by up to this
     * @param float $slower what Tax::apply adds to the CPU time of each request, as a share of its usual time
     * @param int $loops multiplies the queries for products
     * @param ?string $only the endpoint that $slower and $loops apply to, if not all
     */
    public function __construct(
        private readonly int $requests,
        private readonly float $stalls = 0,
        private readonly float $incident = 0,
        private readonly float $shift = 1,
        private readonly float $slower = 0,
        private readonly int $loops = 1,
        private readonly ?string $only = null,
    ) {
    }

    public function save(string $path, int $seed): string
    {
        mt_srand($seed);
        $this->recording = new Recording();
        $speed = 1 + 0.2 * self::uniform();
        $shares = array_map(fn ($each) => $each[0] * $this->shift ** (2 * self::uniform() - 1), self::ENDPOINTS);
        [$trouble, $severity] = [self::uniform() * (1 - $this->incident), 10 ** self::uniform()];
        for ($this->request = 1; $this->request <= $this->requests; $this->request++) {
            $since = $this->request / $this->requests - $trouble;
            $this->callTime = 400 * ($since > 0 && $since < $this->incident ? $severity : 1);
            $endpoint = self::draw($shares);
            $this->serve($endpoint, $speed);
            $url = str_replace('{id}', (string) mt_rand(1, 300), $endpoint);
            $this->recording->request($this->request, $url, 1_000_000 * $this->request);
        }
        return $this->recording->end()->save($path);
    }

    /** Each request has a second of its own. */
    private function place(): array
    {
        return ['request' => $this->request, 'time' => 1_000_000 * $this->request];
    }

    private function serve(string $endpoint, float $speed): void
    {
        [, $milliseconds, $lists] = self::ENDPOINTS[$endpoint];
        $changed = $this->only === null || $this->only === $endpoint;
        $action = [...self::KERNEL, 'Shop::action' . crc32($endpoint) % 100 . ' /app/Shop.php:20'];
        $cpu = 1000 * $milliseconds * $speed * self::logNormal(0.4);
        $this->untilTick = self::PERIOD * self::uniform();
        // Every endpoint uses twelve of the framework's functions, each half as much as the one three before it.
        for ($i = 0; $i < 12; $i++) {
            $n = (crc32($endpoint) + 7 * $i) % 60;
            $stack = [...$action, 'Layer::run' . $n % 5 . ' /app/Layer.php:5', "Service::work$n /app/Service.php:7"];
            $this->spend('cpu', $stack, $cpu * 0.22 * 2 ** (-$i / 3) * self::logNormal(0.5));
        }
        $usual = 1000 * $milliseconds + ($lists ? 12_000 : 0) + 8000;
        $tax = 0.03 * $cpu + ($changed ? $this->slower * $usual * $speed * self::logNormal(0.4) : 0);
        $this->spend('cpu', [...$action, 'Tax::apply /app/Tax.php:9'], $tax);

        $this->query([...self::KERNEL, 'Session::load /app/Session.php:4'], 'SELECT * FROM users WHERE id = ?', 2);
        if ($lists) {
            $calls = mt_rand(10, 50) * ($changed ? $this->loops : 1);
            $this->query([...$action, 'Prices::load /app/Prices.php:31'], self::N_PLUS_ONE, $calls);
        }
        if (mt_rand(1, 12) === 1) {
            $warm = [...$action, 'Cache::warm /app/Cache.php:8'];
            $this->query($warm, 'SELECT * FROM settings WHERE name = ?', mt_rand(20, 80));
            $this->spend('cpu', $warm, 60_000 * $speed * self::logNormal(0.5));
        }
        if (self::uniform() < $this->stalls) {
            $stack = [...$action, 'Rates::fetch /app/Rates.php:12', 'curl_exec'];
            $time = (int) min(200_000 / self::uniform() ** (1 / 1.2), 30e6);
            $this->recording->calls($stack, ['http', 'GET rates:443/'], 1, $time, ...$this->place());
            $this->spend('sleep', $stack, $time);
        }
    }

    private function query(array $caller, string $text, int $calls): void
    {
        $stack = [...$caller, 'PDOStatement::execute'];
        $time = (int) ($this->callTime * $calls * self::logNormal(0.4));
        $this->recording->calls($stack, ['sql', $text, 'db:3306'], $calls, $time, ...$this->place());
        $this->spend('sleep', $stack, $time);
    }

    private function spend(string $state, array $stack, float $microseconds): void
    {
        for ($this->untilTick -= $microseconds; $this->untilTick < 0; $this->untilTick += self::PERIOD) {
            $this->recording->$state($stack, self::PERIOD, ...$this->place());
        }
    }

    private static function draw(array $shares): string
    {
        $point = self::uniform() * array_sum($shares);
        foreach ($shares as $name => $share) {
            if (($point -= $share) < 0) {
                break;
            }
        }
        return $name;
    }

    /** Between 0 and 1, and neither. */
    private static function uniform(): float
    {
        return (mt_rand() + 0.5) / (mt_getrandmax() + 1);
    }

    /** With the mean 1. */
    private static function logNormal(float $sigma): float
    {
        $normal = sqrt(-2 * log(self::uniform())) * cos(2 * M_PI * self::uniform());
        return exp($sigma * $normal - $sigma ** 2 / 2);
    }
}
