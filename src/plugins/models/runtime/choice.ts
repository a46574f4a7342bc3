// Works out which model a name, or no name at all, stands for.
import type { ModelConfig, Provider } from '../../../contracts/llm.ts';
import { UsageError } from '../../../util/errors.ts';
import { howToGiveKey } from './key.ts';

function noModel(providers: readonly Provider[], withKey: Provider | undefined): UsageError {
  if (withKey)
    return new UsageError('NO_MODEL', `Name the model to use, as in: dsh --model ${withKey.name}/NAME`);
  const [first] = providers;
  const advice = first ? howToGiveKey(first) : 'Add one under "providers" in config';
  return new UsageError(
    'NO_KEY',
    `No model provider has a key. ${advice}, or try "dsh demo", which needs none.`,
  );
}

/** The provider that `provider/model` starts with. */
export function providerIn(name: string, providers: readonly Provider[]): Provider | undefined {
  const [prefix] = name.split('/');
  return providers.find((provider) => provider.name === prefix?.toLowerCase() || provider.name === prefix);
}

/** `name` is `provider/model` or `model`. A model's own name may hold a slash. */
export function chooseModel(
  name: string | undefined,
  providers: readonly Provider[],
  hasKey: (provider: Provider) => boolean,
): ModelConfig {
  const withKey = providers.filter(hasKey);
  if (!name) {
    const provider = withKey.find(({ defaultModel }) => defaultModel);
    if (!provider?.defaultModel) throw noModel(providers, withKey[0]);
    return { provider: provider.name, model: provider.defaultModel };
  }
  const rest = name.split('/').slice(1);
  const named = providerIn(name, providers);
  const model = named ? rest.join('/') || named.defaultModel : name;
  const listing = [...withKey, ...providers].find(({ models = {} }) => Object.hasOwn(models, name));
  // A mistyped provider must not send the work to another one.
  const provider = named ?? listing ?? (rest.length === 0 ? withKey[0] : undefined);
  if (provider && model) return { provider: provider.name, model };
  if (provider) throw noModel(providers, provider);
  const choices = providers.map((each) => each.name).join(', ');
  throw new UsageError(
    'NO_PROVIDER',
    `It is not clear which provider serves "${name}". Write it as PROVIDER/NAME, with one of: ${choices}.`,
  );
}
