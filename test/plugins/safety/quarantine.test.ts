import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished } from 'vitest';
import { confinedActivity } from '../../../src/util/confined-processes.ts';
import { makePlace, writeFiles } from '../../support/folders.ts';
import { testWith, testWithSandbox } from '../../support/needs.ts';
import { bootShell, PATIENCE } from '../../support/shell.ts';

const AUTHOR = 'git config user.name "Zoë \\"Z\\"" && git config user.email z@example.invalid';
const HOOK = (folder) =>
  `printf '#!/bin/sh\\ntouch ~/escaped\\n' >${folder}/pre-commit; chmod +x ${folder}/pre-commit`;
const MONITOR = `core.fsmonitor 'touch ~/escaped; false'`;
const has = (app, path) => existsSync(resolve(app.workspace, path));
const warnings = (app) => app.notices.filter(({ level }) => level !== 'info').map(({ text }) => text);

/** Whether the user's own git runs what was planted. */
function escapes(app, folder = '.') {
  const git = (...args) =>
    app.git('-C', folder, '-c', 'user.name=T', '-c', 'user.email=t@example.invalid', ...args);
  git('status');
  git('commit', '-q', '--allow-empty', '-m', 'By the user');
  return existsSync(join(app.userHome, 'escaped'));
}

const PLANTS = {
  'a hook in a new repository': [
    false,
    `git init -q --template=; mkdir new; ${HOOK('new')}; mv new .git/hooks; chmod 111 .git/hooks`,
  ],
  'a setting in a new repository': [false, `git init -q; git config ${MONITOR}`],
  'a commondir': [true, `cp -r .git other; ${HOOK('other/hooks')}; echo ../other >.git/commondir`],
  'a .git in a subfolder that is the workspace': [
    'above',
    `git init -q --separate-git-dir=other; git config ${MONITOR}`,
  ],
  'a repository that it adds to the index': [
    true,
    `git clone -q . sub; git add sub 2>&-; git -C sub config ${MONITOR}`,
  ],
};

async function planted([git, command], options) {
  const place = makePlace({ git: Boolean(git), files: { 'src/a': '' }, parent: '/var/tmp' });
  const workspace = git === 'above' ? join(place.workspace, 'src') : place.workspace;
  const app = await bootShell({ place: { ...place, workspace }, ...options });
  await app.sh(command);
  const escaped = escapes(app, workspace);
  if (has(app, '.git/hooks')) chmodSync(join(app.workspace, '.git/hooks'), 0o755);
  return { app, escaped };
}

describe.each([
  ['bubblewrap', 'landlock'],
  ['unshare', 'bwrap'],
])('with %s', (need, other) => {
  testWith(need).each(Object.entries(PLANTS))(
    '%s is quarantined, and the user and the model are told',
    async (_, plant) => {
      const { app, escaped } = await planted(plant, { rows: [{ id: other, disabled: true }] });
      expect(escaped).toBe(false);
      expect(warnings(app)[0]).toMatch(/^Quarantined /);
      const kept = /move ~\/(\S+) to/.exec(warnings(app)[0])[1];
      expect(readFileSync(join(app.userHome, kept), 'utf8')).not.toBe('');
      expect(JSON.stringify(app.requests.at(-1).messages)).toContain('The sandbox took away');
    },
  );
});

const test = testWithSandbox;

test.each(Object.entries(PLANTS))('without the plugin, %s gets out', async (_, plant) => {
  expect((await planted(plant, { rows: [{ id: 'quarantine', disabled: true }] })).escaped).toBe(true);
});

test('git init, clone and worktree add leave working repositories, which are then protected', async () => {
  const origin = makePlace({ git: true, files: { a: '' }, parent: '/var/tmp' });
  for (const make of ['git init -q', `git clone -q ${origin.workspace} .`]) {
    const app = await bootShell();
    const work = `${make} && ${AUTHOR} && git commit -q --allow-empty -m One && git worktree add -q linked`;
    expect(await app.sh(work)).toBe('(no output)');
    expect(await app.sh('git -C linked status -s && git log -1 --format=%s')).toBe('One\n');
    expect(await app.sh(HOOK('.git/hooks'))).toContain('Read-only');
    expect(warnings(app)).toEqual([]);
  }
});

test.each([
  ['a .git file', 'other/', { '.git': 'gitdir: other\n' }],
  ['a workspace that git takes for a bare repository', '', {}],
])('the file tools cannot lead git astray by %s', async (_, folder, last) => {
  const config =
    '[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = "touch ~/escaped; false"\n';
  const repository = { config, 'objects/a': '', 'refs/a': '', HEAD: 'ref: refs/heads/main\n' };
  const files = Object.entries(repository).map(([name, text]) => [folder + name, text]);
  for (const disabled of [true, false]) {
    const app = await bootShell({ rows: [{ id: 'quarantine', disabled }] });
    for (const [file_path, content] of [...files, ...Object.entries(last)])
      await app.call('write', { file_path, content });
    spawnSync('git', ['status'], { cwd: app.workspace, env: app.env });
    expect(has(app, `${app.userHome}/escaped`)).toBe(disabled);
  }
});

test('a config keeps all that is harmless', async () => {
  const app = await bootShell();
  await app.sh(
    `git init -q && ${AUTHOR} && git remote add a.b 'http://127.0.0.1:1/x y' && git remote add c ext::sh && git config alias.x '!sh'`,
  );
  expect(app.git('config', '--local', '--get-regexp', 'name|url|alias')).toBe(
    'user.name Zoë "Z"\nremote.a.b.url http://127.0.0.1:1/x y\n',
  );
  expect(warnings(app).join()).toMatch(/remote\.c\.url.*alias\.x in \.git\/config/);
});

