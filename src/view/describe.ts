// The words of each item, shared by the terminal UI and plain output.
import type { Card, CardBody } from '../contracts/card.ts';
import type { Notice } from '../contracts/interact.ts';
import type { TurnEndReason } from '../contracts/session.ts';
import { plural } from '../util/text.ts';
import { bodyLines, folded, type Extent } from './bodies.ts';
import { dotted, duration, spent, tokensUsed } from './figures.ts';
import { inert, oneLine, shorten } from './inert.ts';
import type { CardItem, FileChange, Item, Speech, Summary, Tally } from './items.ts';
import { clipped, INDENT, line, marked, markSpan, ownSpan, pathSpan, span, textOfLine } from './line.ts';
import type { Line, Span } from './line.ts';

const MARKS = {
  user: markSpan('› ', 'accent', 'You: '),
  thought: markSpan('~ ', 'muted', ''),
  done: markSpan('✓ ', 'success', ''),
  failed: markSpan('✗ ', 'error', 'Failed: '),
  'not-run': markSpan('⊘ ', 'warning', ''),
  info: markSpan('· ', 'muted', ''),
  warning: markSpan('! ', 'warning', 'Warning: '),
  error: markSpan('✗ ', 'error', 'Error: '),
};
const FILE_MARKS = {
  created: markSpan('  A ', 'muted', '  Created '),
  deleted: markSpan('  D ', 'muted', '  Deleted '),
  changed: markSpan('  M ', 'muted', '  Changed '),
};
const USER_LINES = { first: 8, last: 4, length: 2000 };
const SUMMARY_FILES = 20;

const linesOf = (text: string): string[] => inert(text).trim().split('\n');
const note = (text: string): Span => ownSpan(text && ` · ${text}`, 'muted');

function userLines(text: string): Line[] {
  const { first, last, length } = USER_LINES;
  const texts = linesOf(text).map((typed) => shorten(typed, length));
  const lines = marked(MARKS.user, texts, 'strong');
  const hidden = lines.length - first - last;
  if (hidden > 1) lines.splice(first, hidden, line(INDENT, ownSpan(folded(hidden), 'muted')));
  return lines;
}

const noticeLines = ({ level, text }: Notice): Line[] =>
  marked(MARKS[level], linesOf(text), level === 'info' ? undefined : level, ownSpan);

function thoughtLine({ text, startedAt, endedAt }: Speech): Line {
  const seconds = Math.round((endedAt - startedAt) / 1000);
  const words = `Thought${seconds > 0 ? ` ${seconds}s` : ''}: `;
  return clipped(MARKS.thought, ownSpan(words, 'muted'), span(oneLine(text, 160), 'muted'));
}

export const changeSpans = ({ added, removed }: { added?: number; removed?: number }): Span[] => [
  span(added ? ` +${added}` : '', 'success'),
  span(removed ? ` -${removed}` : '', 'error'),
];

