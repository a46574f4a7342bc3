// The kernel does not say when it has blocked a command, so this goes by what the command printed.
import { denialNotice, ruleAt, type SandboxMode, type SandboxPolicy } from '../../../contracts/sandbox.ts';

const WRITE_DENIED = /read-only file ?system|\bEROFS\b|resource busy|\bEBUSY\b/i;
const FILE_FAILED = /no such file|permission denied|not permitted|\bE(?:NOENT|ACCES|PERM)\b/i;
const OFFLINE =
  /could(?: not|n't) resolve|name resolution|network is unreachable|name or service not known|UnknownHost|no such host|\bE(?:AI_AGAIN|NOTFOUND|NETUNREACH)\b/i;
const REFUSED = /connection refused|(?:couldn't|failed to|cannot|could not) connect|\bECONNREFUSED\b/i;

const retryWith = (grants: string) =>
  `If it is needed, run the command again with grants: ${grants} and a justification.`;

function mentionsHiddenPath(line: string, { rules }: SandboxPolicy): boolean {
  const paths = line.match(/(?<![\w.~])\/[^\s:'"‘’`]+/g) ?? [];
  return paths.some((path) => !/^\/(?:proc|dev)\b/.test(path) && ruleAt(rules, path).access === 'none');
}

export function sandboxHint(output: string, mode: SandboxMode, policy: SandboxPolicy): string | undefined {
  const isHidden = (line: string) => FILE_FAILED.test(line) && mentionsHiddenPath(line, policy);
  if (WRITE_DENIED.test(output)) return `${denialNotice(mode)}\n${retryWith('["write(PATH)"]')}`;
  if (output.split('\n').some(isHidden))
    return `${denialNotice(mode)}\nThat path is hidden. ${retryWith('["read(PATH)"]')}`;
  if (policy.network) return undefined;
  if (OFFLINE.test(output)) return `[sandbox: the network is off]\n${retryWith('["network"]')}`;
  if (!REFUSED.test(output)) return undefined;
  return `[sandbox: only servers that your own commands started can be reached]\nAny other port takes the grant "network", and a unix socket takes "unsandboxed".`;
}
