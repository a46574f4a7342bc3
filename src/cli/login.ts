// `dsh login [provider]`. A key is never an argument, which other users and the shell's history would see.
import { isatty } from 'node:tty';
import type { Credentials } from '../contracts/credentials.ts';
import type { ProviderListing } from '../contracts/llm.ts';
import { UsageError } from '../util/errors.ts';
import { printError, printOutput } from '../util/output.ts';
import { displayPath } from '../util/paths.ts';
import { serviceOf, withTree } from './launch.ts';
import { bootOptionsOf, type SharedOptions } from './options.ts';
import { readPipedInput } from './piped-input.ts';

const MAX_KEY_LENGTH = 8192;
const INTERRUPTED = 130;
/** Questions go to stderr, where they show even if stdout is redirected. */
const ON_STDERR = { output: process.stderr };

type KeyCommand = (providers: ProviderListing[], credentials: Credentials) => Promise<void>;

export async function runKeyCommand(options: SharedOptions, command: KeyCommand): Promise<number> {
  try {
    await withTree(bootOptionsOf(options, 'base'), ({ ctx }) =>
      command(serviceOf(ctx, 'llm').providers(), serviceOf(ctx, 'credentials')),
    );
    return 0;
  } catch (error) {
    if (error instanceof Error && error.name === 'ExitPromptError') return INTERRUPTED;
    throw error;
  }
}

export const namesOf = (providers: readonly ProviderListing[]): string =>
  providers.map(({ name }) => name).join(', ');

/** The words are not repeated in the error, since one of them may be a key. */
export function namedProvider(words: string[], providers: readonly ProviderListing[]): ProviderListing {
  const found = providers.find(({ name }) => name.toLowerCase() === words.join(' ').toLowerCase());
  if (found) return found;
  throw new UsageError(
    'NO_PROVIDER',
    `The only argument is a provider, and never a key. The providers are: ${namesOf(providers)}.`,
  );
}

export async function pickProvider(providers: readonly ProviderListing[]): Promise<ProviderListing> {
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

async function chooseProvider(words: string[], providers: ProviderListing[]): Promise<ProviderListing> {
  if (words.length > 0) return namedProvider(words, providers);
  const usual = providers.find(({ isDefault }) => isDefault);
  if (!usual)
    throw new UsageError('NO_PROVIDER', 'There is no provider. Add one under "providers" in config.');
  return isatty(0) ? pickProvider(providers) : usual;
}

async function readKey({ name }: ProviderListing): Promise<string> {
  const entered = isatty(0)
    ? await (await import('@inquirer/password')).default({ message: `Key for ${name}`, mask: '•' }, ON_STDERR)
    : await readPipedInput(false);
  const key = entered.trim();
  if (key === '')
    throw new UsageError('NO_KEY', `No key was given. Type it, or pipe it to "dsh login ${name}".`);
  if (key.length > MAX_KEY_LENGTH || /[^!-~]|^["']|^[A-Z_]+_(?:KEY|TOKEN)=/.test(key)) {
    throw new UsageError(
      'INVALID_KEY',
      `That is not a key: one word of at most ${MAX_KEY_LENGTH} ASCII characters, with no quotes or NAME= around it. Nothing was saved.`,
    );
  }
  return key;
}

export const login = (words: string[], options: SharedOptions): Promise<number> =>
  runKeyCommand(options, async (providers, credentials) => {
    const provider = await chooseProvider(words, providers);
    const { name, keyName } = provider;
    if (keyName === undefined) {
      const message = `The key for ${name} is set by providers.${name}.apiKey in config. Remove that to use a stored one.`;
      throw new UsageError('KEY_IN_CONFIG', message);
    }
    const file = credentials.store(keyName, await readKey(provider));
    await printOutput(`Saved the key for ${name} in ${displayPath(file)}, readable only by you.`);
    if (credentials.resolve(keyName)?.isInherited)
      printError(`warning: ${keyName} in your environment comes first. Unset it to use the saved key.`);
  });
