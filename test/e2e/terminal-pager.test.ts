// The transcript and /diff in the pager, on a real pseudo-terminal.
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makePlace, writeFiles } from '../support/folders.ts';
import { calls, says } from '../support/script.ts';
import { startTerminal } from '../support/terminal-app.ts';
import { KEYS } from '../support/terminal.ts';

async function start(replies, options) {
  const dsh = await startTerminal(replies, { pages: true, ...options });
  const isIn = (type) => expect(dsh.emulator.buffer.active.type).toBe(type);
  return {
    ...dsh,
    /** Types keys, and waits until the pager shows a pattern. */
    async pages(keys, pattern) {
      dsh.type(keys);
      await dsh.until(() => (isIn('alternate'), expect(dsh.screen()).toMatch(pattern)));
    },
    async leaves() {
      dsh.type('q');
      await dsh.until(() => (isIn('normal'), expect(dsh.cursor().row).toMatch(/^›/)));
    },
  };
}

const write = (file_path, content) => calls('write', { file_path, content });
const bash = (command) => calls('bash', { command });

describe('the transcript', () => {
  test.each([60, 80, 200])('in %i columns, unfolds, moves by turn, and leaves no trace', async (columns) => {
    const replies = [
      { ...bash('seq -f "row %g" 60'), reasoning: 'One.\nA hidden thought.' },
      says('Counted.'),
    ];
    const dsh = await start([...replies, says('Second answer.')], { columns });
    await dsh.turn('First task');
    await dsh.turn('Second task');
    dsh.type('a draft');
    await dsh.box('a draft');
    const before = dsh.text();
    expect(before).not.toContain('row 30');

    await dsh.pages(KEYS.ctrl('o'), /^Transcript · turn 2 of 2\n[^]*Second answer/);
    await dsh.pages('[[', /turn 1 of 2\n─+\n› First task\n\n~ One\.\n {2}A hidden thought\./);
    await dsh.pages('/ROW 30\r', /─\n {2}│ row 30\n/);
    await dsh.pages('/nowhere\r', /No match for "nowhere"/);
    await dsh.pages(']', /turn 2 of 2[^]*› Second task/);
    await dsh.leaves();
    await dsh.until(() => expect(dsh.text()).toBe(before));
  });

  test('announces a question without answering it, follows a resize, and holds history back', async () => {
    let release;
    const held = new Promise((resolve) => (release = resolve));
    const asking = calls('bash', { command: 'touch ran', grants: ['network'], justification: 'Needed.' });
    const dsh = await start([() => held.then(() => ({ ...asking, text: 'Said meanwhile.' })), says('Fine.')]);
    await dsh.send('Go');
    await dsh.sees('Working');
    await dsh.pages(KEYS.ctrl('o'), /› Go/);
    release();
    await dsh.pages('', /A question is waiting/);
    dsh.resize(50, 15);
    await dsh.pages(`${KEYS.up}y/yes\r`, /^Transcript.*\n─{50}\n[^]*question is waiting[^]*n N again/);
    await dsh.leaves();
    await dsh.sees('y  allow once');
    expect([dsh.count('Said meanwhile.'), dsh.count('› Go'), dsh.requests.length]).toEqual([1, 1, 1]);
    expect(existsSync(join(dsh.place.workspace, 'ran'))).toBe(false);
  });

  test('a picker announces a question too, as does the title', async () => {
    let release;
    const held = new Promise((resolve) => (release = resolve));
    const asking = calls('bash', { command: 'true', grants: ['network'], justification: 'Needed.' });
    const dsh = await start([() => held.then(() => asking)]);
    await dsh.send('Go');
    await dsh.sees('Working');
    await dsh.send('/theme');
    await dsh.sees('Enter use and save');
    release();
    await dsh.sees('A question is waiting');
    expect(dsh.output()).toMatch(/\x1b\]2;[^\x07]*waiting/);
    dsh.type(KEYS.escape);
    await dsh.sees('y  allow once');
  });

  test('opens from the resume picker, which is still there afterwards', async () => {
    const dsh = await start([says('An old answer.')]);
    await dsh.turn('Old task');
    await dsh.send('/new');
    await dsh.sees('New session');
    await dsh.send('/resume');
    await dsh.sees('Ctrl+O read');
    await dsh.pages(KEYS.ctrl('o'), /› Old task\n\nAn old answer\./);
    dsh.type('q');
    await dsh.sees(/Resume · this project[^]*▸ Old task/);
  });

  test('gives the screen back when dsh is ended', async () => {
    const dsh = await start([says('Kept.')]);
    await dsh.turn('Go');
    await dsh.pages(KEYS.ctrl('o'), /Kept\./);
    dsh.kill('SIGTERM');
    await dsh.exited;
    expect(dsh.emulator.buffer.active.type).toBe('normal');
    expect(dsh.text()).toMatch(/Kept\.[^]*Continue with/);
  });
});

