// The examples of the pages that show commands, run as they are written.
import { chmodSync, readFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { DSH } from '../support/command.ts';
import { examplesIn, runShell } from '../support/docs.ts';
import { logsOf, makePlace, writeFiles } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { testWith, testWithSandbox, testWithSqlite } from '../support/needs.ts';
import { calls, says } from '../support/script.ts';
import { startTerminal } from '../support/terminal-app.ts';

const STAND_IN = fileURLToPath(new URL('../support/other-agent.js', import.meta.url));

function example(page, part) {
  const found = Object.values(examplesIn(page)).find((text) => text.includes(part));
  expect(found, `an example in ${page} with "${part}"`).toBeDefined();
  return found;
}

/** The path holds only `programs` and the system's own, so that no real agent is ever started. */
async function setUp(replies = [], { programs = {}, pages, ...options } = {}) {
  const place = makePlace({ parent: '/var/tmp', git: true, ...options });
  const bin = join(place.root, 'bin');
  for (const [name, line] of Object.entries({ node: `'${process.execPath}' "$@"`, ...programs })) {
    writeFiles(bin, { [name]: `#!/bin/sh\nexec ${line}\n` });
    chmodSync(join(bin, name), 0o755);
  }
  place.env.PATH = [bin, '/usr/bin', '/bin'].join(delimiter);
  const model = await serveModel(replies, pages);
  const sh = async (script, env) => (await runShell(place, script, { ...model.env, ...env })).stdout;
  const withId = (script) => script.replace(/\b7k2\w\b/g, basename(logsOf(place)[0]).slice(0, 6));
  return { place, model, sh, withId };
}

/** Gives the commands that would open the terminal interface a task instead. */
const oneShot = (script) => script.replace(/^dsh (-[cm]|resume)\b[^#\n]*/gm, '$& -p Hi ');

testWith('jq')('automation.md: one-shot runs', async () => {
  const replies = [
    ...['a', 'b', 'c', 'd'].map((text) => says(text)),
    calls('structured_output', { value: ['tax.js'] }),
  ];
  const { sh } = await setUp(replies, { files: { 'paths.json': '{ "type": "array" }' } });
  expect(await sh(example('automation.md', 'jq -r'))).toBe('a\nb\nc\nd\ntax.js');
});

testWith('jq')('automation.md: the review in CI fails on a blocker', async () => {
  const answers = [[], ['It crashes.']].map((value) => calls('structured_output', { value }));
  const { place, sh } = await setUp(answers);
  place.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
  const review = example('automation.md', 'pull_request').split('run: |').at(-1);
  const env = { RUNNER_TEMP: place.root, GITHUB_BASE_REF: 'main' };
  expect(await sh(review, env)).toMatch(/true$/);
  await expect(sh(review, env)).rejects.toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/false$/),
  });
});

