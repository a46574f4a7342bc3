import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { boot } from '../../src/boot/boot.ts';
import { dumpRows } from '../../src/boot/dump.ts';
import { plan } from '../../src/boot/plan.ts';
import { editConfig } from '../../src/util/config-edit.ts';
import { readText } from '../../src/util/text.ts';
import { makePlace, writeFiles } from '../support/folders.ts';

const optionsFor = (place, options) => ({
  profile: 'headless',
  cwd: place.workspace,
  trust: true,
  ...options,
  env: { ...place.env, ...options?.env },
});
const planOf = (files, options) => plan(optionsFor(makePlace(files), options));
const atHome = (text, name = 'config.yml') => ({ homeFiles: { [`.dsh/${name}`]: text } });
const rowOf = ({ rows }, id) => rows.find((row) => row.id === id);

async function booted(files, options) {
  const result = await boot(optionsFor(makePlace(files), options));
  const got = (name) => result.ctx.get(name);
  return { ...result, got };
}

test('JSON may have comments, which saving a setting never drops', async () => {
  const text = '// Mine\r\n{ "passEnv": [ // one\r\n "A" ], /* two */ "appendSystemPrompt": "http://a//b", }';
  const place = makePlace(atHome(text, 'config.json'));
  const file = await editConfig(place.home, (config) => config.set('vim', true));
  expect(readText(file)).toMatch(/Mine\r\n.*one\r\n.*two.*"vim": true/s);
  const planned = await plan(optionsFor(place));
  expect(['sandbox', 'prompt'].map((id) => rowOf(planned, id).config)).toEqual([
    { passEnv: ['A'] },
    { append: 'http://a//b' },
  ]);
});

test('an effort may be in any letter case', async () => {
  const { got } = await booted(atHome('effort: High'));
  expect(got('llm').resolve('deepseek').effort).toBe('high');
});

test('later layers win, lists add up, and a config is replaced whole', async () => {
  const place = makePlace({
    homeFiles: {
      '.dsh/profiles/work.yml': 'model: profile\neffort: low\ndeny: [a]',
      '.dsh/config.yml':
        'model: home\ndeny: [b]\nplugins:\n  - { id: retry, config: { maxRetries: 1, firstDelayMs: 1 } }',
    },
    files: {
      '.dsh/config.json': '{\n\t"model": "project", "deny": "c"\n}',
      'patch.yaml':
        'plugins:\n  - { id: retry, config: { maxRetries: 2 } }\n  - { id: llm, config: { effort: max } }',
    },
  });
  const patches = [join(place.workspace, 'patch.yaml')];
  const planned = await plan(
    optionsFor(place, { chosenProfile: 'work', patches, overrides: { deny: ['d'] } }),
  );
  expect(rowOf(planned, 'llm').config).toEqual({ model: 'project', effort: 'max' });
  expect(rowOf(planned, 'retry').config).toEqual({ maxRetries: 2 });
  expect(planned.rows.find(({ config }) => config?.deny).config.deny).toEqual(['a', 'b', 'c', 'd']);
});

test.each([
  ['CRLF and a byte order mark', '\ufeffmodel: chosen\r\n\r\nplugins:\r\n', 'config.yml'],
  ['other letter case', '---\nmodel: chosen', 'Config.YAML'],
  ['JSON with a byte order mark', '\ufeff{"model": "chosen"}\r\n', 'config.json'],
  ["another profile's setting", 'model: chosen\ntheme: dark\nallow:\n', 'config.yml'],
])('a config file works with %s', async (_, text, name) => {
  expect(rowOf(await planOf(atHome(text, name)), 'llm').config).toEqual({ model: 'chosen' });
  expect((await booted(atHome(text, name))).notices).toEqual([]);
});

test.each(['', '\n\n', '# nothing yet\n'])('the config file %j is valid', async (text) => {
  expect(rowOf(await planOf(atHome(text)), 'llm').sources).toEqual(['bundle models']);
});

