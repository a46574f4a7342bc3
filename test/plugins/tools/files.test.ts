import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  linkSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { getAttributeSync, listAttributesSync, setAttributeSync } from '@napi-rs/xattr';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { revise } from '../../../src/plugins/tools/files/revise/index.ts';
import { makePlace, writeFiles } from '../../support/folders.ts';
import { testWithSandbox } from '../../support/needs.ts';
import { bootShell, PATIENCE } from '../../support/shell.ts';

const latin1 = (text) => Buffer.from(text, 'latin1');
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

/** A workspace whose file `f` the model has read. */
async function having(content, options) {
  const app = await bootShell({ files: { f: content }, ...options });
  const read = (args) => app.call('read', { file_path: 'f', ...args });
  const edit = (old_string, new_string, args) =>
    app.call('edit', { file_path: 'f', old_string, new_string, ...args });
  return {
    ...app,
    first: await read(),
    view: read,
    edit,
    path: join(app.workspace, 'f'),
    bytes: () => app.read('f', null),
  };
}

test.each([
  ['LF', 'one\ntwo é\n'],
  ['CRLF and a byte order mark', '\ufeffone\r\ntwo é\r\n'],
  ['no last line ending', 'one\ntwo é'],
  ['UTF-16', utf16('one\r\ntwo é\r\n')],
])('read gives numbered lines of a file with %s', async (_, content) => {
  const { first } = await having(content);
  expect(first.text).toBe(
    '<path>f</path>\n<type>file</type>\n<content>\n1: one\n2: two é\n\n(End of file - total 2 lines)\n</content>',
  );
  expect(first.card).toEqual({ verb: 'Read', subject: 'f', quiet: true });
});

test('lines that end in a lone CR are read, edited and kept', async () => {
  const app = await having('one\rtwo\rthree\r');
  expect(app.first.text).toContain('1: one\n2: two\n3: three\n');
  await app.edit('one\ntwo', '1\n1.5\n2');
  expect(app.read('f')).toBe('1\r1.5\r2\rthree\r');
});

test('no edit cuts a character in two, or writes half of one', async () => {
  // In Shift JIS, the second byte of 表 is a backslash.
  const app = await having(latin1('\x95\\ a\\b'));
  expect(await app.edit('\\', '/', { replace_all: true })).toMatchObject({ code: 'FS_ENCODING' });
  await app.edit('a\\', 'a/');
  expect(app.bytes()).toEqual(latin1('\x95\\ a/b'));
  expect(await app.call('write', { file_path: 'g', content: '\ud800' })).toMatchObject({
    code: 'INVALID_ARGS',
  });
});

