// The kernel does not say when it has blocked a command, so this goes by what the command printed.
import { existsSync } from 'node:fs';
import {
  denialNotice,
  type Grant,
  type SandboxMode,
  type SandboxPolicy,
} from '../../../contracts/sandbox.ts';
import { ruleAt } from '../../../shared/policy-paths.ts';
import { formatRule } from '../../../shared/rule-syntax.ts';
import { orNothing } from '../../../util/errors.ts';
import { isSocket } from '../../../util/files.ts';
import { expandPath, realPath } from '../../../util/real-path.ts';
import { folderToOpen, gitAdvice, repositoryFolder } from './git-hints.ts';

const WRITE_DENIED =
  process.platform === 'win32'
    ? /access (?:to the path .* )?is denied|permission denied|\bEPERM\b/i
    : /read-only file ?system|\bEROFS\b|resource busy|\bEBUSY\b/i;
/** Seatbelt says this of reads and writes alike. */
const NOT_PERMITTED = /not permitted|\bEPERM\b/i;
const FILE_FAILED = /no such file|permission denied|not permitted|\bE(?:NOENT|ACCES|PERM)\b/i;
const OFFLINE =
  /could(?: not|n't) resolve|name resolution|network is unreachable|name or service not known|nodename nor servname|UnknownHost|no such host|\bE(?:AI_AGAIN|NOTFOUND|NETUNREACH)\b/i;
const REFUSED = /connection refused|(?:couldn't|failed to|cannot|could not) connect|\bECONNREFUSED\b/i;
const LOOPBACK_PORT = /(?:127\.0\.0\.1|localhost|::1)['")\]]*(?:[:/]|,? port[ =]|, )(\d{1,5})\b/g;
const USES_SSH =
  /^ssh: |Permission denied \(publickey|Host key verification failed|to your authentication agent|Error connecting to agent/m;
const SETS_UPSTREAM = /\bgit\b.*\bpush\b.*\s(?:-u|--set-upstream)\b/;
const MOVES_SUBMODULES = /\bgit\b.*\s(?:submodule|mv|rm|--recurse-submodules)\b/;
const MOST_LINES = 20;
const LINE_LIMIT = 1000;

/** The command that printed the output. */
interface Blocked {
  command: string;
  cwd: string;
  workspace: string;
  env: NodeJS.ProcessEnv;
  mode: SandboxMode;
  policy: SandboxPolicy;
  /** Those that it had. */
  grants: readonly Grant[];
}

const linesWith = (output: string, ...patterns: RegExp[]) =>
  output
    .split('\n')
    .filter((line) => patterns.some((pattern) => pattern.test(line)))
    .slice(0, MOST_LINES)
    .map((line) => line.slice(0, LINE_LIMIT));

function located(word: string, cwd: string): string[] {
  return orNothing(() => [realPath(expandPath(word, cwd))]) ?? [];
}

/** The words with a slash, but for addresses and the name of the program that complains. */
function pathsIn(line: string, cwd: string): string[] {
  const message = line
    .replace(/^\S+: (?:line )?(?:\d+: )?(?=.*\/)/, '')
    .replace(/unix:\/\/|\w+:\/\/\S+/g, (url) => (url === 'unix://' ? '' : ' '));
  const words = message.match(/[^\s:,'"‘’`()]+/g) ?? [];
  return words
    .filter((word) => word.includes('/'))
    .flatMap((word) => located(word.replace(/\.$/, ''), cwd))
    .filter((path) => !/^\/(?:proc|dev)\b/.test(path));
}

/** All at once, since ssh would reveal them one failure after another. */
function grantsForSsh({ env, cwd }: Blocked): Grant[] {
  const agent = env.SSH_AUTH_SOCK ? located(env.SSH_AUTH_SOCK, cwd).filter(isSocket) : [];
  const files = ['~/.ssh/known_hosts', '~/.ssh/config']
    .flatMap((path) => located(path, cwd))
    .filter((path) => existsSync(path));
  return [
    ...agent.map((path) => ({ kind: 'socket' as const, path })),
    ...files.map((path) => ({ kind: 'read' as const, path })),
  ];
}

/** These rewrite a submodule's config, its `.git` file and its folder, and tell of one failure at a time. */
const changesRepositories = (output: string, { command, mode }: Blocked) =>
  mode === 'workspace-write' &&
  MOVES_SUBMODULES.test(command) &&
  /^(?:fatal|error): (?:could not (?:remove '|(?:write config|set|open).*(?:\.git|core\.worktree))|renaming .* busy)/im.test(
    output,
  );

function grantsFor(output: string, blocked: Blocked): Grant[] {
  const { command, cwd, policy } = blocked;
  const named = (...patterns: RegExp[]) =>
    linesWith(output, ...patterns).flatMap((line) => pathsIn(line, cwd));
  const accessAt = (path: string) => ruleAt(policy.rules, path).access;
  const grants: Grant[] = [];
  if (!policy.network && OFFLINE.test(output)) grants.push({ kind: 'network' });
  else if (!policy.network)
    for (const line of linesWith(output, REFUSED))
      for (const [, port] of line.matchAll(LOOPBACK_PORT)) grants.push({ kind: 'port', port: Number(port) });
  for (const path of named(REFUSED, FILE_FAILED)) {
    if (isSocket(path)) grants.push({ kind: 'socket', path });
    else if (accessAt(path) === 'none') grants.push({ kind: 'read', path });
  }
  if (USES_SSH.test(output)) grants.push(...grantsForSsh(blocked));
  const gitFolder = repositoryFolder(policy, cwd);
  const written = [
    ...named(WRITE_DENIED),
    ...(process.platform === 'darwin'
      ? named(NOT_PERMITTED).filter((path) => accessAt(path) === 'read')
      : []),
    ...(gitFolder && grants.length > 0 && SETS_UPSTREAM.test(command) ? [`${gitFolder}/config`] : []),
  ];
  if (gitFolder && changesRepositories(output, blocked))
    return [...grants, { kind: 'write', path: gitFolder }];
  for (const path of written) {
    const folder = folderToOpen(policy, path);
    if (folder !== undefined || accessAt(path) !== 'write')
      grants.push({ kind: 'write', path: folder ?? path });
  }
  return grants;
}

function noticeFor(output: string, grants: readonly Grant[], { mode, policy }: Blocked): string | undefined {
  const needs = (kind: Grant['kind']) => grants.some((grant) => grant.kind === kind);
  if (WRITE_DENIED.test(output)) return denialNotice(mode);
  if (needs('network')) return '[sandbox: the network is off]';
  if (needs('port') || needs('socket') || (!policy.network && REFUSED.test(output)))
    return '[sandbox: only servers that your own commands started can be reached]';
  if (needs('write')) return denialNotice(mode);
  return needs('read') ? `${denialNotice(mode)}\nThat path is hidden.` : undefined;
}

export function sandboxHint(printed: string, blocked: Blocked): string | undefined {
  const { output, next } = gitAdvice(printed);
  const textOf = (grant: Grant) => formatRule(grant, blocked.workspace);
  const held = blocked.grants.map(textOf);
  const lacking = grantsFor(output, blocked).filter((grant) => !held.includes(textOf(grant)));
  const notice = noticeFor(output, lacking, blocked);
  if (notice === undefined) return undefined;
  const guess = WRITE_DENIED.test(output) ? 'write(PATH)' : 'port(NUMBER)';
  const grants = new Set([...held, ...(lacking.length > 0 ? lacking.map(textOf) : [guess])]);
  return `${notice}\n${next ?? 'If it is needed, run the command again'} with grants: ${JSON.stringify([...grants])} and a justification.`;
}
