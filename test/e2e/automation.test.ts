import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { runDsh, startDsh } from '../support/command.ts';
import { makePlace } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { calls, callsAll, says } from '../support/script.ts';
import { gate } from '../support/tools.ts';

const JSON_OUT = ['--output-format', 'json'];
const STREAM = ['--output-format', 'stream-json'];
const UNCONFINED = ['--permission', 'danger-full-access'];
const linesOf = (text) => text.trimEnd().split('\n').map(JSON.parse);
const look = calls('read', { file_path: 'a.txt' });
const PLUGIN = `export default { inject: ['commands'], apply(ctx) {
  const add = (name, run) => ctx.commands.register({ name, description: name, usage: '[x]', run });
  add('echo', ({ args }) => args);
  add('fail', () => { throw new Error('It broke.'); });
  add('ask', ({ agent, args }) => agent.followup('Expanded: ' + args));
} }`;

async function setUp(replies = [], files = {}) {
  const place = makePlace({ files: { 'a.txt': 'a\n', ...files } });
  const { env, requests } = await serveModel(replies);
  const start = (args, options) => startDsh(place, args, { ...options, env: { ...env, ...options?.env } });
  const run = (args, options) => start(args, options).done;
  async function json(args, options) {
    const { stdout, ...rest } = await run([...args, ...JSON_OUT], options);
    return { ...rest, ...JSON.parse(stdout) };
  }
  return { place, requests, start, run, json };
}

test('json is one object with the answer, the usage, the changed files and the denials', async () => {
  const work = callsAll(['write', { file_path: 'b.txt', content: 'b' }], ['bash', { command: 'git push' }]);
  const { json } = await setUp([work, says('Done.')]);
  const result = await json(['-p', 'go', '--deny', 'bash(git push *)']);
  expect(result).toMatchObject({
    code: 0,
    sessionId: expect.stringMatching(/^\w+$/),
    status: 'completed',
    text: 'Done.',
    usage: { inputTokens: 2400, outputTokens: 40, cacheReadTokens: 1800 },
    filesChanged: ['b.txt'],
    denials: [{ tool: 'bash', arguments: { command: 'git push' }, reason: expect.stringContaining('deny') }],
    error: null,
  });
  expect(result.costUsd).toBeGreaterThan(0);
});

test('an unknown price is null, and --max-cost refuses to run without one', async () => {
  const { json, requests } = await setUp([says('Hi.')]);
  const args = ['-p', 'go', '-m', 'deepseek/unheard-of'];
  expect(await json([...args, '--max-cost', '1'])).toMatchObject({ code: 2, error: { code: 'NO_PRICE' } });
  expect(requests).toEqual([]);
  expect(await json(args)).toMatchObject({ code: 0, costUsd: null });
});

test('stream-json is the log, and then the result', async () => {
  const { run } = await setUp([look, says('Done.')]);
  const lines = linesOf((await run(['-p', 'go', ...STREAM])).stdout);
  const result = lines.pop();
  expect(result).toMatchObject({ type: 'result', status: 'completed', text: 'Done.' });
  const log = await run(['sessions', 'export', result.sessionId, '--format', 'jsonl']);
  expect(lines).toEqual(linesOf(log.stdout).slice(1));
});

test.each([
  [['-p', 'x', '--max-steps', '0'], /whole number from 1/],
  [['-p', 'x', '--no-such-option'], /unknown option/],
  [['-p'], /no task/],
  [['x'], /Add -p/],
  [['-p', 'x', '--output-schema', 'missing.json'], /missing\.json/],
  [['-p', 'x', '--output-schema', 'a.txt'], /needs a JSON file/],
  [['-p', 'x', '--output-schema', 'bad.json'], /not valid.*type/],
  [['-p', '/nope'], /no command \/nope.*\/compact/],
])('%j is a usage error with a result', async (args, message) => {
  const { json, requests } = await setUp([], { 'bad.json': '{"type":"text"}' });
  const error = { message: expect.stringMatching(message) };
  const stderr = expect.stringMatching(message);
  expect(await json(args)).toMatchObject({ code: 2, status: 'failed', sessionId: null, error, stderr });
  expect(requests).toEqual([]);
});

