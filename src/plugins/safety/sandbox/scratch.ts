// Only Linux can give a session a /tmp of its own. Elsewhere it gets a folder in the user's temp folder.
import { mkdirSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { Agent } from '../../../contracts/agent.ts';
import type { SandboxPolicy } from '../../../contracts/sandbox.ts';
import { randomId } from '../../../util/ids.ts';
import { removeRunFolder } from '../../../util/run-folder.ts';
import { withRules } from './policy.ts';

export class ScratchFolders {
  readonly #paths = new WeakMap<Agent, string>();

  /** It is writable in every mode, since shells and compilers fail without one. */
  addTo(policy: SandboxPolicy, agent: Agent): SandboxPolicy {
    const rules = policy.rules.filter((rule) => !rule.private);
    return {
      ...policy,
      rules: withRules(rules, [{ path: this.#of(agent), access: 'write', scratch: true }]),
    };
  }

  variables(agent: Agent): Record<string, string> {
    const path = this.#of(agent);
    // macOS's own tools ignore TMPDIR, but append this to the user's temp folder.
    const suffix = process.platform === 'darwin' && { DIRHELPER_USER_DIR_SUFFIX: basename(path) };
    return { TMPDIR: path, TMP: path, TEMP: path, ...suffix };
  }

  #of(agent: Agent): string {
    const known = this.#paths.get(agent);
    if (known !== undefined) return known;
    const path = join(realpathSync.native(tmpdir()), `dsh-${randomId()}`);
    mkdirSync(path, { mode: 0o700 });
    this.#paths.set(agent, path);
    agent.ctx.effect(() => () => removeRunFolder(path));
    return path;
  }
}
