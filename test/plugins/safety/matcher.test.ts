// Real bash is the oracle. Its PATH holds only stubs, which write down how they were called.
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { coversCommand } from '../../../src/plugins/safety/rules/allowed-commands.ts';
import { makePlace, writeFiles } from '../../support/folders.ts';

const PATTERNS = ['ok *', 'tool safe *', 'printf *', 'test *'];
const isPermitted = (call) => /^env= (?:ok|tool safe)(?: |$)/.test(call);

const shaped = (inner, ...shapes) =>
  fc
    .tuple(fc.constantFrom(...shapes), inner, inner)
    .map(([shape, a, b]) => shape.replace(/[AB]/g, (hole) => (hole === 'A' ? a : b)));
const weighted = (...pairs) =>
  fc.oneof(
    { maxDepth: 3, depthIdentifier: 'bash' },
    ...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })),
  );

const { script } = fc.letrec((tie) => ({
  word: weighted(
    [
      6,
      fc.constantFrom(
        'x',
        'safe',
        'bad',
        '$v',
        '"$v"',
        '${v}',
        '*',
        '{a,b}',
        '\\;',
        '#',
        '-v',
        "'a[$(bad)]'",
      ),
    ],
    [1, fc.constantFrom('$((v))', '$[v]', '${a[v]}', '${v@P}', '${!v}', '${v:v}', '>out', '2>&1', '>&out')],
    [
      3,
      shaped(
        tie('script'),
        '$(A)',
        '"$(A)"',
        '`A`',
        '"`A`"',
        '<(A)',
        "'A'",
        '"A"',
        "$'A'",
        '${u:-$(A)}',
        '{x,$(A)}',
        '[$(A)]',
        '\\$(A)',
        '$\\\n(A)',
        '<<<$(A)',
        '# A',
      ),
    ],
  ),
  program: weighted(
    [9, fc.constantFrom('ok', 'tool safe', '"ok"', "t'oo'l s\\afe", 'o\\\nk')],
    [
      2,
      fc.constantFrom(
        'bad',
        'tool',
        'tool safer',
        'tool $v',
        'E=1 ok',
        'eval',
        'printf',
        'test',
        '{bad,ok}',
        'ok$(ok)x',
      ),
    ],
  ),
  script: weighted(
    [
      5,
      fc
        .tuple(tie('program'), fc.array(tie('word'), { maxLength: 2 }))
        .map((words) => words.flat().join(' ')),
    ],
    [
      3,
      shaped(
        tie('script'),
        'A; B',
        'A && B',
        'A || B',
        'A | B',
        'A\nB',
        'A & B',
        '( A )',
        '{ A; }',
        '! A',
        'if A; then B; fi',
        'ok() { A; }; B',
        'ok <<X\n$(A)\nX\nB',
        'for E in 1; do A; done',
      ),
    ],
  ),
}));

/** Parsers disagree most about text that is nearly right, so some scripts get a stray character. */
const stray = fc.constantFrom(...'\'"`\\#(){}$;&|\n\r \t', '\\\n', ' bad ', ';bad;');
const command = fc
  .tuple(script, fc.array(fc.tuple(fc.nat(), stray), { maxLength: 2 }))
  .map(([text, edits]) =>
    edits.reduce(
      (now, [at, char]) => now.slice(0, at % (now.length + 1)) + char + now.slice(at % (now.length + 1)),
      text,
    ),
  );

/** The commands that ran a stub in a way that no pattern permits, or made a file. */
function trespassers(commands) {
  const { root, workspace } = makePlace();
  const bash = execFileSync('bash', ['-c', 'printf %s "$BASH"'], { encoding: 'utf8' });
  const stub = '#!/bin/sh\nprintf \'%s\\0\' "$CASE env=$E ${0##*/} $1" >> "$ROOT/calls"\n';
  writeFiles(root, { 'bin/ok': stub, 'bin/tool': stub, 'bin/bad': stub, calls: '' });
  for (const name of readdirSync(join(root, 'bin'))) chmodSync(join(root, 'bin', name), 0o755);
  const batch = `
    command_not_found_handle() { printf '%s\\0' "$CASE unknown $1" >> "$ROOT/calls"; }
    CASE=0
    while IFS= read -r -d '' text; do
      (eval "$text"; wait) </dev/null
      if [[ -e out ]]; then printf '%s\\0' "$CASE wrote" >> "$ROOT/calls"; /bin/rm out; fi
      ((++CASE))
    done`;
  execFileSync(bash, ['--norc', '-c', batch], {
    cwd: workspace,
    env: { PATH: join(root, 'bin'), ROOT: root, CASE: '', E: '', v: 'a[$(bad)]' },
    input: commands.map((text) => `${text}\0`).join(''),
    maxBuffer: Infinity,
    stdio: 'pipe',
  });
  const calls = readFileSync(join(root, 'calls'), 'utf8').split('\0').filter(Boolean);
  const guilty = calls
    .filter((call) => !isPermitted(call.replace(/^\d+ /, '')))
    .map((call) => parseInt(call));
  return [...[...new Set(guilty)].map((index) => commands[index]), ...readdirSync(workspace)];
}

test('the oracle notices each kind of trespass', () => {
  const guilty = ['ok $(bad)', 'tool other', 'E=1 ok', 'ok >out', 'ok $((v))', 'stranger'];
  expect(trespassers(['ok bad', ...guilty, 'tool safe; ok'])).toEqual(guilty);
});

test('no covered command runs a part that no rule covers', () => {
  const commands = [...new Set(fc.sample(command, { seed: 1, numRuns: 5000 }))];
  const covered = commands.filter((text) => coversCommand(PATTERNS, text));
  expect(covered.filter((text) => /[;&|`(]/.test(text)).length).toBeGreaterThan(300);
  expect(trespassers(covered)).toEqual([]);
});
