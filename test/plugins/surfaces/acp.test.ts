import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { expect, test, vi } from 'vitest';
import { protocolProblems } from '../../support/acp-schema.ts';
import { runDsh } from '../../support/command.ts';
import { openEditor } from '../../support/editor.ts';
import { remoteServer } from '../../support/mcp.ts';
import { calls, callsAll, says } from '../../support/script.ts';
import { commandLines } from '../../support/shell.ts';

const never = () => new Promise(() => {});
const until = (check) => vi.waitFor(check, 10_000);
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const FILESYSTEM = join(process.cwd(), 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
const toolPlugin = (name, extra = '') =>
  `export default { inject: ['tools'], apply: (ctx) => ctx.tools.register({ name: '${name}', description: '.',
     parameters: { type: 'object' }, execute: () => (console.log('noise'), '${name} ran'), ${extra} }) };`;

test('a turn streams its words, calls, plan and usage, and loading it tells the same', async () => {
  const editor = await openEditor(
    [
      calls('read', { file_path: 'a.js' }, { reasoning: 'Let me look.' }),
      callsAll(
        ['edit', { file_path: 'a.js', old_string: 'two', new_string: '2' }],
        ['bash', { command: 'cat a.js; exit 3' }],
        ['todo_write', { todos: [{ content: 'Test', status: 'in_progress' }] }],
      ),
      says('It is fixed now.', {
        chunkChars: 4,
        before: (chunk) => chunk.includes('now.') && until(() => expect(editor.said()).not.toBe('')),
      }),
    ],
    { files: { 'a.js': 'one\ntwo\n' } },
  );
  const { sessionId, prompt, call } = await editor.session();
  expect(await prompt('Fix it.')).toBe('end_turn');
  const path = join(editor.place.workspace, 'a.js');
  const shown = [
    { title: 'Read a.js', kind: 'read', status: 'completed', locations: [{ path }] },
    { kind: 'edit', content: [{ type: 'diff', path, oldText: 'one\ntwo\n', newText: 'one\n2\n' }] },
    {
      kind: 'execute',
      status: 'failed',
      content: [{ content: { text: expect.stringContaining('```\none\n2') } }],
    },
    { status: 'completed' },
  ];
  expect(editor.toolCalls()).toMatchObject(shown);
  expect(editor.updates('tool_call')[2]).toMatchObject({ kind: 'execute', status: 'in_progress' });
  expect([editor.said('agent_thought_chunk'), editor.said()]).toEqual(['Let me look.', 'It is fixed now.']);
  expect(editor.updates('agent_message_chunk').length).toBeGreaterThan(1);
  expect(editor.updates('plan')).toMatchObject([{ entries: [{ content: 'Test', status: 'in_progress' }] }]);
  expect(editor.updates('usage_update').at(-1).used).toBeGreaterThan(0);
  expect(editor.updates('user_message_chunk')).toEqual([]);
  await call('close');

  const next = await openEditor([says('Yes.')], { place: editor.place });
  const cwd = editor.place.workspace;
  for (const filter of [{}, { cwd }])
    expect((await next.agent.request('session/list', filter)).sessions).toMatchObject([
      { sessionId, cwd, title: 'Fix it.' },
    ]);
  await next.session({ sessionId }, 'session/resume');
  expect(next.said()).toBe('');
  const loaded = await next.session({ sessionId }, 'session/load');
  expect(next.toolCalls()).toMatchObject(shown);
  expect([next.said('user_message_chunk'), next.said()]).toEqual(['Fix it.', 'It is fixed now.']);
  await loaded.prompt('Sure?');
  expect(next.toldModel()).toContain('It is fixed now.');
  expect((await runDsh(editor.place, ['log', 'verify'])).code).toBe(0);
  await loaded.call('delete');
  expect((await next.agent.request('session/list', {})).sessions).toEqual([]);
});

test('a permission is denied, given once, and given for always, on the call that needs it', async () => {
  const homeFiles = { '.dsh/plugins/risky.js': toolPlugin('risky', 'needsApproval: true') };
  const editor = await openEditor([...Array(4).fill(calls('risky', {})), says('Done.')], {
    homeFiles,
    answers: ['deny', 'once', 'always'],
  });
  await (await editor.session()).prompt('Go.');
  expect(editor.asked[0].options.map(({ kind }) => kind)).toEqual([
    'allow_once',
    'allow_always',
    'reject_once',
  ]);
  const shown = editor.toolCalls();
  expect(editor.asked.map(({ toolCall }) => toolCall.toolCallId)).toEqual(
    shown.slice(0, 3).map((each) => each.toolCallId),
  );
  expect(shown.map(({ status }) => status)).toEqual(['failed', 'completed', 'completed', 'completed']);
  expect(editor.output.stdout).not.toContain('noise');
  await until(() => expect(editor.output.stderr).toBe('noise\n'.repeat(3)));
});

test('cancelling ends a turn that waits for permission, and the next prompt may follow at once', async () => {
  const editor = await openEditor(
    [
      calls('write', {
        file_path: 'a',
        content: 'A',
        sandbox_permissions: 'workspace-write',
        justification: 'Asked.',
      }),
      says('Back.'),
    ],
    {
      args: ['--permission', 'read-only'],
      answers: [never],
    },
  );
  const { prompt, cancel } = await editor.session();
  const turn = prompt('Write.');
  await until(() => expect(editor.asked).toHaveLength(1));
  expect(editor.asked[0].toolCall.content.at(-1)).toMatchObject({ type: 'diff', newText: 'A\n' });
  void cancel();
  expect(await Promise.all([turn, prompt('Again.')])).toEqual(['cancelled', 'end_turn']);
  expect(editor.toolCalls()).toMatchObject([{ kind: 'edit', status: 'failed' }]);
  expect(existsSync(join(editor.place.workspace, 'a'))).toBe(false);
});

test.each([
  ['a permission request', {}, '1', /selected[^A-Z]*Blue/],
  ['a form', { elicitation: { form: {} } }, { choice: '1' }, /selected[^A-Z]*Blue/],
  ["a form's text", { elicitation: { form: {} } }, { text: 'Teal' }, /custom[^A-Z]*Teal/],
  ["a form's ticks", { elicitation: { form: {} } }, { choice: ['0', '1'] }, /selected[^A-Z]*Red[^A-Z]*Blue/],
])('a question is answered through %s', async (_, capabilities, answer, told) => {
  const multi_select = Array.isArray(answer.choice);
  const questions = [
    { id: 'q', question: 'Which?', multi_select, options: [{ label: 'Red' }, { label: 'Blue' }] },
  ];
  const editor = await openEditor([calls('ask_user_question', { questions })], {
    capabilities,
    answers: [answer],
  });
  await (await editor.session()).prompt('Ask.');
  expect(editor.toldModel()).toMatch(told);
  expect(editor.toolCalls().filter(({ status }) => status !== 'completed')).toEqual([]);
});

test('modes and models switch, and an approved plan switches the mode back', async () => {
  const editor = await openEditor([calls('exit_plan_mode', { plan: '# Steps' })], { answers: ['yes'] });
  const { modes, configOptions, call, prompt } = await editor.session();
  expect(modes.currentModeId).toBe('workspace-write');
  const other = configOptions.find(({ id }) => id === 'model').options.at(-1).value;
  await call('set_mode', { modeId: 'plan' });
  const changed = await call('set_config_option', { configId: 'model', value: other });
  expect(changed.configOptions.slice(0, 2).map(({ currentValue }) => currentValue)).toEqual(['plan', other]);
  await prompt('Plan it.');
  expect(`deepseek/${editor.model.requests[0].model}`).toBe(other);
  expect(editor.said()).toContain('# Steps');
  expect(editor.updates('current_mode_update').at(-1).currentModeId).toBe('workspace-write');
  await expect(call('set_mode', { modeId: 'wild' })).rejects.toThrow(/no mode "wild".*read-only/);
});

test("slash commands are listed and run, the user's own too", async () => {
  const editor = await openEditor([says('Hello.')], {
    files: { '.dsh/commands/greet.md': 'Greet $ARGUMENTS.' },
  });
  const { prompt } = await editor.session();
  expect(await prompt('/greet Ada')).toBe('end_turn');
  expect(editor.toldModel()).toContain('Greet Ada.');
  const { availableCommands } = editor.updates('available_commands_update')[0];
  expect(availableCommands.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['greet', 'compact', 'status']),
  );
  await prompt('/status');
  expect(editor.said()).toContain('workspace-write');
  await expect(prompt('/gret')).rejects.toThrow('greet');
});

