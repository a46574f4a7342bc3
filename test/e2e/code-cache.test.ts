import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { runDsh } from '../support/command.ts';
import { makePlace } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { testWithSandbox } from '../support/needs.ts';
import { calls, says } from '../support/script.ts';

/** Runs before dsh, and says at the end whether V8's flags have changed, and whether it took each cache. */
const WATCHER = `
  const [v8, vm] = [require('node:v8'), require('node:vm')];
  const [usual, taken] = [v8.cachedDataVersionTag(), []];
  vm.Script = class extends vm.Script {
    constructor(...args) {
      super(...args);
      if (args[1].cachedData) taken.push(!this.cachedDataRejected);
    }
  };
  process.on('exit', () => console.error(JSON.stringify({ isTuned: v8.cachedDataVersionTag() !== usual, taken })));`;

const scriptOf = (cache) => join(import.meta.dirname, '../../dist', basename(cache).replace('print-', ''));

async function runOnce(replies) {
  const place = makePlace({ files: { 'a.txt': 'a' } });
  const { env } = await serveModel(replies);
  const run = (more) => runDsh(place, ['-p', 'x'], { env: { ...env, ...more } });
  expect((await run()).code).toBe(0);
  const caches = readdirSync(place.home, { recursive: true })
    .filter((file) => /^cache.code.*\.js$/.test(file))
    .map((file) => join(place.home, file));
  return { place, run, caches, main: caches.find((cache) => basename(cache).startsWith('print-')) };
}

test('a run fills the code cache, and a damaged cache does no harm', async () => {
  const { run, caches, main } = await runOnce([]);
  for (const cache of caches) writeFileSync(cache, 'damaged');
  expect((await run()).code).toBe(0);
  expect(readFileSync(main, 'utf8')).not.toBe('damaged');
});

test("the main script's cache leaves out the code that only tools run", async () => {
  const sizeAfter = async (replies) => readFileSync((await runOnce(replies)).main).length;
  const withTool = await sizeAfter([calls('read', { file_path: 'a.txt' }), says('Done.')]);
  expect(withTool).toBeLessThan(await sizeAfter([says('Done.')]));
});

testWithSandbox('Node 20 is tuned for steps, and the caches serve all the same', async () => {
  const turn = [calls('glob', { pattern: '*.txt' }), says('Done.')];
  const { run, place } = await runOnce([...turn, ...turn]);
  const watcher = join(place.home, 'watcher.cjs');
  writeFileSync(watcher, WATCHER);
  const { isTuned, taken } = JSON.parse((await run({ NODE_OPTIONS: `--require "${watcher}"` })).stderr);
  expect(isTuned).toBe(process.version.startsWith('v20.'));
  expect(taken.length).toBeGreaterThan(1);
  expect(taken).not.toContain(false);
});

testWithSandbox('a run that draws nothing does not load React', async () => {
  const hasReact = (script) => readFileSync(script, 'latin1').includes('react.transitional.element');
  const { caches, main } = await runOnce([calls('bash', { command: 'touch b' }), says('Done.')]);
  const dist = join(scriptOf(main), '..');
  const scripts = readdirSync(dist).filter((file) => file.endsWith('.js'));
  expect(scripts.some((file) => hasReact(join(dist, file)))).toBe(true);
  expect(caches.length).toBeGreaterThan(1);
  expect(caches.map(scriptOf).filter(hasReact)).toEqual([]);
});
