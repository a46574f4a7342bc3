import { spawnSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DSH } from '../support/command.ts';
import { makePlace } from '../support/folders.ts';

test('a part that an update has replaced under a running dsh is explained', () => {
  const { root, env } = makePlace();
  for (const path of ['bin', 'dist/index.json'])
    cpSync(join(DSH, '../..', path), join(root, path), { recursive: true });
  const { stderr } = spawnSync(process.execPath, [join(root, 'bin/dsh.js')], { env, encoding: 'utf8' });
  expect(stderr).toMatch(/^Error: dsh was updated or removed while it ran/m);
});
