// From options to a running, audited tree of plugins.
import type { Notice } from '../contracts/interact.ts';
import { Kernel, type Context } from '../kernel/index.ts';
import { messageOf, UsageError } from '../util/errors.ts';
import { mount, type Trouble } from './mount.ts';
import { plan, type PlanOptions } from './plan.ts';

export interface BootOptions extends PlanOptions {
  /** Runs on the root context before any row is mounted. */
  prepare?: (root: Context) => void;
}

export interface Booted {
  /** `ctx.fiber.dispose()` ends the run. */
  ctx: Context;
  notices: Notice[];
}

const describe = ({ row, problem }: Trouble) =>
  `Plugin "${row.id}" (${row.sources.at(-1) ?? ''}) ${problem}${/[.?]$/.test(problem) ? '' : '.'}`;

/** Rows that only wait because another failed are named on one line, so that the cause stands out. */
function auditError(troubles: Trouble[]): UsageError {
  const causes = troubles.filter(({ waiting }) => !waiting);
  const waiting = troubles.filter((trouble) => trouble.waiting);
  const lines = (causes.length > 0 ? causes : waiting).map(describe);
  if (causes.length === 0) lines.push('Enable or add a row that provides it, or disable the rows that wait.');
  else if (waiting.length > 0) lines.push(`Left waiting: ${waiting.map(({ row }) => row.id).join(', ')}.`);
  return new UsageError('BOOT_AUDIT', lines.join('\n'), { cause: causes[0]?.error });
}

export async function boot(options: BootOptions): Promise<Booted> {
  const { host, rows, notices } = await plan(options);
  const ctx = await Kernel.start();
  ctx.provide('host', host);
  ctx.on('kernel/error', (error, fiber) => {
    const detail = host.debug && error instanceof Error ? error.stack : undefined;
    const notice: Notice = {
      level: 'warning',
      text: `Plugin "${fiber.name}" had an error: ${detail ?? messageOf(error)}`,
    };
    const interact = ctx.get('interact');
    if (interact) interact.notify(notice);
    else notices.push(notice);
  });
  options.prepare?.(ctx);

  const troubles = await mount(ctx, rows, host);
  const fatal = troubles.filter(({ row }) => !row.discovered);
  if (fatal.length > 0) {
    await ctx.fiber.dispose();
    throw auditError(fatal);
  }
  for (const trouble of troubles) notices.push({ level: 'warning', text: describe(trouble) });
  return { ctx, notices };
}
