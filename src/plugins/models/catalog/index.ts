// Registers the providers of the presets, with the user's additions and changes.
import * as v from 'valibot';
import { EFFORTS, LOCAL_SERVERS } from '../../../contracts/llm.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { checkDialect } from '../../../shared/wire/dialects.ts';
import { UsageError } from '../../../util/errors.ts';
import { isRecord } from '../../../util/json.ts';
import { wholeNumber } from '../../../util/numbers.ts';

const text = v.optional(v.string());
const count = v.optional(wholeNumber());

const dollars = v.pipe(v.number(), v.finite(), v.minValue(0));
const prices = {
  input: dollars,
  output: dollars,
  cacheRead: v.optional(dollars),
  cacheWrite: v.optional(dollars),
};
const deviations = v.optional(v.record(v.string(), v.union([v.string(), v.number(), v.boolean()])));

const ModelConfig = v.strictObject({
  contextWindow: count,
  maxTokens: count,
  outputLimit: count,
  images: v.optional(v.boolean()),
  efforts: v.optional(v.array(v.picklist(EFFORTS))),
  price: v.optional(v.strictObject(prices)),
  longPrice: v.optional(v.strictObject({ ...prices, above: v.number() })),
  adapterDefaults: deviations,
});
const OffPeak = v.strictObject({
  factor: dollars,
  peakDays: v.array(v.number()),
  peakHours: v.array(v.strictTuple([v.number(), v.number()])),
});

const NAMES_VARIABLE = 'must be the name of a variable, and not the key itself';

const ProviderConfig = v.strictObject({
  label: text,
  wire: text,
  baseUrl: text,
  baseUrlEnv: text,
  basePath: text,
  // These messages leave out what was received, which is likely a key.
  apiKey: v.optional(v.string('must be text, in quotes')),
  apiKeyEnv: v.optional(v.pipe(v.string(NAMES_VARIABLE), v.regex(/^[A-Z_][A-Z\d_]*$/, NAMES_VARIABLE))),
  keyOptional: v.optional(v.boolean()),
  keyCheckPath: text,
  headers: v.optional(
    v.record(
      v.pipe(v.string(), v.regex(/^[\w-]+$/, "must be a header's name")),
      v.pipe(v.string('must be text, in quotes'), v.trim(), v.regex(/^[ -~]*$/, 'must be one line of ASCII')),
    ),
  ),
  local: v.optional(v.picklist([...LOCAL_SERVERS, 'detect'])),
  standIn: v.optional(v.strictObject({ name: v.string(), unlessAt: v.string() })),
  defaultModel: text,
  models: v.optional(v.record(v.string(), v.nullish(ModelConfig, {}))),
  defaults: v.optional(ModelConfig),
  offPeak: v.optional(OffPeak),
  adapterDefaults: deviations,
});
const Providers = v.optional(
  v.record(
    v.string(),
    v.pipe(v.custom(isRecord, 'must be a map of settings such as baseUrl'), ProviderConfig),
  ),
  {},
);

export default definePlugin({
  name: 'catalog',
  inject: ['llm'],
  Config: v.strictObject({ providers: Providers, overrides: Providers }),
  apply(ctx, { providers, overrides }) {
    for (const name of Object.keys({ ...providers, ...overrides })) {
      const [shipped, own] = [providers[name], overrides[name]];
      const { wire = 'chat', ...provider } = { ...shipped, ...own };
      if (!provider.baseUrl && !provider.baseUrlEnv)
        throw new UsageError('INVALID_CONFIG', `providers.${name} needs a baseUrl.`);
      checkDialect(wire, `providers.${name}`, own?.adapterDefaults);
      checkDialect(wire, `providers.${name}.defaults`, own?.defaults?.adapterDefaults);
      const models = { ...shipped?.models };
      for (const [model, spec] of Object.entries(own?.models ?? {})) {
        checkDialect(wire, `providers.${name}.models.${model}`, spec.adapterDefaults);
        models[model] = { ...models[model], ...spec };
      }
      ctx.llm.registerProvider({
        defaultModel: Object.keys(models)[0],
        // Anthropic's own SDKs take a base URL without the version, so that is how gateways give theirs.
        basePath: wire === 'messages' ? '/v1' : undefined,
        ...provider,
        name,
        wire,
        models,
        defaults: { ...shipped?.defaults, ...own?.defaults },
        adapterDefaults: own?.adapterDefaults
          ? { ...shipped?.adapterDefaults, ...own.adapterDefaults }
          : shipped?.adapterDefaults,
      });
    }
  },
});
