// Consent to a partial backend. The backend here is real bubblewrap that stops writes and nothing else.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { calls } from '../../support/app.ts';
import { runDsh } from '../../support/command.ts';
import { makePlace, writeFiles } from '../../support/folders.ts';
import { serveModel } from '../../support/model-server.ts';
import { testWith } from '../../support/needs.ts';
import { bootShell } from '../../support/shell.ts';

const test = testWith('bubblewrap');
const OPEN = 'The network is open, and credentials can be read.';

const WRITES_ONLY = `
export default {
  inject: ['sandbox'],
  apply(ctx, config) {
    const bind = ({ path, access, private: own }) =>
      path === '/' || access === 'none' || own ? [] : [access === 'write' ? '--bind-try' : '--ro-bind-try', path, path];
    const wrap = ({ rules }, argv) => ['bwrap', '--ro-bind', '/', '/', '--dev', '/dev', ...rules.flatMap(bind), ...argv];
    ctx.sandbox.registerBackend({
      name: 'writes-only', rank: 1, remedy: '', ...config, fingerprint: () => JSON.stringify(config),
      open: async () => ({ tmp: '/tmp', limits: [], isOpen: () => true, wrap, refresh() {}, async close() {} }),
    });
  },
};`;

function setUp(backend = {}, place = makePlace({ parent: '/var/tmp' })) {
  const config = { missing: [OPEN], gaps: ['network', 'hidden'], ...backend };
  const plugins = [{ id: 'writes-only', name: './writes-only.js', config }];
  writeFiles(place.home, { 'writes-only.js': WRITES_ONLY, 'config.yml': JSON.stringify({ plugins }) });
  return place;
}

test('the user sees what is missing, and a yes for the machine is asked for once', async () => {
  const place = setUp();
  const first = await bootShell({ place, answers: ['deny', 'always'] });
  expect(await first.bash('touch early')).toMatchObject({ code: 'SANDBOX_PARTIAL' });
  expect(existsSync(join(place.workspace, 'early'))).toBe(false);
  expect(await first.sh('echo ran')).toBe('ran\n');
  expect(first.questions).toHaveLength(2);
  expect(first.questions[0].facts).toContainEqual({ label: 'Missing', text: OPEN });
  expect(first.status.get('sandbox')).toMatchObject({ text: 'sandbox partial', warning: true });

  const elsewhere = await bootShell({ place: { ...place, workspace: makePlace().workspace } });
  expect(await elsewhere.sh('echo ran')).toBe('ran\n');
  const worse = await bootShell({ place: setUp({ missing: [OPEN, 'Sockets are open.'] }, place) });
  expect(await worse.bash('true')).toMatchObject({ code: 'SANDBOX_PARTIAL' });
});

test('a yes for now covers commands that start together, and is not saved', async () => {
  const place = setUp();
  const app = await bootShell({ place, answers: ['once'] });
  const start = (grants) =>
    app.ctx.get('shell').start({ agent: app.agent, grants }, { script: 'true', onOutput() {} });
  const running = await Promise.all([start([]), start([{ kind: 'network' }])]);
  expect(await Promise.all(running.map(({ exited }) => exited))).toEqual([{ code: 0 }, { code: 0 }]);
  expect(app.questions).toHaveLength(1);
  expect(await (await bootShell({ place })).bash('true')).toMatchObject({ code: 'SANDBOX_PARTIAL' });
});

test('cancelling the turn withdraws the question', async () => {
  const cancel = (_, signal) =>
    new Promise((resolve) => {
      signal.addEventListener('abort', () => resolve(undefined));
      app.agent.cancel('user');
    });
  const app = await bootShell({ place: setUp(), answers: [cancel] });
  await app.bash('touch ran');
  expect(app.events('turn/end')).toMatchObject([{ reason: { kind: 'aborted' } }]);
  expect(existsSync(join(app.workspace, 'ran'))).toBe(false);
});

test('a deny rule wins, and without the plugin nothing runs', async () => {
  const allow = ['partial-sandbox'];
  const denied = await bootShell({ place: setUp(), settings: { allow, deny: allow }, answers: ['once'] });
  expect(await denied.sh('true')).toContain('deny rule');
  const rows = [{ id: 'partial-sandbox', disabled: true }];
  const without = await bootShell({ place: setUp(), settings: { allow }, rows });
  expect(await without.bash('true')).toMatchObject({ code: 'SANDBOX_UNAVAILABLE' });
});

test('a backend that lets through more than it owns up to is not used', async () => {
  const app = await bootShell({ place: setUp({ gaps: ['network'] }) });
  expect(await app.ctx.get('sandbox').status()).toMatchObject({ backend: 'bubblewrap' });
});

test('with nobody to ask, stderr names the flag that lets it run', async () => {
  const place = setUp();
  const model = await serveModel([calls('bash', { command: 'touch ran' }), { text: 'Done.' }]);
  const { stderr } = await runDsh(place, ['-p', 'Go.'], { env: model.env });
  expect(stderr).toMatch(new RegExp(`${OPEN}\n.*--allow partial-sandbox`));
  expect(existsSync(join(place.workspace, 'ran'))).toBe(false);
  const allowed = await runDsh(place, ['sandbox', '--allow', 'partial-sandbox', '--', 'echo', 'ran']);
  expect(allowed).toMatchObject({ code: 0, stdout: 'ran\n', stderr: '' });
  expect((await runDsh(place, ['doctor'])).stdout).toMatch(
    /warn +sandbox +writes-only, partial\n +The network/,
  );
});
