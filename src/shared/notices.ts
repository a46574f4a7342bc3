// Notices from a plugin. A run may have no surface, and then nobody hears them.
import type { Host } from '../contracts/host.ts';
import type { Notice } from '../contracts/interact.ts';
import type { Context } from '../kernel/index.ts';
import { memoized } from '../util/memo.ts';
import { displayPath } from '../util/paths.ts';

export function tellUser(ctx: Context, text: string): void {
  ctx.get('interact')?.notify({ level: 'info', text });
}

export function warnUser(ctx: Context, text: string): void {
  ctx.get('interact')?.notify({ level: 'warning', text });
}

const warningsIn = memoized(() => new Set<string>());

/** For a fault in a file that several plugins read, or that one reads for each turn. */
export function warnUserOnce(ctx: Context, text: string): void {
  const given = warningsIn(ctx.host);
  if (!ctx.get('interact') || given.has(text)) return;
  given.add(text);
  warnUser(ctx, text);
}

/** For what boot itself will report. */
export function countAsWarned(host: Host, notices: readonly Notice[]): void {
  for (const { text } of notices) warningsIn(host).add(text);
}

export type FileWarning = (outcome: 'Skipped' | 'Misread', path: string, problem: string) => void;

export const fileWarnings =
  (ctx: Context, workspace: string): FileWarning =>
  (outcome, path, problem) =>
    warnUser(ctx, `${outcome} ${displayPath(path, workspace)}: ${problem}.`);
