import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { declareCommands } from '../../src/cli/main.ts';
import { runDsh } from '../support/command.ts';
import { makePlace } from '../support/folders.ts';

const treeOf = (command, path = 'dsh') => [
  [path, command],
  ...command.commands.flatMap((sub) => treeOf(sub, `${path} ${sub.name()}`)),
];

/** The arguments that a shell would give dsh for this line. */
function argumentsIn(example) {
  const call = /\bdsh\b[^|<>#]*?(?=\)" {2}|[|<>#]|$)/.exec(example)[0];
  const script = `dsh() { for word; do echo "$word"; done; }; ${call}`;
  return execFileSync('sh', ['-c', script], { encoding: 'utf8' }).split('\n').slice(0, -1);
}

test.each(treeOf(declareCommands(['--help']).program))(
  '%s --help has examples that parse',
  (path, command) => {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const examples = help.split('\nExamples:\n')[1].trim().split('\n');
    for (const example of examples) {
      expect(example, 'an entry in src/cli/commands.ts').toContain(path);
      const words = argumentsIn(example);
      declareCommands(words).program.parse(words, { from: 'user' });
    }
  },
);

test('the built command prints the examples of a subcommand, and only those', async () => {
  const { code, stdout } = await runDsh(makePlace(), ['log', 'request', '--help']);
  expect(stdout).toMatch(/\nExamples:\n {2}dsh log request --step 1\n$/);
  expect(code).toBe(0);
});

test.each([
  [['-p', 'fix the sessions list'], []],
  [['-C', 'shop', 'sessions', 'list'], ['sessions']],
])('%j declares only %j', (words, names) => {
  expect(declareCommands(words).program.commands.map((command) => command.name())).toEqual(names);
});

test.each(['--help', '-h', '-ch'])('%s lists every command', async (flag) => {
  expect((await runDsh(makePlace(), [flag])).stdout).toMatch(/\n {2}resume [^]*\n {2}completion /);
});

test('a wrong option points to the help that lists the right ones', async () => {
  const { stderr } = await runDsh(makePlace(), ['sessions', 'list', '--every']);
  expect(stderr).toContain('Run "dsh sessions list --help"');
});

test.each([
  ['help', /^Usage: dsh \[options]/],
  ['help sessions', /^Usage: dsh sessions/],
  ['help me', /needs a terminal/],
  ['help log errors', /needs a terminal/],
])('dsh %s is help only where it cannot be a task', async (line, expected) => {
  const { stdout, stderr } = await runDsh(makePlace(), line.split(' '));
  expect(stdout + stderr).toMatch(expected);
});
