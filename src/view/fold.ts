// The pure fold from a log to what a person sees. A live session and a resumed one go through the same code,
// and it keeps only the latest turns, so its memory does not grow with the session.
import type { Card } from '../contracts/card.ts';
import type { Chunk, ModelInfo } from '../contracts/llm.ts';
import { blocksOf, captionedTextOf, textOf, type Message, type Usage } from '../contracts/message.ts';
import type { Renderer } from '../contracts/renderer.ts';
import type { Fold, LogEvents } from '../contracts/session.ts';
import { NOT_RUN_CODES } from '../contracts/tools.ts';
import { lateFilesCard } from './describe.ts';
import { oneLine } from './inert.ts';
import type { CardItem, Item, Speech, Tally } from './items.ts';
import { handOver, pin, restorePins, type Pins } from './pins.ts';
import { renderWith } from './renderers.ts';
import { addChange, addUsage, changesSince, emptyTally, takeFiles } from './tally.ts';

const KEPT_TURNS = 3;
const KEPT_ITEMS = 400;
const LOOKS_PER_LINE = 12;
const TITLE_LENGTH = 200;

interface RunningCard {
  card: Card;
  tool: string;
  startedAt: number;
}

export interface View extends Pins {
  /** The finished items of the latest turns. They never change again. */
  items: Item[];
  /** How many items have ever finished. */
  count: number;
  /** What `count` was when each kept turn started. */
  turnStarts: number[];
  /** Not finished yet, in the order in which they show. */
  looks: Card[];
  speech?: Speech;
  running: Map<string, RunningCard>;
  /** The files that have been shown for each of the latest turns, which work in the background can outlast. */
  shownFiles: Map<number, Tally['files']>;
  turn?: { number: number; startedAt: number; hasStarted: boolean; tally: Tally };
  /** The attempt that follows a failed request, until it gives something. */
  retry?: { attempt: number; attempts: number; dueAt: number; message: string };
  /** What the request under way has streamed, which counts only once a message cites it. */
  streamed: Set<Speech['kind']>;
  lastEventAt: number;
  model?: ModelInfo;
  /** The provider's last count, which is `stale` once the history has been changed other than at its end. */
  contextTokens?: number | 'stale';
  tally: Tally;
  /** The start of the first thing that the user said. */
  title?: string;
  renderers: readonly Renderer[];
  /** Every call has an item of its own, with its result. */
  isUnfolded?: boolean;
}

const talliesOf = ({ tally, turn }: View): Tally[] => (turn ? [tally, turn.tally] : [tally]);

/** The items that finished after `view.count` was `count`, as far as they are still kept. */
export const itemsSince = (view: View, count: number): Item[] =>
  view.items.slice(Math.max(0, view.items.length - (view.count - count)));

function keep(view: View, item: Item): void {
  view.count++;
  if (view.items.push(item) > KEPT_ITEMS) view.items.shift();
}

function closeOpenItems(view: View): void {
  if (view.looks.length > 0) keep(view, { kind: 'looks', cards: view.looks });
  if (view.speech?.text.trim()) keep(view, view.speech);
  view.looks = [];
  view.speech = undefined;
}

function add(view: View, item: Item): void {
  closeOpenItems(view);
  keep(view, item);
}

function speak(view: View, kind: Speech['kind'], text: string, time: number): void {
  if (view.speech?.kind !== kind) {
    // Models put stray line breaks between their calls, and those must not split a line of looks.
    if (!text.trim()) return;
    closeOpenItems(view);
    view.speech = { kind, text: '', startedAt: time, endedAt: time };
  }
  view.speech.text += text;
  view.speech.endedAt = time;
  view.streamed.add(kind);
}

function stream(view: View, chunk: Chunk, time: number): void {
  view.retry = undefined;
  if (chunk.type === 'text-delta') speak(view, 'text', chunk.text, time);
  if (chunk.type === 'reasoning-delta') speak(view, 'reasoning', chunk.text, time);
  if (chunk.type !== 'block-start') return;
  if (view.speech) closeOpenItems(view);
  if (chunk.block.type !== 'tool-call') speak(view, chunk.block.type, chunk.block.text, time);
}

function count(view: View, usage?: Usage): void {
  for (const tally of talliesOf(view)) addUsage(tally, usage);
}

