import { expect } from 'vitest';
import { textOf } from '../../../src/contracts/message.ts';
import { callsAll } from '../../support/app.ts';
import { writeFiles } from '../../support/folders.ts';
import { testWithSandbox as test } from '../../support/needs.ts';
import { bootShell, PATIENCE, sleeper } from '../../support/shell.ts';

const BACKGROUND = { run_in_background: true };
const waitFor = (file) => `until [ -e ${file} ]; do sleep 0.02; done`;
const notices = (app) =>
  app
    .events('user/message')
    .filter(({ source }) => source.name === 'jobs')
    .map(textOf);
const statusOf = (app, id) => app.ctx.get('jobs').get(app.agent, id).status;

test('a job is started, read, listed and killed', async () => {
  const app = await bootShell();
  const job = sleeper();
  const output = async (args) => (await app.call('job_output', { job_id: 'bash-1', ...args })).text;
  expect(await app.sh(`echo up; ${job.command}`, BACKGROUND)).toBe('started background job bash-1');
  await expect.poll(job.isRunning, PATIENCE).toBe(true);
  expect(await output({ wait: true, timeout_ms: 100 })).toBe('up\n[status: running]');
  expect(await output()).toBe('(no new output)\n[status: running]');
  expect((await app.call('job_list')).text).toBe(`bash-1 [running] echo up; ${job.command}`);
  expect((await app.call('job_kill', { job_id: 'bash-1' })).text).toBe('stopping job bash-1');
  expect(await output({ wait: true })).toBe('(no new output)\n[status: killed, killed by signal: SIGTERM]');
  expect(notices(app)).toEqual([]);
  expect(await output({ job_id: 'bash-9' })).toMatch(/no job "bash-9".*The jobs are: bash-1/);
});

test('an end is told once to a busy agent, and not at all if the agent was waiting for it', async () => {
  const app = await bootShell();
  await app.turn(
    callsAll(
      ['bash', { command: 'exit 2', ...BACKGROUND }],
      ['bash', { command: 'exit 0', ...BACKGROUND }],
      ['bash', { command: 'sleep 0.5', ...BACKGROUND }],
      ['job_output', { job_id: 'bash-3', wait: true }],
      ['bash', { command: 'true' }],
      ['job_output', { job_id: 'bash-2', wait: true }],
    ),
  );
  await app.prompt();
  expect(notices(app)).toEqual([expect.stringContaining('bash-1 ended: failed, exit code: 2')]);
});

test('ends wake an idle agent three times, and then wait for the user', async () => {
  const app = await bootShell();
  await app.turn(
    callsAll(...[1, 2, 3, 4, 5].map((n) => ['bash', { command: waitFor(`go${n}`), ...BACKGROUND }])),
  );
  async function end(n) {
    writeFiles(app.workspace, { [`go${n}`]: '' });
    await expect.poll(() => statusOf(app, `bash-${n}`), PATIENCE).toBe('completed');
    await app.agent.idle();
    return notices(app).length;
  }
  expect([await end(1), await end(2), await end(3), await end(4)]).toEqual([1, 2, 3, 3]);
  await app.prompt();
  expect(await end(5)).toBe(5);
});

test('past the limit a job is refused before it starts, and a slow command is stopped', async () => {
  const rows = [
    { id: 'jobs', config: { maxLive: 1 } },
    { id: 'bash', config: { backgroundAfterMs: 100 } },
  ];
  const app = await bootShell({ rows });
  await app.bash('sleep 50', BACKGROUND);
  expect((await app.bash('touch ran', BACKGROUND)).code).toBe('TOO_MANY_JOBS');
  expect(await app.sh('sleep 50')).toContain('[timed out after 100ms]');
  expect(() => app.read('ran')).toThrow('ENOENT');
});

test('jobs die with their agent, and their ids are not used again after a resume', async () => {
  const app = await bootShell();
  const job = sleeper();
  await app.bash(job.command, BACKGROUND);
  await expect.poll(job.isRunning, PATIENCE).toBe(true);
  await app.close();
  await expect.poll(job.isRunning, PATIENCE).toBe(false);
  expect(app.errors).toEqual([]);
  const resumed = await bootShell({ place: app.place, resume: app.agent.id });
  expect(await resumed.sh('sleep 50', BACKGROUND)).toBe('started background job bash-2');
});

test('a narrower mode ends a job, and tells the user and the agent without waking it', async () => {
  const app = await bootShell();
  await app.sh(sleeper().command, BACKGROUND);
  const asked = app.requests.length;
  app.ctx.get('permissions').choose(app.agent, 'read-only');
  await expect.poll(() => statusOf(app, 'bash-1'), PATIENCE).toBe('killed');
  expect([app.notices.at(-1).text, app.requests.length]).toEqual([
    expect.stringMatching(/^Closed bash-1/),
    asked,
  ]);
  expect((await app.call('job_list')).text).toContain('[killed, closed when the permissions were narrowed]');
  expect(notices(app)).toEqual([expect.stringContaining('more freedom than read-only allows')]);
});
