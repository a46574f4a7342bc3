// Quarantines what a command evidently put at a protected path, and warns of what it may have put there.
import { existsSync, lstatSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Agent } from '../../../contracts/agent.ts';
import { reminder } from '../../../contracts/message.ts';
import type { Context } from '../../../kernel/index.ts';
import { warnUser } from '../../../shared/notices.ts';
import { codeOf, messageOf, orNothing } from '../../../util/errors.ts';
import { displayPath } from '../../../util/paths.ts';
import { contentOf, dangersIn, isCopy, SIZE_LIMIT_BYTES, type Danger } from './dangers.ts';
import type { Sighted } from './ledger.ts';
import { quarantine } from './move.ts';

export interface CallTime {
  /** In the order in which sandboxes and calls started. */
  number: number;
  from: number;
  until: number;
}

interface Inquiry {
  agents: readonly Agent[];
  isWritable: (path: string) => boolean;
  calls: readonly CallTime[];
  /** `times` are the ctimes of the danger and of the protected path that holds it. */
  mayBeCommands: (path: string, times: readonly number[]) => boolean;
}

const MOST_NAMED = 10;

/** With the size, since a file can be made and filled in one tick of the clock. */
const stampOf = ({ path, stats }: Danger) => `${stats.ino} ${stats.ctimeMs} ${stats.size} ${path}`;

/** Nothing tells who made a file. Its birth time tells when, which is evidence only if a tool call was running then. */
function isEvidentlyAgents(danger: Danger, found: Sighted, calls: readonly CallTime[]): boolean {
  // Git itself writes no such `commondir`, and people have no use for one.
  if (found.kind === 'git-commondir' && found.formerLink === undefined) return true;
  // Later calls had a mount for the path.
  const callAt = (time = 0) =>
    calls.findLast(({ number, from, until }) => number <= found.after && from <= time && time <= until);
  if (!callAt(danger.stats.birthtimeMs)) return false;
  if (found.formerLink !== undefined || found.kind === 'git-hooks' || found.kind === 'git-entry') return true;
  // Editors and git save by replacing, so a young file may hold the user's old text.
  if (!danger.rest) return found.isNew;
  if (found.isNew && basename(found.path) === 'config.worktree') return true;
  const born = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.birthtimeMs;
  const folder = dirname(found.path);
  // Any folder can become a git folder, and `refs` is as old as the repository.
  const making = callAt(born(join(folder, 'refs')) ?? born(folder));
  return making !== undefined && danger.stats.ctimeMs <= making.until;
}

export class Inspector {
  /** The versions of files that are the user's, or that are harmless. */
  readonly cleared: Set<string>;
  readonly #ctx: Context;
  readonly #unchecked = new Set<string>();
  /** The config files as they were when last accepted. */
  readonly #accepted = new Map<string, { changed: number; text: Buffer }>();
  /** Where each path that was taken away is kept. */
  readonly #kept = new Map<string, string>();

  constructor(ctx: Context, cleared: Iterable<string> = []) {
    this.#ctx = ctx;
    this.cleared = new Set(cleared);
  }

  /** Saves a config file, so that its settings are not held against a later version. */
  accept({ path, kind, stats }: Sighted): void {
    if (kind !== 'git-config' || this.#accepted.get(path)?.changed === stats.ctimeMs) return;
    if (!stats.isFile() || stats.size > SIZE_LIMIT_BYTES) return;
    // With no copy, a later version is judged by all its settings.
    orNothing(() => this.#accepted.set(path, { changed: stats.ctimeMs, text: contentOf(path) }));
  }

  inspect(found: Sighted, inquiry: Inquiry): void {
    try {
      if (!found.stats.isFile() || !this.cleared.has(stampOf(found))) this.#judge(found, inquiry);
    } catch (error) {
      if (codeOf(error) === 'ENOENT' || this.#unchecked.has(found.path)) return;
      this.#unchecked.add(found.path);
      const text = `${this.#shown(found.path)} appeared while a command ran, and could not be checked or quarantined (${messageOf(error)}). Look at it before you run git or a new shell.`;
      this.#ctx.get('interact')?.notify({ level: 'error', text });
    }
  }

  #judge(found: Sighted, { agents, isWritable, calls, mayBeCommands }: Inquiry): void {
    const around = { ctx: this.#ctx, isWritable, accepted: this.#accepted.get(found.path)?.text };
    const kind = found.formerLink === undefined ? found.kind : 'whole';
    const dangers = dangersIn({ path: found.path, kind }, found.stats, around);
    if (found.stats.isFile() && dangers.length === 0) this.cleared.add(stampOf(found));
    for (const danger of dangers.filter((each) => !this.cleared.has(stampOf(each)))) {
      const { path, stats, rest } = danger;
      const isUsers =
        this.#wasRestored(path) ||
        !mayBeCommands(path, [stats.ctimeMs, found.stats.ctimeMs]) ||
        (kind === 'git-hooks' && isCopy(danger, around));
      if (!isUsers && isEvidentlyAgents(danger, found, calls)) {
        const link = path === found.path ? found.formerLink : undefined;
        this.#tell(agents, danger, quarantine(danger, this.#ctx.host.workspaceData, link));
        continue;
      }
      if (!isUsers) this.#tell(agents, danger);
      this.cleared.add(stampOf(danger));
      if (rest) this.#accepted.set(path, { changed: stats.ctimeMs, text: rest.original });
    }
  }

  #shown(path: string): string {
    return displayPath(path, this.#ctx.host.workspace);
  }

  /** Only the user can take something out of the quarantine. */
  #wasRestored(path: string): boolean {
    const kept = this.#kept.get(path);
    return kept !== undefined && !existsSync(kept) && this.#kept.delete(path);
  }

  /** `kept` is where the danger is now, if it was taken away. */
  #tell(agents: readonly Agent[], { path, rest }: Danger, kept?: string): void {
    if (kept) this.#kept.set(path, kept);
    const what = (rest ? `${rest.without.slice(0, MOST_NAMED).join(', ')} in ` : '') + this.#shown(path);
    const left = `${what} could run code outside the sandbox, and a command may have put it there. It was left in place, since it may be`;
    const [forUser, forModel] = kept
      ? [
          `Quarantined ${what}, which appeared while a command ran and could run code outside the sandbox. To have it back, move ${displayPath(kept)} to ${this.#shown(path)}.`,
          `The sandbox took away ${what}, because it could run code outside the sandbox. The user has been told. Do not create it again without a grant for that path.`,
        ]
      : [
          `${left} yours. If it is not, remove it before you run git or a new shell.`,
          `${left} the user's, who has been told. Leave it alone, but say so if you made it.`,
        ];
    warnUser(this.#ctx, forUser);
    for (const agent of this.#ctx.get('agents')?.list() ?? [])
      if (agents.includes(agent)) agent.inject(reminder('quarantine', forModel));
  }
}
