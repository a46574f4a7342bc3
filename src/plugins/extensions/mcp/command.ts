// `/mcp`
import type { CommandCall } from '../../../contracts/commands.ts';
import type { McpServerStatus } from '../../../contracts/mcp.ts';
import type { Picker } from '../../../contracts/picker.ts';
import type { Context } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import { joinSections } from '../../../util/text.ts';
import type { Hub } from './hub.ts';
import type { Server } from './server.ts';

const ACTIONS: Record<string, string> = { enter: 'show', r: 'reconnect', l: 'login' };

const lineOf = ({ name, state, detail }: McpServerStatus) => `${name}: ${state}${detail && `, ${detail}`}`;

const pickerOf = (statuses: () => McpServerStatus[]): Picker => ({
  list: () => ({
    title: 'MCP servers',
    entries: statuses().map(({ name, state, source }) => ({
      id: name,
      label: name,
      details: [state, source],
    })),
  }),
  preview: ({ id }) => ({ notes: [statuses().find(({ name }) => name === id)?.detail ?? ''] }),
  actions: [
    { key: 'enter', label: 'tools and log' },
    { key: 'r', label: 'reconnect' },
    { key: 'l', label: 'log in' },
  ],
});

async function act(
  ctx: Context,
  action: string,
  server: Server,
  signal: AbortSignal,
): Promise<string | undefined> {
  const interact = ctx.get('interact');
  if (action === 'show') {
    const text = joinSections(lineOf(server.status()), server.details());
    if (!interact?.canAsk) return text;
    await interact.pager(server.name, { kind: 'text', text });
    return undefined;
  }
  if (action === 'login') {
    const show = (url: string) => interact?.notify({ level: 'info', text: `Log in at ${url}` });
    await server.login(show, signal);
  }
  void server.start({ quietly: true });
  await server.settled(signal);
  return lineOf(server.status());
}

export async function runCommand(ctx: Context, hub: Hub, { agent, args, signal }: CommandCall) {
  const statuses = () => hub.servers(agent).map((server) => server.status());
  if (args) {
    const [, action = '', name = ''] = /^(\S+)\s+(.+)$/.exec(args) ?? [];
    if (Object.values(ACTIONS).includes(action)) return act(ctx, action, hub.find(name, agent), signal);
    throw new DshError(
      'BAD_COMMAND',
      'Type /mcp alone, or with show, reconnect or login and the name of a server.',
    );
  }
  if (statuses().length === 0)
    return 'No MCP server is configured. Add one with "dsh mcp add", or in .mcp.json.';
  const picked = await ctx.get('interact')?.pick(pickerOf(statuses), signal);
  if (!picked) return statuses().map(lineOf).join('\n');
  return act(ctx, ACTIONS[picked.key] ?? 'show', hub.find(picked.id, agent), signal);
}
