import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findProgram } from './programs.ts';

/** Found from git, since the `bash` on `PATH` is usually the way into WSL. */
export function findGitBash(searchPath: string): string | undefined {
  const git = findProgram('git', searchPath);
  // git is in `cmd`, `bin` or `mingw64\bin`.
  return git && ['..', '../..'].map((up) => join(dirname(git), up, 'bin', 'bash.exe')).find(existsSync);
}

/** PowerShell 7, or else the one that comes with Windows. */
export function findPowerShell(searchPath: string, { SystemRoot }: NodeJS.ProcessEnv): string | undefined {
  const builtIn = join(SystemRoot ?? 'C:\\Windows', 'System32', 'WindowsPowerShell', 'v1.0');
  return findProgram('pwsh', searchPath) ?? findProgram('powershell', builtIn);
}
