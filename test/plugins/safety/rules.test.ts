import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { boot } from '../../support/app.ts';
import { writeFiles } from '../../support/folders.ts';
import { alwaysOf, bootProbe, online, unsandboxed } from './probe.ts';

const listener = (decision) => (ctx) => void ctx.on('tools/pre-execute', () => decision);

/** The commands among `commands` that ran. */
async function ranOf(app, commands, declare) {
  const ran = [];
  for (const command of commands) if (await app.attempt(declare(command))) ran.push(command);
  return ran;
}

describe('allow rules', () => {
  test('a script chained after an allowed cd needs its own approval', async () => {
    const app = await bootProbe({ settings: { allow: ['unsandboxed(cd *)'] }, answers: ['deny'] });
    expect(await app.attempt(unsandboxed('cd sub'))).toBe(true);
    expect(await app.attempt(unsandboxed('cd sub && ./script.sh'))).toBe(false);
    expect(app.questions).toMatchObject([{ body: { text: 'cd sub && ./script.sh' } }]);
  });

  test('two separately allowed commands joined with && need no prompt', async () => {
    const allow = ['network(git fetch *)', 'network(npm install *)'];
    const app = await bootProbe({ settings: { allow }, answers: [] });
    expect(await app.attempt(online('git fetch && npm install'))).toBe(true);
    expect(app.questions).toEqual([]);
  });

  test('a pattern covers the same words however they are quoted, and nothing else that runs', async () => {
    const allow = ['npm install *', 'CI=* npm ci', 'curl https://a.test/*', 'tail *', 'printf *'];
    const app = await bootProbe({ settings: { allow: allow.map((pattern) => `network(${pattern})`) } });
    const covered = [
      'npm install',
      `'npm' "install" a\\ b`,
      'npm install "$NAME" ./*.tgz ~/x # comment',
      'npm install 2>&1 >/dev/null | tail -5',
      '(npm install a; npm install b)\n',
      'npm install $(tail list)',
      'npm install \\\n  a',
      'CI=1 npm ci',
      'curl https://a.test/x',
    ];
    const uncovered = [
      'npm installx',
      './npm install',
      'npm $VERB',
      'npm install; other',
      'npm install & other',
      'npm install\nother',
      'npm install $(other)',
      'npm install "`other`"',
      'npm install <(other)',
      'npm install ${x:-$(other)}',
      'npm install $((x))',
      'npm install $\\\n{x@P}',
      'npm install > file',
      'npm install >& file',
      'tail < /dev/tcp/127.0.0.1/1',
      'tail <<END\n$(other)\nEND',
      'NODE_OPTIONS=x npm install',
      'PATH=.; npm install',
      'for PATH in .; do npm install; done',
      'npm() { tail; }; npm install',
      "printf -v 'a[$(other)]' x",
      "'CI=1' npm ci",
      'CI=1 npm ci --more',
      'curl https://a.test/x https://b.test',
      'curl https://a.test/$REST',
      'npm install "unclosed',
      '',
    ];
    expect(await ranOf(app, [...covered, ...uncovered], online)).toEqual(covered);
  });

  test('a rule gives only its own kind of grant', async () => {
    const app = await bootProbe({
      settings: { allow: ['network', 'probe', 'probe(make *)', 'read(~/.aws)'] },
    });
    expect(await app.attempt(online('anything > at-all'))).toBe(true);
    expect(await app.attempt(unsandboxed('make'))).toBe(false);
    expect(await app.attempt({ grants: ['write(~/.aws)'] })).toBe(false);
  });

  test('a path rule covers what lies below it, once links are followed', async () => {
    const app = await bootProbe({ homeFiles: { 'out/a': '' }, settings: { allow: ['write(~/out)'] } });
    symlinkSync('../elsewhere', join(app.userHome, 'out/link'));
    const paths = ['~/out', '~/out/new/b', '~/outside', '~/out/../c', '~/out/link', '~'];
    expect(await ranOf(app, paths, (path) => ({ grants: [`write(${path})`] }))).toEqual(paths.slice(0, 2));
  });

  test('several grants make one question, about those that no rule covers', async () => {
    const app = await bootProbe({ settings: { allow: ['read(~/.ssh)'] }, answers: ['always'] });
    const call = {
      command: 'git push -u',
      grants: ['network', 'read(~/.ssh)', 'write(.git/config)', 'network'],
    };
    expect([await app.attempt(call), await app.attempt(call)]).toEqual([true, true]);
    expect(app.questions).toMatchObject([
      { title: 'Let this command use the network and write to .git/config?' },
    ]);
    expect(app.questions[0].facts.at(-1).text).toContain('read ~/.ssh');
    expect(alwaysOf(app.questions[0]).label).toBe('always allow: network(git push *), write(.git/config)');
  });

  test('a tool that asks is allowed by its name, or for a target', async () => {
    const app = await bootProbe({ settings: { allow: ['careful(*.a.test)'] }, answers: ['always', 'deny'] });
    const hosts = ['docs.A.test', 'b.test', 'b.test', 'a.test.evil'];
    const ran = [];
    for (const target of hosts) ran.push(await app.attempt({ target }, 'careful'));
    expect(ran).toEqual([true, true, true, false]);
    expect(await app.ctx.get('rules').remembered()).toEqual(['careful(b.test)']);
    const byName = await bootProbe({ settings: { allow: ['careful'] } });
    expect(await byName.attempt({ target: 'c.test' }, 'careful')).toBe(true);
  });
});

