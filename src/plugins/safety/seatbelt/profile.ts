// Turns a policy into a Seatbelt profile. Of the rules for one operation the last that matches wins, as in a policy.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path/posix';
import type { PathRule, SandboxPolicy } from '../../../contracts/sandbox.ts';
import { ruleAt } from '../../../shared/policy-paths.ts';
import { isSocket } from '../../../util/files.ts';
import { BASE, DEVICES, LOOPBACK, NETWORK } from './system.ts';

const ancestorsOf = (path: string): string[] =>
  path === '/' ? [] : [dirname(path), ...ancestorsOf(dirname(path))];

/** Seatbelt also covers paths that do not exist, but `git init` has to be able to make `.git/config`. */
const isInForce = (rule: PathRule, rules: readonly PathRule[]): boolean =>
  rule.access !== 'read' ||
  existsSync(dirname(rule.path)) ||
  ruleAt(rules, dirname(rule.path)).access !== 'write';

function clausesFor({ path, access, pipes, scratch }: PathRule, parameter: string): string[] {
  const below = `(subpath ${parameter})`;
  // The host has no sockets in the session's own folder, and a rule shows one only if a grant has named it.
  const mayConnect = scratch === true || (access === 'read' && isSocket(path));
  return [
    `(${access === 'none' ? 'deny' : 'allow'} file-read* ${below})`,
    `(${access === 'write' ? 'allow' : 'deny'} file-write* ${below})`,
    ...(pipes ? [`(allow file-write-data (require-all ${below} (vnode-type FIFO)))`] : []),
    ...(scratch ? [`(allow network-bind network-inbound (local unix-socket ${below}))`] : []),
    ...(mayConnect ? [`(allow network-outbound (remote unix-socket ${below}))`] : []),
  ];
}

/** The options of `sandbox-exec`. Paths are parameters, so that no name can change what the profile says. */
export function profileArguments(policy: SandboxPolicy): string[] {
  const rules = policy.rules.filter((rule) => !rule.tracked && isInForce(rule, policy.rules));
  const names = new Map<string, string>();
  const parameter = (path: string) => {
    const name = names.get(path) ?? `PATH_${names.size}`;
    names.set(path, name);
    return `(param "${name}")`;
  };
  const foldersAbove = (inner: (rule: PathRule) => boolean, access: PathRule['access']) =>
    [...new Set(rules.filter(inner).flatMap(({ path }) => ancestorsOf(path)))]
      .filter((folder) => ruleAt(rules, folder).access === access)
      .map((folder) => `(literal ${parameter(folder)})`);

  const profile = [
    ...BASE,
    ...rules.flatMap((rule) => clausesFor(rule, parameter(rule.path))),
    // The way to a shown path may lead through a hidden folder.
    ...foldersAbove(({ access }) => access !== 'none', 'none').map(
      (folder) => `(allow file-read-metadata ${folder})`,
    ),
    // Rules go by name, so `mv .git old` would take the hooks out from under theirs.
    ...foldersAbove(({ access }) => access !== 'write', 'write').map(
      (folder) => `(deny file-write-unlink ${folder})`,
    ),
    ...DEVICES,
    ...(policy.network ? NETWORK : LOOPBACK),
  ];
  return ['-p', profile.join('\n'), ...[...names].flatMap(([path, name]) => ['-D', `${name}=${path}`])];
}
