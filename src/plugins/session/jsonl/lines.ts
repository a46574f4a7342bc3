import { closeSync, openSync, readSync } from 'node:fs';

const LINE_FEED = 10;

/** Reads a file of any size line by line. The last line is given even if nothing ends it. */
export function* readLines(path: string, blockBytes = 1 << 20): Generator<{ text: string; ended: boolean }> {
  const fd = openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(blockBytes);
    let carried: Buffer[] = [];
    for (let size; (size = readSync(fd, buffer)) > 0;) {
      const block = buffer.subarray(0, size);
      let start = 0;
      for (let end; (end = block.indexOf(LINE_FEED, start)) !== -1; start = end + 1) {
        const line = carried.length > 0 ? Buffer.concat([...carried, block.subarray(0, end)]) : undefined;
        carried = [];
        yield { text: line?.toString() ?? block.toString('utf8', start, end), ended: true };
      }
      if (start < size) carried.push(Buffer.from(block.subarray(start)));
    }
    if (carried.length > 0) yield { text: Buffer.concat(carried).toString(), ended: false };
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
