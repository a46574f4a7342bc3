// `dsh login` and `dsh logout`. A key is never an argument, which other users and the shell's history would see.
import { isatty } from 'node:tty';
import { serviceOf } from '../boot/boot.ts';
import type { Llm, ProviderListing } from '../contracts/llm.ts';
import { requireKeyShape } from '../util/api-key.ts';
import { codeOf, messageOf, UsageError } from '../util/errors.ts';
import { printError, printOutput } from '../util/output.ts';
import { displayPath } from '../util/paths.ts';
import { readPipedInput } from './piped-input.ts';
import { inTree } from './tree.ts';

/** Questions go to stderr, where they show even if stdout is redirected. */
const ON_STDERR = { output: process.stderr };

type KeyHolder = Pick<ProviderListing, 'name'> & Partial<ProviderListing>;

const namesOf = (providers: readonly KeyHolder[]) => providers.map(({ name }) => name).join(', ');

/** The words are not repeated in the error, since one of them may be a key. */
export function namedProvider<Each extends KeyHolder>(words: string[], providers: readonly Each[]): Each {
  const found = providers.find(({ name }) => name.toLowerCase() === words.join(' ').toLowerCase());
  if (found) return found;
  throw new UsageError(
    'NO_PROVIDER',
    `The only argument is a provider, and never a key. The providers are: ${namesOf(providers)}.`,
  );
}

async function pickProvider(providers: readonly KeyHolder[]): Promise<KeyHolder> {
  const { default: select } = await import('@inquirer/select');
  const choices = providers.map((value) => ({
    value,
    name: value.name,
    description: value.keySource && `has a key, from ${value.keySource}`,
  }));
  return select(
    { message: 'Provider', choices, default: providers.find(({ isDefault }) => isDefault) },
    ON_STDERR,
  );
}

async function chooseProvider(words: string[], providers: ProviderListing[]): Promise<KeyHolder> {
  if (words.length > 0) return namedProvider(words, providers);
  const usual = providers.find(({ isDefault }) => isDefault);
  if (!usual)
    throw new UsageError('NO_PROVIDER', 'There is no provider. Add one under "providers" in config.');
  return isatty(0) ? pickProvider(providers) : usual;
}

async function readKey({ name }: KeyHolder): Promise<string> {
  const entered = isatty(0)
    ? await (await import('@inquirer/password')).default({ message: `Key for ${name}`, mask: '•' }, ON_STDERR)
    : await readPipedInput(false);
  const key = entered.trim();
  if (key === '')
    throw new UsageError('NO_KEY', `No key was given. Type it, or pipe it to "dsh login ${name}".`);
  requireKeyShape(key);
  return key;
}

/** Only a rejection stops the key from being saved, so that one can log in without a network. */
async function tryKey(llm: Llm, name: string, apiKey: string): Promise<void> {
  try {
    await llm.refresh(name, { apiKey, signal: new AbortController().signal });
  } catch (error) {
    if (codeOf(error) === 'AUTH')
      throw new UsageError('INVALID_KEY', `${messageOf(error)} Nothing was saved.`);
    printError(`warning: The key could not be tried. ${messageOf(error)}`);
  }
}

export const login = inTree(async (ctx, words) => {
  const [llm, credentials] = [serviceOf(ctx, 'llm'), serviceOf(ctx, 'credentials')];
  const provider = await chooseProvider(words, llm.providers());
  const { name, keyName } = provider;
  if (keyName === undefined) {
    const message = `The key for ${name} is set by providers.${name}.apiKey in config. Remove that to use a stored one.`;
    throw new UsageError('KEY_IN_CONFIG', message);
  }
  const key = await readKey(provider);
  await tryKey(llm, name, key);
  const isOutranked = credentials.resolve(keyName)?.isInherited;
  const file = credentials.store(keyName, key);
  await printOutput(`Saved the key for ${name} in ${displayPath(file)}, readable only by you.`);
  if (isOutranked)
    printError(`warning: ${keyName} in your environment comes first. Unset it to use the saved key.`);
});

async function chooseAmong(loggedIn: KeyHolder[]): Promise<KeyHolder | undefined> {
  if (loggedIn.length <= 1) return loggedIn[0];
  if (isatty(0)) return pickProvider(loggedIn);
  throw new UsageError('NO_PROVIDER', `Several keys are stored. Name one of: ${namesOf(loggedIn)}.`);
}

export const logout = inTree(async (ctx, words) => {
  const [providers, credentials] = [serviceOf(ctx, 'llm').providers(), serviceOf(ctx, 'credentials')];
  const stored = credentials.stored();
  // A key outlives its provider's place in config, and then goes by the name that it is stored under.
  const loggedIn = stored.map(
    (keyName): KeyHolder => providers.find((each) => each.keyName === keyName) ?? { name: keyName, keyName },
  );
  const provider =
    words.length > 0
      ? namedProvider(words, [...new Set([...providers, ...loggedIn])])
      : await chooseAmong(loggedIn);
  if (provider?.keyName === undefined || !stored.includes(provider.keyName)) {
    printError(`No key is stored${provider ? ` for ${provider.name}` : ''}.`);
  } else {
    credentials.remove(provider.keyName);
    await printOutput(`Removed the key for ${provider.name}.`);
  }
  const remaining = provider?.keyName && credentials.resolve(provider.keyName);
  if (remaining) printError(`${provider.name} still has a key, from ${remaining.source}.`);
});
