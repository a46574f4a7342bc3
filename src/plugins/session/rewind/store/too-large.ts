// Finding that a folder is too large takes seconds, so the finding is kept for a day.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, DshError, ifExists, messageOf } from '../../../../util/errors.ts';
import type { Config } from '../config.ts';
import type { Files } from './files.ts';
import { DAY_MS, isOlder } from './prune.ts';

export async function unlessTooLarge(
  { folder, files }: { folder: string; files: Files },
  config: Config,
  takeSnapshot: () => Promise<string>,
): Promise<string> {
  const note = join(folder, 'too-large');
  const circumstances = JSON.stringify([config, files.stat('.gitignore')?.ctimeMs]);
  const [then, reason] = ifExists(() => readFileSync(note, 'utf8').split('\n')) ?? [];
  if (reason && then === circumstances && !isOlder(note, DAY_MS)) throw new DshError('TOO_LARGE', reason);
  try {
    return await takeSnapshot();
  } catch (error) {
    if (codeOf(error) === 'TOO_LARGE') writeFileSync(note, `${circumstances}\n${messageOf(error)}`);
    throw error;
  }
}
