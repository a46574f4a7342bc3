// Reads a shelf's files. Looking again reads only those that have changed, and warns of nothing twice.
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent } from '../../../contracts/agent.ts';
import type { Host } from '../../../contracts/host.ts';
import type { FoundFile, LibraryFile, ListFolder, Shelf } from '../../../contracts/library.ts';
import type { Context } from '../../../kernel/index.ts';
import { fileWarnings } from '../../../shared/notices.ts';
import { decodeText, decodingProblem } from '../../../util/encoding.ts';
import { ifExists, messageOf } from '../../../util/errors.ts';
import { stampOf } from '../../../util/file-stamp.ts';
import { parseFrontMatter, type FrontMatter } from '../../../util/front-matter.ts';
import { isWithin } from '../../../util/paths.ts';

const MAX_BYTES = 1 << 20;
const MAX_DESCRIPTION = 500;

const asName = (text: string) =>
  text
    .normalize()
    .toLowerCase()
    .replace(/[\s!-,./;-@[-^`{-~\0-\x1f]+/g, '-');

/** Without one in the front matter, the first line of text has to do. */
function describe({ fields: { description }, body }: FrontMatter): string {
  const written = [description].flat().filter((part) => typeof part === 'string');
  const text = written.join(', ') || (body.split('\n', 1)[0] ?? '').replace(/^#+/, '');
  return text.replace(/\s+/g, ' ').trim().slice(0, MAX_DESCRIPTION).toWellFormed();
}

/** Gives the way to read the shelf. `roots` go from the strongest to the weakest. */
export function shelfReader(ctx: Context, host: Host, shelf: Shelf) {
  const known = new Map<string, { stamp: string; file: LibraryFile }>();
  const warned = new Set<string>();
  const warn = fileWarnings(ctx, host.workspace);

  function skip(path: string, error: unknown): undefined {
    const problem = messageOf(error);
    if (!warned.has(path + problem)) warn('Skipped', path, problem);
    warned.add(path + problem);
  }

  const list: ListFolder = (folder) => {
    try {
      return readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.startsWith('.'));
    } catch (error) {
      skip(folder, error);
      return [];
    }
  };

  function mayRead(agent: Agent, path: string): boolean {
    // The user's own folder may be a link, and lies among what is hidden.
    const own = ifExists(() => realpathSync(join(host.home, shelf.own)));
    if (own !== undefined && isWithin(own, path)) return true;
    return ctx.get('sandbox')?.permits({ agent, grants: [] }, 'read', path) !== false;
  }

  async function readOne(agent: Agent, { path, name }: FoundFile): Promise<LibraryFile> {
    const stats = statSync(path, { bigint: true });
    const [stamp, earlier] = [stampOf(stats), known.get(path)];
    if (earlier?.stamp === stamp) return earlier.file;
    if (!stats.isFile() || stats.size > MAX_BYTES) throw new Error('it is not a file of at most 1 MiB');
    const target = realpathSync.native(path);
    if (target !== path && !mayRead(agent, target))
      throw new Error('it links to a file that is hidden from the agent');
    const text = decodeText(readFileSync(path));
    const problem = decodingProblem(text);
    if (problem) warn('Misread', path, problem);
    const parsed = await parseFrontMatter(text);
    const description = describe(parsed);
    if (!description) throw new Error('it is empty');
    const ownName = shelf.namesItself && parsed.fields.name;
    const file = {
      ...parsed,
      path,
      description,
      name: asName((typeof ownName === 'string' && ownName) || name),
    };
    known.set(path, { stamp, file });
    return file;
  }

  return async (agent: Agent, roots: readonly string[]): Promise<Map<string, LibraryFile>> => {
    const files = new Map<string, LibraryFile>();
    for (const found of roots.flatMap((root) => shelf.find(root, list))) {
      const file = await readOne(agent, found).catch((error: unknown) => skip(found.path, error));
      if (file && !files.has(file.name)) files.set(file.name, file);
    }
    return files;
  };
}
