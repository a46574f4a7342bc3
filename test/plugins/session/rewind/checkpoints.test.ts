import * as fs from 'node:fs';
import { join } from 'node:path';
import { inflateSync } from 'node:zlib';
import { expect, vi } from 'vitest';
import { workspaceFolder } from '../../../../src/util/paths.ts';
import { calls, says } from '../../../support/app.ts';
import { logsOf, makePlace, writeFiles } from '../../../support/folders.ts';
import { testWithSandbox as test } from '../../../support/needs.ts';
import { gate, toolPlugin } from '../../../support/tools.ts';
import { fates, sh, start, write } from './support.ts';

const storeOf = ({ home, workspace }) => join(workspaceFolder(home, workspace), 'checkpoints');
const indexesOf = (app) => fs.readdirSync(join(storeOf(app), 'indexes'));
/** Where git keeps the content "old\n". */
const copyOfOld = (app) => join(storeOf(app), 'objects/33/67afdbbf91e638efe983616377c60477cc6612');
const until = (check) => vi.waitFor(check, { timeout: 30_000 });

/** A `git` that runs `before` first. */
function wrapGit({ root }, before) {
  const program = join(root, 'git');
  fs.writeFileSync(program, `#!/bin/sh\n${before}\nexec git "$@"\n`, { mode: 0o755 });
  return program;
}

test('a turn that cannot write takes no snapshot', async () => {
  const plugins = [toolPlugin({ name: 'ponder', readOnly: true, execute: () => 'hm' })];
  const app = await start({ files: { a: 'a' }, plugins });
  await app.turn('Look.', calls('read', { file_path: 'a' }), calls('ponder'));
  app.ctx.get('permissions').choose(app.agent, 'read-only');
  await app.turn('Look again.', sh('cat a'));
  expect(app.results().map(({ code }) => code)).toEqual([undefined, undefined, undefined]);
  expect(fs.existsSync(storeOf(app))).toBe(false);
});

test('the snapshot starts while the call is streaming, and later steps run no git', async () => {
  const place = makePlace({ files: { a: 'a' } });
  const runs = join(place.root, 'runs');
  const app = await start({ place, config: { git: wrapGit(place, `echo >> ${runs}`) } });
  const streaming = gate();
  app.ctx.on('llm/stream', async function* (_, next) {
    for await (const chunk of next()) {
      yield chunk;
      await streaming;
    }
  });
  const counts = [];
  const counted = (reply) => () => (counts.push(fs.statSync(runs).size), reply);
  const turn = app.turn('Go.', sh('true'), [sh('echo > b'), write('c', 'c'), sh('true')].map(counted));
  await until(() => expect(indexesOf(app)).toHaveLength(1));
  streaming.open();
  await turn;
  expect(counts).toEqual([counts[0], counts[0], counts[0]]);
});

test('an interactive session takes its first snapshot unasked', async () => {
  const app = await start({ files: { a: 'a' }, answers: [] });
  expect(fs.existsSync(storeOf(app))).toBe(false);
  await until(() => expect(indexesOf(app)).toHaveLength(1));
});

test('what an unknown tool or a background job changed is in doubt', async () => {
  const execute = () => (app.save('by-tool', 'x'), 'ok');
  const app = await start({ plugins: [toolPlugin({ name: 'stranger', execute })] });
  await app.turn('One.', calls('stranger'));
  const job = sh('until test -e go; do sleep 0.01; done; sleep 0.05; echo > by-job', {
    run_in_background: true,
  });
  await app.turn('Two.', job);
  await app.turn('Three.', write('go', ''), calls('job_output', { job_id: 'bash-1', wait: true }));
  expect(fates(await app.preview({ back: 3 }))).toEqual({
    'by-tool': 'doubt',
    'by-job': 'doubt',
    go: 'delete',
  });
});

test('an interrupted turn is checkpointed', async () => {
  const app = await start();
  const turn = app.turn('Go.', sh('echo > a; sleep 60'));
  await until(() => app.read('a'));
  app.agent.cancel('user');
  await turn;
  expect(app.events('turn/files')).toMatchObject([{ files: [{ path: 'a' }] }]);
});

test.each([
  ['git is not installed', () => ({ git: 'no-such-git' })],
  ['more than 2 files', () => ({ maxFiles: 2 })],
  ['more than 0.000001 MiB', () => ({ maxMebibytes: 0.000001 })],
  ['took more than 0.05 s', (place) => ({ waitSeconds: 0.05, git: wrapGit(place, 'exec sleep 60') })],
  ['your whole home folder', (place) => ((place.userHome = place.workspace), {})],
])('only file tools are covered when %s, and dsh says so once', async (reason, configure) => {
  const place = makePlace({ files: { a: 'a', b: 'b', c: 'c' } });
  const app = await start({ config: configure(place), place });
  await app.turn('One.', write('new', 'n'));
  await app.turn('Two.', sh('echo > a'));
  expect(app.notices.filter(({ text }) => text.includes(reason))).toHaveLength(1);
  const report = await app.rewind({ back: 2 });
  expect(fates(report)).toEqual({ new: 'delete' });
  expect(report.caveats).toEqual([expect.stringContaining(reason)]);
});

