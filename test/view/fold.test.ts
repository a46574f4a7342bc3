import { expect, test } from 'vitest';
import { reminder } from '../../src/contracts/message.ts';
import { ModelError } from '../../src/contracts/llm.ts';
import { viewFold } from '../../src/view/fold.ts';
import { followPlainly, plainText } from '../../src/view/plain.ts';
import { activityOf, recap, statusItems } from '../../src/view/status.ts';
import { boot, calls, callsAll, says } from '../support/app.ts';

/** A stranger's tool, whose card is whatever the model passes. */
const showTool = {
  inject: ['tools'],
  apply: (ctx) =>
    ctx.tools.register({
      name: 'show',
      description: 'Shows a card.',
      parameters: { type: 'object' },
      needsApproval: false,
      presentCall: ({ card }) => card,
      execute({ fail }) {
        if (fail) throw new Error(fail);
        return 'ok';
      },
    }),
};
const show = (card, extra) => ['show', { card, ...extra }];
const edit = (path, extra) => ({
  verb: 'Edited',
  subject: path,
  body: {
    kind: 'diff',
    path,
    added: 1,
    removed: 1,
    hunks: [{ oldStart: 9, newStart: 9, lines: [' a', '-b', '+c'] }],
    ...extra,
  },
});

const viewOf = ({ agent }) => [...agent.session.events()].reduce(viewFold.apply, viewFold.init());
/** With the clock stopped, since a slow call would show its time. */
const textOf = ({ agent }) =>
  [...agent.session.events()]
    .reduce((view, event) => viewFold.apply(view, { ...event, time: 0 }), viewFold.init())
    .items.map(plainText)
    .join('\n')
    .replace(/\d+\.\ds/g, 'Ns');

async function transcript(...model) {
  const app = await boot({ model, plugins: [showTool] });
  await app.prompt('Go.');
  return textOf(app);
}

test('a turn reads as the user, thoughts, grouped looks, a diff, the reply and a summary', async () => {
  const usage = { inputTokens: 15_500, outputTokens: 600, cacheReadTokens: 14_570 };
  const looks = callsAll(
    show({ verb: 'Searched', subject: '"total"', detail: '3 hits', quiet: true }),
    show({ verb: 'Read', subject: 'a.js', quiet: true }),
  );
  expect(
    await transcript(
      { ...looks, reasoning: 'Tax comes\nfirst.', usage },
      { ...callsAll(show({ verb: 'Read', subject: 'b.js', quiet: true })), text: '\n\n' },
      callsAll(
        show(edit('a.js')),
        show(edit('a.js')),
        show({ ...edit('new.js', { created: true, removed: 0, hunks: [] }), verb: 'Created' }),
      ),
      says('Fixed.', { usage, chunkChars: 2 }),
    ),
  ).toBe(`› Go.
~ Thought: Tax comes first.
✓ Searched "total" (3 hits) · read a.js, b.js
✓ Edited a.js  +1 -1
   9   a
  10 - b
  10 + c
✓ Edited a.js  +1 -1
   9   a
  10 - b
  10 + c
✓ Created new.js  +1
Fixed.
✓ Done in Ns · 31k in (94% cached), 1.2k out
  M a.js    +2 -2
  A new.js  +1`);
});

test('success folds to its last line, and failure keeps what looks like an error', async () => {
  const lines = Array.from({ length: 150 }, (_, n) => (n === 69 ? 'FAIL discount' : `ok ${n + 1}`));
  const body = { kind: 'output', text: `${lines.join('\n')}\n`, lines: 150 };
  const text = await transcript(
    callsAll(show({ subject: 'good', body }), show({ subject: 'bad', detail: 'exit 1', failed: true, body })),
  );
  expect(text).toContain(`✓ good · 150 lines
  │ ok 150
✗ bad · exit 1 · 150 lines
  │ … 69 lines
  │ FAIL discount
  │ ok 71
  │ ok 72
  │ … 73 lines
  │ ok 146`);
});

test('a long diff folds and says how much', async () => {
  const hunks = [{ oldStart: 1, newStart: 1, lines: Array(45).fill('+x') }];
  expect(await transcript(callsAll(show(edit('a.js', { hunks }))))).toMatch(/30 \+ x\n +… 15 lines/);
});

test('a failed look leaves its group and shows why, and its diff changes no file', async () => {
  const text = await transcript(callsAll(show({ ...edit('a.js'), quiet: true }, { fail: 'No such file.' })));
  expect(text).toMatch(/✗ Edited a\.js.*\n +No such file\./);
  expect(text).not.toContain('M a.js');
});

test('a denied call is marked as not run', async () => {
  const app = await boot({ model: [calls('show', { card: { subject: 'rm -rf' } })], plugins: [showTool] });
  app.ctx.on('tools/guard', () => 'Not today.');
  await app.prompt();
  expect(textOf(app)).toContain('⊘ Not run: rm -rf · Not today.');
});

test('escape sequences and reordering marks in any text are inert', async () => {
  const nasty = 'a\x1b[2J\x1b]0;title\x07\x9b\u202e\bz';
  const body = { kind: 'output', text: nasty, lines: 1 };
  const hunks = [{ oldStart: 1, newStart: 1, lines: [`+${nasty}`] }];
  const text = await transcript(
    {
      ...callsAll(show({ verb: nasty, subject: nasty, detail: nasty, body }), show(edit(nasty, { hunks }))),
      reasoning: nasty,
    },
    says(nasty),
  );
  expect(text).not.toMatch(/[\0-\t\x0b-\x1f\x7f-\x9f\u202e]/);
  expect(text).toContain('✓ Edited a');
});

