// The values that shell completion offers. None asks a server, and no typed option such as --trust is obeyed.
import { serviceOf } from '../boot/boot.ts';
import { presets } from '../boot/builtins.generated.ts';
import { EFFORTS } from '../contracts/llm.ts';
import type { Context } from '../kernel/index.ts';
import { expandPath } from '../util/real-path.ts';
import { inTree } from './tree.ts';

export interface Candidate {
  value: string;
  about?: string;
}

const MOST_SESSIONS = 50;

export const plain = (values: readonly string[]): Candidate[] => values.map((value) => ({ value }));

const FIXED: Record<string, readonly string[]> = {
  '--effort': EFFORTS,
  '--permission': Object.keys(presets.permissions ?? {}),
  '--agent': Object.keys(presets.agents ?? {}),
  '--profile': Object.keys(presets.profiles ?? {}),
  '--format': ['markdown', 'html', 'jsonl'],
};

const sessions = (ctx: Context) =>
  serviceOf(ctx, 'sessionStore')
    .list({})
    .slice(0, MOST_SESSIONS)
    .map(({ id, title }) => ({ value: id, about: title }));

const providers = (ctx: Context) =>
  plain(
    serviceOf(ctx, 'llm')
      .providers()
      .map(({ name }) => name),
  );

const models = (ctx: Context) =>
  providers(ctx)
    .flatMap(({ value }) => serviceOf(ctx, 'llm').models(value))
    .map(({ provider, model }) => ({ value: `${provider}/${model}` }));

const FROM_CONFIG: Record<string, (ctx: Context) => Candidate[]> = {
  id: sessions,
  provider: providers,
  '--model': models,
};

/** `name` is an option's long flag, or an argument's name. */
export async function valuesOf(name: string, cwd: string | undefined): Promise<Candidate[]> {
  const find = FROM_CONFIG[name];
  if (!find) return plain(FIXED[name] ?? []);
  return inTree((ctx) => Promise.resolve(find(ctx)))([], { cwd: cwd && expandPath(cwd, '.') });
}
