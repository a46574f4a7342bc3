import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test, vi } from 'vitest';
import { boot, calls, says } from '../../support/app.ts';
import { DSH, runDsh, startDsh } from '../../support/command.ts';
import { logsOf, makePlace, writeFiles } from '../../support/folders.ts';
import { serveModel } from '../../support/model-server.ts';
import { runsWorkflow } from '../../support/scripts.ts';

const STAND_IN = fileURLToPath(new URL('../../support/other-agent.js', import.meta.url));
const WAIT = { timeout: 15_000 };

function install(folder, name) {
  writeFiles(folder, { [name]: `#!/bin/sh\nexec "${process.execPath}" "${STAND_IN}" "$@"\n` });
  chmodSync(join(folder, name), 0o755);
}

/** The real programs must never be found, so the path holds only these and the system's own. */
function placeWith(...names) {
  const place = makePlace({ parent: '/var/tmp', git: true });
  const bin = join(place.root, 'bin');
  mkdirSync(bin);
  for (const name of names) install(bin, name);
  place.env.PATH = [bin, '/usr/bin', '/bin'].join(delimiter);
  return { ...place, bin };
}

const task = (tool, steps, more) =>
  calls(tool, {
    description: 'Try it',
    prompt: typeof steps === 'string' ? steps : JSON.stringify(steps),
    ...more,
  });
const toolsOf = (app) =>
  app.ctx
    .get('tools')
    .list(app.agent)
    .map(({ name }) => name);

function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
const pidsIn = ({ workspace }) =>
  vi.waitFor(() => JSON.parse(readFileSync(join(workspace, 'pids'), 'utf8')), WAIT);

describe.each([
  { tool: 'subagent_codex', program: 'codex', title: 'Codex', key: 'OPENAI_API_KEY' },
  { tool: 'subagent_claude_code', program: 'claude', title: 'Claude Code', key: 'ANTHROPIC_API_KEY' },
])('$title', ({ tool, program, title, key }) => {
  const allow = [`unsandboxed(${tool})`];
  const start = (steps, { settings, more, ...options } = {}) =>
    boot({
      place: placeWith(program),
      model: [task(tool, steps, more)],
      settings: { allow, ...settings },
      ...options,
    });

  test('starts after a question that says what it means, and a rewind undoes its work', async () => {
    const steps = [
      { noise: 'Welcome!' },
      { say: 'Starting.' },
      { sh: 'echo x > made.txt' },
      { say: 'Made it.' },
    ];
    const app = await start(steps, { settings: { allow: [] }, answers: ['once'] });
    await app.prompt();
    expect(app.questions[0].title).toMatch(
      new RegExp(`^Let ${title} \\(.*/${program}\\) run outside the sandbox`),
    );
    expect(app.questions[0].body.text).toContain('made.txt');
    expect(JSON.stringify(app.questions[0])).toContain(allow[0]);
    expect(app.results()).toMatchObject([{ text: 'Made it.' }]);
    expect(app.events('subagent/end')[0].usage.cacheReadTokens).toBeGreaterThan(0);
    const rewind = app.ctx.get('rewind');
    await rewind.apply(app.agent.session, { point: rewind.points(app.agent.session)[0].seq, scope: 'files' });
    expect(existsSync(join(app.workspace, 'made.txt'))).toBe(false);
  });

  test('gets its own key and a mode that still asks, but no other secret', async () => {
    const env = {
      OPENAI_API_KEY: 'sk-openai-canary',
      ANTHROPIC_API_KEY: 'sk-ant-canary',
      GITHUB_TOKEN: 'gh-canary',
    };
    const app = await start([{ tell: 'seen' }], { env });
    await app.prompt();
    const seen = JSON.parse(app.read('seen'));
    expect(Object.keys(env).filter((name) => seen.env[name])).toEqual([key]);
    expect(JSON.stringify([seen.thread, seen.args])).toMatch(/"sandbox":"workspace-write"|mode=acceptEdits/);
  });

  test('its requests go to the rules, and then to the user under its name', async () => {
    const steps = [{ ask: 'git push' }, { ask: 'make install' }];
    const app = await start(steps, { settings: { deny: ['bash(git push *)'] }, answers: ['once'] });
    await app.prompt();
    expect(app.questions).toMatchObject([
      { title: `Let ${title} run this command?`, body: { text: 'make install' } },
    ]);
    expect(app.results()[0].text).toBe('Allowed.');
  });

  test('with nobody to ask, its request is refused', async () => {
    const app = await start([{ ask: 'make install' }]);
    await app.prompt();
    expect(app.results()[0].text).toBe('Refused.');
  });

  test.each([
    [{ fail: 'Not logged in' }, 'Not logged in'],
    [{ crash: 'out of luck' }, 'exited with status 1 (Error: out of luck)'],
    [{ sh: 'kill -9 $PPID' }, 'killed by SIGKILL'],
  ])('%j gives an error with its partial work', async (step, cause) => {
    const app = await start([{ say: 'Half done.' }, step]);
    await app.prompt();
    expect(app.results()[0].code).toBe('SUBAGENT_FAILED');
    expect(app.results()[0].text).toContain(cause);
    expect(app.results()[0].text).toContain('Half done.');
  });

  test('its steps count towards the budget', async () => {
    const steps = [{ say: 'One.' }, { say: 'Two.' }, { ask: 'never answered' }];
    const answers = [
      (_, signal) => new Promise((resolve) => signal.addEventListener('abort', () => resolve())),
    ];
    const app = await start(steps, { settings: { maxSteps: 3 }, answers });
    await app.prompt();
    expect(app.events('budget/spent')).toHaveLength(1);
    expect(app.events('subagent/end')[0].stopReason).toBe('aborted');
  });
});

