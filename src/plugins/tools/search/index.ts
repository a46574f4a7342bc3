import * as v from 'valibot';
import { definePlugin } from '../../../kernel/index.ts';
import { plural } from '../../../util/text.ts';
import type { Found } from './found.ts';

const selection = () => import('./selection.ts');

const Pattern = v.pipe(v.string(), v.nonEmpty('must not be empty'));
const shared = { timeoutMs: 30_000, isConcurrencySafe: () => true, render: ({ text }: Found) => text };

const cardFor = (verb: string, pattern: string, path?: string) => ({
  verb,
  subject: `"${pattern}"${path && path !== '.' ? ` in ${path}` : ''}`,
  quiet: true,
});
const counted =
  (noun: string) =>
  ({ results, stoppedEarly }: Found) => ({
    detail: `${stoppedEarly ? 'over ' : ''}${plural(results.length, noun)}`,
  });
const listOf = (key: string, type: string) => ({
  type: `{ ${key}: ${type}[]; /** After 20,000 */ stoppedEarly: boolean }`,
  value: ({ results, stoppedEarly }: Found) => ({ [key]: results, stoppedEarly }),
});

export default definePlugin({
  name: 'search',
  inject: ['host', 'tools', 'fs', 'shell'],
  apply(ctx) {
    ctx.tools.register({
      ...shared,
      name: 'glob',
      description:
        'List files by glob, newest first. A pattern with no slash matches at any depth. Skips links, and what git ignores.',
      parameters: v.object({ pattern: Pattern, path: v.optional(v.string()) }),
      escalation: async ({ pattern, path }, agent) => (await selection()).aim(ctx, agent, path, pattern),
      execute: async (_, run) => (await import('./glob.ts')).glob(ctx, run),
      presentCall: ({ pattern, path }) => cardFor('Listed', pattern, path),
      presentResult: counted('file'),
      forScript: listOf('files', 'string'),
    });
    ctx.tools.register({
      ...shared,
      name: 'grep',
      description:
        'Search file contents with a ripgrep regex. include is one glob, such as "*.{ts,tsx}". Skips links, and what git ignores.',
      parameters: v.object({
        pattern: Pattern,
        path: v.optional(v.string()),
        include: v.optional(v.string()),
      }),
      escalation: async ({ include, path }, agent) =>
        (await selection()).aim(ctx, agent, path, include || undefined),
      execute: async ({ pattern }, run) => (await import('./grep.ts')).grep(ctx, run, pattern),
      presentCall: ({ pattern, path }) => cardFor('Searched', pattern, path),
      presentResult: counted('hit'),
      forScript: listOf('matches', '{ path: string; line: number; text: string }'),
    });
  },
});
