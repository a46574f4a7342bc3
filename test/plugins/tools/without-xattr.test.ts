// A write stays atomic where extended attributes cannot be looked at.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { getAttributeSync, setAttributeSync } from '@napi-rs/xattr';
import { expect, test, vi } from 'vitest';
import { stampOf } from '../../../src/util/file-stamp.ts';
import { makePlace } from '../../support/folders.ts';

const fail = (message) => () => {
  throw new Error(message);
};

async function replaceWith(load) {
  vi.resetModules();
  vi.doMock('node:module', () => ({ createRequire: () => load }));
  const { replaceFile } = await import('../../../src/plugins/tools/fs/write.ts');
  const path = join(makePlace({ files: { f: 'one' }, parent: '/var/tmp' }).workspace, 'f');
  setAttributeSync(path, 'user.tag', 'red');
  const before = statSync(path, { bigint: true });
  replaceFile(path, 'f', Buffer.from('two'), stampOf(before));
  expect(readFileSync(path, 'utf8')).toBe('two');
  expect(statSync(path, { bigint: true }).ino).not.toBe(before.ino);
  return path;
}

test('without the package a file is still replaced in one step, and cp keeps its attributes', async () => {
  const path = await replaceWith(fail('Cannot find module'));
  if (process.platform === 'linux') expect(String(getAttributeSync(path, 'user.tag'))).toBe('red');
});

test('a file is replaced in one step on a file system that has no attributes', async () => {
  await replaceWith(() => ({ listAttributesSync: fail('Operation not supported (os error 95)') }));
});
