// Quarantines what a command put at a protected path, and says so.
import { dirname } from 'node:path';
import type { Agent } from '../../../contracts/agent.ts';
import { reminder } from '../../../contracts/message.ts';
import type { Context } from '../../../kernel/index.ts';
import { codeOf, messageOf } from '../../../util/errors.ts';
import { displayPath } from '../../../util/paths.ts';
import { trustedPath } from '../../../util/programs.ts';
import { dangersIn, type Danger } from './dangers.ts';
import type { Sighted } from './ledger.ts';
import { quarantine } from './move.ts';

export interface Inquiry {
  agents: readonly Agent[];
  isWritable: (path: string) => boolean;
  /** `times` are the ctimes of the danger and of the protected path that holds it. */
  isCommands: (path: string, times: readonly number[]) => boolean;
}

const stampOf = ({ path, stats }: Danger) => `${stats.ino} ${stats.ctimeMs} ${path}`;

export class Inspector {
  /** The versions of files that are the user's, or that are harmless. */
  readonly cleared: Set<string>;
  readonly #ctx: Context;
  readonly #told = new Set<string>();

  constructor(ctx: Context, cleared: Iterable<string> = []) {
    this.#ctx = ctx;
    this.cleared = new Set(cleared);
  }

  inspect(found: Sighted, inquiry: Inquiry): void {
    const { host, sandbox } = this.#ctx;
    const isFile = found.stats.isFile();
    if (isFile && this.cleared.has(stampOf(found))) return;
    const surroundings = {
      searchPath: () => trustedPath(host),
      isWritable: inquiry.isWritable,
      isGitFolder: (folder: string) =>
        sandbox.protectedPaths().some(({ path, kind }) => kind === 'git-hooks' && dirname(path) === folder),
    };
    try {
      const kind = found.formerLink === undefined ? found.kind : 'whole';
      const dangers = dangersIn({ path: found.path, kind }, found.stats, surroundings);
      if (isFile && dangers.length === 0) this.cleared.add(stampOf(found));
      for (const danger of dangers) {
        if (this.cleared.has(stampOf(danger))) continue;
        if (inquiry.isCommands(danger.path, [danger.stats.ctimeMs, found.stats.ctimeMs]))
          this.#seize(danger, found, inquiry);
        else this.cleared.add(stampOf(danger));
      }
    } catch (error) {
      if (codeOf(error) === 'ENOENT' || this.#told.has(found.path)) return;
      this.#told.add(found.path);
      const text = `${this.#shown(found.path)} appeared while a command ran, and could not be checked or quarantined (${messageOf(error)}). Look at it before you run git or a new shell.`;
      this.#ctx.get('interact')?.notify({ level: 'error', text });
    }
  }

  #shown(path: string): string {
    return displayPath(path, this.#ctx.host.workspace);
  }

  #seize(danger: Danger, { path, formerLink }: Sighted, { agents }: Inquiry): void {
    const link = danger.path === path ? formerLink : undefined;
    const kept = quarantine(danger, this.#ctx.host.workspaceData, link);
    const shown = this.#shown(danger.path);
    const what =
      danger.rest && link === undefined
        ? `${danger.rest.without.slice(0, 10).join(', ')} in ${shown}`
        : shown;
    const text = `Quarantined ${what}, which appeared while a command ran and could run code outside the sandbox. To have it back, move ${displayPath(kept)} to ${shown}.`;
    this.#ctx.get('interact')?.notify({ level: 'warning', text });
    const note = `The sandbox took away ${what}, because it could run code outside the sandbox. The user has been told. Do not create it again without a grant for that path.`;
    const live = this.#ctx.get('agents')?.list() ?? [];
    for (const agent of new Set(agents)) if (live.includes(agent)) agent.inject(reminder('quarantine', note));
  }
}
