// Finds the presets. The first of a name wins, so a project cannot widen one of dsh's or of the user's.
import { statSync } from 'node:fs';
import { join, parse } from 'node:path';
import type { Context } from '../../../kernel/index.ts';
import { fileWarnings } from '../../../shared/notices.ts';
import { decodingProblem } from '../../../util/encoding.ts';
import { messageOf, UsageError } from '../../../util/errors.ts';
import { stampOf } from '../../../util/file-stamp.ts';
import { namesIn } from '../../../util/files.ts';
import { parseFrontMatter } from '../../../util/front-matter.ts';
import { displayPath } from '../../../util/paths.ts';
import { readText } from '../../../util/text.ts';
import { define, type Definition } from './definition.ts';
import { presetFolders } from './folders.ts';

const MAX_BYTES = 1 << 20;

/** A file that cannot be read stands under its own name, so that asking for it gives the reason. */
export type Entry = Definition | { name: string; file: string; error: UsageError };

/** Markdown may also lie one folder down, where collections of agents put it. */
function filesIn(folder: string, pattern: RegExp, depth = 1): string[] {
  const names = namesIn(folder).filter((name) => !name.startsWith('.'));
  return names.sort().flatMap((name) => {
    if (pattern.test(name)) return [join(folder, name)];
    return depth > 0 ? filesIn(join(folder, name), /\.md$/i, depth - 1) : [];
  });
}

export class Catalog {
  readonly #ctx: Context;
  readonly #known = new Map<string, { stamp: string; entry: Promise<Entry | undefined> }>();

  constructor(ctx: Context) {
    this.#ctx = ctx;
  }

  /** By name in lower case. */
  async entries(): Promise<Map<string, Entry>> {
    const { host } = this.#ctx;
    const shipped = Object.entries(host.presets('agents')).map(([name, data]) =>
      define({ name, ...(data as object) }),
    );
    const files = presetFolders(host).flatMap(({ path, isOurs }) =>
      filesIn(path, isOurs ? /\.(?:md|ya?ml)$/i : /\.md$/i),
    );
    const found = await Promise.all([...shipped, ...files.map((file) => this.#entryOf(file))]);
    return new Map(found.reverse().flatMap((entry) => (entry ? [[entry.name.toLowerCase(), entry]] : [])));
  }

  async #entryOf(file: string): Promise<Entry | undefined> {
    const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
    if (!stats?.isFile()) return undefined;
    const stamp = stampOf(stats);
    if (this.#known.get(file)?.stamp !== stamp) {
      const entry = this.#read(file, Number(stats.size)).catch((cause: unknown) => {
        const where = cause instanceof UsageError ? '' : `${displayPath(file, this.#ctx.host.workspace)}: `;
        const error = new UsageError('INVALID_PRESET', where + messageOf(cause), { cause });
        return { name: parse(file).name, file, error };
      });
      this.#known.set(file, { stamp, entry });
    }
    return this.#known.get(file)?.entry;
  }

  async #read(file: string, size: number): Promise<Definition | undefined> {
    const { name, ext } = parse(file);
    if (size > MAX_BYTES) throw new Error('a preset may have at most 1 MiB');
    if (ext.toLowerCase() !== '.md') return define({ name, ...(await this.#ctx.loader.read(file)) }, file);
    const text = readText(file);
    const { fields, body } = await parseFrontMatter(text);
    if (Object.keys(fields).length === 0) return undefined; // Such as a README.
    const problem = decodingProblem(text);
    if (problem) fileWarnings(this.#ctx, this.#ctx.host.workspace)('Misread', file, problem);
    if (fields.plugins) throw new Error('only a preset in YAML can list plugins');
    // Other agents have more fields, which mean nothing here.
    const { description, model } = fields;
    const tools = fields.tools ?? fields.allowedtools ?? fields['allowed-tools'];
    const disallowedTools = fields.disallowedtools ?? fields['disallowed-tools'];
    const readOnly = fields.readonly ?? fields['read-only'] ?? fields.permissionmode === 'plan';
    return define(
      { name: fields.name || name, description, model, readOnly, tools, disallowedTools, persona: body },
      file,
    );
  }
}
