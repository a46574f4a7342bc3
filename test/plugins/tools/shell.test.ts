import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { calls } from '../../support/app.ts';
import { startDsh } from '../../support/command.ts';
import { makePlace, writeFiles } from '../../support/folders.ts';
import { serveModel } from '../../support/model-server.ts';
import { testWith, testWithSandbox as test } from '../../support/needs.ts';
import { bootShell, PATIENCE, sleeper } from '../../support/shell.ts';

async function start(app, script) {
  const chunks = { stdout: [], stderr: [] };
  const onOutput = (bytes, stream) => chunks[stream].push(bytes);
  const running = await app.ctx.get('shell').start({ agent: app.agent, grants: [] }, { script, onOutput });
  const text = (stream) => Buffer.concat(chunks[stream]).toString();
  const done = running.exited.then((exit) => ({ ...exit, stdout: text('stdout'), stderr: text('stderr') }));
  return { ...running, text, done };
}

const run = async (app, script) => (await start(app, script)).done;
const sequence = (count) => Array.from({ length: count }, (_, n) => `${n + 1}\n`).join('');
const digest = (text) => createHash('sha1').update(text).digest('hex');

describe.each(['workspace-write', 'danger-full-access'])('under %s', (permission) => {
  const boot = () => bootShell({ settings: { permission } });

  test('each command is a fresh shell that leads its own process group, with no input and no terminal', async () => {
    const app = await boot();
    await run(app, 'export LEFT=over; cd /');
    const script = `echo "$0 [$LEFT] $PWD"; cat; ls /proc/$$/fd >fds; xargs <fds; read -a stat </proc/$$/stat; echo $((stat[4] == $$)) \${stat[6]}`;
    expect((await run(app, `${script}; grep SigIgn /proc/self/status`)).stdout).toMatch(
      new RegExp(`^bash \\[] ${app.workspace}\n0 1 2( 3)?\n1 0\nSigIgn:\t0+\n$`),
    );
  });

  test('a signal is told from an exit code that looks like one', async () => {
    const app = await boot();
    for (const signal of ['SIGKILL', 'SIGTERM', 'SIGINT', 'SIGPIPE'])
      expect(await run(app, `kill -s ${signal} $$`)).toEqual({ signal, stdout: '', stderr: '' });
    expect(await run(app, 'exit 137')).toMatchObject({ code: 137 });
  });

  test('commands run side by side, and no byte is lost, moved or mixed up', async () => {
    const app = await boot();
    const counts = [1, 10, 9000, 13_000, 200_000, 300_000];
    const all = () => Promise.all(counts.map((count) => run(app, `seq ${count}; seq ${count + 1} >&2`)));
    const expected = counts.map((count) => [digest(sequence(count)), digest(sequence(count + 1))]);
    for (let round = 0; round < 3; round++)
      expect((await all()).map(({ stdout, stderr }) => [digest(stdout), digest(stderr)])).toEqual(expected);
  });

  test('a child that keeps the pipes lives on, without holding the command or reaching the next', async () => {
    const app = await boot();
    const noisy = 'until [ -e go ]; do sleep 0.01; done; seq 100000 && touch survived';
    expect(await run(app, `(${noisy}) & echo back`)).toMatchObject({ code: 0, stdout: 'back\n' });
    expect((await run(app, 'touch go; until [ -e survived ]; do sleep 0.01; done; echo next')).stdout).toBe(
      'next\n',
    );
    expect(await run(app, 'yes & sleep 0.01')).toMatchObject({ code: 0 });
  });

  test('stopping ends the whole group, by force if need be', async () => {
    const app = await boot();
    const [polite, stubborn] = [sleeper(), sleeper()];
    const [first, second] = await Promise.all([
      start(app, `${polite.command} & wait`),
      start(app, `trap '' TERM; ${stubborn.command}; :`),
    ]);
    await expect.poll(() => polite.isRunning() && stubborn.isRunning(), PATIENCE).toBe(true);
    first.stop();
    second.stop();
    expect([(await first.done).signal, (await second.done).signal]).toEqual(['SIGTERM', 'SIGKILL']);
    await expect.poll(() => polite.isRunning() || stubborn.isRunning(), PATIENCE).toBe(false);
  });

  test('it recovers when a command kills the shells above it', async () => {
    const app = await boot();
    const [first, second] = [sleeper(), sleeper()];
    expect(await run(app, `kill -9 $PPID; ${first.command}`)).toMatchObject({ signal: 'SIGKILL' });
    // The supervisor is this test's own. In a sandbox it is process 1, which cannot be killed.
    const supervisor = '$(cut -d" " -f4 /proc/$PPID/stat)';
    await run(app, `${second.command} & s=${supervisor}; kill -9 $s; [ $s = 1 ] && kill $!; wait`);
    expect(await run(app, 'echo fine')).toMatchObject({ code: 0, stdout: 'fine\n' });
    await expect.poll(() => first.isRunning() || second.isRunning(), PATIENCE).toBe(false);
  });

  test('everything ends with the agent, and leaves no files', async () => {
    const app = await boot();
    const left = sleeper();
    await run(app, `timeout 60 ${left.command} >/dev/null 2>&1 &`);
    await expect.poll(left.isRunning, PATIENCE).toBe(true);
    await app.agent.dispose();
    await expect.poll(left.isRunning, PATIENCE).toBe(false);
    expect(readdirSync(join(app.home, 'running'))).toEqual([]);
    expect(app.errors).toEqual([]);
  });
});

