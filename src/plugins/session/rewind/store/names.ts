// Paths are text with `/` between names, and the folder that they start from is ''. A name that is not UTF-8 has
// its high bytes moved into a private-use range, so that it survives JSON and leads back to the same file.
import { isUtf8 } from 'node:buffer';
import { relative, sep } from 'node:path';

const SHIFT = 0x10ff00;
const SHIFTED = /[\u{10ff80}-\u{10ffff}]/u;

export function pathFrom(bytes: Buffer): string {
  const text = bytes.toString();
  if (isUtf8(bytes) && !SHIFTED.test(text)) return text;
  if (bytes.includes('/')) return splitNames(bytes, '/').join('/');
  return String.fromCodePoint(...Array.from(bytes, (byte) => (byte < 0x80 ? byte : SHIFT + byte)));
}

export const splitNames = (bytes: Buffer, separator: string): string[] =>
  bytes
    .toString('latin1')
    .split(separator)
    .map((name) => pathFrom(Buffer.from(name, 'latin1')));

export function bytesOf(path: string): Buffer {
  if (!SHIFTED.test(path)) return Buffer.from(path);
  const bytesOfCharacter = (character: string) =>
    SHIFTED.test(character) ? Buffer.of((character.codePointAt(0) ?? 0) - SHIFT) : Buffer.from(character);
  return Buffer.concat(Array.from(path, bytesOfCharacter));
}

/** The way from one absolute path to another. */
export const routeFrom = (base: string, path: string): string => relative(base, path).replaceAll(sep, '/');

export const leadsUp = (path: string): boolean => path === '..' || path.startsWith('../');

export const childOf = (folder: string, name: string): string => (folder ? `${folder}/${name}` : name);

/** The folders above a path, nearest first, without the one that it starts from. */
export function foldersAbove(path: string): string[] {
  const folders: string[] = [];
  for (let end = path.lastIndexOf('/'); end > 0; end = path.lastIndexOf('/', end - 1))
    folders.push(path.slice(0, end));
  return folders;
}

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const isGitData = (path: string): boolean => /(?:^|\/)\.git(?:\/|$)/i.test(path);
