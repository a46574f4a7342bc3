// What every storage backend must do. A backend's test file calls this with the rows that select it.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { boot } from '../../support/app.ts';
import { runDsh } from '../../support/command.ts';
import { writeFiles } from '../../support/folders.ts';

export const counter = { name: 'counter', schema: v.number(), initial: 0 };
const increment = (count) => count + 1;

/** `locate(folder, name)` is a domain's file, and `backups(file)` gives the values that were kept of it. */
export function storageSuite({ rows = [], locate, backups }) {
  async function start(place) {
    const app = await boot({ rows, place });
    return { ...app, domain: app.ctx.get('storage').domain, file: locate(app.home, counter.name) };
  }

  test('a domain starts at its initial value, and keeps an update for the next run', async () => {
    const app = await start();
    expect(await app.domain(counter).read()).toBe(0);
    expect(await app.domain(counter).update(increment)).toBe(1);
    await app.close();
    expect(await (await start(app.place)).domain(counter).read()).toBe(1);
  });

  test('workspaces share a domain unless it is per workspace', async () => {
    const app = await start();
    const own = { ...counter, name: 'own', perWorkspace: true };
    for (const spec of [counter, own]) await app.domain(spec).update(increment);
    const workspace = join(app.root, 'other');
    mkdirSync(workspace);
    const other = await start({ ...app.place, workspace });
    expect([await other.domain(counter).read(), await other.domain(own).read()]).toEqual([1, 0]);
  });

  test('updates apply in order, and a failed one changes and blocks nothing', async () => {
    const app = await start();
    const list = { name: 'list', schema: v.array(v.number()), initial: [] };
    const outcomes = await Promise.allSettled(
      [1, 'two', 3, Infinity, 5].map((item) => app.domain(list).update((items) => (items.push(item), items))),
    );
    expect(outcomes.map(({ reason }) => reason?.code ?? 'ok').join()).toBe(
      'ok,STORAGE_INVALID,ok,STORAGE_INVALID,ok',
    );
    expect(await app.domain(list).read()).toEqual([1, 3, 5]);
    expect(list.initial).toEqual([]);
  });

  test('processes that update at once lose nothing', async () => {
    const app = await start();
    const surface = `export default { name: 'counting', inject: ['storage'], apply(ctx) {
      const schema = { '~standard': { validate: (value) => ({ value }) } };
      const domain = ctx.storage.domain({ name: 'counter', schema, initial: 0 });
      ctx.provide('surface', { async run() {
        for (let n = 0; n < 25; n++) await domain.update((count) => count + 1);
        return 0;
      } });
    } };`;
    const plugins = [...rows, { id: 'surface', name: './counting.mjs' }];
    writeFiles(app.root, { 'counting.mjs': surface, 'patch.json': JSON.stringify({ plugins }) });
    const args = ['--patch', join(app.root, 'patch.json'), '-p', 'Count.'];
    const runs = await Promise.all([1, 2, 3, 4].map(() => runDsh(app.place, args)));
    expect(runs).toMatchObject(Array(4).fill({ code: 0, stderr: '' }));
    expect(await app.domain(counter).read()).toBe(100);
  });

  test('an old version is migrated, and a backup is kept', async () => {
    const app = await start();
    await app.domain(counter).update(() => 7);
    const migrations = [(count) => [count], (counts) => ({ counts })];
    const newer = {
      ...counter,
      schema: v.object({ counts: v.array(v.number()) }),
      initial: { counts: [] },
      migrations,
    };
    expect(await app.domain(newer).read()).toEqual({ counts: [7] });
    for (const count of [8, 9])
      await app.domain(newer).update(({ counts }) => ({ counts: [...counts, count] }));
    expect(await app.domain(newer).read()).toEqual({ counts: [7, 8, 9] });
    expect(backups(app.file)).toEqual([7]);
  });

  async function expectRefusal(app, spec, code, words) {
    const before = readFileSync(app.file);
    const refusal = { code, message: expect.stringMatching(new RegExp(`${app.file}.*${words}`)) };
    await expect(app.domain(spec).read()).rejects.toMatchObject(refusal);
    await expect(app.domain(spec).update(increment)).rejects.toMatchObject(refusal);
    expect(readFileSync(app.file)).toEqual(before);
  }

  test('a newer version asks for an upgrade', async () => {
    const app = await start();
    await app.domain({ ...counter, migrations: [increment] }).update(increment);
    await expectRefusal(app, counter, 'STORAGE_TOO_NEW', 'Upgrade dsh');
  });

  test('a value that fails the schema, or its migration, is named and kept', async () => {
    const app = await start();
    await app.domain({ ...counter, schema: v.null(), initial: null }).update(() => null);
    await expectRefusal(app, counter, 'STORAGE_CORRUPT', 'Expected number');
    await expectRefusal(app, { ...counter, migrations: [(old) => old.count] }, 'STORAGE_CORRUPT', 'migrated');
  });

  test('a corrupt file is named and never overwritten', async () => {
    const app = await start();
    await app.domain(counter).update(increment);
    await app.close();
    writeFileSync(app.file, readFileSync(app.file).subarray(0, 20));
    await expectRefusal(await start(app.place), counter, 'STORAGE_CORRUPT', 'move it away');
  });

  test('all that is stored is private to the user', async () => {
    const app = await start();
    await app.domain(counter).update(increment);
    await app.domain({ ...counter, migrations: [increment] }).update(increment);
    const paths = ['.', ...readdirSync(app.home, { recursive: true })].map((path) => join(app.home, path));
    expect(paths).toContain(app.file);
    expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  });
}
