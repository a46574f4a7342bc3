import { expect, test } from 'vitest';
import { boot, calls } from '../../support/app.ts';
import { testWithSandbox } from '../../support/needs.ts';
import { bootShell } from '../../support/shell.ts';
import { bootTeam } from '../../support/team.ts';

const asPreset = (fields) => ({
  settings: { agent: 'narrow' },
  files: { '.claude/agents/narrow.md': `---\n${fields}\n---\nWork.` },
});

testWithSandbox.each([
  'tools: Bash(git *), Bash(echo *)',
  'tools: Read Bash(git:*) Bash(echo:*)',
  'tools: [Bash(git:*, echo:*)]',
  'allowed-tools:\n  - bash (git *)\n  - "Bash(echo *)"',
])('a pattern keeps only the commands that it covers: %s', async (fields) => {
  const app = await bootShell(asPreset(fields));
  expect(await app.sh('git --version && echo ok')).toMatch(/git version.*\nok/);
  for (const command of ['touch a', 'git status; touch a', 'echo $(touch a)', 'echo > a'])
    expect((await app.bash(command)).text).toContain('allows bash only for: git *, echo *');
  expect(() => app.read('a')).toThrow('ENOENT');
});

testWithSandbox('a disallowed pattern leaves the rest of the tool', async () => {
  const app = await bootShell(asPreset('disallowedTools: Bash(rm *), Write(*.lock)'));
  expect(await app.sh('echo ok')).toBe('ok\n');
  expect((await app.bash('true && rm -f a')).code).toBe('DENIED');
  expect((await app.call('write', { file_path: 'deep/a.lock', content: '' })).code).toBe('DENIED');
  expect((await app.call('write', { file_path: 'a.txt', content: '' })).code).toBeUndefined();
});

test('a pattern keeps only the paths that it covers', async () => {
  const app = await bootShell(asPreset('tools: Write(./docs/**), Write(*.{md,txt})'));
  const codes = [];
  for (const file_path of ['docs/a/b.js', 'src/a.txt', 'docs/../a.js', 'src/docs/a.js'])
    codes.push((await app.call('write', { file_path, content: '' })).code);
  expect(codes).toEqual([undefined, undefined, 'DENIED', 'DENIED']);
});

test('a child of another preset is held to the patterns too', async () => {
  const start = (agent) =>
    calls('subagent', { description: 'A', prompt: 'A', agent, run_in_background: false });
  const app = await bootTeam(
    { 'Go.': [start('explore'), start('minimal')], A: [calls('bash', { command: 'touch a' })] },
    asPreset('tools: Bash(git *), Task(review, minimal)'),
  );
  await app.work();
  expect(app.results().map(({ code }) => code)).toEqual(['DENIED', undefined]);
  expect(app.heardBy('A')).toContain('allows bash only for: git *');
});

test('a list whose bracket is left open is refused', async () => {
  await expect(boot(asPreset('tools: Bash(git *, Read'))).rejects.toThrow('do not pair up');
});

test.each(['skills/go/SKILL.md', 'commands/go.md'])(
  'the tools that %s lists are not granted',
  async (file) => {
    const app = await boot({
      files: { [`.claude/${file}`]: '---\nallowed-tools: Bash(git *), Bash\n---\nGo on.' },
      model: [calls('bash', { command: 'git --version', grants: ['unsandboxed'], justification: 'x' })],
    });
    await app.ctx.get('commands').parse(app.agent, '/go').run(new AbortController().signal);
    await app.agent.idle();
    expect(app.results()[0].code).toBe('DENIED');
  },
);

test.each([
  [
    'tools: WebFetch(domain:docs.test), WebFetch(domain:*.cdn.test)',
    ['docs.test', 'DOCS.test.', 'a.cdn.test'],
  ],
  ['tools: [WebFetch(domain:docs.test:*, domain:other.test:1)]', ['docs.test', 'DOCS.test.']],
  ['disallowedTools: WebFetch(domain:Docs.test), web_fetch(*.other.test)', ['a.cdn.test', 'other.test']],
])('%s lets only %j be fetched', async (fields, fetched) => {
  const lookups = [];
  const resolve = (name) => (lookups.push(name), Promise.reject(new Error('No such host.')));
  const preset = asPreset(fields);
  const app = await bootShell({
    ...preset,
    settings: { ...preset.settings, allow: ['web_fetch'] },
    rows: [{ id: 'web-fetch', config: { resolve } }],
  });
  for (const host of ['docs.test', 'DOCS.test.', 'a.cdn.test', 'other.test', 'docs.test.other.test'])
    await app.call('web_fetch', { url: `http://${host}/` });
  expect(lookups).toEqual(fetched.map((host) => host.toLowerCase()));
});
