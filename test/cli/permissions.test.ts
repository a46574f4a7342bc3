import { expect, test } from 'vitest';
import { bootProbe, online, unsandboxed } from '../plugins/safety/probe.ts';
import { runDsh } from '../support/command.ts';
import { makePlace } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { calls, says } from '../support/script.ts';

test('saved rules are listed, and removed as they are listed', async () => {
  const app = await bootProbe({ answers: ['always', 'always'] });
  await app.attempt(online('npm install a'));
  await app.attempt(unsandboxed('make'));
  const permissions = (...args) => runDsh(app.place, ['permissions', ...args]);
  expect(await permissions('list')).toMatchObject({
    code: 0,
    stdout: 'network(npm install *)\nunsandboxed(make)\n',
  });
  expect(await permissions('remove', 'network(npm install *)')).toMatchObject({ code: 0, stderr: '' });
  expect(await permissions()).toMatchObject({ code: 0, stdout: 'unsandboxed(make)\n' });
  expect(await app.attempt(online('npm install a'))).toBe(false);
});

test.each([
  [['permissions', 'remove', 'network'], 'No rule "network" is saved'],
  [['-p', 'Go.', '--allow', 'network('], '"network(" is not a valid rule'],
  [['-p', 'Go.', '--permission', 'yolo'], 'Use one of: danger-full-access, plan'],
])('dsh %j says what is wrong and exits with 2', async (args, message) => {
  expect(await runDsh(makePlace(), args)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('a headless run names the --allow that it lacked, and with it the call runs', async () => {
  const tool = `export default { name: 'fetch', inject: ['tools'], apply(ctx) {
    ctx.tools.register({ name: 'fetch', description: 'Fetches.', parameters: { type: 'object' },
      escalation: () => ({ command: 'git fetch', grants: [{ kind: 'network' }] }), execute: () => 'It ran.' });
  } };`;
  const config = 'plugins: [{ id: fetch, name: ./fetch.mjs }]';
  const place = makePlace({ homeFiles: { '.dsh/fetch.mjs': tool, '.dsh/config.yml': config } });
  async function runWith(...options) {
    const server = await serveModel([calls('fetch', {}), says('Done.')]);
    const { stderr } = await runDsh(place, ['-p', 'Go.', ...options], { env: server.env });
    return { stderr, hasRun: JSON.stringify(server.requests[1]).includes('It ran.') };
  }
  const rule = 'network(git fetch *)';
  expect(await runWith()).toEqual({ hasRun: false, stderr: expect.stringContaining(`--allow '${rule}'`) });
  expect(await runWith('--allow', rule)).toMatchObject({ hasRun: true });
  expect(await runWith('--allow', rule, '--deny', 'network')).toMatchObject({ hasRun: false });
});
