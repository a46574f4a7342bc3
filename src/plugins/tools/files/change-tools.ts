// `write` and `edit` differ only in how they get from a file's old text to its new one.
import * as v from 'valibot';
import type { Agent } from '../../../contracts/agent.ts';
import { PLACEHOLDER } from '../../../contracts/credentials.ts';
import type { Caller, Escalation, Grant } from '../../../contracts/sandbox.ts';
import { defineTool, type ToolRun } from '../../../contracts/tools.ts';
import type { Context } from '../../../kernel/index.ts';
import { DshError } from '../../../util/errors.ts';
import { displayPath } from '../../../util/paths.ts';
import { FilePath, readHead, subjectOf, versionOf } from './content.ts';
import type { Request, Revision } from './revise/index.ts';

const MAX_FILE_MIB = 32;

const escalationEntries = {
  sandbox_permissions: v.optional(
    v.pipe(
      v.picklist(['workspace-write', 'danger-full-access']),
      v.description('Only after a sandbox denial; asks the user'),
    ),
  ),
  justification: v.optional(v.string()),
};

type ChangeArgs = Request & { file_path: string; sandbox_permissions?: string; justification?: string };

type Judged = Escalation & { writes: readonly [string] };

const loadRevise = () => import('./revise/index.ts');

/** Works out the change without making it. `stamp` is that of the file which it replaces. */
async function plan(ctx: Context, caller: Caller, path: string, args: ChangeArgs) {
  if (!('content' in args ? args.content : args.new_string).isWellFormed())
    throw new DshError('INVALID_ARGS', 'The new text holds half a character.');
  const { create, revise } = await loadRevise();
  const shownAs = displayPath(path, ctx.host.workspace);
  if ('content' in args && !(await ctx.fs.stat(caller, path)))
    return { ...create(shownAs, args.content), stamp: undefined };
  const limit = MAX_FILE_MIB * 1024 * 1024;
  const file = await readHead(ctx, caller, path, limit);
  if (file.size > limit) {
    throw new DshError(
      'FS_TOO_LARGE',
      `${shownAs} is larger than ${MAX_FILE_MIB} MiB. Change it with a command.`,
    );
  }
  const refusal = caller.agent.ctx.bail('fs/before-change', caller.agent, { path, version: versionOf(file) });
  if (refusal) throw refusal;
  return { ...revise(shownAs, file.bytes, args), stamp: file.stamp };
}

/** Whether the change has to leave the sandbox, if it is to reach the user. */
async function needsGrant(ctx: Context, caller: Caller, path: string, args: ChangeArgs): Promise<boolean> {
  const isAsked = args.sandbox_permissions !== undefined;
  if (!ctx.fs.permits(caller, 'write', path)) return isAsked;
  if (!(await ctx.fs.isPrivate(caller, path))) return false;
  // A change to a copy of the user's file in /tmp would look done, and be lost.
  return isAsked || ctx.get('sandbox')?.mirrors?.(caller.agent, path) === true;
}

/** Whatever level the model names, the user is asked for this one file, and only if it is out of reach. */
async function escalate(ctx: Context, args: ChangeArgs, agent: Agent): Promise<Judged> {
  const confined = { agent, grants: [] };
  const path = await ctx.fs.resolve(confined, args.file_path);
  const touches = { reads: 'content' in args ? [] : [path], writes: [path] as const };
  if (!(await needsGrant(ctx, confined, path, args))) return { grants: [], ...touches };
  const grants: Grant[] = [{ kind: 'write', path }];
  if (!ctx.fs.permits({ agent, grants }, 'read', path)) grants.push({ kind: 'read', path });
  // A hidden file is not opened before the user agrees, nor a secret put back. Then only what the model sent shows.
  const canPlan = ctx.fs.permits(confined, 'read', path) && JSON.stringify(args).search(PLACEHOLDER) === -1;
  const preview = canPlan
    ? (await plan(ctx, { agent, grants }, path, args)).diff
    : ({ kind: 'code', text: 'content' in args ? args.content : args.new_string } as const);
  return { grants, ...touches, preview, justification: args.justification };
}

async function change(ctx: Context, args: ChangeArgs, run: ToolRun<Judged>) {
  // A grant can lead from the session's own /tmp to the user's, whose links are others.
  const path = run.grants.length > 0 ? await ctx.fs.resolve(run, args.file_path) : run.escalation.writes[0];
  const { bytes, stamp, diff, note } = await plan(ctx, run, path, args);
  const written = await ctx.fs.write(run, path, bytes, stamp);
  run.agent.ctx.emit('fs/observed', run.agent, { path, version: versionOf({ ...written, bytes }) });
  const { abridge } = await loadRevise();
  const isPrivate = await ctx.fs.isPrivate(run, path);
  return { diff: abridge(diff), ...(note && { note }), ...(isPrivate && { isPrivate }) };
}

type Changed = Pick<Revision, 'diff' | 'note'> & { isPrivate?: boolean };

const NOT_THE_USERS =
  "\nIt is in this session's own /tmp, which the user cannot see. If it is for the user, write it elsewhere or with sandbox_permissions.";
const whereabouts = ({ isPrivate }: Changed) => (isPrivate ? NOT_THE_USERS : '');

const changing = (ctx: Context, verb: string) => ({
  escalation: (args: ChangeArgs, agent: Agent) => escalate(ctx, args, agent),
  execute: (args: ChangeArgs, run: ToolRun<Judged>) => change(ctx, args, run),
  forScript: {
    type: '{ path: string; added: number; removed: number }',
    value: ({ diff: { path, added, removed } }: Changed) => ({ path, added, removed }),
  },
  presentCall: ({ file_path }: ChangeArgs) => ({ verb, subject: subjectOf(file_path, ctx.host.workspace) }),
  presentResult: ({ diff, isPrivate }: Changed) => ({
    verb: diff.created ? 'Created' : 'Edited',
    ...(isPrivate && { detail: 'only in this session' }),
    body: isPrivate ? { ...diff, scratch: true } : diff,
  }),
});

export const writeTool = (ctx: Context) =>
  defineTool({
    ...changing(ctx, 'Write'),
    name: 'write',
    description:
      'Create a file with its folders, or replace all of one that you have read. Prefer edit for changes.',
    parameters: v.object({ file_path: FilePath, content: v.string(), ...escalationEntries }),
    render: (changed) => (changed.diff.created ? 'Created file' : 'Updated file') + whereabouts(changed),
  });

export const editTool = (ctx: Context) =>
  defineTool({
    ...changing(ctx, 'Edit'),
    name: 'edit',
    description:
      'Replace old_string in a file that you have read. Copy it exactly, without line numbers. It must be unique unless replace_all.',
    parameters: v.object({
      file_path: FilePath,
      old_string: v.pipe(v.string(), v.nonEmpty('must not be empty. To create or fill a file, use write')),
      new_string: v.string(),
      replace_all: v.optional(v.boolean(), false),
      ...escalationEntries,
    }),
    render: (changed) =>
      `The file ${changed.diff.path} has been updated successfully.${changed.note ? ` ${changed.note}` : ''}${whereabouts(changed)}`,
  });