describe('any program', () => {
  const settings = { allow: ['unsandboxed(subagent_codex)'] };

  test.each([
    [{}, /nobody is there to ask/],
    [{ ...settings, permission: 'plan' }, /read-only/],
    [{ ...settings, permission: 'read-only' }, /read-only/],
    [{ ...settings, deny: ['unsandboxed'] }, /deny rule/],
  ])('does not start under %j', async (given, reason) => {
    const app = await boot({
      place: placeWith('codex'),
      settings: given,
      model: [task('subagent_codex', [{ tell: 'ran' }])],
    });
    await app.prompt();
    expect(app.results()).toMatchObject([{ code: 'DENIED', text: expect.stringMatching(reason) }]);
    expect(existsSync(join(app.workspace, 'ran'))).toBe(false);
  });

  test('is offered on demand, and only if it is installed outside the workspace', async () => {
    const place = placeWith('codex');
    install(join(place.workspace, 'bin'), 'claude');
    install(join(place.workspace, 'bin'), 'linked');
    symlinkSync(join(place.workspace, 'bin/linked'), join(place.bin, 'linked'));
    const env = { PATH: join(place.workspace, 'bin') + delimiter + place.env.PATH };
    const app = await boot({ place, env, settings: { otherAgents: { linked: {} } } });
    await app.prompt();
    expect(toolsOf(app).filter((name) => /codex|claude|linked|acp|sdk/.test(name))).toEqual([
      'subagent_codex',
    ]);
    expect(JSON.stringify(app.events('request/header')[0].header.tools)).not.toContain('subagent_codex');
    expect(JSON.stringify(app.requests[0].messages)).toContain('give a task to Codex');
    expect(app.notices.map(({ text }) => text).join()).toContain('needs the program "linked"');
  });

  test('does not run from a folder that --add-dir opened', async () => {
    const place = placeWith('codex');
    const app = await boot({
      place,
      settings: { ...settings, addDir: [place.bin] },
      model: [task('subagent_codex', [])],
    });
    await app.prompt();
    expect(app.results()[0].text).toContain('lies where commands can write');
  });

  test('what it changes in the background is covered by rewind', async () => {
    const steps = [{ sh: 'sleep 0.3; echo x > late.txt' }, { say: 'Made it.' }];
    const app = await boot({
      place: placeWith('codex'),
      settings,
      model: [task('subagent_codex', steps, { run_in_background: true })],
    });
    await app.prompt();
    await app.agent.settled();
    const rewind = app.ctx.get('rewind');
    const { files } = await rewind.preview(app.agent.session, {
      point: rewind.points(app.agent.session)[0].seq,
      scope: 'files',
    });
    expect(files).toMatchObject([{ path: 'late.txt', action: 'delete' }]);
  });

  test.each([
    ['Esc', (app) => app.agent.cancel('user')],
    ['a narrower preset', (app) => app.ctx.get('permissions').choose(app.agent, 'plan')],
  ])('%s leaves no process, even one that ignores it', async (_, stop) => {
    const app = await boot({
      place: placeWith('codex'),
      settings,
      model: [task('subagent_codex', [{ hang: 'pids' }])],
    });
    const turn = app.prompt();
    const pids = await pidsIn(app);
    stop(app);
    await turn;
    await vi.waitFor(() => expect(pids.filter(isRunning)).toEqual([]), WAIT);
  });

  test('the time budget ends it, although its parent is idle', async () => {
    const model = [task('subagent_codex', [{ hang: 'pids' }], { run_in_background: true })];
    const app = await boot({ place: placeWith('codex'), settings: { ...settings, maxTime: 1 }, model });
    await app.prompt();
    await app.agent.settled();
    expect(app.events('budget/spent')).toHaveLength(1);
  });

  test.each([
    ['codex', 'subagent_codex', [{ say: 'One.' }], 1],
    ['claude', 'subagent_claude_code', [{ say: 'One.' }, { crash: 'before its bill' }], 1],
    ['claude', 'subagent_claude_code', [{ say: 'One.' }], 0],
  ])(
    'a cost budget passes as kept only if the cost is known: %s, %s, %j',
    async (program, tool, steps, spent) => {
      const place = placeWith(program);
      const { env } = await serveModel([task(tool, steps), says('Done.')]);
      const args = [
        '-p',
        'Go.',
        '--allow',
        `unsandboxed(${tool})`,
        '--max-cost',
        '5',
        '--output-format',
        'json',
      ];
      expect(JSON.parse((await runDsh(place, args, { env })).stdout)).toMatchObject(
        spent ? { status: 'budget', costUsd: null } : { status: 'completed', costUsd: expect.any(Number) },
      );
    },
  );

  test('the death of dsh leaves no process', async () => {
    const place = placeWith('codex');
    const { env } = await serveModel([task('subagent_codex', [{ hang: 'pids' }])]);
    const { child } = startDsh(place, ['-p', 'Go.', '--allow', settings.allow[0]], { env });
    const pids = await pidsIn(place);
    child.kill('SIGKILL');
    await vi.waitFor(() => expect(pids.filter(isRunning)).toEqual([]), WAIT);
  });
});

