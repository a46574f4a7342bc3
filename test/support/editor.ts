// An editor, played by the ACP SDK's own client, with the built `dsh acp` as its agent.
// All that dsh sends it is checked against the protocol's schema when the test ends.
import { on } from 'node:events';
import { Writable } from 'node:stream';
import { client, ndJsonStream } from '@agentclientprotocol/sdk';
import { expect, onTestFinished } from 'vitest';
import { protocolProblems } from './acp-schema.ts';
import { startDsh } from './command.ts';
import { makePlace } from './folders.ts';
import { serveModel } from './model-server.ts';

/** `answers` are for permission requests and forms in turn: an option's id, a form's content, or a function. */
export async function openEditor(replies, { answers = [], capabilities = {}, args = [], env, ...rest } = {}) {
  const place = rest.place ?? makePlace({ parent: '/var/tmp', ...rest });
  const model = await serveModel(replies);
  const dsh = startDsh(place, ['acp', ...args], { env: env ?? model.env, stdin: 'open', cwd: place.root });
  const [heard, asked] = [[], []];
  const answer = (params) => {
    const next = answers[asked.push(params) - 1];
    return typeof next === 'function' ? next(params) : next;
  };
  const input = ReadableStream.from(on(dsh.child.stdout, 'data', { close: ['end'] })).pipeThrough(
    new TextEncoderStream(),
  );
  const { readable, writable } = ndJsonStream(Writable.toWeb(dsh.child.stdin), input);
  const methods = new Map();
  const tap = new TransformStream({
    transform(message, next) {
      if (message.method) methods.set(message.id, message.method);
      next.enqueue(message);
    },
  });
  tap.readable.pipeTo(writable).catch(() => {});
  onTestFinished(() => {
    const lines = dsh.output.stdout.split('\n').slice(0, -1);
    expect(
      protocolProblems(
        lines.map((line) => JSON.parse(line)),
        methods,
      ),
    ).toEqual([]);
  });
  const { agent } = client({ name: 'test' })
    .onNotification(
      'session/update',
      ({ params }) => void heard.push({ of: params.sessionId, ...params.update }),
    )
    .onRequest('session/request_permission', async ({ params }) => ({
      outcome: { outcome: 'selected', optionId: await answer(params) },
    }))
    .onRequest('elicitation/create', ({ params }) => ({ action: 'accept', content: answer(params) }))
    .connect({ readable, writable: tap.writable });
  const hello = await agent.request('initialize', { protocolVersion: 1, clientCapabilities: capabilities });
  const updates = (kind) => heard.filter(({ sessionUpdate }) => sessionUpdate === kind);

  async function session(params = {}, method = 'session/new') {
    const opened = await agent.request(method, { cwd: place.workspace, mcpServers: [], ...params });
    const { sessionId = params.sessionId } = opened;
    const call = (name, more) => agent.request(`session/${name}`, { sessionId, ...more });
    const blockOf = (part) => (typeof part === 'string' ? { type: 'text', text: part } : part);
    return {
      ...opened,
      sessionId,
      call,
      prompt: async (...parts) => (await call('prompt', { prompt: parts.map(blockOf) })).stopReason,
      cancel: () => agent.notify('session/cancel', { sessionId }),
    };
  }

  return {
    ...dsh,
    ...{ place, model, agent, hello, heard, asked, updates, session },
    said: (kind = 'agent_message_chunk') =>
      updates(kind)
        .map(({ content }) => content.text)
        .join(''),
    /** Each tool call as the editor would show it by now. */
    toolCalls: () =>
      updates('tool_call').map(({ toolCallId }) =>
        Object.assign({}, ...heard.filter((each) => each.toolCallId === toolCallId)),
      ),
    toldModel: () => JSON.stringify(model.requests.at(-1).messages),
  };
}
