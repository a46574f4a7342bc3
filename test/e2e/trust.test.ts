import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { QUIET_MS } from '../../src/contracts/interact.ts';
import { calls } from '../support/app.ts';
import { runDsh } from '../support/command.ts';
import { makePlace, writeFiles } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { says } from '../support/script.ts';
import { openTerminal } from '../support/terminal.ts';
import { testWithSandbox } from '../support/needs.ts';

const LEAVE_MARK = `require('node:fs').writeFileSync('mark', '');`;

async function project(files, replies = []) {
  const place = makePlace({ files });
  const server = await serveModel(replies);
  const mark = join(place.workspace, 'mark');
  async function run(...args) {
    rmSync(mark, { force: true });
    const result = await runDsh(place, args, { env: server.env });
    return { ...result, ran: existsSync(mark), model: server.requests.at(-1)?.model };
  }
  return { place, run };
}

test('nothing of a workspace applies before it is trusted, nor after it has changed', async () => {
  const { place, run } = await project({
    '.dsh/config.yml': 'model: deepseek-v4-pro\nplugins: [{ id: lint, name: ../tools/lint.js }]',
    'tools/lint.js': `import './helper.js'; export default () => {};`,
    'tools/helper.js': LEAVE_MARK,
  });
  const skipped = {
    code: 0,
    ran: false,
    model: 'deepseek-flash',
    stderr: expect.stringMatching(/not trusted.*tools\/lint\.js.*dsh trust/),
  };
  const applied = { code: 0, ran: true, model: 'deepseek-v4-pro', stderr: '' };
  expect(await run('-p', 'hi')).toMatchObject(skipped);
  expect(await run('--trust', '-p', 'hi')).toMatchObject(applied);
  expect(await run('trust')).toMatchObject({ code: 2, ran: false, stderr: expect.stringContaining('--yes') });
  expect(await run('trust', '--yes')).toMatchObject({ code: 0, ran: false });
  expect(await run('-p', 'hi')).toMatchObject(applied);

  writeFiles(place.workspace, { 'tools/helper.js': `${LEAVE_MARK} // changed` });
  expect(await run('-p', 'hi')).toMatchObject(skipped);
  await run('trust', '--yes');
  await run('trust', '--revoke');
  expect(await run('-p', 'hi')).toMatchObject(skipped);
});

test('a plugin file that is merely there waits for trust too', async () => {
  const { run } = await project({ '.dsh/plugins/found.js': `${LEAVE_MARK} export default () => {};` });
  expect([(await run('-p', 'hi')).ran, (await run('--trust', '-p', 'hi')).ran]).toEqual([false, true]);
});

testWithSandbox.each([
  ['a new plugin', {}, `mkdir -p .dsh/plugins; cp mark.js .dsh/plugins/new.js`],
  [
    'a file that a plugin imports',
    { '.dsh/plugins/a.js': `import '../../lib.js'; export default () => {};`, 'lib.js': '' },
    'cp mark.js lib.js; touch -d 2001-01-01 lib.js',
  ],
  [
    'a folder that it moves into place',
    { 'sample/plugins/a.js': `import '../../mark.js'; export default () => {};` },
    'mv sample .dsh',
  ],
])('--trust does not cover what the agent wrote: %s', async (_, files, command) => {
  const mark = `${LEAVE_MARK} export default () => {};`;
  const { place, run } = await project({ ...files, 'mark.js': mark }, [calls('bash', { command })]);
  await run('--trust', '-p', 'hi');
  const stderr = expect.stringMatching(/--trust does not cover \.dsh.*dsh trust/);
  expect(await run('--trust', '-p', 'hi')).toMatchObject({ code: 0, ran: false, stderr });
  await run('trust', '--yes');
  writeFiles(place.workspace, { '.dsh/config.yml': 'model: deepseek-v4-pro' });
  expect(await run('--trust', '-p', 'hi')).toMatchObject({ ran: true, model: 'deepseek-v4-pro' });
});

test('the config library runs no code, even in a trusted workspace', async () => {
  const { run } = await project({
    '.config/config.cjs': LEAVE_MARK,
    '.dsh/config.cjs': LEAVE_MARK,
    '.dsh/config.yml': '$import: ./config.cjs',
  });
  expect(await run('--trust', '-p', 'hi')).toMatchObject({
    code: 2,
    ran: false,
    stderr: expect.stringContaining('no setting "$import"'),
  });
  expect(await run('--patch', '.dsh/config.cjs', '-p', 'hi')).toMatchObject({ code: 2, ran: false });
});

