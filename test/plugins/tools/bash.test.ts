import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, vi } from 'vitest';
import { RESULT_LIMIT_BYTES } from '../../../src/shared/spill.ts';
import { writeFiles } from '../../support/folders.ts';
import { testWithSandbox as test } from '../../support/needs.ts';
import { bootShell, PATIENCE, sleeper } from '../../support/shell.ts';

const savedPath = (text) => /The full output is in (\S+);/.exec(text)[1];

describe('results', () => {
  test('show stdout, stderr and a bad exit code, which is not an error', async () => {
    const app = await bootShell({ files: { 'src/a.txt': '' } });
    expect(await app.sh('true')).toBe('(no output)');
    expect(await app.sh('ls', { workdir: 'src' })).toBe('a.txt\n');
    expect(await app.sh('ls', { workdir: 'nowhere' })).toMatch(/^Error: The workdir nowhere is not a folder/);
    expect(await app.sh('kill -9 $$')).toBe('(no output)\n[killed by signal: SIGKILL]');
    const command = 'printf out; echo err >&2; exit 3';
    expect(await app.bash(command)).toEqual({
      text: 'out\n[stderr]\nerr\n[exit code: 3]',
      code: undefined,
      card: {
        subject: command,
        detail: 'exit 3',
        failed: true,
        body: { kind: 'output', text: 'outerr\n', lines: 1 },
      },
    });
  });

  test('commands that cannot be run are refused with the reason', async () => {
    const app = await bootShell();
    expect(await app.sh(' ')).toContain('command: it is empty');
    expect(await app.sh('echo \0')).toContain('NUL');
    expect(await app.sh(`: ${'x'.repeat(140_000)}`)).toContain('at most 128 KiB');
    expect(await app.sh(`wc -c <<<${'é'.repeat(60_000)}`)).toBe('120001\n');
    expect((await app.bash('true', { grants: ['everything'] })).code).toBe('INVALID_GRANT');
  });

  test('git waits for neither a pager nor an editor', async () => {
    const app = await bootShell({ git: true });
    app.git('config', 'core.pager', 'sleep 100');
    app.git('config', 'core.editor', 'sleep 100 #');
    expect(await app.sh('git commit -q --amend --allow-empty && git --paginate log --format=%s')).toBe(
      'Start\n',
    );
  });

  test('a character that arrives in two reads is whole', async () => {
    const app = await bootShell();
    expect(
      await app.sh(String.raw`printf '\360\237'; printf x >&2; sleep 0.05; printf '\220\213 \377'`),
    ).toBe('🐋 \ufffd\n[stderr]\nx');
  });

  test('long output keeps its head and its tail, and the whole is saved where commands can read it', async () => {
    const app = await bootShell();
    const { text, card } = await app.bash('seq 100000; echo problem >&2');
    expect(text).toMatch(/^1\n2\n[^]*bytes omitted[^]*\n100000\n\[stderr]\nproblem\n$/);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(RESULT_LIMIT_BYTES);
    expect(card.body.lines).toBe(100_001);
    expect(card.body.text.length).toBeLessThanOrEqual(4000);
    expect(await app.sh(`wc -l <${savedPath(text)}`)).toBe('100001\n');
  });

  test('a cut falls between characters, and invalid bytes stay within the limit', async () => {
    const app = await bootShell();
    for (const pad of ['', 'x', 'xx']) {
      const { text, card } = await app.bash(
        `printf '${pad}'; yes 🐋 | head -n 50000 | tr -d '\\n'; printf '${pad}'`,
      );
      expect(text + card.body.text).not.toMatch(/\ufffd|\p{Surrogate}/u);
    }
    const text = await app.sh(String.raw`head -c 40000 /dev/zero | tr '\0' '\377'`);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(RESULT_LIMIT_BYTES);
    expect(readFileSync(savedPath(text))).toEqual(Buffer.alloc(40_000, 0xff));
  });

  test('500 MB of output takes little memory, and no more disk than the cap', async () => {
    const app = await bootShell({ rows: [{ id: 'bash', config: { savedMebibytes: 2 } }] });
    const peakKilobytes = process.resourceUsage().maxRSS;
    const text = await app.sh(`echo head; yes '${'output '.repeat(14)}' | head -c 500000000; echo tail`);
    expect(process.resourceUsage().maxRSS - peakKilobytes).toBeLessThan(200_000);
    expect(text).toMatch(/^head\n[^]*tail\n\[the saved file holds only the first 2 MiB]$/);
    expect(statSync(savedPath(text)).size).toBe(2 * 1024 * 1024);
  });
});

