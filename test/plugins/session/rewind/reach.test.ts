// How far a rewind reaches beyond the workspace, and what it says where it does not.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { calls, says } from '../../../support/app.ts';
import { runDsh } from '../../../support/command.ts';
import { makePlace, writeFiles } from '../../../support/folders.ts';
import { testWithSandbox as test } from '../../../support/needs.ts';
import { bootTeam } from '../../../support/team.ts';
import { edit, fates, pictureOf, sh, start, write } from './support.ts';

const FILES = { 'apps/web/a': 'a\n', 'lib/b': 'b\n', 'lib/gone': 'g\n', top: 'one\ntwo\nthree\n' };

function placeIn(subfolder, files = FILES) {
  const place = makePlace({ parent: '/var/tmp', git: true, files });
  const workspace = join(place.workspace, subfolder);
  fs.mkdirSync(workspace, { recursive: true });
  return { ...place, top: place.workspace, workspace };
}

describe('started in a subfolder', () => {
  test('it takes back what was changed anywhere in the repository, and an undo brings it back', async () => {
    const place = placeIn('apps/web');
    const before = pictureOf(place.top);
    const app = await start({ place });
    await app.turn(
      'Go.',
      sh('echo 1 >> a; cd ../..; echo 2 >> lib/b; rm lib/gone; mkdir -p new/deep; echo > new/deep/c'),
      edit('../../top', 'two', 'agent'),
      write('../api/d', 'd'),
    );
    const after = pictureOf(place.top);
    const report = await app.rewind();
    expect(fates(report)).toEqual({
      a: 'revert',
      '../api/d': 'delete',
      '../../lib/b': 'revert',
      '../../lib/gone': 'restore',
      '../../new/deep/c': 'delete',
      '../../top': 'revert',
    });
    expect(report.caveats).toEqual([expect.stringContaining('outside the repository')]);
    expect(pictureOf(place.top)).toEqual(before);
    await app.undo();
    expect(pictureOf(place.top)).toEqual(after);
  });

  test.each(['fresh', 'build/out', 'späce dir/折'])('it keeps the empty folder %s itself', async (name) => {
    const place = placeIn(name, { ...FILES, '.gitignore': 'build\n' });
    const before = pictureOf(place.top);
    const app = await start({ place });
    await app.turn('Go.', sh(`echo > made; echo > ${place.top}/top`));
    expect(fates(await app.rewind())).toMatchObject({ made: 'delete' });
    expect(pictureOf(place.top)).toEqual(before);
  });

  test('the command skips a file above it, and the user’s edit there stays', async () => {
    const place = placeIn('apps/web');
    const app = await start({ place });
    await app.turn('Go.', sh('cd ../..; echo new > lib/b; sed -i s/one/agent/ top'));
    await app.close();
    fs.appendFileSync(join(place.top, 'top'), 'mine\n');
    expect(await runDsh(place, ['rewind', '--skip', '../../lib/b'])).toMatchObject({ code: 0 });
    expect([app.read('../../lib/b'), app.read('../../top')]).toEqual(['new\n', 'one\ntwo\nthree\nmine\n']);
  });

  test('a repository that is too large leaves the subfolder covered, and dsh says so', async () => {
    const app = await start({ place: placeIn('apps/web'), config: { maxFiles: 2 } });
    await app.turn('Go.', sh('echo > a; echo > ../../top'), write('../../new', 'n'));
    const report = await app.rewind();
    expect(fates(report)).toEqual({ a: 'revert', '../../new': 'delete' });
    expect(report.caveats).toEqual([expect.stringContaining('outside the workspace')]);
    expect(app.notices).toMatchObject([{ text: expect.stringContaining('repository holds more than 2') }]);
  });

  test('checkpoints of the subfolder alone rewind together with later ones', async () => {
    const place = placeIn('apps/web');
    const before = pictureOf(place.top);
    const first = await start({ place, config: { maxFiles: 2 } });
    await first.turn('One.', sh('echo 1 >> a'));
    await first.close();
    const app = await start({ place, resume: first.agent.id });
    await app.turn('Two.', sh('echo 2 >> a; echo 2 >> ../../top'));
    await app.rewind({ back: 2 });
    expect(pictureOf(place.top)).toEqual(before);
  });

  test('nothing above it is written once the folder has left its repository', async () => {
    const place = placeIn('lib');
    const first = await start({ place });
    await first.turn('Go.', sh('rm ../top gone'));
    await first.close();
    const moved = { ...place, workspace: join(place.root, 'moved') };
    fs.renameSync(place.workspace, moved.workspace);
    writeFiles(moved.workspace, { '.git/HEAD': 'ref: refs/heads/main\n' });
    const app = await start({ place: moved, resume: first.agent.id });
    expect(fates(await app.rewind())).toEqual({ gone: 'restore', '../top': 'unsaved' });
    expect(fs.existsSync(join(place.root, 'top'))).toBe(false);
  });
});

test('a rewind leaves the worktrees of subagents at any depth, and names those that hold work', async () => {
  const task = (prompt, isolation) =>
    calls('subagent', { description: prompt, prompt, isolation, run_in_background: false });
  const work = [write('made', 'x'), says('Done.')];
  const place = placeIn('.');
  const app = await bootTeam(
    {
      'Go.': [task('Direct', 'worktree'), task('Idle', 'worktree'), task('Middle')],
      Middle: [task('Deep', 'worktree')],
      Direct: work,
      Deep: work,
    },
    { place },
  );
  await app.work();
  await app.work('Later.');
  const [service, { session }] = [app.ctx.get('rewind'), app.agent];
  const [first, later] = service.points(session).map(({ seq }) => ({ point: seq, scope: 'both' }));
  expect((await service.preview(session, later)).caveats).toEqual([]);
  expect((await service.apply(session, first)).caveats).toEqual([
    expect.stringMatching(
      /"Direct" did is not undone.*project\.worktrees\/direct-\w+, on the branch dsh\/direct-/,
    ),
    expect.stringContaining('"Deep"'),
  ]);
  const made = fs
    .readdirSync(`${place.top}.worktrees`, { recursive: true })
    .filter((path) => /made$/.test(path));
  expect(made).toHaveLength(2);
});
