// Where a provider's key comes from, and what the user can do about it.
import type { Credentials } from '../../../contracts/credentials.ts';
import type { Provider } from '../../../contracts/llm.ts';

export interface Key {
  value: string;
  source: string;
  howToReplace: string;
}

const loginFor = ({ name }: Provider) => `"dsh login ${name}"`;

export const howToGiveKey = (provider: Provider): string =>
  `Run ${loginFor(provider)}${provider.apiKeyEnv ? ` or set ${provider.apiKeyEnv}` : ''}`;

/** Gives nothing if config holds the key itself. A provider that names no variable can still have a stored key. */
export const keyNameOf = ({ name, apiKey, apiKeyEnv }: Provider): string | undefined =>
  apiKey?.trim() ? undefined : (apiKeyEnv ?? `providers.${name}`);

export function findKey(provider: Provider, credentials: Credentials): Key | undefined {
  const keyName = keyNameOf(provider);
  const changeThere = `Change it there, or remove it and run ${loginFor(provider)}`;
  if (keyName === undefined) {
    const value = provider.apiKey?.trim() ?? '';
    return { value, source: `providers.${provider.name}.apiKey in config`, howToReplace: changeThere };
  }
  const found = credentials.resolve(keyName);
  return (
    found && {
      ...found,
      howToReplace: found.isInherited ? changeThere : `Replace it with ${loginFor(provider)}`,
    }
  );
}
