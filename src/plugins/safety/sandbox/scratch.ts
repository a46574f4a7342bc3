// Only Linux can give a session a /tmp of its own. Elsewhere it gets a folder in the user's temp folder.
import { mkdirSync, realpathSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { Agent } from '../../../contracts/agent.ts';
import type { SandboxPolicy } from '../../../contracts/sandbox.ts';
import { orNothing } from '../../../util/errors.ts';
import { sha256 } from '../../../util/hash.ts';
import { memoized } from '../../../util/memo.ts';
import { withRules } from './policy.ts';

/** What is in it stays for a resume, until the system clears its temp folder. A short name leaves room for sockets. */
const scratchOf = memoized((agent: Agent) => {
  const path = join(realpathSync.native(tmpdir()), `dsh-${sha256(agent.id).slice(0, 8)}`);
  mkdirSync(path, { recursive: true, mode: 0o700 });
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
