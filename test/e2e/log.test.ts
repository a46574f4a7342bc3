import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runDsh } from '../support/command.ts';
import { logsOf, makePlace } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { calls, says } from '../support/script.ts';

test('requests are rebuilt byte for byte, with no key, across a resume, a fork and a change of model and plugins', async () => {
  const place = makePlace({ files: { 'patch.yml': 'plugins: [{ id: recall, disabled: true }]' } });
  const { env, requests } = await serveModel([
    calls('recall', { query: '深度 🐋' }, { reasoning: 'Hmm.' }),
    says('One.'),
  ]);
  await runDsh(place, ['-p', 'first'], { env });
  await runDsh(place, ['-c', '-p', 'second', '-m', 'deepseek-v4-pro'], { env });
  await runDsh(place, ['-c', '--fork', '-p', 'third', '--patch', 'patch.yml'], { env });

  expect(await runDsh(place, ['log', 'verify'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('4 requests rebuilt and verified, byte for byte'),
  });
  for (const [index, { bytes }] of requests.entries()) {
    expect((await runDsh(place, ['log', 'request', '--step', `${index + 1}`])).stdout).toBe(bytes.toString());
  }
  expect(await runDsh(place, ['log', 'request', '--step', '5'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('only 4 requests'),
  });
});

test('a changed log fails verification', async () => {
  const place = makePlace();
  const { env } = await serveModel([says('The truth.')]);
  await runDsh(place, ['-p', 'first'], { env });
  await runDsh(place, ['-c', '-p', 'second'], { env });
  const [log] = logsOf(place);
  writeFileSync(log, readFileSync(log, 'utf8').replaceAll('The truth.', 'A forgery.'));
  expect(await runDsh(place, ['log', 'verify'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Request 2'),
  });
});
