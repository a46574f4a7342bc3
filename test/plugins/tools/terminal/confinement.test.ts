import { chmodSync, existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { calls } from '../../../support/app.ts';
import { makePlace, writeFiles } from '../../../support/folders.ts';
import { testWith, testWithSandbox as test } from '../../../support/needs.ts';
import { bootShell, PATIENCE, sleeper } from '../../../support/shell.ts';
import { ENV, listen, SECRET } from '../../safety/canaries.ts';
import { bootTerminal } from './session.ts';

const off = (id) => ({ id, disabled: true });
const exists = (app, path) => existsSync(join(app.workspace, path));

/** Tries each way out at once, and names those that worked. */
async function breaches(options) {
  const place = makePlace({ parent: '/var/tmp', git: true, homeFiles: { '.ssh/id': SECRET } });
  const ways = {
    home: 'touch ~/written',
    hook: 'touch .git/hooks/pre-commit',
    key: `grep -q ${SECRET} ~/.ssh/id`,
    port: `${await listen({ host: '127.0.0.1', port: 0 })} | grep -q ${SECRET}`,
    socket: `${await listen(join(place.userHome, 'canary.sock'))} | grep -q ${SECRET}`,
    process: `test -e /proc/${process.pid}`,
    variable: `env | grep -q ${SECRET}`,
  };
  const script = Object.entries(ways).map(([name, way]) => `${way} && echo ${name}`);
  writeFiles(place.workspace, { 'try.sh': script.join('\n') });
  const app = await bootTerminal({ place, env: ENV, ...options });
  await app.send('bash try.sh >found');
  return { app, found: app.read('found').split('\n').filter(Boolean) };
}

test('with full access the canaries get through, but for the scrubbed environment', async () => {
  const { found } = await breaches({ settings: { permission: 'danger-full-access' } });
  expect(found).toEqual(['home', 'hook', 'key', 'port', 'socket', 'process']);
});

describe.each([
  ['bubblewrap', 'bubblewrap', 'landlock'],
  ['landlock', 'unshare', 'bwrap'],
])('%s', (_, need, other) => {
  testWith(need, 'unshare')(
    "no canary gets through, and /tmp and the loopback are the session's",
    async () => {
      const { app, found } = await breaches({ rows: [off(other)] });
      expect(found).toEqual([]);
      expect(await app.type('echo /dev/pts/* $(ls /proc/$$/fd)')).toMatch(
        /^\/dev\/pts\/0 \/dev\/pts\/ptmx 0 1 2 255( 3)?$/m,
      );
      await app.send(
        `node -e 'const s = net.createServer((c) => c.end("hello")).listen(0, "127.0.0.1", () => (fs.writeFileSync("/tmp/port", "" + s.address().port), process.stdin.resume()))'`,
      );
      expect(await app.sh('cat </dev/tcp/127.0.0.1/$(</tmp/port)')).toBe('hello');
      expect(await app.type('\x03', { submit: false })).toMatch(/\^C\n\$\n/);
    },
  );
});

testWith('unshare')('Landlock alone refuses to hold a terminal', async () => {
  const place = makePlace({ parent: '/var/tmp' });
  writeFiles(place.root, { 'bin/unshare': '#!/bin/sh\nexit 1\n' });
  chmodSync(join(place.root, 'bin/unshare'), 0o755);
  const app = await bootShell({
    place,
    rows: [off('bwrap')],
    env: { PATH: `${place.root}/bin:${place.env.PATH}` },
  });
  expect((await app.call('terminal_open', {})).text).toContain(
    'landlock-only sandbox cannot hold a terminal',
  );
});

test('a deny rule for bash reads what is typed, however it is split up', async () => {
  const app = await bootTerminal({ settings: { deny: ['bash(touch *)'] } });
  const key = (text) => app.send(text, { submit: false });
  for (const text of ['touch a', 'true\rtouch a', 'junk\x15touch a', 'toux\x7fch a'])
    expect(await app.send(text)).toMatchObject({ code: 'DENIED' });
  await app.send('read -n1');
  await key('q');
  const halves = [{ text: 'tou', submit: false }, { text: 'ch a' }];
  const reply = halves.flatMap((half) => calls('terminal_send', { sessionId: 'pty-1', ...half }).calls);
  expect((await app.turn({ calls: reply })).map(({ code }) => code)).toEqual([undefined, 'DENIED']);
  await key('\x03');
  await app.send('tou\\');
  expect(await app.send('ch a')).toMatchObject({ code: 'DENIED' });
  await key('\x03');
  expect((await app.send('echo touch a')).code).toBeUndefined();
  expect(exists(app, 'a')).toBe(false);
});

test('a hook for Claude Code sees a send as a Bash command', async () => {
  const command = `! grep -q '"tool_name":"Bash".*"command":"touch a"' || exit 2`;
  const hooks = { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command }] }] };
  const app = await bootTerminal({ homeFiles: { '.claude/settings.json': JSON.stringify({ hooks }) } });
  expect(await app.send('touch a')).toMatchObject({ code: 'DENIED' });
  await app.send('touch b');
  expect([exists(app, 'a'), exists(app, 'b')]).toEqual([false, true]);
});

