import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, onTestFinished, vi } from 'vitest';
import * as camera from '../../../../src/plugins/session/rewind/store/camera.ts';
import { callsAll } from '../../../support/app.ts';
import { makePlace, writeFiles } from '../../../support/folders.ts';
import { testWithSandbox as test } from '../../../support/needs.ts';
import { edit, fates, pictureOf, sh, start, write } from './support.ts';

const TEN_LINES = Array.from({ length: 10 }, (_, index) => `line ${index + 1}\n`).join('');

/** Runs one turn, and expects a rewind to restore the workspace exactly, and an undo to reverse that exactly. */
async function roundTrip(app, ...replies) {
  const before = app.picture();
  await app.turn('Change things.', ...replies);
  const after = app.picture();
  expect(app.results().filter(({ code, card }) => code || card.failed)).toEqual([]);
  expect(after).not.toEqual(before);
  const report = await app.rewind();
  expect(app.picture()).toEqual(before);
  await app.undo();
  expect(app.picture()).toEqual(after);
  expect([app.notices.filter(({ text }) => /checkpoint|rewind/i.test(text)), app.errors]).toEqual([[], []]);
  return report;
}

describe('a rewind restores', () => {
  test.each([{ git: true }, { git: false }])('all that commands did (git: $git)', async ({ git }) => {
    const files = { 'a.txt': 'a\n', 'gone.txt': 'g\n', 'old.txt': 'o\n', 'run.sh': 'r\n', key: 'k\n' };
    const app = await start({ git, files: { ...files, 'dir/deep/x': 'x\n', 'lib/y': 'y\n' } });
    fs.chmodSync(app.at('gone.txt'), 0o640);
    const report = await roundTrip(
      app,
      sh('echo more >> a.txt; rm gone.txt; mv old.txt new.txt; chmod +x run.sh; chmod 600 key'),
      sh('mv dir moved; rm -r lib; mkdir -p made/inner empty; echo n > made/inner/n; ln -s a.txt link'),
    );
    expect(fates(report)).toMatchObject({ 'a.txt': 'revert', 'gone.txt': 'restore', 'new.txt': 'delete' });
    expect(report.files.find(({ path }) => path === 'key').detail).toMatch(/^set the mode back to 6[46]4/);
  });

  test('files, folders and links that took each other’s place', async () => {
    const app = await start({
      files: { file: 'f', 'folder/x': 'x', 'linked/y': 'y', 'real/y': 'r', plain: 'p' },
    });
    for (const name of ['hollow', 'filled']) fs.mkdirSync(app.at(name));
    fs.symlinkSync('plain', app.at('link'));
    await roundTrip(
      app,
      sh('rm file; mkdir -p file/sub; echo 1 > file/sub/z; rm -r folder; echo 2 > folder'),
      sh('rm -r linked; ln -s real linked; rm link; echo 3 > link; rm plain; ln -s nowhere plain'),
      sh('rmdir hollow; echo 4 > filled/z'),
    );
  });

  test('changes in folders that had lain untouched', async () => {
    const files = {
      'a/b/old': 'o',
      'quiet/key': 'k',
      'linked/deep/x': 'x',
      'logs/a.log': '',
      '.gitignore': '*.log',
    };
    const app = await start({ files });
    fs.mkdirSync(app.at('quiet/hollow'));
    // Until then, a snapshot trusts no folder's times.
    await sleep(1200);
    await roundTrip(
      app,
      sh('echo > a/b/new; echo > quiet/hollow/new; chmod 600 quiet/key; echo > logs/new'),
      sh('mv linked moved; ln -s moved linked'),
    );
  });

  test('the privacy of a folder that it makes again, as an undo does', async () => {
    const app = await start({ files: { 'private/inner/a': 'a\n' } });
    fs.chmodSync(app.at('private'), 0o700);
    await app.turn(
      'Run.',
      edit('private/inner/a', 'a', 'b'),
      sh('rm -r private; mkdir -m 700 made; touch made/b'),
    );
    await app.rewind();
    expect(fs.statSync(app.at('private')).mode & 0o777).toBe(0o700);
    await app.undo();
    expect(fs.statSync(app.at('made')).mode & 0o777).toBe(0o700);
  });

  test('a file that was moved aside for a new one', async () => {
    const app = await start({ files: { config: 'old\n' } });
    await sleep(30);
    await roundTrip(app, sh('mv config config.bak; echo new > config'));
  });

  test('files with odd names', async () => {
    const names = [
      '-rf',
      ':(glob)*',
      'a\nb',
      'tab\t"q"',
      '购物车/合计.js',
      '__proto__',
      'git~1',
      '\u{10ffe9}',
    ];
    const app = await start({ files: Object.fromEntries(names.map((name) => [name, 'old'])) });
    fs.mkdirSync(Buffer.from(app.at('caf\xe9'), 'latin1'));
    fs.writeFileSync(Buffer.from(app.at('caf\xe9/\xff'), 'latin1'), 'old');
    const report = await roundTrip(app, sh(`find . -type f -exec sh -c 'echo new > "$1"' - {} ';'`));
    expect(report.files).toHaveLength(names.length + 1);
  });

  test('exact bytes, running nothing that git config or attributes define', async () => {
    const place = makePlace({
      git: true,
      files: { 'crlf.txt': 'a\r\nb\n$Id: kept $\r\n', 'b.bin': '\0\xff\r\n' },
    });
    const canary = join(place.root, 'ran');
    const hook = join(place.root, 'hooks', 'post-index-change');
    writeFiles(place.root, { 'hooks/post-index-change': `#!/bin/sh\ntouch ${canary}\ncat\n` });
    fs.chmodSync(hook, 0o755);
    const config = `[core]\nautocrlf=true\nfsmonitor=${hook}\nhooksPath=${place.root}/hooks\n[filter "x"]\nclean=${hook}\n`;
    writeFiles(place.userHome, { '.gitconfig': config });
    fs.appendFileSync(join(place.workspace, '.git/config'), config);
    writeFiles(place.workspace, {
      '.gitattributes': '* text eol=lf ident filter=x\n',
      '.gitignore': 'log\n',
      log: '',
    });
    const env = {
      GIT_CONFIG_GLOBAL: join(place.userHome, '.gitconfig'),
      GIT_DIR: join(place.workspace, '.git'),
    };
    const app = await start({ place, env });
    await roundTrip(app, sh('echo x > crlf.txt; echo y > b.bin'));
    expect(fs.existsSync(canary)).toBe(false);
  });

  test('files in nested repositories and submodules, touching no git data', async () => {
    const library = makePlace({ git: true, files: { 'lib.js': 'lib\n', 'out/kept.js': 'k\n' } });
    const place = makePlace({ git: true, files: { '.gitignore': 'out/\n' } });
    place.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.workspace, 'sub');
    place.git('clone', '--quiet', library.workspace, 'vendor/nested');
    const gitData = () =>
      ['.git', 'vendor/nested/.git'].map((path) => pictureOf(join(place.workspace, path)));
    const before = gitData();
    const app = await start({ place });
    await roundTrip(
      app,
      sh('echo 1 > sub/lib.js; echo 2 > sub/out/kept.js; cd vendor/nested; mv lib.js l.js'),
    );
    expect(gitData()).toEqual(before);
  });

  test('ignored files that file tools wrote, and those that git tracks anyway', async () => {
    const place = makePlace({ git: true, files: { 'dist/tracked.js': 't\n' } });
    writeFiles(place.workspace, { '.gitignore': '.env\ndist/\nout/\n', '.env': 'A=1\n' });
    const app = await start({ place });
    await roundTrip(
      app,
      edit('.env', 'A=1', 'A=2'),
      write('out/deep/new.js', 'n'),
      sh('echo 2 > dist/tracked.js'),
    );
  });

  test('a file that commands and file tools changed in turn', async () => {
    const app = await start({ files: { 'a.txt': 'one\n', 'b.txt': 'b\n', 'c.txt': 'c\n' } });
    await roundTrip(
      app,
      sh('echo two > a.txt; rm b.txt; sleep 0.05'),
      edit('a.txt', 'two', 'one'),
      edit('c.txt', 'c', 'd'),
      app.afterUser(() => {}, write('new.txt', 'n\n')),
    );
  });

  test('whatever a series of commands did over several turns', async () => {
    const path = fc.constantFrom('a', 'b', 'a/x', 'a/x/y', 'b/z');
    const command = fc.oneof(
      fc.tuple(path, fc.nat(99)).map(([to, n]) => `mkdir -p $(dirname ${to}); echo ${n} >> ${to}`),
      path.map((gone) => `rm -rf ${gone}`),
      fc.tuple(path, path).map(([from, to]) => `mv ${from} ${to}`),
      fc
        .tuple(path, fc.constantFrom('600', '755'))
        .map(([file, mode]) => `test -f ${file} && chmod ${mode} ${file}`),
      path.map((link) => `ln -s nowhere ${link}`),
    );
    const script = fc.array(command, { minLength: 1, maxLength: 4 }).map((list) => list.join('; '));
    const app = await start();
    const filesOnly = () => Object.entries(app.picture()).filter(([, content]) => content !== 'folder');
    const property = fc.asyncProperty(script, script, async (first, second) => {
      const before = filesOnly();
      await app.turn('One.', sh(first));
      await app.turn('Two.', sh(second));
      const after = filesOnly();
      await app.rewind({ back: 2 });
      expect(filesOnly()).toEqual(before);
      await app.undo();
      expect(filesOnly()).toEqual(after);
    });
    await fc.assert(property, { seed: 4, numRuns: 15, endOnFailure: true });
  });
});

