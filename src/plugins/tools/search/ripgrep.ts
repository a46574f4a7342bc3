// Runs ripgrep through the shell service, so that a search sees exactly what a command sees.
import { StringDecoder } from 'node:string_decoder';
import { rgPath } from '@vscode/ripgrep';
import { shellQuote } from '../../../contracts/shell.ts';
import type { ToolRun } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { stoppable } from '../../../util/abort.ts';
import { DshError } from '../../../util/errors.ts';
import { RIPGREP_OPTIONS } from '../../../util/ripgrep.ts';

const ERROR_CHARACTERS = 2000;

/** `take` gets the output in pieces, and returns false once it has had enough. */
export async function ripgrep(
  ctx: Context,
  run: ToolRun,
  args: readonly string[],
  take: (text: string) => boolean,
): Promise<void> {
  const decoder = new StringDecoder();
  const state = { errors: '', hasEnough: false };
  const argv = [rgPath, ...RIPGREP_OPTIONS, ...args];
  const command = await ctx.shell.start(run, {
    argv,
    script: `exec ${argv.map(shellQuote).join(' ')}`,
    onOutput(bytes, stream) {
      if (stream === 'stderr') state.errors = (state.errors + bytes.toString()).slice(0, ERROR_CHARACTERS);
      else if (!state.hasEnough && (state.hasEnough = !take(decoder.write(bytes)))) stop();
    },
  });
  function stop() {
    command.stop();
  }
  const { code, signal } = await stoppable(command.exited, run.signal, stop);
  run.signal.throwIfAborted();
  // 1 means no match. 2 with nothing said means that some file was unreadable, or that none was selected.
  const errors = state.errors.trim();
  const isHarmless = code === 2 && (errors === '' || errors.includes('No files were searched'));
  if (state.hasEnough || code === 0 || code === 1 || isHarmless) return;
  const said = errors
    .replace(/^rg: /, '')
    .replace(/Consider enabling.*/s, 'This tool has no option for that. Use a command.');
  throw new DshError('SEARCH_FAILED', said || `ripgrep ended with ${signal ?? code}.`);
}
