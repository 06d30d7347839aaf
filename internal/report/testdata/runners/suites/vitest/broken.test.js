import {test} from 'vitest';
if (!process.env.MENDED) throw new Error('no database');
test('loads', () => {});
