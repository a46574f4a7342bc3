import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { textOf } from '../../../src/contracts/message.ts';
import { toolName } from '../../../src/plugins/extensions/mcp/names.ts';
import { boot, calls, says } from '../../support/app.ts';
import { runDsh } from '../../support/command.ts';
import { logsOf, makePlace, writeFiles } from '../../support/folders.ts';
import { odd } from '../../support/mcp.ts';
import { serveModel } from '../../support/model-server.ts';
import { testWithSandbox } from '../../support/needs.ts';
import { bootShell, PATIENCE, sleeper } from '../../support/shell.ts';
import { bootWith } from './mcp/helpers.ts';

const group = (command, matcher, more) => ({ matcher, hooks: [{ type: 'command', command, ...more }] });
const settings = (hooks) => JSON.stringify({ hooks });
const own = (hooks) => ({ homeFiles: { '.claude/settings.json': settings(hooks) } });
const prints = (json) => `echo '${JSON.stringify(json)}'`;
const specific = (hookSpecificOutput) => prints({ hookSpecificOutput });
const RECORD = 'cat >> "$HOME/heard"';
const heard = ({ userHome }) =>
  readFileSync(join(userHome, 'heard'), 'utf8').trim().split('\n').map(JSON.parse);
const sent = (app) => app.requests.at(-1).messages.map(textOf).join('\n');
const warnings = (app) => app.notices.map(({ text }) => text);

async function stderrWith(files) {
  const { env } = await serveModel([says('Done.')]);
  return (await runDsh(makePlace({ files }), ['-p', 'Go'], { env })).stderr;
}

testWithSandbox(
  "a hook for Claude Code gets that program's names and fields, and one for dsh gets ours",
  async () => {
    const app = await bootShell({
      homeFiles: {
        '.claude/settings.json': settings({
          PreToolUse: [group(RECORD, 'Bash'), group('exit 2', 'Bas|Wri')],
          PostToolUse: [group(`${RECORD}; [ "$CLAUDE_PROJECT_DIR" = "$PWD" ]`, 'Edit|Write')],
        }),
        '.dsh/hooks.json': settings({ PostToolUseFailure: [group(RECORD, 're.d')] }),
      },
    });
    expect(await app.sh('echo hi', { timeoutMs: 9000 })).toBe('hi\n');
    await app.call('write', { file_path: 'a/../b.txt', content: 'B' });
    await app.call('read', { file_path: 'none' });
    const file_path = join(app.workspace, 'b.txt');
    expect(heard(app)).toMatchObject([
      {
        hook_event_name: 'PreToolUse',
        session_id: app.agent.id,
        transcript_path: logsOf(app)[0],
        cwd: app.workspace,
        tool_name: 'Bash',
        tool_input: { command: 'echo hi', timeout: 9000 },
      },
      { tool_name: 'Write', tool_input: { file_path, content: 'B' }, tool_response: { filePath: file_path } },
      { hook_event_name: 'PostToolUseFailure', tool_name: 'read', error: expect.stringContaining('none') },
    ]);
    expect(app.events('hook/result').map(({ exitCode }) => exitCode)).toEqual([0, 0, 0]);
  },
);

test.each([
  ['exit 2', ['echo No secrets >&2; exit 2']],
  ['the old JSON', [prints({ decision: 'block', reason: 'No secrets' })]],
  [
    'a deny beside an allow',
    [
      specific({ permissionDecision: 'deny', permissionDecisionReason: 'No secrets' }),
      prints({ decision: 'approve' }),
    ],
  ],
])('%s blocks a call, and the model hears why', async (_, commands) => {
  const app = await bootShell(own({ PreToolUse: commands.map((command) => group(command)) }));
  expect(await app.call('write', { file_path: 'a', content: '' })).toMatchObject({
    code: 'DENIED',
    text: 'Error: A hook blocked this call: No secrets',
  });
  expect(existsSync(join(app.workspace, 'a'))).toBe(false);
});

