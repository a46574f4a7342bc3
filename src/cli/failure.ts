import { inspect } from 'node:util';
import type { Notice } from '../contracts/interact.ts';
import type { RunResult } from '../contracts/run-result.ts';
import { codeOf, messageOf, UsageError } from '../util/errors.ts';
import { printError } from '../util/output.ts';

/** The first error that was reported, and a one-shot run's result so far. JSON output is made of them. */
export const reported: { failure?: unknown; result?: RunResult } = {};

/** Tells the user what went wrong, and gives the exit code. */
export function reportFailure(error: unknown): number {
  // Ctrl+C at a question.
  if (error instanceof Error && error.name === 'ExitPromptError') return 130;
  reported.failure ??= error;
  const isExpected = codeOf(error) !== undefined;
  const isDebug = process.argv.includes('--debug');
  printError(
    `error: ${messageOf(error)}${isExpected || isDebug ? '' : '\nRun again with --debug to see where it came from.'}`,
  );
  if (isDebug) printError(inspect(error));
  return error instanceof UsageError ? 2 : 1;
}

export function printNotices(notices: readonly Notice[]): void {
  for (const { level, text } of notices) printError(`${level}: ${text}`);
}
