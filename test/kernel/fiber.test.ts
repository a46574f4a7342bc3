import { setImmediate as tick } from 'node:timers/promises';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { audit, Kernel, perCaller } from '../../src/kernel/index.ts';

const provider = (name, value, log = []) => ({
  name: `${name}-provider`,
  apply(ctx) {
    ctx.provide(name, value);
    return () => log.push(`${name} closed`);
  },
});

test('a plugin may be an object, a function or a class', async () => {
  const root = await Kernel.start();
  const seen = [];
  class AsClass {
    constructor(_, config) {
      seen.push(config.kind);
    }
  }
  await root.plugin({ apply: (_, config) => void seen.push(config.kind) }, { kind: 'object' });
  await root.plugin((_, config) => void seen.push(config.kind), { kind: 'function' });
  await root.plugin(AsClass, { kind: 'class' });
  expect(seen).toEqual(['object', 'function', 'class']);
});

test('a consumer follows its provider through the states, and unloads before it', async () => {
  const root = await Kernel.start();
  const [log, states] = [[], []];
  const consumer = root.plugin({
    inject: ['db'],
    apply(ctx) {
      log.push(`using ${ctx.db}`);
      return () => tick().then(() => log.push(`done with ${ctx.db}`));
    },
  });
  root.on('kernel/state', (fiber) => fiber === consumer && states.push(fiber.state));
  await consumer;
  expect([consumer.state, consumer.missing]).toEqual(['pending', ['db']]);

  const first = root.plugin(provider('db', 'one', log));
  await root.kernel.settled();
  await first.dispose();
  root.plugin(provider('db', 'two', log));
  await root.kernel.settled();
  await consumer.dispose();

  expect(log).toEqual(['using one', 'done with one', 'db closed', 'using two', 'done with two']);
  expect(states).toEqual([
    'loading',
    'active',
    'unloading',
    'pending',
    'loading',
    'active',
    'unloading',
    'disposed',
  ]);
});

test('a service shows only once its provider is active', async () => {
  const root = await Kernel.start();
  let finish;
  const fiber = root.plugin((ctx) => (ctx.provide('slow', 1), new Promise((resolve) => (finish = resolve))));
  await tick();
  expect([fiber.state, root.get('slow')]).toEqual(['loading', undefined]);
  finish();
  await fiber;
  expect(root.get('slow')).toBe(1);
});

test('disposers run once, awaited, in reverse, and past a failure', async () => {
  const root = await Kernel.start();
  const [log, errors] = [[], []];
  root.on('kernel/error', (error, fiber) => errors.push(`${fiber.name}: ${error.message}`));
  let early;
  const fiber = root.plugin(function sample(ctx) {
    early = ctx.effect(() => () => log.push('early'));
    ctx.effect(function* () {
      yield () => log.push('first');
      yield () => Promise.reject(new Error('stuck'));
    });
    ctx.effect(async () => () => tick().then(() => log.push('last')));
  });
  await fiber;
  await Promise.all([early(), early()]);
  await Promise.all([fiber.dispose(), fiber.dispose()]);
  expect(log).toEqual(['early', 'last', 'first']);
  expect(errors).toEqual(['sample: stuck']);
});

test('a failed load is rolled back, children included, and tried again with a new provider', async () => {
  const root = await Kernel.start();
  const log = [];
  const broken = root.plugin(provider('db', 'broken'));
  await broken;
  const fiber = root.plugin({
    inject: ['db'],
    async apply(ctx) {
      await ctx.plugin(provider('cache', 1, log));
      if (ctx.db === 'broken') throw new Error('outer', { cause: new Error('disk is gone') });
    },
  });
  await expect(Promise.resolve(fiber)).rejects.toThrow('outer');
  expect([log, root.get('cache')]).toEqual([['cache closed'], undefined]);
  const waiting = root.plugin({ inject: ['cache', 'db'], apply() {} });
  await waiting;
  expect(audit([waiting, fiber]).map(({ problem }) => problem)).toEqual([
    'failed: disk is gone',
    'is waiting for the service "cache"',
  ]);

  await broken.dispose();
  root.plugin(provider('db', 'mended'));
  await root.kernel.settled();
  expect([fiber.state, waiting.state]).toEqual(['active', 'active']);
});

test('a change during a transition is applied after it', async () => {
  const root = await Kernel.start();
  const log = [];
  const fiber = root.plugin(async () => {
    void fiber.dispose();
    await tick();
    log.push('loaded');
    return () => log.push('undone');
  });
  await fiber;
  expect([log, fiber.state]).toEqual([['loaded', 'undone'], 'disposed']);
});

test('mistakes are named', async () => {
  const root = await Kernel.start();
  const failure = (...args) => Promise.resolve(root.plugin(...args));
  let stale;
  const gone = root.plugin((ctx) => void (stale = ctx));
  await gone;
  await gone.dispose();
  await root.plugin(provider('db', 1));

  expect(() => stale.on('anything', () => {})).toThrow('is unloaded');
  expect(() => stale.plugin(() => {})).toThrow('is unloaded');
  await expect(failure(provider('db', 2))).rejects.toThrow('both provide the service "db"');
  await expect(failure((ctx) => ctx.db)).rejects.toThrow('Add "db" to its inject list');
  await expect(failure(provider('effect', 1))).rejects.toThrow('cannot be called "effect"');
  await expect(failure({ Config: v.object({ size: v.number() }), apply() {} })).rejects.toThrow(
    'size is required',
  );
});

test('isolate gives a subtree its own realm, which equal labels share', async () => {
  const root = await Kernel.start();
  await root.plugin(provider('db', 'global'));
  await root.isolate('db', 'team').plugin(provider('db', 'team'));
  expect([root, root.isolate('db', 'team'), root.isolate('db')].map((ctx) => ctx.get('db'))).toEqual([
    'global',
    'team',
    undefined,
  ]);
});

test("intercept overlays a service's config for a subtree", async () => {
  const root = await Kernel.start();
  await root.plugin(
    provider(
      'http',
      perCaller((caller) => caller.configFor('http', { timeout: 1, retries: 1 })),
    ),
  );
  const inner = root.intercept('http', { timeout: 2 }).intercept('http', { retries: 3 });
  expect([root.get('http'), inner.get('http')]).toEqual([
    { timeout: 1, retries: 1 },
    { timeout: 2, retries: 3 },
  ]);
});
