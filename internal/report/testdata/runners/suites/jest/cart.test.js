const mended = !!process.env.MENDED;
jest.retryTimes && process.env.RETRY && jest.retryTimes(2, {logErrorsBeforeRetry: true});
let tries = 0;
describe('Cart', () => {
  test('adds an item', () => console.log('adding'));
  describe('with a coupon', () => {
    test('lowers the total (10%)', () => expect(mended ? 90 : 100).toBe(90));
    test('keeps größe', () => {});
  });
  test('syncs', () => expect(mended || !process.env.RETRY || ++tries > 1).toBe(true));
  test.skip('ships abroad', () => {});
});
test('is empty at first', () => expect(mended ? [] : ['hat']).toEqual([]));
