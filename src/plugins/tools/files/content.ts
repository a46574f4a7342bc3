// What reading and changing a file must agree on.
import { isAbsolute } from 'node:path';
import * as v from 'valibot';
import type { FileInfo } from '../../../contracts/fs.ts';
import { isImagePath } from '../../../contracts/images.ts';
import type { Caller } from '../../../contracts/sandbox.ts';
import type { Context } from '../../../kernel/index.ts';
import { declaredEncoding, decodeText } from '../../../util/encoding.ts';
import { DshError } from '../../../util/errors.ts';
import { sha256 } from '../../../util/hash.ts';
import { displayPath } from '../../../util/paths.ts';
import { offerNearMatch } from './near-match.ts';

/** How much is read at a time. */
export const CHUNK_BYTES = 1024 * 1024;

/** As far as git looks for a NUL byte. */
const SNIFFED_BYTES = 8000;

export const FilePath = v.pipe(
  v.string(),
  v.check((path) => path !== '' && !path.endsWith('/'), 'must name a file, and not a folder'),
);

export const subjectOf = (path: string, workspace: string): string =>
  isAbsolute(path) ? displayPath(path, workspace) : path;

/** A file that fits in one chunk is known by its content, so that a `touch` or a checkout does not outdate it. */
export const versionOf = ({ stamp, bytes }: Pick<FileInfo, 'stamp'> & { bytes: Buffer }): string =>
  bytes.length < CHUNK_BYTES ? sha256(bytes).slice(0, 24) : stamp;

/** The first `length` bytes of a text file. */
export async function readHead(ctx: Context, caller: Caller, path: string, length: number) {
  const file = await ctx.fs
    .read(caller, path, 0, length)
    .catch((error: unknown) => offerNearMatch(ctx, caller, path, error));
  const head = file.bytes.subarray(0, SNIFFED_BYTES);
  if (declaredEncoding(head) === 'utf-8' ? !head.includes(0) : !decodeText(head).includes('\0')) return file;
  const what = isImagePath(path)
    ? 'an image. Use read_image'
    : `a binary file of ${file.size} bytes, or text in an encoding other than UTF-8 or UTF-16 with a byte order mark. Use a command on it`;
  throw new DshError('FS_NOT_TEXT', `${displayPath(path, ctx.host.workspace)} is ${what}.`);
}
