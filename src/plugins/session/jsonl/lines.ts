import { isAscii } from 'node:buffer';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

const LINE_FEED = 10;
const BLOCK_BYTES = 1 << 16;

/** `next` is the offset of the following line. A last line that nothing ends has none. */
interface FileLine {
  text: string;
  next?: number;
}

/** Reads a file of any size line by line, from the offset `position` on. */
export function* readLines(path: string, blockBytes = BLOCK_BYTES, position = 0): Generator<FileLine> {
  const fd = openSync(path, 'r');
  try {
    let buffer = Buffer.allocUnsafe(blockBytes);
    for (let size; (size = readSync(fd, buffer, 0, buffer.length, position)) > 0;) {
      const block = buffer.subarray(0, size);
      let start = 0;
      // Searching and cutting a string costs a fraction of what a call into the buffer does for each line.
      const [bytes, isPlain] = [block.toString('latin1'), isAscii(block)];
      for (let end; (end = bytes.indexOf('\n', start)) !== -1; start = end + 1) {
        const text = isPlain ? bytes.slice(start, end) : block.toString('utf8', start, end);
        yield { text, next: position + end + 1 };
      }
      // Reading an unfinished line again is cheaper than carrying it over.
      position += start;
      if (start > 0) continue;
      if (size < buffer.length) {
        yield { text: block.toString() };
        return;
      }
      buffer = Buffer.allocUnsafe(2 * size);
    }
  } finally {
    closeSync(fd);
  }
}

/** Where an ASCII text starts between two offsets of a file. */
export function offsetsOf(path: string, text: string, from: number, to: number): number[] {
  const fd = openSync(path, 'r');
  try {
    const offsets: number[] = [];
    const buffer = Buffer.allocUnsafe(Math.min(to - from, BLOCK_BYTES) + text.length - 1);
    for (let position = from; position < to; position += BLOCK_BYTES) {
      const block = buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, position));
      for (let at = -1; (at = block.indexOf(text, at + 1)) !== -1;) offsets.push(position + at);
    }
    return offsets;
  } finally {
    closeSync(fd);
  }
}

/** The last `length` bytes of a file, or all of a shorter one. */
export function readEnd(path: string, length: number): Buffer {
  const fd = openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.subarray(0, readSync(fd, buffer, 0, length, Math.max(0, fstatSync(fd).size - length)));
  } finally {
    closeSync(fd);
  }
}

/** What follows the last line feed of an open file. */
export function unendedTail(fd: number, size: number): Buffer {
  const blocks: Buffer[] = [];
  for (let end = size; end > 0;) {
    const block = Buffer.allocUnsafe(Math.min(end, 65_536));
    end -= block.length;
    readSync(fd, block, 0, block.length, end);
    const lineFeed = block.lastIndexOf(LINE_FEED);
    blocks.push(block.subarray(lineFeed + 1));
    if (lineFeed !== -1) break;
  }
  return Buffer.concat(blocks.reverse());
}
