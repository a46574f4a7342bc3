// Builds a request from the log, records it there, and streams the reply into it.
import memoizeOne from 'memoize-one';
import type { StepContext } from '../../../contracts/agent.ts';
import {
  ModelError,
  type ModelCall,
  type PinnedModel,
  type RequestHeader,
  type ToolSpec,
} from '../../../contracts/llm.ts';
import type { Session } from '../../../contracts/session.ts';
import type { Context } from '../../../kernel/index.ts';
import { RequestHasher } from '../../../shared/request-hash.ts';
import { chooseModelFor, shouldRetry } from '../../../shared/step.ts';
import { memoized } from '../../../util/memo.ts';
import { Reply, type FinishedReply } from './reply.ts';

/** How fast a request leaves for a server nearby. */
const SENT_BYTES_PER_MS = 300_000;

const hasherOf = memoized(resumeHasher);
const isSame = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);
const jsonOf = memoized((spec: ToolSpec) => JSON.stringify(spec));
const areSameTools = memoizeOne(
  (a: readonly ToolSpec[], b: readonly ToolSpec[]) =>
    a.length === b.length && a.every((spec, at) => jsonOf(spec) === jsonOf(b[at] ?? spec)),
);

/** The tools are most of a header, and each stays the same object. */
const isSameHeader = (a: RequestHeader, b: RequestHeader) =>
  a.system === b.system &&
  areSameTools(a.tools, b.tools) &&
  isSame({ ...a, system: '', tools: [] }, { ...b, system: '', tools: [] });

const isBeforeResume = (session: Session, event?: { seq: number }) =>
  event !== undefined && event.seq < (session.last('session/end-seed')?.seq ?? 0);

/** Gives the header as the log has it, which stays the same object until it changes. */
function logHeader(session: Session, header: RequestHeader): RequestHeader {
  const last = session.last('request/header');
  const resumed = isBeforeResume(session, last);
  if (last && !resumed && isSameHeader(last.data.header, header)) return last.data.header;
  const reason = !last ? 'initial' : resumed ? 'resume' : 'change';
  return session.append('request/header', { header, reason }).data.header;
}

/** Takes up the chain where the log left it, unless the history has been rewritten since. */
function resumeHasher(session: Session): RequestHasher {
  const last = session.last('request/sent');
  if (!last || last.seq < (session.last('surface/restore')?.seq ?? 0)) return new RequestHasher();
  const sent = session
    .surface()
    .filter(({ seq }) => seq < last.seq)
    .map(({ message }) => message);
  return sent.length === last.data.length ? new RequestHasher(sent, last.data.link) : new RequestHasher();
}

function logRequest(ctx: Context, { agent, turn, step, signal }: StepContext, model: PinnedModel): ModelCall {
  const { session } = agent;
  const { config, adapterDefaults, adapter, info } = model;
  const system = ctx.systemPrompt.assemble(agent, config);
  const tools = ctx.tools.specs(agent);
  const header = logHeader(session, { config, system, tools, adapterDefaults, images: info.images });
  if (!isSame(session.last('request/context')?.data, info)) session.append('request/context', info);

  const request = { header, messages: session.deriveMessages() };
  const body = model.encode(request);
  session.write();
  // The hashes are worked out while the model thinks.
  const prove = () => {
    const hasher = hasherOf(session);
    const proof = { hash: hasher.request(request), adapter, bodyHash: hasher.body(body) };
    return { turn, step, ...proof, length: request.messages.length, link: hasher.link };
  };
  // The first body after a resume is hashed whole, which would hold up its own sending.
  const unhashed = isBeforeResume(session, session.last('request/sent')) ? body : [];
  const bytes = unhashed.reduce((sum, part) => sum + part.length, 0);
  session.appendSoon('request/sent', prove, Math.floor(bytes / SENT_BYTES_PER_MS));
  return { ...request, body, signal };
}

async function streamReply(here: StepContext, model: PinnedModel, call: ModelCall): Promise<FinishedReply> {
  const reply = new Reply(here, model.config);
  try {
    for await (const chunk of here.agent.ctx.waterfall('llm/stream', call, (sent) => model.stream(sent))) {
      here.signal.throwIfAborted();
      reply.take(chunk);
    }
  } catch (error) {
    reply.abandon({ keepText: here.signal.aborted });
    throw error;
  }
  return reply.finish();
}

/** Each attempt is built afresh, since an error's listener may have changed the history or the model. */
export async function askModel(
  ctx: Context,
  here: StepContext,
  onNewHistory: () => Promise<void>,
): Promise<FinishedReply> {
  const { agent, signal } = here;
  for (let attempt = 1; ; attempt++) {
    const config = await chooseModelFor(here, ctx.llm);
    signal.throwIfAborted();
    const model = ctx.llm.pin(config);
    try {
      return await streamReply(here, model, logRequest(ctx, here, model));
    } catch (error) {
      if (signal.aborted || !(error instanceof ModelError)) throw error;
      const history = agent.session.deriveMessages();
      if (!(await shouldRetry(here, error, attempt))) throw error;
      if (agent.session.deriveMessages() !== history) await onNewHistory();
    }
  }
}
