import { UsageError } from '../util/errors.ts';
import type { SharedOptions } from './options.ts';
import { run } from './run.ts';

export function resume(id: string | undefined, words: string[], options: SharedOptions): Promise<number> {
  if (id) return run(words, options, { prefix: id });
  if (options.print === undefined) return run(words, options, 'pick');
  throw new UsageError(
    'USAGE',
    'With -p there is no picker. Name the session, or continue the newest with: dsh -c -p "task"',
  );
}
