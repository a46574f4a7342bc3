// Cuts what the pager shows into sections, each small enough to draw between two keys.
import { setImmediate as yieldToKeys } from 'node:timers/promises';
import type { CardBody, DiffHunk } from '../../contracts/card.ts';
import { bodyLines, type BodyOf } from '../../view/bodies.ts';
import { cardParts, describe, needsGap, wholeBodies, wholeSpeech } from '../../view/describe.ts';
import type { Item } from '../../view/items.ts';
import type { Line } from '../../view/line.ts';
import { plainLines } from '../../view/plain.ts';
import { cannotShow } from '../../view/renderers.ts';
import { renderMarkdown } from '../markdown/stream.ts';
import { renderDiff } from '../text/diff.ts';
import { rowsOf, wrapExactly } from '../text/rows.ts';
import type { Section } from './sheet.ts';

const SECTION_LINES = 200;
const ITEMS_BETWEEN_KEYS = 200;

/** The lines are made on first use, since most are never looked at. */
const ofLines = (lines: () => readonly Line[]): Section => ({
  source: () => plainLines(lines()),
  render: (pen) => rowsOf(lines(), pen),
});

const ofText = (text: string, render: Section['render']): Section => ({ source: () => text, render });

const ofMarkdown = (text: string): Section =>
  ofText(text, async (pen) =>
    (await renderMarkdown(text, pen)).flatMap((row) => wrapExactly(row, pen.columns)),
  );

function piecesOf({ oldStart, newStart, lines }: DiffHunk): DiffHunk[] {
  const pieces: DiffHunk[] = [];
  for (let at = 0; at < lines.length; at += SECTION_LINES) {
    const own = lines.slice(at, at + SECTION_LINES);
    pieces.push({ oldStart, newStart, lines: own });
    oldStart += own.filter((line) => !line.startsWith('+')).length;
    newStart += own.filter((line) => !line.startsWith('-')).length;
  }
  return pieces;
}

function diffSections(body: BodyOf<'diff'>): Section[] {
  const last = body.hunks.at(-1);
  const digits = last ? String(Math.max(last.oldStart, last.newStart) + last.lines.length - 1).length : 1;
  return body.hunks.flatMap((hunk, hunkIndex) =>
    piecesOf(hunk).map((piece, index) => ({
      isStop: index === 0,
      hasGap: index === 0 && hunkIndex > 0,
      source: () => piece.lines.map((line) => line.slice(1)).join(''),
      async render(pen) {
        const lines = await renderDiff({ ...body, hunks: [piece] }, 'whole', pen, digits);
        return lines.flatMap(({ row: { label, sign }, rows }) => {
          const origin = `${body.path}:${label.trim()}${sign === '-' ? ' (removed)' : ''}`;
          return rows.map((text) => ({ text, origin }));
        });
      },
    })),
  );
}

export function bodySections(body: CardBody): Section[] {
  if (body.kind === 'diff') return diffSections(body);
  if (body.kind === 'markdown') return [ofMarkdown(body.text)];
  const lines = () => bodyLines(body, 'whole');
  return ['text' in body ? ofText(body.text, (pen) => rowsOf(lines(), pen)) : ofLines(lines)];
}

function itemSections(item: Item): Section[] {
  switch (item.kind) {
    case 'user':
    case 'reasoning':
      return [ofText(item.text, (pen) => rowsOf(wholeSpeech(item), pen))];
    case 'text':
      return [ofMarkdown(item.text)];
    case 'card': {
      const head = () => cardParts(item).head;
      const whole = () => ({ ...head(), spans: head().spans.map((each) => ({ ...each, isPath: false })) });
      const bodies = wholeBodies(item).flatMap(bodySections);
      return [ofLines(() => [whole()]), ...bodies.map((section) => ({ ...section, isStop: false }))];
    }
    default:
      return [ofLines(() => describe(item))];
  }
}

/** Each turn starts at a stop. A log that breaks off shows as far as it goes. */
export async function transcriptSections(items: Iterable<Item>): Promise<Section[]> {
  const sections: Section[] = [];
  let previous: Item['kind'] | undefined;
  let isBetweenTurns = true;
  let count = 0;
  const addFailure = (error: unknown) => sections.push(ofLines(() => describe(cannotShow(error))));
  try {
    for (const item of items) {
      const isStop: boolean = isBetweenTurns && item.kind === 'user' && !item.isCommand;
      isBetweenTurns = item.kind === 'summary' || (isBetweenTurns && !isStop);
      try {
        const [first, ...rest] = itemSections(item);
        if (first) sections.push({ ...first, isStop, hasGap: needsGap(previous, item.kind) }, ...rest);
      } catch (error) {
        addFailure(error);
      }
      previous = item.kind;
      if (++count % ITEMS_BETWEEN_KEYS === 0) await yieldToKeys();
    }
  } catch (error) {
    addFailure(error);
  }
  return sections;
}
