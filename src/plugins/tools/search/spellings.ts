// Its tables are large, so it loads only for a pattern that is not ASCII.
import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { createSinglebyteEncoder } from '@exodus/bytes/single-byte.js';
import { orNothing } from '../../../util/errors.ts';

const WINDOWS = [874, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 1258].map((page) => `windows-${page}`);
const ENCODERS = [
  ...[...WINDOWS, 'iso-8859-2', 'iso-8859-15', 'koi8-r', 'macintosh'].map((name) =>
    createSinglebyteEncoder(name),
  ),
  ...['gb18030', 'big5', 'shift_jis', 'euc-jp', 'euc-kr'].map((name) => createMultibyteEncoder(name)),
];

/** The bytes of `text` in each encoding that has it, as a regex. */
export const spellings = (text: string): string[] =>
  ENCODERS.flatMap((encode) => orNothing(() => Buffer.from(encode(text)).toString('hex')) ?? []).map((hex) =>
    hex.replace(/../g, '\\x$&'),
  );
