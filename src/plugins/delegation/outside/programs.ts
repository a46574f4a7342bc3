// How each kind of program is started, and what config can change about that.
import { KNOWN_COMMANDS, type Entry } from './index.ts';

const PROTOCOLS = {
  codex: {
    title: 'Codex',
    command: KNOWN_COMMANDS.codex,
    credentials: /^(?:CODEX_|OPENAI_API_KEY$)/,
    load: () => import('./codex.ts'),
  },
  'claude-code': {
    title: 'Claude Code',
    command: KNOWN_COMMANDS['claude-code'],
    credentials: /^(?:CLAUDE_|ANTHROPIC_)/,
    load: () => import('./claude-code.ts'),
  },
  acp: { title: undefined, command: undefined, credentials: undefined, load: () => import('./acp.ts') },
  'dsh-sdk': {
    title: 'another dsh',
    command: 'dsh',
    credentials: /^(?:DSH_HOME|DEEPSEEK_API_KEY)$/,
    load: () => import('./dsh-sdk.ts'),
  },
};
type Protocol = keyof typeof PROTOCOLS;

export function programOf(name: string, entry?: Entry) {
  const protocol = entry?.protocol ?? (Object.hasOwn(PROTOCOLS, name) ? (name as Protocol) : 'acp');
  const { title, command, credentials, load } = PROTOCOLS[protocol];
  return {
    name,
    title: (name === protocol ? title : undefined) ?? name,
    command: entry?.command ?? command ?? name,
    args: entry?.args ?? [],
    keeps: (variable: string) =>
      [credentials?.test(variable), entry?.passEnv?.includes(variable)].includes(true),
    load,
  };
}

export type Program = ReturnType<typeof programOf>;
