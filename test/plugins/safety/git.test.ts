// Git in the sandbox either does its whole job or says what it needs, and never records what is not so.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { makePlace, writeFiles } from '../../support/folders.ts';
import { testWith, testWithSandbox as test } from '../../support/needs.ts';
import { bootShell, grantsIn } from '../../support/shell.ts';

const homeFiles = {
  '.gitconfig': '[user]\nname = T\nemail = t@example.invalid\n[protocol "file"]\nallow = always\n',
};
const place = (files) => makePlace({ parent: '/var/tmp', git: true, files, homeFiles });

function dotfiles(files) {
  const where = makePlace({ parent: '/var/tmp', homeFiles: { ...homeFiles, ...files } });
  const git = (...args) => where.git('-C', where.userHome, ...args);
  git('init', '-q');
  git('add', '.');
  git('commit', '-qm', 'Start');
  return { where, git };
}

function withSubmodule() {
  const where = place({ 'src/x.c': '' });
  where.git('submodule', '-q', 'add', place({ a: '' }).workspace, 'src/vendor/sub');
  where.git('commit', '-qm', 'Library');
  return where;
}

describe.each([
  ['bubblewrap', 'landlock'],
  ['unshare', 'bwrap'],
])('with %s', (need, other) => {
  const rows = [{ id: other, disabled: true }];

  testWith(need)(
    'a denied file that git tracks, even since the last command, is not committed as lost',
    async () => {
      const where = place({ a: '' });
      writeFiles(where.workspace, { 'secrets.yml': 'canary' });
      const app = await bootShell({ place: where, rows, settings: { deny: ['read(secrets.yml)'] } });
      await app.sh('true');
      where.git('add', '.');
      where.git('commit', '-qm', 'Secrets');
      expect(await app.sh('echo 1 >a; cat *.yml; git commit -qam All')).not.toContain('canary');
      expect(JSON.stringify(app.requests.at(-1).messages)).toContain('Git tracks secrets.yml');
      expect(await app.sh('git commit -qm One a')).toBe('(no output)');
      expect(where.git('show', 'HEAD:secrets.yml')).toBe('canary');
      expect(app.notices.map(({ text }) => text)).toEqual([expect.stringContaining('secrets.yml')]);
    },
  );

  testWith(need).each([
    ['.ssh/config', 'Host canary\n'],
    ['.npmrc', 'a=b\n_authToken=canary\n'],
  ])('nor is %s in a repository of dotfiles', async (name, text) => {
    const { where, git } = dotfiles({ [name]: text, '.vimrc': '' });
    const app = await bootShell({ place: { ...where, workspace: where.userHome }, rows });
    expect(await app.sh(`echo 1 >.vimrc; cat ${name}; git commit -qam All`)).not.toContain('canary');
    expect(git('show', `HEAD:${name}`)).toBe(text);
  });
});

test('from a subfolder the model is told of the worktree, whose .dsh stays protected', async () => {
  const where = place({ 'src/a': '' });
  writeFiles(where.workspace, { '.dsh/notes.md': '' });
  const app = await bootShell({ place: { ...where, workspace: join(where.workspace, 'src') } });
  await app.sh('touch ../new ../.dsh/new ../.git/hooks/new');
  const made = ['new', '.dsh/new', '.git/hooks/new'].filter((name) =>
    existsSync(join(where.workspace, name)),
  );
  expect(made).toEqual(['new']);
  expect(JSON.stringify(app.requests[0])).toContain(`Also writable: ${where.workspace}.`);
});

test('below a repository at the home folder, git does nothing until the home folder is granted', async () => {
  const { where, git } = dotfiles({ 'notes/a': '', top: '1' });
  git('switch', '-qc', 'topic');
  writeFiles(where.userHome, { top: '2' });
  git('commit', '-qam', 'Two');
  const workspace = join(where.userHome, 'notes');
  const app = await bootShell({ place: { ...where, workspace }, answers: ['once'] });
  const grants = grantsIn(await app.sh('git switch -q -'));
  expect(git('branch', '--show-current')).toBe('topic\n');
  expect(await app.sh('git switch -q - && cat ../top', { grants })).toBe('1');
});

