// What a project would run or set, from the top of its repository down to the workspace. Reading it runs none of it.
import { join, relative } from 'node:path';
import type { Notice } from '../contracts/interact.ts';
import { messageOf } from '../util/errors.ts';
import { existsIn, namesIn } from '../util/files.ts';
import { sha256 } from '../util/hash.ts';
import { canonicalJson, isRecord } from '../util/json.ts';
import { displayPath } from '../util/paths.ts';
import { settingsFolders } from '../util/project.ts';
import { realPath } from '../util/real-path.ts';
import { readSettingsFile } from '../util/settings-file.ts';
import { namesUsedIn, readEnvFile } from './environment.ts';
import { isFileName, readRows, type Layer, type RowPatch } from './layer.ts';
import { compile, type Compilation } from './load.ts';
import { fileLayers, folderLayers, sharedFiles } from './sources.ts';
import type { Place, TrustItem } from './trust.ts';

function pluginFilesIn(layer: Layer, rows: RowPatch[] = readRows(layer)): string[] {
  return rows.flatMap(({ name, config }) => {
    // Any row's list may be a group's children, since another layer may have made it a group.
    const children = Array.isArray(config) ? config.filter((row) => isRecord(row) && 'id' in row) : [];
    return [...(name && isFileName(name) ? [name] : []), ...pluginFilesIn(layer, readRows(layer, children))];
  });
}

/** The agent presets that list plugins. One that cannot be read is reported when it is asked for. */
async function presetLayers(folder: string): Promise<Layer[]> {
  const files = namesIn(folder).filter((name) => /\.ya?ml$/i.test(name));
  const withRows = async (name: string) =>
    (await fileLayers(join(folder, name))).filter((layer) => readRows(layer).length > 0);
  return (await Promise.all(files.sort().map((name) => withRows(name).catch(() => [])))).flat();
}

/** The programs anywhere in a part, and the addresses unless they are left out. */
function targetsIn(value: unknown, withAddresses = true): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const { command, args, url }: Record<string, unknown> = isRecord(value) ? value : {};
  const inner = Object.values(value).flatMap((each) => targetsIn(each, withAddresses));
  if (typeof command === 'string')
    return [[command, ...(Array.isArray(args) ? args.map(String) : [])].join(' '), ...inner];
  return withAddresses && typeof url === 'string' ? [url, ...inner] : inner;
}

/** Of a part that has no target. A list of hooks may well be empty, or hold only those that ask a model. */
const wasMeantToRun = (part: unknown, kind: string): boolean =>
  kind === 'hook'
    ? JSON.stringify(part ?? null).includes('"command"')
    : isRecord(part) && Object.keys(part).length > 0;

export class ProjectReview {
  readonly items: TrustItem[] = [];
  /** From the weakest. */
  readonly layers: Layer[] = [];
  /** Why some layers cannot be read, which matters only once the project is trusted. */
  error?: Error;
  /** Its agent presets that list plugins. */
  readonly presets: Layer[] = [];
  /** Its plugins by file. They run as they were trusted, whatever the files hold by then. */
  readonly code = new Map<string, Compilation>();
  /** Its `.env` files, the nearest first. */
  readonly envFiles: { file: string; values: Map<string, string> }[] = [];
  /** The names in those that dsh would read. */
  readonly variables = new Set<string>();
  /** What dsh acts on in each file that it shares with other agents, and where that file lies. */
  readonly parts = new Map<string, { part: unknown; folder: string } | undefined>();
  /** The files among those that cannot be parsed. */
  readonly unreadable = new Map<string, string>();
  readonly notices: Notice[] = [];
  readonly #place: Place;

  private constructor(place: Place) {
    this.#place = place;
  }

