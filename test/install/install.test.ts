// Both ways of installing, as `npm run test:install`. It needs npm's registry, and git installs the last commit.
// DSH_TEST_NODES may list more Node programs to try, in the form of PATH.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import sharp from 'sharp';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { makePlace, removeFolder, writeFiles } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { calls, says } from '../support/script.ts';

const CHECKOUT = resolve('.');
const GIT_URL = `git+${pathToFileURL(CHECKOUT)}`;
const NODES = [process.execPath, ...(process.env.DSH_TEST_NODES?.split(delimiter) ?? [])];
const root = realpathSync(mkdtempSync(join(tmpdir(), 'dsh-install-')));
afterAll(() => {
  execFileSync('chmod', ['-R', 'u+w', root]);
  return removeFolder(root);
});

/** With no download and no headers, better-sqlite3 fails to build at once, as it does without a compiler. */
const npm = execa({
  env: { npm_config_build_from_source: 'true', npm_config_nodedir: root, npm_config_prefer_offline: 'true' },
});

async function install(name, ...words) {
  const prefix = join(root, name);
  mkdirSync(prefix);
  await npm('npm', ['install', '--no-audit', '--no-fund', '--prefix', prefix, ...words], { cwd: prefix });
  execFileSync('chmod', ['-R', 'a-w', prefix]);
  return join(prefix, words.includes('--global') ? 'bin/dsh' : 'node_modules/.bin/dsh');
}

function run(place, node, command, words, env = {}) {
  const PATH = dirname(node) + delimiter + place.env.PATH;
  const options = { cwd: place.workspace, env: { ...place.env, PATH, ...env }, extendEnv: false };
  return execa(command, words, { ...options, stdin: 'ignore', reject: false });
}

const PLUGIN = `import { definePlugin } from 'dsh';
  const answer: number = 6 * 7;
  export default definePlugin({
    name: 'typed',
    inject: ['tools'],
    apply(ctx) {
      ctx.tools.register({ name: 'typed', description: '.', parameters: { type: 'object' }, execute: () => 'typed ' + answer });
    },
  });`;

/** Each reply uses a part that is a file or a package of its own. */
async function useEveryPart(dsh, node) {
  const picture = sharp({ create: { width: 3, height: 2, channels: 3, background: 'red' } });
  const place = makePlace({
    files: { 'a.txt': 'a needle\n', 'red.png': await picture.png().toBuffer() },
    homeFiles: { '.dsh/plugins/typed.ts': PLUGIN, '.dsh/config.yml': 'toolMode: both' },
  });
  const model = await serveModel([
    calls('typed'),
    calls('grep', { pattern: 'n..dle' }),
    calls('glob', { pattern: '*.txt' }),
    calls('run_code', { code: `console.log('script', 6 * 7)`, description: 'Multiply' }),
    calls('terminal_open', {}),
    calls('terminal_send', { sessionId: 'pty-1', text: 'echo terminal $((6 * 7))' }),
    says('Done.'),
  ]);
  const env = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: model.env.DEEPSEEK_API_KEY };
  const result = await run(place, node, dsh, ['-p', 'Look at @red.png'], env);
  expect(result).toMatchObject({ exitCode: 0, stdout: 'Done.' });
  return { stderr: result.stderr, sent: JSON.stringify(model.requests.at(-1).messages) };
}

function testCommand(dsh) {
  test.each(NODES)('the demo and every part run on %s', async (node) => {
    expect(await run(makePlace(), node, dsh(), ['demo'])).toMatchObject({ exitCode: 0 });
    const { sent } = await useEveryPart(dsh(), node);
    for (const part of ['image/png', 'typed 42', 'a needle', 'script 42', 'terminal 42'])
      expect(sent).toContain(part);
  });

  test('doctor says that better-sqlite3 is missing, and where to add it', async () => {
    const { stdout } = await run(makePlace(), process.execPath, dsh(), ['doctor']);
    expect(stdout).toMatch(new RegExp(`warn +packages .*needs better-sqlite3.* in ${root}`));
  });
}