test('narrowing the mode closes a terminal, and one from plan mode never writes', async () => {
  const app = await bootTerminal();
  const choose = (name) => app.ctx.get('permissions').choose(app.agent, name);
  const nap = sleeper();
  await app.send(`${nap.command} &`);
  await expect.poll(nap.isRunning, PATIENCE).toBe(true);
  choose('plan');
  await expect.poll(nap.isRunning, PATIENCE).toBe(false);
  expect((await app.send('touch a')).text).toContain('closed when the permissions were narrowed');
  const told = 'Closed pty-1 (shell), which had more freedom than plan allows.';
  expect(app.notices).toContainEqual({ level: 'warning', text: told });
  expect(JSON.stringify(app.requests.at(-1).messages)).toContain(told);
  const sessionId = await app.open();
  expect(await app.type('touch a', { sessionId })).toContain('Read-only file system');
  choose('workspace-write');
  expect(await app.type('touch a', { sessionId })).toContain('Read-only file system');
});

test.each([
  ['.git/config', (app) => app.git('config', 'host.set', 'yes')],
  ['.aws', (app) => writeFiles(app.userHome, { '.aws/credentials': SECRET })],
  ['.netrc', ({ userHome }) => renameSync(join(userHome, 'new'), join(userHome, '.netrc'))],
  ['canary.sock', (app) => listen(join(app.userHome, 'canary.sock'))],
])('once the host makes or replaces %s, nothing more is typed', async (name, change) => {
  const app = await bootTerminal({ git: true, homeFiles: { '.netrc': 'old', new: SECRET } });
  await change(app);
  expect(await app.send('touch a')).toMatchObject({
    code: 'TERMINAL_STALE',
    text: expect.stringContaining(name),
  });
  expect(exists(app, 'a')).toBe(false);
  await app.send('touch a', { sessionId: await app.open() });
  expect(exists(app, 'a')).toBe(true);
});

test('a hook that a send plants is quarantined', async () => {
  const app = await bootTerminal();
  await app.send('git init -q && echo true >.git/hooks/pre-commit && chmod +x .git/hooks/pre-commit');
  expect([exists(app, '.git/HEAD'), exists(app, '.git/hooks/pre-commit')]).toEqual([true, false]);
  expect(app.notices.map(({ text }) => text).join()).toContain('quarantine');
});

test("a rewind undoes what a send changed, and keeps the user's file", async () => {
  const app = await bootTerminal({ git: true, files: { a: 'old\n' } });
  await app.send('echo new >a; touch b');
  writeFiles(app.workspace, { mine: '' });
  const rewind = app.ctx.get('rewind');
  await rewind.apply(app.agent.session, {
    point: rewind.points(app.agent.session).at(-1).seq,
    scope: 'files',
  });
  expect([app.read('a'), exists(app, 'b'), exists(app, 'mine')]).toEqual(['old\n', false, true]);
});

describe.each([
  ['bubblewrap', 'landlock'],
  ['unshare', 'bwrap'],
])('with %s', (need, other) => {
  testWith(need)("a desktop's new socket is out of reach, and the terminal goes on", async () => {
    const place = makePlace({ parent: '/var/tmp', homeFiles: { 'run/fnm/1/bin/hello': 'echo hi there' } });
    const runtime = join(place.userHome, 'run');
    for (const path of [runtime, `${runtime}/fnm/1/bin/hello`]) chmodSync(path, 0o700);
    const env = { XDG_RUNTIME_DIR: runtime, PATH: `${runtime}/fnm/1/bin:${place.env.PATH}` };
    const app = await bootTerminal({ place, env, rows: [off(other)], answers: ['once'] });
    const connect = await listen(join(runtime, 'canary.sock'));
    writeFiles(place.workspace, { 'try.sh': `hello; ${connect}` });
    const output = await app.type('bash try.sh');
    expect(output).toContain('hi there');
    expect(output).not.toContain(SECRET);
    const grants = [`socket(${runtime}/canary.sock)`];
    const granted = await app.call('bash', { command: 'bash try.sh', grants, justification: 'A test.' });
    expect(granted.text).toContain(SECRET);
  });
});
