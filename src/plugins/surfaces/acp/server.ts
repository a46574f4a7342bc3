// The connection to an editor, and the requests that are about no one tree.
import { isAbsolute } from 'node:path';
import { ReadableStream as NodeStream } from 'node:stream/web';
import {
  agent,
  PROTOCOL_VERSION,
  RequestError,
  type AgentRequestHandlersByMethod as Handlers,
  type AgentRequestMethod,
  type AuthMethod,
  type ClientCapabilities,
  type ListSessionsResponse,
  type Stream,
} from '@agentclientprotocol/sdk';
import type { SessionStore } from '../../../contracts/session-store.ts';
import { codeOf, messageOf, orNothing, UsageError } from '../../../util/errors.ts';
import { realFolder } from '../../../util/real-path.ts';
import { claimStdout, messagesIn, type ClaimedStdout } from '../../../util/stdio.ts';
import { takeSeat, type EditorTree, type Place, type Seat } from './seat.ts';
import type { Opening } from './session.ts';

const PAGE_SIZE = 100;
const [INVALID_PARAMS, INTERNAL_ERROR, AUTH_REQUIRED, NOT_FOUND] = [-32602, -32603, -32000, -32002];
const ERROR_CODES: Record<string, number> = {
  NO_KEY: AUTH_REQUIRED,
  INVALID_KEY: AUTH_REQUIRED,
  AUTH: AUTH_REQUIRED,
  NO_SESSION: NOT_FOUND,
};

const CAPABILITIES = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  mcpCapabilities: { http: true, sse: true },
  sessionCapabilities: { list: {}, resume: {}, close: {}, delete: {}, additionalDirectories: {} },
};

const authMethodFor = ({ auth }: ClientCapabilities): AuthMethod =>
  auth?.terminal
    ? { type: 'terminal', id: 'login', name: "Store a provider's key", args: ['--login'] }
    : { id: 'login', name: 'I have stored a key', description: 'Run "dsh login" in a terminal first.' };

/** An editor shows the message, where the SDK would put "Internal error". */
function requestErrorOf(error: unknown): RequestError {
  const code = codeOf(error) ?? 'INTERNAL';
  const usual = error instanceof UsageError ? INVALID_PARAMS : INTERNAL_ERROR;
  return new RequestError(ERROR_CODES[code] ?? usual, messageOf(error), { code });
}

function pageOf(store: SessionStore, all: boolean, cursor: string): ListSessionsResponse {
  if (!/^\d+$/.test(cursor)) throw new UsageError('BAD_CURSOR', `"${cursor}" is not a cursor that dsh gave.`);
  const [stored, end] = [store.list({ all }), Number(cursor) + PAGE_SIZE];
  const sessions = stored.slice(Number(cursor), end).flatMap(({ id, title, updatedAt }) => {
    const cwd = orNothing(() => store.summarize(id).cwd);
    // A log without a header cannot be loaded. "dsh sessions list" still shows it.
    return cwd ? { sessionId: id, cwd, title, updatedAt: new Date(updatedAt).toISOString() } : [];
  });
  return { sessions, nextCursor: end < stored.length ? String(end) : undefined };
}

/** The SDK's own `ndJsonStream` hangs up on a line that is too long, so one large picture would end all sessions. */
const streamOver = (stdout: ClaimedStdout): Stream => ({
  writable: new WritableStream({ write: (message) => stdout.send(message) }),
  readable: NodeStream.from(messagesIn(process.stdin, stdout)) as unknown as Stream['readable'],
});

interface Service {
  version: string;
  /** Where requests that name no folder are served from. */
  ownFolder: string;
  plant: (place: Place) => Promise<EditorTree>;
  signal: AbortSignal;
}