test('a folder that was too large is not counted again until its rules change', async () => {
  const place = makePlace({ files: { a: '', 'data/b': '', 'data/c': '' } });
  const isCovered = async () => {
    const app = await start({ place, config: { maxFiles: 2 } });
    await app.turn('Go.', sh('true'));
    return app.events('checkpoint/start')[0].snapshot !== undefined;
  };
  expect(await isCovered()).toBe(false);
  fs.rmSync(join(place.workspace, 'data/c'));
  expect(await isCovered()).toBe(false);
  writeFiles(place.workspace, { '.gitignore': 'data\n' });
  expect(await isCovered()).toBe(true);
});

test('a folder inside a repository follows the rules above it, unless they ignore it', async () => {
  const outcomes = [];
  for (const rules of ['*.log\n/project/out\n', '*\n']) {
    const place = makePlace();
    writeFiles(place.root, { '.git/HEAD': '', '.gitignore': rules });
    const app = await start({ place });
    await app.turn('Go.', sh('touch a a.log out'));
    outcomes.push(fates(await app.preview()));
  }
  expect(outcomes).toEqual([
    { a: 'delete', 'a.log': 'unsaved', out: 'unsaved' },
    { a: 'delete', 'a.log': 'delete', out: 'delete' },
  ]);
});

test.each(['\ufeff*.log\r\n', '# Logs\r\n\r\n*.log  \r\n', '*.log', '*.LOG\n/a.log\n'])(
  'a .gitignore saved as %j is read as git reads it',
  async (rules) => {
    const app = await start({ git: true, files: { '.gitignore': rules } });
    await app.turn('Go.', sh('touch a a.log'));
    expect(app.git('status', '--porcelain')).toBe('?? a\n');
    expect(fates(await app.preview())).toEqual({ a: 'delete', 'a.log': 'unsaved' });
  },
);

test('a store inside the workspace is left out of it', async () => {
  const place = makePlace();
  const app = await start({ place, env: { DSH_HOME: join(place.workspace, 'state') } });
  await app.turn('Go.', sh('touch a'));
  expect(fates(await app.rewind())).toEqual({ a: 'delete' });
});

test('a damaged index is rebuilt, and a damaged copy is never written', async () => {
  const app = await start({ files: { a: 'old\n' } });
  await app.turn('One.', sh('echo new > a'));
  for (const name of indexesOf(app)) fs.writeFileSync(join(storeOf(app), 'indexes', name), 'junk');
  await app.turn('Two.', sh('touch b'));
  fs.rmSync(copyOfOld(app));
  fs.writeFileSync(copyOfOld(app), 'junk');
  expect(fates(await app.rewind({ back: 2 }))).toEqual({ a: 'unsaved', b: 'delete' });
  expect(app.read('a')).toBe('new\n');
});

test('old checkpoints and abandoned stores are pruned, and what is current stays', async () => {
  const first = await start({ files: { kept: 'kept\n', a: 'old\n' } });
  await first.turn('One.', sh('echo new > a'));
  await first.close();
  const abandoned = join(first.home, 'workspaces', 'other');
  writeFiles(abandoned, { 'checkpoints/HEAD': '', 'log.jsonl': '' });
  const longAgo = new Date(Date.now() - 40 * 24 * 3600 * 1000);
  for (const path of fs.readdirSync(first.home, { recursive: true }))
    fs.lutimesSync(join(first.home, path), longAgo, longAgo);

  const app = await start({ place: first.place, resume: first.agent.id });
  await app.turn('Two.', sh('rm kept'));
  await until(() => expect(fs.readdirSync(abandoned)).toEqual(['log.jsonl']));
  expect(fs.existsSync(copyOfOld(app))).toBe(false);
  const report = await app.rewind({ back: 2 });
  expect(report.caveats[0]).toBe('The checkpoint of turn 1 has expired, so its changes stay.');
  expect([app.read('kept'), app.read('a')]).toEqual(['kept\n', 'new\n']);
});

test('deleting a session removes the copies that only it needed, and the others still rewind', async () => {
  const first = await start({ files: { a: 'old\n', 'deep/b': 'b\n' } });
  await first.turn('One.', sh('echo new > a'));
  await first.close();
  const second = await start({ place: first.place });
  const before = second.picture();
  await second.turn('Two.', sh('rm -r deep; echo newer > a'), write('c', 'c'));
  await second.close();
  const idle = await start({ place: first.place });
  expect(fs.existsSync(copyOfOld(first))).toBe(true);
  await idle.ctx.get('sessionStore').delete(first.agent.id);
  expect(fs.existsSync(copyOfOld(first))).toBe(false);
  const resumed = await start({ place: first.place, resume: second.agent.id });
  await resumed.turn('Three.', sh('echo newest > a'));
  await resumed.rewind({ back: 2 });
  expect(resumed.picture()).toEqual(before);
});

