// Saves a choice in a config file, and keeps the comments, line ends and link that its owner gave it.
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ParseError } from 'jsonc-parser/lib/esm/main.js';
import type { Document } from 'yaml';
import { writePrivateFile } from './atomic-write.ts';
import { commentStripperFor, configError, findConfigFile } from './config-location.ts';
import { decodingProblem } from './encoding.ts';
import { ifExists } from './errors.ts';
import { sha256 } from './hash.ts';
import { isRecord } from './json.ts';
import { displayPath } from './paths.ts';
import { realPath } from './real-path.ts';
import { readText, withoutLoneCr } from './text.ts';

const written = new Map<string, string>();

/** Whether this very content is what this process last saved in the file. */
export const isOwnEdit = ({ file = '', hash }: { file?: string; hash?: string }): boolean =>
  written.has(file) && written.get(file) === hash;

/** Changes only the values that differ from `wanted`, so that the comments stay. */
async function rewriteJson(file: string, source: string, wanted: unknown): Promise<string> {
  const { applyEdits, modify, parse } = await import('jsonc-parser/lib/esm/main.js');
  const formattingOptions = { insertSpaces: !/^\t/m.test(source), tabSize: 2 };
  let text = source;
  function visit(path: string[], old: unknown, value: unknown): void {
    if (isRecord(old) && isRecord(value))
      for (const key of Object.keys({ ...old, ...value })) visit([...path, key], old[key], value[key]);
    else if (!isDeepStrictEqual(old, value))
      text = applyEdits(text, modify(text, path, value, { formattingOptions }));
  }
  visit([], parse(source), wanted);
  const flaws: ParseError[] = [];
  if (isDeepStrictEqual(parse(text, flaws, { allowTrailingComma: true }), wanted) && flaws.length === 0)
    return text;
  throw configError(
    displayPath(file),
    'nothing was saved, since its comments would be lost. Edit it by hand.',
  );
}

/** `folder` is `$DSH_HOME` or a workspace's `.dsh`. Gives the file. */
export async function editConfig(folder: string, change: (document: Document) => void): Promise<string> {
  const { parseDocument } = (await import('yaml')).default;
  const file = findConfigFile(folder) ?? join(folder, 'config.yml');
  const before = ifExists(() => readText(file)) ?? '';
  const problem = decodingProblem(before);
  if (problem) throw configError(displayPath(file), `nothing was saved, since ${problem}.`);
  const source = withoutLoneCr(before);
  const bare = (await commentStripperFor(file))(source);
  const document = parseDocument(bare, { prettyErrors: false });
  const [flaw] = document.errors;
  if (flaw) throw configError(displayPath(file), `${flaw.message}. Mend that first; nothing was saved.`);
  change(document);
  let after: string;
  if (!/\.json$/i.test(file)) after = document.toString({ lineWidth: 0 });
  else if (bare === source) after = `${JSON.stringify(document.toJS(), undefined, 2)}\n`;
  else after = await rewriteJson(file, source, document.toJS());
  const text = before.includes('\r\n') ? after.replace(/\r?\n/g, '\r\n') : after;
  writePrivateFile(realPath(file), text);
  written.set(file, sha256(text));
  return file;
}
