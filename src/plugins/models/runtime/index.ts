// The `llm` service: joins a provider, its key and its adapter into a model that can be called.
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import {
  EFFORTS,
  type Adapter,
  type Llm,
  type ModelChoice,
  type ModelConfig,
  type PinnedModel,
} from '../../../contracts/llm.ts';
import type { Session } from '../../../contracts/session.ts';
import { definePlugin, perCaller, ScopedRegistry, type Context } from '../../../kernel/index.ts';
import { UsageError } from '../../../util/errors.ts';
import { Milliseconds } from '../../../util/numbers.ts';
import { checked } from './checked.ts';
import { askAside } from './aside.ts';
import { chooseModel, nearestEffort, providerIn, recordedChoice } from './choice.ts';
import { tariffAt } from './price.ts';
import { Providers } from './providers.ts';
import { serverOf, urlUnder } from './server.ts';
import { Transport } from './transport.ts';

/** For a model that the catalogue lacks. */
const CAUTIOUS_CONTEXT_WINDOW = 64_000;
/** Setting up TLS takes the processor for a moment, so the first frame comes before it. */
const AFTER_FIRST_FRAME_MS = 150;

export default definePlugin({
  name: 'llm',
  inject: ['host', 'credentials'],
  Config: v.strictObject({
    model: v.optional(v.string()),
    effort: v.optional(v.pipe(v.string(), v.trim(), v.toLowerCase(), v.picklist(EFFORTS))),
    connectMs: v.optional(Milliseconds, 10_000),
    silenceMs: v.optional(Milliseconds, 300_000),
    stallMs: v.optional(Milliseconds, 660_000),
  }),
  apply(ctx, config) {
    const { host } = ctx;
    const adapters = new ScopedRegistry<Adapter>('model adapter');
    const transport = new Transport(config, `dsh/${host.version}`);
    const providers = new Providers(ctx, transport);
    let usual: { model?: string; effort?: string } = config;
    // A process that is about to exit need not wait for it.
    ctx.effect(() => () => void setImmediate(() => void transport.connections.close()));

    const resolve = (name = usual.model): ModelChoice => ({
      ...chooseModel(name, providers),
      effort: usual.effort,
    });

    function choiceFor(session: Session): ModelChoice {
      const { choice, isOfThisRun } = recordedChoice(session);
      if (!choice || !providers.has(choice.provider)) return resolve();
      if (isOfThisRun) return choice;
      if (host.isFromCommandLine('model')) return resolve();
      return host.isFromCommandLine('effort') ? { ...choice, effort: config.effort } : choice;
    }

    function select(session: Session): ModelConfig {
      const { provider, model, effort } = choiceFor(session);
      return { provider, model, effort };
    }

    function pin(chosen: ModelConfig): PinnedModel {
      const provider = providers.get(chosen.provider);
      const adapter = adapters.get(ctx.scope, provider.wire);
      if (!adapter)
        throw new UsageError(
          'NO_ADAPTER',
          `No plugin speaks the wire "${provider.wire}" that "${provider.name}" uses.`,
        );
      const endpoint = transport.endpoint(serverOf(ctx, provider));
      const spec = providers.specs.of(provider, chosen.model);
      const { contextWindow = CAUTIOUS_CONTEXT_WINDOW, outputLimit = Infinity, images } = spec;
      const maxTokens = chosen.maxTokens ?? spec.maxTokens;
      const tariff = tariffAt(spec, provider.offPeak, new Date());
      return {
        info: {
          provider: chosen.provider,
          label: provider.label,
          model: chosen.model,
          contextWindow,
          images,
          price: tariff(),
        },
        config: {
          ...chosen,
          effort: nearestEffort(chosen.effort, spec.efforts),
          maxTokens: maxTokens && Math.min(maxTokens, outputLimit),
        },
        adapterDefaults: spec.adapterDefaults
          ? { ...provider.adapterDefaults, ...spec.adapterDefaults }
          : provider.adapterDefaults,
        adapter: `${provider.wire}@${adapter.version}`,
        encode: (request) => adapter.encode(request),
        stream: (call) => checked(adapter.stream(call, endpoint), endpoint.label, tariff),
      };
    }

    /** Throws unless the session's model can be called. */
    function prepare({ session, ctx: own }: Agent): void {
      const server = serverOf(ctx, providers.get(pin(select(session)).config.provider));
      const open = () => void transport.connections.openAhead(server);
      if (ctx.get('interact')?.canAsk) {
        const timer = setTimeout(open, AFTER_FIRST_FRAME_MS).unref();
        own.effect(() => () => clearTimeout(timer));
      } else open();
    }

    // A missing key is dealt with before the user has typed anything.
    ctx.on(
      'agent/session-start',
      (agent) => {
        try {
          if (!agent.parent) prepare(agent);
        } catch (error) {
          const giveUp = () => Promise.reject(error as Error);
          return agent.ctx.waterfall('llm/unready', { agent, error }, giveUp).then(() => prepare(agent));
        }
      },
      { prepend: true },
    );

    const viewFor = (caller: Context): Llm => ({
      registerAdapter: (wire, adapter) => adapters.add(caller, wire, adapter),
      registerProvider: (provider) => caller.effect(() => providers.add(provider)),
      providers(only) {
        const all = providers.all();
        const first = providerIn(usual.model ?? '', all) ?? all[0];
        return all
          .filter(({ name }) => name === (only ?? name))
          .map((provider) => ({ ...providers.describe(provider), isDefault: provider === first }));
      },
      models: (name) => providers.models(name),
      refresh: (name, options) => providers.refresh(name, options),
      resolve,
      select,
      choose(session, { provider, model, effort }, { asDefault = false } = {}) {
        const { info } = pin({ provider, model });
        session.append('model/choice', { provider, model, effort });
        session.append('request/context', info);
        if (asDefault) usual = { model: `${provider}/${model}`, effort };
      },
      pin,
      ask: (request) => askAside(caller, request),
      post(name, path, data, signal) {
        const server = serverOf(ctx, providers.get(name));
        const url = urlUnder(server.baseUrl, path);
        url.pathname = url.pathname.replace(/\/(?:v1|beta|anthropic)(?=\/v1\/)/, '');
        return transport.get(server, url, signal, data);
      },
      adapter(nameAndVersion) {
        const adapter = adapters.get(ctx.scope, nameAndVersion.replace(/@\d+$/, ''));
        const version = Number(nameAndVersion.split('@').at(-1));
        const earlier = adapter?.earlier?.[version];
        return adapter?.version === version ? adapter : earlier && { encode: earlier };
      },
    });
    ctx.provide('llm', perCaller(viewFor));
  },
});
