// The providers that are registered, in the order of preference, with their keys, servers and models.
import type { ModelListing, Provider, ProviderListing, RefreshOptions } from '../../../contracts/llm.ts';
import type { Context } from '../../../kernel/index.ts';
import { UsageError } from '../../../util/errors.ts';
import { isLoopback } from '../../../util/proxy.ts';
import { tariffAt } from './price.ts';
import { addressOf, findKey, keyNameOf, serverOf, type Key } from './server.ts';
import { Specs } from './specs.ts';
import type { Transport } from './transport.ts';

/** These only describe the client, and hiding their values in tool results would garble those. */
const PUBLIC_HEADER = /(?:referer|title|user-agent|beta|version)$/i;

export class Providers {
  readonly specs: Specs;
  readonly #ctx: Context;
  readonly #transport: Transport;
  readonly #byName = new Map<string, Provider>();

  constructor(ctx: Context, transport: Transport) {
    this.#ctx = ctx;
    this.#transport = transport;
    this.specs = new Specs(ctx.host.home);
  }

  add(provider: Provider): () => void {
    const { name, apiKeyEnv, apiKey, headers = {} } = provider;
    const { credentials } = this.#ctx;
    const earlier = this.#byName.get(name);
    if (earlier && !earlier.isProvisional)
      throw new UsageError('DUPLICATE', `The provider "${name}" is registered twice.`);
    credentials.protect({ name: apiKeyEnv, value: apiKey });
    for (const [header, value] of Object.entries(headers))
      if (!PUBLIC_HEADER.test(header)) credentials.protect({ value: value.replace(/^\w+ /, '') });
    // A provisional one's place in the order does not pass on.
    this.#byName.delete(name);
    this.#byName.set(name, provider);
    return () => {
      if (this.#byName.get(name) === provider) this.#byName.delete(name);
    };
  }

  all(): Provider[] {
    return [...this.#byName.values()];
  }

  has(name: string): boolean {
    return this.#byName.has(name);
  }

  get(name: string): Provider {
    const provider = this.#byName.get(name);
    if (provider) return provider;
    const choices = [...this.#byName.keys()].join(', ');
    throw new UsageError('NO_PROVIDER', `There is no provider "${name}". Choose from: ${choices}.`);
  }

  keyOf(provider: Provider): Key | undefined {
    return findKey(provider, this.#ctx.credentials);
  }

  standInFor({ standIn }: Provider): Provider | undefined {
    const other = standIn && this.#byName.get(standIn.name);
    const host = other && addressOf(other, this.#ctx.host).url?.hostname;
    return host && !`.${host}`.endsWith(`.${standIn.unlessAt}`) ? other : undefined;
  }

  describe(provider: Provider): Omit<ProviderListing, 'isDefault'> {
    const { name, label = name, apiKeyEnv, keyOptional, local, defaultModel } = provider;
    const { url } = addressOf(provider, this.#ctx.host);
    const isOnLoopback = url !== undefined && isLoopback(url);
    return {
      name,
      label,
      defaultModel,
      host: url?.host,
      isOnLoopback,
      isLocal: local === 'detect' ? isOnLoopback : local !== undefined,
      needsKey: apiKeyEnv !== undefined && !keyOptional,
      keyName: keyNameOf(provider),
      keySource: this.keyOf(provider)?.source,
    };
  }

  models(name: string): ModelListing[] {
    const provider = this.get(name);
    return this.specs.names(provider).map((model) => this.#listing(provider, model));
  }

  async refresh(name: string, { signal, apiKey, model }: RefreshOptions): Promise<ModelListing[]> {
    const provider = this.get(name);
    const server = serverOf(this.#ctx, provider, apiKey ? { value: apiKey } : undefined);
    const { isLocal } = this.describe(provider);
    const { askForOffer } = await import('./offer.ts');
    const offer = await askForOffer(server, (url) => this.#transport.get(server, url, signal), isLocal);
    this.specs.learn(provider, offer, { isLasting: !isLocal });
    return model ? [this.#listing(provider, model)] : this.models(name);
  }

  #listing(provider: Provider, model: string): ModelListing {
    const spec = this.specs.of(provider, model);
    const { contextWindow, outputLimit, images, efforts, longPrice, servedBy } = spec;
    const price = tariffAt(spec, provider.offPeak, new Date())();
    const peakPrice = provider.offPeak && spec.price;
    const limits = { contextWindow, outputLimit, images, efforts };
    return { provider: provider.name, model, ...limits, price, peakPrice, longPrice, servedBy };
  }
}
