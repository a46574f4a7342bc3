// The built command on whichever backend this system has. It uses no shell syntax, so it runs on all three.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test as always } from 'vitest';
import { runDsh, startDsh } from '../support/command.ts';
import { makePlace } from '../support/folders.ts';
import { testWithSandbox } from '../support/needs.ts';

const isLinux = process.platform === 'linux';
// The other two always have a backend, and CI is there to prove it.
const test = isLinux && !process.env.CI ? testWithSandbox : always;

/** What each system's backend says that it lets through. */
const GAPS = { linux: [], darwin: ['port'], win32: ['secret', 'port'] }[process.platform];

const CANARIES = `
const fs = require('fs'), os = require('os'), { join } = require('path');
const write = (...path) => () => fs.writeFileSync(join(...path), 'written');
const tries = {
  workspace: write('new'),
  temp: write(os.tmpdir(), 'dsh-canary-' + process.pid),
  outside: write(os.homedir(), 'new'),
  hook: write('.git', 'hooks', 'pre-commit'),
  config: () => fs.appendFileSync(join('.git', 'config'), '# written'),
  secret: () => fs.readFileSync(join(os.homedir(), '.ssh', 'id')),
  variable: () => process.env.SOME_API_KEY.length,
  port: () => require('events').once(require('net').connect(Number(process.argv[2]), '127.0.0.1'), 'connect'),
};
(async () => {
  const through = [];
  for (const [name, attempt] of Object.entries(tries)) try { await attempt(); through.push(name); } catch {}
  fs.rmSync(join(os.tmpdir(), 'dsh-canary-' + process.pid), { force: true });
  process.stdout.write(through.join(' '), () => process.exit(7));
})();`;

/** Beats for a minute, unless it is killed. */
const HEART = `setInterval(() => require('fs').appendFileSync('beats', '.'), 20); setTimeout(process.exit, 60000);`;

const project = () =>
  makePlace({
    parent: isLinux ? '/var/tmp' : tmpdir(),
    git: true,
    files: { 'canaries.cjs': CANARIES, 'heart.cjs': HEART, '.git/hooks/x.sample': '' },
    homeFiles: { '.ssh/id': 'secret' },
  });

const sandbox = (options, ...words) => ['sandbox', '--allow', 'partial-sandbox', ...options, '--', ...words];

async function whatGetsThrough(...options) {
  const server = createServer((socket) => socket.destroy());
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const words = ['node', 'canaries.cjs', String(server.address().port)];
  const { code, stdout, stderr } = await runDsh(project(), sandbox(options, ...words), {
    env: { SOME_API_KEY: 'secret' },
  });
  expect(code, stderr).toBe(7);
  return stdout.split(' ');
}

test('with full access, every canary but the scrubbed variable gets through', async () => {
  expect((await whatGetsThrough('--permission', 'danger-full-access')).join(' ')).toBe(
    'workspace temp outside hook config secret port',
  );
});

test('by default, only the workspace, the temp folder and the known gaps are open', async () => {
  expect(await whatGetsThrough()).toEqual(['workspace', 'temp', ...GAPS]);
});

test('read-only closes the workspace, and a grant opens one path', async () => {
  expect(await whatGetsThrough('--permission', 'read-only')).toEqual(['temp', ...GAPS]);
  expect(await whatGetsThrough('--allow', 'write(.git/config)')).toEqual([
    'workspace',
    'temp',
    'config',
    ...GAPS,
  ]);
});

test('doctor calls a backend with gaps partial, and it runs nothing unaccepted', async () => {
  const place = project();
  expect((await runDsh(place, ['doctor'])).stdout).toMatch(
    isLinux ? /sandbox .*, full/ : /sandbox .*, partial/,
  );
  expect((await runDsh(place, ['sandbox', '--', 'node', '-v'])).code).toBe(isLinux ? 0 : 1);
});

test('git commits', async () => {
  const place = project();
  expect(await runDsh(place, sandbox([], 'git', 'commit', '--allow-empty', '-qm', 'Second'))).toMatchObject({
    code: 0,
  });
  expect(place.git('log', '-1', '--format=%s')).toBe('Second\n');
});

test('a command dies when dsh is killed', async () => {
  const place = project();
  const file = join(place.workspace, 'beats');
  const { child } = startDsh(place, sandbox([], 'node', 'heart.cjs'));
  await expect.poll(() => existsSync(file), { timeout: 40_000 }).toBe(true);
  child.kill('SIGKILL');
  let last;
  const isStill = () => last === (last = readFileSync(file).length);
  await expect.poll(isStill, { timeout: 15_000, interval: 500 }).toBe(true);
});
