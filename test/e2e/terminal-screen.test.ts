// Themes, the window's title, notifications, the status line, and what plugins add to the transcript.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makePlace } from '../support/folders.ts';
import { calls, says } from '../support/script.ts';
import { startTerminal } from '../support/terminal-app.ts';
import { KEYS } from '../support/terminal.ts';

const atHome = (files) =>
  makePlace({
    homeFiles: Object.fromEntries(Object.entries(files).map(([name, text]) => [`.dsh/${name}`, text])),
  });
const unwrapped = (dsh) => dsh.text().replace(/\n {2}/g, ' ');

describe('themes', () => {
  const env = { COLORTERM: 'truecolor' };
  const code = says('```js\nlet a;\n```');

  test.each([
    ['rgb:ffff/ffff/dddd\x07', '\x1b[38;2;122;43;176mlet'],
    ['rgb:10/10/18\x1b\\', '\x1b[38;2;220;176;255mlet'],
    ['nonsense\x07', '\x1b[35mlet'],
  ])('the background %j picks the theme, and its report is not typing', async (report, keyword) => {
    const dsh = await startTerminal([code], { env });
    await dsh.until(() => expect(dsh.output()).toContain('\x1b]11;?'));
    dsh.type(`G\x1b]11;${report}\x1b[Io`);
    await dsh.box('Go');
    dsh.type(KEYS.enter);
    await dsh.sees('Done in');
    expect(dsh.output()).toContain(keyword);
  });

  test("/theme tries and saves the user's own theme", async () => {
    const mine =
      '\ufeff{\r\n// mine\r\n"extends": "Dark", "keyword": "Bold, #010203", "match": "BG#0aF",\r\n}';
    const place = atHome({ 'themes/Mine.JSON': mine, 'config.yml': '# kept\ntheme: ansi\n' });
    const dsh = await startTerminal([code], { place, env, rows: 30 });
    await dsh.send('/theme');
    await dsh.sees(/A sample[^]*▸ ansi/);
    dsh.type('\x1b[6~');
    await dsh.until(() => expect(dsh.output()).toContain('38;2;1;2;3mreturn'));
    dsh.type(KEYS.enter);
    await dsh.sees('The theme is mine, saved in');
    expect(readFileSync(join(place.home, 'config.yml'), 'utf8')).toBe('# kept\ntheme: mine\n');
    await dsh.turn('Go');
    expect(dsh.output()).toContain('38;2;1;2;3mlet');
    expect(dsh.text()).not.toContain('A sample');
  });

  test('a faulty theme is named with its fault, and dsh goes on', async () => {
    const faults = [
      ['{ "keywrod": "red" }', 'there is no token "keywrod". Did you mean "keyword"?'],
      ['{ "keyword": "reddish" }', 'keyword: "reddish" is no style'],
      ['{ "strong": "black" }', 'strong: it keeps the colours of the terminal'],
      ['{ "muted": "hidden" }', 'muted: text cannot be hidden'],
      ['{ "extends": "nope" }', '"extends" must be one of ansi'],
      ['{ "keyword" }', 'not valid JSON'],
    ];
    const files = Object.fromEntries(faults.map(([text], index) => [`themes/t${index}.json`, text]));
    const dsh = await startTerminal([], { place: atHome({ ...files, 'config.yml': 'theme: drak' }) });
    await dsh.sees('There is no theme "drak". Did you mean "dark"?');
    for (const [index, [, message]] of faults.entries()) {
      await dsh.send(`/theme t${index}`);
      await dsh.until(() => expect(unwrapped(dsh).split(`t${index}.json`)[1]).toContain(message));
    }
    expect(readFileSync(join(dsh.place.home, 'config.yml'), 'utf8')).toBe('theme: drak');
  });
});