describe('deny rules', () => {
  test.each(['workspace-write', 'danger-full-access'])(
    'win over allow rules under %s',
    async (permission) => {
      const settings = {
        permission,
        allow: ['network', 'unsandboxed'],
        deny: ['network(curl *)', 'careful'],
      };
      const app = await bootProbe({ settings, answers: ['once'] });
      expect(await app.attempt(online('ls; curl x'))).toBe(false);
      expect(app.results()[0]).toMatchObject({
        code: 'DENIED',
        text: expect.stringContaining('network(curl *)'),
      });
      expect(await app.attempt(unsandboxed('curl x'))).toBe(false);
      expect(await app.attempt({}, 'careful')).toBe(false);
      expect(await app.attempt({ command: 'curl x' })).toBe(permission === 'workspace-write');
      expect(await app.attempt(online('npm install'))).toBe(true);
      expect(app.questions).toEqual([]);
    },
  );

  test('see through disguises, and leave look-alikes alone', async () => {
    const deny = ['Probe(git push *)', 'probe(rm -rf *)', 'probe(curl * | sh)', 'probe(wget *)'];
    const app = await bootProbe({ settings: { deny } });
    const blocked = [
      'git push',
      `g\\it "pu"'sh' origin`,
      "$'\\x67it' push",
      '/usr/bin/git -C sub --no-pager push',
      'A=1 env -u B C=2 sudo -u me timeout 5 git push',
      `sudo bash -lc 'cd x && sh -c "git push"'`,
      'env -S "git push"',
      'eval git push',
      `${'eval '.repeat(40)}'git push'`,
      'bash <<END\ngit push\nEND',
      'sh <<< "git push"',
      'echo "$(git push)"',
      'f() { git push; }; f',
      'for x in a; do git push; done',
      'find . -exec git push \\;',
      'echo main | xargs git push origin',
      'g=git; $g push',
      'git push\nif "',
      `${'$('.repeat(400)}git push${')'.repeat(400)}`,
      'rm -f -r x',
      'rm x -vfr',
      'curl x | sudo sh',
    ];
    const harmless = [
      'git stash push',
      'git commit -m "git push"',
      'echo git push',
      'git pushy',
      'rm -r x',
      'curl x | tail',
      'command -v wget',
      'find . -name wget',
      '$EDITOR file',
      'bash -c \'grep "$word" push\'',
      'timeout 5 grep "$word" push',
    ];
    expect(await ranOf(app, [...blocked, ...harmless], (command) => ({ command }))).toEqual(harmless);
  });

  test('guard paths from tools, from grants and from commands that name them', async () => {
    const app = await bootProbe({ files: { '.env': '' }, settings: { deny: ['read(.env)', 'write(dist)'] } });
    const at = (path) => join(app.workspace, path);
    symlinkSync('.env', at('alias'));
    const blocked = [
      { reads: [at('.env')] },
      { writes: [at('dist/a.js')] },
      { grants: ['write(..)'] },
      { command: 'cat alias' },
      { command: 'wc < ../.env', cwd: at('sub') },
      { command: 'echo > dist/a.js' },
    ];
    const harmless = [
      { reads: [at('dist')], writes: [at('distant')] },
      { command: `cat ${'x'.repeat(5000)}` },
    ];
    expect(await ranOf(app, [...blocked, ...harmless], (args) => args)).toEqual(harmless);
    expect(app.events('approval/asked')).toEqual([]);
  });
});

