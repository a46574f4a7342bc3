// Brings a running tree in line with the files on disk.
import { dirname, join, resolve, sep } from 'node:path';
import { settingsFolder } from '../../contracts/host.ts';
import type { Agent } from '../../contracts/agent.ts';
import type { Notice } from '../../contracts/interact.ts';
import type { ReloadOptions } from '../../contracts/loader.ts';
import { isOwnEdit } from '../../util/config-edit.ts';
import { messageOf } from '../../util/errors.ts';
import { takingTurns } from '../../util/in-turn.ts';
import { settingsFolders } from '../../util/project.ts';
import { resolveRows, type ResolvedRow } from '../load.ts';
import { auditError, describeTrouble, Mount, type Trouble } from '../mount.ts';
import { verdictsPath } from '../own-files.ts';
import { assemble, survey, type Plan } from '../plan.ts';
import { sharedFiles } from '../sources.ts';
import type { Tree } from '../tree.ts';
import { recordPaths } from '../trust.ts';
import { Consent } from './consent.ts';
import { labelOf, summaryOf } from './report.ts';
import { canSwap, swap, type Change } from './swap.ts';

const KEPT = 'What was running stays.';

export class Reloader {
  readonly #tree: Tree;
  readonly #consent: Consent;
  /** By row, the version that could not be swapped in, which is neither tried nor reported again. */
  readonly #setAside = new Map<string, string | undefined>();
  /** The files of the last attempt, whether or not it was taken in. */
  #attempted: string[] = [];
  #told: Set<string>;
  readonly #inTurn = takingTurns();

  constructor(tree: Tree) {
    this.#tree = tree;
    this.#consent = new Consent(tree);
    this.#told = new Set(tree.plan.notices.map(({ text }) => text));
  }

  sources(): string[] {
    const { plan, options, mounts } = this.#tree;
    const place = { home: plan.host.home, workspace: settingsFolder(plan.host) };
    const own = ['config.yml', 'config.yaml', 'config.json', `plugins${sep}`];
    const inHome = [...own, '.env', `profiles${sep}`];
    const inProject = [
      ...[...own, `agents${sep}`].map((name) => join('.dsh', name)),
      '.env',
      ...sharedFiles.map(([path]) => path),
    ];
    return [
      ...inHome.map((path) => join(place.home, path)),
      ...settingsFolders(place.workspace).flatMap((folder) => inProject.map((path) => join(folder, path))),
      ...recordPaths(place),
      verdictsPath(place),
      ...(options.patches ?? []).map((file) => resolve(file)),
      ...[...plan.layers, ...(plan.project?.layers ?? [])].flatMap(({ file }) => file ?? []),
      ...mounts.flatMap(({ resolved }) => resolved.files),
      ...this.#attempted,
    ];
  }

