// Finds a project's `.env` files, and keeps up with their secrets. Only what the model sees of them changes.
import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, sep } from 'node:path';
import type { Host } from '../../../contracts/host.ts';
import type { Escalation } from '../../../contracts/sandbox.ts';
import { orNothing } from '../../../util/errors.ts';
import { settingsFolders } from '../../../util/project.ts';
import { expandPath } from '../../../util/real-path.ts';
import { readText } from '../../../util/text.ts';
import { secretsIn, STOCK_PASSWORD } from './secret-values.ts';
import { inheritedSecrets, remoteSecrets } from './surroundings.ts';

const ENV_FILE = /^(?:\.env(?:[._-].*)?|.+\.env|\.envrc|\.flaskenv|\.dev\.vars|\.npmrc)$/i;
const TEMPLATES = ['example', 'sample', 'template', 'dist'];
const NOT_THE_PROJECTS = /^(?:\..*|node_modules|vendor|venv|target|dist|build|__pycache__)$/;
const MOST_FOLDERS = 500;
const MOST_BYTES = 1 << 20;

/** For development, people make the password the same as these, and the name stands all over the project. */
const NAMES_THE_PROJECT = /^\w*(?:USER|NAME|_DB|DATABASE)=["']?[\w-]+["']?$/gim;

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
