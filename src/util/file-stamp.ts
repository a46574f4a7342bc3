import type { BigIntStats } from 'node:fs';

/** Changes whenever a file does. It includes the change time, which no program can set back. */
export const stampOf = ({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string =>
  `${ino}:${size}:${mtimeNs}:${ctimeNs}`;
