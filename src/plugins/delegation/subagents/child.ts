// One stretch of a child's work, from its task until it is at rest.
import type { Agent } from '../../../contracts/agent.ts';
import { addUsage, type Usage } from '../../../contracts/message.ts';
import { metered } from '../../../contracts/meter.ts';
import type { OutsideRun, Subagent, SubagentRequest, SubagentResult } from '../../../contracts/subagents.ts';
import { randomId } from '../../../util/ids.ts';
import { endingOf, INTERRUPTED, lastWords } from './messages.ts';
import { paced } from './pace.ts';

export class Child implements Subagent {
  id = randomId();
  readonly parent: Agent;
  readonly provider: string;
  readonly label: string;
  readonly callId?: string;
  readonly startedAt = Date.now();
  agent?: Agent;
  steps = 0;
  usage?: Usage;
  activity?: string;
  /** Aborts when the child is to end for good, with all below it. */
  readonly stopping = new AbortController();
  /** It takes no more messages, and is being put away. */
  isAtRest = false;
  /** How many of its parent's messages were left in its inbox. */
  unread = 0;
  /** It was stopped by itself, and not with all its parent's work. */
  isSingledOut = false;
  readonly isContinuable: boolean;
  readonly #onChange?: (child: Subagent) => void;

  constructor(request: SubagentRequest, isContinuable: boolean, onChange?: (child: Subagent) => void) {
    this.parent = request.parent;
    this.provider = request.provider;
    this.label = request.label;
    this.callId = request.callId;
    this.isContinuable = isContinuable;
    this.#onChange = onChange;
  }

  interrupt(): void {
    if (this.isContinuable) this.agent?.cancel('parent', { keepInbox: true });
    else this.stop();
  }

  stop(): void {
    this.isSingledOut ||= !this.stopping.signal.aborted;
    this.stopping.abort();
  }

  show(activity: string | undefined, steps = this.steps): void {
    Object.assign(this, { activity, steps });
    this.#onChange?.(this);
    this.parent.ctx.emit('subagent/change', this, false);
  }

  /** Another program keeps no log here, so its answer goes into the parent's. */
  async followOutside(work: (run: OutsideRun) => Promise<SubagentResult>): Promise<SubagentResult> {
    const { signal } = this.stopping;
    const { session } = this.parent;
    let answer: SubagentResult | undefined;
    const result = await work({
      signal,
      progress: (activity) => this.show(activity, this.steps + 1),
      answered: (output, usage) => {
        answer = { output, usage, stopReason: 'completed' };
        session.append('subagent/answer', { id: this.id, output, usage });
        session.write();
      },
    });
    return answer ?? (signal.aborted ? { ...result, ...INTERRUPTED } : result);
  }

  /** Resolves when the agent and all that hold it are at rest. */
  async follow(agent: Agent): Promise<SubagentResult> {
    const { ctx, session } = agent;
    let output = '';
    const count = (usage?: Usage) => void (this.usage = addUsage(this.usage, usage));
    ctx.on('llm/stream', (_, next) => paced(metered(next(), ({ usage }) => count(usage))));
    ctx.on('session/event', (_, { type, data }) => {
      if (type === 'step/start') this.show(this.activity, this.steps + 1);
      else if (type === 'tool/call' || type === 'tool/code-dispatch-start')
        this.show([data.meta?.verb, data.meta?.subject].join(' ').trim());
      else if (type === 'assistant/message') output = lastWords(output, data.message);
      else if (type === 'subagent/end' || type === 'tool/usage') count(data.usage);
      else if (type === 'approval/asked') this.show('waiting for your answer');
      else if (type === 'approval/decided') this.show(undefined);
      else if (type === 'llm/retry') this.show(data.failure.message);
    });
    const { signal } = this.stopping;
    const end = () => void agent.dispose();
    signal.addEventListener('abort', end);
    if (signal.aborted) end();
    // A message may come between the two.
    do await agent.settled();
    while (agent.phase !== 'idle');
    this.isAtRest = true;
    this.unread = agent.inbox['next-turn'].length;
    signal.removeEventListener('abort', end);
    return {
      output,
      usage: this.usage,
      ...(signal.aborted ? INTERRUPTED : endingOf(session.last('turn/end')?.data.reason)),
    };
  }
}
