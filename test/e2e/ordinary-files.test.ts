// What users save, in the forms that their editors and shells give it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { asMention } from '../../src/shared/mention-syntax.ts';
import { editConfig } from '../../src/util/config-edit.ts';
import { readText } from '../../src/util/text.ts';
import { runDsh } from '../support/command.ts';
import { makePlace } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { testWithSandbox } from '../support/needs.ts';
import { calls } from '../support/script.ts';
import { bootShell } from '../support/shell.ts';

const crlf = (text) => text.replaceAll('\n', '\r\n');
const utf16 = (text) => Buffer.from(`\ufeff${crlf(text)}`, 'utf16le');
const latin1 = (text) => Buffer.from(text, 'latin1');
const saved = (files, save) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path, save(text)]));

const MARKDOWN = {
  'AGENTS.md': 'Règle une.\n',
  '.claude/skills/s/SKILL.md': '---\ndescription: Métier\n---\nBody\n',
  '.claude/commands/c.md': 'Révise\n',
  '.claude/agents/a.md': '---\ndescription: d\n---\nRôle\n',
};

test.each([
  ['a byte order mark and CRLF', (text) => `\ufeff${crlf(text)}`],
  ['lone CRs', (text) => text.replaceAll('\n', '\r')],
  ['UTF-16', utf16],
  ['big-endian UTF-16', (text) => utf16(text).swap16()],
])('every kind of file works with %s', async (_, save) => {
  const server = await serveModel([calls('structured_output', { clé: 1 })]);
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'echo Accroché' }] }] };
  const homeFiles = {
    '.dsh/config.yml': '# é\nmodel: deepseek/from-config\n',
    '.dsh/profiles/mine.yml': 'plugins:\n  - { id: prompt, config: { append: Profilé } }\n',
    '.dsh/.env': `DEEPSEEK_API_KEY=${server.env.DEEPSEEK_API_KEY}\n`,
    '.dsh/plugins/p.js': `export default { inject: ['systemPrompt'], apply(ctx) {\nctx.systemPrompt.section({ name: 'p', order: 5, text: 'Greffé' }) } }`,
    '.claude/settings.json': JSON.stringify({ hooks }, null, 2),
  };
  const files = { ...MARKDOWN, 'schéma 1.json': '{"type":"object","properties":{"clé":{"type":"number"}}}' };
  const place = makePlace({ files: saved(files, save), homeFiles: saved(homeFiles, save) });
  const args = ['--profile', 'mine', '--agent', 'a', '--output-schema', 'schéma 1.json', '-p', '/c'];
  const run = await runDsh(place, args, { env: { DEEPSEEK_BASE_URL: server.url }, stdin: save('Tuyauté\n') });
  expect(run).toMatchObject({
    code: 0,
    stdout: '{"clé":1}\n',
    stderr: expect.not.stringContaining('warning'),
  });
  for (const word of [
    'from-config',
    'Profilé',
    'Greffé',
    'Accroché',
    'Règle',
    'Métier',
    'Révise',
    'Rôle',
    'Tuyauté',
  ])
    expect(server.requests[0].bytes.toString()).toContain(word);
});

test('text in a legacy encoding is used with a warning, and a comment in config does no harm', async () => {
  const server = await serveModel([{ text: 'Done.' }]);
  const homeFiles = { '.dsh/config.yml': latin1('# é\nmodel: deepseek/m\n') };
  const place = makePlace({ files: saved(MARKDOWN, latin1), homeFiles });
  const { code, stderr } = await runDsh(place, ['--agent', 'a', '-p', 'Go'], {
    env: server.env,
    stdin: latin1('é!'),
  });
  expect(code).toBe(0);
  for (const path of Object.keys(MARKDOWN)) expect(stderr).toContain(`Misread ${path}: `);
  expect(stderr).toContain('piped input are unreadable');
});

test('a setting is saved in a UTF-16 config, and never at the cost of unreadable comments', async () => {
  const { workspace } = makePlace({ files: { 'config.yml': utf16('# é\nvim: true\n') } });
  const save = () => editConfig(workspace, (document) => document.set('theme', 'dark'));
  expect(readText(await save())).toBe(crlf('# é\nvim: true\ntheme: dark\n'));
  writeFileSync(join(workspace, 'config.yml'), latin1('# é\n'));
  await expect(save()).rejects.toThrow('Save it as UTF-8');
});

test.each([
  ['comments', '// Mine\n{\n  "vim": true, // always\n}\n'],
  ['lone CRs', '{\r  "passEnv": [\r    "A"\r  ]\r}\r'],
])('a server is added to and removed from a config.json with %s', async (_, text) => {
  const place = makePlace({ homeFiles: { '.dsh/config.json': text } });
  const stored = () => readText(join(place.home, 'config.json'));
  expect(await runDsh(place, ['mcp', 'add', 'docs', '--', 'serve-docs'])).toMatchObject({ code: 0 });
  expect(stored()).toContain('serve-docs');
  expect(await runDsh(place, ['mcp', 'remove', 'docs'])).toMatchObject({ code: 0 });
  expect(stored()).not.toContain('serve-docs');
  expect(stored().match(/\/\/.*/g)).toEqual(text.match(/\/\/.*/g));
});

test('an output schema may have comments and trailing commas, but may not be empty', async () => {
  const { env } = await serveModel([calls('structured_output', { n: 1 })]);
  const files = { good: '// Counts\n{ "type": "object", }', empty: '// Later\n', bad: '{\n"type" }' };
  const run = (file) => runDsh(makePlace({ files }), ['-p', 'Go', '--output-schema', file], { env });
  expect(await run('good')).toMatchObject({ code: 0, stdout: '{"n":1}\n' });
  expect(await run('empty')).toMatchObject({ code: 2, stderr: expect.stringContaining('it is empty') });
  expect(await run('bad')).toMatchObject({ code: 2, stderr: expect.stringContaining('line 2 is not valid') });
});

test('asking for a preset whose file cannot be read names that file', async () => {
  const { env } = await serveModel([]);
  const place = makePlace({ homeFiles: { '.dsh/agents/first.yml': 'name: checker\ntools: [read\n' } });
  const { code, stderr } = await runDsh(place, ['--agent', 'checker', '-p', 'Go'], { env });
  expect([code, stderr]).toEqual([2, expect.stringContaining('agents/first.yml:')]);
});

testWithSandbox(
  'names with decomposed accents, quotes or a backslash can be mentioned and globbed',
  async () => {
    const names = ['résumé.txt', '12" wide.txt', 'odd\\'];
    const app = await bootShell({
      files: Object.fromEntries(names.map((name) => [name.normalize('NFD'), 'x'])),
    });
    expect((await app.call('glob', { pattern: 'résumé*' })).text.normalize()).toBe('résumé.txt');
    await app.prompt(`${names.map(asMention).join(' ')} please`);
    expect(app.events('user/message').filter(({ source }) => /^Attached/.test(source.notice))).toHaveLength(
      3,
    );
  },
);
