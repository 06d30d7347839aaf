import {test} from 'vitest';
test('counts', () => {});
