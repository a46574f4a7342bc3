// Git has too many settings that run a program to list them, so the harmless ones are listed instead.
import { spawnSync } from 'node:child_process';
import type { Host } from '../../../contracts/host.ts';
import { codeOf } from '../../../util/errors.ts';
import { trustedPath } from '../../../util/programs.ts';

export interface Setting {
  key: string;
  value?: string;
}

/** `*` is a name that the user chose, such as a remote's. */
const HARMLESS: Readonly<Record<string, RegExp>> = {
  core: /^(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol|safecrlf|quotepath|longpaths|abbrev|whitespace|commentchar|compression|untrackedcache|preloadindex|sparsecheckout(?:cone)?)$/,
  user: /^(?:name|email|signingkey|useconfigonly)$/,
  author: /^(?:name|email)$/,
  committer: /^(?:name|email)$/,
  gpg: /^format$/,
  merge: /^(?:ff|conflictstyle|log|renames|renamelimit|autostash|stat)$/,
  rebase: /^(?:autostash|autosquash|updaterefs|stat)$/,
  diff: /^(?:algorithm|renames|renamelimit|colormoved|mnemonicprefix|noprefix|context|submodule)$/,
  fetch: /^(?:prune|prunetags|parallel|writecommitgraph)$/,
  rerere: /^(?:enabled|autoupdate)$/,
  status: /^(?:short|branch|showuntrackedfiles|submodulesummary)$/,
  log: /^(?:date|decorate|follow|abbrevcommit)$/,
  branch: /^(?:autosetupmerge|autosetuprebase|sort)$/,
  remote: /^pushdefault$/,
  checkout: /^defaultremote$/,
  maintenance: /^(?:auto|strategy)$/,
  extensions: /^(?:objectformat|refstorage|worktreeconfig|partialclone|relativeworktrees)$/,
  init: /^defaultbranch$/,
  index: /^(?:sparse|version)$/,
  commit: /^(?:gpgsign|verbose|cleanup)$/,
  tag: /^(?:gpgsign|sort)$/,
  pull: /^(?:rebase|ff)$/,
  push: /^(?:default|autosetupremote|followtags)$/,
  gc: /^auto$/,
  lfs: /^repositoryformatversion$/,
  advice: /./,
  color: /./,
  submodule: /^active$/,
  'submodule.*': /^(?:url|active|branch)$/,
  'remote.*': /^(?:url|pushurl|fetch|push|tagopt|mirror|prune|promisor|partialclonefilter)$/,
  'branch.*': /^(?:remote|pushremote|merge|rebase|description|vscode-merge-base)$/,
};

function partsOf(key: string): { section: string; subsection?: string; name: string } {
  const [, section = '', subsection, name = ''] = /^([^.]*)\.(?:(.*)\.)?([^.]*)$/s.exec(key) ?? [];
  return { section, subsection, name };
}

export function isHarmless({ key, value = '' }: Setting): boolean {
  const { section, subsection, name } = partsOf(key);
  const group = subsection === undefined ? section : `${section}.*`;
  // An address such as `ext::command` names a program.
  const namesProgram = /^[\w+.-]+::/.test(value);
  return Object.hasOwn(HARMLESS, group) && HARMLESS[group]?.test(name) === true && !namesProgram;
}

/** Gives nothing if git refuses, or is not installed. */
function askGit(
  host: Host,
  args: readonly string[],
  env: NodeJS.ProcessEnv,
  input?: Buffer,
): Buffer | undefined {
  const options = { cwd: '/', env: { ...env, PATH: trustedPath(host) }, input, maxBuffer: Infinity };
  const { status, stdout, error } = spawnSync('git', ['config', ...args], options);
  if (error && !['ENOENT', 'EPIPE'].includes(codeOf(error) ?? '')) throw error;
  return status === 0 ? stdout : undefined;
}

/** Git copies the user's own hooks and settings from here into a new repository. */
export const templateFolder = (host: Host): string =>
  host.inheritedEnv.GIT_TEMPLATE_DIR ??
  askGit(host, ['--type=path', '--get', 'init.templateDir'], host.inheritedEnv)?.toString().trim() ??
  '/usr/share/git-core/templates';

/** As git reads them, without following includes. Nothing if git refuses the text, since it then runs nothing. */
export function parseSettings(host: Host, text: Buffer): Setting[] {
  const listing =
    askGit(host, ['--no-includes', '--file', '-', '--list', '-z'], {}, text)?.toString('latin1') ?? '';
  return [...listing.matchAll(/([^\n\0]+)(?:\n([^\0]*))?\0/g)].map(([, key = '', value]) => ({ key, value }));
}

export function formatSettings(settings: readonly Setting[]): Buffer {
  const quote = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  let lastHeading = '';
  const lines = settings.map(({ key, value }) => {
    const { section, subsection, name } = partsOf(key);
    const heading = subsection === undefined ? `[${section}]\n` : `[${section} ${quote(subsection)}]\n`;
    const isPlain = /^[\w./:@+*-]+$/.test(value ?? '');
    const line = `${heading === lastHeading ? '' : heading}\t${name}${value === undefined ? '' : ` = ${isPlain ? value : quote(value)}`}\n`;
    lastHeading = heading;
    return line;
  });
  return Buffer.from(lines.join(''), 'latin1');
}
