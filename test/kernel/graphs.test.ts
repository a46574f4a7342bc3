import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Kernel } from '../../src/kernel/index.ts';

const names = fc.subarray(['a', 'b', 'c', 'd'], { maxLength: 2 });
const { shape } = fc.letrec((tie) => ({
  shape: fc.record({
    inject: names,
    provide: names,
    pauses: fc.nat(6),
    fault: fc.constantFrom('none', 'none', 'none', 'load', 'unload'),
    children: fc.oneof(
      { maxDepth: 2, depthSize: 'small' },
      fc.constant([]),
      fc.array(tie('shape'), { maxLength: 2 }),
    ),
  }),
}));
const action = fc.record({
  kind: fc.constantFrom('mount', 'mount', 'replace', 'unload'),
  shape,
  which: fc.nat(),
  wait: fc.nat(25),
});

async function pause(count) {
  for (let n = 0; n < count; n++) await null;
}

/** A plugin that registers every kind of effect, and notes any rule that the kernel breaks. */
function pluginOf({ inject, provide, pauses, fault, children }, world) {
  return {
    inject,
    async apply(ctx) {
      const own = { fiber: ctx.fiber, open: true };
      const checkServices = (when) =>
        inject.forEach((name) => ctx[name].open || world.broken.push(`${name} closed before ${when}`));
      if ([...world.open].some(({ fiber }) => fiber === ctx.fiber))
        world.broken.push('transitions overlapped');
      ctx.effect(() => {
        world.open.add(own);
        return async () => {
          await pause(pauses);
          checkServices('unload');
          own.open = false;
          if (!world.open.delete(own)) world.broken.push('disposed twice');
          if (fault === 'unload') throw new Error('unload');
        };
      });
      ctx.on('ping', (heard) => heard.push(own));
      for (const child of children) ctx.plugin(pluginOf(child, world));
      await pause(pauses);
      checkServices('load');
      for (const name of provide) ctx.provide(name, own);
      if (fault === 'load') throw new Error('load');
    },
  };
}

const descendants = (fiber) => [...fiber.children].flatMap((child) => [child, ...descendants(child)]);

function listenersOf(root) {
  const heard = [];
  root.emit('ping', heard);
  return heard;
}

test('mounting, replacing and unloading random graphs leaks no effect', async () => {
  const property = fc.asyncProperty(
    fc.array(action, { minLength: 1, maxLength: 25, size: 'max' }),
    async (actions) => {
      const root = await Kernel.start();
      const world = { open: new Set(), broken: [] };
      const mounted = [];
      for (const { kind, shape, which, wait } of actions) {
        if (kind !== 'mount') void mounted.splice(which % mounted.length, 1)[0]?.dispose();
        if (kind !== 'unload') mounted.push(root.plugin(pluginOf(shape, world)));
        await pause(wait);
      }
      await root.kernel.settled();

      const fibers = descendants(root.fiber);
      const active = fibers.filter(({ state }) => state === 'active');
      expect([world.open.size, listenersOf(root).length]).toEqual([active.length, active.length]);
      for (const { state, missing } of fibers) expect(state === 'pending').toBe(missing.length > 0);

      await Promise.all(mounted.map((fiber) => fiber.dispose()));
      expect([world.broken, world.open.size, listenersOf(root).length, root.fiber.children.size]).toEqual([
        [],
        0,
        0,
        0,
      ]);
      expect(['a', 'b', 'c', 'd'].filter((name) => root.get(name))).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 500) });
});
