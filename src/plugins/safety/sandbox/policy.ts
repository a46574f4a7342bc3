// Turns a mode and grants into the rules that commands and file tools both obey.
import { ruleAt, type Grant, type PathRule, type SandboxPolicy } from '../../../contracts/sandbox.ts';
import type { Site } from './site.ts';

export const TMP = '/tmp';

export interface PolicyInput {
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

export function buildPolicy({ site, readOnly, grants, shown }: PolicyInput): SandboxPolicy {
  const granted = (kind: Grant['kind']) =>
    grants.flatMap((grant) => (grant.kind === kind && 'path' in grant ? grant.path : []));
  // Leave to write the whole workspace is leave to work as under workspace-write.
  const working = !readOnly || granted('write').includes(site.workspace) ? 'write' : 'read';
  let rules: PathRule[] = [
    { path: '/', access: 'read' },
    { path: TMP, access: working, private: true },
  ];
  const set = (access: PathRule['access'], paths: readonly string[], over?: (rule: PathRule) => boolean) => {
    const chosen = paths.filter((path) => !over || over(ruleAt(rules, path)));
    rules = withRules(
      rules,
      chosen.map((path) => ({ path, access })),
    );
  };

  set(working, [site.workspace, ...site.gitFolders]);
  // Commands get a /proc and a /dev of their own. The host's would show the file tools dsh's environment.
  set('none', ['/proc', '/dev', ...site.hiddenPaths]);
  set('read', [...shown, ...granted('read')], (rule) => rule.access === 'none' || rule.private === true);
  set('write', granted('write'));
  set(
    'read',
    site.protectedPaths.filter((path) => !granted('write').includes(path)),
    writesToHost,
  );
  // No socket of the host can be reached through the private /tmp.
  set('none', site.sockets, (rule) => !rule.private);
  return { rules, network: grants.some(({ kind }) => kind === 'network') };
}