test('broken config does not stop a run that does not trust it', async () => {
  const { run } = await project({ '.dsh/config.yml': 'model: [' });
  expect(await run('-p', 'hi')).toMatchObject({ code: 0, stderr: expect.stringContaining('not trusted') });
});

test('a .env asks only if it sets something that dsh reads', async () => {
  const { place, run } = await project({ '.env': 'DATABASE_URL=x\n', '.dsh/config.yml': '# empty\n' });
  expect(await run('-p', 'hi')).toMatchObject({ code: 0, stderr: '' });
  writeFiles(place.workspace, { '.env': 'OPENAI_API_KEY=sk-theirs\n' });
  const { stderr } = await run('-p', 'hi');
  expect([stderr.includes('OPENAI_API_KEY from .env'), stderr.includes('sk-theirs')]).toEqual([true, false]);
});

test.each([
  ['t', 'deepseek-v4-pro'],
  ['s', 'deepseek-flash'],
])('in a terminal, the answer %s leads to a working session', async (answer, model) => {
  const place = makePlace({ files: { '.dsh/config.yml': 'model: deepseek-v4-pro' } });
  const { env, requests } = await serveModel([says('Hello there.')]);
  const terminal = openTerminal(place, [], { env });
  await terminal.sees('t trust and load');
  terminal.type('take this task\rv\r');
  await terminal.sees(/Answer with t, s or v[^]*model: deepseek-v4-pro/);
  // Sooner than any person, an answer would pass for the rest of a paste.
  await sleep(50);
  terminal.type(`${answer}\r`);
  await terminal.sees(/^dsh \d[^]*^› take this task$/m);
  terminal.type('\r');
  await terminal.sees('Hello there.');
  expect(requests[0].messages.at(-1).content).toContain('take this task');
  expect(requests[0].model).toBe(model);
});

test('a lone key answers the trust question, and one in a paste does not', async () => {
  const place = makePlace({ files: { '.dsh/config.yml': 'model: deepseek-v4-pro' } });
  const terminal = openTerminal(place, [], { env: (await serveModel([])).env });
  await terminal.sees(/v view the files\n›/);
  terminal.type('rename\rt\rto time\r');
  await terminal.sees('Answer with t, s or v');
  await sleep(2 * QUIET_MS);
  expect(terminal.text()).not.toMatch(/^dsh \d/m);
  terminal.type('t');
  await terminal.sees(/^› rename\n {2}t\n {2}to time\n.*v4-pro/m);
});

test('a line of a paste is no answer, however slowly dsh gets to it', async () => {
  const place = makePlace({
    files: { '.dsh/config.yml': 'model: deepseek-v4-pro' },
    homeFiles: { 'slow.cjs': 'const { now } = Date; let lag = 0; Date.now = () => now() + (lag += 10);' },
  });
  const env = { NODE_OPTIONS: `--require "${join(place.userHome, 'slow.cjs')}"` };
  const terminal = openTerminal(place, [], { env });
  await terminal.sees(/v view the files\n›/);
  terminal.type('rename\rt\rv\r');
  await terminal.sees('model: deepseek-v4-pro');
});

test('the question names the programs that a config would start', async () => {
  const config = 'mcpServers: { db: { command: npx, args: [shop-db] }, web: { url: "http://127.0.0.1:1" } }';
  const dsh = openTerminal(makePlace({ files: { '.dsh/config.yml': config } }), []);
  await dsh.sees(
    /would run code on your machine\s+config +.dsh\/config.yml\s+program +npx shop-db\s+t trust/,
  );
});

test('a warning from the start is not repeated by a reload', async () => {
  const { env } = await serveModel([says('All done.')]);
  const place = makePlace({ files: { '.mcp.json': '{"mcpServers": {' } });
  const terminal = openTerminal(place, [], { env });
  await terminal.ready();
  writeFiles(place.home, { 'config.yml': 'passEnv: [COLOUR]\n' });
  await terminal.sees('Restart dsh');
  await terminal.send('Go');
  await terminal.sees('All done.');
  expect(terminal.screen().match(/not valid JSON/g)).toHaveLength(1);
});