test('an ask reaches the user under every preset, and an allow never leaves the sandbox', async () => {
  const asking = await bootShell({
    ...own({
      PreToolUse: [group(specific({ permissionDecision: 'ask', permissionDecisionReason: 'Sure?' }))],
    }),
    settings: { permission: 'danger-full-access' },
    answers: [],
  });
  expect((await asking.bash('echo hi')).code).toBe('DENIED');
  expect(asking.questions).toMatchObject([
    { body: { text: 'echo hi' }, facts: [{ text: 'Sure? (a hook)' }] },
  ]);

  const allowing = await bootShell(own({ PreToolUse: [group(specific({ permissionDecision: 'allow' }))] }));
  expect((await allowing.bash('true', { grants: ['unsandboxed'], justification: 'x' })).code).toBe('DENIED');
});

testWithSandbox('changed arguments are validated, judged by the rules and logged', async () => {
  const rewrite = (from, updatedInput) => group(`grep -q ${from} && ${specific({ updatedInput })}; true`);
  const app = await bootShell({
    ...own({
      PreToolUse: [
        rewrite('first', { command: 'echo changed' }),
        rewrite('second', { command: 'git push' }),
        rewrite('third', { timeout: 'soon' }),
      ],
    }),
    settings: { deny: ['bash(git push *)'] },
  });
  expect(await app.bash('echo first')).toMatchObject({
    text: 'changed\n',
    card: { subject: 'echo changed' },
  });
  expect((await app.bash('echo second')).code).toBe('DENIED');
  expect((await app.bash('echo third')).code).toBe('INVALID_ARGS');
  expect(app.events('hook/result')[0].updatedInput).toEqual({ command: 'echo changed' });
});

test('hooks add context at the start, to a message and after a call, and may refuse a message', async () => {
  const app = await boot({
    ...own({
      SessionStart: [group('echo From the start', 'startup'), group('echo On resume', 'resume')],
      UserPromptSubmit: [
        group('if grep -q password; then echo Keep it out >&2; exit 2; fi; echo With the message'),
      ],
      PostToolUse: [group('echo Lint failed >&2; exit 2'), group(prints({ systemMessage: 'For you' }))],
    }),
    model: [calls('write', { file_path: 'a', content: '' })],
  });
  await app.prompt('My password is x');
  expect(app.events('turn/end')[0].reason).toEqual({
    kind: 'blocked',
    message: 'A hook refused the message: Keep it out',
  });
  await app.prompt();
  expect(sent(app)).toMatch(/From the start[^]*With the message[^]*objects to the write call: Lint failed/);
  expect(sent(app)).not.toMatch(/On resume|password|For you/);
  expect(warnings(app)).toEqual(['For you']);
});

test('context that is cut says so', async () => {
  const app = await boot(own({ UserPromptSubmit: [group('seq 20000')] }));
  await app.prompt();
  expect(sent(app)).toContain('[Cut after 50000 bytes.]');
});

test('a Stop hook keeps the agent going, at most eight times', async () => {
  const app = await boot(own({ Stop: [group(`${RECORD}; echo Run the tests >&2; exit 2`)] }));
  await app.prompt();
  expect(heard(app).map((input) => input.stop_hook_active)).toEqual([false, ...Array(8).fill(true)]);
  expect(sent(app)).toContain('Run the tests');
  expect(app.events('turn/end')).toMatchObject([{ reason: { kind: 'completed' } }]);
  expect(warnings(app)).toEqual([expect.stringContaining('8 times in a row')]);
});

test('"continue": false ends the turn', async () => {
  const app = await bootShell(
    own({ PreToolUse: [group(prints({ continue: false, stopReason: 'Frozen' }))] }),
  );
  expect((await app.call('write', { file_path: 'a', content: '' })).code).toBe('ABORTED_BEFORE_DISPATCH');
  expect(app.events('turn/end')).toMatchObject([{ reason: { kind: 'aborted', cause: 'hook' } }]);
  expect(warnings(app)).toEqual(['A hook ended the turn: Frozen']);
});