test('a prompt carries images, embedded texts and links to files', async () => {
  const providers = {
    seeing: {
      wire: 'chat',
      baseUrl: '${env:DEEPSEEK_BASE_URL}',
      apiKey: 'k',
      models: { m: { images: true } },
    },
  };
  const editor = await openEditor([], {
    files: { 'my notes.md': 'On disk.', 'other.md': 'Never named.' },
    homeFiles: { '.dsh/config.json': JSON.stringify({ model: 'seeing/m', providers }) },
  });
  const uri = (name) => pathToFileURL(join(editor.place.workspace, name)).href;
  const { prompt } = await editor.session();
  await prompt(
    'Compare',
    { type: 'resource_link', name: 'notes', uri: uri('my notes.md') },
    { type: 'resource', resource: { uri: `${uri('b.js')}#L2:3`, text: 'Unsaved, with @other.md' } },
    { type: 'image', mimeType: 'image/png', data: PIXEL },
  );
  for (const part of ['On disk.', 'b.js:2-3', 'Unsaved', 'data:image/png'])
    expect(editor.toldModel()).toContain(part);
  expect(editor.toldModel()).not.toContain('Never named.');
  await expect(prompt({ type: 'audio', mimeType: 'audio/wav', data: '' })).rejects.toThrow('not audio');
});