/** Resolves when the editor has gone or `signal` has aborted, and every session has ended. */
export async function serve({ version, ownFolder, plant, signal }: Service): Promise<void> {
  const stdout = claimStdout();
  const seats = new Map<string, Seat>();
  const unanswered = new Set<Promise<unknown>>();
  const app = agent({ name: 'dsh' });
  let capabilities: ClientCapabilities = {};

  function on<Method extends AgentRequestMethod>(method: Method, handler: Handlers[Method]): void {
    const answer = async (request: never) => {
      const answering = Promise.resolve(request).then<unknown>(handler);
      unanswered.add(answering);
      try {
        return await answering;
      } catch (error) {
        throw requestErrorOf(error);
      } finally {
        unanswered.delete(answering);
      }
    };
    app.onRequest(method, answer as Handlers[Method]);
  }

  function plantIn(place: Place) {
    const relative = [place.cwd, ...(place.additionalDirectories ?? [])].find((path) => !isAbsolute(path));
    if (relative === undefined) return plant(place);
    throw new UsageError('NO_FOLDER', `A folder must be an absolute path, and "${relative}" is not.`);
  }

  function seatOf(sessionId: string): Seat {
    const seat = seats.get(sessionId);
    if (seat) return seat;
    throw new UsageError('NO_SESSION', `Session ${sessionId} is not open. Load it, or start a new one.`);
  }

  async function close(sessionId: string): Promise<void> {
    const seat = seats.get(sessionId);
    seats.delete(sessionId);
    await seat?.close();
  }

  async function open(place: Place, opening: Omit<Opening, 'capabilities'>) {
    const { resume = '' } = opening;
    // One that is open in another folder stays so, and this request is refused.
    if (seats.get(resume)?.session().agent.ctx.host.workspace === realFolder(place.cwd)) await close(resume);
    const seat = await takeSeat(() => plantIn(place), { ...opening, capabilities });
    const session = seat.session();
    seats.set(session.agent.id, seat);
    // By then the response has been sent.
    setImmediate(() => session.announce());
    return session;
  }

  async function withStore<T>(cwd: string, use: (store: SessionStore) => T): Promise<T | undefined> {
    const tree = await plantIn({ cwd });
    try {
      const store = tree.ctx.get('sessionStore');
      return store && (await use(store));
    } finally {
      await tree.close();
    }
  }

  on('initialize', ({ params }) => {
    capabilities = params.clientCapabilities ?? {};
    return {
      protocolVersion: PROTOCOL_VERSION,
      agentInfo: { name: 'dsh', version },
      agentCapabilities: CAPABILITIES,
      authMethods: [authMethodFor(capabilities)],
    };
  });
  // Every new session reads the keys afresh.
  on('authenticate', () => ({}));
  on('session/new', async ({ client, params }) => {
    const session = await open(params, { client, mcpServers: params.mcpServers });
    return { sessionId: session.agent.id, ...session.state() };
  });
  on('session/load', async ({ client, params: { sessionId: resume, mcpServers, ...place } }) =>
    (await open(place, { client, mcpServers, resume, replays: true })).state(),
  );
  on('session/resume', async ({ client, params: { sessionId: resume, mcpServers = [], ...place } }) =>
    (await open(place, { client, mcpServers, resume })).state(),
  );
  on('session/list', async ({ params: { cwd, cursor } }) => {
    const page = await withStore(cwd ?? ownFolder, (store) => pageOf(store, !cwd, cursor ?? '0'));
    return page ?? { sessions: [] };
  });
  on('session/close', ({ params }) => close(params.sessionId));
  on('session/delete', async ({ params: { sessionId } }) => {
    await close(sessionId);
    await withStore(ownFolder, (store) => store.delete(sessionId));
  });
  on('session/set_mode', ({ params }) => seatOf(params.sessionId).set('mode', params.modeId));
  on('session/set_config_option', ({ params: { sessionId, configId, value } }) => {
    const seat = seatOf(sessionId);
    seat.set(configId, String(value));
    return { configOptions: seat.session().state().configOptions };
  });
  on('session/prompt', async ({ params, signal: withdrawn }) => ({
    stopReason: await seatOf(params.sessionId).prompt(params.prompt, withdrawn),
  }));
  app.onNotification('session/cancel', ({ params }) => seats.get(params.sessionId)?.cancel());

  const connection = app.connect(streamOver(stdout));
  for (const each of [signal, stdout.closed]) each.addEventListener('abort', () => connection.close());
  await connection.closed;
  // A session that is still opening gets its seat first.
  await Promise.allSettled(unanswered);
  await Promise.all([...seats.keys()].map(close));
  await stdout.flush();
}
