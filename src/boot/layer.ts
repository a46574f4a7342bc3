// A layer is one source of settings and row patches: a bundle, a file or the command line.
import * as v from 'valibot';
import { configError } from '../util/config-location.ts';
import { isRecord } from '../util/json.ts';
import { expandPath } from '../util/real-path.ts';
import { suggest } from '../util/suggest.ts';

export type KeyPath = readonly (string | number)[];

export interface Layer {
  data: Record<string, unknown>;
  /** Where a value stands, as `file:line` if there is a line. */
  locate(path: KeyPath): string;
  /** What relative plugin paths start from. */
  folder: string;
  /** Its plugins were merely found in a folder, so their failures only warn. */
  discovered?: boolean;
  /** The file that it was parsed from, and the hash of that very text. */
  file?: string;
  hash?: string;
}

export const inlineLayer = (source: string, data: Record<string, unknown>, folder: string): Layer => ({
  data,
  folder,
  locate: () => source,
});

const rowFields = {
  id: v.pipe(v.string(), v.nonEmpty()),
  name: v.optional(v.string()),
  config: v.optional(v.unknown()),
  disabled: v.optional(v.boolean()),
  inject: v.optional(v.array(v.string())),
  /** Gives the row its own realm for each service, or the realm with that label. */
  isolate: v.optional(v.record(v.string(), v.union([v.literal(true), v.string()]))),
  /** A variable that is not set stays in its `config` as written, for the plugin to deal with. */
  optionalEnv: v.optional(v.boolean()),
  /** Its `config` lists child rows. */
  group: v.optional(v.boolean()),
};
const RowPatch = v.object(rowFields);

export type RowPatch = v.InferOutput<typeof RowPatch> & { path: KeyPath };

export const isFileName = (name: string): boolean => /^(?:\.{1,2}[\\/]|[~/]|\w:\\)|\.[cm]?[jt]s$/i.test(name);

function readRow(layer: Layer, row: unknown, path: KeyPath): RowPatch {
  const fail = (at: KeyPath, problem: string) => configError(layer.locate([...path, ...at]), problem);
  if (!isRecord(row) || !('id' in row))
    throw fail([], 'a row needs an id, as in { id: hello, name: ./hello.ts }.');
  const stray = Object.keys(row).find((key) => !Object.hasOwn(rowFields, key));
  if (stray !== undefined)
    throw fail([stray], `a row has no field "${stray}". ${suggest(stray, Object.keys(rowFields))}`);
  const { success, output, issues } = v.safeParse(RowPatch, row);
  if (!success) {
    const [{ path: at, expected, received }] = issues;
    const field = String(at?.[0].key);
    throw fail([field], `"${field}" must be ${expected}, not ${received}.`);
  }
  if (output.name && isFileName(output.name)) output.name = expandPath(output.name, layer.folder);
  return { ...output, path };
}

/** The rows of a layer's `plugins`, or of a group inside it. */
export function readRows(
  layer: Layer,
  list: unknown = layer.data.plugins,
  path: KeyPath = ['plugins'],
): RowPatch[] {
  if (list == null) return [];
  if (!Array.isArray(list))
    throw configError(layer.locate(path), 'expected a list of rows, each starting with "- ".');
  return list.map((row, index) => readRow(layer, row, [...path, index]));
}