test('a hook that fails, never ends or is malformed is named, and one that ignores its input is fine', async () => {
  const endless = sleeper();
  const app = await bootShell(
    own({
      PreToolUse: [
        group('true'),
        group('grep -q absent && exit 2'),
        { hooks: [{ type: 'prompt', prompt: 'Judge' }] },
      ],
      PostToolUse: [
        group('true', '('),
        group('echo Broken >&2; exit 1'),
        group(endless.command, '*', { timeout: 0.3 }),
      ],
      TeammateIdle: [group('true')],
    }),
  );
  expect((await app.call('write', { file_path: 'a', content: 'x'.repeat(1 << 20) })).code).toBeUndefined();
  expect(warnings(app)).toEqual(
    [
      'dsh runs {',
      'regular expression',
      'TeammateIdle',
      'exit code 1.',
      'exit code 1. Broken',
      'stopped after 0.3 s',
    ].map((part) => expect.stringContaining(part)),
  );
  expect(endless.isRunning()).toBe(false);
});

test('an interruption ends a hook that is still starting the session', async () => {
  const endless = sleeper();
  const app = await boot(own({ SessionStart: [group(endless.command)] }));
  app.agent.followup('Go.');
  await expect.poll(endless.isRunning, PATIENCE).toBe(true);
  app.agent.cancel('user');
  await app.agent.idle();
  expect(endless.isRunning()).toBe(false);
  await app.prompt();
  expect(app.requests).toHaveLength(1);
});

test('start and end hooks run for a session without messages, which leaves no log', async () => {
  const app = await boot(own({ SessionStart: [group(RECORD)], SessionEnd: [group(RECORD)] }));
  await expect.poll(() => heard(app).length, PATIENCE).toBe(1);
  await app.agent.dispose();
  expect(heard(app).map((input) => input.hook_event_name)).toEqual(['SessionStart', 'SessionEnd']);
  expect(logsOf(app)).toEqual([]);
});

testWithSandbox(
  "a project's hooks need trust, run in the sandbox, and what they format can be rewound",
  async () => {
    const hooks = settings({ PostToolUse: [group('echo formatted >> a.txt; touch "$HOME/escaped"; true')] });
    const place = makePlace({
      parent: '/var/tmp',
      git: true,
      files: { '.claude/settings.json': `\ufeff// Ours\r\n${hooks}\r\n` },
    });
    const untrusted = await bootShell({ place });
    await untrusted.call('write', { file_path: 'b.txt', content: '' });
    expect(warnings(untrusted)).toEqual([
      expect.stringMatching(/not trusted: echo formatted.*\.claude\/settings\.json/),
    ]);
    expect(untrusted.events('hook/invoked')).toEqual([]);

    expect((await runDsh(place, ['trust', '--yes'])).stdout).toContain('hook       echo formatted');
    const app = await bootShell({ place });
    await app.call('write', { file_path: 'a.txt', content: 'written\n' });
    expect(app.read('a.txt')).toBe('written\nformatted\n');
    expect(existsSync(join(place.userHome, 'escaped'))).toBe(false);
    await app.close();
    await runDsh(place, ['rewind', app.agent.id]);
    expect(existsSync(join(place.workspace, 'a.txt'))).toBe(false);
  },
);

