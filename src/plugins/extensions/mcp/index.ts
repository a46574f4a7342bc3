// MCP servers. Nothing more loads unless one is configured, and none starts before a session does.
import { homedir } from 'node:os';
import * as v from 'valibot';
import { definePlugin } from '../../../kernel/index.ts';
import { existsIn } from '../../../util/files.ts';
import { Milliseconds } from '../../../util/numbers.ts';
import type { Hub } from './hub.ts';

const Config = v.strictObject({
  /** Each is checked when it starts, so that one mistake costs one server. */
  servers: v.optional(v.record(v.string(), v.unknown()), {}),
  connectTimeoutMs: v.optional(Milliseconds, 10_000),
  timeoutMs: v.optional(Milliseconds, 60_000),
  reconnectDelayMs: v.optional(Milliseconds, 500),
});
export type Settings = v.InferOutput<typeof Config>;

export default definePlugin({
  name: 'mcp',
  inject: ['host', 'loader', 'tools', 'commands'],
  Config,
  apply(ctx, settings) {
    let hub: Promise<Hub> | undefined;
    const load = () => (hub ??= import('./hub.ts').then(({ openHub }) => openHub(ctx, settings)));

    let starting: Promise<void> | false | undefined;
    const isConfigured = () =>
      Object.keys(settings.servers).length > 0 ||
      ctx.host.trusted('.mcp.json') !== undefined ||
      ['.mcp.json', '.claude.json'].some((name) => existsIn(homedir(), name));
    const start = () => (starting ??= isConfigured() ? load().then((opened) => opened.start()) : false);
    const startSoon = () => void Promise.resolve(start()).catch((error: unknown) => ctx.fiber.report(error));

    ctx.on('agent/session-start', startSoon);
    // After a change to its config, it loads into a running session.
    if (ctx.get('agents')?.list().length) startSoon();

    let turns = 0;
    ctx.on('agent/pre-step', async ({ agent, step, signal }, next) => {
      if (start() === false) return next();
      await starting;
      await (await load()).beforeStep(step === 1 && !agent.parent && turns++ > 0, signal);
      return next();
    });

    ctx.provide('mcp', {
      attach: async (agent, servers) => (await load()).attach(agent, servers),
      list: async (options) => (await load()).list(options),
      login: async (name, show, signal) => (await load()).find(name).login(show, signal),
      logout: async (name) => (await load()).find(name).logout(),
    });

    ctx.commands.register({
      name: 'mcp',
      description: 'Show the MCP servers, reconnect one or log in to it',
      usage: '[show|reconnect|login NAME]',
      unlogged: true,
      run: async (call) => (await import('./command.ts')).runCommand(ctx, await load(), call),
    });
  },
});
