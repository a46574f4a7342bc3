import { spawnSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect } from 'vitest';
import { textOf } from '../../../../src/contracts/message.ts';
import { escapeRegExp } from '../../../../src/util/text.ts';
import { calls, callsAll } from '../../../support/app.ts';
import { startDsh } from '../../../support/command.ts';
import { examplesIn } from '../../../support/docs.ts';
import { makePlace, writeFiles } from '../../../support/folders.ts';
import { serveModel } from '../../../support/model-server.ts';
import { testWith, testWithSandbox as test } from '../../../support/needs.ts';
import { bootShell, PATIENCE, sleeper } from '../../../support/shell.ts';
import { bootTerminal, limited } from './session.ts';

const AT_PROMPT = '$\n[wait: stdin_read]';
/** Starts a program that neither ends nor reads, and gives the send's job once it runs. */
async function occupy(app, nap = sleeper()) {
  const { text } = await app.send(nap.command, { run_in_background: true });
  await expect.poll(nap.isRunning, PATIENCE).toBe(true);
  return text.replace('started background job ', '');
}

test('the tools are on demand, and the shell keeps its state on a real terminal', async () => {
  const app = await bootTerminal({ files: { 'src/a': '' } });
  expect(
    app.ctx
      .get('tools')
      .specs(app.agent)
      .map(({ name }) => name)
      .join(),
  ).not.toContain('terminal');
  await app.send('cd src; word="hi!there"');
  expect(await app.type('echo $word *; stty size </dev/tty; tty')).toBe(
    `$ echo $word *; stty size </dev/tty; tty\nhi!there a\n40 160\n/dev/pts/0\n${AT_PROMPT}`,
  );
  expect(app.results().at(-1).card.body.text).toMatch(/pts\/0$/);
  await app.send('cat >tabs <<END\r\n\ta\tb\nEND');
  expect(app.read('src/tabs')).toBe('\ta\tb\n');
  expect(app.status.get('job pty-1').text).toBe('pty-1 running');
  expect(await app.type('exit 3')).toMatch(/exit\n\[failed, exit code: 3\]\n\[wait: session_exit\]$/);
  expect(await app.send('true')).toMatchObject({ code: 'TERMINAL_ENDED' });
  expect((await app.on('read')).text).toContain('hi!there');
  expect(app.requests.at(-1).messages.map(textOf).join()).not.toContain('Background job');
});

testWith('a sandbox (bubblewrap or unshare)', 'python3')(
  'a Python REPL is driven, and interrupted',
  async () => {
    const app = await bootTerminal();
    expect(await app.type('python3 -q')).toMatch(/>>>\n\[wait: stdin_read\]$/);
    await app.send('double = lambda n: n * 2');
    expect(await app.type('double(21)')).toBe('>>> double(21)\n42\n>>>\n[wait: stdin_read]');
    expect(await app.type('\x03', { submit: false })).toContain('KeyboardInterrupt');
    expect(await app.type('\x04', { submit: false })).toContain(AT_PROMPT);
  },
);

test('a program that waits through an event loop is known to want input', async () => {
  const app = await bootTerminal();
  await app.send('node');
  expect(await app.type('6 * 7')).toMatch(/42\n>\n\[wait: stdin_read\]$/);
});

test('jobs can be suspended, resumed, interrupted and killed', async () => {
  const app = await bootTerminal(limited({ idleMs: 300 }));
  const nap = sleeper();
  const seen = async () => (await app.on('read')).text;
  expect(await app.type(nap.command)).toMatch(/\[wait: inferred_idle\]$/);
  await expect.poll(nap.isRunning, PATIENCE).toBe(true);
  await app.on('signal', { signal: 'SIGTSTP' });
  await expect.poll(seen, PATIENCE).toContain('Stopped');
  await app.send('fg');
  await expect.poll(nap.isStopped, PATIENCE).toBe(false);
  await app.send('\x03', { submit: false });
  await expect.poll(nap.isRunning, PATIENCE).toBe(false);
  await app.send(nap.command);
  await expect.poll(nap.isRunning, PATIENCE).toBe(true);
  await app.on('signal', { signal: 'SIGKILL' });
  await expect.poll(seen, PATIENCE).toContain('Killed');
});

