import fc from 'fast-check';
import { expect, test } from 'vitest';
import { merge } from '../../../../src/plugins/session/rewind/lines.ts';
import { bytesOf, pathFrom } from '../../../../src/plugins/session/rewind/store/names.ts';

const merged = (...texts) => merge(...texts.map((text) => Buffer.from(text, 'latin1')))?.toString('latin1');

test.each([
  ['neighbouring lines', 'a\nb\n', 'A\nb\n', 'a\nB\n', 'A\nB\n'],
  ['the same change', 'a\nb\nc\n', 'A\nb\nc\n', 'A\nb\nC\n', 'A\nb\nC\n'],
  ['other encodings and endings', '\x99\r\nb\r\nc', '\x99\r\nb\r\nC', '\xe9\r\nb\r\nc', '\xe9\r\nb\r\nC'],
  ['a line added after one that goes', 'a\nb\n', 'a\nb\nc\n', 'a\n', 'a\nc\n'],
  ['one line changed twice', 'a\n', 'b\n', 'c\n', undefined],
  ['two insertions at one place', 'a\n', 'a\nb\n', 'a\nc\n', undefined],
  ['a line added after one that loses its end', 'a\n', 'a\nb\n', 'a', undefined],
  ['binary content', '\0\na\nb\n', '\0\nA\nb\n', '\0\na\nB\n', undefined],
])('merging %s', (_, base, ours, theirs, expected) => {
  expect([merged(base, ours, theirs), merged(base, theirs, ours)]).toEqual([expected, expected]);
});

test('a merge with one side unchanged is the other side', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '\n', '\r\n') });
  fc.assert(
    fc.property(text, text, (base, changed) => merged(base, base, changed) === changed),
    { seed: 1 },
  );
});

test('any path survives JSON', () => {
  const survives = (bytes) => bytesOf(JSON.parse(JSON.stringify(pathFrom(Buffer.from(bytes))))).equals(bytes);
  fc.assert(fc.property(fc.uint8Array(), survives), { seed: 1 });
});
