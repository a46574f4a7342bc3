// Asks a server which models it has. A local one is also asked how much context it really gives them.
import * as v from 'valibot';
import { EFFORTS, ModelError, type LocalServer, type ModelSpec, type Price } from '../../../contracts/llm.ts';
import { MOST_TOKENS } from '../../../shared/wire/reader.ts';
import { wholeNumber } from '../../../util/numbers.ts';
import { urlUnder, type Server } from './server.ts';
import { FREE, type Offer } from './specs.ts';

type Get = (url: URL) => Promise<unknown>;

/** Servers differ in all but the id, so a field of another shape counts as absent. */
const maybe = <Schema extends v.GenericSchema>(schema: Schema) => v.fallback(v.optional(schema), undefined);
const size = maybe(v.pipe(wholeNumber(), v.maxValue(MOST_TOKENS)));
const flag = maybe(v.boolean());
const perToken = maybe(v.pipe(v.string(), v.decimal(), v.transform(Number), v.minValue(0)));

const isSupported = v.fallback(
  v.pipe(
    v.object({ supported: v.boolean() }),
    v.transform(({ supported }) => supported),
  ),
  false,
);

/** As Anthropic lists them. */
const Capabilities = v.object({
  effort: v.record(v.string(), isSupported),
  thinking: v.object({ types: v.record(v.string(), isSupported) }),
});

const Listed = v.object({
  id: v.string(),
  owned_by: maybe(v.string()),
  context_length: size,
  max_model_len: size,
  max_input_tokens: size,
  max_tokens: size,
  top_provider: maybe(v.object({ max_completion_tokens: size })),
  architecture: maybe(v.object({ input_modalities: v.array(v.string()) })),
  capabilities: maybe(Capabilities),
  pricing: maybe(
    v.object({
      prompt: perToken,
      completion: perToken,
      input_cache_read: perToken,
      input_cache_write: perToken,
    }),
  ),
});
type Listed = v.InferOutput<typeof Listed>;
/** Ollama sends null when it has no model. */
const List = v.object({ data: v.nullable(v.array(Listed), []) });
const Props = v.object({
  default_generation_settings: v.object({ n_ctx: size }),
  modalities: maybe(v.object({ vision: flag })),
});
const Running = v.object({ models: v.array(v.object({ name: v.string(), context_length: size })) });
const Library = v.object({
  models: v.array(
    v.object({
      capabilities: maybe(v.object({ vision: flag })),
      loaded_instances: v.array(v.object({ id: v.string(), config: v.object({ context_length: size }) })),
    }),
  ),
});

const OWNERS = new Map<string, LocalServer>([
  ['library', 'ollama'],
  ['llamacpp', 'llamacpp'],
  ['organization_owner', 'lmstudio'],
  ['vllm', 'vllm'],
]);

/** An absent field must not hide what another source knows. */
const known = (spec: ModelSpec): ModelSpec => JSON.parse(JSON.stringify(spec)) as ModelSpec;

function priceIn({ pricing }: Listed): Price | undefined {
  const [input, output, cacheRead, cacheWrite] = [
    pricing?.prompt,
    pricing?.completion,
    pricing?.input_cache_read,
    pricing?.input_cache_write,
  ].map((each) => each && Number((each * 1e6).toPrecision(6)));
  return input === undefined || output === undefined ? undefined : { input, output, cacheRead, cacheWrite };
}

/** A model that thinks on a budget has no levels of its own, and the adapter makes a budget of any. */
function effortsIn({ capabilities }: Listed): string[] | undefined {
  if (!capabilities?.thinking.types.adaptive) return undefined;
  const { effort, thinking } = capabilities;
  return EFFORTS.filter((level) => (level === 'off' ? thinking.types.disabled : effort[level]));
}

const specIn = (entry: Listed): ModelSpec =>
  known({
    contextWindow: entry.context_length ?? entry.max_model_len ?? entry.max_input_tokens,
    outputLimit: entry.top_provider?.max_completion_tokens ?? entry.max_tokens,
    images: entry.architecture?.input_modalities.includes('image'),
    efforts: effortsIn(entry),
    price: priceIn(entry),
  });

/** Ollama and LM Studio know a model's context only once they have loaded it. */
async function loadedOn(kind: LocalServer, get: (path: string) => Promise<unknown>): Promise<Offer> {
  if (kind === 'llamacpp') {
    const { default_generation_settings, modalities } = v.parse(Props, await get('/props'));
    const defaults = known({ contextWindow: default_generation_settings.n_ctx, images: modalities?.vision });
    return { models: {}, defaults };
  }
  const models: Record<string, ModelSpec> = {};
  if (kind === 'ollama') {
    for (const { name, context_length } of v.parse(Running, await get('/api/ps')).models)
      models[name] = known({ contextWindow: context_length });
  } else if (kind === 'lmstudio') {
    for (const { loaded_instances, capabilities } of v.parse(Library, await get('/api/v1/models')).models)
      for (const { id, config } of loaded_instances)
        models[id] = known({ contextWindow: config.context_length, images: capabilities?.vision });
  }
  return { models };
}

export async function askForOffer(server: Server, get: Get, isLocal: boolean): Promise<Offer> {
  const { provider, baseUrl, baseUrlSource } = server;
  if (provider.keyCheckPath && server.key) await get(urlUnder(baseUrl, provider.keyCheckPath));
  const listUrl = urlUnder(baseUrl, '/models');
  // Anthropic's list comes in pages, of twenty unless asked for more.
  if (provider.wire === 'messages') listUrl.searchParams.set('limit', '1000');
  const list = v.safeParse(List, await get(listUrl));
  if (!list.success)
    throw new ModelError(
      'INVALID_REQUEST',
      `${baseUrl.origin} gave no list of models. Check ${baseUrlSource}.`,
    );
  const entries = list.output.data;
  // Gemini lists its models with a prefix that requests do without.
  const idOf = ({ id }: Listed) => (isLocal ? id : id.replace(/^models\//, ''));
  const models = Object.fromEntries(entries.map((entry) => [idOf(entry), specIn(entry)]));
  // Ollama gives a model from outside its library that model's own owner.
  const detected = entries.map(({ owned_by = '' }) => OWNERS.get(owned_by)).find(Boolean);
  const kind = provider.local === 'detect' ? detected : provider.local;
  if (!isLocal || !kind) return { models };

  const root = new URL(baseUrl);
  root.pathname = root.pathname.replace(/\/v1$/, '');
  // An older version may lack these paths, and still serves its models.
  const loaded = await loadedOn(kind, (path) => get(urlUnder(root, path))).catch(() => undefined);
  return {
    models: { ...models, ...loaded?.models },
    defaults: { ...loaded?.defaults, price: FREE, servedBy: kind },
  };
}
