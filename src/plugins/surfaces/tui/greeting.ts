// The first and the last words of a run.
import type { Context } from '../../../kernel/index.ts';
import { clip, wrapWords } from '../../../ui/text/rows.ts';
import type { Printout } from '../../../ui/transcript.ts';
import { displayPath } from '../../../util/paths.ts';
import { ago } from '../../../view/figures.ts';
import type { View } from '../../../view/fold.ts';
import { oneLine } from '../../../view/inert.ts';
import { recap } from '../../../view/status.ts';
import { sessionEntry } from './commands.ts';

function lastHere({ sessionStore }: Context): string[] {
  const newest = sessionStore.newest();
  if (!newest) return [];
  const title = oneLine(sessionEntry(sessionStore, newest).label, 40);
  return [`Last here: "${title}", ${ago(Date.now() - newest.updatedAt)} (/resume)`];
}

export function greeting(ctx: Context, isFresh: boolean): Printout {
  const { version, workspace } = ctx.host;
  const more = isFresh ? lastHere(ctx) : [];
  return {
    kind: 'printout',
    render: ({ theme, columns }) => [
      ...wrapWords(
        theme.strong('dsh') + theme.muted(` ${version} · ${oneLine(displayPath(workspace))}`),
        columns,
      ),
      ...more.map((text) => theme.muted(clip(text, columns))),
    ],
  };
}

export const farewell = (sessionId: string, view: View, ms: number): Printout => ({
  kind: 'printout',
  render: ({ theme, columns }) => [
    ...wrapWords(theme.muted(recap(view, ms)), columns),
    `${theme.muted('Continue with:')} dsh resume ${sessionId}`,
  ],
});
