// `npm test` needs only Node and git. A test that needs more is skipped, and says why.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { test } from 'vitest';

const succeeds = (program, ...args) => spawnSync(program, args, { stdio: 'ignore' }).status === 0;

const probes = {
  bubblewrap: () => succeeds('bwrap', '--unshare-all', '--ro-bind', '/', '/', 'true'),
  unshare: () => succeeds('unshare', '--user', '--map-root-user', '--mount', '--net', 'true'),
  'llama-server': () => succeeds('llama-server', '--version'),
  openssl: () => succeeds('openssl', 'version'),
  chromium: () => succeeds('chromium', '--version'),
  sshd: () =>
    succeeds('ssh', '-V') &&
    existsSync('/usr/sbin/sshd') &&
    !/nologin|false/.test(userInfo().shell) &&
    (process.getuid() !== 0 || existsSync('/run/sshd')),
  'make and cc': () => succeeds('make', '--version') && succeeds('cc', '--version'),
  jq: () => succeeds('jq', '--version'),
  python3: () => succeeds('python3', '--version'),
  zsh: () => succeeds('zsh', '--version'),
  fish: () => succeeds('fish', '--version'),
  pwsh: () => succeeds('pwsh', '--version'),
  'better-sqlite3 (npm run build:sqlite)': () =>
    succeeds(process.execPath, '-e', `require('better-sqlite3')()`),
  'a sandbox (bubblewrap or unshare)': () => has('bubblewrap') || has('unshare'),
};
const known = new Map();

function has(requirement) {
  if (!known.has(requirement)) known.set(requirement, probes[requirement]());
  return known.get(requirement);
}

/** `test`, for something that needs a system program. */
export function testWith(...requirements) {
  const requirement = requirements.find((each) => !has(each));
  if (requirement === undefined) return test;
  console.warn(`Skipping tests that need ${requirement}, which does not work on this machine.`);
  return test.skip;
}

export const testWithSandbox = testWith('a sandbox (bubblewrap or unshare)');
export const testWithSqlite = testWith('better-sqlite3 (npm run build:sqlite)');
