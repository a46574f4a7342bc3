// Git copies the user's own hooks and settings into a new repository or worktree.
import { spawnSync } from 'node:child_process';
import { basename, dirname, isAbsolute, join } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import { trustedPath } from '../../../util/programs.ts';
import { realPath } from '../../../util/real-path.ts';

const SYSTEM_TEMPLATE = '/usr/share/git-core/templates';

function templateFolder(host: Host): string {
  const env = { ...host.inheritedEnv, PATH: trustedPath(host) };
  const ask = ['config', '--type=path', '--get', 'init.templateDir'];
  const { status, stdout } = spawnSync('git', ask, { cwd: '/', env, encoding: 'utf8' });
  return host.inheritedEnv.GIT_TEMPLATE_DIR ?? (status === 0 ? stdout.trim() : SYSTEM_TEMPLATE);
}

/** Where git would have copied a hook, a `hooks` link or a config file from. */
export function originalOf(path: string, host: Host): string | undefined {
  const [name, parent] = [basename(path), dirname(path)];
  if (name === 'config.worktree')
    return basename(dirname(parent)) === 'worktrees' ? join(parent, '../..', name) : undefined;
  const template = templateFolder(host);
  if (!isAbsolute(template)) return undefined;
  return join(realPath(join(template, basename(parent) === 'hooks' ? 'hooks' : '')), name);
}
