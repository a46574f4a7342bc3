// Holds work to the pace of whoever reads stdout, so that no more than a step's output waits in memory.
import { once } from 'node:events';
import type { Context } from '../kernel/index.ts';
import { abortable } from '../util/abort.ts';

let draining: Promise<unknown> | undefined;

export const isReaderBehind = (): boolean => process.stdout.writableNeedDrain;

export async function waitForReader(signal?: AbortSignal): Promise<void> {
  if (!isReaderBehind()) return;
  draining ??= once(process.stdout, 'drain').finally(() => (draining = undefined));
  await abortable(draining, signal);
}

export function keepPace(ctx: Context): void {
  ctx.on('agent/pre-step', async ({ signal }, next) => {
    await waitForReader(signal);
    return next();
  });
}
