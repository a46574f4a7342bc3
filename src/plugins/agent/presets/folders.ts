import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import { settingsFolders } from '../../../util/project.ts';

/** The user's come first. Only in dsh's own folders may a preset be YAML. */
export const presetFolders = ({ home, workspace, origin = workspace }: Host) => [
  { path: join(home, 'agents'), isOurs: true },
  { path: join(homedir(), '.claude', 'agents'), isOurs: false },
  ...settingsFolders(origin).flatMap((folder) => [
    { path: join(folder, '.dsh', 'agents'), isOurs: true },
    { path: join(folder, '.claude', 'agents'), isOurs: false },
  ]),
];
