// A project's own secrets stay out of what the model sees, and in the project's files.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { secretsIn } from '../../../src/plugins/safety/credentials/secret-values.ts';
import { sha256 } from '../../../src/util/hash.ts';
import { makePlace, writeFiles } from '../../support/folders.ts';
import { testWithSandbox } from '../../support/needs.ts';
import { says } from '../../support/script.ts';
import { bootShell } from '../../support/shell.ts';

const SECRET = 'canary-4f9a1c77e2';
const RANDOM = 'Zx81Lq0PvT5mWc3RbN7yKd2H';
const ENV = `PORT=3000\nNODE_ENV=development\nDB_PASSWORD=postgres\nAPI_TOKEN=${SECRET}\n`;
const everything = (app) => JSON.stringify([app.requests, [...app.agent.session.events()]]);

test.each([
  [`export A_SECRET = "${SECRET}" # mine`, [SECRET]],
  [`# OLD_KEY='${SECRET}'\r\n`, [SECRET]],
  [`api_key: ${SECRET}`, [SECRET]],
  ['SECRET_KEY=ab#c$d(e1234 # note', ['ab#c$d(e1234']],
  [`DATABASE_URL=postgres://app:${SECRET}@db:5432/shop`, [SECRET]],
  [`DB=Server=db;Password=${SECRET};Pooling=true`, [SECRET]],
  [`HOOK=https://hooks.example.invalid/T1/${RANDOM}`, [RANDOM]],
  [`STRIPE=sk_live_${RANDOM}`, [`sk_live_${RANDOM}`]],
  [`KEY="-----BEGIN KEY-----\n${RANDOM}\nab+/==\n-----END KEY-----"`, [RANDOM, 'ab+/==']],
  [`KEY=-----BEGIN KEY-----\\n${RANDOM}\\n-----END KEY-----`, [RANDOM]],
  [`//registry.example.invalid/:_authToken=${SECRET}`, [SECRET]],
  [`AUTH_HEADER=Bearer ${RANDOM}\nVAULT_SECRET_ID=${SECRET}`, [`Bearer ${RANDOM}`, SECRET]],
  ['MAX_TOKENS=10000000\nPORT=3000\nMODEL=claude-sonnet-4-5-20250929\nAPI=http://localhost:8080/v1', []],
  ['TOKEN_URL=https://id.example.invalid/oauth2\nTOKEN_TTL=86400000\nTLS_KEY=./certs/key1.pem', []],
  [`NEXT_PUBLIC_KEY=${RANDOM}\nCLIENT_ID=${RANDOM}\nA_KEY=\${OTHER_KEY_2}\nB_KEY=<your key 1>`, []],
])('the secrets in %j are %j', (text, secrets) => {
  expect(secretsIn(text)).toEqual(secrets);
});

