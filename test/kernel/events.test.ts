import { setImmediate as tick } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Kernel, Scope, ScopedRegistry } from '../../src/kernel/index.ts';

const fails = (message) => () => {
  throw new Error(message);
};

async function listening(...listeners) {
  const root = await Kernel.start();
  for (const listener of listeners) root.on('event', listener);
  return root;
}

test('emit reaches every listener at once, and only reports a failure', async () => {
  const log = [];
  const root = await listening(fails('broken'), (value) => log.push(value));
  root.on('kernel/error', (error) => log.push(error.message));
  root.emit('event', 'heard');
  expect(log).toEqual(['broken', 'heard']);
});

test('parallel awaits all, and throws their failures together', async () => {
  let finished = false;
  const root = await listening(fails('a'), () => tick().then(() => (finished = true)), fails('b'));
  const error = await root.parallel('event').catch((thrown) => thrown);
  expect(error).toBeInstanceOf(AggregateError);
  expect([error.errors.map(({ message }) => message), finished]).toEqual([['a', 'b'], true]);
});

test('serial and bail stop at the first answer, which may be 0', async () => {
  const root = await listening(
    () => null,
    () => false,
    () => undefined,
    () => 0,
    fails('too far'),
  );
  expect([await root.serial('event'), root.bail('event')]).toEqual([0, 0]);
});

test('a waterfall wraps from the outside in, and can change the payload or stop', async () => {
  const root = await listening(
    (_, next) => `(${next()})`,
    (text, next) => (text === 'stop' ? 'stopped' : next(text.toUpperCase())),
  );
  const run = (text) => root.waterfall('event', text, (last) => `${last}!`);
  expect([run('go'), run('stop')]).toEqual(['(GO!)', '(stopped)']);
});

test('a listener hears its scope and its descendants', async () => {
  const root = await Kernel.start();
  const preset = new Scope('preset', root.scope);
  const [one, two] = [new Scope('one', preset), new Scope('two', preset)];
  const heard = [];
  for (const scope of [root.scope, preset, one, two])
    root.within(scope).on('event', (from) => heard.push(`${scope.name}<${from}`));
  for (const scope of [one, root.scope]) root.within(scope).emit('event', scope.name);
  expect(heard).toEqual(['global<one', 'preset<one', 'one<one', 'global<global']);
});

test('a nearer registration shadows, and a duplicate in one scope throws', async () => {
  const root = await Kernel.start();
  const registry = new ScopedRegistry('tool');
  const agent = root.within(new Scope('agent', root.scope));
  registry.add(root, 'b', 'global b');
  registry.add(root, 'a', 'global a');
  const remove = registry.add(agent, 'b', 'own b');
  expect([registry.list(agent.scope), registry.get(root.scope, 'b')]).toEqual([
    ['global a', 'own b'],
    'global b',
  ]);
  expect(() => registry.add(root, 'a', 'again')).toThrow('The tool "a" is registered twice');
  void remove();
  expect(registry.get(agent.scope, 'b')).toBe('global b');
});
