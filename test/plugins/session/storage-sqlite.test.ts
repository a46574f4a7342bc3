import { mkdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { boot } from '../../support/app.ts';
import { testWithSqlite } from '../../support/needs.ts';
import { counter, storageSuite } from './storage-suite.ts';

const rows = [{ id: 'storage', config: { backend: 'sqlite' } }];
const locate = (folder) => join(folder, 'state', 'dsh.sqlite');

function inDatabase(file, use) {
  const db = createRequire(import.meta.url)('better-sqlite3')(file);
  try {
    return use(db);
  } finally {
    db.close();
  }
}

describe.runIf(testWithSqlite === test)('the SQLite backend', () => {
  storageSuite({
    rows,
    locate,
    backups: (file) =>
      inDatabase(file, (db) =>
        db
          .prepare('SELECT value FROM backups')
          .pluck()
          .all()
          .map((value) => JSON.parse(value)),
      ),
  });

  test('domains that share a file are updated at once without waiting for each other for ever', async () => {
    const { domain } = (await boot({ rows })).ctx.get('storage');
    const domains = ['a', 'b', 'c'].map((name) => domain({ ...counter, name }));
    await Promise.all([...domains, ...domains].map((each) => each.update((count) => count + 1)));
    expect(await Promise.all(domains.map((each) => each.read()))).toEqual([2, 2, 2]);
  });

  test("another program's database is not read or changed", async () => {
    const app = await boot({ rows });
    const file = locate(app.home);
    mkdirSync(join(app.home, 'state'), { recursive: true });
    inDatabase(file, (db) =>
      db.exec(`CREATE TABLE domains (name, version, value); INSERT INTO domains VALUES ('counter', 1, '5')`),
    );
    const before = readFileSync(file);
    const domain = app.ctx.get('storage').domain(counter);
    expect(await domain.read()).toBe(0);
    await expect(domain.update(() => 1)).rejects.toMatchObject({ code: 'STORAGE_FOREIGN' });
    expect(readFileSync(file)).toEqual(before);
  });
});