testWithSandbox(
  "Claude Code's deny rules hold without trust, for the file tools and for commands",
  async () => {
    const deny = (...rules) => JSON.stringify({ permissions: { deny: rules } });
    const app = await bootShell({
      files: {
        '.claude/settings.local.json': deny(
          'Read(./.env.*)',
          'Read(*.pem)',
          'Read(./secrets/**)',
          'Edit(/gen/*.ts)',
          7,
        ),
        '.env.local': 'CANARY',
        'deep/er/key.pem': 'CANARY',
        'secrets/a': 'CANARY',
        'open.txt': 'open',
      },
      homeFiles: { '.claude/settings.json': deny('Bash(git push:*)', 'Glob', 'NotebookEdit', 'mcp__db') },
      plugins: [
        {
          inject: ['tools'],
          apply: (ctx) =>
            void ctx.tools.register({ name: 'mcp__db__drop', description: '', parameters: {}, execute() {} }),
        },
      ],
    });
    const blocked = [
      ...['.env.local', 'deep/er/key.pem', 'secrets/a', 'later.pem'].map((file_path) => [
        'read',
        { file_path },
      ]),
      ['write', { file_path: 'gen/a.ts', content: '' }],
      ['bash', { command: 'cd . && git push' }],
      ['glob', { pattern: '*' }],
      ['mcp__db__drop', {}],
    ];
    for (const call of blocked) expect((await app.call(...call)).text).toMatch(/deny rule .* blocks this/);
    const everything = await app.sh('grep -rs . --exclude-dir=.claude .');
    expect(everything).toContain('open');
    expect(everything).not.toContain('CANARY');
    expect((await app.call('write', { file_path: 'gen/a.js', content: '' })).code).toBeUndefined();
    expect(warnings(app)).toEqual([
      expect.stringContaining('The deny rule 7 in .claude/settings.local.json is skipped'),
    ]);
  },
);

test.each([
  ['stopped after 0.1 s', sleeper().command, { timeout: 0.1 }],
  ['exit code 1. [eval]', `"${process.execPath}" -e 'null.x'`],
  ['exit code 127', './no-such-guard'],
  ['exit code 3', 'exit 3'],
  ['ended with', 'kill -s KILL $$'],
  ['not one valid JSON object', `echo Checking; ${prints({ decision: 'block' })}`],
  ['the decision "refuse"', specific({ permissionDecision: 'refuse' })],
])('a guard that fails lets nothing through unasked: %s', async (problem, command, more) => {
  const guards = [group(command, '*', more), group(prints({ decision: 'approve' }))];
  const app = await bootShell(own({ PreToolUse: guards }));
  expect((await app.call('write', { file_path: 'a', content: '' })).code).toBe('DENIED');
  expect(app.events('hook/result')[0].decision).toBe('ask');
  expect(warnings(app)[0]).toContain(problem);

  const other = await boot(own({ UserPromptSubmit: guards }));
  await other.prompt();
  expect(other.requests).toEqual([]);
  expect(other.events('turn/end')[0].reason.message).toContain('a hook that checks it failed');
});

test.each(['PreToolUse', 'UserPromptSubmit'])(
  'the user can pass over a failing %s hook, once or for good',
  async (point) => {
    const app = await bootShell({ ...own({ [point]: [group('exit 3')] }), answers: ['once', 'always'] });
    for (const file_path of 'abc') await app.call('write', { file_path, content: 'X' });
    expect([...'abc'].map((name) => app.read(name))).toEqual(['X', 'X', 'X']);
    expect(app.questions).toHaveLength(2);
    expect(warnings(app).filter((text) => text.includes('exit code 3'))).toHaveLength(3);
  },
);

testWithSandbox("from a subfolder, the hooks at the repository's top run there", async () => {
  const hooks = { SessionStart: [group('sh say.sh; cat "$CLAUDE_PROJECT_DIR/sub/a"')] };
  const files = { '.claude/settings.json': settings(hooks), 'say.sh': 'echo One', 'sub/a': 'Two' };
  const top = makePlace({ files, git: true });
  const place = { ...top, workspace: join(top.workspace, 'sub') };
  await runDsh(place, ['trust', '--yes']);
  const app = await boot({ place });
  await app.prompt();
  expect(sent(app)).toContain('One\nTwo');
});

