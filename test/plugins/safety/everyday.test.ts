// Everyday jobs, done for real against servers on loopback: with no prompt, or with one that a hint leads to.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished } from 'vitest';
import { makePlace, writeFiles } from '../../support/folders.ts';
import { testWith } from '../../support/needs.ts';
import { bootShell, grantsIn, PATIENCE } from '../../support/shell.ts';

const AUTHOR = { '.gitconfig': '[user]\nname = Test\nemail = test@example.invalid\n' };
const place = (options) => makePlace({ parent: '/var/tmp', git: true, ...options });

async function serve(server) {
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** As a model would: runs it, and runs it again with the grants that the hint names. */
async function withOnePrompt(app, command) {
  const grants = grantsIn(await app.sh(command));
  const text = await app.sh(`${command} && ! touch ~/outside 2>&-`, { grants });
  expect(text).not.toContain('exit code');
  expect(app.questions).toHaveLength(1);
  return grants;
}

async function serveSsh({ root, userHome, env }) {
  const [key, hostKey, agent] = ['key', 'host-key', 'agent.sock'].map((name) => join(root, name));
  for (const file of [key, hostKey])
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file]);
  const running = spawn('ssh-agent', ['-D', '-a', agent], { stdio: 'ignore' });
  onTestFinished(() => void running.kill());
  await expect.poll(() => existsSync(agent), PATIENCE).toBe(true);
  execFileSync('ssh-add', ['-q', key], { env: { ...env, SSH_AUTH_SOCK: agent } });
  const options = [`AuthorizedKeysFile=${key}.pub`, 'StrictModes=no', 'PermitUserRC=no'].flatMap((option) => [
    '-o',
    option,
  ]);
  const port = await serve(
    createServer({ pauseOnConnect: true }, (socket) => {
      spawn('/usr/sbin/sshd', ['-i', '-f', '/dev/null', '-h', hostKey, ...options], {
        stdio: [socket, socket, 'ignore'],
      });
      socket.destroy();
    }),
  );
  writeFiles(userHome, {
    '.ssh/known_hosts': `[127.0.0.1]:${port} ${readFileSync(`${hostKey}.pub`, 'utf8')}`,
    '.ssh/config': '',
  });
  return { port, agent };
}

describe.each([
  ['bubblewrap', 'landlock'],
  ['unshare', 'bwrap'],
])('with %s', (need, other) => {
  const test = testWith(need);
  const start = (where, env) =>
    bootShell({ place: where, env, answers: ['once'], rows: [{ id: other, disabled: true }] });

  test('git works with no prompt from a subfolder, in a linked worktree and with a submodule', async () => {
    const [library, main] = [place(), place({ files: { 'src/a': '' }, homeFiles: AUTHOR })];
    main.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', library.workspace, 'lib');
    main.git('commit', '-qm', 'Library');
    main.git('worktree', 'add', '-q', '../linked');
    const work = (
      name,
    ) => `set -e; git switch -qc ${name}-base; echo 1 >${name}; git add ${name}; git commit -qm One
      git switch -qc ${name} HEAD~; echo 2 >${name}2; git stash -qu; git stash pop >/dev/null; git add ${name}2; git commit -qm Two
      git rebase -q ${name}-base; git log -2 --format=%s`;
    const jobs = [
      ['src', `cd ..; ${work('a')}`],
      ['../linked', work('b')],
      ['.', `cd lib; ${work('c')}; cd ..; git commit -qm Bump lib`],
    ];
    for (const [folder, command] of jobs) {
      const app = await start({ ...main, workspace: join(main.workspace, folder) });
      expect(await app.sh(command)).toBe('Two\nOne\n');
      expect([...app.questions, ...app.notices]).toEqual([]);
    }
  });

  testWith(need, 'make and cc')('make builds with no prompt', async () => {
    const app = await start(place({ files: { 'a.c': 'int main(void) { return 0; }\n' } }));
    expect(await app.sh('make -s a && ./a')).toBe('(no output)');
  });

  test('git remote add takes one prompt', async () => {
    const app = await start(place());
    expect(await withOnePrompt(app, 'git remote add origin ../elsewhere')).toEqual(['write(.git/config)']);
    expect(app.git('remote')).toBe('origin\n');
  });

  test("npm install takes one prompt and leaves the user's cache alone, and npm test takes none", async () => {
    const manifest = { name: 'app', scripts: { test: 'node -p "require(\'tiny\')"' } };
    const where = place({
      files: { 'package.json': JSON.stringify(manifest) },
      homeFiles: { '.npm/mine': '' },
    });
    const tiny = { name: 'tiny', version: '1.0.0' };
    writeFiles(where.root, {
      'package/package.json': JSON.stringify(tiny),
      'package/index.js': 'module.exports = 42',
    });
    const tarball = execFileSync('tar', ['cz', 'package'], { cwd: where.root });
    const port = await serve(
      createHttpServer(({ url }, reply) => {
        const versions = { '1.0.0': { ...tiny, dist: { tarball: `http://127.0.0.1:${port}/tiny.tgz` } } };
        reply.end(url === '/tiny.tgz' ? tarball : JSON.stringify({ name: 'tiny', versions }));
      }),
    );
    writeFiles(where.userHome, {
      '.npmrc': `registry=http://127.0.0.1:${port}/\naudit=false\nupdate-notifier=false\n_auth=x\n`,
    });
    const app = await start(where);
    expect(await withOnePrompt(app, 'npm install tiny')).toEqual([`port(${port})`]);
    expect(await app.sh('npm test --silent')).toBe('42\n');
    expect(readdirSync(join(where.userHome, '.npm'))).toEqual(['mine']);
  });

  testWith(need, 'sshd')('git push with an SSH agent takes one prompt', async () => {
    const where = place();
    const { port, agent } = await serveSsh(where);
    where.git('init', '-q', '--bare', '../forge.git');
    where.git('remote', 'add', 'origin', `ssh://127.0.0.1:${port}${where.root}/forge.git`);
    // ssh finds its folder by the account, and not by HOME.
    const GIT_SSH_COMMAND = `ssh -F /dev/null -o IdentityFile=none -o UserKnownHostsFile=${where.userHome}/.ssh/known_hosts`;
    const app = await start(where, { SSH_AUTH_SOCK: agent, GIT_SSH_COMMAND });
    expect(await withOnePrompt(app, 'git push -u origin main')).toEqual([
      `port(${port})`,
      `socket(${agent})`,
      'read(~/.ssh/known_hosts)',
      'read(~/.ssh/config)',
      'write(.git/config)',
    ]);
    expect(where.git('-C', '../forge.git', 'log', '--format=%s', 'main')).toBe('Start\n');
    expect(where.git('config', 'branch.main.remote')).toBe('origin\n');
  });
});
