// Agents that work for another agent. A provider says where one runs.
import type { Dispose } from '../kernel/index.ts';
import { DshError } from '../util/errors.ts';
import type { Json } from '../util/json.ts';
import type { Agent } from './agent.ts';
import type { Usage } from './message.ts';
import type { Grant } from './sandbox.ts';
import type { LogEvents } from './session.ts';
import type { ToolFilter } from './tools.ts';

/** What only a provider that `open`s an agent can honour. */
export interface ChildSettings {
  /** By default, the parent's. */
  preset?: string;
  /** As for `--model`. By default, the preset's or else the parent's. */
  model?: string;
  persona?: string;
  toolFilter?: ToolFilter;
  outputSchema?: unknown;
  /** The deepest that it and its descendants may be, where a person's agent is at 0. */
  depthLimit?: number;
}

export interface SubagentRequest extends ChildSettings {
  parent: Agent;
  provider: string;
  /** A few words for people. */
  label: string;
  prompt: string;
  /** Another program starts only with `unsandboxed`. */
  grants?: readonly Grant[];
  /** The call whose result is its answer. If dsh dies before that is logged, the parent is told how far it got. */
  callId?: string;
  /** Its outcome also goes to the parent's inbox, and wakes it. */
  background?: boolean;
}

export interface SubagentResult {
  /** The last thing that it said, which is an answer only if it completed. */
  output: string;
  structured?: Json;
  /** Why it did not complete. */
  diagnostic?: string;
  stopReason: 'completed' | 'aborted' | 'error';
  /** Its descendants' included. */
  usage?: Usage;
}

/** A child at work. The same object changes, and `subagent/change` tells of it. */
export interface Subagent {
  readonly id: string;
  readonly parent: Agent;
  readonly provider: string;
  readonly label: string;
  readonly callId?: string;
  readonly startedAt: number;
  /** Absent for one in another program. */
  readonly agent?: Agent;
  readonly steps: number;
  /** So far, with that of its descendants that have ended. */
  readonly usage?: Usage;
  /** What it is doing, such as "Read src/cart.js". */
  readonly activity?: string;
  /** Ends its turn. Its own children go on only if it can be continued. */
  interrupt(): void;
  /** Ends its work, and that of all below it. */
  stop(): void;
}

export interface OpenedChild {
  agent: Agent;
  /** Runs once the agent is gone. What it gives joins the output. */
  close?(): Promise<string | undefined>;
}

export interface OutsideRun {
  signal: AbortSignal;
  /** Counts a step, and says what it is. */
  progress(activity: string): void;
  /** Its task is done, though it has yet to be shut down. From here on, no stop or crash loses the answer. */
  answered(output: string, usage?: Usage): void;
}

export type SubagentProvider = { name: string } & (
  | {
      /** Creates an agent with `parent` as its parent, or resumes the one with the `id`. */
      open(request: Pick<SubagentRequest, 'parent' | 'preset' | 'label'>, id?: string): Promise<OpenedChild>;
      /** Stands in for what `close` would have said of that child, had dsh not died. */
      whereabouts?(id: string): Promise<string>;
      run?: undefined;
    }
  | {
      /** Runs another program once. It has ended, with all its processes, when this settles. */
      run(request: SubagentRequest, run: OutsideRun): Promise<SubagentResult>;
      open?: undefined;
    }
);

/** A child that can be continued, as its parent's log knows it. */
export interface ChildRecord {
  id: string;
  label: string;
  provider: string;
}

export interface Subagents {
  registerProvider(provider: SubagentProvider): Dispose;
  /**
   * Runs a child for one task. It throws only before the child has started: `NO_PROVIDER`, `UNSUPPORTED`,
   * `TOO_DEEP`, `TOO_MANY_SUBAGENTS`, or what is wrong with a setting.
   */
  run(
    request: SubagentRequest,
    signal: AbortSignal,
    onChange?: (child: Subagent) => void,
  ): Promise<SubagentResult>;
  /** Starts a child that can be continued, and gives its id. The parent is told whenever it comes to rest. */
  start(request: SubagentRequest, signal: AbortSignal): Promise<string>;
  /** Queues a turn for one of the parent's own, resuming it if need be. Throws `UNKNOWN_SUBAGENT`. */
  send(parent: Agent, id: string, message: string, signal?: AbortSignal): Promise<void>;
  /** The descendants that are at work, oldest first. */
  live(ancestor: Agent): Subagent[];
  /** The children that it can continue, whether or not they are at work. */
  children(parent: Agent): ChildRecord[];
  /** How a child's work ended, as the logs have it. */
  storedResult(parent: Agent, start: LogEvents['subagent/start']): Promise<SubagentResult>;
}

/** The answer, or for anything but completion an error that carries the work so far. */
export function answerOf({ output, structured, diagnostic, stopReason }: SubagentResult): string {
  if (stopReason === 'completed') return structured === undefined ? output : JSON.stringify(structured);
  const partial = output ? `\nIts work so far:\n${output}` : '';
  throw new DshError('SUBAGENT_FAILED', `The subagent did not finish: ${diagnostic ?? stopReason}${partial}`);
}

declare module './session.ts' {
  interface LogEvents {
    /** In the child's log. It is set up again from this when it is continued. */
    'subagent/descriptor': Pick<ChildSettings, 'model' | 'persona' | 'toolFilter' | 'depthLimit'> & {
      provider: string;
      mode: 'one-shot' | 'continuable';
      label: string;
    };
    /** In the parent's log, each time that a child is set to work. */
    'subagent/start': ChildRecord &
      Pick<SubagentRequest, 'callId' | 'background'> & {
        continuable?: true;
        /** Where this work starts in the child's log. Absent if it has none here. */
        from?: number;
      };
    /** Of a child that has no log here, as soon as it is known. */
    'subagent/answer': Pick<SubagentResult, 'output' | 'usage'> & { id: string };
    'subagent/end': Pick<SubagentResult, 'stopReason' | 'usage'> & { id: string };
  }
}

declare module '../kernel/declarations.ts' {
  interface Services {
    subagents: Subagents;
  }
  interface EmitEvents {
    /** In the parent's scope. It has started, taken a step, or ended. */
    'subagent/change'(child: Subagent, hasEnded: boolean): void;
  }
}
