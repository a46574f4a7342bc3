// Compares what a turn's checkpoints cost with `git status`, in a generated repository.
// Usage: npm run build && node scripts/bench/checkpoints.js [files] [turns]
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const [fileCount = 100_000, turns = 9] = process.argv.slice(2).map(Number);
const LIMIT = 3;
const DSH = join(import.meta.dirname, '../../bin/dsh.js');

const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'dsh-bench-')));
const [workspace, home] = [join(root, 'project'), join(root, 'home')];
const env = { PATH: process.env.PATH, HOME: home, DSH_HOME: join(home, '.dsh') };
const run = (program, ...args) => execFileSync(program, args, { cwd: workspace, env, stdio: 'pipe' });
const fileAt = (n) => `pkg${Math.floor(n / 1000)}/dir${Math.floor(n / 20) % 50}/file${n}.js`;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function generate() {
  fs.mkdirSync(home);
  for (let n = 0; n < fileCount; n++) {
    const path = join(workspace, fileAt(n));
    if (n % 20 === 0) fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, `export const value${n} = ${n};\n`.repeat(30));
  }
  fs.writeFileSync(join(workspace, '.gitignore'), 'node_modules/\n*.log\n');
  run('git', 'init', '--quiet');
  run('git', 'add', '.');
  const settings = ['user.name=bench', 'user.email=bench@example.invalid', 'gc.auto=0'];
  run('git', ...settings.flatMap((setting) => ['-c', setting]), 'commit', '--quiet', '--message=Start');
}

function timeStatus() {
  const start = performance.now();
  run('git', 'status');
  return performance.now() - start;
}

function newestLog() {
  const [name] = fs.readdirSync(join(env.DSH_HOME, 'workspaces'));
  const folder = join(env.DSH_HOME, 'workspaces', name);
  const logs = fs.readdirSync(folder).flatMap((file) => (file.endsWith('.jsonl') ? join(folder, file) : []));
  const [newest] = logs.sort((a, b) => fs.statSync(b).mtimeMs - fs.statSync(a).mtimeMs);
  return fs.readFileSync(newest, 'utf8').trim().split('\n').map(JSON.parse);
}

/** The user edits a file, and then the agent changes, creates and deletes one each, so both snapshots have work. */
function timeTurn(turn) {
  fs.appendFileSync(join(workspace, fileAt(3 * turn)), '// mine\n');
  const command = `echo >> ${fileAt(3 * turn + 1)}; echo > new${turn}.js; rm ${fileAt(3 * turn + 2)}`;
  const script = [{ calls: [{ name: 'bash', args: { command } }] }, { text: 'Done.' }];
  const plugins = [
    { id: 'scripted', name: 'dsh:models/scripted', config: { script } },
    { id: 'rewind', config: { waitSeconds: 600 } },
  ];
  fs.writeFileSync(join(root, 'patch.json'), JSON.stringify({ model: 'scripted/script', plugins }));
  run(process.execPath, DSH, '--patch', join(root, 'patch.json'), '-p', 'Go.');

  const events = newestLog();
  const last = (type) => events.findLast((event) => event.type === type);
  if (last('turn/files')?.data.files.length !== 3)
    throw new Error(`Turn ${turn} did not record its 3 files.`);
  const callBegins = events.find(({ data }) => data?.chunk?.type === 'block-start');
  return {
    opening: last('checkpoint/start').time - callBegins.time,
    closing: last('turn/end').time - last('step/end').time,
  };
}

try {
  generate();
  // Git reads the content of files that are as young as its index, which would make `git status` look slow.
  await sleep(2000);
  timeStatus();
  const first = timeTurn(0);
  const samples = [];
  for (let turn = 1; turn <= turns; turn++) {
    await sleep(1200);
    timeStatus();
    samples.push({ status: timeStatus(), ...timeTurn(turn) });
  }
  const [status, opening, closing] = ['status', 'opening', 'closing'].map((key) =>
    Math.round(median(samples.map((sample) => sample[key]))),
  );
  const ratio = (opening + closing) / status;
  console.log(`${fileCount} files, medians of ${turns} turns`);
  console.table({ 'first snapshot': first.opening, 'git status': status, opening, closing });
  console.log(`A turn's checkpoints cost ${ratio.toFixed(2)} runs of git status. The limit is ${LIMIT}.`);
  process.exitCode = ratio > LIMIT ? 1 : 0;
} finally {
  fs.rmSync(root, { recursive: true, force: true });
}
