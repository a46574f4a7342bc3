// What a one-shot run advises is followed here to the letter.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runDsh } from '../support/command.ts';
import { makePlace } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { calls, says } from '../support/script.ts';

const look = calls('glob', { pattern: '*' });

function advisedIn(stderr) {
  const script = `printf '%s\\n' ${/"dsh (.*?)"/.exec(stderr)[1]}`;
  return execFileSync('sh', ['-c', script], { encoding: 'utf8' }).trim().split('\n');
}

test.each([[[]], [['-C', 'part']], [['--worktree', 'fix']], [['--worktree', 'fix', '-C', 'part']]])(
  'after %j, the advice leads back to that session and not to the newest',
  async (where) => {
    const place = makePlace({ git: true, files: { 'part/a.txt': '' } });
    const model = await serveModel([look]);
    const { stderr } = await runDsh(place, [...where, '--max-steps', '1', '-p', 'The first task'], model);
    await runDsh(place, ['-p', 'Another task'], model);
    expect(await runDsh(place, [...advisedIn(stderr), '-p', 'Go on'], model)).toMatchObject({ code: 0 });
    const told = model.requests.at(-1).bytes.toString();
    expect([told.includes('The first task'), told.includes('.worktrees/fix')]).toEqual([
      true,
      where[1] === 'fix',
    ]);
  },
);

test('-c in a worktree without a session is not advised again, and leaves no worktree', async () => {
  const place = makePlace({ git: true });
  const absent = await runDsh(place, ['-c', '--worktree', 'typo', '-p', 'x']);
  expect([absent.code, absent.stderr]).toEqual([
    2,
    expect.stringMatching(/^error: There is no session yet.*\n$/),
  ]);
  expect(existsSync(`${place.workspace}.worktrees`)).toBe(false);
  place.git('worktree', 'add', '--quiet', '-b', 'dsh/made', `${place.workspace}.worktrees/made`);
  const made = await runDsh(place, ['-c', '--worktree', 'made', '-p', 'x']);
  expect(made.stderr).toMatch(/no session yet.*\nThe work is on the branch dsh\/made.*\n$/);
});

test('"/goal resume" without a session asks for -c, and with one is not advised again', async () => {
  const place = makePlace();
  const model = await serveModel([says('One.'), says('Two.')]);
  const once = (...args) => runDsh(place, ['--max-steps', '1', ...args], model);
  await once('-p', '/goal tidy up');
  const lost = await once('-p', '/goal resume', '--output-format', 'json');
  expect([lost.stderr, JSON.parse(lost.stdout).sessionId]).toEqual([expect.stringContaining('add -c'), null]);
  const resumed = await once('-c', '-p', '/goal resume');
  expect([model.requests.length, resumed.stderr]).toEqual([2, expect.not.stringContaining('is stopped at')]);
});