describe('a rewind spares', () => {
  test('an edit after a turn that only read', async () => {
    const app = await start({ files: { 'a.txt': 'a\n' } });
    await app.turn('Look.', sh('cat a.txt'));
    app.save('a.txt', 'mine\n');
    expect((await app.rewind()).files).toEqual([]);
    expect(app.read('a.txt')).toBe('mine\n');
  });

  test('later edits in the same file, and names a conflict', async () => {
    const app = await start({ files: { 'a.txt': TEN_LINES, 'b.txt': TEN_LINES, 'c.txt': 'c\n' } });
    await app.turn(
      'Edit.',
      edit('a.txt', 'line 2\n', 'agent\n'),
      sh('sed -i 2d b.txt; echo > c.txt; echo n > n.txt'),
    );
    app.save('a.txt', app.read('a.txt').replace('line 9', 'mine'));
    app.save('b.txt', 'rewritten\n');
    app.save('n.txt', 'n\nmine\n');
    fs.rmSync(app.at('c.txt'));

    const before = app.picture();
    const preview = await app.preview();
    expect(app.picture()).toEqual(before);
    expect(await app.service.diff(app.session, app.request(), 'a.txt')).toMatchObject({
      added: 1,
      removed: 1,
    });
    expect(fates(preview)).toEqual({
      'a.txt': 'revert',
      'b.txt': 'conflict',
      'c.txt': 'conflict',
      'n.txt': 'conflict',
    });
    expect(preview.files[0].detail).toBe('undo +1 -1; your later edit on line 9 stays');
    expect(await app.rewind()).toMatchObject(preview);
    expect(app.read('a.txt')).toBe(TEN_LINES.replace('line 9', 'mine'));
    expect({ ...app.picture(), '/a.txt': '' }).toEqual({ ...before, '/a.txt': '' });
  });

  test('edits between two turns that it takes back', async () => {
    const app = await start({ files: { 'a.txt': TEN_LINES } });
    await app.turn('One.', sh('sed -i "s/line 2/first/" a.txt'));
    app.save('a.txt', app.read('a.txt').replace('line 3', 'mine'));
    await app.turn('Two.', sh('sed -i "s/line 8/second/" a.txt'));
    await app.rewind({ back: 2 });
    expect(app.read('a.txt')).toBe(TEN_LINES.replace('line 3', 'mine'));
  });

  test('what the user changed while only file tools ran', async () => {
    const app = await start({ files: { 'a.txt': TEN_LINES, 'b.txt': 'b\n' } });
    const change = () => {
      app.save('a.txt', app.read('a.txt').replace('line 9', 'mine'));
      app.save('b.txt', 'mine\n');
    };
    await app.turn('Edit.', edit('a.txt', 'line 2', 'agent'), app.afterUser(change, write('n.txt', 'n')));
    expect(fates(await app.rewind())).toEqual({ 'a.txt': 'revert', 'n.txt': 'delete', 'b.txt': 'yours' });
    expect([app.read('a.txt'), app.read('b.txt')]).toEqual([TEN_LINES.replace('line 9', 'mine'), 'mine\n']);
  });

  test('what the user changed in a pause between commands', async () => {
    const app = await start({ files: { 'a.txt': TEN_LINES, 'old.txt': 'o' }, config: { idleSeconds: 0.05 } });
    const thinking = async () => {
      await vi.waitFor(() => expect(app.events('checkpoint/end')).not.toEqual([]), { timeout: 30_000 });
      app.save('a.txt', app.read('a.txt').replace('line 9', 'mine'));
      app.save('notes.md', 'note\n');
      fs.rmSync(app.at('old.txt'));
      return sh('sed -i "s/line 5/format/; s/note/Note/" a.txt notes.md; echo > made/x');
    };
    await app.turn('Run.', sh('sed -i "s/line 2/agent/" a.txt; mkdir made'), thinking);
    expect(app.service.points(app.session)).toMatchObject([{ files: 4 }]);
    expect(fates(await app.rewind())).toMatchObject({ 'a.txt': 'revert', 'old.txt': 'yours' });
    expect(fs.readdirSync(app.workspace).map((path) => app.read(path))).toEqual([
      TEN_LINES.replace('line 9', 'mine'),
      'note\n',
    ]);
  });

  test('a change in a pause, as in doubt, where the workspace is too large for more snapshots', async () => {
    const config = { idleSeconds: 0.001, idleMaxFiles: 1 };
    const app = await start({ files: { 'a.txt': 'a', 'b.txt': 'b' }, config });
    await app.turn(
      'Run.',
      sh('echo > a.txt'),
      app.afterUser(() => app.save('b.txt', 'mine'), sh('true')),
    );
    expect(app.events('checkpoint/start')).toHaveLength(1);
    expect(fates(await app.rewind())).toEqual({ 'a.txt': 'revert', 'b.txt': 'doubt' });
  });

  test('what the user changed while the first command waited', async () => {
    const app = await start({ files: { 'a.txt': TEN_LINES }, config: { idleSeconds: 0.05 } });
    const taking = vi.spyOn(camera, 'takeSnapshot');
    onTestFinished(() => taking.mockRestore());
    app.ctx.on('llm/stream', async function* (_, next) {
      yield* next();
      if (app.requests.length > 1) return;
      await expect.poll(() => taking).toHaveResolved();
      await sleep(100);
      app.save('a.txt', TEN_LINES.replace('line 9', 'mine'));
    });
    await app.turn('Run.', sh('sed -i "s/line 2/agent/" a.txt'));
    await app.rewind();
    expect(app.read('a.txt')).toBe(TEN_LINES.replace('line 9', 'mine'));
  });

  test('a change in doubt unless it is included, and a file that is skipped', async () => {
    const app = await start({ files: { 'a.txt': 'a\n', 'b.txt': 'b\n', 'c.txt': 'c\n' } });
    const between = app.afterUser(() => app.save('b.txt', 'mine\n'), sh('echo 3 > c.txt'));
    await app.turn('Run.', sh('echo 1 > a.txt'), between);
    await expect(app.rewind({ skip: ['C.txt'] })).rejects.toMatchObject({ code: 'NOT_CHANGED' });
    const report = await app.rewind({ scope: 'files', skip: ['c.txt'] });
    expect(fates(report)).toEqual({ 'a.txt': 'revert', 'b.txt': 'doubt', 'c.txt': 'skipped' });
    expect(['a.txt', 'b.txt', 'c.txt'].map((path) => app.read(path))).toEqual(['a\n', 'mine\n', '3\n']);

    app.save('a.txt', '1\n');
    expect(fates(await app.rewind({ include: ['b.txt'] }))).toEqual({ 'b.txt': 'revert', 'c.txt': 'revert' });
    expect(['a.txt', 'b.txt', 'c.txt'].map((path) => app.read(path))).toEqual(['1\n', 'b\n', 'c\n']);
  });

  test('a file that was ignored, when a command brings it into view', async () => {
    const app = await start({ files: { '.gitignore': '.env\ndata/\n', '.env': 'A=1\n', 'data/db': 'rows' } });
    await app.afterUser(() => {})();
    await app.turn('Tidy.', sh('echo data/ > .gitignore; echo B=2 >> .env; mv data/db db'));
    expect(fates(await app.rewind())).toEqual({
      '.gitignore': 'revert',
      '.env': 'unsaved',
      data: 'unsaved',
      db: 'doubt',
    });
    expect([app.read('.env'), app.read('db')]).toEqual(['A=1\nB=2\n', 'rows']);
  });

  test.each([
    'mv data/seed.csv seed.csv',
    'mv data/seed.csv seed.csv; sed -i s/rows/rows/ seed.csv',
    'mv data/deep/er/seed.csv seed.csv; sed -i s/rows/rows/ seed.csv',
    'mv seed.log seed.csv; sed -i s/rows/rows/ seed.csv',
    'mv data/seed.csv kept.csv; cp kept.csv seed.csv',
  ])('the only copy of an ignored file after: %s', async (command) => {
    const ignored = { 'data/seed.csv': 'rows', 'data/deep/er/seed.csv': 'rows', 'seed.log': 'rows' };
    const files = { '.gitignore': 'data/\n*.log', 'old.txt': 'o', 'kept.csv': 'k', from: 'f', ...ignored };
    const app = await start({ files });
    await sleep(30);
    await app.turn('Tidy.', sh(`${command}; rm old.txt; mv from to`));
    expect(fates(await app.rewind())).toMatchObject({
      'seed.csv': 'doubt',
      'old.txt': 'restore',
      to: 'delete',
    });
    expect([app.read('seed.csv'), app.read('kept.csv')]).toEqual([
      'rows',
      command.includes('kept') ? 'rows' : 'k',
    ]);
  });

  test('what a link in the place of a folder leads to', async () => {
    const app = await start({ files: { 'dir/changed': 'old\n', 'dir/gone': 'g\n' } });
    await app.turn('Run.', sh('cd dir; echo new > changed; rm gone; echo m > made'));
    const outside = join(app.root, 'outside');
    fs.renameSync(app.at('dir'), outside);
    fs.symlinkSync(outside, app.at('dir'));
    const before = pictureOf(outside);
    expect(fates(await app.rewind())).toEqual({ 'dir/changed': 'conflict', 'dir/gone': 'conflict' });
    expect(pictureOf(outside)).toEqual(before);
  });

  test('edits after a rewind, when that is undone', async () => {
    const app = await start({ files: { 'a.txt': TEN_LINES } });
    await app.turn('Edit.', edit('a.txt', 'line 2', 'agent'));
    await app.rewind();
    app.save('a.txt', TEN_LINES.replace('line 9', 'mine'));
    await app.undo();
    expect(app.read('a.txt')).toBe(TEN_LINES.replace('line 9', 'mine').replace('line 2', 'agent'));
  });
});

