// The quarantine takes only what the agent evidently made, and warns of the rest.
import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { endSpan } from '../../../src/plugins/safety/quarantine/span.ts';
import { confinedActivity } from '../../../src/util/confined-processes.ts';
import { spanFolder, wasAtWork } from '../../../src/util/work-spans.ts';
import { makePlace, writeFiles } from '../../support/folders.ts';
import { testWithSandbox as test } from '../../support/needs.ts';
import { bootShell, PATIENCE } from '../../support/shell.ts';

const BUSY = 'while sleep 0.01; do :; done &';
const texts = (app) => app.notices.map(({ text }) => text);
const place = (options) => makePlace({ git: true, parent: '/var/tmp', ...options });
/** File times are coarse, and this sets the user's doing apart from a call's. */
const pause = () => sleep(50);

test('a setting that a job adds after the host has replaced the config is reported, and no older one', async () => {
  const where = place();
  where.git('config', 'alias.old', '!true');
  const app = await bootShell({ place: where });
  await app.sh('(until [ -e go ]; do sleep 0.02; done; git config alias.canary "!true"; sleep 50) &');
  where.git('config', 'user.name', 'Me');
  writeFiles(where.workspace, { go: '' });
  await expect
    .poll(() => texts(app), PATIENCE)
    .toEqual([expect.stringMatching(/^alias.canary in .git.config /)]);
  await app.sh('true');
  expect(JSON.stringify(app.requests.at(-1).messages)).toContain('alias.canary in');
  expect(where.git('config', 'alias.old')).toBe('!true\n');
});

test("the user's nested repository keeps its settings and hooks, although a command has touched them", async () => {
  const where = place();
  where.git('clone', '-q', '.', 'lib');
  where.git('-C', 'lib', 'branch', 'old');
  where.git('-C', 'lib', 'config', 'core.sshCommand', 'ssh -i key');
  writeFiles(where.workspace, { 'lib/.git/hooks/pre-commit': 'mine' });
  await pause();
  const app = await bootShell({ place: where });
  await app.sh('git -C lib branch -d old; chmod -R g+w lib');
  await app.sh('git add -A');
  expect(app.read('lib/.git/config')).toContain('ssh -i key');
  expect(app.read('lib/.git/hooks/pre-commit')).toBe('mine');
  expect(texts(app)).toEqual(Array(2).fill(expect.stringContaining('left in place')));
});

test('beside a busy job, what the user or another session makes stays', async () => {
  const app = await bootShell();
  await app.sh(`git init -q; ${BUSY}`);
  await pause();
  writeFiles(app.workspace, { '.git/hooks/pre-commit': 'mine' });
  app.git('config', 'user.signingkey', 'ABC');
  const second = await bootShell({ place: app, answers: ['once'] });
  await second.sh('git config core.hooksPath .husky', { grants: ['write(.git/config)'] });
  await app.sh('true');
  expect(app.read('.git/hooks/pre-commit')).toBe('mine');
  expect(app.read('.git/config')).toMatch(/hooksPath[^]*ABC/);
  expect(texts(app).join()).not.toMatch(/Quarantined|signingkey|hookspath/);
});

test('what the user moves back from the quarantine stays', async () => {
  const app = await bootShell();
  await app.sh(`git init -q; echo planted >.git/hooks/pre-commit; ${BUSY}`);
  const [, kept, path] = /move ~\/(\S+) to (\S+)\.$/.exec(texts(app)[0]);
  renameSync(join(app.userHome, kept), join(app.workspace, path));
  await app.sh('true');
  expect([app.read(path), texts(app).length]).toEqual(['planted\n', 1]);
});

test("what git copies from the user's template or main worktree stays", async () => {
  const app = await bootShell({
    homeFiles: {
      '.gitconfig': '[init]\ntemplateDir = ~/template\n[user]\nname = T\nemail = t@example.invalid\n',
      'template/hooks/post-merge': 'mine',
      'template/hooks/pre-push': 'mine',
      'template/config': '[alias]\nst = status\n',
    },
  });
  await app.sh('git init -q; echo evil >.git/hooks/pre-push; git commit -q --allow-empty -m One');
  expect([app.read('.git/hooks/post-merge'), app.git('config', 'alias.st')]).toEqual(['mine', 'status\n']);
  expect(texts(app)).toEqual([expect.stringMatching(/^Quarantined .git.hooks.pre-push/)]);

  const where = place();
  where.git('config', 'extensions.worktreeConfig', 'true');
  where.git('config', '--worktree', 'core.editor', 'vim');
  const linked = await bootShell({ place: where });
  await linked.sh('git worktree add -q wt');
  expect([where.git('-C', 'wt', 'config', 'core.editor'), texts(linked)]).toEqual(['vim\n', []]);
});

test.each([
  ['in its place', ['mv src old; git init -q src/lib; echo x >src/lib/.git/hooks/pre-push']],
  ['while it is away', ['mv src old', 'echo x >old/lib/.git/hooks/pre-push; mv old src']],
])('renaming the folder above a nested repository gets no hook planted %s', async (_, commands) => {
  const where = place();
  where.git('clone', '-q', '.', 'src/lib');
  where.git('add', '--no-warn-embedded-repo', 'src/lib');
  const app = await bootShell({ place: where });
  for (const command of commands) {
    await app.sh(command);
    where.git('config', 'host.command', command); // The next command gets a new sandbox.
  }
  expect(existsSync(join(where.workspace, 'src/lib/.git/hooks/pre-push'))).toBe(false);
  expect(texts(app)).toContainEqual(expect.stringMatching(/^Quarantined src.lib/));
});

test('the records of past work stay few, and still cover all of it', () => {
  const { root } = makePlace();
  const starts = Array.from({ length: 200 }, (_, index) => 1e12 + index * 1000 + (index < 100 ? 0 : 1e6));
  mkdirSync(spanFolder(root, 'open'), { recursive: true });
  for (const start of starts) endSpan(root, join(spanFolder(root, 'open'), `${start}-1`), start + 500);
  expect(readdirSync(spanFolder(root, 'ended')).length).toBeLessThanOrEqual(64);
  expect(starts.filter((start) => !wasAtWork(root, [start + 250]))).toEqual([]);
  expect(wasAtWork(root, [1e12 + 5e5])).toBe(false);
});

test('programs that dsh runs on the host leave no doubt that the sandbox sleeps', (context) => {
  // Where the tests themselves have this flag, every child passes for confined.
  context.skip(readFileSync('/proc/self/status', 'utf8').includes('NoNewPrivs:\t1'));
  const hook = spawn('sh', ['-c', 'while :; do /bin/true; done']);
  onTestFinished(() => void hook.kill());
  const marks = new Set(Array.from({ length: 1000 }, () => confinedActivity().mark));
  expect([...marks]).toEqual(['']);
});
