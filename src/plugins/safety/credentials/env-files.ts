// The secrets in a project's `.env` files, its remotes and the environment. Only what the model sees of them changes.
import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import type { Escalation } from '../../../contracts/sandbox.ts';
import { isSecretVariable, looksSecret } from '../../../util/environment.ts';
import { orNothing } from '../../../util/errors.ts';
import { gitFolderOf, readGitFile } from '../../../util/git-files.ts';
import { settingsFolders } from '../../../util/project.ts';
import { expandPath } from '../../../util/real-path.ts';
import { readText } from '../../../util/text.ts';

const ENV_FILE = /^(?:\.env(?:[._-].*)?|.+\.env|\.envrc|\.flaskenv|\.dev\.vars|\.npmrc)$/i;
const TEMPLATES = ['example', 'sample', 'template', 'dist'];
const NOT_THE_PROJECTS = /^(?:\..*|node_modules|vendor|venv|target|dist|build|__pycache__)$/;
const MOST_FOLDERS = 500;
const MOST_BYTES = 1 << 20;

/** As written and not as one library would parse it, since a key that is commented out or holds a `#` is a key. */
const ASSIGNMENT =
  /^[ \t#;]*(?:export[ \t]+)?([^\s=#;]+?)[ \t]*(?:=|:[ \t])[ \t]*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`|(.*))/gm;
const PUBLIC = /(?<!RE|NON_?|NOT_)PUBLIC|PUBLISHABLE|(?<!SECRET)_ID$|(?:GIT|COMMIT)_(?:SHA|HASH)$/i;
/** As in `TOKEN_TTL` and `MAX_TOKENS`. */
const ABOUT_A_SECRET =
  /(?:^|_)MAX_|_(?:UR[LI]|ENDPOINT|HOST|PATH|FILE|DIR|NAME|TYPE|PREFIX|HEADER|TTL|AGE|MS|SECONDS|IN|LIMIT|ALGORITHM|EXPIR[A-Z]+|TIMEOUT|LIFETIME|DURATION|REGION|VERSION|ISSUER|AUDIENCE)$/i;
/** For development, people make the password the same as these, and the name stands all over the project. */
const NAMES_THE_PROJECT = /^\w*(?:USER|NAME|_DB|DATABASE)=["']?[\w-]+["']?$/gim;
/** These stand in fixtures and in every list of digits, which hiding them would garble. */
const STOCK_PASSWORD =
  /^(?:pass(?:word)?|secret|changeme|admin|test|root|postgres)?0?1(?:23(?:4(?:5(?:6(?:7(?:8(?:90?)?)?)?)?)?)?)?$/i;
const PATH_OR_REFERENCE =
  /^(?:[.~]*\/[\w./-]+\.\w+|\.\.?\/.*|\$\{[^}]*\}|\$[A-Z_]+|\$\(.*\)|<.*>|-----.*-----)$/;
const URL_SECRET =
  /(?<=:\/\/[^\s/:@]*:)[^\s/]+(?=@)|(?<=[?&;](?:password|pwd|\w*(?:key|token|secret))=)[^\s&;]+/gi;

/** Unlike a name, a version or a UUID, it runs on for long with no punctuation. */
const randomRunsIn = (text: string): string[] =>
  (text.match(/[a-z\d]{20,}/gi) ?? []).filter((run) => /\d/.test(run) && /\D/.test(run));

function secretsOf(name: string, value: string): string[] {
  if (PATH_OR_REFERENCE.test(value)) return [];
  const inner = value.match(URL_SECRET) ?? [];
  // In `DATABASE_PUBLIC_URL`, only the address is public.
  if (PUBLIC.test(name)) return inner;
  // The host and the database's name are of use to the model.
  if (/^[\w+:-]+:\/\//.test(value)) return [...inner, ...randomRunsIn(value)];
  const isSecret = (looksSecret(name) && !ABOUT_A_SECRET.test(name)) || randomRunsIn(value).length > 0;
  return isSecret ? [value] : inner;
}

/** Each line of a private key counts alone, since a search may print just one. */
export const secretsIn = (text: string): string[] =>
  [...text.matchAll(ASSIGNMENT)].flatMap(([, name = '', double, single, backtick, bare = '']) => {
    const value = double ?? single ?? backtick ?? bare.replace(/\s#.*/, '');
    const isKey = value.includes('-----BEGIN');
    return value.split(isKey ? /\\n|[\r\n]/ : /[\r\n]/).flatMap((line) => secretsOf(name, line.trim()));
  });

/** Most values hold no address with a secret, and are spared the pattern, which is slow to compile. */
const secretsInUrls = (text: string): string[] =>
  /:\/\/\S*@|[?&;]\w+=/.test(text)
    ? (text.match(URL_SECRET) ?? []).filter((each) => !PATH_OR_REFERENCE.test(each))
    : [];

/**
 * Commands keep a variable such as `DATABASE_URL`, and a start-up file shows those that they do not keep. Many with a
 * secret's name hold the name of a project or a file, so only a token counts.
 */
const inheritedSecrets = ({ inheritedEnv, secretVariables }: Host): string[] =>
  Object.entries(inheritedEnv).flatMap(([name, value = '']) =>
    isSecretVariable(name) &&
    !secretVariables.has(name) &&
    !isAbsolute(value) &&
    randomRunsIn(value).length > 0
      ? secretsOf(name, value)
      : secretsInUrls(value),
  );

/** What `git remote -v` would print. A token may also stand in the user name's place. */
function remoteSecrets(folder: string): string[] {
  const gitFolder = gitFolderOf(join(folder, '.git'));
  const common = resolve(gitFolder, readGitFile(join(gitFolder, 'commondir')).trim());
  const config = readGitFile(join(common, 'config'), MOST_BYTES);
  if (!config.includes('://')) return [];
  const users = config.match(/(?<=:\/\/)[^\s/:@]+(?=[^\s/]*@)/g) ?? [];
  return [...secretsInUrls(config), ...users.filter((user) => randomRunsIn(user).length > 0)];
}

const isEnvFile = (name: string) =>
  ENV_FILE.test(name) && !name.split(/[._-]/).some((part) => TEMPLATES.includes(part.toLowerCase()));

/** The nearest folders first. */
function envFilesBelow(tops: readonly string[]): string[] {
  const folders = new Set(tops);
  const files = [];
  for (const folder of folders)
    for (const entry of orNothing(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      const path = folder + sep + entry.name;
      if (!entry.isDirectory()) {
        if (isEnvFile(entry.name)) files.push(path);
      } else if (folders.size < MOST_FOLDERS && !NOT_THE_PROJECTS.test(entry.name)) folders.add(path);
    }
  return files;
}

export class EnvFiles {
  readonly #host: Host;
  /** The change time of each file when it was last read. */
  readonly #read = new Map<string, number | undefined>();
  readonly #madeUp = new Set<string>();
  #searchedAt?: number;

  constructor(host: Host) {
    this.#host = host;
  }

  get hasSearched(): boolean {
    return this.#searchedAt !== undefined;
  }

  /** Between turns is when people add files. A search that is younger than `unlessMs` stays. */
  searchAgain(unlessMs = 0): void {
    if (Math.abs(Date.now() - (this.#searchedAt ?? 0)) >= unlessMs) this.#searchedAt = undefined;
  }

  /**
   * The secrets of the files that are new or have changed. Those that a call names count wherever they are. What
   * appears in `modelsText`, the arguments of the call that has just ended, is no secret.
   */
  freshSecrets(
    { command = '', cwd, reads = [], writes = [] }: Partial<Escalation> = {},
    modelsText = '',
  ): string[] {
    const { workspace, origin = workspace } = this.#host;
    const words = command.split(/[\s'"<>|;&()=]+/);
    const named = [...words, ...reads, ...writes].filter((path) => isEnvFile(basename(path)));
    const tops = this.hasSearched ? [] : [...new Set([...settingsFolders(workspace), origin])];
    const others = this.hasSearched ? [] : [...inheritedSecrets(this.#host), ...tops.flatMap(remoteSecrets)];
    this.#searchedAt ??= Date.now();
    for (const path of [...envFilesBelow(tops), ...named.map((path) => expandPath(path, cwd ?? workspace))])
      if (!this.#read.has(path)) this.#read.set(path, undefined);
    const fresh = [...this.#read.keys()].flatMap((path) => orNothing(() => this.#readIfChanged(path)) ?? []);
    for (const value of fresh) if (modelsText.includes(value)) this.#madeUp.add(value);
    return [...others, ...fresh].filter((value) => !this.#madeUp.has(value));
  }

  #readIfChanged(path: string): string[] {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > MOST_BYTES || stats.ctimeMs === this.#read.get(path)) return [];
    this.#read.set(path, stats.ctimeMs);
    const text = readText(path);
    const templates = TEMPLATES.map((name) => orNothing(() => readText(`${dirname(path)}/.env.${name}`)));
    const names = text.match(NAMES_THE_PROJECT) ?? [];
    const forAllToSee = [...templates, ...names, path].join();
    return secretsIn(text).filter((secret) => !forAllToSee.includes(secret) && !STOCK_PASSWORD.test(secret));
  }
}
