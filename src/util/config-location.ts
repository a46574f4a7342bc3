import { join } from 'node:path';
import { UsageError } from './errors.ts';
import { namesIn } from './files.ts';
import { displayPath } from './paths.ts';

export const configError = (where: string, problem: string): UsageError =>
  new UsageError('INVALID_CONFIG', `${where}: ${problem}`);

export function findConfigFile(folder: string, stem = 'config'): string | undefined {
  const candidates = ['yml', 'yaml', 'json'].map((ending) => `${stem}.${ending}`.toLowerCase());
  const found = namesIn(folder)
    .sort()
    .filter((name) => candidates.includes(name.toLowerCase()));
  if (found.length > 1)
    throw configError(displayPath(folder), `${found.join(' and ')} are both there. Keep one.`);
  return found[0] && join(folder, found[0]);
}

/** Editors let people save comments in JSON, which YAML would read as text. Every line stays where it is. */
export async function commentStripperFor(file: string): Promise<(text: string) => string> {
  if (!/\.json$/i.test(file)) return (text) => text;
  const { stripComments } = await import('jsonc-parser/lib/esm/main.js');
  // YAML that was saved under this name has addresses without quotes.
  return (text) => (/^\s*(?:\{|\/[/*])/.test(text) ? stripComments(text, ' ') : text);
}
