// Turns a mode and grants into the rules that commands and file tools both obey.
import type { Grant, PathRule, SandboxPolicy } from '../../../contracts/sandbox.ts';
import { opensGitPath, ruleAt } from '../../../shared/policy-paths.ts';
import { isSocket } from '../../../util/files.ts';
import { isWithin } from '../../../util/paths.ts';
import type { Site } from './site.ts';

export const TMP = '/tmp';

interface PolicyInput {
  site: Site;
  readOnly: boolean;
  grants: readonly Grant[];
  /** The parts of dsh's home that stay readable. */
  shown: readonly string[];
}

/** Of two rules for one path, the added one wins. */
export function withRules(rules: readonly PathRule[], added: readonly PathRule[]): PathRule[] {
  const byPath = new Map([...rules, ...added].map((rule) => [rule.path, rule]));
  return [...byPath.values()].sort((a, b) => a.path.length - b.path.length);
}

const writesToHost = (rule: PathRule) => rule.access === 'write' && !rule.private;

/** Deny wins, over every grant and at every depth. */
function withDenials(rules: readonly PathRule[], { read, write }: Site['denied']): PathRule[] {
  const isBelow = (folders: readonly string[], { path }: PathRule) =>
    folders.some((folder) => isWithin(folder, path));
  const locked = write.flatMap((path) => {
    const rule = ruleAt(rules, path);
    return rule.access === 'write' ? { path, access: rule.access, private: rule.private } : [];
  });
  const readable = withRules(rules, locked)
    .map((rule): PathRule =>
      rule.access !== 'none' && isBelow(write, rule) ? { ...rule, access: 'read', tracked: false } : rule,
    )
    .filter((rule) => !isBelow(read, rule));
  return withRules(
    readable,
    read.map((path) => ({ path, access: 'none' })),
  );
}

/** Each takes a mount. One is enough to make `git commit -a` fail. */
const MOST_MARKED = 100;

/** Git would take a hidden file for one that was emptied or deleted, and commit that. */
function withTrackedMarked(rules: PathRule[], files: readonly string[]): PathRule[] {
  if (process.platform !== 'linux') return rules;
  const gitCanWrite = (file: string) => rules.some((rule) => writesToHost(rule) && isWithin(rule.path, file));
  const marked = files
    .filter((path) => ruleAt(rules, path).access === 'none' && gitCanWrite(path))
    .slice(0, MOST_MARKED);
  return withRules(
    rules,
    marked.map((path) => ({ path, access: 'none', tracked: true })),
  );
}

/** A cache that the user put among the project's files is one of them. One in /tmp is private already. */
export const privateCaches = ({ caches, workFolders, userHome }: Site): string[] =>
  caches.filter(
    (cache) =>
      !isWithin(TMP, cache) &&
      !caches.some((other) => other !== cache && isWithin(other, cache)) &&
      !workFolders.some((folder) => isWithin(folder, cache) && !isWithin(folder, userHome)),
  );

export function buildPolicy({ site, readOnly, grants, shown }: PolicyInput): SandboxPolicy {
  const granted = (kind: Grant['kind']) =>
    grants.flatMap((grant) => (grant.kind === kind && 'path' in grant ? grant.path : []));
  // Leave to write the whole workspace is leave to work as under workspace-write.
  const working = !readOnly || granted('write').includes(site.workspace) ? 'write' : 'read';
  let rules = withRules(
    [{ path: '/', access: 'read' }],
    [TMP, ...privateCaches(site)].map((path) => ({ path, access: working, private: true })),
  );
  const set = (access: PathRule['access'], paths: readonly string[], over?: (rule: PathRule) => boolean) => {
    const chosen = paths.filter((path) => !over || over(ruleAt(rules, path)));
    rules = withRules(
      rules,
      chosen.map((path) => ({
        path,
        access,
        ...(access === 'none' && site.standIns.get(path) && { standIn: site.standIns.get(path) }),
        ...(access === 'none' && site.sockets.includes(path) && { socket: true }),
        ...(access === 'read' && site.tracked.includes(path) && { tracked: true }),
      })),
    );
  };

  set(working, [...site.workFolders, site.ownCache]);
  if (site.runtime) {
    set('none', [site.runtime.path], (rule) => rule.access === 'read' && !rule.private);
    set('read', site.runtime.programs, (rule) => rule.access === 'none');
  }
  // Commands get a /proc and a /dev of their own. The host's would show the file tools dsh's environment.
  set('none', ['/proc', '/dev', ...site.hiddenPaths]);
  set('read', [...shown, ...granted('read')], (rule) => rule.access === 'none' || rule.private === true);
  set('write', granted('write'));
  set(
    'read',
    site.protectedPaths.filter(
      (path) => !granted('write').some((open) => open === path || opensGitPath(open, path)),
    ),
    writesToHost,
  );
  // No socket of the host can be reached through an overlay. A cache may lack one.
  set('none', site.sockets, (rule) => !(rule.private && rule.path === TMP));
  set('read', granted('socket').filter(isSocket));
  return {
    rules: withTrackedMarked(withDenials(rules, site.denied), site.hiddenTracked),
    network: grants.some(({ kind }) => kind === 'network'),
  };
}