test("sessions work in their own folders, with the editor's MCP servers", async () => {
  const write = (text) => calls('bash', { command: `echo ${text} > out` });
  const editor = await openEditor([write('one'), says('.'), write('two'), says('.')]);
  const cwd = join(editor.place.root, 'second');
  mkdirSync(cwd);
  const server = { name: 'disk', command: process.execPath, args: [FILESYSTEM, cwd], env: [] };
  const [first, second] = await Promise.all([
    editor.session(),
    editor.session({ cwd, mcpServers: [server] }),
  ]);
  await first.prompt('Go.');
  await second.prompt('Go.');
  expect([editor.place.workspace, cwd].map((folder) => readFileSync(join(folder, 'out'), 'utf8'))).toEqual([
    'one\n',
    'two\n',
  ]);
  await until(async () => {
    await second.prompt('/mcp');
    expect(editor.said()).toMatch(/disk.*tools/);
  });
  expect(editor.model.requests[0].bytes.toString()).not.toContain('disk');
  await expect(editor.session({ cwd, sessionId: first.sessionId }, 'session/load')).rejects.toThrow(
    'belongs to',
  );
  expect(await first.prompt('Still there?')).toBe('end_turn');
});

test.each([
  ['always', 'own ran', true],
  ['no', 'not trusted', false],
])(
  'a workspace is asked about at the first prompt, and the answer is %s',
  async (answer, sign, isTrusted) => {
    const files = { '.dsh/plugins/own.js': toolPlugin('own') };
    const editor = await openEditor([calls('own', {})], { files, answers: [answer] });
    const { prompt, call, sessionId } = await editor.session();
    await call('set_mode', { modeId: 'danger-full-access' });
    await prompt('Go.');
    expect(editor.updates('current_mode_update').at(-1).currentModeId).toBe('danger-full-access');
    await prompt('Again.');
    expect(editor.asked).toHaveLength(1);
    expect(JSON.stringify(editor.asked[0])).toContain('.dsh/plugins/own.js');
    expect(editor.toldModel() + editor.said()).toContain(sign);
    expect(new Set(editor.heard.map(({ of }) => of))).toEqual(new Set([sessionId]));
    expect((await runDsh(editor.place, ['trust'])).stdout.includes('Already trusted')).toBe(isTrusted);
  },
);

test('a missing key asks for authentication, which the offered command gives', async () => {
  const editor = await openEditor([], { env: {}, capabilities: { auth: { terminal: true } } });
  await expect(editor.session()).rejects.toMatchObject({
    code: -32000,
    message: expect.stringContaining('dsh login'),
  });
  const login = ['acp', ...editor.hello.authMethods[0].args];
  const env = { DEEPSEEK_BASE_URL: editor.model.url };
  expect((await runDsh(editor.place, login, { env, stdin: 'sk-test-not-a-real-key' })).code).toBe(0);
  await expect(editor.session()).resolves.toHaveProperty('sessionId');
});