test('context shows only as its notice', async () => {
  const app = await boot({ model: [says('Hi.')] });
  app.agent.inject(reminder('one', 'secret words', { notice: 'Loaded the rules' }));
  app.agent.inject(reminder('two', 'more secret words'));
  await app.prompt();
  expect(textOf(app)).toContain('· Loaded the rules');
  expect(textOf(app)).not.toContain('secret');
});

test('text from a broken stream is marked as discarded, and the retry counts down', async () => {
  const app = await boot({ model: [says('Half an answer'), says('Whole.')] });
  let activity;
  app.ctx.on('llm/stream', async function* (call, next) {
    for await (const chunk of next()) {
      if (chunk.type === 'finish' && app.requests.length === 1)
        throw new ModelError('SERVER', 'Busy.', { retryAfterMs: 5 });
      yield chunk;
    }
  });
  app.ctx.on(
    'session/event',
    (_, { type, time }) => type === 'llm/retry' && (activity = activityOf(viewOf(app), time)),
  );
  await app.prompt();
  expect(textOf(app)).toContain(
    'Half an answer\n! The reply above broke off and was discarded.\n! Busy.\nWhole.',
  );
  expect(activity).toBe('Attempt 2 of 6 in 1s');
});

test('a pinned list stays in view until all of it is done', async () => {
  const list = (state) =>
    callsAll(
      show({ subject: 'Plan', body: { kind: 'list', pinned: 'Todo', items: [{ text: 'Fix', state }] } }),
    );
  const app = await boot({ model: [list('active'), says('.'), list('done')], plugins: [showTool] });
  await app.prompt();
  expect([...viewOf(app).pinned]).toEqual([['Todo', [{ text: 'Fix', state: 'active' }]]]);
  expect(textOf(app)).not.toContain('Fix');
  await app.prompt();
  expect(viewOf(app).pinned.size).toBe(0);
  expect(textOf(app)).toContain('[x] Fix');
});

test('only the last three turns are kept, while the totals cover all', async () => {
  const usage = { inputTokens: 1000, outputTokens: 0 };
  const app = await boot({ model: Array(6).fill(says('Yes.', { usage })) });
  for (let turn = 1; turn <= 6; turn++) await app.prompt(`Turn ${turn}`);
  expect(textOf(app).match(/Turn \d/g)).toEqual(['Turn 4', 'Turn 5', 'Turn 6']);
  expect(recap(viewOf(app), 65_000)).toBe('Turn 1 · 1m 5s · 6k tokens');
  // This provider reports neither a cache nor a window, and unknown figures are left out.
  expect(statusItems(viewOf(app)).map(({ text }) => text)).not.toContainEqual(
    expect.stringContaining('cache'),
  );
});

test('one endless turn does not grow the view, and a follower still sees every item once', async () => {
  const cards = Array.from({ length: 900 }, (_, n) => show({ subject: `call ${n}` }));
  const app = await boot({ model: [callsAll(...cards)], plugins: [showTool] });
  const view = app.ctx.get('sessions').fold(viewFold)(app.agent.session);
  const next = followPlainly(view, ({ kind }) => kind === 'card');
  let printed = '';
  app.ctx.on('session/event', () => (printed += next()));
  await app.prompt();
  expect(printed.match(/call \d+/g)).toEqual(cards.map(([, { card }]) => card.subject));
  expect(view.items.length).toBeLessThan(500);
  expect(view.running.size).toBe(0);
});

test('a pinned list follows a restored history, also through a summary that stands for it', () => {
  const view = viewFold.init();
  const log = (seq, type, data, links) => viewFold.apply(view, { type, seq, time: 0, data, ...links });
  const pinning = (text) => ({
    message: { content: [] },
    meta: { subject: 'list', body: { kind: 'list', pinned: 'Todo', items: [{ text, state: 'pending' }] } },
  });
  const pinnedAfter = (seqs) => (log(9, 'surface/restore', { seqs }), view.pinned.get('Todo')?.[0].text);
  log(1, 'tool/result', pinning('early'));
  log(2, 'user/message', reminder('x', 'A summary'), {
    surfaceOp: { op: 'replace', start: 0, end: 1 },
    sourceEventSeqs: [0, 1],
  });
  log(3, 'tool/result', pinning('late'));
  expect([[2], [0], [0, 1], [2, 3]].map(pinnedAfter)).toEqual(['early', undefined, 'early', 'late']);
});

test('a cost is summed over replies and side requests, left out if unknown, and marked if only a part is known', () => {
  const view = viewFold.init();
  const use = (costUsd) =>
    viewFold.apply(view, {
      type: 'aside/usage',
      data: { usage: { inputTokens: 1, outputTokens: 1, costUsd } },
    });
  const cost = () => statusItems(view).find(({ text }) => text.startsWith('$'))?.text;
  expect([0, 0.00096, 0.0032, 1.2, undefined].map((usd) => (use(usd), cost()))).toEqual([
    undefined,
    '$0.001',
    '$0.004',
    '$1.20',
    '$1.20+',
  ]);
  expect(recap(view, 0)).toBe('0s · 10 tokens · $1.20+');
});
