// The first and the last words of a run.
import type { Host } from '../../../contracts/host.ts';
import { clip, rowsOf, wrapWords } from '../../../ui/text/rows.ts';
import type { Printout } from '../../../ui/transcript.ts';
import { displayPath } from '../../../util/paths.ts';
import type { View } from '../../../view/fold.ts';
import { oneLine } from '../../../view/inert.ts';
import { line, ownSpan, pathSpan, span } from '../../../view/line.ts';
import { recap } from '../../../view/status.ts';
import { glyphs, manner, own } from '../../../view/wording.ts';

export const divider = (text: string): Printout => ({
  kind: 'printout',
  render: ({ theme }) => [theme.muted(manner.isSpoken ? own(text) : glyphs(`── ${own(text)} ──`))],
});

export function greeting({ version, workspace }: Host, facts: readonly string[]): Printout {
  const place = [ownSpan(`${version} · `, 'muted'), pathSpan(oneLine(displayPath(workspace)), 'muted')];
  const notes = facts.map((fact) => ownSpan(` · ${oneLine(fact)}`, 'muted'));
  return {
    kind: 'printout',
    render: (pen) => rowsOf([line(span('dsh ', 'strong'), ...place, ...notes)], pen),
  };
}

export const hintLine = (text: string, indent = ''): Printout => ({
  kind: 'printout',
  isSequel: true,
  render: ({ theme, columns }) => [theme.muted(clip(indent + own(oneLine(text)), columns))],
});

export const farewell = (view: View, ms: number, command?: string): Printout => ({
  kind: 'printout',
  render: ({ theme, columns }) => [
    ...wrapWords(theme.muted(recap(view, ms, own)), columns),
    ...(command ? [`${theme.muted(own('Continue with:'))} ${command}`] : []),
  ],
});