test('each way that a turn ends has its stop reason or error, and bad requests are named', async () => {
  const failure = (status, message) => ({ status, body: { error: { message } } });
  const editor = await openEditor(
    [
      says('Cut', { finish: 'length' }),
      failure(400, 'Too odd'),
      failure(401, 'Bad key'),
      ...Array(9).fill(calls('glob', { pattern: '*' })),
    ],
    { args: ['--max-steps', '5'] },
  );
  const { prompt } = await editor.session();
  expect(await prompt('One.')).toBe('max_tokens');
  await expect(prompt('Two.')).rejects.toThrow('Too odd');
  await expect(prompt('Three.')).rejects.toMatchObject({ code: -32000 });
  expect(await prompt('Four.')).toBe('max_turn_requests');
  await expect(editor.session({ cwd: 'project' })).rejects.toThrow('absolute');
  await expect(editor.session({ cwd: '/no/such/folder' })).rejects.toThrow('no folder');
  await expect(editor.session({ sessionId: 'nothing' }, 'session/load')).rejects.toMatchObject({
    code: -32002,
  });
});

test.each([
  ['closes the pipe', (child) => child.stdin.end(), 0],
  ['sends SIGTERM', (child) => child.kill('SIGTERM'), 143],
])('when the editor %s, no process is left and the log is whole', async (_, leave, code) => {
  const command = `sleep 9${process.pid}${code}`;
  const editor = await openEditor([calls('bash', { command })]);
  const { root } = editor.place;
  const server = { name: 'disk', command: process.execPath, args: [FILESYSTEM, root], env: [] };
  const { prompt } = await editor.session({ mcpServers: [server] });
  const left = () => commandLines().filter((line) => line === command || line.endsWith(`index.js ${root}`));
  prompt('Wait.').catch(() => {});
  await until(() => expect(left()).toHaveLength(2));
  leave(editor.child);
  expect(await editor.done).toMatchObject({ code, stderr: '' });
  await until(() => expect(left()).toEqual([]));
  expect((await runDsh(editor.place, ['sessions', 'export', 'Wait.', '--format', 'jsonl'])).stdout).toContain(
    '"aborted"',
  );
});

test('malformed messages are refused, and the session goes on', async () => {
  const editor = await openEditor([says('Here.')]);
  const { call, prompt } = await editor.session();
  await new Promise((resolve) => editor.child.stdin.write(`nope\n"${'x'.repeat(32 << 20)}"\n`, resolve));
  await expect(call('prompt', { prompt: [{ type: 'text', text: 5 }] })).rejects.toMatchObject({
    code: -32602,
  });
  expect(await prompt('There?')).toBe('end_turn');
  expect(editor.output.stdout).toMatch(/-32700[^]*A line may have at most/);
});

test("a subagent's calls show and are asked about, and its words do not", async () => {
  const delegate = calls('subagent', { description: 'Help', prompt: 'Risk it.', run_in_background: false });
  const editor = await openEditor([delegate, calls('risky', {}), says('For my parent.'), says('Done.')], {
    homeFiles: { '.dsh/plugins/risky.js': toolPlugin('risky', 'needsApproval: true') },
    answers: ['once'],
  });
  expect(await (await editor.session()).prompt('Go.')).toBe('end_turn');
  expect(JSON.stringify(editor.asked)).toMatch(/subagent.{3}Help/i);
  expect(editor.toolCalls()).toMatchObject([
    { status: 'completed' },
    { title: 'risky', status: 'completed' },
  ]);
  expect(editor.said()).toBe('Done.');
});

test("a script's calls show as calls, live and loaded", async () => {
  const code = `await tools.write({ file_path: 'b', content: 'B' }); await tools.risky({});`;
  const editor = await openEditor([calls('run_code', { description: 'Try', code }), says('Done.')], {
    args: ['--agent', 'code'],
    homeFiles: { '.dsh/plugins/risky.js': toolPlugin('risky', 'needsApproval: true') },
    answers: ['deny'],
  });
  const { prompt, sessionId } = await editor.session();
  await prompt('Go.');
  const shown = [
    { status: 'failed' },
    { kind: 'edit', status: 'completed', content: [{ type: 'diff', newText: 'B\n' }] },
    { title: 'risky', status: 'failed' },
  ];
  expect([editor.toolCalls(), editor.said()]).toMatchObject([shown, 'Done.']);
  editor.heard.length = 0;
  await editor.session({ sessionId }, 'session/load');
  expect([editor.toolCalls(), editor.said()]).toMatchObject([shown, 'Done.']);
});

