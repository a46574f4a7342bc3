import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect } from 'vitest';
import { boot, calls, says } from '../../support/app.ts';
import { testWithSandbox as test } from '../../support/needs.ts';

test('saved output that a fork names stays readable until the last such fork is deleted', async () => {
  const parent = await boot({ model: [calls('bash', { command: 'seq 100000' }), says('Done.')] });
  await parent.prompt();
  const [saved] = /\/\S+\.txt/.exec(parent.results()[0].text);
  await parent.close();
  writeFileSync(join(dirname(saved), 'later.txt'), '');
  const { ctx } = await boot({ place: parent.place });
  const child = await ctx.get('sessions').fork(parent.agent.id);
  const grandchild = await ctx.get('sessions').fork(child);
  for (const id of [parent.agent.id, child]) await ctx.get('sessionStore').delete(id);
  expect(readdirSync(dirname(saved))).toEqual([basename(saved)]);

  const model = [
    calls('bash', { command: `tail -1 ${saved}` }),
    calls('read', { file_path: saved, limit: 2 }),
  ];
  const fork = await boot({ place: parent.place, resume: grandchild, model });
  await fork.prompt();
  expect(fork.results().slice(1)).toMatchObject([
    { text: expect.stringMatching(/^100000/) },
    { code: undefined },
  ]);
  await fork.close();
  await ctx.get('sessionStore').delete(grandchild);
  expect(existsSync(dirname(saved))).toBe(false);
});