test.each([
  ['\x1b[O', ['dsh is waiting for your answer']],
  ['\x1b[I', []],
])(
  'after the focus report %j, the title follows the turn and a question sends %j',
  async (report, expected) => {
    const asking = calls('bash', { command: 'true', grants: ['network'], justification: 'A secret reason.' });
    const dsh = await startTerminal([asking, says('Fine.')], { env: { TERM_PROGRAM: 'WezTerm' } });
    const [titles, notifications] = [[], []];
    dsh.emulator.onTitleChange((title) => titles.push(title));
    dsh.emulator.parser.registerOscHandler(9, (text) => notifications.push(text) > 0);
    await dsh.until(() => expect(dsh.emulator.modes.sendFocusMode).toBe(true));
    dsh.type(report);
    await dsh.send('Go');
    await dsh.sees('y  allow once');
    dsh.type(`${KEYS.up}n`);
    await dsh.sees('Done in');
    expect(titles).toContain('dsh · project · waiting');
    expect(titles.at(-1)).toBe('dsh · project · done');
    dsh.type(KEYS.ctrl('d'));
    await dsh.exited;
    expect([notifications, titles.at(-1), dsh.emulator.modes.sendFocusMode]).toEqual([expected, '', false]);
  },
);

test('the status line has the cost and the branch, and drops branch, cache, cost and model in turn', async () => {
  const place = makePlace({ git: true });
  const dsh = await startTerminal([says('Hi.')], { place, columns: 120 });
  await dsh.status(' · main');
  // It comes when its probe ends, and would change the widths below.
  await dsh.status(' · sandbox ');
  place.git('checkout', '--quiet', '-b', 'other');
  await dsh.turn('Go');
  const line = () => dsh.screen().split('\n').at(-1);
  await dsh.until(() => expect(line()).toMatch(/ · ctx 1% · cache 75% · \$0\.0+\d · other$/));
  for (const pattern of [
    /cache 75% · \$[\d.]+$/,
    /ctx 1% · \$[\d.]+$/,
    /^deepseek.*ctx 1%$/,
    /^workspace-write.*ctx 1%$/,
  ]) {
    dsh.resize(line().length - 1, 24);
    await dsh.until(() => expect(line()).toMatch(pattern));
  }
});

test('Ctrl+T folds the todo list to the item in hand', async () => {
  const todos = Object.entries({ Reproduce: 'completed', Mend: 'in_progress', Check: 'pending' }).map(
    ([content, status]) => ({ content, status }),
  );
  const dsh = await startTerminal([calls('todo_write', { todos }), says('Planned.')]);
  await dsh.turn('Go');
  await dsh.sees(/Reproduce\n.*Mend\n.*Check\n/);
  dsh.type(KEYS.ctrl('t'));
  await dsh.sees(/ 1\/3 +\[>\] Mend\n\n›/);
  dsh.type(KEYS.ctrl('t'));
  await dsh.sees(/Reproduce\n.*Mend\n.*Check\n/);
});

test('a command that goes on says which key sends it to the background', async () => {
  const dsh = await startTerminal([calls('bash', { command: 'sleep 60' })]);
  await dsh.send('Go');
  await dsh.sees(/sleep 60 · \d+s · Ctrl\+B background\n/);
  dsh.type(KEYS.escape);
  await dsh.sees('Interrupted');
  expect(dsh.text()).not.toContain('Ctrl+B');
});

test('a summary names the jobs that still run, and exit asks before it ends them', async () => {
  const dsh = await startTerminal([
    calls('bash', { command: 'sleep 60', run_in_background: true }),
    says('Started.'),
  ]);
  await dsh.turn('Go');
  await dsh.sees(/Done in.*\n {2}Still running: bash-1 \(sleep 60\)/);
  dsh.type(KEYS.ctrl('d'));
  await dsh.sees('Exit and end 1 background job?');
  dsh.type(`${KEYS.up}n`);
  await dsh.sees(/job\?.* no\n/);
  await dsh.status('bash-1 running');
  dsh.type(KEYS.ctrl('c').repeat(2));
  await dsh.sees('y  yes');
  dsh.type(KEYS.ctrl('c'));
  await dsh.sees(/Describe a task.*\n.*bash-1 running/);
  await dsh.send('/exit');
  await dsh.sees('y  yes');
  dsh.type(`${KEYS.up}y`);
  expect(await dsh.exited).toMatchObject({ code: 0 });
});

