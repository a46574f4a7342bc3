import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { makePlace } from '../support/folders.ts';
import { says } from '../support/script.ts';
import { startTerminal } from '../support/terminal-app.ts';
import { KEYS } from '../support/terminal.ts';

const LOG = Array.from({ length: 200 }, (_, line) => `!log ${line} @nobody`).join('\n');

/** A program of the user's, first on their PATH. */
function install(place, name, script) {
  const folder = join(place.userHome, 'bin');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`);
  chmodSync(join(folder, name), 0o755);
  return { PATH: folder + delimiter + place.env.PATH };
}

async function leave(dsh) {
  await dsh.send('/exit');
  await dsh.exited;
}

describe.each([60, 80, 200])('at %i columns', (columns) => {
  test('? shows the keys, @ completes and attaches, and a paste stays folded', async () => {
    const place = makePlace({ files: { 'src/cart.js': 'const total = 1;\n' } });
    const dsh = await startTerminal([says('Seen.')], { place, columns });
    dsh.type('?');
    await dsh.sees(/Ctrl\+R +Search earlier input/);
    dsh.type(KEYS.backspace);
    dsh.type(KEYS.paste(LOG));
    dsh.type(' in @crt');
    await dsh.sees('▸ src/cart.js');
    dsh.type(KEYS.tab);
    await dsh.box('[paste 1: 200 lines] in @src/cart.js');
    dsh.type(KEYS.enter);
    await dsh.sees('Done in');
    expect(dsh.text()).toMatch(/^› \[paste 1: 200 lines\] in @src\/cart.js\n+.*Attached src\/cart.js$/m);
    expect(dsh.said(0).join('\n')).toContain(`${LOG} in @src/cart.js`);
    expect(dsh.said(0).at(-1)).toContain('1: const total = 1;');
  });

  test('!command runs outside the sandbox, starts no turn, and looks the same after a resume', async () => {
    const dsh = await startTerminal([says('Seen.')], { columns });
    await dsh.send('!echo out > ~/canary; seq 3; exit 4');
    await dsh.sees(/^✗ .* · exit 4 · 3 lines[^]*│ 3/m);
    const [shown] = /^✗ ! echo[^]*│ 1\n.*│ 2\n.*│ 3$/m.exec(dsh.text());
    expect([readFileSync(join(dsh.place.userHome, 'canary'), 'utf8'), dsh.requests]).toEqual(['out\n', []]);
    await leave(dsh);

    const again = await startTerminal([says('Seen.')], { place: dsh.place, args: ['-c'], columns });
    await again.sees(shown);
    await again.turn('Why?');
    expect(again.said(0).join('\n')).toMatch(/1\n2\n3\n\[exit 4\]\s*Why\?$/);
  });
});

test('!command shows its output live, Esc ends it, and the model gets a bounded part', async () => {
  const dsh = await startTerminal([says('Seen.')]);
  await dsh.send('!seq 300000; sleep 60');
  await dsh.sees(/│ 300000\n[^]*Esc interrupt/);
  dsh.type(KEYS.escape);
  await dsh.sees('interrupted · last 100 shown');
  await dsh.turn('Why?');
  expect(dsh.said(0).join('')).toMatch(/bytes omitted[^]*300000\n\[interrupted\]/);
  expect(dsh.said(0).join('').length).toBeLessThan(55_000);
});

test('the history is shared by runs side by side, is private, and holds no secret', async () => {
  const place = makePlace();
  const runs = await Promise.all([startTerminal([], { place }), startTerminal([], { place })]);
  runs[0].type(KEYS.paste(LOG));
  await runs[0].turn(' first');
  await runs[1].turn('second sk-test-not-a-real-key');
  const [workspace] = readdirSync(join(place.home, 'workspaces'));
  const folder = join(place.home, 'workspaces', workspace, 'input');
  const files = readdirSync(folder).map((name) => join(folder, name));
  expect(files.map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
  expect(readFileSync(files[1], 'utf8')).not.toContain('not-a-real-key');
  writeFileSync(join(folder, '0-torn.json'), '["half');

  const next = await startTerminal([], { place });
  next.type(KEYS.up);
  await next.sees('› second');
  next.type(`${KEYS.ctrl('r')}log 150`);
  await next.sees(/▸ .* first/);
  next.type(KEYS.enter);
  await next.box('[paste 1: 200 lines] first');
  next.type(KEYS.enter);
  await next.sees('Done in');
  expect(next.said(0).at(-1)).toBe(`${LOG} first`);
});

test('Ctrl+G edits the draft with its pastes open, and Ctrl+_ undoes that', async () => {
  const place = makePlace();
  const env = { ...install(place, 'edit', 'echo "$(wc -l < "$1") lines" > "$1"'), EDITOR: 'edit' };
  const dsh = await startTerminal([], { place, env });
  dsh.type(KEYS.paste(LOG));
  await dsh.box('[paste 1: 200 lines]');
  dsh.type(KEYS.ctrl('g'));
  await dsh.box('200 lines');
  dsh.type('\x1f');
  await dsh.box('[paste 1: 200 lines]');
});

test.each([
  ['a byte order mark and CRLF', String.raw`\357\273\277a\r\nb\r\n`],
  ['lone CRs', String.raw`a\rb\r`],
  ['UTF-16', String.raw`\377\376a\0\n\0b\0`],
])('an editor may save the draft with %s', async (_, bytes) => {
  const place = makePlace();
  const env = { ...install(place, 'edit', `printf '${bytes}' > "$1"`), EDITOR: 'edit' };
  const dsh = await startTerminal([], { place, env });
  dsh.type(KEYS.ctrl('g'));
  await dsh.sees(/^› a\n {2}b\n\S/m);
});

test("under kitty's protocol, the keypad, shifted signs and a Cyrillic layout have their keys", async () => {
  const dsh = await startTerminal([]);
  const [keypadLeft, keypadOne, keypadEnter] = ['\x1b[57417u', '\x1b[57400;129u', '\x1b[57414u'];
  const [cyrillicCtrlC, altLessThan, ctrlBracket] = ['\x1b[1089::99;5u', '\x1b[44:60;4u', '\x1b[91;5u'];
  dsh.type(`gone${cyrillicCtrlC}?${ctrlBracket}bc${keypadLeft}${keypadOne}${altLessThan}a`);
  await dsh.box('ab1c');
  dsh.type(keypadEnter);
  await dsh.sees('Done in');
  expect(dsh.said(0).at(-1)).toContain('ab1c');
});

test("Ctrl+V attaches the clipboard's picture", async () => {
  const picture = sharp({ create: { width: 40, height: 20, channels: 3, background: 'red' } });
  const place = makePlace({ files: { 'copied.png': await picture.png().toBuffer() } });
  const env = install(place, 'wl-paste', `cat '${place.workspace}/copied.png'`);
  const dsh = await startTerminal([says('Red.')], { place, env });
  await dsh.send('What is', KEYS.ctrl('v'));
  await dsh.sees(/› What is @clipboard:\w{6}/);
  dsh.type(KEYS.enter);
  await dsh.sees(/Attached clipboard:\w{6} · 40×20[^]*Done in/);
  expect(dsh.requests[0].bytes.toString()).toContain('data:image/png;base64,');
});

test('/vim shows the mode beside the box, and is remembered', async () => {
  const dsh = await startTerminal();
  await dsh.send('/vim');
  await dsh.sees('Vim mode is on');
  await leave(dsh);
  const next = await startTerminal([], { place: dsh.place, waits: false });
  await next.sees('I › Describe');
  await next.send('one two', KEYS.escape);
  await next.sees('N › one two');
  next.type('0cwsix');
  await next.until(() => expect(next.cursor()).toEqual({ row: 'I › six two', column: 7 }));
});

test('a 1 MB line, opened in a window of 20 columns, is edited and sent whole', async () => {
  const dsh = await startTerminal([], { columns: 20 });
  const line = '0123456789'.repeat(100_000);
  dsh.type(KEYS.paste(line));
  await dsh.sees('[paste 1:');
  dsh.type(`${KEYS.ctrl('x')}END`);
  await dsh.sees(/^⋮ \d{17}$[^]*E\s*N\s*D/m);
  dsh.type(`${KEYS.ctrl('a')}START`);
  await dsh.box('START012345678901');
  dsh.type(KEYS.enter);
  await dsh.until(() => expect(dsh.requests).not.toEqual([]));
  expect(dsh.said(0).at(-1) === `START${line}END`).toBe(true);
});

test('leaving while a !command runs keeps its output', async () => {
  const dsh = await startTerminal();
  await dsh.send('!seq 2; sleep 60');
  await dsh.sees('│ 2');
  dsh.type(KEYS.ctrl('d'));
  expect(await dsh.exited).toMatchObject({ code: 0 });
  const again = await startTerminal([], { place: dsh.place, args: ['-c'] });
  await again.sees(/interrupted · 2 lines\n.*│ 1\n.*│ 2/);
});
