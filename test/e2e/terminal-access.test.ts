// Screen readers, dumb terminals, ASCII, Chinese and the entry field, on a real pseudo-terminal.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runDsh } from '../support/command.ts';
import { logsOf, makePlace } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { calls, says } from '../support/script.ts';
import { startTerminal } from '../support/terminal-app.ts';
import { KEYS, openTerminal } from '../support/terminal.ts';

const CHINESE = { LANG: 'zh_CN.UTF-8' };
const MOVES_OR_ERASES = /\x1b\[\d*[A-KS]|\x1b\[\?1049h/;
const FILES = { 'a.txt': 'one\ntwo\n' };
const EDITS = [
  calls('read', { file_path: 'a.txt' }),
  calls('edit', { file_path: 'a.txt', old_string: 'two', new_string: 'three' }),
];

const at = (dsh, row) => dsh.until(() => expect(dsh.cursor().row).toBe(row));
async function start(replies, prompt, options) {
  const dsh = await startTerminal(replies, { waits: false, place: makePlace({ files: FILES }), ...options });
  await dsh.sees(/^dsh \d/m);
  await dsh.until(() => expect(dsh.cursor().row).toContain(prompt));
  return dsh;
}
async function answer(dsh, text) {
  await at(dsh, 'Choice:');
  dsh.type(`${text}\r`);
}

test('a screen reader gets words and records, and nothing is redrawn', async () => {
  const table = says('| Name | Size |\n|---|---|\n| cart | 3 |');
  const replies = [...EDITS, calls('read', { file_path: 'none.txt' }), table];
  const dsh = await start(replies, 'You:', { args: ['--screen-reader'] });
  await dsh.send('Go');
  await dsh.sees('Done in');
  for (const words of ['You: Go', 'Removed line 2: two', 'Added line 2: three', 'Failed: Read none.txt'])
    expect(dsh.count(words), words).toBe(1);
  expect(dsh.text()).toMatch(/Name: cart\nSize: 3[^]*Changed a\.txt/);
  expect(dsh.count('Working')).toBeLessThan(2);
  dsh.type(KEYS.ctrl('o'));
  await dsh.sees(/Transcript\n[^]*Added line 2: three[^]*Done in/);
  await dsh.send('/diff');
  await dsh.sees(/Diff\n[^]*a\.txt\n[^]*Added line 2: three/);
  await dsh.send('/status');
  await dsh.sees(/Preset +workspace-write/);
  dsh.type(KEYS.ctrl('d'));
  expect((await dsh.exited).code).toBe(0);
  expect(dsh.output()).not.toMatch(MOVES_OR_ERASES);
  expect(dsh.output()).not.toMatch(/[^\0-~]/);
});

test('only a line that was typed for the question answers it', async () => {
  const questions = [
    { id: 'round', question: 'How to round?', options: [{ label: 'up' }, { label: 'even' }] },
    { id: 'where', question: 'Where?', multi_select: true, options: [{ label: 'cart' }, { label: 'tax' }] },
    { id: 'name', question: 'What name?' },
  ];
  const replies = [calls('ask_user_question', { questions }), says('Thanks.')];
  const dsh = await start(replies, 'You:', { env: { INK_SCREEN_READER: 'true' } });
  dsh.type('Go');
  await at(dsh, 'You: Go');
  dsh.type('\r');
  await dsh.sees(/Question: How to round\?[^]*1: up\n +2: even/);
  await answer(dsh, KEYS.paste('1'));
  await dsh.sees('Waiting: 1 message');
  await answer(dsh, '1 more thing');
  await dsh.sees('Waiting: 2 messages');
  expect(dsh.count('Where?')).toBe(0);
  await answer(dsh, '2');
  await dsh.sees('Where?');
  await answer(dsh, '1 2');
  await dsh.sees('What name?');
  await answer(dsh, '1');
  await at(dsh, 'Answer:');
  await dsh.send('cents');
  await dsh.sees('Done in');
  expect(
    JSON.parse(dsh.requests[1].messages.find(({ role }) => role === 'tool').content).answers,
  ).toMatchObject([{ selected: ['even'] }, { selected: ['cart', 'tax'] }, { custom: 'cents' }]);
  expect(dsh.said(1).join()).toContain('1 more thing');
  expect(dsh.output()).not.toMatch(MOVES_OR_ERASES);
});

test('a draft from before a question does not answer it, and a picker takes a number', async () => {
  const question = { id: 'a', question: 'Which?', options: [{ label: 'up' }, { label: 'even' }] };
  const place = makePlace({ homeFiles: { '.dsh/config.yml': 'screenReader: true\n' } });
  const dsh = await start([calls('ask_user_question', { questions: [question] })], 'You:', { place });
  // The arrow key keeps this from reading as a paste.
  dsh.type(`Go\r${KEYS.left}1`);
  await dsh.sees('Question: Which?');
  await at(dsh, 'You: 1');
  dsh.type('\r');
  await dsh.sees('The question is still waiting');
  dsh.type(KEYS.escape);
  await dsh.sees('Interrupted after');
  dsh.type(KEYS.ctrl('u'));
  await dsh.send('/theme');
  await answer(dsh, '2');
  await dsh.sees('Selected: 2: high-contrast');
  await answer(dsh, '');
  await dsh.sees('The theme is high-contrast');
});

test("a dumb terminal gets no escape sequence, and ASCII for all but others' text", async () => {
  const dsh = await start([...EDITS, says('a · b → c')], '>', { env: { TERM: 'dumb' } });
  dsh.type(`G…xo${KEYS.left}${KEYS.backspace}`);
  await at(dsh, '> G…o');
  expect(dsh.cursor().column).toBe(4);
  dsh.type('\r');
  await dsh.sees(/\+ Edited a\.txt[^]*a · b → c[^]*\+ Done in/);
  await dsh.send('/copy');
  await dsh.sees('This terminal has no clipboard');
  dsh.type(KEYS.ctrl('d'));
  await dsh.exited;
  expect(dsh.output().replace(/G…x?o?|a · b → c/g, '')).not.toMatch(/[^ -~\b\r\n]/);
});

test.each([{ TERM: 'dumb' }, { INK_SCREEN_READER: 'true' }])('with %j, a message shows once', async (env) => {
  const dsh = await start([says('One.'), says('Two.')], env.TERM ? '>' : 'You:', { env });
  await dsh.send('First task');
  await dsh.sees(/One\.\n[^]*Done in.*\n(>|You:)/);
  await dsh.send('Second task', KEYS.tab);
  await dsh.sees(/Two\.\n[^]*Done in/);
  await dsh.send('/rename  Cart');
  await dsh.sees('Renamed to');
  for (const typed of ['First task', 'Second task', '/rename'])
    expect(dsh.output().split(typed), typed).toHaveLength(2);
});

test('a locale without UTF-8 keeps the whole interface, in ASCII', async () => {
  const dsh = await start([...EDITS, says('- a · b')], '> Describe', { env: { LANG: 'C' }, pages: true });
  await dsh.turn('Go');
  await dsh.send('/context');
  await dsh.sees('#...');
  dsh.type('?');
  await dsh.sees('Up Down');
  dsh.type(KEYS.backspace + KEYS.ctrl('o'));
  await dsh.sees('q close');
  await dsh.sees('* a · b');
  expect(dsh.output().replaceAll('a · b', '')).not.toMatch(/[^\0-~]/);
});

test.each([60, 80])(
  'in %i columns, Chinese is shown, and the log and the model get English',
  async (columns) => {
    const dsh = await start([...EDITS, says('Done in 3s')], '描述一项任务', { env: CHINESE, columns });
    await dsh.send('Go');
    await dsh.sees(/读取 a\.txt[^]*已编辑 a\.txt[^]*\nDone in 3s[^]*完成，用时/);
    await dsh.send('/status');
    await dsh.sees(/文件夹 {4}\S[^]*模型 {6}\S/);
    dsh.kill('SIGTERM');
    await dsh.exited;
    const stored = readFileSync(logsOf(dsh.place)[0], 'utf8') + JSON.stringify(dsh.requests.at(-1).messages);
    expect(stored).not.toMatch(/\p{Script=Han}/u);
    await (await startTerminal([], { place: dsh.place, args: ['-c'] })).sees('Edited a.txt');
  },
);

test('trust and an approval are asked in Chinese, and take typed answers', async () => {
  const place = makePlace({ files: { '.dsh/config.yml': 'vim: false\n' } });
  const replies = [calls('bash', { command: 'true', grants: ['network'], justification: 'Search. Delete' })];
  const options = { place, env: CHINESE, args: ['--screen-reader'], waits: false };
  const dsh = await startTerminal([...replies, says('Fine.')], options);
  await dsh.sees(/此项目的配置会更改 dsh 的设置[^]*t 信任并加载/);
  await at(dsh, '>');
  dsh.type('t\r');
  await dsh.sees(/^dsh \d/m);
  await dsh.send('Go');
  await dsh.sees(/问题：允许此命令使用网络？[^]*理由 {3}“Search\. Delete”（模型所述）[^]*y: 允许一次/);
  await at(dsh, '选择:');
  dsh.type('n\r');
  await dsh.sees(/未运行：true - 已拒绝[^]*完成，用时/);
  expect(dsh.output()).not.toMatch(MOVES_OR_ERASES);
});

test('every shipped command and key is described in Chinese', async () => {
  const dsh = await start([], '描述一项任务', { env: CHINESE, columns: 200 });
  await dsh.send('/help');
  await dsh.sees('/vim');
  const rows = dsh.text().match(/^ {2}\S.*? {2,}\S.*/gm);
  expect(rows.length).toBeGreaterThan(40);
  expect(rows.filter((row) => !/\p{Script=Han}/u.test(row))).toEqual([]);
});

test('the events of -p stay English', async () => {
  const { env } = await serveModel([...EDITS, says('Fine.')]);
  const args = ['-p', 'Go', '--output-format', 'stream-json'];
  const { stdout } = await runDsh(makePlace({ files: FILES }), args, { env: { ...env, ...CHINESE } });
  expect(stdout).toContain('Fine.');
  expect(stdout).not.toMatch(/\p{Script=Han}/u);
});

test.each([
  [{}, '•'],
  [{ INK_SCREEN_READER: 'true' }, '*'],
])('with %j, a key is edited but never drawn', async (env, dot) => {
  const place = makePlace();
  const { url } = await serveModel([], { '/models': () => ({ data: [] }) });
  const dsh = openTerminal(place, [], { env: { DEEPSEEK_BASE_URL: url, ...env } });
  await dsh.sees('Welcome to dsh');
  dsh.type('\r');
  await at(dsh, 'Key:');
  // Several keys in one read, and then each by itself.
  dsh.type(`QZQZXX${KEYS.backspace}${KEYS.backspace}${KEYS.left}${KEYS.left}J`);
  await at(dsh, `Key: ${dot.repeat(5)}`);
  await dsh.until(() => expect(dsh.cursor().column).toBe(8));
  dsh.type(KEYS.ctrl('a'));
  await dsh.until(() => expect(dsh.cursor().column).toBe(5));
  dsh.type(`${KEYS.paste('sk-')}W${KEYS.paste('W')}`);
  await at(dsh, `Key: ${dot.repeat(10)}`);
  dsh.type('\r');
  await dsh.sees('accepted the key');
  expect(readFileSync(join(place.home, 'auth.json'), 'utf8')).toContain('"sk-WWQZJQZ"');
  expect(dsh.output()).not.toMatch(/QZ|sk-/);
});
