test('counts', () => {});
