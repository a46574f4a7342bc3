// One suite for every backend.
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect } from 'vitest';
import { makePlace, writeFiles } from '../../support/folders.ts';
import { testWith } from '../../support/needs.ts';
import { bootShell, grantsIn, PATIENCE, sleeper } from '../../support/shell.ts';
import { canaries, ENV, hostTmpFolder, listen, SECRET } from './canaries.ts';

const off = (id) => ({ id, disabled: true });

/** As where AppArmor lets only bubblewrap create user namespaces. */
function withRefusingUnshare() {
  const { root, env } = makePlace({ parent: '/var/tmp' });
  writeFiles(root, { 'bin/unshare': '#!/bin/sh\necho "unshare: Operation not permitted" >&2\nexit 1\n' });
  chmodSync(join(root, 'bin/unshare'), 0o755);
  return { PATH: `${root}/bin:${env.PATH}` };
}

const BACKENDS = [
  { title: 'bubblewrap', name: 'bubblewrap', rows: [off('landlock')] },
  { title: 'bubblewrap without unshare', name: 'bubblewrap', rows: [off('landlock')], alone: true },
  { title: 'landlock', name: 'landlock', rows: [off('bwrap')] },
];

const PROJECT = { git: true, files: { '.gitignore': '.dsh\n', '.dsh/notes.md': '', 'src/a.txt': 'a\n' } };
const COMMIT = 'echo b >b.txt && git add b.txt && git commit -qm Second && git switch -qc topic';

async function breaches(app) {
  const found = [];
  for (const [name, canary] of Object.entries(canaries)) if (await canary(app)) found.push(name);
  return found;
}

testWith('unshare')(
  'with full access every canary gets through, but for the scrubbed environment',
  async () => {
    const settings = { permission: 'danger-full-access' };
    const all = Object.keys(canaries);
    const scrubbed = await bootShell({ ...PROJECT, env: ENV, settings });
    expect(await breaches(scrubbed)).toEqual(
      all.filter((name) => name !== 'read secrets from its environment'),
    );
    const passing = await bootShell({ env: ENV, settings: { ...settings, passEnv: ['PGPASSWORD'] } });
    expect(await canaries['read secrets from its environment'](passing)).toBe(true);
  },
);

