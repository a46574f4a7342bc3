// `dsh permissions list` and `dsh permissions remove`
import type { Rules } from '../contracts/rules.ts';
import { printError, printOutput } from '../util/output.ts';
import { serviceOf, withTree } from './launch.ts';
import { bootOptionsOf, type SharedOptions } from './options.ts';

const withRules = <T>(options: SharedOptions, use: (rules: Rules) => Promise<T>): Promise<T> =>
  withTree(bootOptionsOf(options, 'base'), ({ ctx }) => use(serviceOf(ctx, 'rules')));

export async function listRules(options: SharedOptions): Promise<number> {
  const saved = await withRules(options, (rules) => rules.remembered());
  if (saved.length === 0) printError('No rule is saved for this folder.');
  else await printOutput(saved.join('\n'));
  return 0;
}

export async function removeRule(rule: string, options: SharedOptions): Promise<number> {
  await withRules(options, (rules) => rules.forget(rule));
  await printOutput(`Removed ${rule}`);
  return 0;
}