function finishReply(view: View, { message, usage }: LogEvents['assistant/message'], time: number): void {
  // A loop need not log chunks.
  if (view.streamed.size === 0) {
    for (const block of message.content)
      if (block.type === 'text' || block.type === 'reasoning') speak(view, block.type, block.text, time);
  }
  if (view.speech) closeOpenItems(view);
  view.streamed.clear();
  if (usage) view.contextTokens = usage.inputTokens + usage.outputTokens;
  count(view, usage);
}

function discardReply(view: View): void {
  if (view.streamed.has('text'))
    add(view, { kind: 'notice', level: 'warning', text: 'The reply above broke off and was discarded.' });
  else if (view.speech) closeOpenItems(view);
  view.streamed.clear();
}

function hear(view: View, message: Message): void {
  const { source } = message;
  if (source.kind === 'context' && source.notice)
    add(view, { kind: 'notice', level: 'info', text: source.notice });
  if (source.kind === 'context' && source.isTask) add(view, { kind: 'user', text: textOf(message) });
  if (source.kind !== 'user') return;
  const text = captionedTextOf(message);
  view.title ??= (source.folded ?? text).trim().slice(0, TITLE_LENGTH);
  add(view, { kind: 'user', text, folded: source.folded });
}

function noteEffects(view: View, { body }: Card, seq: number): void {
  if (body?.kind === 'list' && body.pinned) {
    const items = body.items.map(({ text, state }) => ({ text: oneLine(text), state }));
    pin(view, seq, oneLine(body.pinned), items);
  }
  if (body?.kind === 'diff' && !body.scratch && view.turn)
    addChange(view.turn.tally, body.path, { ...body, created: body.created === true });
}

const cardItem = (card: Card): CardItem => ({ kind: 'card', card, outcome: card.failed ? 'failed' : 'done' });

type Started = Pick<LogEvents['tool/call'], 'name' | 'meta'>;
type Finished = Pick<LogEvents['tool/result'], 'error' | 'meta'> & { callId: string; text: string };

function startCall({ running }: View, callId: string, { name, meta }: Started, startedAt: number): void {
  if (!meta?.awaitsUser) running.set(callId, { card: meta ?? { subject: name }, tool: name, startedAt });
}

function finishCall(view: View, { callId, text, error, meta }: Finished, time: number, seq: number): void {
  const started = view.running.get(callId);
  view.running.delete(callId);
  const card = meta ?? started?.card ?? { subject: 'A tool call' };
  const { card: shown = card, failure } = renderWith(view.renderers, 'tool', started?.tool, card);
  const item = cardItem(shown);
  if (error) {
    item.outcome = NOT_RUN_CODES.includes(error.code) ? 'not-run' : 'failed';
    item.problem = text.replace(/^Error: /, '');
  } else {
    item.ms = started && time - started.startedAt;
    if (view.isUnfolded) item.result = text;
    noteEffects(view, card, seq);
  }
  if (view.looks.length >= LOOKS_PER_LINE) closeOpenItems(view);
  if (shown.quiet && item.outcome === 'done' && !view.isUnfolded) view.looks.push(shown);
  else add(view, item);
  if (failure) add(view, failure);
}

function scheduleRetry(view: View, retry: LogEvents['llm/retry'], time: number): void {
  const { message } = retry.failure;
  discardReply(view);
  if (view.retry?.message !== message) add(view, { kind: 'notice', level: 'warning', text: message });
  view.retry = {
    attempt: retry.retry + 1,
    attempts: retry.maxRetries + 1,
    dueAt: time + retry.delayMs,
    message,
  };
}

function startTurn(view: View, { turn }: LogEvents['turn/start'], time: number): void {
  view.turn = { number: turn, startedAt: time, hasStarted: false, tally: emptyTally() };
  if (view.turnStarts.push(view.count) <= KEPT_TURNS) return;
  view.turnStarts.shift();
  view.items = itemsSince(view, view.turnStarts[0] ?? 0);
}

function noteShown({ shownFiles }: View, turn: number, { files }: Tally): void {
  if (files.size > 0) shownFiles.set(turn, files);
  for (const old of [...shownFiles.keys()].slice(0, -KEPT_TURNS)) shownFiles.delete(old);
}

function noteFiles(view: View, data: LogEvents['turn/files']): void {
  const isLate = view.turn?.number !== data.turn;
  const tally = (isLate ? undefined : view.turn?.tally) ?? emptyTally();
  takeFiles(tally, data);
  if (!isLate) return;
  const files = changesSince(view.shownFiles.get(data.turn), tally.files);
  noteShown(view, data.turn, tally);
  for (const [path, change] of files) addChange(view.tally, path, change);
  if (files.size > 0) aside(view, { kind: 'card', card: lateFilesCard(files), outcome: 'done' });
}

