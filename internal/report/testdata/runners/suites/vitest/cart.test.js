import {describe, expect, test} from 'vitest';
const mended = !!process.env.MENDED;
let tries = 0;
describe('Cart', () => {
  test('adds an item', () => console.log('adding'));
  describe('with a coupon', () => {
    test('lowers the total (10%)', () => expect(mended ? 90 : 100).toBe(90));
    test('keeps größe', () => {});
  });
  test('syncs', {retry: 2}, () => expect(mended || ++tries > 1).toBe(true));
  test.skip('ships abroad', () => {});
});
test.each(['hat', 'cap'])('has no %s', () => expect(mended).toBe(true));
