import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { runDsh } from '../support/command.ts';
import { makePlace } from '../support/folders.ts';
import { testWithSandbox } from '../support/needs.ts';

testWithSandbox('dsh demo prints a real fix, with no key, and leaves nothing behind', async () => {
  const place = makePlace({ homeFiles: { '.dsh/config.yml': 'broken: [' } });
  const TMPDIR = join(place.root, 'tmp');
  mkdirSync(TMPDIR);
  const { code, stdout, stderr } = await runDsh(place, ['demo'], { env: { TMPDIR } });
  expect(stdout).toMatch(
    /expected 108, got 110.*Edited src\/cart\.js.*3 passed, 0 failed.*all three tests pass/s,
  );
  expect([code, stderr, readdirSync(TMPDIR)]).toEqual([
    0,
    expect.stringContaining('the model is scripted'),
    [],
  ]);
});