test('a rewind names what it cannot restore', async () => {
  const files = { big: 'x'.repeat(2000), 'node_modules/a': '' };
  const settings = { permission: 'danger-full-access' };
  const app = await start({ git: true, files, settings, config: { maxFileMebibytes: 0.001 } });
  fs.mkdirSync(app.at('.venv'));
  const outside = join(app.root, 'outside.txt');
  await app.turn('Run.', sh('echo >> big; touch .venv/b'), write(outside, 'o'), write('.git/note', 'n'));
  const { files: named, caveats } = await app.rewind();
  expect(Object.fromEntries(named.map(({ path, detail }) => [path, detail]))).toEqual({
    big: 'not undone: it is larger than the limit for checkpoints',
    '.venv': 'not undone: it is ignored',
    '.git/note': "not undone: it is git's own data",
    [outside]: 'not undone: it is outside the workspace',
  });
  expect(caveats).toEqual([expect.stringContaining('ignored files')]);
  expect(fs.existsSync(outside) && fs.existsSync(app.at('.git/note'))).toBe(true);
});

test('a file that cannot be written is named, and can be tried again', async () => {
  const app = await start({ files: { a: 'old\n', b: 'old\n', secret: 's' } });
  fs.chmodSync(app.at('secret'), 0);
  await app.turn('Run.', sh('rm a; echo new > b'));
  // Permissions would not stop root.
  writeFiles(app.workspace, { 'a/mine': 'm' });
  const report = await app.rewind({ scope: 'files' });
  expect(report.files).toMatchObject([{ detail: 'not undone: directory not empty' }, { action: 'revert' }]);
  fs.rmSync(app.at('a'), { recursive: true });
  expect(fates(await app.rewind())).toEqual({ a: 'restore' });
});