test.each([
  ['model: a\nmodle: b', /config\.yml:2: there is no setting "modle"\. Did you mean "model"\?/],
  [
    'plugins:\n  - id: retry\n  - id: lop\n    disabled: true',
    /config\.yml:3: no row has the id "lop".*"loop"/,
  ],
  ['plugins:\n  - id: retry\n    disable: true', /config\.yml:3: a row has no field "disable".*"disabled"/],
  ['plugins:\n  - id: retry\n    disabled: yes', /config\.yml:3: "disabled" must be boolean/],
  ['plugins: retry', /config\.yml:1: expected a list/],
  ['model: a\nmodel: b', /config\.yml:2: Map keys must be unique/],
  ['allow:\n\t- network', /config\.yml:2: Tabs/],
  ['model: !!js/function x', /config\.yml:1: Unresolved tag/],
  ['providers: &a { b: *a }', /config\.yml: .*circular/],
  ['- model', /expected settings/],
  [Buffer.from('model: a', 'utf16le'), /Save it as UTF-8/],
  [Buffer.from('deny: [read(café)]', 'latin1'), /Save it as UTF-8/],
])('the mistake in %j is named with its place', async (text, message) => {
  await expect(planOf(atHome(text))).rejects.toMatchObject({
    name: 'UsageError',
    message: expect.stringMatching(message),
  });
});

test('two config files in one folder are refused', async () => {
  await expect(planOf({ homeFiles: { '.dsh/config.yml': '', '.dsh/config.json': '{}' } })).rejects.toThrow(
    'Keep one',
  );
});

