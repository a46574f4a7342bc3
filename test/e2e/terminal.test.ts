// The built command on a real pseudo-terminal. Every test here also fails if the screen is ever wiped.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DSH } from '../support/command.ts';
import { makePlace, writeFiles } from '../support/folders.ts';
import { delta } from '../support/model-server.ts';
import { calls, says } from '../support/script.ts';
import { startTerminal } from '../support/terminal-app.ts';
import { KEYS } from '../support/terminal.ts';

/** A stranger's plugin, which reaches the user only through data. */
const PLUGIN = `export default {
  inject: ['tools', 'commands'],
  apply(ctx) {
    const tool = (name, more) => ctx.tools.register({ name, description: name, parameters: { type: 'object' }, ...more });
    tool('print', { execute: () => 'ok', presentCall: ({ text }) => ({ subject: 'print', body: { kind: 'output', text, lines: 1 } }) });
    tool('hang', {
      execute: (_, { progress, signal }) => new Promise((resolve) => {
        progress({ kind: 'output', text: Array.from({ length: 50 }, (_, n) => 'tick ' + n + ' '.repeat(60) + '.').join('\\n'), lines: 50 });
        signal.addEventListener('abort', () => resolve('stopped'));
      }),
    });
    ctx.commands.register({ name: 'crash', description: 'Crashes', run: () => void setTimeout(() => { throw Object.assign(new Error('Boom'), { stack: '' }); }) });
    ctx.commands.register({ name: 'garble', description: 'Asks badly', run: async () =>
      'Got ' + await ctx.get('interact').select({ title: 'Hm?', choices: [{ id: 'unlabelled' }] }) });
    ctx.commands.register({ name: 'ask', description: 'Asks', async run({ signal }) {
      console.log('A stray log line');
      return 'Confirmed: ' + await ctx.get('interact').confirm('Sure?', signal);
    } });
  },
};`;

async function start(replies = [], { place = makePlace(), ...options } = {}) {
  writeFiles(place.home, {
    'plugin.js': PLUGIN,
    'config.yml': 'plugins: [{ id: stranger, name: ./plugin.js }]',
  });
  return startTerminal(replies, { place, ...options });
}

const numbered = (count, make) => Array.from({ length: count }, (_, n) => make(n + 1));
const needsNetwork = (command) =>
  calls('bash', { command, grants: ['network'], justification: 'It is needed.' });

function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, before: (reply) => () => opened.then(() => reply) };
}