test("a plugin's renderers show live and on resume, and one that crashes costs neither screen nor draft", async () => {
  const plugin = `export default { inject: ['interact', 'tools'], apply(ctx) {
    const execute = (_, { agent }) => {
      for (const type of ['deploy/done', 'deploy/throws', 'deploy/rejects', 'deploy/garbles'])
        agent.session.append(type, { host: 'staging\\x1b[2J' });
      return 'ok';
    };
    ctx.tools.register({ name: 'deploy', description: 'Deploys', parameters: { type: 'object' }, execute });
    ctx.interact.renderer({ tool: 'deploy', render: (card) => ({ verb: 'Ran', subject: card.subject + '!' }) });
    ctx.interact.renderer({ event: 'deploy/done', render: ({ host }) => ({ verb: 'Deployed to', subject: host }) });
    ctx.interact.renderer({ event: 'deploy/throws', render() { throw new Error('Boom'); } });
    ctx.interact.renderer({ event: 'deploy/rejects', async render() { throw new Error('Later'); } });
    ctx.interact.renderer({ event: 'deploy/garbles', render: () => ({ subject: 'x', body: { kind: 'list' } }) });
  } };`;
  const place = atHome({ 'plugin.js': plugin, 'config.yml': 'plugins: [{ id: deploy, name: ./plugin.js }]' });
  const live = await startTerminal([calls('deploy', {}), says('Shipped.')], { place, columns: 200 });
  await live.send('Go');
  await live.sees(/› Go\n\n/);
  live.type('a draft');
  await live.sees('Done in');
  await live.box('a draft');
  const turnOf = (dsh) => /› Go[^]*Done in.*/.exec(dsh.text())?.[0];
  const shown = turnOf(live);
  expect(shown).toMatch(
    /✓ Deployed to staging\n! .*failed: Boom\n! .*at once\n! Cannot show.*\n✓ Ran deploy!( · [\d.]+s)?\n/,
  );
  live.kill('SIGTERM');
  await live.exited;
  const resumed = await startTerminal([], { place, columns: 200, args: ['-c'] });
  await resumed.until(() => expect(turnOf(resumed)).toBe(shown));
});

test('a line of 100,000 characters from the model and from a command leaves the screen whole', async () => {
  const replies = [
    calls('bash', { command: "printf 'y%.0s' $(seq 100000)" }),
    says('x'.repeat(100_000), { chunkChars: 5000 }),
  ];
  const dsh = await startTerminal(replies);
  await dsh.send('Go');
  await dsh.sees(/Done in.*\n\n› Describe/);
  expect(dsh.text().match(/^x+$/gm).join('')).toHaveLength(100_000);
});

test('resizing while a reply streams keeps each of its words once, and the draft', async () => {
  const words = Array.from({ length: 600 }, (_, n) => `w${n}${n % 30 === 29 ? '\n\n' : ' '}`);
  const dsh = await startTerminal([says(words.join(''), { chunkChars: 12, delayMs: 5 })]);
  await dsh.send('Go');
  await dsh.sees('w1 ');
  dsh.type('a draft');
  for (const [word, columns] of [
    ['w100', 100],
    ['w250', 120],
    ['w400', 200],
  ]) {
    await dsh.sees(word);
    dsh.resize(columns, 24);
  }
  await dsh.sees('Done in');
  await dsh.box('a draft');
  expect(dsh.text().match(/w\d+/g)).toEqual(words.map((word) => word.trim()));
});

test('once idle, nothing wakes dsh', async () => {
  const plugin = `import { createHook } from 'node:async_hooks';
  export default { inject: ['commands'], apply(ctx) {
    let wakes = 0;
    const promises = new Set();
    const init = (id, type) => void (type === 'PROMISE' && promises.add(id));
    createHook({ init, before: (id) => void (promises.has(id) || wakes++) }).enable();
    const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    ctx.commands.register({ name: 'rest', description: 'Waits for a second without a wake', unlogged: true, async run() {
      for (let before = -Infinity; wakes - before > 1; await pause(1000)) before = wakes;
      return 'At rest';
    } });
  } };`;
  const place = atHome({ 'plugin.js': plugin, 'config.yml': 'plugins: [{ id: rest, name: ./plugin.js }]' });
  const dsh = await startTerminal([says('Hi.')], { place });
  await dsh.turn('Go');
  await dsh.send('/rest');
  await dsh.sees('At rest');
});