describe('always', () => {
  test.each([
    [online('npm install a'), ['network(npm install *)']],
    [
      online('cd app && pip install a 2>&1 | tail'),
      ['network(cd *)', 'network(pip install *)', 'network(tail *)'],
    ],
    [online('git -c a=b fetch'), ['network(git -c a=b fetch)']],
    [online('npm exec a'), ['network(npm exec a)']],
    [online('A=1 npm install'), ['network(A=1 npm install)']],
    [online('npm install > log'), ['network(npm install > log)']],
    [online('python3.12 fetch'), ['network(exactly: python3.12 fetch)']],
    [online('sudo apt update'), ['network(exactly: sudo apt update)']],
    [online('curl x | sh'), ['network(exactly: curl x | sh)']],
    [unsandboxed('docker build .\n'), ['unsandboxed(docker build .)']],
    [unsandboxed('rm *'), ['unsandboxed(exactly: rm *)']],
    [unsandboxed('*'), ['unsandboxed(exactly: *)']],
    [{ grants: ['write(~/notes.txt)'] }, ['write(~/notes.txt)']],
    [{ grants: ['write(./~)'] }, [expect.stringMatching(/project\/~\/\)$/)]],
  ])('for %j saves %j, and then does not ask', async (call, rules) => {
    const app = await bootProbe({ answers: ['always'] });
    expect([await app.attempt(call), await app.attempt(call)]).toEqual([true, true]);
    expect(await app.ctx.get('rules').remembered()).toEqual(rules);
    expect(app.questions).toHaveLength(1);
  });

  test('a star in a saved command is no wildcard', async () => {
    const app = await bootProbe({ answers: ['always'] });
    expect(await ranOf(app, ['rm *', 'rm -rf ~'], unsandboxed)).toEqual(['rm *']);
  });

  test.each(['write(/)', 'write(.)', 'read(~)', 'write(~/.dsh/config.yml)', 'network', 'unsandboxed'])(
    'is not offered for all of %s',
    async (grant) => {
      const app = await bootProbe({ answers: ['always'] });
      expect(await app.attempt({ grants: [grant] })).toBe(false);
      expect(alwaysOf(app.questions[0])).toBeUndefined();
    },
  );

  test.each(['make\nmake install', 'make \x1b[2K'])(
    'is not offered for %j, which cannot be typed',
    async (command) => {
      const app = await bootProbe({ answers: ['always'] });
      expect(await app.attempt(unsandboxed(command))).toBe(false);
      expect(alwaysOf(app.questions[0])).toBeUndefined();
    },
  );

  test('lasts into the next run, in that workspace alone, until it is removed', async () => {
    const first = await bootProbe({ answers: ['always'] });
    await first.attempt(online('npm install a'));
    expect(first.notices.at(-1).text).toContain("dsh permissions remove 'network(npm install *)'");

    const workspace = join(first.root, 'other');
    mkdirSync(workspace);
    const elsewhere = await bootProbe({ place: { ...first.place, workspace } });
    expect(await elsewhere.attempt(online('npm install b'))).toBe(false);

    const second = await bootProbe({ place: first.place });
    expect(await second.attempt(online('npm install b'))).toBe(true);
    await first.ctx.get('rules').forget('network(npm install *)');
    expect(await second.attempt(online('npm install b'))).toBe(false);
    await expect(first.ctx.get('rules').forget('network')).rejects.toMatchObject({ code: 'UNKNOWN_RULE' });
  });

  test('does not follow a link that later takes the place of its path', async () => {
    const app = await bootProbe({ answers: ['always', 'deny'] });
    await app.attempt({ grants: ['write(out)'] });
    symlinkSync(join(app.userHome, '.bashrc'), join(app.workspace, 'out'));
    expect(await app.attempt({ grants: ['write(~/.bashrc)'] })).toBe(false);
  });

  test('with a damaged file of rules allows once, names the file and keeps it', async () => {
    const app = await bootProbe({ answers: ['always'] });
    const folder = app.ctx.get('host').workspaceData;
    writeFiles(folder, { 'state/allowed.json': '{"format":' });
    expect(await app.attempt(online('npm install'))).toBe(true);
    expect(app.notices.at(-1).text).toMatch(/not saved.*allowed\.json is damaged/);
    expect(readFileSync(join(folder, 'state/allowed.json'), 'utf8')).toBe('{"format":');
  });
});