test('credentials.md: a key is piped in, and removed', async () => {
  const { sh } = await setUp([], { programs: { pass: 'echo sk-a-key-from-the-store-1' } });
  const script = example('credentials.md', 'dsh logout').replace(/^dsh login +#.*/, '');
  expect(await sh(script, { DEEPSEEK_API_KEY: '' })).toMatch(/saved[^]*removed/i);
});

testWithSqlite('history.md: sessions are found, exported and deleted', async () => {
  const { place, sh, withId } = await setUp([says('The discount is wrong.')]);
  await sh('dsh -p "fix the cart"');
  expect(await sh(withId(oneShot(example('history.md', 'sessions list'))))).toContain(
    'The discount is wrong.',
  );
  expect(readFileSync(join(place.workspace, 'cart.html'), 'utf8')).toContain('The discount is wrong.');
  expect(logsOf(place)).toEqual([]);
});

test('sessions.md: a session is resumed, forked and proved', async () => {
  const { place, model, sh, withId } = await setUp();
  await sh('dsh -p Start');
  await sh(withId(oneShot(example('sessions.md', '--fork').replace(/^dsh resume +#.*/m, ''))));
  expect(logsOf(place)).toHaveLength(2);
  const proof = await sh(example('sessions.md', 'log verify').replaceAll('[id]', ''));
  expect(proof).toContain('4 requests rebuilt and verified, byte for byte');
  expect(proof).toContain(model.requests[2].bytes.toString());
});

test('models.md: models are listed and chosen', async () => {
  const { model, sh } = await setUp([], {
    pages: { '/key': {}, '/models': { data: [{ id: 'acme/coder' }] } },
  });
  const { url, env } = model;
  const listed = await sh(oneShot(example('models.md', 'dsh models')), {
    ANTHROPIC_API_KEY: env.DEEPSEEK_API_KEY,
    ANTHROPIC_BASE_URL: url,
    OPENROUTER_API_KEY: env.DEEPSEEK_API_KEY,
    OPENROUTER_BASE_URL: url,
    OLLAMA_HOST: url,
  });
  expect(listed).toMatch(/deepseek-flash[^]*acme\/coder/);
  expect(model.requests.map(({ path, model }) => `${path} ${model}`)).toEqual([
    '/v1/messages claude-opus-5-6',
    '/v1/chat/completions qwen3',
  ]);
});

test('models.md: a provider of your own', async () => {
  const { place, model, sh } = await setUp();
  const config = example('models.md', 'gateway:').replace('https://llm.example.com', model.url);
  writeFiles(place.home, { 'config.yml': config });
  const result = await sh('dsh -m gateway -p Hi --output-format json', {
    GATEWAY_KEY: 'one',
    TEAM_TOKEN: 'two',
  });
  expect(model.requests).toMatchObject([
    { model: 'coder', headers: { authorization: 'Bearer one', 'x-team-token': 'two' } },
  ]);
  expect(JSON.parse(result).costUsd).toBeCloseTo((300 * 1 + 900 * 0.1 + 20 * 4) / 1e6, 8);
});

const delegates = (tool, prompt = '[{ "say": "An opinion." }]') =>
  calls(tool, { description: 'Ask', prompt });
const resultsIn = ({ requests }) =>
  requests.flatMap(({ messages }) => messages.slice(-1).filter(({ role }) => role === 'tool'));

test('other-agents.md: Codex and Claude Code are allowed ahead', async () => {
  const standIn = `node '${STAND_IN}' "$@"`;
  const replies = [delegates('subagent_codex'), says('.'), delegates('subagent_claude_code')];
  const { model, sh } = await setUp(replies, { programs: { codex: standIn, claude: standIn } });
  await sh(example('other-agents.md', 'have Codex'));
  expect(resultsIn(model)).toMatchObject(Array(2).fill({ content: expect.stringContaining('An opinion.') }));
});

test('other-agents.md: an ACP agent and another dsh', async () => {
  const replies = [
    delegates('subagent_gemini', 'Hi'),
    says('By ACP.'),
    delegates('subagent_dsh_sdk', 'Hi'),
    says('By SDK.'),
  ];
  const { model, sh } = await setUp(replies, {
    homeFiles: { '.dsh/config.yml': example('other-agents.md', 'otherAgents:') },
    programs: {
      gemini: `env DEEPSEEK_API_KEY="$GEMINI_API_KEY" node '${DSH}' acp`,
      dsh: `node '${DSH}' "$@"`,
    },
  });
  await sh('dsh -p Ask --allow unsandboxed', { GEMINI_API_KEY: model.env.DEEPSEEK_API_KEY });
  expect(JSON.stringify(resultsIn(model))).toMatch(/By ACP.*By SDK/);
  expect(model.requests[3].model).toBe('deepseek-v4-pro');
});

testWithSandbox('platforms.md: the sandbox is checked and tried', async () => {
  const { sh } = await setUp([], { programs: { npm: 'echo npm "$@"' } });
  expect(await sh(example('platforms.md', 'dsh doctor'))).toMatch(
    /sandbox[^]*npm test\nnpm install\nrefused$/i,
  );
});

testWithSandbox('questions.md: a plan is carried out by a second run', async () => {
  const write = calls('write', { file_path: 'new.txt', content: 'Made.' });
  const { sh } = await setUp([write, says('A plan.'), write, says('Done.')]);
  const script = `dsh -p --permission plan Plan; ls\n${example('questions.md', 'Carry out')}ls`;
  expect(await sh(script)).toBe('A plan.\nDone.\nnew.txt');
});

testWithSandbox('worktrees.md: work is merged, and its worktree removed', async () => {
  const commit = calls('bash', { command: 'touch fixed && git add . && git commit -m Fix' });
  const { place, sh } = await setUp([commit]);
  const typed = example('worktrees.md', '$ dsh').match(/(?<=^\$ )(?!cd).*/gm);
  await sh(typed.join('\n').replace('shop.worktrees', 'project.worktrees'));
  expect([place.git('ls-files'), place.git('branch')]).toEqual(['fixed\n', '* main\n']);
});

test('limits.md: a limit is raised', async () => {
  const { model, sh } = await setUp([], {
    files: { 'AGENTS.md': `${'A rule. '.repeat(10_000)}The last rule.` },
    homeFiles: { '.dsh/config.yml': example('limits.md', 'maxBytes') },
  });
  await sh('dsh -p Hi');
  expect(model.requests[0].bytes.toString()).toContain('The last rule.');
});

testWithSandbox('commands.md and screen.md: a command, a renderer and a theme', async () => {
  const homeFiles = {
    '.dsh/plugins/greet.js': example('commands.md', 'greet'),
    '.dsh/plugins/cards.js': example('screen.md', 'renderer'),
    '.dsh/themes/mine.json': example('screen.md', 'extends'),
  };
  const dsh = await startTerminal([calls('bash', { command: 'true' })], { place: makePlace({ homeFiles }) });
  await dsh.send('/greet Ada');
  await dsh.sees('Hello, Ada');
  await dsh.send('/theme mine');
  await dsh.sees('The theme is mine');
  await dsh.turn('Go');
  expect(dsh.text()).toMatch(/true.*checked/);
  expect(readFileSync(join(dsh.place.home, 'config.yml'), 'utf8')).toContain('theme: mine');
});
