import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { runDsh, startDsh } from '../support/command.ts';
import { makePlace } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { testWithSandbox } from '../support/needs.ts';
import { calls, says } from '../support/script.ts';
import { sleeper } from '../support/shell.ts';
import { gate } from '../support/tools.ts';

async function setUp(replies = [], files = {}) {
  const place = makePlace({ files });
  const server = await serveModel(replies);
  const start = (args, options) => startDsh(place, args, { env: server.env, ...options });
  const filesAtHome = (ending) =>
    readdirSync(place.home, { recursive: true })
      .filter((file) => ending.test(file))
      .map((file) => join(place.home, file));
  return {
    ...place,
    place,
    requests: server.requests,
    start,
    run: (args, options) => start(args, options).done,
    filesAtHome,
    sessionId: () => basename(filesAtHome(/\.jsonl$/)[0], '.jsonl'),
    lastRequest: () => JSON.stringify(server.requests.at(-1).messages),
  };
}

test('stdout holds the final answer and nothing else', async () => {
  const { run } = await setUp([
    calls('absent', {}, { text: 'Looking.', reasoning: 'Hmm.' }),
    says('The answer.'),
  ]);
  expect(await run(['-p', 'task'])).toMatchObject({ code: 0, stdout: 'The answer.\n', stderr: '' });
});

test.each([
  [['-p', 'review'], '\ufeffa diff\n', 'review\n\na diff'],
  [['-p'], 'only piped\n', 'only piped'],
  [['-p', '--model', 'deepseek', 'in', 'words'], undefined, 'in words'],
  [['-p', '- a list'], undefined, '- a list'],
  [['-p', 'an idle pipe'], 'open', 'an idle pipe'],
])('the task of %j with %j piped in', async (args, stdin, task) => {
  const { run, requests } = await setUp();
  expect((await run(args, { stdin })).code).toBe(0);
  expect(requests[0].messages.at(-1)).toEqual({ role: 'user', content: task });
});

test.each([
  [['--modle', 'x'], /unknown option '--modle'\n\(Did you mean --model\?\)/],
  [['-p'], /There is no task/],
  [[], /needs a terminal.*dsh -p/],
  [['-c', '-p', 'x'], /no session yet/],
  [['resume', 'zzz', '-p', 'x'], /No session starts with "zzz"/],
  [['-C', 'absent', '-p', 'x'], /There is no folder/],
  [['--profile', 'absent', '-p', 'x'], /There is no profile "absent"/],
  [['-m', 'olama/llama3', '-p', 'x'], /which provider serves "olama\/llama3"/],
  [['--effort', 'huge', '-p', 'x'], /effort/],
  [['--patch', 'absent.yml', '-p', 'x'], /absent\.yml: there is no such file/],
  [['--patch', 'broken.yml', '-p', 'x'], /broken\.yml:2: /],
  [['--patch', 'throws.yml', '-p', 'x'], /Plugin "throws" \(throws\.yml:1\) failed: no database/],
])('%j gives one message and exit code 2', async (args, message) => {
  const { run, requests } = await setUp([], {
    'broken.yml': 'model: a\nallow: [',
    'throws.yml': 'plugins: [{ id: throws, name: ./throws.js }]',
    'throws.js': `export default () => { throw new Error('no database'); };`,
  });
  const result = await run(args);
  expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  expect([result.stderr.match(/error: /g).length, /\n\s+at /.test(result.stderr), requests.length]).toEqual([
    1,
    false,
    0,
  ]);
});

test('a missing key names the variable, and exits with 2', async () => {
  expect(await runDsh(makePlace(), ['-p', 'x'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('or set DEEPSEEK_API_KEY'),
  });
});

test('piped input past the limit is refused', async () => {
  const { run } = await setUp();
  expect(await run(['-p'], { stdin: 'x'.repeat(11 << 20) })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('10 MiB'),
  });
});

test('a rejected key fails with its reason, and the task is kept', async () => {
  const { run, lastRequest, filesAtHome } = await setUp([
    { status: 401, body: { error: { message: 'Bad \x1b[2Jkey sk-test-not-a-real-key' } } },
  ]);
  expect(await run(['-p', 'first task'])).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/rejected the key.*Bad key/),
  });
  await run(['-c', '-p', 'again']);
  expect(lastRequest()).toContain('first task');
  expect(readFileSync(filesAtHome(/\.jsonl$/)[0], 'utf8')).not.toContain('sk-test');
});

