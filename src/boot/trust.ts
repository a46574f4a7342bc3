// Nothing from a project runs or changes a setting before the user has trusted that very content.
import { existsSync, lstatSync, rmSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { writePrivateFile } from '../util/atomic-write.ts';
import { readStoredJson } from '../util/files.ts';
import { isWithin, workspaceFolder } from '../util/paths.ts';
import { settingsFolders } from '../util/project.ts';
import { mayBeAgents } from './authorship.ts';

/** One thing that the project would run or set. */
export interface TrustItem {
  /** `config`, `variable`, or something that runs, such as `plugin` or `hook`. */
  kind: string;
  /** What the user is shown. Never a variable's value. */
  label: string;
  /** The programs that a config names, such as MCP servers. */
  programs?: string[];
  /** Whose setting it is: the workspace's, or that of a folder above it. */
  folder?: string;
  file?: string;
  /** Every file that has a say in it, if `file` is not the only one. */
  sources?: string[];
  hash: string;
}

export interface Place {
  home: string;
  workspace: string;
}

const recordIn = (home: string, folder: string) => join(workspaceFolder(home, folder), 'trust.json');

/** What was trusted in a folder above the workspace holds here too. */
export const recordPaths = ({ home, workspace }: Place): string[] =>
  settingsFolders(workspace).map((folder) => recordIn(home, folder));

/** Whether the user has trusted anything here, whatever has changed since. */
export const wasEverTrusted = (place: Place): boolean => recordPaths(place).some(existsSync);

/** How the record of `at` names an item. A config's paths start at its folder, so elsewhere it is another thing. */
const keyOf = ({ kind, hash, folder }: TrustItem, at: string): string =>
  kind === 'config' && folder && folder !== at ? `${relative(at, folder)}:${hash}` : hash;

export function isTrusted({ home, workspace }: Place, items: readonly TrustItem[]): boolean {
  const isRecorded = (item: TrustItem, at: string) => {
    const hashes = readStoredJson(recordIn(home, at))?.hashes;
    return (
      isWithin(item.folder ?? workspace, at) && Array.isArray(hashes) && hashes.includes(keyOf(item, at))
    );
  };
  return items.every((item) => settingsFolders(workspace).some((at) => isRecorded(item, at)));
}

/** The ctimes of a file, and of the links and settings folders by which it could have been put in place. */
function changeTimes(path: string, folder: string): number[] {
  const times = [statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0];
  for (let step = path; step !== folder && isWithin(folder, step); step = dirname(step)) {
    const stats = lstatSync(step, { throwIfNoEntry: false });
    if (stats && (stats.isSymbolicLink() || relative(folder, step).startsWith('.')))
      times.push(stats.ctimeMs);
  }
  return times;
}

/** The items that changed while the agent was at work, and that the user has not trusted since. */
export function writtenByAgent(place: Place, items: readonly TrustItem[]): TrustItem[] {
  const isAgents = ({ file, sources = file ? [file] : [], folder = place.workspace }: TrustItem) =>
    sources.some((path) => mayBeAgents(place, path, changeTimes(path, folder)));
  return items.filter((item) => !isTrusted(place, [item]) && isAgents(item));
}

export function recordTrust({ home, workspace }: Place, items: readonly TrustItem[]): void {
  const hashes = items.map((item) => keyOf(item, workspace));
  writePrivateFile(recordIn(home, workspace), JSON.stringify({ version: 1, hashes }));
}

export function revokeTrust(place: Place): void {
  for (const record of recordPaths(place)) rmSync(record, { force: true });
}
