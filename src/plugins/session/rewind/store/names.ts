// Paths are text with `/` between names, and the workspace itself is ''. A name that is not UTF-8 has its high
// bytes moved into a private-use range, so that it survives JSON and leads back to the same file.
import { isUtf8 } from 'node:buffer';

const SHIFT = 0x10ff00;
const SHIFTED = /[\u{10ff80}-\u{10ffff}]/u;

export function pathFrom(bytes: Buffer): string {
  const text = bytes.toString();
  if (isUtf8(bytes) && !SHIFTED.test(text)) return text;
  const names = bytes.toString('latin1').split('/');
  if (names.length > 1) return names.map((name) => pathFrom(Buffer.from(name, 'latin1'))).join('/');
  return String.fromCodePoint(...Array.from(bytes, (byte) => (byte < 0x80 ? byte : SHIFT + byte)));
}

export function bytesOf(path: string): Buffer {
  if (!SHIFTED.test(path)) return Buffer.from(path);
  const bytesOfCharacter = (character: string) =>
    SHIFTED.test(character) ? Buffer.of((character.codePointAt(0) ?? 0) - SHIFT) : Buffer.from(character);
  return Buffer.concat(Array.from(path, bytesOfCharacter));
}

export const childOf = (folder: string, name: string): string => (folder ? `${folder}/${name}` : name);

/** The folders above a path, nearest first, without the workspace. */
export function foldersAbove(path: string): string[] {
  const folders: string[] = [];
  for (let end = path.lastIndexOf('/'); end > 0; end = path.lastIndexOf('/', end - 1))
    folders.push(path.slice(0, end));
  return folders;
}

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const isGitData = (path: string): boolean => /(?:^|\/)\.git(?:\/|$)/i.test(path);