testWithSandbox.each([
  ['SIGINT', 130, '[interrupted]'],
  ['SIGTERM', 143, '[interrupted]'],
  ['SIGKILL', null, 'outcome is unknown'],
])('%s ends the command too, and the session continues', async (signal, code, told) => {
  const { command, isRunning } = sleeper();
  const { start, run, lastRequest } = await setUp([calls('bash', { command: `${command}; echo slept` })]);
  const { child, done } = start(['-p', 'task']);
  await vi.waitUntil(() => isRunning(), { timeout: 20_000 });
  child.kill(signal);
  expect((await done).code).toBe(code);
  await vi.waitUntil(() => !isRunning(), { timeout: 10_000 });
  expect((await run(['-c', '-p', 'go on'])).code).toBe(0);
  expect(lastRequest()).toContain(told);
});

test('a second process is refused while the first writes, and can fork', async () => {
  const [asked, released] = [gate(), gate()];
  const { run, sessionId, lastRequest } = await setUp([
    says('one'),
    () => (asked.open(), released),
    says('forked'),
  ]);
  await run(['-p', 'first']);
  const id = sessionId();
  const slow = run(['-c', '-p', 'slow']);
  await asked;
  expect(await run(['-c', '-p', 'quick'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('open in another dsh'),
  });
  expect(await run(['resume', id, '--fork', '-p', 'copy'])).toMatchObject({ code: 0, stdout: 'forked\n' });
  expect(lastRequest()).toMatch(/first.*one.*copy/);
  released.open(says('two'));
  expect((await slow).code).toBe(0);
});

test('a session resumes by a prefix from any folder, with its model, and in the new folder after a rename', async () => {
  const { run, sessionId, requests, lastRequest, workspace, userHome, root } = await setUp();
  await run(['-m', 'deepseek-v4-pro', '-p', 'first']);
  const prefix = sessionId().slice(0, 4);
  await run(['resume', prefix, '-p', 'second'], { cwd: userHome });
  expect([requests[1].model, lastRequest().includes(workspace)]).toEqual(['deepseek-v4-pro', true]);
  const renamed = join(root, 'renamed');
  renameSync(workspace, renamed);
  await run(['resume', prefix, '-p', 'third'], { cwd: renamed });
  expect(lastRequest()).toMatch(new RegExp(`${renamed}.*first.*second.*third`));
});

test('a one-file plugin given by --patch adds a tool', async () => {
  const { run, requests } = await setUp([calls('hello', { who: 'Ada' })], {
    'extra/patch.yml': 'plugins:\n  - { id: hello, name: ./hello.ts, config: { greeting: Hi } }',
    'extra/hello.ts': `export default {
      name: 'hello',
      inject: ['tools'],
      apply(ctx, config: { greeting: string }) {
        ctx.tools.register({
          name: 'hello',
          description: 'Greets someone.',
          parameters: { type: 'object', properties: { who: { type: 'string' } }, required: ['who'] },
          execute: async ({ who }) => \`\${config.greeting}, \${who}\`,
        });
      },
    };`,
  });
  expect((await run(['--patch', 'extra/patch.yml', '-p', 'greet'])).code).toBe(0);
  expect(requests[1].messages.at(-1)).toMatchObject({ role: 'tool', content: 'Hi, Ada' });
});

test('patching its row replaces the loop', async () => {
  const { run, requests } = await setUp([], {
    'patch.yml': 'plugins: [{ id: loop, name: ./parrot.js }]',
    'parrot.js': `export default (ctx) => ctx.provide('agentLoop', {
      async runTurn({ agent: { session }, turn, claim }) {
        const [input] = claim();
        session.append('step/start', { turn, step: 1 });
        session.append('user/message', input);
        const message = { ...input, id: 'reply', role: 'assistant', source: { kind: 'model', provider: 'none', model: 'parrot' } };
        session.append('assistant/message', { turn, step: 1, message });
        return { kind: 'completed' };
      },
    });`,
  });
  expect(await run(['--patch', 'patch.yml', '-p', 'Polly'])).toMatchObject({ code: 0, stdout: 'Polly\n' });
  expect(requests).toEqual([]);
});

test('what --dump-config prints is a valid patch', async () => {
  const { run, workspace } = await setUp();
  writeFileSync(join(workspace, 'dump.yml'), (await run(['--dump-config', '-p'])).stdout);
  expect(await run(['--patch', 'dump.yml', '-p', 'x'])).toMatchObject({ code: 0, stderr: '' });
});