test('deleting a session in the middle of another one’s turn costs that one nothing', async () => {
  const first = await start({ files: { a: 'old\n' } });
  await first.turn('One.', sh('echo new > a'));
  await first.turn('Two.', sh('echo newer > a'));
  await first.close();
  const open = await start({ place: first.place });
  const deleting = async () => {
    await open.ctx.get('sessionStore').delete(first.agent.id);
    return sh('echo x > b');
  };
  await open.turn('Three.', sh('echo newest > a'), deleting);
  expect(fs.existsSync(copyOfOld(first))).toBe(false);
  expect(fates(await open.rewind())).toEqual({ a: 'revert', b: 'delete' });
  expect(open.read('a')).toBe('newer\n');
});

/** Whether any object in the store holds the text. */
const stores = (app, text) =>
  fs
    .readdirSync(join(storeOf(app), 'objects'), { recursive: true })
    .some(
      (path) =>
        path.length > 2 && inflateSync(fs.readFileSync(join(storeOf(app), 'objects', path))).includes(text),
    );

test.each(['idle', 'at work', 'damaged'])(
  'a deleted session’s copies go while another is %s',
  async (state) => {
    const other = await start({ files: { a: 'old\n' } });
    await other.turn('One.', sh('echo new > a'));
    async function useAndDelete() {
      const doomed = await start({ place: other.place });
      await doomed.turn('Write.', sh('echo secret > s'));
      await doomed.close();
      fs.rmSync(other.at('s'));
      expect(stores(other, 'secret')).toBe(true);
      await other.ctx.get('sessionStore').delete(doomed.agent.id);
      return says('Done.');
    }
    if (state === 'damaged')
      fs.appendFileSync(logsOf(other)[0], '{"type":"turn/start","seq":999,"time":1,"data":{}}\n');
    await (state === 'at work' ? other.turn('Two.', sh('true'), useAndDelete) : useAndDelete());
    expect([stores(other, 'secret'), stores(other, 'old\n')]).toEqual([false, true]);
  },
);

test('a store goes with the last session that needs it, even one that has moved', async () => {
  const first = await start({ files: { a: 'old\n' } });
  await first.turn('One.', sh('echo new > a'));
  await first.close();
  const place = { ...first.place, workspace: `${first.workspace}-moved` };
  fs.renameSync(first.workspace, place.workspace);
  const other = await start({ place });
  const fork = await other.ctx.get('sessions').fork(first.agent.id);
  await other.ctx.get('sessionStore').delete(first.agent.id);
  expect(fs.existsSync(copyOfOld(first))).toBe(true);
  await other.ctx.get('sessionStore').delete(fork);
  expect(fs.existsSync(storeOf(first))).toBe(false);
});

test.each([
  { '.config/git/ignore': '*.secret\r\n' },
  { '.gitconfig': '[core]\nexcludesFile = ~/global', global: '*.secret' },
])('secrets and what git ignores globally are not copied, given %j', async (homeFiles) => {
  const place = makePlace({ git: true, files: { 'tracked.secret': 't', '.env.example': 'e' } });
  writeFiles(place.userHome, homeFiles);
  writeFiles(place.workspace, { 'a.secret': 'old\n', 'sub/.env.local': 'old\n', 'tls.key': 'old\n' });
  const app = await start({ place });
  await app.turn(
    'Go.',
    sh('echo > tracked.secret; echo > .env.example; echo > .envrc'),
    write('new.key', 'k'),
  );
  expect(fs.existsSync(copyOfOld(app))).toBe(false);
  expect(app.events('turn/files')[0].files[1]).toMatchObject({ path: '.envrc', runsLater: true });
  expect(fates(await app.rewind())).toEqual({
    'tracked.secret': 'revert',
    '.env.example': 'revert',
    '.envrc': 'unsaved',
    'new.key': 'delete',
  });
});

test('checkpoints are found in every folder that a session has lived in', async () => {
  let app = await start({ files: { a: 'old\n' } });
  const folders = [];
  for (const n of [1, 2, 3]) {
    await app.turn('Go.', sh(`echo ${n} >> a`));
    await app.close();
    folders.push(storeOf(app));
    const place = { ...app.place, workspace: `${app.workspace}-moved` };
    fs.renameSync(app.workspace, place.workspace);
    app = await start({ place, resume: app.agent.id });
  }
  expect((await app.rewind({ back: 3 })).caveats).toHaveLength(1);
  expect(app.read('a')).toBe('old\n');
  await app.undo();
  fs.rmSync(folders[1], { recursive: true });
  expect((await app.preview({ back: 3 })).files[0].detail).toMatch(/; a later edit on line 2 stays/);
});

test('a rewind that cannot save names the folder, and says that nothing was rewound', async () => {
  const app = await start({ files: { a: 'old\n' } });
  await app.turn('Go.', sh('echo new > a'));
  const mark = join(storeOf(app), 'users', app.agent.id);
  fs.rmSync(mark);
  fs.mkdirSync(mark);
  await expect(app.rewind()).rejects.toThrow(new RegExp(`in ${storeOf(app)} .*Nothing was rewound`));
  expect(app.read('a')).toBe('new\n');
});
