// Changing the model, on a real pseudo-terminal.
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { runDsh } from '../support/command.ts';
import { makePlace } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { calls, says } from '../support/script.ts';
import { startTerminal } from '../support/terminal-app.ts';
import { KEYS, openTerminal } from '../support/terminal.ts';

test('/model crosses the wires with pictures, after a compaction and after an interruption', async () => {
  const png = await sharp({ create: { width: 8, height: 8, channels: 3, background: 'red' } })
    .png()
    .toBuffer();
  const place = makePlace({ files: { 'a.png': png } });
  const thinking = { reasoning: 'Hmm.' };
  const server = await serveModel([
    calls('read_image', { file_path: 'a.png' }, thinking),
    says(`${'Red all over. '.repeat(300)}One.`, thinking),
    says('Two.', thinking),
    says('It was a red picture.'),
    says('Three.', thinking),
    says(`Slowly ${'and so on '.repeat(500)}`, { delayMs: 20, chunkChars: 8 }),
    says('Four.', thinking),
  ]);
  const env = { ...server.env };
  for (const name of ['OPENAI', 'ANTHROPIC'])
    Object.assign(env, { [`${name}_API_KEY`]: 'sk-1', [`${name}_BASE_URL`]: server.url });
  const dsh = openTerminal(place, [], { env });
  const idle = () => dsh.until(() => expect(dsh.screen()).not.toMatch(/Working|Running \//));
  async function enter(line, outcome) {
    await dsh.send(line);
    await dsh.sees(outcome);
    await idle();
  }
  const use = (model) => enter(`/model ${model}`, `Using ${model}`);
  await dsh.ready();
  await enter('Look at it', 'One.');
  await use('anthropic/claude-opus-5-6');
  await enter('And this: @a.png please', 'Two.');
  await enter('/compact', /Compacted/i);
  await use('openai/gpt-6.1-terra');
  await enter('Once more: @a.png please', 'Three.');
  await use('anthropic/claude-haiku-5-5');
  await dsh.send('Go on');
  await dsh.sees('Slowly and');
  dsh.type(KEYS.escape);
  await idle();
  await enter('/retry', 'Four.');

  const shown = ({ bytes }) => bytes.toString().split('iVBORw0KGgo').length - 1;
  expect(server.requests.map((request) => [request.path, request.flaw, shown(request)])).toEqual([
    ['/chat/completions', undefined, 0],
    ['/chat/completions', undefined, 1],
    ['/v1/messages', undefined, 2],
    // The summary takes the place of the first picture, and the last exchange stays.
    ['/v1/messages', undefined, 1],
    ['/responses', undefined, 2],
    ['/v1/messages', undefined, 2],
    ['/v1/messages', undefined, 2],
  ]);
  expect((await runDsh(place, ['log', 'verify'])).stdout).toContain('7 requests rebuilt and verified, byte');
});

test('/retry waits for upkeep that the screen does not show, and runs beside work in the background', async () => {
  const upkeep = `export default { apply: (ctx) => void ctx.on('agent/phase', (agent, phase) => {
    if (phase !== 'idle' || agent.session.last('turn/end')?.data.turn !== 1 || agent.isHeld) return;
    agent.hold(new Promise((resolve) => ctx.on('agent/cancelled', resolve)));
    void agent.maintain(() => new Promise((resolve) => setTimeout(resolve, 1000)));
  }) };`;
  const config = JSON.stringify({ plugins: [{ id: 'upkeep', name: './upkeep.mjs' }] });
  const place = makePlace({ homeFiles: { '.dsh/config.yml': config, '.dsh/upkeep.mjs': upkeep } });
  const dsh = await startTerminal([{ status: 400, body: 'Not now' }, { text: 'Now it works.' }], { place });
  await dsh.send('Hello');
  await dsh.sees('Not now');
  await dsh.send('/retry');
  await dsh.sees('Now it works.');
});
