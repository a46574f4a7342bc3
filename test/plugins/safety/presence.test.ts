import { mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { finderOf } from '../../../src/plugins/safety/sandbox/presence.ts';
import { makePlace, writeFiles } from '../../support/folders.ts';

test.each([0, 30])('a path is found however it appears, %i ms after the last look', async (pause) => {
  const { root } = makePlace();
  const find = finderOf(root, ['a/b/c', 'a/d', 'link/e']);
  async function after(change) {
    await sleep(pause);
    find(new Map());
    change();
    const found = new Map();
    find(found);
    return [...found.keys()].map((path) => path.slice(root.length + 1));
  }
  expect(await after(() => mkdirSync(join(root, 'a/b'), { recursive: true }))).toEqual([]);
  expect(await after(() => writeFiles(root, { 'a/b/c': '', 'other/d': '' }))).toEqual(['a/b/c']);
  expect(await after(() => rmSync(join(root, 'a'), { recursive: true }))).toEqual([]);
  expect(await after(() => renameSync(join(root, 'other'), join(root, 'a')))).toEqual(['a/d']);
  expect(await after(() => symlinkSync('home/later', join(root, 'link')))).toEqual(['a/d']);
  expect(await after(() => writeFiles(root, { 'home/later/e': '' }))).toEqual(['a/d', 'link/e']);
});