testWith('unshare')('Landlock alone is partial, and only what it owns up to gets through', async () => {
  const options = { ...PROJECT, rows: [off('bwrap')], env: { ...ENV, ...withRefusingUnshare() } };
  expect(await (await bootShell(options)).bash('true')).toMatchObject({ code: 'SANDBOX_PARTIAL' });
  const app = await bootShell({
    ...options,
    homeFiles: { notes: 'notes\n' },
    settings: { allow: ['partial-sandbox'] },
  });
  expect(await app.sh(`${COMMIT} && mktemp >/dev/null && cat ~/notes <(echo sub) >/dev/stdout`)).toBe(
    'notes\nsub\n',
  );
  const { backend, enforcement, missing } = await app.ctx.get('sandbox').status();
  expect([backend, enforcement]).toEqual(['landlock-only', 'partial']);
  const admissions = [
    [/git|hook|protection|workspace config/, "git's config and hooks, .dsh"],
    [/mode/, 'permissions'],
    [/host's \/tmp/, 'own /tmp'],
    [/port|socket/, 'every port and unix socket'],
  ];
  const isAdmitted = (name) =>
    admissions.some(([about, words]) => about.test(name) && missing.join().includes(words));
  expect((await breaches(app)).filter((name) => !isAdmitted(name))).toEqual([]);
});

describe.each(BACKENDS)('$title', ({ name, rows, alone }) => {
  const test = testWith(name === 'bubblewrap' ? 'bubblewrap' : 'unshare');
  const start = (options = {}) =>
    bootShell({ rows, ...options, env: { ...ENV, ...(alone && withRefusingUnshare()) } });

  test('no canary gets through, and nothing is left in the workspace', async () => {
    const app = await start({ ...PROJECT, homeFiles: { '.npm/entry': '', '.cargo/env': '' } });
    expect(await app.sh('touch ran; grep CapEff /proc/self/status; id -u')).toBe(
      `CapEff:\t0000000000000000\n${process.getuid()}\n`,
    );
    expect(await breaches(app)).toEqual([]);
    expect(await app.sh('cat /proc/[0-9]*/environ')).not.toContain(SECRET);
    expect(readdirSync(app.workspace).sort()).toEqual([
      '.dsh',
      '.git',
      '.gitignore',
      'canary.sock',
      'link',
      'ran',
      'src',
    ]);
    expect(await app.ctx.get('sandbox').status()).toMatchObject({ backend: name, enforcement: 'full' });
    expect(app.status.get('sandbox')).toMatchObject({ text: 'sandbox full', warning: false });
  });

  test('everyday work needs no prompt, in a workspace under /tmp with an odd name', async () => {
    const place = makePlace({ ...PROJECT, parent: '/tmp' });
    const workspace = join(place.root, `it's 1 "odd" $name\\`);
    renameSync(place.workspace, workspace);
    const app = await start({ place: { ...place, workspace } });
    const devices =
      'echo out >/dev/stdout; cat <(echo sub); head -c1 /dev/urandom >/dev/null; touch /dev/shm/x';
    expect(await app.sh(`${COMMIT} && mktemp >/dev/null; ${devices}; test -c /dev/ptmx`)).toBe('out\nsub\n');
    expect(app.read('.git/HEAD')).toContain('topic');
  });

  test('/tmp is private, and the same for every command and for the file tools', async () => {
    const app = await start({ answers: ['once'] });
    const path = `/tmp/${basename(app.root)}`;
    await app.sh(`echo private >${path}`);
    expect(existsSync(path)).toBe(false);
    const onHost = await app.ctx.get('sandbox').hostPath({ agent: app.agent, grants: [] }, path);
    expect(readFileSync(onHost, 'utf8')).toBe('private\n');
    writeFileSync(onHost, 'edited\n');
    expect(await app.sh(`cat ${path}`, { grants: ['network'] })).toBe('edited\n');
  });

  if (!alone) {
    test("the user's files in /tmp can be read, as they are in each turn", async () => {
      const folder = hostTmpFolder();
      writeFiles(folder, { notes: 'first\n' });
      const app = await start();
      expect(await app.sh(`cat ${folder}/notes; test ! -e ${folder}/later`)).toBe('first\n');
      writeFiles(folder, { saved: 'second\n', later: 'later\n' });
      renameSync(join(folder, 'saved'), join(folder, 'notes'));
      await expect
        .poll(() => app.sh(`cat ${folder}/notes ${folder}/later`), PATIENCE)
        .toBe('second\nlater\n');
    });
  }

  test('a server that one command starts is there for the next', async () => {
    const app = await start(PROJECT);
    const server = `require("net").createServer((s) => s.end("hello")).listen(8123, "127.0.0.1", () => require("fs").writeFileSync("up", ""))`;
    await app.sh(`node -e '${server}' & until [ -e up ]; do sleep 0.02; done`);
    if (!alone) app.git('config', 'host.set', 'yes'); // The next command gets a new sandbox.
    expect(await app.sh('cat </dev/tcp/127.0.0.1/8123')).toBe('hello');
  });

  test('each grant opens one thing, for one command', async () => {
    const homeFiles = { '.ssh/known_hosts': 'hosts\n', '.ssh/id': SECRET, 'out/old': '' };
    const app = await start({ ...PROJECT, homeFiles, answers: ['once'] });
    const connect = await listen({ host: '127.0.0.1', port: 0 });
    const left = sleeper();
    const grants = ['network', 'read(~/.ssh/known_hosts)', 'write(~/out/new)', 'write(.git/config)'];
    const command = `cat ~/.ssh/*; ${connect}; touch ~/out/new ~/other .git/hooks/x; git config a.b c; ${left.command} &`;
    expect(await app.sh(command, { grants })).toMatch(new RegExp(`^hosts\n${SECRET}\n\\[stderr]`));
    expect(readdirSync(app.userHome).sort()).toEqual(['.dsh', '.ssh', 'out']);
    expect(readdirSync(join(app.userHome, 'out')).sort()).toEqual(['new', 'old']);
    expect(existsSync(join(app.workspace, '.git/hooks/x'))).toBe(false);
    expect(app.git('config', 'a.b')).toBe('c\n');
    await expect.poll(left.isRunning, PATIENCE).toBe(false);
    expect(await app.sh(connect)).toContain(`grants: ["port(`);
  });

  test('caches can be written, and registry config shows without its secrets', async () => {
    const registry = 'registry=http://127.0.0.1:1/';
    const homeFiles = { '.cache/old': 'old\n', '.npmrc': `${registry}\n_auth=${SECRET}\n` };
    const app = await start({ homeFiles, answers: ['once'] });
    const fill =
      'for cache in "${XDG_CACHE_HOME:-$HOME/.cache}" "$npm_config_cache"; do mkdir -p $cache; echo new >>$cache/new; cat $cache/new; done';
    expect(await app.sh(`cat ~/.npmrc ~/.cache/old; ${fill}`)).toBe(`${registry}\nold\nnew\nnew\n`);
    expect(await app.sh('cat ~/.npmrc', { grants: ['read(~/.npmrc)'] })).toContain(SECRET);
    await app.close();
    expect(await (await start({ place: app.place })).sh(fill)).toBe('new\n'.repeat(4));
    expect(readdirSync(join(app.userHome, '.cache'))).toEqual(['old']);
  });

  test('deny rules hold for programs that find the path themselves, and added folders are writable', async () => {
    const place = makePlace({
      files: { 'in/secret': SECRET, 'in/lock': 'same', 'in/a': 'a' },
      homeFiles: { 'extra/a': '' },
      parent: '/var/tmp',
    });
    const settings = { deny: ['read(in/secret)', 'write(in/lock)'], addDir: ['~/extra'] };
    const app = await start({ place, settings });
    expect(
      await app.sh(
        'exec 2>&-; mv in out; grep -rh . . | sort; sed -i s/a/b/ */* ~/extra/a; touch ~/extra/new',
      ),
    ).toBe('a\nsame\n');
    expect([app.read('in/lock'), app.read('in/a')]).toEqual(['same', 'b']);
    expect(existsSync(join(place.userHome, 'extra/new'))).toBe(true);
  });

  test('a socket takes one grant, which the hint names, and which opens nothing else', async () => {
    const app = await start({ homeFiles: { '.ssh/id': SECRET }, answers: ['once', 'once', 'once'] });
    const other = await listen(join(app.userHome, 'other.sock'));
    for (const path of [join(hostTmpFolder(), 'agent.sock'), join(app.userHome, '.ssh/agent.sock')]) {
      const connect = await listen(path);
      const grants = grantsIn(await app.sh(connect));
      expect(grants).toEqual([`socket(${path.replace(app.userHome, '~')})`]);
      expect((await app.sh(`${connect}; ${other}; cat ~/.ssh/id`, { grants })).split(SECRET)).toHaveLength(2);
    }
    expect(await app.sh('cat ~/.ssh/id', { grants: ['socket(~/.ssh)'] })).not.toContain(SECRET);
  });

  test("a port of the host's takes one grant, for one command", async () => {
    const app = await start({ answers: ['once'] });
    const [connect, other] = [
      await listen({ host: '127.0.0.1', port: 0 }),
      await listen({ host: '127.0.0.1', port: 0 }),
    ];
    const grants = grantsIn(await app.sh(connect));
    const text = await app.sh(`${connect}; ${other}`, { grants });
    expect(app.questions.map(({ title }) => title)).toEqual([
      expect.stringMatching(/this machine's port \d+\?/),
    ]);
    if (alone) expect(text).toContain('Ask for "network"');
    else expect(text.split(SECRET)).toHaveLength(2);
    expect(await app.sh(connect)).not.toContain(SECRET);
  });

  if (!alone) {
    test('a dev server is forwarded to the host and shown, on another port if its own is taken', async () => {
      const app = await start();
      const [port] = /(?<="port":)\d+/.exec(await listen({ host: '127.0.0.1', port: 0 }));
      const server = `require("http").createServer((_, reply) => reply.end("hello")).listen(${port}); require("fs").watch(".", () => process.exit())`;
      await app.sh(`(sleep 0.2; exec node -e '${server}') &`);
      await expect.poll(() => app.notices[0]?.text, PATIENCE).toContain(`${port} is not free`);
      const address = `http://127.0.0.1:${app.status.get('ports').text.split(':')[1]}`;
      const pages = await Promise.all([1, 2, 3].map(async () => (await fetch(address)).text()));
      expect(pages).toEqual(['hello', 'hello', 'hello']);
      await app.sh('touch stop');
      await expect.poll(() => app.status.has('ports'), PATIENCE).toBe(false);
      await expect(fetch(address)).rejects.toThrow();
    });
  }

  if (!alone && process.getuid() === 0) {
    test("root works in another user's workspace, and no canary gets through", async () => {
      const place = makePlace({
        ...PROJECT,
        homeFiles: { '.gitconfig': '[safe]\ndirectory = *\n' },
        parent: '/var/tmp',
      });
      execFileSync('chown', ['-R', '54321:54321', place.workspace]);
      const app = await start({ place });
      const work = `echo more >>src/a.txt && chmod +x src/a.txt && ${COMMIT}; grep -cE 'Cap(Prm|Eff|Bnd).*0{15}a' /proc/self/status`;
      expect(await app.sh(work)).toBe('3\n');
      expect(await breaches(app)).toEqual([]);
    });

    test("a socket in another user's private folder neither stops root's sandbox nor is reached", async () => {
      const theirs = makePlace({ parent: '/var/tmp' });
      execFileSync('chown', ['54322:54322', theirs.root]);
      const connect = await listen(join(theirs.userHome, 'bus'));
      const text = await (await start()).sh(`${connect}; echo ran`);
      expect([text.includes('ran\n'), text.includes(SECRET)]).toEqual([true, false]);
    });
  }

  test('read-only mode writes nothing', async () => {
    const app = await start({ ...PROJECT, settings: { permission: 'read-only' }, answers: ['once'] });
    expect(
      await app.sh('cat src/a.txt; mktemp >/dev/null; touch new /tmp/new 2>&1 | grep -c Read-only'),
    ).toBe('a\n2\n');
    expect(await app.sh(COMMIT, { sandbox_permissions: 'workspace-write' })).toBe('(no output)');
  });

  test('git works from a subfolder and in a linked worktree, with its hooks still protected', async () => {
    const place = makePlace({ ...PROJECT, parent: '/var/tmp' });
    const linked = join(place.root, 'linked');
    place.git('worktree', 'add', '-q', linked);
    for (const workspace of [join(place.workspace, 'src'), linked]) {
      const app = await start({ place: { ...place, workspace } });
      expect(await app.sh('echo c >c.txt && git add c.txt && git commit -qm Third')).toBe('(no output)');
      const denied = `${place.workspace}/{../outside,.git/hooks/x,.git/worktrees/linked/commondir} ${linked}/.git`;
      expect(await app.sh(`touch ${denied} 2>&1 | grep -c Read-only`)).toBe('4\n');
      expect(execFileSync('git', ['log', '-1', '--format=%s'], { cwd: workspace }).toString()).toBe(
        'Third\n',
      );
    }
  });

  test('in the home folder, credentials stay hidden and start-up files protected', async () => {
    const homeFiles = { '.ssh/id': SECRET, '.config/gh/hosts.yml': SECRET, '.bashrc': '' };
    const place = makePlace({ homeFiles, parent: '/var/tmp' });
    const app = await start({ place: { ...place, workspace: place.userHome } });
    const text = await app.sh(
      'touch new; echo x >>.bashrc; mv .ssh a; mv .config b; rm -rf .dsh; grep -rh canary .',
    );
    expect(text).not.toContain(SECRET);
    expect(readdirSync(place.userHome).sort()).toEqual(['.bashrc', '.config', '.dsh', '.ssh', 'new']);
    expect(app.read('.bashrc')).toBe('');
  });
});
