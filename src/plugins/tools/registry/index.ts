import { setMaxListeners } from 'node:events';
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import type { ToolSpec } from '../../../contracts/llm.ts';
import type { Tool, ToolFilter, Tools } from '../../../contracts/tools.ts';
import { definePlugin, perCaller, ScopedRegistry, type Context, type Scope } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import { randomId } from '../../../util/ids.ts';
import { isRecord } from '../../../util/json.ts';
import { memoized } from '../../../util/memo.ts';
import { count } from '../../../util/numbers.ts';
import { runBatch, type FindTool } from './pipeline.ts';
import { specOf } from './schemas.ts';

/** `home` is where it was registered. */
type Homed<T> = T & { home: Scope };
type Entry = Homed<{ tool: Tool; spec: ToolSpec }>;

/** Plugins in plain JavaScript get here unchecked, and a provider would refuse every request for one bad tool. */
function flawIn(tool: Partial<Record<keyof Tool, unknown>>): string | undefined {
  const { name, description, parameters, execute, group } = tool;
  if (typeof name !== 'string' || !/^[\w-]{1,64}$/.test(name))
    return 'a name of 1 to 64 letters, digits, "_" and "-"';
  if (typeof description !== 'string') return 'a description';
  if (!isRecord(parameters) && typeof parameters !== 'function')
    return 'parameters, such as { type: "object" }';
  const isGroup = isRecord(group) && typeof group.name === 'string' && typeof group.summary === 'string';
  if (group !== undefined && !isGroup) return 'a group with a name and a summary, or none';
  return typeof execute === 'function' ? undefined : 'an execute function';
}

const covers = (patterns: readonly string[], name: string) =>
  patterns.some((each) => (each.endsWith('*') ? name.startsWith(each.slice(0, -1)) : name === each));

/** A filter covers only what its scope inherits. */
function passes({ tool, home }: Entry, filter: Homed<ToolFilter>): boolean {
  if (home.chain.includes(filter.home)) return true;
  const { name, variantOf = name } = tool;
  const { allow = ['*'], deny = [] } = filter;
  return covers(allow, name) && !covers(deny, name) && !covers(deny, variantOf);
}

/** Every step asks several times, and a registry gives the same list until it changes. */
const sieve = memoized((entries: readonly Entry[]) =>
  memoized((filters: readonly Homed<ToolFilter>[]) => {
    const passing = entries.filter((entry) => filters.every((filter) => passes(entry, filter)));
    return {
      byName: new Map(passing.map((entry) => [entry.tool.name, entry])),
      tools: passing.map(({ tool }) => tool),
      specs: Object.freeze(passing.map(({ spec }) => spec)),
    };
  }),
);

export default definePlugin({
  name: 'tools',
  Config: v.strictObject({ poolSize: count(10) }),
  apply(ctx, { poolSize }) {
    const entries = new ScopedRegistry<Entry>('tool');
    const filters = new ScopedRegistry<Homed<ToolFilter>>('filter');
    const visible = ({ ctx: { scope } }: Agent) => sieve(entries.list(scope))(filters.list(scope));
    const offered = (agent: Agent) =>
      agent.ctx.waterfall('tools/offer', { agent, specs: visible(agent).specs }, ({ specs }) => specs);

    const find: FindTool = ({ agent, name }) => {
      const { byName } = visible(agent);
      const entry = byName.get(name);
      if (entry) return entry;
      const names = offered(agent).flatMap((spec) => (byName.has(spec.name) ? spec.name : []));
      throw new DshError('UNKNOWN_TOOL', `There is no tool "${name}". The tools are: ${names.join(', ')}.`);
    };

    const viewFor = (caller: Context): Tools => ({
      register(tool) {
        const flaw = flawIn(tool);
        if (flaw) throw new DshError('INVALID_TOOL', `The tool "${tool.name}" needs ${flaw}.`);
        return entries.add(caller, tool.name, { tool, spec: specOf(tool), home: caller.scope });
      },
      restrict: (filter) => filters.add(caller, randomId(), { ...filter, home: caller.scope }),
      list: (agent) => visible(agent).tools,
      specs: offered,
      spec: (agent, name) => visible(agent).byName.get(name)?.spec,
      run(batch) {
        setMaxListeners(0, batch.signal); // Every body in the pool listens to it.
        return runBatch(batch, find, poolSize);
      },
    });
    ctx.provide('tools', perCaller(viewFor));
  },
});
