// An agent is a session with an inbox and a driver. Surfaces send input here and render `session/event`.
import type { Awaitable, Context } from '../kernel/index.ts';
import type { AgentPreset } from './agent-presets.ts';
import type { ModelConfig, ModelError } from './llm.ts';
import type { Message } from './message.ts';
import type { CancelCause, Session, StepPosition, TurnEndReason } from './session.ts';

export type AgentPhase = 'idle' | 'maintenance' | 'running';
export type InboxQueue = 'next-turn' | 'next-step';

/** A message leaves the inbox by a splice, or by being logged as a `user/message`. */
export type Inbox = Readonly<Record<InboxQueue, readonly Message[]>>;

export interface Agent {
  readonly id: string;
  readonly session: Session;
  /** In the agent's own scope. What is registered through it is the agent's alone, and ends with it. */
  readonly ctx: Context;
  /** Absent for the standard one. */
  readonly preset?: AgentPreset;
  /** The agent that it works for, if not a person. It never has more permission than that one, and ends with it. */
  readonly parent?: Agent;
  readonly phase: AgentPhase;
  readonly inbox: Inbox;
  /**
   * Queues a turn and wakes the agent. A string is a person's message. With `alone` it goes first, and the other
   * queued turns stay waiting.
   */
  followup(input: string | Message, options?: { alone?: boolean }): void;
  /** Joins the next step and wakes the agent. */
  steer(input: string | Message): void;
  /** Joins the next step, whenever that comes. */
  inject(input: string | Message): void;
  /** Takes a waiting message back. */
  withdraw(messageId: string): void;
  /** Runs a turn with no new input, to carry on after a failure. */
  retry(): void;
  /** Aborts the current work and, unless told to keep it, clears the inbox. All but `parent` reach its descendants. */
  cancel(cause: CancelCause, options?: { keepInbox?: boolean }): void;
  /** Runs exclusive work between turns. Throws `AGENT_BUSY` unless the agent is idle. */
  maintain<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T>;
  /** Resolves when the agent is idle and its log is durable. */
  idle(): Promise<void>;
  /** Counts work that goes on between its turns and will report back, as a subagent's does. */
  hold(work: Promise<unknown>): void;
  readonly isHeld: boolean;
  /** Resolves when it is idle and nothing holds it. */
  settled(): Promise<void>;
  dispose(): Promise<void>;
}

export const childOrigin = ({ id, session }: Agent) => ({
  parentSession: id,
  delegationDepth: (session.header.delegationDepth ?? 0) + 1,
});

export const rootOf = (agent: Agent): Agent => (agent.parent ? rootOf(agent.parent) : agent);

export interface Agents {
  /** Without a `preset`, it gets the one that `--agent` or the setting `agent` names. */
  create(options?: { preset?: string; parent?: Agent }): Promise<Agent>;
  /** The agent joins the preset that its session began with. A subagent's session needs its own `parent`. */
  resume(sessionId: string, options?: { parent?: Agent }): Promise<Agent>;
  list(): Agent[];
}

export interface Turn {
  agent: Agent;
  turn: number;
  signal: AbortSignal;
  /**
   * The input for the coming step: all next-step messages, plus one followup the first time. It stays in the
   * inbox until it is logged or withdrawn, so a crash in between loses nothing.
   */
  claim: () => Message[];
}

/** Runs the steps of one turn. The driver logs the turn's start and end, and closes what a throw left open. */
export interface AgentLoop {
  runTurn(turn: Turn): Promise<TurnEndReason>;
}

export interface StepContext extends StepPosition {
  agent: Agent;
  signal: AbortSignal;
}

export type StepEntry = { messages: readonly Message[]; rejected?: undefined } | { rejected: string };

declare module './session.ts' {
  interface LogEvents {
    'agent/inbox/spliced': {
      target: InboxQueue;
      start: number;
      removedCount?: number;
      inserted: readonly Message[];
      outcome?: 'withdrawn' | 'cancelled';
    };
  }
}

declare module '../kernel/declarations.ts' {
  interface Services {
    agents: Agents;
    agentLoop: AgentLoop;
  }
  interface EmitEvents {
    'agent/phase'(agent: Agent, phase: AgentPhase): void;
    /** Its last hold has ended. Work that a listener starts at once still comes before `settled` resolves. */
    'agent/released'(agent: Agent): void;
    /** The terminal is about to write its first line. A listener may add a few words to it, at once. */
    'agent/greeting'(agent: Agent, facts: string[]): void;
    /** The user is leaving dsh. Nothing new should start, and a notice still shows. */
    'agent/leaving'(agent: Agent): void;
    /** It was told to stop, whether or not it was working. */
    'agent/cancelled'(agent: Agent, cause: CancelCause): void;
    /** A plugin, the disk or the model ended a turn, or its log could not be saved. */
    'agent/error'(agent: Agent, error: unknown): void;
  }
  interface ParallelEvents {
    /** However the turn went, its work is over. What a listener logs comes before `turn/end`. */
    'agent/turn-ending'(agent: Agent): Awaitable<void>;
    /** It has stopped for good, and all its services are still there. A crash gives no such word. */
    'agent/session-end'(agent: Agent): Awaitable<void>;
    /** Part of creating or resuming the agent: a throw undoes that. */
    'agent/session-start'(agent: Agent, how: 'new' | 'resume'): Awaitable<void>;
  }
  interface SerialEvents {
    /** The model has no more to do. A listener that steers gets another step. */
    'agent/turn-stopping'(step: StepContext): Awaitable<void>;
  }
  interface WaterfallEvents {
    /** Decides which messages enter the step, or blocks the turn. */
    'agent/pre-step'(step: StepContext & { messages: readonly Message[] }): Promise<StepEntry>;
    /** Picks the model: for each attempt of a step, and for a summary or a question beside the conversation. */
    'agent/request'(step: StepContext): Promise<ModelConfig>;
    /** `attempt` counts this step's failures from 1. */
    'agent/request-error'(
      step: StepContext & { error: ModelError; attempt: number },
    ): Promise<'retry' | 'fail'>;
  }
}
