// Models. A provider says where a model runs, and an adapter speaks its wire format.
import type { Dispose } from '../kernel/index.ts';
import { codeOf, DshError, messageOf } from '../util/errors.ts';
import type { JsonObject } from '../util/json.ts';
import type { Agent } from './agent.ts';
import type { AssistantBlock, Message, Usage } from './message.ts';
import type { Session, StepPosition } from './session.ts';

export const EFFORTS = ['off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;

export interface ModelChoice {
  provider: string;
  model: string;
  effort?: string;
}

export interface ModelConfig extends ModelChoice {
  maxTokens?: number;
  /** Goes up when a provider refuses its earlier signatures. Those of another epoch are not sent. */
  signatureEpoch?: number;
}

export interface ModelInfo {
  provider: string;
  /** The provider's name as people know it. */
  label?: string;
  model: string;
  contextWindow?: number;
  /** Whether it can see pictures. */
  images?: boolean;
  /** Absent if it is unknown. */
  price?: Price;
}

/** US dollars for a million tokens. A cache price that is absent equals `input`. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export interface ToolSpec {
  name: string;
  description: string;
  parameters: JsonObject;
}

/** All of a request but its messages. */
export interface RequestHeader {
  config: ModelConfig;
  system: string;
  tools: readonly ToolSpec[];
  /** The deviations from the wire's format that docs/models.md lists. */
  adapterDefaults?: JsonObject;
  /** Whether the model is shown pictures, or notes in their place. */
  images?: boolean;
}

export interface ModelRequest {
  header: RequestHeader;
  messages: readonly Message[];
}

export type FinishReason = 'stop' | 'tool-calls' | 'max-tokens' | 'refused';

/** `index` is the block's place in the message. A delta adds to its text, or to a call's arguments. */
export type Chunk =
  | { type: 'block-start'; index: number; block: AssistantBlock }
  | { type: 'text-delta' | 'reasoning-delta' | 'tool-call-delta'; index: number; text: string }
  /** Carries what was learnt about the block only after its start. */
  | { type: 'block-end'; index: number; name?: string; replay?: JsonObject }
  | { type: 'usage'; usage: Usage }
  | { type: 'finish'; reason: FinishReason };

export type ModelErrorCode =
  | 'EMPTY_RESPONSE'
  | 'RATE_LIMIT'
  | 'SERVER'
  | 'TIMEOUT'
  | 'TRANSPORT'
  | 'AUTH'
  | 'QUOTA'
  | 'INVALID_REQUEST'
  | 'CONTEXT_WINDOW_EXCEEDED';

export interface RetryAdvice {
  retryAfterMs?: number;
  /** Overrides what the code implies. */
  retryable?: boolean;
}

export class ModelError extends DshError {
  override name = 'ModelError';
  declare readonly code: ModelErrorCode;
  readonly advice: RetryAdvice;

  constructor(code: ModelErrorCode, message: string, advice: RetryAdvice = {}) {
    super(code, message);
    this.advice = advice;
  }
}

/** An error as the log keeps it. */
export interface Failure {
  code: string;
  message: string;
}

export const failureOf = (error: unknown): Failure => ({
  code: codeOf(error) ?? 'INTERNAL',
  message: messageOf(error),
});

/** A provider's server, behind the transport that all wires share. */
export interface Endpoint {
  /** The provider's name as people know it. */
  label: string;
  apiKey?: string;
  /** Posts the call's body to a path under the base URL, and gives the data of each server-sent event. */
  events(path: string, headers: Record<string, string>, call: ModelCall): AsyncIterable<string>;
  /** Classifies an error that arrived inside a stream. */
  failure(payload: unknown): ModelError;
}

export interface Adapter {
  /** Goes up whenever `encode` gives other bytes for the same request. */
  version: number;
  /** A pure function of the request. Giving the same buffer for the same message keeps a step's cost flat. */
  encode(request: ModelRequest): readonly Buffer[];
  /** `encode` as earlier versions had it, so that the requests in old logs can be rebuilt. */
  earlier?: Readonly<Record<number, Adapter['encode']>>;
  /** Ends with a `finish` chunk, or throws a `ModelError`. */
  stream(call: ModelCall, endpoint: Endpoint): AsyncIterable<Chunk>;
}

export interface ModelCall extends ModelRequest {
  body: readonly Buffer[];
  signal: AbortSignal;
}

export const LOCAL_SERVERS = ['ollama', 'llamacpp', 'lmstudio', 'vllm'] as const;
export type LocalServer = (typeof LOCAL_SERVERS)[number];

/** What the catalogue knows of a model. */
export interface ModelSpec {
  contextWindow?: number;
  /** The cap on a reply that requests ask for. */
  maxTokens?: number;
  /** The highest cap that the model takes. */
  outputLimit?: number;
  images?: boolean;
  /** The efforts that it takes, from the lowest. Absent if they are unknown. */
  efforts?: readonly string[];
  price?: Price;
  /** Takes the place of `price` for a whole request whose input has more than `above` tokens. */
  longPrice?: Price & { above: number };
  /** The program that was found to run it, for a local model. */
  servedBy?: LocalServer;
  adapterDefaults?: JsonObject;
}

/** Outside the peak, prices are multiplied by `factor`. Times are in UTC, and Sunday is day 0. */
export interface OffPeak {
  factor: number;
  peakDays: readonly number[];
  peakHours: readonly (readonly [from: number, until: number])[];
}

export interface Provider {
  name: string;
  label?: string;
  /** The name of its adapter. */
  wire: string;
  baseUrl?: string;
  /** A variable that overrides `baseUrl`. */
  baseUrlEnv?: string;
  /** Added to a base URL that does not end in it, such as `/v1`. */
  basePath?: string;
  apiKey?: string;
  apiKeyEnv?: string;
  keyOptional?: boolean;
  /** A path that tries the key, where the list of models is open to all. */
  keyCheckPath?: string;
  /** Sent with every request, over the wire's own. */
  headers?: Readonly<Record<string, string>>;
  /** Its models are free, and it is asked for their context size. `detect` asks only on loopback. */
  local?: LocalServer | 'detect';
  /** It gives way to a provider of the same name that is registered later. */
  isProvisional?: boolean;
  /** A provider that shares its key. When that one points to another host, it gets what no name ties to this one. */
  standIn?: { name: string; unlessAt: string };
  defaultModel?: string;
  models?: Readonly<Record<string, ModelSpec>>;
  /** Holds for all its models, listed or not, unless they say otherwise. */
  defaults?: ModelSpec;
  offPeak?: OffPeak;
  adapterDefaults?: JsonObject;
}

/** A provider as it is shown to a person, without its key. */
export interface ProviderListing {
  name: string;
  label: string;
  defaultModel?: string;
  /** With the port. Absent if its base URL is not valid. */
  host?: string;
  isOnLoopback: boolean;
  isLocal: boolean;
  /** It cannot be used without one. */
  needsKey: boolean;
  /** The name under which `credentials` finds its key. Absent if config holds the key itself. */
  keyName?: string;
  /** Where its key comes from, if it has one. */
  keySource?: string;
  /** The configured model is its own, or else it is the first. */
  isDefault: boolean;
}

/** A model as it is shown to a person. `price` is that of the moment, and what is unknown is absent. */
export interface ModelListing extends Omit<ModelSpec, 'maxTokens' | 'adapterDefaults'> {
  provider: string;
  model: string;
  /** Where the price depends on the time. */
  peakPrice?: Price;
}

export interface RefreshOptions {
  signal: AbortSignal;
  /** A key to try in place of the provider's. */
  apiKey?: string;
  /** Gives only this model, whether the server lists it or not. */
  model?: string;
}

/** A model with its adapter fixed, so that a change of plugins cannot split one request between two. */
export interface PinnedModel {
  info: ModelInfo;
  config: ModelConfig;
  adapterDefaults?: JsonObject;
  /** The adapter's name and version. */
  adapter: string;
  encode(request: ModelRequest): readonly Buffer[];
  stream(call: ModelCall): AsyncIterable<Chunk>;
}

export interface AsideRequest {
  session: Session;
  model: PinnedModel;
  system: string;
  tools: readonly ToolSpec[];
  messages: readonly Message[];
  signal: AbortSignal;
}

export interface AsideReply {
  text: string;
  finish: FinishReason;
  usage?: Usage;
}

export interface Llm {
  registerAdapter(wire: string, adapter: Adapter): Dispose;
  registerProvider(provider: Provider): Dispose;
  /** In the order of preference. With a name, only that one. */
  providers(name?: string): ProviderListing[];
  /** The catalogue's models, and those that the provider's server listed when it was last asked. */
  models(provider: string): ModelListing[];
  /** Asks the server for its models, which also tries the key. Throws a `ModelError`. */
  refresh(provider: string, options: RefreshOptions): Promise<ModelListing[]>;
  /** What `provider/model`, a model or a provider stands for. With no name, the model of a new session. */
  resolve(name?: string): ModelChoice;
  /**
   * The model that was chosen in this run, else the command line's, else the session's last, else the configured
   * one, else the first with a key.
   */
  select(session: Session): ModelConfig;
  /** Logs the session's model from its next request on. `asDefault` adds this run's new sessions. Throws as `pin`. */
  choose(session: Session, choice: ModelChoice, options?: { asDefault?: boolean }): void;
  /** Throws a `UsageError` if the provider, its adapter or its key is missing. */
  pin(config: ModelConfig): PinnedModel;
  /** Asks once, beside the conversation. The request is logged, and the reply is the caller's to keep. */
  ask(request: AsideRequest): Promise<AsideReply>;
  /** Posts JSON to another of the provider's services, such as `/v1/tools/search`. Throws a `ModelError`. */
  post(provider: string, path: string, data: JsonObject, signal: AbortSignal): Promise<unknown>;
  /** The adapter that a log names, such as `chat@1`, if that very version is mounted. */
  adapter(nameAndVersion: string): Pick<Adapter, 'encode'> | undefined;
}

declare module './session.ts' {
  interface LogEvents {
    'model/choice': ModelChoice;
    /** What a request beside the conversation used, where no other event says so. */
    'aside/usage': { usage: Usage };
    /** The attempt before it failed, and its chunks are discarded. */
    'llm/retry': StepPosition & { retry: number; maxRetries: number; delayMs: number; failure: Failure };
  }
}

declare module '../kernel/declarations.ts' {
  interface Services {
    llm: Llm;
  }
  interface EmitEvents {
    /** Ends the wait before the agent's next attempt, if it is in one. */
    'llm/retry-now'(agent: Agent): void;
  }
  interface WaterfallEvents {
    /** A session starts without a model that can be called. A listener may set one up, or `next` throws `error`. */
    'llm/unready'(start: { agent: Agent; error: unknown }): Promise<void>;
    /** Every attempt and aside request passes here, in its agent's scope. A `usage` chunk has its cost. */
    'llm/stream'(call: ModelCall): AsyncIterable<Chunk>;
  }
}
