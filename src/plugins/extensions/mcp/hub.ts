// All the servers: those that are configured, and those that a surface gave to one agent.
import type { Agent } from '../../../contracts/agent.ts';
import type { Context } from '../../../kernel/index.ts';
import { UsageError } from '../../../util/errors.ts';
import { memoized } from '../../../util/memo.ts';
import { suggest } from '../../../util/suggest.ts';
import { findServers } from './config.ts';
import type { Settings } from './index.ts';
import { keepServer, type Server } from './server.ts';

/** Loading the SDK takes the thread for a moment, which the first frame must not wait for. */
const AFTER_FIRST_FRAME_MS = 100;

export async function openHub(ctx: Context, settings: Settings) {
  const configured = (await findServers(ctx, settings.servers)).map((entry) =>
    keepServer(ctx, entry, settings),
  );
  const attachedTo = memoized<Agent, [], Server[]>(() => []);
  const servers = (agent?: Agent) => [...(agent ? attachedTo(agent) : []), ...configured];
  const settled = (signal?: AbortSignal) => Promise.all(configured.map((server) => server.settled(signal)));

  function start({ quietly = false } = {}): void {
    const delayMs = ctx.get('interact')?.canAsk ? AFTER_FIRST_FRAME_MS : 0;
    for (const server of configured)
      if (server.status().state === 'idle') void server.start({ delayMs, quietly });
  }

  async function beforeStep(isLaterTurn: boolean, signal: AbortSignal): Promise<void> {
    if (isLaterTurn) for (const server of configured) void server.retry();
    // With nobody there, no later prompt could make up for a tool that came late.
    if (!ctx.get('interact')?.canAsk) await settled(signal);
  }

  async function attach(agent: Agent, written: object): Promise<void> {
    const added = Object.entries(written).map(([name, each]: [string, unknown]) =>
      keepServer(agent.ctx, { name, source: 'the editor', written: each, isLiteral: true }, settings),
    );
    attachedTo(agent).push(...added);
    await Promise.all(added.map((server) => server.start()));
  }

  async function list({ connect = false } = {}) {
    if (connect) {
      start({ quietly: true });
      await settled();
    }
    return configured.map((server) => server.status());
  }

  function find(name: string, agent?: Agent): Server {
    const found = servers(agent).find((server) => server.name.toLowerCase() === name.toLowerCase());
    if (found) return found;
    const names = servers(agent).map((server) => server.name);
    const advice = names.length > 0 ? suggest(name, names) : 'Add one with "dsh mcp add".';
    throw new UsageError('UNKNOWN_SERVER', `There is no MCP server "${name}". ${advice}`);
  }

  return { start, beforeStep, attach, servers, list, find };
}

export type Hub = Awaited<ReturnType<typeof openHub>>;
