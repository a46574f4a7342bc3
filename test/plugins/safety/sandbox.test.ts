import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { savedOutputFolder } from '../../../src/shared/spill.ts';
import { scrubEnvironment } from '../../../src/util/environment.ts';
import { makePlace, writeFiles } from '../../support/folders.ts';
import { testWith, testWithSandbox } from '../../support/needs.ts';
import { bootShell } from '../../support/shell.ts';
import { hostTmpFolder, SECRET } from './canaries.ts';

const NO_BACKENDS = ['bwrap', 'landlock'].map((id) => ({ id, disabled: true }));

function accessIn(app, grants = []) {
  const permits = (access, path) =>
    app.ctx.get('sandbox').permits({ agent: app.agent, grants }, access, path);
  return (path) => (permits('write', path) ? 'write' : permits('read', path) ? 'read' : 'none');
}

function writeProgram(folder, name, script) {
  writeFiles(folder, { [name]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(folder, name), 0o755);
  return join(folder, name);
}

describe('the policy', () => {
  test('covers paths whether or not they exist', async () => {
    const app = await bootShell();
    const output = savedOutputFolder(app.ctx.get('host'), app.agent.id);
    const expected = {
      [`${app.workspace}/new/file`]: 'write',
      [`${app.workspace}/.github/ci.yml`]: 'write',
      [`${app.workspace}-sibling`]: 'read',
      [`${app.workspace}/.git/hooks/pre-commit`]: 'read',
      [`${app.workspace}/.dsh/config.yml`]: 'read',
      [`${app.userHome}/notes`]: 'read',
      [`${app.userHome}/.aws/credentials`]: 'none',
      [`${app.home}/auth.json`]: 'none',
      [`${output}/a.txt`]: 'read',
      [join(output, '../other-session')]: 'none',
      [`/proc/${process.pid}/environ`]: 'none',
      '/tmp/scratch': 'write',
    };
    const access = accessIn(app);
    expect(Object.fromEntries(Object.keys(expected).map((path) => [path, access(path)]))).toEqual(expected);
  });

  test('a grant for a folder leaves what is hidden or protected below it', async () => {
    const app = await bootShell();
    const access = accessIn(app, [{ kind: 'write', path: app.userHome }]);
    expect(['notes', '.bashrc', '.ssh/id'].map((name) => access(join(app.userHome, name)))).toEqual([
      'write',
      'read',
      'none',
    ]);
  });

  test('a store that is a link is hidden where it really is, and a link does not reveal one', async () => {
    const place = makePlace({ parent: '/var/tmp', homeFiles: { 'dotfiles/ssh/id': '' } });
    symlinkSync('dotfiles/ssh', join(place.userHome, '.ssh'));
    symlinkSync(join(place.userHome, '.ssh'), join(place.workspace, '.dsh'));
    expect(accessIn(await bootShell({ place }))(join(place.userHome, 'dotfiles/ssh/id'))).toBe('none');
  });

  test("a .git file cannot make somebody else's repository writable", async () => {
    const other = makePlace({ parent: '/var/tmp', git: true });
    other.git('worktree', 'add', '-q', join(other.root, 'linked'));
    for (const target of ['.git', '.git/worktrees/linked']) {
      const app = await bootShell({ files: { '.git': `gitdir: ${other.workspace}/${target}\n` } });
      expect(accessIn(app)(`${other.workspace}/${target}/HEAD`)).toBe('read');
    }
  });

  test('a submodule can commit, and its hooks are protected from both sides', async () => {
    const [library, place] = [1, 2].map(() => makePlace({ parent: '/var/tmp', git: true }));
    place.git(
      '-c',
      'protocol.file.allow=always',
      'submodule',
      '--quiet',
      'add',
      library.workspace,
      'vendor/lib',
    );
    const folder = join(place.workspace, '.git/modules/vendor/lib');
    for (const workspace of [place.workspace, join(place.workspace, 'vendor/lib')]) {
      const access = accessIn(await bootShell({ place: { ...place, workspace } }));
      expect([access(`${folder}/index`), access(`${folder}/hooks/x`)]).toEqual(['write', 'read']);
    }
  });
});

test('secrets are told from other variables by name', () => {
  const secrets = [
    'OPENAI_API_KEY',
    'APIKEY',
    'npm_config__authToken',
    'PGPASSWORD',
    'AWS_SECRET_ID',
    'DSH_HOME',
    'GH_PAT',
  ];
  const others = [
    'PATH',
    'KEYBOARD',
    'TOKENIZERS_PARALLELISM',
    'GIT_AUTHOR_NAME',
    'GIT_CONFIG_KEY_0',
    'MY_TOKEN',
  ];
  const env = Object.fromEntries([...secrets, ...others].map((name) => [name, 'x']));
  expect(
    Object.keys(scrubEnvironment({ inheritedEnv: env, secretVariables: new Set() }, ['MY_TOKEN'])),
  ).toEqual(others);
});

describe('choosing a backend', () => {
  test('with none, a command does not run until the user lets it out', async () => {
    const rows = [{ id: 'bwrap', config: { program: 'no-such-bwrap' } }, NO_BACKENDS[1]];
    const app = await bootShell({ rows, answers: ['once'] });
    const refused = await app.bash('touch ran');
    expect(refused.code).toBe('SANDBOX_UNAVAILABLE');
    expect(refused.text).toMatch(
      /no-such-bwrap is not installed.*Install the package bubblewrap.*"unsandboxed"/,
    );
    expect(existsSync(join(app.workspace, 'ran'))).toBe(false);
    expect(app.status.get('sandbox')).toMatchObject({ text: 'sandbox none', warning: true });
    expect(await app.sh('echo ran', { grants: ['unsandboxed'] })).toBe('ran\n');
  });

  test('one that confines nothing fails its probe', async () => {
    const enclosure = {
      tmp: '/tmp',
      limits: [],
      isOpen: () => true,
      wrap: (_, argv) => argv,
      close: async () => {},
    };
    const backend = {
      name: 'sieve',
      rank: 0,
      remedy: '',
      fingerprint: () => '',
      open: async () => enclosure,
    };
    const plugin = { inject: ['sandbox'], apply: (ctx) => ctx.sandbox.registerBackend(backend) };
    const app = await bootShell({ rows: NO_BACKENDS, plugins: [plugin] });
    const { enforcement, missing } = await app.ctx.get('sandbox').status();
    expect(enforcement).toBe('none');
    expect(missing[0]).toMatch(/let a command write outside.*permissions.*protected.*hidden.*network/);
  });

  testWith('bubblewrap')('a probe is remembered until the program changes or stops working', async () => {
    const place = makePlace({ parent: '/var/tmp' });
    const [log, broken] = ['log', 'broken'].map((name) => join(place.root, name));
    const install = () =>
      writeProgram(place.root, 'wrapper', `echo >>${log}; test ! -e ${broken} && exec bwrap "$@"`);
    const rows = [{ id: 'bwrap', config: { program: install() } }];
    const probes = async () => {
      await (await bootShell({ place, rows })).ctx.get('sandbox').status();
      return readFileSync(log, 'utf8').length;
    };
    expect([await probes(), await probes()]).toEqual([1, 1]);
    install();
    expect(await probes()).toBe(2);

    mkdirSync(broken);
    const app = await bootShell({ place, rows });
    expect(await app.sh('echo ran')).toBe('ran\n');
    expect((await app.ctx.get('sandbox').status()).backend).toBe('landlock');
  });

  testWithSandbox('nothing from the workspace is run to start a sandbox', async () => {
    const place = makePlace({ parent: '/var/tmp' });
    const mark = join(place.userHome, 'escaped');
    for (const name of ['bwrap', 'unshare', 'nsenter', 'bash', 'sh', 'mount', 'mkfifo', 'startup'])
      writeProgram(place.workspace, name, `: >${mark}`);
    const env = {
      PATH: `${place.workspace}:.:${place.env.PATH}`,
      BASH_ENV: join(place.workspace, 'startup'),
    };
    expect(await (await bootShell({ place, env })).sh('echo ran')).toMatch(/^ran\n/);
    expect(existsSync(mark)).toBe(false);
  });

  test('a turn with no command starts nothing, and the model knows its limits', async () => {
    const app = await bootShell();
    await app.prompt();
    expect(JSON.stringify(app.requests[0].messages)).toMatch(
      /Sandbox: you can write in the workspace.*grants/,
    );
    expect(['running', 'cache/sandbox'].filter((name) => existsSync(join(app.home, name)))).toEqual([]);
  });
});

describe('the file tools', () => {
  testWithSandbox(
    "a folder that is swapped for a link after the path was resolved leads nowhere near the host's /tmp",
    async () => {
      const app = await bootShell();
      const [fs, caller] = [app.ctx.get('fs'), { agent: app.agent, grants: [] }];
      const target = hostTmpFolder();
      for (const folder of [join(app.workspace, 'swapped'), target]) {
        await app.sh(`mkdir -p ${folder}`);
        const path = await fs.resolve(caller, `${folder}/file`);
        await app.sh(`rmdir ${folder} && ln -s ${target} ${folder}`);
        await expect(fs.write(caller, path, Buffer.from('x'))).rejects.toThrow(/changed/);
      }
      expect(readdirSync(target)).toEqual([]);
    },
  );

  testWithSandbox(
    'see the caches and config that commands see, and obey deny rules in a search',
    async () => {
      const homeFiles = { '.npmrc': `fund=false\n_auth=${SECRET}\n`, '.cargo/env': '' };
      const files = { 'a.txt': 'canary', 'private/b.txt': SECRET };
      const app = await bootShell({ homeFiles, files, settings: { deny: ['read(private)'] } });
      const text = async (...call) => (await app.call(...call)).text;
      await app.sh('echo fetched >~/.cargo/crate');
      expect(await text('read', { file_path: '~/.cargo/crate' })).toContain('fetched');
      expect(await text('write', { file_path: '~/.cargo/new', content: '' })).toContain('access denied');
      const seen = [
        await text('read', { file_path: '~/.npmrc' }),
        await text('grep', { pattern: 'canary' }),
        await text('glob', { pattern: '**' }),
      ].join();
      expect(seen).toMatch(/fund=false[^]*a\.txt[^]*a\.txt/);
      expect(seen).not.toMatch(/canary-secret|b\.txt/);
    },
  );
});
