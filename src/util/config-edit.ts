// Saves a choice in a config file, and keeps the comments, line ends and link that its owner gave it.
import { join } from 'node:path';
import type { Document } from 'yaml';
import { writePrivateFile } from './atomic-write.ts';
import { commentStripperFor, configError, findConfigFile } from './config-location.ts';
import { decodingProblem } from './encoding.ts';
import { ifExists } from './errors.ts';
import { sha256 } from './hash.ts';
import { displayPath } from './paths.ts';
import { realPath } from './real-path.ts';
import { readText, withoutLoneCr } from './text.ts';

const written = new Map<string, string>();

/** Whether this very content is what this process last saved in the file. */
export const isOwnEdit = ({ file = '', hash }: { file?: string; hash?: string }): boolean =>
  written.has(file) && written.get(file) === hash;

/** `folder` is `$DSH_HOME` or a workspace's `.dsh`. Gives the file. */
export async function editConfig(folder: string, change: (document: Document) => void): Promise<string> {
  const { parseDocument } = (await import('yaml')).default;
  const file = findConfigFile(folder) ?? join(folder, 'config.yml');
  const before = ifExists(() => readText(file)) ?? '';
  const problem = decodingProblem(before);
  if (problem) throw configError(displayPath(file), `nothing was saved, since ${problem}.`);
  if ((await commentStripperFor(file))(before) !== before)
    throw configError(
      displayPath(file),
      'nothing was saved, since its comments would be lost. Edit it by hand.',
    );
  const document = parseDocument(withoutLoneCr(before), { prettyErrors: false });
  const [flaw] = document.errors;
  if (flaw) throw configError(displayPath(file), `${flaw.message}. Mend that first; nothing was saved.`);
  change(document);
  const after = /\.json$/i.test(file)
    ? `${JSON.stringify(document.toJS(), undefined, 2)}\n`
    : document.toString({ lineWidth: 0 });
  const text = before.includes('\r\n') ? after.replace(/\r?\n/g, '\r\n') : after;
  writePrivateFile(realPath(file), text);
  written.set(file, sha256(text));
  return file;
}
