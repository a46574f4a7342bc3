// The list of sessions. Titles stand in for the full search while its index is built, and where there is none.
import { basename } from 'node:path';
import type {
  Highlighted,
  Picker,
  PickerEntry,
  PickerPage,
  PickerQuery,
  Preview,
  PreviewRow,
} from '../../../contracts/picker.ts';
import type { SessionHit } from '../../../contracts/session-search.ts';
import type { StoredSession } from '../../../contracts/session-store.ts';
import type { Context } from '../../../kernel/index.ts';
import { codeOf, messageOf } from '../../../util/errors.ts';
import { gitBranch } from '../../../util/git-branch.ts';
import { displayPath } from '../../../util/paths.ts';
import { escapeRegExp, plural } from '../../../util/text.ts';
import { ago } from '../../../view/figures.ts';

interface Options {
  /** The session that is open. */
  except: string;
  fork: boolean;
  signal: AbortSignal;
}

const UNTITLED = '(no message)';
/** How much stays before a match, which a narrow window would otherwise cut off. */
const LEAD_LENGTH = 24;

const hasMatch = (line: Highlighted) => line.some(({ isMatch }) => isMatch);

function fromMatch(line: Highlighted): Highlighted {
  const [lead, ...rest] = line;
  if (!lead || lead.isMatch || !hasMatch(rest) || lead.text.length <= LEAD_LENGTH) return line;
  return [{ text: `…${lead.text.slice(-LEAD_LENGTH).toWellFormed()}` }, ...rest];
}

/** `words` are in lower case. */
function markWords(text: string, words: readonly string[]): Highlighted {
  const pieces =
    words.length > 0 ? text.split(new RegExp(`(${words.map(escapeRegExp).join('|')})`, 'i')) : [text];
  return pieces.map((piece, index) => (index % 2 ? { text: piece, isMatch: true } : { text: piece }));
}

function rowsOf({ first, last, excerpt = [], files, fileCount }: SessionHit): PreviewRow[] {
  const paths = files.flatMap((path, index) => (index > 0 ? [{ text: ', ' }, ...path] : path));
  return [
    { label: 'First', text: fromMatch(first) },
    { label: 'Match', text: [first, last, paths].some(hasMatch) ? [] : fromMatch(excerpt) },
    { label: 'Last', text: fromMatch(last) },
    { label: 'Files', text: fileCount > files.length ? [...paths, { text: ', …' }] : paths },
  ].filter(({ text }) => text.some((piece) => piece.text));
}

function previewOf({ host, sessionStore }: Context, id: string, hit?: SessionHit): Preview {
  const { cwd } = hit ?? sessionStore.summarize(id);
  const rows = hit ? rowsOf(hit) : [];
  // A fork has the title and the messages of its original.
  const { parentSession } = sessionStore.inspect(id).header;
  if (parentSession) rows.push({ label: 'Fork of', text: parentSession });
  if (cwd !== host.workspace) rows.push({ label: 'In', text: displayPath(cwd) });
  const now = hit?.branch && gitBranch(cwd);
  const notes =
    now && now !== hit.branch ? [`It ran on the branch ${hit.branch}, and ${now} is checked out.`] : [];
  return { rows, notes };
}

function entryOf({ id, title, updatedAt, turns, fileCount }: SessionHit, place = ''): PickerEntry {
  const files = fileCount > 0 ? plural(fileCount, 'file') : '';
  return {
    id,
    label: title.some(({ text }) => text) ? title : UNTITLED,
    details: [ago(Date.now() - updatedAt), place, plural(turns, 'turn'), files],
  };
}

export async function pickSession(
  ctx: Context,
  { except, fork, signal }: Options,
): Promise<string | undefined> {
  const { sessionStore, interact } = ctx;
  let all = false;
  let hits: SessionHit[] = [];
  let stored: StoredSession[] | undefined;
  /** Why only titles can be searched. */
  let limitation: string | undefined;

  function page({ text }: PickerQuery, entries: PickerEntry[], total: number, note?: string): PickerPage {
    const scope = all ? 'all projects' : 'this project';
    const title = `${fork ? 'Fork' : 'Resume'} · ${scope}`;
    const nothing = text.trim() ? `Nothing matches in ${scope}.` : `There is no other session in ${scope}.`;
    return { title, entries, total, note: total === 0 ? `${nothing} ${note ?? ''}` : note };
  }

  function byTitle(query: PickerQuery, why = ''): PickerPage {
    stored ??= sessionStore.list({ all }).filter(({ id }) => id !== except);
    hits = [];
    const words = query.text.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = stored.filter(({ title }) => words.every((word) => title.toLowerCase().includes(word)));
    const entries = matches.slice(0, query.limit).map(({ id, title, updatedAt }) => ({
      id,
      label: title ? markWords(title, words) : UNTITLED,
      details: [ago(Date.now() - updatedAt)],
    }));
    return page(query, entries, matches.length, `Only titles are searched. ${why}`);
  }

  async function list(query: PickerQuery): Promise<PickerPage> {
    const { text, limit, signal, meanwhile } = query;
    const search = ctx.get('sessionSearch');
    if (!search || limitation) return byTitle(query, limitation);
    const onProgress = (done: number, total: number) =>
      meanwhile(byTitle(query, `Indexing the messages: ${done} of ${total} sessions.`));
    try {
      const found = await search.search(text, { all, limit, signal, onProgress });
      signal.throwIfAborted();
      hits = found.hits.filter(({ id }) => id !== except);
      const entries = hits.map((hit) => entryOf(hit, all ? basename(hit.cwd) : hit.branch));
      return page(query, entries, found.total - found.hits.length + hits.length, found.problems[0]);
    } catch (error) {
      if (codeOf(error) !== 'NO_SQLITE' && codeOf(error) !== 'INDEX_FAILED') throw error;
      return byTitle(query, (limitation = messageOf(error)));
    }
  }

  const actions: Picker['actions'] = [
    { key: 'enter', label: fork ? 'fork' : 'resume' },
    {
      key: 'tab',
      get label() {
        return all ? 'this project' : 'all projects';
      },
      run() {
        all = !all;
        stored = undefined;
      },
    },
    {
      key: 'ctrl+o',
      label: 'read',
      run: (selection) =>
        selection && interact.pager('Transcript', { kind: 'session', id: selection.id }, signal),
    },
    {
      key: 'ctrl+r',
      label: 'rename',
      input: 'New title',
      async run(selection, title) {
        if (selection) await sessionStore.rename(selection.id, title);
        stored = undefined;
      },
    },
  ];
  const hitOf = (id: string) => hits.find((hit) => hit.id === id);
  const picker: Picker = {
    hasSearch: true,
    list,
    preview: ({ id }) => previewOf(ctx, id, hitOf(id)),
    actions,
  };
  return (await interact.pick(picker, signal))?.id;
}
