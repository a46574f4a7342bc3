// dsh starts below the top of a repository.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { plan } from '../../src/boot/plan.ts';
import { boot, calls } from '../support/app.ts';
import { runDsh } from '../support/command.ts';
import { makePlace, writeFiles } from '../support/folders.ts';
import { testWithSandbox } from '../support/needs.ts';
import { toolPlugin, toolsOf } from '../support/plugins.ts';

function repository(files) {
  const top = makePlace({ git: true, files: { 'apps/web/a': '', 'apps/api/a': '', ...files } });
  const at = (path) => ({ ...top, workspace: join(top.workspace, path) });
  return { top, web: at('apps/web'), api: at('apps/api') };
}
const planIn = ({ workspace, env }, options) => plan({ profile: 'base', cwd: workspace, env, ...options });
const configOf = ({ rows }, id) => rows.find((row) => row.id === id).config;
const told = ({ notices }) => notices.map(({ text }) => text).join('\n');
const trust = (place, how = '--yes') => runDsh(place, ['trust', how]);

test("the top's config, plugins, presets and variables apply once trusted, under the subfolder's own", async () => {
  const { web } = repository({
    '.dsh/config.yml': 'effort: low\nappendSystemPrompt: ${env:MOTTO}\nagent: own',
    '.dsh/plugins/hello.js': toolPlugin('hello'),
    '.dsh/agents/own.yml': 'description: Ours',
    '.env': 'MOTTO=Measure twice',
    'apps/web/.dsh/config.yml': 'effort: max',
  });
  const before = await boot({ place: web });
  expect(told(before)).toMatch(/not trusted: \.\.\/\.\.\/\.dsh\/config\.yml.*MOTTO from \.\.\/\.\.\/\.env/);
  expect(toolsOf(before.agent)).not.toContain('hello');

  await trust(web);
  const app = await boot({ place: web });
  await app.prompt();
  expect([toolsOf(app.agent), app.agent.preset.name]).toEqual([expect.arrayContaining(['hello']), 'own']);
  expect(app.requests[0].header).toMatchObject({
    config: { effort: 'max' },
    system: expect.stringContaining('Measure twice'),
  });
});

test('trust at the top holds below, for that content in that place, until it is revoked', async () => {
  const { top, web, api } = repository({ '.dsh/config.yml': 'addDir: [apps]' });
  await trust(top);
  expect(told(await planIn(web))).toBe('');
  writeFiles(api.workspace, { '.dsh/config.yml': 'addDir: [apps]' });
  expect(told(await planIn(api))).toContain('not trusted');
  await trust(web, '--revoke');
  expect(told(await planIn(web))).toContain('not trusted');
});

test.each([
  'deny: [ "write( secrets/ )" ]',
  'deny: ["edit(secrets/*)"]',
  'plugins: [{ id: rules, config: { deny: [write(secrets)] } }]',
])('%s guards the same files from below', async (config) => {
  const { top, web } = repository({ '.dsh/config.yml': config, 'secrets/a': 'one', 'open/a': 'one' });
  await trust(top);
  const edits = (file_path) => [
    calls('read', { file_path }),
    calls('edit', { file_path, old_string: 'one', new_string: 'two' }),
  ];
  const app = await boot({ place: web, model: ['../../secrets/a', '../../open/a'].flatMap(edits) });
  await app.prompt();
  expect([app.read('../../secrets/a'), app.read('../../open/a')]).toEqual(['one', 'two']);
});

test("the top's paths and servers start at the top, and the command line's at the workspace", async () => {
  const config = {
    addDir: '../lib',
    skillFolders: ['skills', '~/skills', '/skills', '${env:HOME}/skills'],
    mcpServers: { a: { command: './a' }, b: { command: 'b', cwd: 'tools' }, c: { disabled: true } },
  };
  const { web } = repository({ '.dsh/config.json': JSON.stringify(config) });
  const planned = await planIn(web, { trust: true, overrides: { addDir: ['out'] } });
  expect(configOf(planned, 'sandbox').addDir).toEqual(['../../../lib', 'out']);
  expect(configOf(planned, 'skills').folders).toEqual(['../../skills', ...config.skillFolders.slice(1)]);
  expect(Object.values(configOf(planned, 'mcp').servers).map(({ cwd }) => cwd)).toEqual([
    '../../.',
    '../../tools',
    undefined,
  ]);
});

test('--trust does not cover what an agent wrote from any folder of the repository', async () => {
  const { top, web, api } = repository({
    '.dsh/plugins/hello.js': `import '../../lib.js';\n${toolPlugin('hello')}`,
  });
  const app = await boot({ place: web, model: [calls('write', { file_path: '../../lib.js', content: '' })] });
  await app.prompt();
  await app.close();
  for (const place of [top, web, api])
    expect(told(await planIn(place, { trust: true }))).toContain('--trust does not cover');
});

test('a repository of dotfiles is no project', async () => {
  const place = makePlace({ homeFiles: { '.git/HEAD': '', '.env': 'DEEPSEEK_API_KEY=k', 'notes/a': '' } });
  expect(told(await boot({ place: { ...place, workspace: place.userHome } }))).toContain('not trusted');
  expect(told(await boot({ place: { ...place, workspace: join(place.userHome, 'notes') } }))).toBe('');
});

testWithSandbox("the top's guard holds below a settings file that has no hooks", async () => {
  const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: 'cat why >&2; exit 2' }] }] };
  const { web, api } = repository({
    why: 'Not here.',
    '.claude/settings.json': JSON.stringify({ hooks }),
    'apps/web/.claude/settings.json': '{ "permissions": {} }',
    'apps/api/.claude/settings.json': '{ "hooks": {} }',
  });
  const results = [];
  for (const place of [web, api]) {
    await trust(place);
    const app = await boot({ place, model: [calls('read', { file_path: 'a' })] });
    await app.prompt();
    results.push(app.results()[0].text);
  }
  expect(results).toEqual([expect.stringContaining('Not here.'), expect.stringContaining('End of file')]);
});
