// Where a provider is reached, and with which key.
import memoizeOne from 'memoize-one';
import type { Credentials } from '../../../contracts/credentials.ts';
import type { Host } from '../../../contracts/host.ts';
import type { Provider } from '../../../contracts/llm.ts';
import type { Context } from '../../../kernel/index.ts';
import { UsageError } from '../../../util/errors.ts';
import { proxyFor, type Proxy } from '../../../util/proxy.ts';

export interface Key {
  value: string;
  /** Absent for a key that is only being tried. */
  source?: string;
  origin?: 'config' | 'environment' | 'file';
}

export interface Server {
  provider: Provider;
  label: string;
  baseUrl: URL;
  baseUrlSource: string;
  proxy?: Proxy;
  key?: Key;
  /** How the user gives a key, or replaces it. */
  keyAdvice: string;
}

/** Gives nothing if config holds the key itself. A provider that names no variable can still have a stored key. */
export const keyNameOf = ({ name, apiKey, apiKeyEnv }: Provider): string | undefined =>
  apiKey?.trim() ? undefined : (apiKeyEnv ?? `providers.${name}`);

export function findKey(provider: Provider, credentials: Credentials): Key | undefined {
  const keyName = keyNameOf(provider);
  if (keyName === undefined) {
    const value = provider.apiKey?.trim() ?? '';
    return { value, source: `providers.${provider.name}.apiKey in config`, origin: 'config' };
  }
  const found = credentials.resolve(keyName);
  return found && { ...found, origin: found.isInherited ? 'environment' : 'file' };
}

/** How to give a key, or to replace `key`. */
export function keyAdvice({ name, apiKeyEnv }: Provider, key?: Key, isInSession = false): string {
  const login = isInSession ? `/login ${name}` : `"dsh login ${name}"`;
  if (!key) return `Run ${login}${apiKeyEnv ? ` or set ${apiKeyEnv}` : ''}`;
  if (!key.origin) return 'Check that all of it was copied';
  const outranksLogin = key.origin === 'config' || (key.origin === 'environment' && !isInSession);
  return outranksLogin ? `Change it there, or remove it and run ${login}` : `Replace it with ${login}`;
}

/** Local servers name their address as `HOST` or `HOST:PORT` too, as `OLLAMA_HOST` does. */
function parseLocal(text: string, usual = ''): URL | null {
  if (text.includes('://')) return URL.parse(text);
  const url = URL.parse(`http://${text.replace(/^:/, 'localhost:')}`);
  if (url && !/:\d+(?:\/|$)/.test(text)) url.port = URL.parse(usual)?.port ?? '';
  return url;
}

/** `url` is shared between callers, and absent if what was given is not one. `source` is how the user changes it. */
export const addressOf = (provider: Provider, host: Host): { url?: URL; source: string } =>
  parseAddress(provider, provider.baseUrlEnv && host.env(provider.baseUrlEnv)?.trim());

const parseAddress = memoizeOne((provider: Provider, fromEnv?: string) => {
  const { name, baseUrl, baseUrlEnv, basePath, local } = provider;
  const source = baseUrlEnv && (fromEnv || !baseUrl) ? baseUrlEnv : `providers.${name}.baseUrl`;
  // An adapter that needs no server, such as the scripted one, never uses the address.
  const text = fromEnv || (baseUrl ?? (baseUrlEnv ? '' : 'http://unused.invalid'));
  const url = local && local !== 'detect' ? parseLocal(text, baseUrl) : URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol)) return { source };
  // A server listens on this address, but not every system can connect to it.
  if (url.hostname === '0.0.0.0') url.hostname = '127.0.0.1';
  const path = url.pathname.replace(/\/+$/, '');
  url.pathname = basePath && !path.endsWith(basePath) ? path + basePath : path;
  return { url, source };
});

const lastProxyFor = memoizeOne(proxyFor);

/** Throws unless the provider has an address, and a key if it needs one. */
export function serverOf(ctx: Context, provider: Provider, key = findKey(provider, ctx.credentials)): Server {
  const { name, label = name, apiKeyEnv, keyOptional } = provider;
  const advice = keyAdvice(provider, key, ctx.get('interact')?.canAsk);
  if (!key && apiKeyEnv && !keyOptional)
    throw new UsageError('NO_KEY', `${label} needs a key. ${keyAdvice(provider)}.`);
  if (key && /[^ -~]/.test(key.value))
    throw new UsageError(
      'INVALID_KEY',
      `The key from ${key.source} holds a character that no key has. ${advice}.`,
    );
  const { url, source } = addressOf(provider, ctx.host);
  if (!url)
    throw new UsageError('INVALID_URL', `${source} must be a URL that starts with https:// or http://.`);
  const proxy = lastProxyFor(url, ctx.host.inheritedEnv);
  ctx.credentials.protect({ value: proxy?.url.password });
  return { provider, label, baseUrl: url, baseUrlSource: source, proxy, key, keyAdvice: advice };
}

export function urlUnder(base: URL, path: string): URL {
  const url = new URL(base);
  url.pathname = url.pathname.replace(/\/+$/, '') + path;
  return url;
}
