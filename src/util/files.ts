import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { ifExists } from './errors.ts';
import { isRecord, tryParseJson } from './json.ts';

/** The names in a folder, or none if there is no such folder. */
export const namesIn = (folder: string): string[] =>
  // Asking first spares the exception, which costs more than the look.
  ifExists(() => statSync(folder, { throwIfNoEntry: false }) && readdirSync(folder)) ?? [];

export const isSocket = (path: string): boolean => existsSync(path) && statSync(path).isSocket();

const MAX_MEBIBYTES = 64;

/** A repository can hold a link to a device or a pipe, and reading that would never end. */
export function readBytes(path: string): Buffer {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MAX_MEBIBYTES << 20)
    throw new Error(`${path} is not a file of at most ${MAX_MEBIBYTES} MiB`);
  return readFileSync(path);
}

/** An object that dsh has stored. A file that is damaged counts as absent. */
export function readStoredJson(path: string): Record<string, unknown> | undefined {
  const data = existsSync(path) && tryParseJson(readFileSync(path, 'utf8'));
  return isRecord(data) ? data : undefined;
}

/** Every start asks this about dozens of paths that are not there, and `join` would cost more than the look. */
export const existsIn = (folder: string, path: string): boolean => existsSync(folder + sep + path);

/** Those of the paths that exist, as absolute paths. */
export const existingIn = (folder: string, paths: readonly string[]): string[] =>
  paths.filter((path) => existsIn(folder, path)).map((path) => join(folder, path));