describe('the screen', () => {
  test.each([60, 80, 200])(
    'in %i columns, each line of a tall reply reaches the scrollback once',
    async (columns) => {
      const lines = numbered(100, (n) => `Line ${n} ends.`);
      const table = ['| a | b |', '|---|---|', ...numbered(40, (n) => `| cell${n}x | b |`)];
      const text = [...lines.slice(0, 50), '```js', ...lines.slice(50), '```', '', ...table].join('\n');
      const dsh = await start([says(text, { chunkChars: 20, delayMs: 3 }), says('Second answer.')], {
        columns,
      });
      await dsh.send('First');
      await dsh.sees('Done in');
      await dsh.send('Again');
      await dsh.sees(
        /Second answer\.\n\n✓ Done in .* · 1\.2k in \(75% cached\), 20 out · \$0\.0+\d\n\n› Describe/,
      );
      expect(dsh.text().match(/Line \d+ ends\./g)).toEqual(lines);
      expect(dsh.text().match(/cell\d+x/g)).toHaveLength(40);
      expect([dsh.count('Working'), dsh.count('workspace-write')]).toEqual([0, 1]);
    },
  );

  test('resizing in mid-turn leaves one copy of everything', async () => {
    const dsh = await start([says('First answer.'), calls('hang', {})]);
    await dsh.send('One');
    await dsh.sees('Done in');
    await dsh.send('Two');
    await dsh.sees('tick 49');
    for (const [columns, rows] of [
      [50, 24],
      [100, 24],
      [100, 16],
      [100, 30],
      [60, 30],
      [80, 24],
    ]) {
      dsh.resize(columns, rows);
      // The status line is drawn again only after the resize has been noticed.
      const written = dsh.output().length;
      await dsh.until(() => expect(dsh.output().slice(written)).toContain('workspace-write'));
      dsh.type('x');
      await dsh.drawn();
    }
    await dsh.sees('› xxxxxx');
    for (const text of ['First answer.', '› Two', 'tick 45', 'Working', '› x'])
      expect([text, dsh.count(text)]).toEqual([text, 1]);
  });

  test('the real cursor sits at the caret of Korean text', async () => {
    const dsh = await start();
    dsh.type(`안녕하세요${KEYS.left}`);
    await dsh.until(() => expect(dsh.cursor()).toEqual({ row: '› 안녕하세요', column: 10 }));
  });

  test('Chinese output wraps by cells, and escapes in output are inert', async () => {
    const dsh = await start([calls('print', { text: `\x1b[2J\x1b]0;owned\x07${'汉'.repeat(19)}尾` })], {
      columns: 41,
    });
    await dsh.send('Go');
    await dsh.sees(`  │ ${'汉'.repeat(18)}\n    汉尾\n`);
    expect(dsh.output()).not.toContain('\x1b]0;');
  });

  test('a window of 20 by 8 still works', async () => {
    const dsh = await start([needsNetwork('true'), says('Fine.')], { columns: 20, rows: 8 });
    await dsh.send('Go');
    await dsh.sees('y  allow once');
    dsh.type(`${KEYS.up}n`);
    await dsh.sees(/Not run[^]*Fine\./);
  });

  test('NO_COLOR leaves no colour, and the theme setting picks others', async () => {
    const reply = says('# Title\n```js\nlet a = 1;\n```');
    const colourless = await start([reply], { args: ['Go'], env: { NO_COLOR: '1' } });
    const place = makePlace({ files: { 'theme.yml': 'theme: dark' } });
    const dark = await start([reply], {
      place,
      args: ['--patch', 'theme.yml', 'Go'],
      env: { COLORTERM: 'truecolor' },
    });
    await Promise.all([colourless.sees('Done in'), dark.sees('Done in')]);
    expect(colourless.output()).not.toMatch(/\x1b\[(?:[349]\d|10\d)[;m]/);
    expect(dark.output()).toContain('\x1b[38;2;220;176;255mlet');
  });
});

describe('typing', () => {
  test('what is typed during start-up is kept, Enter included', async () => {
    const dsh = await start([says('Heard.')], { waits: false });
    dsh.type('early bird\rnext');
    await dsh.sees(/Heard\.[^]*^› next$/m);
    expect(dsh.said(0)).toContain('early bird');
  });

  test('a pasted log of a megabyte goes in whole, and only on Enter', async () => {
    const log = numbered(20_000, (n) => `step ${n}\tcompiling a module with a rather long name`).join('\n');
    const dsh = await start([says('Read it.')]);
    dsh.type(KEYS.paste(log.replaceAll('\n', '\r')));
    await dsh.sees('› [paste 1: 20000 lines]');
    expect(dsh.requests).toEqual([]);
    await dsh.send(' why?');
    await dsh.sees(/› \[paste 1: 20000 lines\] why\?[^]*Read it\./);
    expect(dsh.said(0).includes(`${log} why?`)).toBe(true);
  });

  test('Enter steers and Tab queues, and each shows where the model receives it', async () => {
    const held = gate();
    const dsh = await start([
      held.before(calls('print', { text: 'printed' })),
      says('Steered.'),
      says('Queued.'),
    ]);
    await dsh.send('Start');
    await dsh.until(() => expect(dsh.requests).toHaveLength(1));
    await dsh.send('later', KEYS.tab);
    await dsh.send('sooner');
    await dsh.sees('next step  › sooner\n  next turn  › later');
    held.open();
    await dsh.sees(/printed\n\n› sooner\n\nSteered\.\n\n✓ Done.*\n\n› later\n\nQueued\./);
  });

  test('Esc keeps partial output, and returns waiting messages to the box', async () => {
    const dsh = await start([says(`Partial ${'word '.repeat(2000)}`, { chunkChars: 8, delayMs: 30 })]);
    await dsh.send('Start');
    await dsh.sees('Partial word');
    await dsh.send('waiting', KEYS.tab);
    await dsh.sees('next turn');
    dsh.type(KEYS.escape);
    await dsh.sees(/Partial word[^]*⊘ Interrupted after .*\n\n› waiting\n/);
    expect(dsh.requests).toHaveLength(1);
  });
});

describe('questions', () => {
  test('a command shows its control codes inert, and a denial carries its message', async () => {
    const dsh = await start([needsNetwork('echo safe\x1b[9D\x1b[K; curl x'), says('Understood.')]);
    await dsh.send('Go');
    await dsh.sees(String.raw`echo safe\x1b[9D\x1b[K; curl x`);
    await dsh.sees('Press a key');
    dsh.type('m');
    await dsh.sees('Message for the model:');
    await dsh.send('no new dependencies');
    await dsh.sees(/⊘ Not run[^]*Understood\./);
    expect(dsh.requests[1].messages.at(-1).content).toContain('no new dependencies');
  });

  test('a command too tall for the window prints into the history, and Esc denies and interrupts', async () => {
    const lines = numbered(60, (n) => `echo part${n}x`);
    const dsh = await start([needsNetwork(lines.join('\n'))]);
    await dsh.send('Go');
    await dsh.sees('y  allow once');
    expect(
      dsh
        .text()
        .match(/(?<=^ {4})echo part\d+x$/gm)
        .slice(0, 60),
    ).toEqual(lines);
    dsh.type(KEYS.escape);
    await dsh.sees(/Not run[^]*Interrupted after/);
    expect([dsh.requests.length, dsh.count('allow once')]).toEqual([1, 0]);
  });

  test('a malformed question is dismissed, and the session goes on', async () => {
    const dsh = await start();
    await dsh.send('/garble');
    await dsh.sees(/✗ Cannot show a question[^]*· Got undefined\n\n› Describe/);
  });

  test("a plugin's command asks, logs to the console, and answers", async () => {
    const dsh = await start();
    await dsh.send('/ask');
    await dsh.sees('y  yes');
    dsh.type(`${KEYS.up}y`);
    await dsh.sees('› /ask\n\n· A stray log line\n· Sure? yes\n· Confirmed: true');
  });
});

describe('commands and errors', () => {
  test('a retry shows at once, a rejected key stops the turn, and /retry continues it', async () => {
    const dsh = await start([
      { raw: [delta({ content: 'Half' })], drop: true, delayMs: 50 },
      { status: 401, body: { error: { message: 'Bad key' } } },
      says('Recovered.'),
    ]);
    await dsh.send('Go');
    await dsh.sees(/Half\n\n! The reply above broke off[^]*✗ .*401[^]*\/retry continues/);
    await dsh.send('/retry');
    await dsh.sees('Recovered.');
    expect(dsh.said(2)).toEqual(dsh.said(0));
  });

  test('/help lists what exists, and a wrong command keeps the draft', async () => {
    const dsh = await start();
    await dsh.send('/help');
    await dsh.sees(/Ctrl\+J[^]*\/ask +Asks[^]*\/new +Start a new session \(or \/clear\)/);
    await dsh.send('/nope please');
    await dsh.sees(/There is no command \/nope[^]*^› \/nope please$/m);
  });

  test('/new forgets, /resume picks, and a resumed session shows its last three turns as they were', async () => {
    const dsh = await start(
      numbered(6, (n) => says(`Answer **${n}**`)),
      { rows: 60 },
    );
    for (const turn of [1, 2, 3, 4]) {
      await dsh.send(`Question ${turn}`);
      await dsh.until(() => expect(dsh.count('Done in')).toBe(turn));
    }
    const lastThree = /› Question 2[^]*Answer 4\n\n.*/.exec(dsh.text())[0];
    await dsh.send('/clear');
    await dsh.sees('New session');
    await dsh.send('Unrelated');
    await dsh.sees(/Answer 5\n\n✓/);
    expect(dsh.said(4).join()).not.toContain('Question');
    await dsh.send('/exit');
    expect(await dsh.exited).toMatchObject({ code: 0 });

    const again = await start([says('Back.')], { place: dsh.place, args: ['resume'] });
    await again.sees('Resume · this project · 1 of 2');
    await again.send('question');
    await again.sees(lastThree);
    expect(again.text()).not.toContain('Answer 1');
    await again.send('More');
    await again.sees('Back.');
    expect(again.said(0)).toContain('Question 1');
  });
});

describe('every way out restores the terminal', () => {
  // The shell outlives dsh, and records the line discipline before and after it.
  const command = [
    'sh',
    '-c',
    'stty -g > ../before; sh -c \'echo $$ > ../pid; exec "$@"\' sh "$@"; code=$?; stty -g > ../after; exit $code',
    'sh',
    process.execPath,
    DSH,
  ];
  const recorded = ({ place }, name) => readFileSync(join(place.root, name), 'utf8');
  const signal = (name) => (dsh) => process.kill(Number(recorded(dsh, 'pid')), name);

  async function expectRestored(dsh, code) {
    expect(await dsh.exited).toMatchObject({ code });
    expect(recorded(dsh, 'after')).toBe(recorded(dsh, 'before'));
    expect(dsh.emulator.modes.bracketedPasteMode).toBe(false);
    const last = (pattern) => dsh.output().match(pattern).at(-1);
    expect([/\x1b\[\?25[hl]/g, /\x1b\[[<>]5?u/g, /\x1b\[>4[;\d]*m/g].map(last)).toEqual([
      '\x1b[?25h',
      '\x1b[<u',
      '\x1b[>4m',
    ]);
    expect(dsh.text()).not.toMatch(/Describe a task|Working/);
  }

  test.each([
    ['Ctrl+D', (dsh) => dsh.type(KEYS.ctrl('d')), 0],
    ['SIGTERM', signal('SIGTERM'), 143],
    ['SIGQUIT', signal('SIGQUIT'), 131],
    ['SIGHUP', signal('SIGHUP'), 129],
    ['a crash that no plugin can be blamed for', (dsh) => dsh.send('/crash'), 1],
  ])('%s in mid-turn', async (_, leave, code) => {
    const dsh = await start([calls('hang', {})], { command, args: ['Fix the cart'] });
    await dsh.sees('tick 49');
    await leave(dsh);
    await expectRestored(dsh, code);
    expect(dsh.text()).toMatch(
      /Interrupted after[^]*\nFix the cart · \d+s · 1\.2k tokens · \$0\.0+\d\nContinue with: dsh resume \w{12}/,
    );
    expect(dsh.text().includes('error: Boom')).toBe(code === 1);
  });

  test('Ctrl+C twice, as the kitty protocol sends it', async () => {
    const dsh = await start([], { command });
    dsh.type('\x1b[99;5u');
    await dsh.sees('Press Ctrl+C again to exit');
    dsh.type('\x1b[99;5u');
    await expectRestored(dsh, 0);
    expect(dsh.text()).not.toContain('Continue with');
  });

  test('closing the window ends dsh without an abort', async () => {
    const recording = ['sh', '-c', 'trap "" HUP; "$@"; echo $? > ../code', 'sh', process.execPath, DSH];
    const dsh = await start([calls('hang', {})], { command: recording, args: ['Go'] });
    await dsh.sees('tick 49');
    dsh.hangUp();
    await dsh.until(() => expect(recorded(dsh, 'code')).toMatch(/\n/));
    expect(['0\n', '129\n']).toContain(recorded(dsh, 'code'));
  });

  test('a missing key', async () => {
    const dsh = await start([], {
      command,
      env: { DEEPSEEK_API_KEY: '' },
      args: ['-m', 'deepseek/x'],
      waits: false,
    });
    for (const step of ['Paste your key', 'Where does your model run?']) {
      await dsh.sees(step);
      dsh.type(KEYS.escape);
    }
    await expectRestored(dsh, 0);
    expect(dsh.text()).toContain('No model is set up.');
  });
});
