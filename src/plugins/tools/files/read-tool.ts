import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import * as v from 'valibot';
import { reading } from '../../../contracts/fs.ts';
import { defineTool, type ToolRun } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { declaredEncoding } from '../../../util/encoding.ts';
import { DshError } from '../../../util/errors.ts';
import { wholeNumber } from '../../../util/numbers.ts';
import { displayPath } from '../../../util/paths.ts';
import { endsLinesInCr, plural } from '../../../util/text.ts';
import { CHUNK_BYTES, FilePath, readHead, subjectOf, versionOf } from './content.ts';
import { LineWindow, MAX_LINES } from './window.ts';

const MOST_NAMES = 500;

interface Excerpt {
  path: string;
  /** Numbered lines. */
  content: string;
  firstLine: number;
  lastLine: number;
  /** Unknown if the rest of a large file was left unread. */
  totalLines?: number;
  /** Then `content` holds its names, and `lastLine` counts them. */
  isFolder?: boolean;
}

/** Feeds the window until it is full or the file ends, and says whether the file did. */
async function fill(ctx: Context, run: ToolRun, path: string, head: Buffer, window: LineWindow) {
  const decoder = new TextDecoder(declaredEncoding(head));
  let isCr: boolean | undefined;
  for (let bytes = head, next = CHUNK_BYTES; ; next += CHUNK_BYTES) {
    const isLast = bytes.length < CHUNK_BYTES;
    const decoded = decoder.decode(bytes, { stream: !isLast });
    isCr ??= endsLinesInCr(decoded);
    const text = isCr ? decoded.replace(/\r\n?/g, '\n') : decoded;
    // Once a long line has been cut, half a key could not be recognised.
    window.push(ctx.get('credentials')?.redact(text) ?? text);
    if (isLast) window.end();
    if (isLast || window.hasMore) return isLast;
    await setImmediate(undefined, { signal: run.signal });
    ({ bytes } = await ctx.fs.read(run, path, next, CHUNK_BYTES));
  }
}

/** For a folder that the user has attached. The model has `glob`. */
async function listFolder({ fs }: Context, run: ToolRun, path: string) {
  const names = (await fs.list(run, path)).sort();
  const lines = [];
  for (const name of names.slice(0, MOST_NAMES)) {
    const info = await fs.stat(run, join(path, name)).catch(() => undefined);
    lines.push(info?.kind === 'folder' ? `${name}/` : name);
  }
  if (names.length > MOST_NAMES) lines.push(`(${names.length - MOST_NAMES} more)`);
  return { isFolder: true, content: lines.join('\n'), firstLine: 1, lastLine: names.length };
}

function footerOf({ content, firstLine, lastLine, totalLines }: Excerpt): string {
  const total = totalLines === undefined ? '' : ` of ${totalLines}`;
  const position =
    lastLine === totalLines
      ? `(End of file - total ${plural(totalLines, 'line')})`
      : `(Showing lines ${firstLine}-${lastLine}${total}. Use offset=${lastLine + 1} to continue.)`;
  return content.includes('\ufffd')
    ? `${position}\n(\ufffd may stand for bytes that are not UTF-8.)`
    : position;
}

function render(excerpt: Excerpt): string {
  const { path, content, isFolder } = excerpt;
  const body = isFolder ? content : `${content && `${content}\n\n`}${footerOf(excerpt)}`;
  return `<path>${path}</path>\n<type>${isFolder ? 'folder' : 'file'}</type>\n<content>\n${body}\n</content>`;
}

export const readTool = (ctx: Context) =>
  defineTool({
    name: 'read',
    description: 'Read a text file as numbered lines, at most 2000 at a time. offset is the first line.',
    parameters: v.object({
      file_path: FilePath,
      offset: v.optional(wholeNumber(), 1),
      limit: v.optional(wholeNumber(), MAX_LINES),
    }),
    boundedOutput: true,
    isConcurrencySafe: () => true,
    escalation: ({ file_path }, agent) => reading(ctx.fs, agent, file_path),
    async execute({ offset, limit }, run): Promise<Excerpt> {
      const [path] = run.escalation.reads;
      const shownAs = displayPath(path, ctx.host.workspace);
      if (run.isAttachment && (await ctx.fs.stat(run, path))?.kind === 'folder')
        return { path: shownAs, ...(await listFolder(ctx, run, path)) };
      const head = await readHead(ctx, run, path, CHUNK_BYTES);
      const window = new LineWindow(offset, limit);
      const hasEnded = await fill(ctx, run, path, head.bytes, window);
      if (offset > Math.max(1, window.count)) {
        const message = `Offset ${offset} is past the end of ${shownAs}, which has ${plural(window.count, 'line')}.`;
        throw new DshError('FS_OUT_OF_RANGE', message);
      }
      run.agent.ctx.emit('fs/observed', run.agent, { path, version: versionOf(head) });
      return {
        path: shownAs,
        content: window.lines.join('\n'),
        firstLine: offset,
        lastLine: offset + window.lines.length - 1,
        ...(hasEnded && { totalLines: window.count }),
      };
    },
    render,
    forScript: {
      type: '{ path: string; /** Unnumbered, without line endings, each cut at 2000 characters */ lines: string[]; /** Set if there is more */ nextOffset?: number }',
      value: ({ path, content, lastLine, totalLines }) => ({
        path,
        lines: content ? content.split('\n').map((line) => line.replace(/^\d+: /, '')) : [],
        nextOffset: lastLine === totalLines ? undefined : lastLine + 1,
      }),
    },
    presentCall: ({ file_path }) => ({
      verb: 'Read',
      subject: subjectOf(file_path, ctx.host.workspace),
      quiet: true,
    }),
    presentResult({ firstLine, lastLine, totalLines, isFolder }) {
      if (isFolder) return { detail: plural(lastLine, 'name') };
      return firstLine === 1 && lastLine === totalLines ? {} : { detail: `lines ${firstLine}-${lastLine}` };
    },
  });
