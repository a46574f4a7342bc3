import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { spawn } from '@lydell/node-pty';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { DSH, runDsh } from '../support/command.ts';
import { makePlace, writeFiles } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { calls, says } from '../support/script.ts';

/** Every key in these tests holds this, and nothing else does. */
const MARK = 'S3CRET';
const keyFor = (use) => `sk-${MARK}-${use}-0123456789`;
const KEY = keyFor('main');
const UNCONFINED = ['--permission', 'danger-full-access'];

const modeOf = (path) => lstatSync(path).mode & 0o777;
const entriesOf = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
const login = (place, key, ...args) => runDsh(place, ['login', ...args], { stdin: key });
const configure = (place, config) => writeFiles(place.home, { 'config.json': JSON.stringify(config) });
const lastResult = (body) => body.messages.findLast(({ role }) => role === 'tool').content;

async function ask(place, replies, { args = [], env = {}, stdin } = {}) {
  const { url, requests } = await serveModel(replies);
  const run = await runDsh(place, ['-p', 'Go.', ...args], {
    env: { DEEPSEEK_BASE_URL: url, GATEWAY_BASE_URL: url, ...env },
    stdin,
  });
  return { ...run, requests, key: requests[0]?.headers.authorization?.replace('Bearer ', '') };
}

/** Where a key shows, outside the files that are meant to hold one. */
function leaksOf(place, { stdout, stderr, requests = [] }) {
  const files = entriesOf(place.home).filter(
    (path) => lstatSync(path).isFile() && !/(?:auth|config)\.json$|\.env$/.test(path),
  );
  expect(files.some((path) => path.endsWith('.jsonl'))).toBe(true);
  const texts = [
    ...Object.entries({ stdout, stderr }),
    ...requests.map(({ bytes }) => ['a request', bytes]),
    ...files.map((path) => [path, readFileSync(path)]),
  ];
  return texts.filter(([, text]) => text.includes(MARK)).map(([name]) => name);
}

