// `/export`, which writes a new file and never replaces one.
import { closeSync, existsSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { extname } from 'node:path';
import type { CommandCall } from '../../../contracts/commands.ts';
import type { ExportFormat } from '../../../contracts/session-export.ts';
import type { Context } from '../../../kernel/index.ts';
import { codeOf, DshError, messageOf } from '../../../util/errors.ts';
import { displayPath } from '../../../util/paths.ts';
import { expandPath } from '../../../util/real-path.ts';
import { render } from './render.ts';

const FORMATS = new Map<string, ExportFormat>([
  ['.md', 'markdown'],
  ['.markdown', 'markdown'],
  ['.html', 'html'],
  ['.htm', 'html'],
  ['.jsonl', 'jsonl'],
]);

/** A format's name alone, as in `/export html`, stands for a file named after the session. */
function targetOf(typed: string, id: string, workspace: string): string {
  const ending = /^(?:markdown)?$/i.test(typed) ? '.md' : `.${typed.toLowerCase()}`;
  if (!FORMATS.has(ending)) return expandPath(typed, workspace);
  for (let copy = 1; ; copy++) {
    const path = expandPath(`dsh-${id}${copy > 1 ? `-${copy}` : ''}${ending}`, workspace);
    if (!existsSync(path)) return path;
  }
}

function create(path: string, shown: string): number {
  try {
    return openSync(path, 'wx', 0o600);
  } catch (error) {
    const why =
      codeOf(error) === 'EEXIST' ? `${shown} exists` : `Cannot create ${shown} (${messageOf(error)})`;
    throw new DshError('EXPORT_FAILED', `${why}. Name another file.`);
  }
}

export async function saveExport(ctx: Context, { agent, args, signal }: CommandCall): Promise<string> {
  const { workspace } = ctx.host;
  const path = targetOf(args, agent.id, workspace);
  const shown = displayPath(path, workspace);
  const format = FORMATS.get(extname(path).toLowerCase());
  if (!format) throw new DshError('EXPORT_FAILED', `The name "${shown}" must end in .md, .html or .jsonl.`);
  if (!agent.session.last('turn/start'))
    throw new DshError('EXPORT_FAILED', 'There is nothing to export yet.');
  agent.session.write();
  const fd = create(path, shown);
  try {
    for await (const piece of render(ctx.sessionStore, agent.id, format)) {
      writeFileSync(fd, piece);
      // Lets the interface draw, and hear an interruption.
      await new Promise(setImmediate);
      signal.throwIfAborted();
    }
  } catch (error) {
    rmSync(path);
    throw error;
  } finally {
    closeSync(fd);
  }
  return `Exported to ${shown}`;
}
