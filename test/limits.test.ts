// Input past a limit, or shaped to be slow. Without the limits, each of these would outlast the test or the heap.
import { appendFileSync, mkdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { matchesDenyPattern, surveyCommand } from '../src/plugins/safety/rules/denied-commands.ts';
import { revise } from '../src/plugins/tools/files/revise/index.ts';
import { MarkdownStream } from '../src/ui/markdown/stream.ts';
import { parseFrontMatter } from '../src/util/front-matter.ts';
import { runDsh } from './support/command.ts';
import { logsOf, makePlace } from './support/folders.ts';
import { serveModel } from './support/model-server.ts';
import { callsAll } from './support/script.ts';
import { penOf } from './ui/pens.ts';

test('front matter with long runs of white space', async () => {
  const { fields } = await parseFrontMatter(`---\nk: a${' '.repeat(4e5)}b${'\n'.repeat(4e5)}c\n---\n`);
  expect(fields.k).toBe(`a${' '.repeat(4e5)}b c`);
});

test.each([
  ['table', `${'|a'.repeat(3000)}|\n${'|-'.repeat(3000)}|\n${'|b|\n'.repeat(2000)}`, '|b|'],
  ['list', `- a\n${'\n  b\n'.repeat(40_000)}`, '  b'],
])('a vast %s shows as it is written', async (_, text, last) => {
  const [stream, pen] = [new MarkdownStream(), penOf()];
  expect([...(await stream.push(text, pen)), ...(await stream.end(pen))].at(-1)).toBe(last);
});

test.each([
  ['nested shells', (inner) => `${'eval $('.repeat(60)}${inner}${')'.repeat(60)}`],
  ['many programs', (inner) => `sudo ${'git '.repeat(30_000)}${inner}`],
])('a deny rule gives the right answer on %s', (_, around) => {
  const isDenied = (inner) => matchesDenyPattern('git push *', surveyCommand(around(inner)));
  expect([isDenied('git push'), isDenied('git pull')]).toEqual([true, false]);
});

test('replace_all refuses too many matches and too much text, and passes over overlaps', () => {
  const edit = (length, old_string, new_string) =>
    revise('f', Buffer.alloc(length, 'a'), { old_string, new_string, replace_all: true }).bytes.toString();
  expect(() => edit(2e7, 'a', 'b')).toThrow('over 100,000 times');
  expect(() => edit(1e5, 'a', 'b'.repeat(1e5))).toThrow('over 32 million characters');
  expect(edit(5e6, 'a'.repeat(5e4), 'b')).toBe('b'.repeat(100));
});

async function setUp(options, replies = []) {
  const [place, server] = [makePlace(options), await serveModel(replies)];
  const env = { ...server.env, NODE_OPTIONS: '--max-old-space-size=64' };
  return { place, server, run: (...args) => runDsh(place, [...args, '-p', 'Go.'], { env }) };
}

test.each(['.dsh/plugins/p/package.json', '.dsh/plugins/text.txt'])(
  '%s may be a link to a device',
  async (path) => {
    const { place, run } = await setUp({ files: { '.dsh/plugins/a.js': 'import "./text.txt"' } });
    const link = join(place.workspace, path);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync('/dev/zero', link);
    expect(await run()).toMatchObject({ code: 0, stderr: expect.stringContaining('not trusted') });
    expect(await run('--output-schema', path)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('a device'),
    });
  },
);

test('settings that nest too deeply are named', async () => {
  const { run } = await setUp({ files: { '.mcp.json': `{"a":${'['.repeat(1e5)}${']'.repeat(1e5)}}` } });
  expect(await run()).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('.mcp.json: it nests too deeply'),
  });
});

test('thousands of skills leave room in the request', async () => {
  const skills = Array.from({ length: 1200 }, (_, n) => [`.claude/skills/s${n}.md`, 'd'.repeat(500)]);
  const { run, server } = await setUp({ files: Object.fromEntries(skills) });
  await run();
  expect(server.requests[0].bytes.length).toBeLessThan(80_000);
  expect(server.requests[0].bytes.toString()).toContain('(200 more are not listed)');
});

test('a log that is larger than the heap resumes', async () => {
  const { place, run, server } = await setUp();
  await run();
  const [log] = logsOf(place);
  const next = readFileSync(log, 'utf8').trim().split('\n').length - 1;
  const data = 'x'.repeat(100_000);
  for (let seq = next; seq < next + 1500; seq++)
    appendFileSync(log, `${JSON.stringify({ type: 'test/filler', seq, time: 1, data, ignorable: true })}\n`);
  expect(await run('-c')).toMatchObject({ code: 0, stderr: '' });
  expect(server.requests[1].messages.filter(({ content }) => content === 'Go.')).toHaveLength(2);
});

