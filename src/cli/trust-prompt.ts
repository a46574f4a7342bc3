// Asks about a workspace's config. It comes before any plugin, the interface included, since it decides which load.
import { on } from 'node:events';
import { statSync } from 'node:fs';
import { createInterface, type Interface } from 'node:readline';
import { setImmediate } from 'node:timers/promises';
import type { TrustItem } from '../boot/trust.ts';
import { ALONE_MS, QUIET_MS } from '../contracts/interact.ts';
import { printOutput } from '../util/output.ts';
import { displayPath } from '../util/paths.ts';
import { readText } from '../util/text.ts';
import { escapeInvisible } from '../view/inert.ts';
import { adoptManner, manner, own } from '../view/wording.ts';

const CHOICES = '  t trust and load · s start without them · v view the files';
const PASTE_MS = 5;

export const listItems = (items: readonly TrustItem[]): string =>
  items
    .flatMap((item) => [item, ...(item.programs ?? []).map((label) => ({ kind: 'program', label }))])
    .map(({ kind, label }) => `    ${kind.padEnd(10)} ${escapeInvisible(label).replaceAll('\n', ' ')}`)
    .join('\n');

async function showFiles(items: readonly TrustItem[]): Promise<void> {
  for (const file of new Set(items.map((item) => item.file))) {
    if (file && statSync(file, { throwIfNoEntry: false })?.isFile())
      await printOutput(
        escapeInvisible(
          `\n${own('──')} ${displayPath(file, process.cwd())}\n${readText(file).replaceAll('\r\n', '\n')}`,
        ),
      );
  }
}

/** Calls back with a key that stands alone: one that follows a pause, on an empty line, and is followed by another. */
function onLoneKey(lines: Interface, take: (key: string) => void): () => void {
  let lastKeyAt = Date.now();
  let timer: NodeJS.Timeout | undefined;
  const onKey = (key?: string) => {
    clearTimeout(timer);
    if (key === lines.line && Date.now() - lastKeyAt >= QUIET_MS) timer = setTimeout(take, ALONE_MS, key);
    lastKeyAt = Date.now();
  };
  process.stdin.on('keypress', onKey);
  return () => {
    clearTimeout(timer);
    process.stdin.off('keypress', onKey);
  };
}

/** Only a lone "t" trusts, so a task that was typed ahead cannot. The lines of that task go to `keep`. */
export async function askTrust(items: readonly TrustItem[], keep?: (line: string) => void): Promise<boolean> {
  await adoptManner(process.env);
  const choices = own(CHOICES);
  const runsCode = items.some(
    ({ kind, programs = [] }) => programs.length > 0 || (kind !== 'config' && kind !== 'variable'),
  );
  const effect = runsCode ? 'run code on your machine' : "change dsh's settings";
  await printOutput(
    `? ${own(`This project's configuration would ${effect}`)}\n\n${listItems(items)}\n\n${choices}`,
  );
  const lines = createInterface({
    input: process.stdin,
    output: process.stdout,
    prompt: own('› '),
    // Without this the terminal itself edits the line, and every answer takes Enter.
    terminal: process.stdout.isTTY && !manner.isAppendOnly,
    historySize: 0,
  });
  const typed = on(lines, 'line', { close: ['close'] }) as AsyncIterable<[string]>;
  const stopWatching = onLoneKey(lines, (key) => /^[tsv]$/i.test(key) && lines.write('\n'));
  lines.on('SIGINT', () => {
    lines.close();
    process.kill(process.pid, 'SIGINT');
  });
  // For each line, the read that brought it. A busy machine can put any time between two lines of one read.
  const reads: number[] = [];
  let readCount = 0;
  const countRead = () => readCount++;
  process.stdin.on('data', countRead);
  lines.on('line', () => reads.push(readCount));
  let lastText: { at: number; read?: number } = { at: 0 };
  try {
    lines.prompt();
    for await (const [line] of typed) {
      // What comes on the heels of a line of text is the rest of a paste.
      const read = reads.shift();
      const isPasted = read === lastText.read || Date.now() - lastText.at < PASTE_MS;
      const answer = line.trim().toLowerCase();
      if (!isPasted && (answer === 't' || answer === 's')) return answer === 't';
      if (answer === 'v') {
        await showFiles(items);
        await printOutput(`\n${choices}`);
      } else {
        if (answer || isPasted) keep?.(line);
        const kept = keep && answer ? 'That will be in the input box. ' : '';
        if (!isPasted) await printOutput(own(`  ${kept}Answer with t, s or v first.`));
        lastText = { at: Date.now(), read };
      }
      lines.prompt(true);
    }
    return false;
  } finally {
    stopWatching();
    process.stdin.off('data', countRead);
    lines.close();
    // Node stops reading a tick after this. An interface that had taken over by then would get no keys.
    await setImmediate();
  }
}
