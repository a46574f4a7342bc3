// What a search gives back.
import type { ToolRun } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { saveOutput } from '../../../shared/spill.ts';

/** The search stops here, which bounds its memory. */
export const MAX_RESULTS = 20_000;

export interface Found<Result = unknown> {
  /** Only the first results. */
  text: string;
  results: Result[];
  /** There are more than `results`. */
  stoppedEarly: boolean;
}

/** Quoted if it would not stay on one line. */
export const shownPath = (path: string): string => (/[\0-\x1f]/.test(path) ? JSON.stringify(path) : path);

/** Shows the first results, and saves all of them if there are more. */
export function report<T>(
  ctx: Context,
  run: ToolRun,
  results: T[],
  shown: number,
  format: (some: T[]) => string,
): Found<T> {
  const stoppedEarly = results.length >= MAX_RESULTS;
  let text = format(results.slice(0, shown));
  if (results.length > shown) {
    const saved = saveOutput(ctx.host, run.agent.id, Buffer.from(format(results)));
    const total = `${stoppedEarly ? 'at least ' : ''}${results.length}`;
    text += `\n\n(Showing ${shown} of ${total}. Narrow the search${saved ? `, or read ${saved}` : ''}.)`;
  }
  return { text, results, stoppedEarly };
}
