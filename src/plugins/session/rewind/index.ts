// Checkpoints the workspace around the agent's writes, and provides `rewind`. The work loads on first use.
import { rootOf, type Agent } from '../../../contracts/agent.ts';
import type { Session } from '../../../contracts/session.ts';
import type { Tool, ValidToolCall } from '../../../contracts/tools.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { toolBegunIn } from '../../../shared/begun-call.ts';
import { Config } from './config.ts';
import type { Engine } from './engine.ts';
import { timelineFold } from './timeline.ts';

/** By then the first frame is long on screen. */
const WARM_AFTER_MS = 1000;

/** What a tool's traits say before its arguments are known. */
const usuallyWrites = (tool?: Tool) => tool !== undefined && !tool.readOnly && !tool.isConcurrencySafe;

export default definePlugin({
  name: 'rewind',
  inject: ['host', 'sessions', 'sessionStore'],
  Config,
  apply(ctx, config) {
    const timelineOf = ctx.sessions.fold(timelineFold);
    const agents = new WeakMap<Session, Agent>();
    let loading: Promise<Engine> | undefined;
    const load = () =>
      (loading ??= import('./engine.ts').then(({ startEngine }) => startEngine(ctx, config, timelineOf)));
    const meanwhile = (work: (engine: Engine) => unknown) =>
      void load().then(work, (error: unknown) => ctx.fiber.report(error));
    ctx.effect(() => async () => (await loading)?.stop());

    const isConfined = (agent: Agent) => ctx.get('permissions')?.preset(agent).sandbox === 'read-only';

    function mayWrite({ agent, tool, args, escalation }: ValidToolCall): boolean {
      if (tool.readOnly) return false;
      if (escalation?.writes?.length) return true;
      if (escalation?.command !== undefined) return escalation.grants.length > 0 || !isConfined(agent);
      return tool.isConcurrencySafe?.(args) !== true;
    }

    ctx.on('agent/session-start', (agent) => {
      agents.set(agent.session, agent);
      if (agent.parent || !ctx.get('interact')?.canAsk || isConfined(agent)) return;
      const timer = setTimeout(() => meanwhile((engine) => engine.warm()), WARM_AFTER_MS).unref();
      ctx.effect(() => () => clearTimeout(timer));
    });

    // The snapshot is taken while the model is still writing the call.
    ctx.on('session/event', (session, event) => {
      const begun = toolBegunIn(event);
      const agent = agents.get(session);
      if (begun === undefined || !agent || isConfined(agent)) return;
      const tools = ctx.get('tools')?.list(agent);
      if (usuallyWrites(tools?.find(({ name }) => name === begun)))
        meanwhile((engine) => engine.recorderOf(rootOf(agent)).prepare(begun));
    });

    ctx.on('tools/execute', async (call, next) =>
      mayWrite(call) ? (await load()).recorderOf(rootOf(call.agent)).record(call, next) : next(),
    );
    // What subagents change belongs to the person's last message, also when they outlast its turn.
    ctx.on('agent/turn-ending', async (agent) => {
      const root = rootOf(agent);
      if (root === agent || root.phase === 'idle') await (await loading)?.recorderOf(root).endTurn();
    });
    ctx.on('session/deleted', async (deleted) =>
      (await import('./store/sweep.ts')).removeUser(deleted, ctx.sessionStore),
    );

    ctx.provide('rewind', {
      points(session) {
        const timeline = timelineOf(session);
        const unsettled = timeline.open?.point;
        return timeline.points.map((point) => ({
          ...point,
          ...(point === unsettled && { files: undefined }),
        }));
      },
      during: async (agent, work) =>
        loading ? (await loading).recorderOf(rootOf(agent)).during(work) : work(),
      undoable: (session) => timelineOf(session).rewinds.at(-1)?.seq,
      preview: async (...args) => (await load()).preview(...args),
      diff: async (...args) => (await load()).diff(...args),
      apply: async (...args) => (await load()).apply(...args),
      undo: async (...args) => (await load()).undo(...args),
      revisedFiles: async (...args) => (await load()).revisedFiles(...args),
      changedFiles: async (...args) => (await load()).changedFiles(...args),
    });
  },
});