test('a missing key, a rejected key and binary input give a result too', async () => {
  const { json } = await setUp([{ status: 401, body: { error: { message: 'Bad key' } } }]);
  const keyless = await json(['-p', 'x', '-m', 'deepseek/deepseek-flash'], { env: { DEEPSEEK_API_KEY: '' } });
  expect(keyless).toMatchObject({ code: 2, error: { code: 'NO_KEY' } });
  expect(await json(['-p', 'x'])).toMatchObject({ code: 1, status: 'failed', error: { code: 'AUTH' } });
  expect(await json(['-p'], { stdin: 'a\0b' })).toMatchObject({ code: 2, error: { code: 'INPUT_NOT_TEXT' } });
});

test.skipIf(process.platform === 'win32')(
  'a signal gives a result, during a turn and before one',
  async () => {
    const { start, requests } = await setUp([() => gate()]);
    const working = start(['-p', 'x', ...JSON_OUT]);
    await vi.waitFor(() => expect(requests).toHaveLength(1), 20_000);
    working.child.kill('SIGTERM');
    expect((await working.done).code).toBe(143);
    expect(JSON.parse(working.output.stdout)).toMatchObject({
      status: 'cancelled',
      sessionId: expect.any(String),
    });

    const reading = start(['-p', ...STREAM], { stdin: 'open' });
    // More than a pipe holds, so the write ends only once dsh is reading.
    await new Promise((resolve) => reading.child.stdin.write('x'.repeat(2 << 20), resolve));
    reading.child.kill('SIGINT');
    expect((await reading.done).code).toBe(130);
    expect(JSON.parse(reading.output.stdout)).toMatchObject({ type: 'result', status: 'cancelled' });
  },
);

test('a slow reader holds up the next step, and loses nothing', async () => {
  const text = 'word '.repeat(100_000);
  const { start, requests } = await setUp([{ ...look, text }, says(text)]);
  const { child, done } = start(['-p', 'x', ...STREAM]);
  child.stdout.pause();
  await vi.waitFor(() => expect(requests).toHaveLength(1), 20_000);
  await sleep(500);
  expect(requests).toHaveLength(1);
  child.stdout.resume();
  expect(linesOf((await done).stdout).at(-1)).toMatchObject({ status: 'completed', text });
});

test('a reader that leaves stops the run', async () => {
  const held = gate();
  const { start, requests } = await setUp([() => held.then(() => look), () => gate()]);
  const { child, done } = start(['-p', 'x', ...STREAM]);
  await vi.waitFor(() => expect(requests).toHaveLength(1), 20_000);
  child.stdout.destroy();
  held.open();
  expect(await done).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: .*reader has gone.*\n$/),
  });
});

test('--output-schema prints the answer as JSON, or puts it in the result', async () => {
  const answer = calls('structured_output', { value: [1, 2] });
  const { run, json } = await setUp([answer, answer], { 's.json': '\ufeff{"type":"array"}\r\n' });
  const args = ['-p', 'x', '--output-schema', 's.json'];
  expect(await run(args)).toMatchObject({ code: 0, stdout: '[1,2]\n', stderr: '' });
  expect(await json(args)).toMatchObject({ code: 0, output: [1, 2] });
});

test('a spent budget is exit 3, and the session goes on', async () => {
  const { run, json } = await setUp([look, says('Done.')]);
  const spent = await json(['-p', 'x', '--max-steps', '1']);
  expect(spent).toMatchObject({ code: 3, status: 'budget', stderr: expect.stringContaining('1 step has') });
  expect(await run(['-c', '-p', 'on', '--max-steps', '1'])).toMatchObject({ code: 0, stdout: 'Done.\n' });
});

test.skipIf(process.platform === 'win32')('--max-time ends a running command', async () => {
  const { place, run } = await setUp([calls('bash', { command: 'echo $$ > pid; exec sleep 100' })]);
  expect(await run(['-p', 'x', '--max-time', '3', ...UNCONFINED])).toMatchObject({ code: 3, stdout: '' });
  expect(() => process.kill(Number(readFileSync(join(place.workspace, 'pid'), 'utf8')), 0)).toThrow('ESRCH');
});

