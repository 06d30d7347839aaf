const assert = require('assert');
const mended = !!process.env.MENDED;
describe('Cart', () => {
  it('adds an item', () => console.log('adding'));
  it('ships abroad');
  describe('with a coupon', () => {
    it('lowers the total (10%)', () => assert.strictEqual(mended ? 90 : 100, 90));
    it('keeps größe', (done) => setTimeout(done, 60));
  });
});
describe('Stock', () => {
  before(() => assert.ok(mended, 'no database'));
  it('counts', () => {});
});
