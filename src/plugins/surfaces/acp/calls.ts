// Keeps an editor's tool calls in step with dsh's.
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { Card, CardBody } from '../../../contracts/card.ts';
import { isReaderBehind } from '../../../shared/pace.ts';
import { randomId } from '../../../util/ids.ts';
import type { CardItem } from '../../../view/items.ts';
import { contentOf, describeCall, prose, type Kinds } from './cards.ts';

export interface Stage {
  send: (update: SessionUpdate) => void;
  workspace: string;
  kinds: Kinds;
}

type Change = Omit<ToolCallUpdate, 'toolCallId'>;

/** The calls of one session. A model may use an id twice, and an editor needs each call to have its own. */
export class Calls {
  readonly workspace: string;
  readonly #stage: Stage;
  readonly #prefix = randomId();
  readonly #open = new Map<string, { toolCallId: string; input: unknown; isLogged: boolean }>();
  #count = 0;

  constructor(stage: Stage) {
    this.#stage = stage;
    this.workspace = stage.workspace;
  }

  /** Shows a call, or changes what is shown of it. */
  show(callId: string, card: Card, status: 'pending' | 'in_progress', rawInput: unknown) {
    const { send, kinds, workspace } = this.#stage;
    const known = this.#open.get(callId);
    const toolCallId = known?.toolCallId ?? `${this.#prefix}-${++this.#count}`;
    const call = { toolCallId, status, rawInput, ...describeCall(card, rawInput, kinds, workspace) };
    this.#open.set(callId, { toolCallId, input: rawInput, isLogged: status !== 'pending' });
    send(known ? { sessionUpdate: 'tool_call_update', ...call } : { sessionUpdate: 'tool_call', ...call });
    return call;
  }

  /** A call that another tool makes can need approval, but the log never tells of its end. */
  isUnlogged = (callId: string): boolean => this.#open.get(callId)?.isLogged === false;

  progress(callId: string, body: CardBody): void {
    // The next one replaces it, so it need not pile up for an editor that is slow to read.
    if (!isReaderBehind()) this.#update(callId, { content: contentOf(body, this.workspace) });
  }

  finish(callId: string, { card, outcome, problem }: Omit<CardItem, 'kind'>): void {
    const { kinds, workspace } = this.#stage;
    if (!this.#open.has(callId)) this.show(callId, card, 'in_progress', undefined);
    this.end(callId, {
      ...describeCall(card, this.#open.get(callId)?.input, kinds, workspace),
      status: outcome === 'done' ? 'completed' : 'failed',
      content: problem === undefined ? contentOf(card.body, workspace) : [prose(card.refusal ?? problem)],
    });
  }

  end(callId: string, change: Change): void {
    this.#update(callId, change);
    this.#open.delete(callId);
  }

  #update(callId: string, change: Change): void {
    const call = this.#open.get(callId);
    if (call) this.#stage.send({ sessionUpdate: 'tool_call_update', toolCallId: call.toolCallId, ...change });
  }
}
