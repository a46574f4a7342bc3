// Times `dsh -c`, a list and a search with one stored session and with many. Run "npm run build:sqlite" and
// "npm run build" first. Usage: node scripts/bench/sessions.js [sessions] [rounds]
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { cpus, tmpdir } from 'node:os';
import { basename, join } from 'node:path';

const [SESSIONS = 10_000, ROUNDS = 21] = process.argv.slice(2).map(Number);
const TURNS = 5;
const DSH = join(import.meta.dirname, '../../bin/dsh.js');
const root = realpathSync(mkdtempSync(join(tmpdir(), 'dsh-bench-')));
process.on('exit', () => rmSync(root, { recursive: true, force: true }));
process.on('SIGINT', () => process.exit(130));

let requestedAt;
const server = createServer((request, response) => {
  requestedAt = performance.now();
  const choices = [{ index: 0, delta: { content: 'REPLY' }, finish_reason: 'stop' }];
  request.resume().on('end', () => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n`);
  });
});
await once(server.listen(0, '127.0.0.1'), 'listening');

/** Gives the milliseconds until the model is asked, or else until dsh exits. */
async function time({ home, workspace }, ...args) {
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = {
    PATH: process.env.PATH,
    HOME: root,
    DSH_HOME: home,
    DEEPSEEK_BASE_URL: url,
    DEEPSEEK_API_KEY: 'none',
  };
  requestedAt = undefined;
  const start = performance.now();
  const child = spawn(process.execPath, [DSH, ...args], {
    cwd: workspace,
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const [[code], output, errors] = await Promise.all([
    once(child, 'close'),
    child.stdout.toArray(),
    child.stderr.toArray(),
  ]);
  if (code !== 0 || output.length === 0) throw new Error(`dsh ${args.join(' ')} failed: ${errors.join('')}`);
  return (requestedAt ?? performance.now()) - start;
}

function makeWorkspace(home, name) {
  const workspace = `${home}-projects/${name}`;
  const hash = createHash('sha256').update(workspace).digest('hex').slice(0, 10);
  const logs = join(home, 'workspaces', `${basename(workspace)}-${hash}`);
  for (const folder of [workspace, logs]) mkdirSync(folder, { recursive: true });
  return { home, workspace, logs };
}

/** A log that dsh itself wrote, with placeholders for what is said. */
async function makeTemplate() {
  const place = makeWorkspace(join(root, 'template'), 'project');
  for (let turn = 0; turn < TURNS; turn++) await time(place, ...(turn ? ['-c'] : []), '-p', 'PROMPT');
  const name = readdirSync(place.logs).find((file) => file.endsWith('.jsonl'));
  return readFileSync(join(place.logs, name), 'utf8').replaceAll(place.workspace, 'WORKSPACE');
}

let seed = 1;
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
const letters = (length) =>
  Array.from({ length }, () => 'abcdefghjkmnpqrstvwxyz'[Math.floor(random() * 22)]).join('');
const vocabulary = Array.from({ length: 20_000 }, () => letters(3 + Math.floor(random() * 7)));
Object.assign(vocabulary, { 0: 'the', 30: '购物车', 3000: 'discount' });
/** Words are as unevenly common as in real text: "the" is in every session, and "discount" in one of fifty. */
const sentence = (words) =>
  Array.from({ length: words }, () => vocabulary[Math.floor(vocabulary.length ** random()) - 1]).join(' ');

function generate(name, template, sessions, workspaces) {
  const places = Array.from({ length: workspaces }, (_, index) =>
    makeWorkspace(join(root, name), `project${index}`),
  );
  for (let index = 0; index < sessions; index++) {
    const { workspace, logs } = places[index % workspaces];
    const path = join(logs, `${letters(12)}.jsonl`);
    const said = template.replaceAll('PROMPT', () => sentence(20)).replaceAll('REPLY', () => sentence(100));
    writeFileSync(path, said.replaceAll('WORKSPACE', workspace));
    const updatedAt = new Date(Date.now() - (index + 1) * 600_000);
    utimesSync(path, updatedAt, updatedAt);
  }
  // What the code cache holds depends on a home's first command, which must not pass for an effect of its size.
  const codeCache = join(root, name, 'cache/code');
  mkdirSync(join(root, name, 'cache'), { recursive: true });
  if (!existsSync(codeCache)) symlinkSync(join(root, 'template/cache/code'), codeCache);
  return { name, ...places[0] };
}

const NEW = ['-p', 'the discount on 购物车'];
const CONTINUE = ['-c', '-p', 'go on'];
const LOOKS = [
  ['sessions', 'list'],
  ['sessions', 'list', '--all'],
  ['sessions', 'search', '--all', 'discount'],
  ['sessions', 'search', '--all', '购物'],
  ['sessions', 'search', '--all', 'the'],
];

const template = await makeTemplate();
const stores = [
  generate('together', template, SESSIONS, 1),
  generate('spread', template, SESSIONS, Math.ceil(SESSIONS / 20)),
];
const samples = {};
const note = (row, { name }, ms) => ((samples[row] ??= {})[name] ??= []).push(ms);

/** Times a command right after a new session was stored, and then again. */
async function measure(store, args) {
  note('bare start', store, await time(store, ...NEW));
  note(`${args.join(' ')}, after a new session`, store, await time(store, ...args));
  note(args.join(' '), store, await time(store, ...args));
}

function emptyStore() {
  for (const folder of ['workspaces', 'cache/sessions'])
    rmSync(join(root, 'one', folder), { recursive: true, force: true });
  return generate('one', template, 0, 1);
}

for (const store of stores) {
  note('first list, with no catalog', store, await time(store, 'sessions', 'list', '--all'));
  note('first search, with no index', store, await time(store, 'sessions', 'search', '--all', 'the'));
}
// The stores take turns, so that a busy moment of the machine hits them all.
for (let round = 0; round < ROUNDS; round++) {
  // A difference of a tenth takes more samples to see.
  for (let repeat = 0; repeat < 5; repeat++)
    for (const store of [emptyStore(), ...stores]) await measure(store, CONTINUE);
  for (const args of LOOKS) for (const store of stores) await measure(store, args);
}

function summary(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return `${sorted[sorted.length >> 1].toFixed(1)} / ${sorted[0].toFixed(1)}`;
}
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
const indexBytes = statSync(join(stores[0].home, 'cache/sessions/search.sqlite')).size;
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}`);
console.log(
  `${SESSIONS} sessions, whose index has ${Math.round(indexBytes / 1e6)} MB. Median / fastest, in ms:`,
);
console.table(mapValues(samples, (row) => mapValues(row, summary)));
server.close();
