// The methods of the JSON-RPC surface. docs/sdk.md is their reference.
import * as v from 'valibot';
import type { Conversation, Counterpart, Decision } from '../../../contracts/conversation.ts';
import type { Answer } from '../../../contracts/interact.ts';
import type { Context } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import { takingTurns } from '../../../util/in-turn.ts';
import { isRecord, type JsonObject } from '../../../util/json.ts';
import { validate } from '../../../util/schema.ts';
import { MAX_MESSAGE_BYTES } from '../../../util/stdio.ts';
import type { Peer } from './peer.ts';

const PROTOCOL_VERSION = 1;

const Flag = v.optional(v.boolean());
const ClientTool = v.strictObject({
  name: v.string(),
  description: v.string(),
  parameters: v.custom<JsonObject>(isRecord, 'must be a JSON Schema'),
  needsApproval: Flag,
  readOnly: Flag,
});
const Start = v.strictObject({
  resume: v.optional(v.pipe(v.string(), v.nonEmpty('must not be empty'))),
  events: v.optional(v.boolean(), true),
  approvals: Flag,
  questions: Flag,
  tools: v.optional(v.array(ClientTool), []),
});
const Bytes = v.pipe(
  v.string(),
  v.transform((text) => Buffer.from(text, 'base64')),
);
const Prompt = v.strictObject({
  text: v.string(),
  images: v.optional(v.array(v.strictObject({ data: Bytes, name: v.optional(v.string()) }))),
  context: v.optional(v.array(v.strictObject({ name: v.string(), text: v.string() }))),
  schema: v.optional(v.unknown()),
  commands: Flag,
});
const Steer = v.strictObject({ text: v.string() });
const Nothing = v.strictObject({});

const method =
  <Params>(schema: v.GenericSchema<unknown, Params>, run: (params: Params) => unknown) =>
  async (params: unknown) => {
    const checked = await validate(schema, params ?? {});
    if (checked.problems !== undefined)
      throw new DshError('BAD_PARAMS', `Invalid params: ${checked.problems}`);
    return run(checked.value);
  };

type StartParams = v.InferOutput<typeof Start>;

const counterpartFor = (peer: Peer, { events, approvals, questions }: StartParams): Counterpart => ({
  onNotice: (notice) => peer.notify('notice', notice),
  ...(events && { onEvent: (event) => peer.notify('event', event) }),
  ...(approvals && {
    onApproval: (asked, signal) => peer.request('approval', asked, signal) as Promise<Decision>,
  }),
  ...(questions && {
    onQuestion: (asked, signal) => peer.request('question', asked, signal) as Promise<Answer>,
  }),
});

async function start(ctx: Context, peer: Peer, params: StartParams): Promise<Conversation> {
  const tools = ctx.plugin({
    name: 'client-tools',
    inject: ['tools'],
    apply(own) {
      for (const tool of params.tools)
        own.tools.register({
          ...tool,
          execute: (args, { callId, signal }) =>
            peer.request('tool', { name: tool.name, callId, arguments: args }, signal),
        });
    },
  });
  try {
    await tools;
    const conversation = await ctx.conversations.open(counterpartFor(peer, params), params.resume);
    conversation.agent.ctx.effect(() => () => tools.dispose());
    return conversation;
  } catch (error) {
    await tools.dispose();
    throw error;
  }
}

/** `chosen` is the session that the command line named, which the first start resumes. */
export function methodsFor(ctx: Context, peer: Peer, chosen?: string) {
  /** Requests wait while a session opens or closes, so a client may send several at once. */
  const inTurn = takingTurns();
  let open: Conversation | undefined;
  async function session(): Promise<Conversation> {
    const conversation = await inTurn(() => Promise.resolve(open));
    if (conversation) return conversation;
    throw new DshError('NO_SESSION', 'No session is open. Call session/start first.');
  }
  const close = () =>
    inTurn(async () => {
      await open?.close();
      open = undefined;
    });
  const { version, workspace } = ctx.host;

  const methods = {
    initialize: () => ({
      protocolVersion: PROTOCOL_VERSION,
      version,
      workspace,
      maxMessageBytes: MAX_MESSAGE_BYTES,
    }),
    'session/start': method(Start, async (params) => {
      const { agent } = await inTurn(
        async () => (open = await start(ctx, peer, { resume: chosen, ...params })),
      );
      chosen = undefined;
      return { sessionId: agent.id };
    }),
    'session/prompt': method(Prompt, async (options) => (await session()).prompt(options.text, options)),
    'session/steer': method(Steer, async ({ text }) => (await session()).steer(text)),
    'session/cancel': method(Nothing, async () => (await session()).cancel()),
    'session/close': method(Nothing, close),
  };
  return { methods, close };
}
