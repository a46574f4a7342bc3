import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { removeFolder, writeFiles } from '../../src/testing/place.ts';

export { removeFolder, writeFiles };

/** Paths show on screens and in requests, so these letters spell nothing that a test looks for. */
const LETTERS = 'gjkqv';
const madeFolders = new Set();

/** A private folder that is removed when the test ends. */
export function makeFolder(parent) {
  const name = Array.from({ length: 8 }, () => LETTERS[randomInt(LETTERS.length)]).join('');
  const folder = join(realpathSync.native(parent), `dsh-test-${name}`);
  if (!mkdirSync(folder, { recursive: true, mode: 0o700 })) return makeFolder(parent);
  madeFolders.add(folder);
  onTestFinished(() => removeFolder(folder));
  return folder;
}

/** Whether a path lies in a folder of this test file's. */
export const isOwn = (path) => [...madeFolders].some((folder) => path.startsWith(folder));

/**
 * A throwaway user: a home folder, `$DSH_HOME` inside it, a workspace beside it, and an environment whose
 * providers point at a closed loopback port. `parent` moves it out of the temp folder, which the sandbox treats
 * specially.
 */
export function makePlace({ files = {}, homeFiles = {}, git = false, parent = tmpdir() } = {}) {
  const root = makeFolder(parent);
  const [userHome, workspace] = [join(root, 'home'), join(root, 'project')];
  for (const folder of [userHome, workspace]) mkdirSync(folder);
  writeFiles(workspace, files);
  writeFiles(userHome, homeFiles);
  const home = join(userHome, '.dsh');
  const env = {
    ...(process.platform === 'win32' && { USERPROFILE: userHome, PATHEXT: process.env.PATHEXT }),
    PATH: dirname(process.execPath) + delimiter + process.env.PATH,
    LANG: 'C.UTF-8',
    TERM: 'xterm-256color',
    HOME: userHome,
    DSH_HOME: home,
    DEEPSEEK_BASE_URL: 'http://127.0.0.1:1',
    OPENAI_BASE_URL: 'http://127.0.0.1:1',
    ANTHROPIC_BASE_URL: 'http://127.0.0.1:1',
    OPENROUTER_BASE_URL: 'http://127.0.0.1:1',
    GEMINI_BASE_URL: 'http://127.0.0.1:1',
    OLLAMA_HOST: 'http://127.0.0.1:1',
    LLAMACPP_BASE_URL: 'http://127.0.0.1:1',
    LMSTUDIO_BASE_URL: 'http://127.0.0.1:1',
  };
  const runGit = (...args) => execFileSync('git', args, { cwd: workspace, env, encoding: 'utf8' });
  if (git) {
    runGit('init', '--quiet', '--initial-branch=main');
    runGit('config', 'user.name', 'Test');
    runGit('config', 'user.email', 'test@example.invalid');
    runGit('add', '.');
    runGit('commit', '--quiet', '--allow-empty', '--message=Start');
  }
  return { root, userHome, home, workspace, env, git: runGit };
}

/** The paths of all session logs. */
export function logsOf({ home }) {
  const folder = join(home, 'workspaces');
  const files = existsSync(folder) ? readdirSync(folder, { recursive: true }) : [];
  return files.filter((file) => /^[^/]+\/\w+\.jsonl$/.test(file)).map((file) => join(folder, file));
}