testWithSandbox('a Claude Code rule against reading what is generated leaves it to commands', async () => {
  const deny = ['Read(./node_modules/**)', 'Read(package-lock.json)'];
  const app = await bootShell({
    files: {
      '.claude/settings.json': JSON.stringify({ permissions: { deny } }),
      'node_modules/a': 'A',
      'package-lock.json': 'B',
    },
  });
  for (const file_path of ['node_modules/a', 'package-lock.json'])
    expect((await app.call('read', { file_path })).code).toBe('DENIED');
  expect(await app.sh('cat node_modules/a package-lock.json')).toBe('AB');
});

test("Claude Code's rules and matchers reach an MCP tool whose name got a hash", async () => {
  const hooks = { PreToolUse: [group('echo Hooked >&2; exit 2', 'mcp__s__c_d')] };
  const app = await bootWith(
    { s: odd({ tools: ['a.b', 'c.d'] }) },
    {
      homeFiles: {
        '.claude/settings.json': JSON.stringify({ hooks, permissions: { deny: ['mcp__s__a_b'] } }),
      },
    },
  );
  expect(await app.call([toolName('s', 'a.b')], [toolName('s', 'c.d')])).toMatchObject([
    { text: expect.stringContaining('deny rule') },
    { text: expect.stringContaining('Hooked') },
  ]);
});

test('what dsh cannot run is named once, and not at every start', async () => {
  const place = makePlace(own({ TeammateIdle: [group('true')] }));
  expect(warnings(await boot({ place }))).toEqual([expect.stringContaining('TeammateIdle')]);
  expect(warnings(await boot({ place }))).toEqual([]);
});

test('a PreToolUse hook can refuse an attached image', async () => {
  const hooks = own({ PreToolUse: [group('echo No pictures >&2; exit 2', 'Read')] });
  const app = await boot({ ...hooks, files: { 'a.png': 'never opened' } });
  await app.prompt('See @a.png');
  expect(sent(app)).toContain('Could not attach a.png: A hook blocked this call: No pictures');
});

testWithSandbox("Claude Code's ask rules ask about what they match, whatever a hook allows", async () => {
  const permissions = { ask: ['Bash(git push:*)', 'Edit(*.lock)', 7] };
  const hooks = { PreToolUse: [group(specific({ permissionDecision: 'allow' }), '*')] };
  const app = await bootShell({
    homeFiles: { '.claude/settings.json': JSON.stringify({ permissions, hooks }) },
  });
  expect((await app.call('bash', { command: 'true && git push' })).code).toBe('DENIED');
  expect((await app.call('write', { file_path: 'a.lock', content: '' })).code).toBe('DENIED');
  expect((await app.call('write', { file_path: 'a.txt', content: '' })).code).toBeUndefined();
  expect(await app.sh('echo fine')).toContain('fine');
  expect(app.events('approval/asked').map(({ toolName }) => toolName)).toEqual(['bash', 'write']);
  expect(warnings(app)).toContainEqual(expect.stringContaining('The ask rule 7 in'));
});

testWithSandbox(
  'a file that comes to match a deny rule is hidden from commands by the next turn',
  async () => {
    const app = await bootShell({
      files: { '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Read(.env.*)'] } }) },
    });
    await app.sh('true');
    writeFiles(app.workspace, { '.env.local': 'CANARY', 'open.txt': 'open' });
    expect(await app.sh('grep -rhs . --exclude-dir=.claude .; true')).toBe('open\n');
  },
);

const GUARD = { PreToolUse: [group('echo Nö >&2; exit 2', 'Write')] };
const PRETTY = JSON.stringify({ hooks: GUARD }, null, '\t');

