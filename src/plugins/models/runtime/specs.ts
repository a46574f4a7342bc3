// What is known of each model: the catalogue, over what the provider's server last said.
import { join } from 'node:path';
import type { ModelSpec, Provider } from '../../../contracts/llm.ts';
import { writePrivateFile } from '../../../util/atomic-write.ts';
import { orNothing } from '../../../util/errors.ts';
import { readStoredJson } from '../../../util/files.ts';
import { isRecord } from '../../../util/json.ts';

export interface Offer {
  models: Readonly<Record<string, ModelSpec>>;
  /** Holds for any name, as on a server that has one model. */
  defaults?: ModelSpec;
}

export const FREE = { input: 0, output: 0 };

const isOffer = (value: unknown): value is Offer => isRecord(value) && isRecord(value.models);

export class Specs {
  readonly #folder: string;
  readonly #offers = new Map<string, Offer | undefined>();

  constructor(home: string) {
    this.#folder = join(home, 'cache', 'models');
  }

  of(provider: Provider, model: string): ModelSpec {
    const { local, defaults, models } = provider;
    const listed = models?.[model];
    // A catalogued model of a hosted provider costs no look at the disk.
    const offer = listed?.contextWindow && !local ? undefined : this.#offer(provider);
    return {
      ...(local && local !== 'detect' && { price: FREE }),
      ...defaults,
      ...offer?.defaults,
      ...(offer?.models[model] ?? offer?.models[`${model}:latest`]),
      ...listed,
    };
  }

  names(provider: Provider): string[] {
    return Object.keys({ ...provider.models, ...this.#offer(provider)?.models });
  }

  /** A hosted provider's offer is kept for later runs, which then need not ask. A local one changes too often. */
  learn(provider: Provider, offer: Offer, { isLasting }: { isLasting: boolean }): void {
    this.#offers.set(provider.name, offer);
    // Without the cache, later runs only know less.
    if (isLasting) orNothing(() => writePrivateFile(this.#fileOf(provider), JSON.stringify(offer)));
  }

  #offer(provider: Provider): Offer | undefined {
    if (!this.#offers.has(provider.name)) {
      const kept: unknown = orNothing(() => readStoredJson(this.#fileOf(provider)));
      this.#offers.set(provider.name, isOffer(kept) ? kept : undefined);
    }
    return this.#offers.get(provider.name);
  }

  #fileOf({ name }: Provider): string {
    return join(this.#folder, `${encodeURIComponent(name)}.json`);
  }
}
