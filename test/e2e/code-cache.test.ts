import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { runDsh } from '../support/command.ts';
import { makePlace } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { testWithSandbox } from '../support/needs.ts';
import { calls, says } from '../support/script.ts';

/** A process of its own has V8's usual flags, as the next start of dsh does. */
const IS_REJECTED = `
  const [source, cachedData] = process.argv.slice(1).map((file) => fs.readFileSync(file));
  new vm.Script(source.toString('latin1'), { cachedData }).cachedDataRejected`;

const scriptOf = (cache) => join(import.meta.dirname, '../../dist', basename(cache).replace('print-', ''));

async function runOnce(replies) {
  const place = makePlace({ files: { 'a.txt': 'a' } });
  const { env } = await serveModel(replies);
  const run = () => runDsh(place, ['-p', 'x'], { env });
  expect((await run()).code).toBe(0);
  const caches = readdirSync(place.home, { recursive: true })
    .filter((file) => /^cache.code.*\.js$/.test(file))
    .map((file) => join(place.home, file));
  return { run, caches, main: caches.find((cache) => basename(cache).startsWith('print-')) };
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

test('a cache that is saved after V8 has been tuned serves the next start', async () => {
  const { main } = await runOnce([says('Done.')]);
  const answer = execFileSync(process.execPath, ['-p', IS_REJECTED, scriptOf(main), main]);
  expect(answer.toString()).toContain('false');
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
