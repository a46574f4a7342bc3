// A hook of the user's own runs outside the sandbox, unless it is seen to run what the agent can write.
import { basename } from 'node:path';
import { homedir } from 'node:os';
import type { Context } from '../../../kernel/index.ts';
import { isWithin } from '../../../util/paths.ts';
import { expandPath, realPath } from '../../../util/real-path.ts';
import { isScript, wordsOf } from '../../../util/scripts-named.ts';
import type { Hook } from './definitions.ts';

/** They run the project's scripts, plugins or config. */
const RUNNERS =
  /^(?:p?np[mx]|yarn|bunx|eslint|prettier|jest|vitest|make|just|rake|bundle|cargo|gradle|mvn|mix|pytest|tox|poetry|pre-commit)$/;
/** The first word of each command. */
const PROGRAM = /(?:^|[;&|({`\n]|\b(?:then|else|do|xargs(?: +-\S+(?: \{\})?)*) )\s*([\w./-]+)/g;

export function runsConfined(ctx: Context, { command, file, sandbox }: Hook): boolean {
  const { workspace } = ctx.host;
  const writable = ctx.get('sandbox')?.workFolders() ?? [workspace];
  const isExposed = (path: string) =>
    [path, realPath(path)].some((each) => writable.some((folder) => isWithin(folder, each)));
  if (file.path === undefined || isExposed(file.path)) return true;
  if (sandbox !== undefined) return sandbox;
  const pathOf = (word: string) =>
    expandPath(
      word
        .replace(/^\$\{?(?:CLAUDE_PROJECT_DIR|DSH_PROJECT_DIR|PWD)\b[^/]*/, '.')
        .replace(/^\$\{?HOME\b\}?/, homedir),
      workspace,
    );
  return (
    [...command.matchAll(PROGRAM)].some(([, program = '']) => RUNNERS.test(basename(program))) ||
    wordsOf(command)
      .map(pathOf)
      .some((path) => isScript(path) && isExposed(path))
  );
}
