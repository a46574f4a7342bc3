// Turns a session's log into an editor's updates. A live session and a replayed one go through the same code.
import { blocksOf } from '../../../contracts/message.ts';
import { usageBeside } from '../../../contracts/meter.ts';
import type { Renderer } from '../../../contracts/renderer.ts';
import type { LogEvent } from '../../../contracts/session.ts';
import { tryParseJson } from '../../../util/json.ts';
import { itemsSince, viewFoldWith, viewFold, type View } from '../../../view/fold.ts';
import type { Item, Speech } from '../../../view/items.ts';
import { Calls, type Stage } from './calls.ts';
import { cardMarkdown, planOf } from './cards.ts';

const CHUNKS = {
  text: 'agent_message_chunk',
  reasoning: 'agent_thought_chunk',
  user: 'user_message_chunk',
} as const;

/** The call that an event starts or ends, be it the model's or a script's. */
function callsIn({ type, data }: LogEvent): { started?: { id: string; input: string }; ended?: string } {
  if (type === 'tool/call') return { started: { id: data.callId, input: data.arguments } };
  if (type === 'tool/code-dispatch-start') return { started: { id: data.subCallId, input: data.arguments } };
  if (type === 'tool/result') return { ended: blocksOf(data.message, 'tool-result')[0]?.toolCallId ?? '' };
  return type === 'tool/code-dispatch' ? { ended: data.subCallId } : {};
}

export class Narrator {
  readonly calls: Calls;
  readonly #send: Stage['send'];
  readonly #view: View;
  /** A subagent's calls show, since they change the user's files, but its words are for its parent. */
  readonly #onlyCalls: boolean;
  #spoken?: { speech: Speech; length: number };

  constructor(stage: Stage, renderers: readonly Renderer[], onlyCalls: boolean) {
    this.calls = new Calls(stage);
    this.#send = stage.send;
    this.#view = { ...viewFoldWith(renderers).init(), isUnfolded: true };
    this.#onlyCalls = onlyCalls;
  }

  /** The editor already shows what the user has just sent, and learns from the response how a live turn ended. */
  hear(event: LogEvent, isReplay = false): void {
    const [view, { type }] = [this.#view, event];
    const { count, title } = view;
    viewFold.apply(view, event);
    const items = itemsSince(view, count);
    const { started, ended } = callsIn(event);
    const finished = ended !== undefined ? items.find((item) => item.kind === 'card') : undefined;
    for (const item of this.#onlyCalls ? [] : items) if (item !== finished) this.#tell(item, isReplay);
    if (view.speech && !isReplay && !this.#onlyCalls) this.#speak(view.speech);
    const running = started && view.running.get(started.id);
    if (running) this.calls.show(started.id, running.card, 'in_progress', tryParseJson(started.input));
    if (ended !== undefined && finished) this.calls.finish(ended, finished);
    if (this.#onlyCalls) return;

    const body = finished?.card.body;
    if (body?.kind === 'list' && body.pinned)
      this.#send({ sessionUpdate: 'plan', entries: planOf(body.items) });
    if (type === 'surface/restore')
      this.#send({ sessionUpdate: 'plan', entries: planOf([...view.pinned.values()].flat()) });
    if (view.title !== title) this.#send({ sessionUpdate: 'session_info_update', title: view.title });
    if (!isReplay && (type === 'assistant/message' || usageBeside(event))) this.tellUsage();
  }

  tellUsage(): void {
    const { contextTokens: used, model, tally } = this.#view;
    const size = model?.contextWindow;
    const cost = tally.costUsd === undefined ? undefined : { amount: tally.costUsd, currency: 'USD' };
    if (typeof used === 'number' && size) this.#send({ sessionUpdate: 'usage_update', used, size, cost });
  }

  /** A paragraph of dsh's own, among the model's. */
  say(text: string): void {
    this.#chunk('text', `\n\n${text}\n\n`);
  }

  #tell(item: Item, isReplay: boolean): void {
    if (item.kind === 'text' || item.kind === 'reasoning') this.#speak(item);
    if (item.kind === 'card') this.say(cardMarkdown(item.card));
    if (item.kind === 'notice') this.say(item.text);
    if (!isReplay) return;
    if (item.kind === 'user') this.#chunk('user', item.text);
    if (item.kind === 'summary' && item.reason.kind === 'error') this.say(item.reason.failure.message);
  }

  /** Sends what a speech has grown by. */
  #speak(speech: Speech): void {
    const sent = this.#spoken?.speech === speech ? this.#spoken.length : 0;
    if (speech.text.length > sent) this.#chunk(speech.kind, speech.text.slice(sent));
    this.#spoken = { speech, length: speech.text.length };
  }

  #chunk(kind: keyof typeof CHUNKS, text: string): void {
    this.#send({ sessionUpdate: CHUNKS[kind], content: { type: 'text', text } });
  }
}