test("a subagent's changes in a worktree show where they are made", async () => {
  const task = { description: 'Help', prompt: 'Write.', isolation: 'worktree', run_in_background: false };
  const editor = await openEditor(
    [calls('subagent', task), calls('write', { file_path: 'b', content: 'B' })],
    {
      git: true,
      files: { a: 'A' },
    },
  );
  await (await editor.session()).prompt('Go.');
  const { content, locations } = editor.toolCalls()[1];
  for (const { path } of [content[0], locations[0]]) expect(readFileSync(path, 'utf8')).toBe('B');
});

test('what an outside agent asks for does not stay pending', async () => {
  const args = [fileURLToPath(new URL('../../support/other-agent.js', import.meta.url))];
  const config = { otherAgents: { codex: { command: process.execPath, args } } };
  const prompt = JSON.stringify([{ ask: 'make' }, { ask: 'make install' }]);
  const editor = await openEditor([calls('subagent_codex', { description: 'Build', prompt })], {
    homeFiles: { '.dsh/config.json': JSON.stringify(config) },
    answers: ['once', 'once', 'deny'],
  });
  await (await editor.session()).prompt('Go.');
  expect(editor.toolCalls().map(({ status }) => status)).toEqual(['completed', 'completed', 'failed']);
});

test('a session has the additional directories, the HTTP servers and the effort that the editor gives', async () => {
  const editor = await openEditor(
    [
      calls('bash', { command: 'echo first; until [ -e go ]; do sleep 0.02; done; echo x > ../extra/out' }),
      calls('mcp__far__echo', { message: 'Hallo' }),
    ],
    { args: ['--allow', 'mcp__far__echo'] },
  );
  const extra = join(editor.place.root, 'extra');
  mkdirSync(extra);
  const { url } = await remoteServer({ token: 'canary' });
  const headers = [{ name: 'Authorization', value: 'Bearer canary' }];
  const { prompt, call, configOptions } = await editor.session({
    additionalDirectories: [extra],
    mcpServers: [{ type: 'http', name: 'far', url, headers }],
  });
  await until(async () => {
    await prompt('/mcp');
    expect(editor.said()).toMatch(/far.*tools/);
  });
  const { value } = configOptions.find(({ id }) => id === 'effort').options.at(-1);
  await call('set_config_option', { configId: 'effort', value });
  const turn = prompt('Go.');
  const progress = () => editor.updates('tool_call_update').filter(({ status }) => !status);
  await until(() => expect(JSON.stringify(progress())).toContain('first'));
  writeFileSync(join(editor.place.workspace, 'go'), '');
  await turn;
  expect(readFileSync(join(extra, 'out'), 'utf8')).toBe('x\n');
  expect(editor.toldModel()).toContain('Echo: Hallo');
  expect(editor.model.requests[0].bytes.toString()).toContain(`"reasoning_effort":"${value}"`);
});

test.each([
  [{ sessionUpdate: 'usage_update', used: 1, size: 2 }, undefined],
  [{ sessionUpdate: 'usage_update', used: '1', size: 2 }, /must be integer/],
  [
    { sessionUpdate: 'tool_call', toolCallId: 'a', title: 'A', locations: [{ path: '/a', row: 1 }] },
    /row is not/,
  ],
  [{ sessionUpdate: 'plan', entries: [], title: 'Of another update' }, /title is not/],
])('the check of every message here finds in %j: %s', (update, problem) => {
  const message = { method: 'session/update', params: { sessionId: 'a', update } };
  expect(protocolProblems([message], new Map())).toEqual(problem ? [expect.stringMatching(problem)] : []);
});

test('an editor that does not read holds up the next step, and loses nothing of a turn or a replay', async () => {
  const text = 'word '.repeat(100_000);
  const editor = await openEditor([calls('glob', { pattern: '*' }, { text }), says('Done.')]);
  const { sessionId, prompt } = await editor.session();
  const held = async (start) => {
    editor.child.stdout.pause();
    const done = start();
    await until(() => expect(editor.model.requests).not.toEqual([]));
    await sleep(500);
    const requests = editor.model.requests.length;
    editor.child.stdout.resume();
    await done;
    return requests;
  };
  expect(await held(() => prompt('Go.'))).toBe(1);
  await held(() => editor.session({ sessionId }, 'session/load'));
  expect(editor.said()).toBe(`${text}Done.`.repeat(2));
});