  reload(options: ReloadOptions): Promise<void> {
    return this.#inTurn(async () => {
      const warnings: string[] = [];
      await this.#reload(options, warnings).catch((error: unknown) => {
        if (!options.signal?.aborted) warnings.push(`Not reloaded. ${messageOf(error)} ${KEPT}`);
      });
      // A file that is still broken is not reported again whenever another is saved.
      for (const text of warnings) if (!this.#told.has(text)) this.#notify('warning', text);
      this.#told = new Set(warnings);
    });
  }

  #notify(level: Notice['level'], text: string): void {
    this.#tree.root.get('interact')?.notify({ level, text });
  }

  async #reload(options: ReloadOptions, warnings: string[]): Promise<void> {
    const { signal } = options;
    const tree = this.#tree;
    // The agent may be halfway through writing the files.
    await this.#betweenTurns(signal);
    const surveyed = await survey(tree.options);
    this.#attempted = surveyed.project.items.flatMap(({ file, sources }) => sources ?? file ?? []);
    const plan = await assemble(tree.options, surveyed, await this.#consent.project(surveyed, signal));
    warnings.push(...plan.notices.map(({ text }) => text));
    const rows = await resolveRows(plan.rows, plan);
    // What mends a plugin may be a new file beside it.
    for (const { files, error } of rows)
      this.#attempted.push(...files, ...(error ? files.map((file) => dirname(file) + sep) : []));
    if (!(await this.#consent.ownFiles(plan, rows, signal))) return;
    const changes = await this.#changesTo(rows);
    if (changes.length === 0) tree.adopt(plan);
    else await this.#betweenTurns(signal, () => this.#apply(plan, changes, options));
  }

  /** Waits until no agent is at work, and keeps them all from starting during `work`. */
  async #betweenTurns(signal?: AbortSignal, work?: () => Promise<void>): Promise<void> {
    const agents = () => this.#tree.root.get('agents')?.list() ?? [];
    while (agents().some(({ phase }) => phase !== 'idle')) {
      const idle = Promise.all(agents().map((each) => each.idle()));
      // Or a goal would start its next round at once. A subagent that is held would keep its parent waiting.
      const keepIdle = (agent: Agent) => {
        if (!agent.parent && agent.phase === 'idle') agent.hold(idle);
      };
      const stop = this.#tree.root.on('agent/phase', keepIdle, { prepend: true });
      await idle;
      void stop();
    }
    signal?.throwIfAborted();
    if (!work) return;
    const done = Promise.resolve().then(work);
    await Promise.allSettled(agents().map((agent) => agent.maintain(() => done)));
    await done;
  }

  async #changesTo(rows: readonly ResolvedRow[]): Promise<Change[]> {
    const running = new Map(this.#tree.mounts.map((mount) => [mount.resolved.row.id, mount]));
    const wanted = new Map(rows.map((each) => [each.row.id, each]));
    const changes: Change[] = [];
    for (const id of new Set([...running.keys(), ...wanted.keys(), ...this.#setAside.keys()])) {
      const [before, row] = [running.get(id), wanted.get(id)];
      if (this.#setAside.has(id) && this.#setAside.get(id) === row?.version) continue;
      this.#setAside.delete(id);
      if (before?.resolved.version === row?.version) continue;
      const [after] = await Mount.load(row ? [row] : [], true);
      await after?.checkConfig();
      changes.push({ id, before, after });
    }
    return changes;
  }

  async #apply(plan: Plan, all: readonly Change[], options: ReloadOptions): Promise<void> {
    const tree = this.#tree;
    const earlier = tree.plan;
    const flaws = all.flatMap(({ after }) => after?.troubles ?? []);
    const sound = this.#without(flaws, all);
    const fixed = sound.filter(({ before }) => before && !canSwap(tree, before, options));
    let changes = sound.filter((change) => !fixed.includes(change));
    tree.adopt(plan);
    try {
      while (changes.length > 0) {
        const { troubles, isUndone } = await swap(tree, changes);
        if (isUndone) changes = this.#without(troubles, changes);
        else {
          for (const trouble of troubles) this.#notify('warning', describeTrouble(trouble));
          break;
        }
      }
    } catch (error) {
      tree.adopt(earlier);
      throw error;
    }
    for (const { id, after } of fixed) this.#setAside.set(id, after?.resolved.version);
    // A choice that this dsh has saved, as /model does, is already in force.
    const edited = plan.layers.filter(
      ({ file, hash }) => file && !earlier.layers.some((each) => each.hash === hash),
    );
    if (edited.length > 0 && edited.every(isOwnEdit)) return;
    if (changes.length > 0) this.#notify('info', summaryOf(changes));
    if (fixed.length > 0) this.#notify('warning', `Restart dsh to apply ${fixed.map(labelOf).join(', ')}.`);
  }

  /** Leaves out the plugins in `plugins/` that are to blame. Any other trouble fails the whole edit. */
  #without(troubles: Trouble[], changes: readonly Change[]): Change[] {
    const blamed = changes.filter(({ id }) => troubles.some(({ row }) => row.id === id));
    const isFound = ({ after }: Change) => after?.resolved.row.discovered;
    if (troubles.length > 0 && (blamed.length === 0 || !blamed.every(isFound))) throw auditError(troubles);
    for (const { id, before, after } of blamed) {
      this.#setAside.set(id, after?.resolved.version);
      const own = troubles.filter(({ row }) => row.id === id).map(describeTrouble);
      this.#notify('warning', [...own, ...(before?.fiber?.state === 'active' ? [KEPT] : [])].join(' '));
    }
    return changes.filter((change) => !blamed.includes(change));
  }
}
