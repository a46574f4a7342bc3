// The session that the user is talking to, and what the keyboard does to it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Agent, InboxQueue } from '../../../contracts/agent.ts';
import type { Card } from '../../../contracts/card.ts';
import type { Command } from '../../../contracts/commands.ts';
import type { Suggestion } from '../../../contracts/mentions.ts';
import { textOf, userMessage } from '../../../contracts/message.ts';
import type { Session } from '../../../contracts/session.ts';
import type { Move } from '../../../contracts/surface.ts';
import { workOf } from '../../../contracts/work.ts';
import type { Context } from '../../../kernel/index.ts';
import { estimate, estimateHeader } from '../../../shared/estimate.ts';
import type { SessionState } from '../../../ui/hint.ts';
import type { Actions, Delivery } from '../../../ui/input/keyboard.ts';
import { prefixedCommand } from '../../../ui/input/menus.ts';
import { messageOf } from '../../../util/errors.ts';
import { realFolder } from '../../../util/real-path.ts';
import type { View } from '../../../view/fold.ts';
import { statusItems } from '../../../view/status.ts';
import type { Desk } from './desk.ts';
import { divider } from './greeting.ts';
import { mayEndJobs } from './surroundings.ts';

const QUEUES: readonly InboxQueue[] = ['next-step', 'next-turn'];
const RECHECK_MS = 5;

const contextSize = (session: Session) => estimateHeader(session) + estimate(session.deriveMessages());

export class Conversation implements Actions {
  current?: { agent: Agent; view: View; model: string; since: number };
  readonly #ctx: Context;
  readonly #desk: Desk;
  readonly #end: (move?: Move) => void;
  readonly #viewOf: (session: Session) => View;
  /** Input waits here while a session opens, and keeps its order. */
  #opening: Promise<unknown> = Promise.resolve();
  readonly #running = new Map<AbortController, { command: Command; outcome: Promise<unknown> }>();
  #progress?: Card;
  #isAskingToExit = false;

  constructor(ctx: Context, desk: Desk, end: (move?: Move) => void) {
    this.#ctx = ctx;
    this.#desk = desk;
    this.#viewOf = ctx.sessions.fold(desk.fold);
    this.#end = end;
  }

  /** Goes on in a stored session, or a new one. If that fails, the current one stays. */
  open(sessionId: string | undefined, onOpen: (agent: Agent) => void): Promise<void> {
    const open = async () => {
      const { agents, llm } = this.#ctx;
      const agent = await (sessionId ? agents.resume(sessionId) : agents.create());
      const previous = this.current?.agent;
      const view = this.#viewOf(agent.session);
      onOpen(agent);
      this.current = { agent, view, model: llm.select(agent.session).model, since: Date.now() };
      this.#watch(agent);
      this.#desk.transcript.follow(view);
      this.#desk.redraw();
      await previous?.dispose();
    };
    const opened = this.#opening.then(() => this.#desk.holdingNotices(open));
    this.#opening = opened.catch(() => undefined);
    return opened;
  }

