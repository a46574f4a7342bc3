// A tree of plugins has one workspace, so the child gets a tree of its own, which reports to its parent's.
import { existsSync } from 'node:fs';
import { rootOf, type Agent } from '../../../contracts/agent.ts';
import { unattended } from '../../../contracts/interact.ts';
import { reminder } from '../../../contracts/message.ts';
import { metered, UNCOUNTED, type Spending } from '../../../contracts/meter.ts';
import type { OpenedChild, SubagentRequest } from '../../../contracts/subagents.ts';
import type { Context } from '../../../kernel/index.ts';
import { tellUser } from '../../../shared/notices.ts';
import { DshError } from '../../../util/errors.ts';
import { randomId } from '../../../util/ids.ts';
import { joinSections } from '../../../util/text.ts';
import { worktreeNameOf } from '../../../util/paths.ts';
import { openWorktree, type Worktree } from '../../../util/worktree.ts';

const LACKS_CHANGES = 'It began at the last commit, without the uncommitted changes in the checkout.';

const nameFor = (label: string): string =>
  [...(label.toLowerCase().match(/[a-z\d]{1,12}/g) ?? []).slice(0, 3), randomId(6)].join('-');

function connect(ctx: Context, parent: Agent, tree: Context): void {
  const person = parent.ctx.get('interact');
  // The status line and the input box stay with the parent's tree.
  if (person)
    tree.provide('interact', {
      ...unattended((notice) => person.notify(notice)),
      canAsk: person.canAsk,
      select: (question, signal) => person.select(question, signal),
      confirm: (title, signal) => person.confirm(title, signal),
      text: (title, signal) => person.text(title, signal),
    });
  const spend = (spending: Spending) => parent.ctx.emit('usage/elsewhere', spending);
  tree.on('llm/stream', (_, next) =>
    metered(next(), ({ usage, isWhole }) =>
      spend({ steps: Number(isWhole), usage: usage ?? (isWhole ? UNCOUNTED : undefined) }),
    ),
  );
  tree.on('usage/elsewhere', spend);
  tree.on('subagent/change', (child, hasEnded) => ctx.emit('subagent/change', child, hasEnded));
  tree.on('tools/progress', (call, body) => ctx.emit('tools/progress', call, body));
  tree.on('tools/result', (call, result) => ctx.emit('tools/result', call, result));
  tree.on('kernel/error', (error, fiber) => ctx.emit('kernel/error', error, fiber));
  const { session: rootSession } = rootOf(parent);
  tree.on('session/event', (session, event) => {
    if (session !== rootSession) ctx.emit('session/event', session, event);
  });
}

/** What it has left running ends if the user narrows the permissions, as anyone's does. */
function followPermissions(agent: Agent): void {
  agent.ctx.effect(() =>
    rootOf(agent).ctx.on('session/event', (session, event) => {
      if (event.type === 'permission/preset') agent.ctx.emit('session/event', session, event);
    }),
  );
}

const briefing = ({ branch, lacksChanges }: Worktree) =>
  joinSections(
    `You work in a git worktree of your own, on the branch ${branch}. Commit what you change, so that it can be merged. Files that git ignores, such as installed packages, were not copied.`,
    lacksChanges && LACKS_CHANGES,
  );

export function whereabouts({ sessionStore }: Context, id: string): string {
  const { cwd } = sessionStore.inspect(id).header;
  const branch = `dsh/${worktreeNameOf(cwd) ?? ''}`;
  return existsSync(cwd)
    ? `The work is on the branch ${branch}, in the worktree ${cwd}.`
    : `Its worktree on ${branch} has been removed.`;
}

export async function open(
  ctx: Context,
  omit: readonly string[],
  { parent, preset, label }: Pick<SubagentRequest, 'parent' | 'preset' | 'label'>,
  id?: string,
): Promise<OpenedChild> {
  if (ctx.permissions.preset(parent).sandbox === 'read-only')
    throw new DshError('DENIED', 'A worktree cannot be made while you are read-only. Leave out "isolation".');
  const earlier = id && worktreeNameOf(ctx.sessionStore.inspect(id).header.cwd);
  const worktree = await openWorktree(ctx.host, earlier || nameFor(label));
  let tree: Context | undefined;
  let agent: Agent | undefined;
  async function close(): Promise<string> {
    await tree?.fiber.dispose();
    const kept = await worktree.close();
    // An interrupted call has no result that could say so.
    if (kept && agent?.session.last('turn/end')?.data.reason.kind === 'aborted')
      tellUser(parent.ctx, `Subagent "${label}" stopped. ${kept}`);
    return joinSections(
      kept ?? `It changed nothing in its worktree on ${worktree.branch}, which was removed.`,
      worktree.lacksChanges && LACKS_CHANGES,
    );
  }
  try {
    tree = await ctx.loader.beside(worktree.workspace, {
      omit,
      prepare: (root) => connect(ctx, parent, root),
    });
    const agents = tree.get('agents');
    if (!agents) throw new DshError('NO_SERVICE', 'The rows that a worktree keeps provide no agents.');
    agent = await (id ? agents.resume(id, { parent }) : agents.create({ parent, preset }));
    followPermissions(agent);
    if (!id) agent.inject(reminder('worktree', briefing(worktree)));
    return { agent, close };
  } catch (error) {
    await close();
    throw error;
  }
}