  /** `otherLayers` have a say in which variables dsh reads. */
  static async of(place: Place, otherLayers: Layer[], inherited: NodeJS.ProcessEnv): Promise<ProjectReview> {
    const review = new ProjectReview(place);
    const folders = settingsFolders(place.workspace);
    const having = (path: string) => folders.filter((folder) => existsIn(folder, path));
    for (const folder of having('.dsh').reverse()) await review.#addDshFolder(folder);
    for (const folder of having('.env')) await review.#addEnvFile(folder, otherLayers, inherited);
    for (const [path, { key, kind }] of sharedFiles)
      for (const folder of having(path)) if (await review.#addSharedFile(folder, path, key, kind)) break;
    return review;
  }

  async #addDshFolder(folder: string): Promise<void> {
    const { home, workspace } = this.#place;
    const own = join(folder, '.dsh');
    // In the home folder, `.dsh` is the user's own.
    if (realPath(own) === realPath(home)) return;
    const addConfig = (file: string, hash: string, programs?: string[]) =>
      this.items.push({ kind: 'config', label: relative(workspace, file), programs, folder, file, hash });
    try {
      const [layers, presets] = [await folderLayers(own), await presetLayers(join(own, 'agents'))];
      const all = [...layers, ...presets];
      const plugins = new Set(all.flatMap((layer) => pluginFilesIn(layer)));
      for (const { file, hash, data } of all)
        if (file && hash && Object.keys(data).length > 0) addConfig(file, hash, targetsIn(data, false));
      for (const file of plugins) await this.#addPlugin(folder, file);
      const route = relative(workspace, folder);
      this.layers.push(...(route ? (await import('./rebase.ts')).rebased(layers, route) : layers));
      this.presets.push(...presets);
    } catch (error) {
      this.error ??= error as Error;
      addConfig(own, sha256(JSON.stringify([String(error), namesIn(join(own, 'plugins')).sort()])));
    }
  }

  async #addPlugin(folder: string, file: string): Promise<void> {
    const code = this.code.get(file) ?? (await compile(file, this.#place.home));
    this.code.set(file, code);
    // One that does not compile cannot run, and asks again once it does.
    const inputs = code.error ? {} : code.inputs;
    const imports = Object.keys(inputs).length - 1;
    this.items.push({
      kind: 'plugin',
      label: displayPath(file, this.#place.workspace) + (imports > 0 ? ` (and ${imports} imported)` : ''),
      folder,
      file,
      sources: [file, ...Object.keys(inputs)],
      hash: sha256(JSON.stringify([file, inputs])),
    });
  }

  async #addEnvFile(folder: string, otherLayers: Layer[], inherited: NodeJS.ProcessEnv): Promise<void> {
    const file = join(folder, '.env');
    const used = namesUsedIn([...otherLayers, ...this.layers, ...this.presets].map(({ data }) => data));
    const values = await readEnvFile(file, used, this.notices);
    this.envFiles.push({ file, values });
    for (const [name, value] of values) {
      if (!used.all.has(name) || inherited[name]) continue;
      this.variables.add(name);
      const label = `${name} from ${relative(this.#place.workspace, file)}`;
      this.items.push({ kind: 'variable', label, folder, sources: [file], hash: sha256(`${name}=${value}`) });
    }
  }

  /**
   * Of a file such as `.mcp.json`, only the key that dsh acts on needs trust, so edits to the rest ask nothing. Tells
   * whether it overrules those above it, which one without that key does not.
   */
  async #addSharedFile(folder: string, path: string, key: string, kind: string): Promise<boolean> {
    const file = join(folder, path);
    try {
      const data = (await readSettingsFile(file)) ?? {};
      const part = data[key];
      // Only a file of general settings has other uses.
      if (part === undefined && !path.includes('settings') && targetsIn(data).length > 0)
        throw new Error(`${path} is skipped: put its entries under "${key}".`);
      const hash = sha256(canonicalJson([path, part]));
      const targets = targetsIn(part);
      if (targets.length === 0 && wasMeantToRun(part, kind))
        throw new Error(`${path} is skipped: no entry has a "command" or a "url" as text.`);
      for (const target of targets) {
        this.parts.set(path, { part, folder });
        const label = `${target} (${relative(this.#place.workspace, file)})`;
        this.items.push({ kind, label, folder, file, hash });
      }
      return part !== undefined;
    } catch (error) {
      this.unreadable.set(path, file);
      this.notices.push({ level: 'warning', text: messageOf(error) });
      return true;
    }
  }
}