test('read gives a window of a large file, within its limits', async () => {
  const app = await having(
    `${'x'.repeat(5000)}\n${Array.from({ length: 400_000 }, (_, n) => `línea ${n + 2}`).join('\n')}`,
  );
  expect(app.first.text).toMatch(/\n1: x{2000}\.\.\. \(line truncated.*\n2000: línea 2000\n\n.*offset=2001/s);
  expect((await app.view({ offset: 300_000, limit: 2 })).text).toContain(
    '300000: línea 300000\n300001: línea 300001\n\n',
  );
  expect(await app.view({ offset: 500_000 })).toMatchObject({ code: 'FS_OUT_OF_RANGE' });
  expect(Buffer.byteLength((await having(`${'y'.repeat(999)}\n`.repeat(100))).first.text)).toBeLessThan(
    51_400,
  );
});

test('read names what it cannot show, and offers a near match', async () => {
  const app = await bootShell({
    files: { 'Shot 9.41\u00a0AM.txt': 'x', 'image.png': Buffer.from([137, 0, 1]), 'dir/a': '' },
  });
  execFileSync('mkfifo', [join(app.workspace, 'pipe')]);
  const read = (file_path) => app.call('read', { file_path });
  expect((await read('Shot 9.41 AM.txt')).text).toContain('Did you mean "Shot 9.41\\u00a0AM.txt"?');
  const codes = [];
  for (const path of ['image.png', 'dir', 'pipe', 'absent']) codes.push((await read(path)).code);
  expect(codes).toEqual(['FS_NOT_TEXT', 'FS_NOT_FILE', 'FS_NOT_FILE', 'FS_NOT_FOUND']);
});

test.each([
  ['LF text on a CRLF file', 'a\r\nb\r\nc\r\n', 'a\nb', 'a\nnew\nB', 'a\r\nnew\r\nB\r\nc\r\n'],
  ['mixed line endings', 'a\r\nb\nc\r\n', 'a\nb\nc', 'a\nB\nc', 'a\r\nB\nc\r\n'],
  ['a byte order mark', '\ufeffa\n', 'a', 'b', '\ufeffb\n'],
  ['Windows-1252', latin1('Acme\x99\nold\n'), 'old', 'new', latin1('Acme\x99\nnew\n')],
  ['UTF-16', utf16('old é\r\n'), 'old', 'nëw', utf16('nëw é\r\n')],
  [
    'spaces for tabs',
    'if a:\n\tif b:\n\t\tgo()\n',
    '    if b:\n        go()',
    '    if b:\n        stop()\n        go()',
    'if a:\n\tif b:\n\t\tstop()\n\t\tgo()\n',
  ],
  ['trailing whitespace', 'a  \nb\n', 'a\nb', 'a\nB', 'a  \nB\n'],
  ['typographic quotes', 'say(“hi”)\nend\n', 'say("hi")\nend', 'say("hi")\nEND', 'say(“hi”)\nEND\n'],
  [
    'a typographic quote on the changed line',
    "s = 'it’s'\n",
    "s = 'it's'",
    "s = 'it's ok'",
    "s = 'it’s ok'\n",
  ],
  ['dollar signs', 'a\n', 'a', '$& $1', '$& $1\n'],
])('edit changes only what was asked, with %s', async (_, before, from, to, after) => {
  const app = await having(before);
  expect((await app.edit(from, to)).text).toMatch(/^The file f has been updated successfully\./);
  expect(app.bytes()).toEqual(Buffer.from(after));
});

test.each([
  ['two matches', 'x\nx\n', 'x', 'y', 'FS_AMBIGUOUS_EDIT'],
  ['overlapping matches', 'aaa', 'aa', 'b', 'FS_AMBIGUOUS_EDIT'],
  ['no match', 'a\n', 'b', 'c', 'FS_EDIT_NOT_FOUND'],
  ['other nesting', 'a\n  b\nc\n', 'a\nb\n  c', 'z', 'FS_EDIT_NOT_FOUND'],
  ['part of the indentation', '    y = 1\n', '  y = 1', '  y = 1\n  z = 2', 'FS_EDIT_NOT_FOUND'],
  ['no change', 'a\n', 'a', 'a', 'FS_NO_CHANGE'],
  ['an empty search', 'a\n', '', 'b', 'INVALID_ARGS'],
  ['a placeholder', 'a\nb\n', 'a\nb', 'A\n// ... rest of the code', 'FS_PLACEHOLDER'],
  ['text that its encoding may lack', latin1('\x99 a'), 'a', 'é', 'FS_ENCODING'],
])('edit refuses %s, and leaves the file alone', async (_, before, from, to, code) => {
  const app = await having(before);
  expect([(await app.edit(from, to)).code, app.bytes()]).toEqual([code, Buffer.from(before)]);
});

test('replace_all replaces each match, and the card holds the diff', async () => {
  const app = await having('x\nkeep\nx\n');
  const { card } = await app.edit('x', 'y', { replace_all: true });
  expect(card).toMatchObject({
    verb: 'Edited',
    body: {
      kind: 'diff',
      added: 2,
      removed: 2,
      hunks: [{ oldStart: 1, lines: ['-x', '+y', ' keep', '-x', '+y'] }],
    },
  });
});

test('no edit changes a byte outside its match', () => {
  const piece = fc.constantFrom('a', ' ', '\t', '\n', '\r\n', '\r', '\x99', '\xc3\xa9', '"');
  const side = fc.array(piece, { maxLength: 20 }).map((pieces) => latin1(pieces.join('')));
  const property = fc.property(
    side,
    side,
    fc.stringMatching(/^[a-z $&]{0,8}$/),
    (head, tail, replacement) => {
      const { bytes } = revise('f', Buffer.concat([head, latin1('<MARK'), tail]), {
        old_string: '<MARK',
        new_string: replacement,
        replace_all: false,
      });
      expect(bytes).toEqual(Buffer.concat([head, latin1(replacement), tail]));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('write creates folders, and keeps the form of a file that it replaces', async () => {
  const app = await having('\ufeffa\r\nb\r\n');
  expect((await app.call('write', { file_path: 'new/deep/g', content: 'hi\n' })).text).toBe('Created file');
  expect((await app.call('write', { file_path: 'f', content: 'a\nc\n' })).text).toBe('Updated file');
  expect([app.read('new/deep/g'), app.read('f'), readdirSync(app.workspace)]).toEqual([
    'hi\n',
    '\ufeffa\r\nc\r\n',
    ['f', 'new'],
  ]);
});

test('a change keeps symbolic links, hard links and the mode, and respects a read-only file', async () => {
  const app = await having('one');
  const [soft, hard] = ['soft', 'hard'].map((name) => join(app.workspace, name));
  symlinkSync('f', soft);
  chmodSync(app.path, 0o750);
  await app.call('write', { file_path: 'soft', content: 'two' });
  expect([lstatSync(soft).isSymbolicLink(), app.read('f'), statSync(app.path).mode & 0o777]).toEqual([
    true,
    'two',
    0o750,
  ]);
  linkSync(app.path, hard);
  await app.edit('two', '3');
  expect(app.read('hard')).toBe('3');
  chmodSync(app.path, 0o444);
  expect((await app.edit('3', '4')).code).toBe('FS_READ_ONLY');
});

test('a change is atomic and keeps extended attributes, and takes no access list from its folder', async () => {
  const app = await having('one');
  // Owner rw, user 1234 r, group r, mask r, others nothing.
  const entries = [
    '01000600ffffffff',
    '02000400d2040000',
    '04000400ffffffff',
    '10000400ffffffff',
    '20000000ffffffff',
  ];
  const accessList = Buffer.from(`02000000${entries.join('')}`, 'hex');
  const own = () => listAttributesSync(app.path).filter((name) => !name.startsWith('security.'));
  setAttributeSync(app.workspace, 'system.posix_acl_default', accessList);
  setAttributeSync(app.path, 'user.tag', 'red');
  const { ino } = statSync(app.path);
  await app.edit('one', 'two');
  expect(statSync(app.path).ino).not.toBe(ino);
  expect([own(), String(getAttributeSync(app.path, 'user.tag'))]).toEqual([['user.tag'], 'red']);
  setAttributeSync(app.path, 'system.posix_acl_access', accessList);
  await app.edit('two', 'three');
  expect([app.read('f'), getAttributeSync(app.path, 'system.posix_acl_access')]).toEqual([
    'three',
    accessList,
  ]);
});

test('a file must be read first, in its current version, and that survives a resume', async () => {
  const first = await having('one');
  writeFiles(first.workspace, { unread: 'x' });
  expect((await first.call('write', { file_path: 'unread', content: '' })).code).toBe('FS_NOT_OBSERVED');
  await first.close();
  const app = await bootShell({ place: first.place, resume: first.agent.id });
  const edit = (old_string, new_string) => app.call('edit', { file_path: 'f', old_string, new_string });
  utimesSync(first.path, 1, 1);
  expect((await edit('one', 'two')).code).toBeUndefined();
  writeFiles(app.workspace, { f: 'two, and the user' });
  expect([(await edit('two', 'three')).code, app.read('f')]).toEqual([
    'FS_STALE_VERSION',
    'two, and the user',
  ]);
});

test('the policy holds on real paths, and a grant covers one file', async () => {
  const app = await bootShell({ git: true, homeFiles: { '.ssh/id': 'canary' }, answers: ['once'] });
  const outside = join(app.userHome, 'outside');
  symlinkSync(join(app.userHome, '.ssh/id'), join(app.workspace, 'key'));
  symlinkSync(outside, join(app.workspace, 'dangling'));
  for (const [tool, file_path] of [
    ['read', 'key'],
    ['write', 'dangling'],
    ['write', '../home/outside'],
    ['write', '.git/hooks/pre-commit'],
  ]) {
    expect((await app.call(tool, { file_path, content: 'x' })).text).toContain(
      '[sandbox: file access denied under workspace-write mode]',
    );
  }
  expect(existsSync(outside)).toBe(false);
  await app.call('write', {
    file_path: outside,
    content: 'x\n',
    sandbox_permissions: 'danger-full-access',
    justification: 'Needed.',
  });
  expect([app.questions[0].body.kind, readFileSync(outside, 'utf8')]).toEqual(['diff', 'x\n']);
});

testWithSandbox('the file tools and commands share the private /tmp', async () => {
  const app = await bootShell();
  const path = `/tmp/dsh-test-${app.agent.id}/note`;
  await app.call('write', { file_path: path, content: 'from the tool\n' });
  expect(await app.sh(`cat ${path}; echo from the shell > ${path}`)).toContain('from the tool');
  expect([(await app.call('read', { file_path: path })).text, existsSync(path)]).toEqual([
    expect.stringContaining('1: from the shell'),
    false,
  ]);
});

testWithSandbox("with a grant, a write reaches the user's own /tmp", async () => {
  const app = await bootShell({ answers: ['once'] });
  const file_path = join(makePlace({ parent: '/tmp' }).root, 'report');
  await app.call('write', { file_path, content: 'x', sandbox_permissions: 'danger-full-access' });
  expect([app.questions.length, readFileSync(file_path, 'utf8')]).toEqual([1, 'x']);
  expect((await app.call('write', { file_path: 'folder/', content: '' })).code).toBe('INVALID_ARGS');
});

testWithSandbox(
  "an edit of the user's file in /tmp asks and reaches it, and a private file says what it is",
  async () => {
    const { root } = makePlace({ parent: '/tmp' });
    const [file_path, scratch] = [join(root, 'script'), join(root, 'scratch')];
    writeFileSync(file_path, 'one\n');
    const app = await bootShell({ answers: ['once', 'once'] });
    await app.call('read', { file_path });
    await app.call('edit', { file_path, old_string: 'one', new_string: 'two' });
    await app.call('edit', { file_path, old_string: 'two', new_string: 'three' });
    expect([app.questions.length, readFileSync(file_path, 'utf8')]).toEqual([2, 'three\n']);
    await expect.poll(() => app.sh(`cat ${file_path}`), PATIENCE).toBe('three\n');

    const { text, card } = await app.call('write', { file_path: scratch, content: 'x' });
    expect([text, card.detail]).toEqual([expect.stringContaining('user cannot see'), 'only in this session']);
    expect([app.questions.length, existsSync(scratch)]).toEqual([2, false]);
  },
);

testWithSandbox.each(['echo two >$file', 'chmod +x $file', 'rm $file', 'rm -r ${file%/*}; mkdir ${file%/*}'])(
  "after %s, the session's own copy of a file in /tmp is the one that changes",
  async (command) => {
    const file_path = join(makePlace({ parent: '/tmp' }).root, 'script');
    writeFileSync(file_path, 'one\n');
    const app = await bootShell();
    await app.call('read', { file_path });
    await app.sh(`file=${file_path}; ${command}`);
    await app.call('read', { file_path });
    expect((await app.call('write', { file_path, content: 'three\n' })).text).toContain('user cannot see');
    expect([await app.sh(`cat ${file_path}`), readFileSync(file_path, 'utf8')]).toEqual(['three\n', 'one\n']);
  },
);

testWithSandbox("an edit beside a hidden secret reaches the user's file in /tmp too", async () => {
  const file_path = join(makePlace({ parent: '/tmp' }).root, 'a.env');
  writeFileSync(file_path, 'A_KEY=canary-4f9a1c77e2\n');
  const app = await bootShell({ answers: ['once'] });
  const [line] = /A_KEY=\[redacted.*/.exec((await app.call('read', { file_path })).text);
  await app.call('edit', { file_path, old_string: line, new_string: `MY_${line}` });
  expect(readFileSync(file_path, 'utf8')).toBe('MY_A_KEY=canary-4f9a1c77e2\n');
});

test('todo_write replaces the list, and refuses empty and repeated items', async () => {
  const app = await bootShell();
  const write = (...contents) =>
    app.call('todo_write', { todos: contents.map((content) => ({ content, status: 'in_progress' })) });
  expect((await write('a', 'b')).card.body).toEqual({
    kind: 'list',
    pinned: 'Todo',
    items: ['a', 'b'].map((text) => ({ text, state: 'active' })),
  });
  expect([(await write('a', 'a ')).code, (await write(' ')).code, app.events('todo/write').length]).toEqual([
    'INVALID_ARGS',
    'INVALID_ARGS',
    1,
  ]);
});

test('a file with a million lines is edited, and one with more is refused', () => {
  const edit = { old_string: 'end', new_string: 'END', replace_all: true };
  const fileOf = (lines) => Buffer.from(`end\n${'x\n'.repeat(lines - 2)}end\n`);
  const { bytes, diff } = revise('f', fileOf(1_000_000), edit);
  expect(String(bytes).match(/end/gi)).toEqual(['END', 'END']);
  expect(diff.hunks[0].lines.at(-1)).toBe('+(800000 more lines)');
  expect(() => revise('f', fileOf(1_000_001), edit)).toThrow('over a million lines');
});
