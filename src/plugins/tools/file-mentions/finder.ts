// Finds the paths that fit what has been typed after an `@`. Only the user sees them.
import { spawn } from 'node:child_process';
import { readdir } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { rgPath } from '@vscode/ripgrep';
import type { Host } from '../../../contracts/host.ts';
import type { MentionSource } from '../../../contracts/mentions.ts';
import { scrubEnvironment } from '../../../util/environment.ts';
import { expandPath } from '../../../util/real-path.ts';
import { RIPGREP_OPTIONS } from '../../../util/ripgrep.ts';
import { bestMatches, entryOf, type Entry } from './ranking.ts';

const LIST = [...RIPGREP_OPTIONS, '--files', '--path-separator=/'];
const MOST_ENTRIES = 500_000;
/** After such a pause the files are listed again. */
const FRESH_MS = 2000;
/** A listing that takes longer goes on, while the one before it answers. */
const PATIENCE_MS = 50;

const parentOf = (path: string) => path.slice(0, path.lastIndexOf('/', path.length - 2) + 1);

/** Every file that git does not ignore, and the folders that hold them. */
async function listWorkspace(host: Host, signal: AbortSignal): Promise<Entry[]> {
  const place = { cwd: host.workspace, env: scrubEnvironment(host) };
  const child = spawn(rgPath, LIST, { ...place, signal, stdio: ['ignore', 'pipe', 'ignore'] });
  // Without a listing, names still complete folder by folder.
  child.on('error', () => undefined);
  const entries: Entry[] = [];
  const folders = new Set<string>();
  let rest = '';
  for await (const text of child.stdout.setEncoding('utf8') as AsyncIterable<string>) {
    const paths = (rest + text).split('\0');
    rest = paths.pop() ?? '';
    for (const path of paths) {
      entries.push(entryOf(path));
      for (let folder = parentOf(path); folder && !folders.has(folder); folder = parentOf(folder)) {
        folders.add(folder);
        entries.push(entryOf(folder));
      }
    }
    if (entries.length >= MOST_ENTRIES) break;
  }
  child.kill();
  return entries;
}

/** For what is ignored, or outside the workspace. */
async function listFolder({ workspace }: Host, query: string): Promise<Entry[]> {
  const folder = query.slice(0, query.lastIndexOf('/') + 1);
  const found = await readdir(expandPath(folder || '.', workspace), { withFileTypes: true }).catch(() => []);
  return found.map((each) => entryOf(folder + each.name + (each.isDirectory() ? '/' : '')));
}

export function fileFinder(host: Host, unloading: AbortSignal): MentionSource['suggest'] {
  let listed: Entry[] | undefined;
  let listing: Promise<unknown> | undefined;
  let usedAt = -Infinity;

  async function workspaceEntries(): Promise<Entry[]> {
    if (Date.now() - usedAt > FRESH_MS && !listing) {
      listing = listWorkspace(host, unloading)
        .then((entries) => (listed = entries))
        .finally(() => (listing = undefined));
      await Promise.race([listing, sleep(PATIENCE_MS)]);
    }
    if (!listed) await listing;
    usedAt = Date.now();
    return listed ?? [];
  }

  return async (query, limit, signal) => {
    const isOutside = /^(?:[/~]|\.\.\/|[a-z]:)/i.test(query);
    const entries = isOutside ? [] : await workspaceEntries();
    const matches = await bestMatches(entries, query.replace(/^\.\//, ''), limit, signal);
    return matches.length > 0 ? matches : bestMatches(await listFolder(host, query), query, limit, signal);
  };
}
