// Tools, and the one pipeline through which every call passes.
import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Awaitable, Dispose } from '../kernel/index.ts';
import type { JsonObject } from '../util/json.ts';
import type { Agent } from './agent.ts';
import type { ApprovalQuestion } from './approval.ts';
import type { Card, CardBody } from './card.ts';
import type { ToolSpec } from './llm.ts';
import type { ImageBlock, Message, ToolCallBlock } from './message.ts';
import type { Caller, Escalation } from './sandbox.ts';

/** What a tool's body gets. `grants` holds what its `escalation` asked for, all of it approved. */
export interface ToolRun<Judged = Escalation | undefined> extends Caller {
  /** What the rules judged, so that the body need not work it out again. */
  escalation: Judged;
  callId: string;
  signal: AbortSignal;
  isAttachment?: boolean;
  /** Shows live progress, which is not logged. */
  progress(body: CardBody): void;
}

/** Tools that are seldom needed. The model is told of the group in one line, and looks its tools up on demand. */
export interface ToolGroup {
  name: string;
  /** What the tools are for, in a few words. */
  summary: string;
  /** How to use them together. The model gets it with their schemas. */
  guidance?: string;
  /** Its tools are listed like any other if they are there by a session's first request, and take little room. */
  listIfSmall?: boolean;
}

export interface Tool<Args = unknown, Value = unknown, Judged = Escalation | undefined> {
  /** Letters, digits, `_` and `-`, at most 64. */
  name: string;
  description: string;
  /** A JSON Schema, or a Standard Schema that converts to one. */
  parameters: StandardSchemaV1<unknown, Args> | JsonObject;
  /** Checks what `execute` returns. */
  output?: StandardSchemaV1 | JsonObject;
  group?: ToolGroup;
  /** A tool whose work this one does by other means. A deny rule or `deny` filter for that one covers it too. */
  variantOf?: string;
  /** Joins the system prompt while the tool is listed. For a tool on demand, it comes with the schema. */
  guidance?: string;
  /** Returns JSON. What it throws goes to the model, with its `code`. */
  execute(args: Args, run: ToolRun<Judged>): Awaitable<Value>;
  /** The text for the model. By default a string is itself and anything else is JSON. */
  render?(value: Value, args: Args): string;
  /** Pictures that the model sees after that text. */
  images?(value: Value): readonly ImageBlock[];
  /** What a script gets from a call, and its TypeScript type. By default, the value as it is. */
  forScript?: { type: string; value?(value: Value): unknown };
  /** The card while it runs, and if it fails. Pure. */
  presentCall?(args: Args): Card;
  /** What the result changes in that card. Pure. */
  presentResult?(value: Value, args: Args): Partial<Card>;
  /** What the call would do, in the terms of permission rules, and what it needs beyond the sandbox. */
  escalation?(args: Args, agent: Agent): Awaitable<Judged>;
  /** Asks the user before each call. */
  needsApproval?: boolean;
  /** It changes no file in the workspace, so no checkpoint is taken for it. */
  readOnly?: boolean;
  /** Whether it may overlap with other such calls. */
  isConcurrencySafe?(args: Args): boolean;
  /** While it runs, it answers `jobs/detach`. */
  canDetach?: boolean;
  timeoutMs?: number;
  /** It limits its own text, which is then never spilled. */
  boundedOutput?: boolean;
}

/** Only infers the types of the arguments and the value. */
export const defineTool = <Args, Value, Judged extends Escalation | undefined>(
  tool: Tool<Args, Value, Judged>,
): Tool<Args, Value> => tool;

export interface ToolCall {
  agent: Agent;
  signal: AbortSignal;
  callId: string;
  name: string;
  /** As the model wrote them. */
  arguments: string;
  /** The call whose script makes this one. */
  parentCallId?: string;
  /** No model made it: it reads what the user has attached to a message. */
  isAttachment?: boolean;
}

/** A call to a known tool, with valid and frozen arguments. */
export interface ValidToolCall extends ToolCall {
  tool: Tool;
  args: unknown;
  card: Card;
  escalation?: Escalation;
}

export type ToolDecision =
  | { kind: 'allow' }
  | { kind: 'deny'; reason: string }
  /** Without a question, a plain one that shows the arguments is asked. */
  | { kind: 'ask'; question?: ApprovalQuestion };

