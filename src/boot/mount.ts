// Mounts rows, and names every one that is not running.
import { audit, type Context, type Fiber, type Plugin } from '../kernel/index.ts';
import { messageOf, UsageError } from '../util/errors.ts';
import { validate } from '../util/schema.ts';
import type { Row } from './compose.ts';
import type { ResolvedRow } from './load.ts';

/** How long a plugin that dsh can do without may take to load, or to undo one effect. */
export const PATIENCE_MS = 3000;

export interface Trouble {
  row: Row;
  problem: string;
  /** It only waits for a service, which is usually the consequence of another trouble. */
  waiting?: boolean;
  error?: unknown;
}

/** A row whose plugin has been imported. It can be mounted again after it was disposed. */
export class Mount {
  readonly resolved: ResolvedRow;
  children: Mount[] = [];
  fiber?: Fiber;
  #plugin?: Plugin;
  #error?: unknown;
  readonly #limitMs?: number;

  private constructor(resolved: ResolvedRow, isLive: boolean) {
    this.resolved = resolved;
    this.#error = resolved.error;
    this.#limitMs = isLive || resolved.row.discovered ? PATIENCE_MS : undefined;
  }

  /** All are imported before any is mounted, so that they mount in a fixed order. */
  static load(rows: readonly ResolvedRow[], isLive = false): Promise<Mount[]> {
    return Promise.all(rows.map((row) => new Mount(row, isLive).#load(isLive)));
  }

  async #load(isLive: boolean): Promise<this> {
    const { row, children, error } = this.resolved;
    if (error) return this;
    try {
      if (row.group) this.children = await Mount.load(children, isLive);
      this.#plugin = row.group
        ? (group: Context) => this.children.forEach((child) => child.mount(group))
        : await this.resolved.load(this.#limitMs);
    } catch (thrown) {
      this.#error = thrown ?? 'it threw nothing';
    }
    return this;
  }

  /** Finds a bad config without mounting, so that the running version need not make way for it. */
  async checkConfig(): Promise<void> {
    for (const child of this.children) await child.checkConfig();
    const schema = this.#plugin?.Config;
    const problems = schema && (await validate(schema, this.resolved.config ?? {})).problems;
    if (problems) this.#error = new Error(`invalid config: ${problems}`);
  }

  mount(parent: Context): void {
    if (!this.#plugin) return;
    const { row, config } = this.resolved;
    let ctx = this.#limitMs ? parent.impatient(this.#limitMs) : parent;
    for (const [service, label] of Object.entries(row.isolate ?? {}))
      ctx = ctx.isolate(service, label === true ? undefined : label);
    try {
      this.fiber = ctx.plugin(this.#plugin, config, { name: row.id, inject: row.inject });
    } catch (error) {
      this.#error = error;
    }
  }

  /** Its own and its children's. */
  get troubles(): Trouble[] {
    const [{ row }, error] = [this.resolved, this.#error];
    if (error !== undefined) return [{ row, problem: `cannot be loaded: ${messageOf(error)}`, error }];
    const own = audit(this.fiber ? [this.fiber] : []).map(({ fiber, problem }) => ({
      row,
      problem,
      waiting: fiber.state === 'pending',
      error: fiber.error,
    }));
    return [...own, ...this.children.flatMap(({ troubles }) => troubles)];
  }
}

export const describeTrouble = ({ row, problem }: Trouble): string =>
  `Plugin "${row.id}" (${row.sources.at(-1) ?? ''}) ${problem}${/[.?]$/.test(problem) ? '' : '.'}`;

/** Rows that only wait because another failed are named on one line, so that the cause stands out. */
export function auditError(troubles: Trouble[]): UsageError {
  const causes = troubles.filter(({ waiting }) => !waiting);
  const waiting = troubles.filter((trouble) => trouble.waiting);
  const lines = (causes.length > 0 ? causes : waiting).map(describeTrouble);
  if (causes.length === 0) lines.push('Enable or add a row that provides it, or disable the rows that wait.');
  else if (waiting.length > 0) lines.push(`Left waiting: ${waiting.map(({ row }) => row.id).join(', ')}.`);
  return new UsageError('BOOT_AUDIT', lines.join('\n'), { cause: causes[0]?.error });
}

/** Waits for these alone, so that a plugin may call it while it is itself loading. */
export async function comeToRest(mounts: readonly Mount[]): Promise<void> {
  const fibers = () => mounts.flatMap(({ fiber }) => fiber?.family ?? []);
  do await Promise.allSettled(fibers());
  while (fibers().some((fiber) => fiber.isChanging));
}
