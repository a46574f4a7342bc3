import { expect, test } from 'vitest';
import { InputHistory } from '../../../src/plugins/surfaces/tui/input-history.ts';
import { boot, says } from '../../support/app.ts';

test('deleting a session takes what was typed in it out of the input history', async () => {
  const first = await boot({ model: [says('Yes.')] });
  await first.prompt('An old\nsecret');
  await first.close();
  const app = await boot({ place: first.place });
  let session;
  const history = new InputHistory(app.ctx, expect.unreachable, () => session);
  for (const [id, ...entry] of [
    [undefined, 'An ', 'old\nsecret', ' '],
    [undefined, 'Yes.'],
    [first.agent.id, '/btw a secret that no log has'],
    [first.agent.id, '', 'x'.repeat(20_000)],
    [app.agent.id, 'An old\nsecret'],
  ]) {
    session = id;
    history.add(entry);
  }
  await app.ctx.get('sessionStore').delete(first.agent.id);
  expect(history.read()).toEqual([['Yes.'], ['An old\nsecret']]);
});