test.each([
  ['acp', { args: [DSH, 'acp'], passEnv: ['DEEPSEEK_API_KEY'] }],
  ['dsh-sdk', { args: [DSH] }],
])('%s completes a task through dsh itself, whose question reaches the user', async (name, entry) => {
  const tool = `subagent_${name.replace('-', '_')}`;
  const command = 'echo made > made.txt';
  const { env, requests } = await serveModel([
    calls('bash', { command, grants: ['unsandboxed'], justification: 'To try.' }, { text: 'Starting.' }),
    says('Made it.'),
  ]);
  const app = await boot({
    place: placeWith('codex'),
    env,
    settings: {
      allow: [`unsandboxed(${tool})`],
      otherAgents: { [name]: { command: process.execPath, ...entry } },
    },
    model: [task(tool, 'Make the file.')],
    answers: ['once'],
  });
  await app.prompt();
  expect(app.results()).toMatchObject([{ text: 'Made it.' }]);
  expect(app.questions).toMatchObject([{ body: { text: command } }]);
  expect(app.read('made.txt')).toBe('made\n');
  expect(requests[0].bytes.toString()).toContain('Make the file.');
  expect(requests[0].bytes.toString()).not.toContain('give a task to Codex');
});

describe('a program that has answered does not run again', () => {
  const steps = JSON.stringify([{ sh: 'echo x >> runs' }, { say: 'Made it.' }]);
  const workflow = runsWorkflow(`return agent(${JSON.stringify(steps)}, { provider: 'codex' })`);
  const settings = { allow: ['unsandboxed(subagent_codex)'] };

  /** Leaves the log as a kill would while the program is being shut down. */
  async function killedAfter(call) {
    const place = placeWith('codex');
    const app = await boot({ place, settings, model: [call] });
    let log;
    app.ctx.on('subagent/change', (_, hasEnded) => hasEnded && (log = readFileSync(logsOf(place)[0])));
    await app.prompt();
    await app.close();
    writeFileSync(logsOf(place)[0], log);
    return { place, settings, resume: app.agent.id };
  }

  test('after a kill, since the model gets its answer', async () => {
    const app = await boot(await killedAfter(task('subagent_codex', steps)));
    await app.prompt();
    expect(JSON.stringify(app.requests[0].messages)).toMatch(/finished\\nIts last message:\\nMade it/);
  });

  test('after a kill in a workflow', async () => {
    const app = await boot({ ...(await killedAfter(workflow)), model: [workflow] });
    await app.prompt();
    expect(JSON.parse(app.results().at(-1).text)).toEqual({ agents: 1, reused: 1, result: 'Made it.' });
    expect(app.read('runs')).toBe('x\n');
  });

  test('after an interruption of a workflow', async () => {
    const app = await boot({ place: placeWith('codex'), settings, model: [workflow, workflow] });
    app.ctx.on('session/event', (_, { type }) => {
      if (type === 'subagent/answer') queueMicrotask(() => app.agent.cancel('user'));
    });
    await app.prompt();
    await app.prompt();
    expect(JSON.parse(app.results().at(-1).text)).toMatchObject({ reused: 1, result: 'Made it.' });
    expect(app.read('runs')).toBe('x\n');
  });
});
