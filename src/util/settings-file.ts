import { statSync } from 'node:fs';
import type { ParseError } from 'jsonc-parser/lib/esm/main.js';
import { configError } from './config-location.ts';
import { decodingProblem } from './encoding.ts';
import { ifExists } from './errors.ts';
import { isRecord, tryParseJson } from './json.ts';
import { displayPath } from './paths.ts';
import { readText } from './text.ts';

const MAX_BYTES = 1 << 20;

/** Editors let people save comments and trailing commas in JSON. Gives `undefined` if there is no value. */
export async function parseLeniently(
  text: string,
  errorFor: (line: number, problem: string) => Error,
): Promise<unknown> {
  const strict = tryParseJson(text);
  if (strict !== undefined) return strict;
  // Its default entry is UMD, whose imports a bundler cannot follow.
  const { parse, printParseErrorCode } = await import('jsonc-parser/lib/esm/main.js');
  const errors: ParseError[] = [];
  const data: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [flaw] = errors;
  // It makes a prototype of the key `__proto__`, whose entries a schema would read and the trust review would miss.
  if (!flaw) return structuredClone(data);
  const line = text.slice(0, flaw.offset).split(/\r\n?|\n/).length;
  throw errorFor(line, `not valid JSON (${printParseErrorCode(flaw.error)})`);
}

/** Reads another tool's JSON settings. Gives `undefined` if there is no such file. */
export async function readSettingsFile(file: string): Promise<Record<string, unknown> | undefined> {
  const stats = ifExists(() => statSync(file));
  if (!stats) return undefined;
  const name = displayPath(file, process.cwd());
  if (!stats.isFile() || stats.size > MAX_BYTES) throw configError(name, 'expected a file of at most 1 MiB.');
  const text = readText(file);
  try {
    const errorFor = (line: number, flaw: string) =>
      configError(`${name}:${line}`, `${flaw}, so it is skipped.`);
    const data = (await parseLeniently(text, errorFor)) ?? {};
    if (!isRecord(data)) throw configError(name, 'expected a JSON object, so it is skipped.');
    const problem = decodingProblem(JSON.stringify(data));
    if (problem) throw configError(name, `it is skipped, since ${problem}.`);
    return data;
  } catch (error) {
    throw error instanceof RangeError ? configError(name, 'it nests too deeply, so it is skipped.') : error;
  }
}
