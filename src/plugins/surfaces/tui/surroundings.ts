// What the screen says of things outside the conversation: the git branch, and work in the background.
import type { Agent } from '../../../contracts/agent.ts';
import { workOf, type Work } from '../../../contracts/work.ts';
import type { Context } from '../../../kernel/index.ts';
import { gitBranch } from '../../../util/git-branch.ts';
import { plural } from '../../../util/text.ts';
import { oneLine } from '../../../view/inert.ts';
import type { Desk } from './desk.ts';
import { hintLine } from './greeting.ts';

const MOST_NAMED = 8;

const nameOf = ({ card: { verb, subject } }: Work) => `${verb ?? ''} ${oneLine(subject, 50)}`.trim();

/** Nothing watches the repository, since an idle dsh must not wake. Gives the way to look again. */
export function followSurroundings(ctx: Context, desk: Desk): () => void {
  function showBranch() {
    const branch = gitBranch(ctx.host.workspace);
    if (branch) desk.status.set('branch', { text: oneLine(branch, 40), order: 80 });
    else desk.status.delete('branch');
  }
  showBranch();
  ctx.on('session/event', (session, { type }) => {
    if (type === 'turn/start' || type === 'turn/end' || type === 'user/message' || type === 'command/done')
      showBranch();
    const agent = desk.stage?.conversation.current?.agent;
    // While the agent is held, all its work stays in view.
    if (type !== 'turn/end' || session !== agent?.session || agent.isHeld) return;
    for (const work of workOf(agent)) desk.print(hintLine(`Still running: ${nameOf(work)}`, '  '));
  });
  return showBranch;
}

/** Background work ends with their session, so leaving one asks first. */
export async function mayEndJobs(ctx: Context, agent: Agent | undefined, action: string): Promise<boolean> {
  const jobs = agent ? workOf(agent).filter(({ callId }) => callId === undefined) : [];
  if (jobs.length === 0) return true;
  const question = `${action} and end ${plural(jobs.length, 'background job')}?`;
  const names = jobs.slice(0, MOST_NAMED).map(nameOf);
  if (jobs.length > MOST_NAMED) names.push(`… ${jobs.length - MOST_NAMED} more`);
  return (await ctx.get('interact')?.confirm([question, ...names].join('\n'))) === true;
}
