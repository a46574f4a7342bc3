// What the user can switch from an editor: the permission preset, the model and its effort.
import type { Agent } from '../../../contracts/agent.ts';
import type { Context } from '../../../kernel/index.ts';
import { UsageError } from '../../../util/errors.ts';

const DEFAULT_EFFORT = 'default';

const select = (id: string, name: string, category: string, currentValue: string, values: string[]) => {
  const options = [...new Set([...values, currentValue])].map((value) => ({ value, name: value }));
  return { type: 'select' as const, id, name, category, currentValue, options };
};

/** The preset is there twice, since an editor may know modes and not yet options. */
export function stateOf(ctx: Context, agent: Agent) {
  const [{ llm }, permissions] = [ctx, ctx.get('permissions')];
  const { provider, model, effort = DEFAULT_EFFORT } = llm.select(agent.session);
  const models = llm
    .providers()
    .filter(({ needsKey, keySource }) => !needsKey || keySource !== undefined)
    .flatMap(({ name }) => llm.models(name).map((each) => `${name}/${each.model}`));
  const efforts = llm.models(provider).find((each) => each.model === model)?.efforts ?? [];
  const configOptions = [select('model', 'Model', 'model', `${provider}/${model}`, models)];
  if (efforts.length > 0)
    configOptions.push(select('effort', 'Effort', 'thought_level', effort, [DEFAULT_EFFORT, ...efforts]));
  if (!permissions) return { configOptions };

  const currentModeId = permissions.preset(agent).name;
  const availableModes = permissions.list().map(({ name, description }) => ({ id: name, name, description }));
  const options = availableModes.map(({ id, ...words }) => ({ value: id, ...words }));
  configOptions.unshift({ ...select('mode', 'Permission', 'mode', currentModeId, []), options });
  return { modes: { currentModeId, availableModes }, configOptions };
}

const unknown = (what: string, name: string, known: string[]) =>
  new UsageError('BAD_OPTION', `There is no ${what} "${name}". There are: ${known.join(', ')}.`);

export function setOption(ctx: Context, agent: Agent, id: string, value: string): void {
  const { configOptions } = stateOf(ctx, agent);
  const known = new Map(configOptions.map((each) => [each.id, each.options.map((choice) => choice.value)]));
  const values = known.get(id);
  if (!values) throw unknown('option', id, [...known.keys()]);
  // A model that the catalogue lacks is sent as named.
  if (id !== 'model' && !values.includes(value)) throw unknown(id, value, values);
  const { provider, model, effort } = ctx.llm.select(agent.session);
  if (id === 'mode') ctx.get('permissions')?.choose(agent, value);
  else if (id === 'model') ctx.llm.choose(agent.session, { ...ctx.llm.resolve(value), effort });
  else
    ctx.llm.choose(agent.session, { provider, model, effort: value === DEFAULT_EFFORT ? undefined : value });
}
