import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listen, SECRET } from '../plugins/safety/canaries.ts';
import { runDsh, startDsh } from '../support/command.ts';
import { makePlace, writeFiles } from '../support/folders.ts';
import { testWithSandbox } from '../support/needs.ts';
import { PATIENCE, sleeper } from '../support/shell.ts';

const place = (options) => makePlace({ parent: '/var/tmp', ...options });
const sandbox = (where, options, ...words) => runDsh(where, ['sandbox', ...options, '--', ...words]);

testWithSandbox('it passes words, output and the exit code on, with no key and no session', async () => {
  const here = place();
  const script = 'printf "[%s]" "$@"; echo oops >&2; exit 7';
  expect(await sandbox(here, [], 'sh', '-c', script, 'sh', `it's $HOME`, '', '--allow', '*')).toMatchObject({
    code: 7,
    stdout: `[it's $HOME][][--allow][*]`,
    stderr: 'oops\n',
  });
  expect(await sandbox(here, [], 'seq 200000 | tail -n 100000 | wc -l; kill -9 $$')).toMatchObject({
    code: 137,
    stdout: '100000\n',
  });
  expect((await sandbox(here, [], 'seq', '300000')).stdout).toMatch(/\n300000\n$/);
  const left = readdirSync(here.home, { recursive: true });
  expect(left.filter((path) => /\.jsonl$|output.|running./.test(path))).toEqual([]);
});

testWithSandbox('presets and deny rules hold', async () => {
  const here = place({ homeFiles: { '.ssh/id': SECRET } });
  const { stdout } = await sandbox(here, [], 'touch inside ~/outside; cat ~/.ssh/id');
  expect(stdout).toBe('');
  await sandbox(here, ['--permission', 'read-only'], 'touch', 'read-only');
  const denied = await sandbox(here, ['--deny', 'bash(touch *)'], 'touch', 'denied');
  expect(denied).toMatchObject({ code: 1, stderr: expect.stringContaining('bash(touch *)') });
  const planned = await sandbox(here, ['--permission', 'plan', '--allow', 'write(.)'], 'touch', 'plan');
  expect(planned).toMatchObject({ code: 1, stderr: expect.stringContaining('Plan mode') });
  expect(readdirSync(here.workspace)).toEqual(['inside']);
  expect(existsSync(join(here.userHome, 'outside'))).toBe(false);
  await sandbox(here, ['--permission', 'danger-full-access'], 'touch ~/outside');
  expect(existsSync(join(here.userHome, 'outside'))).toBe(true);
});

testWithSandbox('it takes the grants that --allow names and that cover the command', async () => {
  const here = place({ homeFiles: { '.ssh/id': SECRET } });
  const connect = await listen({ host: '127.0.0.1', port: 0 });
  // A rule in config answers a request, and nothing here makes one.
  writeFiles(here.home, { 'config.yml': 'allow: [unsandboxed]' });
  expect((await sandbox(here, [], connect)).stdout).toBe('');
  expect((await sandbox(here, ['--allow', 'network'], connect)).stdout).toBe(SECRET);
  expect((await sandbox(here, ['--allow', 'network(node *)'], connect)).stdout).toBe(SECRET);
  expect(await sandbox(here, ['--allow', 'network(npm *)'], connect)).toMatchObject({
    stdout: '',
    stderr: expect.stringContaining('network(npm *) does not cover'),
  });
  expect((await sandbox(here, ['--allow', 'read(~/.ssh/id)'], 'cat ~/.ssh/id')).stdout).toBe(SECRET);
});

testWithSandbox('output streams, and a signal or a closed pipe ends the command', async () => {
  const left = sleeper();
  const { child, output, done } = startDsh(place(), ['sandbox', '--', `echo early; ${left.command}`]);
  await expect.poll(() => output.stdout === 'early\n' && left.isRunning(), PATIENCE).toBe(true);
  child.kill('SIGINT');
  expect((await done).code).toBe(130);
  await expect.poll(left.isRunning, PATIENCE).toBe(false);

  const endless = startDsh(place(), ['sandbox', '--', 'yes']);
  endless.child.stdout.once('data', () => endless.child.stdout.destroy());
  expect(await endless.done).toMatchObject({ code: 143, stderr: '' });
});

test.each([[[]], [['--']], [['sh', '-c', 'true']], [['ls', '--', '-l']]])(
  'the command has to follow "--": %j',
  async (words) => {
    expect(await runDsh(place(), ['sandbox', ...words])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('dsh sandbox -- npm test'),
    });
  },
);