describe('a command that takes long', () => {
  /** A limit of `ms` runs out only once the command has printed, however slowly that starts. */
  function holdLimitUntilOutput(app, ms) {
    const printed = new Promise((resolve) => app.ctx.on('tools/progress', resolve));
    const real = setTimeout;
    const spy = vi
      .spyOn(globalThis, 'setTimeout')
      .mockImplementation((work, delay, ...args) =>
        real(delay === ms ? () => printed.then(() => work(...args)) : work, delay, ...args),
      );
    onTestFinished(() => spy.mockRestore());
  }

  test('is killed at its timeout', async () => {
    const app = await bootShell();
    holdLimitUntilOutput(app, 500);
    const { text, card } = await app.bash('echo begun; sleep 50', { timeoutMs: 500 });
    expect(text).toBe('begun\n[timed out after 500ms]\n[killed by signal: SIGTERM]');
    expect(card).toMatchObject({ detail: 'timed out', failed: true });
  });

  test('shows its output live, and keeps it when it is interrupted', async () => {
    const app = await bootShell();
    const job = sleeper();
    app.ctx.on('tools/progress', (_, body) => body.text === 'begun\n' && app.agent.cancel('user'));
    expect(await app.sh(`echo begun; ${job.command}`)).toBe(
      'begun\n[killed by signal: SIGTERM]\n[interrupted]',
    );
    await expect.poll(job.isRunning, PATIENCE).toBe(false);
  });

  test('becomes a job, without losing output', async () => {
    const app = await bootShell({ rows: [{ id: 'bash', config: { backgroundAfterMs: 500 } }] });
    holdLimitUntilOutput(app, 500);
    const command = 'echo early; until [ -e go ]; do sleep 0.02; done; sleep 0.1; echo late';
    expect(await app.sh(command)).toBe('early\n[still running after 500ms, now as background job bash-1]');
    writeFiles(app.workspace, { go: '' });
    expect((await app.call('job_output', { job_id: 'bash-1', wait: true })).text).toBe(
      'late\n[status: completed, exit code: 0]',
    );
  });
});

describe('leaving the sandbox', () => {
  test('a blocked command is told how to ask, and others are not', async () => {
    const app = await bootShell({ homeFiles: { '.ssh/id': '' } });
    expect(await app.sh('touch ~/new | cat')).toMatch(
      /\[sandbox: file access denied under workspace-write mode]\n.*write\(~\/new\)/,
    );
    expect(await app.sh('cat ~/.ssh/id')).toMatch(/file access denied.*\n.*hidden.*\n.*read\(~\/.ssh\/id\)/);
    expect(await app.sh('echo "curl: (6) Could not resolve host" >&2; exit 6')).toMatch(
      /the network is off]\n.*"network"/,
    );
    expect(await app.sh('cat missing ~/missing')).not.toContain('sandbox');
    expect(await app.sh('echo "the docs mention EROFS"')).not.toContain('sandbox');
  });

  test('the user is asked only for what the policy lacks, and for all that it will open', async () => {
    const app = await bootShell({ answers: ['deny', 'once'] });
    const seen = [];
    app.ctx.on('tools/pre-execute', (call, next) => (seen.push(call.escalation), next()), { prepend: true });
    await app.bash('true', {
      grants: ['write(new.txt)', 'read(~/notes)'],
      sandbox_permissions: 'workspace-write',
    });
    const denied = await app.bash('touch ~/new', {
      grants: ['write(~/new)', 'network'],
      sandbox_permissions: 'network',
      justification: 'Why',
    });
    expect([denied.code, existsSync(join(app.userHome, 'new'))]).toEqual(['DENIED', false]);
    await app.bash('touch ~/new', { grants: ['network'], sandbox_permissions: 'danger-full-access' });
    expect(existsSync(join(app.userHome, 'new'))).toBe(true);
    const cwd = app.workspace;
    expect(seen).toEqual([
      { command: 'true', cwd, grants: [] },
      {
        command: 'touch ~/new',
        cwd,
        justification: 'Why',
        grants: [{ kind: 'write', path: app.userHome }, { kind: 'network' }],
      },
      { command: 'touch ~/new', cwd, grants: [{ kind: 'unsandboxed' }] },
    ]);
  });
});
