import { expect, test } from 'vitest';
import { suggest } from '../../src/util/suggest.ts';

test.each([
  [['review', 'release'], 'Did you mean "release"?'],
  [['build', 'ship'], 'Choose from: build, ship.'],
  [[], 'There are none.'],
])('a mistyped name among %j gets: %s', (known, advice) => {
  expect(suggest('Relase', known)).toBe(advice);
});
