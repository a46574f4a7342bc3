// Hooks in the formats of Claude Code and Codex. With none, this costs a few looks at the disk for each turn.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { folderOfShared, type Host } from '../../../contracts/host.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { warnUserOnce } from '../../../shared/notices.ts';
import { messageOf, orNothing } from '../../../util/errors.ts';
import { existingIn } from '../../../util/files.ts';
import { displayPath } from '../../../util/paths.ts';
import { readSettingsFile } from '../../../util/settings-file.ts';
import { readText } from '../../../util/text.ts';
import type { Dialect, HookFile } from './definitions.ts';

/** The bundle puts the project's under trust. */
const FILES: Readonly<Record<string, Dialect>> = {
  '.dsh/hooks.json': 'dsh',
  '.agents/hooks.json': 'claude',
  '.claude/settings.json': 'claude',
  '.claude/settings.local.json': 'claude',
  '.codex/hooks.json': 'codex',
};

const damagedFile = (path: string, dialect: Dialect, folder: string): HookFile => ({
  name: displayPath(path),
  dialect,
  events: {},
  folder,
  damagedText: orNothing(() => readText(path)),
});

async function hookFiles(host: Host, warn: (text: string) => void): Promise<HookFile[]> {
  const { home, workspace } = host;
  const [users, projects]: [HookFile[], HookFile[]] = [[], []];
  for (const [name, dialect] of Object.entries(FILES)) {
    const trusted = host.trusted(name);
    if (trusted) projects.push({ name, dialect, events: trusted, folder: folderOfShared(host, name) });
    const damaged = !trusted && host.unreadable(name);
    if (damaged) projects.push(damagedFile(damaged, dialect, workspace));
    const [path] = dialect === 'dsh' ? existingIn(home, ['hooks.json']) : existingIn(homedir(), [name]);
    if (!path || path === join(workspace, name)) continue;
    const settings = await readSettingsFile(path).catch((error: unknown) => {
      warn(messageOf(error));
      users.push(damagedFile(path, dialect, workspace));
    });
    // A file that is only for hooks is often written without the outer key.
    const events = settings?.hooks ?? (name.endsWith('hooks.json') ? settings : undefined);
    if (events && settings?.disableAllHooks !== true)
      users.push({ name: displayPath(path), dialect, events, path, folder: workspace });
  }
  return [...users, ...projects];
}

export default definePlugin({
  name: 'hooks',
  inject: ['host', 'shell', 'permissions'],
  async apply(ctx) {
    const warn = (text: string) => warnUserOnce(ctx, text);
    let load: ((files: HookFile[]) => void) | undefined;
    async function refresh(): Promise<void> {
      const files = await hookFiles(ctx.host, warn);
      if (files.length === 0 && !load) return;
      const { attachHooks } = await import('./attach.ts');
      (load ??= attachHooks(ctx, warn))(files);
    }

    ctx.on('agent/pre-step', async ({ step }, next) => {
      if (step === 1) await refresh();
      return next();
    });
    await refresh();
  },
});