test("the user's commands share one shell, even if they start at once, and the model's have another", async () => {
  const app = await bootShell({ settings: { permission: 'danger-full-access' } });
  async function supervisorOf(isUsers) {
    let text = '';
    const caller = { agent: app.agent, grants: isUsers ? [{ kind: 'unsandboxed' }] : [] };
    const command = {
      script: 'cut -d" " -f4 /proc/$PPID/stat',
      isUsers,
      onOutput: (bytes) => (text += bytes),
    };
    await (
      await app.ctx.get('shell').start(caller, command)
    ).exited;
    return Number(text);
  }
  const [first, second, models] = await Promise.all([true, true, false].map(supervisorOf));
  expect([first === second, first === models]).toEqual([true, false]);
});

test('a command cannot change the pipes that dsh opens', async () => {
  const app = await bootShell();
  const tamper =
    'pipe=$(readlink /proc/$$/fd/1); ln -sf ~/target $pipe || rm $pipe || chmod 0 $pipe || echo refused';
  expect((await run(app, tamper)).stdout).toBe('refused\n');
});

test('a narrower mode ends what runs under a wider one', async () => {
  const app = await bootShell();
  const left = sleeper();
  const running = await start(app, left.command);
  await expect.poll(left.isRunning, PATIENCE).toBe(true);
  app.ctx.get('permissions').choose(app.agent, 'read-only');
  expect((await running.done).signal).toBe('SIGKILL');
  await expect.poll(left.isRunning, PATIENCE).toBe(false);
  expect((await run(app, 'touch new')).stderr).toContain('Read-only');
});

test('a sandbox that has been replaced ends once nothing runs in it', async () => {
  const app = await bootShell({ git: true });
  await run(app, 'true');
  const before = readdirSync(join(app.home, 'running'));
  app.git('config', 'host.set', 'yes');
  await run(app, 'true');
  const remaining = () => readdirSync(join(app.home, 'running')).filter((name) => before.includes(name));
  await expect.poll(() => remaining().length, PATIENCE).toBe(before.length - 1);
});

describe.each([
  ['bubblewrap', 'bubblewrap', ''],
  ['landlock', 'unshare', 'plugins: [{ id: bwrap, disabled: true }]'],
  ['no sandbox', 'unshare', 'permission: danger-full-access'],
])('with %s', (_, requirement, config) => {
  testWith(requirement)('commands die when dsh is killed', async () => {
    const [background, foreground] = [sleeper(), sleeper()];
    const model = await serveModel([
      calls('bash', { command: `timeout 60 ${background.command} & ${foreground.command}` }),
    ]);
    const place = makePlace();
    writeFiles(place.home, { 'config.yml': config });
    const { child } = startDsh(place, ['-p', 'Go.'], { env: model.env });
    await expect.poll(() => background.isRunning() && foreground.isRunning(), PATIENCE).toBe(true);
    child.kill('SIGKILL');
    await expect.poll(() => background.isRunning() || foreground.isRunning(), PATIENCE).toBe(false);
  });
});
