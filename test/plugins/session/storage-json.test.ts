import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { boot } from '../../support/app.ts';
import { counter, storageSuite } from './storage-suite.ts';

storageSuite({
  locate: (folder, name) => join(folder, 'state', `${name}.json`),
  backups: (file) =>
    readdirSync(dirname(file))
      .filter((name) => name.endsWith('.bak'))
      .map((name) => JSON.parse(readFileSync(join(dirname(file), name), 'utf8')).value),
});

async function counterWith(text) {
  const app = await boot({ homeFiles: { '.dsh/state/counter.json': text } });
  return { domain: app.ctx.get('storage').domain(counter), file: join(app.home, 'state/counter.json') };
}

test.each(['{"version":1,"value":5}', '5'])(
  "another program's file %s is not read or changed",
  async (text) => {
    const { domain, file } = await counterWith(text);
    expect(await domain.read()).toBe(0);
    await expect(domain.update(() => 1)).rejects.toMatchObject({ code: 'STORAGE_FOREIGN' });
    expect(readFileSync(file, 'utf8')).toBe(text);
  },
);

test('a file that an editor saved with a byte order mark and CRLF is read', async () => {
  const { domain } = await counterWith('\ufeff{"format":"dsh-storage",\r\n"version":1,"value":5}\r\n');
  expect(await domain.read()).toBe(5);
});

test("a domain's name cannot leave the folder, and its route must exist", async () => {
  const app = await boot({ rows: [{ id: 'storage', config: { routes: { counter: 'tape' } } }] });
  const { domain } = app.ctx.get('storage');
  expect(() => domain({ ...counter, name: '../auth' })).toThrow(/lower-case letters/);
  await expect(domain(counter).read()).rejects.toThrow(/backend "tape"/);
});
