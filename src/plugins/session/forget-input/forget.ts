// Each entry of the history is a file with the pieces of its text, named `TIME-PID@SESSION.json`.
import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { LogReader } from '../../../contracts/session-store.ts';
import { orNothing } from '../../../util/errors.ts';
import { namesIn } from '../../../util/files.ts';

const historyOf = (workspaceData: string) => join(workspaceData, 'input');
const sessionOf = (name: string) => /@(.+?)(?:\.large)?\.json$/.exec(name)?.[1];

/** As a log has it, which is without the `!` or `/name` of a command. */
const bare = (text: string) => text.trim().replace(/^(?:!+|\/\S+\s)\s*/, '');

/** An entry from before its session had opened, or from an older dsh, names none. It is known by its text. */
function forgetUnnamed(history: string, log: LogReader): void {
  const filesWith = new Map<string, string[]>();
  for (const name of namesIn(history).filter((name) => !sessionOf(name))) {
    const file = join(history, name);
    const text = orNothing(() => bare((JSON.parse(readFileSync(file, 'utf8')) as string[]).join('')));
    if (text) filesWith.set(text, [...(filesWith.get(text) ?? []), file]);
  }
  const forgetAllIn = (value: unknown): void => {
    if (typeof value === 'string')
      for (const file of filesWith.get(bare(value)) ?? []) rmSync(file, { force: true });
    else if (value && typeof value === 'object') Object.values(value).forEach(forgetAllIn);
  };
  // A damaged log must not keep its session from being deleted.
  orNothing(() => {
    for (const { type, data } of filesWith.size > 0 ? log.read() : [])
      if (!/^(?:assistant|tool|request)\//.test(type)) forgetAllIn(data);
  });
}

export function forgetInput(id: string, workspaceData: string, log: LogReader): void {
  // The session may have lived in other workspaces before.
  const root = dirname(workspaceData);
  for (const history of namesIn(root).map((name) => historyOf(join(root, name))))
    for (const name of namesIn(history))
      if (sessionOf(name) === id) rmSync(join(history, name), { force: true });
  forgetUnnamed(historyOf(workspaceData), log);
}