test('a turn logs its changed files before it ends', async () => {
  const app = await start({ files: { 'src/cart.js': TEN_LINES, old: 'a\nb\n' } });
  await app.turn(
    'Work.',
    edit('src/cart.js', 'line 2', 'agent'),
    callsAll(
      ['write', { file_path: '.husky/pre-commit', content: 'a\nb\n' }],
      ['bash', { command: 'rm old; printf "\\0" > bin; mkdir node_modules; echo > tmp; rm tmp' }],
    ),
  );
  const files = [
    { path: '.husky/pre-commit', change: 'added', added: 2, removed: 0, runsLater: true },
    { path: 'bin', change: 'added', byShell: true },
    { path: 'old', change: 'deleted', added: 0, removed: 2, byShell: true },
    { path: 'src/cart.js', change: 'modified', added: 1, removed: 1 },
  ];
  expect([...app.session.events()].slice(-2)).toMatchObject([{ type: 'turn/files' }, { type: 'turn/end' }]);
  expect(app.events('turn/files')).toEqual([{ turn: 1, files }]);
  expect(await app.service.changedFiles(app.session, 1)).toEqual(files);
  expect(app.service.points(app.session)).toMatchObject([{ text: 'Work.', files: 4 }]);
});

test("a hook that a command writes through a link to the project's own hooks is pointed out", async () => {
  const app = await start({ git: true, files: { 'tools/hooks/README': 'Our hooks' } });
  fs.rmSync(join(app.workspace, '.git/hooks'), { recursive: true });
  fs.symlinkSync('../tools/hooks', join(app.workspace, '.git/hooks'));
  await app.turn('Go.', sh('cd .git/hooks && touch commit-msg post-merge pre-push pre-push.md'));
  expect(app.events('turn/files')[0].files.map(({ path, runsLater }) => [path, runsLater])).toEqual([
    ['tools/hooks/commit-msg', true],
    ['tools/hooks/post-merge', true],
    ['tools/hooks/pre-push', true],
    ['tools/hooks/pre-push.md', undefined],
  ]);
});

test('changes from another branch are in doubt, unless the agent switched', async () => {
  const app = await start({ git: true, files: { a: 'a' }, settings: { permission: 'danger-full-access' } });
  await app.turn('One.', sh('rm a'));
  await app.turn('Two.', sh('git checkout -qb feature'));
  expect(fates(await app.preview({ back: 2 }))).toEqual({ a: 'restore' });
  app.git('checkout', '-qb', 'other');
  expect((await app.rewind({ back: 2, scope: 'files' })).files).toMatchObject([
    { left: 'doubt', detail: 'not undone: it was changed on branch feature, and you are on branch other' },
  ]);
  expect(fates(await app.rewind({ back: 2, include: ['a'] }))).toEqual({ a: 'restore' });
});
