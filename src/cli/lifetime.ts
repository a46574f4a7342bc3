// Turns signals and crashes into an orderly stop, so that the log is saved and the terminal restored.
import { closeSync } from 'node:fs';
import { constants } from 'node:os';
import { isatty } from 'node:tty';
import { reportFailure } from './failure.ts';

/** Long enough for a command to be killed, and short enough that nobody reaches for `kill -9`. */
const GRACE_MS = 4500;

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

export const exitCodeAfter = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];

export interface Lifetime {
  signal: AbortSignal;
  /** If a signal or a crash has stopped the run. It reports the crash, so restore the terminal first. */
  exitCode(): number | undefined;
  /** Stops watching, before another tree starts. */
  release(): void;
}

/** Node aborts at exit if it cannot reset a terminal that has hung up, but it skips a closed descriptor. */
function closeLostTerminalsAtExit(): void {
  const terminals = [0, 1, 2].filter(isatty);
  process.once('exit', () => {
    for (const fd of terminals) if (!isatty(fd)) closeSync(fd);
  });
}

/** `excuse` takes the uncaught errors that need not end the run. */
export function watchLifetime(excuse?: (error: unknown) => boolean): Lifetime {
  const stopping = new AbortController();
  let exitCode: (() => number) | undefined;
  function stop(outcome: () => number): void {
    if (exitCode) return;
    exitCode = outcome;
    setTimeout(() => process.exit(outcome()), GRACE_MS);
    stopping.abort();
  }
  const onSignal = (name: NodeJS.Signals) => stop(() => exitCodeAfter(name));
  const onCrash = (error: unknown) => excuse?.(error) || stop(() => reportFailure(error));
  for (const name of STOP_SIGNALS) process.on(name, onSignal);
  process.on('uncaughtException', onCrash);
  closeLostTerminalsAtExit();
  return {
    signal: stopping.signal,
    exitCode: () => exitCode?.(),
    release() {
      for (const name of STOP_SIGNALS) process.off(name, onSignal);
      process.off('uncaughtException', onCrash);
    },
  };
}
