// Parses a config file. It is loaded only when there is one, and nothing in the file can make it run code.
import { statSync } from 'node:fs';
import { dirname } from 'node:path';
// cosmiconfig() itself runs `.config/config.cjs` from the current folder. Its explorer alone does not.
import { ExplorerSync } from 'cosmiconfig/dist/ExplorerSync.js';
import { isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import { commentStripperFor, configError } from '../util/config-location.ts';
import { decodingProblem } from '../util/encoding.ts';
import { codeOf, messageOf, UsageError } from '../util/errors.ts';
import { sha256 } from '../util/hash.ts';
import { isRecord } from '../util/json.ts';
import { displayPath } from '../util/paths.ts';
import { readText, withoutLoneCr } from '../util/text.ts';
import { type KeyPath, type Layer } from './layer.ts';

const MAX_BYTES = 1 << 20;

/** YAML covers JSON. The layer wraps the data, so cosmiconfig never sees an `$import`, which could name code. */
function parseLayer(file: string, toYaml: (text: string) => string): Layer {
  // cosmiconfig would take UTF-16, which PowerShell writes, for UTF-8.
  const text = readText(file);
  const name = displayPath(file, process.cwd());
  if (text.includes('\0')) throw configError(name, 'this is not UTF-8 text. Save it as UTF-8.');
  const lineCounter = new LineCounter();
  const document = parseDocument(toYaml(withoutLoneCr(text)), {
    lineCounter,
    prettyErrors: false,
    merge: true,
  });
  const at = (offset?: number) =>
    offset === undefined ? name : `${name}:${lineCounter.linePos(offset).line}`;
  const [flaw] = [...document.errors, ...document.warnings];
  if (flaw) throw configError(at(flaw.pos[0]), `${flaw.message}.`);

  const data: unknown = document.toJS() ?? {};
  if (!isRecord(data))
    throw configError(name, 'expected settings such as "model: NAME", with rows under "plugins:".');
  // Stringifying throws for an alias that contains itself. It leaves out comments, which may be in any encoding.
  const problem = decodingProblem(JSON.stringify(data));
  if (problem) throw configError(name, `${problem}.`);

  function offsetOf(path: KeyPath): number | undefined {
    const parent = document.getIn(path.slice(0, -1), true);
    const pair = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))
      : undefined;
    const node = pair?.key ?? document.getIn(path, true);
    return isNode(node) ? node.range?.[0] : undefined;
  }
  return { data, file, hash: sha256(text), folder: dirname(file), locate: (path) => at(offsetOf(path)) };
}

const EXPLORER_OPTIONS = {
  moduleName: 'dsh',
  packageProp: [],
  searchPlaces: [],
  searchStrategy: 'none' as const,
  transform: <Result>(result: Result) => result,
  ignoreEmptySearchPlaces: false,
  mergeImportArrays: false,
  mergeSearchPlaces: false,
  isMetaConfig: false,
  metaConfigFilePath: null,
  cache: false,
};

/** Gives nothing for an empty file. */
export async function readConfigFile(file: string): Promise<Layer | undefined> {
  const toYaml = await commentStripperFor(file);
  const explorer = new ExplorerSync({
    ...EXPLORER_OPTIONS,
    loaders: { default: () => parseLayer(file, toYaml) },
  });
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new Error('this is not a file');
    if (stats.size > MAX_BYTES) throw new Error('a config file may have at most 1 MiB');
    return explorer.load(file)?.config as Layer | undefined;
  } catch (error) {
    if (error instanceof UsageError) throw error;
    const problem = codeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error).split('\n')[0];
    throw configError(displayPath(file, process.cwd()), `${problem ?? ''}.`);
  }
}
