const assert = require('node:assert');
const {describe, it, test} = require('node:test');
const mended = !!process.env.MENDED;
describe('Cart', () => {
  it('adds an item', () => {});
  describe('with a coupon', () => {
    it('lowers the total (10%)', () => assert.strictEqual(mended ? 90 : 100, 90));
  });
  it.skip('ships abroad', () => {});
});
test('counts #1', () => {});
test('is empty at first', () => assert.ok(mended, 'it has a hat'));
