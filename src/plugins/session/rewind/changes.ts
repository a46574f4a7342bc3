// Reads the steps that stretches recorded, and sums them up for people.
import type { ChangedFile, LineCounts, RevisedFile } from '../../../contracts/rewind.ts';
import { codeOf } from '../../../util/errors.ts';
import { editsBetween } from './lines.ts';
import { isAgents, type Step } from './record/attribution.ts';
import { isFolder, isLink, isSame, type Change, type Entry } from './store/entry.ts';
import type { Objects } from './store/objects.ts';
import type { Stretch, Timeline } from './timeline.ts';

/** For one file, and for a whole list. */
const COUNT_ONE_MS = 200;
const COUNT_ALL_MS = 1000;

/** What git, a shell, an editor, a CI service or an agent runs without being asked to. */
const RUNS_LATER = [
  /(?:^|\/)\.(?:husky|githooks|git\/hooks|devcontainer|github\/workflows|dsh\/plugins)\//,
  // A link at `.git/hooks`, or `core.hooksPath`, can make any folder the one that git runs these from.
  /(?:^|\/)pre-(?:applypatch|auto-gc|commit|merge-commit|push|rebase|receive)$/,
  /(?:^|\/)post-(?:applypatch|checkout|commit|index-change|merge|receive|rewrite|update)$/,
  /(?:^|\/)(?:(?:applypatch|commit|prepare-commit)-msg|reference-transaction|sendemail-validate)$/,
  /(?:^|\/)\.(?:envrc|pre-commit-config\.yaml|gitlab-ci\.yml|mcp\.json|pnpmfile\.cjs|nvim\.lua|exrc)$/,
  /(?:^|\/)\.(?:vscode\/tasks\.json|claude\/settings(?:\.local)?\.json|dsh\/config\.\w+|git\/config)$/,
  /(?:^|\/)\.?(?:lefthook\.ya?ml|mise\.toml)$/,
  /(?:^|\/)\.(?:profile|bashrc|bash_profile|zshrc|zshenv|zprofile)$/,
];

const isRunLater = (path: string) => RUNS_LATER.some((pattern) => pattern.test(path));

/** In the order of the paths. Each keeps the order of its items. */
export function byPath<T extends { path: string }>(items: readonly T[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    if (!groups.get(item.path)?.push(item)) groups.set(item.path, [item]);
  }
  return new Map([...groups].sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Gives `undefined` if the store no longer has what `read` needs. */
export function unlessExpired<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === 'CHECKPOINT_GONE') return undefined;
    throw error;
  }
}

export const stepsOf = (objects: Objects, { end }: Stretch): Step[] | undefined =>
  unlessExpired(() => (end?.steps ? (objects.getJson(end.steps) as Step[]) : []));

/** Joins the changes of one path that follow each other with nothing in between. */
export function joinRuns(changes: readonly Change[]): Change[] {
  const runs: Change[] = [];
  for (const change of changes) {
    const last = runs.at(-1);
    if (last && isSame(last.after, change.before)) last.after = change.after;
    else runs.push({ ...change });
  }
  return runs.filter(({ before, after }) => !isSame(before, after));
}

/** It is empty for nothing, and absent if there is no copy. */
export function contentOf(objects: Objects, entry: Entry | null): Buffer | undefined {
  if (!entry) return Buffer.alloc(0);
  return entry.unsaved || isFolder(entry) ? undefined : unlessExpired(() => objects.get(entry.id));
}

/** Gives a function that counts the lines which changes add and remove, until its time is up. */
export function lineCounter(objects: Objects): (changes: readonly Change[]) => LineCounts {
  const deadline = Date.now() + COUNT_ALL_MS;
  return (changes) => {
    const counts = { added: 0, removed: 0 };
    for (const { before, after } of changes) {
      if (isLink(before) || isLink(after) || Date.now() > deadline) return {};
      const [from, to] = [contentOf(objects, before), contentOf(objects, after)];
      const edits = from && to && editsBetween(from, to, COUNT_ONE_MS);
      if (!edits) return {};
      for (const { start, end, lines } of edits) {
        counts.added += lines.length;
        counts.removed += end - start;
      }
    }
    return counts;
  };
}

/** Whether a summary shows it. What commands do to ignored files is left out, unless they run later. */
export const isListed = (step: Step): boolean =>
  isAgents(step) && ((step.after ?? step.before)?.unsaved !== 'ignored' || isRunLater(step.path));

export function revisedFiles(objects: Objects, steps: readonly Step[]): RevisedFile[] {
  const countLines = lineCounter(objects);
  return [...byPath(steps.filter(isListed))].flatMap(([path, own]) => {
    const runs = joinRuns(own);
    if (runs.length === 0) return [];
    const change = !runs.at(-1)?.after ? 'deleted' : runs[0]?.before ? 'modified' : 'added';
    const byShell = own.some(({ by }) => by === 'shell');
    const runsLater = change !== 'deleted' && isRunLater(path);
    const marks = { ...(byShell && { byShell }), ...(runsLater && { runsLater }) };
    const revisions = () =>
      runs.map((run) => ({ before: contentOf(objects, run.before), after: contentOf(objects, run.after) }));
    return { path, change, ...countLines(runs), ...marks, revisions };
  });
}

export function changedFiles(objects: Objects, { stretches }: Timeline, turn: number): ChangedFile[] {
  const steps = stretches.flatMap((stretch) => (stretch.turn === turn && stepsOf(objects, stretch)) || []);
  return revisedFiles(objects, steps).map(({ revisions, ...file }) => file);
}
