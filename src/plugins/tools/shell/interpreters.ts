// A script reaches its shell as a file, since a Windows command line is short and each program splits it its own way.
import type { Caller } from '../../../contracts/sandbox.ts';
import { powerShellQuote } from '../../../contracts/shell.ts';
import { DshError } from '../../../util/errors.ts';

export interface Interpreter {
  /** What the file holds. Throws `INVALID_COMMAND`. */
  source(script: string, caller: Caller): string;
  argv(file: string): string[];
}

export const bash = (program: string): Interpreter => ({
  source: (script) => script,
  argv: (file) => [program, '--norc', file.replaceAll('\\', '/')],
});

/**
 * Allow rules read a command as bash does. PowerShell has no backslash escape, has a backtick one, takes typographic
 * quotes for plain ones, and ends a statement at a carriage return, so it could find a part that no rule covered.
 */
const READS_DIFFERENTLY = /\\[\n;|&(){}<>'"$#]|[`\u2018-\u201e]|\r(?!\n)|<#|@['"]|[@?*+!]\(/;

const PRELUDE = [
  '$OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)',
  "$ProgressPreference = 'SilentlyContinue'",
].join('; ');
/** Left alone, PowerShell turns every failure into 1. */
const EPILOGUE = 'if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 } }';

export const powerShell = (program: string): Interpreter => ({
  source(script, { grants }) {
    const unclear = grants.length > 0 && READS_DIFFERENTLY.exec(script);
    if (!unclear) return `${script}\n\n${EPILOGUE}`;
    throw new DshError(
      'INVALID_COMMAND',
      `A PowerShell command with grants cannot contain ${JSON.stringify(unclear[0])}. Write paths with forward slashes and use plain quotes.`,
    );
  },
  // npm and its kin are started through .ps1 files, which the default execution policy refuses.
  argv: (file) => [
    ...[program, '-NoLogo', '-NoProfile', '-NonInteractive', '-ExecutionPolicy', 'Bypass', '-Command'],
    `${PRELUDE}; . ([scriptblock]::Create([IO.File]::ReadAllText(${powerShellQuote(file)})))`,
  ],
});