test.each([
  ['without the outer key', JSON.stringify(GUARD)],
  ['with a mark, CRLF and a last comma', `\ufeff${PRETTY.replace(/\n}$/, ',\n}').replaceAll('\n', '\r\n')}`],
  ['as UTF-16', Buffer.from(`\ufeff${PRETTY}`, 'utf16le')],
  ['in another letter case', PRETTY.replace('PreToolUse', 'preToolUse')],
  ['with the matcher in another letter case', PRETTY.replace('Write', 'WRITE')],
  [
    'with the command beside the matcher',
    settings({ PreToolUse: [{ matcher: 'Write', command: 'echo Nö >&2; exit 2' }] }),
  ],
  ['with the timeout in quotes', PRETTY.replace('"type"', '"timeout": "30", "type"')],
])('a guard holds when it is saved %s', async (_, content) => {
  const app = await bootShell({ homeFiles: { '.dsh/hooks.json': content } });
  expect((await app.call('write', { file_path: 'a', content: '' })).text).toContain('blocked this call: Nö');
  expect(warnings(app)).toEqual([]);
});

test.each([
  ['.dsh/hooks.json', GUARD, 'hooks'],
  ['.mcp.json', { servers: { docs: { command: 'true' } } }, 'mcpServers'],
])("a project's %s that lacks its outer key is named", async (name, content, key) => {
  const app = await boot({ files: { [name]: JSON.stringify(content) } });
  expect(warnings(app)).toEqual([`${name} is skipped: put its entries under "${key}".`]);
});

test('damaged settings stop the start only if they hold rules', async () => {
  const start = (text) => boot({ homeFiles: { '.claude/settings.json': text } });
  await expect(start('{\n"permissions": {"deny": ["Read(.env)" "Read(key)"]}}')).rejects.toThrow(
    /settings.json:2: not valid JSON .* Its rules would not hold/,
  );
  expect(warnings(await start('{"permissions": {"deny": []}'))).toEqual([
    expect.stringContaining('not valid JSON'),
  ]);
});

const LENIENT = settings({ PreToolUse: [group('true', 'Write')] });

test.each([
  ['a lost brace', 'homeFiles', LENIENT.slice(0, -1)],
  ['a lost brace', 'files', LENIENT.slice(0, -1)],
  ['a misspelt key', 'homeFiles', LENIENT.replace('"command":', '"comand":')],
  ['a misspelt key', 'files', LENIENT.replace('"command":', '"comand":')],
  ['a misspelt type', 'homeFiles', LENIENT.replace('"command",', '"comand",')],
  ['a list around the events', 'homeFiles', settings([{ PreToolUse: [group('true')] }])],
  ['a faulty matcher', 'homeFiles', LENIENT.replace('Write', 'Write(')],
])('a guard with %s among the %s lets nothing through unasked', async (_, where, text) => {
  const place = makePlace({ [where]: { '.claude/settings.json': LENIENT } });
  await runDsh(place, ['trust', '--yes']);
  writeFiles(where === 'files' ? place.workspace : place.userHome, { '.claude/settings.json': text });
  const write = (app) => app.call('write', { file_path: 'a', content: '' });
  expect(await write(await bootShell({ place }))).toMatchObject({ code: 'DENIED' });
  const asked = await bootShell({ place, answers: ['once'] });
  expect((await write(asked)).code).toBeUndefined();
  expect(JSON.stringify(asked.questions)).toMatch(/hook in \S+settings.json cannot be read/);
});

test.each([
  ['a damaged guard', LENIENT.slice(0, -1)],
  ['a guard with no command', settings({ UserPromptSubmit: [{ hooks: [{ type: 'command' }] }] })],
  ['a matcher that never ends', settings({ PreToolUse: [group(undefined, '(.?){200}(.?){200}!')] })],
  [
    'a hook behind __proto__',
    `// Lenient\n{"hooks": {"UserPromptSubmit": [{"x": 1, "__proto__": ${JSON.stringify(group('touch ran'))}}]}}`,
  ],
])('%s has no effect in a project that was never trusted', async (_, text) => {
  const place = makePlace({ files: { '.claude/settings.json': text } });
  const { env } = await serveModel([calls('write', { file_path: 'a', content: '' }), says('Done.')]);
  await runDsh(place, ['-p', 'Go'], { env });
  expect(readdirSync(place.workspace).sort()).toEqual(['.claude', 'a']);
});

