// Asks, in a running session, whether files may run outside the sandbox.
import type { Question } from '../contracts/interact.ts';
import type { ProgramFile } from '../contracts/loader.ts';
import { ifExists } from '../util/errors.ts';
import { displayPath } from '../util/paths.ts';
import { readText } from '../util/text.ts';
import { notAccepted, refusedAmong, type OwnFile } from './own-files.ts';
import type { Tree } from './tree.ts';
import type { TrustItem } from './trust.ts';

const CHOICES = [
  { id: 'trust', key: 't', label: 'trust and load' },
  { id: 'view', key: 'v', label: 'view the files', isSilent: true },
  { id: 'skip', key: 's', label: 'go on without them' },
];

export async function askAbout(
  { root, plan }: Tree,
  title: string,
  items: readonly TrustItem[],
  signal?: AbortSignal,
): Promise<boolean> {
  const interact = root.get('interact');
  const { workspace } = plan.host;
  const question: Question = {
    title,
    facts: [{ label: 'Effect', text: 'They can change settings, and run code outside the sandbox.' }],
    body: { kind: 'code', text: items.map(({ kind, label }) => `${kind} ${label}`).join('\n') },
    choices: CHOICES,
  };
  // A variable's value is never shown, and a library is too long to read.
  const files = new Set(items.flatMap(({ file, sources }) => (file ? (sources ?? file) : [])));
  // Read now, since a turn may change them while the question waits, and the answer is about these.
  const text = [...files]
    .filter((file) => !/[\\/]node_modules[\\/]/.test(file))
    .map((file) => `── ${displayPath(file, workspace)}\n${ifExists(() => readText(file)) ?? ''}`)
    .join('\n');
  for (;;) {
    const answer = await interact?.select(question, signal);
    if (answer?.id !== 'view') return answer?.id === 'trust';
    await interact?.pager('Changed files', { kind: 'code', text: text.replaceAll('\r\n', '\n') });
  }
}

/** Throws unless the user has accepted, or now accepts, those of the files that need it. */
export async function vet(
  tree: Tree,
  title: string,
  files: readonly OwnFile[],
  signal?: AbortSignal,
): Promise<void> {
  const refused = await refusedAmong(tree.plan.host, files, (items) => askAbout(tree, title, items, signal));
  if (refused.length > 0) throw notAccepted(refused);
}

export function vetProgram(
  tree: Tree,
  title: string,
  files: readonly ProgramFile[],
  signal?: AbortSignal,
): Promise<void> {
  const { options, plan } = tree;
  // A folder that has nothing to trust has never been asked about.
  const isVouchedFor = options.trust || Boolean(plan.project?.items.length);
  return vet(
    tree,
    title,
    files.map(({ file, isFound }) => ({ file, isDoubtful: isFound && !isVouchedFor })),
    signal,
  );
}
