// Only Linux can give a session a /tmp of its own. Elsewhere it gets a folder in the user's temp folder.
import { lstatSync, mkdirSync, mkdtempSync, realpathSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { Agent } from '../../../contracts/agent.ts';
import type { SandboxPolicy } from '../../../contracts/sandbox.ts';
import { orNothing } from '../../../util/errors.ts';
import { sha256 } from '../../../util/hash.ts';
import { memoized } from '../../../util/memo.ts';
import { withRules } from './policy.ts';

/** A short name leaves room for those of sockets. */
export const scratchFolder = (sessionId: string): string =>
  join(realpathSync.native(tmpdir()), `dsh-${sha256(sessionId).slice(0, 8)}`);

/** What is in it stays for a resume, until the system clears its temp folder. */
const scratchOf = memoized((agent: Agent) => {
  const usual = scratchFolder(agent.id);
  mkdirSync(usual, { recursive: true, mode: 0o700 });
  const stats = lstatSync(usual);
  // In a temp folder that users share, another may have taken the name.
  const path =
    stats.isDirectory() && stats.uid === (process.getuid?.() ?? stats.uid) ? usual : mkdtempSync(usual);
  agent.ctx.effect(() => () => orNothing(() => rmdirSync(path)));
  return path;
});

/** It is writable in every mode, since shells and compilers fail without one. */
export function withScratch(policy: SandboxPolicy, agent: Agent): SandboxPolicy {
  const rules = policy.rules.filter((rule) => !rule.private);
  return { ...policy, rules: withRules(rules, [{ path: scratchOf(agent), access: 'write', scratch: true }]) };
}

export function tempVariables(path: string): Record<string, string> {
  // macOS's own tools ignore TMPDIR, but append this to the user's temp folder.
  const suffix = process.platform === 'darwin' && { DIRHELPER_USER_DIR_SUFFIX: basename(path) };
  return { TMPDIR: path, TMP: path, TEMP: path, ...suffix };
}