/** The codes of calls that were refused or stopped before their body ran. */
export const NOT_RUN_CODES: readonly string[] = ['DENIED', 'ABORTED_BEFORE_DISPATCH', 'TOOL_NOT_STARTED'];

export interface ToolResult {
  /** What the model reads. */
  text: string;
  images?: readonly ImageBlock[];
  value?: unknown;
  /** In a script's call, the text that `value` stands for. A listener that rewrites both `text` and `value` sets it. */
  valueText?: string;
  error?: { name: string; code: string };
  card: Card;
  /** Messages that join the next step. */
  context?: readonly Message[];
  /** The model is not asked again after this step, unless more input waits. */
  endsTurn?: boolean;
}

/** Whether the text still tells all that the value does, so that a script may have the value. */
export const showsValue = ({ text, valueText }: ToolResult): boolean =>
  valueText !== undefined && text.includes(valueText);

export interface ToolBatch {
  agent: Agent;
  signal: AbortSignal;
  /** Those of a script come as it makes them. */
  calls: Iterable<ToolCallBlock> | AsyncIterable<ToolCallBlock>;
  parentCallId?: string;
  isAttachment?: boolean;
  /** Called in the model's order once policy has decided. If it throws, the body does not run. */
  onStart(call: ToolCall, card: Card): void;
  /** Called in the model's order, once for every call. */
  onResult(call: ToolCall, result: ToolResult): void;
  /** A call will get no result, and the batch throws once `calls` yields or ends. */
  onFault?(): void;
}

/** Names of tools. One that ends in `*` covers all that start so. */
export interface ToolFilter {
  /** Only these stay. */
  allow?: readonly string[];
  deny?: readonly string[];
}

export interface Tools {
  register<Args, Value, Judged extends Escalation | undefined>(tool: Tool<Args, Value, Judged>): Dispose;
  /**
   * Hides tools from the caller's scope and those below it, and refuses calls to them. Filters add up. Each covers
   * only what its scope inherits, so a tool that is registered beside it or below it stays.
   */
  restrict(filter: ToolFilter): Dispose;
  /** What the agent can call, sorted by name. It is the same list until it may have changed. */
  list(agent: Agent): readonly Tool[];
  /** What a request lists, which leaves out the tools on demand. A tool's spec is the same object each time. */
  specs(agent: Agent): readonly ToolSpec[];
  /** The spec of any tool that the agent can call. */
  spec(agent: Agent, name: string): ToolSpec | undefined;
  /** Throws only for faults that are not a tool's, and only after every started body has ended. */
  run(batch: ToolBatch): Promise<void>;
}

declare module '../kernel/declarations.ts' {
  interface Services {
    tools: Tools;
  }
  interface EmitEvents {
    'tools/progress'(call: ToolCall, body: CardBody): void;
    'tools/result'(call: ToolCall, result: ToolResult): void;
    /** A listener adds the groups whose tools may come and go, so that the request's list need not follow them. */
    'tools/expected'(groups: Set<string>): void;
  }
  interface BailEvents {
    /** The last word before a body runs. A string denies the call for that reason. */
    'tools/guard'(call: ValidToolCall): string | undefined;
  }
  interface SerialEvents {
    /** It is the call's turn, and nothing has been decided. Other arguments, as JSON, are validated like the model's. */
    'tools/revise'(call: ValidToolCall): Awaitable<string | undefined>;
  }
  interface WaterfallEvents {
    /** Chooses what a request lists. Innermost, that is every tool. The lists are shared: return a new one. */
    'tools/offer'(offer: { agent: Agent; specs: readonly ToolSpec[] }): readonly ToolSpec[];
    /** Before the tool is looked up. A call that comes back with another name and arguments is that tool's call. */
    'tools/resolve'(call: ToolCall): Promise<ToolCall>;
    /** Innermost, a call that wants a grant or `needsApproval` is asked about, and any other is allowed. */
    'tools/pre-execute'(call: ValidToolCall): Promise<ToolDecision>;
    'tools/execute'(call: ValidToolCall): Promise<unknown>;
    /** Sees every call, denied and invalid ones too. */
    'tools/post-execute'(outcome: { call: ToolCall; tool?: Tool; result: ToolResult }): Promise<ToolResult>;
  }
}