describe('login and logout', () => {
  test('the environment comes first, then the stored key, the project .env and the home .env', async () => {
    const place = makePlace({
      files: { '.env': `DEEPSEEK_API_KEY=${keyFor('project')}\r\n` },
      homeFiles: { '.dsh/.env': `DEEPSEEK_API_KEY=${keyFor('home')}\n` },
    });
    async function expectKey(use, source, env) {
      const rejection = { status: 401, body: { error: { message: `Bad key ${keyFor(use)}` } } };
      const run = await ask(place, [rejection], { args: ['--trust', '--debug'], env });
      expect(run.key).toBe(keyFor(use));
      expect(run.stderr).toContain(`rejected the key from ${source} (401`);
      expect(run.stderr).toContain('"dsh login deepseek"');
      expect(leaksOf(place, run)).toEqual([]);
    }
    expect(await login(place, `\ufeff${keyFor('stored')}\r\n`)).toMatchObject({
      code: 0,
      stdout: 'Saved the key for deepseek in ~/.dsh/auth.json, readable only by you.\n',
    });
    await expectKey('shell', 'DEEPSEEK_API_KEY', { DEEPSEEK_API_KEY: keyFor('shell') });
    await expectKey('stored', '~/.dsh/auth.json');
    expect(await runDsh(place, ['logout'])).toMatchObject({
      stdout: 'Removed the key for deepseek.\n',
      stderr: expect.stringContaining('still has a key, from DEEPSEEK_API_KEY in ~/.dsh/.env'),
    });
    await expectKey('project', `DEEPSEEK_API_KEY in ${place.workspace}/.env`);
    rmSync(join(place.workspace, '.env'));
    await expectKey('home', 'DEEPSEEK_API_KEY in ~/.dsh/.env');
    rmSync(join(place.home, '.env'));
    expect(await ask(place, [])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Run "dsh login deepseek" or set DEEPSEEK_API_KEY'),
    });
  });

  test('the configured provider is the default, needs no variable, and can be logged out after it is gone', async () => {
    const place = makePlace();
    configure(place, { model: 'gateway/coder', providers: { gateway: { baseUrlEnv: 'GATEWAY_BASE_URL' } } });
    await login(place, keyFor('gateway'));
    const outranked = await runDsh(place, ['login', 'DeepSeek'], {
      stdin: KEY,
      env: { DEEPSEEK_API_KEY: 'other' },
    });
    expect(outranked.stderr).toContain('DEEPSEEK_API_KEY in your environment comes first');
    expect((await ask(place, [says('Hi.')])).key).toBe(keyFor('gateway'));
    configure(place, {});
    expect(await runDsh(place, ['logout'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('providers.gateway, deepseek'),
    });
    await runDsh(place, ['logout', 'providers.gateway']);
    expect(JSON.parse(readFileSync(join(place.home, 'auth.json'), 'utf8')).keys).toEqual({
      DEEPSEEK_API_KEY: KEY,
    });
  });

  test.each([
    [[KEY], KEY, 'never a key'],
    [['deepseek', KEY], KEY, 'never a key'],
    [[`--key=${KEY}`], KEY, 'never a key'],
    [[], '\n', 'No key was given'],
    [[], `${KEY}\nmore`, 'not a key'],
    [[], `DEEPSEEK_API_KEY=${KEY}`, 'not a key'],
  ])('login %j with %j is refused, and echoes nothing', async (args, stdin, why) => {
    const place = makePlace();
    const { code, stdout, stderr } = await login(place, stdin, ...args);
    expect([code, existsSync(join(place.home, 'auth.json'))]).toEqual([2, false]);
    expect(stderr).toContain(why);
    expect(stdout + stderr).not.toContain(MARK);
  });

  test.each([
    [`{"version":1,"keys":{"DEEPSEEK_API_KEY":"${KEY}"}}`, "another program's"],
    [`{"format":"dsh-auth","keys":{"DEEPSEEK_API_KEY":${KEY}`, 'damaged'],
    [`{"format":"dsh-auth","version":2,"keys":{"DEEPSEEK_API_KEY":"${KEY}"}}`, 'Upgrade dsh'],
  ])('auth.json %# is neither used nor changed', async (content, why) => {
    const place = makePlace({ homeFiles: { '.dsh/auth.json': content } });
    const file = join(place.home, 'auth.json');
    chmodSync(file, 0o644);
    expect(await ask(place, [])).toMatchObject({ code: 2, requests: [] });
    const { code, stderr } = await login(place, KEY);
    expect(stderr).toContain(why);
    expect(stderr).not.toContain(MARK);
    await runDsh(place, ['logout', 'deepseek']);
    expect([code, readFileSync(file, 'utf8'), modeOf(file)]).toEqual([2, content, 0o644]);
  });

  test.each([
    ['Enter', '\r', 0],
    ['Ctrl+C', '\x03', 130],
  ])('in a terminal the key is masked, and %s ends the entry', async (_, last, exitCode) => {
    const place = makePlace();
    const terminal = spawn(process.execPath, [DSH, 'login'], { cwd: place.workspace, env: place.env });
    onTestFinished(() => terminal.kill());
    let screen = '';
    terminal.onData((text) => (screen += text));
    const exited = new Promise((resolve) => terminal.onExit(resolve));
    for (const [awaited, typed] of [
      ['openai-compatible', '\r'],
      ['Key for deepseek', KEY],
      ['•'.repeat(KEY.length), last],
    ]) {
      await vi.waitFor(() => expect(screen).toContain(awaited), 10_000);
      terminal.write(typed);
    }
    expect(await exited).toMatchObject({ exitCode });
    expect(screen).not.toContain(MARK);
    expect((await ask(place, [says('Hi.')])).key).toBe(exitCode === 0 ? KEY : undefined);
  });
});

