// The ways in which macOS and Windows run commands, with no sandbox, on this machine's bash and PowerShell.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bash, powerShell } from '../../../src/plugins/tools/shell/interpreters.ts';
import { spawningShell } from '../../../src/plugins/tools/shell/spawning.ts';
import { findProgram } from '../../../src/util/programs.ts';
import { testWith } from '../../support/needs.ts';
import { pretendPlatform } from '../../support/platform.ts';
import { bootShell, PATIENCE, sleeper } from '../../support/shell.ts';

const settings = { permission: 'danger-full-access' };

describe('the supervisor without /proc', () => {
  const boot = () => (pretendPlatform('darwin'), bootShell({ settings, env: { BASH_COMPAT: '3.2' } }));

  test('commands get their output, their status and a group of their own', async () => {
    const app = await boot();
    expect(await app.sh('echo "[$dsh_code]"; kill -0 -- -$$; exit 3')).toBe('[]\n[exit code: 3]');
    const left = sleeper();
    expect(await app.sh(`${left.command} & wait`, { timeoutMs: 200 })).toContain('timed out');
    await expect.poll(left.isRunning, PATIENCE).toBe(false);
  });

  test('what earlier commands left running ends with the agent', async () => {
    const app = await boot();
    const left = [sleeper(), sleeper()];
    for (const { command } of left) await app.sh(`${command} >/dev/null 2>&1 &`);
    await app.sh('true');
    await expect.poll(() => left.every(({ isRunning }) => isRunning()), PATIENCE).toBe(true);
    await app.agent.dispose();
    await expect.poll(() => left.some(({ isRunning }) => isRunning()), PATIENCE).toBe(false);
  });
});

async function spawning(interpreter) {
  const app = await bootShell({ settings, env: { SOME_API_KEY: 'secret', GREETING: 'héllo' } });
  const shell = spawningShell({ host: app.ctx.host, sandbox: app.ctx.get('sandbox') }, () => interpreter);
  onTestFinished(() => shell.close());
  async function run(script, options) {
    const output = { stdout: '', stderr: '' };
    const onOutput = (bytes, stream) => (output[stream] += bytes);
    const { exited } = await shell.start(
      { agent: app.agent, grants: [] },
      { script, cwd: app.workspace, onOutput, ...options },
    );
    return { ...(await exited), ...output };
  }
  return { ...app, shell, run };
}

describe('a process for each command', () => {
  const start = () => spawning(bash(findProgram('bash', process.env.PATH)));

  test('a long script gets its folder and the scrubbed variables, and leaves no file', async () => {
    const { run, workspace, home } = await start();
    const script = `# ${'long '.repeat(20_000)}\necho "$PWD $GREETING [$SOME_API_KEY] $PAGER"; cat; echo oops >&2; exit 3`;
    expect(await run(script)).toEqual({ code: 3, stdout: `${workspace} héllo [] cat\n`, stderr: 'oops\n' });
    expect((await run('seq 200000')).stdout).toMatch(/\n200000\n$/);
    const argv = [process.execPath, '-p', 'process.argv[1]', `it's "$odd"`];
    expect((await run('exit 1', { argv })).stdout).toBe(`it's "$odd"\n`);
    await expect(run('true', { cwd: join(workspace, 'absent') })).rejects.toThrow('There is no folder');
    expect(readdirSync(join(home, 'running'))).toEqual([]);
  });

  test('a child that keeps the pipes does not hold the command, and closing stops what runs', async () => {
    const { run, shell } = await start();
    const lingering = 'until [ -e go ] || [ ! -d "$PWD" ]; do sleep 0.05; done';
    expect(await run(`(${lingering}) & echo back`)).toMatchObject({ code: 0, stdout: 'back\n' });
    const left = sleeper();
    const running = run(`touch go; exec ${left.command}`);
    await expect.poll(left.isRunning, PATIENCE).toBe(true);
    await shell.close();
    expect(await running).toMatchObject({ signal: 'SIGKILL' });
  });
});

testWith('pwsh')('PowerShell passes on text and exit codes', async () => {
  const { run } = await spawning(powerShell(findProgram('pwsh', process.env.PATH)));
  expect(await run(`"$env:GREETING 日本 'a'" # a comment`)).toEqual({
    code: 0,
    stdout: "héllo 日本 'a'\n",
    stderr: '',
  });
  expect(await run(`node -e 'console.log(1); process.exit(7)'`)).toMatchObject({ code: 7, stdout: '1\n' });
  expect(await run(`node -e 'process.exit(7)'; [pscustomobject]@{ Name = 'table' }`)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('table'),
  });
  expect(await run('Get-Item absent')).toMatchObject({ code: 1, stderr: expect.stringContaining('absent') });
  expect(await run('if (')).toMatchObject({ code: 1 });
});

test.each([
  'npm i a\\; other',
  "npm i 'a’; other; ‘'",
  'npm i @(other)',
  'npm i "a`"b',
  'npm i a\rother',
  'npm i \\\nother',
])('with grants, PowerShell is not given %j, which rules read as one command', (script) => {
  const { source } = powerShell('pwsh');
  const grants = [{ kind: 'unsandboxed' }];
  expect(() => source(script, { grants })).toThrow('cannot contain');
  expect(source(script, { grants: [] })).toContain(script);
  expect(source('npm i .\\a', { grants })).toContain('npm i .\\a');
});