function endTurn(view: View, { turn, reason }: LogEvents['turn/end'], time: number): void {
  const { startedAt = time, tally = emptyTally() } = view.turn ?? {};
  // Repair logs the end of a crashed turn at the next start, however much later that is.
  const ms = reason.kind === 'interrupted' ? undefined : time - startedAt;
  discardReply(view);
  for (const [path, change] of tally.files) addChange(view.tally, path, change);
  noteShown(view, turn, tally);
  add(view, { kind: 'summary', reason, ms, tally });
  view.running.clear();
  view.turn = view.retry = undefined;
}

/** Adds an item that may come in the middle of a reply, without cutting that in two. */
function aside(view: View, item: Item): void {
  if (view.speech) keep(view, item);
  else add(view, item);
}

type Handler<Data> = (view: View, data: Data, time: number, seq: number) => unknown;

const HANDLERS: { [Type in keyof LogEvents]?: Handler<LogEvents[Type]> } = {
  'turn/start': startTurn,
  'step/start': ({ turn }) => turn && (turn.hasStarted = true),
  'user/message': hear,
  'request/context': (view, model) => (view.model = model),
  'assistant/chunk': (view, { chunk }, time) => stream(view, chunk, time),
  'assistant/message': finishReply,
  'llm/retry': scheduleRetry,
  'request/sent': ({ retry }, _, time) => retry && (retry.dueAt = time),
  'tool/call': (view, call, time) => startCall(view, call.callId, call, time),
  'tool/result'(view, { message, error, meta }, time, seq) {
    const callId = blocksOf(message, 'tool-result')[0]?.toolCallId ?? '';
    finishCall(view, { callId, text: textOf(message), error, meta }, time, seq);
  },
  'tool/code-dispatch-start': (view, call, time) => startCall(view, call.subCallId, call, time),
  'tool/code-dispatch': (view, { subCallId, content, error, meta }, time, seq) =>
    finishCall(view, { callId: subCallId, text: content, error, meta }, time, seq),
  'turn/files': noteFiles,
  'turn/end': endTurn,
  'surface/restore': (view, { seqs }) => restorePins(view, seqs),
  'budget/spent': (view, { message }) => aside(view, { kind: 'notice', level: 'warning', text: message }),
  'transcript/card': (view, { card }) => aside(view, cardItem(card)),
  'transcript/notice': (view, { level, text }) => aside(view, { kind: 'notice', level, text }),
  'compaction/summary': (view, { usage }) => count(view, usage),
  'aside/usage': (view, { usage }) => count(view, usage),
  'tool/usage': (view, { usage }) => count(view, usage),
  'subagent/end': (view, { usage }) => usage && count(view, usage),
  'session/title': (view, { title }) => (view.title = title),
  'command/run': (view, { name, args = '' }) =>
    aside(view, { kind: 'user', text: `/${name} ${args}`.trim(), isCommand: true }),
  'command/done': (view, { kind, text }) =>
    text && aside(view, { kind: 'notice', level: kind === 'error' ? 'error' : 'info', text }),
};

export const viewFold: Fold<View> = {
  init: () => ({
    items: [],
    count: 0,
    turnStarts: [],
    shownFiles: new Map(),
    looks: [],
    running: new Map(),
    pinned: new Map(),
    pinChanges: [],
    streamed: new Set(),
    lastEventAt: 0,
    tally: emptyTally(),
    renderers: [],
  }),
  apply(view, { type, seq, data, time, surfaceOp, sourceEventSeqs = [] }) {
    const handle = HANDLERS[type] as Handler<typeof data> | undefined;
    // A replacement changes what the model sees. People keep seeing the originals.
    const isReplacement = typeof surfaceOp === 'object';
    if (isReplacement) handOver(view, sourceEventSeqs, seq);
    else handle?.(view, data, time, seq);
    if (view.renderers.length > 0 && !isReplacement) {
      const { card, failure } = renderWith(view.renderers, 'event', type, data);
      const item = card ? cardItem(card) : failure;
      if (item) aside(view, item);
    }
    if (isReplacement || type === 'surface/restore') view.contextTokens &&= 'stale';
    view.lastEventAt = time;
    return view;
  },
};

/** The list may change later, and then applies to later events. */
export const viewFoldWith = (renderers: readonly Renderer[]): Fold<View> => ({
  ...viewFold,
  init: () => ({ ...viewFold.init(), renderers }),
});
