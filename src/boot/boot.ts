// From options to a running, audited tree of plugins.
import type { Notice } from '../contracts/interact.ts';
import { ModelError } from '../contracts/llm.ts';
import type { Context, Services } from '../kernel/index.ts';
import { messageOf, UsageError } from '../util/errors.ts';
import { noteSubfolder } from './authorship.ts';
import { describeTrouble } from './mount.ts';
import { plan, type PlanOptions } from './plan.ts';
import { Tree } from './tree.ts';

export interface BootOptions extends PlanOptions {
  /** Runs on the root context before any row is mounted. */
  prepare?: (root: Context) => void;
  /** Runs once the rows are mounted, here and in each tree beside this one, where its limits must hold too. */
  furnish?: (root: Context) => Promise<void> | void;
}

export interface Booted {
  /** `ctx.fiber.dispose()` ends the run. */
  ctx: Context;
  notices: Notice[];
  /** Takes an error that nothing caught, and gives whether it was a user's plugin's and has been reported. */
  blame: (error: unknown) => boolean;
}

export async function boot(options: BootOptions): Promise<Booted> {
  const planned = await plan(options);
  const { host } = planned;
  // The surface empties this list, and a reload still has to know what the plan reported.
  const notices = [...planned.notices];
  noteSubfolder(host);
  const tree = await Tree.plant(options, planned);
  const ctx = tree.root;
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
  ctx.on('agent/error', (_, error) => {
    if (!(error instanceof ModelError)) tree.blame(error, true);
  });
  options.prepare?.(ctx);

  await tree.start(({ row }) => !row.discovered);
  for (const trouble of tree.troubles) notices.push({ level: 'warning', text: describeTrouble(trouble) });
  return { ctx, notices, blame: (error) => tree.blame(error) };
}

export function serviceOf<Name extends keyof Services>(ctx: Context, name: Name): Services[Name] {
  const service = ctx.get(name);
  if (!service)
    throw new UsageError('NO_SERVICE', `No plugin provides "${name}". "dsh --dump-config" shows the rows.`);
  return service;
}

/** Sessions end first, while all their services are still there. */
export async function shutDown(ctx: Context): Promise<void> {
  await Promise.all((ctx.get('agents')?.list() ?? []).map((agent) => agent.dispose()));
  await ctx.fiber.dispose();
}
