// What a session writes to its own /tmp and caches.
import { existsSync, readdirSync, readFileSync, utimesSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect } from 'vitest';
import { viewFold } from '../../../src/view/fold.ts';
import { runDsh, startDsh } from '../../support/command.ts';
import { makePlace, writeFiles } from '../../support/folders.ts';
import { serveModel } from '../../support/model-server.ts';
import { testWith } from '../../support/needs.ts';
import { calls, says } from '../../support/script.ts';
import { bootShell } from '../../support/shell.ts';
import { hostTmpFolder } from './canaries.ts';

const test = testWith('unshare');
const scratchOf = ({ root }) => `/tmp/${basename(root)}.moved`;

// An overlay's layer cannot lie in what it covers, so with dsh's home in /tmp the layer is held in memory.
describe.each(['/var/tmp', '/tmp'])("with dsh's home in %s", (parent) => {
  test('a file that was moved to /tmp is on disk after the end, and back after a resume', async () => {
    const place = makePlace({ parent, files: { notes: 'mine\n' } });
    const moved = scratchOf(place);
    const first = await bootShell({ place });
    await first.sh(`mv notes ${moved}; touch ${moved}.gone`);
    await first.close();
    const kept = join(place.home, 'tmp', first.agent.id);
    expect(readFileSync(join(kept, 'files', basename(moved)), 'utf8')).toBe('mine\n');
    expect(existsSync(moved)).toBe(false);

    const other = await bootShell({ place });
    expect(await other.sh(`test -e ${moved} || echo none`)).toBe('none\n');
    await other.close();

    const second = await bootShell({ place, resume: first.agent.id });
    expect(await second.sh(`mv ${moved} notes && rm ${moved}.gone && cat notes`)).toBe('mine\n');
    await second.close();
    expect(existsSync(join(kept, 'files', basename(moved)))).toBe(false);
  });

  test('it is back after a kill too', async () => {
    const place = makePlace({ parent, files: { notes: 'mine\n' } });
    const moved = scratchOf(place);
    const dying = await serveModel([calls('bash', { command: `mv notes ${moved}; touch moved; sleep 50` })]);
    const dsh = startDsh(place, ['-p', 'Move it'], { env: dying.env });
    await expect.poll(() => existsSync(join(place.workspace, 'moved'))).toBe(true);
    dsh.child.kill('SIGKILL');
    await dsh.done;
    const { env } = await serveModel([calls('bash', { command: `mv ${moved} back` }), says('Done.')]);
    expect((await runDsh(place, ['-c', '-p', 'Move it back'], { env })).code).toBe(0);
    expect(readFileSync(join(place.workspace, 'back'), 'utf8')).toBe('mine\n');
  });
});

test('a kept /tmp goes with its session or after ten days, and an empty one at once', async () => {
  const place = makePlace({ parent: '/var/tmp' });
  const folder = join(place.home, 'tmp');
  for (const [id, days] of Object.entries({ expired: 10.1, recent: 9.9 })) {
    writeFiles(join(folder, id), { 'files/a': '' });
    const then = Date.now() / 1000 - days * 24 * 60 * 60;
    utimesSync(join(folder, id), then, then);
  }
  const ids = [];
  for (const command of ['true', `touch ${scratchOf(place)}`]) {
    const app = await bootShell({ place });
    await app.sh(command);
    await app.close();
    ids.push(app.agent.id);
  }
  expect(readdirSync(folder).sort()).toEqual(['recent', ids[1]].sort());
  await (await bootShell({ place })).ctx.get('sessionStore').delete(ids[1]);
  expect(readdirSync(folder)).toEqual(['recent']);
});

test.each([
  ['echo two >FOLDER/notes', 'FOLDER/notes'],
  ['sed -i s/one/two/ "FOLDER/notes"', 'FOLDER/notes'],
  ['rm FOLDER/notes', 'FOLDER/notes'],
  ['cp /etc/passwd FOLDER/new', 'FOLDER/new'],
  ['cd FOLDER && echo two >>notes', 'FOLDER/notes'],
  ['cd FOLDER && touch made-$RANDOM', 'FOLDER'],
  ['echo "[net]" >>~/.cargo/config.toml', 'HOME/.cargo/config.toml'],
  ['echo x >"$HOME/.cargo/new.toml"', 'HOME/.cargo/new.toml'],
])("`%s` says that the user's file is as it was", async (command, path) => {
  const folder = hostTmpFolder();
  writeFiles(folder, { notes: 'one\n' });
  const app = await bootShell({ homeFiles: { '.cargo/config.toml': '' } });
  const { text, card } = await app.bash(command.replace('FOLDER', folder));
  const named = path.replace('FOLDER', folder).replace('HOME', app.userHome);
  expect(text).toContain(`[sandbox: only dsh's own copy of ${named} changed`);
  expect(card.detail).toBe('only in this session');
  expect(readFileSync(join(folder, 'notes'), 'utf8')).toBe('one\n');
});

test('reading, scratch files and granted writes say nothing', async () => {
  const folder = hostTmpFolder();
  writeFiles(folder, { notes: 'one\n' });
  const app = await bootShell({ answers: ['once'] });
  expect(await app.sh(`cd /tmp && cat ${folder}/notes >${scratchOf(app)}; ls ${folder}`)).toBe('notes\n');
  const grants = [`write(${folder})`];
  expect(await app.sh(`echo two | tee ${folder}/notes`, { grants })).toBe('two\n');
  expect(readFileSync(join(folder, 'notes'), 'utf8')).toBe('two\n');
});

test('no summary counts a scratch file', async () => {
  const app = await bootShell();
  for (const file_path of [scratchOf(app), 'real.txt'])
    await app.call('write', { file_path, content: 'x\n' });
  const { tally } = [...app.agent.session.events()].reduce(viewFold.apply, viewFold.init());
  expect([...tally.files.keys()]).toEqual(['real.txt']);
});
