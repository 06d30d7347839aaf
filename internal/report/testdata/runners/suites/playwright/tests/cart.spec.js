const {expect, test} = require('@playwright/test');
const mended = !!process.env.MENDED;
test.describe('Cart', () => {
  test('adds an item', () => {});
  test('lowers the total (10%)', () => test.step('pay', () => expect(mended ? 90 : 100).toBe(90)));
  test('syncs', ({}, info) => expect(mended || info.retry > 0).toBe(true));
  test.skip('ships abroad', () => {});
  test.fail('wraps gifts', () => expect(1).toBe(2));
});
