// Asks the user about one tool call, and logs the question and its outcome.
import type { ApprovalQuestion, Verdict } from '../../../contracts/approval.ts';
import type { Choice } from '../../../contracts/interact.ts';
import { shellQuote } from '../../../contracts/shell.ts';
import type { ToolCall } from '../../../contracts/tools.ts';
import { type Context, definePlugin } from '../../../kernel/index.ts';
import { messageOf } from '../../../util/errors.ts';
import { randomId } from '../../../util/ids.ts';

const choicesFor = ({ lasting, always }: ApprovalQuestion): Choice[] => [
  { id: 'once', key: 'y', label: lasting?.label ?? 'allow once' },
  ...(always ? [{ id: 'always', key: 'a', label: always.label, detail: always.detail }] : []),
  { id: 'deny', key: 'n', label: 'deny' },
  { id: 'message', key: 'm', label: 'deny with a message', input: 'Message for the model' },
];

function nobodyToAsk(call: ToolCall, rules: readonly string[] = []): string {
  const denied = `A call to ${call.name} was denied: it needs approval, and there is nobody to ask.`;
  const options = rules.map((rule) => `--allow ${shellQuote(rule)}`).join(' ');
  return options ? `${denied} To allow it, pass ${options}` : denied;
}

async function ask(ctx: Context, call: ToolCall, approval: ApprovalQuestion): Promise<Verdict> {
  const { rules, lasting, always, ...question } = approval;
  const interact = ctx.get('interact');
  if (!interact?.canAsk) {
    interact?.notify({ level: 'warning', text: nobodyToAsk(call, rules) });
    return { outcome: 'unavailable' };
  }
  const answer = await interact.select({ ...question, choices: choicesFor(approval) }, call.signal);
  if (!answer || call.signal.aborted) return { outcome: 'cancelled' };
  if (answer.id === 'once') {
    lasting?.save();
    return { outcome: 'allowed-once' };
  }
  if (answer.id === 'always' && always) {
    // The consent to this call stands even if it cannot be remembered.
    await always.save().catch((error: unknown) => {
      interact.notify({ level: 'error', text: `Allowed once, but not saved. ${messageOf(error)}` });
    });
    return { outcome: 'allowed-once' };
  }
  const message = answer.text?.trim();
  return { outcome: 'rejected', ...(message && { message }) };
}

export default definePlugin({
  name: 'approval',
  apply(ctx) {
    ctx.provide('approval', {
      async request(call, question) {
        const { session } = call.agent;
        const id = randomId();
        session.append('approval/asked', {
          id,
          toolName: call.name,
          callId: call.callId,
          reason: question.title,
        });
        let verdict: Verdict = { outcome: 'cancelled' };
        try {
          if (!call.signal.aborted) verdict = await ask(ctx, call, question);
          return verdict;
        } finally {
          session.append('approval/decided', { id, ...verdict });
        }
      },
    });
  },
});