test('the dump names the layers, hides secrets, and leaves variables unexpanded', async () => {
  const config = `providers:\n  a: { baseUrl: "https://me:hunter2@a.invalid", apiKey: sk-literal }\n  b: { baseUrl: "https://b.invalid", apiKey: "\${env:B_KEY}" }`;
  const dump = dumpRows((await planOf(atHome(config), { env: { B_KEY: 'sk-from-env' } })).rows);
  expect(dump).toMatch(/# bundle models, then .*config\.yml:1\n {2}- id: catalog/);
  expect(dump).not.toMatch(/hunter2|sk-literal|sk-from-env/);
  expect(parse(dump).plugins.find(({ id }) => id === 'catalog').config.overrides.b.apiKey).toBe(
    '${env:B_KEY}',
  );
});

test('the inherited environment beats the workspace .env, which beats the home one', async () => {
  const files = {
    files: { '.env': '\ufeffexport A="project"\r\n\r\nB=project # note\r\nOTHER=private\r\n' },
    homeFiles: {
      '.dsh/.env': 'A=home\nB=home\nc=home',
      '.dsh/config.yml': 'model: ${env:A}${env:B}${env:C}',
    },
  };
  const { host } = await planOf(files, { env: { A: 'inherited' } });
  expect(['A', 'B', 'C', 'OTHER'].map((name) => host.env(name))).toEqual([
    'inherited',
    'project',
    'home',
    undefined,
  ]);
  expect(host.inheritedEnv.B).toBeUndefined();
});

test('a .env file cannot redirect a key or hook an interpreter, and warns only of what dsh would read', async () => {
  const text = 'deepseek_base_url=http://127.0.0.1:2\nNODE_OPTIONS=--inspect\nHttps_Proxy=x';
  const { host, notices } = await planOf(
    { files: { '.env': text }, ...atHome(text, '.env') },
    { env: { DEEPSEEK_BASE_URL: '' } },
  );
  expect(['DEEPSEEK_BASE_URL', 'NODE_OPTIONS', 'Https_Proxy'].filter((name) => host.env(name))).toEqual([]);
  expect(notices.map(({ text }) => text)).toEqual(
    Array(2).fill(expect.stringContaining('deepseek_base_url is ignored')),
  );
});

test('a folder called .env is passed over', async () => {
  expect((await planOf({ files: { '.env/bin/python': '' } })).notices).toEqual([]);
});

test('a TypeScript plugin can import its neighbours and the API, and an edit to either takes effect', async () => {
  const place = makePlace({
    homeFiles: {
      '.dsh/plugins/answer.ts': `import { definePlugin, type Context } from 'dsh';\nimport { value } from '../value.ts';
        export default definePlugin({ apply(ctx: Context) { ctx.provide('answer', value); } });`,
      '.dsh/value.ts': 'export const value: number = 1;',
    },
  });
  const answer = async () => (await boot(optionsFor(place))).ctx.get('answer');
  expect([await answer(), await answer()]).toEqual([1, 1]);
  writeFiles(place.home, { 'value.ts': 'export const value = 2;' });
  expect(await answer()).toBe(2);
});

test('a group holds rows that can be patched by id, in a realm of its own', async () => {
  const config = `plugins:
  - { id: team, group: true, isolate: { db: true }, config: [{ id: db, name: ./db.js }, { id: user, name: ./user.js, inject: [db] }] }
  - { id: db, config: { value: "\${env:VALUE}" } }`;
  const homeFiles = {
    '.dsh/config.yml': config,
    '.dsh/db.js': `module.exports = (ctx, config) => ctx.provide('db', config.value);`,
    '.dsh/user.js': `export default (ctx) => ctx.provide('seen', ctx.db);`,
  };
  const { got } = await booted({ homeFiles }, { env: { VALUE: 'patched' } });
  expect([got('seen'), got('db')]).toEqual(['patched', undefined]);
});

test.each([
  ['{ id: x, name: ./absent.ts }', /"x" \(.*config\.yml:1\) cannot be loaded: there is no file/],
  ['{ id: x, name: ./broken.ts }', /broken\.ts:2: Unexpected/],
  ['{ id: x, name: ./empty.ts }', /default export must be/],
  ['{ id: x, name: ./throws.ts }', /"x" .* failed: the root cause\.$/],
  ['{ id: x, name: dsh:agent/lop }', /Did you mean "dsh:agent\/loop"/],
  ['{ id: retry, config: { maxRetrys: 1 } }', /"retry" .* invalid config: maxRetrys is not a known key/],
  ['{ id: retry, config: { maxRetries: "${env:UNSET}" } }', /variable UNSET, which is not set/],
  ['{ id: loop, disabled: true }', /"agents" .* is waiting for the service "agentLoop"/],
])('the audit names the row %s', async (row, message) => {
  const homeFiles = {
    '.dsh/config.yml': `plugins: [${row}]`,
    '.dsh/broken.ts': '\nexport default = ;',
    '.dsh/empty.ts': 'export const x = 1;',
    '.dsh/throws.ts': `export default () => { throw new Error('outer', { cause: new Error('the root cause') }); };`,
  };
  await expect(booted({ homeFiles })).rejects.toMatchObject({
    name: 'UsageError',
    message: expect.stringMatching(message),
  });
});

test('a plugin that was merely found only warns, and never replaces a row of its name', async () => {
  const { notices, got } = await booted(
    atHome(`export default () => { throw new Error('no'); };`, 'plugins/loop.js'),
  );
  expect(notices).toMatchObject([{ level: 'warning', text: expect.stringContaining('failed: no') }]);
  expect(got('agentLoop')).toBeDefined();
});

test('a config file may be a link', async () => {
  const place = makePlace({ homeFiles: { 'dotfiles/dsh.yml': 'model: linked', '.dsh/.keep': '' } });
  symlinkSync('../dotfiles/dsh.yml', join(place.home, 'config.yml'));
  expect(rowOf(await plan(optionsFor(place)), 'llm').config.model).toBe('linked');
});

test('a later layer adds to a provider without erasing its address', async () => {
  const overrides = { providers: { local: { models: { b: {} } } } };
  const planned = await planOf(
    atHome('providers: { local: { baseUrl: "http://127.0.0.1:1", models: { a: {} } } }'),
    { overrides },
  );
  expect(rowOf(planned, 'catalog').config.overrides.local).toEqual({
    baseUrl: 'http://127.0.0.1:1',
    models: { a: {}, b: {} },
  });
});
