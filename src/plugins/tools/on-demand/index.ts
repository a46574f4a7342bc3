// Keeps grouped tools out of the request. The model hears of each group in a line, and reaches it through two tools.
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import type { Tool, ToolCall } from '../../../contracts/tools.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import { isRecord, tryParseJson } from '../../../util/json.ts';
import { memoized } from '../../../util/memo.ts';
import { find } from './find.ts';
import {
  CALL,
  FIND,
  groupNames,
  isOwn,
  listedGuidance,
  offer,
  unlistedGroups,
  type Listed,
} from './offer.ts';

const NONE: readonly Listed[] = [];

declare module '../../../contracts/session.ts' {
  interface LogEvents {
    /** The grouped tools that every request of the session lists, as they were at the first. */
    'tools/listed': { tools: Listed[] };
  }
}

/** A dispatch that names no tool stays as it is, and so fails like any invalid call. */
function unwrap(call: ToolCall): ToolCall {
  const args = tryParseJson(call.arguments);
  if (!isRecord(args) || typeof args.name !== 'string') return call;
  const inner = args.arguments ?? {};
  return { ...call, name: args.name, arguments: typeof inner === 'string' ? inner : JSON.stringify(inner) };
}

export default definePlugin({
  name: 'on-demand',
  inject: ['tools', 'systemPrompt'],
  Config: v.strictObject({ listBytes: v.optional(v.pipe(v.number(), v.minValue(0)), 8000) }),
  apply(ctx, { listBytes }) {
    const groupedIn = memoized((tools: readonly Tool[], agent: Agent) =>
      tools.flatMap(({ name, group, guidance }) => {
        const spec = group && ctx.tools.spec(agent, name);
        return spec ? [{ group, spec, guidance }] : [];
      }),
    );
    const groupedTools = (agent: Agent) => groupedIn(ctx.tools.list(agent), agent);
    const listedIn = ({ session }: Agent) => session.last('tools/listed')?.data.tools ?? NONE;
    // An agent's preset may withhold the two.
    const canDiscover = (agent: Agent) => [FIND, CALL].every((name) => ctx.tools.spec(agent, name));

    ctx.on('agent/pre-step', async ({ agent }, next) => {
      const entry = await next();
      if (agent.session.last('request/header') || listedIn(agent).length > 0) return entry;
      const tools = groupedTools(agent).flatMap(({ group, spec }) =>
        group.listIfSmall ? { group: group.name, spec } : [],
      );
      if (tools.length > 0 && Buffer.byteLength(JSON.stringify(tools)) <= listBytes)
        agent.session.append('tools/listed', { tools });
      return entry;
    });

    ctx.on('tools/offer', ({ agent }, next) => {
      const specs = next();
      if (!canDiscover(agent)) return specs.filter((spec) => !isOwn(spec));
      const grouped = groupedTools(agent);
      const groups = new Set(groupNames(grouped));
      agent.ctx.emit('tools/expected', groups);
      const offered = agent.session.last('request/header')?.data.header.tools;
      return offer(specs, grouped, listedIn(agent), offered, ...groups);
    });

    ctx.systemPrompt.fact({
      name: 'more tools',
      text: (agent) =>
        canDiscover(agent) ? unlistedGroups(groupedTools(agent), listedIn(agent)) : undefined,
    });

    ctx.systemPrompt.fact({
      name: 'tool guidance',
      text: (agent) => listedGuidance(groupedTools(agent), listedIn(agent)),
    });

    ctx.tools.register({
      name: FIND,
      description: 'Gives the schemas of unlisted tools.',
      parameters: v.object({ query: v.pipe(v.string(), v.description('A group, tool name or keywords')) }),
      readOnly: true,
      isConcurrencySafe: () => true,
      execute: ({ query }, { agent }) => find(groupedTools(agent), query),
      presentCall: ({ query }) => ({ verb: 'Looked up', subject: `tools: ${query}`, quiet: true }),
    });

    ctx.tools.register({
      name: CALL,
      description: `Calls a tool that ${FIND} gave.`,
      parameters: {
        type: 'object',
        properties: { name: { type: 'string' }, arguments: { type: 'object', additionalProperties: true } },
        required: ['name'],
      },
      readOnly: true,
      execute() {
        throw new DshError('INVALID_ARGS', `${CALL} cannot call itself. Name the tool that is to run.`);
      },
    });

    // Outermost, so that every other listener sees the inner call.
    ctx.on(
      'tools/resolve',
      (call, next) => next(call.name === CALL && canDiscover(call.agent) ? unwrap(call) : call),
      { prepend: true },
    );

    // The model may have guessed, or have lost the schema to compaction.
    ctx.on('tools/post-execute', async ({ call }, next) => {
      const result = await next();
      if (result.error?.code !== 'INVALID_ARGS') return result;
      const tool = groupedTools(call.agent).find(({ spec }) => spec.name === call.name);
      if (!tool) return result;
      return { ...result, text: `${result.text}\nIts parameters: ${JSON.stringify(tool.spec.parameters)}` };
    });
  },
});
