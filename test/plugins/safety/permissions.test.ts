import { expect, test } from 'vitest';
import { boot } from '../../support/app.ts';
import { bootProbe, online, unsandboxed } from './probe.ts';

const presetOf = (app) => app.ctx.get('permissions').preset(app.agent).name;

async function usedSession(settings, chosen) {
  const app = await boot({ settings });
  if (chosen) app.ctx.get('permissions').choose(app.agent, chosen);
  await app.prompt();
  await app.close();
  return { place: app.place, resume: app.agent.id };
}

test('the default is workspace-write, which is shown, told to the model and logged once', async () => {
  const app = await boot();
  expect(app.events('permission/preset')).toEqual([]);
  await app.prompt();
  await app.prompt();
  expect(app.events('permission/preset')).toEqual([{ preset: 'workspace-write' }]);
  expect(app.status.get('permission')).toMatchObject({ text: 'workspace-write', warning: false });
  expect(JSON.stringify(app.requests[0].messages)).toContain('Permissions: workspace-write');
});

test('each preset pairs a sandbox mode with an approval policy', async () => {
  const presets = (await boot()).ctx.get('permissions').list();
  expect(presets.map(({ name, sandbox, approval }) => [name, sandbox, approval])).toEqual([
    ['danger-full-access', 'danger-full-access', 'never'],
    ['plan', 'read-only', 'ask'],
    ['read-only', 'read-only', 'ask'],
    ['workspace-write', 'workspace-write', 'ask'],
  ]);
});

test.each(['yolo', 'constructor'])('the unknown name %s lists the valid ones', async (permission) => {
  await expect(boot({ settings: { permission } })).rejects.toThrow(
    /danger-full-access, plan, read-only, workspace-write/,
  );
});

test('a choice holds from the next call, and the model is told', async () => {
  const app = await bootProbe();
  expect(await app.attempt(online('curl x'))).toBe(false);
  app.ctx.get('permissions').choose(app.agent, 'danger-full-access');
  expect(await app.attempt(online('curl x'))).toBe(true);
  expect(app.status.get('permission')).toMatchObject({ text: 'danger-full-access', warning: true });
  expect(JSON.stringify(app.requests.at(-1).messages)).toContain('Permissions: danger-full-access');
});

test.each([
  ['a setting', { permission: 'read-only' }, undefined],
  ['a later choice', {}, 'read-only'],
])('a preset from %s survives a resume', async (_, settings, chosen) => {
  const app = await boot(await usedSession(settings, chosen));
  expect(presetOf(app)).toBe('read-only');
  expect(app.status.get('permission').text).toBe('read-only');
});

test('the command line outranks what the session recorded', async () => {
  const app = await boot({
    ...(await usedSession({ permission: 'plan' })),
    settings: { permission: 'read-only' },
  });
  expect(app.events('permission/preset')).toEqual([{ preset: 'plan' }, { preset: 'read-only' }]);
  expect(presetOf(app)).toBe('read-only');
});

test('danger-full-access has to be chosen again', async () => {
  const session = await usedSession({ permission: 'danger-full-access' });
  const resumed = await boot(session);
  expect(presetOf(resumed)).toBe('workspace-write');
  expect(resumed.notices).toContainEqual({
    level: 'info',
    text: expect.stringContaining('--permission danger-full-access'),
  });
  await resumed.close();
  expect(presetOf(await boot({ ...session, settings: { permission: 'danger-full-access' } }))).toBe(
    'danger-full-access',
  );
});

test('plan refuses writes and grants without asking, whatever the rules allow', async () => {
  const app = await bootProbe({
    settings: { permission: 'plan', allow: ['network'] },
    answers: ['once', 'once'],
  });
  for (const args of [{ writes: [`${app.workspace}/a`] }, online('curl x'), unsandboxed('make')]) {
    expect(await app.attempt(args)).toBe(false);
    expect(app.results().at(-1)).toMatchObject({
      code: 'DENIED',
      text: expect.stringContaining('Plan mode'),
    });
  }
  expect(app.questions).toEqual([]);
  expect(await app.attempt({ command: 'ls', reads: [app.workspace] })).toBe(true);
});

test('plan holds against a listener that allows everything', async () => {
  const allowAll = (ctx) => void ctx.on('tools/pre-execute', () => ({ kind: 'allow' }), { prepend: true });
  const app = await bootProbe({ settings: { permission: 'plan' }, plugins: [allowAll] });
  expect(await app.attempt({ writes: [`${app.workspace}/a`] })).toBe(false);
});
