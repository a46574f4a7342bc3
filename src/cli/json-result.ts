// A script that asks for JSON gets exactly one result, which agrees with the exit code however the run ends.
import { parseArgs } from 'node:util';
import { failureOf } from '../contracts/llm.ts';
import type { RunResult } from '../contracts/run-result.ts';
import { emptyResult, INTERRUPTED } from '../shared/watch-run.ts';
import { printOutput } from '../util/output.ts';
import { reported } from './failure.ts';
import { exitCodeAfter, STOP_SIGNALS } from './lifetime.ts';

function resultFor(exitCode: number): RunResult {
  const { result = emptyResult(), failure } = reported;
  if (exitCode > 128) return { ...result, ...INTERRUPTED };
  return failure === undefined ? result : { ...result, status: 'failed', error: failureOf(failure) };
}

/** Gives the function that prints it. The words are read here, since they may be ones that the parser refuses. */
export function promiseResult(args: string[]): ((exitCode: number) => Promise<void>) | undefined {
  const { values } = parseArgs({ args, strict: false, options: { 'output-format': { type: 'string' } } });
  const format = values['output-format'];
  if (format !== 'json' && format !== 'stream-json') return undefined;
  let isPrinted = false;

  async function print(exitCode: number): Promise<void> {
    // Help, for one, succeeds without a run.
    if (isPrinted || (exitCode === 0 && !reported.result)) return;
    isPrinted = true;
    const type = format === 'stream-json' ? 'result' : undefined;
    await printOutput(JSON.stringify({ type, ...resultFor(exitCode) }));
  }

  // For exits that cannot wait. A write starts at once, and a short one is done then too.
  process.once('exit', (exitCode) => void print(exitCode));
  // Once the tree is up, another listener stops it in order.
  for (const name of STOP_SIGNALS)
    process.on(name, () => process.listenerCount(name) === 1 && process.exit(exitCodeAfter(name)));
  return print;
}