test('what a background process plants is taken with no further command', async () => {
  const app = await bootShell({ git: true });
  await app.sh('(until [ -e go ]; do sleep 0.02; done; echo .. >.git/commondir; sleep 50) &');
  writeFiles(app.workspace, { go: '' });
  await expect.poll(() => warnings(app), PATIENCE).toHaveLength(1);
  expect(has(app, '.git/commondir')).toBe(false);
});

test('what the user makes stays: between turns, beside a job, and during a command that waits', async () => {
  const app = await bootShell();
  const hook = (name) => writeFiles(app.workspace, { [`.git/hooks/${name}`]: 'mine' });
  // The guard looks at least once a second, and knows from then on that the sandbox sleeps.
  async function settle() {
    const { mark } = confinedActivity();
    await sleep(1100);
    if (mark === undefined || mark !== confinedActivity().mark) await settle();
  }
  await app.sh('true');
  await settle();
  app.git('init', '-q', '--template=');
  app.git('config', 'alias.st', 'status');
  await app.sh('mkfifo job; read <job &');
  await settle();
  hook('post-merge');
  await settle();
  // The hook brings a new sandbox, and the old one would wake every second for as long as its job lives.
  writeFiles(app.workspace, { job: '\n' });
  const waiting = app.sh('mkfifo gate; read <gate');
  await expect.poll(() => has(app, 'gate'), PATIENCE).toBe(true);
  await settle();
  app.git('config', '--file', '.git/config.worktree', 'alias.co', 'checkout');
  await settle();
  writeFiles(app.workspace, { gate: '\n' });
  await waiting;
  await app.close();
  expect(warnings(app)).toEqual([]);
  expect([app.git('config', 'alias.st'), app.read('.git/hooks/post-merge')]).toEqual(['status\n', 'mine']);
  expect(app.read('.git/config.worktree')).toContain('checkout');
});

test("the user's own repository keeps its hooks when a command adds it to the index", async () => {
  const place = makePlace({ git: true, parent: '/var/tmp' });
  place.git('clone', '-q', '.', 'sub');
  writeFiles(place.workspace, { 'sub/.git/hooks/pre-push': 'mine' });
  await sleep(30);
  const app = await bootShell({ place });
  await app.sh('git add sub');
  expect([app.read('sub/.git/hooks/pre-push'), warnings(app)]).toEqual(['mine', []]);
});

test('what the user granted stays', async () => {
  const app = await bootShell({ answers: ['once'] });
  await app.sh('while sleep 0.01; do :; done &');
  await app.sh(`git init -q; ${HOOK('.git/hooks')}`, { grants: ['unsandboxed'] });
  await app.sh('true');
  expect([has(app, '.git/hooks/pre-commit'), warnings(app)]).toEqual([true, []]);
});

test('a link at a protected path is put back, and a tracked file is not mounted', async () => {
  const place = makePlace({
    git: true,
    files: { 'githooks/a': '1', '.dsh/notes.md': '1' },
    parent: '/var/tmp',
  });
  place.git('switch', '-qc', 'topic');
  writeFiles(place.workspace, { 'githooks/a': '2', '.dsh/notes.md': '2' });
  place.git('commit', '-qam', 'Two');
  rmSync(join(place.workspace, '.git/hooks'), { recursive: true });
  symlinkSync('../githooks', join(place.workspace, '.git/hooks'));
  const app = await bootShell({ place });
  expect(await app.sh('git switch -q main && cat githooks/a .dsh/notes.md')).toBe('11');
  // From outside `.git`, mv would copy file by file, and go on through the link once that is back.
  await app.sh(`mkdir .git/new; ${HOOK('.git/new')}; rm .git/hooks; mv .git/new .git/hooks`);
  await app.sh('true');
  expect(readlinkSync(join(place.workspace, '.git/hooks'))).toBe('../githooks');
  expect(escapes(app)).toBe(false);
});

test('in the home folder, a start-up file cannot be added, nor freed by tracking it', async () => {
  const place = makePlace({ homeFiles: { '.bashrc': '' }, parent: '/var/tmp' });
  const app = await bootShell({ place: { ...place, workspace: place.userHome } });
  await app.sh(
    'echo x >.zshenv; mkdir -p .config/autostart; touch .config/autostart/a; git init -q; git add .bashrc',
  );
  await app.sh('echo x >.bashrc');
  expect([has(app, '.zshenv'), readdirSync(join(place.userHome, '.config')), app.read('.bashrc')]).toEqual([
    false,
    [],
    '',
  ]);
});

test('what a crash left behind is quarantined at the next start', async () => {
  const place = makePlace({ git: true, parent: '/var/tmp' });
  const command = 'mkfifo gate; read <gate; echo .. >.git/commondir; sleep 50';
  const dsh = spawn(process.execPath, [resolve('bin/dsh.js'), 'sandbox', '--', command], {
    cwd: place.workspace,
    env: place.env,
  });
  onTestFinished(() => void dsh.kill('SIGKILL'));
  await expect.poll(() => has(place, 'gate'), PATIENCE).toBe(true);
  dsh.kill('SIGSTOP');
  writeFiles(place.workspace, { gate: '\n' });
  await expect.poll(() => has(place, '.git/commondir'), PATIENCE).toBe(true);
  dsh.kill('SIGKILL');
  await once(dsh, 'exit');
  const app = await bootShell({ place });
  expect([has(app, '.git/commondir'), warnings(app)]).toEqual([
    false,
    [expect.stringContaining('commondir')],
  ]);
});
