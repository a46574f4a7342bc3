// What dsh is for, from the first key to a resume after a crash. Only the model is scripted.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished } from 'vitest';
import { makePlace } from '../support/folders.ts';
import { serveModel } from '../support/model-server.ts';
import { testWithSandbox } from '../support/needs.ts';
import { calls, says } from '../support/script.ts';
import { KEYS, openTerminal } from '../support/terminal.ts';

const TASK = 'The cart total is wrong with discounts. Fix it.';
const [WRONG, RIGHT] = ['subtotal - discount + subtotal * taxRate', '(subtotal - discount) * (1 + taxRate)'];
const FILES = {
  'cart.mjs': `export function cartTotal(subtotal, discount, taxRate) {\n  return ${WRONG};\n}\n`,
  'check.mjs': `import { cartTotal } from './cart.mjs';
const total = cartTotal(120, 20, 0.5);
console.log(total === 150 ? '1 passed' : 'FAIL expected 150, got ' + total);
process.exitCode = total === 150 ? 0 : 1;
`,
  'rates.mjs': `import { get } from 'node:http';
get(process.argv[2], (response) => response.pipe(process.stdout)).on('error', ({ code }) => {
  console.log('unreachable: ' + code);
  process.exitCode = 1;
});
`,
};

async function serveRates() {
  const hits = [];
  const server = createServer(({ url }, response) => (hits.push(url), response.end('the rate is 0.5\n')));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { hits, url: `http://127.0.0.1:${server.address().port}/rates` };
}

testWithSandbox(
  'dsh fixes a bug in the sandbox, asks for the network, is killed, and carries on',
  async () => {
    const place = makePlace({ files: FILES, git: true });
    const rates = await serveRates();
    const fetchRates = `node rates.mjs ${rates.url}`;
    const model = await serveModel([
      calls('grep', { pattern: 'cartTotal' }, { reasoning: 'Tax may come before the discount.' }),
      calls('read', { file_path: 'cart.mjs' }),
      calls('bash', { command: 'node check.mjs' }),
      calls(
        'edit',
        { file_path: 'cart.mjs', old_string: WRONG, new_string: RIGHT },
        { text: 'Tax is charged on the **whole** subtotal.' },
      ),
      calls('bash', { command: 'node check.mjs' }),
      calls('bash', { command: fetchRates }),
      calls('bash', { command: fetchRates, grants: ['network'], justification: 'To confirm the tax rate.' }),
      calls('bash', { command: 'echo still-"busy"; sleep 600' }),
      calls('bash', { command: 'git commit -qam "Apply the discount before tax"' }),
      says('Fixed and committed.'),
    ]);
    const open = (args) => openTerminal(place, args, { env: model.env, columns: 100, rows: 30 });

    const first = open([]);
    await first.ready();
    await first.send(TASK);
    await first.sees('? Let this command use the network?');
    expect(first.screen()).toContain('To confirm the tax rate.');
    const work = /› The cart[^]*unreachable: \w+/.exec(first.text())[0];
    expect(work).toMatch(/✓ Searched .*cartTotal.* · read cart\.mjs/);
    expect(work).toMatch(/✗ node check\.mjs · exit 1.*\n {2}│ FAIL expected 150, got 160/);
    expect(work).toContain(`✓ Edited cart.mjs  +1 -1`);
    expect(work).toContain(`  2 -   return ${WRONG};\n  2 +   return ${RIGHT};`);
    expect(work).toMatch(/✓ node check\.mjs.*\n {2}│ 1 passed/);
    expect(rates.hits).toEqual([]);

    first.type(`${KEYS.up}y`);
    await first.sees(/│ the rate is 0\.5[^]*│ still-busy/);
    expect(rates.hits).toEqual(['/rates']);
    first.kill('SIGKILL');
    await first.exited;

    const second = open(['resume']);
    await second.sees(`▸ ${TASK}`);
    second.type(KEYS.enter);
    await second.sees(work);
    await second.sees(/dsh stopped before this turn ended.*\n {2}M cart\.mjs {2}\+1 -1/);
    await second.send('Carry on');
    await second.sees(/Fixed and committed\.\n\n✓ Done/);
    second.type(KEYS.ctrl('d'));
    expect(await second.exited).toMatchObject({ code: 0 });

    const [before, after] = [model.requests[7].messages, model.requests[8].messages];
    expect(after.slice(0, before.length)).toEqual(before);
    expect(after[before.length + 1].role).toBe('tool');
    expect(spawnSync(process.execPath, ['check.mjs'], { cwd: place.workspace }).status).toBe(0);
    expect(place.git('log', '-1', '--format=%s', '--name-only')).toBe(
      'Apply the discount before tax\n\ncart.mjs\n',
    );
    expect(place.git('status', '--porcelain')).toBe('');
  },
);