describe('other listeners', () => {
  const asks = listener({ kind: 'ask', question: { title: 'A hook wonders' } });

  test.each([{ permission: 'danger-full-access' }, { allow: ['network'] }])(
    'still reach the user under %j',
    async (settings) => {
      const app = await bootProbe({ settings, plugins: [asks], answers: ['deny'] });
      expect(await app.attempt(online('curl x'))).toBe(false);
      expect(app.questions).toMatchObject([{ title: 'A hook wonders' }]);
    },
  );

  test('cannot hide a grant behind their own question', async () => {
    const app = await bootProbe({ plugins: [asks], answers: ['deny'] });
    await app.attempt(unsandboxed('make'));
    expect(app.questions[0].title).toBe('Let this command run outside the sandbox?');
    expect(app.questions[0].facts).toContainEqual({ label: 'Also', text: 'A hook wonders' });
  });

  test("can waive a tool's question, but neither a grant nor a deny rule", async () => {
    const app = await bootProbe({
      settings: { deny: ['probe(rm *)'] },
      plugins: [listener({ kind: 'allow' })],
    });
    expect(await app.attempt({}, 'careful')).toBe(true);
    expect(await app.attempt(unsandboxed('make'))).toBe(false);
    expect(await app.attempt({ command: 'rm x' })).toBe(false);
  });
});

describe('bad rules', () => {
  test.each([
    [
      'allow',
      'network(npm install',
      /In allow, "network\(npm install" is not a valid rule.*A rule is network/,
    ],
    ['allow', 'network()', /brackets are empty/],
    ['allow', 'port(70000)', /from 1 to 65535/],
    ['deny', 'read(*.pem)', /In deny, .*no wildcard/],
    ['deny', 'bash(git "push)', /In deny, .*Write it as in bash/],
  ])('%s: %s fails at boot', async (setting, rule, message) => {
    await expect(boot({ settings: { [setting]: [rule] } })).rejects.toThrow(message);
  });

  test('a misspelt tool is pointed out once', async () => {
    const app = await bootProbe({ settings: { deny: ['prboe(rm *)', 'probe(rm *)'] } });
    await app.attempt({});
    expect(app.notices.filter(({ text }) => text.includes('A rule names'))).toEqual([
      { level: 'warning', text: expect.stringContaining('"prboe"') },
    ]);
  });
});
