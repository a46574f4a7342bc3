// Each adapter against a real server, with a model small enough to write on the spot.
import { execFileSync, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { textOf } from '../../src/contracts/message.ts';
import { runDsh } from '../support/command.ts';
import { logsOf, makePlace } from '../support/folders.ts';
import { testWith } from '../support/needs.ts';

testWith('llama-server')(
  'every wire completes a tool call and its follow-up against llama-server',
  async () => {
    const place = makePlace();
    const model = join(place.root, 'tiny.gguf');
    execFileSync(process.execPath, ['test/support/tiny-model.js', model]);
    const server = spawn(
      'llama-server',
      ['-m', model, '--host', '127.0.0.1', '--port', '0', '-t', '1', '-np', '1'],
      { stdio: ['ignore', 'ignore', 'pipe'] },
    );
    onTestFinished(() => void server.kill('SIGKILL'));
    let log = '';
    server.stderr.on('data', (text) => (log += text));
    const [, url] = await vi.waitUntil(() => /listening on (http:\S+)\s/.exec(log), 30_000);
    await vi.waitUntil(
      () =>
        fetch(`${url}/health`).then(
          ({ ok }) => ok,
          () => false,
        ),
      { timeout: 30_000 },
    );

    const env = {
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_KEY: 'any',
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'any',
    };
    const done = { code: 0, stdout: 'TINYDONE\n' };
    // The session is passed on, so each wire also gets the history of those before it.
    for (const [index, provider] of ['openai-compatible', 'openai', 'anthropic'].entries()) {
      const args = [...(index > 0 ? ['-c'] : []), '-m', `${provider}/tiny`, '-p', 'Say hello'];
      expect(await runDsh(place, args, { env })).toMatchObject(done);
    }
    const events = readFileSync(logsOf(place)[0], 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const steps = events.flatMap(({ type, data }) => {
      if (type === 'request/sent') return data.adapter.split('@')[0];
      return type === 'tool/result' ? textOf(data.message).trim() : [];
    });
    expect(steps).toEqual(
      ['chat', 'responses', 'messages'].flatMap((wire) => [wire, 'hello-from-tiny-model', wire]),
    );
    expect((await runDsh(place, ['log', 'verify'])).stdout).toContain(
      '6 requests rebuilt and verified, byte for byte',
    );
  },
);
