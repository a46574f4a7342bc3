import { mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { presets } from '../../src/boot/builtins.generated.ts';
import { editConfig } from '../../src/util/config-edit.ts';
import { boot, calls, says } from '../support/app.ts';
import { runDsh } from '../support/command.ts';
import { makePlace, writeFiles } from '../support/folders.ts';
import { toolPlugin, toolsOf } from '../support/plugins.ts';
import { startTerminal } from '../support/terminal-app.ts';

const watcherRow = presets.bundles.tui.plugins.find(({ id }) => id === 'hot-reload');
const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

async function live(options) {
  const app = await boot(options);
  const reload = async () => {
    await app.ctx.get('loader').reload(watcherRow.config);
    return app.notices.splice(0).map(({ text }) => text);
  };
  return {
    ...app,
    reload,
    /** Saves files in `$DSH_HOME`, or in another folder, and gives what the user is told. */
    save: (files, folder = app.home) => (writeFiles(folder, files), reload()),
    answerOf: (name) =>
      app.ctx
        .get('tools')
        .list(app.agent)
        .find((tool) => tool.name === name)
        ?.execute(),
  };
}
const hello = (answer, before) => ({ 'plugins/hello.ts': toolPlugin('hello', answer, before) });

test('a plugin is loaded, swapped when a file that it imports changes, and unloaded', async () => {
  const app = await live({ model: [says('One.'), calls('hello'), says('Two.')] });
  await app.prompt();
  const source = `import { word } from './_word.ts';\n${toolPlugin('hello', '${word}')}`;
  const word = (text) => ({ 'plugins/_word.ts': `export const word: string = '${text}';` });
  expect(await app.save({ 'plugins/hello.ts': source, ...word('first') })).toEqual(['Loaded hello.']);
  expect(await app.save(word('second'))).toEqual(['Reloaded hello.']);
  expect(await app.save(word('second'))).toEqual([]);
  await app.prompt();
  expect(app.results()[0].text).toBe('second');
  expect(JSON.stringify(app.requests.at(-1).messages)).toContain('One.');
  rmSync(join(app.home, 'plugins/hello.ts'));
  expect(await app.reload()).toEqual(['Unloaded hello.']);
  expect(toolsOf(app.agent)).not.toContain('hello');
});

test.each([
  ['a syntax error', 'export default {', 'hello.ts:1'],
  ['a throw at import', "throw new Error('early')", 'early'],
  ['a throw in apply', toolPlugin('hello', '', "throw new Error('late');"), 'late'],
  ['a mistyped service', "export default { inject: ['tols'], apply() {} }", 'the service "tols"'],
  ["a built-in tool's name", toolPlugin('bash'), 'registered twice'],
])('%s is reported once, the last good version stays, and others still load', async (_, source, message) => {
  const app = await live();
  await app.save(hello('good'));
  const told = await app.save({ 'plugins/hello.ts': source, 'plugins/other.js': toolPlugin('other') });
  expect(told).toEqual([expect.stringContaining(message), 'Loaded other.']);
  expect(told[0]).toMatch(/Plugin "hello".*What was running stays/);
  expect(app.answerOf('hello')).toBe('good');
  expect(await app.reload()).toEqual([]);
  expect(await app.save(hello('mended'))).toEqual(['Reloaded hello.']);
});

test('config swaps the rows that it changes, and a bad one changes nothing', async () => {
  const app = await live();
  const config = (word, more = '') => ({
    'config.yml': `plugins:\n  - { id: hello, config: { word: "${word}" } }\n  - { id: todo, disabled: true }\n${more}`,
  });
  const told = await app.save({ ...hello('${config.word}'), ...config('${env:WORD}'), '.env': 'WORD=a' });
  expect(told).toEqual(['Loaded hello. Unloaded todo.']);
  expect(await app.save({ '.env': 'WORD=b' })).toEqual(['Reloaded hello.']);
  for (const [more, message] of [
    ['modle: x', 'Did you mean "model"?'],
    ['  - [', 'config.yml:4'],
    ['  - { id: retry, config: { maxRetries: many } }', 'maxRetries'],
    ['  - { id: retry, inject: [absent] }', 'the service "absent"'],
    ['  - { id: tools, config: { poolSize: 0 } }', 'poolSize'],
  ]) {
    expect(await app.save(config('c', more))).toEqual([expect.stringContaining(message)]);
    expect(app.answerOf('hello')).toBe('b');
  }
  expect(
    app.ctx
      .get('loader')
      .list()
      .filter(({ problem }) => problem),
  ).toEqual([]);
  expect(await app.save(config('c'))).toEqual(['Reloaded hello.']);
});

test('what a live session cannot lose asks for a restart, unless dsh saved it itself', async () => {
  const app = await live();
  const config =
    'effort: low\ndeny: [grep]\nappendSystemPrompt: Be brief.\nplugins: [{ id: loop, disabled: true }]';
  expect(await app.save({ 'config.yml': config })).toEqual([
    'Reloaded prompt.',
    'Restart dsh to apply the row "loop", "effort", "deny".',
  ]);
  await editConfig(app.home, (document) => document.set('effort', 'high'));
  expect(await app.reload()).toEqual([]);
  await app.prompt();
  expect(app.requests[0].header.system).toContain('Be brief.');
});

test('those that inject a swapped service follow it, and hear of the open session again', async () => {
  const app = await live();
  const maker = (word) => ({ 'plugins/maker.js': `export default (ctx) => ctx.provide('word', '${word}')` });
  const user = toolPlugin(
    'user',
    '${heard}',
    "let heard; ctx.on('agent/session-start', (_, how) => { heard = how + ' ' + ctx.word });",
  );
  expect(await app.save({ 'plugins/user.js': user.replace("'tools'", "'tools', 'word'") })).toEqual([
    expect.stringContaining('waiting for the service "word"'),
    'Loaded user.',
  ]);
  await app.save(maker('a'));
  await app.save(maker('b'));
  expect(app.answerOf('user')).toBe('resume b');
});

test('a running turn ends with the plugins that it began with', async () => {
  let reloading;
  const edit = async () => {
    reloading = app.save(hello('new'));
    await app.ctx.get('loader').sources();
    return calls('bash', { command: 'sleep 0.3' });
  };
  const app = await live({ model: [edit, calls('hello'), says('Done.'), calls('hello')] });
  await app.save(hello('old'));
  await app.prompt();
  await reloading;
  await app.prompt();
  expect(
    app
      .results()
      .map(({ text }) => text)
      .slice(1),
  ).toEqual(['old', 'new']);
});

test('a changed workspace file is trusted first, and what was trusted stays meanwhile', async () => {
  const swapMeanwhile = () => (writeFiles(dsh, hello('unseen')), 'trust');
  const app = await live({ answers: ['view', 'trust', 'skip', swapMeanwhile] });
  const dsh = join(app.workspace, '.dsh');
  expect(await app.save(hello('one'), dsh)).toEqual(['Loaded hello.']);
  expect(app.questions[0].body.text).toBe(`plugin ${join('.dsh', 'plugins', 'hello.ts')}`);
  expect(toolsOf((await boot({ place: app.place })).agent)).toContain('hello');

  expect(await app.save({ 'plugins/hello.ts': 'export default {' }, dsh)).toEqual([
    expect.stringContaining('hello.ts:1'),
  ]);
  expect(await app.save(hello('two', 'globalThis.ranUntrusted = true;'), dsh)).not.toContain(
    'Reloaded hello.',
  );
  expect(await app.save({ 'plugins/other.js': toolPlugin('other') })).toEqual(['Loaded other.']);
  expect([app.answerOf('hello'), globalThis.ranUntrusted, app.questions.length]).toEqual([
    'one',
    undefined,
    3,
  ]);

  await app.save(hello('three'), dsh);
  expect(app.answerOf('hello')).toBe('three');
});

test('what was skipped loads once "dsh trust" has been run elsewhere', async () => {
  const app = await live({
    rows: [watcherRow],
    files: { '.dsh/plugins/hello.js': toolPlugin('hello') },
    answers: [],
  });
  await app.reload();
  expect([app.answerOf('hello'), app.questions]).toEqual([undefined, []]);
  await runDsh(app.place, ['trust', '--yes']);
  await until(() => expect(app.answerOf('hello')).toBe('hello'));
});

test('a server that is added to .mcp.json starts, and stops when it is taken out', async () => {
  const app = await live({ answers: ['trust'] });
  const server = resolve('node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
  const save = (mcpServers) => app.save({ '.mcp.json': JSON.stringify({ mcpServers }) }, app.workspace);
  expect(await save({ disk: { command: 'node', args: [server, '.'] } })).toEqual(['Reloaded mcp.']);
  await until(() => expect(toolsOf(app.agent)).toContain('mcp__disk__list_directory'));
  await save({});
  expect(toolsOf(app.agent)).not.toContain('mcp__disk__list_directory');
});

test('host.trusted follows a shared file, and keeps its part while that is broken', async () => {
  const app = await live({ answers: ['trust', 'skip'] });
  const hooks = (command) => ({ SessionEnd: [{ hooks: [{ type: 'command', command }] }] });
  const save = (text) => app.save({ '.claude/settings.json': text }, app.workspace);
  await save(JSON.stringify({ hooks: hooks('true') }));
  expect(await save('{ "hooks": ')).toEqual([expect.stringContaining('settings.json')]);
  await save(JSON.stringify({ hooks: hooks('false') }));
  expect(app.ctx.host.trusted('.claude/settings.json')).toEqual(hooks('true'));
  expect(app.questions).toHaveLength(2);
});

test("the user's own plugin is asked about too, if it lies where the agent can write", async () => {
  const place = makePlace({ files: { 'hello.ts': toolPlugin('hello', 'one') } });
  mkdirSync(join(place.home, 'plugins'), { recursive: true });
  symlinkSync(join(place.workspace, 'hello.ts'), join(place.home, 'plugins/hello.ts'));
  const app = await live({ place, answers: ['skip', 'trust'] });
  await app.save({ 'hello.ts': toolPlugin('hello', 'two') }, app.workspace);
  expect(app.answerOf('hello')).toBe('one');
  await app.save({ 'hello.ts': toolPlugin('hello', 'three') }, app.workspace);
  expect(app.answerOf('hello')).toBe('three');
});

test('200 reloads leak no listener, fiber, timer or process', async () => {
  const app = await live();
  const busy = `
    ctx.on('agent/phase', () => {});
    ctx.get('commands').register({ name: 'hello', description: '', run() {} });
    ctx.get('interact').status('hello', { text: 'hello', order: 1 });
    ctx.get('sessions').fold({ init: () => 0, apply: (n) => n + 1 });
    ctx.plugin((child) => child.provide('greeting', {}));
    ctx.effect(() => { const timer = setInterval(() => {}, 1e6); return () => clearInterval(timer); });
    ctx.effect(() => {
      const child = require('node:child_process').spawn('cat');
      const closed = require('node:events').once(child, 'close');
      globalThis.childPids.push(child.pid);
      return () => (child.kill('SIGKILL'), closed);
    });`;
  const pids = (globalThis.childPids = []);
  const isAlive = (pid) => {
    try {
      return process.kill(pid, 0);
    } catch {
      return false;
    }
  };
  const census = () => ({
    listeners: [...app.ctx.kernel.events.listeners.values()].flat().length,
    processListeners: process.eventNames().map((name) => process.listenerCount(name)),
    fibers: app.ctx.fiber.family.length,
    children: pids.filter(isAlive).length,
  });
  const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length;
  await app.save(hello('0', busy));
  const [before, timersBefore] = [census(), timers()];
  for (let round = 1; round <= 200; round++)
    expect(await app.save(hello(String(round), busy))).toEqual(['Reloaded hello.']);
  expect(census()).toEqual(before);
  // The test runner has a timer of its own now and then.
  expect(timers()).toBeLessThanOrEqual(timersBefore + 2);
  expect([app.answerOf('hello'), pids.length, app.errors]).toEqual(['200', 201, []]);
});

test('the watcher sees new folders, saves by renaming, and an import that comes late', async () => {
  const app = await live({ rows: [watcherRow] });
  writeFiles(app.home, hello('one'));
  await until(() => expect(app.answerOf('hello')).toBe('one'));
  writeFiles(app.home, { next: `import { word } from './lib/word.js';\n${toolPlugin('hello', '${word}')}` });
  renameSync(join(app.home, 'next'), join(app.home, 'plugins/hello.ts'));
  await until(() => expect(app.notices.at(-1).text).toContain('word.js'));
  for (const word of ['two', 'three']) {
    writeFiles(app.home, { 'plugins/lib/word.js': `export const word = '${word}';` });
    await until(() => expect(app.answerOf('hello')).toBe(word));
  }
  rmSync(join(app.home, 'plugins'), { recursive: true });
  await until(() => expect(app.answerOf('hello')).toBeUndefined());
});

test('in a terminal, a tool that is written during a session serves the next turn, and the draft stays', async () => {
  const app = await startTerminal([says('First.'), calls('hello', {}), says('Second.')]);
  await app.turn('One');
  await app.type('Two');
  writeFiles(app.place.home, hello('fresh from the oven'));
  await app.until(() => expect(app.screen()).toContain('Loaded hello.'));
  await app.box('Two');
  await app.turn('');
  expect(app.requests[2].messages.at(-1).content).toBe('fresh from the oven');
});

test('a reload comes between the rounds of a goal', async () => {
  const round = () => setTimeout(100, says('Not yet.'));
  const app = await live({ model: Array(256).fill(round) });
  await app.ctx.get('commands').parse(app.agent, '/goal go on').run(new AbortController().signal);
  await until(() => expect(app.requests).not.toEqual([]));
  expect(await app.save(hello('new'))).toEqual(['Loaded hello.']);
  const rounds = app.requests.length;
  expect(rounds).toBeLessThan(256);
  await until(() => expect(app.requests.length).toBeGreaterThan(rounds));
});
