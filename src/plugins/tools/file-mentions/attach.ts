import type { Agent } from '../../../contracts/agent.ts';
import type { FileInfo, FileSystem } from '../../../contracts/fs.ts';
import { isImagePath } from '../../../contracts/images.ts';
import type { Attachment } from '../../../contracts/mentions.ts';
import type { Caller } from '../../../contracts/sandbox.ts';
import type { ToolResult } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { codeOf, DshError } from '../../../util/errors.ts';
import { randomId } from '../../../util/ids.ts';

type Located = FileInfo & { path: string };

/** What is at a path, if anything is. */
async function lookUp(fs: FileSystem, caller: Caller, name: string): Promise<Located | undefined> {
  try {
    const path = await fs.resolve(caller, name);
    const info = await fs.stat(caller, path);
    if (info) return { ...info, path };
    // macOS saves an accent apart from its letter, and a keyboard types them as one.
    return name === name.normalize('NFD') ? undefined : await lookUp(fs, caller, name.normalize('NFD'));
  } catch (error) {
    if (codeOf(error) === 'SANDBOX_DENIED')
      throw new DshError('SANDBOX_DENIED', 'it is hidden from the agent.');
    // Any word may follow an `@`, and some are not even possible as a path.
    return undefined;
  }
}

/** As a call of `read` or `read_image`, so that the same rules, hooks and limits hold, and an edit may follow. */
async function read(ctx: Context, { agent, signal }: Required<Caller>, name: string, args: object) {
  const results: ToolResult[] = [];
  await ctx.tools.run({
    agent,
    signal,
    calls: [{ type: 'tool-call', id: randomId(), name, arguments: JSON.stringify(args) }],
    isAttachment: true,
    onStart: () => undefined,
    onResult: (_, result) => results.push(result),
  });
  return results.flatMap(({ text, images, error, card }): readonly Attachment[] => {
    if (error) throw new DshError(error.code, text.replace(/^Error: /, ''));
    return images?.length ? images : [{ type: 'text', text, detail: card.detail }];
  });
}

export async function attach(ctx: Context, text: string, agent: Agent, signal: AbortSignal) {
  const caller = { agent, grants: [], signal };
  const whole = await lookUp(ctx.fs, caller, text);
  if (whole) {
    const tool = whole.kind === 'file' && ctx.get('images') && isImagePath(text) ? 'read_image' : 'read';
    return read(ctx, caller, tool, { file_path: whole.path });
  }

  const [, name, first = '', last = first] = /^(.+):(\d+)(?:-(\d+))?$/.exec(text) ?? [];
  const part = name ? await lookUp(ctx.fs, caller, name) : undefined;
  if (part?.kind !== 'file') return undefined;
  const [offset, end] = [Number(first), Number(last)];
  if (offset < 1 || end < offset)
    throw new DshError('BAD_RANGE', 'lines count from 1, and a range runs upwards, as in :3-7.');
  const blocks = await read(ctx, caller, 'read', { file_path: part.path, offset, limit: end - offset + 1 });
  // The mention says which lines, unless fewer came.
  return blocks.map((block) =>
    block.detail === `lines ${offset}-${end}` ? { ...block, detail: undefined } : block,
  );
}
