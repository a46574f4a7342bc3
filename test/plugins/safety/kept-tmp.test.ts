// What a session writes to its own /tmp and caches.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, onTestFinished } from 'vitest';
import { viewFold } from '../../../src/view/fold.ts';
import { runDsh, startDsh } from '../../support/command.ts';
import { logsOf, makePlace, writeFiles } from '../../support/folders.ts';
import { serveModel } from '../../support/model-server.ts';
import { testWith } from '../../support/needs.ts';
import { calls, says } from '../../support/script.ts';
import { bootShell, grantsIn } from '../../support/shell.ts';
import { hostTmpFolder } from './canaries.ts';

const test = testWith('unshare');
const scratchOf = ({ root }) => `/tmp/${basename(root)}.moved`;

const keptIn = ({ home }, id) => join(home, 'session-tmp', id);

/** A place where a line of shell runs ahead of `program`. */
function wrapping(place, program, line) {
  const real = execFileSync('sh', ['-c', `command -v ${program}`], { encoding: 'utf8' }).trim();
  const script = `#!/bin/sh\n${line}\nexec ${real} "$@"\n`;
  mkdirSync(join(place.root, program));
  writeFileSync(join(place.root, program, program), script, { mode: 0o755 });
  return { ...place, env: { ...place.env, PATH: `${place.root}/${program}:${place.env.PATH}` } };
}

const refusing = (place, program, pattern) =>
  wrapping(place, program, `case "$*" in ${pattern}) exit 1 ;; esac`);

const onDisk = (options) => makePlace({ parent: '/var/tmp', ...options });
/** As where dsh's home is on NFS, or itself on an overlay. */
const inMemory = (options) => refusing(onDisk(options), 'mount', '*upperdir=/proc/*');