  async startAfresh(): Promise<void> {
    if (await this.#mayLeave()) await this.open(undefined, () => this.#desk.print(divider('New session')));
  }

  async switchTo(id: string, fork?: boolean): Promise<void> {
    const { host, sessions, sessionStore } = this.#ctx;
    const isCurrent = id === this.current?.agent.id;
    if ((isCurrent && !fork) || !(await this.#mayLeave())) return;
    // A session whose folder is gone continues here.
    if (!isCurrent && (realFolder(sessionStore.summarize(id).cwd) ?? host.workspace) !== host.workspace) {
      this.#end({ sessionId: id, fork });
      return;
    }
    await this.open(fork ? await sessions.fork(id) : id, ({ session }) => {
      const { parentSession, seedLength = 0 } = session.header;
      const isFreshFork = parentSession && (session.last('turn/start')?.seq ?? -1) < seedLength;
      this.#desk.print(divider(`${isFreshFork ? `Forked ${parentSession} as` : 'Resumed'} ${session.id}`));
    });
  }

  /** Asking a second time answers the question about jobs. */
  async exit(): Promise<void> {
    const isSecond = this.#isAskingToExit;
    this.#isAskingToExit = true;
    if (isSecond || (await this.#mayLeave('Exit'))) this.#end();
    this.#isAskingToExit = false;
  }

  state(): SessionState {
    const { agent, view, model } = this.current ?? {};
    // The message that starts a turn passes through the inbox too, but it is not waiting.
    const isStarting = agent?.phase === 'running' && !view?.turn?.hasStarted;
    // An idle dsh draws no frames, and a line that stood still would mislead.
    const work = agent && (agent.isHeld || view?.turn) ? workOf(agent) : [];
    return {
      view,
      waiting: isStarting ? [] : this.#waiting(),
      status: [
        ...(agent && view ? statusItems(view, model, () => contextSize(agent.session), work) : []),
        ...this.#desk.status.values(),
      ],
      command: [...this.#running.values()].at(-1)?.command.name,
      progress: this.#progress,
      isHeld: agent?.isHeld,
      work,
    };
  }

  /** Help comes first, so that Enter after a lone slash does no harm. */
  commands(): Command[] {
    const commands = this.current ? this.#ctx.commands.list(this.current.agent) : [];
    return commands.sort((a, b) => Number(b.name === 'help') - Number(a.name === 'help'));
  }

  async suggest(query: string, limit: number, signal: AbortSignal): Promise<Suggestion[]> {
    await this.#opening;
    const agent = this.current?.agent;
    return (agent && this.#ctx.get('mentions')?.suggest(agent, query, limit, signal)) ?? [];
  }

  /** What cannot be delivered goes back into the input box. */
  submit(input: string, delivery: Delivery, folded?: string): void {
    this.deliver(input, delivery, folded).catch((error: unknown) => {
      this.#desk.stage?.ui.keyboard.composer.restore([input]);
      this.#desk.notify({ level: 'error', text: messageOf(error) });
    });
  }

  /** Sends a message, or runs a command to its end. */
  async deliver(input: string, delivery: Delivery, folded?: string): Promise<void> {
    await this.#opening;
    const agent = this.current?.agent;
    if (!agent) return;
    // What starts inside a folded paste was not seen, and so is never a command.
    const seen = folded ?? input;
    const prefixed = prefixedCommand(this.commands(), seen);
    const line = prefixed ? `/${prefixed.name} ${input.slice(prefixed.prefix?.length)}` : input;
    const invocation = prefixed || seen.startsWith('/') ? this.#ctx.commands.parse(agent, line) : undefined;
    if (!invocation) {
      const message = userMessage(input, { kind: 'user', ...(folded && { folded }) });
      if (delivery === 'steer' && agent.phase !== 'idle') agent.steer(message);
      else agent.followup(message);
      return;
    }
    // The screen shows an idle dsh, so "still working" would be no answer.
    while (this.#isBusyUnseen) await sleep(RECHECK_MS);
    const abort = new AbortController();
    const { command } = invocation;
    const outcome = invocation.run(abort.signal);
    this.#running.set(abort, { command, outcome });
    const { kind, text } = await outcome.finally(() => this.#running.delete(abort));
    this.#progress = undefined;
    if (text && command.unlogged) this.#desk.notify({ level: kind === 'error' ? 'error' : 'info', text });
    this.#desk.redraw();
  }

  /** Resolves once the running commands and the agent have logged their end. */
  async idle(): Promise<void> {
    await Promise.allSettled([...this.#running.values()].map(({ outcome }) => outcome));
    await this.current?.agent.settled();
  }

  takeWaiting(): string[] {
    return this.#waiting().map(({ id, text }) => {
      this.current?.agent.withdraw(id);
      return text;
    });
  }

  hurry(): void {
    const agent = this.current?.agent;
    agent?.ctx.emit('llm/retry-now', agent);
  }

  interrupt(): boolean {
    const agent = this.current?.agent;
    const wasBusy =
      this.#running.size > 0 || (agent !== undefined && agent.phase !== 'idle' && !this.#isOnlySaving);
    const wasHeld = agent?.isHeld === true;
    if (wasHeld && !wasBusy)
      this.#desk.notify({ level: 'info', text: 'Stopped the work in the background.' });
    for (const abort of this.#running.keys()) abort.abort();
    // What plugins have queued for the model is still true.
    agent?.cancel('user', { keepInbox: true });
    return wasBusy || wasHeld;
  }

  #mayLeave(action = 'Leave this session'): Promise<boolean> {
    return mayEndJobs(this.#ctx, this.current?.agent, action);
  }

  /** The turn has ended on screen, and its log is still on the way to the disk. */
  get #isOnlySaving(): boolean {
    return this.current?.agent.phase === 'running' && !this.current.view.turn && this.#waiting().length === 0;
  }

  /** As when a log is saved after its turn, or plugins reload after a change of config. */
  get #isBusyUnseen(): boolean {
    const { agent, view } = this.current ?? {};
    return agent?.phase === 'running'
      ? !view?.turn
      : agent?.phase === 'maintenance' && this.#running.size === 0;
  }

  #waiting(): { queue: InboxQueue; id: string; text: string }[] {
    const inbox = this.current?.agent.inbox;
    return QUEUES.flatMap((queue) =>
      (inbox?.[queue] ?? [])
        .filter(({ source }) => source.kind === 'user')
        .map((message) => ({ queue, id: message.id, text: textOf(message) })),
    );
  }

  #watch(agent: Agent): void {
    const desk = this.#desk;
    agent.ctx.on('session/event', (session, event) => {
      if (session !== agent.session) return;
      desk.transcript.collect();
      // Chunks and progress come faster than anyone reads, and wait for the next frame.
      if (event.type !== 'assistant/chunk') desk.redraw();
    });
    agent.ctx.on('tools/progress', (call, body) => {
      if (call.agent === agent) desk.transcript.showProgress(call.callId, body);
    });
    agent.ctx.on('commands/progress', (source, card) => {
      if (source === agent) this.#progress = card;
      desk.redraw();
    });
    agent.ctx.on('agent/phase', () => desk.redraw());
    agent.ctx.on('agent/error', (source, error) => {
      // Inside a turn, the error becomes its ending and shows there.
      const isInTurn = this.#viewOf(agent.session).turn !== undefined;
      if (source === agent && !isInTurn) desk.notify({ level: 'error', text: messageOf(error) });
    });
  }
}