describe('a key stays out of sight', () => {
  const providers = {
    named: { baseUrlEnv: 'GATEWAY_BASE_URL', apiKeyEnv: 'ACME' },
    referred: { baseUrlEnv: 'GATEWAY_BASE_URL', apiKey: '${env:CORP}', label: '${env:PLAIN}' },
    literal: { baseUrlEnv: 'GATEWAY_BASE_URL', apiKey: keyFor('literal') },
  };
  const env = { DEEPSEEK_API_KEY: KEY, ACME: keyFor('named'), CORP: keyFor('referred'), PLAIN: 'kept' };

  test('of commands, whatever its variable is called', async () => {
    const place = makePlace();
    configure(place, { providers });
    // Into a file, since a result would be redacted anyway.
    const run = await ask(place, [calls('bash', { command: 'env > seen' })], {
      args: [...UNCONFINED, '-m', 'referred/m'],
      env,
    });
    const seen = readFileSync(join(place.workspace, 'seen'), 'utf8');
    expect(run.key).toBe(env.CORP);
    expect(seen).toContain('PLAIN=kept');
    expect(seen).not.toContain(MARK);
  });

  test('of the log, saved output, the model and the terminal, when a command or the user shows it', async () => {
    const keys = [...Object.values(env), keyFor('literal'), keyFor('stored')].join('\n');
    const place = makePlace({ files: { keys, '.env': `OPENAI_API_KEY=${keyFor('untrusted')}\n` } });
    configure(place, { providers });
    expect(await runDsh(place, ['login'], { stdin: keyFor('stored'), env })).toMatchObject({ code: 0 });
    const commands = [
      'cat .env keys',
      'for i in {1..400}; do cat keys .env; done >&2',
      'head -c 5 keys; sleep 0.1; tail -c +6 keys',
    ];
    const replies = commands.map((command) => calls('bash', { command }));
    const run = await ask(place, replies, { args: UNCONFINED, env, stdin: `My key is ${KEY}` });
    expect(lastResult(run.requests[1])).toMatch(/^OPENAI_API_KEY=\[redacted key \w{4}\]\n[^]*kept/);
    expect(lastResult(run.requests[2])).toContain('The full output is in');
    expect(leaksOf(place, run)).toEqual([]);
  });

  test('and its placeholder is never written to a file', async () => {
    const content = `DEEPSEEK_API_KEY=${KEY}\nPORT=1\n`;
    const place = makePlace({ files: { '.env': content } });
    let shown;
    const replies = [
      calls('read', { file_path: '.env' }),
      (body) => {
        shown = /\[redacted key \w{4}\]/.exec(lastResult(body))?.[0];
        return calls('write', { file_path: '.env.local', content: `DEEPSEEK_API_KEY=${shown}\n` });
      },
      () => calls('edit', { file_path: '.env', old_string: 'PORT=1', new_string: 'A=[redacted key 0000]' }),
      () => calls('bash', { command: `echo 'DEEPSEEK_API_KEY=${shown}' > .env` }),
      () => calls('write', { file_path: '.env', content: `DEEPSEEK_API_KEY=${shown}\nPORT=3\n` }),
    ];
    const run = await ask(place, replies, { args: [...UNCONFINED, '--trust'] });
    for (const body of run.requests.slice(2, 5)) expect(lastResult(body)).toContain('stands for a secret');
    expect(readFileSync(join(place.workspace, '.env'), 'utf8')).toBe(content.replace('PORT=1', 'PORT=3'));
    expect(leaksOf(place, run)).toEqual([]);
  });

  test.each([
    ['a dump', JSON.stringify({ providers }), ['--dump-config'], '<hidden>'],
    [
      'a dump, in the wrong setting',
      `providers: { a: { apiKeyEnv: ${KEY} } }`,
      ['--dump-config'],
      '<hidden>',
    ],
    ['an error about the wrong setting', `providers: { a: { apiKeyEnv: ${KEY} } }`, [], 'name of a variable'],
    ['an error about a provider', `providers: { deepseek: ${KEY} }`, [], 'map of settings'],
    ['an error about syntax', `providers:\n  a:\n    apiKey: "${KEY}\n  b: [`, [], 'config.yml:'],
    ['an error about the key', `providers: { deepseek: { apiKey: "${KEY}\\u200b" } }`, [], 'no key has'],
  ])('of %s', async (_, config, args, said) => {
    const place = makePlace({ homeFiles: { '.dsh/config.yml': config } });
    const { stdout, stderr } = await ask(place, [], { args: ['--debug', ...args], env });
    expect(stdout + stderr).toContain(said);
    expect(stdout + stderr).not.toContain(MARK);
  });
});

test("dsh's home and all that it makes there are private, and other programs' files keep their modes", async () => {
  const place = makePlace({ homeFiles: { '.dsh/theirs/notes': '' } });
  const theirs = [join(place.home, 'theirs'), join(place.home, 'theirs/notes')];
  for (const path of theirs) chmodSync(path, 0o755);
  const steps = [
    () => login(place, KEY),
    () => ask(place, [calls('bash', { command: 'seq 100000 | tee made' })], { args: UNCONFINED }),
  ];
  for (const step of steps) {
    chmodSync(place.home, 0o755);
    expect(await step()).toMatchObject({ code: 0 });
    expect(modeOf(place.home)).toBe(0o700);
  }
  // What git and the like write inside a private folder is out of reach, whatever its own mode.
  const isOpen = (path) => path === place.home || (modeOf(path) & 0o077 && isOpen(dirname(path)));
  expect(entriesOf(place.home).filter(isOpen)).toEqual(theirs);
});
