<?php
namespace Shop;

class CartTest extends \PHPUnit\Framework\TestCase
{
    public function testAdds() { $this->assertTrue(true); }
    public function testSaves() { if (!getenv('MENDED')) { throw new \RuntimeException('the disk is full'); } $this->assertTrue(true); }
    public function testShipsAbroad() { $this->markTestSkipped('no courier'); }
    public function testIsRisky() {}

    /** @dataProvider coupons */
    public function testLowersTotal($total, $code) { $this->assertSame(90, getenv('MENDED') ? 90 : $total); }
    public function coupons() { return [[100, 'a'], 'ten (10%)' => [95, 'b'], [90, 'c']]; }
}
