// The `adapterDefaults` that each wire reads: how a provider or a model departs from the wire's format.
// Call ids need no setting. Those of other models become nine letters and digits, which every server takes.
import { UsageError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';

type Values = readonly (string | boolean)[] | 'count';
const FLAG = [true, false];

const SHARED = {
  /** The most pictures in one request. Past it, the oldest give way to notes. Default: 100. */
  maxImages: 'count',
  /** The same for their encoded size, in all. Default: 18 MB. */
  maxImageBytes: 'count',
} as const;

const WIRES = {
  chat: {
    ...SHARED,
    /** Default: `max_tokens`, but the other for OpenAI's models. */
    maxTokensField: ['max_tokens', 'max_completion_tokens'],
    /** DeepSeek refuses a request with tools unless every assistant message has `reasoning_content`. */
    alwaysSendReasoning: FLAG,
    /** DeepSeek turns thinking off by a `thinking` field. */
    thinkingSwitch: FLAG,
    /** Gemini wants a signature even on the calls that other models made. */
    thoughtSignatures: FLAG,
    /** Asks OpenRouter to cache the prompts of Claude models, which cache nothing unasked. */
    cacheMarks: FLAG,
  },
  responses: {
    ...SHARED,
    /** `false` for a model that does not reason, and so refuses the reasoning fields. GPT-4 is known. */
    reasoning: FLAG,
    /** `false` for an organisation that OpenAI has not verified, which may not ask for summaries of reasoning. */
    summaries: FLAG,
  },
  messages: {
    ...SHARED,
    /** Default: `adaptive`, or `budget` up to Claude 4.5. `none` sends no thinking field. */
    thinking: ['adaptive', 'budget', 'none'],
    /** `false` for a server that refuses `cache_control`. */
    cacheMarks: FLAG,
    /** Sends the key as a bearer token, as some gateways want, instead of in `x-api-key`. */
    bearer: FLAG,
  },
} as const;

type Settings<Keys> = { [Key in keyof Keys]?: Keys[Key] extends readonly (infer Value)[] ? Value : number };
export type Dialect<Wire extends keyof typeof WIRES> = Settings<(typeof WIRES)[Wire]>;
export type SharedDialect = Settings<typeof SHARED>;

/** Refuses what a shipped wire would ignore or misread. A plugin's wire may take anything. */
export function checkDialect(wire: string, path: string, dialect: JsonObject = {}): void {
  if (!Object.hasOwn(WIRES, wire)) return;
  const keys: Partial<Record<string, Values>> = WIRES[wire as keyof typeof WIRES];
  for (const [key, value] of Object.entries(dialect)) {
    const refusal = (why: string) =>
      new UsageError('INVALID_CONFIG', `${path}.adapterDefaults.${key} ${why}.`);
    const values = Object.hasOwn(keys, key) && keys[key];
    if (!values) throw refusal(`is not a key of the ${wire} wire. It takes: ${Object.keys(keys).join(', ')}`);
    if (values === 'count') {
      if (typeof value !== 'number' || value < 0) throw refusal('must be a number from 0 up');
    } else if (!values.some((each) => each === value)) throw refusal(`must be ${values.join(' or ')}`);
  }
}
