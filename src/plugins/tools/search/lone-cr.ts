// To ripgrep, a file whose lines end in a lone CR is one line. It is given a copy with the lines that `read` shows.
import type { Context } from '../../../kernel/index.ts';
import { saveOutput } from '../../../shared/spill.ts';
import { declaredEncoding, decodeText } from '../../../util/encoding.ts';
import { endsLinesInCr } from '../../../util/text.ts';
import type { SearchRun } from './selection.ts';

const MOST_BYTES = 32 << 20;
const [CR, LF] = [0x0d, 0x0a];

/** Gives the copy's path, if the file is of that kind. The caller removes it. */
export async function copyWithLf(ctx: Context, run: SearchRun, path: string): Promise<string | undefined> {
  const file = await ctx.fs.read(run, path, 0, MOST_BYTES).catch(() => undefined);
  if (!file || file.size > MOST_BYTES) return undefined;
  const bytes = declaredEncoding(file.bytes) === 'utf-8' ? file.bytes : Buffer.from(decodeText(file.bytes));
  if (!endsLinesInCr(bytes.toString('latin1'))) return undefined;
  for (let at = bytes.indexOf(CR); at !== -1; at = bytes.indexOf(CR, at)) bytes[at] = LF;
  return saveOutput(ctx.host, run.agent.id, bytes);
}
