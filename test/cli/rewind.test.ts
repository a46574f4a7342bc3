import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, vi } from 'vitest';
import { pictureOf, sh } from '../plugins/session/rewind/support.ts';
import { runDsh, startDsh } from '../support/command.ts';
import { makePlace, writeFiles } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { testWithSandbox as test } from '../support/needs.ts';
import { says } from '../support/script.ts';

const read = ({ workspace }, path) => fs.readFileSync(join(workspace, path), 'utf8');
const until = (check) => vi.waitFor(check, { timeout: 30_000 });

/** Only a turn gets a key, so each rewind here runs without one. */
async function startTurn(place, args, ...replies) {
  const { env, requests } = await serveModel([...replies, says('Done.')]);
  return { ...startDsh(place, args, { env }), requests };
}

async function turn(place, args, ...replies) {
  const { done, requests } = await startTurn(place, args, ...replies);
  expect(await done).toMatchObject({ code: 0, stderr: '' });
  const results = requests.at(-1).messages.filter(({ role }) => role === 'tool');
  // A killed turn may have left a call behind.
  expect(results.filter(({ content }) => !/^\(no output\)$|dsh was interrupted/.test(content))).toEqual([]);
}

async function rewind(place, ...args) {
  const { code, stdout, stderr } = await runDsh(place, ['rewind', ...args]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
}

const idIn = (output) => /dsh rewind (\w+) --undo/.exec(output)[1];

test('it rewinds turns, shows what it would do, and undoes', async () => {
  const place = makePlace({ files: { a: 'a\n' } });
  await turn(place, ['-p', 'First.'], sh('echo 1 >> a'));
  expect(read(place, 'a')).toBe('a\n1\n');
  await turn(place, ['-c', '-p', 'Second.'], sh("echo 2 >> a; echo > $'b\\e[2J'"));
  expect(await rewind(place, '--dry-run', '--files')).toBe(
    'Would rewind 2 files to before "Second.".\n' +
      '  a         undo +1 (by shell)\n' +
      '  b\\x1b[2J  delete (by shell)\n' +
      'What commands did to ignored files, to commits and outside the workspace is not undone.\n',
  );
  expect(await rewind(place, '--turns', '2')).toContain(
    'Rewound the conversation and 2 files to before "First."',
  );
  expect(read(place, 'a')).toBe('a\n');
  await rewind(place, '--undo');
  expect(read(place, 'a')).toBe('a\n1\n2\n');
  await rewind(place, '--skip', './a');
  expect([fs.readdirSync(place.workspace), read(place, 'a')]).toEqual([['a'], 'a\n1\n2\n']);
  await turn(place, ['-c', '-p', 'Third.'], (body) =>
    says(JSON.stringify(body).includes('Second.') ? '' : 'Ok.'),
  );
  expect(await runDsh(place, ['log', 'verify'])).toMatchObject({ code: 0 });
});

test('it finds a session from another folder, and after its folder has moved', async () => {
  const place = makePlace({ files: { a: 'a\n' } });
  await turn(place, ['-p', 'Go.'], sh('echo 1 > a'));
  const id = idIn(await rewind(place, '--files'));
  expect(await runDsh(place, ['rewind', id, '--undo'], { cwd: place.userHome })).toMatchObject({ code: 0 });
  expect(read(place, 'a')).toBe('1\n');
  const moved = { ...place, workspace: `${place.workspace}-moved` };
  fs.renameSync(place.workspace, moved.workspace);
  expect(await runDsh(moved, ['rewind', id])).toMatchObject({ code: 0 });
  expect(read(moved, 'a')).toBe('a\n');
});

test('a turn that was killed during a command is rewound, and later edits are spared', async () => {
  const place = makePlace({ files: { a: 'a\n', mine: 'm\n' } });
  const { child, done } = await startTurn(
    place,
    ['-p', 'Go.'],
    sh('echo 1 > a; sleep 0.2; echo > b; sleep 60'),
  );
  await until(() => read(place, 'b'));
  expect((await runDsh(place, ['rewind'])).stderr).toContain('is open in another dsh');
  child.kill('SIGKILL');
  await done;
  await sleep(150);
  writeFiles(place.workspace, { mine: 'edited\n' });
  expect(await rewind(place)).toMatch(/mine +not undone[^]*--include PATH/);
  expect(fs.readdirSync(place.workspace).map((path) => read(place, path))).toEqual(['a\n', 'edited\n']);
});

test('a kill during a snapshot leaves git data untouched and the store usable', async () => {
  const library = makePlace({ git: true, files: { 'lib.js': 'lib\n' } });
  const place = makePlace({ git: true });
  place.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', library.workspace, 'sub');
  const killer = join(place.root, 'git');
  const script =
    '#!/bin/sh\ncase "$*" in *update-index*) touch "$GIT_INDEX_FILE.lock"; kill -9 $PPID;; esac\ngit "$@"';
  fs.writeFileSync(killer, script, { mode: 0o755 });
  writeFiles(place.root, {
    'patch.json': JSON.stringify({ plugins: [{ id: 'rewind', config: { git: killer } }] }),
  });
  const before = pictureOf(place.workspace, { withGit: true });
  const { done } = await startTurn(
    place,
    ['--patch', join(place.root, 'patch.json'), '-p', 'Go.'],
    sh('true'),
  );
  expect(await done).toMatchObject({ signal: 'SIGKILL' });
  expect(pictureOf(place.workspace, { withGit: true })).toEqual(before);

  await turn(place, ['-c', '-p', 'Again.'], sh('echo 1 > sub/lib.js'));
  await rewind(place);
  expect(pictureOf(place.workspace, { withGit: true })).toEqual(before);
});

test('two processes share a store', async () => {
  const place = makePlace({ files: { 'one/f': 'old\n', 'two/f': 'old\n' } });
  const meet = (own, other) => sh(`echo new > ${own}/f; until grep -q new ${other}/f; do sleep 0.01; done`);
  await Promise.all([
    turn(place, ['-p', 'One.'], meet('one', 'two')),
    turn(place, ['-p', 'Two.'], meet('two', 'one')),
  ]);
  const logs = fs.readdirSync(place.home, { recursive: true });
  for (const id of logs.flatMap((path) => /(\w+)\.jsonl$/.exec(path)?.[1] ?? [])) await rewind(place, id);
  expect([read(place, 'one/f'), read(place, 'two/f')]).toEqual(['old\n', 'old\n']);
});

test('wrong usage exits with 2 and names the cause', async () => {
  const place = makePlace();
  const complaint = async (...args) => {
    const { code, stderr } = await runDsh(place, ['rewind', ...args]);
    return `${code} ${stderr}`;
  };
  expect(await complaint()).toMatch(/^2 .*no session yet/);
  await turn(place, ['-p', 'Go.']);
  expect(await complaint('--turns', '0')).toMatch(/^2 .*number from 1/);
  expect(await complaint('--turns', '2')).toMatch(/^2 .*has only 1 turn/);
  expect(await complaint('--files', '--conversation')).toMatch(/^2 .*or neither/);
  expect(await complaint('--undo', '--files')).toMatch(/^2 .*no other option/);
  expect(await complaint('--undo')).toMatch(/^2 .*no rewind to undo/);
});

test('an undo that leaves a file says so, and can be tried again', async () => {
  const place = makePlace({ git: true, files: { a: 'a\n', b: 'b\n' } });
  await turn(place, ['-p', 'Go.'], sh('echo 1 > a; echo 2 > b'));
  await rewind(place);
  const partly = (text) => ({ code: 1, stdout: expect.stringMatching(`^Partly undid[^]*${text}`) });
  place.git('checkout', '-qb', 'other');
  expect(await runDsh(place, ['rewind', '--undo'])).toMatchObject(partly('on branch other'));
  place.git('checkout', '-q', 'main');
  writeFiles(place.workspace, { a: 'mine\n' });
  expect(await runDsh(place, ['rewind', '--undo'])).toMatchObject(partly('overlaps'));
  expect([read(place, 'a'), read(place, 'b')]).toEqual(['mine\n', '2\n']);
  writeFiles(place.workspace, { a: 'a\n' });
  expect(await rewind(place, '--undo')).toMatch(/^Undid the rewind/);
  expect(read(place, 'a')).toBe('1\n');
  expect(await runDsh(place, ['rewind', '--undo'])).toMatchObject({ code: 2 });
});