test('files can be renamed across the folders above a submodule', async () => {
  const app = await bootShell({ place: withSubmodule() });
  expect(await app.sh('git mv src/x.c x.c && git mv x.c src/vendor/x.c')).toBe('(no output)');
});

test('leaving a submodule behind takes no grant, and a move that stopped halfway can be mended', async () => {
  const app = await bootShell({ place: withSubmodule(), answers: ['once'] });
  expect(await app.sh('git switch -qd HEAD~; git switch -q main')).not.toContain('grants');
  const stopped = await app.sh('git mv src/vendor libs');
  expect(stopped).toContain('move the folder back');
  const again =
    'mv libs src/vendor && git restore .gitmodules && git mv src/vendor libs && git -C libs/sub ls-files';
  expect(await app.sh(again, { grants: grantsIn(stopped) })).toBe('a\n');
});

test.each([
  ['git worktree add -q wt', 'git worktree remove wt', 'write(.git/worktrees/wt)'],
  ['git worktree add -q wt; rm -r wt', 'git worktree prune', 'write(.git/worktrees/wt)'],
  ['true', 'git mv src/vendor/sub moved', 'write(.git)'],
  ['true', 'git rm -qf src/vendor/sub', 'write(.git)'],
  ['true', 'git submodule -q update --init', 'write(.git)'],
])('after `%s`, the hint for `%s` names a grant that works', async (before, command, grant) => {
  const app = await bootShell({ place: withSubmodule(), answers: ['once'] });
  await app.sh(before);
  expect(grantsIn(await app.sh(command))).toEqual([grant]);
  expect(await app.sh(`${command} && git status >/dev/null`, { grants: [grant] })).toBe('(no output)');
  expect([app.questions.length, app.notices]).toEqual([1, []]);
});

test('where git has done the job but for its config, the hint says what is left', async () => {
  const where = place();
  const origin = place();
  origin.git('branch', 'feat');
  where.git('remote', 'add', '-f', 'origin', origin.workspace);
  where.git('branch', '--track', 'old', 'main');
  const app = await bootShell({ place: where });
  expect(await app.sh('git branch -d old')).not.toContain('grants');
  expect(await app.sh('git switch feat')).toMatch(/git branch -u .*write\(\.git\/config\)/);
  expect(await app.sh('git branch -m main trunk')).toMatch(/--rename-section .*write\(\.git\/config\)/);
});

test('the credentials and histories of common tools are hidden', async () => {
  const names = [
    ...['.config/containers/auth.json', '.config/composer/auth.json', '.bundle/config', '.s3cfg'],
    ...['.local/share/opencode/auth.json', '.bash_history', 'notes'],
  ];
  const app = await bootShell({ homeFiles: Object.fromEntries(names.map((name) => [name, 'canary'])) });
  expect(await app.sh('cd; grep -rl canary .')).toBe('./notes\n');
});

test.each([
  ['an absolute path', (text) => text],
  ['CRLF', (text) => text.replace('\n', '\r\n')],
  ['a relative path', (text) => text.replace(/ \/.*\/project/, ' ../project')],
])('git add works in a linked worktree with spaces in its name, whose .git has %s', async (_, rewrite) => {
  const place = makePlace({ git: true, parent: '/var/tmp' });
  const workspace = join(place.root, 'w t 日本');
  place.git('worktree', 'add', '-qb', 'topic', workspace);
  writeFiles(workspace, { '.git': rewrite(readFileSync(join(workspace, '.git'), 'utf8')), f: '' });
  const app = await bootShell({ place: { ...place, workspace } });
  expect(await app.sh('git add f && git status -s')).toBe('A  f\n');
});