test('a typed slash command runs, and its turn is awaited', async () => {
  const patch = 'plugins: [{ id: extra, name: ./extra.js }]';
  const { run, requests } = await setUp([says('1'), says('2'), says('3')], {
    'extra.js': PLUGIN,
    'p.yml': patch,
  });
  const task = (text, options) => run(['--patch', 'p.yml', '-p', text], options);
  expect(await task('/echo hi', { stdin: 'piped' })).toMatchObject({ code: 0, stdout: 'hi\n\npiped\n' });
  expect(await task('/fail')).toMatchObject({ code: 1, stdout: '', stderr: 'error: It broke.\n' });
  expect(await task('/ask why')).toMatchObject({ code: 0, stdout: '1\n' });
  expect(await task('', { stdin: '/fail' })).toMatchObject({ code: 0, stdout: '2\n' });
  expect(await task('/etc/hosts is odd')).toMatchObject({ code: 0, stdout: '3\n' });
  expect(requests[0].bytes.toString()).toContain('Expanded: why');
});

test('an attachment that fails is named on stderr', async () => {
  const { run } = await setUp([says('Hi.')], { 'a.png': 'not a picture' });
  const stderr = expect.stringMatching(/^warning: Could not attach a.png: .*not a PNG/);
  expect(await run(['-p', 'see @a.png and @a.txt'])).toMatchObject({ code: 0, stderr });
});

test('the task can mention a file, and the input that is piped beside it cannot', async () => {
  const { run, requests } = await setUp([], {
    'named.txt': 'NAMED\n',
    'private.txt': 'PRIVATE\n',
    '.dsh/commands/check.md': 'Check by @named.txt this: $ARGUMENTS',
  });
  await run(['-p', 'Review with @named.txt'], { stdin: '+ // see @private.txt\n' });
  await run(['--trust', '-p', '/check'], { stdin: '+ // see @private.txt\n' });
  await run(['-p'], { stdin: 'Explain @named.txt\n' });
  expect(requests.map(({ bytes }) => bytes.toString().match(/NAMED|PRIVATE/g))).toEqual([
    ['NAMED'],
    ['NAMED'],
    ['NAMED'],
  ]);
});

test.each([
  ['--help', 'stdout', 0],
  ['log --help', 'stdout', 0],
  ['--version', 'stdout', 0],
  ['--no-such-option', 'stderr', 2],
])('"dsh %s" ends quietly when nobody reads its %s', async (line, stream, code) => {
  const { child, done } = startDsh(makePlace(), line.split(' '));
  child[stream].destroy();
  expect(await done).toMatchObject({ code, stdout: '', stderr: '' });
});

test('what a plugin logs stays out of the result, and a ~ after = is the home folder', async () => {
  const place = makePlace({
    homeFiles: {
      'shop/a.txt': '',
      'schema.json': '\ufeff{ "type": "integer" }\r\n',
      'patch.yml': 'plugins: [{ id: noisy, name: ./noisy.js }]',
      'noisy.js': `console.log('loading'); export default (ctx) => ctx.on('agent/phase', () => console.info('busy'));`,
    },
  });
  const model = await serveModel([calls('structured_output', { value: 7 })]);
  const args = ['-p', 'x', '--cwd=~/shop', '--patch=~/patch.yml', '--output-schema=~/schema.json'];
  expect(await runDsh(place, args, model)).toMatchObject({
    code: 0,
    stdout: '7\n',
    stderr: expect.stringMatching(/^loading\nbusy\n/),
  });
});

test('piped UTF-16 is read, even if its byte order mark comes in two pieces', async () => {
  const { start, requests } = await setUp();
  const bytes = Buffer.from('\ufeffété 中\r\n', 'utf16le');
  const { child, done } = start(['-p'], { stdin: 'open' });
  child.stdin.write(bytes.subarray(0, 1));
  await sleep(500);
  child.stdin.end(bytes.subarray(1));
  expect([(await done).code, requests[0].messages.at(-1).content]).toEqual([0, 'été 中']);
});