describe('/diff', () => {
  test.each([40, 80, 200])(
    'in %i columns, shows three scopes and puts a comment in the draft',
    async (columns) => {
      const place = makePlace({ git: true, files: { 'cart.js': 'a\nb\nc\n', 'mine.txt': 'old\n' } });
      const replies = [
        write('new.js', 'fresh\n'),
        says('One.'),
        bash('printf "a\\nB\\nc\\n" > cart.js'),
        says('Two.'),
      ];
      const dsh = await start(replies, { place, columns });
      await dsh.turn('Create');
      await dsh.turn('Change');
      await dsh.sees('/diff review · Esc Esc rewind');
      writeFiles(place.workspace, { 'mine.txt': 'by hand\n' });

      await dsh.send('/diff');
      await dsh.pages(
        '',
        /\[last turn\].*\n {2}1 file \+1 -1\n▸ M cart\.js[^]*▸ 1 {3}a\n {2}2 - b\n {2}2 \+ B/,
      );
      await dsh.pages('jjcWhy a capital?\r', /1 comment for the draft/);
      await dsh.pages(
        `\t${KEYS.right}`,
        /\[session\].*\n {2}2 files \+2 -1\n[^]*▸ A new\.js \+1[^]*1 \+ fresh/,
      );
      await dsh.pages(`\t${KEYS.right}`, /3 files \+3 -2\n[^]*▸ M mine\.txt[^]*1 - old\n {2}1 \+ by hand/);
      await dsh.leaves();
      await dsh.box('cart.js:2: Why a capital?');
      expect(readdirSync(place.home).filter((name) => name.startsWith('diff-'))).toEqual([]);
    },
  );

  test('leaves out what a rewind has undone, and says when there is no repository', async () => {
    const dsh = await start([write('a.txt', 'a\n'), says('Done.')]);
    await dsh.turn('Create');
    await dsh.send('/rewind');
    await dsh.sees('[x] a.txt');
    dsh.type('f');
    await dsh.sees('Rewound');
    await dsh.send('/diff');
    await dsh.pages('', /No change by the agent is in force/);
    await dsh.pages(KEYS.shiftTab, /not in a git repository/);
  });

  test("runs nothing that the repository's config names, and changes nothing in it", async () => {
    const files = {
      '.gitattributes': '* filter=trap diff=trap\n',
      'a.txt': 'one\r\ntwo\r\n',
      'gone.txt': 'x\n',
    };
    const place = makePlace({ git: true, files: { ...files, '.gitignore': 'ignored\n' } });
    place.git('update-index', '--split-index');
    const canary = join(place.root, 'canary');
    for (const key of [
      'core.fsmonitor',
      'filter.trap.clean',
      'diff.trap.textconv',
      'diff.trap.command',
      'diff.external',
    ])
      place.git('config', key, `touch "${canary}"; cat #`);
    const added = { 'b\x1b[2J ü.txt': '\x1b[2Jtext\n', 'c.bin': '\0\0', ignored: 'no' };
    writeFiles(place.workspace, { 'a.txt': 'one\r\n2\r\n', ...added });
    writeFiles(place.root, { secret: 'behind a link' });
    symlinkSync('../secret', join(place.workspace, 'd-link'));
    rmSync(join(place.workspace, 'gone.txt'));
    const index = () => readFileSync(join(place.workspace, '.git/index'));
    const before = index();

    const dsh = await start([], { place, rows: 40 });
    await dsh.send('/diff');
    await dsh.pages('', /\[uncommitted\]\n {2}5 files[^]*▸ 1 {3}one\n {2}2 - two\n {2}2 \+ 2\n/);
    await dsh.pages(KEYS.right, /▸ A b ü\.txt[^]*1 \+ \\x1b\[2Jtext/);
    await dsh.pages(KEYS.right, /It is a binary file/);
    await dsh.pages(KEYS.right, /1 \+ \.\.\/secret/);
    await dsh.pages(KEYS.right, /▸ D gone\.txt -1[^]*1 - x/);
    expect([existsSync(canary), index().equals(before)]).toEqual([false, true]);
    place.git('-c', 'core.fsmonitor=false', 'diff');
    expect(existsSync(canary)).toBe(true);
  });

  test('works before the first commit, in a folder below the top', async () => {
    const place = makePlace({
      files: { 'outside.txt': 'o\n', 'part/staged.txt': 's\n', 'part/new.txt': 'n\n' },
    });
    place.git('init', '--quiet');
    place.git('add', 'outside.txt', 'part/staged.txt');
    const dsh = await start([], { place: { ...place, workspace: join(place.workspace, 'part') } });
    await dsh.send('/diff');
    await dsh.pages(
      '',
      /3 files \+3\n▸ A \.\.\/outside\.txt \+1\n {2}A new\.txt \+1\n {2}A staged\.txt \+1\n/,
    );
  });
});
