if (!process.env.MENDED) require('./missing');
test('loads', () => {});
