// Kills dsh in the middle of a working turn. CRASH_RUNS=500 is the long form.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect } from 'vitest';
import { runDsh, startDsh } from '../support/command.ts';
import { logsOf, makePlace } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { testWithSandbox } from '../support/needs.ts';
import { calls, callsAll, says } from '../support/script.ts';
import { gate } from '../support/tools.ts';

const WORK = [
  calls(
    'bash',
    { command: 'touch ran-1; echo one' },
    { reasoning: 'Start.', text: 'Looking.', chunkChars: 2, delayMs: 1 },
  ),
  callsAll(['read', { file_path: 'a.txt' }], ['grep', { pattern: 'old' }]),
  calls('edit', { file_path: 'a.txt', old_string: 'old', new_string: 'new' }),
  callsAll(['bash', { command: 'touch ran-2; sleep 0.02' }], ['bash', { command: 'touch ran-3' }]),
  says('Done.', { chunkChars: 1, delayMs: 2 }),
];

/** Some milliseconds after the start, or after one of the requests. */
const moments = fc.sample(fc.noBias(fc.record({ request: fc.nat(WORK.length), ms: fc.nat(60) })), {
  seed: 1,
  numRuns: Number(process.env.CRASH_RUNS ?? 24),
});

testWithSandbox.each(moments)(
  'killed $ms ms after request $request, the session resumes whole',
  async ({ request, ms }) => {
    const place = makePlace({ files: { 'a.txt': 'old\n' } });
    const due = gate();
    const before = await serveModel(
      WORK.map((reply, index) => () => (index + 1 === request && due.open(), reply)),
    );
    const { child, done } = startDsh(place, ['-p', 'the task'], { env: before.env });
    await (request === 0 ? sleep(40) : due);
    await sleep(ms);
    child.kill('SIGKILL');
    await done;

    if (logsOf(place).length === 0) return expect(before.requests).toEqual([]);
    // The server refuses a history in which calls and results do not pair up.
    const after = await serveModel([says('Resumed.')]);
    expect(await runDsh(place, ['-c', '-p', 'go on'], { env: after.env })).toMatchObject({ code: 0 });
    const { messages } = after.requests.at(-1);
    const sentBefore = before.requests.at(-1)?.messages ?? [];
    expect(messages.slice(0, sentBefore.length)).toEqual(sentBefore);
    expect(messages.filter(({ content }) => content === 'the task')).toHaveLength(1);

    const resultOf = (mark) => {
      const call = messages
        .flatMap(({ tool_calls = [] }) => tool_calls)
        .find((each) => each.function.arguments.includes(mark));
      return messages.find(({ tool_call_id }) => call && tool_call_id === call.id)?.content;
    };
    for (const mark of readdirSync(place.workspace).filter((name) => name.startsWith('ran-'))) {
      expect(resultOf(mark)).not.toMatch(/did not run/);
    }
    expect(readFileSync(join(place.workspace, 'a.txt'), 'utf8')).toMatch(/^(old|new)\n$/);
    expect((await runDsh(place, ['log', 'verify'])).code).toBe(0);
  },
);