describe('from the packed file', () => {
  let packed, tarball, dsh;
  beforeAll(async () => {
    [packed] = JSON.parse((await npm`npm pack --json --pack-destination ${root}`).stdout);
    tarball = join(root, packed.filename);
    dsh = await install('project', tarball);
  });
  testCommand(() => dsh);

  test('it is small, has the notices, and names no registry and no folder of this machine', () => {
    expect(packed.size).toBeLessThan(2e6);
    const folder = join(root, 'project/node_modules/dsh');
    const notices = readFileSync(join(folder, 'dist/NOTICES.txt'), 'utf8');
    for (const name of ['ink', 'commander', 'sucrase'])
      expect(notices).toMatch(new RegExp(`^${name} \\d`, 'm'));
    expect(notices, 'the MCP client has a copy of it').toContain('* content-type\n* Copyright');
    expect(notices).not.toMatch(/^(vitest|typescript) \d/m);
    for (const file of [...packed.files.map(({ path }) => join(folder, path)), 'package-lock.json']) {
      const text = readFileSync(file, 'utf8');
      const named = [`${CHECKOUT}/`, `${homedir()}/.`, '://registry.', '"resolved": "'];
      expect([file, named.filter((each) => text.includes(each))]).toEqual([file, []]);
    }
  });

  test.each(NODES)('a typed program uses dsh/sdk and dsh/testing on %s', async (node) => {
    const place = makePlace();
    const folder = join(root, 'project/program');
    execFileSync('chmod', ['u+w', dirname(folder)]);
    writeFiles(folder, {
      'plugin.mts': PLUGIN,
      'main.mts': `import { start } from 'dsh/sdk';
        import { calls, says, startTest } from 'dsh/testing';
        import typed from './plugin.mjs';
        const test = await startTest({ plugins: [typed], model: [calls('typed'), says('Tested.')] });
        await test.prompt();
        console.log(test.results()[0]?.text);
        await test.close();
        const dsh = await start({ plugins: [typed] });
        // @ts-expect-error The types are real.
        const wrong: number = dsh.sessionId;
        console.log((await dsh.prompt('Go.')).text);
        await dsh.close();`,
    });
    if (!readdirSync(folder).includes('main.mjs')) {
      const types = join(CHECKOUT, 'node_modules/@types');
      await execa({ preferLocal: true })`tsc --strict --module nodenext --target es2022 --types node
        --typeRoots ${types} ${join(folder, 'main.mts')}`;
    }
    const { env } = await serveModel([says('Hello.')]);
    const result = await run(place, node, node, [join(folder, 'main.mjs')], env);
    expect(result).toMatchObject({ exitCode: 0, stdout: 'typed 42\nHello.', stderr: '' });
  });

  let bare;
  test.each(NODES)('with no optional package it runs on %s, and names what each part lacks', async (node) => {
    bare ??= await install('bare', '--omit=optional', '--ignore-scripts', tarball);
    const { sent, stderr } = await useEveryPart(bare, node);
    const { stdout } = await run(makePlace(), node, bare, ['doctor']);
    expect(sent.match(/Could not find @vscode\/ripgrep/g), 'for grep, and again for glob').toHaveLength(2);
    for (const name of ['sharp', 'node-pty', 'ripgrep', 'esbuild']) {
      expect(sent + stderr).toContain(name);
      expect(stdout).toMatch(new RegExp(`(fail +|need )\\S*${name}`));
    }
  });
});

describe('globally from git', () => {
  let dsh;
  beforeAll(async () => {
    dsh = await install('global', '--global', '--install-links', GIT_URL);
  });
  testCommand(() => dsh);

  test('without --install-links, the error names it', async () => {
    await expect(install('linked', '--global', GIT_URL)).rejects.toThrow('Add --install-links');
  });
});