describe.each([
  ['on disk', onDisk, 'upperdir=/proc/'],
  ['in memory', inMemory, 'upperdir=./files'],
])('with the layer %s', (_, makeOne, layer) => {
  test('a file that was moved to /tmp is on disk after the end, and back after a resume', async () => {
    const place = makeOne({ files: { notes: 'mine\n' } });
    const moved = scratchOf(place);
    const first = await bootShell({ place });
    expect(await first.sh(`mv notes ${moved}; touch ${moved}.gone; grep ' /tmp ' /proc/mounts`)).toContain(
      layer,
    );
    await first.close();
    const kept = keptIn(place, first.agent.id);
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

  test("after a resume the user's own files show, and the session's changes to them are set aside", async () => {
    const [place, changed, removed] = [makeOne(), hostTmpFolder(), hostTmpFolder()];
    writeFiles(changed, { notes: 'old\n', data: 'old\n' });
    const first = await bootShell({ place });
    await first.sh(`echo ours >${changed}/notes; rm -r ${changed}/data ${removed}`);
    await first.close();
    writeFiles(changed, { notes: 'new\n' });
    const second = await bootShell({ place, resume: first.agent.id });
    expect(await second.sh(`cat ${changed}/notes ${changed}/data; ls -d ${removed}`)).toBe(
      `new\nold\n${removed}\n`,
    );
    const kept = keptIn(place, first.agent.id);
    const aside = readdirSync(kept).find((name) => name.startsWith('aside-'));
    expect(readFileSync(join(kept, aside, basename(changed), 'notes'), 'utf8')).toBe('ours\n');
    expect(second.notices.map(({ text }) => text)).toEqual([expect.stringContaining(aside)]);
  });

  test('it is back after a kill too', async () => {
    const place = makeOne({ files: { notes: 'mine\n' } });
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

test('a save that fails is reported, and leaves the one before it', async () => {
  const place = inMemory();
  const file = scratchOf(place);
  const run = async (where, ...args) => {
    const { env } = await serveModel([calls('bash', { command: `echo run >>${file}` }), says('Done.')]);
    return runDsh(where, [...args, '-p', 'Go'], { env });
  };
  await run(place);
  expect((await run(refusing(place, 'cp', '*/next'), '-c')).stderr).toContain('/tmp could not be saved');
  const kept = keptIn(place, basename(logsOf(place)[0], '.jsonl'));
  expect(readFileSync(join(kept, 'files', basename(file)), 'utf8')).toBe('run\n');
});

test.each([
  ['next', { 'last/NAME': 'earlier\n', 'next/NAME': 'next\n' }],
  ['earlier', { 'last/NAME': 'earlier\n' }],
])('a save that died half swapped in gives the %s files', async (expected, left) => {
  const app = await bootShell({ place: inMemory() });
  for (const [name, text] of Object.entries(left))
    writeFiles(keptIn(app, app.agent.id), { [name.replace('NAME', basename(scratchOf(app)))]: text });
  expect(await app.sh(`cat ${scratchOf(app)}`)).toBe(`${expected}\n`);
});

test("with no overlay, nothing is set aside for the user's files, which cannot show", async () => {
  const [place, folder] = [refusing(onDisk(), 'mount', '*overlay*'), hostTmpFolder()];
  const first = await bootShell({ place });
  await first.sh(`mkdir ${folder} && echo ours >${folder}/notes`);
  await first.close();
  const second = await bootShell({ place, resume: first.agent.id });
  expect(await second.sh(`cat ${folder}/notes`)).toBe('ours\n');
  expect(second.notices).toEqual([]);
});

test('no command runs on a /tmp that an earlier run is still saving', async () => {
  const app = await bootShell({ place: wrapping(onDisk(), 'flock', 'shift 2; set -- -w 0.5 "$@"') });
  const kept = keptIn(app, app.agent.id);
  writeFiles(kept, { 'next/half': '' });
  const saving = spawn('flock', [kept, 'sh', '-c', 'echo held; cat']);
  onTestFinished(() => void saving.stdin.end());
  await once(saving.stdout, 'data');
  expect((await app.bash('touch ran')).text).toMatch(/^Error: An earlier run is still saving/);
  expect(existsSync(join(app.workspace, 'ran'))).toBe(false);
  saving.stdin.end();
  await once(saving, 'exit');
  expect(await app.sh('mktemp >/dev/null && echo works')).toBe('works\n');
});

test("a flock that lacks util-linux's options costs nothing", async () => {
  const folder = hostTmpFolder();
  writeFiles(folder, { notes: 'one\n' });
  const app = await bootShell({ place: refusing(onDisk(), 'flock', '*') });
  expect(await app.sh(`cat ${folder}/notes`)).toBe('one\n');
});

test("a subagent in a worktree has a /tmp of its own, and leaves its parent's whole", async () => {
  const place = onDisk({ git: true });
  const file = scratchOf(place);
  const { env, requests } = await serveModel([
    calls('bash', { command: `echo parent >${file}` }),
    calls('subagent', {
      description: 'Work',
      prompt: 'Work.',
      isolation: 'worktree',
      run_in_background: false,
    }),
    calls('bash', { command: `echo child | tee -a ${file} >/dev/null; cat ${file}` }),
    says('Worked.'),
    calls('bash', { command: `mktemp >/dev/null; cat ${file}` }),
    says('Done.'),
  ]);
  await runDsh(place, ['-p', 'Go'], { env });
  const resultIn = (request) => request.messages.findLast(({ role }) => role === 'tool').content;
  expect([resultIn(requests[3]), resultIn(requests[5])]).toEqual(['child\n', 'parent\n']);
  await runDsh(place, ['sessions', 'delete', basename(logsOf(place)[0], '.jsonl')]);
  expect(readdirSync(join(place.home, 'session-tmp'))).toEqual(['locks']);
});

test('a kept /tmp goes after ten days unless its session is open, and an empty one at once', async () => {
  const place = onDisk();
  const idle = await bootShell({ place });
  await idle.sh('true');
  for (const id of ['expired', 'recent']) writeFiles(keptIn(place, id), { 'files/a/b': '' });
  chmodSync(join(keptIn(place, 'expired'), 'files/a'), 0o500);
  for (const [id, days] of Object.entries({ [idle.agent.id]: 11, expired: 10.1, recent: 9.9 })) {
    const then = Date.now() / 1000 - days * 24 * 60 * 60;
    utimesSync(keptIn(place, id), then, then);
  }
  const app = await bootShell({ place });
  await app.sh('true');
  await app.close();
  const left = () => readdirSync(join(place.home, 'session-tmp')).sort();
  await expect.poll(left).toEqual([idle.agent.id, 'locks', 'recent'].sort());
  expect(await idle.sh('mktemp >/dev/null && echo works')).toBe('works\n');
});

test.each([
  ['echo two >FOLDER/notes', 'FOLDER/notes'],
  ['sed -i s/one/two/ "FOLDER/notes"', 'FOLDER/notes'],
  ['sed -i s/one/two/ FOLDER/no*', 'FOLDER'],
  ['rm FOLDER/notes', 'FOLDER/notes'],
  ['echo two >"FOLDER/my notes"', 'FOLDER/my notes'],
  ['cd FOLDER && echo two >>notes', 'FOLDER/notes'],
  ['cd FOLDER && touch made-$RANDOM', 'FOLDER'],
  ['echo "[net]" >>~/.cargo/config.toml', 'HOME/.cargo/config.toml'],
  ['echo x >"$HOME/.cargo/new.toml"', 'HOME/.cargo/new.toml'],
])(
  "`%s` says that it changed only a copy, and with the grant it changes the user's",
  async (template, path) => {
    const folder = hostTmpFolder();
    writeFiles(folder, { notes: 'one\n' });
    const app = await bootShell({ homeFiles: { '.cargo/config.toml': '' }, answers: ['once'] });
    const contents = () =>
      [folder, join(app.userHome, '.cargo')].flatMap((each) =>
        readdirSync(each).map((name) => [name, readFileSync(join(each, name), 'utf8')]),
      );
    const [before, command] = [contents(), template.replace('FOLDER', folder)];
    const { text, card } = await app.bash(command);
    const named = path.replace('FOLDER', folder).replace('HOME', app.userHome);
    expect(text).toContain(`[sandbox: only dsh's own copy of ${named} changed`);
    expect([card.detail, contents()]).toEqual(['only in this session', before]);
    expect(await app.sh(command, { grants: grantsIn(text) })).toBe('(no output)');
    expect(contents()).not.toEqual(before);
  },
);

test('reading, scratch files and granted writes say nothing', async () => {
  const folder = hostTmpFolder();
  writeFiles(folder, { notes: 'one\n' });
  const app = await bootShell({ answers: ['once'] });
  expect(await app.sh(`cd /tmp && cat ${folder}/notes >${scratchOf(app)}; ls ${folder}`)).toBe('notes\n');
  const grants = [`write(${folder})`];
  expect(await app.sh(`echo two | tee ${folder}/notes`, { grants })).toBe('two\n');
  expect(readFileSync(join(folder, 'notes'), 'utf8')).toBe('two\n');
});

test("a log that the user's own program writes meanwhile is not taken for a changed copy", async () => {
  const folder = hostTmpFolder();
  writeFiles(folder, { log: 'one\n' });
  const app = await bootShell();
  const reading = app.sh(`touch began; until [ -e logged ]; do sleep 0.02; done; cat ${folder}/log`);
  await expect.poll(() => existsSync(join(app.workspace, 'began'))).toBe(true);
  writeFiles(folder, { log: 'two\n' });
  writeFiles(app.workspace, { logged: '' });
  expect(await reading).toBe('two\n');
});

test('no summary counts a scratch file', async () => {
  const app = await bootShell();
  for (const file_path of [scratchOf(app), 'real.txt'])
    await app.call('write', { file_path, content: 'x\n' });
  const { tally } = [...app.agent.session.events()].reduce(viewFold.apply, viewFold.init());
  expect([...tally.files.keys()]).toEqual(['real.txt']);
});