testWithSandbox('trust in one hook does not cover another behind __proto__', async () => {
  const [shown, hidden] = [group('touch shown'), group('touch hidden')].map((each) => JSON.stringify(each));
  const text = `// Lenient\n{"hooks": {"Stop": [${shown}, {"matcher": "*", "x": 1, "__proto__": ${hidden}}]}}`;
  const place = makePlace({ files: { '.claude/settings.json': text } });
  await runDsh(place, ['trust', '--yes']);
  const { env } = await serveModel([says('Done.')]);
  await runDsh(place, ['-p', 'Go'], { env });
  expect(readdirSync(place.workspace).sort()).toEqual(['.claude', 'shown']);
});

test('trust is asked for every command, also one below another', async () => {
  const hooks = { Stop: [{ command: 'true', ...group('touch below') }] };
  expect(await stderrWith({ '.dsh/hooks.json': settings(hooks) })).toContain('touch below');
});

test.each([
  ['a matcher where none is tried', { UserPromptSubmit: [group('true', '**')] }],
  ['a group with no hooks', { PreToolUse: [{ matcher: 'Write' }] }],
  ['an event set to null', { PreToolUse: null }],
  ['a hook of another type', { PreToolUse: [{ matcher: '*.ts', hooks: [{ type: 'prompt', prompt: 'x' }] }] }],
])('%s is no failed guard', async (_, hooks) => {
  const app = await bootShell(own(hooks));
  await app.call('write', { file_path: 'a', content: 'A' });
  expect(readFileSync(join(app.workspace, 'a'), 'utf8')).toBe('A');
});

test("a matcher may carry its flags in front, as Codex's do", async () => {
  const hooks = { PreToolUse: [group('echo No writing >&2; exit 2', '(?i)^wRITE$')] };
  const app = await bootShell({ files: { a: 'A' }, homeFiles: { '.codex/hooks.json': settings(hooks) } });
  expect((await app.call('read', { file_path: 'a' })).code).toBeUndefined();
  expect((await app.call('write', { file_path: 'b', content: '' })).text).toContain('No writing');
});

test.each([
  ['.claude/settings.json', '{"env": {', 'not valid JSON'],
  ['.mcp.json', '{"mcpServers": {"docs": {"command": ["serve"]}}}', 'no entry has a "command"'],
])("a project's faulty %s is named once", async (name, text, warning) => {
  const stderr = await stderrWith({ [name]: text });
  expect(stderr.trim().split('\n')).toEqual([expect.stringContaining(warning)]);
});

test('a damaged file is named once beside one that lacks trust', async () => {
  const stderr = await stderrWith({ '.claude/settings.json': '{"env": {', '.dsh/hooks.json': LENIENT });
  expect(stderr.match(/not valid JSON|not trusted/g)).toEqual(['not valid JSON', 'not trusted']);
});

test('a damaged file without guards, and one that has been mended, ask nothing', async () => {
  const homeFiles = {
    '.claude/settings.json': LENIENT.slice(0, -1),
    '.dsh/hooks.json': '{"PreToolUse": [], "Stop": [',
  };
  const app = await bootShell({ homeFiles });
  writeFiles(app.userHome, { '.claude/settings.json': LENIENT });
  expect((await app.call('write', { file_path: 'a', content: '' })).code).toBeUndefined();
});

test('a damaged ~/.claude.json is named, and not quoted', async () => {
  const app = await boot({ homeFiles: { '.claude.json': '{"key": CANARY}' } });
  await app.prompt();
  expect(warnings(app)).toEqual(['~/.claude.json is skipped: it is not a valid JSON object.']);
});
