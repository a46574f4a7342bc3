// The chat adapter against a real server, with a model small enough to write on the spot.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { runDsh } from '../support/command.ts';
import { logsOf, makePlace } from '../support/folders.ts';
import { testWith } from '../support/needs.ts';

async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

testWith('llama-server')('dsh -p completes a tool call against llama-server', async () => {
  const place = makePlace();
  const model = join(place.root, 'tiny.gguf');
  execFileSync(process.execPath, ['test/support/tiny-model.js', model]);
  const port = await freePort();
  const server = spawn(
    'llama-server',
    ['-m', model, '--host', '127.0.0.1', '--port', `${port}`, '-t', '1', '-np', '1'],
    { stdio: 'ignore' },
  );
  onTestFinished(() => void server.kill('SIGKILL'));
  const url = `http://127.0.0.1:${port}`;
  await vi.waitUntil(
    () =>
      fetch(`${url}/health`).then(
        ({ ok }) => ok,
        () => false,
      ),
    { timeout: 30_000 },
  );

  const result = await runDsh(place, ['-m', 'openai-compatible/tiny', '-p', 'Say hello'], {
    env: { OPENAI_BASE_URL: `${url}/v1` },
  });
  expect(result).toMatchObject({ code: 0, stdout: 'TINYDONE\n' });
  expect(readFileSync(logsOf(place)[0], 'utf8')).toMatch(
    /"type":"tool\/result".*"text":"hello-from-tiny-model/,
  );
});
