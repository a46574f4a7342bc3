import { chmodSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Secrets } from '../../../src/plugins/safety/credentials/redaction.ts';
import { boot, calls, says } from '../../support/app.ts';
import { makePlace, writeFiles } from '../../support/folders.ts';
import { toolPlugin } from '../../support/tools.ts';

const KEY = 'sk-0123456789abcdef';

function knowing(...keys) {
  const secrets = new Secrets();
  for (const key of keys) secrets.add(key);
  return secrets;
}

test('a key that another process stores is found at once, and its file is closed to others', async () => {
  const app = await boot();
  const credentials = app.ctx.get('credentials');
  const file = join(app.home, 'auth.json');
  expect(credentials.resolve('ACME')).toBeUndefined();
  writeFiles(app.home, {
    'auth.json': `\ufeff{"format":"dsh-auth","version":1,"keys":{"ACME":"${KEY}"}}\r\n`,
  });
  chmodSync(file, 0o644);
  expect(credentials.resolve('ACME')).toMatchObject({ value: KEY, source: '~/.dsh/auth.json' });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  rmSync(file);
  expect(credentials.resolve('ACME')).toBeUndefined();
  expect(credentials.redact(KEY)).not.toContain(KEY);
});

test("a tool's text, error, card and spilled file lose the key, but keep a word that only stands in for one", async () => {
  const long = { name: 'long', execute: () => `${KEY} ollama\n`.repeat(5000) };
  const failing = { name: 'failing', execute: () => Promise.reject(new Error(`bad ${KEY}`)) };
  const app = await boot({
    env: { DEEPSEEK_API_KEY: KEY, OPENAI_API_KEY: 'ollama' },
    plugins: [toolPlugin(long, failing)],
    model: [calls('long', {}), calls('failing', {}), says('Done.')],
  });
  await app.prompt();
  const [spilled, failed] = app.results();
  const saved = readFileSync(/is in (\S+);/.exec(spilled.text)[1], 'utf8');
  for (const text of [spilled.text, spilled.card.body.text, saved]) {
    expect(text).toMatch(/^\[redacted key \w{4}\] ollama\n/);
    expect(text).not.toContain('sk-0');
  }
  expect(failed.text).toMatch(/^Error: bad \[redacted key/);
});

test.each([
  ['base64', (text) => btoa(text)],
  ['a Basic header', (text) => btoa(`u:${text}`)],
  ['a Basic header with a longer name', (text) => btoa(`user${text}!`)],
  ['hex', (text) => Buffer.from(text).toString('hex')],
  ['a URL', encodeURIComponent],
  ['JSON', JSON.stringify],
  ['coloured output', (text) => `${text.slice(0, 3)}\x1b[01;31m\x1b[K${text.slice(3)}`],
  ['UTF-16', (text) => Buffer.from(text, 'utf16le').toString()],
])('a key is redacted in %s', async (_, encode) => {
  const key = `${KEY}/"+`;
  const { ctx } = await boot({ env: { DEEPSEEK_API_KEY: key } });
  expect(ctx.get('credentials').redact(encode(key))).toMatch(/^.{0,7}\[redacted key \w{4}\].{0,5}$/);
});

test('instruction files, skills and lines that are cut in mid-key give none of it away', async () => {
  const app = await boot({
    env: { DEEPSEEK_API_KEY: KEY },
    files: {
      'AGENTS.md': `Use ${KEY}.`,
      '.dsh/skills/pay/SKILL.md': `Pay with ${KEY}.`,
      long: `needle${' '.repeat(382)}${KEY}`.padEnd(1988) + KEY,
    },
    model: [calls('read', { file_path: 'long' }), calls('grep', { pattern: 'needle' }), says('Done.')],
  });
  await app.prompt('Go and /pay');
  const logged = JSON.stringify([...app.agent.session.events()]);
  expect(logged).toMatch(/Use \[redacted.*Pay with \[redacted/);
  expect(logged).not.toContain(KEY.slice(0, 8));
});

test("a plugin's provider has its variable kept from commands", async () => {
  const provider = { name: 'acme', wire: 'chat', apiKeyEnv: 'ACME' };
  const plugin = { inject: ['llm'], apply: (ctx) => void ctx.llm.registerProvider(provider) };
  const { ctx, agent } = await boot({ env: { ACME: KEY, PLAIN: 'kept' }, plugins: [plugin] });
  const { ACME, PLAIN } = ctx.get('sandbox').environment({ agent, grants: [] });
  expect([ACME, PLAIN]).toEqual([undefined, 'kept']);
});

test.each(['\n', '\r\n', '\n    ', '\\\n', ' │\n│ ', '\n> ', '\n     2\t'])(
  'a key that is wrapped with %j is redacted, and its lines stay apart',
  (wrap) => {
    const isHidden = (width, size) => {
      const bytes = Buffer.from(`<${KEY.match(new RegExp(`.{1,${width}}`, 'g')).join(wrap)}>`);
      const whole = knowing(KEY).redact(bytes.toString());
      expect(whole.replace(/\[redacted key \w{4}\]|\s/g, '')).toBe('<>');
      expect(whole.split('\n')).toHaveLength(bytes.toString().split('\n').length);
      const stream = knowing(KEY).redactStream();
      const cut = bytes.indexOf('\n', size) + 1;
      const pieces = [stream.push(bytes.subarray(0, cut)), stream.push(bytes.subarray(cut)), stream.end()];
      expect(
        Buffer.concat(pieces)
          .toString()
          .replace(/\[.*?\]/g, ''),
      ).not.toMatch(/[5-9a-f]/);
    };
    fc.assert(fc.property(fc.integer({ min: 1, max: 18 }), fc.nat(20), isHidden), { seed: 1 });
  },
);

test('a long text is redacted as a short one is, whatever splits the key', () => {
  const gaps = ['', '', ' ', '\n', '\r\n> ', '│', '\\\n', '\x1b[1;31m', '\x1b[K', '\n  12\t', '\n7:', 'x'];
  const padding = '.'.repeat(20_000);
  const isSame = (form, between) => {
    const text = [...form].map((letter, at) => letter + (between[at] ?? '')).join('');
    expect(knowing(KEY).redact(padding + text)).toBe(padding + knowing(KEY).redact(text));
  };
  const forms = fc.constantFrom(KEY, btoa(`me:${KEY}`), Buffer.from(KEY).toString('hex'));
  fc.assert(fc.property(forms, fc.array(fc.constantFrom(...gaps)), isSame), { seed: 1, numRuns: 300 });
  expect(knowing(KEY).redact(`s${'中'.repeat(10_000_000)}${KEY}`)).not.toContain(KEY);
});

test('a long run of line numbers neither hangs the search nor hides a key from it', () => {
  const [key, run] = ['11111112abcdefgh', '\n1\t'.repeat(10_000)];
  expect(knowing(key).redact(`1${run}.`)).toBe(`1${run}.`);
  expect(knowing(key).redact(`1${run}${key.slice(1)}`)).not.toContain('abcdefgh');
});

test('a password in another script is hidden, and can be turned back', () => {
  const [secrets, text] = [knowing('Пароль-2024', '密码'), 'DB_PASSWORD=Пароль-2024 # 密码'];
  const [, placeholder] = /^DB_PASSWORD=(\[redacted key \w{4}\]) # 密码$/.exec(secrets.redact(text));
  expect(secrets.hiddenIn(text).get(placeholder)).toBe('Пароль-2024');
});

test('a line that ends as a key starts is passed on at once', () => {
  expect(knowing(KEY).redactStream().push(Buffer.from('3 tests\n')).toString()).toBe('3 tests\n');
});

test('a stream is redacted as the whole would be, wherever it is split', () => {
  const secrets = [KEY, 'key-98765432'];
  const parts = fc.array(fc.constantFrom(...secrets, KEY.slice(0, 9), 's', 'é', '\n'));
  const isSame = (words, size) => {
    const bytes = Buffer.from(words.join(''));
    const stream = knowing(...secrets).redactStream();
    const pieces = [];
    for (let at = 0; at < bytes.length; at += size) pieces.push(stream.push(bytes.subarray(at, at + size)));
    expect(Buffer.concat([...pieces, stream.end()]).toString()).toBe(
      knowing(...secrets).redact(words.join('')),
    );
  };
  fc.assert(fc.property(parts, fc.integer({ min: 1, max: 40 }), isSame), { seed: 1, numRuns: 300 });
});

test("a DSH_HOME that is the user's home, or is shared like /tmp, keeps its mode", async () => {
  const place = makePlace();
  writeFiles(place.root, { 'shared/theirs': '' });
  for (const [folder, mode] of [
    [place.userHome, 0o755],
    [join(place.root, 'shared'), 0o1777],
  ]) {
    chmodSync(folder, mode);
    await boot({ place, env: { DSH_HOME: folder } });
    expect(statSync(folder).mode & 0o7777).toBe(mode);
  }
});