test('endless output times out with an excerpt, and the scrollback is read from its end', async () => {
  const app = await bootTerminal(limited({ timeoutMs: 1000 }));
  const flood = await app.type('yes 0123456789');
  expect(flood).toMatch(/bytes omitted[^]*\[wait: timeout\]$/);
  expect(Buffer.byteLength(flood)).toBeLessThan(50_000);
  expect(Buffer.byteLength((await app.on('read', { count: 10_000 })).text)).toBeLessThan(50_000);
  await app.on('signal', { signal: 'SIGINT' });
  await app.send('seq 100');
  await expect
    .poll(async () => (await app.on('read', { offset: 2, count: 2 })).text, PATIENCE)
    .toBe('98\n99\n[2 of 10040 lines; older ones at offset 4; running]');
});

test('a long text arrives whole', async () => {
  const app = await bootTerminal();
  const text = `${'語 and words '.repeat(6)}\n`.repeat(1200);
  await app.send('cat >long');
  await app.send(`${text}\x04`, { submit: false });
  expect(app.read('long')).toBe(text);
});

test('a send in the background is a job, and ending it interrupts only the program', async () => {
  const app = await bootTerminal(limited({ idleMs: 30_000 }));
  const nap = sleeper();
  const job_id = await occupy(app, nap);
  expect(await app.send('true')).toMatchObject({ code: 'TERMINAL_BUSY' });
  await app.call('job_kill', { job_id });
  await expect.poll(nap.isRunning, PATIENCE).toBe(false);
  await app.call('job_output', { job_id, wait: true });
  const [, collected] = await app.turn({
    calls: [
      ...calls('terminal_send', { sessionId: 'pty-1', text: 'echo $((6 * 7))', run_in_background: true })
        .calls,
      ...calls('job_output', { job_id: 'pty-send-3', wait: true }).calls,
    ],
  });
  expect(collected.text).toContain(`42\n${AT_PROMPT}\n[status: completed]`);
});

test('Esc interrupts the program and keeps the terminal', async () => {
  const app = await bootTerminal(limited({ idleMs: 30_000 }));
  const nap = sleeper();
  const sending = app.send(nap.command);
  await expect.poll(nap.isRunning, PATIENCE).toBe(true);
  app.agent.cancel('user');
  await sending;
  await expect.poll(nap.isRunning, PATIENCE).toBe(false);
  expect(await app.type('echo $((6 * 7))')).toContain('42');
});

test('terminals are limited and listed, and closing one kills even its daemons', async () => {
  const app = await bootTerminal(limited({ maxOpen: 2 }));
  expect((await app.call('terminal_open', { cwd: 'none' })).text).toContain(
    `no folder ${app.workspace}/none`,
  );
  await app.open({ name: 'second' });
  expect(await app.call('terminal_open', {})).toMatchObject({ code: 'TOO_MANY_TERMINALS' });
  const nap = sleeper();
  await app.send(`(setsid nohup ${nap.command} >/dev/null &)`);
  await expect.poll(nap.isRunning, PATIENCE).toBe(true);
  await app.on('close');
  expect(nap.isRunning()).toBe(false);
  expect((await app.on('list')).text).toBe('pty-1 [closed] shell\npty-3 [running] second');
});

test('a terminal ends with its agent, and its id means nothing after a resume', async () => {
  const app = await bootTerminal();
  const nap = sleeper();
  await occupy(app, nap);
  await app.close();
  expect(nap.isRunning()).toBe(false);
  const resumed = await bootTerminal({ place: app.place, resume: app.agent.id });
  expect(await resumed.send('true', { sessionId: 'pty-1' })).toMatchObject({
    code: 'UNKNOWN_TERMINAL',
    text: expect.stringContaining('Terminals end when dsh exits'),
  });
});

