import { expect } from 'vitest';
import { textOf, userMessage } from '../../../../src/contracts/message.ts';
import { says } from '../../../support/app.ts';
import { testWithSandbox as test } from '../../../support/needs.ts';
import { sh, start, write } from './support.ts';

const said = ({ session }) =>
  session.deriveMessages().flatMap((message) => (message.source.kind === 'user' ? textOf(message) : []));
const listed = ({ service, session }) => service.points(session).map(({ text }) => text);

test('the model forgets what is rewound, and the whole message comes back', async () => {
  const app = await start();
  const long = 'Second. '.repeat(100);
  await app.turn('First.');
  await app.turn(long, write('a.txt', 'a'));
  expect(await app.rewind({ scope: 'conversation' })).toEqual({ files: [], caveats: [], text: long });
  expect(app.read('a.txt')).toBe('a');
  await app.turn('Third.');
  expect(JSON.stringify(app.requests.at(-1).messages)).not.toMatch(/Second|a\.txt/);
  expect(listed(app)).toEqual(['First.', 'Third.']);
  expect(app.events('transcript/card')).toMatchObject([
    { card: { verb: 'Rewound', detail: 'conversation' } },
  ]);

  await app.rewind({ back: 2 });
  expect(app.picture()).toEqual({});
});

test('a steer is a point of its own, in the files too', async () => {
  const app = await start();
  const steering = () => (app.agent.steer('Use cents.'), sh('echo 1 > before'));
  await app.turn('Fix it.', steering, sh('echo 2 > after; echo 2 >> before'));
  expect(app.service.points(app.session)).toMatchObject([
    { steer: false, files: 1 },
    { steer: true, files: 2 },
  ]);
  expect((await app.rewind()).text).toBe('Use cents.');
  expect([Object.keys(app.picture()), app.read('before')]).toEqual([['/before'], '1\n']);
  expect(app.session.deriveMessages().at(-1).role).toBe('tool');
});

test('it goes back across a compaction, and an undo brings the summary back', async () => {
  const app = await start();
  for (const text of ['One.', 'Two.']) await app.turn(text);
  const nodes = app.session.surface();
  const surfaceOp = { op: 'replace', start: nodes[0].seq, end: nodes.at(-1).seq };
  app.session.append('user/message', userMessage('A summary.'), { surfaceOp });
  expect(listed(app)).toEqual(['One.', 'Two.']);
  await app.rewind();
  expect(said(app)).toEqual(['One.']);
  await app.undo();
  expect(said(app)).toEqual(['A summary.']);
});

test('after a rewind of the files alone, the model is told', async () => {
  const app = await start();
  await app.turn('Make it.', write('a.txt', 'a'));
  expect((await app.rewind({ scope: 'files' })).text).toBeUndefined();
  await app.turn('And now?');
  expect(said(app)).toEqual(['Make it.', 'And now?']);
  expect(app.requests.at(-1).messages.map(textOf).join()).toMatch(
    /undid your changes.*\n- a\.txt \(deleted\)/,
  );
});

test('undo reverses rewinds in turn, after a resume too, and keeps what was said since', async () => {
  const first = await start();
  await first.turn('One.', write('one', '1'));
  await first.turn('Two.', write('two', '2'));
  const whole = first.picture();
  await first.rewind();
  await first.rewind();
  await first.turn('Three.');
  await first.close();

  const app = await start({ place: first.place, resume: first.agent.id });
  await app.undo();
  expect([said(app), Object.keys(app.picture())]).toEqual([['One.', 'Three.'], ['/one']]);
  await app.undo();
  expect([said(app), app.picture()]).toEqual([['One.', 'Two.', 'Three.'], whole]);
  expect(listed(app)).toEqual(said(app));
  expect(app.service.undoable(app.session)).toBeUndefined();
  await expect(app.undo()).rejects.toMatchObject({ code: 'NOTHING_TO_UNDO' });
});

test('it refuses during a turn, and an event that is no point', async () => {
  const app = await start();
  let refusal;
  await app.turn('Go.', async () => ((refusal = await app.rewind().catch((error) => error)), says('Done.')));
  expect(refusal.code).toBe('AGENT_BUSY');
  await expect(app.rewind({ point: 0 })).rejects.toMatchObject({ code: 'NO_REWIND_POINT' });
});
