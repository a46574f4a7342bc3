// A model that follows a script, for tests and `dsh demo`. Everything around it is real.
import { setTimeout as sleep } from 'node:timers/promises';
import * as v from 'valibot';
import type { Chunk, ModelCall } from '../../../contracts/llm.ts';
import type { AssistantBlock } from '../../../contracts/message.ts';
import type { ScriptedReply } from '../../../contracts/script.ts';
import { definePlugin, type Awaitable } from '../../../kernel/index.ts';
import { randomId } from '../../../util/ids.ts';

/** A list is followed by counting the replies in the history, so it carries on after a resume. */
type Script = ScriptedReply[] | ((call: ModelCall) => Awaitable<ScriptedReply>);

function blocksIn({ reasoning, text, calls = [] }: ScriptedReply): [AssistantBlock, string][] {
  const blocks: [AssistantBlock, string][] = [];
  if (reasoning) blocks.push([{ type: 'reasoning', text: '' }, reasoning]);
  if (text) blocks.push([{ type: 'text', text: '' }, text]);
  for (const { name, args = {} } of calls) {
    const block = { type: 'tool-call', id: `call_${randomId()}`, name, arguments: '' } as const;
    blocks.push([block, typeof args === 'string' ? args : JSON.stringify(args)]);
  }
  return blocks;
}

async function* perform(script: Script, call: ModelCall): AsyncGenerator<Chunk> {
  const position = call.messages.filter(({ role }) => role === 'assistant').length;
  const reply = Array.isArray(script)
    ? (script[position] ?? { text: 'The script has ended.' })
    : await script(call);
  const { chunkChars = Infinity, delayMs, usage } = reply;
  for (const [index, [block, content]] of blocksIn(reply).entries()) {
    yield { type: 'block-start', index, block };
    for (let at = 0; at < content.length; at += chunkChars) {
      yield { type: `${block.type}-delta`, index, text: content.slice(at, at + chunkChars) };
      if (delayMs) await sleep(delayMs, undefined, { signal: call.signal });
    }
    yield { type: 'block-end', index };
  }
  if (usage) yield { type: 'usage', usage };
  yield { type: 'finish', reason: reply.finish ?? (reply.calls?.length ? 'tool-calls' : 'stop') };
}

const isScript = (value: unknown) => Array.isArray(value) || typeof value === 'function';

export default definePlugin({
  name: 'scripted',
  inject: ['llm'],
  Config: v.strictObject({ script: v.custom<Script>(isScript, 'Expected a list of replies') }),
  apply(ctx, { script }) {
    ctx.llm.registerAdapter('scripted', {
      version: 1,
      encode: (request) => [Buffer.from(JSON.stringify(request))],
      stream: (call) => perform(script, call),
    });
    ctx.llm.registerProvider({
      name: 'scripted',
      label: 'The scripted model',
      wire: 'scripted',
      defaultModel: 'script',
    });
  },
});
