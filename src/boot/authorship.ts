// Whether an agent may have written a file. One that starts in a subfolder can write the whole repository.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Host } from '../contracts/host.ts';
import { writePrivateFile } from '../util/atomic-write.ts';
import { orNothing } from '../util/errors.ts';
import { namesIn } from '../util/files.ts';
import { workspaceFolder } from '../util/paths.ts';
import { lineage, projectFolders } from '../util/project.ts';
import { wasAtWork } from '../util/work-spans.ts';
import type { Place } from './trust.ts';

/** It names the data folder of each workspace below this top of a repository. */
const subfolderList = (home: string, top: string) => join(workspaceFolder(home, top), 'subfolders');

export function noteSubfolder({ home, workspace, workspaceData }: Host): void {
  const [top = workspace] = projectFolders(workspace);
  if (top === workspace) return;
  const mark = join(subfolderList(home, top), basename(workspaceData));
  // Where dsh's home cannot be written, no session starts either, and that says why.
  if (!existsSync(mark)) orNothing(() => writePrivateFile(mark, ''));
}

/** Whether one was at work at any of the times: in this workspace, or in another from which it could write the file. */
export function mayBeAgents({ home, workspace }: Place, file: string, times: readonly number[]): boolean {
  const dataOf = (folder: string) => [
    workspaceFolder(home, folder),
    ...namesIn(subfolderList(home, folder)).map((name) => join(home, 'workspaces', name)),
  ];
  return [workspace, ...lineage(dirname(file))].flatMap(dataOf).some((data) => wasAtWork(data, times));
}
