// Works out which model a name, or no name at all, stands for.
import { EFFORTS, type ModelChoice, type Provider } from '../../../contracts/llm.ts';
import type { Session } from '../../../contracts/session.ts';
import { UsageError } from '../../../util/errors.ts';
import type { Providers } from './providers.ts';
import { keyAdvice } from './server.ts';

function unnamedModel({ name }: Provider): UsageError {
  const message = `Name one of the models that "dsh models ${name}" lists, as in: dsh --model ${name}/NAME`;
  return new UsageError('NO_MODEL', message);
}

function noKey([first]: readonly Provider[]): UsageError {
  const advice = first ? keyAdvice(first) : 'Add one under "providers" in config';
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
export function chooseModel(name: string | undefined, known: Providers): ModelChoice {
  const providers = known.all();
  const hasKey = (provider: Provider) => known.keyOf(provider) !== undefined;
  function firstWithKey(suits: (provider: Provider) => unknown = () => true): Provider | undefined {
    const first = providers.find((each) => suits(each) && hasKey(each));
    const standIn = first && known.standInFor(first);
    return standIn && suits(standIn) ? standIn : first;
  }

  // This is on the way to every first request, so no more keys are looked up than it takes.
  if (!name) {
    const provider = firstWithKey((each) => each.defaultModel);
    if (provider?.defaultModel) return { provider: provider.name, model: provider.defaultModel };
    const withKey = providers.find(hasKey);
    throw withKey ? unnamedModel(withKey) : noKey(providers);
  }
  const rest = name.split('/').slice(1);
  const named = providerIn(name, providers);
  const model = named ? rest.join('/') || named.defaultModel : name;
  const listing = providers.filter(({ models = {} }) => Object.hasOwn(models, name));
  // A mistyped provider must not send the work to another one.
  const provider =
    named ?? listing.find(hasKey) ?? listing[0] ?? (rest.length === 0 ? firstWithKey() : undefined);
  if (provider && model) return { provider: provider.name, model };
  if (provider) throw unnamedModel(provider);
  const choices = providers.map((each) => each.name).join(', ');
  throw new UsageError(
    'NO_PROVIDER',
    `It is not clear which provider serves "${name}". Write it as PROVIDER/NAME, with one of: ${choices}.`,
  );
}

/** What a session last used or chose. A choice of this run outranks the command line, which came before it. */
export function recordedChoice(session: Session): { choice?: ModelChoice; isOfThisRun: boolean } {
  const [chosen, used] = [session.last('model/choice'), session.last('request/header')];
  const isOfThisRun = chosen !== undefined && chosen.seq > (session.last('session/end-seed')?.seq ?? -1);
  const holds = chosen && (isOfThisRun || chosen.seq > (used?.seq ?? -1));
  return { choice: holds ? chosen.data : used?.data.header.config, isOfThisRun };
}

const rank = (effort: string) => (EFFORTS as readonly string[]).indexOf(effort);

/** A model refuses an effort that it lacks. A tie goes towards `high`, and only `off` itself turns thinking off. */
export function nearestEffort(wanted?: string, offered?: readonly string[]): string | undefined {
  if (wanted === undefined || !offered || offered.includes(wanted)) return wanted;
  const gap = (effort: string, to: string) => Math.abs(rank(effort) - rank(to));
  return offered
    .filter((effort) => effort !== 'off')
    .sort((a, b) => gap(a, wanted) - gap(b, wanted) || gap(a, 'high') - gap(b, 'high'))[0];
}
