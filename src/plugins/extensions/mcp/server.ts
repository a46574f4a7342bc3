// One server through its life. It is a fiber of its own, which holds the connection and all that the server offers.
import type { McpServerStatus } from '../../../contracts/mcp.ts';
import type { Context, Fiber } from '../../../kernel/index.ts';
import { tellUser, warnUser } from '../../../shared/notices.ts';
import { abortable } from '../../../util/abort.ts';
import { codeOf, DshError, messageOf, UsageError } from '../../../util/errors.ts';
import { joinSections } from '../../../util/text.ts';
import { isDisabled, readConfig, type Entry, type RemoteConfig } from './config.ts';
import type { Settings } from './index.ts';
import { createLink, type Link } from './link.ts';
import { groupName } from './names.ts';
import { offerFrom, type Offered } from './offer.ts';

const LOG_LINES = 200;
const LINE_LENGTH = 1000;
/** Starting a program may cost much, or open a browser. */
const MOST_RETRIES = { local: 2, remote: 10 };

/** What one start has come to. */
interface Attempt {
  link?: Link;
  offered?: Offered;
  failure?: string;
  /** It was set up well, and its first connection failed. */
  unreached?: keyof typeof MOST_RETRIES;
}

export function keepServer(parent: Context, entry: Entry, settings: Settings) {
  const { name, source } = entry;
  /** What it printed beside the protocol, and what happened to it. */
  const log: string[] = [];
  let attempt: Attempt = {};
  let fiber: Fiber | undefined;
  let starting: Promise<void> | undefined;
  let retries = 0;

  const redact = (text: string) => parent.get('credentials')?.redact(text) ?? text;
  const describe = (what: string) =>
    `The MCP server "${name}" ${redact(what)}${/[.?!]$/.test(what) ? '' : '.'}`;
  /** Resolves when it has connected or failed, or when the signal aborts. */
  const settled = (signal?: AbortSignal) =>
    abortable(Promise.resolve(starting), signal).catch(() => undefined);

  function note(line: string): void {
    if (log.push(line.slice(0, LINE_LENGTH)) > LOG_LINES) log.shift();
  }

  function warn(what: string): void {
    note(what);
    warnUser(parent, describe(what));
  }

  function state(): McpServerStatus['state'] {
    if (isDisabled(entry)) return 'disabled';
    if (attempt.failure !== undefined) return 'failed';
    return attempt.link?.state() ?? (starting ? 'connecting' : 'idle');
  }

  function mount(apply: (ctx: Context) => unknown): Fiber {
    return (fiber = parent.plugin({
      name: `mcp:${name}`,
      inject: ['host', 'loader', 'tools', 'commands'],
      apply,
    }));
  }

  /** The fiber does not wait for the connection, since a reload or an exit would wait for the fiber. */
  async function connect(delayMs: number): Promise<void> {
    const config = await readConfig(entry, parent);
    await mount((ctx) => {
      const link = createLink(ctx, name, config, settings, {
        log: note,
        warn,
        onCatalog: (catalog) => void (attempt.offered = offer(catalog)),
        onGiveUp: (error) => void (starting = fail(error)),
      });
      const offer = offerFrom(ctx, link, warn);
      attempt.link = link;
      return link.close;
    });
    await attempt.link?.open(delayMs).catch((error: unknown) => {
      if (codeOf(error) !== 'NOT_TRUSTED') attempt.unreached = config.url ? 'remote' : 'local';
      throw error;
    });
  }

  /** Leaves a failed fiber in the tree, where /plugins shows the cause. */
  async function fail(error: unknown, quietly = false): Promise<void> {
    const isWanted = () => ['loading', 'active'].includes(parent.fiber.state);
    const failure = redact(messageOf(error));
    attempt = { failure, unreached: attempt.unreached };
    if (!isWanted()) return;
    if (quietly) note(failure);
    else warn(`failed: ${failure}`);
    await fiber?.dispose();
    if (!isWanted()) return;
    mount(() => {
      throw new Error(failure);
    });
  }

  /** Starts it, or starts it afresh. Resolves when it has connected or failed. */
  function start({ delayMs = 0, quietly = false } = {}): Promise<void> {
    if (isDisabled(entry)) return Promise.resolve();
    return (starting = Promise.resolve(starting).then(async () => {
      await fiber?.dispose();
      attempt = {};
      await connect(delayMs).catch((error: unknown) => fail(error, quietly));
    }));
  }

  /** For a server that was not up yet, or was still being downloaded. The user has been told of the failure once. */
  async function retry(): Promise<void> {
    if (!attempt.unreached || retries++ >= MOST_RETRIES[attempt.unreached]) return;
    await start({ quietly: true });
    if (state() === 'connected') tellUser(parent, describe('has connected'));
  }

  async function remoteConfig(): Promise<RemoteConfig> {
    const config = await readConfig(entry, parent).catch((error: unknown) => {
      throw new UsageError('INVALID_CONFIG', describe(`cannot be used: ${messageOf(error)}`));
    });
    if (config.url) return config;
    throw new UsageError('NO_LOGIN', describe('is a local program, and has no login. Give it keys in "env"'));
  }

  if (!isDisabled(entry)) {
    const group = groupName(name);
    parent.on('tools/expected', (groups) => groups.add(group));
    parent.on('plugin/state', (asked) =>
      asked === fiber && asked.state === 'active' && state() !== 'connected' ? state() : undefined,
    );
    // A resumed session may call a tool before its server is back.
    parent.on('tools/resolve', async (call, next) => {
      if (!call.name.startsWith(`${group}__`)) return next();
      await settled(call.signal);
      if (attempt.failure === undefined || parent.get('tools')?.spec(call.agent, call.name)) return next();
      throw new DshError('MCP_UNAVAILABLE', describe(`failed: ${attempt.failure}`));
    });
  }

  return {
    name,
    start,
    retry,
    settled,
    status: () => ({
      name,
      source,
      state: state(),
      detail: attempt.failure ?? attempt.offered?.summary ?? '',
    }),
    /** What it offers, and its log. */
    details: () =>
      redact(joinSections(attempt.offered?.names.join('\n'), log.length > 0 && `\nLog\n${log.join('\n')}`)),
    login: async (show: (url: string) => void, signal?: AbortSignal) =>
      (await import('./login.ts')).login(parent, await remoteConfig(), show, signal),
    logout: async () => (await import('./oauth.ts')).tokenStore(parent, await remoteConfig()).remove(),
  };
}

export type Server = ReturnType<typeof keepServer>;