test("a subagent cannot use its parent's terminal", async () => {
  const app = await bootTerminal();
  const first = app.requests.length;
  const delegating = app.call('subagent', { description: 'Type', prompt: 'Type.', run_in_background: false });
  app.model[first + 1] = calls('terminal_send', { sessionId: 'pty-1', text: 'true' });
  await delegating;
  expect(JSON.stringify(app.requests[first + 2].messages)).toContain('Yours are: none');
});

test.each(['workspace-write', 'danger-full-access'])(
  'under %s, a terminal dies with a killed dsh',
  async (mode) => {
    const nap = sleeper();
    const text = `nohup ${nap.command} & sleep 50`;
    // The built command sees the sockets of other test files, and a new one makes it ask for a new terminal.
    function reply({ messages }) {
      const sessionId = /^opened terminal (\S+)/.exec(messages.at(-1).content)?.[1];
      if (sessionId) return calls('terminal_send', { sessionId, text });
      if (messages.at(-1).role !== 'tool') return calls('terminal_open', {});
      const stale = /after (\S+) opened/.exec(messages.at(-1).content)?.[1];
      return stale && callsAll(['terminal_close', { sessionId: stale }], ['terminal_open', {}]);
    }
    const server = await serveModel(Array(100).fill(reply));
    const place = makePlace({ parent: '/var/tmp' });
    const { child } = startDsh(place, ['-p', 'Go.', '--permission', mode], { env: server.env });
    await expect.poll(nap.isRunning, PATIENCE).toBe(true);
    child.kill('SIGKILL');
    await expect.poll(nap.isRunning, PATIENCE).toBe(false);
  },
);

test('a secret is redacted although colour and the edge of the screen split it', async () => {
  const key = 'sk-canary-0123456789abcdef';
  const app = await bootTerminal({ env: { DEEPSEEK_API_KEY: key } });
  writeFiles(app.workspace, { notes: `${'x'.repeat(150)} ${key}\n` });
  const texts = [await app.type('grep --color canary notes'), (await app.on('read')).text];
  for (const text of [...texts, app.ctx.get('jobs').get(app.agent, 'pty-1').peek()])
    expect(text).toMatch(/x{150} (?!sk-)/);
});

test('without the pty package, opening a terminal says what is missing', () => {
  const { root } = makePlace();
  copyFileSync(createRequire(import.meta.url).resolve('#terminal-relay'), join(root, 'relay.cjs'));
  const input = `${JSON.stringify({ kind: 'start', cwd: root, env: {} })}\n`;
  const { stdout } = spawnSync(process.execPath, [join(root, 'relay.cjs')], { input, encoding: 'utf8' });
  expect(stdout).toContain('@lydell/node-pty is missing');
});

test('an agent without bash gets no terminal', async () => {
  const app = await bootShell({ rows: [{ id: 'bash', disabled: true }] });
  expect(await app.call('terminal_open', {})).toMatchObject({ code: 'NO_TERMINAL' });
});

test('the example in docs/terminals.md stages one hunk with git add -p', async () => {
  const lines = Array.from({ length: 12 }, (_, index) => `${index + 1}\n`).join('');
  const app = await bootShell({ git: true, files: { 'list.txt': lines } });
  writeFiles(app.workspace, { 'list.txt': `first\n${lines}last\n` });
  const [, ...steps] = examplesIn('terminals.md').session.split(/^→ /m);
  expect(steps).toHaveLength(5);
  for (const step of steps) {
    const [call, ...shown] = step.trim().split('\n');
    const [, name, args] = /^(\w+) (.*)/.exec(call);
    const pattern = shown.join('\n').split('…').map(escapeRegExp).join('[^]*');
    expect((await app.call(name, JSON.parse(args))).text).toMatch(new RegExp(`^${pattern}$`));
  }
  expect(app.git('show', ':list.txt')).toBe(`first\n${lines}`);
});
