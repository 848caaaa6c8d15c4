<?php

declare(strict_types=1);

namespace Shop;

use PHPUnit\Framework\Attributes\DataProvider;
use PHPUnit\Framework\Attributes\RunInSeparateProcess;
use RuntimeException;
use Sonde;

/** Each test has 100 queries from setUp() and 1,000 from tearDown(), besides its own. */
final class RequestsTest extends ShopTestCase
{
    private static bool $breakSetUp = false;

    protected function setUp(): void
    {
        self::query(100);
        if (self::$breakSetUp) {
            self::$breakSetUp = false;
            throw new RuntimeException();
        }
    }

    protected function tearDown(): void
    {
        self::query(1000);
    }

    public function testPasses(): void
    {
        self::assertSame(1, self::query(1));
    }

    public function testFails(): void
    {
        self::assertSame(0, self::query(2));
    }

    public function testThrows(): void
    {
        self::query(3);
        throw new RuntimeException();
    }

    public function testIsSkipped(): void
    {
        self::query(4);
        self::markTestSkipped();
    }

    public function testBreaksTheNextSetUp(): void
    {
        self::assertTrue(self::$breakSetUp = true);
    }

    public function testIsNeverSetUp(): void
    {
    }

    public static function sets(): array
    {
        return [[5, 'zqsecret'], [6, ''], 'zqsecret@example.org' => [7, '']];
    }

    /** @dataProvider sets */
    #[DataProvider('sets')]
    public function testSets(int $queries, string $secret): void
    {
        self::assertSame($queries, self::query($queries));
    }

    /** @runInSeparateProcess */
    #[RunInSeparateProcess]
    public function testApart(): void
    {
        Sonde\set_endpoint('product_show');
        self::assertSame(9, self::query(9));
    }

    public static function setsApart(): array
    {
        return [[10], 'zqsecret@example.org' => [11]];
    }

    /**
     * @runInSeparateProcess
     * @dataProvider setsApart
     */
    #[RunInSeparateProcess]
    #[DataProvider('setsApart')]
    public function testSetsApart(int $queries): void
    {
        self::assertSame($queries, self::query($queries));
    }

    public function testRoute(): void
    {
        Sonde\set_endpoint('product_show');
        self::assertSame(12, self::query(12));
    }

    public function testWorker(): void
    {
        self::assertSame(1, self::query(1));
        consumeMessage(fn () => self::query(10));
        self::query(2);
    }

    public function testOwnRequest(): void
    {
        self::assertSame(14, self::query(14));
        Sonde\begin_request('own');
        self::query(15);
        Sonde\end_request();
    }
}
