// Checks, versions and orders what plugins store. Backends only keep it.
import * as v from 'valibot';
import type { DomainSpec, StorageBackend } from '../../../contracts/storage.ts';
import { definePlugin, perCaller, ScopedRegistry } from '../../../kernel/index.ts';
import { DshError, UsageError } from '../../../util/errors.ts';
import { read, update } from './domain.ts';

export default definePlugin({
  name: 'storage',
  inject: ['host'],
  Config: v.strictObject({
    backend: v.optional(v.string(), 'json'),
    /** The backend of each domain that does not use the usual one. */
    routes: v.optional(v.record(v.string(), v.string()), {}),
  }),
  apply(ctx, config) {
    const backends = new ScopedRegistry<StorageBackend>('storage backend');
    const routes = new Map(Object.entries(config.routes));
    const lastUpdates = new Map<string, Promise<unknown>>();

    function backendOf(domain: string): StorageBackend {
      const name = routes.get(domain) ?? config.backend;
      const backend = backends.get(ctx.scope, name);
      if (backend) return backend;
      const message = `"${domain}" is stored in the backend "${name}", which no plugin provides. Enable its row.`;
      throw new UsageError('UNKNOWN_BACKEND', message);
    }

    /** The backend's lock would keep updates apart too, but not in order. */
    function inTurn<T>(key: string, work: () => Promise<T>): Promise<T> {
      const result = (lastUpdates.get(key) ?? Promise.resolve()).then(work, work);
      lastUpdates.set(key, result);
      return result;
    }

    function domain<Value>(spec: DomainSpec<Value>) {
      if (!/^[a-z0-9][a-z0-9-]*$/.test(spec.name)) {
        const message = `"${spec.name}" cannot name a storage domain. Use lower-case letters, digits and dashes.`;
        throw new DshError('INVALID_DOMAIN', message);
      }
      const address = { folder: spec.perWorkspace ? ctx.host.workspaceData : ctx.host.home, name: spec.name };
      const key = `${address.folder}/${address.name}`;
      return {
        read: async () => read(spec, address, backendOf(spec.name)),
        update: (change: (value: Value) => Value) =>
          inTurn(key, () => update(spec, address, backendOf(spec.name), change)),
      };
    }

    ctx.provide(
      'storage',
      perCaller((caller) => ({
        domain,
        registerBackend: (name, backend) => backends.add(caller, name, backend),
      })),
    );
    ctx.effect(() => () => Promise.allSettled(lastUpdates.values()));
  },
});
