// node scripts/bench/large-log.js [megabytes …]
// The time and the peak memory of resuming a log that was compacted again and again. Linux only.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const DSH = join(import.meta.dirname, '..', '..', 'bin', 'dsh.js');
const STEPS_PER_TURN = 100;
const RESULT = 'const value = compute(input); // a line of source\n'.repeat(400);

/** One turn of reads, after which a summary replaces all that the model saw. */
function* turnOf(turn, firstSeq, summarySeq) {
  const message = (role, block, kind) => ({ id: `${turn}`, role, content: [block], source: { kind } });
  const text = (content) => ({ type: 'text', text: content });
  const visible = summarySeq === undefined ? [] : [summarySeq];
  let seq = firstSeq;
  const event = (type, data, links) => ({ type, seq: seq++, time: 0, data, ...links });
  const node = (type, data) => (visible.push(seq), event(type, data, { surfaceOp: 'append' }));
  yield event('turn/start', { turn });
  for (let step = 1; step <= STEPS_PER_TURN; step++) {
    const id = `call_${seq}`;
    yield event('step/start', { turn, step });
    yield node('assistant/message', {
      turn,
      step,
      message: message('assistant', { type: 'tool-call', id, name: 'read', arguments: '{}' }, 'model'),
    });
    yield event('tool/call', { turn, step, callId: id, name: 'read', arguments: '{}' });
    yield node('tool/result', {
      turn,
      step,
      message: message('tool', { type: 'tool-result', toolCallId: id, content: [text(RESULT)] }, 'tool'),
    });
    yield event('step/end', { turn, step });
  }
  yield event('turn/end', { turn, reason: { kind: 'completed' } });
  const surfaceOp = { op: 'replace', start: visible[0], end: visible.at(-1) };
  yield event('user/message', message('user', text('A summary.'), 'context'), {
    surfaceOp,
    sourceEventSeqs: visible,
  });
}

function grow(log, megabytes) {
  let { seq } = JSON.parse(readFileSync(log, 'utf8').trimEnd().split('\n').at(-1));
  for (let turn = 2, summarySeq; statSync(log).size < megabytes * 1e6; turn++) {
    const events = [...turnOf(turn, seq + 1, summarySeq)];
    summarySeq = seq = events.at(-1).seq;
    appendFileSync(log, events.map((event) => `${JSON.stringify(event)}\n`).join(''));
  }
}

/** Runs one turn, and gives the figures at the moment of its request. */
async function run(root, ...args) {
  let figures;
  const server = createServer((request, response) => {
    const peak = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1];
    figures = {
      'to request, s': Math.round(performance.now() - started) / 1000,
      'peak RSS, MB': Math.round(peak / 1024),
    };
    request
      .resume()
      .on('end', () =>
        response.end('data: {"choices":[{"delta":{"content":"ok"},"finish_reason":"stop"}]}\n\n'),
      );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const env = {
    PATH: process.env.PATH,
    HOME: root,
    DEEPSEEK_API_KEY: 'none',
    DEEPSEEK_BASE_URL: `http://127.0.0.1:${server.address().port}`,
  };
  const started = performance.now();
  const child = spawn(process.execPath, [DSH, ...args], {
    cwd: root,
    env,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const [code] = await once(child, 'exit');
  server.close();
  if (code !== 0) throw new Error(`dsh exited with ${code}`);
  return figures;
}

const results = {};
for (const megabytes of process.argv.length > 2 ? process.argv.slice(2) : [10, 100, 1000]) {
  const root = mkdtempSync(join(tmpdir(), 'dsh-bench-'));
  try {
    await run(root, '-p', 'start');
    grow(
      join(
        root,
        readdirSync(root, { recursive: true }).find((file) => file.endsWith('.jsonl')),
      ),
      Number(megabytes),
    );
    results[`${megabytes} MB`] = await run(root, '-c', '-p', 'go on');
  } finally {
    rmSync(root, { recursive: true });
  }
}
console.table(results);
