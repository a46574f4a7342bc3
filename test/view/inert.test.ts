import { expect, test } from 'vitest';
import { escapeInvisible } from '../../src/view/inert.ts';

test.each(['⚠\ufe0f', '1\ufe0f\u20e3', '👩🏽\u200d💻', '❤\ufe0f\u200d🔥'])(
  'the emoji %s is shown as it is',
  (emoji) => {
    expect(escapeInvisible(emoji)).toBe(emoji);
  },
);

test.each([
  ['a\ufe0f', String.raw`a\u{fe0f}`],
  ['⚠\ufe0f\ufe0f', '⚠\ufe0f' + String.raw`\u{fe0f}`],
  ['👩\u200da', String.raw`👩\u{200d}a`],
])('a selector or joiner outside an emoji is spelt out: %s', (text, shown) => {
  expect(escapeInvisible(text)).toBe(shown);
});
