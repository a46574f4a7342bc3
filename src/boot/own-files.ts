// What the user's own config runs outside the sandbox may lie where the agent can write. Once the agent may have
// changed such a file, it is held back until the user has accepted that very content.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivateFile } from '../util/atomic-write.ts';
import { UsageError } from '../util/errors.ts';
import { readStoredJson } from '../util/files.ts';
import { sha256 } from '../util/hash.ts';
import { displayPath, isWithin } from '../util/paths.ts';
import { realPath } from '../util/real-path.ts';
import { mayBeAgents } from './authorship.ts';
import type { Layer } from './layer.ts';
import type { Origin, ResolvedRow } from './load.ts';
import type { Place, TrustItem } from './trust.ts';

export interface OwnFile {
  file: string;
  /** Of the content that would run, if that has been read already. */
  hash?: string;
  /** It needs the user's word, whoever wrote it. */
  isDoubtful?: boolean;
}

/** By real path. `heldIn` is the workspace in which `dsh trust` shows it. */
type Verdicts = Record<string, { accepted?: string; heldIn?: string } | undefined>;

export const verdictsPath = ({ home }: Place): string => join(home, 'accepted.json');
const readVerdicts = (place: Place) => (readStoredJson(verdictsPath(place)) ?? {}) as Verdicts;

/** The files behind layers and rows, but for those under workspace trust. */
export function filesBehind(
  layers: readonly Layer[],
  rows: readonly ResolvedRow[],
  origin: Origin,
): OwnFile[] {
  const inputsOf = ({ row, inputs, children, error }: ResolvedRow): OwnFile[] =>
    error || origin.project?.code.has(row.name ?? '')
      ? []
      : [...Object.entries(inputs).map(([file, hash]) => ({ file, hash })), ...children.flatMap(inputsOf)];
  return [...layers.flatMap(({ file, hash }) => (file ? { file, hash } : [])), ...rows.flatMap(inputsOf)];
}

export function unaccepted(place: Place, files: readonly OwnFile[]): TrustItem[] {
  const home = realPath(place.home);
  const items = new Map<string, TrustItem>();
  let verdicts: Verdicts | undefined;
  for (const { file: written, hash: known, isDoubtful } of files) {
    const file = realPath(written);
    const stats = isWithin(home, file) ? undefined : statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) continue;
    const { accepted, heldIn } = (verdicts ??= readVerdicts(place))[file] ?? {};
    if (!isDoubtful && heldIn === undefined && !mayBeAgents(place, file, [stats.ctimeMs])) continue;
    const hash = known ?? sha256(readFileSync(file));
    if (hash !== accepted)
      items.set(file, { kind: 'file', label: displayPath(file, place.workspace), file, hash });
  }
  return [...items.values()];
}

export function recordVerdict(place: Place, items: readonly TrustItem[], isAccepted: boolean): void {
  if (items.length === 0) return;
  const verdicts = readVerdicts(place);
  for (const { file = '', hash } of items)
    verdicts[file] = isAccepted ? { accepted: hash } : { ...verdicts[file], heldIn: place.workspace };
  writePrivateFile(verdictsPath(place), JSON.stringify(verdicts));
}

/** Gives those of the files that need the user's word, and do not get it. */
export async function refusedAmong(
  place: Place,
  files: readonly OwnFile[],
  ask?: (items: readonly TrustItem[]) => Promise<boolean>,
): Promise<TrustItem[]> {
  const items = unaccepted(place, files);
  const isAccepted = items.length === 0 || (await ask?.(items)) === true;
  recordVerdict(place, items, isAccepted);
  return isAccepted ? [] : items;
}

export function heldBack(place: Place): TrustItem[] {
  const held = Object.entries(readVerdicts(place)).filter(([, each]) => each?.heldIn === place.workspace);
  return unaccepted(
    place,
    held.map(([file]) => ({ file })),
  );
}

export const notAccepted = (items: readonly TrustItem[]): UsageError =>
  new UsageError(
    'NOT_TRUSTED',
    `it depends on ${items.map(({ label }) => label).join(', ')}, which the agent may have changed or which came ` +
      'with this folder. Review that with "dsh trust".',
  );
