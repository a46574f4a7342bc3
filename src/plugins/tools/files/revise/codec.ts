// A file as a string that turns back into exactly the same bytes.
import { isUtf8 } from 'node:buffer';
import { declaredEncoding } from '../../../../util/encoding.ts';
import { DshError } from '../../../../util/errors.ts';
import { countLines, endsLinesInCr } from '../../../../util/text.ts';

export interface TextFile {
  /** Without the byte order mark. */
  text: string;
  encode(text: string): Buffer;
  /** Passes text from the model, unless the file's encoding cannot hold it. */
  admit(text: string): string;
  /** The text as `read` shows it. */
  readable(text: string): string;
  /** Throws if a change from this offset on could cut a character in two. */
  checkStart?: (text: string, offset: number) => void;
}

/** Matching keeps something for each line. */
const MOST_LINES = 1_000_000;

const asItIs = (text: string) => text;

function unicodeText(whole: string, encode: (text: string) => Buffer): TextFile {
  const mark = whole.startsWith('\ufeff') ? '\ufeff' : '';
  return {
    text: whole.slice(mark.length),
    encode: (text) => encode(mark + text),
    admit: asItIs,
    readable: asItIs,
  };
}

/**
 * The encoding is unknown, so only ASCII can be matched or written. Each other byte is parked in the private use
 * area, where it cannot be mistaken for a space or a quote.
 */
function unknownText(path: string, bytes: Buffer): TextFile {
  const mark = bytes.toString('latin1', 0, 3) === '\xef\xbb\xbf' ? bytes.subarray(0, 3) : Buffer.alloc(0);
  const units = Buffer.from(bytes.toString('latin1', mark.length), 'utf16le');
  for (let at = 0; at < units.length; at += 2) if ((units[at] ?? 0) >= 0x80) units[at + 1] = 0xe0;
  // Latin-1 encodes the low byte of each character, which undoes the parking.
  const unpark = (text: string) => Buffer.from(text, 'latin1');
  return {
    text: units.toString('utf16le'),
    encode: (text) => Buffer.concat([mark, unpark(text)]),
    readable: (text) => unpark(text).toString(),
    // In Shift JIS, GBK and Big5, the second byte of a character can look like ASCII.
    checkStart(text, offset) {
      if (offset === 0 || !/^[\ue080-\ue0ff][@-~]/.test(text.slice(offset - 1, offset + 1))) return;
      const message = `${path} is not valid UTF-8, and a match there may start inside a character. Start old_string elsewhere, or convert the file with iconv first.`;
      throw new DshError('FS_ENCODING', message);
    },
    admit(text) {
      if (!/[^\0-\x7f]/.test(text)) return text;
      const message = `${path} is not valid UTF-8, so only ASCII text can be matched or written in it. Keep to ASCII, or convert the file with iconv first.`;
      throw new DshError('FS_ENCODING', message);
    },
  };
}

function decoded(path: string, bytes: Buffer): TextFile {
  const encoding = declaredEncoding(bytes);
  if (encoding === 'utf-8') {
    return isUtf8(bytes)
      ? unicodeText(bytes.toString(), (text) => Buffer.from(text))
      : unknownText(path, bytes);
  }
  if (bytes.length % 2 === 1) {
    throw new DshError(
      'FS_ENCODING',
      `${path} is UTF-16 that ends in half a character. Repair it with a command.`,
    );
  }
  const order = (units: Buffer) => (encoding === 'utf-16be' ? units.swap16() : units);
  return unicodeText(order(Buffer.from(bytes)).toString('utf16le'), (text) =>
    order(Buffer.from(text, 'utf16le')),
  );
}

export function openText(path: string, bytes: Buffer): TextFile {
  const file = decoded(path, bytes);
  const isCr = endsLinesInCr(file.text);
  if (countLines(file.text, isCr ? '\r' : '\n') > MOST_LINES)
    throw new DshError('FS_TOO_LARGE', `${path} has over a million lines. Change it with a command.`);
  if (!isCr) return file;
  return {
    ...file,
    text: file.text.replaceAll('\r', '\n'),
    encode: (text) => file.encode(text.replace(/\r?\n/g, '\r')),
  };
}
