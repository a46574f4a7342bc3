// Keeps each session as `$DSH_HOME/workspaces/<name>-<hash>/<id>.jsonl`.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { textOf } from '../../../contracts/message.ts';
import type { LogReader } from '../../../contracts/session-store.ts';
import { definePlugin } from '../../../kernel/index.ts';
import { ifExists, UsageError } from '../../../util/errors.ts';
import { openReader } from './reader.ts';
import { JsonlWriter } from './writer.ts';

const ENDING = '.jsonl';
const TITLE_LENGTH = 80;

const entriesOf = (folder: string) =>
  (ifExists(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));
const logsIn = (folder: string) => entriesOf(folder).filter((path) => path.endsWith(ENDING));
const idOf = (path: string) => basename(path, ENDING);

function titleOf(log: LogReader): string {
  for (const { type, data } of log.read()) {
    const messages = type === 'agent/inbox/spliced' ? data.inserted : type === 'user/message' ? [data] : [];
    const first = messages.find(({ source }) => source.kind === 'user');
    if (first) return textOf(first).trim().slice(0, TITLE_LENGTH).replace(/\s+/g, ' ').toWellFormed();
  }
  return '';
}

export default definePlugin({
  name: 'session-store',
  inject: ['host'],
  apply(ctx) {
    const folder = ctx.host.workspaceData;
    const localPath = (id: string) => join(folder, basename(id) + ENDING);

    function find(prefix: string): string {
      if (existsSync(localPath(prefix))) return localPath(prefix);
      const logs = entriesOf(dirname(folder)).flatMap(logsIn);
      const matches = logs.filter((path) => idOf(path).startsWith(prefix.toLowerCase()));
      const found =
        logs.find((path) => idOf(path) === prefix) ?? (matches.length === 1 ? matches[0] : undefined);
      if (found) return found;
      if (matches.length === 0) {
        throw new UsageError(
          'NO_SESSION',
          `No session starts with "${prefix}". "dsh resume" lists this folder's.`,
        );
      }
      const examples = matches.slice(0, 5).map(idOf).join(', ');
      throw new UsageError(
        'AMBIGUOUS_SESSION',
        `Several sessions start with "${prefix}": ${examples}. Type more of the id.`,
      );
    }

    ctx.provide('sessionStore', {
      create: (header) => new JsonlWriter(localPath(header.id), header),
      open: (id) => JsonlWriter.open(find(id), id),
      inspect: (id) => openReader(find(id), id),
      resolve: (prefix) => idOf(find(prefix)),
      list: () =>
        logsIn(folder)
          .flatMap((path) => {
            const stats = statSync(path, { throwIfNoEntry: false });
            return stats?.size ? [{ id: idOf(path), updatedAt: stats.mtimeMs }] : [];
          })
          .sort((a, b) => b.updatedAt - a.updatedAt),
      summarize(id) {
        const path = find(id);
        const log = openReader(path, id);
        return { id, updatedAt: statSync(path).mtimeMs, cwd: log.header.cwd, title: titleOf(log) };
      },
    });
  },
});
