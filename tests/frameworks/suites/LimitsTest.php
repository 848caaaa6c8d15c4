<?php

declare(strict_types=1);

namespace Shop;

use RuntimeException;
use Sonde;

final class LimitsTest extends ShopTestCase
{
    use Sonde\PHPUnit\OperationAssertions;

    public function testAtTheLimit(): void
    {
        self::query(5);
        self::assertSame(3, $this->assertMaxQueries(3, fn () => self::query(3)));
    }

    public function testOverTheLimit(): void
    {
        $this->assertMaxQueries(3, fn () => self::query(1000), 'The list loads each order.');
    }

    public function testOverTheLimitByOne(): void
    {
        $this->assertMaxQueries(1, fn () => self::query(2));
    }

    public function testOtherKind(): void
    {
        $this->assertMaxOperations('process', 0, fn () => self::query(1));
        $this->assertMaxOperations('process', 0, fn () => exec('true'));
    }

    public function testInexactKind(): void
    {
        $this->assertMaxOperations('file', 0, fn () => null);
    }

    public function testExpectedException(): void
    {
        $this->expectException(RuntimeException::class);
        $this->expectExceptionMessage('out of stock');
        $this->assertMaxQueries(1, fn () => self::query(1) && throw new RuntimeException('out of stock'));
    }

    public function testOverTheLimitBeforeAnException(): void
    {
        $this->expectException(\LogicException::class);
        $this->assertMaxQueries(1, fn () => self::query(4) && throw new \LogicException());
    }

    public function testWorker(): void
    {
        $this->assertMaxQueries(5, fn () => [self::query(3), consumeMessage(fn () => self::query(3))]);
    }

    public function testGoesOn(): void
    {
        $this->assertMaxQueries(1, fn () => null);
        self::fail('It went on.');
    }

    public function testOwnRequest(): void
    {
        $this->assertMaxQueries(5, fn () => [self::query(9), Sonde\begin_request('own')]);
    }

    public function testNoRequest(): void
    {
        Sonde\end_request();
        $this->assertMaxQueries(5, fn () => self::query(9));
    }
}
