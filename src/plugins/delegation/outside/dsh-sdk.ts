// Another dsh, through the JSON-RPC methods that docs/sdk.md describes.
import type { ApprovalRequest, Decision } from '../../../contracts/conversation.ts';
import { textOf } from '../../../contracts/message.ts';
import { UNCOUNTED, usageBeside } from '../../../contracts/meter.ts';
import type { RunResult } from '../../../contracts/run-result.ts';
import type { LogEvent } from '../../../contracts/session.ts';
import { isRecord } from '../../../util/json.ts';
import { startRpc, type Exchange, type Wish } from './exchange.ts';

function wishOf({ title, call: { name, arguments: args } }: ApprovalRequest): Wish {
  // A rule for a command must not cover another tool that has such an argument.
  if (name === 'bash' && isRecord(args) && typeof args.command === 'string') return { command: args.command };
  const writes = isRecord(args) && typeof args.file_path === 'string' ? [args.file_path] : [];
  return { action: 'do this', detail: `${title}\n${JSON.stringify(args, null, 2)}`, writes };
}

export async function work(exchange: Exchange): Promise<void> {
  const mode = exchange.isUnconfined ? 'danger-full-access' : 'workspace-write';
  const peer = await startRpc(exchange, ['--profile', 'sdk', '--permission', mode]);
  peer.addMethod('event', (event: LogEvent) => {
    const { type, data } = event;
    const usage = usageBeside(event);
    if (type === 'tool/call') exchange.progress([data.meta?.verb, data.meta?.subject].join(' '));
    if (usage) exchange.spend({ steps: 0, usage });
    if (type !== 'assistant/message') return;
    exchange.output = textOf(data.message).trim() || exchange.output;
    exchange.spend({ steps: 1, usage: data.usage ?? UNCOUNTED });
  });
  peer.addMethod('approval', async (request: ApprovalRequest): Promise<Decision> => {
    const refusal = await exchange.ask(wishOf(request));
    return refusal ? { deny: refusal } : 'once';
  });
  await peer.request('session/start', { approvals: true });
  const { error } = (await peer.request('session/prompt', { text: exchange.prompt })) as RunResult;
  if (error) throw new Error(error.message);
}
