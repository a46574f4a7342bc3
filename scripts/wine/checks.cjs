// What Wine can show of the Windows sandbox. It accepts a restricted token and does not enforce it.
const assert = require('node:assert/strict');
const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync } = require('node:fs');
const { createServer } = require('node:net');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { after, test } = require('node:test');

const root = mkdtempSync(join(tmpdir(), 'dsh-wine-'));
const [workspace, notes] = [join(root, 'my project'), join(root, 'notes')];
const hooks = join(workspace, '.git', 'hooks');
mkdirSync(hooks, { recursive: true });
after(() => rmSync(root, { recursive: true, force: true, maxRetries: 10 }));

const { SystemRoot, PATH } = process.env;
const ENTRIES = [
  { path: workspace, effect: 'allow' },
  { path: hooks, effect: 'deny' },
];
const launcherArguments = (argv, entries = ENTRIES) => [
  require.resolve('#windows-launcher'),
  JSON.stringify({ entries, notes }),
  ...argv,
];
const optionsFor = (env) => ({
  cwd: workspace,
  env: { DSH_COMMAND_ENV: JSON.stringify({ SystemRoot, PATH, ...env }) },
  encoding: 'utf8',
  windowsHide: true,
});
const node = (code, ...args) => [process.execPath, '-e', code, ...args];
const launch = (argv, { env, entries } = {}) =>
  spawnSync(process.execPath, launcherArguments(argv, entries), optionsFor(env));

test('arguments, variables, folder, both streams and the exit code pass through', () => {
  const words = ['a b', '', 'say "hi"', 'C:\\a b\\', '\\\\"', 'ünï 日本', '%PATH% & ^', 'two\nlines'];
  const code = `console.log(JSON.stringify([process.argv.slice(1), process.env.GREETING, process.env.DSH_COMMAND_ENV, process.cwd()])); console.error('oops'); process.exitCode = 7`;
  const { status, stdout, stderr } = launch(node(code, ...words), { env: { GREETING: 'héllo' } });
  assert.equal(stderr, 'oops\n');
  assert.deepEqual(JSON.parse(stdout), [words, 'héllo', null, workspace]);
  assert.equal(status, 7);
  assert.deepEqual(readdirSync(notes), []);
});

test('a failure is reported, and nothing runs', () => {
  const entries = [{ path: join(root, 'absent'), effect: 'allow' }];
  const { status, stdout, stderr } = launch(node('console.log("ran")'), { entries });
  assert.deepEqual([status, stdout], [125, '']);
  assert.match(stderr, /access list of .*absent.*GetNamedSecurityInfoW failed with error [23]/);
  assert.match(launch([join(root, 'absent.exe')]).stderr, /CreateProcessAsUserW failed with error 2/);
});

for (const ending of ['the command exits', 'the launcher is killed']) {
  // The grandchild holds a connection for as long as it lives, which is longer than the test may take.
  test(`a detached grandchild ends when ${ending}`, { timeout: 30_000 }, async (t) => {
    const server = createServer();
    t.after(() => server.close());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const grandchild = `net.connect(${server.address().port}, '127.0.0.1'); setTimeout(process.exit, 60000)`;
    const code = `
      child_process.spawn(process.execPath, ['-e', process.argv[1]], { detached: true, stdio: 'ignore' });
      process.stdin.on('data', () => process.exit())`;
    const launcher = spawn(process.execPath, launcherArguments(node(code, grandchild)), optionsFor());
    const [connection] = await once(server, 'connection');
    const closed = new Promise((resolve) =>
      connection
        .on('error', () => {})
        .on('close', resolve)
        .resume(),
    );
    if (ending === 'the command exits') launcher.stdin.write('\n');
    else launcher.kill('SIGKILL');
    await closed;
  });
}

function run(file, ...args) {
  const env = {
    SystemRoot,
    USERPROFILE: root,
    SOME_API_KEY: 'secret',
    DSH_HOME: join(root, 'home'),
    DEEPSEEK_BASE_URL: 'http://127.0.0.1:1',
  };
  const options = { cwd: workspace, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] };
  return spawnSync(process.execPath, [join(__dirname, '../..', file), ...args], options);
}

test("dsh's probe sees that Wine enforces nothing, and dsh refuses to run a command", () => {
  const { status, stderr } = run('bin/dsh.js', 'sandbox', '--allow', 'partial-sandbox', '--', 'echo', 'ran');
  assert.match(stderr, /restricted-token does not work \(it let a command write outside the workspace\)/);
  assert.equal(status, 1);
  assert.match(
    run('bin/dsh.js', 'doctor').stdout,
    /ok +config[^]*fail +sandbox[^]*ok +shell .*powershell\.exe/,
  );
});

test('with the probe skipped, file tools obey the policy and a program runs through the launcher', () => {
  const { stdout, stderr } = run('unprobed/unprobed.js');
  assert.equal(stderr, '');
  const { exit, output, results } = JSON.parse(stdout);
  assert.deepEqual(exit, { code: 0 });
  assert.match(output, /^a note,,.*\\dsh-\w+\n$/);
  assert.match(results[1], /file access denied/);
  assert.ok(!existsSync(join(workspace, '.dsh')));
});