/** A command has no verb, and is never shortened. */
function titleSpans(verb: string, subject: string, isCommand = !verb): Span[] {
  const isPath = !isCommand && /^[^\s"]*[/\\]\S*$/.test(subject);
  return [ownSpan(verb && `${oneLine(verb)} `), (isPath ? pathSpan : span)(oneLine(subject))];
}

/** The first line of a card. `time` is how long it has taken. */
export function headline(mark: Span, card: Card, time?: string): Line {
  const { verb = '', subject, body, detail } = card;
  const size = body?.kind === 'output' && body.lines > 1 && plural(body.lines, 'line');
  const changes = body?.kind === 'diff' ? [span(' '), ...changeSpans(body)] : [];
  const figures = note(dotted(detail && oneLine(detail), time, size));
  return line(mark, ...titleSpans(verb, subject), ...changes, figures);
}

/** A card's first line, and the body that goes under it. */
export function cardParts(item: CardItem): { head: Line; body?: CardBody; extent: Extent } {
  const { card, outcome, problem, ms = 0 } = item;
  if (outcome === 'not-run') {
    const why = oneLine(card.refusal ?? problem ?? '');
    const title = titleSpans(card.verb ?? '', card.subject, true);
    return { head: line(MARKS[outcome], ownSpan('Not run: '), ...title, note(why)), extent: 'failed' };
  }
  const head = headline(MARKS[outcome], card, ms >= 1000 ? duration(ms) : undefined);
  if (problem !== undefined) return { head, body: { kind: 'text', text: problem }, extent: 'failed' };
  const { body } = card;
  const staysPinned =
    body?.kind === 'list' && body.pinned && body.items.some(({ state }) => state !== 'done');
  return { head, body: staysPinned ? undefined : body, extent: card.unfolded ? 'whole' : outcome };
}

/** Reads as `Searched "total" (3 hits) · read a.js, b.js`. */
function looksLine(cards: readonly Card[]): Line {
  const spans = cards.flatMap(({ verb = '', subject, detail }, index) => {
    const continues = index > 0 && verb === (cards[index - 1]?.verb ?? '');
    const lead = index === 0 ? verb : verb.toLowerCase();
    return [
      ownSpan(index === 0 ? '' : continues ? ', ' : ' · ', 'muted'),
      ...titleSpans(continues ? '' : lead, subject, !verb),
      ownSpan(detail ? ` (${oneLine(detail)})` : '', 'muted'),
    ];
  });
  return line(MARKS.done, ...spans);
}

function endingOf(reason: TurnEndReason): [mark: Span, words: string] {
  switch (reason.kind) {
    case 'completed':
      return [MARKS.done, 'Done in'];
    case 'aborted':
      return [MARKS['not-run'], reason.cause === 'budget' ? 'Stopped after' : 'Interrupted after'];
    case 'interrupted':
      return [MARKS.warning, 'dsh stopped before this turn ended'];
    case 'max-tokens':
      return [MARKS.warning, "Cut off at the model's output limit after"];
    case 'blocked':
    case 'error':
      return [INDENT, 'Stopped after'];
  }
}

const countsWidth = (change: FileChange) =>
  changeSpans(change).reduce((sum, { text }) => sum + text.length, 0);

function fileLines({ files, moreFiles = 0 }: Pick<Tally, 'files' | 'moreFiles'>): Line[] {
  // What runs by itself must not be among those that are folded away.
  const shown = [...files]
    .sort(([, a], [, b]) => Number(b.runsLater ?? false) - Number(a.runsLater ?? false))
    .slice(0, SUMMARY_FILES)
    .map(([path, change]) => ({ path: oneLine(path), change }));
  const width = Math.min(40, Math.max(...shown.map(({ path }) => path.length)));
  const widestCounts = Math.max(...shown.map(({ change }) => countsWidth(change)));
  const lines = shown.map(({ path, change }) =>
    line(
      FILE_MARKS[change.created ? 'created' : change.deleted ? 'deleted' : 'changed'],
      pathSpan(path.padEnd(width)),
      span(' '),
      ...changeSpans(change),
      ownSpan(change.byShell ? `${' '.repeat(widestCounts - countsWidth(change))}  by shell` : '', 'muted'),
      ownSpan(change.runsLater ? '  runs by itself later: check it' : '', 'warning'),
    ),
  );
  const hidden = files.size + moreFiles - shown.length;
  return hidden > 0 ? [...lines, line(INDENT, ownSpan(`… ${plural(hidden, 'more file')}`, 'muted'))] : lines;
}

/** For files that changed after the summary of their turn. */
export function lateFilesCard(files: Tally['files']): Card {
  const texts = fileLines({ files }).map((each) => textOfLine(each).trim());
  const subject = `${plural(files.size, 'file')} in the background`;
  return { verb: 'Changed', subject, unfolded: true, body: { kind: 'text', text: texts.join('\n') } };
}

function summaryLines({ reason, ms, tally }: Summary): Line[] {
  const [mark, words] = endingOf(reason);
  const usage = tally.inputTokens > 0 ? tokensUsed(tally) : '';
  const cause =
    reason.kind === 'error' ? reason.failure.message : reason.kind === 'blocked' && reason.message;
  return [
    ...(cause ? noticeLines({ level: 'error', text: cause }) : []),
    line(
      mark,
      ownSpan(ms === undefined ? words : `${words} ${duration(ms)}`, 'muted'),
      note(dotted(usage, spent(tally))),
    ),
    ...fileLines(tally),
  ];
}

export function describe(item: Item): Line[] {
  switch (item.kind) {
    case 'user':
      return userLines(item.folded ?? item.text);
    case 'text':
      return linesOf(item.text).map((text) => line(span(''), span(text)));
    case 'reasoning':
      return [thoughtLine(item)];
    case 'card': {
      const { head, body, extent } = cardParts(item);
      return [head, ...(body ? bodyLines(body, extent) : [])];
    }
    case 'looks':
      return [looksLine(item.cards)];
    case 'notice':
      return noticeLines(item);
    case 'summary':
      return summaryLines(item);
  }
}

/** A card's bodies for the pager. The result stands in for what the card itself leaves out. */
export function wholeBodies({ card: { body }, problem, result }: CardItem): CardBody[] {
  if (problem !== undefined) return [...(body ? [body] : []), { kind: 'text', text: problem }];
  const isExcerpt = body?.kind === 'output' && body.text.split('\n').length < body.lines;
  if (body && !(isExcerpt && result && result.length > body.text.length)) return [body];
  return result ? [{ kind: 'output', text: result, lines: 0 }] : [];
}

/** Speech in full, where `describe` folds it. */
export function wholeSpeech({ kind, text }: Extract<Item, { text: string }>): Line[] {
  const lines = linesOf(text);
  return kind === 'user' ? marked(MARKS.user, lines, 'strong') : marked(MARKS.thought, lines, 'muted');
}

const ACTIONS: readonly Item['kind'][] = ['reasoning', 'card', 'looks', 'notice'];

/** Whether an empty line parts two items. A run of actions stays together. */
export const needsGap = (before: Item['kind'] | undefined, after: Item['kind']): boolean =>
  before !== undefined && !(ACTIONS.includes(before) && ACTIONS.includes(after));
