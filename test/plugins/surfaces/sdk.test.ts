import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { runDsh } from '../../support/command.ts';
import { makePlace } from '../../support/folders.ts';
import { serveModel } from '../../support/model-server.ts';
import { startRpc } from '../../support/rpc.ts';
import { calls, says } from '../../support/script.ts';

const never = () => new Promise(() => {});
const deploy = {
  name: 'deploy',
  description: 'Deploys.',
  parameters: { type: 'object' },
  needsApproval: true,
};

async function start(replies, { homeFiles, ...options } = {}) {
  const [place, model] = [makePlace({ homeFiles }), await serveModel(replies)];
  return { place, model, rpc: startRpc(place, { env: model.env, ...options }) };
}

test('requests sent at once run in order, and a closed session resumes', async () => {
  const { place, model, rpc } = await start([says('One.'), says('Two.')]);
  const [hello, { sessionId }, first] = await Promise.all([
    rpc.call('initialize'),
    rpc.call('session/start'),
    rpc.call('session/prompt', { text: 'First.' }),
  ]);
  expect(hello).toMatchObject({ protocolVersion: 1, workspace: place.workspace });
  expect(first).toMatchObject({ sessionId, status: 'completed', text: 'One.' });
  expect(rpc.sent('event').map(({ seq }) => seq)).toEqual(rpc.sent('event').map((_, index) => index));
  expect(rpc.sent('event').at(-1).type).toBe('turn/end');
  await expect(rpc.call('session/start')).rejects.toMatchObject({ data: { code: 'SESSION_OPEN' } });

  await rpc.call('session/close');
  await rpc.call('session/start', { resume: sessionId, events: false });
  const heard = rpc.sent('event').length;
  expect((await rpc.call('session/prompt', { text: 'Second.' })).text).toBe('Two.');
  expect(rpc.sent('event')).toHaveLength(heard);
  expect(JSON.stringify(model.requests[1].messages)).toContain('First.');
  rpc.child.stdin.end();
  expect(await rpc.done).toMatchObject({ code: 0, stderr: '' });
  expect((await runDsh(place, ['log', 'verify'])).code).toBe(0);
});

test("the client's tools run in the client, behind its approval", async () => {
  const decisions = [{ deny: 'Not on Friday.' }, 'sure', 'once', 'once'];
  const tool = ({ arguments: { to } }) =>
    to === 'moon' ? Promise.reject(new Error('Too far.')) : `On ${to}.`;
  const replies = ['a', 'b', 'c', 'moon'].map((to) => calls('deploy', { to }));
  const { model, rpc } = await start([...replies, says('Done.')], {
    handlers: { approval: () => decisions.shift(), tool },
  });
  await rpc.call('session/start', { approvals: true, tools: [deploy] });
  await rpc.call('session/prompt', { text: 'Deploy.' });
  expect(rpc.sent('approval')[0].call).toMatchObject({ name: 'deploy', arguments: { to: 'a' } });
  expect(rpc.sent('tool').map(({ arguments: { to } }) => to)).toEqual(['c', 'moon']);
  expect(rpc.sent('notice')[0].text).toContain('"sure" is not "once"');
  expect(JSON.stringify(model.requests.at(-1).messages)).toMatch(/Not on Friday.*On c\..*Too far/);
  await rpc.call('session/close');
  await rpc.call('session/start', { tools: [deploy] });
});

test('cancelling withdraws a request that the client has not answered', async () => {
  const { rpc } = await start([calls('deploy', {}), says('Back.')], { handlers: { approval: never } });
  await rpc.call('session/start', { approvals: true, tools: [deploy] });
  const turn = rpc.call('session/prompt', { text: 'Deploy.' });
  await vi.waitFor(() => expect(rpc.sent('approval')).toHaveLength(1), 10_000);
  await expect(rpc.call('session/prompt', { text: 'More.' })).rejects.toMatchObject({
    data: { code: 'AGENT_BUSY' },
  });
  await rpc.call('session/cancel');
  expect((await turn).status).toBe('cancelled');
  expect(rpc.sent('withdrawn')).toEqual([
    { id: rpc.messages.find(({ method }) => method === 'approval').id },
  ]);
  expect((await rpc.call('session/prompt', { text: 'Again.' })).text).toBe('Back.');
});

test.each([
  ['the end of its input', (child) => child.stdin.end(), 0],
  ['SIGTERM', (child) => child.kill('SIGTERM'), 143],
])('%s stops a turn, which still gets its answer', async (_, leave, code) => {
  const { model, rpc } = await start([never]);
  await rpc.call('session/start');
  const turn = rpc.call('session/prompt', { text: 'Wait.' });
  await vi.waitFor(() => expect(model.requests).toHaveLength(1), 10_000);
  leave(rpc.child);
  expect((await turn).status).toBe('cancelled');
  expect((await rpc.done).code).toBe(code);
});

test('malformed input is named, what a plugin prints goes to stderr, and the server goes on', async () => {
  const noisy = "console.log('loading'); export default () => void process.stdout.write('applied\\n');";
  const { rpc } = await start([], { homeFiles: { '.dsh/plugins/noisy.js': noisy } });
  for (const line of ['', 'nope', '[]', 'null', '{"id":"a"}', `"${'x'.repeat(32 << 20)}"`]) rpc.send(line);
  rpc.send('\ufeff{"jsonrpc":"2.0","id":"b","method":"initialize"}\r');
  await expect(rpc.call('prompt')).rejects.toThrow(/no method "prompt".*session\/prompt/);
  await expect(rpc.call('session/prompt', { text: 1 })).rejects.toMatchObject({ code: -32602 });
  await expect(rpc.call('session/prompt', { text: 'Go.' })).rejects.toThrow('Call session/start first');
  await expect(rpc.call('session/start', { resume: 'nothing' })).rejects.toThrow('nothing');
  await expect(rpc.call('session/start', { tools: [{ ...deploy, name: 'a b' }] })).rejects.toThrow('a b');
  await rpc.call('session/start');
  await expect(rpc.call('session/prompt', { text: ' ' })).rejects.toMatchObject({
    data: { code: 'NO_TASK' },
  });
  const image = { text: 'Look.', images: [{ data: 'AAAA' }] };
  await expect(rpc.call('session/prompt', image)).rejects.toMatchObject({ data: { code: 'BAD_IMAGE' } });
  expect(rpc.messages.slice(0, 5).map(({ id, error }) => [id, error.code])).toEqual([
    [null, -32700],
    [null, -32600],
    [null, -32600],
    ['a', -32600],
    [null, -32600],
  ]);
  expect(rpc.messages.find(({ id }) => id === 'b').result.protocolVersion).toBe(1);
  expect(rpc.output.stderr).toBe('loading\napplied\n');
});

test('a client that does not read holds up the next step, and loses nothing', async () => {
  const text = 'word '.repeat(100_000);
  const { model, rpc } = await start([calls('glob', { pattern: '*' }, { text }), says('Done.')]);
  await rpc.call('session/start');
  rpc.child.stdout.pause();
  const result = rpc.call('session/prompt', { text: 'Go.' });
  await vi.waitFor(() => expect(model.requests).toHaveLength(1), 20_000);
  await sleep(500);
  expect(model.requests).toHaveLength(1);
  rpc.child.stdout.resume();
  expect(await result).toMatchObject({ status: 'completed', text: 'Done.' });
  expect(rpc.sent('event').map(({ seq }) => seq)).toEqual(rpc.sent('event').map((_, index) => index));
});