testWithSandbox.each([
  ['.env', 'read', { file_path: '.env' }],
  ['.env.local', 'grep', { pattern: 'TOKEN', path: '.env.local' }],
  ['apps/api/.env', 'bash', { command: 'grep -r TOKEN .' }],
  ['.deploy/prod.env', 'bash', { command: 'cat .deploy/prod.env' }],
  ['.env', 'bash', { command: 'fold -w 19 .env' }],
  ['.env', 'bash', { command: '. ./.env; echo "API_TOKEN has ${#API_TOKEN}: $API_TOKEN"' }],
  ['source', 'bash', { command: 'cp source .env; cat .env' }],
])('a secret in %s does not reach the model through %s %j', async (file, tool, args) => {
  const app = await bootShell({ files: { [file]: ENV } });
  expect((await app.call(tool, args)).text).toMatch(/API_TOKEN( has 17: |=)\[redacted key/);
  expect(everything(app)).not.toMatch(/canary-4|9a1c77e2/);
});

test.each([
  ['CRLF and a byte order mark', Buffer.from(`\ufeffA_KEY=${SECRET}\r\nPORT=3000\r\n`)],
  ['UTF-16', Buffer.from(`\ufeffA_KEY=${SECRET}\r\nPORT=3000\r\n`, 'utf16le')],
  ['lone CRs', Buffer.from(`A_KEY=${SECRET}\rPORT=3000\r`)],
])('a file with %s shows all but its secret', async (_, bytes) => {
  const app = await bootShell({ files: { '.env': bytes } });
  const { text } = await app.call('read', { file_path: '.env' });
  expect(text).toMatch(/1: A_KEY=\[redacted key \w{4}\]\n2: PORT=3000/);
});

test('the model edits and rewrites the file as it was shown, and the values stay', async () => {
  const app = await bootShell({ files: { '.env': ENV } });
  const { text } = await app.call('read', { file_path: '.env' });
  expect(text).toMatch(/PORT=3000\n.*=development\n.*=postgres\n/);
  const [line] = /API_TOKEN=.*/.exec(text);
  await app.call('edit', { file_path: '.env', old_string: line, new_string: `${line}\nDEBUG=1` });
  expect(app.read('.env')).toBe(`${ENV}DEBUG=1\n`);
  await app.call('write', { file_path: '.env', content: `MY_${line}\n` });
  expect(app.read('.env')).toBe(`MY_API_TOKEN=${SECRET}\n`);
  expect((await app.call('write', { file_path: 'a.js', content: line })).text).toContain(
    'stands for a secret',
  );
  expect(everything(app)).not.toContain(SECRET);
});

test('a value from the template or from the model is shown, and one that the user adds later is not', async () => {
  const app = await bootShell({ files: { '.env.example': 'A_KEY=change-me-123\n' } });
  const content = 'A_KEY=change-me-123\nB_KEY=made-up-456\n';
  await app.call('write', { file_path: '.env', content });
  writeFiles(app.workspace, { '.env': `${content}C_KEY=${SECRET}\n` });
  const { text } = await app.call('read', { file_path: '.env' });
  expect(text).toMatch(/change-me-123\n.*made-up-456\n.*\[redacted/);
});

testWithSandbox('commands get the password in an inherited URL, and the model does not', async () => {
  const app = await bootShell({ env: { DATABASE_URL: `postgres://app:${SECRET}@db/shop` } });
  expect(await app.sh('echo $DATABASE_URL | tee url')).toMatch(
    /^postgres:..app:\[redacted key \w{4}\]@db.shop/,
  );
  expect(app.read('url')).toContain(SECRET);
});

test("a password that is only the database's name is shown, and an attached file hides the rest", async () => {
  const app = await bootShell({
    files: { '.env': `DB_NAME=shop2024\r\nDB_PASSWORD=shop2024\r\nA_KEY=${SECRET}` },
  });
  app.model.push(says('Done.'));
  await app.prompt('Look at @.env');
  expect(everything(app)).toMatch(/DB_PASSWORD=shop2024.*A_KEY=\[redacted key/);
  expect(everything(app)).not.toContain(SECRET);
});

test.each([
  [`DATABASE_PUBLIC_URL=postgres://app:${SECRET}@db:5432/shop`, [SECRET]],
  [`REPUBLIC_API_KEY=${SECRET}\nNON_PUBLIC_SECRET=${RANDOM}`, [SECRET, RANDOM]],
  ['SECRETS_REGION=us-east-1\nTOKEN_EXPIRY=86400000', []],
  [
    'KEY_VERSION=2024-02-01\nTOKEN_ISSUER=id.example.invalid\nGIT_SHA=3f9087f3a8b70a1a8d1a856026b5394e765336ba',
    [],
  ],
])('names mislead in %j, whose secrets are %j', (text, secrets) => {
  expect(secretsIn(text)).toEqual(secrets);
});

test('a secret is hidden before any tool has run, in a message and in an instruction file', async () => {
  const app = await bootShell({ files: { '.env': ENV, 'AGENTS.md': 'Settings: @.env' } });
  app.model.push(says('Seen.'));
  await app.prompt(`Review this: +API_TOKEN=${SECRET}`);
  expect(JSON.stringify(app.requests).match(/API_TOKEN=\[redacted key/g)).toHaveLength(2);
  expect(everything(app)).not.toContain(SECRET);
});

testWithSandbox("the tokens of git's remotes and of the user's environment are hidden", async () => {
  const env = { GITHUB_TOKEN: `ghp_${RANDOM}1`, SONAR_KEY: 'acme-billing-2027', BUILD: RANDOM.toLowerCase() };
  const homeFiles = { 'profile.sh': `A=${env.GITHUB_TOKEN} B=${env.SONAR_KEY} C=${env.BUILD}` };
  const app = await bootShell({ env, homeFiles });
  app.git('init');
  app.git('remote', 'add', 'one', `https://me:${SECRET}@example.invalid/x.git`);
  app.git('remote', 'add', 'two', `https://${RANDOM.toUpperCase()}@example.invalid/x.git`);
  app.git('remote', 'add', 'three', 'https://me:${CI_TOKEN}@example.invalid/x.git');
  const text = await app.sh('git remote -v; cat ~/profile.sh');
  expect(text).toContain('me:${CI_TOKEN}@');
  expect(text).toMatch(/me:\[redacted key \w+\]@[^]*\/\/\[redacted key \w+\]@/);
  expect(text).toMatch(new RegExp(`A=\\[redacted key \\w+\\] B=${env.SONAR_KEY} C=${env.BUILD}`));
});

test.each([
  ['PGPASSWORD', 'Blue-Tiger-42', true],
  ['HEROKU_API_KEY', '0b9d7c1e-55aa-4f3b-9c1d-7e2f8a6b4c3d', true],
  ['AWS_SECRET_ACCESS_KEY', 'aB3dE5fG7hJ9/kL1mN2pQ4rS6+tU8vW0xY2zA4bC', true],
  ['AWS_SECRET_ACCESS_KEY', '/B3dE5fG7hJ9/kL1mN2pQ4rS6+tU8vW0xY2zA4bC', true],
  ['NEXTAUTH_SECRET', '0b9d7c1e-55aa-4f3b-9c1d-7e2f8a6b4c3d', true],
  ['SSHPASS', 'Blue-Tiger-42', true],
  ['SIGNING_PRIVATE_KEY', '/etc/keys/signing-2027', false],
  ['TLS_SECRET', 'web-tls-2027', false],
  ['DB_PASSWORD', 'password123', false],
  ['DB_PASSWORD', 'shop-admin-2', false],
])('with %s=%s in the environment, it is %s that a file hides the value', async (name, value, isHidden) => {
  const app = await bootShell({ env: { [name]: value, DB_USER: 'shop-admin-2' }, files: { rc: value } });
  expect(!(await app.call('read', { file_path: 'rc' })).text.includes(value)).toBe(isHidden);
});

test("a remote's token is hidden in a linked worktree too", async () => {
  const app = await bootShell({ files: { 'a.txt': 'a' } });
  app.git('init');
  app.git(
    '-c',
    'user.name=A',
    '-c',
    'user.email=a@example.invalid',
    'commit',
    '--allow-empty',
    '-m',
    'Start',
  );
  app.git('remote', 'add', 'origin', `https://me:${SECRET}@example.invalid/x.git`);
  const workspace = join(app.root, 'linked');
  app.git('worktree', 'add', workspace);
  const linked = await bootShell({ place: { ...makePlace(), workspace } });
  linked.model.push(says('Seen.'));
  await linked.prompt(`Why does https://me:${SECRET}@example.invalid fail?`);
  expect(everything(linked)).toContain('me:[redacted key');
  expect(everything(linked)).not.toContain(SECRET);
});

test('a stock password garbles no file', async () => {
  const code = "const digits = '0123456789', list = `1 2 3 4 5 6 7 8`; logIn('password123', 'Admin1234');";
  const env = 'DB_PASSWORD=12345678\nADMIN_PASSWORD=password123\nROOT_PASSWORD=Admin1234\n';
  const app = await bootShell({ files: { '.env': env, 'a.js': code } });
  expect((await app.call('read', { file_path: 'a.js' })).text).toContain(code);
});

test('two secrets with one placeholder are never swapped', async () => {
  const values = Array.from({ length: 2000 }, (_, n) => `${SECRET}-${n}-x`);
  const tags = values.map((value) => sha256(value).slice(0, 4));
  const at = tags.findIndex((tag, index) => tags.indexOf(tag) < index);
  const [first, second] = [values[tags.indexOf(tags[at])], values[at]];
  const env = `A_KEY=${first}\nB_KEY=${second}\n`;
  const app = await bootShell({ files: { '.env': env } });
  const { text } = await app.call('read', { file_path: '.env' });
  const content = `${text.match(/._KEY=.*/g).join('\n')}\nPORT=1\n`;
  const { code } = await app.call('write', { file_path: '.env', content });
  expect([code, app.read('.env')]).toEqual(['DENIED', env]);
});

test('a file that itself holds the text of a placeholder can be edited', async () => {
  const app = await bootShell({ files: { 'notes.md': 'It said [redacted key 1a2b].' } });
  await app.call('read', { file_path: 'notes.md' });
  await app.call('edit', { file_path: 'notes.md', old_string: ' [redacted key 1a2b]', new_string: ' no' });
  expect(app.read('notes.md')).toBe('It said no.');
});

test("a long secret is not cut in an edit's error or card, and a URL's password is hidden unescaped", async () => {
  const env = `A=1\nJWT_SECRET=${RANDOM.repeat(30)}\nDB=postgres://app:${SECRET}%40x@db/shop\n`;
  const app = await bootShell({ files: { '.env': env, log: `${SECRET}@x` } });
  for (const file_path of ['.env', 'log']) await app.call('read', { file_path });
  const edit = (old_string) => app.call('edit', { file_path: '.env', old_string, new_string: 'A=2' });
  expect((await edit('A=1\nJWT_SECRET=x')).text).toContain('line 2 is "JWT_SECRET=…"');
  expect((await edit('A=1')).code).toBeUndefined();
  expect(everything(app)).not.toMatch(new RegExp(`${RANDOM}|${SECRET}`));
});
