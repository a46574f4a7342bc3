// `dsh permissions list` and `dsh permissions remove`
import { serviceOf } from '../boot/boot.ts';
import { printError, printOutput } from '../util/output.ts';
import { inTree } from './tree.ts';

export const list = inTree(async (ctx) => {
  const saved = await serviceOf(ctx, 'rules').remembered();
  if (saved.length === 0) printError('No rule is saved for this folder.');
  else await printOutput(saved.join('\n'));
});

export const remove = inTree(async (ctx, [rule = '']) => {
  await serviceOf(ctx, 'rules').forget(rule);
  await printOutput(`Removed ${rule}`);
});