test('a request header that has lost its model is damage, with a remedy', async () => {
  const { place, run } = await setUp();
  await run();
  const [log] = logsOf(place);
  writeFileSync(log, readFileSync(log, 'utf8').replace('"config":', '"cinfig":'));
  expect((await run('-c')).stderr).toMatch(/is damaged.*--fork/);
});

const MEBIBYTE = 2 ** 20;
const filler = (length) => 'x'.repeat(length);
const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index));

test('each file of over 1 MiB is named with the limit', async () => {
  const paths = ['.dsh/.env', '.dsh/hooks.json', '.dsh/skills/a/SKILL.md', '.mcp.json'];
  const { place, run } = await setUp({
    homeFiles: Object.fromEntries(paths.map((path) => [path, filler(MEBIBYTE + 1)])),
  });
  const { code, stderr } = await run();
  expect(code).toBe(0);
  for (const path of paths) expect(stderr).toMatch(new RegExp(`~/${path}: .*1 MiB`));

  writeFileSync(join(place.home, 'config.yml'), filler(MEBIBYTE + 1));
  expect(await run()).toMatchObject({ code: 2, stderr: expect.stringMatching(/config\.yml: .*1 MiB/) });
});

test('a plugin of over 64 MiB is named, and no file of dsh is', async () => {
  const { place, run } = await setUp({ homeFiles: { '.dsh/plugins/a.js': '' } });
  truncateSync(join(place.home, 'plugins/a.js'), 64 * MEBIBYTE + 1);
  expect((await run()).stderr).toMatch(/cannot be loaded: \S*a\.js is not a file of at most 64 MiB/);
});

test('a call that is just past a limit is refused with that limit', async () => {
  const refused = [
    ['read', { file_path: 'link40' }, 'over 40'],
    ['read_image', { file_path: 'vast' }, '20 MiB'],
    ['edit', { file_path: 'vast', old_string: 'a', new_string: 'b' }, '32 MiB'],
    ['bash', { command: filler(128 * 1024 + 1) }, '128 KiB'],
    ['web_fetch', { url: `http://127.0.0.1:1/${filler(8192)}` }, '8192'],
    ['web_search', { queries: [filler(129)] }, '128'],
    ['web_search', { queries: numbered(5, String) }, '<=4'],
    ['recall', { query: filler(501) }, '500'],
    ['create_goal', { objective: filler(10_001) }, '10000'],
    ['create_goal', { objective: 'Go', max_goal_rounds: 10_001 }, '10000'],
    ['schedule_create', { prompt: filler(4001), after_seconds: 1000 }, '4000'],
    ['schedule_create', { prompt: 'Go', every_seconds: 299 }, '300'],
    ['schedule_create', { prompt: 'Go', after_seconds: 11 * 365 * 86_400 }, 'ten years'],
  ];
  const { place, server, run } = await setUp({ files: { vast: filler(32 * MEBIBYTE + 1), target: '' } }, [
    callsAll(...refused),
  ]);
  numbered(41, (n) => symlinkSync(n ? `link${n - 1}` : 'target', join(place.workspace, `link${n}`)));
  await run();
  const results = server.requests[1].messages.filter(({ role }) => role === 'tool');
  expect(results.map(({ content }) => content)).toEqual(
    refused.map(([, , limit]) => expect.stringMatching(`^Error: .*${limit}`)),
  );
});

test('every config key in the table of limits can be set by itself', async () => {
  const rows = {};
  for (const [, id, key] of readFileSync('docs/limits.md', 'utf8').matchAll(
    /`([a-z-]+)\.([a-z]+[A-Z]\w+|threshold)`/g,
  ))
    (rows[id] ??= {})[key] =
      key === 'threshold' ? 0.5 : key.endsWith('Ms') || key === 'maxBytes' ? 20_000 : 100;
  expect(Object.keys(rows)).toContain('llm');
  const plugins = Object.entries(rows).map(([id, config]) => ({ id, config }));
  const { run } = await setUp({ homeFiles: { '.dsh/config.json': JSON.stringify({ plugins }) } });
  expect(await run()).toMatchObject({ code: 0, stderr: '' });
});
